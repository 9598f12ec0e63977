"""Polychoric and polyserial correlations in two steps: thresholds from each item's margin, then each pair's maximum.

Each estimator returns three layers: the correlations, their likelihood-ratio statistics per case if they are `tested`,
and where an empty cell was filled, the bound of ±1 at which the estimate would otherwise be.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from scipy import special

from mvformula.arrays import Bools, Floats, Ints
from mvformula.numerics.polychoric_likelihood import Likelihood, Series, Tables, closed, cuts_of, normal_scores
from mvformula.progress import progress

_CELLS_AT_ONCE, _ROWS_AT_ONCE = 40_000, 4_096


def cross_tables(answers: Floats, levels: Sequence[Floats], weights: Floats | None = None) -> Floats:
    """Return the table of every pair of columns, as the blocks of one matrix. A gap is at no level."""
    ends = np.cumsum([0, *map(len, levels)])
    total = np.zeros((ends[-1], ends[-1]))
    for start in range(0, len(answers), _ROWS_AT_ONCE):
        block = np.rint(answers[start : start + _ROWS_AT_ONCE].T)
        # Counts of so few rows are exact in single precision.
        marks = np.empty((ends[-1], block.shape[1]), np.float32 if weights is None else float)
        for place, values in enumerate(levels):
            np.equal(block[place], values[:, None], out=marks[ends[place] : ends[place + 1]])
        if weights is not None:
            marks *= np.sqrt(weights[start : start + _ROWS_AT_ONCE])
        total += marks @ marks.T
    return total


def thresholds(tables: Floats, levels: Sequence[Floats]) -> list[Floats]:
    """Return each item's thresholds, from all of its known answers."""
    margins = np.split(tables.diagonal(), np.cumsum([len(values) for values in levels])[:-1])
    return [cuts_of(margin) if len(margin) > 1 else np.empty(0) for margin in margins]


def padded(rows: Sequence[Floats]) -> Floats:
    """Stack vectors, with NaN after the end of each."""
    table = np.full((len(rows), max(map(len, rows), default=0)), np.nan)
    for row, values in zip(table, rows, strict=True):
        row[: len(values)] = values
    return table


