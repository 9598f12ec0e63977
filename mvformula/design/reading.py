"""One pass over one table, or one partition of it: read the variables, and choose the rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign
from mvformula.data import checks
from mvformula.data.columns import Column, factor_of
from mvformula.data.source import Source
from mvformula.design.evaluation import Evaluation, complete, declare_levels, settle_levels
from mvformula.design.sample import marked
from mvformula.design.weight_scale import WeightScale, WeightSums, WeightType, read_weights
from mvformula.errors import DataError, listed
from mvformula.formula.expression import Expression, Lesson, Probe
from mvformula.formula.terms import Formula, keys_of
from mvformula.records import record


@dataclass(frozen=True)
class Roles:
    """How an analysis wants its variables read.

    Attributes
    ----------
    factors : collection of str
        The variables that are categories even if they hold numbers.
    optional : collection of str
        The variables whose missing values do not cost a row; with `needs_one`, unless the row lacks them all.
    truths_are_levels : bool
        Whether a boolean on the right is a factor, rather than 0 and 1.
    scores_ordered : bool
        Whether ordered categories on the right are numbers, from 1 over their declared levels.
    keeping : str
        The options under which the analysis would keep incomplete rows, for a message.
    scored : collection of str
        The variables whose ordered categories are numbers, where those are not the right side.
    """

    factors: Collection[str] = ()
    optional: Collection[str] = ()
    needs_one: bool = False
    truths_are_levels: bool = False
    scores_ordered: bool = False
    keeping: str = ""
    scored: Collection[str] = ()


@dataclass(frozen=True)
class Request:
    """What to read. `weights` is their name in the table, and a partition is told the whole table's `weight_scale`."""

    formula: Formula
    roles: Roles = Roles()
    weights: str | None = None
    missing: Literal["drop", "raise", "pairwise", "em"] = "drop"
    weight_type: WeightType | None = None
    weight_scale: WeightScale | None = None


@record
class RowCounts:
    """How many rows there are, how many are complete and used, their `weight`, and each column's missing cells.

    `partial` counts the incomplete rows that have a weight and some variable of the right side.
    """

    length: int = 0
    complete: int = 0
    used: int = 0
    weight: float = 0.0
    gaps: dict[str, int] = field(default_factory=dict)
    partial: int = 0

    def __add__(self, other: "RowCounts") -> "RowCounts":
        gaps = {name: self.gaps.get(name, 0) + other.gaps.get(name, 0) for name in self.gaps | other.gaps}
        return RowCounts(
            self.length + other.length,
            self.complete + other.complete,
            self.used + other.used,
            self.weight + other.weight,
            gaps,
            self.partial + other.partial,
        )

    def under(self, weight_scale: WeightScale) -> "RowCounts":
        """Return the counts once the weights are scaled, when their sum is the number of cases."""
        return replace(self, weight=float(self.used)) if weight_scale.kind == "sampling" else self

    def check(self, request: Request) -> None:
        """Refuse missing values if they are not to be dropped, and a table with no row left."""
        counts = sorted(self.gaps.items(), key=lambda pair: -pair[1])
        where = ", ".join(f"'{name}' ({count:,} of {self.length:,} rows)" for name, count in counts[:8])
        where += f" and {len(counts) - 8:,} more" if counts[8:] else ""
        if request.missing == "raise" and counts:
            raise DataError(f"Values are missing in {where}. Fill them in, or pass missing='drop'.")
        if counts and not self.complete:
            keep = f", or keep incomplete rows with {request.roles.keeping}" if request.roles.keeping else ""
            raise DataError(f"No row is complete: values are missing in {where}. Leave out the emptiest columns{keep}.")
        if not self.used:
            raise DataError("Every weight is zero, so no row counts." if self.length else "The data has no rows.")


def judge(request: Request, parts: Sequence[checks.Evidence]) -> None:
    """Check that the table is rows of cases."""
    checks.judge(parts, {each.key: each.inputs for each in request.formula.variables.values() if each.expression})


Learn = Callable[[str, Expression, list[Foreign], np.ndarray, bool], Lesson]
"""Has a variable's expression learn from weighted rows."""


def _learn(_: str, expression: Expression, inputs: list[Foreign], weights: np.ndarray, as_factor: bool) -> Lesson:
    return expression.learn(inputs, weights, as_factor)


