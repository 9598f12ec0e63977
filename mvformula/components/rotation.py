"""Rotate loadings toward simple structure, with Kaiser normalisation.

The criteria are minimised by gradient projection (Jennrich, 2001 and 2002). statsmodels has it too, but its
criteria build p x p matrices, and it does not say whether it converged.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from mvformula.errors import DataError, check_choice
from mvformula.numerics.canonical import signs

Criterion = Callable[[np.ndarray], tuple[float, np.ndarray]]

OBLIQUE = ("promax", "oblimin")
METHODS = (None, "varimax", "quartimax", "equamax", *OBLIQUE)
_MOST_STEPS = 5_000
_PROMAX_POWER = 4


@dataclass(frozen=True)
class Rotation:
    """`matrix` takes unrotated loadings to the pattern; it includes the order and signs of the result."""

    method: str | None
    matrix: np.ndarray
    converged: bool = True

    @property
    def is_oblique(self) -> bool:
        """Whether the dimensions may correlate."""
        return self.method in OBLIQUE

    @property
    def correlations(self) -> np.ndarray:
        """The correlations of the rotated dimensions."""
        return np.linalg.inv(self.matrix.T @ self.matrix) if self.is_oblique else np.eye(len(self.matrix))

    def describe(self) -> str:
        """State the choice, for a summary."""
        if self.method is None:
            return "none"
        detail = {"promax": f" (power {_PROMAX_POWER})", "oblimin": " (direct, delta 0)"}.get(self.method, "")
        return f"{self.method}{detail} with Kaiser normalisation" + "; it did NOT converge" * (not self.converged)


def rotate(loadings: np.ndarray, method: str | None, sd: np.ndarray | float = 1.0) -> Rotation:
    """Rotate, then order the dimensions by their squared loadings in the variables' units `sd`, and fix the signs."""
    check_choice("rotation", method, METHODS)
    count = loadings.shape[1]
    matrix, converged = np.eye(count), True
    if method is not None and count > 1:
        if np.linalg.matrix_rank(loadings) < count and method in OBLIQUE:
            raise DataError(f"Some of the {count} dimensions are empty, so {method} cannot work. Ask for fewer.")
        lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
        normalised = loadings / np.where(lengths > 1e-12, lengths, 1)
        gamma = {"quartimax": 0, "equamax": count / 2}.get(method, 1)
        criterion = _quartimin if method == "oblimin" else partial(_orthomax, gamma)
        matrix, converged = _minimise(normalised, criterion, oblique=method == "oblimin")
        if method == "promax":
            matrix = matrix @ _promax(loadings @ matrix)
    strength = (((loadings @ matrix).T * sd) ** 2).sum(axis=1)
    matrix = matrix[:, np.argsort(-np.round(strength / strength.max(), 10), kind="stable")]
    return Rotation(method, matrix * signs(loadings @ matrix), converged)


def _orthomax(gamma: float, loadings: np.ndarray) -> tuple[float, np.ndarray]:
    squares = loadings**2
    excess = squares - gamma * squares.mean(axis=0)
    return -np.vdot(squares, excess) / 4, -loadings * excess


def _quartimin(loadings: np.ndarray) -> tuple[float, np.ndarray]:
    squares = loadings**2
    others = squares.sum(axis=1, keepdims=True) - squares
    return np.vdot(squares, others) / 4, loadings * others


def _promax(varimax: np.ndarray) -> np.ndarray:
    """Fit the loadings to a power of themselves, and rescale so that each dimension has variance one."""
    fit = np.linalg.lstsq(varimax, varimax * np.abs(varimax) ** (_PROMAX_POWER - 1), rcond=None)[0]
    return fit * np.linalg.norm(np.linalg.inv(fit), axis=1)


def _minimise(loadings: np.ndarray, criterion: Criterion, oblique: bool) -> tuple[np.ndarray, bool]:
    def project(axes: np.ndarray) -> np.ndarray:
        if oblique:
            return axes / np.linalg.norm(axes, axis=0)
        left, _, right = np.linalg.svd(axes)
        return left @ right

    def evaluate(axes: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the criterion, its gradient along the allowed axes, and the matrix that gives the pattern."""
        matrix = np.linalg.inv(axes).T if oblique else axes
        pattern = loadings @ matrix
        value, slope = criterion(pattern)
        if oblique:
            gradient = -matrix @ slope.T @ pattern
            return value, gradient - axes * (axes * gradient).sum(axis=0), matrix
        turned = pattern.T @ slope
        return value, axes @ (turned - turned.T) / 2, matrix

    # A slight turn at the start, since symmetric loadings make the unrotated axes a stationary point.
    count = loadings.shape[1]
    axes = project(np.eye(count) + 1e-3 * np.triu(np.ones((count, count)), 1))
    value, gradient, matrix = evaluate(axes)
    step, scale = 1.0, len(loadings)
    for _ in range(_MOST_STEPS):
        size = np.linalg.norm(gradient)
        if size < 1e-13 * scale:
            break
        # The allowance lets the gradient lead on where the criterion can no longer tell steps apart.
        while (trial := evaluate(moved := project(axes - step * gradient)))[
            0
        ] > value - step * size**2 / 10 + 1e-14 * scale:
            step /= 2
        # Barzilai and Borwein's step length, from the curvature just seen.
        change, turn = moved - axes, trial[1] - gradient
        step = min(np.vdot(change, turn) / np.vdot(turn, turn) if np.vdot(change, turn) > 0 else 2 * step, 1e6)
        axes, (value, gradient, matrix) = moved, trial
    return matrix, bool(size < 1e-7 * scale)
