"""Mardia's (1970, 1974) tests of multivariate normality, with his small-sample moments.

Rows come whitened: centred, and with the identity as their weighted matrix of sums of squares and products.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mvformula.numerics.inference import make_tests
from mvformula.numerics.moments import Block


def can_afford_skewness(length: int, p: int) -> bool:
    """Say whether all third moments fit in about 100 MB and a quarter of a minute."""
    return p <= 300 and length * p**3 <= 3e11


def skewness_test(blocks: Iterable[Block], n: float, p: int) -> pd.Series:
    """Test skewness, from the third moments rather than from all pairs of rows."""
    # thirds[j] holds the moments whose lowest index is j.
    thirds = [np.zeros((p - j, p - j)) for j in range(p)]
    for block, weights in blocks:
        block = np.asfortranarray(block)
        for j, third in enumerate(thirds):
            lead = block[:, j] if weights is None else block[:, j] * weights
            third += (block[:, j:] * lead[:, None]).T @ block[:, j:]
    skewness = n * sum(3 * np.sum(t[1:, 1:] ** 2) + 3 * np.sum(t[0, 1:] ** 2) + t[0, 0] ** 2 for t in thirds)
    correction = (p + 1) * (n + 1) * (n + 3) / (n * ((n + 1) * (p + 1) - 6))
    return make_tests([0], skewness, n * correction * skewness / 6, p * (p + 1) * (p + 2) / 6).iloc[0]


def kurtosis_test(squared_lengths: np.ndarray, weights: np.ndarray, p: int) -> pd.Series:
    """Test kurtosis; the statistic is z squared."""
    n = weights.sum()
    kurtosis = n * (weights @ squared_lengths**2)
    mean = p * (p + 2) * (n - 1) / (n + 1)
    variance = 8 * p * (p + 2) * (n - 3) * (n - p - 1) * (n - p + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    return make_tests([0], kurtosis, (kurtosis - mean) ** 2 / variance, 1).iloc[0]
