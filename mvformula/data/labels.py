"""The labels of objects, and matching a second table's rows to them.

A label is a name and not a quantity, so "1", "01" and "1.0" are three objects. But a file reader makes numbers of a
column of such names and leaves a header as text, so a label that is a number stands for the text that spells it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign, Ints, Label, Places
from mvformula.data.columns import read_column
from mvformula.data.frames import snapshot
from mvformula.data.levels import clean, number_in
from mvformula.data.source import Source
from mvformula.errors import DataError, listed
from mvformula.records import record


def text_of(label: Foreign) -> str:
    """Write a label as text, without padding or round-off; a blank one is empty."""
    if isinstance(label, str):
        return clean(label) or ""
    if isinstance(label, float | np.floating) and not np.isnan(label):
        return str(int(label)) if label.is_integer() else f"{label:.15g}"
    return "" if label is None or label is pd.NA or label != label else str(label)


def as_read(label: Label) -> str:
    """Write a label as it is after being read as a number, if it can be."""
    text = text_of(label)
    if (number := number_in(text)) is None:
        return text
    return text_of(int(text) if text.isdecimal() else number)


def spelled_like(labels: Iterable[Label], others: Iterable[Label]) -> list[str]:
    """Write labels as text. A number takes its spelling among the others, if they have just one."""
    labels = list(labels)
    spellings: dict[str, set[str]] = {}
    for other in others if any(isinstance(label, Real) for label in labels) else ():
        if isinstance(other, str):
            spellings.setdefault(as_read(other), set()).add(text_of(other))
    only = {number: found.pop() for number, found in spellings.items() if len(found) == 1}
    return [
        only.get(text, text) if isinstance(label, Real) else text
        for label, text in zip(labels, map(text_of, labels), strict=True)
    ]


def read_labels(cells: pd.Series) -> tuple[Ints, pd.Index]:
    """Return each cell's place among the distinct labels, -1 for a blank, and those labels."""
    if cells.dtype.kind == "O":
        codes, distinct = pd.factorize(cells.to_numpy(object))
        if any(isinstance(cell, str) for cell in distinct):
            texts = np.array([text or None for text in spelled_like(distinct, distinct)], dtype=object)
            places, labels = pd.factorize(texts)
            return np.append(places, -1)[codes], pd.Index(labels.tolist())
    column = read_column(str(cells.name), cells, as_factor=True)
    assert column.levels is not None
    return column.values, column.levels


def is_default(index: pd.Index) -> bool:
    """Say whether an index merely counts from 0."""
    return index.dtype.kind in "iu" and index.name is None and index.equals(pd.RangeIndex(len(index)))


def find(labels: pd.Index, among: pd.Index, what: str) -> Ints:
    """Return the place of each label among others, or -1; one that would have to be guessed is an error."""
    if labels.equals(among):
        return np.arange(len(labels))
    comparable = labels.dtype == among.dtype and labels.nlevels == among.nlevels
    if comparable and labels.is_unique and among.is_unique and (places := among.get_indexer(labels)).min() >= 0:
        return places
    ours, theirs = (pd.Index(spelled_like(*both), dtype=object) for both in ((labels, among), (among, labels)))
    repeated = theirs.duplicated(keep=False)
    for owner, twice in (("the points", ours.duplicated() & ours.isin(theirs)), (what, ours.isin(theirs[repeated]))):
        if twice.any():
            raise DataError(
                f"{listed(labels[twice].unique())} is repeated among the labels of {owner}, so the two cannot be "
                "matched. Give each a label of its own."
            )
    return np.append(np.flatnonzero(~repeated), -1)[theirs[~repeated].get_indexer(ours)]


