"""The correlation matrix that is nearest to one which no data could give."""

import numpy as np

from mvformula.arrays import Floats
from mvformula.progress import progress

_MOST_PROJECTIONS = 1_000


def is_indefinite(correlations: Floats) -> bool:
    """Say whether an eigenvalue is negative by more than round-off."""
    return bool(np.linalg.eigvalsh(correlations)[0] < -1e-8)


def nearest_correlations(matrix: Floats) -> Floats:
    """Project in turn on the semi-definite matrices and the unit diagonal, with Dykstra's correction (Higham, 2002).

    That is a descent in the shifts of the diagonal, and steps of Barzilai and Borwein's length need far fewer turns.
    """
    shifts = step = before = np.zeros(len(matrix))
    for _ in progress(iter(range(_MOST_PROJECTIONS)), "Repairing the correlations"):
        eigenvalues, vectors = np.linalg.eigh(matrix + np.diag(shifts))
        root = vectors * np.sqrt(np.maximum(eigenvalues, 0))
        diagonal = (root**2).sum(axis=1)
        if np.abs(diagonal - 1).max() < 1e-12:
            break
        change = diagonal - before
        length = np.clip(step @ change / max(change @ change, 1e-300), 1, len(matrix))
        step, before = length * (1 - diagonal), diagonal
        shifts = shifts + step
    root /= np.sqrt(diagonal)[:, None]
    nearest: Floats = root @ root.T
    np.fill_diagonal(nearest, 1)
    return nearest
