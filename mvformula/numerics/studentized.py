"""The studentized range of k means, for many values at once and with relative accuracy far into the tail.

Its tail at q is the mean of G(qs), where G is the tail of the range of k standard normal values and s is the ratio of
an estimated SD to the true one. G is tabulated once for each k.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from mvformula.arrays import Floats, Foreign

_WIDEST = 56.0
"""A range whose tail is below the smallest float."""
_STEP, _BATCH, _MOST_SOLVED = 0.1, 1000, 24
_NODES = np.arange(-7, 4, _STEP)


@lru_cache(maxsize=64)
def _log_range_tail(k: float) -> Foreign:
    """Return log G as a spline, by integrating over the largest value, which lies near half of a wide range."""
    from scipy.interpolate import CubicSpline

    ranges = np.r_[np.arange(0, 10, 0.025), np.linspace(10, _WIDEST, 231)][:, None]
    largest = ranges / 2 + np.arange(-8, 9, 0.125)
    log_below = special.log_ndtr(largest)
    # The chance that one of the others lies more than the range below the largest.
    log_far = special.log_ndtr(largest - ranges) - log_below
    with np.errstate(divide="ignore"):
        log_any = np.log(-np.expm1((k - 1) * np.log1p(-np.exp(log_far))))
    terms = np.where(log_far < -50, np.log(k - 1) + log_far, log_any) + (k - 1) * log_below - largest**2 / 2
    return CubicSpline(ranges[:, 0], special.logsumexp(terms, axis=1) + np.log(0.125 * k / np.sqrt(2 * np.pi)))


def _integrand(q: Floats, k: float, df: Floats) -> tuple[Floats, Floats]:
    """Return the ranges at some values of s, and each one's part of the tail. They crowd where those parts peak."""
    log_tail, half = _log_range_tail(k), np.minimum(df, 1e14)[:, None] / 2
    q = np.minimum(q, 1e150)[:, None]
    stride = np.log1p(q**2 / (4 * half)) / 4
    peak = -stride
    for _ in range(12):
        stride, ranges = stride / 2, np.minimum(q * np.exp(peak), _WIDEST)
        peak = peak + stride * np.sign(ranges * log_tail(ranges, 1) - 2 * half * np.expm1(2 * peak))
    width = np.minimum(0.5 / np.sqrt(half), 0.1)
    log_s = peak + width * np.sinh(_NODES)
    # Stirling's series, where the exact constant would cancel its digits away.
    exact = half * np.log(half) - half - special.gammaln(half)
    constant = np.where(half < 1000, exact, np.log(half / (2 * np.pi)) / 2 - 1 / (12 * half))
    ranges = np.minimum(q * np.exp(log_s), _WIDEST)
    logs = constant + half * (2 * log_s - np.expm1(2 * log_s)) + log_tail(ranges)
    return ranges, np.exp(logs) * (2 * _STEP * width * np.cosh(_NODES))


def range_tail(q: Floats, k: float, df: Floats) -> Floats:
    """Return the chance that the studentized range passes each `q`, with its own `df`."""
    parts = (slice(start, start + _BATCH) for start in range(0, len(q), _BATCH))
    tails = np.concatenate([q[:0], *(_integrand(q[part], k, df[part])[1].sum(axis=1) for part in parts)])
    return np.asarray(np.where(np.isinf(q), 0, np.minimum(tails, 1)))


def range_quantile(tail: float, k: float, df: Floats) -> Floats:
    """Return, for each `df`, the studentized range that is passed with the chance `tail`."""
    distinct, places = np.unique(df, return_inverse=True)
    if len(distinct) > _MOST_SOLVED and distinct[-1] > distinct[0] * (1 + 1e-6):
        span = distinct[[-1, 0]] ** -0.5
        curve = np.polynomial.Chebyshev.interpolate(lambda x: _log_quantile(tail, k, x**-2), _MOST_SOLVED, span)
        return np.asarray(np.exp(curve(df**-0.5)))
    return np.asarray(np.exp(_log_quantile(tail, k, distinct))[places])


def _log_quantile(tail: float, k: float, df: Floats) -> Floats:
    """Solve by Newton's method from Bonferroni's bound. The log of the tail is concave, so no step goes too far."""
    log_q = np.log(-np.sqrt(2) * special.stdtrit(df, tail / (k * (k - 1))))
    for _ in range(50):
        ranges, parts = _integrand(np.exp(log_q), k, df)
        found, slope = parts.sum(axis=1), (parts * ranges * _log_range_tail(k)(ranges, 1)).sum(axis=1)
        log_q -= (step := np.log(found / tail) * found / slope)
        if np.all(np.abs(step) < 1e-9):
            break
    return np.asarray(log_q)
