"""Canonical variates from the moments, plain or with a ridge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvformula.design.coding import Coding
from mvformula.errors import DataError, listed
from mvformula.numerics.canonical import canonical_axes, correlations, signs, without_dust
from mvformula.numerics.moments import Moments
from mvformula.numerics.ridge import shrunk_whitening
from mvformula.numerics.triangle import explaining, partial_out, triangulate
from mvformula.output.cells import count


@dataclass(frozen=True)
class Layout:
    """The columns of the covariates and of each side, which the moments hold in this order."""

    covariates: Coding
    x: Coding
    y: Coding

    @cached_property
    def coding(self) -> Coding:
        """All the columns."""
        return self.covariates + self.x + self.y

    @cached_property
    def positions(self) -> list[np.ndarray]:
        """Where the covariates, x and y stand among all the columns."""
        return np.split(np.arange(len(self.coding)), np.cumsum([len(self.covariates), len(self.x)]))


@dataclass(frozen=True)
class Side:
    """One set of variables, with the covariates removed.

    Attributes
    ----------
    kept : ndarray
        Its columns that were not set aside, among all the columns.
    slopes : ndarray
        Their regressions on the covariates.
    root : ndarray
        The root of their residuals.
    coef : ndarray
        The weights that give variates of variance one.
    """

    kept: np.ndarray
    slopes: np.ndarray
    root: np.ndarray
    coef: np.ndarray

    def correlations_with(self, other: "Side") -> np.ndarray:
        """Correlate these variables with a side's variates."""
        return correlations(self.root, other.root @ other.coef)


@dataclass(frozen=True)
class Solution:
    """Both sides, the covariates that were kept, and r² / (1 − r²) for each pair of variates."""

    y: Side
    x: Side
    covariates: np.ndarray
    eigenvalues: np.ndarray


def solve(moments: Moments, layout: Layout, ridge: float) -> Solution:
    """Find the canonical variates."""
    z, x, y = layout.positions
    removed = partial_out(moments, z)
    z, residuals, slopes, varies = removed.given, removed.root, removed.slopes, removed.varies
    if ridge:
        x, y = x[varies[x]], y[varies[y]]
    else:
        x, y = (triangulate(moments, z, side).kept[len(z) :] for side in (x, y))
    _check_rows(moments.weight, len(y), len(x), len(z), ridge)
    for kept, coding in ((y, layout.y), (x, layout.x)):
        if not len(kept):
            cause = "determined by the covariates or constant" if len(z) else "constant"
            raise DataError(f"One side has nothing that varies: {listed(coding.set_aside(kept))} is {cause}.")
    if ridge:
        eigenvalues, y_coef, x_coef = _shrunk(residuals[:, y], residuals[:, x], ridge)
    else:
        eigenvalues, y_coef, x_coef = _plain(moments, layout, z, x, y)
    flip = signs(correlations(residuals[:, y], residuals[:, y] @ y_coef))

    def side(kept: np.ndarray, coef: np.ndarray) -> Side:
        root = residuals[:, kept]
        coef = coef * flip * np.sqrt(moments.weight - 1) / np.linalg.norm(root @ coef, axis=0)
        size = np.sqrt(moments.weight) / np.linalg.norm(root, axis=0)
        return Side(kept, slopes[:, kept], root, without_dust(coef, size[:, None]))

    return Solution(side(y, y_coef), side(x, x_coef), z, eigenvalues)


def _check_rows(n: float, p: int, q: int, covariates: int, ridge: float) -> None:
    needed = covariates + (3 if ridge else max(p, 1) + max(q, 1) + 1)
    if n < needed:
        way_out = "Add rows" if ridge else "Use fewer variables, or a ridge (ridge=0.1, say)"
        raise DataError(
            f"Too few rows: n = {count(n)} (the sum of the weights, if any), but these variables need at least "
            f"{needed}; with fewer, the correlation is 1 whatever the data. {way_out}."
        )


def _plain(moments: Moments, layout: Layout, z: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    triangle = triangulate(moments, z, x, y)
    if len(triangle.kept) < len(z) + len(x) + len(y):
        lost = np.setdiff1d(y, triangle.kept)
        causes = layout.coding.labels(explaining(moments, triangle.kept[triangle.kept < lost[0]], lost[0]))
        raise DataError(
            f"'{layout.coding.names[lost[0]]}' is an exact combination of {listed(causes)}, so the two sides "
            "correlate perfectly. Remove one of these variables."
        )
    axes = canonical_axes(triangle, slice(len(z), len(z) + len(x)), slice(len(z) + len(x), None))
    return axes.eigenvalues, axes.response_weights, axes.predictor_weights


def _shrunk(y_root: np.ndarray, x_root: np.ndarray, ridge: float) -> tuple[np.ndarray, ...]:
    """Order the pairs by the shrunk criterion, but report the correlations that they really have."""
    y_basis, x_basis = (shrunk_whitening(root, ridge) for root in (y_root, x_root))
    left, _, right = np.linalg.svd((y_root @ y_basis).T @ (x_root @ x_basis), full_matrices=False)
    y_coef, x_coef = y_basis @ left, x_basis @ right.T
    u, v = y_root @ y_coef, x_root @ x_coef
    squared = np.minimum((u * v).sum(axis=0) ** 2 / (u * u).sum(axis=0) / (v * v).sum(axis=0), 1 - 1e-15)
    return squared / (1 - squared), y_coef, x_coef
