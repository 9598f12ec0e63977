"""Recognise the row of totals that a spreadsheet or an official table carries, which would swamp any analysis."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from mvformula.data.columns import Column
from mvformula.errors import DataError

_MOST_ROWS, _MOST_COLUMNS, _LAST_ROWS, _FEWEST_PARTS = 100_000, 8, 4, 5
_ROUNDING = 1e-3
_TOTAL = re.compile(r"(?i)(grand)?totals?|sum|all|overall|[合総]?計|総数|全[体国]|[합총]?계|전[체국]")


def refuse_totals(frame: pd.DataFrame, columns: Iterable[Column], used: np.ndarray) -> None:
    """Refuse a row in use that sums the others in two variables, or in one if the row is also called a total."""
    if not _FEWEST_PARTS < len(frame) <= _MOST_ROWS:
        return
    numbers = (column for column in columns if column.levels is None and column.values.ndim == 1)
    places = [place for place in map(_place_of_sum, islice(numbers, _MOST_COLUMNS)) if place is not None]
    for place in filter(used.__getitem__, places):
        cells = [frame.index[place], *frame.iloc[place]]
        words = [cell for cell in cells if isinstance(cell, str) and _TOTAL.fullmatch("".join(cell.split()))]
        if words or places.count(place) > 1:
            rest = "1:" if place == 0 else f":{place - len(frame)}"
            raise DataError(
                f"Row '{(words or cells)[0]}' holds the totals of the other rows, so it is not a case. Leave it out "
                f"with data.iloc[{rest}]. If it is a case, move it to the middle of the table."
            )


def _place_of_sum(column: Column) -> int | None:
    """Find a first row that sums those below it, or one near the end that sums those above."""
    values = column.values if column.gaps is None else np.nan_to_num(column.values)
    place = int(values.argmax())
    if 0 < place < len(values) - _LAST_ROWS:
        return None
    parts, total = (values[:place] if place else values[1:]).astype(float), float(values[place])
    is_sum = total > 0 and parts.min() >= 0 and abs((parts / total).sum() - 1) <= _ROUNDING
    return place if is_sum and np.count_nonzero(parts) >= _FEWEST_PARTS else None
