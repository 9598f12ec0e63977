"""Permutation tests of the relation between two sets of columns.

It is the cases that frequencies count which are exchangeable. A shuffle matters only through how often each row of
one side meets each row of the other, so where cases are many and distinct rows few, that table is drawn directly.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from mvformula.arrays import Floats, Ints
from mvformula.design.weights import Weights
from mvformula.errors import NotApplicableError, TooLargeError
from mvformula.inference.resampling.shuffles import BATCH_CELLS, ROUND_OFF, Shuffles, pvalues_of, spans
from mvformula.inference.resampling.weighted_shuffles import weighted_squares
from mvformula.inference.tests import MULTIVARIATE_TESTS, make_tests
from mvformula.memory import check_fits

MOST_PERMUTED_CELLS = 200_000_000
MOST_ADDED_CASES = 2_000_000
"""How far weights may raise the work of one shuffle above that of the rows, in cases."""
_MOST_TABULATED_CASES = 999_999_999  # NumPy's hypergeometric draws go no further.
_CASES_PER_CELL = 6  # What a cell of a table costs to draw, in cases shuffled.
_CLASSICAL = "With so many cases, the classical tests are accurate."

Draw = Callable[[np.random.Generator, int], np.ndarray]


def case_counts(weights: np.ndarray) -> np.ndarray:
    """Return weights that count cases, as integers."""
    if not Weights(weights).are_whole:
        raise NotApplicableError(
            "A permutation test needs whole frequencies, since it shuffles the cases that they count. For survey "
            "weights, pass weight_type='sampling'."
        )
    if weights.sum() > _MOST_TABULATED_CASES:
        raise TooLargeError(
            f"A permutation test of {weights.sum():,.0f} cases is past the limit of {_MOST_TABULATED_CASES:,}. "
            + _CLASSICAL
        )
    return weights.astype(np.int64)


def repeats_of(weights: np.ndarray, width: int) -> np.ndarray:
    """Return each row's place as many times as its weight."""
    counts = case_counts(weights)
    if counts.sum() * width > MOST_PERMUTED_CELLS:
        raise TooLargeError(
            f"A permutation test of {counts.sum():,} cases by {width:,} columns is past the limit of "
            f"{MOST_PERMUTED_CELLS:,} cells. {_CLASSICAL}"
        )
    if counts.sum() - len(counts) > MOST_ADDED_CASES:
        raise TooLargeError(
            f"The weights count {counts.sum():,} cases, which would be shuffled one by one; the limit is "
            f"{MOST_ADDED_CASES:,} more cases than rows. {_CLASSICAL}"
        )
    return np.repeat(np.arange(len(counts)), counts)


def permutation_tests(
    y: np.ndarray,
    x: np.ndarray,
    covariates: np.ndarray,
    n: int,
    seed: int | None,
    weighting: Weights,
    shrunk: bool = False,
) -> pd.DataFrame:
    """Shuffle the cases of `y` against those of `x`.

    Both are centred and whitened given the covariates, with each case weighing 1, so the singular values of their
    product are the canonical correlations. Under shrinkage those may exceed one, and only Pillai's and Roy's criteria
    have a meaning.
    """
    counts = case_counts(weighting.counts)
    if weighting.sampling is None:
        squares, pvalues = _of_cases(y, x, covariates, counts, n, seed, shrunk)
    else:
        squares, pvalues = _of_weighted_rows(y, x, covariates, weighting.values, n, seed, shrunk)
    observed = _criteria(squares, shrunk)[0]
    if not shrunk:
        observed[0] = np.exp(-observed[0])
    tests = make_tests(["pillai", "roy"] if shrunk else MULTIVARIATE_TESTS, observed, np.nan, np.nan)
    return tests.assign(pvalue=pvalues)


