"""Where a formula's names come from: a snapshot of the table, then the caller's variables."""

import copy
import pickle
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from mvformula import caller
from mvformula.arrays import Foreign
from mvformula.data.columns import Column
from mvformula.data.covariance import Covariance
from mvformula.data.frames import is_dask, snapshot, without_rows
from mvformula.data.pickling import pickled
from mvformula.errors import DataError, OptionError, listed, suggestion
from mvformula.numerics import roundoff

ABSENT: Foreign = object()
WEIGHTS = "(weights)"
"""The name under which an array of weights is kept."""
_BULK_CELLS, _WIDE, _WIDE_BULK_CELLS = 50_000, 200, 10_000_000
_PLAIN_TYPES = (np.dtype(float), np.dtype(int))


def folded(name: str) -> str:
    """Return a name without its padding, in half width."""
    return unicodedata.normalize("NFKC", name).strip().strip("\ufeff\u200b")


class Source:
    """The values that a formula can name, safe from later edits by the caller.

    A pickle holds only what the formula used, so that sharing a fit does not share the other columns.

    Attributes
    ----------
    frame : DataFrame
        The table; without rows where it is a `covariance` matrix, or a Dask frame in `partitions`.
    constants, vectors : dict
        The caller's variables that the formula named: those without and with a value for each row.
    withheld : set of str
        The columns that `.` leaves alone. They stay so in a refit, so that dropping the weights adds no predictor.
    """

    def __init__(self, data: Foreign) -> None:
        self.covariance: Covariance | None = data if isinstance(data, Covariance) else None
        self.partitions: Foreign = data.copy() if is_dask(data) and data.ndim == 2 else None
        if self.covariance:
            self.frame = pd.DataFrame(columns=data.matrix.columns, dtype=float)
        else:
            self.frame = snapshot(data if self.partitions is None else without_rows(data))
        self.has_table, self.was_pickled = data is not None, False
        self.constants: dict[str, Foreign] = {}
        self.vectors: dict[str, Foreign] = {}
        self.used: set[str] = set()
        self.withheld: set[str] = set()
        # Other frames are positional, so a Series need not match their made-up index.
        self.has_row_labels = isinstance(data, pd.DataFrame)

    @classmethod
    def of(cls, data: Foreign) -> "Source":
        """Take a snapshot of a table; or from another source, share its table and start afresh on what is used."""
        if not isinstance(data, Source):
            return cls(data)
        twin = object.__new__(cls)
        vars(twin).update(vars(data), constants=dict(data.constants), vectors=dict(data.vectors), used=set())
        return twin

    @cached_property
    def names(self) -> dict[str, int]:
        """The position of each column, by its label as text."""
        return {str(label): position for position, label in enumerate(self.frame.columns.to_numpy(object))}

    @cached_property
    def _repeated(self) -> set[str]:
        if len(self.names) == self.frame.shape[1]:
            return set()
        return {name for name, count in Counter(map(str, self.frame.columns)).items() if count > 1}

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(folded(name), []).append(name)
        return found

    @cached_property
    def _short_columns(self) -> dict[str, Column]:
        """The complete float and integer columns of a short table, in one go: pandas is slow to hand them out."""
        frame = self.frame
        if not 0 < frame.size <= (_WIDE_BULK_CELLS if frame.shape[1] >= _WIDE else _BULK_CELLS) or self._repeated:
            return {}
        plain = [dtype in _PLAIN_TYPES for dtype in frame.dtypes.to_numpy()]
        numbers = frame if all(plain) else frame.take(np.flatnonzero(plain), axis=1)
        rows = np.array(numbers.to_numpy(float).T, order="C")
        limits = zip(rows.min(axis=1).tolist(), rows.max(axis=1).tolist(), strict=True)
        return {
            name: Column(roundoff.evened(values, low, high), limits=(low, high))
            for name, values, (low, high) in zip(compress(self.names, plain), rows, limits, strict=True)
            # Larger integers would lose digits, and so might merge as levels.
            if low > -(2.0**53) and high < 2.0**53
        }

    def read_complete(self, name: str) -> Column | None:
        """Return a column as finite numbers, where that is known at no cost."""
        self.used.add(name)
        return self._short_columns.get(name)

    def find(self, name: str) -> str | None:
        """Return the column so named, or else the only one that differs from it in width or padding alone."""
        if name in self.names or name in self.vectors:
            return name
        alike = self._by_folded_name.get(folded(name), [])
        return alike[0] if len(alike) == 1 else None

    def read(self, name: str) -> Foreign:
        """Return a variable, and note that the fit uses it."""
        self.used.add(name)
        return self.peek(name)

    def peek(self, name: str) -> Foreign:
        """Return a column, or a vector or matrix of the caller's."""
        if name in self.vectors:
            return self.vectors[name]
        if name in self._repeated:
            raise DataError(f"The data has more than one column named '{name}'. Rename or drop all but one.")
        return self.frame[self.frame.columns[self.names[name]]]

    def table(self) -> pd.DataFrame:
        """Return a copy of the table, with the caller's vectors that the formula used."""
        table = snapshot(self.frame)
        for name, value in self.vectors.items():
            if value.ndim == 1 and name in self.used and name != WEIGHTS:
                table[name] = value.array.copy()
        return table

    def is_padding(self, column: str) -> bool:
        """Recognise the empty, nameless columns that a spreadsheet leaves beside a table."""
        return (
            column.startswith("Unnamed: ")
            and len(self.frame) > 0
            and bool(self.frame.iloc[:, self.names[column]].isna().all())
        )

    def outside(self, name: str) -> Foreign:
        """Return the caller's variable of this name, or `ABSENT`."""
        return self.constants[name] if name in self.constants else caller.look_up(name, ABSENT)

    def remember(self, name: str, value: Foreign) -> Foreign:
        """Keep a constant or function of the caller's, for a refit from another scope."""
        self.constants[name] = copy.deepcopy(value) if isinstance(value, list | set | Mapping | np.ndarray) else value
        return self.constants[name]

    def has_row_shape(self, value: Foreign) -> bool:
        """Say whether the value holds one entry for each row."""
        if isinstance(value, str | bytes | Mapping | set | type) or not hasattr(value, "__len__"):
            return False
        return (
            getattr(value, "ndim", 1) > 0
            and self.partitions is None
            and (len(value) == len(self.frame) or self._is_shapeless())
        )

    def _is_shapeless(self) -> bool:
        return not self.has_table and not self.vectors

    def adopt(self, name: str, value: Foreign) -> None:
        """Take a copy of the caller's vector or matrix, to be read like a column."""
        if self.partitions is not None:
            raise DataError(f"With a Dask frame, '{name}' must be one of its columns.{suggestion(name, self.names)}")
        if not self.has_row_shape(value) or np.ndim(value) > 2:
            length = f"{len(value):,} entries" if np.ndim(value) == 1 else f"type {type(value).__name__}"
            raise DataError(
                f"'{name}' is not a column of the data, and your variable of that name ({length}) does not hold "
                f"one value for each of the {len(self.frame):,} rows.{suggestion(name, self.names)}"
            )
        labelled = isinstance(value, pd.Series | pd.DataFrame)
        if self._is_shapeless():
            self.frame = pd.DataFrame(index=value.index if labelled else pd.RangeIndex(len(value)))
            self.has_row_labels = labelled
        if labelled and self.has_row_labels and not value.index.equals(self.frame.index):
            raise DataError(
                f"The row labels of '{name}' differ from the data's. Match them with .loc[data.index], "
                "or pass .to_numpy() to match by position."
            )
        if np.ndim(value) == 2:
            self.vectors[name] = value.copy() if labelled else np.array(value)
        else:
            self.vectors[name] = pd.Series(value, copy=True).set_axis(self.frame.index)

    def adopt_weights(self, weights: Foreign) -> str | None:
        """Return the name of the weights, which are a column, or else an array to be read like one."""
        if weights is None:
            return None
        if pd.api.types.is_scalar(weights):
            if column := self.find(str(weights)):
                return column
            raise OptionError(f"weights must name a column. {self.describe_absence(str(weights))}")
        if self.partitions is not None:
            raise OptionError("With a Dask frame, weights must be the name of a column.")
        if not self.covariance:
            if not self.has_row_shape(weights):
                raise OptionError(f"weights must hold a number for each of the {len(self.frame):,} rows.")
            self.adopt(WEIGHTS, weights)
        return WEIGHTS

    def describe_absence(self, name: str) -> str:
        """Say that there is no such column, with the likeliest cause."""
        if not self.has_table:
            return f"There is no variable named '{name}', and no data was given. Pass your table as data."
        message = f"The data has no column '{name}'."
        if name in self.frame.index.names:
            return f"{message} It is the index: use data.reset_index()."
        if cause := self.misreading(name):
            return f"{message} {cause}"
        if self.was_pickled:
            return f"{message} A pickled fit keeps only the columns that it used: pass the table as data=."
        return message + (suggestion(name, self.names) or f" Its columns are {listed(self.names)}.")

    def misreading(self, sought: str | None = None) -> str:
        """Name the option of `read_csv` that the header shows to be wanting, if any."""
        for label in self.names if len(self.names) <= 2 else ():
            for separator in filter(label.count, ";\t,|"):
                if sought in [part.strip() for part in label.split(separator)] or (
                    sought is None and len(self.names) == 1
                ):
                    return f"Its header is one piece, {label!r}: read the file with sep={separator!r}."
        advice = "if a title stands above the header, read with skiprows."
        if sum(label.startswith("Unnamed: ") for label in self.names) * 2 >= len(self.names) > 0:
            return f"Most columns are 'Unnamed': {advice}"
        if len(self.names) == 1 and self.frame.index.nlevels > 1 and not any(self.frame.index.names):
            return f"All columns but {listed(self.names)} went into the index: {advice}"
        return ""

    def __getstate__(self) -> bytes:
        state = {key: value for key, value in vars(self).items() if not hasattr(Source, key)}
        state["frame"] = self.frame.iloc[:, sorted(self.names[name] for name in self.used if name in self.names)]
        state["frame"].attrs = {}
        state["vectors"] = {name: value for name, value in self.vectors.items() if name in self.used}
        return pickled(state | {"was_pickled": True, "partitions": None}, self.constants)

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(pickle.loads(state))
