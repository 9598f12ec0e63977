"""The quantification models. Every item is categorical, also when it is coded with numbers."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass

import numpy as np
import patsy

from mvformula.base.model import Model, short_form
from mvformula.common.principal import principal_axes
from mvformula.discriminant.model import Classifier
from mvformula.errors import DataError, FormulaError, check_choice, listed
from mvformula.formula.terms import Formula, keys_of
from mvformula.numerics.gathering import Block
from mvformula.quantification.first import Quant1Results
from mvformula.quantification.items import check_items
from mvformula.quantification.second import Quant2Results
from mvformula.quantification.third import Quant3Results, profiles
from mvformula.regression.fit import fit_regression


@dataclass(eq=False, repr=False)
class Quant1(Model[Quant1Results]):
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

    def _factors(self, formula: Formula) -> Collection[str]:
        return keys_of(formula.right)

    def _code(self) -> None:
        design = self.design
        check_items(design)
        design.require_numbers(design.formula.left, "The left side of quant1 (for groups, see quant2)")
        self.left, self.right = design.code(design.formula.left), design.code(design.formula.right, patsy.Treatment)
        if len(self.left) > 1:
            raise FormulaError(f"quant1 has one response; got {listed(self.left.names)}. For several, see manova.")

    def fit(self) -> Quant1Results:
        """Fit the model and return its Results."""
        return Quant1Results(self, fit_regression(self.design.moments(self.right + self.left), self.right, self.left))


@dataclass(eq=False, repr=False)
class Quant2(Classifier[Quant2Results]):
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

    contrast = patsy.Treatment

    def _factors(self, formula: Formula) -> Collection[str]:
        return formula.variables

    def _code(self) -> None:
        check_items(self.design)
        super()._code()

    def fit(self) -> Quant2Results:
        """Fit the model and return its Results."""
        return Quant2Results(self, *self.linear_parts())


@dataclass(eq=False, repr=False)
class Quant3(Model[Quant3Results]):
    """Hayashi's quantification III, or multiple correspondence analysis: place rows and categories together.

    Parameters
    ----------
    formula : str
        The items, as in `"~ a + b + c"`.
    {common}
    binary : bool
        The columns are ticks, 0 or 1, and only a tick is a category.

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

    _: KW_ONLY
    binary: bool = False

    example = "~ a + b + c"
    has_left = False

    def _check_options(self) -> None:
        check_choice("binary", self.binary, (True, False))

    def _factors(self, formula: Formula) -> Collection[str]:
        return () if self.binary else formula.variables

    def _code(self) -> None:
        design = self.design
        check_items(design)
        if self.binary:
            design.require_numbers(design.formula.right, "binary=True")
        self.left, self.right = design.code([]), design.code(design.formula.right, "indicator")

    def fit(self) -> Quant3Results:
        """Fit the model and return its Results."""
        names = self.right.names

        def weighted_profiles(block: np.ndarray, weights: np.ndarray | None) -> Block:
            block, ticks = profiles(block, names)
            return block, ticks if weights is None else ticks * weights

        if self.binary:
            moments = self.design.moments(self.right, prepare=weighted_profiles)
        else:
            moments = self.design.moments(self.right).rescaled(1 / len(self.right.pieces), len(self.right.pieces))
        kept = np.flatnonzero(moments.mean > 1e-14)
        if not len(kept) or moments.is_constant.all():
            raise DataError(f"All rows give the same answers to {listed(names, 4)}, so there is nothing to place.")
        return Quant3Results(self, principal_axes(moments.select(kept), np.sqrt(moments.mean[kept]), ddof=0), kept)


quant1 = short_form(Quant1, "quant1")
quant2 = short_form(Quant2, "quant2")
quant3 = short_form(Quant3, "quant3")
