"""Condensed vectors: one value for each pair of points, in SciPy's order."""

import math
from collections.abc import Callable

import numpy as np

from mvformula.memory import check_fits
from mvformula.progress import progress

_BLOCK_PAIRS = 1_000_000


def point_count(condensed: np.ndarray) -> int:
    """Return how many points have this many pairs, rounded down."""
    return (1 + math.isqrt(1 + 8 * len(condensed))) // 2


def check_pairs_fit(n: int, vectors: float) -> None:
    """Refuse a problem whose condensed vectors would not fit in memory."""
    alternatives = (
        "Use a sample of the rows and place the rest with transform(); or mds(formula, data, method='classical') with "
        "Euclidean distances, which needs no matrix."
    )
    check_fits(vectors * n * (n - 1) / 2, f"The distances between {n:,} points", alternatives)


def condense(rows: np.ndarray, between: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Measure all pairs of rows, a band of the matrix at a time."""
    n = len(rows)
    condensed, start, height = np.empty(n * (n - 1) // 2), 0, int(np.clip(_BLOCK_PAIRS // n, 1, 32))
    for top in progress(range(0, n - 1, height), "Distances"):
        for offset, row in enumerate(between(rows[top : top + height], rows[top + 1 :])):
            condensed[start : (start := start + len(row) - offset)] = row[offset:]
    return condensed


def ends(places: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the two points of the pairs at some places."""
    starts = np.append(0, np.arange(n - 1, 0, -1).cumsum())
    first = np.searchsorted(starts, places, side="right") - 1
    return first, places - starts[first] + first + 1


def times(condensed: np.ndarray, vectors: np.ndarray, squared: bool = False) -> np.ndarray:
    """Multiply each row of `vectors` by the symmetric matrix, or by that of its squares."""
    from mvformula.scaling import kernels

    out = np.zeros(vectors.shape)
    kernels.times(frozen(condensed), squared, np.array(vectors, order="C"), out)
    return out


def frozen(values: np.ndarray) -> np.ndarray:
    """Return a read-only view. numba compiles apart for those, so kernels are always handed one."""
    view = np.ascontiguousarray(values, dtype=float).view()
    view.flags.writeable = False
    return view
