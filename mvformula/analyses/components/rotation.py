"""Rotate loadings toward simple structure, with Kaiser normalisation.

The criteria are minimised by gradient projection (Jennrich, 2001 and 2002). statsmodels has it too, but its
criteria build p x p matrices, it takes one start at a time, and it does not say whether it converged. Here the
first axis of every array runs over the starts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from mvformula.arrays import Floats
from mvformula.errors import DataError
from mvformula.numerics.canonical import signs
from mvformula.numerics.starts import best_of_starts
from mvformula.records import record
from mvformula.threads import one_blas_thread

Method: TypeAlias = Literal["varimax", "quartimax", "equamax", "promax", "oblimin"]
Criterion = Callable[[Floats], tuple[Floats, Floats]]

OBLIQUE = ("promax", "oblimin")
# The gradient to stop at, per variable, and the most steps: to tell optima apart, for a resample, and for a fit.
_ROUGH, _CLOSE, _EXACT = (1e-6, 500), (1e-8, 5_000), (1e-13, 5_000)
# What the random starts may cost together, in multiplications per step.
_BUDGET = 4e6
_PROMAX_POWER = 4


@record
class Rotation:
    """`matrix` takes unrotated loadings to the pattern; it includes the order and signs of the result."""

    method: Method | None
    matrix: Floats
    converged: bool = True

    @property
    def is_oblique(self) -> bool:
        """Whether the dimensions may correlate."""
        return self.method in OBLIQUE

    @property
    def correlations(self) -> Floats:
        """The correlations of the rotated dimensions."""
        return np.linalg.inv(self.matrix.T @ self.matrix) if self.is_oblique else np.eye(len(self.matrix))


def rotate(
    loadings: Floats, method: Method | None, sd: Floats | float = 1.0, near: tuple[Floats, Floats] | None = None
) -> Rotation:
    """Rotate, then order the dimensions by their squared loadings in the variables' units `sd`, and fix the signs.

    The optimum is the best one, or the one next to `near`: much the same loadings, with their `optimum`.
    """
    count = loadings.shape[1]
    matrix: Floats = np.eye(count)
    converged = True
    if method is not None and count > 1:
        if method in OBLIQUE and np.linalg.matrix_rank(loadings) < count:
            raise DataError(f"Some of the {count} dimensions are empty, so {method} cannot work. Ask for fewer.")
        gamma = {"quartimax": 0, "equamax": count / 2}.get(method, 1)
        criterion = _quartimin if method == "oblimin" else partial(_orthomax, gamma)
        problem = _Problem(_normalised(loadings), criterion, oblique=method == "oblimin")
        axes, converged = problem.solve(near)
        matrix = problem.matrix(axes)
        if method == "promax":
            matrix = matrix @ _promax(loadings @ matrix)
    strength = (((loadings @ matrix).T * sd) ** 2).sum(axis=1)
    matrix = matrix[:, np.argsort(-np.round(strength / strength.max(), 10), kind="stable")]
    return Rotation(method, matrix * signs(loadings @ matrix), converged)


def optimum(loadings: Floats, rotation: Rotation) -> Floats:
    """Return where a rotation's criterion was least, for a like problem to start from."""
    if rotation.method == "promax":
        return rotate(loadings, "varimax").matrix
    return np.linalg.inv(rotation.matrix).T if rotation.is_oblique else rotation.matrix


def _normalised(loadings: Floats) -> Floats:
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    return loadings / np.where(lengths > 1e-12, lengths, 1)


def _inner(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("sij,sij->s", a, b))


def _orthomax(gamma: float, loadings: Floats) -> tuple[Floats, Floats]:
    squares = loadings**2
    shortfall = gamma / squares.shape[1] * np.einsum("sij->sj", squares)[:, None] - squares
    return _inner(squares, shortfall) / 4, loadings * shortfall


def _quartimin(loadings: Floats) -> tuple[Floats, Floats]:
    squares = loadings**2
    others = np.einsum("sij->si", squares)[..., None] - squares
    return _inner(squares, others) / 4, loadings * others


def _promax(varimax: Floats) -> Floats:
    """Fit the loadings to a power of themselves, and rescale so that each dimension has variance one."""
    fit = np.linalg.lstsq(varimax, varimax * np.abs(varimax) ** (_PROMAX_POWER - 1), rcond=None)[0]
    return np.asarray(fit * np.linalg.norm(np.linalg.inv(fit), axis=1))


