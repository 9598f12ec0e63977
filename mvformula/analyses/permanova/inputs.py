"""Where the distances come from: the caller's Distance, matched to the rows by label, or columns of the table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from mvformula.analyses.distance.distances import Distance, as_distance
from mvformula.analyses.distance.given import PointRows
from mvformula.analyses.distance.metrics import Measure, settled
from mvformula.analyses.permanova.sites import Sites
from mvformula.analyses.permanova.space import Coordinates, Products, Space
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.caller import warn
from mvformula.data.labels import PointLabels, is_default
from mvformula.data.source import Source
from mvformula.errors import DataError, DataWarning, FormulaError, listed
from mvformula.formula.terms import Formula
from mvformula.memory import check_fits

_PLACE = "(place)"
_MATRICES = 5


def left_name(formula: object) -> str:
    """Return the left side of a formula, as the name that it may be."""
    return formula.partition("~")[0].strip().strip("`") if isinstance(formula, str) else ""


def named_distance(name: str, source: Source) -> Distance | None:
    """Return the caller's distances of this name, and keep them for a refit from another scope."""
    value = source.outside(name)
    if not (isinstance(value, Distance) or _is_distance_matrix(value)):
        return None
    if source.find(name) in source.names:
        warn(f"'{name}' is read as the data's column, not as your distances of that name. Rename one.", DataWarning)
        return None
    given: Distance = source.remember(name, as_distance(value))
    return given


def adopt_table(name: str, table: pd.DataFrame, id_column: str | None, source: Source) -> None:
    """Take the caller's table of species, with its rows matched to the data's by the id column, else by the index."""
    if _is_distance_matrix(table.select_dtypes("number").rsub(1)):
        raise DataError(f"'{name}' is similarities. Make distances of them: as_distance({name}, similarity=True).")
    # Fewer rows that are numbered afresh say nothing of which sites they are.
    is_renumbered = not id_column and is_default(source.frame.index) and len(table) != len(source.frame)
    if source.has_row_labels and name not in source.vectors and not is_renumbered:
        labels = pd.Index(source.read(id_column)) if id_column else source.frame.index
        source.adopt(name, PointLabels(labels, id_column).rows_of(table, f"'{name}'").set_axis(source.frame.index))


def refuse_distances_as_columns(source: Source, formula: Formula) -> None:
    """Refuse a distance matrix anywhere but alone on the left, where it would be read as a column for each point."""
    for name in {name for variable in formula.variables.values() for name in variable.inputs} & source.vectors.keys():
        if _is_distance_matrix(source.vectors[name]):
            raise FormulaError(
                f"'{name}' is distances, so it must stand alone on the left, as in '{name} ~ a + x'. To transform "
                f"them, make others first: as_distance({name}.matrix ** 0.5). To relate two matrices, see mantel()."
            )


def _is_distance_matrix(value: Foreign) -> bool:
    """Recognise a square with nothing on its diagonal and no two triangles that differ, which is no table of rows."""
    if not isinstance(value, pd.DataFrame | np.ndarray) or value.ndim != 2 or not 2 < len(value) == value.shape[1]:
        return False
    if (cells := np.asarray(value)).dtype.kind not in "fiu" or np.nan_to_num(cells.diagonal()).any():
        return False
    return bool(np.all(np.isclose(cells, cells.T) | np.isnan(cells + cells.T)))


def points_of_rows(name: str, roster: PointLabels, source: Source) -> pd.Series:
    """Return the number of each row's point, or NaN for a row that has none. A point without a row is an error."""
    if not source.has_table:
        return pd.Series(np.arange(len(roster.labels), dtype=float), roster.labels)
    frame = source.frame.assign(**{_PLACE: np.arange(len(source.frame))})
    points = np.full(len(frame), np.nan)
    points[roster.rows_of(frame, "the data")[_PLACE]] = np.arange(len(roster.labels))
    column = source.find(roster.column or "")
    labels = pd.Index(source.read(column)) if column else frame.index
    if np.isnan(points).any():
        lacking = listed(labels[np.isnan(points)])
        warn(f"The distances '{name}' lack {lacking}, so those rows of the data are left out.", DataWarning)
    return pd.Series(points, frame.index)


@dataclass(frozen=True, kw_only=True)
class SiteRows(PointRows):
    """The rows with their distances. Where those are given, the left side's variable numbers each row's point."""

    @property
    def points(self) -> Ints:
        """The point of each row in use."""
        if isinstance(self.given, Measure):
            return np.arange(len(self.sample))
        return self.sample.values(self.design.formula.left[0][0]).astype(int)

    def sites(self) -> Sites:
        """Return the rows in use as points about their centroid."""
        sample, covariates = self.sample, self.design.formula.covariates
        strata = pd.factorize(sample.values(covariates[0][0]))[0] if covariates else np.zeros(len(sample), int)
        sites = Sites(self._space(), np.arange(len(sample)), sample.weights, strata).centred()
        if not sites.total > 0:
            raise DataError("All the sites are identical, so there are no differences to explain.")
        return sites

    def _space(self) -> Space:
        given, length = self.given, len(self.sample)
        if isinstance(given, Measure) and given.ruler.is_euclidean and 2 * len(given.coding) <= length:
            coordinates = given.checked(settled(given.ruler.values(self.sample)))
            return Coordinates(coordinates - coordinates[0])
        check_fits(
            _MATRICES * max(length, len(given.roster.labels)) ** 2,
            f"A PERMANOVA of {length:,} sites",
            "Use a sample of them; or put the columns on the left with Euclidean distances, which need no matrix.",
        )
        return _products(given.view() if isinstance(given, Distance) else given.condensed(), self.points, given.roster)


def _products(condensed: Floats, points: Ints, roster: PointLabels) -> Products:
    matrix = squareform(condensed**2 / -2, checks=False)
    space = Products(matrix) if np.array_equal(points, np.arange(len(matrix))) else Products(matrix).take(points)
    if (unknown := ~np.isfinite(space.matrix)).any():
        first = listed(roster.labels[points[list(np.unravel_index(unknown.argmax(), unknown.shape))]])
        raise DataError(
            f"{unknown.sum() // 2:,} distances are missing or too large to square, first ({first}). PERMANOVA needs "
            "every pair: fill them in, or remove those sites."
        )
    return space
