"""Principal axes from the moments. With more columns than rows the root is the rows, so no p x p matrix arises."""

from dataclasses import dataclass

import numpy as np

from mvformula.design.coding import Coding
from mvformula.errors import DataError, listed
from mvformula.numerics.canonical import signs
from mvformula.numerics.moments import Moments


@dataclass(frozen=True)
class Principal:
    """Every component that has variance.

    Attributes
    ----------
    scale : ndarray
        What each centred column is divided by.
    sd : ndarray
        Each column's SD after that.
    """

    moments: Moments
    scale: np.ndarray
    sd: np.ndarray
    eigenvalues: np.ndarray
    vectors: np.ndarray

    @property
    def total(self) -> float:
        """The total variance."""
        return float(self.sd @ self.sd)

    def loadings(self, count: int) -> np.ndarray:
        """Correlate the columns with the first components; a constant gets zeros."""
        return self.vectors[:, :count] * np.sqrt(self.eigenvalues[:count]) / np.where(self.sd, self.sd, 1)[:, None]


def check_scalable(moments: Moments, coding: Coding, way_out: str = "") -> None:
    """Refuse too few rows, and columns that have no SD to divide by."""
    if moments.weight <= 1:
        raise DataError(f"Too few rows: n = {moments.weight:g} (the sum of the weights, if any). Variance needs two.")
    if moments.is_constant.any():
        constant = listed(coding.labels(np.flatnonzero(moments.is_constant)))
        raise DataError(f"A constant cannot be standardised, and {constant} does not vary. Leave it out{way_out}.")


def principal_axes(moments: Moments, scale: bool | np.ndarray, ddof: float = 1) -> Principal:
    """Decompose the correlations, or with `scale=False` the covariances; or divide the columns by given values."""
    assert moments.noise is not None
    sd = np.where(moments.is_constant, 0, moments.sd(ddof))
    divisors = scale if isinstance(scale, np.ndarray) else sd if scale else np.ones_like(sd)
    root = moments.root * (~moments.is_constant / divisors)
    # LAPACK is faster on tall matrices.
    vectors, singular, _ = np.linalg.svd(root.T, full_matrices=False)
    real = (singular > (moments.noise / divisors) @ np.abs(vectors)) & (singular > singular[0] * 1e-15 * len(sd) ** 0.5)
    vectors, eigenvalues = vectors[:, real], singular[real] ** 2 / (moments.weight - ddof)
    sd = sd / divisors
    return Principal(moments, divisors, sd, eigenvalues, vectors * signs(vectors / np.where(sd, sd, np.inf)[:, None]))
