"""Recognise the rows of totals, means and other statistics that a spreadsheet or an official table carries.

A label alone is no evidence, since SD is also a state and Total a company. A row is refused if it holds a statistic
of the others to more digits than chance would give, or if it is labelled as one and could not be a case: it dwarfs
the cases, or has decimals that none of them has.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, islice

import numpy as np
import pandas as pd
from scipy.special import comb

from mvformula.arrays import Bools, Floats, Ints
from mvformula.data.checks.excerpts import Excerpt, extremes_of, joined
from mvformula.data.checks.moments import limits_of, moments_of, pooled, sd_of, without
from mvformula.data.columns import Column
from mvformula.errors import DataError, listed

_FEWEST_CASES, _LONGEST_CHART, _MOST_GROUPINGS = 4, 12, 3
# Digits of agreement that convict a row with a label, and one without.
_LABELLED, _UNLABELLED = 2.0, 3.5


class SummaryRowError(DataError):
    """A row holds a statistic of the others."""


def refuse(parts: Sequence[Excerpt]) -> None:
    """Refuse a row in use that holds a statistic of the others."""
    if not (parts := [part for part in parts if part.names]):
        return
    with np.errstate(all="ignore"):
        table = joined(parts)
        if not table.names:
            return
        named = list(table.captions)
        cases = pooled(table.moments, moments_of(table.values[:, named]), -1) if named else table.moments
        extremes = extremes_of(table.values, named, cases[1])
        found = [*_labelled(table, cases, extremes), *_unlabelled(table, cases, extremes)]
    if found := [(row, kind) for row, kind in found if table.used[row]]:
        row, kind = min(found, key=lambda pair: (pair[1] != "totals", pair[1] != "means", pair[1]))
        label = table.captions[row][0] if row in named else table.labels[row]
        others = {own: None for place, (own, _) in table.captions.items() if table.used[place] and own != label}
        raise SummaryRowError(
            f"Row '{label}' holds the {kind} of other rows, so it is not a case. Drop it from the table"
            + (f", and look at {listed(others)} too." if others else ".")
        )


def _labelled(table: Excerpt, cases: Floats, extremes: Ints) -> Iterator[tuple[int, str]]:
    """Yield the place of each labelled row that is a statistic, and which it is."""
    if not 0 < len(table.captions) < len(table.used):
        return
    values, kinds = table.values, {kind for _, kind in table.captions.values()}
    plain = np.delete(values, list(table.captions), axis=1)
    for kind in kinds:
        places = [place for place, (_, own) in table.captions.items() if own == kind]
        rows = values.T[places]
        # The other labelled rows may be cases or not, and an extreme one may be a footer under another name.
        others = [without(table.moments, rows), cases[:, None]]
        others += [without(cases[:, None], row[None]) for row in values.T[extremes]]
        others += [_of_groups(table, factor, places) for factor in islice(table.factors.values(), _MOST_GROUPINGS)]
        bases = np.stack(np.broadcast_arrays(*others), axis=1)
        is_paired = {kind} < {"minima", "maxima"} <= kinds
        for what, verdicts in _verdicts(kind, rows, bases, plain, table.is_complete, is_paired):
            yield from ((place, what) for place in compress(places, np.broadcast_to(verdicts, len(places))))


def _unlabelled(table: Excerpt, cases: Floats, extremes: Ints) -> Iterator[tuple[int, str]]:
    """Look for totals and SDs only: filling gaps with means makes a row of means that is a case."""
    rows = table.values.T[extremes]
    rest, shares = without(cases[:, None], rows), rows / (cases[0] * cases[1])
    # Nearly every table is cleared here. A total is half of the sum, or a third if there is another like it.
    is_total = (np.abs(shares - 0.41) < 0.11).sum(axis=1) > 1
    is_sd = (np.abs(rows / sd_of(rest) - 1) < 0.2).sum(axis=1) > len(table.names) // 2
    for place in np.flatnonzero(is_total | is_sd):
        row, kind = rows[place], "totals" if is_total[place] else "SDs"
        alone = np.stack([rest[:, place], without(table.moments, row)], axis=1)
        runners_up = extremes_of(table.values, [*table.captions, extremes[place]], cases[1])
        less_one = without(rest[:, place, None], table.values.T[runners_up])
        if _agree(kind, row, alone, _UNLABELLED).any() or _agree(kind, row, less_one, _UNLABELLED + 2).any():
            yield int(extremes[place]), kind


def _of_groups(table: Excerpt, factor: Column, rows: list[int]) -> Floats:
    """Return, for each row, the moments of the cases that share its level."""
    named = list(table.captions)
    codes, plain = np.delete(factor.values, named), np.delete(table.values, named, axis=1)
    moments = {code: moments_of(plain[:, codes == code]) for code in set(factor.values[rows])}
    return np.stack([moments[code] for code in factor.values[rows]], axis=1)


def _verdicts(
    kind: str, rows: Floats, bases: Floats, cases: Floats, is_short: bool, is_paired: bool
) -> Iterator[tuple[str, Bools | np.bool_]]:
    """Test the rows that are labelled as one statistic against the moments of each base, whose second is the cases'."""
    needed, (low, high), of_cases = _LABELLED + 2 * np.log10(len(rows)), limits_of(cases), bases[:, 1:2, :1]
    count, mean, _ = bases
    if kind in ("totals", "subtotals"):
        yield "totals", _agree("totals", rows, bases, needed).any(axis=0)
        yield "totals", _agree("totals", rows.sum(axis=0), of_cases, _LABELLED).any(axis=0)
        # A total outlives the dropping of cases. A company of that name is seldom a quarter of its market.
        is_huge = np.abs(rows) > 3 * (np.abs(mean) + 2 * sd_of(bases))
        is_huge &= (kind == "subtotals") | (4 * len(rows) * np.abs(rows) > count * np.abs(mean))
        is_huge &= count >= max(count[1].max() - 1, _FEWEST_CASES)
        yield "totals", (2 * is_huge.sum(axis=-1) > len(cases)).any(axis=0)
        kind = "means"
    known = {"minima": low, "maxima": high}
    if kind == "medians":
        if not is_short:
            return
        known[kind] = pd.DataFrame(cases.T).median().to_numpy()
    if kind in ("means", "medians") and cases.shape[1] <= _LONGEST_CHART and is_short:
        # The middle of an evenly spaced chart is its mean by design.
        rows = np.where(np.abs(rows - (low + high) / 2) <= _last_digit(cases).min(axis=1), np.nan, rows)
    if kind in known:
        needed = 0 if is_paired else needed + 1
        yield kind, _agree(kind, rows, of_cases, needed, known[kind]).any(axis=0)
        return
    yield kind, _agree(kind, rows, bases, needed).any(axis=0)
    if kind == "means" and len(rows) > 1:
        yield kind, _agree(kind, rows.mean(axis=0), of_cases, _UNLABELLED).any(axis=0)
    if is_short and cases.shape[1] >= _FEWEST_CASES:
        unit = _last_digit(cases).min(axis=1)
        is_finer = (_last_digit(rows) < unit) & (np.maximum(-low, high) < 1e6 * unit)
        yield kind, np.asarray(is_finer.mean() >= 0.5 and is_finer.sum() > 1)


