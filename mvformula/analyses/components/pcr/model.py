"""The model of principal component regression."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from mvformula.analyses.components.pcr.options import PCROptions
from mvformula.analyses.components.pcr.printout import PCRPrintout
from mvformula.analyses.components.pcr.results import PCRResults
from mvformula.analyses.components.pcr.solution import PCRSolution
from mvformula.analyses.components.retention import most_predictive, retain
from mvformula.analyses.components.solution import PCASolution
from mvformula.arrays import Floats
from mvformula.design.coding import Coding
from mvformula.design.reading import Roles
from mvformula.design.refusals import check_scalable
from mvformula.design.rows import Rows
from mvformula.errors import DataError
from mvformula.formula.terms import Formula
from mvformula.framework import answers
from mvformula.framework.model import Model, short_form
from mvformula.inference.capabilities import Quantity
from mvformula.numerics.principal import principal_axes


class PCR(PCROptions, Model[PCRSolution, PCRResults]):
    """Principal component regression: responses on the first components of the predictors.

    Parameters
    ----------
    formula : str
        Numeric responses on the left, as in `"y1 + y2 ~ x1 + x2 + x3"`. Ordered predictors are scored, as in `pca`;
        other categories get one indicator per level.
    {common}
    ncomp : int, float or str, optional
        The predictors' components to keep, as for `pca`. But `"cv"` keeps those that predict best.
    y_ncomp : int, float or str, optional
        Regress this many of the responses' components, in place of the responses themselves.
    scale : bool
        Standardise the predictors and the responses; otherwise only centre them.
    seed : int or None
        For the rules that are random.

    Returns
    -------
    PCRResults
        From `pcr(...)` or `PCR(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> mv.pcr("sr ~ .", mv.datasets.load("savings"), ncomp=2).rsquared.round(2).tolist()
    [0.23]
    """

    name = "pcr"
    results = PCRResults
    printout = PCRPrintout
    example = "y1 + y2 ~ x1 + x2 + x3"
    traits = ("many_responses",)

    def roles(self, formula: Formula) -> Roles:
        """Score ordered predictors."""
        return Roles(scores_ordered=True)

    def check_data(self, rows: Rows) -> None:
        """Refuse categorical responses, and scales in no known order."""
        rows.design.require_numbers(rows.design.formula.left, "The left side of pcr")
        answers.refuse_guessed_scales(rows)

    @cached_property
    def right(self) -> Coding:
        """The predictors, with an indicator for each level of a factor."""
        return self.design.code(self.design.formula.right, "indicator")

    def solve(self, rows: Rows, like: PCRSolution | None = None) -> PCRSolution:
        """Find the components of both sides; with `like`, as many as it has."""
        ncomp = like.x.retention.count if like else self.ncomp
        y_ncomp = like.y.retention.count if like and self.y_ncomp else self.y_ncomp
        tested = rows.moments(both := self.right + self.left, tested=like is None)
        moments = replace(tested, squared=None)
        of_x, of_y = (moments.select(own) for own in np.split(np.arange(len(both)), [len(self.right)]))
        if self.scale or of_x.is_constant.all():
            check_scalable(of_x, self.right)
        check_scalable(of_y, self.left)
        x, y = principal_axes(of_x, self.scale), principal_axes(of_y, self.scale)
        y_kept = retain("y_ncomp", y_ncomp, y, rows, self.left, self.seed)
        if ncomp == "cv":
            kept = most_predictive(x, y, rows, both, self.seed)
        else:
            kept = retain("ncomp", ncomp, x, rows, self.right, self.seed)
        if moments.cases <= kept.count + 1:
            raise DataError(
                f"Too few rows: {kept.count} components would fit n = {moments.cases:g} rows exactly. Lower ncomp."
            )
        return PCRSolution(PCASolution.of(self.right, x, kept), PCASolution.of(self.left, y, y_kept), tested.squared)

    def resample(self, rows: Rows, fitted: PCRSolution) -> Mapping[Quantity, Floats]:
        """Keep the fit's numbers of components."""
        return self.solve(rows, fitted).estimates()


pcr = short_form(PCR)
