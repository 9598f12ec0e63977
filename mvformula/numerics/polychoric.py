"""Polychoric and polyserial correlations in two steps: thresholds from each item's margin, then each pair's maximum."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy import special

from mvformula.arrays import Bools, Floats, Ints
from mvformula.numerics.polychoric_likelihood import Series, Tables, bell, closed, cuts_of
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


def polychoric(tables: Floats, cuts: Sequence[Floats], sizes: Ints, unit: Floats | float = 1.0) -> Floats:
    """Correlate the items of `cross_tables`, in which a case weighs about a `unit`, or one for each pair."""
    found = np.full((len(sizes), len(sizes)), np.nan)
    units, starts = np.broadcast_to(unit, found.shape), sizes.cumsum() - sizes
    padded = np.zeros((sizes.max(), len(sizes)))
    for place, own in enumerate(cuts):
        padded[: len(own), place] = own
    for first, second in progress(list(_batches(sizes)), "Correlating items"):
        rows, columns = (starts[each] + np.arange(sizes[each[0]])[:, None] for each in (first, second))
        counts = tables[rows[:, None], columns]
        varies = (counts.any(axis=1).sum(axis=0) > 1) & (counts.any(axis=0).sum(axis=0) > 1)
        first, second, counts = first[varies], second[varies], counts[..., varies]
        h, k = padded[: len(rows) - 1, first], padded[: len(columns) - 1, second]
        with np.errstate(all="ignore"):
            found[first, second] = found[second, first] = _of_tables(counts, h, k, units[first, second])
    np.fill_diagonal(found, np.where(sizes > 1, 1, np.nan))
    return found


def _batches(sizes: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield the pairs, in runs whose tables have one shape."""
    for rows, columns in combinations_with_replacement(np.unique(sizes[sizes > 1]), 2):
        is_wanted = np.outer(sizes == rows, sizes == columns)
        first, second = np.nonzero(np.triu(is_wanted, 1) if rows == columns else is_wanted)
        step = max(_CELLS_AT_ONCE // (rows * columns), 1)
        yield from ((first[at : at + step], second[at : at + step]) for at in range(0, len(first), step))


def _of_tables(counts: Floats, h: Floats, k: Floats, unit: Floats) -> Floats:
    is_fourfold = counts.shape[:2] == (2, 2)
    counts = _filled(counts, unit) if is_fourfold else counts
    shares = counts / counts.sum(axis=(0, 1))
    x, y = _normal_scores(h)[:, None], _normal_scores(k)
    start = (shares * x * y).sum(axis=(0, 1)) / (shares * x * x).sum(axis=(0, 1)) / (shares * y * y).sum(axis=(0, 1))
    rho = Tables(shares, h, k).climb(start)
    if is_fourfold:
        rho = np.where((counts == 0).any(axis=(0, 1)), np.where(counts[0, 0] > 0, 1, -1), rho)
    return rho


def _filled(counts: Floats, unit: Floats) -> Floats:
    """Move half a case into the one empty cell of a 2 x 2 table, and keep the margins. A light case gives half."""
    is_empty, pattern = counts == 0, np.array([[1, -1], [-1, 1]])[..., None]
    change = pattern * (is_empty * pattern).sum(axis=(0, 1)) * (is_empty.sum(axis=(0, 1)) == 1)
    return np.asarray(counts + change * np.minimum(unit, np.where(change < 0, counts, np.inf).min(axis=(0, 1))) / 2)


def _normal_scores(cuts: Floats) -> Floats:
    """Return the mean of a standard normal variable between each two thresholds."""
    shares = np.diff(closed(special.ndtr(cuts), 0, 1), axis=0)
    return np.asarray(-np.diff(closed(bell(cuts), 0, 0), axis=0) / np.maximum(shares, 1e-300))


def polyserial(
    values: Floats, answers: Floats, levels: Sequence[Floats], cuts: Sequence[Floats], weights: Floats | None = None
) -> Floats:
    """Correlate each column of `values`, a row of the result, with each of `answers`."""
    found = np.full((values.shape[1], len(levels)), np.nan)
    weights = np.ones(len(values)) if weights is None else weights
    step = max(_CELLS_AT_ONCE // max(len(values), 1), 1)
    runs = [(row, at) for at in range(0, len(levels), step) for row in range(len(found))]
    for row, at in progress(runs, "Correlating items with numbers"):
        items = np.arange(at, min(at + step, len(levels)))
        if row == 0:
            codes = np.array([levels[item].searchsorted(np.rint(answers[:, item])) for item in items])
            ends = [np.append(closed(cuts[item]), 2e4) for item in items]
            below, above = (np.array([e[c + up] for e, c in zip(ends, codes, strict=True)]) for up in (0, 1))
            is_known = ~np.isnan(answers[:, items].T)
            below[~is_known], above[~is_known] = -1e4, 1e4
        x, has = values[:, row], ~np.isnan(values[:, row])
        both = is_known & has
        varies = _varies(below, both) & _varies(np.broadcast_to(x, both.shape), both)
        if varies.any():
            x = np.where(has, x - np.average(x[has], weights=weights[has]), 0)
            x /= np.sqrt(weights @ (x * x) / weights[has].sum())
            shares = both[varies] * weights
            shares /= shares.sum(axis=1, keepdims=True)
            scores = np.array([np.append(_normal_scores(cuts[i]), 0)[c] for i, c in zip(items, codes, strict=True)])[
                varies
            ]
            with np.errstate(all="ignore"):
                start = (shares * scores) @ x / (shares * scores**2).sum(axis=1)
                found[row, items[varies]] = Series(x, below[varies], above[varies], shares).climb(start)
    return found


def _varies(values: Floats, is_used: Bools) -> Bools:
    return np.asarray(
        values.max(axis=1, where=is_used, initial=-np.inf) > values.min(axis=1, where=is_used, initial=np.inf)
    )


def joined(pearson: Floats, ordinal: Bools, among_items: Floats, with_numbers: Floats) -> Floats:
    """Put the correlations of the items, and those of the other columns with them, into a copy of Pearson's."""
    matrix = pearson.copy()
    matrix[np.ix_(ordinal, ordinal)] = among_items
    matrix[np.ix_(~ordinal, ordinal)], matrix[np.ix_(ordinal, ~ordinal)] = with_numbers, with_numbers.T
    return matrix


def latent_matrix(values: Floats, ordinal: Bools, pearson: Floats, weights: Floats | None = None) -> Floats:
    """Correlate the columns of an array with gaps, whose `weights` count cases. Two numbers keep their `pearson`."""
    if not ordinal.any():
        return pearson
    answers = values[:, ordinal]
    levels = [levels_of(column) for column in answers.T]
    tables = cross_tables(answers, levels, weights)
    cuts, sizes = thresholds(tables, levels), np.array([len(each) for each in levels])
    with_numbers = polyserial(values[:, ~ordinal], answers, levels, cuts, weights)
    return joined(pearson, ordinal, polychoric(tables, cuts, sizes), with_numbers)


def levels_of(answers: Floats) -> Floats:
    """Return the whole numbers that occur, in order."""
    levels = np.unique(np.rint(answers))
    return np.asarray(levels[~np.isnan(levels)])
