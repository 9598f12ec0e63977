"""The inner loop of the Mantel test."""

import numpy as np

from mvformula.arrays import Array, Floats
from mvformula.numerics.jit import compiled


@compiled(fastmath={"reassoc", "contract"})
def shuffled_products(square: Floats, condensed: Floats, orders: Array) -> Floats:
    """Sum over the pairs, for each order of the square's points, its distances times the condensed ones.

    Each run of the condensed ones serves all orders while it is in the cache. Unsigned orders need no check of sign.
    """
    n, sums, start = len(square), np.zeros(len(orders)), 0
    for point in range(n - 1):
        fixed = condensed[start : start + n - 1 - point]
        start += len(fixed)
        for which in range(len(orders)):
            row, others, total = square[orders[which, point]], orders[which, point + 1 :], 0.0
            for other in range(len(fixed)):
                total += row[others[other]] * fixed[other]
            sums[which] += total
    return sums
