"""A table beside a map, with a row for each of its points."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mvformula.analyses.mds.inputs import MapRows
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.data.labels import PointLabels
from mvformula.data.source import Source
from mvformula.design.reading import Request, Roles
from mvformula.design.rows import Rows
from mvformula.design.weights import Weights
from mvformula.errors import FormulaError
from mvformula.formula.terms import Term, keys_of, parse
from mvformula.numerics.groups import group_means


@dataclass(frozen=True)
class Beside:
    """A map's points and their weights, with a `table` in their order: another one, or else the map's `own`."""

    points: pd.DataFrame
    roster: PointLabels
    weighting: Weights
    table: pd.DataFrame
    own: Rows

    @classmethod
    def of(cls, points: pd.DataFrame, roster: PointLabels, rows: Rows, data: Foreign) -> Self:
        """Match a table to the points. Another table needs none of the map's rows, but for their weights."""
        own, weighting = rows, Weights(np.ones(len(points)))
        if rows.are_present or data is None or rows.design.weights:
            measure = MapRows.of(rows).measure
            own, weighting = measure.rows if measure else rows, rows.sample.weighting
        table = own.source.table().iloc[own.sample.rows] if data is None else roster.rows_of(data, "data")
        return cls(points, roster, weighting, table.set_axis(roster.labels), own.labelled(rows.design.labels))

    @property
    def source(self) -> Source:
        """The table, with the caller's variables that the map's formula named."""
        return self.own.table_for_refit(self.table.reset_index(drop=True))

    def read(self, formula: str, as_factors: bool = False) -> Rows:
        """Read some variables. A gap costs no row, and ordered categories are scored unless all are `as_factors`."""
        parsed = parse(formula, source := self.source)
        if parsed.left or not parsed.right:
            raise FormulaError("Name the variables, as in '~ a + b', with their table as data if the map has none.")
        keys = keys_of(parsed.right)
        roles = Roles(factors=keys if as_factors else (), optional=keys, scores_ordered=not as_factors)
        read = Rows.read(Request(parsed, roles), source)
        read.design.refuse_ids(parsed.right)
        return read.labelled(self.own.design.labels)

    def centres(self, codes: Ints) -> Floats:
        """Return the weighted mean position of each group. A code of -1 is in none."""
        known = codes >= 0
        return group_means(self.points.to_numpy()[known], codes[known], self.weighting.values[known])


def cells_of(read: Rows, term: Term) -> tuple[Ints, pd.Index]:
    """Number the levels of a factor, or the combinations of several, that occur. A gap gets -1."""
    values = np.column_stack([read.sample.values(key) for key in term])
    known, codes = (values >= 0).all(axis=1), np.full(len(values), -1)
    cells, places = np.unique(values[known], axis=0, return_inverse=True)
    codes[known] = places.ravel()
    variables = read.design.formula.variables
    levels = [read.design.levels(key)[own].rename(variables[key].label) for key, own in zip(term, cells.T, strict=True)]
    return codes, levels[0] if len(term) == 1 else pd.MultiIndex.from_arrays(levels)
