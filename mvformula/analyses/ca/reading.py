"""Read a cross table as people keep it: labels in its first columns, numbers as text, blank lines around it."""

import re

import numpy as np
import pandas as pd

from mvformula.analyses.ca.table import SIDES, Cells, text_of
from mvformula.arrays import Floats, Foreign
from mvformula.data.checks.captions import kinds_of
from mvformula.data.frames import snapshot
from mvformula.data.levels import clean, half_width, number_in
from mvformula.errors import DataError, listed

_GROUPED = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
_BLANKS = {".", "-", "–", "—", "―"}
_HEADS_LABELS = re.compile(
    r"id|no\.|code|year|age|wave|group|年[度代齢]?|番号|コード|연도|연령|번호|코드", re.IGNORECASE
)
_FROM_CASES = "If each row is a case, or a cell with its count, write ca('a ~ b', data), with weights= for the counts."


def read_cells(given: Foreign) -> Cells:
    """Return the labels and the numbers, with NaN in blank cells."""
    frame = _frame_of(given)
    if padding := [
        place
        for place, header in enumerate(frame.columns.tolist())
        if _is_nameless(header) and not frame.iloc[:, place].count()
    ]:
        frame = frame.iloc[:, np.delete(np.arange(frame.shape[1]), padding)]
    frame = _labelled(frame)
    if frame.index.nlevels == 1 and frame.index.hasnans:
        frame = frame[frame.index.notna() | frame.notna().any(axis=1).to_numpy()]
    if frame.shape[1] < 2 or not len(frame):
        raise DataError(
            f"A cross table needs rows, and two columns of numbers; this has {len(frame)} and {frame.shape[1]}. "
            + _FROM_CASES
        )
    rows, columns, texts = _tidied(frame.index), _tidied(frame.columns), _text_columns(frame)
    if not texts:
        return Cells(rows, columns, frame.to_numpy(float, copy=True, na_value=np.nan))
    values, has_sign = np.empty(frame.shape), np.zeros(frame.shape, bool)
    for place in range(frame.shape[1]):
        cells = frame.iloc[:, place]
        numbers = _numbers_in(cells)
        if None in numbers:
            row = numbers.index(None)
            raise DataError(
                f"The cell in row '{text_of(rows[row])}' and column '{text_of(columns[place])}' holds "
                f"'{cells.iloc[row]}', which is no number. Correct it; if the column holds the rows' labels, make it "
                f"the index with set_index. {_FROM_CASES}"
            )
        values[:, place] = numbers
        if place in texts:
            has_sign[:, place] = cells.astype(str).str.contains("[%％]", na=False)
    if not has_sign.any():
        return Cells(rows, columns, values)
    if len(doubtful := np.argwhere(~has_sign & (values > 0) & (values < 1))):
        row, place = doubtful[0]
        raise DataError(
            f"Some cells have a percent sign, and that in row '{text_of(rows[row])}' and column "
            f"'{text_of(columns[place])}' holds {values[row, place]:g}, which may be a share or a percentage. Write "
            "all cells in one way."
        )
    return Cells(rows, columns, values / 100)


def _frame_of(given: Foreign) -> pd.DataFrame:
    if isinstance(given, pd.Series) and given.index.nlevels == 2 and given.index.is_unique:
        return given.unstack(fill_value=0)
    if isinstance(given, pd.DataFrame):
        # The numbers are copied once, below.
        return given
    if isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim <= 2 and not given.dtype.names):
        return pd.DataFrame(given, copy=False).infer_objects()
    return snapshot(given)


def _is_nameless(header: object) -> bool:
    return isinstance(header, str) and (not header.strip() or header.startswith("Unnamed: "))


def _text_columns(frame: pd.DataFrame) -> list[int]:
    return [place for place, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiub"]


def _numbers_in(cells: pd.Series) -> list[float | None]:
    """Read each cell: NaN if it is blank, and None if it is other text."""

    def read(cell: object) -> float | None:
        if not isinstance(cell, str):
            return np.nan if cell is None or cell is pd.NA else number_in(cell)
        text = half_width(cell).strip().removesuffix("%").strip()
        return (
            np.nan
            if not text or text in _BLANKS
            else number_in(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
        )

    return [read(cell) for cell in cells.tolist()]


def _labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """Move the leading columns of labels into the index."""
    is_numbered, count = frame.index.dtype.kind == "i" and frame.index.name is None, 0
    while count < frame.shape[1] and _holds_labels(frame.iloc[:, count], is_numbered and not count):
        count += 1
    if not count:
        if is_numbered and frame.shape[1] > 2:
            _refuse_numeric_labels(frame)
        return frame
    frame = frame[frame.notna().any(axis=1)]
    levels = [] if is_numbered else [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    for place, header in enumerate(frame.columns[:count]):
        # A merged cell of a spreadsheet heads the rows below it too.
        labels = frame.iloc[:, place].ffill() if place < count - 1 else frame.iloc[:, place]
        levels.append(pd.Index(labels).rename(None if _is_nameless(header) else text_of(header)))
    return frame.iloc[:, count:].set_axis(levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels))


def _holds_labels(cells: pd.Series, is_first: bool) -> bool:
    if is_first and _is_nameless(cells.name):
        return True
    if cells.dtype.kind in "fiub":
        return False
    words = [cell for cell, number in zip(cells.tolist(), _numbers_in(cells), strict=True) if number is None]
    # Codes may end in a line of totals.
    return 2 * len(words) > cells.count() or (is_first and 0 < len(words) == len(kinds_of(words)))


def _refuse_numeric_labels(frame: pd.DataFrame) -> None:
    """Refuse a first column of codes or years, which would pass for counts."""
    header = frame.columns[0]
    if not isinstance(header, str) or not frame.iloc[:, 0].is_unique:
        return
    first, second = (np.array(_numbers_in(frame.iloc[:20, place]), float) for place in (0, 1))
    heads_numbers = number_in(header) is None and all(number_in(each) is not None for each in frame.columns[1:])
    if heads_numbers or _HEADS_LABELS.fullmatch(header.strip()) or (_counts_up(first) and not _counts_up(second)):
        raise DataError(
            f"The first column, '{header}', looks like the rows' labels and not like counts. Pass "
            f"table.set_index({header!r}); or if it does hold counts, label the rows, as with rename_axis('row')."
        )


def _counts_up(values: Floats) -> bool:
    return len(values) > 2 and bool(np.all(np.diff(values) == 1))


def _tidied(labels: pd.Index) -> pd.Index:
    """Strip the labels of their padding, and of a categorical type."""
    if isinstance(labels, pd.MultiIndex):
        return pd.MultiIndex.from_arrays([_tidied(labels.get_level_values(k)) for k in range(labels.nlevels)])
    if labels.dtype.kind in "fiubM":
        return labels.copy()
    given = labels.tolist()
    cleaned = [clean(label) or label for label in given]
    is_tidy = cleaned == given and labels.dtype != "category"
    return labels.copy() if is_tidy else pd.Index(cleaned, name=labels.name, tupleize_cols=False)


def check_labels(cells: Cells) -> None:
    """Refuse points that could not be told apart on the map."""
    for side, labels in zip(SIDES, cells.labels, strict=True):
        if labels.nlevels == 1 and labels.hasnans:
            raise DataError(f"A {side} of the table has no label. Name it, or drop it if it holds totals.")
        if labels.has_duplicates:
            raise DataError(
                f"The table repeats the {side} labels {listed(map(text_of, labels[labels.duplicated()].unique()))}. "
                "Make them unique, or add those up with groupby(level=0).sum()."
            )
