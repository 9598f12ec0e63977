"""Place new points in a map that stays fixed."""

import numpy as np
from scipy.spatial.distance import cdist

_STARTS = 3
_MOST_STEPS = 1_000


def by_projection(
    distances: np.ndarray, mean_squares: np.ndarray, points: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Add points to a classical map (Gower, 1968). `mean_squares` holds each old point's mean squared distance."""
    spread = weights @ points**2
    return (mean_squares - distances**2) @ (points * weights[:, None]) / np.where(spread > 0, 2 * spread, np.inf)


def by_majorisation(targets: np.ndarray, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Find where each row of target distances (NaN if unknown) has least stress, starting from its nearest points."""
    weights = np.where(np.isnan(targets), 0, weights)
    starts = np.argsort(targets, axis=1)[:, :_STARTS]
    weights, targets = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300), np.nan_to_num(targets)
    best, least, size = np.full((len(targets), points.shape[1]), np.nan), np.full(len(targets), np.inf), points.std()
    centres, pulls = weights @ points, weights * targets
    for nearest in starts.T:
        places, moving = points[nearest].copy(), np.arange(len(targets))
        for _ in range(_MOST_STEPS):
            distances = cdist(places[moving], points)
            ratios = pulls[moving] / np.where(distances > 1e-12 * size, distances, np.inf)
            step = centres[moving] + (ratios.sum(axis=1, keepdims=True) - 1) * places[moving] - ratios @ points
            places[moving] += step
            if not len(moving := moving[np.abs(step).max(axis=1) > 1e-8 * size]):
                break
        stress = np.sum(weights * (cdist(places, points) - targets) ** 2, axis=1)
        better = (stress < least * (1 - 1e-9)) & weights.any(axis=1)
        best[better], least[better] = places[better], stress[better]
    return best
