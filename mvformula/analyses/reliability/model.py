"""The model of `reliability`."""

from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

from mvformula.analyses.reliability.keying import Keying, marks_of
from mvformula.analyses.reliability.options import ReliabilityOptions
from mvformula.analyses.reliability.printout import ReliabilityPrintout
from mvformula.analyses.reliability.results import ReliabilityResults
from mvformula.analyses.reliability.solution import ReliabilitySolution
from mvformula.arrays import Floats, Foreign
from mvformula.caller import uses_caller, warn
from mvformula.design.estimators import is_repaired, resampled_like
from mvformula.design.rows import Rows
from mvformula.errors import DataError, DataWarning, FormulaError, listed, too_few_rows
from mvformula.formula.terms import keys_of
from mvformula.framework import answers
from mvformula.framework.estimation import MomentModel
from mvformula.framework.estimation_notes import estimation_facts
from mvformula.framework.model import short_form
from mvformula.framework.single import refuse_products
from mvformula.inference.capabilities import Quantity
from mvformula.numerics.moments import Moments
from mvformula.output.summary import Fact


class Reliability(ReliabilityOptions, MomentModel[ReliabilitySolution, ReliabilityResults]):
    """The reliability of a scale: Cronbach's alpha, McDonald's omega, the item statistics, and scale scores.

    Parameters
    ----------
    formula : str
        The items, as in `"~ a + b + c"` or `"~ cols('Q2_*')"`: numbers, or ordered categories, scored from 1 over their
        declared levels.
    {common}
    {moments}
    reverse : str or list of str
        The items to score as lowest + highest − x. Nothing else is reversed; an item that runs against the rest is
        named in a warning, in the summary and in the report.
    limits : (float, float), optional
        The lowest and the highest possible answer; a value outside them is an error. By default they are the extremes
        of all the items' answers. Ordered categories use their declared ends.
    level : float
        The coverage of alpha's interval.

    Returns
    -------
    ReliabilityResults
        From `reliability(...)` or `Reliability(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.reliability("~ cols('A?')", mv.datasets.load("bfi"), reverse="A1")
    >>> round(res.alpha, 3), round(res.omega, 3)
    (0.704, 0.712)
    """

    name = "reliability"
    results = ReliabilityResults
    printout = ReliabilityPrintout
    example = "~ a + b + c"
    has_left = False
    takes_covariance = True

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Keep the names and the limits as plain tuples, whatever held them."""
        limits = None if self.limits is None else tuple(map(float, self.limits))
        return super().stand_ins(rows) | {"reverse": tuple(self.names_to_reverse), "limits": limits}

    def check_data(self, rows: Rows) -> None:
        """Refuse products, categories in no known order, a single item, and a name to reverse that is no item's."""
        refuse_products(rows.design, self.name)
        answers.refuse_unordered(rows.design, self.name)
        answers.refuse_guessed_scales(rows)
        if len(keys_of(rows.design.formula.right)) < 2:
            raise FormulaError(f"A scale needs two items or more, as in '{self.example}'; got '{self.formula}'.")
        rows.refuse_extremes(self.right.keys)
        marks_of(self.names_to_reverse, self.right)

    def solve(self, rows: Rows) -> ReliabilitySolution:
        """Gather the items' moments."""
        return self.solution_of(rows.moments(self.right))

    def solution_of(self, moments: Moments, keying: Keying | None = None) -> ReliabilitySolution:
        """Make a scale of items that have these moments, unless an item or their sum is constant."""
        if moments.cases <= 1:
            raise too_few_rows(moments.cases, "cannot vary. Reliability needs two.")
        if moments.is_constant.any():
            constant = listed(self.right.labels(np.flatnonzero(moments.is_constant)))
            raise DataError(
                f"Every row gives the same answer to {constant}, and an item that does not vary has no correlation "
                "with the others. Leave it out."
            )
        keying = keying or Keying.of(self.rows, self.right, self.names_to_reverse, self.limits)
        found = ReliabilitySolution(self.right, moments, keying, is_repaired(self.design, moments))
        if np.isnan(found.alpha):
            raise DataError(
                "The items add up to the same total in every row, as ranks, shares, or an item and its mirror image "
                "do. A total that does not vary has no reliability. Check the items, and reverse=."
            )
        return found

    @uses_caller
    def fit(self) -> ReliabilityResults:
        """Fit the model, and warn of items that run against the rest, since they spoil alpha and the scores alike."""
        results = super().fit()
        if against := results.against:
            mended = [name for name in self.right.names if (name in against) != (name in results.reversed)]
            advice = f"pass reverse={mended}" if len(mended) <= 20 else "see the fit's `against`, and reverse="
            warn(
                f"{listed(against)} {'run' if against[1:] else 'runs'} against the other items, as they are scored. "
                f"Check the wording; to turn that around, {advice}.",
                DataWarning,
            )
        return results

    def resample(self, rows: Rows, fitted: ReliabilitySolution) -> Mapping[Quantity, Floats]:
        """Keep the fit's keying, and start from its factor."""
        moments = resampled_like(rows, fitted.moments).moments(self.right)
        found = fitted.estimates(self.solution_of(moments, fitted.keying))
        if any(np.isnan(values).any() for values in found.values()):
            raise DataError("some items were left with a constant sum; there are too few rows")
        return found

    def resample_facts(self, fitted: ReliabilitySolution) -> Iterable[Fact]:
        """State the estimator."""
        return estimation_facts(self.design, fitted.moments, self.cor)

    def changed(self, formula: str | None = None, **options: Foreign) -> Self:
        """Let an item that leaves the formula leave `reverse` too."""
        if formula is None or "reverse" in options:
            return super().changed(formula, **options)
        names = self.right.labels(np.flatnonzero(marks_of(self.names_to_reverse, self.right)))
        model = super().changed(formula, reverse=(), **options)
        return model.with_options(reverse=tuple(name for name in names if name in model.right.names))


reliability = short_form(Reliability)
