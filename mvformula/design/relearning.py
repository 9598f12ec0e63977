"""Have a formula's transforms learn again, from the rows that a fold leaves."""

import ast

import numpy as np

from mvformula.arrays import Floats
from mvformula.data.columns import Column
from mvformula.data.source import Source
from mvformula.design.design import Design
from mvformula.design.replay import replay
from mvformula.design.sample import Sample
from mvformula.errors import DataError, FormulaError
from mvformula.formula.expression import Expression
from mvformula.formula.terms import Formula, keys_of
from mvformula.formula.transforms import LEARNERS


def learning(formula: Formula) -> dict[str, Expression]:
    """Return the predictors that learned from the rows. A response keeps its scale, on which all folds are scored."""
    expressions = {key: formula.variables[key].expression for key in keys_of(formula.right)}
    return {key: each for key, each in expressions.items() if each and each.learned and each.is_row_wise}


def span_is_fixed(formula: Formula) -> bool:
    """Say whether the terms span the same space, with a constant, whichever rows their transforms learn from."""
    terms = {frozenset(), *map(frozenset, formula.right)}
    return all(
        _is_affine(expression) and all(term - {key} in terms for term in terms)
        for key, expression in learning(formula).items()
    )


def _is_affine(expression: Expression) -> bool:
    """Say whether it is one call of `scale`, `poly` or their kin, around something that learns nothing."""
    call = ast.parse(expression.code.strip(), mode="eval").body
    if len(expression.learned) > 1 or not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        return False
    return any(expression.constants.get(call.func.id) is learner for learner in LEARNERS)


def relearned(design: Design, source: Source, sample: Sample, kept: Floats) -> Sample:
    """Return the sample, with its predictors as they are when learned from the weight `kept` of each row."""
    if not (expressions := learning(design.formula)):
        return sample
    wanted, weights = np.zeros(len(sample.table_index), bool), np.zeros(len(sample.table_index))
    # As in a fit, sampling weights sum to their effective number.
    wanted[sample.rows], weights[sample.rows] = (
        True,
        kept * (1 if sample.cases_weigh_alike else kept.sum() / (kept @ kept)),
    )
    columns: dict[str, Column] = {}
    for key, expression in expressions.items():
        try:
            variables = {key: design.formula.variables[key]}
            columns |= replay(source, variables, design.columns, [key], wanted, teaching=weights).columns
        except FormulaError as error:
            # Too few values are left to scale, or for the degree. The refit sets aside the columns that this empties.
            if not _is_affine(expression):
                raise DataError(str(error)) from error
    return sample.with_columns(columns)
