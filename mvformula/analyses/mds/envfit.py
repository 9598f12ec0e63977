"""Fit variables to a map, each over the points that have it: numbers as arrows, and factors as centroids."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mvformula.analyses.mds.beside import Beside, cells_of
from mvformula.analyses.mds.relations import Relation
from mvformula.arrays import Bools, Floats, Ints
from mvformula.data.labels import text_of
from mvformula.design.design import Design
from mvformula.design.rows import Rows
from mvformula.design.weights import Weights
from mvformula.errors import FormulaError, NotApplicableError, TooLargeError
from mvformula.formula.terms import Term
from mvformula.inference.resampling.shuffles import ShuffleTally
from mvformula.locale.names import TIMES
from mvformula.numerics.roundoff import is_constant


@dataclass
class Fitted:
    """One variable on a map.

    Attributes
    ----------
    values : ndarray
        Its numbers or its codes, with NaN for a gap.
    centroids : dict or None
        The position of each level of a factor.
    obstacle : str
        Why it has no test: it is `"constant"`, `"fixed"` within strata, `"circular"`, or its cases are `"uncountable"`.
    """

    name: str
    values: Floats
    centroids: dict[str, list[float]] | None = None
    obstacle: str = ""
    direction: Floats = field(default_factory=lambda: np.full(1, np.nan))
    rsquared: float = np.nan
    pvalue: float = np.nan
    tally: ShuffleTally | None = None

    @property
    def known(self) -> Bools:
        """Which points have a value."""
        return ~np.isnan(self.values)


def fit_all(
    beside: Beside, read: Rows, of_map: Design | None, n: int, seed: int | None, strata: Ints | None
) -> list[Fitted]:
    """Fit and test each variable. Numbers with the same gaps share their shuffles."""
    variables, batches = list(_variables(beside, read, of_map)), dict[object, list[Fitted]]()
    for each in variables:
        known = each.known
        if known.sum() < 2 or is_constant(each.values):
            each.obstacle = "constant"
            continue
        if strata is not None and not each.obstacle and _is_fixed(each.values[known], strata[known]):
            each.obstacle = "fixed"
        batches.setdefault(each.name if each.centroids else (known.tobytes(), each.obstacle), []).append(each)
    for batch in batches.values():
        _fit(beside, batch, n, seed, strata)
    return variables


def _fit(beside: Beside, batch: list[Fitted], n: int, seed: int | None, strata: Ints | None) -> None:
    known, whole = batch[0].known, beside.weighting
    weights, values = whole.values[known], np.column_stack([each.values[known] for each in batch])
    weighting = Weights(weights, None if whole.sampling is None else weights)
    relation = Relation(beside.points.to_numpy()[known], weighting, values[:, 0] if batch[0].centroids else values)
    for each, rsquared in zip(batch, relation.rsquared, strict=True):
        each.rsquared = rsquared
    for each, direction in () if relation.is_factor else zip(batch, relation.directions, strict=True):
        each.direction = direction
    if not n or batch[0].obstacle:
        return
    try:
        cases = relation.cases()
    except (NotApplicableError, TooLargeError):
        # The arrows stand without a test.
        if np.all(weighting.counts == 1):
            raise
        for each in batch:
            each.obstacle = "uncountable"
    else:
        pvalues, tally = relation.test(cases, n, seed, None if strata is None else strata[known])
        for each, pvalue in zip(batch, pvalues, strict=True):
            each.pvalue, each.tally = pvalue, tally


def _variables(beside: Beside, read: Rows, of_map: Design | None) -> Iterator[Fitted]:
    design, formula = read.design, read.design.formula
    shared = _shared_inputs(beside, read, of_map)

    def factors_in(term: Term) -> int:
        return sum(design.columns[key].levels is not None for key in term)

    coding = design.code([term for term in formula.right if not factors_in(term)])
    numbers = read.sample.matrix(coding)
    for term in formula.right:
        name = ":".join(formula.variables[key].label for key in term)
        obstacle = "circular" * any(shared.intersection(formula.variables[key].inputs) for key in term)
        if not factors_in(term):
            yield from (Fitted(coding.names[k], numbers[:, k], None, obstacle) for k in coding.terms[term])
        elif factors_in(term) == len(term):
            codes, levels = cells_of(read, term)
            names = [TIMES.join(map(text_of, level)) if len(term) > 1 else text_of(level) for level in levels]
            centroids = dict(zip(names, beside.centres(codes).tolist(), strict=True))
            yield Fitted(name, np.where(codes < 0, np.nan, codes), centroids, obstacle)
        else:
            raise FormulaError(f"'{name}' mixes numbers and categories, so it has neither an arrow nor centroids.")


def _shared_inputs(beside: Beside, read: Rows, of_map: Design | None) -> set[str]:
    """Find the columns that made the map: those of its names, unless its own table shows them to be others."""
    used = {name for variable in of_map.formula.variables.values() for name in variable.inputs} if of_map else set()
    shared, own = used & read.inputs, beside.own
    if not own.are_present:
        return shared
    ours, theirs = own.source, read.source

    def is_same(name: str) -> bool:
        if not (ours.find(name) and theirs.find(name)):
            return True
        first, second = ours.peek(str(ours.find(name))), theirs.peek(str(theirs.find(name)))
        if not (isinstance(first, pd.Series) and isinstance(second, pd.Series)):
            return True
        first = first.iloc[own.sample.rows].set_axis(second.index)
        return first.equals(second) or all(map(_is_same_cell, first, second))

    return set(filter(is_same, shared))


def _is_same_cell(first: object, second: object) -> bool:
    """Compare two copies of a cell, which may have been stored in other types, rounded, or blanked."""
    texts = text_of(first), text_of(second)
    try:
        return bool(np.isclose(float(texts[0]), float(texts[1]), rtol=1e-3, atol=0))
    except ValueError:
        return texts[0] == texts[1] or "" in texts


def _is_fixed(values: Floats, strata: Ints) -> bool:
    """Say whether no shuffle within the strata could change the values."""
    by_stratum = pd.Series(values).groupby(strata)
    return bool(is_constant(np.array([by_stratum.min(), by_stratum.max()])).all())
