"""The distance matrix, and reading one that was typed or computed elsewhere."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from mvformula.data.columns import read_column
from mvformula.data.frames import snapshot
from mvformula.data.square import read_square, symmetric
from mvformula.errors import DataError, check_choice, check_number, listed
from mvformula.output.summary import Printable, Summary
from mvformula.output.table import Table
from mvformula.plotting import canvas
from mvformula.scaling import pairs, plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mvformula.scaling.measured import DistanceModel


class Distance(Printable):
    """The distances between all pairs of points. NaN is a missing one.

    It can be passed as it is to SciPy's `linkage`, and to anything that takes a precomputed square matrix.
    """

    def __init__(
        self, condensed: np.ndarray, labels: pd.Index, model: DistanceModel | None = None, origin: str = ""
    ) -> None:
        self._condensed, self._labels, self._model, self._origin = condensed, labels, model, origin

    @property
    def condensed(self) -> np.ndarray:
        """A copy of the distances, in SciPy's order."""
        return self._condensed.copy()

    @property
    def labels(self) -> pd.Index:
        """The names of the points."""
        return self._labels.copy()

    @property
    def matrix(self) -> pd.DataFrame:
        """The square matrix."""
        return pd.DataFrame(self._square(), self.labels, self.labels, copy=False)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the square matrix."""
        return len(self), len(self)

    def __len__(self) -> int:
        return len(self._labels)

    def _square(self) -> np.ndarray:
        pairs.check_pairs_fit(len(self), 2)
        return squareform(self._condensed, checks=False)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        # SciPy's clustering would take a square matrix for raw observations and give a wrong tree.
        frame: Any = sys._getframe(1)
        while frame and frame.f_globals.get("__name__", "").startswith(("scipy.", "numpy.")):
            if frame.f_globals["__name__"].startswith("scipy.cluster.hierarchy"):
                return np.array(self._condensed, dtype=dtype)
            frame = frame.f_back
        return np.asarray(self._square(), dtype=dtype)

    def _among(self, points: np.ndarray) -> pd.DataFrame:
        """Return the square matrix of some points."""
        low, high = np.minimum.outer(points, points), np.maximum.outer(points, points)
        values = self._condensed[len(self) * low - low * (low + 1) // 2 + high - low - 1]
        return pd.DataFrame(
            np.where(low == high, 0, values), self._labels[points], self._labels[points].to_flat_index()
        )

    def _facts(self) -> list[tuple[str, str]]:
        missing = int(np.isnan(self._condensed).sum())
        origin = [("Distances", self._origin)] if self._model is None else self._model.facts()
        return [
            *origin,
            (
                "Points",
                f"{len(self):,}, with {len(self._condensed):,} pairs" + f", {missing:,} missing" * bool(missing),
            ),
        ]

    def summary(self, shape: str = "triangle", *, max_rows: int | None = 25, **options: Any) -> Summary:
        """Print the matrix.

        Parameters
        ----------
        shape : {"triangle", "square"}
        max_rows : int or None
            Only this many points are printed; None prints all.
        **options
            As for `Results.summary`.

        Returns
        -------
        Summary
        """
        check_choice("shape", shape, ("triangle", "square"))
        if max_rows is not None:
            check_number("max_rows", max_rows, 1, whole=True)
        table = self._among(np.arange(min(len(self), max_rows or len(self))))
        notes = [f"The first {len(table)} of {len(self):,} points are shown."] * (len(table) < len(self))
        if shape == "triangle":
            table = table.where(np.tri(len(table), dtype=bool))
        kind: Any = "count" if np.all(np.nan_to_num(table) % 1 == 0) else "estimate"
        tables = {"distances": Table("Distances", table, kind, notes, whole=(lambda: self.matrix) if notes else None)}
        facts = self._facts() if self._model is None else self._model.data_facts() + self._facts()
        return Summary("Distance matrix", facts, tables, max_rows=None, **options)

    def plot(self, ax: Axes | None = None, cluster: bool = False) -> Axes:
        """Draw a heat map.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        cluster : bool
            Put similar points together, by average linkage.

        Returns
        -------
        matplotlib Axes
        """
        return canvas.draw(plots.heat_map, self, ax, cluster)


def as_distance(x: Any, similarity: bool = False) -> Distance:
    """Read distances or similarities.

    Parameters
    ----------
    x : DataFrame or array
        A square matrix or either triangle (the rest NaN), with or without its diagonal and with labels in the
        index or the first column; a condensed vector; or a long table of two labels and a value.
    similarity : bool
        Take 1 − x.

    Returns
    -------
    Distance
        Zero is a distance, and NaN is a missing one.
    """
    check_choice("similarity", similarity, (True, False))
    if isinstance(x, Distance):
        return as_distance(x.matrix.mask(np.eye(len(x), dtype=bool)), True) if similarity else x
    if isinstance(x, dict) and all(isinstance(key, tuple) for key in x):
        x = pd.Series(x)
    if (
        isinstance(x, list)
        and x
        and all(isinstance(row, tuple) and len(row) == 3 and isinstance(row[1], str) for row in x)
    ):
        x = pd.DataFrame(x)
    if isinstance(x, pd.Series) and x.index.nlevels == 2:
        x = x.reset_index(allow_duplicates=True)
    if getattr(x, "ndim", 0) == 1 or (isinstance(x, list | tuple) and all(map(pd.api.types.is_scalar, x))):
        values, labels = _from_vector(x)
    else:
        values, labels = _from_matrix(_from_long(x) if _is_long(x) else read_square(x), similarity)
    if similarity:
        values = 1 - values
    if len(labels) < 2 or np.isnan(values).all():
        raise DataError("There are no distances: at least two points and one value are needed.")
    if values[worst := np.nanargmin(values)] < 0:
        if values[worst] < -1e-9 * np.nanmax(values):
            a, b = (labels[end] for end in pairs.ends(worst, len(labels)))  # type: ignore[arg-type]
            fault = f"A similarity must be at most 1, but it is {1 - values[worst]:g}" if similarity else ""
            fault = fault or f"A distance cannot be negative, but it is {values[worst]:g}"
            raise DataError(f"{fault} for ('{a}', '{b}'). Correct or rescale it; write a missing one as NaN.")
        np.maximum(values, 0, out=values)
    return Distance(values, labels, origin="1 - the given similarities" if similarity else "as given")


def _from_vector(x: Any) -> tuple[np.ndarray, pd.Index]:
    column = read_column("the distances", pd.Series(x, copy=False))
    n = pairs.point_count(column.values)
    if column.levels is not None or n * (n - 1) // 2 != len(column.values):
        raise DataError(
            f"A condensed vector holds n(n - 1)/2 numbers, such as 3, 6 or 10; this has {len(x):,} entries."
        )
    return column.values.astype(float), pd.RangeIndex(n)


def _is_long(x: Any) -> bool:
    if isinstance(x, list | tuple | np.ndarray):
        return False
    table = snapshot(x)
    if table.shape[1] != 3 or (table.index.dtype.kind != "i" and list(table.columns) == list(table.index[:3])):
        return False
    if len(table) > 3:
        return not (len(table) == 4 and table.iloc[-1].isna().all())
    first, second = table.iloc[:, 0], table.iloc[:, 1]
    if first.dtype.kind in "fiu" and second.dtype.kind in "fiu":
        # Numbered points: a matrix would have a gap, or a constant diagonal.
        return (
            bool(table.notna().all(axis=None))
            and len(table) == 3
            and len(set(np.diag(table))) > 1
            and len({*first, *second}) == 3
        )
    return bool(pd.to_numeric(second, errors="coerce").isna().all() and second.notna().any())


def _from_long(x: Any) -> pd.DataFrame:
    table = snapshot(x)
    both = read_column("labels", pd.Series(table.iloc[:, :2].to_numpy(object).ravel()), as_factor=True)
    values = read_column(str(table.columns[2]), table.iloc[:, 2])
    codes = both.values.reshape(-1, 2)
    filled = (codes >= 0).all(axis=1)
    if values.levels is not None or both.levels is None or not np.isnan(values.values[~filled]).all():
        raise DataError("A long table needs two labels and then a number in each row.")
    codes, order = pd.factorize(codes[filled].ravel())
    first, second, given, labels = codes[::2], codes[1::2], values.values[filled], both.levels[order]
    pairs.check_pairs_fit(len(labels), 8)
    square = np.full((len(labels), len(labels)), np.nan)
    square[first, second] = given
    if (clash := ~np.isclose(square[first, second], given, equal_nan=True)).any():
        pair = labels[[first[clash][0], second[clash][0]]]
        raise DataError(f"The pair ({listed(pair)}) is listed more than once, with different values. Keep one.")
    return pd.DataFrame(square, labels, labels, copy=False)


def _from_matrix(table: pd.DataFrame, similarity: bool) -> tuple[np.ndarray, pd.Index]:
    if not similarity and table.index.equals(pd.RangeIndex(len(table))) and np.all(np.diag(table) > 0):
        values = table.to_numpy()
        if np.isnan(values[np.triu_indices(len(values), 1)]).all() and np.ptp(np.diag(values)) > 0:
            # An unlabelled lower triangle that leaves out its diagonal.
            table = pd.DataFrame(np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan))
    size = max(np.fmax.reduce(table.to_numpy(), axis=None, initial=0), similarity)
    offsets = np.nan_to_num(np.abs(np.diag(table) - similarity))
    if offsets.max(initial=0) > 1e-6 * size:
        worst = offsets.argmax()
        hint = "Scale them to at most 1." if similarity else "If these are similarities, pass similarity=True."
        raise DataError(
            f"The diagonal must be {similarity:d} or blank, but ('{table.index[worst]}', '{table.index[worst]}') is "
            f"{table.iat[worst, worst]:g}. {hint}"
        )
    values = symmetric(table, size)
    return squareform(values.T if values.flags.f_contiguous else values, checks=False), table.index
