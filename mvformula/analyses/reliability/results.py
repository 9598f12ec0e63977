"""The Results of `reliability`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.reliability import feldt
from mvformula.analyses.reliability.options import ReliabilityOptions
from mvformula.analyses.reliability.solution import ReliabilitySolution
from mvformula.arrays import Floats, Foreign
from mvformula.design.sample import Sample
from mvformula.errors import check_level
from mvformula.framework.findings import finding
from mvformula.framework.results import Results
from mvformula.inference.checks import announce
from mvformula.locale import Wording, say


class ReliabilityResults(Results[ReliabilityOptions, ReliabilitySolution]):
    """The reliability of a scale. Every number is of the items as they are scored, after any reversal.

    Plots: `"items"`, the item-rest correlations, and `"dropped"`, alpha without each item.
    """

    main_estimates = ("coefficients", "items")

    @property
    def alpha(self) -> float:
        """Cronbach's alpha, from the covariances. With `cor="polychoric"` it is ordinal alpha."""
        return self.solution.alpha

    @property
    def alpha_std(self) -> float:
        """Alpha from the correlations: that of a sum of standard scores."""
        return self.solution.alpha_std

    @property
    def omega(self) -> float:
        """McDonald's omega, from one factor by maximum likelihood. Where it is NaN, `diagnostics` says why."""
        return self.solution.omega(self.solution.factor)

    @property
    def coefficients(self) -> pd.Series:
        """`alpha`, `alpha_std` and `omega`."""
        return pd.Series({"alpha": self.alpha, "alpha_std": self.alpha_std, "omega": self.omega}, name="estimate")

    @property
    def items(self) -> pd.DataFrame:
        """Each item's `mean`, `sd`, `item_rest` and `alpha_if_dropped`. What a matrix did not give is NaN."""
        fit, matrix, sd = self.solution, self.design.matrix, self.solution.moments.sd()
        columns = {"mean": fit.means, "sd": sd * (np.nan if matrix and self.is_of_correlations else 1)}
        columns |= {"item_rest": fit.item_rest, "alpha_if_dropped": fit.alpha_if_dropped}
        return pd.DataFrame(columns, fit.coding.names)

    @property
    def item_rest(self) -> pd.Series:
        """Each item's correlation with the sum of the others: the corrected item-total correlation."""
        return self.items["item_rest"]

    @property
    def loadings(self) -> pd.Series:
        """The standardised loadings behind `omega`."""
        fit = self.solution
        loadings = np.full(len(fit.coding), np.nan) if fit.factor is None else fit.factor.loadings[:, 0]
        return pd.Series(loadings * (-1 if fit.units @ loadings < 0 else 1), fit.coding.names, name="loading")

    @finding
    def score_sd(self) -> float:
        """The SD of the scale score, from the covariances of the answers themselves."""
        fit, moments = self.solution, self.solution.moments
        if self.items["sd"].isna().any() or (fit.is_unitless and not self.rows.are_present):
            return np.nan
        if fit.is_unitless:
            moments = replace(self.options.estimator, cor="pearson")(self.rows, fit.coding, False)
        return float(np.linalg.norm(moments.root @ fit.keying.signs) / np.sqrt(moments.divisor()) / len(fit.coding))

    @property
    def reversed(self) -> list[str]:
        """The items that were reversed."""
        return self._names(self.solution.keying.is_reversed)

    @property
    def against(self) -> list[str]:
        """The items that run against the rest: those on the smaller side of the first principal component."""
        return self._names(self.solution.is_against)

    @property
    def heywood(self) -> list[str]:
        """The items whose uniqueness stopped at its lower bound, in the fit behind `omega`."""
        return [] if (factor := self.solution.factor) is None else self._names(factor.heywood)

    def _names(self, marks: np.ndarray) -> list[str]:
        return self.solution.coding.labels(np.flatnonzero(marks)).tolist()

    @property
    def is_of_correlations(self) -> bool:
        """Whether the items' units play no part, so that `alpha` is `alpha_std`."""
        if (matrix := self.design.matrix) and matrix.kind != "covariances":
            return bool(np.allclose(self.solution.moments.sd(), 1))
        return self.solution.is_unitless

    def conf_int(self, *, level: float | None = None) -> pd.DataFrame:
        """Return Feldt's interval for alpha, which assumes normal items of much the same variance and correlation.

        Parameters
        ----------
        level : float, optional
            The coverage; by default that of the fit.

        Returns
        -------
        DataFrame
            One row, with `lower` and `upper`. Where the interval cannot hold they are NaN, and a warning says why.
        """
        if level is not None:
            check_level(level)
        return announce(pd.DataFrame([self.interval(level)], ["alpha"], ["lower", "upper"]), self.interval_obstacle)

    def interval(self, level: float | None = None) -> Floats:
        """Return the limits of `conf_int`, with no warning."""
        if self.interval_obstacle:
            return np.full(2, np.nan)
        return feldt.limits(self.alpha, self.interval_df, level or self.options.level)

    @property
    def interval_obstacle(self) -> Wording:
        """Why there is no interval, if there is none."""
        if self.solution.is_unitless:
            return say("reliability.interval_not_pearson")
        if min(self.interval_df) > 0:
            return ""
        return say("reliability.interval_gaps" if self.solution.moments.estimation else "reliability.interval_weighted")

    @finding
    def interval_df(self) -> tuple[float, float]:
        """The df of Feldt's F."""
        return feldt.degrees(self.solution, self.rows)

    @finding
    def variance_ratio(self) -> float:
        """Alpha's sampling variance by the rows, over what Feldt's interval assumes; NaN without either."""
        if self.interval_obstacle or not self.rows.are_present:
            return np.nan
        return feldt.variance_ratio(self.solution, self.rows.sample)

    @property
    def scores(self) -> pd.Series:
        """The scale score of each fitted row: its mean item."""
        return self.transform()

    def transform(self, new: Foreign = None) -> pd.Series:
        """Compute each row's mean item, reversing items between the ends that the fit used.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete row gives NaN, unless `missing` is "pairwise" or "em". A value
            outside `limits` is an error, and one outside the ends that the fit found gives a warning.

        Returns
        -------
        Series
        """
        fit = self.solution
        return self._read(new).series_of(lambda rows: fit.scores(rows)[:, 0], fit.dimensions[0])

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        return [sample.frame(self.solution.scores(sample), self.solution.dimensions)]
