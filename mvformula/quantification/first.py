"""The Results of quantification I."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from mvformula.base.bootstrap import Estimates
from mvformula.base.checks import Check
from mvformula.base.results import Fact, set_aside_fact
from mvformula.numerics.inference import make_tests
from mvformula.output import apa, cells
from mvformula.output.table import Table, table_of_tests
from mvformula.quantification import plots
from mvformula.quantification.items import Items, category_table, smallest_category
from mvformula.regression.results import RegressionResults


class Quant1Results(RegressionResults):
    """A fitted quantification I. Plots: `"categories"`, `"ranges"` and `"fit"` (`color=` a column)."""

    _title = "Quantification I"
    _headline = "category_scores"
    _estimates = ("category_scores", "ranges", "partial_corr")
    _plots = plots.FIRST_PLOTS

    @property
    def _items(self) -> Items:
        fit = self._fit
        return Items(self.model.design, fit.predictors, fit.moments.mean[: len(fit.predictors)])

    @property
    def category_counts(self) -> pd.Series:
        """The size of each category."""
        return self._items.counts

    @property
    def category_scores(self) -> pd.Series:
        """What each category adds to the mean; in each item, their count-weighted mean is 0."""
        return pd.Series(self._items.scores(self._fit.slopes)[:, 0], self._items.index, name="score")

    @property
    def intercept(self) -> float:
        """The mean of the response."""
        return float(self._fit.moments.mean[-1])

    @property
    def rsquared(self) -> float:
        """The share of the response's variance that the items explain."""
        return float(self._fit.rsquared[0])

    @property
    def ranges(self) -> pd.Series:
        """Each item's highest less its lowest score."""
        return pd.Series(self._items.ranges(self._fit.slopes)[:, 0], self._items.names, name="range")

    @property
    def partial_corr(self) -> pd.Series:
        """The correlation of each item's score with the response, given the other items."""
        root = self._fit.moments.root
        found = self._items.partial_correlations(root, self._fit.slopes, root[:, -1:])
        return pd.Series(found[:, 0], self._items.names, name="partial_corr")

    @property
    def tests(self) -> pd.DataFrame:
        """The F test of all items together; `value` is R²."""
        fit, explained = self._fit, self.rsquared
        return make_tests(["model"], explained, explained / (1 - explained) * fit.df / len(fit.x), len(fit.x), fit.df)

    def term_tests(self) -> pd.DataFrame:
        """Test what each item adds to the others.

        Returns
        -------
        DataFrame
            A test table; `value` is the partial eta squared.
        """
        return self.univariate_tests().droplevel("response").rename_axis("item")

    def predict(self, new: Any = None) -> pd.Series:
        """Predict the response: the mean plus the row's category scores.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete new row gives NaN.

        Returns
        -------
        Series
        """
        return self._replay(new).series_of(lambda rows: self._fit.predict(rows)[:, 0], self._responses[0])

    @property
    def scores(self) -> pd.Series:
        """The sample scores: the predictions of the fitted rows."""
        return self.predict()

    @property
    def resid(self) -> pd.Series:
        """The response less its prediction, in the fitted rows."""
        return self._residuals()[self._responses[0]]

    def _resampled(self) -> Estimates:
        items, slopes = self._items, self._fit.slopes
        items.check_all_present()
        return Estimates({}, {"category_scores": items.scores(slopes), "ranges": items.ranges(slopes)})

    def _compared(self) -> tuple[str, pd.DataFrame, pd.DataFrame | None]:
        return "Category scores", self.category_scores.to_frame(""), None

    def _report(self) -> Iterator[str]:
        test, item = self.tests.iloc[0], self.ranges.idxmax()
        items = apa.counted(len(self.ranges), "item")
        yield f"Hayashi's quantification I (N = {cells.count(self.nobs)}) predicted {self._responses[0]} from {items}."
        yield f"The fit was {apa.significance(test)}, R² = {apa.bounded(self.rsquared)}, {apa.test(test)}."
        yield (
            f"The widest range was that of {item}, {self.ranges[item]:.3g} (partial r = "
            f"{apa.bounded(self.partial_corr[item])})."
        )

    def _measures(self) -> dict[str, Any]:
        adjusted = 1 - (1 - self.rsquared) * (self.nobs - 1) / self._fit.df
        return {"rsquared": self.rsquared, "rsquared_adj": adjusted, **self.tests.iloc[0, 1:]}

    def _checks(self) -> Iterator[Check]:
        yield from self._residual_checks()
        yield smallest_category(self.category_counts)

    def _facts(self) -> list[Fact]:
        rsquared, adjusted = self.rsquared, self._measures()["rsquared_adj"]
        fit = f"multiple R {rsquared**0.5:.3f}, R squared {rsquared:.3f}, adjusted {adjusted:.3f}"
        return [("Fit", fit), ("Constant", f"{self.intercept:.6g} (the mean)"), *set_aside_fact(self._set_aside())]

    def _tables(self) -> dict[str, Callable[[], Table]]:
        note = "A prediction is the constant plus one score from each item."
        headings = {"range": "Range", "partial_corr": "Partial r"}
        return {
            "category_scores": lambda: category_table(
                self.category_counts, self.category_scores.to_frame("Score"), note, "estimate"
            ),
            "items": lambda: Table(
                "Items", pd.concat([self.ranges, self.partial_corr], axis=1), {"range": "estimate"}, headings=headings
            ),
            "term_tests": lambda: table_of_tests("Contribution of each item", self.term_tests(), "Partial eta sq."),
            "tests": lambda: table_of_tests("Test of all items", self.tests, "R squared", row_titles={"model": ""}),
        }