def _agree(kind: str, rows: Floats, others: Floats, needed: float, known: Floats | None = None) -> Bools:
    """Say which rows hold a statistic of the others, beyond chance. The last axis runs over the columns."""
    (count, mean, squares), sd = others, sd_of(others)
    # A row of means among the others adds one to their count, and an SD's divisor may be n.
    variances = [squares / (count - less) for less in range(3)]
    readings = {
        "totals": [mean * count, mean * (count - 1)],
        "means": [mean],
        "SDs": [np.sqrt(variance) for variance in variances],
        "variances": variances,
        "SEs": [sd / np.sqrt(count)],
        "counts": [count],
    }[kind] if known is None else [np.broadcast_to(known, count.shape)]  # fmt: skip
    exact = np.array(readings)
    gap, unit = np.abs(rows - exact), _last_digit(rows)
    spread = np.maximum(sd, np.abs(exact - mean)) if kind in ("totals", "counts") else exact if kind == "SEs" else sd
    # The parts of a total may have been rounded too.
    slack = np.minimum(unit * np.sqrt(count), 1e-3 * spread) if kind == "totals" else 0
    informative = ~np.isnan(gap) & (count >= _FEWEST_CASES) & (sd > 1e-7 * np.abs(mean))
    matches = informative & (gap <= np.maximum(0.501 * unit, slack) + 2e-7 * np.abs(exact))
    digits = np.where(matches, np.log10(np.maximum(spread / np.maximum(unit, 2 * gap), 1)), 0).sum(axis=-1)
    agreeing, tried = matches.sum(axis=-1), informative.sum(axis=-1)
    enough = np.where(agreeing == tried, needed, np.where(2 * agreeing > tried, needed + 1, max(2 * needed, 4)))
    enough = np.where(agreeing > 1, enough, np.maximum(enough, 3) if needed < _UNLABELLED else np.inf)
    verdicts: Bools = (digits - np.log10(comb(tried, agreeing)) >= enough).any(axis=0)
    return verdicts


def _last_digit(values: Floats) -> Floats:
    """Return the unit of each value's last decimal place, within single precision; 1 for NaN."""
    unit = np.ones(values.shape)
    while (is_finer := np.abs(values - np.round(values / unit) * unit) > 1e-7 * np.abs(values)).any():
        unit[is_finer] /= 10
    return unit
