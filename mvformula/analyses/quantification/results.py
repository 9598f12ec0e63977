"""The options and the Results of the three quantifications."""

from typing import ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from mvformula.analyses.components.supplementary import Supplementary
from mvformula.analyses.discriminant.lda import LDAResults
from mvformula.analyses.manova.regression import RegressionResults
from mvformula.analyses.quantification.items import category_index
from mvformula.analyses.quantification.solution import Quant1Solution, Quant2Solution, Quant3Solution
from mvformula.analyses.quantification.supplementary import category_scores, correlations
from mvformula.arrays import Floats
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError
from mvformula.framework.abilities import Transforming
from mvformula.framework.findings import finding
from mvformula.framework.options import Options
from mvformula.framework.results import Results, Solution
from mvformula.inference.tests import ratio_tests

Scores = TypeVar("Scores", pd.Series, pd.DataFrame)


class CategoryResults(Results[Options, Solution]):
    """Results that know the size of each category."""

    @property
    def category_shares(self) -> pd.Series:
        """The weighted share of the rows that are in each category."""
        raise NotImplementedError

    @finding
    def category_counts(self) -> pd.Series:
        """The number of cases in each category."""
        shares = self.category_shares
        if not self.design.weight_scale.is_unequal:
            return (shares * self.nobs).round(6).rename("n")
        coding = self.design.code(self.design.formula.right, "indicator")
        counts = (self.rows.counted.moments(coding).mean * self.nobs).round(6)
        return pd.Series(counts[counts > 0], shares.index, name="n")


class ItemResults(CategoryResults[Quant1Solution | Quant2Solution], Generic[Scores]):
    """Results that score the categories of items: in a Series, or with a column for each axis."""

    main_estimates: ClassVar[tuple[str, ...]] = ("category_scores", "ranges", "partial_corr")

    def _by_axis(self, values: Floats, index: pd.Index, name: str) -> Scores:
        raise NotImplementedError

    @property
    def category_shares(self) -> pd.Series:
        """The weighted share of the rows that are in each category."""
        items = self.solution.items
        return pd.Series(items.all_shares, category_index(self.design, items.coding), name="share")

    @property
    def category_scores(self) -> Scores:
        """What each category adds to a row's score; in each item, their mean by `category_shares` is 0."""
        return self._by_axis(self.solution.items.scores(), self.category_shares.index, "score")

    @property
    def ranges(self) -> Scores:
        """Each item's highest less its lowest score."""
        return self._by_axis(self.solution.items.ranges(), self.solution.items.names, "range")


class Quant1Results(RegressionResults[Options, Quant1Solution], ItemResults[pd.Series]):
    """A fitted quantification I. `params` and its tests are those of the regression on dummies.

    Plots: `"categories"`, `"ranges"` and `"fit"` (`color=` a column).
    """

    def _by_axis(self, values: Floats, index: pd.Index, name: str) -> pd.Series:
        return pd.Series(values[:, 0], index, name=name)

    @property
    def intercept(self) -> float:
        """The mean of the response."""
        return float(self.solution.moments.mean[-1])

    @property
    def rsquared(self) -> float:
        """The share of the response's variance that the items explain."""
        return float(self.solution.rsquared[0])

    @property
    def partial_corr(self) -> pd.Series:
        """The correlation of each item's score with the response, given the other items."""
        root = self.solution.moments.root
        found = self.solution.items.partial_correlations(root, root[:, -1:])
        return self._by_axis(found, self.solution.items.names, "partial_corr")

    @property
    def tests(self) -> pd.DataFrame:
        """The F test of all items together; `value` is R²."""
        fit, explained = self.solution, self.rsquared
        degrees = fit.hypothesis(fit.yardstick.basis).degrees()
        return ratio_tests(["model"], explained, explained / (1 - explained), degrees)

    def term_tests(self) -> pd.DataFrame:
        """Test what each item adds to the others.

        Returns
        -------
        DataFrame
            A test table; `value` is the partial eta squared.
        """
        return self.univariate_tests().droplevel("response").rename_axis("item")

    def _predict(self, sample: Sample) -> pd.Series:
        fit = self.solution
        return sample.series_of(lambda rows: fit.predict(rows)[:, 0], fit.responses.names[0])

    @property
    def scores(self) -> pd.Series:
        """The sample scores: the predictions of the fitted rows."""
        return self._predict(self.rows.sample)

    @property
    def resid(self) -> pd.Series:
        """The response less its prediction, in the fitted rows."""
        return self._residuals()[self.solution.responses.names[0]]


