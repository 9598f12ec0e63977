"""How well a fit predicts numbers in rows that it did not see."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.results import Results
from mvformula.design.sample import Sample
from mvformula.errors import DataError, NotApplicableError
from mvformula.numerics.folds import deal
from mvformula.output.summary import Printable, Summary
from mvformula.output.table import Table
from mvformula.progress import progress


@dataclass(frozen=True, repr=False, eq=False)
class RegressionValidation(Printable):
    """The held-out error of a numeric response.

    Attributes
    ----------
    scheme : str
        How the rows were held out.
    predicted : Series or DataFrame
        Each row's held-out prediction.
    mse, rsquared : float
        The mean squared error, and one less its ratio to the response's variance.
    """

    scheme: str
    predicted: pd.Series | pd.DataFrame
    mse: float
    rsquared: float

    @property
    def rmse(self) -> float:
        """The root mean squared error."""
        return float(np.sqrt(self.mse))

    def summary(self, **options: Any) -> Summary:
        """Return the error as a table."""
        frame = pd.DataFrame({"RMSE": self.rmse, "R squared": self.rsquared}, [self.scheme])
        return Summary("", (), {"validation": Table("Cross-validation", frame, {"RMSE": "estimate"})}, **options)


class PredictingResults(Results):
    """Results that predict the columns of their left side."""

    @property
    def _responses(self) -> pd.Index:
        """The columns that are predicted."""
        raise NotImplementedError

    def _predicted(self, sample: Sample) -> np.ndarray:
        raise NotImplementedError

    def _observed(self, sample: Sample) -> np.ndarray:
        left = self.model.left
        return sample.matrix(left)[:, pd.Index(left.names).get_indexer(self._responses)]

    def _residuals(self) -> pd.DataFrame:
        return self.model.design.sample.frame_of(
            lambda rows: self._observed(rows) - self._predicted(rows), self._responses
        )

    def _target(self) -> np.ndarray:
        return self._observed(self.model.design.sample)

    def _predict_held_out(self, held: np.ndarray) -> np.ndarray:
        sample = self.model.design.sample
        try:
            refit = self.model.on(sample.reweighted(sample.weights - held)).fit()
        except DataError as error:
            raise DataError(f"The model cannot be refitted without one of the folds. {error}") from error
        if not refit._responses.equals(self._responses):
            raise NotApplicableError("A response is constant or redundant without one of the folds. Leave it out.")
        return refit._predicted(sample.take(np.flatnonzero(held)))

    def cross_validate(self, folds: int = 10, seed: int | None = 0) -> RegressionValidation:
        """Refit without each fold, and predict that fold.

        Parameters
        ----------
        folds : int
        seed : int or None

        Returns
        -------
        RegressionValidation
            With `predicted`, and with `rsquared` and `rmse` averaged over the responses.
        """
        sample = self.model.design.sample
        observed, weights = self._observed(sample), sample.weights
        pooled, errors = np.zeros_like(observed), np.zeros(observed.shape[1])
        for held in progress(deal(weights, folds, seed), "Folds", folds):
            rows, predicted = np.flatnonzero(held), self._predict_held_out(held)
            pooled[rows] += (held / weights)[rows, None] * predicted
            errors += held[rows] @ (predicted - observed[rows]) ** 2
        totals = weights @ (observed - np.average(observed, axis=0, weights=weights)) ** 2
        frame = sample.frame(pooled, self._responses)
        mse, rsquared = errors.mean() / weights.sum(), 1 - np.mean(errors / totals)
        return RegressionValidation(f"{folds}-fold", frame.squeeze(axis=1), float(mse), float(rsquared))
