"""The Results of principal component analysis."""

from functools import partial

import numpy as np
import pandas as pd

from mvformula.analyses.components import outliers, retention
from mvformula.analyses.components.options import PCAOptions
from mvformula.analyses.components.results import LoadingsResults
from mvformula.analyses.components.solution import PCASolution
from mvformula.arrays import Foreign
from mvformula.design.refusals import check_square
from mvformula.design.sample import Sample
from mvformula.errors import DataError, NotApplicableError, check_number, listed


class PCAResults(LoadingsResults[PCAOptions, PCASolution]):
    """Fitted principal components.

    Unrotated scores have the eigenvalues as their variances; rotated ones have variance 1.

    Plots: `"biplot"`, `"scores"` and `"loadings"` (`dims=(1, 2)`, or three for scores; `color=` a column; `labels=`),
    `"scree"`, `"bars"` (`dims=`), `"heatmap"` (`dims=`, `sort=`) and `"outliers"` (`level=0.99`).
    """

    main_estimates = ("loadings", "score_coef")

    @property
    def ncomp(self) -> int:
        """The number of components that are kept."""
        return self.solution.retention.count

    @property
    def sdev(self) -> pd.Series:
        """The SD of every unrotated component."""
        return (self.eigenvalues**0.5).rename("sdev")

    @property
    def covariances(self) -> pd.DataFrame:
        """The covariance matrix of the variables, with the fit's divisor."""
        if self.options.cor != "pearson":
            raise NotApplicableError(f"cor='{self.options.cor}' gives correlations only. See correlations.")
        check_square(self.solution.coding)
        moments = self.solution.axes.moments
        values = moments.root.T @ moments.root / moments.divisor(self.options.ddof)
        return pd.DataFrame(values, self._variables.copy(), self._variables.copy())

    @property
    def eigenvectors(self) -> pd.DataFrame:
        """The kept, unrotated components' weights, of unit length."""
        return self._frame(self.solution.basis).set_axis(self.eigenvalues.index[: self.ncomp], axis=1)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each variable's part in each component, in percent."""
        squares = (self.solution.pattern * self.solution.axes.sd[:, None]) ** 2
        return self._frame(100 * squares / squares.sum(axis=0))

    @property
    def cos2(self) -> pd.DataFrame:
        """How well each component represents each variable: their squared correlation."""
        return self.structure**2

    @property
    def tests(self) -> pd.DataFrame:
        """Bartlett's test of sphericity; no rows where the correlations are singular, or normal theory fails."""
        return self.adequacy.sphericity.dropna(subset="pvalue")

    def inverse_transform(self, scores: Foreign) -> pd.DataFrame:
        """Rebuild the variables from scores.

        Parameters
        ----------
        scores : DataFrame or array
            Named columns of `scores`, or its first columns. Those left out count as zero.

        Returns
        -------
        DataFrame
            In the original units.
        """
        fit, dimensions = self.solution, self.solution.dimensions
        if isinstance(scores, pd.Series):
            scores = scores.to_frame() if scores.name in dimensions else scores.to_frame().T
        table = scores if isinstance(scores, pd.DataFrame) else pd.DataFrame(np.atleast_2d(scores))
        named = any(isinstance(name, str) for name in table.columns)
        places = dimensions.get_indexer(table.columns) if named else np.arange(table.shape[1])
        if np.any((places < 0) | (places >= self.ncomp)) or any(dtype.kind not in "fiu" for dtype in table.dtypes):
            raise DataError(f"scores must be numbers, in columns among {listed(dimensions)}.")
        pattern = fit.pattern * fit.axes.sd[:, None] if fit.rotation.method else fit.basis
        rebuilt = table.to_numpy(float, na_value=np.nan) @ pattern[:, places].T * fit.axes.scale
        return pd.DataFrame(rebuilt + self.design.known_mean(fit.axes.moments), table.index, self._variables.copy())

    def held_out_errors(self) -> pd.Series:
        """Return the cross-validated mean squared error of a cell, by number of components, as `ncomp="cv"` uses."""
        return retention.held_out_errors(self.solution.axes, self.rows, self.solution.coding, self.options.seed)

    def row_diagnostics(self, new: Foreign = None, level: float = 0.99) -> pd.DataFrame:
        """Measure how unusual each row is, within the kept components and outside them.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default.
        level : float
            The share of normal rows that lie within each limit.

        Returns
        -------
        DataFrame
            Hotelling's `t2` and the `residual` distance from the components' plane, with `t2_limit` and
            `residual_limit`.
        """
        check_number("level", level, 0.5, 1 - 1e-12)
        measures = self._read(new).frame_of(partial(outliers.distances, self.solution), outliers.MEASURES)
        t2_limit, residual_limit = outliers.limits(self.solution, level, fitted=new is None)
        measures = measures.assign(t2_limit=t2_limit, residual_limit=residual_limit)
        return measures[["t2", "t2_limit", "residual", "residual_limit"]]

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        return [*super()._per_row(sample), sample.frame(outliers.distances(self.solution, sample), outliers.MEASURES)]
