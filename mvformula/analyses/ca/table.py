"""A cross table, divided into what is fitted, what is only placed, and what is empty."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Foreign, Ints, Label
from mvformula.data.levels import level_key
from mvformula.errors import DataError, OptionError, listed, suggestion
from mvformula.records import record

SIDES = ("row", "column")
OPTIONS = ("supplementary_rows", "supplementary_cols")


def text_of(label: Label) -> str:
    """Write a label, which may have several levels."""
    return ": ".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


class Cells(NamedTuple):
    """A table as it was given."""

    rows: pd.Index
    columns: pd.Index
    values: Floats

    @property
    def labels(self) -> tuple[pd.Index, pd.Index]:
        """Those of each side."""
        return self.rows, self.columns

    def checked(self, supplementary: Sequence[Ints] = ()) -> "Cells":
        """Refuse a blank, negative or infinite cell. A blank line is empty, and the supplementary corner is idle."""
        if self.values.min(initial=0) >= 0 and self.values.max(initial=0) < np.inf:
            return self
        is_blank = np.isnan(self.values)
        is_idle = np.logical_or.outer(is_blank.all(axis=1), is_blank.all(axis=0))
        if supplementary:
            is_idle[np.ix_(*supplementary)] = True
        values = np.where(is_idle, 0, self.values)
        if not (is_bad := ~(np.isfinite(values) & (values >= 0))).any():
            return self._replace(values=values)
        row, column = np.argwhere(is_bad)[0]
        value = values[row, column]
        where = f"The cell in row '{text_of(self.rows[row])}' and column '{text_of(self.columns[column])}'"
        if np.isnan(value):
            raise DataError(
                f"{where} is blank. If blanks mean that nobody is there, write 0, as with table.fillna(0); if they are "
                "unknown, drop their row or column."
            )
        raise DataError(
            f"{where} is {'negative' if value < 0 else 'infinite'} ({value:g}). Correspondence analysis needs counts "
            "or amounts, from 0 up. Correct it, or for signed measures see pca."
        )


@record
class CrossTable:
    """The rows and columns that are not `empty`: on each side the first `fitted` ones, then the supplementary."""

    labels: tuple[pd.Index, pd.Index]
    cells: Floats
    fitted: tuple[int, int]
    empty: tuple[pd.Index, pd.Index]

    def lines(self, side: int) -> Floats:
        """Return a line for each point of a side, over the fitted points of the other."""
        return (self.cells.T if side else self.cells)[:, : self.fitted[1 - side]]

    @property
    def active(self) -> Floats:
        """The fitted cells."""
        return self.lines(0)[: self.fitted[0]]

    def active_labels(self, side: int) -> pd.Index:
        """Return the labels of a side's fitted points."""
        return self.labels[side][: self.fitted[side]]

    @cached_property
    def margins(self) -> tuple[Floats, Floats]:
        """The totals of the fitted rows and columns."""
        return self.active.sum(axis=1), self.active.sum(axis=0)

    @property
    def total(self) -> float:
        """The sum of the fitted cells."""
        return float(self.margins[0].sum())

    def masses(self, side: int) -> Floats:
        """Return the fitted points' shares of the total."""
        return self.margins[side] / self.total

    @cached_property
    def is_whole(self) -> bool:
        """Whether the fitted cells are whole numbers, but for round-off."""
        active = self.active
        return bool(np.all(np.abs(active - active.round()) <= 1e-9 * active))

    @property
    def adds_up_to_100(self) -> bool:
        """Whether the rows, the columns or all cells do, as nearly as rounded percentages would."""
        rows, columns = self.margins
        sums = (rows, len(columns)), (columns, len(rows)), (np.array([self.total]), 0)
        return any(np.abs(own - 100).max() <= np.sqrt(parts) for own, parts in sums)


def places_of(named: Foreign, labels: pd.Index, option: str) -> Ints:
    """Find one label or several. With several levels, an outer label stands for all under it."""
    if named is None:
        return np.empty(0, int)
    is_one = not pd.api.types.is_list_like(named) or (
        isinstance(named, tuple) and labels.nlevels > 1 and named in labels
    )
    known: dict[Label, list[int]] = {}
    for place, label in enumerate(labels.tolist()):
        for key in {label, label[0], text_of(label)} if isinstance(label, tuple) else {label, text_of(label)}:
            known.setdefault(level_key(key), []).append(place)
    found: list[int] = []
    for name in [named] if is_one else named:
        if not pd.api.types.is_hashable(name) or level_key(name) not in known:
            texts = list(map(text_of, labels))
            hint = suggestion(text_of(name), texts) or f" Its labels are {listed(texts)}."
            raise OptionError(f"{option} names '{text_of(name)}', which that side of the table does not have.{hint}")
        found += known[level_key(name)]
    return np.array(list(dict.fromkeys(found)), int)


def divided(given: Cells, supplementary: Sequence[Ints]) -> CrossTable:
    """Put the supplementary points last, and set the empty ones aside."""
    active = [np.delete(np.arange(len(labels)), own) for labels, own in zip(given.labels, supplementary, strict=True)]
    inner = given.values[np.ix_(*active)] if any(map(len, supplementary)) else given.values
    filled = inner.any(axis=1), inner.any(axis=0)
    fitted = int(filled[0].sum()), int(filled[1].sum())
    if min(fitted) < 2:
        raise DataError(
            "Correspondence analysis needs two rows and two columns that are neither empty nor supplementary; the "
            f"table has {fitted[0]} and {fitted[1]}."
        )
    rows, columns = (np.append(active[side][filled[side]], supplementary[side]) for side in (0, 1))
    return CrossTable(
        (given.rows[rows], given.columns[columns]),
        given.values if fitted == given.values.shape else given.values[np.ix_(rows, columns)],
        fitted,
        (given.rows[active[0][~filled[0]]], given.columns[active[1][~filled[1]]]),
    )
