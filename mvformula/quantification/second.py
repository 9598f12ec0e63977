"""The Results of quantification II: discriminant functions of dummies, rescaled and shown by category."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.bootstrap import Estimates
from mvformula.base.checks import Check
from mvformula.base.model import Model
from mvformula.base.results import Fact
from mvformula.discriminant.lda import LDAResults
from mvformula.discriminant.linear import LinearRule
from mvformula.numerics.canonical import signs
from mvformula.numerics.moments import Moments
from mvformula.output import apa
from mvformula.output.table import Table
from mvformula.quantification import plots
from mvformula.quantification.items import Items, category_table, smallest_category


class Quant2Results(LDAResults):
    """A fitted quantification II. Scores have total variance 1, and each axis's largest category score is positive.

    Plots: `"categories"` and `"ranges"` (`dims=`), and `lda`'s `"space"`, `"histogram"` and `"territories"`.
    """

    _title = "Quantification II"
    _prefix = "Axis"
    _headline = "category_scores"
    _estimates = ("category_scores", "ranges", "partial_corr")
    _plots = plots.SECOND_PLOTS

    def __init__(self, model: Model[Any], moments: Moments, rule: LinearRule) -> None:
        super().__init__(model, moments, rule)
        self._items = Items(self.model.design, rule.coding, moments.mean[len(self.model.left) :])
        self._coef = rule.coef * np.sqrt(moments.weight / rule.df / (1 + rule.eigenvalues))
        self._coef = self._coef * signs(self._items.scores(self._slopes))

    @property
    def _slopes(self) -> np.ndarray:
        slopes = np.zeros((len(self._rule.coding), self._coef.shape[1]))
        slopes[self._rule.kept] = self._coef
        return slopes

    @property
    def category_counts(self) -> pd.Series:
        """The size of each category."""
        return self._items.counts

    @property
    def category_scores(self) -> pd.DataFrame:
        """Each category's score on each axis; in each item, their count-weighted mean is 0."""
        return self._by_dimension(self._items.scores(self._slopes), self._items.index)

    @property
    def correlation_ratio(self) -> pd.Series:
        """η²: the share of each axis's variance that lies between the groups."""
        return (self.cancorr**2).rename("correlation_ratio")

    @property
    def ranges(self) -> pd.DataFrame:
        """Each item's highest less its lowest score."""
        return self._by_dimension(self._items.ranges(self._slopes), self._items.names)

    @property
    def partial_corr(self) -> pd.DataFrame:
        """The correlation of each item's score with the group's mean score, given the other items."""
        centroids, (dummies, root) = (
            self._rule.offsets @ self._coef,
            np.hsplit(self._moments.root, [len(self.model.left)]),
        )
        found = self._items.partial_correlations(root, self._slopes, dummies @ (centroids[1:] - centroids[0]))
        return self._by_dimension(found, self._items.names)

    def _resampled(self) -> Estimates:
        self._items.check_all_present()
        directed = {"category_scores": self._items.scores(self._slopes), "centroids": self._rule.offsets @ self._coef}
        return Estimates(directed, {"correlation_ratio": self._cancorr**2})

    def _compared(self) -> tuple[str, pd.DataFrame, pd.DataFrame | None]:
        return "Category scores", self.category_scores, self.centroids

    def _report(self) -> Iterator[str]:
        test = self.mv_test().loc["wilks"]
        yield self._opening_sentence("Hayashi's quantification II")
        yield (
            f"The difference between the groups was {apa.significance(test)}, "
            f"{apa.wilks(test, len(self._eigenvalues))}."
        )
        yield f"The first axis had a correlation ratio of η² = {apa.bounded(self._cancorr[0] ** 2)}."
        yield self._hit_sentence()

    def _checks(self) -> Iterator[Check]:
        yield smallest_category(self.category_counts)
        yield from self._classification_checks()

    def _facts(self) -> list[Fact]:
        return [
            *self._classification_facts(),
            ("Scaling", "scores have total variance 1 (divisor n); each item's mean is 0"),
        ]

    def _tables(self) -> dict[str, Callable[[], Table]]:
        inherited, note = super()._tables(), "A row's score is the sum of its categories' scores."

        def items() -> Table:
            return Table("Items", pd.concat({"Range": self.ranges, "Partial r": self.partial_corr}, axis=1))

        def ratios() -> Table:
            table = inherited["eigenvalues"]()
            return Table("Axes", table.frame, table.kinds, headings={**table.headings, "squared": "Correlation ratio"})

        own = {"eigenvalues": ratios, "items": items}
        own["category_scores"] = lambda: category_table(self.category_counts, self.category_scores, note)
        order = ["groups", "eigenvalues", "dimension_test", "category_scores", "items", "term_tests", "centroids"]
        return {name: (inherited | own)[name] for name in [*order, "confusion", "confusion_loo", "casewise"]}
