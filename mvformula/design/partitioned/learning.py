"""Learn a design from a Dask frame: its rows, its levels and its transforms, with no column ever collected.

Each pass reads every partition as a table of its own. One that meets a transform which is not yet learned sends
back a few weighted points in place of its column; the transform learns from all of those, and the pass repeats.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign, Label
from mvformula.data import checks
from mvformula.data.checks.captions import label_columns
from mvformula.data.columns import Column, ColumnType
from mvformula.data.levels import are_codes, level_key, sort_key
from mvformula.data.source import Source
from mvformula.design.partitioned.schedule import on_partitions, used_columns
from mvformula.design.reading import Reading, Request, RowCounts, judge
from mvformula.design.weight_scale import WeightSums
from mvformula.design.weights import Weights
from mvformula.errors import DataError, NotApplicableError, TooLargeError, listed, quote
from mvformula.formula.expression import Expression, Lesson, Unlearned
from mvformula.formula.terms import Formula
from mvformula.formula.transforms import LEARNERS, Learner, poly

MOST_LEVELS = 20_000
_MOST_DISTINCT = 10_000
_NODES = 12


@dataclass(frozen=True)
class _Digest:
    """A transform's call, with weighted points in place of its column."""

    learner: Learner
    points: np.ndarray
    weights: np.ndarray
    args: tuple[Foreign, ...]
    options: dict[str, Foreign]


@dataclass
class _Report:
    """What one partition has to say. Variables go by key."""

    counts: RowCounts = field(default_factory=RowCounts)
    sums: WeightSums = field(default_factory=WeightSums)
    digests: dict[str, _Digest] = field(default_factory=dict)
    columns: dict[str, ColumnType] = field(default_factory=dict)
    declared: dict[str, list[Label]] = field(default_factory=dict)
    lost: dict[str, pd.Index] = field(default_factory=dict)
    orders: dict[str, Mapping[int, pd.Index]] = field(default_factory=dict)
    evidence: checks.Evidence | None = None


def learn_design(
    request: Request, source: Source
) -> tuple[Formula, RowCounts, WeightSums, dict[str, ColumnType], dict[str, pd.Index]]:
    """Return the formula as learned, the rows' counts and weights, each variable's type, and its unused levels."""
    variables = request.formula.variables
    names = {name for variable in variables.values() for name in variable.inputs} | {request.weights or ""} - {""}
    for name in names:
        source.read(name)
    # A text column may label a row of totals.
    types = source.frame.dtypes.iloc[label_columns(source.frame)]
    frame = used_columns(source, [*names, *(str(name) for name, dtype in types.items() if dtype.kind in "OU")])
    expressions = {key: variable.expression for key, variable in variables.items() if variable.expression}
    while True:
        reports: list[_Report] = on_partitions(frame, partial(_report, request, frame.npartitions))
        if codes := _codes_read_as_numbers(reports):
            request = replace(request, roles=replace(request.roles, factors=(*request.roles.factors, *codes)))
            continue
        pending = {key for report in reports for key in report.digests}
        sums = sum((report.sums for report in reports), WeightSums())
        if not pending:
            break
        if request.weights is not None and request.weight_scale is None:
            # No partition knows the kind or the scale of the weights, which a transform must.
            request = replace(request, weight_scale=sums.scale(request.weight_type))
            continue
        for key in pending:
            digests = [report.digests[key] for report in reports if key in report.digests]
            points, weights = (
                np.concatenate([each.points for each in digests]),
                np.concatenate([each.weights for each in digests]),
            )
            first = digests[0]
            expressions[key] = expressions[key].taught(first.learner, weights, points, *first.args, **first.options)
        request = replace(request, formula=request.formula.with_expressions(expressions))
    counts = sum((report.counts for report in reports), RowCounts())
    judge(request, [report.evidence for report in reports if report.evidence])
    counts.check(request)
    for report in reports:
        for key, orders in report.orders.items():
            expressions[key] = replace(expressions[key], orders={**expressions[key].orders, **orders})
    columns = {key: _merged(variable.label, key, reports) for key, variable in variables.items()}
    lost = {
        key: pd.Index(
            list(
                dict.fromkeys(
                    level for report in reports for level in report.lost.get(key, ()) if level not in column.levels
                )
            )
        )
        for key, column in columns.items()
        if column.levels is not None
    }
    return request.formula.with_expressions(expressions), counts, sums, columns, lost


def _codes_read_as_numbers(reports: list[_Report]) -> set[str]:
    """Find the columns of codes, such as postal ones, of which some partition has none with a leading zero."""
    numbers = {key for report in reports for key, column in report.columns.items() if column.levels is None}
    return {key for report in reports for key in numbers if are_codes(report.declared.get(key, ()))}


