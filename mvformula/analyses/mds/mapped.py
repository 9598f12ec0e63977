"""What every part of a map's Results stands on."""

from functools import cached_property

import pandas as pd

from mvformula.analyses.distance.given import ResultsOnDistances
from mvformula.analyses.mds.inputs import MapRows
from mvformula.analyses.mds.options import MDSOptions
from mvformula.analyses.mds.problem import Problem
from mvformula.analyses.mds.solution import MapSolution
from mvformula.data.labels import PointLabels
from mvformula.inference.capabilities import numbered


class Mapped(ResultsOnDistances[MDSOptions, MapSolution]):
    """Some labelled points, and the pairs behind them."""

    @cached_property
    def problem(self) -> Problem:
        """The pairs that the map was fitted to. Whatever needs them is refused here once the data is gone."""
        return Problem(self.options, self.rows)

    @property
    def roster(self) -> PointLabels:
        """The points, as a second table is matched to them."""
        return self.rows.given.roster if isinstance(self.rows, MapRows) else self.solution.point_labels

    @property
    def _dimensions(self) -> pd.Index:
        return numbered("Dim", self.options.ndim)

    @property
    def points(self) -> pd.DataFrame:
        """The map: centred, on principal axes, and as near as may be in the input's units."""
        return pd.DataFrame(self.solution.points, self.roster.labels.copy(), self._dimensions, copy=True)
