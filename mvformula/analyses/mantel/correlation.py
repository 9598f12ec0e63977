"""The correlation of two sets of distances, given any third, as observed and with the first one's points shuffled.

Each set is condensed, with NaN for a missing distance.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.spatial.distance import squareform

from mvformula import threads
from mvformula.arrays import Floats, Ints
from mvformula.data.columns import distinct
from mvformula.numerics.roundoff import is_constant

# Of a length of 1: less than this is the round-off of distances that were stored in single precision.
_NOTHING_LEFT = 1e-6
# Three roundings of 2^-24 in each product of two vectors of length 1, which are summed in double precision.
_SINGLE_ERROR = 2e-7
_MOST_PAIRS_IN_CACHE = 100_000


def scored(distances: Floats, ranked: bool) -> Floats:
    """Centre the distances or their ranks, and bring them to length 1; constant ones become 0."""
    known = ~np.isnan(distances)
    # Round-off is judged against the largest distance, so units do not matter.
    values = np.ldexp(distances[known], -np.frexp(np.nanmax(distances))[1])
    if is_constant(values):
        return np.where(known, 0, np.nan)
    if ranked:
        places = distinct(values)[1]
        counts = np.bincount(places)
        values = (counts.cumsum() - counts / 2)[places]
    values -= values.mean()
    scores = np.full(len(distances), np.nan)
    scores[known] = values / np.linalg.norm(values)
    return scores


def residuals(scores: Floats, control: Floats | None) -> Floats:
    """Return what a straight line on the control leaves of some scores, at length 1; or 0 if it leaves nothing."""
    if control is None:
        return scores
    known = ~np.isnan(scores + control)
    left, line = (np.where(known, each - each.mean(where=known), 0) for each in (scores, control))
    left -= line * (line @ left) / max(line @ line, _NOTHING_LEFT**2)
    length = np.linalg.norm(left)
    return np.where(known, left / length if length > _NOTHING_LEFT else 0, np.nan)


def on_shared_pairs(distances: Sequence[Floats], ranked: bool) -> list[Floats]:
    """Score each set over the pairs that all have."""
    gaps = np.logical_or.reduce([np.isnan(each) for each in distances])
    return [scored(np.where(gaps, np.nan, each), ranked) for each in distances]


def correlation(first: Floats, second: Floats) -> float:
    """Correlate scores or residuals on the same pairs; NaN if either is constant."""
    first, second = np.nan_to_num(first), np.nan_to_num(second)
    return float(np.clip(first @ second, -1, 1)) if first.any() and second.any() else np.nan


def shuffled_correlations(first: Floats, second: Floats, control: Floats | None = None) -> Callable[[Ints], Floats]:
    """Return a function from orders of the first scores' points to their correlation with the second.

    What moves is the first's residuals on the control (Freedman and Lane, 1983), and a missing distance moves too.
    """
    first, second = residuals(first, control), residuals(second, control)
    if np.isnan(first).any() or np.isnan(second).any():
        return _with_gaps(first, second, control)
    moving = squareform(first, checks=False)
    if control is None and len(first) > _MOST_PAIRS_IN_CACHE:
        return _single_first(moving, second, float(first @ second))

    def of_orders(orders: Ints) -> Floats:
        explained = 0 if control is None else _sums(moving, control, orders) ** 2
        return _ratio(_sums(moving, second, orders), 1 - explained, 1)

    return of_orders


def _single_first(moving: Floats, fixed: Floats, observed: float) -> Callable[[Ints], Floats]:
    """Read half the bytes, and redo in double precision each order that could be on either side of the observed r."""
    rough = moving.astype(np.float32), fixed.astype(np.float32)

    def of_orders(orders: Ints) -> Floats:
        found = _sums(*rough, orders)
        if (close := np.abs(found - observed) <= _SINGLE_ERROR).any():
            found[close] = _sums(moving, fixed, orders[close])
        return found

    return of_orders


def _with_gaps(first: Floats, second: Floats, control: Floats | None) -> Callable[[Ints], Floats]:
    """Each order has other pairs in common, and so its own means and spreads."""
    known, x = ~np.isnan(second), np.nan_to_num(first)
    mask, moving, squares = (squareform(each, checks=False) for each in (1.0 - np.isnan(first), x, x**2))
    fixed = [np.where(known, each, 0) for each in (1.0, second, control) if each is not None]
    products = {(i, j): fixed[i] * fixed[j] for i in range(len(fixed)) for j in range(i + 1)}

    def of_orders(orders: Ints) -> Floats:
        # The sums of products of the ones, the second set, any control, and last the first set.
        table = np.empty((len(fixed) + 1, len(fixed) + 1, len(orders)))
        table[-1, -1] = _sums(squares, fixed[0], orders)
        for i, each in enumerate(fixed):
            table[-1, i] = table[i, -1] = _sums(moving, each, orders)
        for (i, j), each in products.items():
            table[i, j] = table[j, i] = _sums(mask, each, orders)
        for given in range(0, len(fixed), 2):
            pivot = np.where(table[given, given] > _NOTHING_LEFT**2, table[given, given], np.inf)
            table -= table[:, None, given] * table[None, given] / pivot
        return _ratio(table[1, -1], table[1, 1], table[-1, -1])

    return of_orders


def _ratio(product: Floats, first: Floats | float, second: Floats | float) -> Floats:
    """Divide a sum of products by the roots of two of squares. An order that leaves one constant shows no relation."""
    varies = np.minimum(first, second) > _NOTHING_LEFT**2
    return np.asarray(product / np.sqrt(np.where(varies, first * second, np.inf)))


def _sums(square: Floats, condensed: Floats, orders: Ints) -> Floats:
    from mvformula.analyses.mantel.kernels import shuffled_products

    count = threads.count_for(len(orders) * len(condensed))
    shares = np.array_split(np.ascontiguousarray(orders, np.uint32), count)
    return np.concatenate(threads.map_in_threads(partial(shuffled_products, square, condensed), shares, count))
