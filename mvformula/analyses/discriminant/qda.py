"""The Results of quadratic discriminant analysis."""

from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.discriminant.linear import LDASolution
from mvformula.analyses.discriminant.quadratic import QDASolution
from mvformula.analyses.discriminant.results import ClassifierResults
from mvformula.analyses.discriminant.solver import fit_linear
from mvformula.analyses.discriminant.spread_shuffles import shuffle_quadratic
from mvformula.errors import check_number, check_seed


class QDAResults(ClassifierResults[QDASolution]):
    """A fitted quadratic discriminant analysis.

    Plots: `"space"`, `"histogram"` and `"territories"`, as for `lda`, whose functions they use as axes. The
    territories have further axes, on which the groups differ only in spread; their borders are those of a rule on the
    two axes shown. `"roc"` is as for `lda`.
    """

    main_estimates = ("means",)

    @property
    def means(self) -> pd.DataFrame:
        """Each group's means."""
        return pd.DataFrame(self.solution.means, self.solution.outcome.names, self.solution.variables, copy=True)

    @property
    def covariances(self) -> pd.DataFrame:
        """Each group's covariance matrix (divisor n − 1), by group and variable."""
        roots, variables = np.linalg.inv(self.solution.whitenings), self.solution.variables
        index = pd.MultiIndex.from_product([self.solution.outcome.names, variables])
        return pd.DataFrame((roots.transpose(0, 2, 1) @ roots).reshape(len(index), -1), index, variables)

    @property
    def tests(self) -> pd.DataFrame:
        """Box's M: whether the groups need their own covariance matrices."""
        return self.homogeneity.test

    def permutation_test(self, n: int = 999, seed: int | None = 0) -> pd.DataFrame:
        """Test that the groups differ in means, spreads or correlations, by shuffling them. It needs no normality.

        Parameters
        ----------
        n : int
            The number of shuffles.
        seed : int or None
            Fixed by default, so that a rerun gives the same table.

        Returns
        -------
        DataFrame
            A one-row test table. `value` is Λ, the geometric mean of the groups' generalised variances over the total
            one: 1 where the groups are alike, and nearer 0 the more they differ.

        Examples
        --------
        >>> import mvformula as mv
        >>> mv.qda("species ~ .", mv.datasets.load("iris")).permutation_test()["pvalue"].item()
        0.001
        """
        check_number("n", n, 1, whole=True)
        check_seed(seed)
        rule, sample = self.solution, self.rows.sample
        x = sample.matrix(rule.coding)[:, rule.kept]
        return shuffle_quadratic(x, rule.outcome.observed(sample), sample.weighting, n, seed)

    @cached_property
    def linear_rule(self) -> LDASolution:
        """The linear rule, whose functions are the axes of the plots."""
        groups, coding = self.solution.outcome, self.solution.coding
        moments = self.design.with_noise(self.solution.pooled_moments(), groups.dummies + coding)
        return fit_linear(moments, groups, coding, strict=True)
