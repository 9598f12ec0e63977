"""Read one column, as people really keep it, into numbers or into coded levels.

Text is factorised first, so every check below runs once per distinct value, not once per row.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign, Label
from mvformula.data.levels import TRUTHS, are_codes, clean, level_key, number_in, sort_key
from mvformula.data.text_measures import not_a_measure, refuse_disguised_measure
from mvformula.errors import DataError
from mvformula.numerics import roundoff
from mvformula.records import record

_MOST_SCALE_POINTS = 12


@record
class ColumnType:
    """All of a `Column` but its values."""

    levels: pd.Index | None = None
    ordered: bool = False
    boolean: bool = False
    parts: tuple[str, ...] = ("",)
    scale: pd.Index | None = None
    is_float32: bool = False

    def empty(self) -> "Column":
        """Return a column of this type with no rows."""
        shape = (0,) if self.parts == ("",) else (0, len(self.parts))
        values = np.empty(shape, float if self.levels is None else int)
        return Column(values, None, self.levels, self.ordered, self.boolean, self.parts, self.scale)


_NUMBERS = ColumnType()


@dataclass(frozen=True, slots=True)
class Column:
    """A variable's value in every row of the table.

    Attributes
    ----------
    values : ndarray
        Numbers, with NaN where missing; or positions in `levels`, with -1 where missing.
    gaps : ndarray or None
        Which rows are missing, if any are.
    parts : tuple of str
        The suffix of each column, where `values` is a matrix.
    scale : Index or None
        The declared levels, used or not, of ordered categories that were scored: `values` then run from 1 over them.
    limits : (float, float) or None
        The lowest and the highest number, of a column that was read as numbers.
    """

    values: np.ndarray
    gaps: np.ndarray | None = None
    levels: pd.Index | None = None
    ordered: bool = False
    boolean: bool = False
    parts: tuple[str, ...] = ("",)
    scale: pd.Index | None = None
    limits: tuple[float, float] | None = None

    @property
    def type(self) -> ColumnType:
        """All but the values."""
        is_float32 = self.values.dtype == np.float32
        if self.levels is None and self.scale is None and self.values.ndim == 1 and not (self.boolean or is_float32):
            return _NUMBERS
        return ColumnType(self.levels, self.ordered, self.boolean, self.parts, self.scale, is_float32)

    def scored(self) -> "Column":
        """Score the levels from 1, in their order."""
        return Column(np.where(self.values < 0, np.nan, self.values + 1.0), self.gaps, scale=self.levels)

    def recoded(self, new_codes: np.ndarray, levels: pd.Index) -> "Column":
        """Give level `i` the code `new_codes[i]`."""
        if len(levels) == len(new_codes) and np.array_equal(new_codes, np.arange(len(levels))):
            return replace(self, levels=levels)
        return _coded(np.append(new_codes, -1).astype(np.int32)[self.values], levels, self.ordered)

    def matched(self, levels: pd.Index, rows: np.ndarray | slice) -> tuple["Column", pd.Index]:
        """Code a factor by the given levels; also return the other levels that occur in some rows."""
        assert self.levels is not None
        position = {level_key(level): code for code, level in enumerate(levels.tolist())}
        codes = np.array([position.get(level_key(level), -1) for level in self.levels.tolist()], dtype=int)
        unknown = np.flatnonzero(codes < 0)
        if len(unknown):
            unknown = np.intersect1d(unknown, self.values[rows])
        return self.recoded(codes, levels), self.levels[unknown]

    def to_series(self, rows: np.ndarray | slice) -> pd.Series:
        """Return some rows in the form that an expression computes with."""
        values = self.values[rows]
        if values.dtype == np.float32:
            # Stata's 64.1 is then 64.1 in a difference or a comparison too.
            values = roundoff.shortest(values.astype(float), np.spacing(np.abs(values)).astype(float) / 2)
        if self.levels is None:
            return pd.Series(values.astype(bool if self.boolean and not np.isnan(values).any() else float), copy=False)
        if self.ordered:
            return pd.Series(pd.Categorical.from_codes(values, self.levels, ordered=True))
        return pd.Series(self.levels.array.take(values, allow_fill=bool(np.any(values < 0))))


def read_column(name: str, series: pd.Series, *, as_factor: bool = False, strict: bool = True) -> Column:
    """Read numbers or levels.

    `as_factor` makes levels of anything. Without `strict`, dates and text that is mostly numbers pass as
    levels, for an expression to convert.
    """
    dtype = series.dtype
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        series = series.array.__arrow_array__().to_pandas()
        dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        column = _coded(series.array.codes, dtype.categories, bool(dtype.ordered))
        cells = [clean(level) for level in dtype.categories]
        if strict and not as_factor and dtype.categories.inferred_type.startswith("mixed"):
            # SPSS value labels on a few values of a measure, such as "60 or over", make categories of them all.
            numbers = [number_in(cell) for cell in cells]
            if None in numbers and len(numbers) - numbers.count(None) > _MOST_SCALE_POINTS:
                refuse_disguised_measure(name, column.values, cells, numbers)
        return _with_clean_levels(column, cells, sort=False)
    if dtype.kind in "fiub":
        stored: Foreign = getattr(dtype, "numpy_dtype", None) or getattr(dtype, "subtype", dtype)
        if isinstance(dtype, np.dtype) or not series.hasnans:
            values = series.to_numpy(stored.newbyteorder("="))
        elif as_factor and dtype.kind in "iu":
            # Floats would merge large codes.
            codes, levels = pd.factorize(series, sort=True)
            return _coded(codes, pd.Index(levels.to_numpy(stored if stored.itemsize == 8 else np.int64)))
        else:
            values = series.to_numpy(stored if dtype.kind == "f" else float, na_value=np.nan)
        column = read_numbers(name, values, boolean=dtype.kind == "b")
        return factor_of(column) if as_factor else column
    return _read_labels(name, series, as_factor, strict)


def read_numbers(name: str, values: np.ndarray, *, boolean: bool = False, parts: tuple[str, ...] = ("",)) -> Column:
    """Find the gaps in a vector or matrix, and refuse infinite values."""
    if not values.size:
        return Column(values, boolean=boolean, parts=parts)
    low, high, gaps = float(values.min()), float(values.max()), None
    if math.isnan(low):
        gaps = np.isnan(values).reshape(len(values), -1).any(axis=1)
        low, high = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
    if math.isinf(low) or math.isinf(high):
        raise DataError(
            f"'{name}' is infinite in {np.isinf(values).reshape(len(values), -1).any(axis=1).sum():,} of its rows. "
            "Correct those values (a log of zero or a division by zero, perhaps), or replace them with NaN to treat "
            "them as missing."
        )
    return Column(roundoff.evened(values, low, high), gaps, boolean=boolean, parts=parts, limits=(low, high))


def distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers that differ by more than round-off, in order, and each value's place there; -1 for NaN."""
    exact, codes = _exactly_distinct(values)
    points, places = roundoff.merged(exact)
    return points, codes if len(points) == len(exact) else np.append(places, -1).astype(np.int32).take(codes)


