"""The observed information of normal moments that were estimated from rows with gaps, and what it is worth in cases.

The parameters are the means, the covariances, and half of each variance. With K the inverse of the covariances of a
row's known cells and u = Kx, the row bends the likelihood by tr(AKB(uu' - K / 2)) along two changes A and B.
"""

import numpy as np

from mvformula.arrays import Floats
from mvformula.progress import progress

_BATCH_CELLS = 2_000_000


def curvature_sums(scores: Floats, weights: Floats, matrix: Floats) -> Floats:
    """Sum the products of the upper triangle of K with that of uu' - K / 2, with u, and with 1, over standard scores.

    Rows that have both of a pair whose correlation is NaN add nothing.
    """
    p, known = len(matrix), ~np.isnan(scores)
    a, b = np.triu_indices(p)
    keys = np.ascontiguousarray(np.packbits(known, axis=1)).view(f"V{(p + 7) // 8}").ravel()
    patterns = np.unique(keys, return_inverse=True)[1]
    order, total, size = patterns.argsort(), np.zeros((len(a), len(a) + p + 1)), max(_BATCH_CELLS // p**2, 1)
    for start in progress(range(0, len(order), size), "Standard errors"):
        rows = order[start : start + size]
        _, heads, which = np.unique(patterns[rows], return_index=True, return_inverse=True)
        both = known[rows[heads], :, None] & known[rows[heads], None, :]
        both[(both & np.isnan(matrix)).any(axis=(1, 2))] = False
        inverses = np.linalg.inv(np.where(both, matrix, np.eye(p))) * both
        u = np.einsum("rab,rb->ar", inverses[which], np.nan_to_num(scores[rows]))
        weighed, triangles = u * weights[rows], inverses[:, a, b]
        sums = np.add.reduceat(np.vstack([weighed[a] * u[b], weighed, weights[rows]]), heads, axis=1)
        sums[: len(a)] -= triangles.T * sums[-1] / 2
        total += (sums @ triangles).T
    return total


def equivalent_cases(sums: Floats, matrix: Floats) -> Floats:
    """Return the number of complete cases that would give each correlation the same variance."""
    p = len(matrix)
    a, b = np.triu_indices(p)
    count, place = len(a), np.empty((p, p), int)
    place[a, b] = place[b, a] = np.arange(count)
    information = np.zeros((count + p, count + p))
    for i, j in ((a, b), (b, a)):
        for k, m in ((a, b), (b, a)):
            information[:count, :count] += sums[place[i][:, k], place[j][:, m]]
        information[:count, count:] += sums[place[i], count + j[:, None]]
    information[count:, :count], information[count:, count:] = information[:count, count:].T, sums[place, -1]
    # A parameter that no row bears on stands apart.
    idle = np.flatnonzero(information.diagonal() == 0)
    information[idle, idle] = 1
    root = np.linalg.inv(np.linalg.cholesky(information))
    r, own = matrix[a, b], root[:, place.diagonal()]
    variances = np.square(root[:, :count] - r * (own[:, a] + own[:, b])).sum(axis=0)
    return np.asarray(((1 - r * r) ** 2 / variances)[place])
