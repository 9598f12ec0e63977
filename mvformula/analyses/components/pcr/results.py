"""The Results of principal component regression."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from mvformula.analyses.components.model import PCA
from mvformula.analyses.components.pca import PCAResults
from mvformula.analyses.components.pcr.options import PCROptions
from mvformula.analyses.components.pcr.solution import PCRSolution
from mvformula.analyses.components.retention import Count
from mvformula.analyses.components.solution import PCASolution
from mvformula.arrays import Floats
from mvformula.design.sample import Sample
from mvformula.errors import DataError, OptionError
from mvformula.formula.terms import Formula, Term
from mvformula.framework.abilities import Predicting
from mvformula.framework.findings import finding, restore_findings
from mvformula.inference.tests import make_tests, ratio_tests
from mvformula.numerics.degrees import Hypothesis

FOLDS = 10
# In rows times columns times the fewer of the two, which is what a decomposition costs.
_MOST_WORK_VALIDATED = 2e7


class PCRResults(Predicting[PCROptions, PCRSolution]):
    """A fitted principal component regression.

    Plots: `"fit"` (`response=`, `color=` a column) and `"coefficients"`.
    """

    main_estimates = ("params", "std_params")

    @cached_property
    def x_pca(self) -> PCAResults:
        """The components of the predictors, on the same rows."""
        # To pca, "cv" is another rule.
        ncomp = self.solution.x.retention.count if self.options.ncomp == "cv" else self.options.ncomp
        return self._pca(self.solution.x, self.design.formula.right, ncomp)

    @cached_property
    def y_pca(self) -> PCAResults:
        """The components of the responses, on the same rows."""
        return self._pca(self.solution.y, self.design.formula.left, self.options.y_ncomp)

    def _pca(self, side: PCASolution, terms: list[Term], ncomp: Count) -> PCAResults:
        formula = Formula([], terms, [], self.design.formula.variables)
        options = {name: getattr(self.options, name) for name in ("weights", "weight_type", "missing", "scale", "seed")}
        options |= {"formula": f"~ {formula.write(terms)}", "ncomp": ncomp}
        fit = PCA.assembled(self.rows.under(self.design.with_formula(formula)), options).present(side)
        if not self.rows.are_present:
            restore_findings(fit, {"flagged": self.flagged if side is self.solution.x else self.y_flagged})
        return fit

    @finding
    def y_flagged(self) -> pd.DataFrame:
        """What the report of `y_pca` must own up to. That of `x_pca` is the fit's own."""
        return self.y_pca.flagged if self.rows.are_present else self.flagged.iloc[:0]

    @finding
    def held_out_rsquared(self) -> Floats | None:
        """Each response's 10-fold R², unless the table is too large to refit for a summary, or too small."""
        rows, columns = self.design.counts.used, len(self.solution.x.coding) + len(self.solution.y.coding)
        is_costly = self.rows.are_partitioned or rows * columns * min(rows, columns) > _MOST_WORK_VALIDATED
        if not self.rows.are_present or is_costly or self.nobs < FOLDS:
            return None
        validator, moments = self.validator, self.solution.y.axes.moments
        try:
            folds = list(validator.folds(validator.deal(FOLDS, self.options.seed)))
        except (DataError, OptionError):  # A fold may leave a column constant, or too few components.
            return None
        errors = sum(fold.weights @ fold.losses for fold in folds) / sum(fold.weights.sum() for fold in folds)
        return np.asarray(1 - errors * moments.weight / moments.norms**2)

    @property
    def std_params(self) -> pd.DataFrame:
        """The slopes between standardised variables, a column per response."""
        return pd.DataFrame(self.solution.std_params, self.solution.x.coding.names, self.solution.y.coding.names)

    @property
    def params(self) -> pd.DataFrame:
        """The equations in the original units, `Intercept` first, a column per response."""
        fit = self.solution
        return pd.DataFrame(fit.params, ["Intercept", *fit.x.coding.names], fit.y.coding.names)

    @property
    def rsquared(self) -> pd.Series:
        """1 − SSE / SST of each response."""
        fit = self.solution
        errors = ((fit.responses - fit.components @ fit.slopes) ** 2).sum(axis=0)
        return pd.Series(1 - errors / (fit.responses**2).sum(axis=0), fit.y.coding.names, name="rsquared")

    @property
    def resid(self) -> pd.DataFrame:
        """The responses less their predictions, in the fitted rows."""
        return self._residuals()

    def _regressed(self) -> tuple[pd.Index, Floats, Floats, Floats]:
        """Return the scaled responses or their components: names, root, and explained and residual squares."""
        fit = self.solution
        names, targets = fit.outcome.names, fit.responses
        if self.options.y_ncomp is not None:
            names, targets = "y " + fit.y.dimensions, targets @ fit.y.basis
        fitted = fit.components @ fit.regress(targets)
        return names, targets, (fitted**2).sum(axis=0), np.maximum(((targets - fitted) ** 2).sum(axis=0), 1e-200)

    @property
    def regression(self) -> pd.DataFrame:
        """Each response, or response component, on the predictors' components; standardised, unless `scale=False`.

        The columns are `coef`, `std_err`, `statistic` (t), `pvalue` and the `rsquared` that the component adds.
        """
        fit, (names, targets, explained, residual) = self.solution, self._regressed()
        spread, yardstick = (fit.components**2).sum(axis=0), fit.yardstick(fit.x.retention.count)
        coef, df = fit.regress(targets).T, yardstick.df_of_errors(yardstick.basis)
        error = np.maximum(yardstick.errors(fit.components / spread, targets).T, 1e-100)
        columns = {"coef": coef, "std_err": error, "statistic": coef / error}
        columns["pvalue"] = 2 * special.stdtr(df, -np.abs(coef / error))
        columns["rsquared"] = coef**2 * spread / (explained + residual)[:, None]
        index = pd.MultiIndex.from_product([names, fit.x.dimensions], names=["response", "component"])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)

    @property
    def tests(self) -> pd.DataFrame:
        """The F test of each regression; `value` is its R²."""
        names, targets, explained, residual = self._regressed()
        yardstick = self.solution.yardstick(self.solution.x.retention.count)
        degrees = Hypothesis(yardstick, yardstick.basis, targets).by_response()
        return ratio_tests(names, explained / (explained + residual), explained / residual, degrees)

    def dropped_tests(self) -> pd.DataFrame:
        """Test whether the dropped components would add to each R²; NaN if there are none, or too few rows."""
        axes, k = self.solution.x.axes, self.solution.x.retention.count
        names, targets, explained, residual = self._regressed()
        extra, df = len(axes.eigenvalues) - k, self.nobs - 1 - len(axes.eigenvalues)
        if not extra or df <= 0:
            return make_tests(names, np.nan, np.nan, extra, df)
        yardstick = self.solution.yardstick(len(axes.eigenvalues))
        gain = ((yardstick.basis[:, k:].T @ targets) ** 2).sum(axis=0)
        degrees = Hypothesis(yardstick, yardstick.basis[:, k:], targets).by_response()
        return ratio_tests(names, gain / (explained + residual), gain / np.maximum(residual - gain, 1e-200), degrees)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        return [*super()._per_row(sample), sample.frame(self.solution.x.scores(sample), self.solution.x.dimensions)]
