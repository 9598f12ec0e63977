"""The principal axes of a cross table, and its rows and columns as points on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.ca.table import CrossTable
from mvformula.arrays import Floats, Ints
from mvformula.design.sample import Sample
from mvformula.errors import DataError
from mvformula.inference.capabilities import Quantity, numbered
from mvformula.locale import say
from mvformula.numerics.canonical import signs
from mvformula.progress import progress
from mvformula.records import record

AXES_SHOWN = 2
"""How many axes are printed for each point, and resampled."""
_ROWS = Quantity("row_coords", say("ca.row_coords"), "number", is_directed=True, rows="category")
_COLUMNS = Quantity("col_coords", say("ca.column_coords"), "number", is_directed=True, rows="category")
_INERTIAS = Quantity("eigenvalues", say("ca.inertias"), "square", rows="dimension")
# Rounding the cells to single precision makes less.
_LEAST_INERTIA = 1e-14
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS = 100_000, 1_000


@dataclass(frozen=True)
class Points:
    """One side on some axes. `masses` cover the fitted points, which come first; `squares` are of their distances."""

    labels: pd.Index
    masses: Floats
    coords: Floats
    squares: Floats
    eigenvalues: Floats

    @property
    def fitted(self) -> slice:
        """The points that are not supplementary."""
        return slice(len(self.masses))

    @property
    def standard(self) -> Floats:
        """The coordinates with variance 1."""
        return self.coords / np.sqrt(self.eigenvalues)

    @property
    def inertias(self) -> Floats:
        """Each fitted point's part of the total inertia."""
        return self.masses * self.squares[self.fitted]

    @property
    def contributions(self) -> Floats:
        """Each fitted point's part in each axis, in percent."""
        return np.asarray(100 * self.masses[:, None] * self.standard[self.fitted] ** 2)

    @property
    def cos2(self) -> Floats:
        """The share of a point's squared distance that each axis shows; NaN at the origin, where there is none."""
        return np.asarray(self.coords**2 / np.where(self.squares > 1e-24, self.squares, np.nan)[:, None])


@record
class CASolution:
    """The axes that have inertia. `vectors` are those of the table's shorter side.

    Attributes
    ----------
    keys : list of str
        The variable that gives the columns, if there was a formula.
    powers : (ndarray, ndarray)
        For the test, the sums of the weights' powers in each fitted row and column; see `chi_square_scale`.
    """

    table: CrossTable
    eigenvalues: Floats
    vectors: Floats
    powers: tuple[Floats, Floats]
    keys: list[str]

    @property
    def dimensions(self) -> pd.Index:
        """The names of the axes."""
        return numbered("Axis", len(self.eigenvalues))

    def points(self, count: int | None = None) -> tuple[Points, Points]:
        """Place the rows and the columns on the first axes. Each point is the average of the other side's."""
        table, short, eigenvalues = self.table, _shorter(self.table), self.eigenvalues[:count]
        standard = self.vectors[:, :count] / np.sqrt(table.masses(short))[:, None]
        found: dict[int, tuple[Floats, Floats]] = {}
        for side in (1 - short, short):
            others = table.masses(1 - side)
            deviations = deviations_of(table.lines(side), others)
            squares = np.einsum("ij,ij,j->i", deviations, deviations, 1 / others)
            if side == short:
                # Averaging back would magnify the round-off of a weak axis.
                placed = deviations[table.fitted[side] :] @ found[1 - side][0][: len(others)] / np.sqrt(eigenvalues)
                found[side] = np.vstack([standard * np.sqrt(eigenvalues), placed]), squares
            else:
                found[side] = deviations @ standard, squares
        turn = signs(found[1][0][: table.fitted[1]])
        rows, columns = (
            Points(table.labels[side], table.masses(side), found[side][0] * turn, found[side][1], eigenvalues)
            for side in (0, 1)
        )
        return rows, columns

    @cached_property
    def all_points(self) -> tuple[Points, Points]:
        """The rows and the columns on every axis."""
        return self.points()

    def scores(self, sample: Sample) -> Floats:
        """Place each case as a row that has only its column: at that column's standard coordinates."""
        (key,), columns = self.keys, self.all_points[1]
        levels = sample.columns[key].levels
        assert levels is not None
        places: Ints = columns.labels.get_indexer(levels)
        # A column that was set aside has place -1.
        standard = np.vstack([columns.standard, np.full(len(self.eigenvalues), np.nan)])
        return np.asarray(standard[places[sample.values(key)]])

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows."""
        rows, columns = (side.coords[side.fitted] for side in self.points(AXES_SHOWN))
        return {_ROWS: rows, _COLUMNS: columns, _INERTIAS: self.eigenvalues[:AXES_SHOWN]}


def deviations_of(lines: Floats, average: Floats) -> Floats:
    """Return each line's profile less the average one; NaN for a line of zeros."""
    sums = lines.sum(axis=1)
    deviations: Floats = lines / np.where(sums > 0, sums, np.nan)[:, None]
    deviations -= average
    return deviations


def _shorter(table: CrossTable) -> int:
    return int(table.fitted[1] <= table.fitted[0])


def axes_of(table: CrossTable) -> tuple[Floats, Floats]:
    """Return the principal inertias, with the vectors of the shorter side, from that side's cross-products."""
    short = _shorter(table)
    lines, average, sums = table.lines(1 - short), table.masses(short), table.margins[1 - short]
    roots, size = np.sqrt(table.masses(1 - short)), max(_BLOCK_CELLS // len(average), _FEWEST_BLOCK_ROWS)
    products = np.zeros((len(average),) * 2)
    for start in progress(range(0, len(sums), size), "Reading the table"):
        own = slice(start, min(start + size, len(sums)))
        block = lines[own] * (roots[own] / sums[own])[:, None]
        block -= np.multiply(roots[own, None], average, out=np.empty_like(block))
        products += block.T @ block
    values, vectors = np.linalg.eigh(products / np.sqrt(average) / np.sqrt(average)[:, None])
    count = min(np.count_nonzero(values > max(1e-15 * len(values) * values[-1], _LEAST_INERTIA)), len(values) - 1)
    if not count:
        raise DataError(
            "Every row has the same profile over the columns, so the two are exactly independent (the inertia and "
            "chi-square are 0, and p is 1) and there is nothing to map."
        )
    return np.minimum(values[::-1][:count], 1), np.ascontiguousarray(vectors[:, ::-1][:, :count])
