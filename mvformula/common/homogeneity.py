"""Box's M over groups of rows, or the reason why it does not apply."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.base.checks import Check, check_from_test
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.numerics import inference
from mvformula.numerics.moments import upper_factor
from mvformula.numerics.triangle import triangulate
from mvformula.output.table import Table, table_of_tests

_TITLE = "Box's M test of equal covariance matrices"
# The test reacts to mild non-normality too, so it is read at a strict level by convention.
_LEVEL = 0.001


@dataclass(frozen=True)
class Homogeneity:
    """The test table, which is NaN where there is an `obstacle`."""

    test: pd.DataFrame
    obstacle: str = ""

    @classmethod
    def inapplicable(cls, reason: str) -> "Homogeneity":
        """Say why there is no test."""
        return cls(inference.make_tests(["chi2", "F"], *[np.nan] * 3), f"Box's M does not apply: {reason}.")

    def table(self) -> Table:
        """Declare the table for a summary."""
        if self.obstacle:
            return Table(_TITLE, self.test.iloc[:0], notes=[self.obstacle])
        return table_of_tests(_TITLE, self.test.copy(), "M", row_titles={"chi2": "Chi-square"})

    def check(self, advice: str) -> Check:
        """Make the row for `diagnostics`."""
        if self.obstacle:
            return Check("box_m", note=self.obstacle)
        return check_from_test("box_m", self.test.loc["F"], f"The covariance matrices differ. {advice}", _LEVEL)


def homogeneity(design: Design, coding: Coding, columns: np.ndarray, factors: Sequence[str]) -> Homogeneity:
    """Compare the covariance matrices of some columns over the cells of some factors."""
    p = len(columns)
    pooled, log_determinants, df = np.empty((0, p)), [], []
    for cell, moments in design.moments_by(coding, factors).items():
        label = ", ".join(str(design.levels(key)[code]) for key, code in zip(factors, cell, strict=True))
        if moments.weight <= p:
            return Homogeneity.inapplicable(f"group '{label}' has too few rows for {p} variables, so it is singular")
        triangle = triangulate(moments, columns)
        if len(lost := np.setdiff1d(columns, triangle.kept)):
            cause = f"'{coding.names[lost[0]]}' is constant or redundant there"
            return Homogeneity.inapplicable(f"the covariance matrix of group '{label}' is singular ({cause})")
        df.append(moments.weight - 1)
        log_determinants.append(_log_determinant(triangle.factor, df[-1]))
        pooled = upper_factor(np.vstack([pooled, triangle.factor]))
    if len(df) < 2:
        return Homogeneity.inapplicable("there are no groups to compare")
    return Homogeneity(inference.box_m(log_determinants, _log_determinant(pooled, sum(df)), np.array(df), p))


def _log_determinant(factor: np.ndarray, df: float) -> float:
    return float(np.log(np.diag(factor) ** 2 / df).sum())