@record
class PointLabels:
    """The points of a map or of a distance matrix, to which other tables are matched.

    Attributes
    ----------
    column : str or None
        The name of the column that held the labels.
    length : int or None
        Where the points have no labels, the length of their table; `labels` are then their places in it.
    """

    labels: pd.Index
    column: str | None = None
    length: int | None = None

    @classmethod
    def unlabelled(cls, count: int) -> "PointLabels":
        """Number points that have no labels."""
        return cls(pd.RangeIndex(count), length=count)

    def locate(self, given: pd.Index | int, what: str, *, partial: bool = False) -> Ints:
        """Return each point's place among some labels, or among so many entries that have none.

        With `partial`, a point that they lack gets -1.
        """
        if isinstance(given, int) or self.length is not None:
            return self._by_position(given if isinstance(given, int) else len(given), what)
        places = find(self.labels, given, what)
        lacking, shared = places < 0, int(np.count_nonzero(places >= 0))
        # Row numbers from 0 overlap ids from 1 by chance, which would shift every row by one.
        by_chance = is_default(given) and shared < len(given) and (self.column is not None or lacking.any())
        if by_chance or (lacking.any() and not (partial and shared)):
            fault = f"lack {listed(self.labels[lacking])}" if lacking.any() else "are only row numbers"
            where = "its index" if self.column is None else f"its index or a column '{self.column}'"
            way_out = (
                "add those rows, or leave those points out"
                if shared == len(given) and not is_default(given)
                else f"put theirs in {where}; if it is in their order already, give it theirs with .set_axis()"
            )
            found = f"The labels of {what} ({listed(given, 3)}) {fault}"
            raise DataError(f"{found}. It is matched to the points by label, so {way_out}.")
        return places

    def _by_position(self, count: int, what: str) -> Ints:
        if count == len(self.labels):
            return np.arange(count)
        if count == self.length:
            return self.labels.to_numpy()
        raise DataError(
            f"Without labels, {what} is matched by position, so it needs an entry for each of the "
            f"{len(self.labels):,} points; it has {count:,}."
        )

    def rows_of(self, given: Foreign, what: str, *, partial: bool = False) -> pd.DataFrame:
        """Return a table with a row for each point, found by the id column, else by the index; an array's by position.

        With `partial`, a point that the table lacks gets NaN.
        """
        labels: pd.Index | int
        is_array = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and not given.dtype.names)
        if is_array or bool(np.isscalar(given)):
            if np.ndim(given) not in (1, 2):
                raise DataError(f"Give {what} as a table or an array, with a row for each point.")
            table, labels = pd.DataFrame(given), np.shape(given)[0]
        else:
            table, labels = self._split(given.to_frame() if isinstance(given, pd.Series) else snapshot(given))
        places = self.locate(labels, what, partial=partial)
        self._confirm(table, places, what)
        return table.reset_index(drop=True).reindex(places).set_axis(self.labels)

    @property
    def entries(self) -> pd.Index | int:
        """What `locate` takes: the labels, or where there are none the number of points."""
        return self.labels if self.length is None else len(self.labels)

    def check_against(self, other: "PointLabels", what: str) -> None:
        """Refuse the points of another map or matrix if the tables behind the two contradict their match."""

    def _confirm(self, table: pd.DataFrame, places: Ints, what: str) -> None:
        """Refuse a match that is known to be wrong. Labels speak for themselves."""

    def _split(self, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index | int]:
        """Take a table's labels out of it."""
        names = list(self.labels.names) if self.column is None else [self.column]
        if None not in names and self.length is None:
            source = Source(table.iloc[:0])
            columns = [source.find(str(name)) for name in names]
            if set(names) <= set(table.index.names):
                return table, table.droplevel([name for name in table.index.names if name not in names]).index
            if None not in columns:
                table = table.set_index([source.peek(str(column)).name for column in columns])
        return table, table.index


@dataclass(frozen=True, kw_only=True)
class RowNumbers(PointLabels):
    """Points that are known only by their numbers among the `rows` of a table, which sorting a second one changes.

    A column of labels that the formula left out shows when that has happened. It is data, so this roster is not saved.
    """

    source: Source
    rows: Places

    def check_against(self, other: PointLabels, what: str) -> None:
        """Refuse the points of another map or matrix if the tables behind the two contradict their match."""
        if isinstance(other, RowNumbers):
            self._confirm(other.source.frame.iloc[other.rows], self.locate(other.entries, what, partial=True), what)

    def _confirm(self, table: pd.DataFrame, places: Ints, what: str) -> None:
        for label, cells in [
            *table.items(),
            *([(table.index.name, table.index.to_series())] if table.index.name else []),
        ]:
            name = self.source.find(str(label))
            if name not in self.source.names or name in self.source.used:
                continue
            ours = self.source.frame.iloc[self.rows, self.source.names[name]]
            if (point := _misplaced(ours, cells, places)) is not None:
                raise DataError(
                    f"The points have no id, so they are matched to {what} by row number, but the column '{name}' of "
                    f"both contradicts that: '{text_of(ours.iloc[point])}' would be matched to "
                    f"'{text_of(cells.iloc[places[point]])}'. Pass id='{name}' where the points are made; or if the "
                    "column does not name the rows, drop it from one table."
                )


def _misplaced(ours: pd.Series, theirs: pd.Series, places: Ints) -> int | None:
    """Find a point whose label is in another row than the one at its place, if both columns are unique labels."""
    if ours.array.equals(theirs.array.take(places)) or not (_are_labels(ours) and _are_labels(theirs)):
        return None
    rows = {text: row for row, text in enumerate(spelled_like(theirs, ours)) if text}
    found = np.array([rows.get(text, -1) for text in spelled_like(ours, theirs)])
    # Two sets of counts share a few values by chance.
    if ours.dtype.kind in "fiu" and 2 * np.count_nonzero(found >= 0) <= min(len(ours), len(theirs)):
        return None
    return next(map(int, np.flatnonzero((found >= 0) & (places >= 0) & (found != places))), None)


def _are_labels(cells: pd.Series) -> bool:
    cells = cells.dropna()
    return (cells.dtype.kind != "f" or bool((cells == cells.round()).all())) and cells.astype(str).is_unique
