"""How some distances came about. It is what a saved fit keeps of them, and holds no pair and no row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from mvformula.analyses.distance.amounts import TransformName, transform_title
from mvformula.analyses.distance.options import DistanceOptions, Metric
from mvformula.design.design import Design
from mvformula.formula.terms import keys_of
from mvformula.framework.printout import data_facts
from mvformula.framework.weighted import weight_facts
from mvformula.locale import Wording, say
from mvformula.output.summary import Fact
from mvformula.records import record

# These pass over what two rows both lack, so two empty rows leave them nothing to compare.
OF_PRESENCES = ("braycurtis", "jaccard", "canberra")
ZERO_IS_ABSENT = (*OF_PRESENCES, "cosine")


@record
class Measurement:
    """What `distance` was asked for."""

    formula: str
    metric: Metric
    standardize: bool
    p: float | None
    transform: TransformName | None = None

    @classmethod
    def of(cls, options: DistanceOptions) -> Self:
        """Take it from the options of a model."""
        return cls(options.formula, options.metric, options.standardises, options.p, options.transform)

    @property
    def takes_amounts(self) -> bool:
        """Whether zero means absent."""
        return self.metric in ZERO_IS_ABSENT or self.transform is not None

    @property
    def name(self) -> Wording:
        """The metric's name in print."""
        return say(f"distance.metric_{'cityblock' if self.metric == 'manhattan' else self.metric}", p=self.p or 2)


@record
class DistanceOrigin:
    """Where some distances came from. A map leaves out what its own options and design say.

    Attributes
    ----------
    n_missing : int or None
        How many pairs have no distance; None for a map of a formula, which may never compute them all.
    measurement, design
        The metric and the variables, if the distances were measured here.
    latitude, longitude : str or None
        The columns that were taken for these, on the globe.
    """

    n_points: int
    n_missing: int | None = None
    from_similarities: bool = False
    measurement: Measurement | None = None
    design: Design | None = None
    latitude: str | None = None
    longitude: str | None = None

    def facts(self, of_map: Design | None = None) -> Iterator[Fact]:
        """State the formula, the rows and the metric, or that the distances were given; and how many there are.

        The weights `of_map` are stated in place of those that the distances were measured with.
        """
        weights = weight_facts(of_map) if of_map else []
        if self.measurement and self.design:
            yield from data_facts(
                self.measurement.formula, replace(self.design, weights=None) if weights else self.design
            )
            yield say("distance.metric"), say("distance.choices", parts=self._choices(self.measurement, self.design))
        else:
            yield (
                say("distance.distances"),
                say("distance.similarities" if self.from_similarities else "distance.given"),
            )
        if self.n_missing is not None:
            size = {
                "points": self.n_points,
                "pairs": self.n_points * (self.n_points - 1) // 2,
                "missing": self.n_missing,
            }
            yield say("distance.points"), say("distance.size_with_gaps" if self.n_missing else "distance.size", **size)
        yield from weights

    def sentences(self) -> Iterator[Wording]:
        """Report how the distances were measured, and how many are missing."""
        if (asked := self.measurement) and self.design:
            if asked.transform:
                yield say("distance.transformed", transform=transform_title(asked.transform))
            scaling = "standardised" if asked.standardize and asked.metric != "gower" else "raw"
            yield say(f"distance.measured_{scaling}", metric=asked.name, count=len(self.design.formula.right))
        elif self.from_similarities:
            yield say("distance.from_similarities")
        if self.n_missing:
            pairs = self.n_points * (self.n_points - 1) // 2
            yield say("distance.gaps_reported", count=self.n_missing, pairs=pairs)

    def _choices(self, asked: Measurement, design: Design) -> Iterator[Wording]:
        columns = [design.columns[key] for key in keys_of(design.formula.right)]
        yield asked.name
        if asked.transform:
            yield say("distance.after_transform", transform=transform_title(asked.transform))
        if asked.metric == "haversine":
            yield say("distance.globe", latitude=self.latitude, longitude=self.longitude)
        if asked.standardize and asked.metric != "gower":
            yield say("distance.standardised_weighted" if design.weight_scale.is_unequal else "distance.standardised")
        if asked.metric != "gower" and any(column.levels is not None for column in columns):
            yield say("distance.indicators")
        if any(column.scale is not None for column in columns):
            yield say("distance.grades_as_amounts" if asked.takes_amounts else "distance.grades_by_rank")
        if asked.metric == "gower":
            yield say("distance.gaps_skipped")
