"""The quantification models. Every item is categorical, also when it is coded with numbers."""

from functools import cached_property

import numpy as np
import patsy

from mvformula.analyses.canonical.extension import extended
from mvformula.analyses.discriminant.groups import Grouping
from mvformula.analyses.discriminant.model import Classifier
from mvformula.analyses.discriminant.solver import fit_linear
from mvformula.analyses.manova.least_squares import fit_regression
from mvformula.analyses.quantification.items import check_items, refuse_cross_table
from mvformula.analyses.quantification.printout import Quant1Printout, Quant2Printout, Quant3Printout
from mvformula.analyses.quantification.results import Quant1Results, Quant2Results, Quant3Options, Quant3Results
from mvformula.analyses.quantification.solution import Quant1Solution, Quant2Solution, Quant3Solution, profiles
from mvformula.arrays import Floats, Foreign
from mvformula.data.checks.summaries import SummaryRowError
from mvformula.design.coding import Coding
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, FormulaError, listed
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework.model import Model, short_form
from mvformula.numerics.gathering import Block
from mvformula.numerics.principal import principal_axes

_FOR_CROSS_TABLES = "quant3 takes a row for each case; for a cross table, use ca(table)."


class Quant1(Model[Quant1Solution, Quant1Results]):
    """Hayashi's quantification I: score the categories of items so as to predict a number.

    Parameters
    ----------
    formula : str
        One numeric response, as in `"y ~ a + b"`.
    {common}

    Returns
    -------
    Quant1Results
        From `quant1(...)` or `Quant1(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> round(mv.quant1("pH ~ Contour + Depth + Block", mv.datasets.load("soils")).rsquared, 2)
    0.78
    """

    name = "quant1"
    results = Quant1Results
    printout = Quant1Printout

    def roles(self, formula: Formula) -> Roles:
        """Read every item as categories."""
        return Roles(factors=keys_of(formula.right))

    def check_data(self, rows: Rows) -> None:
        """Refuse anything but items and one numeric response."""
        check_items(self.design)
        self.design.require_numbers(self.design.formula.left, "The left side of quant1 (for groups, see quant2)")
        if len(self.left) > 1:
            raise FormulaError(f"quant1 has one response; got {listed(self.left.names)}. For several, see manova.")

    @cached_property
    def right(self) -> Coding:
        """A dummy for each category but an item's first."""
        return self.design.code(self.design.formula.right, patsy.Treatment)

    def solve(self, rows: Rows) -> Quant1Solution:
        """Fit by least squares."""
        moments = rows.moments(self.right + self.left, tested=True)
        return extended(fit_regression(moments, self.right, self.left), Quant1Solution)


class Quant2(Classifier[Quant2Solution, Quant2Results]):
    """Hayashi's quantification II: score the categories of items so as to separate known groups.

    Parameters
    ----------
    formula : str
        The grouping on the left, as in `"group ~ a + b"`.
    {common}
    priors : {"equal", "proportional"}, mapping or list
        As for `lda`.

    Returns
    -------
    Quant2Results
        From `quant2(...)` or `Quant2(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> mv.quant2("group ~ x1 + x2", mv.datasets.load("aoki")).correlation_ratio.round(3).tolist()
    [0.63]
    """

    name = "quant2"
    results = Quant2Results
    printout = Quant2Printout

    def roles(self, formula: Formula) -> Roles:
        """Read every variable as categories."""
        return Roles(factors=formula.variables)

    def check_data(self, rows: Rows) -> None:
        """Refuse bad items too."""
        check_items(self.design)
        super().check_data(rows)

    @cached_property
    def right(self) -> Coding:
        """A dummy for each category but an item's first."""
        return self.design.code(self.design.formula.right, patsy.Treatment)

    def _solve(self, rows: Rows, groups: Grouping, strict: bool) -> Quant2Solution:
        moments = rows.moments(self.left + self.right, tested=strict)
        return extended(fit_linear(moments, groups, self.right, strict), Quant2Solution)


class Quant3(Quant3Options, Model[Quant3Solution, Quant3Results]):
    """Hayashi's quantification III, or multiple correspondence analysis: place rows and categories together.

    Parameters
    ----------
    formula : str
        The items, as in `"~ a + b + c"`.
    {common}
    binary : bool
        The columns are ticks, 0 or 1, and only a tick is a category.
    supplementary : str, optional
        Categories and numbers to place without their entering the fit, as in `"age + C(region)"`.

    Returns
    -------
    Quant3Results
        From `quant3(...)` or `Quant3(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> len(mv.quant3("~ survived + sex + pclass", mv.datasets.load("titanic")).eigenvalues)
    4
    """

    name = "quant3"
    results = Quant3Results
    printout = Quant3Printout
    example = "~ a + b + c"
    has_left = False

    def covariates(self) -> str | None:
        """Return the supplementary variables."""
        return self.supplementary

    def roles(self, formula: Formula) -> Roles:
        """Read every item as categories, unless they are ticks, and let the supplementary variables have gaps."""
        items = keys_of(formula.right)
        return Roles(factors=() if self.binary else items, optional=set(keys_of(formula.covariates)) - set(items))

    def read(self, data: Foreign) -> Rows:
        """Name `ca` too where the data has margins, or stands in place of the formula."""
        try:
            return super().read(data)
        except SummaryRowError as error:
            raise DataError(f"{error} {_FOR_CROSS_TABLES}") from None
        except FormulaError as error:
            if isinstance(self.formula, str):
                raise
            raise FormulaError(f"{error} {_FOR_CROSS_TABLES}") from None

    def check_data(self, rows: Rows) -> None:
        """Refuse a cross table, bad items, ticks that are no numbers, and supplementary terms that have no place."""
        if any(len(term) > 1 for term in self.design.formula.covariates):
            raise FormulaError("supplementary takes single variables joined by '+'.")
        self.design.refuse_ids(self.design.formula.covariates)
        if not self.binary:
            refuse_cross_table(self.design)
        check_items(self.design)
        if self.binary:
            self.design.require_numbers(self.design.formula.right, "binary=True")

    @cached_property
    def right(self) -> Coding:
        """A column for every category."""
        return self.design.code(self.design.formula.right, "indicator")

    def solve(self, rows: Rows) -> Quant3Solution:
        """Find the principal axes of the profiles, each weighted by its ticks."""
        coding, names = self.right, self.right.names

        def weighted_profiles(block: Floats, weights: Floats | None) -> Block:
            block, ticks = profiles(block, names)
            return block, ticks if weights is None else ticks * weights

        if self.binary:
            moments = rows.moments_by(coding, (), weighted_profiles).get(())
        else:
            moments = rows.moments(coding).rescaled(1 / len(coding.pieces), len(coding.pieces))
        if moments is None or moments.is_constant.all() or not len(kept := np.flatnonzero(moments.mean > 1e-14)):
            raise DataError(f"All rows give the same answers to {listed(names, 4)}, so there is nothing to place.")
        return Quant3Solution(coding, kept, principal_axes(moments.select(kept), np.sqrt(moments.mean[kept]), ddof=0))


quant1 = short_form(Quant1)
quant2 = short_form(Quant2)
quant3 = short_form(Quant3)
