"""Place new points in a map that stays fixed."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from mvformula.arrays import Floats, Ints

_HOLLOWS, _PROBES = 2, 512
_MOST_STEPS, _MOST_ROWS = 1_000, 4_096


def by_projection(distances: Floats, mean_squares: Floats, points: Floats, weights: Floats) -> Floats:
    """Add points to a classical map (Gower, 1968). `mean_squares` holds each old point's mean squared distance."""
    spread = weights @ points**2
    return (mean_squares - distances**2) @ (points * weights[:, None]) / np.where(spread > 0, 2 * spread, np.inf)


def by_majorisation(targets: Floats, points: Floats, weights: Floats, tolerance: float = 1e-8) -> Floats:
    """Find where each row of target distances (NaN if unknown) has least stress: the best of several starts."""
    if len(targets) > _MOST_ROWS:
        parts = np.split(targets, range(_MOST_ROWS, len(targets), _MOST_ROWS))
        return np.concatenate([by_majorisation(part, points, weights, tolerance) for part in parts])
    size = np.sqrt(np.average(points**2, axis=0, weights=weights).mean())
    nearest = points[np.nan_to_num(targets, nan=np.inf).argmin(axis=1)]
    weights = np.where(np.isnan(targets), 0, weights)
    weights, targets = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300), np.nan_to_num(targets)
    best, least = np.full(nearest.shape, np.nan), np.full(len(targets), np.inf)
    centres, pulls = weights @ points, weights * targets
    for rows, starts in [(np.arange(len(targets)), nearest), *_hollows(points, weights, pulls)]:
        places, moving = best.copy(), rows
        places[rows] = starts
        for _ in range(_MOST_STEPS):
            distances = cdist(places[moving], points)
            ratios = pulls[moving] / np.where(distances > 1e-12 * size, distances, np.inf)
            step = centres[moving] + (ratios.sum(axis=1, keepdims=True) - 1) * places[moving] - ratios @ points
            places[moving] += step
            if not len(moving := moving[np.abs(step).max(axis=1) > tolerance * size]):
                break
        stress = np.sum(weights * (cdist(places, points) - targets) ** 2, axis=1)
        better = (stress < least * (1 - 1e-9)) & weights.any(axis=1)
        best[better], least[better] = places[better], stress[better]
    return best


def _hollows(points: Floats, weights: Floats, pulls: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Probe the stress all over the map, and yield each row's lowest hollow, then the next for rows that have one.

    The probes depend on the map's extent alone, so a weight and a repeated row lead to the same starts.
    """
    cloud, neighbours = _cloud(points.shape[1])
    probes = cloud * np.linalg.norm(points, axis=1).max()
    distances = cdist(probes, points)
    stress = distances**2 @ weights.T - 2 * distances @ pulls.T
    depths = stress.copy()
    for neighbour in neighbours.T:
        depths[stress[neighbour] < stress] = np.inf
    for _ in range(_HOLLOWS):
        lowest, rows = depths.argmin(axis=0), np.flatnonzero(depths.min(axis=0) < np.inf)
        if len(rows):
            yield rows, probes[lowest[rows]]
        depths[lowest[rows], rows] = np.inf


@cache
def _cloud(ndim: int) -> tuple[Floats, Ints]:
    """Spread probes evenly in and around the unit ball, and find each one's neighbours."""
    # A low-discrepancy sequence, whose steps are powers of the root of x^(d + 1) = x + 1.
    root = 2.0
    for _ in range(40):
        root = (1 + root) ** (1 / (ndim + 1))
    cube = np.outer(np.arange(1, _PROBES + 1), root ** -np.arange(1.0, ndim + 1)) % 1 * 2 - 1
    cloud = 1.3 * cube * (np.abs(cube).max(axis=1) / np.linalg.norm(cube, axis=1))[:, None]
    return cloud, np.argsort(cdist(cloud, cloud), axis=1)[:, 1 : 1 + min(3 * ndim, 8)]
