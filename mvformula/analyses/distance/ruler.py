"""The metrics: how rows become coordinates, and coordinates become distances."""

from collections.abc import Mapping
from dataclasses import field

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from mvformula.analyses.distance import globe
from mvformula.analyses.distance.amounts import TableTransform
from mvformula.analyses.distance.options import Metric
from mvformula.analyses.distance.origin import ZERO_IS_ABSENT
from mvformula.arrays import Array, Bools, Floats, Foreign
from mvformula.data.columns import Column
from mvformula.design.coding import Coding
from mvformula.design.sample import Sample
from mvformula.errors import DataError, listed
from mvformula.numerics import roundoff
from mvformula.records import record

_SCIPY_NAMES: dict[str, Foreign] = {"manhattan": "cityblock", "mahalanobis": "euclidean"}


@record
class Ruler:
    """A metric, with what it learned from some rows. It holds none of them.

    Attributes
    ----------
    nominal : list of str
        The categories that are one column of codes, which only match or differ.
    grades : mapping
        What each level of an ordered variable counts as.
    is_swapped : bool
        Whether the longitude was written before the latitude.
    """

    metric: Metric
    p: float | None
    coding: Coding
    nominal: list[str]
    grades: Mapping[str, Floats]
    is_swapped: bool = False
    transform: TableTransform | None = None
    centre: Floats = field(default_factory=lambda: np.zeros(()))
    scale: Floats | float = 1.0
    whitening: Floats | None = None

    @property
    def is_euclidean(self) -> bool:
        """Whether the distances are Euclidean ones between the coordinates."""
        return self.metric in ("euclidean", "mahalanobis") or (self.metric == "minkowski" and self.p in (None, 2))

    @property
    def names(self) -> list[str]:
        """The columns of `values`."""
        return list(self.coding.names[:: -1 if self.is_swapped else 1])

    @property
    def is_nominal(self) -> Bools:
        """Which columns are codes."""
        return self.coding.per_column(piece.keys[0] in self.nominal for piece in self.coding.pieces)

    def as_numbers(self, sample: Sample) -> Sample:
        """Make numbers of the categories that do not become indicators."""
        return as_numbers(sample, self.nominal, self.grades)

    def values(self, sample: Sample) -> Floats:
        """Return the rows in their own units."""
        return self.as_numbers(sample).matrix(self.coding)[:, :: -1 if self.is_swapped else 1]

    def transformed(self, values: Floats) -> Floats:
        """Apply the transform, if there is one."""
        return self.transform(values) if self.transform else values

    def scaled(self, values: Floats) -> Floats:
        """Turn rows of values, which may be overwritten, into coordinates."""
        values = self.transformed(values)
        if self.metric in ZERO_IS_ABSENT:
            values = np.where(roundoff.are_equal(values, self.centre), self.centre, values)
        values -= self.centre
        values /= self.scale
        return values if self.whitening is None else values @ self.whitening

    def coordinates(self, sample: Sample) -> Floats:
        """Return the rows as points, refusing those that the transform or the metric cannot take."""
        return self.checked(self.values(sample), sample.index)

    def checked(self, values: Floats, labels: pd.Index) -> Floats:
        """Do as `coordinates` does, to rows of values that may be overwritten."""
        if self.transform:
            self.transform.check(values, labels, self.names)
        self._check(rows := self.scaled(values), labels)
        return rows

    def _check(self, rows: Floats, labels: pd.Index) -> None:
        if self.metric in ("braycurtis", "jaccard") and (negative := (rows < 0).any(axis=0)).any():
            names = listed(self.coding.labels(np.flatnonzero(negative)))
            raise DataError(f"metric='{self.metric}' needs amounts or counts, but {names} has negative values.")
        if self.metric == "haversine":
            globe.check_degrees(self.names, rows)
        if self.metric in ("cosine", "correlation"):
            flat = np.flatnonzero(~rows.any(axis=1) if self.metric == "cosine" else roundoff.is_constant(rows.T))
            if len(flat):
                cause = "all zeros" if self.metric == "cosine" else "the same in every variable"
                raise DataError(
                    f"Rows {listed(labels[flat], 5)} are {cause}, so they have no {self.metric}. Remove them."
                )

    def packed(self, rows: Floats) -> Array:
        """Store coordinates as `between` takes them."""
        return np.ascontiguousarray(rows != 0 if self.metric == "jaccard" else rows)

    def between(self, first: Floats, second: Floats) -> Floats:
        """Return the distance from each of the first rows to each of the second."""
        if self.metric == "gower":
            return self._gower(first, second)
        if self.metric == "haversine":
            return globe.great_circles(first, second)
        options: dict[str, Foreign] = {"p": self.p or 2} if self.metric == "minkowski" else {}
        distances: Floats = cdist(first, second, _SCIPY_NAMES.get(self.metric, self.metric), **options)
        if options and np.isinf(distances).any():
            raise DataError(
                f"The distances overflow at p={self.p:g}. Standardise, or use metric='chebyshev', their limit."
            )
        # A new empty row belongs where the map's own empty row is, though the formula gives 0 / 0.
        return np.nan_to_num(distances, copy=False) if self.metric == "braycurtis" else distances

    def _gower(self, first: Floats, second: Floats) -> Floats:
        total, count = np.zeros((2, len(first), len(second)))
        for a, b, is_nominal in zip(first.T, second.T, self.is_nominal, strict=True):
            gaps = np.abs(a[:, None] - b)
            total += gaps > 0 if is_nominal else np.fmax(gaps, 0)
            count += gaps >= 0
        return total / np.where(count, count, np.nan)


def as_numbers(sample: Sample, nominal: list[str], grades: Mapping[str, Floats]) -> Sample:
    """Put codes in place of the `nominal` categories, and their grades in place of ordered ones."""
    columns = {key: sample.columns[key].scored() for key in nominal}
    for key, own in grades.items():
        ranks = np.nan_to_num(sample.columns[key].values).astype(int)
        columns[key] = Column(np.append(np.nan, own)[ranks])
    return sample.with_columns(columns)
