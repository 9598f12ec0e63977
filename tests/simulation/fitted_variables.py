"""The tests of variables that are fitted to a map. With 99 shuffles, an exact test rejects 5% of the time."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study
from tests.simulation.weighted import WeightedStudy


def pvalues(generator, sites, number, factor, strata=None, **weights):
    res = mv.mds("~ .", pd.DataFrame(sites).add_prefix("s"), "classical", **weights)
    table = pd.DataFrame({"number": number, "factor": factor})
    fitted = res.fit_variables("~ number + C(factor)", table, 99, int(generator.integers(2**31)), strata)
    return dict(zip(table, fitted["pvalue"], strict=True))


def levels(scores):
    """Cut into groups of a fifth, three tenths and a half."""
    return np.digitize(scores, np.quantile(scores, [0.2, 0.5]))


def plain(generator, n=20, gaps=0, counted=False):
    """A frequency counts cases that are alike on the map; with them, each case draws its own values."""
    sites = generator.poisson(generator.lognormal(0.5, 0.6, (n, 6)))
    number, factor = generator.lognormal(size=n), levels(generator.normal(size=n))
    number[:gaps] = np.nan
    if not counted:
        return pvalues(generator, sites, number, factor)
    cases = np.column_stack([sites[generator.choice(6, 4 * n)], generator.choice(3, (4 * n, 2))])
    rows, counts = np.unique(cases, axis=0, return_counts=True)
    return pvalues(generator, rows[:, :-2], *rows[:, -2:].T, weights=counts, weight_type="frequency")


def blocked(generator):
    """The blocks move the map and the variables alike."""
    blocks = np.repeat(np.arange(5), [4, 5, 6, 7, 8])
    shift = generator.normal(size=5)[blocks]
    number, scores, *sites = generator.normal(size=(6, len(blocks))) + shift
    return pvalues(generator, np.transpose(sites), number, levels(scores), blocks)


def weighted(generator, scheme, effect, follow=(), n=150, has_blocks=False):
    """The weights are a product of factors, one for the strata of each side that they `follow`."""
    sites, blocks = generator.normal(size=(n, 4)) * [2, 1.5, 1, 1], np.arange(n) % 5
    (of_map, first), (of_variables, second) = scheme(generator, n), scheme(generator, n)
    number, scores = generator.normal(size=(2, n)) + effect * sites[:, 0]
    if "map" in follow:
        sites[:, 0] += 2 * of_map
    if "variables" in follow:
        number, scores = number + of_variables, scores + of_variables
    if has_blocks:
        sites[:, 1], number, scores = sites[:, 1] + blocks, number + blocks / 2, scores + blocks / 2
    weights = first * second if len(follow) == 2 else first if "map" in follow else second
    return pvalues(generator, sites, number, levels(scores), blocks if has_blocks else None, weights=weights)


STUDIES = [
    Study("`fit_variables`", "20 sites, a skewed number with 4 gaps, unequal groups", 1000, partial(plain, gaps=4)),
    Study("`fit_variables`", "80 cases, as frequencies", 1000, partial(plain, counted=True)),
    Study("`fit_variables`", "30 sites in 5 strata that shift both sides", 1000, blocked),
]
WEIGHTED = [
    WeightedStudy(f"`fit_variables`, 150 rows; {design}", 1000, partial(weighted, **options), 0.15)
    for design, options in {
        "weights follow the map": {"follow": ["map"]},
        "weights follow the variables, in strata": {"follow": ["variables"], "has_blocks": True},
        "weights follow both": {"follow": ["map", "variables"]},
    }.items()
]