def _exactly_distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if (
        values.dtype.kind in "iu"
        and len(values) > 1_000
        and int(high := values.max()) - int(low := values.min()) < min(len(values), np.iinfo(values.dtype).max)
        and values.itemsize > 1
    ):
        offsets = values - low if low else values
        present = np.zeros(int(high) - int(low) + 1, dtype=bool)
        present[offsets] = True
        return np.flatnonzero(present).astype(values.dtype) + low, (present.cumsum(dtype=np.int32) - 1).take(offsets)
    if len(values) <= 1_000 or len(np.unique(values[:1_000])) > 200:
        points, codes = np.unique(values, return_inverse=True)
        if values.dtype.kind == "f" and len(points) and np.isnan(points[-1]):
            points, codes = points[:-1], np.where(codes == len(points) - 1, -1, codes)
        return points, codes.astype(np.int32)
    # Hashing beats sorting where the values are few.
    codes, points = pd.factorize(values.astype(np.float32) if values.dtype == np.float16 else values)
    order = np.argsort(points)
    return points[order], np.append(np.argsort(order), -1).astype(np.int32).take(codes)


def factor_of(column: Column) -> Column:
    """Make levels of a column's distinct numbers."""
    if column.levels is not None:
        return column
    levels, codes = distinct(column.values)
    if column.boolean:
        levels = levels.astype(bool)
    elif (
        levels.dtype.kind == "f" and (levels == levels.round()).all() and abs(levels).max(initial=0).item() < 2.0**63
    ) or (levels.dtype.kind in "iu" and levels.itemsize < 8):
        levels = levels.astype(np.int64)
    elif levels.dtype.kind == "f" and levels.itemsize < 8:
        levels = levels.astype(str).astype(float)  # 0.1 stays 0.1
    return Column(codes, column.gaps, pd.Index(levels))


def _coded(codes: np.ndarray, levels: pd.Index | None, ordered: bool = False) -> Column:
    return Column(codes, codes < 0 if codes.min(initial=0) < 0 else None, levels, ordered)


def _read_labels(name: str, series: pd.Series, as_factor: bool, strict: bool) -> Column:
    dtype = series.dtype
    if dtype.kind in "mMc" or isinstance(dtype, pd.PeriodDtype):
        if strict and not as_factor:
            raise not_a_measure(name, {"m": "durations", "c": "complex numbers"}.get(dtype.kind, "dates"))
        return _coded(*pd.factorize(series, sort=True))
    if dtype == "O" and pd.api.types.infer_dtype(series) in ("floating", "integer", "mixed-integer-float"):
        return read_column(name, pd.to_numeric(series), as_factor=as_factor)
    try:
        codes, distinct = pd.factorize(series.array if dtype != "O" else series.to_numpy())
    except (TypeError, NotImplementedError) as error:
        raise DataError(f"'{name}' holds lists or other compound cells. Give each value its own column.") from error
    column, cells = _coded(codes, None), [clean(cell) for cell in distinct.tolist()]
    boolean = any(cell is not None for cell in cells) and all(
        cell is None or str(cell).lower() in TRUTHS for cell in cells
    )
    if boolean:
        cells = [TRUTHS.get(str(cell).lower()) for cell in cells]
    if not as_factor and not are_codes(cells):
        numbers = [number_in(cell) for cell in cells]
        if None not in numbers:
            return read_numbers(name, np.array([*numbers, np.nan])[codes], boolean=boolean)
        if strict:
            refuse_disguised_measure(name, codes, cells, numbers)
    return _with_clean_levels(column, cells, sort=True)


def _with_clean_levels(column: Column, cells: list[Label], *, sort: bool) -> Column:
    """Merge the levels that cleaning made equal, and drop the blank one."""
    keys = [level_key(cell) for cell in cells]
    labels: dict[Label, Label] = {}
    for key, cell in zip(keys, cells, strict=True):
        if key is not None and (key not in labels or len(str(cell)) < len(str(labels[key]))):
            labels[key] = cell
    order = list(labels)
    if sort:
        order.sort(key=sort_key)
    position = {key: code for code, key in enumerate(order)}
    levels = pd.Index([labels[key] for key in order], tupleize_cols=False)
    return column.recoded(np.array([position.get(key, -1) for key in keys], dtype=int), levels)
