"""A table with its cells written out: what every format lays out in its own way."""

from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from mvformula.output import cells
from mvformula.output.table import Table

_MOST_COLUMNS = 40


@dataclass(frozen=True)
class Grid:
    """Rows of text.

    Attributes
    ----------
    groups : list of str
        For each column, the heading that spans it and its like neighbours; all blank if there are none.
    stubs : int
        How many of the first columns hold row labels.
    """

    title: str
    groups: list[str]
    header: list[str]
    rows: list[list[str]]
    stubs: int
    notes: list[str]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each spanning heading with its number of columns, or nothing."""
        return [(group, len(list(run))) for group, run in groupby(self.groups)] if any(self.groups) else []


@dataclass(frozen=True)
class Page:
    """A whole summary as text: a title, the facts of the fit, its tables and closing notes."""

    title: str
    facts: list[tuple[str, str]]
    grids: list[Grid]
    notes: list[str]


def grid_of(table: Table, digits: int, max_rows: int | None) -> Grid:
    """Write a table's cells, cutting it to `max_rows`."""
    frame, notes = table.frame, [cells.label(note) for note in table.notes]
    for axis, most, noun in ((0, max_rows, "rows"), (1, max_rows and max(max_rows, _MOST_COLUMNS), "columns")):
        if most is not None and frame.shape[axis] > most:
            notes.append(f"The first {most} of {frame.shape[axis]:,} {noun} are shown; summary(max_rows=None) has all.")
            frame = frame.take(range(most), axis=axis)
    columns = _stub_columns(frame.index)
    columns[-1] = [table.row_titles.get(text, text) for text in columns[-1]]
    stubs = len(columns)
    groups, header = [""] * stubs, [cells.label(name) for name in frame.index.names]
    for name, values in frame.items():
        group, own = name if frame.columns.nlevels == 2 else ("", name)
        if (heading := table.headings.get(name, own)) is not None:
            groups.append(cells.label(group))
            header.append(cells.label(heading))
            columns.append(cells.write_column(values, table.kind(name), digits))
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Grid(cells.label(table.title), groups, header, rows, stubs, notes)


def _stub_columns(index: pd.Index) -> list[list[str]]:
    """Write the row labels; an outer label is not repeated down its run of rows."""
    columns = [[cells.label(value) for value in index.get_level_values(level)] for level in range(index.nlevels)]
    if len(columns) > 1:
        columns[0] = [
            "" if now == before else now for before, now in zip([None, *columns[0]], columns[0], strict=False)
        ]
    return columns
