"""The Mantel test itself, and what is kept of it."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from mvformula.analyses.distance import pairs
from mvformula.analyses.distance.origin import DistanceOrigin
from mvformula.analyses.mantel.correlation import correlation, on_shared_pairs, residuals, scored, shuffled_correlations
from mvformula.analyses.mantel.inputs import MantelRows, point_sums
from mvformula.analyses.mantel.options import MantelOptions
from mvformula.arrays import Floats, Ints
from mvformula.inference.resampling.shuffles import Shuffles, ShuffleTally, pvalues_of
from mvformula.records import record

# Enough orders for every thread, and for about a tenth of a second between steps of the progress bar.
_BATCH_PAIRS, _FEWEST_IN_BATCH, _MOST_IN_BATCH = 100_000_000, 12, 1_000


@record
class MantelSolution:
    """The outcome of the test. It holds no distance.

    Attributes
    ----------
    simple : ndarray
        The plain correlation of each two sets: d1 with d2, and then each with any control.
    null : ndarray
        The correlation in each shuffle, ascending. In the order of the seeded shuffles, they could be solved for d1.
    constant : list of int
        The sets whose distances are all equal.
    n_pairs : int
        How many pairs of cases every set has.
    """

    r: float
    pvalue: float
    simple: Floats
    null: Floats
    tally: ShuffleTally
    constant: list[int]
    n_pairs: int
    n_strata: int | None
    origins: list[DistanceOrigin]


def solve(rows: MantelRows, options: MantelOptions) -> MantelSolution:
    """Correlate the distances, and shuffle the points of the first set."""
    distances, ranked = rows.among_cases(), options.method == "spearman"
    scores = on_shared_pairs(distances, ranked)
    r, n_pairs = correlation(*compared(scores)), int(np.count_nonzero(~np.isnan(scores[0])))
    simple = np.array([correlation(*two) for two in combinations(scores, 2)])
    constant = [place for place, each in enumerate(scores) if not np.nan_to_num(each).any()]
    if n_pairs < len(scores[0]):
        # A distance whose partner is missing finds one in a shuffle.
        scores = [scored(each, ranked) for each in distances]
    order = _by_distances(scores)
    strata = None if rows.strata is None else pd.factorize(rows.strata[rows.cases][order])[0]
    shuffles, pvalue = Shuffles(len(order), options.n, options.seed, strata), np.nan
    null: Floats = np.empty(0)
    if not np.isnan(r):
        scores = [pairs.subset(each, order) for each in scores]
        statistic = shuffled_correlations(*scores)
        null = shuffles.values(statistic, int(np.clip(_BATCH_PAIRS // n_pairs, _FEWEST_IN_BATCH, _MOST_IN_BATCH)))
        pvalue = float(pvalues_of(statistic(np.arange(len(order))[None])[0], null))
    n_strata = None if strata is None else len(np.unique(strata))
    origins = [each.origin for each in rows.given]
    if options.formula:  # The fit's own design describes both sides.
        origins[:2] = (replace(each, design=None) for each in origins[:2])
    return MantelSolution(r, pvalue, simple, np.sort(null), shuffles.tally, constant, n_pairs, n_strata, origins)


def compared(scores: list[Floats]) -> tuple[Floats, Floats]:
    """Return the first two sets of scores, less what any third explains."""
    control = scores[2] if len(scores) > 2 else None
    return residuals(scores[0], control), residuals(scores[1], control)


def _by_distances(scores: list[Floats]) -> Ints:
    """Sort the cases by their own distances, so that the order of the rows does not change a seeded p-value."""
    return np.lexsort([point_sums(np.nan_to_num(each) ** power).round(9) for each in scores for power in (2, 1)])
