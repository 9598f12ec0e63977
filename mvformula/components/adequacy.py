"""Whether a correlation matrix is worth factoring: the KMO measure and Bartlett's test of sphericity."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.base.checks import Check
from mvformula.common.principal import Principal, principal_axes
from mvformula.numerics.inference import make_tests

_POOR_KMO = 0.5


@dataclass(frozen=True)
class Adequacy:
    """The measures, which are NaN where there is an `obstacle`."""

    kmo: pd.Series
    sphericity: pd.DataFrame
    obstacle: str = ""

    def checks(self) -> Iterator[Check]:
        """Make the rows for `diagnostics`."""
        if self.obstacle:
            yield from (Check(name, note=self.obstacle) for name in ("kmo", "kmo_lowest", "sphericity"))
            return
        overall, each, test = self.kmo.iloc[-1], self.kmo.iloc[:-1], self.sphericity.iloc[0]
        poor = bool(overall < _POOR_KMO)
        yield Check("kmo", overall, flagged=poor, note="Under 0.5: the variables share too little to factor." * poor)
        yield Check("kmo_lowest", each.min(), flagged=bool(each.min() < _POOR_KMO), note=f"Of '{each.idxmin()}'.")
        idle = bool(test["pvalue"] >= 0.05)
        yield Check("sphericity", **test.to_dict(), flagged=idle, note="The variables may be uncorrelated." * idle)


def adequacy(axes: Principal, labels: pd.Index) -> Adequacy:
    """Compute both from the eigenvectors of the correlations."""
    moments, p = axes.moments, len(labels)
    if not np.all(axes.sd == 1) and len(axes.eigenvalues) == p:
        axes = principal_axes(moments, scale=True)
    index = [*labels, "overall"]
    if len(axes.eigenvalues) < p or p < 2 or moments.weight <= p:
        cause = "there is one variable" if p < 2 else "the correlation matrix is singular"
        cause += ", since n is no more than the number of variables" * bool(moments.weight <= p)
        empty = pd.Series(np.nan, index, name="kmo"), make_tests(["sphericity"], *[np.nan] * 3)
        return Adequacy(*empty, f"KMO and Bartlett's test do not apply: {cause}.")
    inverse = (axes.vectors / axes.eigenvalues) @ axes.vectors.T
    shared = _off_diagonal_squares((axes.vectors * axes.eigenvalues) @ axes.vectors.T)
    partial = _off_diagonal_squares(inverse / np.sqrt(np.outer(np.diag(inverse), np.diag(inverse))))
    # With no correlation at all, the ratio tends to one half.
    kmo = pd.Series((shared + 1e-24) / (shared + partial + 2e-24), index, name="kmo")
    log_determinant = np.log(axes.eigenvalues).sum()
    statistic = -(moments.weight - 1 - (2 * p + 5) / 6) * log_determinant
    return Adequacy(kmo, make_tests(["sphericity"], np.exp(log_determinant), statistic, p * (p - 1) / 2))


def _off_diagonal_squares(matrix: np.ndarray) -> np.ndarray:
    """Sum them by row, and last over all."""
    np.fill_diagonal(matrix, 0)
    sums = (matrix**2).sum(axis=1)
    return np.append(sums, sums.sum())
