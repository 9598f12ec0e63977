"""A fitted map of each kind: its points, and how it places new ones."""

from dataclasses import dataclass, field

import numpy as np

from mvformula.common.principal import principal_axes
from mvformula.errors import DataError
from mvformula.numerics.canonical import signs
from mvformula.numerics.gathering import gather_blocks
from mvformula.scaling import pairs, smacof
from mvformula.scaling.classical import Gram, with_constant
from mvformula.scaling.stress import Stress

IDENTICAL = "All the points are identical, so there is nothing to map."


@dataclass(frozen=True)
class Solution:
    """A map, centred and on its principal axes.

    Attributes
    ----------
    eigenvalues : ndarray or None
        Of a classical fit: the first `ndim`, or all if it came from coordinates.
    projection : tuple or None
        For a classical fit from coordinates: the centre and the axes that give the points.
    constant : float
        What a classical fit added to the distances.
    history, finals : list of float
        The best start's stress at each step, and each start's last stress.
    """

    points: np.ndarray
    eigenvalues: np.ndarray | None = None
    projection: tuple[np.ndarray, np.ndarray] | None = None
    constant: float = 0.0
    history: list[float] = field(default_factory=list)
    finals: list[float] = field(default_factory=list)
    converged: bool = True


def from_coordinates(rows: np.ndarray, weights: np.ndarray, ndim: int) -> Solution:
    """Scale Euclidean distances classically with no n x n matrix: the map is the principal component scores."""
    parts = [slice(start, start + 4096) for start in range(0, len(rows), 4096)]
    moments = gather_blocks(lambda: ((rows[part].copy(order="F"), weights[part]) for part in parts), *rows.shape)
    moments = moments.with_noise(*np.zeros((2, rows.shape[1]), dtype=bool))
    if moments.is_constant.all():
        raise DataError(IDENTICAL)
    axes = principal_axes(moments, scale=False, ddof=moments.weight - 1)
    short = max(ndim - len(axes.eigenvalues), 0)
    vectors = np.pad(axes.vectors[:, :ndim], ((0, 0), (0, short)))
    points = np.concatenate([(rows[part] - moments.mean) @ vectors for part in parts])
    flip = signs(points)
    return Solution(points * flip, np.pad(axes.eigenvalues, (0, short)), (moments.mean, vectors * flip))


def from_eigenvectors(distances: np.ndarray, weights: np.ndarray, ndim: int, add: str | None) -> Solution:
    """Scale any distances classically."""
    constant = 0.0 if add is None else Gram(distances, weights).additive_constant(add)
    eigenvalues, points = Gram(with_constant(distances, add, constant), weights).points(ndim)
    return Solution(points * signs(points), eigenvalues, constant=constant)


def from_run(run: smacof.Run, finals: list[float], stress: Stress, weights: np.ndarray) -> Solution:
    """Turn a run's map to its principal axes, and scale it to the input by least squares."""
    from mvformula.scaling.kernels import pull

    points = smacof.on_principal_axes(run.points, weights)
    pair_weights = pairs.frozen(np.empty(0) if stress.weights is None else stress.weights)
    squares, cross = pull(
        np.array(points.T, order="C"), pairs.frozen(stress.given), pair_weights, np.zeros(points.T.shape)
    )
    return Solution(
        points * signs(points) * cross / squares, history=run.history, finals=finals, converged=run.converged
    )
