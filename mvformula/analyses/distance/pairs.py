"""Condensed vectors: one value for each pair of points, in SciPy's order."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from mvformula.arrays import Array, Floats, Ints
from mvformula.errors import listed
from mvformula.memory import check_fits
from mvformula.progress import progress

_BLOCK_PAIRS = 1_000_000


def point_count(condensed: Floats) -> int:
    """Return how many points have this many pairs, rounded down."""
    return (1 + math.isqrt(1 + 8 * len(condensed))) // 2


def check_pairs_fit(n: int, vectors: float) -> None:
    """Refuse a problem whose condensed vectors would not fit in memory."""
    alternatives = (
        "Use a sample of the rows and place the rest with transform(); or mds(formula, data, method='classical') with "
        "Euclidean distances, which needs no matrix."
    )
    check_fits(vectors * n * (n - 1) / 2, f"The distances between {n:,} points", alternatives)


def condense(rows: Array, between: Callable[[Array, Array], Floats]) -> Floats:
    """Measure all pairs of rows, a band of the matrix at a time."""
    n = len(rows)
    condensed, start, height = np.empty(n * (n - 1) // 2), 0, int(np.clip(_BLOCK_PAIRS // n, 1, 32))
    for top in progress(range(0, n - 1, height), "Distances"):
        for offset, row in enumerate(between(rows[top : top + height], rows[top + 1 :])):
            condensed[start : (start := start + len(row) - offset)] = row[offset:]
    return condensed


def block(condensed: Floats, first: Ints, second: Ints) -> Floats:
    """Return the values from each of some points to each of some others, with 0 from a point to itself."""
    low, high = np.minimum.outer(first, second), np.maximum.outer(first, second)
    return np.where(low == high, 0, condensed[point_count(condensed) * low - low * (low + 1) // 2 + high - low - 1])


def subset(condensed: Floats, points: Ints) -> Floats:
    """Return the pairs of the points at some places, in that order."""
    check_pairs_fit(len(points), 1)
    return condense(points, lambda first, second: block(condensed, first, second))


def products(values: Floats) -> Floats:
    """Multiply the values of the two points of each pair."""
    return condense(values[:, None], lambda a, b: a @ b.T)


def ends(places: Ints, n: int) -> tuple[Ints, Ints]:
    """Return the two points of the pairs at some places."""
    starts = np.append(0, np.arange(n - 1, 0, -1).cumsum())
    first = np.searchsorted(starts, places, side="right") - 1
    return first, places - starts[first] + first + 1


def name(place: int, labels: pd.Index) -> str:
    """Name the pair at a place, for a message."""
    return f"({listed(labels[end[0]] for end in ends(np.array([place]), len(labels)))})"


def frozen(values: Floats) -> Floats:
    """Return a read-only view. numba compiles apart for those, so kernels are always handed one."""
    view = np.ascontiguousarray(values, dtype=float).view()
    view.flags.writeable = False
    return view