def _count_partial(formula: Formula, gaps: dict[str, np.ndarray], dropped: np.ndarray) -> int:
    """Count the dropped rows that have some variable of the right side. `gaps` are those of inputs and expressions."""
    empty = dropped.copy()
    for key in keys_of(formula.right):
        if not empty.any():
            break
        variable = formula.variables[key]
        empty &= ~complete([gaps[name] for name in (variable.label, *variable.inputs) if name in gaps], len(empty))
    return int(np.count_nonzero(dropped) - np.count_nonzero(empty))


class Reading:
    """The variables of one table, and the `rows` that a fit can use."""

    def __init__(self, request: Request, source: Source, learn: Learn = _learn) -> None:
        self.request, variables, roles = request, request.formula.variables, request.roles
        self.learned: dict[str, Expression] = {}
        self.probes: dict[str, Probe] = {}
        evaluation = Evaluation(source, variables, roles.factors)
        self.columns, length = evaluation.columns, evaluation.length
        optional = frozenset(() if request.missing == "raise" else roles.optional)
        gaps = evaluation.gaps(key for key in variables if key not in optional)
        weights = None
        if request.weights is not None:
            weights = read_weights(request.weights, source)
            gaps |= {request.weights: unknown} if (unknown := np.isnan(weights)).any() else {}

        def compute(
            key: str, expression: Expression, inputs: list[Foreign], rows: np.ndarray, as_factor: bool
        ) -> Column:
            if not len(rows):
                return Column(np.empty(0))
            own = np.ones(len(rows)) if weights is None else weight_scale.for_transforms(weights[rows])
            self.learned[key], column, probe = learn(key, expression, inputs, own, as_factor)
            self.probes |= {key: probe} if probe else {}
            return column

        # An expression may leave gaps of its own, and what the others learn must not see those rows.
        may_lack = {variables[key].label for key in optional}
        for last_round in (False, True):
            whole = complete(gaps.values(), length)
            rows = whole if weights is None else whole & (weights > 0)
            self.sums = WeightSums() if weights is None else WeightSums.of(weights, rows)
            weight_scale = request.weight_scale or self.sums.scale(request.weight_type)
            made = {label: gap for label, gap in evaluation.compute(rows, compute).items() if label not in may_lack}
            if not made:
                break
            if last_round:
                raise DataError(f"{listed(made)} depends on other rows and loses some. Compute it as a column first.")
            gaps |= made
        right = keys_of(request.formula.right)
        lacking = [own for key in right if (own := self.columns[key].gaps) is not None]
        if roles.needs_one and len(lacking) == len(right):
            rows, whole = (marks & ~np.all(lacking, axis=0) for marks in (rows, whole))
            self.sums = WeightSums() if weights is None else WeightSums.of(weights, rows)
        for key in keys_of(request.formula.right) if roles.truths_are_levels else ():
            if self.columns[key].boolean:
                self.columns[key] = factor_of(self.columns[key])
        for key in keys_of(request.formula.right) if roles.scores_ordered else roles.scored:
            mark = variables[key].mark
            if self.columns[key].levels is not None and (mark.ordered if mark else self.columns[key].ordered):
                self.columns[key] = declare_levels(variables[key], self.columns[key], rows).scored()
        self.rows, self.weights, used = rows, weights, int(np.count_nonzero(rows))
        with np.errstate(over="ignore"):
            total = float(used if weights is None else weights[marked(rows)].sum())
        counts = {name: int(gap.sum()) for name, gap in gaps.items()}
        dropped = ~whole if weights is None else ~whole & (weights > 0)
        partial = _count_partial(request.formula, gaps, dropped) if gaps and not roles.needs_one else 0
        self.counts = RowCounts(length, int(np.count_nonzero(whole)), used, total, counts, partial)
        self.as_read = evaluation.as_read()

    def settled(self, key: str) -> tuple[Column, pd.Index]:
        """Return a factor with the levels of the rows in use, and the levels that only other rows have."""
        column = self.columns[key]
        settled = settle_levels(self.request.formula.variables[key], column, self.rows)
        assert column.levels is not None and settled.levels is not None
        if self.counts.used == self.counts.length:
            return settled, column.levels[:0]
        seen = column.levels[np.unique(column.values[~self.rows & (column.values >= 0)])]
        return settled, seen[~seen.isin(settled.levels)]
