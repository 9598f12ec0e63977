"""Order rows by what they hold, so that a random choice among them does not depend on how the table is sorted."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from mvformula.arrays import Array, Ints
from mvformula.data.columns import Column, distinct, read_column
from mvformula.data.levels import level_key, sort_key
from mvformula.errors import DataError

Key: TypeAlias = Callable[[Ints], Array]
"""Gives a number for each of some rows."""

# Keys with few values are combined until they have this many, which saves a sort for each.
_FEWEST_VALUES_SORTED = 1_000


def ranks_by(keys: Iterable[Key], length: int) -> Ints:
    """Count the rows that come before each one. A key is read only for the rows that those before it leave tied."""
    tied: Ints = np.arange(length)
    ranks = np.zeros(length, np.int64)
    combined, size = np.zeros(length, np.int64), 1
    for key in keys:
        points, codes = distinct(key(tied))
        combined, size = combined * (len(points) + 1) + (codes + 1), size * (len(points) + 1)
        if size >= min(len(tied), _FEWEST_VALUES_SORTED):
            tied = _break_ties(ranks, tied, combined, size)
            if not len(tied):
                return ranks
            combined, size = np.zeros(len(tied), np.int64), 1
    _break_ties(ranks, tied, combined, size)
    return ranks


def _break_ties(ranks: Ints, tied: Ints, codes: Ints, size: int) -> Ints:
    """Move the tied rows up by their codes, which are below `size`; return those that are still tied."""
    values, places, counts = np.unique(ranks[tied] * size + codes, return_inverse=True, return_counts=True)
    old, before = values // size, counts.cumsum() - counts
    first_of_tie = np.maximum.accumulate(before * (np.diff(old, prepend=-1) > 0))
    ranks[tied] = (old + before - first_of_tie)[places]
    return np.asarray(tied[counts[places] > 1])


def sortable(column: Column, rows: Ints | slice) -> Array:
    """Return some rows' numbers, or the places of their labels in sorted order, whatever order was declared."""
    values = column.values[rows]
    if column.levels is None:
        return values if values.ndim == 1 else values[:, 0]
    keys = [sort_key(level_key(level)) for level in column.levels.tolist()]
    places = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    return np.asarray(np.append(places, -1)[values])


def keys_in(frame: pd.DataFrame, places: Ints) -> Iterator[Key]:
    """Yield the columns from left to right, as keys of the rows at some places."""
    return (partial(_cells, frame.iloc[:, position], places) for position in range(frame.shape[1]))


def _cells(series: pd.Series, places: Ints, rows: Ints) -> Array:
    own = series if len(rows) == len(series) else series.iloc[places[rows]]
    try:
        return sortable(read_column("", own, strict=False), slice(None))
    except DataError:  # No formula could use this column.
        return np.zeros(len(rows))
