"""Evaluate the Python inside a term, such as `log(x + 1)`, on fitted rows and again on new ones."""

import ast
import builtins
from collections.abc import Callable
from functools import lru_cache, partial
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from mvformula.errors import DataError, FormulaError, NotApplicableError
from mvformula.formula.columns import Column, read_column, read_numbers
from mvformula.formula.functions import Learner, PatsyTransform


class _CountTruths(ast.NodeTransformer):
    """Make `(a > 1) + (b > 1)` a count, as in R; NumPy would read it as "or"."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.BinOp:
        self.generic_visit(node)
        if isinstance(node.op, ast.Add | ast.Sub):
            node.left = ast.Call(ast.Name("_counted", ast.Load()), [node.left], [])
            node.right = ast.Call(ast.Name("_counted", ast.Load()), [node.right], [])
        return node


def _counted(value: Any) -> Any:
    return value.astype(float) if getattr(value, "dtype", None) == np.bool_ else value


@lru_cache(maxsize=256)
def compiled(code: str) -> CodeType:
    """Compile an expression."""
    tree = _CountTruths().visit(ast.parse(code, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<formula>", "eval")


class Expression:
    """Code in which `_x0`, `_x1`, ... stand for the input columns, and other names for `constants`."""

    def __init__(self, label: str, code: str, constants: dict[str, Any]) -> None:
        self.label, self.code, self.constants = label, code, constants
        self._learned: list[Learner] = []
        self._is_row_wise = True

    def learn(self, inputs: list[Any], weights: np.ndarray, as_factor: bool) -> Column:
        """Evaluate on the fitted rows, and keep what its transforms learn from them."""
        self._learned = []

        def learn_and_apply(learner: Callable[..., Learner], /, *args: Any, **options: Any) -> Any:
            self._learned.append(learner(weights, *args, **options))
            return self._learned[-1](*args, **options)

        column = self._evaluate(inputs, len(weights), as_factor, learn_and_apply)
        self._is_row_wise = self._gives_same_on_single_rows(inputs, column)
        return column

    def replay(self, inputs: list[Any], length: int, as_factor: bool) -> Column:
        """Evaluate on new rows."""
        if not self._is_row_wise:
            raise NotApplicableError(
                f"'{self.label}' depends on more than its own row, so it cannot be repeated on new rows. Use "
                "center(), scale() or fixed numbers in it, or compute it as a column before the fit."
            )
        learned = iter(self._learned)
        return self._evaluate(inputs, length, as_factor, lambda _, /, *args, **kw: next(learned)(*args, **kw))

    def _gives_same_on_single_rows(self, inputs: list[Any], column: Column) -> bool:
        """Detect `x - x.mean()` and the like, which would silently mean something else on new rows."""
        self._is_row_wise = True
        first = np.nan_to_num(column.values.reshape(len(column.values), -1)[:, 0])
        for row in (first.argmin(), first.argmax()):
            if column.gaps is not None and column.gaps[row]:
                continue
            twice = [value[[row, row]] if isinstance(value, np.ndarray) else value.iloc[[row, row]] for value in inputs]
            try:
                alone = self.replay(twice, 2, column.levels is not None)
            except ValueError:
                return False
            if column.levels is None or alone.levels is None:
                same = np.allclose(alone.values[0], column.values[row], rtol=1e-9, atol=1e-12 * np.ptp(first * 1.0))
            else:
                same = alone.gaps is None and alone.levels[alone.values[0]] == column.levels[column.values[row]]
            if not same:
                return False
        return True

    def _evaluate(self, inputs: list[Any], length: int, as_factor: bool, apply: Callable[..., Any]) -> Column:
        scope = {"__builtins__": builtins, "_counted": _counted}
        for name, value in self.constants.items():
            if transform := getattr(value, "__patsy_stateful_transform__", None):
                value = partial(apply, partial(PatsyTransform, transform))
            elif isinstance(value, type) and issubclass(value, Learner):
                value = partial(apply, value)
            scope[name] = value
        scope |= {f"_x{position}": value for position, value in enumerate(inputs)}
        undefined: list[str] = []
        try:
            with np.errstate(all="ignore", invalid="call", call=lambda fault, _: undefined.append(fault)):
                result = eval(compiled(self.code), scope)
        except Exception as error:
            raise FormulaError(f"'{self.label}' could not be computed: {str(error).rstrip('.')}.") from error
        column = read_result(self.label, result, length, as_factor)
        if undefined and column.gaps is not None:
            raise DataError(
                f"'{self.label}' is undefined in {column.gaps.sum():,} rows (the log or root of a negative number, "
                "perhaps). Shift the variable, or remove those rows first."
            )
        return column

    def __getstate__(self) -> bytes:
        # The constants may be modules or lambdas.
        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(cloudpickle.loads(state))


def read_result(label: str, result: Any, length: int, as_factor: bool) -> Column:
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
