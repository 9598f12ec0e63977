"""Match the dimensions of one solution to another's, since their order and signs are arbitrary."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def congruence(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Tucker's coefficient, the cosine, between each column of one matrix and each of another."""
    lengths = np.sqrt(np.outer((first * first).sum(axis=0), (second * second).sum(axis=0)))
    return first.T @ second / np.maximum(lengths, 1e-300)


def alignment(loadings: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order and signs that make the columns most congruent with the reference's; spare ones come last."""
    cosines = congruence(reference, loadings)
    targets, order = linear_sum_assignment(np.abs(cosines), maximize=True)
    flips = np.where(cosines[targets, order] < 0, -1.0, 1.0)
    spare = (
        [column for column in range(loadings.shape[1]) if column not in order] if len(order) < loadings.shape[1] else []
    )
    return np.append(order, spare).astype(int), np.append(flips, np.ones(len(spare)))
