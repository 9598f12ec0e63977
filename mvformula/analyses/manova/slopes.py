"""The test that the covariates have the same slopes in all groups."""

import math
from dataclasses import field, replace
from typing import Literal

import numpy as np
import pandas as pd

from mvformula.analyses.manova.layout import Layout
from mvformula.analyses.manova.least_squares import fit_regression
from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Floats
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.errors import DataError
from mvformula.formula.terms import Formula, Term
from mvformula.inference.checks import Check, check_from_test, inapplicable
from mvformula.inference.tests import TEST_COLUMNS, wilks_tests
from mvformula.locale import Message, Wording, say
from mvformula.numerics.effects import added_effect
from mvformula.output.table import Table, table_of_tests
from mvformula.records import record

_MOST_QUICK_WORK = 5e9
"""Rows times squared columns: about half a second."""


@record
class EqualSlopes:
    """The row of a test table, or the `obstacle` to it."""

    row: Floats = field(default_factory=lambda: np.full(len(TEST_COLUMNS), np.nan))
    obstacle: Literal["nothing_to_add", "redundant", "no_error", "costly", "no_rows"] | None = None

    @property
    def test(self) -> pd.DataFrame:
        """The test table."""
        return pd.DataFrame([self.row], ["equal_slopes"], TEST_COLUMNS)

    @property
    def note(self) -> Wording:
        """Why there is no test, if there is none."""
        return self.check().note if self.obstacle else ""

    def table(self) -> Table:
        """Declare the table."""
        title = say("manova.slopes")
        if self.obstacle:
            return Table(title, self.test.iloc[:0], notes=[self.note], bare=self.test)
        table = table_of_tests(title, self.test, say("symbols.wilks"), [say("manova.slopes_note")])
        return replace(table, shows_index=False)

    def check(self) -> Check:
        """Make the row for `diagnostics`."""
        if self.obstacle == "costly":
            return Check("equal_slopes", note=say("manova.slopes_costly"))
        if self.obstacle:
            reason = say("checks.no_rows" if self.obstacle == "no_rows" else f"manova.no_slopes_{self.obstacle}")
            return inapplicable("equal_slopes", reason)
        return check_from_test("equal_slopes", self.test.iloc[0], say("manova.slopes_advice"))

    def sentences(self) -> list[Message]:
        """Report the test, if there is one."""
        test = self.test.iloc[0]
        said = say("manova.slopes_differ" if test["pvalue"] < 0.05 else "manova.slopes_alike", test=test)
        return [] if self.obstacle else [said]


def missing_products(formula: Formula, layout: Layout) -> list[Term]:
    """List the products of a factor term with a covariate that the formula lacks."""
    factors = [term for term in formula.right if set(term) <= set(layout.sizes)]
    numbers = dict.fromkeys(tuple(key for key in term if key not in layout.sizes) for term in formula.right)
    present = set(map(frozenset, formula.right))
    products = {frozenset(term + own): term + own for term in factors for own in numbers if own}
    return [product for keys, product in products.items() if keys not in present]


def compare_slopes(rows: Rows, fit: MANOVASolution, quickly: bool = False) -> EqualSlopes:
    """Add the missing products, and test them together by Wilks' lambda."""
    design = rows.design
    if not (products := missing_products(design.formula, fit.layout)):
        return EqualSlopes(obstacle="nothing_to_add")
    sizes = {key: fit.layout.sizes.get(key) or len(design.columns[key].parts) for key in fit.keys}
    width = len(fit.coding) + sum(math.prod(sizes[key] for key in term) for term in products)
    if quickly and max(design.counts.used, 10 * width) * width**2 > _MOST_QUICK_WORK:
        return EqualSlopes(obstacle="costly")
    new = set(map(frozenset, products))
    pieces = design.code([*design.formula.right, *products]).pieces
    predictors = fit.predictors + Coding(tuple(piece for piece in pieces if frozenset(piece.keys) in new))
    moments = rows.moments(predictors + fit.responses, tested=True)
    try:
        wider = fit_regression(moments, predictors, fit.responses)
    except DataError:
        return EqualSlopes(obstacle="no_error")
    base, added = np.split(wider.x, [np.searchsorted(wider.x, len(fit.predictors))])
    if not len(added):
        return EqualSlopes(obstacle="redundant")
    effect = added_effect(wider.moments, base, added, wider.y)
    degrees = effect.yardstick.degrees(effect.directions, wider.moments.root[:, wider.y])
    return EqualSlopes(wilks_tests([0], effect.log_wilks, degrees).to_numpy()[0].copy())
