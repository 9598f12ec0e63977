"""How closely numbers and factors follow a map, and whether chance would do as well."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvformula.arrays import Floats, Ints
from mvformula.design.weights import Weights
from mvformula.inference.resampling.permutation import repeats_of
from mvformula.inference.resampling.shuffles import Shuffles, ShuffleTally
from mvformula.inference.resampling.weighted_shuffles import weighted_squares
from mvformula.memory import check_fits


@dataclass(frozen=True)
class Relation:
    """Some points, and their `values`: a column for each of some numbers, or a vector of one factor's codes.

    A number's R² is the share of its variance that the map explains. A factor's is the share of the map's variance that
    lies between its levels.
    """

    points: Floats
    weighting: Weights
    values: Floats | Ints

    @property
    def is_factor(self) -> bool:
        """Whether the values are codes."""
        return self.values.ndim == 1

    def _centred(self, columns: Floats) -> Floats:
        return np.asarray(columns - np.average(columns, axis=0, weights=self.weighting.values))

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        """The points, scaled so that R² is a sum of squares; and what turns their coefficients into the map's."""
        points, roots = self._centred(self.points), np.sqrt(self.weighting.values)[:, None]
        _, sizes, turn = np.linalg.svd(points * roots, full_matrices=False)
        sizes = np.full(len(sizes), np.linalg.norm(sizes)) if self.is_factor else sizes
        turn = turn.T / np.where(sizes > 1e-9 * sizes.max(), sizes, np.inf)
        return points @ turn, turn

    @cached_property
    def _columns(self) -> Floats:
        """The centred numbers, or the indicators of the levels, each of weighted length 1."""
        if self.is_factor:
            levels = np.unique(self.values)
            check_fits(3 * len(self.values) * len(levels), f"A factor of {len(levels):,} levels", "Merge some.")
            columns = (self.values[:, None] == levels).astype(float)
        else:
            columns = self._centred(self.values.astype(float))
            columns /= np.abs(columns).max(axis=0)
        return np.asarray(columns / np.sqrt(self.weighting.values @ columns**2))

    @cached_property
    def _products(self) -> Floats:
        return self._columns.T @ (self._axes[0] * self.weighting.values[:, None])

    def _share(self, products: Floats) -> Floats:
        squares = np.einsum("...k,...k->...", products, products)
        return np.asarray(np.minimum(squares.sum(axis=-1, keepdims=True) if self.is_factor else squares, 1))

    @property
    def rsquared(self) -> Floats:
        """The R² of each number, or of the factor."""
        return self._share(self._products)

    @property
    def directions(self) -> Floats:
        """The direction of unit length in which each number grows fastest."""
        slopes = self._products @ self._axes[1].T
        lengths = np.linalg.norm(slopes, axis=1, keepdims=True)
        return np.asarray(slopes / np.where(lengths > 0, lengths, 1))

    def cases(self) -> Ints:
        """Return the point of each case, or refuse frequencies that cannot be written out."""
        return repeats_of(self.weighting.counts, self.points.shape[1] + self._columns.shape[1])

    def test(self, cases: Ints, n: int, seed: int | None, strata: Ints | None) -> tuple[Floats, ShuffleTally]:
        """Shuffle the cases' positions against their values."""
        width = self.points.shape[1]
        alike = self.values[cases].astype(np.intp) if self.is_factor else None
        strata = None if strata is None else strata[cases]
        if self.weighting.sampling is not None and np.ptp(self.weighting.values):
            shuffles = Shuffles(len(cases), n, seed, strata)
            sides = [self._columns[:, 1:]] if self.is_factor else np.hsplit(self._columns, self._columns.shape[1])
            return np.array([self._weighted_pvalue(side, shuffles) for side in sides]), shuffles.tally
        shuffles = Shuffles(len(cases), n, seed, strata, alike_places=alike)
        columns, axes = (self._columns.T * self.weighting.per_case)[:, cases], self._axes[0].T[:, cases]

        def shares(orders: Ints) -> Floats:
            products = axes.take(orders, axis=1).reshape(-1, len(cases)) @ columns.T
            return self._share(np.moveaxis(products.reshape(width, len(orders), -1), 0, -1))

        return shuffles.pvalues(self.rsquared, shares, width=width), shuffles.tally

    def _weighted_pvalue(self, columns: Floats, shuffles: Shuffles) -> float:
        """Judge Pillai's trace, which for a number is its R², with each order allowing for its own design effect."""
        none = np.empty((len(columns), 0))
        measure = weighted_squares(self._axes[0], self._centred(columns), none, self.weighting.values, False)

        def trace(orders: Ints) -> Floats:
            squares, effects = measure(orders)
            divisors = squares + effects[:, None] * np.maximum(1 - squares, 1e-15)
            return np.asarray(np.sum(squares / np.maximum(divisors, 1e-300), axis=1))

        observed = trace(np.arange(len(columns))[None])[0]
        return float(shuffles.pvalues(observed, trace, width=columns.shape[1] + self.points.shape[1]))
