"""Sums of inner products within shuffled groups, compiled."""

import numpy as np

from mvformula.arrays import Floats, Ints
from mvformula.numerics.jit import compiled


@compiled(fastmath={"reassoc"})
def group_sums(matrix: Floats, points: Ints, dealt: Ints, starts: Ints, earlier_only: bool) -> Floats:
    """Sum each case's inner products with its group, or with the earlier cases of it, in each dealing of the groups.

    A row of the matrix serves every dealing while it is in the cache.
    """
    count, length = dealt.shape
    members, places = np.empty((count, length), np.uint32), np.empty((length, count), np.uint32)
    for shuffle in range(count):
        free = starts.copy()
        for case in range(length):
            place = free[dealt[shuffle, case]]
            members[shuffle, place], places[case, shuffle] = points[case], place
            free[dealt[shuffle, case]] += 1
    sums = np.empty((count, length))
    for case in range(length):
        row = matrix[points[case]]
        for shuffle in range(count):
            group, total = dealt[shuffle, case], 0.0
            own = members[shuffle, starts[group] : places[case, shuffle] if earlier_only else starts[group + 1]]
            for member in range(len(own)):
                total += row[own[member]]
            sums[shuffle, case] = total
    return sums
