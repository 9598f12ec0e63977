"""Shuffles of whole rows under unequal sampling weights.

The weights stay with the side that they follow more, and the other side's rows move. That is exact if the weights
follow one side only. If they follow both, the moving side's design effect is 1 in a shuffle but not in the observed
order, so each order is judged against its own.
"""

from collections.abc import Callable

import numpy as np

from mvformula.arrays import Floats, Ints


def weights_follow_first(first: Floats, second: Floats, weights: Floats) -> bool:
    """Say whether the first set of columns explains the weights further beyond chance than the second does."""

    def evidence(columns: Floats) -> float:
        basis, gaps = _orthonormal(columns - columns.mean(axis=0)), weights - weights.mean()
        size = int(basis.any(axis=0).sum())
        explained = ((basis.T @ gaps) ** 2).sum() / (gaps @ gaps) * (len(gaps) - 1)
        return float((explained - size) / np.sqrt(max(size, 1)))

    return evidence(first) > evidence(second) + 1e-6


def weighted_squares(
    y: Floats, x: Floats, covariates: Floats, weights: Floats, shrunk: bool
) -> Callable[[Ints], tuple[Floats, Floats]]:
    """Return a function from orders of the rows to each one's squared canonical correlations, and its design effect.

    The residuals on the covariates are what moves (Freedman and Lane, 1983). Sides that are `shrunk` keep their scale.
    """
    roots = np.sqrt(weights / weights.mean())[:, None]
    given = _orthonormal(np.column_stack([roots, (covariates - covariates.mean(axis=0)) * roots]))

    def residuals(columns: Floats) -> Floats:
        weighted = columns * roots
        weighted -= given @ (given.T @ weighted)
        return weighted if shrunk else _orthonormal(weighted)

    y, x = residuals(y) / roots, residuals(x) / roots
    fixed, moving = (y, x) if weights_follow_first(y, x, weights) else (x, y)
    fixed, shares = fixed * roots, weights * weights.sum() / (weights @ weights)

    def measure(orders: Ints) -> tuple[Floats, Floats]:
        moved = residuals(moving[orders])
        lengths = np.einsum("bij,bij->bi", moved, moved)
        effects = lengths @ shares / ((moving**2).sum() if shrunk else np.maximum(lengths.sum(axis=1), 1e-300))
        return np.linalg.svd(fixed.T @ moved, compute_uv=False)[:, ::-1] ** 2, effects

    return measure


def _orthonormal(columns: Floats) -> Floats:
    """Return an orthonormal basis of each matrix's columns, with zeros for those that are redundant."""
    columns = columns / np.maximum(np.sqrt(np.einsum("...ij,...ij->...j", columns, columns)), 1e-300)[..., None, :]
    variances, axes = np.linalg.eigh(columns.swapaxes(-1, -2) @ columns)
    return np.asarray(columns @ (axes / np.sqrt(np.where(variances > 1e-13, variances, np.inf))[..., None, :]))