class Quant2Results(ItemResults[pd.DataFrame], LDAResults):
    """A fitted quantification II. Scores have total variance 1, and each axis's largest category score is positive.

    Plots: `"categories"` and `"ranges"` (`dims=`), and `lda`'s `"space"`, `"histogram"`, `"territories"` and
    `"roc"`.
    """

    solution: Quant2Solution

    def _by_axis(self, values: Floats, index: pd.Index, name: str) -> pd.DataFrame:
        return self._by_dimension(values, index)

    @property
    def correlation_ratio(self) -> pd.Series:
        """η²: the share of each axis's variance that lies between the groups."""
        return (self.cancorr**2).rename("correlation_ratio")

    @property
    def partial_corr(self) -> pd.DataFrame:
        """The correlation of each item's score with the group's mean score, given the other items."""
        rule, centroids = self.solution, self.solution.centroids
        dummies, root = np.hsplit(rule.moments.root, [len(rule.outcome.dummies)])
        found = rule.items.partial_correlations(root, dummies @ (centroids[1:] - centroids[0]))
        return self._by_dimension(found, rule.items.names)


class Quant3Options(Options):
    """See `Quant3`."""

    binary: bool = False
    supplementary: str | None = None


class Quant3Results(Transforming[Quant3Options, Quant3Solution], CategoryResults[Quant3Solution]):
    """A fitted quantification III. Each axis's largest category score is positive.

    `scores` are the rows' standard coordinates; a row with no tick has NaN.

    Plots: `"map"` (`dims=(1, 2)`, `rows=True`, `color=` a column, `labels=`), `"categories"` (`dims=`) and `"scree"`.
    """

    main_estimates = ("category_scores",)

    @property
    def _categories(self) -> pd.Index:
        coding, kept = self.solution.coding, self.solution.kept
        return (
            coding.labels(kept).rename("category") if self.options.binary else category_index(self.design, coding)[kept]
        )

    @property
    def eigenvalues(self) -> pd.Series:
        """The principal inertias."""
        return pd.Series(self.solution.axes.eigenvalues, self.solution.dimensions, name="eigenvalue", copy=True)

    @property
    def cancorr(self) -> pd.Series:
        """The correlation between the rows' and the categories' scores on each axis."""
        return (self.eigenvalues**0.5).rename("cancorr")

    @property
    def proportion(self) -> pd.Series:
        """Each axis's share of the inertia."""
        return pd.Series(self.eigenvalues / self.eigenvalues.sum(), name="proportion")

    @property
    def adjusted_inertia(self) -> pd.DataFrame:
        """For each axis with an eigenvalue above 1 / items, its `inertia` without what coding the items puts there.

        `benzecri` is its share of those inertias, and `greenacre` its share of the mean inertia of two items' table.
        """
        if self.options.binary:
            raise NotApplicableError("Inertia is adjusted by the number of items, and ticked columns form none.")
        items, eigenvalues = len(self.solution.coding.pieces), self.eigenvalues
        excess, ratio = eigenvalues[eigenvalues > (1 + 1e-9) / items] - 1 / items, items / max(items - 1, 1)
        between = ratio * ((eigenvalues**2).sum() - (len(self.solution.kept) - items) / items**2)
        inertia = (ratio * excess) ** 2
        return pd.DataFrame({"inertia": inertia, "benzecri": inertia / inertia.sum(), "greenacre": inertia / between})

    @finding
    def supplementary_frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The parts of `supplementary`."""
        return correlations(self.rows, self.solution), category_scores(self.rows, self.solution)

    @property
    def supplementary(self) -> Supplementary:
        """The numeric `variables`' correlations with the scores, and the `groups`, scored as categories are."""
        variables, groups = self.supplementary_frames
        return Supplementary(variables.copy(), groups.copy())

    @property
    def category_shares(self) -> pd.Series:
        """The weighted share of the rows that are in each category."""
        moments = self.solution.axes.moments
        return pd.Series(moments.mean * moments.weight / self.design.counts.weight, self._categories, name="share")

    @property
    def category_scores(self) -> pd.DataFrame:
        """The categories' standard coordinates."""
        return pd.DataFrame(self.solution.standard, self._categories, self.solution.dimensions, copy=True)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each category's part in each axis, in percent."""
        return pd.DataFrame(100 * self.solution.axes.vectors**2, self._categories, self.solution.dimensions)

    @property
    def ranges(self) -> pd.DataFrame:
        """Each item's highest less its lowest score."""
        if self.options.binary:
            raise NotApplicableError("Ticked columns are single categories, so they have no range.")
        by_item = self.category_scores.groupby(level=0, sort=False)
        return by_item.max() - by_item.min()

    @finding
    def blank_rows(self) -> int:
        """How many of the fitted rows have no tick, and so no score."""
        coding = self.solution.coding
        if not self.options.binary:
            return 0
        return int(self.rows.sample.total(len(coding), lambda part: int((~part.matrix(coding).any(axis=1)).sum())))
