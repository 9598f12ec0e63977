"""The one eigenproblem behind canonical correlation, discriminant functions, MANOVA and RDA, and its sign rule."""

from dataclasses import dataclass, replace

import numpy as np

from mvformula.arrays import Floats
from mvformula.numerics.qr import QRFactor


@dataclass(frozen=True)
class CanonicalAxes:
    """The directions in which predictors best explain responses.

    Attributes
    ----------
    eigenvalues : ndarray
        Of E⁻¹H: explained over residual sum of squares along each axis, largest first.
    response_weights : ndarray
        Scaled to a residual sum of squares of one.
    predictor_weights : ndarray
        Scaled to a sum of squares of one.
    """

    eigenvalues: Floats
    response_weights: Floats
    predictor_weights: Floats


def canonical_axes(triangle: QRFactor, predictors: slice, responses: slice) -> CanonicalAxes:
    """Solve for two adjacent runs of a triangle's columns, given the columns before them.

    Singular values of the roots give each eigenvalue to full precision, also where r is near 0 or 1.
    """
    axes = axes_of(triangle.factor[predictors, responses], triangle.inverse[responses, responses])
    return replace(axes, predictor_weights=triangle.inverse[predictors, predictors] @ axes.predictor_weights)


def axes_of(hypothesis: Floats, whitening: Floats | None = None) -> CanonicalAxes:
    """Solve for a root of H, and a matrix that whitens E. The predictors' weights are over the root's rows.

    With no whitening, E is the identity, and the axes are those of redundancy analysis.
    """
    left, singular, right = np.linalg.svd(hypothesis if whitening is None else hypothesis @ whitening, False)
    return CanonicalAxes(singular**2, right.T if whitening is None else whitening @ right.T, left)


def correlations(root: Floats, other: Floats) -> Floats:
    """Correlate the columns of one root with those of another in the same basis."""
    cosines: Floats = (root / np.linalg.norm(root, axis=0)).T @ (other / np.linalg.norm(other, axis=0))
    return cosines


def signs(loadings: Floats) -> Floats:
    """Return the sign that makes each column's largest entry positive; of those that tie, the first."""
    size = np.fmax(np.abs(loadings), 0)
    largest = (size >= size.max(axis=0, initial=0) * (1 - 1e-7)).argmax(axis=0)
    return np.where(loadings[largest, np.arange(loadings.shape[1])] < 0, -1.0, 1.0)


def without_dust(values: Floats, size: Floats | float) -> Floats:
    """Make exact zeros of the values that are rounding error beside `size`."""
    return np.where(np.abs(values) < 1e-13 * np.abs(size), 0.0, values)
