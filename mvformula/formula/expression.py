"""Evaluate the Python inside a term, such as `log(x + 1)`, on fitted rows and again on new ones."""

import builtins
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign
from mvformula.data.columns import Column, read_column, read_numbers
from mvformula.data.levels import level_key
from mvformula.data.pickling import pickled
from mvformula.errors import DataError, FormulaError, NotApplicableError, listed
from mvformula.formula.operators import HELPERS, compiled, names_with_handled_gaps
from mvformula.formula.transforms import LEARNERS, Learner, Transform, learn_from_some, stateful
from mvformula.records import record

_PROBE_ROWS = 12


class Unlearned(BaseException):
    """Stops an evaluation at a transform that has yet to learn. It is no error, so it passes `except Exception`."""

    def __init__(self, learner: Learner, arguments: tuple[Foreign, ...], options: dict[str, Foreign]) -> None:
        self.learner, self.arguments, self.options = learner, arguments, options


class Probe(NamedTuple):
    """A few rows of an expression's inputs, with its values there."""

    inputs: list[Foreign]
    expected: Column


class Lesson(NamedTuple):
    """An expression that has learned, its values in the fitted rows, and some of those rows to test it on later."""

    expression: "Expression"
    column: Column
    probe: Probe | None


@record
class Expression:
    """Code in which `_x0`, `_x1`, ... stand for the input columns, and other names for `constants`.

    Attributes
    ----------
    learned : tuple of records
        What its transforms learned from the fitted rows, in the order of their calls.
    orders : dict
        The declared levels of the inputs that were ordered categories there.
    """

    label: str
    code: str
    constants: Mapping[str, Foreign]
    learned: tuple[Transform, ...] = ()
    orders: Mapping[int, pd.Index] = field(default_factory=dict)
    is_row_wise: bool = True

    @cached_property
    def _handled(self) -> set[str]:
        return names_with_handled_gaps(self.code, self.constants)

    def handles_gaps(self, position: int) -> bool:
        """Say whether the code deals with one input's missing values itself, as `x.fillna(0)` does."""
        return f"_x{position}" in self._handled

    def learn(self, inputs: list[Foreign], weights: np.ndarray, as_factor: bool, taught: bool = False) -> Lesson:
        """Evaluate on the fitted rows, and keep what its transforms learn from them.

        If they are `taught` from outside, the first that has not been raises `Unlearned`.
        """
        known, learned = iter(self.learned), []

        def learn_and_apply(learner: Learner, /, *args: Foreign, **options: Foreign) -> Foreign:
            if (transform := next(known, None) if taught else learner(weights, *args, **options)) is None:
                raise Unlearned(learner, args, options)
            learned.append(transform)
            return transform(*args, **options)

        column = self._evaluate(inputs, len(weights), as_factor, learn_and_apply)
        orders = {place: value.cat.categories for place, value in enumerate(inputs) if _is_ordered(value)}
        fitted = replace(self, learned=tuple(learned), orders=orders)
        # `x - x.mean()` would silently mean something else on new rows; on a few extreme rows alone, it shows.
        probes = [
            Probe([take_rows(value, rows) for value in inputs], Column(column.values[rows], levels=column.levels))
            for rows in _extreme_rows([column.values, *inputs])
        ]
        if all(map(fitted.reproduces, probes)):
            return Lesson(fitted, column, probes[0])
        if taught or np.any(weights != 1):
            raise self._not_row_wise("run on partitions" if taught else "honour the weights")
        return Lesson(replace(fitted, is_row_wise=False), column, None)

    def relearn(self, inputs: list[Foreign], weights: np.ndarray, as_factor: bool) -> Column:
        """Evaluate on the fitted rows, with transforms that learn only from those that have some weight."""
        return self._evaluate(inputs, len(weights), as_factor, partial(learn_from_some, weights))

    def taught(self, learner: Learner, weights: np.ndarray, *args: Foreign, **options: Foreign) -> "Expression":
        """Have the next transform learn from the given rows."""
        try:
            return replace(self, learned=(*self.learned, learner(weights, *args, **options)))
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> FormulaError:
        cause = re.sub(r"^(scale|center|standardize|poly)\(\)", "it", str(error)).rstrip(".")
        return FormulaError(f"'{self.label}' could not be computed: {cause}.")

    def replay(self, inputs: list[Foreign], length: int, as_factor: bool) -> Column:
        """Evaluate on new rows."""
        if not self.is_row_wise:
            raise self._not_row_wise("be repeated on new rows")
        return self._repeat([self._as_fitted(*each) for each in enumerate(inputs)], length, as_factor)

    def _as_fitted(self, place: int, value: Foreign) -> Foreign:
        """Give a new input the order of levels that it had in the fit, or none if it had none."""
        if place not in self.orders:
            return pd.Series(np.asarray(value)) if _is_ordered(value) else value
        column = read_column(self.label, value, as_factor=True)
        column, unknown = column.matched(self.orders[place], slice(None))
        if len(unknown):
            raise DataError(
                f"'{self.label}' meets levels that have no place in the fit's order: {listed(unknown)}. It knows "
                f"{listed(self.orders[place])}. Recode those rows, or set them to NaN."
            )
        return replace(column, ordered=True).to_series(slice(None))

    def _not_row_wise(self, what: str) -> NotApplicableError:
        return NotApplicableError(
            f"'{self.label}' depends on more than its own row, so it cannot {what}. Use center(), scale() or fixed "
            "numbers in it, or compute it as a column before the fit."
        )

    def _repeat(self, inputs: list[Foreign], length: int, as_factor: bool) -> Column:
        learned = iter(self.learned)
        return self._evaluate(inputs, length, as_factor, lambda _, /, *args, **kw: next(learned)(*args, **kw))

    def reproduces(self, probe: Probe) -> bool:
        """Say whether it gives the same on a few rows alone, and still does if it calls the caller's functions."""
        inputs, expected = probe
        try:
            found = self._repeat(inputs, len(expected.values), expected.levels is not None)
        except ValueError:
            return False
        if expected.levels is not None or found.levels is not None:
            a, b = (column.to_series(slice(None)).map(level_key).astype(object) for column in (expected, found))
            return bool(((a == b) | (a.isna() & b.isna())).all())
        same_shape = found.values.shape == expected.values.shape
        return same_shape and np.allclose(found.values, expected.values, rtol=1e-9, atol=1e-13, equal_nan=True)

    def _evaluate(self, inputs: list[Foreign], length: int, as_factor: bool, apply: Callable[..., Foreign]) -> Column:
        scope = {"__builtins__": builtins, **HELPERS}
        for name, value in self.constants.items():
            if transform := getattr(value, "__patsy_stateful_transform__", None):
                value = partial(apply, partial(stateful, transform))
            elif any(value is learner for learner in LEARNERS):
                value = partial(apply, value)
            scope[name] = value
        scope |= {f"_x{position}": value for position, value in enumerate(inputs)}
        undefined: list[str] = []
        try:
            with np.errstate(all="ignore", invalid="call", call=lambda fault, _: undefined.append(fault)):
                result = eval(compiled(self.code), scope)
        except Exception as error:
            raise self._failure(error) from error
        column = read_result(self.label, result, length, as_factor)
        if undefined and column.gaps is not None:
            raise DataError(
                f"'{self.label}' is undefined in {column.gaps.sum():,} rows (the log or root of a negative number, "
                "perhaps). Shift the variable, or remove those rows first."
            )
        return column

    def __getstate__(self) -> bytes:
        return pickled(vars(self), self.constants)

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(pickle.loads(state))


