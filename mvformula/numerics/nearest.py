"""The correlation matrix that is nearest to one which no data could give."""

import numpy as np

from mvformula.arrays import Floats

_MOST_PROJECTIONS = 1_000


def is_indefinite(correlations: Floats) -> bool:
    """Say whether an eigenvalue is negative by more than round-off."""
    return bool(np.linalg.eigvalsh(correlations)[0] < -1e-8)


def nearest_correlations(matrix: Floats) -> Floats:
    """Project in turn on the semi-definite matrices and the unit diagonal, with Dykstra's correction (Higham, 2002)."""
    shifted = matrix.copy()
    for _ in range(_MOST_PROJECTIONS):
        eigenvalues, vectors = np.linalg.eigh(shifted)
        root = vectors * np.sqrt(np.maximum(eigenvalues, 0))
        diagonal = (root**2).sum(axis=1)
        if np.abs(diagonal - 1).max() < 1e-12:
            break
        shifted += np.diag(1 - diagonal)
    root /= np.sqrt(diagonal)[:, None]
    nearest: Floats = root @ root.T
    np.fill_diagonal(nearest, 1)
    return nearest
