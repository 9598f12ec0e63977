"""The model of `corr`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from mvformula.analyses.corr.printout import CorrPrintout
from mvformula.analyses.corr.results import CorrOptions, CorrResults
from mvformula.analyses.corr.solution import CorrSolution
from mvformula.arrays import Floats
from mvformula.design.ordinal import design_effects
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, FormulaError, too_few_rows
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework import answers
from mvformula.framework.estimation import blaming_gaps
from mvformula.framework.model import Model, short_form
from mvformula.framework.single import refuse_products
from mvformula.inference.capabilities import Quantity
from mvformula.locale import say
from mvformula.output.summary import Fact


class Corr(CorrOptions, Model[CorrSolution, CorrResults]):
    """The correlation of each pair of variables, with its test and interval.

    Parameters
    ----------
    formula : str
        The variables, as in `"~ a + b + c"`: numbers, or ordered categories, scored from 1 over their declared levels.
    {common}
    method : {"pearson", "spearman", "polychoric"}
        Correlate the values, their ranks, or the normal variables that underlie ordinal items: those that are ordered,
        boolean, or whole numbers with at most 10 values. With any of them, `missing="pairwise"` takes each correlation
        from the rows that have both variables. With the first, `missing="em"` estimates them by maximum likelihood.
    level : float
        The coverage of the intervals.

    Returns
    -------
    CorrResults
        From `corr(...)` or `Corr(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.corr("~ sepal_length + petal_length", mv.datasets.load("iris"))
    >>> res.pairs[["estimate", "lower", "upper"]].round(3).to_numpy().tolist()
    [[0.872, 0.827, 0.906]]
    """

    name = "corr"
    results = CorrResults
    printout = CorrPrintout
    example = "~ a + b + c"
    has_left = False
    takes_covariance = True

    def roles(self, formula: Formula) -> Roles:
        """Score ordered answers. Where gaps are kept, a row needs only one known value."""
        keys = keys_of(formula.right)
        if len(keys) < 2:
            raise FormulaError(f"corr needs two variables or more, as in '{self.example}'; got '{self.formula}'.")
        keeps_gaps = self.estimator.keeps_gaps
        optional = keys if keeps_gaps else ()
        return Roles(optional=optional, needs_one=keeps_gaps, scores_ordered=True, keeping=self.estimator.keeping)

    def check_data(self, rows: Rows) -> None:
        """Refuse products, categories in no known order, and a single row."""
        refuse_products(rows.design, self.name)
        answers.refuse_unordered(rows.design, self.name)
        answers.refuse_guessed_scales(rows)
        rows.refuse_extremes(self.right.keys)
        if rows.nobs <= 1:
            with blaming_gaps(rows.design, self.estimator):
                raise too_few_rows(rows.nobs, "cannot vary. A correlation needs two, and its test three.")

    def solve(self, rows: Rows) -> CorrSolution:
        """Correlate the variables."""
        found = self.estimator.correlations(rows, self.right, tested=True)
        if found.latent and found.effects is not None:
            found = replace(found, effects=design_effects(rows.sample, self.right, found.latent, found.mean))
        return CorrSolution(self.right, found, self.method == "spearman")

    def resample(self, rows: Rows, fitted: CorrSolution) -> Mapping[Quantity, Floats]:
        """Keep the fit's items, and refuse a resample in which a pair no longer varies."""
        estimator = replace(self.estimator, ordinal=fitted.latent.ordinal if fitted.latent else None)
        found = estimator.correlations(rows, self.right)
        if np.any(np.isnan(found.matrix) > np.isnan(fitted.found.matrix)):
            raise DataError("a variable was left with one value; leave out those that hardly vary")
        return fitted.estimates(found)

    def resample_facts(self, fitted: CorrSolution) -> Iterable[Fact]:
        """State the kind of correlation."""
        return [(say("corr.method"), say(f"corr.method_{fitted.method}"))]


corr = short_form(Corr)
