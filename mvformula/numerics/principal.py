"""Principal axes from the moments. With more columns than rows the root is short, so no p x p matrix arises."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from mvformula.arrays import Floats
from mvformula.numerics.canonical import signs
from mvformula.numerics.moments import Moments
from mvformula.records import record


@record
class PrincipalAxes:
    """Every component that has variance.

    Attributes
    ----------
    scale : ndarray
        What each centred column is divided by.
    ddof : float
        Variances divide by n less this.
    """

    moments: Moments
    scale: Floats
    eigenvalues: Floats
    vectors: Floats
    ddof: float

    @cached_property
    def sd(self) -> Floats:
        """Each column's SD after scaling."""
        return np.where(self.moments.is_constant, 0, self.moments.sd(self.ddof)) / self.scale

    @property
    def total(self) -> float:
        """The total variance."""
        return float(self.sd @ self.sd)

    def standardised(self) -> Floats:
        """Return the root of the scaled columns."""
        return np.asarray(self.moments.root / self.scale)

    def padded(self, count: int) -> Self:
        """Return at least `count` components, by adding some with no variance and no loadings."""
        more = (0, max(count - len(self.eigenvalues), 0))
        return replace(self, eigenvalues=np.pad(self.eigenvalues, more), vectors=np.pad(self.vectors, ((0, 0), more)))

    def loadings(self, count: int) -> Floats:
        """Correlate the columns with the first components; a constant gets zeros."""
        return self.vectors[:, :count] * np.sqrt(self.eigenvalues[:count]) / np.where(self.sd, self.sd, 1)[:, None]


def principal_axes(moments: Moments, scale: bool | Floats, ddof: float = 1) -> PrincipalAxes:
    """Decompose the correlations, or with `scale=False` the covariances; or divide the columns by given values."""
    assert moments.noise is not None
    sd = np.where(moments.is_constant, 0, moments.sd(ddof))
    divisors = scale if isinstance(scale, np.ndarray) else sd if scale else np.ones_like(sd)
    vectors, singular = _decompose(moments.root * (~moments.is_constant / divisors))
    real = (singular > (moments.noise / divisors) @ np.abs(vectors)) & (singular > singular[0] * 1e-15 * len(sd) ** 0.5)
    vectors, eigenvalues = vectors[:, real], singular[real] ** 2 / moments.divisor(ddof)
    vectors *= signs(vectors / np.where(sd, sd / divisors, np.inf)[:, None])
    return PrincipalAxes(moments, divisors, eigenvalues, vectors, ddof)


def _decompose(root: Floats) -> tuple[Floats, Floats]:
    """Return the right singular vectors and the singular values. LAPACK is faster on the tall transpose."""
    height, width = root.shape
    if width < 10 * height:
        return np.linalg.svd(root.T, full_matrices=False)[:2]
    # The SVD would begin with a QR factorisation too, but this blocked one is several times faster.
    reflectors, blocks, _ = lapack.dgeqrt(min(height, 32), root.T)
    turn, singular, _ = np.linalg.svd(np.triu(reflectors[:height]))
    return lapack.dgemqrt(reflectors, blocks, np.pad(turn, ((0, width - height), (0, 0))))[0], singular
