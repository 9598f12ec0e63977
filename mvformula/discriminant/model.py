"""The discriminant models."""

import copy
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import patsy

from mvformula.base.model import Model, short_form
from mvformula.discriminant.groups import Groups
from mvformula.discriminant.linear import fit_linear
from mvformula.discriminant.results import LDAResults
from mvformula.formula.terms import Formula, keys_of


@dataclass(eq=False, repr=False)
class LDA(Model[LDAResults]):
    """Linear discriminant analysis: the combinations of predictors that best separate known groups.

    Parameters
    ----------
    formula : str
        The grouping on the left, even if it is coded with numbers, as in `"group ~ height + C(region)"`.
    {common}
    priors : {"equal", "proportional"} or mapping
        Equal as in SPSS and SAS, proportional as in R's MASS, or a value for each group. They move the
        classification only, never the canonical functions.

    Returns
    -------
    LDAResults
        From `lda(...)` or `LDA(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.lda("species ~ .", mv.datasets.load("iris"))
    >>> res.hit_rate
    0.98
    """

    _: KW_ONLY
    priors: Any = "equal"

    example = "group ~ a + b"

    def _factors(self, formula: Formula) -> Collection[str]:
        return keys_of(formula.left)

    def _code(self) -> None:
        design = self.design
        self.groups = Groups.of(design)
        self.prior_values = self.groups.priors(self.priors)
        self.priors = copy.copy(self.priors)
        self.left = design.code(design.formula.left, patsy.Treatment)
        self.right = design.code(design.formula.right)

    @property
    def endog(self) -> np.ndarray:
        """The group of each row in use."""
        return self.groups.levels.take(self.design.sample.values(self.groups.key)).to_numpy()

    @property
    def endog_names(self) -> list[str]:
        """The name of the grouping."""
        return [self.groups.levels.name]

    def fit(self) -> LDAResults:
        """Fit the model and return its Results."""
        moments = self.design.moments(self.left + self.right)
        return LDAResults(self, moments, fit_linear(moments, self.right, self.groups, self.groups.counts))


lda = short_form(LDA, "lda")
