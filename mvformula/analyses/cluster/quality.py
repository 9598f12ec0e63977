"""How well some partitions fit: silhouette widths and sums of squares, from one pass over the pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mvformula.analyses.cluster.centres import means_by, sums_by
from mvformula.analyses.cluster.points import Points
from mvformula.arrays import Floats, Foreign, Ints

_ROUND_OFF = 1e-12
# Past so many clusters, a sparse matrix of their members is faster.
_MOST_DENSE = 100


@dataclass(frozen=True)
class Assessment:
    """One partition.

    Attributes
    ----------
    codes, weights, widths : ndarray
        Each row's cluster, weight and silhouette width.
    within : ndarray
        Each cluster's sum of squares. Of any distances, it is the sum of their squares over the cluster's size.
    """

    codes: Ints
    weights: Floats
    widths: Floats
    within: Floats
    total: float

    @property
    def silhouette(self) -> float:
        """The mean width."""
        return float(np.average(self.widths, weights=self.weights))


def sums_of_squares(points: Points, codes: Ints) -> Floats:
    """Sum the squared distances of each cluster's coordinates from their mean."""
    means = means_by(codes, points.coordinates.T, points.weights)
    squares = sum((column - own[codes]) ** 2 for column, own in zip(points.coordinates.T, means.T, strict=True))
    is_spread = np.bincount(codes) > 1
    return sums_by(codes, points.weights * squares) * is_spread


def assess(points: Points, partitions: Sequence[Ints]) -> list[Assessment]:
    """Judge partitions of the points, each with no empty cluster."""
    weights, everyone = points.weights, np.arange(len(points))
    # One cluster of all gives the total sum of squares.
    partitions = [*partitions, 0 * everyone]
    edges = np.cumsum([0, *(codes.max() + 1 for codes in partitions)])
    columns = np.column_stack(partitions) + edges[:-1]
    members: Foreign = sparse.csc_array(
        (weights.repeat(len(partitions)), (everyone.repeat(len(partitions)), columns.ravel()))
    )
    sizes, members = members.sum(axis=0), members.toarray() if edges[-1] <= _MOST_DENSE else members
    own, squares, nearest = np.zeros((3, *columns.shape))
    for band in points.bands("Silhouette"):
        distances = points.between(band, everyone)
        distances[band - band[0], band] = 0
        own[band] = np.take_along_axis(sums := distances @ members, columns[band], axis=1)
        np.put_along_axis(sums, columns[band], np.inf, axis=1)
        nearest[band] = np.minimum.reduceat(sums / sizes, edges[:-1], axis=1)
        if not points.is_euclidean:
            squares[band] = np.take_along_axis(distances**2 @ members, columns[band], axis=1)

    def within(place: int) -> Floats:
        if points.is_euclidean:
            return sums_of_squares(points, partitions[place])
        return sums_by(partitions[place], weights * squares[:, place] / sizes[columns[:, place]] / 2)

    at, total, found = points.places, float(within(-1)[0]), []
    inflation = np.broadcast_to(points.inflation, len(points))[at]
    for place, codes in enumerate(partitions[:-1]):
        size = sizes[columns[at, place]]
        # A case's fellows are its cluster, less itself and the points that it stands for in a sample.
        fellows = size - weights[at] * (1 - 1 / inflation) - points.units
        has_fellows = fellows > _ROUND_OFF * size
        a, b = own[at, place] / np.where(has_fellows, fellows, 1), nearest[at, place]
        widths = np.divide(b - a, np.maximum(a, b), out=np.zeros(len(at)), where=has_fellows & (a + b > 0))
        found.append(Assessment(codes[at], points.row_weights * inflation, widths, within(place), total))
    return found
