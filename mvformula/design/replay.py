"""Evaluate a fit's variables on new rows, as they were on the fitted ones."""

from collections.abc import Collection, Mapping
from typing import Literal

import numpy as np

from mvformula.arrays import Foreign
from mvformula.data.columns import Column, ColumnType
from mvformula.data.source import Source
from mvformula.design.evaluation import Evaluation, complete
from mvformula.design.sample import Sample, marked
from mvformula.errors import DataError, listed
from mvformula.formula.expression import Expression
from mvformula.formula.variables import Variable

Unseen = Literal["error", "missing"]


class AbsentVariableError(DataError):
    """New rows lack a variable of the fit."""


def replay(
    source: Source,
    variables: Mapping[str, Variable],
    fitted: Mapping[str, ColumnType],
    optional: Collection[str],
    wanted: np.ndarray | None = None,
    unseen: Unseen = "error",
    teaching: np.ndarray | None = None,
) -> Sample:
    """Read the new rows. In an `optional` variable a gap costs no row; with `unseen="missing"` a new level is a gap.

    With `teaching`, a weight for each row, the transforms first learn again from the rows that have any.
    """
    factors = [key for key in variables if fitted[key].levels is not None or fitted[key].scale is not None]
    evaluation = Evaluation(source, variables, factors)
    required = [key for key in variables if key not in optional]
    rows = complete([*evaluation.gaps(required).values(), *([] if wanted is None else [~wanted])], evaluation.length)

    def compute(key: str, expression: Expression, inputs: list[Foreign], rows: np.ndarray, as_factor: bool) -> Column:
        if teaching is not None:
            return expression.relearn(inputs, teaching[rows], as_factor)
        if len(rows):
            return expression.replay(inputs, len(rows), as_factor)
        return (fitted[key] if fitted[key].scale is None else ColumnType(fitted[key].scale)).empty()

    evaluation.compute(rows, compute)
    rows &= complete(evaluation.gaps(required).values(), evaluation.length)
    columns = {
        key: _like(fitted[key], evaluation.columns[key], variable.label, rows, unseen)
        for key, variable in variables.items()
    }
    rows &= complete([gaps for key in required if (gaps := columns[key].gaps) is not None], evaluation.length)
    return Sample(columns, source.frame.index, marked(rows), padded=True)


def _like(fitted: ColumnType, column: Column, label: str, rows: np.ndarray, unseen: Unseen) -> Column:
    levels = fitted.levels if fitted.scale is None else fitted.scale
    if levels is not None:
        column, unknown = column.matched(levels, rows)
        if len(unknown) and unseen == "error":
            raise DataError(
                f"'{label}' has levels that the fit never saw: {listed(unknown)}. It knows "
                f"{listed(levels)}. Recode those rows, or set them to NaN; a tree takes unseen='missing'."
            )
        return column if fitted.scale is None else column.scored()
    if column.levels is not None:
        raise DataError(f"'{label}' was numbers in the fit, but is now categories: {listed(column.levels, 3)}.")
    if column.parts != fitted.parts:
        raise DataError(f"'{label}' must have the columns that it had in the fit, {listed(fitted.parts)}.")
    return column


def source_of(new: Foreign, names: set[str]) -> Source:
    """Find each name among the new columns, and never among the caller's variables."""
    matrices = {}
    if isinstance(new, dict):
        matrices = {name: value for name, value in new.items() if np.ndim(value) == 2}
        new = {name: value for name, value in new.items() if name not in matrices} or None
    source = Source.of(new)
    for name, value in matrices.items():
        source.adopt(name, value)
    for name in sorted(names):
        found = source.find(name)
        if found is None:
            raise AbsentVariableError(f"The new rows lack a variable of the fit. {source.describe_absence(name)}")
        if found != name:
            source.vectors[name] = source.read(found)
    return source
