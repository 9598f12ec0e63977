"""Hierarchical clustering: SciPy's linkage, or the same merges from points that start with sizes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial.distance import squareform

from mvformula.analyses.cluster.points import Points
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.progress import progress

_ROUND_OFF = 1e-12


def needs_sizes(method: str, weights: Floats) -> bool:
    """Say whether the weights bear on the order of the merges."""
    return method in ("ward", "average") and bool(np.ptp(weights) > 0)


@dataclass(frozen=True)
class Hierarchy:
    """The merges, ascending. Each makes a node of two `children`; as in SciPy, the points are the first nodes."""

    children: Ints
    heights: Floats

    @classmethod
    def grow(cls, distances: Floats, weights: Floats, method: Foreign) -> Self:
        """Merge the points."""
        if needs_sizes(method, weights):
            return cls(*_merge_with_sizes(distances, weights, method == "ward"))
        from scipy.cluster.hierarchy import linkage

        # SciPy 1.12 refuses a read-only array, such as that of a Distance.
        merges = linkage(np.require(distances, requirements="W"), method)
        return cls(merges[:, :2].astype(np.intp), merges[:, 2] * (np.sqrt(weights[0]) if method == "ward" else 1))

    def of_points(self, order: Ints) -> Self:
        """Renumber the leaves of a tree that was grown from the points in this order."""
        nodes = np.append(order, len(order) + np.arange(len(self.heights)))
        return replace(self, children=nodes[self.children])

    @property
    def n_distinct(self) -> int:
        """How many points are any distance apart."""
        return 1 + int(np.count_nonzero(self.heights > _ROUND_OFF * self.heights[-1]))

    @cached_property
    def spans(self) -> tuple[Ints, Ints]:
        """Where each node starts along the leaves of the dendrogram, and how many it has."""
        children, n = self.children.tolist(), len(self.heights) + 1
        counts, starts = [1] * n, [0] * (2 * n - 1)
        for left, right in children:
            counts.append(counts[left] + counts[right])
        for node, (left, right) in reversed(list(enumerate(children, n))):
            starts[left], starts[right] = starts[node], starts[node] + counts[left]
        return np.array(starts), np.array(counts)

    @property
    def leaves(self) -> Ints:
        """The points, in the order of the dendrogram."""
        return np.argsort(self.spans[0][: len(self.heights) + 1])

    @property
    def _joins(self) -> Ints:
        """The merge that joins each leaf to the next."""
        return np.argsort(self.spans[0][self.children[:, 1]])

    def cut(self, k: int) -> Ints:
        """Undo the last k − 1 merges, whether or not they tie with others, and return each point's cluster."""
        n = len(self.heights) + 1
        return np.append(0, np.cumsum(self._joins >= n - k))[self.spans[0][:n]]

    def cophenetic(self, points: Points) -> float:
        """Correlate the distances with the heights at which the pairs are joined, over all pairs of cases."""
        leaves, gaps = self.leaves, self.heights[self._joins] / self.heights[-1]
        weights, sums = points.weights[leaves], np.zeros((3, 3))
        # Two cases of one point are a pair at no distance and no height.
        sums[0, 0] = max(float(weights @ weights - points.row_weights @ points.units), 0) / 2
        for band in points.bands("Cophenetic correlation"):
            distances = np.triu(points.between(leaves[band], leaves[band[0] + 1 :]))
            heights = np.maximum.accumulate(np.triu(np.broadcast_to(gaps[band[0] :], distances.shape)), axis=1)
            both = np.triu(np.outer(weights[band], weights[band[0] + 1 :]))
            by_distance, by_height = both * distances, both * heights
            sums[0] += both.sum(), by_distance.sum(), by_height.sum()
            sums[1, 1:] += np.vdot(by_distance, distances), np.vdot(by_distance, heights)
            sums[2, 2] += np.vdot(by_height, heights)
        centred = sums[1:, 1:] - np.outer(sums[0, 1:], sums[0, 1:]) / sums[0, 0]
        if np.any(np.diag(centred) <= _ROUND_OFF * np.diag(sums)[1:]):
            return np.nan
        return float(np.clip(centred[0, 1] / np.sqrt(np.diag(centred)).prod(), -1, 1))


def _merge_with_sizes(distances: Floats, weights: Floats, is_ward: bool) -> tuple[Ints, Floats]:
    """Follow chains of nearest neighbours, with Lance and Williams' update, where each point starts as a cluster."""
    square, sizes, n = squareform(distances, checks=False), weights.astype(float), len(weights)
    if is_ward:
        for row, size in zip(square, sizes, strict=True):
            row *= row * (2 * (size * sizes) / (size + sizes))
    np.fill_diagonal(square, np.inf)
    gone, chain = np.zeros(n), [0]
    nodes, children, heights = np.arange(n), np.empty((n - 1, 2), dtype=np.intp), np.zeros(2 * n - 1)
    for step in progress(range(n - 1), "Merging"):
        chain = chain or [int(gone.argmin())]
        while True:
            row = square[chain[-1]] + gone
            if len(chain) > 1 and row[chain[-2]] <= row.min():
                break
            chain.append(int(row.argmin()))
        a, b = sorted((chain.pop(), chain.pop()))
        gap, total = square[a, b], sizes[a] + sizes[b]
        if is_ward:
            merged = ((sizes[a] + sizes) * square[a] + (sizes[b] + sizes) * square[b] - sizes * gap) / (total + sizes)
        else:
            merged = (sizes[a] * square[a] + sizes[b] * square[b]) / total
        square[b] = square[:, b] = merged
        children[step] = nodes[a], nodes[b]
        # Round-off must not put a node below its children.
        heights[n + step] = max(gap, heights[nodes[a]], heights[nodes[b]])
        sizes[b], gone[a], nodes[b] = total, np.inf, n + step
    ascending = np.argsort(heights[n:], kind="stable")
    renumbered = np.append(np.arange(n), n + np.argsort(ascending))
    return np.sort(renumbered[children[ascending]], axis=1), heights[n:][ascending] ** (0.5 if is_ward else 1)