def _report(request: Request, parts: int, partition: pd.DataFrame) -> _Report:
    report = _Report()

    def learn(key: str, expression: Expression, inputs: list[Foreign], weights: np.ndarray, as_factor: bool) -> Lesson:
        try:
            return expression.learn(inputs, weights, as_factor, taught=True)
        except Unlearned as call:
            report.digests[key] = _digest(expression.label, call, weights)
            return Lesson(expression, Column(np.zeros(len(weights))), None)

    reading = Reading(request, Source(partition), learn)
    report.counts, report.orders = reading.counts, {key: each.orders for key, each in reading.learned.items()}
    report.sums = reading.sums
    report.evidence = checks.examine(partition, reading.as_read, reading.rows, parts)
    if not report.counts.used:
        report.digests.clear()
    for key, column in reading.columns.items():
        if not len(partition) or (column.gaps is not None and column.gaps.all()):
            continue
        if column.levels is not None:
            mark = request.formula.variables[key].mark
            if len(column.levels) > MOST_LEVELS:
                raise TooLargeError(
                    f"'{request.formula.variables[key].label}' has over {MOST_LEVELS:,} levels. If it is an "
                    "ID, leave it out."
                )
            report.declared[key] = list(column.levels if mark is None or mark.levels is None else mark.levels)
            column, report.lost[key] = reading.settled(key)
        report.columns[key] = column.type
    return report


def _digest(label: str, call: Unlearned, weights: np.ndarray) -> _Digest:
    """Condense a column into its distinct values, or into as few points as teach the transform the same."""
    x, *args = call.arguments
    if np.ndim(x) != 1 or any(np.shape(other)[:1] == (len(x),) and isinstance(other, pd.Series) for other in args):
        raise NotApplicableError(f"On Dask, the transforms in '{label}' take one column each.")
    x = np.asarray(x, dtype=float)
    x, weights = x[~np.isnan(x)], weights[~np.isnan(x)]
    by_moments = call.learner in LEARNERS
    points, which = np.unique(x, return_inverse=True)
    masses = np.bincount(which, weights if by_moments or Weights(weights).are_whole else None).astype(float)
    if len(points) > _MOST_DISTINCT:
        degree: Foreign = call.options.get("degree", (args or [1])[0])
        if by_moments and (call.learner is not poly or degree < _NODES):
            points, masses = _quadrature(points, masses)
        elif "knots" in call.options and "constraints" not in call.options:
            points, masses = points[[0, -1]], np.ones(2)
        else:
            raise NotApplicableError(
                f"'{label}' would need its whole column in memory. On Dask, a spline needs knots= and no "
                f"constraints=, and poly a degree under {_NODES}."
            )
    return _Digest(call.learner, points, masses, tuple(args), call.options)


def _quadrature(points: np.ndarray, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Gauss's nodes and weights, which have the same first 23 moments (Golub and Welsch, 1969)."""
    origin = np.average(points, weights=masses)
    basis = [np.sqrt(masses / masses.sum())]
    for _ in range(_NODES - 1):
        vector, known = (points - origin) * basis[-1], np.array(basis)
        for _ in range(2):
            vector -= known @ vector @ known
        basis.append(vector / np.linalg.norm(vector))
    nodes, vectors = np.linalg.eigh(np.array(basis) * (points - origin) @ np.transpose(basis))
    return nodes + origin, vectors[0] ** 2 * masses.sum()


def _merged(label: str, key: str, reports: list[_Report]) -> ColumnType:
    """Give a variable the levels of all partitions: sorted, unless they came in an order of their own."""
    parts = [report.columns[key] for report in reports if key in report.columns] or [ColumnType()]
    factors = [part for part in parts if part.levels is not None]
    if not factors:
        return replace(parts[0], boolean=all(part.boolean for part in parts))
    if len(factors) < len(parts):
        raise DataError(
            f"'{label}' is numbers in some partitions and text in others ({listed(factors[0].levels, 3)}). Correct "  # type: ignore[arg-type]
            f"those cells; or if the values are categories, write C({quote(label)})."
        )
    present = {level_key(level): level for part in factors for level in part.levels.tolist()}  # type: ignore[union-attr]
    declared = [[level_key(level) for level in report.declared[key]] for report in reports if key in report.declared]
    order = sorted(present, key=sort_key)
    if any(keys != sorted(keys, key=sort_key) for keys in declared):
        order = list(
            dict.fromkeys(each for keys in sorted(declared, key=len, reverse=True) for each in keys if each in present)
        )
    return replace(factors[0], levels=pd.Index([present[each] for each in order], tupleize_cols=False))
