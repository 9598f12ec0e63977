"""Whether a correlation matrix is worth factoring: the KMO measure and Bartlett's test of sphericity."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.arrays import Floats
from mvformula.design.design import Design
from mvformula.framework.estimation_notes import untestable
from mvformula.inference.tests import make_tests
from mvformula.locale import Wording, say
from mvformula.numerics.principal import PrincipalAxes, principal_axes


@dataclass(frozen=True)
class Adequacy:
    """The measures. Both are NaN where there is an `obstacle`, and the test where there is a `test_obstacle`."""

    kmo: pd.Series
    sphericity: pd.DataFrame
    obstacle: Wording = ""
    test_obstacle: Wording = ""


def adequacy(axes: PrincipalAxes, labels: list[str], design: Design, size: tuple[float, float]) -> Adequacy:
    """Compute both from the eigenvectors of the correlations. The `size` is that of `Yardstick.among`."""
    moments, p, no_theory = axes.moments, len(labels), untestable(design, axes.moments)
    if not np.all(axes.sd == 1) and len(axes.eigenvalues) == p:
        axes = principal_axes(moments, scale=True)
    index, no_test = [*labels, "overall"], make_tests(["sphericity"], *[np.nan] * 3)
    if len(axes.eigenvalues) < p or p < 2 or moments.cases <= p:
        cause = "one_variable" if p < 2 else "few_rows" if moments.cases <= p else "singular"
        obstacle = say(f"components.obstacle_{cause}")
        both = say("components.sentences", parts=[obstacle, no_theory])
        return Adequacy(pd.Series(np.nan, index, name="kmo"), no_test, obstacle, both if no_theory else obstacle)
    inverse = (axes.vectors / axes.eigenvalues) @ axes.vectors.T
    shared = _off_diagonal_squares((axes.vectors * axes.eigenvalues) @ axes.vectors.T)
    partial = _off_diagonal_squares(inverse / np.sqrt(np.outer(np.diag(inverse), np.diag(inverse))))
    # With no correlation at all, the ratio tends to one half.
    kmo = pd.Series((shared + 1e-24) / (shared + partial + 2e-24), index, name="kmo")
    if no_theory:
        return Adequacy(kmo, no_test, test_obstacle=no_theory)
    log_determinant = np.log(axes.eigenvalues).sum()
    test = likelihood_ratio("sphericity", -log_determinant, p * (p - 1) / 2, size, (2 * p + 5) / 6)
    return Adequacy(kmo, test.assign(value=np.exp(log_determinant)))


def likelihood_ratio(
    name: str, discrepancy: float, df: float, size: tuple[float, float], correction: float
) -> pd.DataFrame:
    """Test a discrepancy between correlations by chi-square, with Bartlett's `correction` taken off their df."""
    n, epsilon = size
    return make_tests(
        [name], discrepancy, (n - correction if n > correction else np.nan) * discrepancy * epsilon, df * epsilon
    )


def _off_diagonal_squares(matrix: Floats) -> Floats:
    """Sum them by row, and last over all."""
    np.fill_diagonal(matrix, 0)
    sums = (matrix**2).sum(axis=1)
    return np.append(sums, sums.sum())
