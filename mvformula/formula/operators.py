"""Give Python's operators their meaning in R, and find where an expression deals with missing values itself."""

import ast
import operator
from functools import lru_cache, reduce
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

_ARITHMETIC = {ast.Add: "add", ast.Sub: "sub", ast.Div: "truediv", ast.Pow: "pow"}
_GAP_HANDLERS = {"fillna", "isna", "isnull", "notna", "notnull", "isnan", "nan_to_num", "combine_first"}


def _arithmetic(name: str, left: Any, right: Any) -> Any:
    """Count truth values, which NumPy would "or", and raise the invalid flag that pandas hides."""
    left, right = (x.astype(float) if getattr(x, "dtype", None) == np.bool_ else x for x in (left, right))
    if name in ("truediv", "pow") and all(np.asarray(x).dtype.kind in "fi" and np.ndim(x) < 2 for x in (left, right)):
        getattr(operator, name)(np.asarray(left, dtype=float), np.asarray(right, dtype=float))
    return getattr(operator, name)(left, right)


def _logical(name: str, *values: Any) -> Any:
    return reduce(getattr(np, f"logical_{name}"), values) if name != "not" else np.logical_not(*values)


def _member(name: str, values: Any, among: Any) -> Any:
    if np.ndim(values) == 0:
        return (values in among) == (name == "in")
    return pd.Series(values).isin([among] if pd.api.types.is_scalar(among) else among) == (name == "in")


HELPERS = {"_arithmetic": _arithmetic, "_logical": _logical, "_member": _member}


def _call(helper: str, name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(helper, ast.Load()), [ast.Constant(name), *arguments], [])


class _AsInR(ast.NodeTransformer):
    """`&`, `|` and `!` arrive as `and`, `or` and `not`, which bind as they do in R; here they become element-wise."""

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
            return _call("_arithmetic", _ARITHMETIC[type(node.op)], node.left, node.right)
        if isinstance(node, ast.BoolOp):
            return _call("_logical", type(node.op).__name__.lower(), *node.values)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.Invert):
            return _call("_logical", "not", node.operand)
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and isinstance(node.ops[0], ast.In | ast.NotIn):
            return _call("_member", type(node.ops[0]).__name__.lower(), node.left, *node.comparators)
        return node


@lru_cache(maxsize=256)
def compiled(code: str) -> CodeType:
    """Compile an expression."""
    return compile(ast.fix_missing_locations(_AsInR().visit(ast.parse(code, mode="eval"))), "<formula>", "eval")


def names_with_handled_gaps(code: str, constants: dict[str, Any]) -> set[str]:
    """Find the names that the code fills or tests for gaps, or only passes through a branch of `ifelse`."""
    nodes = list(ast.walk(ast.parse(code, mode="eval")))
    handled, branches = [], []
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if isinstance(call.func, ast.Attribute) and call.func.attr in _GAP_HANDLERS:
            handled += [call.func.value, *call.args]
        elif isinstance(call.func, ast.Name):
            function = getattr(constants.get(call.func.id), "__name__", "")
            handled += call.args[:1] if function in _GAP_HANDLERS else []
            branches += call.args[1:] if function == "where" and call is nodes[1] else []
    elsewhere = {node.id for node in nodes if isinstance(node, ast.Name) and node not in branches}
    return {node.id for node in handled if isinstance(node, ast.Name)} | (
        {node.id for node in branches if isinstance(node, ast.Name)} - elsewhere
    )
