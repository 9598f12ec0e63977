"""Kruskal's stress-1, under each admissible transformation of the input."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import daxpy
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist

from mvformula.analyses.distance import pairs
from mvformula.analyses.mds import products
from mvformula.arrays import Floats, Ints
from mvformula.data.columns import distinct

Scaling: TypeAlias = Literal["absolute", "ratio", "interval", "primary", "secondary"]
"""The admissible transformation. The last two are monotone, and name the rule for ties."""

_NO_WEIGHTS = pairs.frozen(np.empty(0))
_FEW_TIES = 0.02
_LINEAR = ("absolute", "ratio", "interval")


class _FewTies:
    """The order of the pairs under the primary rule, where so few tie that it pays to sort only those."""

    def __init__(self, ranks: Ints, counts: Ints) -> None:
        self._places: Ints = (counts.cumsum() - counts)[ranks]
        self._tied = np.flatnonzero((counts > 1)[ranks])
        self._ranks, self._slots = ranks[self._tied], np.flatnonzero(np.repeat(counts > 1, counts))

    def places(self, distances: Floats) -> Ints:
        """Return each pair's place in the order of the input, with ties broken by the map's distances."""
        self._places[self._tied[np.lexsort((distances[self._tied], self._ranks))]] = self._slots
        return self._places


@dataclass(frozen=True)
class Stress:
    """The loss of a map.

    Attributes
    ----------
    given : ndarray
        The input distances, with 0 for a missing one.
    weights : ndarray or None
        Of the pairs, with 0 for a missing one.
    twins : float
        The weight of the pairs within repeated rows, which are zero apart in the input and in the map.
    """

    given: Floats
    weights: Floats | None
    kind: Scaling
    twins: float = 0.0

    @property
    def scale_free(self) -> "Stress":
        """The loss that a search lowers. The best absolute map is the best ratio map, scaled by `in_units`."""
        return replace(self, kind="ratio") if self.kind == "absolute" else self

    def in_units(self, points: Floats) -> Floats:
        """Scale a map to the input by least squares."""
        squares, cross, _ = self.pull(np.array(points.T, order="C"), self.given)
        return points * cross / squares

    def once_in_units(self, stress: ArrayLike) -> Floats:
        """Turn a map's `scale_free` stress into this one.

        They are the sine and the tangent of the angle between the map's distances and the input.
        """
        sine = np.asarray(stress, dtype=float)
        return np.asarray(sine / np.sqrt(1 - sine**2)) if self.kind == "absolute" else sine

    def dot(self, *vectors: Floats) -> float:
        """Return the weighted sum of a product over the pairs, with no temporary vector."""
        factors = [*vectors, *([] if self.weights is None else [self.weights])]
        return float(np.einsum(",".join("i" * len(factors)) + "->", *factors)) if factors else len(self.given)

    @cached_property
    def _given_squares(self) -> float:
        return self.dot(self.given, self.given)

    @cached_property
    def degrees(self) -> Floats:
        """The weight of each point's pairs."""
        n = pairs.point_count(self.given)
        return np.full(n, n - 1.0) if self.weights is None else products.by_point(self.weights)

    def _ranked(self) -> tuple[Ints, Ints]:
        """Rank each pair's input, and count the pairs of each rank. Round-off does not break a tie."""
        given = (
            self.given
            if self.weights is None
            else np.where(self.weights > 0, self.given, self.given[self.weights.argmax()])
        )
        ranks = distinct(given)[1].astype(np.intp)
        return ranks, np.bincount(ranks)

    @cached_property
    def _ties(self) -> _FewTies | tuple[Ints, Ints]:
        ranks, counts = self._ranked()
        are_few = len(ranks) - len(counts) <= len(ranks) * _FEW_TIES
        if self.kind == "primary" and are_few and (self.weights is None or self.weights.all()):
            return _FewTies(ranks, counts)
        return ranks, counts

    def line(self, distances: Floats) -> tuple[float, float]:
        """Regress the map's distances on the input: return the intercept and the slope, which is not negative."""
        if self.kind == "absolute":
            return 0.0, 1.0
        if self.kind == "ratio":
            return 0.0, self.dot(self.given, distances) / self._given_squares
        total = self.dot() + self.twins
        x, y = self.dot(self.given) / total, self.dot(distances) / total
        spread = self._given_squares - total * x * x
        slope = (
            (self.dot(self.given, distances) - total * x * y) / spread if spread > 1e-12 * self._given_squares else 0
        )
        return y - max(slope, 0) * x, max(slope, 0)

    def fit(self, distances: Floats) -> float:
        """Overwrite the map's distances with their least-squares fit, and return the twins' squared error."""
        if self.kind in _LINEAR:
            intercept, slope = self.line(distances)
            np.multiply(self.given, slope, out=distances)
            distances += intercept
            return self.twins * intercept**2
        if isinstance(self._ties, _FewTies):
            places = self._ties.places(distances)
            weights = None if self.weights is None else np.bincount(places, self.weights)
            fitted = isotonic_regression(np.bincount(places, distances), weights=weights).x
            fitted.take(places, out=distances, mode="clip")
            return 0.0
        ranks, counts = self._ties
        if self.kind == "secondary":
            mass = counts if self.weights is None else np.bincount(ranks, self.weights)
            sums = np.bincount(ranks, distances if self.weights is None else distances * self.weights)
            isotonic_regression(sums / mass, weights=mass).x.take(ranks, out=distances, mode="clip")
            return 0.0
        # Tied pairs may take any order, so they are sorted by distance; each ends up clipped to its rank's range.
        span = 2.0 ** np.ceil(np.log2(distances.max() * 1.01))
        keys = ranks * span + distances
        if self.weights is None:
            keys.sort()
            fitted = isotonic_regression(keys - np.repeat(np.arange(len(counts)) * span, counts)).x
        else:
            order = np.argsort(keys)
            order = order[self.weights[order] > 0]
            fitted, counts = (
                isotonic_regression(distances[order], weights=self.weights[order]).x,
                np.bincount(ranks[order]),
            )
        last = counts.cumsum() - 1
        np.clip(distances, fitted[last - counts + 1][ranks], fitted[last][ranks], out=distances)
        return 0.0

    def subtract_fit(self, distances: Floats) -> float:
        """Overwrite the map's distances with their residuals, and return the squared error."""
        if self.kind in _LINEAR:
            intercept, slope = self.line(distances)
            # In place, to save a vector.
            daxpy(self.given, distances, a=-slope)
            distances -= intercept
            return self.dot(distances, distances) + self.twins * intercept**2
        fitted = distances.copy()
        self.fit(fitted)
        distances -= fitted
        return self.dot(distances, distances)

    def pull(self, points: Floats, targets: Floats) -> tuple[float, float, Floats]:
        """Return Σ w d², Σ w d target, and the pull of the targets on each point (a row per dimension)."""
        from mvformula.analyses.mds.kernels import pull

        pulls, weights = np.zeros_like(points), _NO_WEIGHTS if self.weights is None else pairs.frozen(self.weights)
        squares, cross = pull(points, pairs.frozen(targets), weights, pulls)
        return squares, cross, pulls

    def value_and_gradient(self, points: Floats) -> tuple[float, Floats, float]:
        """Return squared stress-1 and its gradient for centred points (a row per dimension), and Σ w d².

        The loss must be `scale_free`.
        """
        targets, size = self.given, self._given_squares
        if self.kind != "ratio":
            targets = pdist(points.T)
            size = self.fit(targets) + self.dot(targets, targets)
        squares, cross, gradient = self.pull(points, targets)
        spread = (
            points * points.shape[1]
            if self.weights is None
            else points * self.degrees - products.times(self.weights, points)
        )
        explained = cross * cross / size / squares
        return max(1 - explained, 0), 2 * (explained * spread - cross / size * gradient) / squares, squares
