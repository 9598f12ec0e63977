"""The Results of factor analysis."""

from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.components.adequacy import likelihood_ratio
from mvformula.analyses.components.options import FactorOptions
from mvformula.analyses.components.results import LoadingsResults
from mvformula.analyses.components.solution import FactorSolution
from mvformula.inference.checks import announce
from mvformula.inference.tests import make_tests
from mvformula.numerics.extraction import degrees_of_freedom


class FactorResults(LoadingsResults[FactorOptions, FactorSolution]):
    """A fitted common factor model.

    Plots: `"loadings"`, `"biplot"` and `"scores"` (`dims=(1, 2)`, or three for scores; `color=` a column; `labels=`),
    `"scree"`, `"bars"` (`dims=`) and `"heatmap"` (`dims=`, `sort=`), which is the default above two factors.
    """

    main_estimates = ("loadings", "uniqueness")

    @property
    def nfactors(self) -> int:
        """The number of factors."""
        return self.solution.retention.count

    @property
    def converged(self) -> bool:
        """Whether both the extraction and the rotation converged."""
        return self.solution.extraction.converged and self.solution.rotation.converged

    @property
    def uniqueness(self) -> pd.Series:
        """The share of each variable's variance that is its own."""
        return self._series(self.solution.extraction.uniqueness, "uniqueness")

    @property
    def heywood(self) -> list[str]:
        """The variables whose uniqueness stopped at its lower bound."""
        return self._variables[self.solution.extraction.heywood].tolist()

    def fit_test(self) -> pd.DataFrame:
        """Test that this many factors suffice, by the likelihood ratio with Bartlett's correction.

        The test table's `value` is the discrepancy. With no degrees of freedom, there is no p-value. All is NaN, with
        a warning, if the correlations are not Pearson's of complete rows, or were repaired.
        """
        return announce(self._fit_test, self.untestable)

    @cached_property
    def _fit_test(self) -> pd.DataFrame:
        if self.untestable:
            return make_tests(["fit"], *[np.nan] * 3)
        p, k = self.solution.unrotated.shape
        ratio = np.linalg.solve(self.solution.extraction.fitted(), self.solution.correlations())
        discrepancy = max(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - p, 0)
        correction = (2 * p + 5) / 6 + 2 * k / 3
        return likelihood_ratio("fit", discrepancy, degrees_of_freedom(p, k), self.test_sizes["fit"], correction)

    @property
    def tests(self) -> pd.DataFrame:
        """The test of fit, and Bartlett's test of sphericity."""
        return pd.concat([self._fit_test, self.adequacy.sphericity])
