"""The statistics of numbers in one group of rows, for many variables at once."""

import numpy as np

from mvformula.arrays import Floats
from mvformula.design.weights import Weights
from mvformula.numerics import roundoff
from mvformula.numerics.moments import unbiased_divisor

REPORTED = ("n", "missing", "mean", "sd", "median", "q1", "q3", "min", "max", "skew", "kurtosis")
STATISTICS = (*REPORTED, "weight", "squares", "error", "df")
"""The last four are for the tests: the sum of squares, and the variance of the mean with its degrees of freedom."""

_QUANTILES = {"median": 0.5, "q1": 0.25, "q3": 0.75}


def statistics_of(values: Floats, weighting: Weights | None) -> Floats:
    """Return the `STATISTICS` of each row of `values`, which has NaN for gaps and is overwritten."""
    count, length = values.shape
    if not length:
        return np.tile([0 if name in ("n", "missing", "weight") else np.nan for name in STATISTICS], (count, 1))
    is_known = ~np.isnan(values)
    last = np.maximum((known := np.count_nonzero(is_known, axis=1)) - 1, 0)
    if weighting is None:
        values.sort(axis=1)
        weights, per_case, cases, powers = None, None, length, np.tile(known.astype(float), (4, 1))
    else:
        cases, powers = weighting.counts.sum(), np.array([is_known @ each for each in weighting.powers(4)])
        order = values.argsort(axis=1)
        values, weights = np.take_along_axis(values, order, axis=1), weighting.values[order]
        per_case = None if weighting.sampling is None else weighting.sampling[order]
    low, high = values[:, 0].copy(), values[np.arange(count), last]
    gaps = np.isnan(values)
    values[gaps] = 0
    with np.errstate(divide="ignore", invalid="ignore"):
        if weights is None:
            quantiles = {name: _quantile(values, last, share) for name, share in _QUANTILES.items()}
        else:
            weights[gaps] = 0
            reached, unit = weights.cumsum(axis=1), powers[2] / powers[1]
            quantiles = {name: _weighted_quantile(values, reached, unit, share) for name, share in _QUANTILES.items()}
        found = {name: np.clip(each, low, high) for name, each in quantiles.items()}
        # Measured from the median, a large offset is harmless.
        values -= found["median"][:, None]
        values[gaps | roundoff.are_equal(low, high)[:, None]] = 0
        shift = _sum(values, weights) / powers[1]
        values -= shift[:, None]
        values[gaps] = 0
        found |= _spread(values, weights, per_case, powers)
    found |= {"n": powers[0], "missing": cases - powers[0], "mean": found["median"] + shift, "min": low, "max": high}
    found["missing"][known == length] = 0
    return np.column_stack([found[name] for name in STATISTICS])


def _sum(values: Floats, weights: Floats | None) -> Floats:
    return np.asarray(values.sum(axis=1) if weights is None else np.einsum("ij,ij->i", values, weights))


def _quantile(ordered: Floats, last: Floats, share: float) -> Floats:
    """Interpolate as R and NumPy do (type 7 of Hyndman and Fan)."""
    rows, place = np.arange(len(ordered)), last * share
    below, above = (ordered[rows, rounded(place).astype(int)] for rounded in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (place % 1))


def _weighted_quantile(ordered: Floats, reached: Floats, unit: Floats, share: float) -> Floats:
    """Average the values within a window, one `unit` wide, of the weight that they have `reached`.

    With a unit of one case, that is type 7 of the repeated rows. With one effective case, it is type 7 where the
    weights are equal, and continuous in them.
    """
    found = np.full(len(ordered), np.nan)
    for row in np.flatnonzero(reached[:, -1] > 0):
        own, width = reached[row], min(unit[row], reached[row, -1])
        start = share * (own[-1] - width)
        first, last = np.searchsorted(own, [start, min(start + width, own[-1])])
        parts = np.diff(np.minimum(own[first : last + 1], start + width), prepend=start)
        found[row] = ordered[row, first : last + 1] @ parts / parts.sum()
    return found


def _spread(centred: Floats, weights: Floats | None, per_case: Floats | None, powers: Floats) -> dict[str, Floats]:
    """Find what follows from the central moments. G1 and G2 are SPSS's, with Kish's effective n."""
    cases, weight, second, third = powers
    squared = centred * centred
    weighted = squared if weights is None else squared * weights
    squares, n = weighted.sum(axis=1), weight**2 / second
    variance = squares / weight
    skew, excess = _sum(weighted, centred) / weight / variance**1.5, _sum(weighted, squared) / weight / variance**2 - 3

    def given(fewest: int, values: Floats) -> Floats:
        return np.where((cases > fewest) & (n > fewest), values, np.nan)

    # The design-based variance of the mean, over what it would sum to for values of variance 1.
    heavier = squares if per_case is None else _sum(weighted, per_case)
    error = heavier / (second - 2 * third / weight + second / n) / n
    return {
        "weight": weight,
        "squares": squares,
        "sd": given(1, np.sqrt(squares / unbiased_divisor(weight, second))),
        "skew": given(2, skew * np.sqrt(n * (n - 1)) / (n - 2)),
        "kurtosis": given(3, ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3))),
        "error": given(1, error),
        # Satterthwaite's df would be too few, since the heavy rows that steer the error steer the mean alike.
        "df": 1 / (2 * third / (weight * second) - 1 / n) - 1,
    }
