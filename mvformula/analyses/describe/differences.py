"""Whether groups differ: in their means, by Welch's F, or in their categories, by Pearson's chi-square."""

import numpy as np

from mvformula.analyses.describe.statistics import STATISTICS
from mvformula.arrays import Floats
from mvformula.inference.contingency import chi_square_scale
from mvformula.numerics import roundoff


def welch(statistics: Floats) -> Floats:
    """Return η², F and its two df for each variable, from its `STATISTICS` in each group."""
    found = dict(zip(STATISTICS, np.moveaxis(statistics, -1, 0), strict=True))
    is_used = found["weight"] > 0
    weight, mean, squares = (np.where(is_used, found[name], 0) for name in ("weight", "mean", "squares"))
    groups, error = is_used.sum(axis=1), np.where(is_used, found["error"], np.inf)
    # Measured from the best known mean, a group that is constant gives the limit of the statistic.
    origin = np.take_along_axis(mean, np.where(np.isnan(error), 0, error).argmin(axis=1)[:, None], axis=1)
    mean = np.where(roundoff.are_equal(mean, origin) & (squares == 0), 0, mean - origin)
    with np.errstate(divide="ignore", invalid="ignore"):
        precision = np.where(error == 0, 0, 1 / error)
        is_exact = (error == 0).any(axis=1, keepdims=True)
        shares = np.where(is_exact, error == 0, precision / precision.sum(axis=1, keepdims=True))
        doubt = np.where(is_used, (1 - shares) ** 2 / found["df"], 0).sum(axis=1) / (groups**2 - 1)
        statistic = _squares(mean, precision, shares) / (groups - 1) / (1 + 2 * (groups - 2) * doubt)
        between = _squares(mean, weight, weight / weight.sum(axis=1, keepdims=True))
        value = np.where(groups > 1, between / (between + squares.sum(axis=1)), np.nan)
        is_test = (groups > 1) & ((error == 0).sum(axis=1) < 2) & np.isfinite(statistic)
        return np.column_stack([value, *np.where(is_test, [statistic, groups - 1, 1 / (3 * doubt)], np.nan)])


def _squares(means: Floats, weights: Floats, shares: Floats) -> Floats:
    return np.asarray((weights * (means - (shares * means).sum(axis=1, keepdims=True)) ** 2).sum(axis=1))


def chi_square(tallies: Floats) -> Floats:
    """Return Cramér's V, the statistic, its df and NaN, from powers of the weights by level and group."""
    tallies = _occupied(tallies)
    if min(tallies.shape[1:]) < 2:
        return np.full(4, np.nan)
    weights = tallies[min(len(tallies) - 1, 1)]
    expected = _expected(weights)
    inertia = ((weights - expected) ** 2 / expected).sum() / weights.sum()
    size, df = chi_square_scale(tallies.sum(axis=2), tallies.sum(axis=1))
    return np.array([np.sqrt(inertia / (min(weights.shape) - 1)), inertia * size, df, np.nan])


def expected_counts(tallies: Floats) -> Floats:
    """Return the cases that independence would put in each cell that is tested."""
    counts = _occupied(tallies)[0]
    return _expected(counts) if min(counts.shape) > 1 else np.empty(0)


def _occupied(tallies: Floats) -> Floats:
    return np.asarray(tallies[:, tallies[0].any(axis=1)][:, :, tallies[0].any(axis=0)])


def _expected(table: Floats) -> Floats:
    return np.asarray(np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum())
