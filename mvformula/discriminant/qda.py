"""The Results of quadratic discriminant analysis."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.bootstrap import Estimates
from mvformula.base.checks import Check
from mvformula.base.results import Fact
from mvformula.common import assumptions
from mvformula.discriminant import plots
from mvformula.discriminant.lda import LDAResults
from mvformula.discriminant.quadratic import QuadraticRule
from mvformula.discriminant.results import ClassifierResults
from mvformula.output import apa
from mvformula.output.table import Table


class QDAResults(ClassifierResults):
    """A fitted quadratic discriminant analysis.

    Plots: `"space"` and `"histogram"`, as for `lda`, whose functions they use as axes.
    """

    _title = "Quadratic discriminant analysis"
    _headline = "confusion"
    _estimates = ("means",)
    _plots = plots.QDA_PLOTS
    _rule: QuadraticRule

    @cached_property
    def _linear(self) -> LDAResults:
        return self.model.linear_fit()

    @property
    def means(self) -> pd.DataFrame:
        """Each group's means."""
        return pd.DataFrame(self._rule.means, self._groups.levels, self._variables, copy=True)

    @property
    def covariances(self) -> pd.DataFrame:
        """Each group's covariance matrix (divisor n − 1), by group and variable."""
        roots = np.linalg.inv(self._rule.whitenings)
        index = pd.MultiIndex.from_product([self._groups.levels, self._variables])
        return pd.DataFrame((roots.transpose(0, 2, 1) @ roots).reshape(len(index), -1), index, self._variables)

    @property
    def tests(self) -> pd.DataFrame:
        """Box's M: whether the groups need their own covariance matrices."""
        return self._homogeneity.test.copy()

    def _resampled(self) -> Estimates:
        return Estimates({}, {"means": self._rule.means})

    def _compared(self) -> tuple[str, pd.DataFrame, pd.DataFrame | None]:
        return "Mean in", self.means.T, None

    def _report(self) -> Iterator[str]:
        yield self._opening_sentence("A quadratic discriminant analysis")
        test = self.tests.loc["F"]
        yield (
            f"The difference between their covariance matrices was {apa.significance(test)}, Box's M = "
            f"{test['value']:.2f}, "
            f"{apa.test(test)}."
        )
        yield self._hit_sentence()

    def _measures(self) -> dict[str, Any]:
        return self._classification_measures()

    def _checks(self) -> Iterator[Check]:
        test, design, rule = self._homogeneity.test.loc["F"], self.model.design, self._rule
        alike = bool(test["pvalue"] >= 0.05)
        yield Check("box_m", **test.to_dict(), flagged=alike, note="The matrices may be equal; lda is simpler." * alike)
        for code in range(len(self._priors)):
            own = design.on(design.sample.where(self._groups.key, code))
            for check in assumptions.distribution(own, rule.coding, own.moments(rule.coding), rule.kept, rule.kept[:0]):
                yield check._replace(check=f"{check.check}: {self._groups.levels[code]}")
        yield from self._classification_checks()

    def _facts(self) -> list[Fact]:
        return [*self._classification_facts(), ("Covariances", "each group's own, divisor n - 1")]

    def _tables(self) -> dict[str, Callable[[], Table]]:
        def spreads() -> Table:
            sd = np.linalg.norm(np.linalg.inv(self._rule.whitenings), axis=1)
            rows = np.vstack([sd.T, self._rule.log_determinants])
            return Table(
                "Group SDs", pd.DataFrame(rows, [*self._variables, "Log determinant"], self._groups.levels), "estimate"
            )

        means = {"means": lambda: Table("Group means", self.means.T, "estimate"), "sds": spreads}
        return {"groups": self._group_table, **means, **self._classification_tables()}
