"""Whiten columns under a correlation matrix that is shrunk toward the identity, with no p x p matrix."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ShrunkBasis:
    """The directions in which the columns vary.

    Attributes
    ----------
    weights : ndarray
        A column per direction, of length one under the shrunk matrix.
    variances : ndarray
        The eigenvalue of the unshrunk correlations in each direction.
    """

    weights: np.ndarray
    variances: np.ndarray


def shrunk_basis(root: np.ndarray, amount: float) -> ShrunkBasis:
    """Whiten under (1 − amount) R + amount I, where R holds the correlations of the root's columns."""
    norms = np.linalg.norm(root, axis=0)
    _, singular, directions = np.linalg.svd(root / norms, full_matrices=False)
    real = singular > singular[0] * 1e-9
    variances = singular[real] ** 2
    return ShrunkBasis(directions[real].T / norms[:, None] / np.sqrt((1 - amount) * variances + amount), variances)
