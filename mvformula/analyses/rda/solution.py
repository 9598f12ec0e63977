"""A fitted redundancy analysis, as plain data."""

from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.cancorr.solution import Sides
from mvformula.analyses.distance.amounts import TableTransform
from mvformula.analyses.rda.responses import Responses
from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.sample import Sample
from mvformula.errors import DataError, listed, too_few_rows
from mvformula.inference.capabilities import Quantity, numbered
from mvformula.locale import say
from mvformula.numerics.canonical import axes_of, correlations, signs, without_dust
from mvformula.numerics.moments import Moments
from mvformula.numerics.qr import QRFactor, factorise, orthogonalise, partial_out
from mvformula.records import record

_LOADINGS = Quantity("loadings", say("rda.loadings"), "bounded", True, rows="response")
_ARROWS = Quantity("arrows", say("rda.arrows"), "bounded", True)
_MOST_AXES_RESAMPLED = 3


@record
class RDASolution:
    """The regression of the responses on the covariates and the predictors, and the principal axes of what those add.

    Attributes
    ----------
    moments : Moments
        Of the covariates, the predictors and the transformed responses.
    covariates, predictors : ndarray
        The columns that were not set aside.
    eigenvalues, loadings : ndarray
        The variance of each constrained axis, and its direction among the responses.
    """

    columns: Sides
    moments: Moments
    transform: TableTransform | None
    is_scaled: bool
    covariates: Ints
    predictors: Ints
    eigenvalues: Floats
    loadings: Floats

    @classmethod
    def of(cls, columns: Sides, moments: Moments, transform: TableTransform | None, is_scaled: bool) -> "RDASolution":
        """Find the axes. Only the right side is judged for rank, so there may be more responses than rows."""
        z, x, y = columns.positions
        factor = orthogonalise(moments, z, x)
        given, added = factor.kept[factor.kept < len(z)], factor.kept[factor.kept >= len(z)]
        _check(columns, moments, given, added)
        assert moments.noise is not None
        units = _multipliers(moments, y, is_scaled)
        basis = moments.root[:, factor.kept] @ factor.inverse[:, len(given) :]
        axes = axes_of(basis.T @ moments.root[:, y] * units)
        lengths, loadings = np.sqrt(axes.eigenvalues), axes.response_weights
        real = lengths > np.maximum((moments.noise[y] * units) @ np.abs(loadings), 1e-13 * lengths[0])
        if not real.any():
            raise DataError("The predictors explain none of the responses' variance at all, so there is no axis.")
        loadings = without_dust(loadings[:, real] * signs(loadings[:, real]), 1)
        eigenvalues = axes.eigenvalues[real] / moments.divisor()
        solution = cls(columns, moments, transform, is_scaled, given, added, eigenvalues, loadings)
        vars(solution)["factor"] = factor
        return solution

    @property
    def dimensions(self) -> pd.Index:
        """The constrained axes."""
        return numbered("RDA", len(self.eigenvalues))

    @property
    def keys(self) -> list[str]:
        """The variables that a prediction needs."""
        return self.columns.needed_for("x").keys

    @property
    def outcome(self) -> Responses:
        """The left side."""
        return Responses(self.columns.y, np.arange(len(self.columns.y)), self.transform, self.is_scaled)

    @cached_property
    def factor(self) -> QRFactor:
        """That of the covariates and then the predictors."""
        return factorise(self.moments, np.concatenate([self.covariates, self.predictors]))

    @cached_property
    def basis(self) -> Floats:
        """An orthonormal root of the same. Tests are directions in it."""
        return self.moments.root[:, self.factor.kept] @ self.factor.inverse

    @property
    def means(self) -> Floats:
        """Those of the responses."""
        return self.moments.mean[self.columns.positions[2]]

    @cached_property
    def multipliers(self) -> Floats:
        """What each centred response is multiplied by: 1, or 1 over its SD; but 0 for a constant."""
        return _multipliers(self.moments, self.columns.positions[2], self.is_scaled)

    @cached_property
    def root(self) -> Floats:
        """A root of the covariances of the responses, as they are analysed."""
        return np.asarray(
            self.moments.root[:, self.columns.positions[2]] * self.multipliers / self.moments.divisor() ** 0.5
        )

    @cached_property
    def effects(self) -> Floats:
        """The part of that root along each column of the basis."""
        return self.basis.T @ self.root

    @property
    def df_resid(self) -> float:
        """The residual degrees of freedom."""
        return max(self.moments.cases - 1 - len(self.factor.kept), 0)

    @cached_property
    def partition(self) -> Floats:
        """The conditioned, the constrained and the residual variance."""
        residual = ((self.root - self.basis @ self.effects) ** 2).sum()
        given, added = (np.sum(part**2) for part in np.split(self.effects, [len(self.covariates)]))
        return np.array([given, added, residual * (residual > 1e-20 * added and self.df_resid > 0)])

    @cached_property
    def unconstrained(self) -> tuple[Floats, Floats]:
        """The eigenvalues and the loadings of the residuals' principal axes."""
        axes = axes_of(self.root - self.basis @ self.effects)
        real = (axes.eigenvalues > 1e-12 * self.partition.sum()) & (self.df_resid > 0)
        loadings = axes.response_weights[:, real]
        return axes.eigenvalues[real], loadings * signs(loadings)

    @cached_property
    def combinations(self) -> Floats:
        """The root of the scores, as weights of the basis. Those of the covariates are zero."""
        found = self.effects @ self.loadings
        found[: len(self.covariates)] = 0
        return found

    @property
    def arrows(self) -> Floats:
        """The correlations of the predictors' columns with the scores."""
        return without_dust(correlations(self.factor.factor[:, len(self.covariates) :], self.combinations), 1)

    def along_basis(self, sample: Sample, weights: Floats) -> Floats:
        """Return combinations of the basis, for some rows."""
        coding = self.columns.needed_for("x")
        slopes = np.zeros((len(coding), weights.shape[1]))
        slopes[self.factor.kept] = self.factor.inverse @ weights
        return sample.project(coding, self.moments.mean[: len(coding)], slopes)

    def analysed(self, sample: Sample) -> Floats:
        """Return the responses of some rows: transformed, centred and scaled."""
        return (self.outcome.observed(sample) - self.means) * self.multipliers

    def scores(self, sample: Sample) -> Floats:
        """Place rows by their predictors."""
        return self.along_basis(sample, self.combinations * self.moments.divisor() ** 0.5)

    def site_scores(self, sample: Sample) -> Floats:
        """Place rows by their responses, less what the covariates explain."""
        coding, count = self.columns.covariates, len(self.covariates)
        slopes = np.zeros((len(coding), len(self.eigenvalues)))
        slopes[self.covariates] = self.factor.inverse[:count, :count] @ self.effects[:count] @ self.loadings
        slopes *= self.moments.divisor() ** 0.5

        def place(part: Sample) -> Floats:
            given = (part.matrix(coding) - self.moments.mean[: len(coding)]) @ slopes
            return np.asarray(self.analysed(part) @ self.loadings - given)

        return sample.stacked(len(self.columns.coding), place)

    def predict(self, sample: Sample) -> Floats:
        """Regress the transformed responses on the covariates and the predictors."""
        return self.along_basis(sample, self.basis.T @ self.moments.root[:, self.columns.positions[2]]) + self.means

    def sides(self) -> tuple[Coding, Coding]:
        """Return the predictors and the responses."""
        return self.columns.needed_for("x"), self.columns.y

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows. Resampled eigenvalues and R² lie too high for their limits to hold."""
        return {_LOADINGS: self.loadings[:, :_MOST_AXES_RESAMPLED], _ARROWS: self.arrows[:, :_MOST_AXES_RESAMPLED]}


def _multipliers(moments: Moments, y: Ints, is_scaled: bool) -> Floats:
    varies = ~moments.is_constant[y]
    return np.asarray(varies / np.where(varies & is_scaled, moments.sd()[y], 1))


def _check(columns: Sides, moments: Moments, covariates: Ints, predictors: Ints) -> None:
    if moments.cases < 2:
        raise too_few_rows(moments.cases, "where a variance needs two.")
    y = columns.positions[2]
    varies = (partial_out(moments, covariates).varies if len(covariates) else ~moments.is_constant)[y]
    for is_empty, coding in ((not varies.any(), columns.y), (not len(predictors), columns.x)):
        if is_empty:
            cause = "determined by the covariates or constant" if len(covariates) else "constant"
            raise DataError(f"One side has nothing that varies: {listed(coding.set_aside(y[:0]))} is {cause}.")
