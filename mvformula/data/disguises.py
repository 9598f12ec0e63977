"""Refuse measures in disguise: dates, and numbers typed as text, which must never become dummies in silence."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from mvformula.data.levels import half_width
from mvformula.errors import DataError, listed, quote

_DRESSED_NUMBER = re.compile(r"[-+(△▲]?[$€£¥₩]? ?[-+]?\d[\d,.' ]*[%$€£円원)]?")
_WITH_UNIT = re.compile(r"[-+]?\d[\d,.]* ?[^\d\s_.,~〜-]{1,5}")
_MOST_LEVELS_WITH_UNITS = 12
_DATE = re.compile(
    r"((\d{4}|([MTSHR]|昭和|平成|令和)\d\d?(?=.\d\d?.\d|年))[-/.年년] ?\d\d?([-/.月월] ?\d\d?[日일.]?|[月월])"
    r"|\d\d?[-/.]\d\d?[-/.]\d{2,4})([ T].*)?|\d\d?:\d\d(:\d\d)?"
)


def refuse_disguised_measure(name: str, codes: np.ndarray, cells: list[Any], numbers: list[float | None]) -> None:
    """Refuse text that would become dummies although most of it is numbers or dates."""
    dates = np.array([_is_date(cell) for cell in cells])
    numeric = np.array(
        [
            cell is not None and (number is not None or bool(_DRESSED_NUMBER.fullmatch(half_width(str(cell)))))
            for cell, number in zip(cells, numbers, strict=True)
        ]
    )
    with_units = np.array([bool(_WITH_UNIT.fullmatch(half_width(str(cell)))) for cell in cells])
    # A few such values ("1st", "20代") are categories; many ("170 cm", "44명") are a measure.
    numeric |= with_units & (with_units.sum() > _MOST_LEVELS_WITH_UNITS)
    if not (dates.any() or numeric.any()):
        return
    counts = np.bincount(codes[codes >= 0], minlength=len(cells)) * np.array([cell is not None for cell in cells])
    if 2 * counts[dates].sum() > counts.sum():
        raise not_a_measure(name, "dates or times")
    # Many distinct numbers give a measure away even where most cells read "-".
    if 2 * counts[numeric].sum() >= counts.sum() or numeric.sum() > 2 * (~numeric).sum():
        odd = [cell for cell, number in zip(cells, numbers, strict=True) if number is None]
        raise DataError(
            f"'{name}' is mostly numbers, but it holds text: {listed(odd, 3)}. Correct those cells, or read the file "
            f"with decimal=, thousands= or na_values=; pd.to_numeric(df[{name!r}], errors='coerce') makes them "
            f"missing. If the values are categories, write C({quote(name)})."
        )


def _is_date(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_DATE.fullmatch(half_width(cell)))
    return isinstance(cell, datetime.date | datetime.time | datetime.timedelta | np.datetime64 | pd.Period)


def not_a_measure(name: str, kind: str) -> DataError:
    """Make the error for a column of dates, durations or complex numbers."""
    example = {
        "complex numbers": f"df[{name!r}].abs()",
        "durations": f"df[{name!r}].dt.total_seconds()",
    }.get(kind, f"(pd.to_datetime(df[{name!r}]) - start).dt.days")
    return DataError(
        f"'{name}' holds {kind}, which are neither plain numbers nor categories. Convert it, as in {example}; "
        f"write C({quote(name)}) for a category per value; or leave it out."
    )