def by_shape(cuts: Floats, first: Ints, second: Ints) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Yield runs of pairs whose tables have one shape: their places, and columns of their `padded` thresholds."""
    counts = np.isfinite(cuts).sum(axis=1)
    for rows, columns in product(np.unique(counts[counts > 0]), repeat=2):
        places = np.flatnonzero((counts[first] == rows) & (counts[second] == columns))
        step = max(_CELLS_AT_ONCE // ((rows + 1) * (columns + 1)), 1)
        for run in (places[at : at + step] for at in range(0, len(places), step)):
            yield run, cuts[first[run], :rows].T.copy(), cuts[second[run], :columns].T.copy()


def polychoric(tables: Floats, levels: Sequence[Floats], unit: float = 1.0, tested: bool = False) -> Floats:
    """Correlate the items of `cross_tables`, in which a case weighs about a `unit`."""
    sizes = np.array([len(values) for values in levels])
    found, starts = np.full((3, len(sizes), len(sizes)), np.nan), sizes.cumsum() - sizes
    # With the smaller item first there are fewer shapes.
    first, second = sizes.argsort(kind="stable")[np.array(np.triu_indices(len(sizes), 1))]
    for run, h, k in progress(list(by_shape(padded(thresholds(tables, levels)), first, second)), "Correlating items"):
        a, b = first[run], second[run]
        counts = tables[starts[a] + np.arange(len(h) + 1)[:, None, None], starts[b] + np.arange(len(k) + 1)[:, None]]
        varies = (counts.any(axis=1).sum(axis=0) > 1) & (counts.any(axis=0).sum(axis=0) > 1)
        a, b, counts, h, k = (each.compress(varies, axis=-1) for each in (a, b, counts, h, k))
        found[:, a, b] = found[:, b, a] = _of_tables(counts, h, k, unit, tested)
    np.fill_diagonal(found[0], np.where(sizes > 1, 1, np.nan))
    return found


@np.errstate(all="ignore")
def _of_tables(counts: Floats, h: Floats, k: Floats, unit: float, tested: bool) -> Floats:
    empty = (counts == 0).sum(axis=(0, 1)) * (counts.shape[:2] == (2, 2))
    shares = (np.where(empty == 1, _filled(counts, unit), counts) if empty.any() else counts) / counts.sum(axis=(0, 1))
    x, y = normal_scores(h)[:, None], normal_scores(k)
    xy, xx, yy = ((shares * each).sum(axis=(0, 1)) for each in (x * y, x * x, y * y))
    found = _maximum(Tables(shares, h, k), xy / xx / yy, tested)
    if tested and empty.any():
        # Between two rare answers half a case is far more than chance gives, and must not count as evidence.
        seen = counts / counts.sum(axis=(0, 1))
        most = special.xlogy(seen, seen).sum(axis=(0, 1)) - Tables(seen, h, k).height(0 * xy)
        found[1] = np.clip(2 * most, 0, found[1])
    bound = np.where(counts[0, 0] * counts[1, 1] > 0, 1, -1)
    found[0], found[2] = np.where(empty == 2, bound, found[0]), (empty == 1) * bound
    return found


def _filled(counts: Floats, unit: float) -> Floats:
    """Move half a case into the one empty cell of a 2 x 2 table, and keep the margins. A light case gives half."""
    pattern = np.array([[1, -1], [-1, 1]])[..., None]
    change = pattern * ((counts == 0) * pattern).sum(axis=(0, 1))
    return np.asarray(counts + change * np.minimum(unit, np.where(change < 0, counts, np.inf).min(axis=(0, 1))) / 2)


def _maximum(likelihood: Likelihood, start: Floats, tested: bool) -> Floats:
    found = np.zeros((3, len(start)))
    found[0] = likelihood.climb(start)
    if tested:
        found[1] = 2 * np.maximum(likelihood.height(found[0]) - likelihood.height(0 * start), 0)
    return found


@np.errstate(all="ignore")
def polyserial(
    values: Floats,
    answers: Floats,
    levels: Sequence[Floats],
    cuts: Sequence[Floats],
    weights: Floats | None = None,
    tested: bool = False,
) -> Floats:
    """Correlate each column of `values`, a row of the result, with each of `answers`."""
    found = np.full((3, values.shape[1], len(levels)), np.nan)
    weights = np.ones(len(values)) if weights is None else weights
    has = ~np.isnan(values.T)
    known = has @ weights[:, None]
    scores = np.where(has, values.T - np.nan_to_num(values.T) @ weights[:, None] / known, 0)
    scores /= np.sqrt((scores * scores) @ weights[:, None] / known)
    step, held = max(_CELLS_AT_ONCE // max(len(values), 1), 1), -1
    for at, row in progress(list(product(range(0, len(levels), step), range(len(scores)))), "Correlating numbers"):
        if at != held:
            items, held = np.arange(at, min(at + step, len(levels))), at
            below, above, means = np.stack([_around(answers[:, i], levels[i], cuts[i]) for i in items.tolist()], axis=1)
        both, x = ~np.isnan(answers[:, items].T) & has[row], scores[row]
        varies = _varies(below, both) & _varies(np.broadcast_to(x, both.shape), both)
        shares, y = both[varies] * weights, means[varies]
        shares /= shares.sum(axis=1, keepdims=True)
        start = (shares * y) @ x / (shares * y * y).sum(axis=1)
        found[:, row, items[varies]] = _maximum(Series(x, below[varies], above[varies], shares), start, tested)
    return found


def _around(answers: Floats, levels: Floats, cuts: Floats) -> Floats:
    """Return the thresholds below and above each answer, and its normal score. A gap may lie anywhere."""
    ends = closed(cuts)
    table = np.c_[[ends[:-1], ends[1:], normal_scores(cuts)], [ends[0], ends[-1], 0]]
    return np.asarray(table[:, levels.searchsorted(np.rint(answers))])


def _varies(values: Floats, is_used: Bools) -> Bools:
    highest = values.max(axis=1, where=is_used, initial=-np.inf)
    return np.asarray(highest > values.min(axis=1, where=is_used, initial=np.inf))


def joined(ordinal: Bools, among_items: Floats, with_numbers: Floats, pearson: Floats) -> Floats:
    """Lay out the layers for all the columns. Pairs of two numbers have their `pearson`, and NaN beneath it."""
    items, numbers = np.flatnonzero(ordinal), np.flatnonzero(~ordinal)[:, None]
    found = np.full((3, *pearson.shape), np.nan)
    found[0] = pearson
    found[:, items[:, None], items] = among_items
    found[:, numbers, items] = found[:, items, numbers] = with_numbers
    return found


def latent_matrix(values: Floats, ordinal: Bools, pearson: Floats, weights: Floats | None = None) -> Floats:
    """Correlate the columns of an array with gaps, whose `weights` count cases. Two numbers keep their `pearson`."""
    if not ordinal.any():
        return pearson
    answers = values[:, ordinal]
    levels = [np.unique(np.rint(column[~np.isnan(column)])) for column in answers.T]
    tables = cross_tables(answers, levels, weights)
    with_numbers = polyserial(values[:, ~ordinal], answers, levels, thresholds(tables, levels), weights)
    return np.asarray(joined(ordinal, polychoric(tables, levels), with_numbers, pearson)[0])