def _is_ordered(value: Foreign) -> bool:
    return bool(getattr(getattr(value, "dtype", None), "ordered", False))


def take_rows(value: Foreign, rows: np.ndarray) -> Foreign:
    """Select rows of an array, Series or frame, and number them afresh."""
    return value[rows] if isinstance(value, np.ndarray) else value.iloc[rows].reset_index(drop=True)


def _extreme_rows(vectors: list[Foreign]) -> Iterator[np.ndarray]:
    """Yield the missing rows of each vector, and the lowest and the highest rows of a numeric one."""
    for vector in vectors:
        if isinstance(vector, pd.Series) and vector.dtype.kind not in "fiub" and vector.hasnans:
            yield np.tile(np.flatnonzero(vector.isna())[:2], 2)
        if getattr(vector, "dtype", np.dtype(object)).kind in "fiub":
            values = np.asarray(vector, dtype=float).reshape(len(vector), -1)[:, 0]
            if len(gaps := np.flatnonzero(np.isnan(values))[:2]):
                yield np.tile(gaps, 2)
            count = max(min(_PROBE_ROWS, len(values) // 3), 1)
            for order in (values, -values):
                # Twice over, since some functions squeeze a single row.
                yield np.tile(np.argpartition(order, count - 1)[:count], 2)


def read_result(label: str, result: Foreign, length: int, as_factor: bool) -> Column:
    """Read a vector or a matrix that must have a value for each row."""
    shape = np.shape(result)
    if shape[:1] != (length,) or len(shape) > 2:
        raise FormulaError(f"'{label}' must give a value for each of {length:,} rows, but its shape is {shape}.")
    if len(shape) == 1:
        return read_column(label, pd.Series(result, copy=False), as_factor=as_factor)
    table = pd.DataFrame(result, copy=False)
    columns = [read_column(f"{label}[{name}]", values) for name, values in table.items()]
    if as_factor or not columns or any(column.levels is not None for column in columns):
        raise FormulaError(f"'{label}' is a matrix, so it must be all numbers and cannot stand for categories.")
    values = np.array([column.values for column in columns], dtype=float).T
    return read_numbers(label, values, parts=tuple(f"[{name}]" for name in table.columns))
