"""Points as their inner products, from which every sum of squares is read without principal coordinates.

Distances that are not Euclidean give a matrix with negative eigenvalues, and those stay in.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.linalg import blas
from scipy.spatial.distance import squareform

from mvformula.analyses.mds.classical import Gram
from mvformula.arrays import Floats, Ints


@dataclass(frozen=True)
class Products:
    """The whole matrix of inner products."""

    matrix: Floats

    @cached_property
    def diagonal(self) -> Floats:
        """Each point's squared length."""
        return self.matrix.diagonal().copy()

    def take(self, points: Ints) -> "Products":
        """Keep some points, in that order."""
        return Products(self.matrix.take(points, axis=0).take(points, axis=1))

    def less(self, columns: Floats, slopes: Floats) -> "Products":
        """Subtract `columns @ slopes @ points` from the points."""
        along = slopes @ self.matrix
        along -= along @ slopes.T @ columns.T / 2
        change = np.hstack([columns, along.T]) @ np.vstack([along, columns.T])
        return Products(np.subtract(self.matrix, change, out=change))

    def scaled(self, factors: Floats) -> "Products":
        """Multiply each point by its factor."""
        return Products(self.matrix * factors * factors[:, None])

    def times(self, vectors: Floats) -> Floats:
        """Multiply each row by the inner products."""
        return vectors @ self.matrix

    def squares(self, vectors: Floats) -> Floats:
        """Return the squared length of each row's combination of the points. One triangle is half the work."""
        halves = blas.dtrmm(2.0, self.matrix.T, vectors.T).T
        halves -= vectors * self.diagonal
        return np.asarray(np.einsum("ij,ij->i", halves, vectors))

    def principal(self, weights: Floats) -> Floats:
        """Return the first two principal coordinates."""
        squared = squareform(self.diagonal + self.diagonal[:, None] - 2 * self.matrix, checks=False)
        return Gram(np.sqrt(np.maximum(squared, 0)), weights).points(2)[1]


@dataclass(frozen=True)
class Coordinates:
    """Euclidean points in few dimensions, which need no matrix of pairs. The methods are those of `Products`."""

    points: Floats

    @cached_property
    def diagonal(self) -> Floats:
        """Each point's squared length."""
        return np.asarray(np.einsum("ij,ij->i", self.points, self.points))

    def take(self, points: Ints) -> "Coordinates":
        """Keep some points, in that order."""
        return Coordinates(self.points[points])

    def less(self, columns: Floats, slopes: Floats) -> "Coordinates":
        """Subtract `columns @ slopes @ points` from the points."""
        return Coordinates(self.points - columns @ (slopes @ self.points))

    def scaled(self, factors: Floats) -> "Coordinates":
        """Multiply each point by its factor."""
        return Coordinates(self.points * factors[:, None])

    def times(self, vectors: Floats) -> Floats:
        """Multiply each row by the inner products."""
        return vectors @ self.points @ self.points.T

    def squares(self, vectors: Floats) -> Floats:
        """Return the squared length of each row's combination of the points."""
        return np.asarray(((vectors @ self.points) ** 2).sum(axis=1))

    def principal(self, weights: Floats) -> Floats:
        """Return the first two principal coordinates of centred points."""
        axes = np.linalg.svd(self.points * np.sqrt(weights)[:, None], full_matrices=False)[2]
        return np.asarray(self.points @ axes[:2].T)


Space: TypeAlias = Products | Coordinates
