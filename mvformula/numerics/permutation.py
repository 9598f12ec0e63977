"""Permutation tests of the relation between two sets of columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from mvformula.errors import NotApplicableError, TooLargeError
from mvformula.numerics.folds import are_whole
from mvformula.numerics.inference import MULTIVARIATE_TESTS, make_tests
from mvformula.progress import progress

MOST_PERMUTED_CELLS = 200_000_000
_BATCH_CELLS = 500_000


def repeats_of(weights: np.ndarray, width: int) -> np.ndarray:
    """Return each row's place as many times as its weight, since it is the counted cases that are exchangeable."""
    if not are_whole(weights):
        raise NotApplicableError("A permutation test needs whole weights, since it shuffles the cases that they count.")
    if weights.sum() * width > MOST_PERMUTED_CELLS:
        raise TooLargeError(
            f"A permutation test of {weights.sum():,.0f} cases by {width:,} columns is past the limit of "
            f"{MOST_PERMUTED_CELLS:,} cells. With so many cases, the classical tests are accurate."
        )
    return np.repeat(np.arange(len(weights)), weights.astype(int))


def permutation_tests(
    y: np.ndarray, x: np.ndarray, covariates: np.ndarray, n: int, seed: int | None, shrunk: bool = False
) -> pd.DataFrame:
    """Shuffle the rows of `y` against those of `x`.

    Both are centred and whitened given the covariates, so the singular values of their product are the canonical
    correlations. Under shrinkage those may exceed one, and only Pillai's and Roy's criteria have a meaning.
    """
    if covariates.shape[1]:
        y, x = (_in_residual_space(side, covariates) for side in (y, x))
    if y.shape[1] > x.shape[1]:
        y, x = x, y
    observed = _criteria(y[None], x, shrunk)[0]
    pvalues = permutation_pvalues(observed, lambda orders: _criteria(y[orders], x, shrunk), len(y), y.size, n, seed)
    if not shrunk:
        observed[0] = np.exp(-observed[0])
    tests = make_tests(["pillai", "roy"] if shrunk else MULTIVARIATE_TESTS, observed, np.nan, np.nan)
    return tests.assign(pvalue=pvalues)


def permutation_pvalues(
    observed: np.ndarray, criteria: Callable[[np.ndarray], Any], length: int, cells: int, n: int, seed: int | None
) -> np.ndarray:
    """Count how often shuffles reach the observed criteria, the observed order counting as one.

    `criteria` takes a batch of orders of `length` items, each of which costs it about `cells` numbers.
    """
    generator, reached = np.random.default_rng(seed), np.ones(len(observed))
    size = max(_BATCH_CELLS // cells, 1)
    for start in progress(range(0, n, size), "Permutations"):
        orders = np.array([generator.permutation(length) for _ in range(min(size, n - start))])
        reached += (np.asarray(criteria(orders)) >= observed - 1e-10 * np.abs(observed) - 1e-14).sum(axis=0)
    return reached / (n + 1)


def _in_residual_space(side: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Rotate away the covariates' dimensions (Huh and Jhun, 2001): plain residuals are not exchangeable."""
    basis = np.column_stack([np.ones(len(side)), covariates - covariates.mean(axis=0)])
    reflectors, scalars, *_ = lapack.dgeqrf(basis)
    return lapack.dormqr("L", "T", reflectors, scalars, side, 64 * side.shape[1])[0][basis.shape[1] :]


def _criteria(shuffled: np.ndarray, x: np.ndarray, shrunk: bool) -> np.ndarray:
    """Return the criteria of each shuffle, all growing with the relation: Wilks' is −ln Λ."""
    products = x.T @ shuffled
    squares = np.linalg.eigvalsh(products.transpose(0, 2, 1) @ products)
    if shrunk:
        return np.column_stack([squares.sum(axis=1), squares[:, -1]])
    squares = np.clip(squares, 0, 1 - 1e-16)
    roots = squares / (1 - squares)
    return np.column_stack([np.log1p(roots).sum(axis=1), squares.sum(axis=1), roots.sum(axis=1), roots[:, -1]])
