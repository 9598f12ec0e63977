"""Check a published covariance or correlation matrix, and wrap it for use as data."""

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign
from mvformula.data.covariance import Covariance, MatrixOrigin
from mvformula.data.square import read_square, symmetric
from mvformula.errors import DataError, check_number, listed
from mvformula.numerics.nearest import is_indefinite, nearest_correlations

_MOST_DIGITS = 12


def from_cov(matrix: Foreign, nobs: float, *, sd: Foreign = None, means: Foreign = None) -> Covariance:
    """Use a covariance or correlation matrix in place of the data.

    Parameters
    ----------
    matrix : DataFrame or array
        Full, or one triangle with the rest NaN. Labels may stand in the first column, and a correlation matrix
        may leave its diagonal blank. One that is indefinite only by its rounding is replaced by the nearest positive
        semi-definite one, and summaries give the largest change.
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
    is_blank = np.isnan(variances).all() and not (table.abs() > 1).any(axis=None)
    if is_blank:
        variances[:] = 1
    if not len(labels) or not np.all(variances > 0):
        raise DataError(f"The diagonal must hold positive variances; see {listed(labels[~(variances > 0)])}.")
    scales = np.sqrt(np.outer(variances, variances))
    values = symmetric(table, scales).copy()
    np.fill_diagonal(values, variances)
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise DataError(f"The matrix has no value for ('{labels[row]}', '{labels[column]}'). Give every pair.")
    correlations, repair = values / scales, 0.0
    if is_indefinite(correlations):
        values = _repaired(correlations, _slack(table.to_numpy(), variances), labels) * scales
        repair = float(np.abs(values / scales - correlations).max())
    if sd is not None:
        spread = _per_variable("sd", sd, labels).to_numpy()
        if np.any(spread <= 0) or not np.allclose(variances, 1):
            raise DataError("sd must be positive, and goes with a correlation matrix only.")
        values *= np.outer(spread, spread)
    centre = None if means is None else _per_variable("means", means, labels)
    origin = MatrixOrigin(
        "blank_diagonal" if is_blank else "correlations" if np.all(variances == 1) else "covariances",
        centre is not None,
        repair,
    )
    return Covariance(pd.DataFrame(values, labels, labels), nobs, centre, origin)


def _slack(printed: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return how far rounding, to a number of decimals or of significant digits, may have moved each correlation."""
    sizes = np.nan_to_num(np.fmax(np.abs(printed), np.abs(printed.T)))
    leading = 10 ** np.floor(np.log10(np.where(sizes > 0, sizes, 1)))
    errors = np.maximum(_half_unit(printed, leading.max()), _half_unit(printed, leading) * (sizes > 0))
    # The ones of a correlation matrix are exact.
    relative = np.diag(errors) / variances * np.any(variances != 1)
    slack = (errors + sizes * (relative + relative[:, None]) / 2) / np.sqrt(np.outer(variances, variances))
    np.fill_diagonal(slack, 0)
    # A few values such as .80 and .20 do not show that a table was printed to one decimal.
    return np.asarray(np.minimum(slack, 0.05 if len(printed) > 4 else 0.005))


def _half_unit(printed: np.ndarray, unit: np.ndarray | float) -> np.ndarray | float:
    """Shrink the unit by tens until every value is a multiple of it, even in single precision, and return its half."""
    for _ in range(_MOST_DIGITS):
        if np.allclose(np.round(printed / unit), printed / unit, rtol=1e-7, atol=0, equal_nan=True):
            break
        unit = unit / 10
    return unit / 2


def _repaired(correlations: np.ndarray, slack: np.ndarray, labels: pd.Index) -> np.ndarray:
    """Return the nearest correlation matrix, unless it is certain that none lies within the slack of every entry."""
    eigenvalues, vectors = np.linalg.eigh(correlations)
    weakest = np.abs(vectors[:, 0])
    if -eigenvalues[0] <= weakest @ slack @ weakest + 1e-12:
        nearest = nearest_correlations(correlations)
        # Every correlation matrix lies at least as far along this change as the nearest does.
        change = np.abs(nearest - correlations)
        if np.vdot(change, change) <= np.vdot(change, slack) * (1 + 1e-6):
            return nearest
    raise DataError(
        f"The matrix is not positive semi-definite (its correlations have an eigenvalue of {eigenvalues[0]:.3g}), "
        "by more than its rounding explains, so no data could give it. Check the entries of "
        f"{listed(labels[np.argsort(-weakest)[:3]])} for a typing error; pairwise deletion is another cause."
    )


def _per_variable(option: str, values: Foreign, labels: pd.Index) -> pd.Series:
    series = pd.to_numeric(pd.Series(values), errors="coerce")
    if isinstance(values, dict | pd.Series):
        series = series.reindex(labels)
    if len(series) != len(labels) or not np.isfinite(series).all():
        raise DataError(f"{option} must give a number for each of {listed(labels)}.")
    return series.astype(float).set_axis(labels)
