"""The models of principal components and of common factors."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np

from mvformula.analyses.components.factor import FactorResults
from mvformula.analyses.components.options import FactorOptions, LoadingsOptions, PCAOptions
from mvformula.analyses.components.pca import PCAResults
from mvformula.analyses.components.printout import FactorPrintout, PCAPrintout
from mvformula.analyses.components.retention import Retention, retain
from mvformula.analyses.components.rotation import Rotation
from mvformula.analyses.components.solution import FactorSolution, LoadingsSolution, PCASolution
from mvformula.arrays import Floats
from mvformula.design.coding import Coding
from mvformula.design.estimators import is_repaired, resampled_like
from mvformula.design.refusals import check_scalable, check_square
from mvformula.design.rows import Rows
from mvformula.errors import DataError, FormulaError, OptionError, listed
from mvformula.framework import answers
from mvformula.framework.estimation import MomentModel
from mvformula.framework.estimation_notes import estimation_facts
from mvformula.framework.model import R, short_form
from mvformula.inference.capabilities import Quantity
from mvformula.numerics.extraction import Extraction, degrees_of_freedom, extract
from mvformula.numerics.principal import PrincipalAxes, principal_axes
from mvformula.numerics.qr import explaining, orthogonalise
from mvformula.output.summary import Fact

S = TypeVar("S", bound=LoadingsSolution)

MOST_FACTOR_VARIABLES = 2_000


class _LoadingsModel(LoadingsOptions, MomentModel[S, R]):
    example = "~ a + b + c"
    has_left = False
    takes_covariance = True

    def covariates(self) -> str | None:
        """Return the supplementary variables."""
        return self.supplementary

    def check_data(self, rows: Rows) -> None:
        """Refuse categories in no known order, and supplementary terms that cannot be placed."""
        answers.refuse_unordered(
            rows.design, "Factor analysis", indicators=isinstance(self, PCAOptions), supplementary=True
        )
        answers.refuse_guessed_scales(rows)
        if (terms := rows.design.formula.covariates) and (not rows.are_present or max(map(len, terms)) > 1):
            raise FormulaError("supplementary takes single variables joined by '+', and needs the rows.")

    @cached_property
    def right(self) -> Coding:
        """The variables, with an indicator for each level of a factor."""
        return self.design.code(self.design.formula.right, "indicator")

    def solve(self, rows: Rows, near: S | None = None) -> S:
        """Find the best solution, or the one next to `near`."""
        raise NotImplementedError

    def resample(self, rows: Rows, fitted: S) -> Mapping[Quantity, Floats]:
        """Keep the fit's number of dimensions, and start from its solution: one start, and the same optimum."""
        return self.solve(resampled_like(rows, fitted.axes.moments), fitted).estimates()

    def resample_facts(self, fitted: S) -> Iterable[Fact]:
        """State the estimator."""
        return estimation_facts(self.design, fitted.axes.moments, self.cor)


class PCA(PCAOptions, _LoadingsModel[PCASolution, PCAResults]):
    """Principal component analysis: a few uncorrelated combinations that hold most of the variance.

    Parameters
    ----------
    formula : str
        The variables, as in `"~ . - species"`. Ordered categories are scored from 1 over their declared levels.
        Other categories must be written `C(x)`, which gives one indicator per level.
    {common}
    {moments}
    scale : bool
        Analyse correlations; otherwise covariances.
    ncomp : int, float or {"kaiser", "broken_stick", "parallel", "cv"}, optional
        How many components to keep: a count, a share of the variance, or a rule. All by default.
    ddof : {1, 0}
        Variances divide by n − 1, as R's `prcomp`, or by n, as `princomp`.
    rotation : str, optional
        As for `PCAResults.rotate`.
    supplementary : str, optional
        Variables and groups to show without their entering the fit, as in `"age + species"`.
    seed : int or None
        For parallel analysis and cross-validation.

    Returns
    -------
    PCAResults
        From `pca(...)` or `PCA(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> mv.pca("~ . - species", mv.datasets.load("iris"), ncomp=0.9).ncomp
    2
    """

    name = "pca"
    results = PCAResults
    printout = PCAPrintout

    def solve(self, rows: Rows, near: PCASolution | None = None) -> PCASolution:
        """Decompose the correlations or covariances, keep some components, and rotate those."""
        moments = rows.moments(self.right)
        if self.scale or moments.is_constant.all() or moments.cases <= 1:
            check_scalable(moments, self.right, ", or pass scale=False" * self.scale)
        axes = principal_axes(moments, self.scale, self.ddof)
        if near and not self.rotation and is_repaired(self.design, moments):
            # A repair takes the last components' variance. To leave such resamples out would bias the intervals.
            axes = axes.padded(near.retention.count)
        kept = retain("ncomp", near.retention.count if near else self.ncomp, axes, rows, self.right, self.seed)
        found = PCASolution.of(self.right, axes, kept)
        return found.rotated(self.rotation, near) if self.rotation else found


