"""The options and the Results of canonical correlation."""

from functools import partial

import numpy as np
import pandas as pd

from mvformula.analyses.cancorr.solution import SIDES, CanCorrSolution, Side
from mvformula.analyses.canonical.results import CanonicalResults
from mvformula.arrays import Floats, Foreign
from mvformula.design.replay import AbsentVariableError
from mvformula.design.sample import Sample
from mvformula.errors import check_choice, check_number
from mvformula.framework.abilities import Predicting
from mvformula.framework.options import Options
from mvformula.inference.resampling.permutation import permutation_tests
from mvformula.numerics.canonical import correlations
from mvformula.numerics.qr import partial_out
from mvformula.numerics.ridge import shrunk_whitening


class CanCorrOptions(Options):
    """See `CanCorr`."""

    partial: str | None = None
    ridge: float = 0

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        check_number("ridge", self.ridge, 0, 1)


class CanCorrResults(Predicting[CanCorrOptions, CanCorrSolution], CanonicalResults[CanCorrOptions, CanCorrSolution]):
    """A fitted canonical correlation. `y` is the left side of the formula, and `x` the right.

    Each pair of variates is signed so that the left side's largest loading is positive. `predict` gives the left
    variables, by least squares on the right variates and any covariates.

    Plots: `"variates"` (`dim=1`, `color=` a column) and `"structure"` (`dims=`).
    """

    main_estimates = tuple(
        f"{side}_{name}" for name in ("coef", "std_coef", "loadings", "cross_loadings") for side in ("x", "y")
    )

    def _by_variable(self, side: Side, values: Floats) -> pd.DataFrame:
        return self._by_dimension(values, self.solution.columns.coding.labels(self.solution.of(side).kept))

    @property
    def correlations(self) -> pd.DataFrame:
        """The correlations of the left and then the right variables, with any covariates partialled out."""
        root = np.hstack([self.solution.root(side) for side in SIDES])
        names = self.solution.columns.coding.labels(np.concatenate([self.solution.y.kept, self.solution.x.kept]))
        return pd.DataFrame(correlations(root, root), names, names)

    @property
    def y_coef(self) -> pd.DataFrame:
        """Raw weights of the left side; each variate has variance 1."""
        return self._by_variable("y", self.solution.y.coef)

    @property
    def x_coef(self) -> pd.DataFrame:
        """Raw weights of the right side; each variate has variance 1."""
        return self._by_variable("x", self.solution.x.coef)

    @property
    def y_std_coef(self) -> pd.DataFrame:
        """Raw weights of the left side times each variable's SD."""
        return self._by_variable("y", self.solution.standardised("y"))

    @property
    def x_std_coef(self) -> pd.DataFrame:
        """Raw weights of the right side times each variable's SD."""
        return self._by_variable("x", self.solution.standardised("x"))

    @property
    def y_loadings(self) -> pd.DataFrame:
        """Correlations of the left variables with their own variates (structure coefficients)."""
        return self._by_variable("y", self.solution.loadings("y", "y"))

    @property
    def x_loadings(self) -> pd.DataFrame:
        """Correlations of the right variables with their own variates (structure coefficients)."""
        return self._by_variable("x", self.solution.loadings("x", "x"))

    @property
    def y_cross_loadings(self) -> pd.DataFrame:
        """Correlations of the left variables with the right side's variates."""
        return self._by_variable("y", self.solution.loadings("y", "x"))

    @property
    def x_cross_loadings(self) -> pd.DataFrame:
        """Correlations of the right variables with the left side's variates."""
        return self._by_variable("x", self.solution.loadings("x", "y"))

    @property
    def redundancy(self) -> pd.DataFrame:
        """The share of each side's standardised variance that its own variate, and the other side's, explains."""
        loadings = {
            "y_own": self.y_loadings,
            "y_given_x": self.y_cross_loadings,
            "x_own": self.x_loadings,
            "x_given_y": self.x_cross_loadings,
        }
        return pd.DataFrame({name: (values**2).mean() for name, values in loadings.items()})

    @property
    def y_scores(self) -> pd.DataFrame:
        """The left side's variates in the fitted rows."""
        return self._variates("y", self.rows.sample)

    @property
    def x_scores(self) -> pd.DataFrame:
        """The right side's variates in the fitted rows."""
        return self._variates("x", self.rows.sample)

    def transform(
        self, new: Foreign = None, side: Side | None = None
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        """Compute the variates of rows.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default.
        side : {"y", "x"}, optional
            One side alone, for rows that lack the other side's variables.

        Returns
        -------
        tuple of DataFrame, or DataFrame
            The pair (y, x), or the one side.
        """
        check_choice("side", side, (None, *SIDES))
        if side:
            return self._variates(side, self.rows.replay(new, self.solution.columns.needed_for(side).keys))
        try:
            sample = self._read_whole(new)
        except AbsentVariableError as error:
            raise AbsentVariableError(f"{error} For one side alone, pass side='x' or side='y'.") from None
        return self._variates("y", sample), self._variates("x", sample)

    def _variates(self, side: Side, sample: Sample) -> pd.DataFrame:
        return sample.frame_of(partial(self.solution.variates, side), self.solution.dimensions)

    def _read_whole(self, new: Foreign) -> Sample:
        return self.rows.replay(new, self.solution.columns.coding.keys)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        return [self._variates(side, sample).add_prefix(f"{side}_") for side in SIDES]

    def _shuffle(self, n: int, seed: int | None) -> pd.DataFrame:
        sample, solution, ridge = self.rows.sample, self.solution, self.options.ridge
        root = partial_out(self.rows.counted.moments(solution.columns.coding), solution.covariates).root
        y, x = (
            solution.combine(sample, side, shrunk_whitening(root[:, solution.of(side).kept], ridge)) for side in SIDES
        )
        covariates = sample.matrix(solution.columns.covariates)[:, solution.covariates]
        return permutation_tests(y, x, covariates, n, seed, sample.weighting, bool(ridge))
