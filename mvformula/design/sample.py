"""A set of rows, read block by block so that the design matrix never exists whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mvformula.data.columns import Column
from mvformula.design.coding import Coding, Rows
from mvformula.progress import progress

Cell = tuple[int, ...]

# A block of this many cells stays in the processor's cache.
_BLOCK_CELLS = 200_000
_FEWEST_BLOCK_ROWS = 2_048


@dataclass(frozen=True)
class Sample:
    """Some rows of a table.

    Attributes
    ----------
    columns : dict
        Each variable, over the whole table.
    table_index : Index
        The row labels of the whole table.
    rows : slice or ndarray
        Selects the rows in use from the whole table.
    table_weights : ndarray or None
        Frequency weights, over the whole table.
    padded : bool
        Whether per-row results come back for the whole table, with NaN in the rows not in use.
    """

    columns: dict[str, Column]
    table_index: pd.Index
    rows: Rows
    table_weights: np.ndarray | None = None
    padded: bool = False

    def __len__(self) -> int:
        return self.rows.stop - self.rows.start if isinstance(self.rows, slice) else len(self.rows)

    @property
    def index(self) -> pd.Index:
        """The labels of the rows in use."""
        return self.table_index[self.rows]

    @property
    def weights(self) -> np.ndarray:
        """The weight of each row in use."""
        return np.ones(len(self)) if self.table_weights is None else self.table_weights[self.rows]

    @cached_property
    def total_weight(self) -> float:
        """The sum of the weights."""
        return float(len(self) if self.table_weights is None else self.weights.sum())

    def values(self, key: str) -> np.ndarray:
        """Return a variable's numbers or codes in the rows in use."""
        return self.columns[key].values[self.rows]

    def take(self, which: Rows) -> "Sample":
        """Narrow to some of the rows in use, given by their places among them."""
        if not isinstance(self.rows, slice):
            return replace(self, rows=self.rows[which], padded=False)
        start = self.rows.start
        rows = slice(start + which.start, start + which.stop) if isinstance(which, slice) else start + which
        return replace(self, rows=rows, padded=False)

    def split(self, keys: Sequence[str]) -> Iterator[tuple[Cell, "Sample"]]:
        """Yield the rows of each cell of some factors that has any, in order."""
        cells, codes = np.zeros(len(self), dtype=np.int64), [self.values(key) for key in keys]
        for values in codes:
            cells = pd.factorize(cells * (values.max(initial=0) + 1) + values, sort=True)[0]
        # Small integers get NumPy's radix sort.
        order = np.argsort(cells.astype(np.min_scalar_type(cells.max(initial=0))), kind="stable")
        for places in np.split(order, np.bincount(cells).cumsum()[:-1]) if len(self) else ():
            yield tuple(int(values[places[0]]) for values in codes), self.take(places)

    def counts(self, key: str) -> np.ndarray:
        """Return the weight at each level of a factor."""
        weights, levels = None if self.table_weights is None else self.weights, self.columns[key].levels
        assert levels is not None
        return np.bincount(self.values(key), weights, len(levels)).astype(float)

    def parts(self, width: int, label: str = "Reading rows") -> Iterator["Sample"]:
        """Yield runs of rows that are short enough for work on `width` columns."""
        size = max(_BLOCK_CELLS // max(width, 1), _FEWEST_BLOCK_ROWS)
        for start in progress(range(0, max(len(self), 1), size), label):
            yield self.take(slice(start, min(start + size, len(self))))

    def with_columns(self, columns: dict[str, Column]) -> "Sample":
        """Put other values in place of some variables."""
        return replace(self, columns=self.columns | columns)

    def reweighted(self, weights: np.ndarray) -> "Sample":
        """Give the rows in use other weights, leaving out those that get none."""
        table_weights = np.zeros(len(self.table_index))
        table_weights[self.rows] = weights
        return replace(self.take(np.flatnonzero(weights > 0)), table_weights=table_weights)

    def blocks(self, coding: Coding, label: str = "Reading rows") -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """Yield fresh blocks of the design matrix, each with its weights."""
        for part in self.parts(len(coding), label):
            yield part.matrix(coding), None if self.table_weights is None else part.weights

    def total(self, width: int, function: Callable[["Sample"], Any]) -> Any:
        """Add up a function of the rows, part by part."""
        return sum(map(function, self.parts(width)))

    def matrix(self, coding: Coding) -> np.ndarray:
        """Build the whole design matrix."""
        return coding.block(self.columns, self.rows)

    def map(self, coding: Coding, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a function of rows to each block, and stack the results."""
        result, start = None, 0
        for block, _ in self.blocks(coding):
            part = function(block)
            if result is None:
                result = np.empty((len(self), *part.shape[1:]), part.dtype, order="F")
            result[start : start + len(part)] = part
            start += len(part)
        return np.asarray(result)

    def project(self, coding: Coding, centre: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Centre the design matrix, and multiply it by a matrix of weights."""
        return self.map(coding, lambda block: np.subtract(block, centre, out=block) @ weights)

    def frame(self, values: np.ndarray, columns: Any) -> pd.DataFrame:
        """Label a matrix of per-row results."""
        return self._labelled(pd.DataFrame(values, columns=pd.Index(columns).copy(), copy=True))

    def series(self, values: Any, name: Any = None) -> pd.Series:
        """Label a vector of per-row results."""
        return self._labelled(pd.Series(values, name=name, copy=True))

    def _labelled(self, values: Any) -> Any:
        if self.padded:
            return self.pad(values)
        values.index = self.index
        return values

    def pad(self, values: Any) -> Any:
        """Spread a frame or series of the rows in use over the whole table."""
        if len(self) < len(self.table_index):
            values = values.set_axis(np.r_[self.rows]).reindex(range(len(self.table_index)))
        return values.set_axis(self.table_index.copy())


def marked(rows: np.ndarray) -> Rows:
    """Select the rows that a mask marks; a slice saves copying when that is all of them."""
    return slice(0, len(rows)) if rows.all() else np.flatnonzero(rows)
