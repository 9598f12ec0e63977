"""Which values the predictors take, and in which combinations: passes over the rows, in memory or on Dask."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mvformula.arrays import Array, Floats, Ints
from mvformula.design.rows import Rows
from mvformula.design.sample import Cell, Sample
from mvformula.formula.terms import Term, keys_of
from mvformula.records import record

_MOST_VALUES = 12
_FIRST_ROWS = 200


def filled_cells(rows: Rows, groups: Sequence[Term]) -> dict[Term, Counter[Cell]]:
    """Count the cases in each filled cell, for each group of variables. A cell is a tuple of codes or numbers."""

    def weigh(run: Sample, keys: Term) -> dict[Cell, float]:
        cells, values = np.zeros(len(run), dtype=np.int64), [run.values(key) for key in keys]
        for own in values:
            codes, points = pd.factorize(own)
            cells = pd.factorize(cells * len(points) + codes)[0]
        weights = np.bincount(cells, run.to_power(0).given_weights)
        examples = np.empty(len(weights), dtype=int)
        examples[cells] = np.arange(len(cells))
        return dict(zip(zip(*(own[examples].tolist() for own in values), strict=True), weights.tolist(), strict=True))

    totals: dict[Term, Counter[Cell]] = {keys: Counter() for keys in groups}
    wanted = list(totals)
    for found in rows.sample.each(lambda run: [weigh(run, keys) for keys in wanted]) if wanted else ():
        for total, cells in zip(totals.values(), found, strict=True):
            total.update(cells)
    return totals


def resampling_strata(rows: Rows) -> Ints | None:
    """Return each row's cell of the main effects, unless a cell is so small that it would hardly vary."""
    sample, design = rows.sample, rows.design
    factors = [key for key, *others in design.formula.right if design.columns[key].levels is not None and not others]
    cells = np.unique(list(map(sample.values, factors)), axis=1, return_inverse=True)[1].ravel() if factors else None
    return cells if cells is not None and np.bincount(cells, sample.weighting.counts).min() >= 5 else None


def few_values(rows: Rows, keys: Sequence[str]) -> dict[str, Floats]:
    """List the values of each numeric variable that has only a few."""

    def distinct(values: Array) -> Array:
        # The first rows settle it for a measurement.
        first = np.unique(values[:_FIRST_ROWS])
        return (first if len(first) > _MOST_VALUES else pd.unique(values.astype(float)))[: _MOST_VALUES + 1]

    numbers = [key for key in keys if (kind := rows.design.columns[key]).levels is None and kind.parts == ("",)]
    runs = rows.sample.each(lambda run: [distinct(run.values(key)) for key in numbers]) if numbers else []
    found = (np.unique(np.concatenate(parts)) for parts in zip(*runs, strict=True))
    return {key: values for key, values in zip(numbers, found, strict=True) if len(values) <= _MOST_VALUES}


@record
class CodedSlope:
    """The few whole values of a numeric predictor."""

    n_values: int
    lowest: int
    highest: int


def coded_slopes(rows: Rows) -> dict[str, CodedSlope]:
    """Find the numeric predictors that could be codes of groups."""
    variables = [rows.design.formula.variables[key] for key in keys_of(rows.design.formula.right)]
    # A column that also enters an expression, as in `x + I(x^2)`, is a number on purpose.
    computed = {name for each in variables if each.expression or each.mark for name in each.inputs}
    return {
        key: CodedSlope(len(values), int(values[0]), int(values[-1]))
        for key, values in few_values(
            rows, [each.key for each in variables if computed.isdisjoint(each.inputs)]
        ).items()
        if 2 < len(values) <= rows.nobs / 2 and np.all(values == np.round(values))
    }
