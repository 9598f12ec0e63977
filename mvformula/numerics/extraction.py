"""Extract common factors from a correlation matrix.

Given the uniquenesses, the best loadings are eigenvectors, so only the uniquenesses are searched. They are
bounded below, which statsmodels' extraction does not do. Many starts descend together, and the best is refined.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mvformula.arrays import Bools, Floats
from mvformula.numerics.starts import best_of_starts
from mvformula.records import record
from mvformula.threads import one_blas_thread

LEAST_UNIQUENESS = 0.005
_MOST_ROUGH_STEPS = 60
# What the random starts may cost together, in cells of their matrices.
_BUDGET = 4e5


@record
class Extraction:
    """Unrotated loadings and uniquenesses."""

    loadings: Floats
    uniqueness: Floats
    converged: bool

    @property
    def heywood(self) -> Bools:
        """Which uniquenesses stopped at their bound."""
        return self.uniqueness <= LEAST_UNIQUENESS * (1 + 1e-6)

    def fitted(self) -> Floats:
        """Return the correlations that the model implies."""
        return self.loadings @ self.loadings.T + np.diag(self.uniqueness)


def degrees_of_freedom(p: int, factors: int) -> int:
    """Count the correlations less the free parameters."""
    return ((p - factors) ** 2 - p - factors) // 2


@one_blas_thread()
def extract(correlations: Floats, factors: int, method: str, near: Extraction | None = None) -> Extraction:
    """Fit the factors: the best fit, or the one next to `near`, a fit of much the same correlations.

    Principal axes, iterated to convergence, minimise the same residuals as minres.
    """
    problem = _Problem(correlations, factors, method == "ml")
    if near is None:
        uniqueness = problem.polish(problem.settle(problem.best_start(), 1e-16))
    else:
        uniqueness = problem.settle(near.uniqueness, 1e-12)
    _, gradient, loadings, _ = problem.profile(uniqueness)
    converged = np.abs(uniqueness - _bounded(uniqueness - gradient * uniqueness)).max() < 1e-4
    if method != "ml":
        # Least squares would let a bounded variable's communality pass 1.
        communality = (loadings**2).sum(axis=1)
        loadings *= np.sqrt((1 - LEAST_UNIQUENESS) / np.maximum(communality, 1 - LEAST_UNIQUENESS))[:, None]
    return Extraction(loadings, uniqueness, bool(converged))


def _bounded(uniqueness: Floats) -> Floats:
    return np.clip(uniqueness, LEAST_UNIQUENESS, 1)


class _Profile(NamedTuple):
    """The criterion at its best loadings. `vectors` are their eigenvectors, or zero for an empty factor."""

    value: Floats
    gradient: Floats
    loadings: Floats
    vectors: Floats


@dataclass(frozen=True)
class _Problem:
    """The normal discrepancy (Jöreskog, 1967) or half the sum of squared residuals, by the uniquenesses."""

    correlations: Floats
    factors: int
    likelihood: bool

    def profile(self, uniqueness: Floats) -> _Profile:
        """Evaluate one vector of uniquenesses, or a stack of them."""
        root, k = np.sqrt(uniqueness)[..., None], self.factors
        if self.likelihood:
            reduced = self.correlations / root / root.swapaxes(-1, -2)
        else:
            reduced = self.correlations - uniqueness[..., None] * np.eye(len(self.correlations))
        rest, vectors = np.linalg.eigh(reduced)
        rest, vectors = rest[..., ::-1], vectors[..., : -k - 1 : -1]
        excess = np.maximum(rest[..., :k] - self.likelihood, 0)
        rest[..., :k] -= excess
        loadings = vectors * np.sqrt(excess)[..., None, :] * (root if self.likelihood else 1)
        gradient = ((loadings**2).sum(axis=-1) + uniqueness - 1) / self._unit(uniqueness) ** 2
        if self.likelihood:
            # Less the correlations' log determinant, a constant that a singular matrix lacks.
            value = (rest - 1 + np.log(uniqueness)).sum(axis=-1) + np.log1p(excess).sum(axis=-1)
        else:
            value = (rest**2).sum(axis=-1) / 2
        return _Profile(value, gradient, loadings, vectors * (excess > 0)[..., None, :])

    def _unit(self, uniqueness: Floats) -> Floats:
        """Return the scale of a change: the likelihood feels relative ones."""
        return uniqueness if self.likelihood else np.ones_like(uniqueness)

    def best_start(self) -> Floats:
        """Return uniquenesses close to the best optimum."""
        p = len(self.correlations)
        unexplained = 1 / np.diag(np.linalg.inv(self.correlations + 1e-10 * np.eye(p)))
        usual = _bounded((1 - 0.5 * self.factors / p * self.likelihood) * unexplained)
        if p**2 > _BUDGET:
            return usual
        # Draws go to the variables by rank, so that their order in the formula does not matter.
        ranks = np.argsort(np.argsort(unexplained.round(9), kind="stable"))

        def search(generator: np.random.Generator, starts: int) -> tuple[Floats, Floats]:
            # Optima differ mostly in which variables have a factor to themselves, so give a few that chance.
            draws, lots = generator.random((2, starts, p))[..., ranks]
            favoured = lots.argsort(axis=1).argsort(axis=1) < generator.integers(self.factors + 1, size=(starts, 1))
            return self._descend(_bounded(np.where(favoured, draws / 20, draws)))

        values, points = self._descend(usual[None])
        return best_of_starts(search, values[0], points[0], _BUDGET / p**2)

    def _descend(self, points: Floats) -> tuple[Floats, Floats]:
        """Move each start down to its optimum, in place, by Fisher's scoring with Levenberg's damping."""
        values, gradients, _, vectors = self.profile(points)
        identity, damping, live = np.eye(points.shape[1]), np.full(len(points), 0.3), np.arange(len(points))
        for _ in range(_MOST_ROUGH_STEPS):
            here, gradient, unit = points[live], gradients[live], self._unit(points[live])
            free = np.where(gradient > 0, here > LEAST_UNIQUENESS, here < 1)
            information = (identity - vectors[live] @ vectors[live].swapaxes(1, 2)) ** 2
            information = information * free[:, None] * free[..., None] + damping[live, None, None] * identity
            step = np.linalg.solve(information, (gradient * unit * free)[..., None])[..., 0]
            moved = _bounded(here - step * unit)
            trial = self.profile(moved)
            gain = values[live] - trial.value
            better = gain > 0
            taken = live[better]
            points[taken], values[taken] = moved[better], trial.value[better]
            gradients[taken], vectors[taken] = trial.gradient[better], trial.vectors[better]
            damping[live] = np.maximum(damping[live] * np.where(better, 0.25, 8), 1e-9)
            if not len(live := live[np.abs(gain) > 1e-8]):
                break
        return values, points

    def settle(self, start: Floats, least_gain: float) -> Floats:
        """Find the nearest optimum."""
        from scipy.optimize import minimize

        def objective(percent: Floats) -> tuple[float, Floats]:
            """Search in percent, so that the optimiser's first step, of length one, stays near the start."""
            found = self.profile(percent / 100)
            return float(found.value), found.gradient / 100

        found = minimize(
            objective,
            100 * start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(100 * LEAST_UNIQUENESS, 100)] * len(start),
            options={"ftol": least_gain, "gtol": 1e-11, "maxiter": 5_000, "maxcor": 20},
        )
        return found.x / 100

    def polish(self, uniqueness: Floats) -> Floats:
        """Take the last digits, in place, from the gradient, since the criterion is flat near its minimum."""
        from scipy.optimize import root

        free = (uniqueness > LEAST_UNIQUENESS * (1 + 1e-6)) & (uniqueness < 1)

        def slopes(values: Floats) -> Floats:
            trial = uniqueness.copy()
            trial[free] = _bounded(values)
            return (self.profile(trial).gradient * self._unit(trial) ** 2)[free]

        if free.any():
            polished = root(
                slopes, uniqueness[free], method="df-sane", options={"fatol": 1e-13, "ftol": 0, "maxfev": 200}
            )
            if np.abs(polished.x - uniqueness[free]).max() < 1e-5:
                uniqueness[free] = _bounded(polished.x)
        return uniqueness
