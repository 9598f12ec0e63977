"""Find the exact deciles of a column of a Dask frame without collecting it."""

from collections.abc import Sequence

import numpy as np

from mvformula.design.sample import Sample

_SKETCH = 2_000

Distribution = tuple[np.ndarray, np.ndarray]
"""Distinct values, and their weights."""


def _distribution(values: np.ndarray, weights: np.ndarray) -> Distribution:
    known = ~np.isnan(values)
    points, which = np.unique(values[known], return_inverse=True)
    return points, np.bincount(which, weights[known], len(points))


def _pooled(parts: Sequence[Distribution]) -> Distribution:
    return _distribution(*map(np.concatenate, zip(*parts, strict=True)))


def distributions(sample: Sample, keys: list[str]) -> dict[str, Distribution]:
    """Return each predictor's distribution; of one with many values, a coarser one with the very same deciles."""

    def sketch(run: Sample) -> list[tuple[Distribution, bool]]:
        found = []
        for key in keys:
            points, weights = _distribution(run.values(key).astype(float), run.weights)
            # Counted from the top, so that the last edge is the greatest value.
            every = slice(None, None, -1 - len(points) // _SKETCH)
            found.append(((points[every], weights[every]), len(points) < _SKETCH))
        return found

    sketches = dict(zip(keys, zip(*sample.each(sketch), strict=True), strict=True))
    found = {key: _pooled([part for part, _ in parts]) for key, parts in sketches.items()}
    edges = {key: found[key][0] for key, parts in sketches.items() if not all(is_whole for _, is_whole in parts)}

    def lumped(exact: dict[str, np.ndarray]) -> dict[str, Distribution]:
        """Move each value up to the next edge, except in the bins that are wanted exactly."""

        def lump(run: Sample) -> list[Distribution]:
            parts = []
            for key, own in edges.items():
                values = run.values(key).astype(float)
                bins = np.searchsorted(own, values)
                parts.append(
                    _distribution(
                        np.where(np.isin(bins, exact.get(key, ())), values, np.append(own, np.nan)[bins]), run.weights
                    )
                )
            return parts

        return dict(zip(edges, map(_pooled, zip(*sample.each(lump), strict=True)), strict=True)) if edges else {}

    near = {}
    for key, (points, weights) in lumped({}).items():
        places = np.floor((weights.sum() - 1) * np.arange(1, 10) / 10)
        bins = np.searchsorted(
            weights.cumsum(), [places, places + 1, places + (weights.sum() - 1) * np.arange(1, 10) / 10 % 1]
        ).ravel()
        near[key] = np.searchsorted(edges[key], points[np.clip(bins[:, None] + np.arange(-1, 4), 0, len(points) - 1)])
    return found | lumped(near)
