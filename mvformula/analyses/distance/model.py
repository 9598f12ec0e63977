"""Models that measure distances between the rows of a table."""

from typing import TypeVar

import numpy as np

from mvformula.analyses.distance.amounts import warn_of_totals
from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.distance.options import DistanceOptions
from mvformula.data.labels import PointLabels, RowNumbers, read_labels
from mvformula.data.source import Source
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, OptionError, listed
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework.model import Model, short_form

S = TypeVar("S")
R = TypeVar("R")

_ROWS_CHECKED = 200


class Measuring(DistanceOptions, Model[S, R]):
    """A model whose formula and metric give distances."""

    example = "~ a + b + c"
    has_left = False
    takes_dask = False

    def reserved(self, source: Source) -> list[str]:
        """Keep the id out of `.`."""
        return super().reserved(source) + ([] if self.id is None else [self._id_column(source)])

    def roles(self, formula: Formula) -> Roles:
        """Score ordered categories. Gower's distance needs only one of a row's cells."""
        is_gower = self.metric == "gower"
        return Roles(optional=keys_of(formula.right) if is_gower else (), needs_one=is_gower, scores_ordered=True)

    def measure(self, rows: Rows) -> Measure:
        """Label the rows, and have the metric learn from them."""
        if len(rows.sample) < 2:
            raise DataError("Too few rows: distances need at least two.")
        rows.refuse_extremes(keys_of(rows.design.formula.right))
        measure = Measure(rows, self._roster(rows), self)
        if self.transform or self.metric in ("braycurtis", "canberra"):
            first = rows.sample.take(np.arange(min(len(rows.sample), _ROWS_CHECKED)))
            warn_of_totals(measure.ruler.values(first), measure.ruler.names)
        return measure

    def _id_column(self, source: Source) -> str:
        if not (column := source.find(str(self.id))):
            raise OptionError(f"id must name a column. {source.describe_absence(str(self.id))}")
        return column

    def _roster(self, rows: Rows) -> PointLabels:
        source, sample = rows.source, rows.sample
        if self.id is None:
            if sample.index.dtype.kind not in "iu" or sample.index.name is not None:
                return PointLabels(sample.index)
            length = None if source.has_row_labels else len(sample.table_index)
            return RowNumbers(sample.index, length=length, source=source, rows=sample.rows)
        codes, known = read_labels(source.read(self._id_column(source)))
        if np.any((codes := codes[sample.rows]) < 0):
            fault = "is blank in some rows"
        elif (labels := known[codes].rename(self.id)).has_duplicates:
            fault = f"repeats {listed(labels[labels.duplicated()].unique())}"
        else:
            return PointLabels(labels, str(self.id))
        raise DataError(f"The id '{self.id}' {fault}. Give each row a label of its own.")


class DistanceModel(Measuring[Distance, Distance]):
    """The distances between all pairs of rows.

    Parameters
    ----------
    formula : str
        The variables, as in `"~ a + b"`. Ordered categories count by rank over their declared levels. Other factors
        get one indicator per level, which the metrics that compare amounts give only to `C(x)`.
    {common}
    metric : str
        `"euclidean"`, `"cityblock"` (or `"manhattan"`), `"minkowski"`, `"chebyshev"`, `"cosine"`, `"correlation"`,
        `"jaccard"`, `"hamming"`, `"braycurtis"`, `"canberra"`, `"mahalanobis"`, `"gower"` or `"haversine"`.
    standardize : bool
        Use z-scores, with divisor n − 1; under sampling weights, with that of R's `cov.wt`.
    id : str, optional
        The column that names the rows; the index by default.
    p : float, optional
        The power of `"minkowski"`, 2 by default.
    transform : {"hellinger", "total", "wisconsin", "chi", "log1p", "sqrt", "presence"}, optional
        For a table of amounts, as vegan's `decostand` and `wisconsin`. It comes before any standardising.

    Returns
    -------
    Distance

    Examples
    --------
    >>> import mvformula as mv
    >>> km = mv.distance("~ lat + lon", mv.datasets.load("japan_cities"), metric="haversine", id="city")
    >>> round(km.matrix.loc["Tokyo", "Osaka"])
    397
    """

    name = "distance"
    results = Distance

    def solve(self, rows: Rows) -> Distance:
        """Compute the distances. They keep the model's own rows, which notice a later write to shared memory."""
        measure = self.measure(self.rows)
        return Distance(measure.condensed(), measure.roster, measure)

    def present(self, solution: Distance) -> Distance:
        """Return the distances as they are: they are data, and no fit."""
        return solution


distance = short_form(DistanceModel)
