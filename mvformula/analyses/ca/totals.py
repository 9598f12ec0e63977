"""Recognise the totals that a cross table carries in its margins.

The check of rows that are cases needs four of them and looks one way. A cross table may have two, and has totals on
both sides, of counts or of percentages. Here too a label such as "Total" alone is no evidence: it is also a brand.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mvformula.analyses.ca.table import OPTIONS, SIDES, Cells, text_of
from mvformula.arrays import Floats, Ints, Label
from mvformula.data.checks.captions import kinds_of
from mvformula.data.levels import half_width
from mvformula.errors import DataError, listed

_NEVER_A_NAME = re.compile(
    r"(grand|sub|row|column)totals?|(un)?weighted(base|n)|samplesize|(numberof|total)?respondents"
    r"|(回答|全体)?[合総小]?計|全体(平均)?|[総母n]数|(有効)?(回答|調査|対象|該当|認知|標本|サンプル)者?(数|サイズ|ベース)"
    r"|[합총소]?계|전체(평균)?|(사례|응답자|표본)수|%|構成比|비율"
)
_ONLY_A_STATISTIC = re.compile(
    r"totals?|sum|summe|gesamt|all|overall|n|count|mean|average|bases?"
    r"|.*(平均|ベース|者数)|全(国|ブランド|社|員)|総合|トータル|[人件実度]数|.*평균|전국|빈도|베이스"
)
_BRACKETED, _DECORATION = re.compile(r"\(.*\)"), re.compile(r"=[\d,\s]*|[^\w%]|_")
_LETTERS = re.compile(r"[a-z]{1,3}")
_BY_CHANCE, _EDGE = 1e-3, 20


def refuse_totals(given: Cells, supplementary: Sequence[Ints], unlabelled: bool = True) -> None:
    """Name the rows and columns of totals that are not supplementary."""
    found, options = [], []
    for side, labels in enumerate(given.labels):
        lines = given.values.T if side else given.values
        lines = np.delete(lines, supplementary[1 - side], axis=1) if len(supplementary[1 - side]) else lines
        places = set(_totals(lines, labels, supplementary[side], unlabelled))
        if names := labels[sorted(places.difference(supplementary[side]))].tolist():
            found.append(f"{SIDES[side]}{'s' * (len(names) > 1)} {listed(map(text_of, names))}")
            options.append(f"{OPTIONS[side]}={names!r:.200}")
    if found:
        raise DataError(
            f"The table has totals, bases or shares, in {' and '.join(found)}, which would be fitted as categories. "
            "Drop them (pd.crosstab adds totals with margins=True), or place them without fitting: "
            f"{', '.join(options)}. If they are true categories, pass check_totals=False."
        )


def _totals(lines: Floats, labels: pd.Index, supplementary: Ints, unlabelled: bool) -> Iterator[int]:
    if labels.dtype.kind not in "fiubM":
        yield from _labelled(lines, labels, supplementary)
    # The totals may have been made with the supplementary lines, or without.
    for left_out in dict.fromkeys([(), tuple(supplementary)]) if unlabelled else ():
        sums = lines.sum(axis=1)
        sums[list(left_out)] = 0
        place = int(sums.argmax())
        is_half = np.count_nonzero(sums) > 2 and abs(2 * sums[place] - sums.sum()) <= 0.02 * sums[place]
        if is_half or (np.any(sums % 1) and not sums[place] % 1):
            line, others = lines[place], np.delete(lines, [place, *left_out], axis=0)
            if (is_half and _is_sum_beyond_chance(line, others)) or _is_base(line, others):
                yield place


def _labelled(lines: Floats, labels: pd.Index, supplementary: Ints) -> Iterator[int]:
    # Totals stand at the edges of a long table; its subtotals are found by their captions.
    texts = list(map(text_of, labels)) if labels.nlevels > 1 else labels.tolist()
    kinds, places = kinds_of(texts), range(len(texts))
    captioned = [place for place in places if texts[place] in kinds] if kinds else []
    words = {place: _words_of(labels[place]) for place in {*places[:_EDGE], *places[-_EDGE:], *captioned}}
    # A heading over every line, such as "%", singles out none.
    shared = set.intersection(*map(set, words.values()))
    for place in words:
        own = set(words[place]) - shared
        if (
            any(map(_NEVER_A_NAME.fullmatch, own))
            # Among initials, such as the points of the compass, N is one of them.
            or ("n" in own and not any(_LETTERS.fullmatch(words[k][-1]) for k in words if k != place))
            or ("totals" in kinds.get(texts[place], "") and _adds_up_a_run(lines, place))
            or (
                any(map(_ONLY_A_STATISTIC.fullmatch, own))
                and _sums_up(lines[place], np.delete(lines, [place, *supplementary], axis=0))
            )
        ):
            yield place


def _words_of(label: Label) -> list[str]:
    """Strip each level of a label such as "【全体】", "Total (n=300)" or "(n)" down to its word."""
    parts = [half_width(str(part)).lower() for part in (label if isinstance(label, tuple) else [label])]
    return [_DECORATION.sub("", _BRACKETED.sub("", part)) or _DECORATION.sub("", part) for part in parts]


def _is_base(line: Floats, others: Floats) -> bool:
    """Recognise the base of percentages: whole numbers, some over 100, beside lines with decimals and none over 100."""
    if len(others) < 2 or not others.max() <= 100 < line.max() or np.any(line % 1):
        return False
    return bool((others % 1).any(axis=1).all())


def _adds_up_a_run(lines: Floats, place: int) -> bool:
    """Recognise a subtotal of the lines just before it, or just after."""
    runs = np.vstack([lines[:place][::-1].cumsum(axis=0), lines[place + 1 :].cumsum(axis=0)])
    return bool(lines[place].any() and (np.abs(runs - lines[place]) <= 0.01 * lines[place]).all(axis=1).any())


def _sums_up(line: Floats, others: Floats) -> bool:
    """Recognise a total or a base, which no cell passes; or the average, which totals a table of percentages."""
    if len(others) < 2:
        return False
    if np.all(line >= others.max(axis=0)):
        return True
    if np.any((line < others.min(axis=0)) | (line > others.max(axis=0))):
        return False
    mean = others.mean(axis=0)
    have_one_sum = np.allclose(others.sum(axis=1), line.sum(), rtol=0.03)
    return have_one_sum or bool(2 * np.abs(line - mean).sum() < np.abs(others - mean).sum(axis=1).min())


def _is_sum_beyond_chance(line: Floats, others: Floats) -> bool:
    """Allow for rounding. A category that has half of the cases misses the sum by about the root of each count."""
    cells = np.vstack([line, others])
    unit = next(
        (unit for unit in (1, 0.1, 0.01, 0.001) if np.allclose(cells / unit, (cells / unit).round(), 1e-9)), 1e-7
    )
    gaps, sizes = np.abs(line - others.sum(axis=0)) / unit, line / unit
    if np.any(gaps > np.minimum(np.sqrt(len(others)), 0.02 * sizes) + 1e-6):
        return False
    return bool(np.minimum(0.3 * (2 * gaps + 1) / np.sqrt(np.maximum(sizes, 0.01)), 1).prod() < _BY_CHANCE)
