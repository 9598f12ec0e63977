"""What makes two cells the same level."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mvformula.numerics import roundoff

_PADDING = re.compile(r"^[\s\u200b\ufeff]+|[\s\u200b\ufeff]+$")
TRUTHS = {"true": True, "false": False}
"""Dask and spreadsheets turn a boolean column that has blanks into such text."""
_CODE = re.compile(r"0[0-9]+|[0-9]{17,}|9[0-9]{15}")
_CLASS, _SECTION = re.compile(r"[0-9]+E[0-9]+"), re.compile(r"[0-9]+\.[12]?[0-9](?<!\.0)")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|[-+]?inf(inity)?", re.IGNORECASE)


def clean(cell: object) -> Any:
    """Strip and compose text; blank text becomes None."""
    if not isinstance(cell, str):
        return cell
    return (cell.strip() if cell.isascii() else unicodedata.normalize("NFC", _PADDING.sub("", cell))) or None


def half_width(text: str) -> str:
    """Write full-width digits and signs as the plain ones."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")


def is_code(cell: object) -> bool:
    """Say whether a cell is digits with a leading zero, as a postal code is, or more of them than a float holds."""
    return isinstance(cell, str) and bool(_CODE.fullmatch(half_width(cell)))


def are_codes(cells: Sequence[object]) -> bool:
    """Say whether distinct cells that may read as numbers are names: "01002", classes "1E2", or "1.1" and "1.10"."""
    texts = {half_width(cell) for cell in cells if isinstance(cell, str)}
    if any(map(_CODE.fullmatch, texts)):
        return True
    if classes := set(filter(_CLASS.fullmatch, texts)):
        return not any(map(_NUMBER.fullmatch, texts - classes))
    return all(map(_SECTION.fullmatch, texts)) and any(f"{text}0" in texts for text in texts)


def number_in(cell: object) -> float | None:
    """Return the number that a clean cell holds: NaN if it is blank, and None if it is other text."""
    if isinstance(cell, str):
        text = half_width(cell)
        return float(text) if _NUMBER.fullmatch(text) else None
    return float(cell) if isinstance(cell, Real | Decimal | np.bool_) else np.nan if cell is None else None


def level_key(level: Any) -> Any:
    """Return what identifies a level, so that 2, 2.0 and "2" are one, as are 0.1 + 0.2 and 0.3."""
    level = clean(level)
    if isinstance(level, str):
        text = half_width(level)
        # "01", "1.10" and "1E3" are codes, not the numbers 1, 1.1 and 1000.
        if not _NUMBER.fullmatch(text) or re.match(r"[-+]?0\d|.*\.\d+0$|.*[a-zA-Z](?![-+])", text):
            return level
        level = int(text) if text.isdigit() else float(text)
    return roundoff.canonical(float(level)) if isinstance(level, float) else level


def sort_key(key: Any) -> tuple[int, Any, str]:
    """Order the levels' keys: numbers and codes, then text."""
    if isinstance(key, str):
        return (0, int(key), key) if is_code(key) else (1, 0, key)
    key = key.value if isinstance(key, pd.Timestamp | pd.Timedelta) else key
    return (0, key, "") if isinstance(key, Real) else (1, 0, str(key))
