"""What makes two cells the same level."""

import re
import unicodedata
from numbers import Real
from typing import Any

import pandas as pd

from mvformula.caller import warn
from mvformula.errors import DataWarning, listed

_PADDING = re.compile(r"^[\s\u200b\ufeff]+|[\s\u200b\ufeff]+$")
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|[-+]?inf(inity)?", re.IGNORECASE)


def clean(cell: Any) -> Any:
    """Strip and compose text; blank text becomes None."""
    return (unicodedata.normalize("NFC", _PADDING.sub("", cell)) or None) if isinstance(cell, str) else cell


def half_width(text: str) -> str:
    """Write full-width digits and signs as the plain ones."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")


def level_key(level: Any) -> Any:
    """Return what identifies a level, so that 2, 2.0 and "2" are one."""
    level = clean(level)
    text = half_width(level) if isinstance(level, str) else ""
    # "01" and "1.10" are codes, not the numbers 1 and 1.1.
    if NUMBER.fullmatch(text) and not re.match(r"[-+]?0\d|.*\.\d+0$|.*[a-zA-Z]", text):
        return int(text) if text.isdigit() else float(text)
    return level


def sort_key(key: Any) -> tuple[int, Any, str]:
    """Order the levels' keys: numbers, then text."""
    key = key.value if isinstance(key, pd.Timestamp | pd.Timedelta) else key
    return (0, key, "") if isinstance(key, Real) else (1, 0, str(key))


def warn_of_similar_levels(name: str, levels: pd.Index) -> None:
    """Warn of levels that differ only in case or in character width."""
    alike: dict[str, list[str]] = {}
    for level in levels.tolist():
        if isinstance(level, str):
            alike.setdefault(unicodedata.normalize("NFKC", level).casefold(), []).append(level)
    if clashes := [level for group in alike.values() if len(group) > 1 for level in group]:
        warn(
            f"Levels of '{name}' differ only in case or width: {listed(clashes)}. They are kept apart; if they mean "
            "the same, unify them with .str.normalize('NFKC').str.lower().",
            DataWarning,
        )
