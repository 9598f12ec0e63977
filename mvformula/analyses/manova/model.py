"""The MANOVA model."""

from collections.abc import Mapping
from functools import cached_property

import patsy

from mvformula.analyses.canonical.extension import extended
from mvformula.analyses.manova.cells import resampling_strata
from mvformula.analyses.manova.layout import Layout
from mvformula.analyses.manova.least_squares import LinearFit, fit_regression
from mvformula.analyses.manova.printout import MANOVAPrintout
from mvformula.analyses.manova.results import MANOVAOptions, MANOVAResults
from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.formula.terms import Formula
from mvformula.framework.model import Model, short_form
from mvformula.inference.capabilities import Quantity


class MANOVA(MANOVAOptions, Model[MANOVASolution, MANOVAResults]):
    """Multivariate analysis of variance; with covariates, MANCOVA; with one response, ANOVA or ANCOVA.

    Parameters
    ----------
    formula : str
        Numeric responses on the left, as in `"y1 + y2 ~ a * b + x"`. Write `C(a)` for a factor coded with numbers.
    {common}
    typ : {2, 1, 3}
        The type of sums of squares. Type 1 takes terms by degree, then as written. Type 3 tests the
        hypotheses of SAS and SPSS, whatever the formula's contrasts, and also with empty cells.

    Returns
    -------
    MANOVAResults
        From `manova(...)` or `MANOVA(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.manova(". ~ species", mv.datasets.load("iris"))
    >>> res.mv_test()["value"].round(3).tolist()
    [0.023, 1.192, 32.477, 32.192]
    """

    name = "manova"
    results = MANOVAResults
    printout = MANOVAPrintout
    example = "y1 + y2 ~ a * b + x"
    traits = ("many_responses",)

    def roles(self, formula: Formula) -> Roles:
        """Read a boolean on the right as a factor."""
        return Roles(truths_are_levels=True)

    def check_data(self, rows: Rows) -> None:
        """Refuse a response that is categories."""
        rows.design.require_numbers(rows.design.formula.left, "The left side of manova")

    @cached_property
    def right(self) -> Coding:
        """The columns of the right side."""
        return self.design.code(self.design.formula.right, patsy.Sum if self.typ == 3 else None)

    def _regress(self, rows: Rows, tested: bool = False) -> LinearFit:
        return fit_regression(rows.moments(self.right + self.left, tested), self.right, self.left)

    def solve(self, rows: Rows) -> MANOVASolution:
        """Fit by least squares, and find how the factors lie."""
        fit = self._regress(rows, tested=True)
        return extended(fit, MANOVASolution, layout=Layout.of(rows, fit))

    def refit(self, rows: Rows, fitted: MANOVASolution) -> MANOVASolution:
        """Solve without a fold, keeping the layout of all the rows."""
        return extended(self._regress(rows), MANOVASolution, layout=fitted.layout)

    def resample(self, rows: Rows, fitted: MANOVASolution) -> Mapping[Quantity, Floats]:
        """Return the estimates on a resample, which need no layout."""
        return self._regress(rows).estimates()

    def resampled_groups(self, fitted: MANOVASolution) -> Ints | None:
        """Resample within the cells."""
        return resampling_strata(self.rows)


manova = short_form(MANOVA)
