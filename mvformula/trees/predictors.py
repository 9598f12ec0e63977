"""A tree's predictors, with their values ranked into levels once, at the root."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.data.columns import Column, distinct

MOST_UNBINNED_VALUES = 20


@dataclass(frozen=True)
class Predictor:
    """A predictor's levels.

    Attributes
    ----------
    labels : Index or None
        The categories, where it has them; its values are then their codes.
    points : ndarray
        The value of each level, ascending; for a binned predictor, the upper edge of each bin.
    """

    key: str
    name: str
    labels: pd.Index | None
    ordered: bool
    points: np.ndarray
    binned: bool = False

    @property
    def missing(self) -> int:
        """The level of the rows that lack it."""
        return len(self.points)

    def cut_between(self, lower: int, upper: int) -> float:
        """Return the least value that goes with the upper of two levels."""
        a, b = self.points[lower], self.points[upper]
        return float(max(np.nextafter(a, np.inf), a if self.binned else a / 2 + b / 2))

    def levels_of(self, values: np.ndarray) -> np.ndarray:
        """Find the level of each value that the fit saw."""
        if self.labels is not None and values.dtype.kind == "i":
            return np.where(values < 0, self.missing, values).astype(np.int32, copy=False)
        return np.searchsorted(self.points, values).astype(np.int32)


def as_numbers(column: Column, rows: np.ndarray | slice) -> np.ndarray:
    """Return a column's values or codes as floats, with NaN for a missing one and infinity for an unseen level."""
    values = column.values[rows]
    if column.levels is None:
        return values.astype(float, copy=False)
    return np.append(np.arange(len(column.levels)), [np.inf, np.nan])[values]


def rank(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct numbers in order, and each value's place among them; NaN comes after the last."""
    # Cuts are floats, so integers too large for them count as the floats that they round to.
    values = (
        values.astype(float)
        if values.dtype.kind in "iu" and max(int(values.max()), -int(values.min())) > 2**53
        else values
    )
    points, codes = distinct(values)
    if values.dtype.kind == "f":
        codes[codes < 0] = len(points)
    return points.astype(float), codes


def _shortest(least: float, edge: float, beyond: float) -> float:
    rounded = (
        float(f"{edge + nudge * abs(edge) * 10.0 ** (1 - digits) / 2:.{digits}g}")
        for digits in range(4, 17)
        for nudge in (0, 0.2)
    )
    return next((value for value in rounded if least <= value < beyond), edge)


def describe(key: str, name: str, column: Column, points: np.ndarray, weights: np.ndarray | None) -> Predictor:
    """Describe a predictor from its distinct values. Given their weights, many values are binned at the deciles."""
    if column.levels is not None:
        return Predictor(key, name, column.levels, column.ordered, np.arange(len(column.levels), dtype=float))
    if column.boolean:
        return Predictor(key, name, pd.Index([False, True]), True, np.arange(2.0))
    if weights is None or len(points) <= MOST_UNBINNED_VALUES:
        return Predictor(key, name, None, True, points)
    # R's and NumPy's default quantiles, as if each row were repeated by its weight.
    ends = weights.cumsum()
    places = np.round((ends[-1] - 1) * np.arange(1, 10) / 10, 9)
    below, above = (points[np.searchsorted(ends[:-1], np.floor(places) + step, side="right")] for step in (0, 1))
    edges = below + (above - below) * (places % 1)
    # An edge may lie anywhere between two values, so it is given few digits.
    after = points[np.minimum(np.searchsorted(points, edges, side="right"), len(points) - 1)]
    before = points[np.searchsorted(points, edges, side="right") - 1]
    edges = np.unique([_shortest(*each) for each in zip(before, edges, after, strict=True)])
    return Predictor(key, name, None, True, np.append(edges[edges < points[-1]], np.inf), binned=True)
