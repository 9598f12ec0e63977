"""Recognise the totals that a cross table carries in its margins.

The check of rows that are cases needs four of them and looks one way. A cross table may have two, and has totals on
both sides, of counts or of percentages. Here too a label such as "Total" alone is no evidence: it is also a brand.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mvformula.analyses.ca.table import OPTIONS, SIDES, Cells, text_of
from mvformula.arrays import Floats, Ints
from mvformula.data.checks.captions import kinds_of
from mvformula.data.levels import half_width
from mvformula.errors import DataError, listed

_NEVER_A_NAME = re.compile(r"(grand|sub|row|column)-?totals?|[合総小]?計|全体|総数|[합총소]?계|전체")
_ONLY_A_STATISTIC = re.compile(
    r"totals?|sum|summe|gesamt|all|overall|n|count|mean|average|全国|전국|平均|평균|人数|사례수"
)
_ASIDE = re.compile(r"\s|\(.*\)|[.:]$")
_BY_CHANCE = 1e-3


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
            f"The table has totals, in {' and '.join(found)}, which would be fitted as categories. Drop them "
            f"(pd.crosstab adds them with margins=True), or place them without fitting: {', '.join(options)}. If one "
            "is a true category, rename it and list the cells, for ca('a ~ b', cells, weights='count')."
        )


def _totals(lines: Floats, labels: pd.Index, supplementary: Ints, unlabelled: bool) -> Iterator[int]:
    texts = [] if labels.dtype.kind in "fiubM" else labels.tolist()
    texts = list(map(text_of, texts)) if labels.nlevels > 1 else texts
    kinds = kinds_of(texts)
    named = [place for place, text in enumerate(texts) if text in kinds] if kinds else []
    for place in named:
        parts = labels[place] if labels.nlevels > 1 else [labels[place]]
        words = [_ASIDE.sub("", half_width(str(part))).lower() for part in parts]
        others = np.delete(lines, [place, *supplementary], axis=0)
        if (
            any(map(_NEVER_A_NAME.fullmatch, words))
            or ("totals" in kinds[texts[place]] and _adds_up_a_run(lines, place))
            or (any(map(_ONLY_A_STATISTIC.fullmatch, words)) and _sums_up(lines[place], others))
        ):
            yield place
    # The totals may have been made with the supplementary lines, or without.
    for left_out in dict.fromkeys([(), tuple(supplementary)]) if unlabelled else ():
        sums = lines.sum(axis=1)
        sums[list(left_out)] = 0
        place = int(sums.argmax())
        is_half = np.count_nonzero(sums) > 2 and abs(2 * sums[place] - sums.sum()) <= 0.02 * sums[place]
        if is_half and _is_sum_beyond_chance(lines[place], np.delete(lines, [place, *left_out], axis=0)):
            yield place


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
