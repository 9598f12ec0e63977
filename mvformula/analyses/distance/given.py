"""What the analyses of distances share: each takes a formula and a table, or the distances themselves."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

import pandas as pd

from mvformula.analyses.distance.distances import Distance, as_distance
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.distance.model import Measuring, R, S
from mvformula.analyses.distance.options import DistanceOptions
from mvformula.analyses.distance.origin import DistanceOrigin, Measurement
from mvformula.arrays import Foreign
from mvformula.data.labels import PointLabels
from mvformula.data.source import WEIGHTS, Source
from mvformula.design.reading import Request
from mvformula.design.rows import Rows
from mvformula.design.weight_scale import WeightType
from mvformula.errors import DataError, OptionError, listed
from mvformula.formula.terms import Formula
from mvformula.framework.findings import finding
from mvformula.framework.given import GivenModel, GivenRows
from mvformula.framework.results import Results, Solution
from mvformula.output.summary import Fact

Asked = TypeVar("Asked", bound=DistanceOptions, covariant=True)


@dataclass(frozen=True, kw_only=True)
class PointRows(GivenRows):
    """A row for each point, with what is `given` to yield the distances, which must go when the rows do."""

    given: Measure | Distance

    @property
    def measure(self) -> Measure | None:
        """The variables and the metric, unless the distances were computed elsewhere."""
        return self.given.measure if isinstance(self.given, Distance) else self.given


class OnDistances(Measuring[S, R], GivenModel[S, R]):
    """A model whose `formula` may be distances."""

    formula: Foreign = field(kw_only=False)

    given_kind = "distances"

    def check(self) -> None:
        """Refuse bad options, and another reading of the weights that distances were measured with."""
        measure = self.formula.measure if isinstance(self.formula, Distance) else None
        if self.weight_type and self.weights is None and measure and measure.rows.design.weights:
            raise OptionError("These distances bring their weights with them. Pass weight_type to distance() instead.")
        super().check()

    def read(self, data: Foreign) -> PointRows:
        """Read the distances, or rows and how to measure them."""
        rows = super().read(data)
        return rows if isinstance(rows, PointRows) else PointRows(**vars(rows), given=self.measure(rows))

    def read_given(self, data: Foreign) -> PointRows:
        """Read the distances, with the rows that they were measured on if those bring the weights."""
        given = self._read_distances(data)
        if given.measure and self.weights is None:
            return PointRows(**vars(given.measure.rows), given=given)
        return PointRows(**vars(rows_of_points(given.roster, self.weights, self.weight_type)), given=given)

    def _read_distances(self, data: Foreign) -> Distance:
        given = {"data": data is not None, "metric": self.metric != "euclidean", "id": self.id is not None}
        given |= {"standardize": bool(self.standardize), "transform": bool(self.transform)}
        if foreign := [name for name, is_given in given.items() if is_given]:
            raise OptionError(f"{listed(foreign)} goes with a formula, and these are distances already.")
        try:
            return as_distance(self.formula)
        except DataError as error:
            raise DataError(f"{error} (If these are rows and not distances, write {self.name}('~ .', data).)") from None

    def given_again(self, data: Foreign) -> dict[str, Foreign]:
        """Return the same distances and weights. Any `data` is passed on, to be refused."""
        rows = PointRows.of(self.rows)
        # Rows with variables are those that the distances were measured on, and bring their own weights again.
        weights = None if self.design.formula.right else rows.source.vectors.get(WEIGHTS)
        return {"formula": rows.given, "weights": weights, "data": data}


class ResultsOnDistances(Results[Asked, Solution]):
    """Results that state where their distances came from."""

    @finding
    def origin(self) -> DistanceOrigin:
        """How the distances came about, less what the fit's own options and design say."""
        origin = PointRows.of(self.rows).given.origin
        origin = replace(origin, design=None) if self.design.formula.right else origin
        return replace(origin, measurement=None) if self.options.formula else origin

    @property
    def _measurement(self) -> Measurement | None:
        return Measurement.of(self.options) if self.options.formula else self.origin.measurement

    @property
    def whole_origin(self) -> DistanceOrigin:
        """`origin`, with what the fit's own options and design say."""
        design = self.design if self.design.formula.right else self.origin.design
        return replace(self.origin, measurement=self._measurement, design=design)

    def _data_facts(self) -> list[Fact]:
        return list(self.whole_origin.facts(None if self.design.formula.right else self.design))

    @property
    def formula(self) -> str:
        """The formula of the distances; empty if they were given."""
        return self._measurement.formula if self._measurement else ""


def rows_of_points(roster: PointLabels, weights: Foreign = None, weight_type: WeightType | None = None) -> Rows:
    """Make rows with no variables, for points that have no table."""
    if isinstance(weights, pd.Series):
        weights = roster.rows_of(weights, "weights").iloc[:, 0]
    source = Source(pd.DataFrame(index=roster.labels))
    request = Request(Formula([], [], [], {}), weights=source.adopt_weights(weights), weight_type=weight_type)
    rows = Rows.read(request, source)
    if len(rows.sample) < len(roster.labels):
        raise DataError("With distances, every point needs a positive weight. Remove the others first.")
    return rows
