"""Match the dimensions of one solution to another's, since their order and signs are arbitrary."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def congruence(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Tucker's coefficient, the cosine, between each column of one matrix and each of another."""
    lengths = np.sqrt(np.outer((first * first).sum(axis=0), (second * second).sum(axis=0)))
    return first.T @ second / np.maximum(lengths, 1e-300)


def matches(loadings: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair columns for the most congruence; return the reference's, their partners, and each pair's coefficient."""
    cosines = congruence(reference, loadings)
    targets, partners = linear_sum_assignment(np.abs(cosines), maximize=True)
    return targets, partners, cosines[targets, partners]


def alignment(loadings: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order and signs that make the columns most congruent with the reference's; spare ones come last."""
    _, order, cosines = matches(loadings, reference)
    flips = np.where(cosines < 0, -1.0, 1.0)
    spare = sorted(set(range(loadings.shape[1])).difference(order))
    return np.append(order, spare).astype(int), np.append(flips, np.ones(len(spare)))
