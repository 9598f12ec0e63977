"""The metrics: how a design's rows become coordinates, and coordinates become distances."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from mvformula.common.principal import check_scalable
from mvformula.data.columns import Column
from mvformula.design.coding import Coding, code_terms
from mvformula.design.design import Design
from mvformula.design.sample import Sample
from mvformula.errors import DataError, FormulaError, OptionError, check_choice, check_number, listed
from mvformula.formula.terms import keys_of
from mvformula.numerics.triangle import triangulate

METRICS = (
    *("euclidean", "cityblock", "manhattan", "minkowski", "chebyshev", "cosine", "correlation", "jaccard"),
    *("hamming", "braycurtis", "canberra", "mahalanobis", "gower", "haversine"),
)
EARTH_RADIUS_KM = 6371.0088
_SCIPY_NAMES = {"manhattan": "cityblock", "mahalanobis": "euclidean"}


def check_metric(metric: str, standardize: bool, p: float | None) -> None:
    """Refuse options that do not go together."""
    check_choice("metric", metric, METRICS)
    check_choice("standardize", standardize, (True, False))
    if metric == "minkowski":
        check_number("p", 2 if p is None else p, 0.01)
    elif p is not None:
        raise OptionError(f"p is the power of metric='minkowski'; it has no meaning for '{metric}'.")
    if standardize and metric in ("jaccard", "braycurtis", "haversine"):
        raise OptionError(f"metric='{metric}' needs the values as they are, so it cannot be standardised.")


@dataclass
class Measure:
    """A metric, with what it learned from the fitted rows."""

    design: Design
    metric: str
    standardize: bool
    p: float | None
    coding: Coding = field(init=False)

    def __post_init__(self) -> None:
        design, terms = self.design, self.design.formula.right
        self._centre: Any = 0.0
        self._scale: Any = 1.0
        self._whitening: np.ndarray | None = None
        self._ranked = [key for key in keys_of(terms) if self._is_coded(design.columns[key])]
        design.refuse_ids([term for term in terms if not all(design.columns[key].ordered for key in term)])
        if any(len(term) > 1 and (self.metric == "gower" or set(term) & set(self._ranked)) for term in terms):
            raise FormulaError("Interactions have no meaning in Gower's distance or with ordered categories. Use '+'.")
        self.coding = code_terms(design.formula, terms, self._with_ranks(design.sample).columns, "indicator")
        if self.metric == "gower":
            values = self.coordinates(design.sample)
            ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
            self._scale = np.where(ranges > 0, ranges, 1)
        elif self.metric == "haversine" and (len(self.coding) != 2 or self.coding.has_factor.any()):
            raise FormulaError("metric='haversine' takes two numbers in degrees, latitude first: '~ lat + lon'.")
        elif self.metric == "mahalanobis" or self.standardize:
            self._learn_scale()

    def _is_coded(self, column: Column) -> bool:
        return column.levels is not None and (column.ordered or self.metric == "gower")

    def _with_ranks(self, sample: Sample) -> Sample:
        """Make numbers of the categories that do not become indicators."""
        ranks = {key: sample.columns[key] for key in self._ranked}
        return sample.with_columns(
            {key: Column(np.where(c.values < 0, np.nan, c.values + 1.0)) for key, c in ranks.items()}
        )

    def _learn_scale(self) -> None:
        moments = self.design.moments(self.coding, self._with_ranks(self.design.sample))
        check_scalable(moments, self.coding)
        self._centre = moments.mean
        if self.metric != "mahalanobis":
            self._scale = moments.sd()
            return
        triangle = triangulate(moments, np.arange(len(self.coding)))
        if len(triangle.kept) >= len(self.design.sample) - 1:
            raise DataError("Too few rows for Mahalanobis distances: all would be equal. Use fewer variables.")
        self._whitening = np.zeros((len(self.coding), len(triangle.kept)))
        self._whitening[triangle.kept] = triangle.inverse * np.sqrt(moments.weight - 1)

    @property
    def is_euclidean(self) -> bool:
        """Whether the distances are Euclidean ones between the coordinates."""
        return self.metric in ("euclidean", "mahalanobis")

    def describe(self) -> str:
        """State the metric and the coding, for a summary."""
        parts = [
            self.metric
            + f", p = {self.p or 2:g}" * (self.metric == "minkowski")
            + ", km" * (self.metric == "haversine")
        ]
        parts += ["variables standardised (divisor n - 1)"] * (self.standardize and self.metric != "gower")
        parts += ["one indicator per level of a factor"] * bool(self.coding.has_factor.any())
        parts += ["ordered categories by rank"] * any(self.design.columns[key].ordered for key in self._ranked)
        return "; ".join(parts + ["missing cells skipped"] * (self.metric == "gower"))

    def coordinates(self, sample: Sample) -> np.ndarray:
        """Return the rows as `between` takes them."""
        values = self._with_ranks(sample).matrix(self.coding)
        values -= self._centre
        values /= self._scale
        self._check(values, sample)
        if self.metric == "jaccard":
            return values != 0
        return values if self._whitening is None else values @ self._whitening

    def _check(self, values: np.ndarray, sample: Sample) -> None:
        if self.metric in ("braycurtis", "jaccard") and (negative := (values < 0).any(axis=0)).any():
            names = listed(self.coding.labels(np.flatnonzero(negative)))
            raise DataError(f"metric='{self.metric}' needs amounts or counts, but {names} has negative values.")
        if self.metric == "haversine" and np.any(np.abs(values) > [90, 360]):
            raise DataError(f"'{self.coding.names[0]}' must be a latitude, -90 to 90, and come before the longitude.")
        if self.metric in ("cosine", "correlation"):
            flat = ~values.any(axis=1) if self.metric == "cosine" else np.ptp(values, axis=1) == 0
            if flat.any():
                cause = "all zeros" if self.metric == "cosine" else "the same in every variable"
                raise DataError(
                    f"Rows {listed(sample.index[flat], 5)} are {cause}, so they have no {self.metric}. Remove them."
                )

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the distance from each of the first rows to each of the second."""
        if self.metric == "gower":
            return self._gower(first, second)
        if self.metric == "haversine":
            chords = cdist(_on_unit_sphere(first), _on_unit_sphere(second))
            return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chords / 2, 1))
        options = {"p": self.p or 2} if self.metric == "minkowski" else {}
        distances = cdist(first, second, _SCIPY_NAMES.get(self.metric, self.metric), **options)
        if options and np.isinf(distances).any():
            raise DataError(
                f"The distances overflow at p={self.p:g}. Standardise, or use metric='chebyshev', their limit."
            )
        # Two empty rows are alike, though the formula gives 0 / 0.
        return np.nan_to_num(distances, copy=False) if self.metric == "braycurtis" else distances

    def _gower(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        columns = (self.design.columns[piece.keys[0]] for piece in self.coding.pieces)
        nominal = self.coding.per_column(column.levels is not None and not column.ordered for column in columns)
        total, count = np.zeros((2, len(first), len(second)))
        for a, b, is_nominal in zip(first.T, second.T, nominal, strict=True):
            gaps = np.abs(a[:, None] - b)
            total += gaps > 0 if is_nominal else np.fmax(gaps, 0)
            count += gaps >= 0
        return total / np.where(count, count, np.nan)


def _on_unit_sphere(degrees: np.ndarray) -> np.ndarray:
    latitude, longitude = np.radians(degrees).T
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
