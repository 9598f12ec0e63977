"""Which columns are ordinal items, and the correlations of the normal variables that are taken to underlie them."""

import numpy as np
import pandas as pd

from mvformula.arrays import Bools, Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, listed
from mvformula.memory import check_fits
from mvformula.numerics import polychoric, roundoff
from mvformula.numerics.pairwise import PairSums
from mvformula.numerics.polychoric_likelihood import normal_scores, variance
from mvformula.records import record

MOST_ITEM_VALUES = 10
_FIRST_LOOK, _FINE_CUTS = 256, np.linspace(-3, 3, 41)


@record
class Latent:
    """What lies behind polychoric and polyserial correlations.

    Attributes
    ----------
    ordinal : ndarray
        Which columns are items.
    levels, thresholds : ndarray
        For each item, a row of the values that occur, and of the thresholds between them. Both end in NaN.
    filled : ndarray
        For a 2 x 2 table with one empty cell, the bound of ±1 that it leans to; otherwise 0.
    deviance : ndarray or None
        Each pair's likelihood-ratio statistic, over its number of cases. It is NaN where neither column is an item.
    """

    ordinal: Bools
    levels: Floats
    thresholds: Floats
    filled: Ints
    deviance: Floats | None

    @np.errstate(all="ignore")
    def variances(self, first: Ints, second: Ints, rho: Floats) -> Floats:
        """Return n times the variance of some pairs' estimates, in Fisher's z. A number counts as a very fine item."""
        cuts = polychoric.padded([*self.thresholds, _FINE_CUTS])[np.where(self.ordinal, self.ordinal.cumsum() - 1, -1)]
        found, places = np.ones(len(rho)), np.flatnonzero(self.ordinal[first] | self.ordinal[second])
        found[places] = np.nan
        places = places[np.abs(rho[places]) < 1]
        for run, h, k in polychoric.by_shape(cuts, first[places], second[places]):
            own = rho[places[run]]
            found[places[run]] = variance(h, k, own) / (1 - own * own) ** 2
        return found


def with_latent(
    rows: Rows, coding: Coding, pearson: Floats, ordinal: Bools | None = None, tested: bool = False
) -> tuple[Floats, Latent]:
    """Replace Pearson's correlations in each pair that has an item. `ordinal` keeps a fit's items in its resamples."""
    if not rows.are_present:
        raise NotApplicableError("Polychoric correlations need the answers themselves, and a matrix has none.")
    sample, (ordinal, levels) = rows.sample, items_of(rows, coding, ordinal)
    among_items: Floats = np.empty((3, 0, 0))
    with_numbers: Floats = np.empty((3, len(coding) - len(levels), len(levels)))
    cuts = []
    if levels:
        _check_items(rows, coding, ordinal, sum(map(len, levels)))
        tables = _tabulate(sample, coding, ordinal, levels)
        cuts = polychoric.thresholds(tables, levels)
        among_items = polychoric.polychoric(tables, levels, sample.total_weight / sample.nobs, tested)
    if with_numbers.size:
        values = sample.matrix(coding)
        numbers = np.where(np.isnan(pearson.diagonal()[~ordinal]), np.nan, values[:, ~ordinal])
        with_numbers = polychoric.polyserial(numbers, values[:, ordinal], levels, cuts, sample.given_weights, tested)
    matrix, deviance, filled = map(np.copy, polychoric.joined(ordinal, among_items, with_numbers, pearson))
    stacked = polychoric.padded(levels), polychoric.padded(cuts)
    return matrix, Latent(ordinal, *stacked, np.nan_to_num(filled).astype(np.int8), deviance if tested else None)


def _check_items(rows: Rows, coding: Coding, ordinal: Bools, categories: int) -> None:
    if rows.are_partitioned and not ordinal.all():
        raise NotApplicableError(
            f"Polyserial correlations, of items with {listed(coding.labels(np.flatnonzero(~ordinal)), 3)}, need all "
            "rows in memory. Keep to the items, or take a sample: data.sample(frac=...).compute()."
        )
    what = f"The cross tables of {ordinal.sum():,} items with {categories:,} categories"
    check_fits(5 * categories**2, what, "Use fewer items, or Pearson's correlations.")


def _tabulate(sample: Sample, coding: Coding, ordinal: Bools, levels: list[Floats]) -> Floats:
    def of(part: Sample) -> Floats:
        return polychoric.cross_tables(part.matrix(coding).T[ordinal].T, levels, part.given_weights)

    return sample.total(len(coding), of)


@np.errstate(all="ignore")
def design_effects(sample: Sample, coding: Coding, latent: Latent, mean: Floats) -> Floats:
    """Return the `effects` of `Correlations` for the items' normal scores, whose products the tests rest on."""
    scores = [np.append(normal_scores(cuts[~np.isnan(cuts)]), np.nan) for cuts in latent.thresholds]

    def sum_up(part: Sample) -> PairSums:
        block = part.matrix(coding)
        for column, levels, own in zip(np.flatnonzero(latent.ordinal), latent.levels, scores, strict=True):
            block[:, column] = own[levels.searchsorted(np.rint(block[:, column]))]
        block -= np.where(latent.ordinal, 0, mean)
        return PairSums.of(block, part.given_weights, list(part.weighting.powers(5)))

    sums = sample.total(len(coding), sum_up)
    return sums.design_effects(*sums.about_means(0 * mean))


def items_of(rows: Rows, coding: Coding, ordinal: Bools | None = None) -> tuple[Bools, list[Floats]]:
    """Mark the columns that are ordered, or a few whole numbers, and list the values that each has."""
    columns = rows.design.columns
    declared = coding.per_column(all(columns[key].scale is not None for key in piece.keys) for piece in coding.pieces)
    most = np.where(declared, np.inf, MOST_ITEM_VALUES) if ordinal is None else np.where(ordinal, np.inf, -1)

    def look(run: Sample) -> list[Floats | None]:
        found: list[Floats | None] = [np.empty(0)] * len(coding)
        for part in run.parts(len(coding), fewest=32_768):
            found = [
                _with_levels(seen, column, limit)
                for seen, column, limit in zip(found, part.matrix(coding).T, most, strict=True)
            ]
        return found

    levels = [
        None if any(each is None for each in runs) else _with_levels(np.empty(0), np.concatenate(runs), limit)
        for *runs, limit in zip(*rows.sample.each(look, len(coding)), most, strict=True)
    ]
    return np.array([each is not None for each in levels]), [each for each in levels if each is not None]


def _with_levels(seen: Floats | None, values: Floats, most: float) -> Floats | None:
    """Add some values to the levels that were `seen`, unless they show that the column is no item."""
    for some in (values[:_FIRST_LOOK], values[_FIRST_LOOK:]):
        if seen is not None and len(some):
            distinct = pd.unique(some)
            distinct = distinct[~np.isnan(distinct)]
            seen = np.union1d(seen, np.rint(distinct))
            if len(seen) > most or not roundoff.are_equal(distinct, np.rint(distinct)).all():
                return None
    return None if most < 0 else seen
