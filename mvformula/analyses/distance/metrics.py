"""Have a metric learn from a design's rows, and measure them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.distance import globe, pairs
from mvformula.analyses.distance.amounts import TableTransform
from mvformula.analyses.distance.options import DistanceOptions
from mvformula.analyses.distance.origin import OF_PRESENCES, ZERO_IS_ABSENT, DistanceOrigin, Measurement
from mvformula.analyses.distance.ruler import Ruler, as_numbers
from mvformula.arrays import Bools, Floats
from mvformula.data.columns import distinct, read_column
from mvformula.data.labels import PointLabels
from mvformula.design.coding import code_terms
from mvformula.design.refusals import check_scalable
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.design.scatter import moments_of
from mvformula.errors import DataError, FormulaError, listed
from mvformula.formula.terms import keys_of
from mvformula.numerics import roundoff
from mvformula.numerics.qr import orthogonalise

_FIRST_ROWS = 100


class Measure:
    """Some rows, and the `ruler` that learned from them. It is data, and is never saved."""

    def __init__(self, rows: Rows, roster: PointLabels, options: DistanceOptions) -> None:
        self.rows, self.roster, self._asked = rows, roster, Measurement.of(options)
        self.metric = options.metric
        design, sample, terms = rows.design, rows.sample, rows.design.formula.right
        design.refuse_ids(terms)
        columns = {key: design.columns[key] for key in keys_of(terms)}
        factors = [key for key, column in columns.items() if column.levels is not None]
        self._refuse_factors(factors)
        nominal = factors if self.metric == "gower" else []
        grades = {key: self._grade(column.scale) for key, column in columns.items() if column.scale is not None}
        if any(len(term) > 1 and (self.metric == "gower" or grades.keys() & term) for term in terms):
            raise FormulaError("Interactions have no meaning in Gower's distance or with ordered categories. Use '+'.")
        types = {key: column.type for key, column in as_numbers(sample, nominal, grades).columns.items()}
        self.coding = code_terms(design.formula, terms, types, "indicator")
        self.ruler = Ruler(self.metric, options.p, self.coding, nominal, grades)
        if options.transform:
            TableTransform(options.transform).check(
                values := self.ruler.values(sample), roster.labels, self.ruler.names
            )
            self.ruler = replace(self.ruler, transform=TableTransform.learn(options.transform, values, sample.weights))
        if self.metric == "gower":
            values = settled(self._transformed(sample))
            ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
            self.ruler = replace(self.ruler, scale=np.where(ranges > 0, ranges, 1))
        elif self.metric == "haversine":
            if len(self.coding) != 2 or factors or grades:
                raise FormulaError("metric='haversine' takes two numbers in degrees, as in '~ lat + lon'.")
            first, _ = globe.latitude_first(self.coding.names, sample.matrix(self.coding))
            self.ruler = replace(self.ruler, is_swapped=bool(first))
        elif self.metric == "mahalanobis" or self._asked.standardize:
            self.ruler = self._with_scale(sample)

    def _refuse_factors(self, factors: list[str]) -> None:
        transform = self._asked.transform
        for key in factors if transform or self.metric in (*ZERO_IS_ABSENT, "correlation") else ():
            if not (variable := self.rows.design.formula.variables[key]).mark or self.metric == "gower":
                who = f"transform='{transform}' needs" if transform else f"metric='{self.metric}' compares"
                raise DataError(
                    f"{who} amounts, but '{variable.label}' is categories "
                    f"({listed(self.rows.design.levels(key), 3)}). Leave it out ('. - {variable.text}'), make it an "
                    f"ordered Categorical with absence first, or use metric='gower'{' alone' * bool(transform)}. "
                    f"With other metrics, C({variable.text}) counts each level as a variable of its own."
                )

    def _grade(self, scale: pd.Index) -> Floats:
        """Return what each of an ordered variable's levels counts as."""
        if not self._asked.takes_amounts:
            return np.arange(1.0, len(scale) + 1)
        read = read_column("levels", pd.Series(scale), strict=False)
        return (read.values if read.levels is None else np.arange(len(scale))).astype(float)

    def _transformed(self, sample: Sample) -> Floats:
        return self.ruler.transformed(self.ruler.values(sample))

    def _with_scale(self, sample: Sample) -> Ruler:
        if self.ruler.transform:
            values = self._transformed(sample)
            moments = moments_of(lambda part: values[part].copy(order="F"), sample.weighting, len(self.coding))
            moments = moments.with_noise(*np.zeros((2, len(self.coding)), dtype=bool))
        else:
            moments = self.rows.on(self.ruler.as_numbers(sample)).moments(self.coding)
        check_scalable(replace(moments, root=moments.root * ~self.is_constant(sample)), self.coding)
        if self.metric != "mahalanobis":
            return replace(self.ruler, centre=moments.mean, scale=moments.sd())
        triangle = orthogonalise(moments, np.arange(len(self.coding)))
        if len(triangle.kept) >= len(sample) - 1:
            raise DataError("Too few rows for Mahalanobis distances: all would be equal. Use fewer variables.")
        whitening = np.zeros((len(self.coding), len(triangle.kept)))
        whitening[triangle.kept] = triangle.inverse * np.sqrt(moments.divisor())
        return replace(self.ruler, centre=moments.mean, whitening=whitening)

    def is_constant(self, sample: Sample) -> Bools:
        """Say which columns have one value, but for round-off."""
        at_first = roundoff.is_constant(self._transformed(sample.take(slice(0, min(len(sample), _FIRST_ROWS)))))
        return roundoff.is_constant(self._transformed(sample)) if at_first.any() else at_first

    @property
    def origin(self) -> DistanceOrigin:
        """What a summary states of it."""
        origin = DistanceOrigin(len(self.roster.labels), measurement=self._asked, design=self.rows.design)
        if self.metric != "haversine":
            return origin
        return replace(origin, latitude=self.ruler.names[0], longitude=self.ruler.names[1])

    def checked(self, values: Floats) -> Floats:
        """Turn the values of its own rows into coordinates, refusing rows that would have no distance."""
        rows = self.ruler.checked(values, labels := self.roster.labels)
        can_be_empty = self.metric in OF_PRESENCES and not self._asked.standardize
        if can_be_empty and len(empty := np.flatnonzero(~rows.any(axis=1))) > 1:
            raise DataError(
                f"Rows {listed(labels[empty], 5)} are all zeros, and with metric='{self.metric}' the "
                "distance between two empty rows is 0 / 0. Remove them, or add a column that is 1 in every row."
            )
        return rows

    def condensed(self, other: Sample | None = None) -> Floats:
        """Return the distances between all pairs of the rows; or of other rows, where a pair that has none gets NaN."""
        sample, ruler = self.rows.sample if other is None else other, self.ruler
        pairs.check_pairs_fit(len(sample), 1)
        values = settled(ruler.values(sample))
        return pairs.condense(
            ruler.packed(self.checked(values) if other is None else ruler.scaled(values)), ruler.between
        )

    def to_fitted(self, sample: Sample) -> Iterator[Floats]:
        """Yield the distances from new rows to the fitted ones, some rows at a time."""
        ruler, fitted = self.ruler, self.ruler.values(self.rows.sample)
        for part in sample.parts(len(fitted), "Placing points"):
            old, new = np.split(settled(np.vstack([fitted, ruler.values(part)])), [len(fitted)])
            yield ruler.between(ruler.packed(ruler.checked(new, part.index)), ruler.packed(ruler.scaled(old)))


def settled(values: Floats) -> Floats:
    """Make the values of each column that are equal but for round-off exactly equal, in place."""
    ascending = np.sort(values, axis=0)
    gaps = np.diff(ascending, axis=0)
    rows, columns = np.nonzero((gaps > 0) & (gaps < 0.5))
    close = roundoff.are_equal(ascending[rows, columns], ascending[rows + 1, columns])
    for column in np.unique(columns[close]):
        points, places = distinct(values[:, column])
        values[:, column] = np.append(points, np.nan)[places]
    return values