class Factor(FactorOptions, _LoadingsModel[FactorSolution, FactorResults]):
    """Exploratory factor analysis: a few common factors that explain the correlations.

    Parameters
    ----------
    formula : str
        The variables, as in `"~ . - age"`: numbers, or ordered categories, scored from 1 over their declared levels.
    {common}
    {moments}
    nfactors : int, optional
        By parallel analysis, if it is not given.
    method : {"ml", "pa", "minres"}
        Maximum likelihood, iterated principal axes, or minimum residual.
    rotation : str or None
        As for `FactorResults.rotate`.
    scoring : {"regression", "bartlett", "anderson-rubin"}
        How factor scores are estimated.
    supplementary : str, optional
        Variables and groups to show without their entering the fit.
    seed : int or None
        For parallel analysis.

    Returns
    -------
    FactorResults
        From `factor(...)` or `Factor(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> mv.factor("~ . - gender - education - age", mv.datasets.load("bfi")).nfactors
    5
    """

    name = "factor"
    results = FactorResults
    printout = FactorPrintout

    def solve(self, rows: Rows, near: FactorSolution | None = None) -> FactorSolution:
        """Extract the factors, and rotate them."""
        check_square(self.right, MOST_FACTOR_VARIABLES)
        axes = self._axes(rows)
        kept, root = near.retention if near else self._retain(axes, rows), axes.loadings(len(self.right))
        correlations = root @ root.T
        found = extract(correlations, kept.count, self.method, near.extraction if near else None)
        rotation, weights = Rotation(None, np.eye(kept.count)), self._score_weights(found, correlations, axes)
        unrotated = FactorSolution(self.right, axes, kept, rotation, found, weights, self.scoring == "anderson-rubin")
        return unrotated.rotated(self.rotation, near)

    def _score_weights(self, found: Extraction, correlations: Floats, axes: PrincipalAxes) -> Floats:
        """Regression scores are closest to the factors, and Bartlett's unbiased."""
        if self.scoring == "regression":
            # A repaired matrix has no inverse. Under maximum likelihood, the fitted one gives the same weights.
            is_singular = is_repaired(self.design, axes.moments)
            return np.linalg.solve(found.fitted() if is_singular else correlations, found.loadings)
        weighted = found.loadings / found.uniqueness[:, None]
        return weighted @ np.linalg.pinv(found.loadings.T @ weighted) if self.scoring == "bartlett" else weighted

    def _axes(self, rows: Rows) -> PrincipalAxes:
        moments, p = rows.moments(self.right), len(self.right)
        if moments.cases <= p:
            raise DataError(
                f"Too few rows: n = {moments.cases:g} (the sum of the frequencies, if any) for {p} variables. Factor "
                "analysis needs more rows than variables; pca does not."
            )
        check_scalable(moments, self.right)
        coding, kept = self.right, orthogonalise(moments, np.arange(p)).kept
        # Which of them to drop changes the factors, so the choice is the user's. A repair leaves any matrix singular.
        for column in () if is_repaired(self.design, moments) else np.setdiff1d(np.arange(p), kept):
            names = listed(coding.labels([*explaining(moments, kept[kept < column], column), column]))
            raise DataError(f"The correlations are singular: each of {names} follows from the others. Remove one.")
        return principal_axes(moments, scale=True)

    def _retain(self, axes: PrincipalAxes, rows: Rows) -> Retention:
        p = len(self.right)
        most = sum(degrees_of_freedom(p, count) >= 0 for count in range(1, p))
        if not most:
            raise DataError(f"Factor analysis needs three variables; there are {p}.")
        if self.nfactors is None:
            kept = retain("nfactors", "parallel", axes, rows, self.right, self.seed)
            return kept if kept.count <= most else Retention(most, "most")
        if self.nfactors > most:
            raise OptionError(
                f"nfactors={self.nfactors} is more than {p} variables allow: the model would have more "
                f"parameters than there are correlations. Ask for at most {most}, or add variables."
            )
        return Retention(int(self.nfactors), "asked")


pca = short_form(PCA)
factor = short_form(Factor)
