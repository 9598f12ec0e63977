"""How well a fit predicts numbers in rows that it did not see."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mvformula.output.summary import Printable, Summary
from mvformula.output.table import Table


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
