"""Rules for the number of components to keep."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from mvformula.common.principal import Principal, principal_axes
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.errors import DataError, OptionError
from mvformula.numerics.folds import deal
from mvformula.numerics.moments import Moments, merge, upper_factor
from mvformula.progress import progress

RULES = {
    "kaiser": "eigenvalues above their mean (Kaiser)",
    "broken_stick": "shares above the broken stick",
    "parallel": "eigenvalues above the 95th percentile of uncorrelated data (parallel analysis)",
    "cv": "least error in held-out cells (10-fold cross-validation)",
}
_FOLDS = 10
_SIMULATION_BUDGET = 1e10


def check_rule(option: str, asked: Any) -> None:
    """Refuse what is neither a count, a share nor a rule."""
    if isinstance(asked, Real) and not isinstance(asked, bool):
        valid = float(asked) >= 1 if isinstance(asked, Integral) else 0 < float(asked) < 1
    else:
        valid = asked is None or (isinstance(asked, str) and asked in RULES)
    if not valid:
        rules = ", ".join(map(repr, RULES))
        raise OptionError(f"{option} must be a whole count, a share between 0 and 1, None, or {rules}; got {asked!r}.")


def retain(option: str, asked: Any, axes: Principal, design: Design, coding: Coding, seed: Any) -> tuple[int, str]:
    """Return how many components to keep, and the reason in words."""
    eigenvalues, rank = axes.eigenvalues, len(axes.eigenvalues)
    if asked is None:
        return rank, "all" if rank == len(coding) else "all that have variance"
    if isinstance(asked, Integral):
        if int(asked) > rank:
            raise OptionError(f"{option}={asked}, but these variables and rows have only {rank} components.")
        return int(asked), "as asked"
    if not isinstance(asked, str):
        count = np.searchsorted(eigenvalues.cumsum() / eigenvalues.sum(), asked - 1e-12) + 1
        return int(min(count, rank)), f"the fewest that hold {asked * 100:g}% of the variance"
    if asked == "cv":
        count = held_out_errors(axes, design, coding, seed).idxmin()
    else:
        count = np.append(eigenvalues > thresholds(asked, axes, coding, seed) * (1 + 1e-12), False).argmin()
    return max(int(count), 1), RULES[asked] + "; none qualified, so one is kept" * (not count)


def thresholds(rule: str, axes: Principal, coding: Coding, seed: Any) -> np.ndarray:
    """Return what each eigenvalue must exceed."""
    rank = len(axes.eigenvalues)
    if rule == "kaiser":
        return np.full(rank, axes.total / len(coding))
    if rule == "broken_stick":
        return (1 / np.arange(rank, 0, -1)).cumsum()[::-1] * axes.total / rank
    return np.quantile(list(_null_eigenvalues(axes, coding, seed)), 0.95, axis=0)[:rank]


def _null_eigenvalues(axes: Principal, coding: Coding, seed: Any) -> Iterator[np.ndarray]:
    """Simulate independent normal terms (Horn, 1965).

    Bartlett's decomposition draws the root of the cross-products directly, so the cost does not grow with n.
    The indicators of one factor keep their correlations with each other.
    """
    generator, root = np.random.default_rng(seed), axes.moments.root
    df, p = max(round(axes.moments.weight) - 1, len(axes.eigenvalues)), len(coding)
    height = min(df, p)
    blocks = [(columns, upper_factor(root[:, columns])) for columns in coding.terms.values() if len(columns) > 1]
    for _ in progress(range(int(np.clip(_SIMULATION_BUDGET / height**2 / p, 20, 200))), "Parallel analysis"):
        simulated = np.triu(generator.standard_normal((height, p)))
        np.fill_diagonal(simulated, np.sqrt(generator.chisquare(df - np.arange(height))))
        for columns, within in blocks:
            simulated[:, columns] = simulated[:, columns[: len(within)]] @ within
        simulated *= axes.sd / np.maximum(np.linalg.norm(simulated, axis=0), 1e-300)
        yield np.linalg.eigvalsh(simulated @ simulated.T)[::-1]


def held_out_errors(axes: Principal, design: Design, coding: Coding, seed: Any) -> pd.Series:
    """Return the mean squared error for each number of components, from none.

    Components come from the other folds' rows, and each held-out cell is predicted from the rest of its row
    (the eigenvector method of Bro and others, 2008). Holding out rows alone would always favour more components.
    """
    factors = [columns for columns in coding.terms.values() if len(columns) > 1]
    errors = []
    for rest, rows in _folds(design, coding, seed):
        vectors = np.linalg.svd((rest.root / axes.scale).T, full_matrices=False)[0]
        most = min(len(axes.eigenvalues) - 1, int(rest.weight) - 1)
        errors.append(list(_cell_errors(rows / axes.scale, vectors[:, : max(most, 0)], factors)))
    counts = pd.RangeIndex(min(map(len, errors)), name="ncomp")
    total = np.sum([fold[: len(counts)] for fold in errors], axis=0)
    return pd.Series(total / design.nobs / len(coding), counts, name="error")


def most_predictive(x: Principal, y: Principal, design: Design, coding: Coding, seed: Any) -> int:
    """Return how many of the predictors' components best predict the standardised responses of held-out rows."""
    p, errors = len(x.scale), []
    for rest, rows in _folds(design, coding, seed):
        axes = principal_axes(design.with_noise(rest, coding).select(np.arange(p)), x.scale)
        weights = (axes.vectors / x.scale[:, None])[:, : max(int(rest.weight) - 2, 1)]
        fitted, held, residuals = rest.root[:, :p] @ weights, rows[:, :p] @ weights, rows[:, p:] / y.scale
        slopes = fitted.T @ (rest.root[:, p:] / y.scale) / (fitted**2).sum(axis=0)[:, None]
        errors.append(
            [np.sum((residuals := residuals - np.outer(*pair)) ** 2) for pair in zip(held.T, slopes, strict=True)]
        )
    return int(np.argmin([sum(each) for each in zip(*errors, strict=False)])) + 1


def _folds(design: Design, coding: Coding, seed: Any) -> Iterator[tuple[Moments, np.ndarray]]:
    """Yield the moments without each fold, and a root of that fold's rows about their mean."""
    sample = design.sample
    if len(sample) < 4:
        raise DataError(f"Too few rows: cross-validation needs 4, and there are {len(sample)}.")
    held_out = deal(sample.weights, min(_FOLDS, len(sample)), seed)
    folds = [design.moments(coding, sample.reweighted(weights)) for weights in held_out]
    for position, held in enumerate(progress(folds, "Cross-validation")):
        rest = merge(folds[:position] + folds[position + 1 :])
        yield rest, np.vstack([held.root, np.sqrt(held.weight) * (held.mean - rest.mean)])


def _cell_errors(rows: np.ndarray, vectors: np.ndarray, factors: list[np.ndarray]) -> Iterator[float]:
    """Turn residuals into leave-one-cell-out errors by their leverage; a factor's indicators leave together."""
    residuals, room = rows.copy(), np.ones(rows.shape[1])
    yield np.sum(residuals**2)
    for count, vector in enumerate(vectors.T, 1):
        residuals -= np.outer(rows @ vector, vector)
        room -= vector**2
        errors = residuals / np.maximum(room, 1e-12)
        for columns in factors:
            own = vectors[columns, :count]
            errors[:, columns] = np.linalg.solve(
                np.eye(len(own)) * (1 + 1e-12) - own @ own.T, residuals[:, columns].T
            ).T
        yield np.sum(errors**2)
