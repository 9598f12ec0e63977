"""The Results of redundancy analysis."""

from functools import cached_property
from typing import Literal, Protocol, cast

import numpy as np
import pandas as pd

from mvformula.analyses.rda import hypotheses
from mvformula.analyses.rda.hypotheses import Question
from mvformula.analyses.rda.options import RDAOptions
from mvformula.analyses.rda.permutation import Cases, ShuffledTests, obstacle_to
from mvformula.analyses.rda.solution import RDASolution
from mvformula.analyses.rda.tables import obstacles, tests_table
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.design.sample import Sample
from mvformula.errors import check_choice, check_number, check_seed
from mvformula.framework.abilities import Predicting, Transforming
from mvformula.framework.findings import finding
from mvformula.framework.weighted import weight_notes
from mvformula.inference.capabilities import numbered
from mvformula.inference.tests import TEST_COLUMNS
from mvformula.locale import english, say
from mvformula.output.printed import PrintedFrame
from mvformula.output.table import Table

Kind = Literal["model", "terms", "axes"]


class _Stratified(Protocol):
    strata_codes: Ints | None


class RDAResults(Transforming[RDAOptions, RDASolution], Predicting[RDAOptions, RDASolution]):
    """A fitted redundancy analysis.

    `scores` are the fitted combinations of the predictors, whose variances are the eigenvalues. Each axis is signed so
    that its largest loading is positive. `predict` gives the responses after `transform`, and unscaled.

    Plots: `"triplot"` (`dims=`, `scaling=2`, `sites="responses"`, `color=` a column, `groups=`, `outline=`, `level=`,
    `labels=`, `species=15`), `"scree"` and `"loadings"` (`dims=`).
    """

    main_estimates = ("loadings", "arrows")

    @property
    def eigenvalues(self) -> pd.Series:
        """The variance along each constrained axis."""
        return pd.Series(self.solution.eigenvalues, self.solution.dimensions, name="eigenvalue", copy=True)

    @property
    def residual_eigenvalues(self) -> pd.Series:
        """The variance along each principal axis of the residuals."""
        values = self.solution.unconstrained[0]
        return pd.Series(values, numbered("PC", len(values)), name="eigenvalue", copy=True)

    @property
    def partition(self) -> pd.DataFrame:
        """The `conditioned`, `constrained`, `residual` and `total` variance, with its `proportion` and `df`."""
        fit = self.solution
        variance, df = fit.partition, [len(fit.covariates), len(fit.predictors), fit.df_resid]
        parts = np.column_stack([variance, variance / variance.sum(), df])
        names = ["conditioned", "constrained", "residual", "total"]
        return pd.DataFrame(np.vstack([parts, parts.sum(axis=0)]), names, ["variance", "proportion", "df"])

    @property
    def rsquared(self) -> float:
        """The constrained share of the total variance; in a partial analysis, what the predictors add."""
        return float(self.solution.partition[1] / self.solution.partition.sum())

    @property
    def rsquared_adj(self) -> float:
        """Ezekiel's adjustment, less that of the covariates alone. Under sampling weights it takes the effective n."""
        fit = self.solution
        df, left = fit.moments.effective - 1, fit.partition[::-1].cumsum() / fit.partition.sum()
        if df - len(fit.factor.kept) < 1e-9:
            return np.nan
        return float(left[1] * df / (df - len(fit.covariates)) - left[0] * df / (df - len(fit.factor.kept)))

    @property
    def loadings(self) -> pd.DataFrame:
        """The direction of each axis among the responses, of unit length: the species scores."""
        fit = self.solution
        return pd.DataFrame(fit.loadings, fit.outcome.names, fit.dimensions, copy=True)

    @property
    def arrows(self) -> pd.DataFrame:
        """The correlations of the predictors' columns with the `scores`: the biplot scores."""
        fit = self.solution
        return pd.DataFrame(fit.arrows, fit.columns.coding.labels(fit.predictors), fit.dimensions)

    @property
    def vif(self) -> pd.Series:
        """The variance inflation factor of each column of the covariates and the predictors."""
        fit = self.solution
        inflation = ((fit.factor.inverse * fit.moments.norms[fit.factor.kept, None]) ** 2).sum(axis=1)
        return pd.Series(inflation, fit.columns.coding.labels(fit.factor.kept), name="vif")

    @finding
    def centroids(self) -> pd.DataFrame:
        """The mean of the `scores` at each level of each factor among the predictors."""
        fit, design = self.solution, self.design
        keys = [key for key in fit.columns.x.keys if design.columns[key].levels is not None]
        names = [(design.formula.variables[key].label, str(level)) for key in keys for level in design.levels(key)]

        def add_up(part: Sample) -> Floats:
            weighted = np.vstack([part.weights, fit.scores(part).T * part.weights])
            sums = [[np.bincount(part.values(key), row, len(design.levels(key))) for row in weighted] for key in keys]
            return np.hstack(sums, dtype=float).T

        width = len(fit.dimensions) + 1
        sums = self.rows.sample.total(len(fit.factor.kept), add_up) if keys else np.empty((0, width))
        index = pd.MultiIndex.from_tuples(names, names=["variable", "level"])
        return pd.DataFrame(sums[:, 1:] / sums[:, :1], index, fit.dimensions)

    @finding
    def zero_share(self) -> float:
        """The share of zeros among the responses; NaN if any is negative, or they are not in memory."""
        coding = self.solution.columns.y
        if not self.rows.in_memory:
            return np.nan

        def count(part: Sample) -> float:
            values = part.matrix(coding)
            return np.nan if (values < 0).any() else float(part.weights @ (values == 0).mean(axis=1))

        return self.rows.sample.total(len(coding), count) / self.rows.sample.total_weight

    @property
    def site_scores(self) -> pd.DataFrame:
        """The fitted rows, placed by their responses: vegan's weighted sums."""
        return self.transform(side="y")

    @property
    def resid(self) -> pd.DataFrame:
        """The transformed responses less their predictions, in the fitted rows."""
        return self._residuals()

    def transform(self, new: Foreign = None, side: Literal["x", "y"] = "x") -> pd.DataFrame:
        """Place rows on the constrained axes.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete new row gives NaN.
        side : {"x", "y"}
            By their predictors, as `scores`; or by their responses, as `site_scores`. Both need any covariates.

        Returns
        -------
        DataFrame
        """
        check_choice("side", side, ("x", "y"))
        fit = self.solution
        sample = self.rows.replay(new, fit.columns.needed_for(side).keys)
        return sample.frame_of(fit.scores if side == "x" else fit.site_scores, fit.dimensions)

    @finding
    def shuffled_model(self) -> ShuffledTests:
        """The p-value of the model."""
        return self.shuffle(self._questions("model"))

    @finding
    def shuffled_terms(self) -> ShuffledTests:
        """Those of the terms."""
        return self.shuffle(self._questions("terms"))

    @finding
    def shuffled_axes(self) -> ShuffledTests:
        """Those of the axes."""
        return self.shuffle(self._questions("axes"))

    @cached_property
    def _cases(self) -> Cases:
        return Cases.of(self.solution, self.rows, cast(_Stratified, self.model).strata_codes)

    def _questions(self, kind: Kind, typ: int = 2) -> dict[str, Question]:
        if kind == "terms":
            return hypotheses.of_terms(self.solution, self.design.formula, typ)
        return hypotheses.of_model(self.solution) if kind == "model" else hypotheses.of_axes(self.solution)

    def shuffle(self, questions: dict[str, Question], n: int | None = None, seed: int | None = 0) -> ShuffledTests:
        """Test with the fit's own shuffles, unless there is an obstacle; or with `n` of them, whatever the size."""
        obstacle = obstacle_to(self.solution, self.rows, len(questions))
        if obstacle and (n is None or obstacle == "saturated"):
            return ShuffledTests.blank(len(questions), obstacle)
        n, seed = (self.options.n, self.options.seed) if n is None else (n, seed)
        return self._cases.test(list(questions.values()), n, seed)

    def tested(
        self, kind: Kind, typ: int = 2, n: int | None = None, seed: int | None = 0
    ) -> tuple[Table, ShuffledTests]:
        """Declare a table of tests, and return what the shuffles found."""
        questions = self._questions(kind, typ)
        if n is not None:
            check_number("n", n, 1, whole=True)
            check_seed(seed)
        elif typ != 2 and not self.design.matrix:
            _ = self.rows.source  # Only the default tests are saved, and this refuses a fit without rows.
        is_default = n is None and typ == 2
        found = getattr(self, f"shuffled_{kind}") if is_default else self.shuffle(questions, n, seed)
        tests = hypotheses.pseudo_f(self.solution, questions, found.pvalues)
        notes = {"model": [], "terms": [say(f"rda.type_{typ}")], "axes": [say("rda.forward")]}[kind]
        return tests_table(kind, tests, found, notes * (len(tests) > 1)), found

    def _asked(self, n: int | None, seed: int | None) -> tuple[int | None, int | None]:
        """Complete `n` or `seed` from the fit's. With neither, the fit's own tests are meant."""
        if seed is None:
            return n, self.options.seed
        return self.options.n if n is None else n, seed

    def _printed(self, kind: Kind, typ: int, n: int | None, seed: int | None) -> pd.DataFrame:
        table, found = self.tested(kind, typ, n, seed)
        table = table.noted(*weight_notes(self.design, table.frame, by_shuffles=True))
        return PrintedFrame.of(table, self.design.glossary, obstacles(found))

    @property
    def tests(self) -> pd.DataFrame:
        """The pseudo-F of the model, with its permutation p; `value` is R². `attrs["note"]` explains a blank p."""
        found = self.shuffled_model
        tests = hypotheses.pseudo_f(self.solution, self._questions("model"), found.pvalues, TEST_COLUMNS)
        for reason in obstacles(found):
            tests.attrs["note"] = english(reason)
        return tests

    def permutation_test(self, n: int = 999, seed: int | None = 0) -> pd.DataFrame:
        """Test the model with other shuffles, or at a size where `tests` has no p.

        Parameters
        ----------
        n : int
            The number of shuffles.
        seed : int or None

        Returns
        -------
        DataFrame
            A test table like `tests`, with the `variance` explained.
        """
        return self._printed("model", 2, n, seed)

    def term_tests(self, typ: Literal[1, 2] = 2, *, n: int | None = None, seed: int | None = None) -> pd.DataFrame:
        """Test each term by permutation, against the residuals of the whole model.

        Parameters
        ----------
        typ : {2, 1}
            After all the terms that do not contain it, or after those before it.
        n, seed : int, optional
            Shuffle `n` times with this seed, whatever the size of the table. Each is the fit's own by default.

        Returns
        -------
        DataFrame
            A test table with the `variance` that each term adds; `value` is its share of the total.
        """
        check_choice("typ", typ, (1, 2))
        return self._printed("terms", typ, *self._asked(n, seed))

    def axis_tests(self, *, n: int | None = None, seed: int | None = None) -> pd.DataFrame:
        """Test each axis by permutation, after the earlier ones. No axis gets a smaller p than the one before it.

        Parameters
        ----------
        n, seed : int, optional
            As in `term_tests`.

        Returns
        -------
        DataFrame
            A test table whose `variance` is the eigenvalue; `value` is its share of the total.
        """
        return self._printed("axes", 2, *self._asked(n, seed))
