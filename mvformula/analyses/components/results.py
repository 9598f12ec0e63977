"""What the Results of PCA and of factor analysis share: loadings, their rotation, scores and adequacy."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self, TypeVar, cast

import numpy as np
import pandas as pd

from mvformula.analyses.components.adequacy import Adequacy, adequacy
from mvformula.analyses.components.options import LoadingsOptions
from mvformula.analyses.components.parallel import null_thresholds
from mvformula.analyses.components.rotation import Method, rotate
from mvformula.analyses.components.solution import LoadingsSolution
from mvformula.analyses.components.supplementary import Supplementary, SupplementaryMoments, supplementary_moments
from mvformula.analyses.reliability.scales import CrossLoadings, Scales, scales_of
from mvformula.arrays import Floats
from mvformula.framework.abilities import Transforming
from mvformula.framework.estimation_notes import untestable
from mvformula.framework.findings import all_findings, finding, restore_findings
from mvformula.inference.capabilities import numbered
from mvformula.inference.checks import announce
from mvformula.locale import Wording

Asked = TypeVar("Asked", bound=LoadingsOptions, covariant=True)
Solution = TypeVar("Solution", bound=LoadingsSolution, covariant=True)


class LoadingsResults(Transforming[Asked, Solution]):
    """Results that describe variables by their loadings on a few dimensions."""

    @cached_property
    def _variables(self) -> pd.Index:
        return pd.Index(self.solution.coding.names)

    def _series(self, values: Floats, name: str) -> pd.Series:
        return pd.Series(values, self._variables.copy(), name=name, copy=True)

    def _frame(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, self._variables.copy(), self.solution.dimensions, copy=True)

    @property
    def converged(self) -> bool:
        """Whether the rotation converged."""
        return self.solution.rotation.converged

    @property
    def loadings(self) -> pd.DataFrame:
        """Correlations of the variables with the dimensions; after an oblique rotation, the pattern."""
        return self._frame(self.solution.pattern)

    @property
    def structure(self) -> pd.DataFrame:
        """Correlations of the variables with the dimensions, under any rotation."""
        return self._frame(self.solution.pattern @ self.solution.rotation.correlations)

    @property
    def factor_corr(self) -> pd.DataFrame:
        """Correlations of the dimensions; the identity unless the rotation is oblique."""
        return pd.DataFrame(self.solution.rotation.correlations, self.solution.dimensions, self.solution.dimensions)

    @property
    def rotation_matrix(self) -> pd.DataFrame:
        """Takes the unrotated loadings to `loadings`."""
        fit = self.solution
        matrix = rotate(fit.unrotated, None, fit.axes.sd).matrix.T @ fit.rotation.matrix
        return pd.DataFrame(matrix, numbered(fit.prefixes[0], len(matrix)), fit.dimensions)

    @property
    def communality(self) -> pd.Series:
        """The share of each variable's variance that the dimensions explain."""
        return self._series(self.solution.communality, "communality")

    @property
    def variance(self) -> pd.DataFrame:
        """What each kept dimension explains: `variance`, its `proportion` of the total, and the `cumulative` one.

        After an oblique rotation, it is the sum of pattern times structure, so that the parts still add up.
        """
        explained = self.solution.axes.sd**2 @ (self.loadings * self.structure)
        share = explained / self.solution.axes.total
        return pd.DataFrame({"variance": explained, "proportion": share, "cumulative": share.cumsum()})

    @property
    def eigenvalues(self) -> pd.Series:
        """The variance of every unrotated principal component, kept or not."""
        values = self.solution.axes.eigenvalues
        return pd.Series(values, numbered("PC", len(values)), name="eigenvalue", copy=True)

    @property
    def proportion(self) -> pd.Series:
        """Every unrotated component's share of the total variance."""
        return (self.eigenvalues / self.solution.axes.total).rename("proportion")

    @property
    def cumulative(self) -> pd.Series:
        """The running sum of `proportion`."""
        return self.proportion.cumsum().rename("cumulative")

    @property
    def center(self) -> pd.Series:
        """The means that are subtracted."""
        return self._series(self.solution.axes.moments.mean, "center")

    @property
    def scale(self) -> pd.Series:
        """What each centred variable is divided by: its SD, or 1."""
        return self._series(self.solution.axes.scale, "scale")

    @property
    def correlations(self) -> pd.DataFrame:
        """The correlations that were analysed: those that `cor` and `missing` ask for, after any repair."""
        return pd.DataFrame(self.solution.correlations(), self._variables.copy(), self._variables.copy())

    @property
    def residual_corr(self) -> pd.DataFrame:
        """The correlations less those that the loadings reproduce; the diagonal is one less the communality."""
        return self.correlations - self.solution.unrotated @ self.solution.unrotated.T

    @property
    def score_coef(self) -> pd.DataFrame:
        """The weights that turn the centred and scaled variables into scores."""
        return self._frame(self.solution.weights)

    def rotate(self, method: Method | None = "varimax") -> Self:
        """Rotate the kept dimensions, with Kaiser normalisation, to the best optimum that many starts find.

        Parameters
        ----------
        method : {"varimax", "quartimax", "equamax", "promax", "oblimin"} or None
            The last two are oblique.

        Returns
        -------
        Results
            With dimensions in order of their squared loadings.
        """
        rotated = self.model.with_options(rotation=method).present(self.solution.rotated(method))
        # No finding depends on the rotation.
        restore_findings(rotated, {} if self.rows.are_present else all_findings(self))
        return cast(Self, rotated)

    def reliability(
        self,
        threshold: float = 0.4,
        *,
        cross_loadings: CrossLoadings = "largest",
        limits: Sequence[float] | None = None,
    ) -> Scales:
        """Make a scale of each dimension's salient items, and find its reliability on the rows of this fit.

        Parameters
        ----------
        threshold : float
            An item is salient where its loading reaches this size. One with a negative loading is reversed.
        cross_loadings : {"largest", "keep", "drop"}
            An item that is salient more than once goes to the scale where it loads most, to each, or to none.
        limits : (float, float), optional
            The lowest and the highest possible answer, as in `reliability`.

        Returns
        -------
        Scales

        Examples
        --------
        >>> import mvformula as mv
        >>> scales = mv.factor("~ cols('C?') + cols('N?')", mv.datasets.load("bfi"), 2).reliability()
        >>> scales["F2"].reversed, round(scales["F2"].alpha, 2)
        (['C1', 'C2', 'C3'], 0.73)
        """
        return scales_of(self, self.loadings, self.solution.axes.moments, threshold, cross_loadings, limits)

    @cached_property
    def _parallel(self) -> Floats:
        return null_thresholds(self.solution.axes, self.rows, self.solution.coding, self.options.seed)

    @finding
    def estimated_thresholds(self) -> Floats | None:
        """Those of parallel analysis, where they follow the rows' gaps or categories."""
        return self._parallel if self.solution.axes.moments.estimation else None

    def parallel_analysis(self) -> pd.DataFrame:
        """Set each `eigenvalue` beside its `threshold`, the 95th percentile of those of uncorrelated data."""
        found = self.estimated_thresholds
        return self.eigenvalues.to_frame().assign(threshold=self._parallel if found is None else found)

    @property
    def untestable(self) -> Wording:
        """Why normal-theory tests do not apply, if they do not."""
        return untestable(self.design, self.solution.axes.moments)

    @cached_property
    def adequacy(self) -> Adequacy:
        """What `kmo` and `sphericity_test` return, with any obstacle as a value and not a warning."""
        return adequacy(self.solution.axes, self.solution.coding.names, self.design, self.test_sizes["sphericity"])

    @finding
    def test_sizes(self) -> dict[str, tuple[float, float]]:
        """The df and the epsilon of the correlations that each test is about."""
        fit = self.solution
        if fit.axes.moments.estimation:
            return dict.fromkeys(("sphericity", "fit"), (np.nan, np.nan))
        return fit.test_sizes(self.rows.for_tests(fit.axes.moments, fit.coding))

    def kmo(self) -> pd.Series:
        """Return the Kaiser-Meyer-Olkin measure of sampling adequacy, by variable and last `overall`.

        It is NaN, with a warning, if the correlations are singular.
        """
        return announce(self.adequacy.kmo, self.adequacy.obstacle)

    def sphericity_test(self) -> pd.DataFrame:
        """Test that the variables are uncorrelated (Bartlett), in a test table whose `value` is the determinant.

        It is NaN, with a warning, if that is zero, or the correlations are not Pearson's of complete rows, or were
        repaired.
        """
        return announce(self.adequacy.sphericity, self.adequacy.test_obstacle)

    @finding
    def supplementary_moments(self) -> SupplementaryMoments:
        """What `supplementary` needs of the rows, under any rotation."""
        return supplementary_moments(self.rows, self.solution)

    @property
    def supplementary(self) -> Supplementary:
        """The supplementary variables' correlations with the scores, and the supplementary groups' mean scores."""
        return self.supplementary_moments.placed(self.solution)