def _of_cases(
    y: Floats, x: Floats, covariates: Floats, counts: Ints, n: int, seed: int | None, shrunk: bool
) -> tuple[Floats, Floats]:
    if y.shape[1] > x.shape[1]:
        y, x = x, y
    if covariates.shape[1]:
        both, counts = _in_residual_space(np.hstack([y, x]), covariates, counts)
        y, x = np.hsplit(both, [y.shape[1]])
    squares = _squares((x.T @ (y * counts[:, None]))[None], shrunk)
    thresholds = _criteria(_less_roundoff(squares), shrunk)[0]
    return squares, permutation_pvalues(
        thresholds, lambda each: _criteria(_squares(each, shrunk), shrunk), y, x, counts, n, seed
    )


def _of_weighted_rows(
    y: Floats, x: Floats, covariates: Floats, weights: Floats, n: int, seed: int | None, shrunk: bool
) -> tuple[Floats, Floats]:
    width = y.shape[1] + x.shape[1]
    measure = weighted_squares(y, x, covariates, weights, shrunk)

    def criteria(squares: Floats, effects: Floats) -> Floats:
        # Dividing r² / (1 − r²) by the design effect keeps r² below one.
        divisors = effects[:, None] if shrunk else squares + effects[:, None] * np.maximum(1 - squares, 1e-15)
        return _criteria(_bounded(squares / np.maximum(divisors, 1e-300), shrunk), shrunk)

    squares, effects = measure(np.arange(len(y))[None])
    thresholds = criteria(_less_roundoff(squares), effects * (1 + ROUND_OFF))[0]
    pvalues = pvalues_of_orders(thresholds, lambda orders: criteria(*measure(orders)), len(y), width, n, seed)
    return _bounded(squares, shrunk), pvalues


def _less_roundoff(squares: Floats) -> Floats:
    """Round-off is even on the correlations, while r² / (1 − r²) magnifies it without bound."""
    return np.asarray(np.maximum(np.sqrt(squares) - ROUND_OFF * max(np.sqrt(squares.max()), 1), 0) ** 2)


def pvalues_of_orders(
    thresholds: Floats,
    criteria: Callable[[Ints], ArrayLike],
    length: int,
    width: int,
    n: int,
    seed: int | None,
    batch: int | None = None,
) -> Floats:
    """Count as `permutation_pvalues` does, where `criteria` takes a batch of orders of rows with `width` columns."""
    repeats_of(np.ones(length), width)
    return Shuffles(length, n, seed).pvalues(thresholds, criteria, batch, width, slack=0)


