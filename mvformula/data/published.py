"""Check a published covariance or correlation matrix, and wrap it for use as data."""

from typing import Any

import numpy as np
import pandas as pd

from mvformula.data.covariance import Covariance
from mvformula.data.square import read_square, symmetric
from mvformula.errors import DataError, check_number, listed


def from_cov(matrix: Any, nobs: float, *, sd: Any = None, means: Any = None) -> Covariance:
    """Use a covariance or correlation matrix in place of the data.

    Parameters
    ----------
    matrix : DataFrame or array
        Full, or one triangle with the rest NaN. Labels may stand in the first column, and a correlation matrix
        may leave its diagonal blank.
    nobs : int
        The number of rows that it was computed from.
    sd : sequence or mapping, optional
        Standard deviations, which turn correlations into covariances.
    means : sequence or mapping, optional
        Means, which let the fit score new rows.

    Returns
    -------
    Covariance
        To be passed as `data`.
    """
    check_number("nobs", nobs, 2, 1e15)
    table = read_square(matrix)
    labels = table.index
    variances = np.diag(table).copy()
    description = "a correlation matrix" if np.all(variances == 1) else "a covariance matrix"
    if np.isnan(variances).all() and not (table.abs() > 1).any(axis=None):
        variances[:], description = 1, "a matrix with a blank diagonal, taken to be correlations"
    if not len(labels) or not np.all(variances > 0):
        raise DataError(f"The diagonal must hold positive variances; see {listed(labels[~(variances > 0)])}.")
    scales = np.sqrt(np.outer(variances, variances))
    values = symmetric(table, scales).copy()
    np.fill_diagonal(values, variances)
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise DataError(f"The matrix has no value for ('{labels[row]}', '{labels[column]}'). Give every pair.")
    _check_semidefinite(values / scales, labels)
    if sd is not None:
        spread = _per_variable("sd", sd, labels).to_numpy()
        if np.any(spread <= 0) or not np.allclose(variances, 1):
            raise DataError("sd must be positive, and goes with a correlation matrix only.")
        values *= np.outer(spread, spread)
    centre = None if means is None else _per_variable("means", means, labels)
    return Covariance(pd.DataFrame(values, labels, labels), nobs, centre, description)


def _check_semidefinite(correlations: np.ndarray, labels: pd.Index) -> None:
    eigenvalues, vectors = np.linalg.eigh(correlations)
    if eigenvalues[0] < -1e-8:
        suspects = labels[np.argsort(-np.abs(vectors[:, 0]))[:3]]
        raise DataError(
            f"The matrix is not positive semi-definite (its correlations have an eigenvalue of {eigenvalues[0]:.3g}), "
            f"so no data could give it. Check the entries of {listed(suspects)} for a typing error; pairwise "
            "deletion and coarse rounding are other causes."
        )


def _per_variable(option: str, values: Any, labels: pd.Index) -> pd.Series:
    series = pd.to_numeric(pd.Series(values), errors="coerce")
    if isinstance(values, dict | pd.Series):
        series = series.reindex(labels)
    if len(series) != len(labels) or not np.isfinite(series).all():
        raise DataError(f"{option} must give a number for each of {listed(labels)}.")
    return series.astype(float).set_axis(labels)
