"""Name the cells that are analysed as they stand, but may mean something else: codes for no answer, and typos."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvformula.arrays import Bools, Floats
from mvformula.caller import warn
from mvformula.data.columns import Column
from mvformula.data.levels import number_in
from mvformula.errors import DataWarning, listed

_LONG_CODES: list[float] = [int(digit * length) for digit in "6789" for length in range(2, 10)]
_LONG_CODES += [10**length - less for length in range(2, 10) for less in (2, 3)]
_LONG_CODES += [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 2**15 - 1, 2**16 - 1, 2**31 - 1]
_USUAL = [9, -1, -7, -8, -9, -(2**15), -(2**31), *_LONG_CODES, *(-code for code in _LONG_CODES)]
_CODES = {float(np.float32(code)) if code % 1 else code: code for code in _USUAL} | {code: code for code in _USUAL}
"""Each code, by its value in single and in double precision."""
_SAMPLE, _TOP, _CROWD = 5_000, 16, 8
_MARKS = str.maketrans(dict.fromkeys('‘’`ʼ“”"', "'") | dict.fromkeys("‐‑–—−~〜", "-"))
_STRAY = re.compile(r"^'+|['.,;:!?。、]+$|(?<=[^\W\d])[\s_'-]+(?=[^\W\d])|(?<=\D)\s+|\s+(?=\D)")


class Ends(NamedTuple):
    """How often each usual code occurs in so many rows; and of the other values, the lowest and the highest few."""

    length: int
    codes: dict[float, int]
    low: float
    top: dict[float, int]


def gather(columns: Mapping[str, Column], used: Bools, parts: int) -> dict[str, Ends]:
    """Look at the numbers of each column. A whole one is cleared at once unless it ends in a code."""
    found = {}
    for name, column in columns.items():
        if column.limits and not (_CODES.keys().isdisjoint(column.limits)):
            found[name] = _ends(column.values[used], len(used))
        elif column.limits and parts > 1:
            # This part only shows what the other values are like.
            step = len(used) // _SAMPLE + 1
            sample = column.values[::step][used[::step]]
            found[name] = _ends(np.append(sample, column.limits) if step > 1 else sample, len(used))
        elif column.scale is not None:
            numbers = [number_in(level) for level in column.scale.tolist()]
            if None not in numbers and not _CODES.keys().isdisjoint(numbers):
                scores = np.nan_to_num(column.values[used]).astype(int)
                found[name] = _ends(np.array([np.nan, *numbers])[scores], len(used))
    return found


def _ends(values: Floats, length: int) -> Ends:
    points, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_code = np.isin(points, list(_CODES))
    codes = {
        _CODES[point]: count for point, count in zip(points[is_code].tolist(), counts[is_code].tolist(), strict=True)
    }
    points, counts = points[~is_code].astype(float), counts[~is_code]
    top = dict(zip(points[-_TOP:].tolist(), counts[-_TOP:].tolist(), strict=True))
    return Ends(length, codes, float(points.min(initial=np.inf)), top)


def warn_of_codes(parts: Sequence[dict[str, Ends]], expressions: Mapping[str, Sequence[str]]) -> None:
    """Warn of the codes that stand apart in their column, unless an expression of that column mentions them."""
    found: dict[str, list[float]] = {}
    for name in dict.fromkeys(name for part in parts for name, own in part.items() if own.codes):
        lengths, codes, lows, tops = zip(*(part[name] for part in parts if name in part), strict=True)
        top = dict(sorted(sum(map(Counter, tops), Counter[float]()).items())[-_TOP:])
        ends = Ends(sum(lengths), sum(map(Counter, codes), Counter[float]()), min(lows), top)
        written = " ".join(text for text, inputs in expressions.items() if name in inputs)
        for code in sorted(ends.codes):
            if not re.search(rf"(?<![\w.]){abs(code):.10g}(?!\d)", written) and _stands_apart(code, ends):
                found.setdefault(name, []).append(code)
    if found:
        shown = ", ".join(f"{code:.10g}" for code in sorted({code for own in found.values() for code in own}))
        advice = ", ".join(f"{name!r}: {own}" for name, own in list(found.items())[:8])
        warn(
            f"{listed(found)} {'hold' if len(found) > 1 else 'holds'} {shown}, far from every other value, and that "
            "is analysed as a number. "
            f"If it means no answer, read the file with na_values={{{advice}}}, or replace it with NaN.",
            DataWarning,
        )


def _stands_apart(code: float, ends: Ends) -> bool:
    count, low, high = ends.codes[code], ends.low, max(ends.top, default=-np.inf)
    if low >= high or low <= code <= high:
        return False
    # How many ranges of the other values lie between them and the code.
    gap, is_rare = max(low - code, code - high) / (high - low), 4 * count < ends.length
    # A few scattered values that recur, such as prices, doses or weeks, may well have one more.
    is_menu = len(ends.top) <= _CROWD and sum(ends.top.values()) >= 2 * len(ends.top)
    if is_menu and len(ends.top) <= 0.6 * (high - low + 1) and -10 < code < 20 * high:
        return False
    is_scale = low in (0, 1) and list(ends.top) == [low + step for step in range(len(ends.top))]
    if code == 9:
        return is_scale and is_rare and ends.length >= 50 and count > 2 and count * (8 - high) >= 8
    if code == -1:
        is_measure = is_scale or len(ends.top) > _CROWD
        return is_measure and low >= 1 and high >= 3 and is_rare and ends.length >= 20 and count > 1
    # In a few rows, any small number may stand apart.
    if ends.length < 20 and abs(code) < 100:
        return count > 2 and gap > 8
    if code < 0 <= low:
        return count > 2 or code <= -66 or gap > 1
    if count > 1 or code < 0:
        return gap > (1 if count > 2 else 3)
    # A skewed count may reach 98 once, but it thins out on the way.
    crowd = sum(own for value, own in ends.top.items() if 2 * value > low + high)
    return gap > 7 and (code > 999 or crowd >= _CROWD or (code == 999 and gap > 80) or (low != 0 and code in (99, 999)))


def warn_of_similar_levels(name: str, levels: pd.Index) -> None:
    """Warn of levels that differ only in case, character width, spacing or punctuation."""
    alike: dict[str, list[str]] = {}
    for level in levels.tolist():
        if isinstance(level, str):
            plain = unicodedata.normalize("NFKC", level).casefold().translate(_MARKS)
            alike.setdefault(_STRAY.sub("", plain) or plain, []).append(level)
    if clashes := [level for group in alike.values() if len(group) > 1 for level in group]:
        warn(
            f"Levels of '{name}' differ only in case, width, spacing or punctuation: {listed(clashes)}. They are kept "
            "apart; if they mean the same, unify them with .replace().",
            DataWarning,
        )