def permutation_pvalues(
    thresholds: np.ndarray,
    criteria: Callable[[Floats], ArrayLike],
    y: np.ndarray,
    x: np.ndarray,
    counts: np.ndarray,
    n: int,
    seed: int | None,
    batch: int | None = None,
) -> np.ndarray:
    """Count how often shuffles reach the thresholds, the observed order counting as one.

    `criteria` takes a batch of the products x'y of shuffled cases. The thresholds are the observed criteria less their
    round-off, so that a tie reaches them.
    """
    few = _all_shuffles(y, x, counts, n, seed)
    if few is None and (tables := _by_tables(y, x, counts)):
        (draw, cells), generator = tables, np.random.default_rng(seed)
        size = batch or max(BATCH_CELLS // max(cells, x.shape[1] * y.shape[1]), 1)
        null = np.concatenate([criteria(draw(generator, len(span))) for span in spans(n, size)])
        return pvalues_of(thresholds, null, slack=0)
    cases = repeats_of(counts, x.shape[1] + y.shape[1])
    y, x = y[cases], x[cases]
    size = batch or max(BATCH_CELLS // max(y.size, x.shape[1] * y.shape[1]), 1)
    shuffles = Shuffles(len(cases), n, seed) if few is None else few
    return shuffles.pvalues(thresholds, lambda orders: criteria(x.T @ y[orders]), size, slack=0)


def _all_shuffles(y: Floats, x: Floats, counts: Ints, n: int, seed: int | None) -> Shuffles | None:
    """Return every distinct shuffle of the cases, if the equal rows of either side leave no more than `n`."""
    if counts.sum() > n:
        return None
    moved, fixed = (np.repeat(_kinds(side)[1], counts) for side in (y, x))
    both = Shuffles(len(moved), n, seed, alike=moved), Shuffles(len(moved), n, seed, alike_places=fixed)
    return min((each for each in both if each.tally.is_exact), key=len, default=None)


def _by_tables(y: np.ndarray, x: np.ndarray, counts: np.ndarray) -> tuple[Draw, int] | None:
    """Return a way to draw products from tables with fixed margins, if that is the lesser work and within the limit."""
    if counts.sum() <= _CASES_PER_CELL * len(counts):
        return None
    (y, y_counts), (x, x_counts) = _distinct(y, counts), _distinct(x, counts)
    cells = len(y) * len(x)
    if cells * _CASES_PER_CELL > min(counts.sum(), MOST_ADDED_CASES + 10 * _CASES_PER_CELL * len(counts)):
        return None
    check_fits(3 * cells, f"A table of {len(x):,} by {len(y):,} distinct rows", _CLASSICAL)

    def draw(generator: np.random.Generator, size: int) -> np.ndarray:
        return np.asarray(x.T @ (np.array([_random_table(generator, x_counts, y_counts) for _ in range(size)]) @ y))

    return draw, cells


def _kinds(side: Floats) -> tuple[Ints, Ints]:
    """Return the first row of each kind, and each row's kind."""
    rounded = (side / (np.abs(side).max(axis=0) + np.finfo(float).tiny)).round(12)
    _, first, places = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    return first, places.ravel()


def _distinct(side: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first, kinds = _kinds(side)
    return side[first], np.bincount(kinds, counts).astype(np.int64)


def _random_table(generator: np.random.Generator, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Cross-tabulate a random pairing of cases with these margins."""
    if len(down) > len(across):
        return _random_table(generator, across, down).T
    table, left = np.empty((len(down), len(across))), across
    for row, count in enumerate(down):
        table[row] = drawn = generator.multivariate_hypergeometric(left, count)
        left = left - drawn
    return table


def _in_residual_space(
    columns: np.ndarray, covariates: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rotate away the covariates' dimensions (Huh and Jhun, 2001): plain residuals are not exchangeable.

    The rotation uses up the first cases, and treats the other cases of one row alike, so they stay one counted row.
    """
    basis = np.column_stack([np.ones(len(columns)), covariates - np.average(covariates, axis=0, weights=counts)])
    used = np.searchsorted(counts.cumsum(), np.arange(basis.shape[1]), side="right")
    counts = counts - np.bincount(used, minlength=len(counts))
    rest = np.flatnonzero(counts)
    rows, roots = np.append(used, rest), np.sqrt(np.append(np.ones(len(used)), counts[rest]))[:, None]
    reflectors, scalars, *_ = lapack.dgeqrf(basis[rows] * roots)
    rotated = lapack.dormqr("L", "T", reflectors, scalars, columns[rows] * roots, 64 * columns.shape[1])[0]
    return (rotated / roots)[len(used) :], counts[rest]


def _squares(products: np.ndarray, shrunk: bool) -> np.ndarray:
    """Return the squared correlations of each shuffle, ascending."""
    return _bounded(np.linalg.eigvalsh(products.transpose(0, 2, 1) @ products), shrunk)


def _bounded(squares: Floats, shrunk: bool) -> Floats:
    return np.clip(squares, 0, np.inf if shrunk else 1 - 1e-16)


def _criteria(squares: np.ndarray, shrunk: bool) -> np.ndarray:
    """Return the criteria of each shuffle, all growing with the relation: Wilks' is −ln Λ."""
    if shrunk:
        return np.column_stack([squares.sum(axis=1), squares[:, -1]])
    roots = squares / (1 - squares)
    return np.column_stack([np.log1p(roots).sum(axis=1), squares.sum(axis=1), roots.sum(axis=1), roots[:, -1]])
