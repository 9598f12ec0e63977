"""The options and the Results of `corr`."""

from dataclasses import field

import numpy as np
import pandas as pd

from mvformula.analyses.corr.inference import PairInference, worth_of
from mvformula.analyses.corr.solution import KINDS, CorrSolution, Pairs
from mvformula.arrays import Array, Floats, Foreign
from mvformula.design.estimators import Cor, Missing, MomentEstimator
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, check_level
from mvformula.framework.findings import finding
from mvformula.framework.frames import as_counts, coded_index
from mvformula.framework.options import Options
from mvformula.framework.results import Results
from mvformula.framework.single import standard_scores
from mvformula.inference.tests import make_tests


class CorrOptions(Options):
    """See `Corr`."""

    method: Cor = field(default="pearson", kw_only=False)
    missing: Missing = "drop"  # type: ignore[assignment]
    level: float = 0.95

    @property
    def estimator(self) -> MomentEstimator:
        """What `method` and `missing` ask for."""
        return MomentEstimator(self.method, self.missing)

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        self.estimator.check()
        check_level(self.level)


class CorrResults(Results[CorrOptions, CorrSolution]):
    """The correlation of each pair of variables. It is NaN where one does not vary in the rows that have both.

    `augment` adds each variable's standard score.

    Plots: `"heatmap"`, and `"intervals"` of the strongest pairs.
    """

    main_estimates = ("matrix",)

    @property
    def matrix(self) -> pd.DataFrame:
        """The correlations."""
        return self._square(self.solution.found.matrix.copy())

    @property
    def n(self) -> pd.DataFrame:
        """The cases that have both variables."""
        return self._square(as_counts(self.solution.found.counts))

    @property
    def pvalues(self) -> pd.DataFrame:
        """The two-sided p-values, not adjusted for their number; NaN on the diagonal."""
        pairs, values = self.solution.pairs, np.full(self.solution.found.matrix.shape, np.nan)
        values[pairs] = values[pairs[::-1]] = self.tests_of(pairs)["pvalue"].to_numpy()
        return self._square(values)

    @property
    def pairs(self) -> pd.DataFrame:
        """A row per pair, in the order of SciPy's `pdist`: `estimate`, `lower`, `upper`, `pvalue` and `n`."""
        return self.table_of(self.solution.pairs)

    @property
    def tests(self) -> pd.DataFrame:
        """A row per pair: `value` is the correlation, and `statistic` is t² or the likelihood ratio."""
        return self.tests_of(self.solution.pairs)

    @property
    def variables(self) -> pd.DataFrame:
        """The `n`, `mean` and `sd` of each variable's values that were used. What a matrix did not give is NaN."""
        found, matrix = self.solution.found, self.design.matrix
        sd = np.nan if matrix and matrix.kind != "covariances" and np.allclose(found.sd, 1) else found.sd
        columns = {"n": as_counts(found.counts.diagonal()), "mean": found.mean, "sd": sd}
        return pd.DataFrame(columns, self.solution.coding.names)

    @property
    def kinds(self) -> pd.Series:
        """Whether each of the `pairs` is `"polychoric"`, `"polyserial"`, `"pearson"` or `"spearman"`."""
        fit = self.solution
        kinds = np.array(["spearman"] if fit.is_ranked else KINDS)[fit.items_in(fit.pairs)]
        return pd.Series(kinds, self._index(fit.pairs), name="kind")

    @property
    def thresholds(self) -> pd.Series:
        """By `variable` and `level`, the point of the latent normal variable up to which an item has that answer."""
        coding, latent = self.solution.coding, self.solution.latent
        if latent is None:
            raise NotApplicableError("Only method='polychoric' estimates thresholds.")
        items, places = np.nonzero(~np.isnan(latent.thresholds))
        columns, scales = np.flatnonzero(latent.ordinal)[items], [self.design.columns[key].scale for key in coding.keys]
        levels = [
            int(value) if (scale := scales[column]) is None else scale[int(value) - 1]
            for column, value in zip(columns, latent.levels[items, places], strict=True)
        ]
        index = pd.MultiIndex.from_arrays([coding.labels(columns), levels], names=["variable", "level"])
        return pd.Series(latent.thresholds[items, places], index, name="threshold")

    @finding
    def worth(self) -> Floats | None:
        """Under EM, the number of complete cases that would estimate each correlation as well."""
        return worth_of(self.rows.sample, self.solution) if self.solution.found.steps else None

    @property
    def inference(self) -> PairInference:
        """The tests and intervals of any pairs."""
        return PairInference(self.solution, self.worth)

    def _index(self, pairs: Pairs) -> pd.Index:
        names = self.solution.coding.names
        return coded_index([names, names], pairs, ["first", "second"])

    def tests_of(self, pairs: Pairs) -> pd.DataFrame:
        """Return some rows of `tests`."""
        return make_tests(self._index(pairs), *self.inference.tests(pairs))

    def table_of(self, pairs: Pairs) -> pd.DataFrame:
        """Return some rows of `pairs`."""
        tests, (lower, upper) = self.tests_of(pairs), self.inference.limits(pairs, self.options.level)
        columns = {"estimate": tests["value"].to_numpy(), "lower": lower, "upper": upper}
        columns |= {"pvalue": tests["pvalue"].to_numpy(), "n": as_counts(self.solution.found.counts[pairs])}
        return pd.DataFrame(columns, tests.index)

    def predict(self, new: Foreign = None) -> pd.Series:
        """Refuse, since no variable is a response."""
        raise NotApplicableError("corr predicts nothing. For a regression, see manova.")

    def _square(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self.solution.coding.names, self.solution.coding.names, copy=False)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        fit = self.solution
        return [standard_scores(self.design, sample, fit.keys, fit.found.mean, fit.found.sd)]
