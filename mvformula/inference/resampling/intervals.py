"""Confidence limits from bootstrap samples, which have a row per resample. The lower limits are the first row."""

import numpy as np
from scipy import special


def _normal_limits(level: float) -> np.ndarray:
    return special.ndtri([[(1 - level) / 2], [(1 + level) / 2]])


def widened(level: float, cases: float, steering: float) -> float:
    """Raise a level where a few heavy cases steer the estimates, since resamples of so few vary too little.

    The normal quantile grows as Student's does, with the bias of the variance, from all `cases` to those `steering`.
    """
    sizes = np.maximum([cases, steering], 3)
    wide, wider = special.stdtrit(sizes - 1, (1 + level) / 2) * np.sqrt(sizes / (sizes - 1))
    return float(min(2 * special.ndtr(special.ndtri((1 + level) / 2) * wider / wide) - 1, 1 - 1e-9))


def percentile_limits(samples: np.ndarray, estimate: np.ndarray, level: float) -> np.ndarray:
    """Shift the percentiles by the median bias (Efron, 1981), since first eigenvalues run high."""
    n, gaps, dust = len(samples), samples - estimate, 1e-10 * np.abs(estimate)
    below = ((gaps < -dust).sum(axis=0) + (np.abs(gaps) <= dust).sum(axis=0) / 2 + 0.5) / (n + 1)
    shares = special.ndtr(2 * special.ndtri(below) + _normal_limits(level))
    places = np.clip(np.round(shares * (n + 1)).astype(int) - 1, 0, n - 1)
    # A bias so large that it asks for resamples past the last is better met by moving a normal interval.
    beyond = ((shares < 0.5 / (n + 1)) | (shares > 1 - 0.5 / (n + 1))).any(axis=0) & (n * (1 - level) > 4)
    normal = estimate - gaps.mean(axis=0) + samples.std(axis=0, ddof=1) * _normal_limits(level)
    # Correlations must stay within their bounds.
    normal = np.where(np.abs(samples).max(axis=0) <= 1 + 1e-9, np.clip(normal, -1, 1), normal)
    return np.where(beyond, normal, np.take_along_axis(np.sort(samples, axis=0), places, axis=0))


def correlation_limits(samples: np.ndarray, estimate: np.ndarray, level: float) -> np.ndarray:
    """Remove the bias of canonical correlations on Fisher's z, and go out by the root mean square error.

    The bias is large and itself poorly known, so limits that ignore its size cover too seldom.
    """
    resampled, fitted = (np.arctanh(np.minimum(values, 1 - 1e-12)) for values in (samples, estimate))
    gaps = resampled - fitted
    limits = fitted - gaps.mean(axis=0) + np.sqrt((gaps**2).mean(axis=0)) * _normal_limits(level)
    return np.asarray(np.tanh(np.clip(limits, 0, np.arctanh(1 - 1e-12))))


def symmetric_limits(samples: np.ndarray, estimate: np.ndarray, level: float) -> np.ndarray:
    """Go as far to each side as that share of the resamples stray."""
    reach = np.quantile(np.abs(samples - estimate), level, axis=0, method="weibull")
    return np.array([estimate - reach, estimate + reach])


def stress_limits(samples: np.ndarray, estimate: np.ndarray, level: float) -> np.ndarray:
    """Remove the bias of the root of a stress, and go out by its standard error plus that bias, which is unsure."""
    gaps = np.sqrt(samples) - np.sqrt(estimate)
    bias = gaps.mean(axis=0)
    limits = np.sqrt(estimate) - bias + (gaps.std(axis=0, ddof=1) + np.abs(bias)) * _normal_limits(level)
    return np.asarray(np.clip(limits, 0, 1) ** 2)
