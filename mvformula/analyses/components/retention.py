"""Rules for the number of components to keep."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from mvformula.analyses.components.parallel import null_thresholds
from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.errors import DataError, NotApplicableError, OptionError
from mvformula.numerics.moments import Moments, merge
from mvformula.numerics.principal import PrincipalAxes, principal_axes
from mvformula.progress import progress
from mvformula.records import record

Rule: TypeAlias = Literal["kaiser", "broken_stick", "parallel", "cv"]
Count: TypeAlias = int | float | Rule | None
"""So many components, a share of the variance, a rule, or all."""

_FOLDS = 10


@record
class Retention:
    """How many dimensions are kept, and why. `is_forced` says that the rule itself kept none."""

    count: int
    reason: Literal["all", "rank", "asked", "share", "most", "prediction"] | Rule
    is_forced: bool = False


def check_rule(option: str, asked: object) -> None:
    """Refuse what is neither a count, a share nor a rule."""
    if isinstance(asked, Real) and not isinstance(asked, bool):
        valid = float(asked) >= 1 if isinstance(asked, Integral) else 0 < float(asked) < 1
    else:
        valid = asked is None or (isinstance(asked, str) and asked in get_args(Rule))
    if not valid:
        rules = ", ".join(map(repr, get_args(Rule)))
        raise OptionError(f"{option} must be a whole count, a share between 0 and 1, None, or {rules}; got {asked!r}.")


def retain(option: str, asked: Count, axes: PrincipalAxes, rows: Rows, coding: Coding, seed: int | None) -> Retention:
    """Decide how many components to keep."""
    eigenvalues, rank = axes.eigenvalues, len(axes.eigenvalues)
    if asked is None:
        return Retention(rank, "all" if rank == len(coding) else "rank")
    if isinstance(asked, str):
        if asked == "cv":
            count = held_out_errors(axes, rows, coding, seed).argmin()
        else:
            count = np.append(eigenvalues > _thresholds(asked, axes, rows, coding, seed) * (1 + 1e-12), False).argmin()
        return Retention(max(int(count), 1), asked, not count)
    if asked < 1:
        shares = eigenvalues.cumsum() / eigenvalues.sum()
        return Retention(min(int(np.searchsorted(shares, asked - 1e-12)) + 1, rank), "share")
    if asked > rank:
        raise OptionError(f"{option}={asked}, but these variables and rows have only {rank} components.")
    return Retention(int(asked), "asked")


def _thresholds(rule: Rule, axes: PrincipalAxes, rows: Rows, coding: Coding, seed: int | None) -> Floats:
    """Return what each eigenvalue must exceed."""
    rank = len(axes.eigenvalues)
    if rule == "kaiser":
        return np.full(rank, axes.total / len(coding))
    if rule == "broken_stick":
        return np.cumsum(axes.total / rank / np.arange(rank, 0, -1))[::-1]
    return null_thresholds(axes, rows, coding, seed)


def held_out_errors(axes: PrincipalAxes, rows: Rows, coding: Coding, seed: int | None) -> pd.Series:
    """Return the mean squared error for each number of components, from none.

    Components come from the other folds' rows, and each held-out cell is predicted from the rest of its row
    (the eigenvector method of Bro and others, 2008). Holding out rows alone would always favour more components.
    """
    if axes.moments.estimation:
        raise NotApplicableError(
            "Cross-validation predicts the cells of complete rows by Pearson's correlations. With another cor, or with "
            "gaps kept, use ncomp='parallel'."
        )
    factors = [columns for columns in coding.terms.values() if len(columns) > 1]
    errors = []
    for rest, held in _folds(rows, coding, seed):
        vectors = np.linalg.svd((rest.root / axes.scale).T, full_matrices=False)[0]
        most = min(len(axes.eigenvalues) - 1, int(rest.cases) - 1)
        errors.append(list(_cell_errors(held / axes.scale, vectors[:, : max(most, 0)], factors)))
    counts = pd.RangeIndex(min(map(len, errors)), name="ncomp")
    total = np.sum([fold[: len(counts)] for fold in errors], axis=0)
    return pd.Series(total / rows.nobs / len(coding), counts, name="error")


def most_predictive(x: PrincipalAxes, y: PrincipalAxes, rows: Rows, coding: Coding, seed: int | None) -> Retention:
    """Decide how many of the predictors' components best predict the standardised responses of held-out rows."""
    p, errors = len(x.scale), []
    for rest, held in _folds(rows, coding, seed):
        axes = principal_axes(rows.design.with_noise(rest, coding).select(np.arange(p)), x.scale)
        weights = (axes.vectors / x.scale[:, None])[:, : max(int(rest.cases) - 2, 1)]
        fitted, scores, residuals = rest.root[:, :p] @ weights, held[:, :p] @ weights, held[:, p:] / y.scale
        slopes = fitted.T @ (rest.root[:, p:] / y.scale) / (fitted**2).sum(axis=0)[:, None]
        errors.append(
            [np.sum((residuals := residuals - np.outer(*pair)) ** 2) for pair in zip(scores.T, slopes, strict=True)]
        )
    return Retention(int(np.argmin([sum(each) for each in zip(*errors, strict=False)])) + 1, "prediction")


def _folds(rows: Rows, coding: Coding, seed: int | None) -> Iterator[tuple[Moments, Floats]]:
    """Yield the moments without each fold, and a root of that fold's rows about their mean."""
    sample = rows.sample
    weighting = sample.weighting
    if weighting.cases < 4:
        raise DataError(f"Too few rows: cross-validation needs 4, and there are {weighting.cases}.")
    held_out = weighting.folds(min(_FOLDS, weighting.cases), seed, order=rows.order)
    folds = [rows.on(sample.reweighted(weights)).moments(coding) for weights in held_out]
    for position, held in enumerate(progress(folds, "Cross-validation")):
        rest = merge(folds[:position] + folds[position + 1 :])
        yield rest, np.vstack([held.root, np.sqrt(held.weight) * (held.mean - rest.mean)])


def _cell_errors(rows: Floats, vectors: Floats, factors: list[Ints]) -> Iterator[float]:
    """Turn residuals into leave-one-cell-out errors by their leverage; a factor's indicators leave together."""
    residuals, room = rows.copy(), np.ones(rows.shape[1])
    yield float(np.sum(residuals**2))
    for count, vector in enumerate(vectors.T, 1):
        residuals -= np.outer(rows @ vector, vector)
        room -= vector**2
        errors = residuals / np.maximum(room, 1e-12)
        for columns in factors:
            own = vectors[columns, :count]
            errors[:, columns] = np.linalg.solve(
                np.eye(len(own)) * (1 + 1e-12) - own @ own.T, residuals[:, columns].T
            ).T
        yield float(np.sum(errors**2))
