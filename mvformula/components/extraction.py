"""Extract common factors from a correlation matrix.

Given the uniquenesses, the best loadings are eigenvectors, so only the uniquenesses are searched. They are
bounded below, which statsmodels' extraction does not do.
"""

from dataclasses import dataclass

import numpy as np

from mvformula.threads import one_blas_thread

LEAST_UNIQUENESS = 0.005
METHODS = {"ml": "maximum likelihood", "pa": "iterated principal axes", "minres": "minimum residual"}


@dataclass(frozen=True)
class Extraction:
    """Unrotated loadings and uniquenesses."""

    loadings: np.ndarray
    uniqueness: np.ndarray
    converged: bool

    @property
    def heywood(self) -> np.ndarray:
        """Which uniquenesses stopped at their bound."""
        return self.uniqueness <= LEAST_UNIQUENESS * (1 + 1e-6)


def degrees_of_freedom(p: int, factors: int) -> int:
    """Count the correlations less the free parameters."""
    return ((p - factors) ** 2 - p - factors) // 2


@one_blas_thread()
def extract(correlations: np.ndarray, factors: int, method: str) -> Extraction:
    """Fit the factors. Principal axes, iterated to convergence, minimise the same residuals as minres."""
    from scipy.optimize import minimize, root

    p = len(correlations)
    profile = _likelihood if method == "ml" else _residuals
    start = (1 - 0.5 * factors / p if method == "ml" else 1) / np.diag(np.linalg.inv(correlations))

    def objective(percent: np.ndarray) -> tuple[float, np.ndarray]:
        """Search in percent, so that the optimiser's first step, of length one, stays near the start."""
        value, gradient, _ = profile(correlations, percent / 100, factors)
        return value, gradient / 100

    found = minimize(
        objective,
        100 * np.clip(start, LEAST_UNIQUENESS, 1),
        jac=True,
        method="L-BFGS-B",
        bounds=[(100 * LEAST_UNIQUENESS, 100)] * p,
        options={"ftol": 1e-16, "gtol": 1e-11, "maxiter": 5_000, "maxcor": 20},
    )
    uniqueness = found.x / 100
    free = (uniqueness > LEAST_UNIQUENESS * (1 + 1e-6)) & (uniqueness < 1)

    def slopes(values: np.ndarray) -> np.ndarray:
        trial = uniqueness.copy()
        trial[free] = np.clip(values, LEAST_UNIQUENESS, 1)
        return (profile(correlations, trial, factors)[1] * trial ** (2 * (method == "ml")))[free]

    # The objective is flat near its minimum, so the last digits come from its gradient.
    if free.any():
        polished = root(slopes, uniqueness[free], method="df-sane", options={"fatol": 1e-13, "ftol": 0, "maxfev": 200})
        if np.abs(polished.x - uniqueness[free]).max() < 1e-5:
            uniqueness[free] = np.clip(polished.x, LEAST_UNIQUENESS, 1)
    _, gradient, loadings = profile(correlations, uniqueness, factors)
    converged = np.abs(uniqueness - np.clip(uniqueness - gradient * uniqueness, LEAST_UNIQUENESS, 1)).max() < 1e-4
    if method != "ml":
        # Least squares would let a bounded variable's communality pass 1.
        communality = (loadings**2).sum(axis=1)
        loadings *= np.sqrt((1 - LEAST_UNIQUENESS) / np.maximum(communality, 1 - LEAST_UNIQUENESS))[:, None]
    return Extraction(loadings, uniqueness, bool(converged))


def _leading(matrix: np.ndarray, factors: int, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the loadings from the leading eigenvalues' excess over `floor`, and what is left of the eigenvalues."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    eigenvalues, excess = eigenvalues[::-1].copy(), np.maximum(eigenvalues[::-1][:factors] - floor, 0)
    eigenvalues[:factors] -= excess
    return vectors[:, ::-1][:, :factors] * np.sqrt(excess), eigenvalues


def _likelihood(correlations: np.ndarray, uniqueness: np.ndarray, factors: int) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the normal discrepancy, its gradient and the loadings (Jöreskog, 1967)."""
    root = np.sqrt(uniqueness)
    loadings, rest = _leading(correlations / root / root[:, None], factors, 1)
    loadings *= root[:, None]
    gradient = ((loadings**2).sum(axis=1) + uniqueness - 1) / uniqueness**2
    return np.sum(rest - np.log(np.maximum(rest, 1e-300)) - 1), gradient, loadings


def _residuals(correlations: np.ndarray, uniqueness: np.ndarray, factors: int) -> tuple[float, np.ndarray, np.ndarray]:
    """Return half the sum of squared residuals, its gradient and the loadings."""
    loadings, rest = _leading(correlations - np.diag(uniqueness), factors, 0)
    return rest @ rest / 2, (loadings**2).sum(axis=1) + uniqueness - 1, loadings
