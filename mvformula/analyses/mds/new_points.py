"""Read new rows, or their distances to the points of a map, and add them to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.mds import placement, products
from mvformula.analyses.mds.classical import with_constant
from mvformula.analyses.mds.problem import Problem
from mvformula.analyses.mds.quality import Transformation
from mvformula.analyses.mds.solution import MapSolution
from mvformula.arrays import Floats, Foreign
from mvformula.data.frames import snapshot
from mvformula.data.labels import PointLabels, find
from mvformula.data.source import Source
from mvformula.design.sample import Sample
from mvformula.errors import DataError, NotApplicableError, listed
from mvformula.numerics.roundoff import is_dust


@dataclass(frozen=True)
class Placer:
    """Adds points to a map, which stays as it is. A classical map has no `transformation`."""

    problem: Problem
    solution: MapSolution
    transformation: Transformation | None

    def transform(self, new: Foreign, dimensions: pd.Index) -> pd.DataFrame:
        """Place rows with the formula's variables, or rows of distances."""
        roster, measure = self.problem.roster, self.problem.rows.measure
        if isinstance(new, Distance):
            roster.check_against(new.roster, "the new distances")
            new = new.matrix if new.roster.length is None else np.asarray(new)
        if measure is None or isinstance(new, np.ndarray) or _names_points(measure, new):
            distances = _read_distances(new, roster)
            return pd.DataFrame(self._by_distances(distances.to_numpy()), distances.index, dimensions)
        sample = self.read(source := Source.of(new))
        placed = sample.frame(self.by_variables(sample), dimensions)
        named = roster.labels.name is not None and source.find(str(roster.labels.name))
        return placed.set_axis(pd.Index(source.peek(named))) if named else placed

    @property
    def _measure(self) -> Measure:
        if (measure := self.problem.rows.measure) is None:
            raise NotApplicableError("This map came from distances. Pass the new points' distances to transform().")
        return measure

    def read(self, new: Foreign) -> Sample:
        """Evaluate the formula's variables on new rows."""
        return self._measure.rows.replay(new, self._measure.coding.keys)

    def by_variables(self, sample: Sample) -> Floats:
        """Place new rows."""
        if self.problem.space:
            centre, axes = self.problem.components[2:]
            return (self._measure.ruler.coordinates(sample) - centre) @ axes
        return np.concatenate([self._by_distances(distances) for distances in self._measure.to_fitted(sample)])

    def _by_distances(self, distances: Floats) -> Floats:
        points, weights = self.solution.points, self.problem.weights
        if self.transformation is None:
            adjusted = with_constant(distances, self.problem.options.add, self.solution.constant)
            return placement.by_projection(
                np.where(is_dust(distances), 0, adjusted), self._mean_squares, points, weights
            )
        placed = placement.by_majorisation(self.transformation.targets(distances), points, weights)
        # A point that is no distance from one of the map's is that point; one with too few distances is nowhere.
        same = distances <= 1e-12 * self.transformation.x[-1]
        placed[(~np.isnan(distances)).sum(axis=1) <= points.shape[1]] = np.nan
        return np.where(same.any(axis=1)[:, None], points[same.argmax(axis=1)], placed)

    @cached_property
    def _mean_squares(self) -> Floats:
        if self.problem.is_sampled:
            raise DataError("This map is too large to place points by their distances. Pass their variables.")
        gram = self.problem.gram(self.solution.constant)
        return products.times(gram.distances, gram.weights[None] / gram.weights.sum(), squared=True).ravel()


def _names_points(measure: Measure, new: Foreign) -> bool:
    """Say whether a table has columns for most of the map's points, rather than for its variables."""
    names = new.keys() if hasattr(new, "keys") else getattr(new, "column_names", getattr(new, "columns", []))
    columns, labels = pd.Index(names), measure.roster.labels
    inputs = {name for variable in measure.rows.design.formula.variables.values() for name in variable.inputs}
    if inputs <= set(map(str, columns)) or 2 * len(columns) <= len(labels):
        return False
    return bool(np.mean(find(labels.unique(), columns.unique(), "the new distances") >= 0) > 0.5)


def _read_distances(new: Foreign, roster: PointLabels) -> pd.DataFrame:
    """Return a row per new point and a column per point of the map."""
    what = "the new distances' columns"
    if isinstance(new, np.ndarray | list):
        table = pd.DataFrame(np.atleast_2d(new))
        places = roster.locate(table.shape[1], what)
    else:
        table = snapshot(new)
        places = roster.locate(table.columns, what, partial=True)
    if np.any(places < 0):
        raise DataError(
            "The new points need a column of distances for each point of the map; "
            f"{listed(roster.labels[places < 0])} has none."
        )
    table = table.iloc[:, places].set_axis(range(len(places)), axis=1)
    numbers: pd.DataFrame = table.apply(pd.to_numeric, errors="coerce").astype(float)
    if (table.notna() & ~((numbers >= 0) & (numbers < np.inf))).any(axis=None):
        raise DataError("The new distances must be finite numbers of 0 or more, or NaN where unknown.")
    return numbers