def _orthonormal(matrices: Floats) -> Floats:
    axes, triangle = np.linalg.qr(matrices)
    return np.asarray(axes * np.copysign(1, np.diagonal(triangle, axis1=1, axis2=2))[:, None])


@dataclass(frozen=True)
class _Problem:
    """A criterion of the pattern, to be minimised over axes of unit length."""

    loadings: Floats
    criterion: Criterion
    oblique: bool

    def matrix(self, axes: Floats) -> Floats:
        """Return what takes the loadings to the pattern on these axes."""
        return np.linalg.inv(axes).swapaxes(-1, -2) if self.oblique else axes

    @one_blas_thread()
    def solve(self, near: tuple[Floats, Floats] | None) -> tuple[Floats, bool]:
        """Return the axes, and whether they converged."""
        if near is None:
            start = self._best_start()
        else:
            left, _, right = np.linalg.svd(self.loadings.T @ _normalised(near[0]))
            start = left @ right @ near[1]
        axes = self._descend(start[None], *(_EXACT if near is None else _CLOSE))[1]
        return axes[0], bool(np.linalg.norm(self._evaluate(axes)[1]) < 1e-7 * len(self.loadings))

    def _best_start(self) -> Floats:
        p, count = self.loadings.shape
        # With the signs fixed, the starts are the same in any order of the variables.
        flips = signs(self.loadings)[:, None]

        def search(generator: np.random.Generator, starts: int) -> tuple[Floats, Floats]:
            return self._descend(flips * _orthonormal(generator.standard_normal((starts, count, count))), *_ROUGH)

        # A slight turn, since symmetric loadings make the unrotated axes a stationary point.
        unrotated = _orthonormal(np.eye(count) + 1e-3 * np.tri(count, k=-1)[None])
        values, axes = self._descend(flips * unrotated, *_ROUGH)
        return best_of_starts(search, values[0], axes[0], _BUDGET / count**2 / (p + count))

    def _project(self, axes: Floats) -> Floats:
        return axes / np.linalg.norm(axes, axis=1, keepdims=True) if self.oblique else _orthonormal(axes)

    def _evaluate(self, axes: Floats) -> tuple[Floats, Floats]:
        """Return the criterion, and its gradient along the allowed axes."""
        matrix = self.matrix(axes)
        pattern = self.loadings @ matrix
        values, slope = self.criterion(pattern)
        turned = slope.swapaxes(1, 2) @ pattern
        if self.oblique:
            gradient = -matrix @ turned
            return values, gradient - axes * (axes * gradient).sum(axis=1, keepdims=True)
        return values, axes @ (turned.swapaxes(1, 2) - turned) / 2

    def _descend(self, axes: Floats, tolerance: float, most_steps: int) -> tuple[Floats, Floats]:
        """Move each start down to its optimum, in place."""
        values, gradients = self._evaluate(axes)
        steps, ceilings, scale = np.ones(len(axes)), values.copy(), len(self.loadings)
        for _ in range(most_steps):
            sizes = _inner(gradients, gradients)
            live = np.flatnonzero(sizes > (tolerance * scale) ** 2)
            if not len(live):
                break
            step, here, gradient = steps[live], axes[live], gradients[live]
            moved = self._project(here - step[:, None, None] * gradient)
            value, slope = self._evaluate(moved)
            # A step need only beat an average of recent values (Zhang and Hager, 2004), which is faster in a flat
            # valley. The allowance lets the gradient lead on where the criterion can no longer tell steps apart.
            better = value <= ceilings[live] - step * sizes[live] / 10 + 1e-14 * scale
            # Barzilai and Borwein's step length, from the curvature just seen. With none, leap off the ridge.
            turn = slope - gradient
            curvature = _inner(moved - here, turn)
            longer = np.divide(curvature, _inner(turn, turn), out=np.full_like(step, np.inf), where=curvature > 0)
            steps[live] = np.where(better, np.minimum(longer, 1e6), step / 2)
            taken = live[better]
            axes[taken], values[taken], gradients[taken] = moved[better], value[better], slope[better]
            ceilings[taken] += 0.15 * (values[taken] - ceilings[taken])
        return values, axes
