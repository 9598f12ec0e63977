"""The normal model of rows with gaps: their conditional means, and maximum likelihood by the EM algorithm.

With many columns nearly every row has its own pattern of gaps. So nothing is inverted at the size of a row's known
cells: given those, its gaps have the inverse of their own small block of the precision matrix as their covariance.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mvformula.arrays import Bools, Floats, Ints
from mvformula.progress import Meter

LEAST_EIGENVALUE = 1e-9

# The change in a step at which to stop, and the most steps: for an estimate, and for one draw of a simulation.
_FINE, _ROUGH = (1e-10, 2_000), (5e-3, 20)
_BATCH_CELLS = 1_000_000
# Below this many gaps in a row, inverting its block costs less than finding the rows that share it.
_FEWEST_GAPS_SHARED = 5


class Normal(NamedTuple):
    """The estimates, with the number of passes over the rows that they took."""

    mean: Floats
    covariance: Floats
    steps: int
    converged: bool


def precision_of(covariance: Floats, floor: float = LEAST_EIGENVALUE) -> Floats:
    """Invert the covariances of roughly standardised columns, once their eigenvalues are raised to a floor."""
    eigenvalues, vectors = np.linalg.eigh(covariance)
    return np.asarray((vectors / np.maximum(eigenvalues, floor)) @ vectors.T)


def fill(block: Floats, precision: Floats, weights: Floats | None = None) -> Floats:
    """Put conditional means in place of the NaN of centred rows.

    With `weights`, return the sum of the conditional covariances, which the filled rows lack.
    """
    gaps, p = np.isnan(block), len(precision)
    np.putmask(block.T, gaps.T, 0.0)
    pulls, spread = block @ precision, np.zeros(p * p)
    for rows, columns, patterns, which in _batches(gaps):
        cells = patterns[:, :, None] * p + patterns[:, None, :]
        own = precision.take(cells)
        covariances = 1 / own if patterns.shape[1] == 1 else np.linalg.inv(own)
        block[rows[:, None], columns] = -np.einsum("rab,rb->ra", covariances[which], pulls[rows[:, None], columns])
        if weights is not None:
            covariances *= np.bincount(which, weights[rows])[:, None, None]
            spread += np.bincount(cells.ravel(), covariances.ravel(), p * p)
    return spread.reshape(p, p)


def _batches(gaps: Bools) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """Yield rows that have equally many gaps, the columns of those, their patterns, and which pattern each row has."""
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]).tolist():
        alike, size = np.flatnonzero(counts == count), max(_BATCH_CELLS // count**2, 1)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            columns = (np.flatnonzero(gaps[rows]) % gaps.shape[1]).reshape(-1, count)
            if count < _FEWEST_GAPS_SHARED:
                yield rows, columns, columns, np.arange(len(rows))
            else:
                codes = columns.view(f"V{count * columns.itemsize}").ravel()
                _, first, which = np.unique(codes, return_index=True, return_inverse=True)
                yield rows, columns, columns[first], which


def expected_sums(block: Floats, weights: Floats, precision: Floats) -> Floats:
    """Return the expected sums of products of a constant 1 and some centred rows, which are overwritten."""
    weights = weights * ~np.isnan(block).all(axis=1)
    sums = np.empty((len(precision) + 1,) * 2)
    sums[1:, 1:] = fill(block, precision, weights)
    sums[0, 0] = weights.sum()
    sums[0, 1:] = sums[1:, 0] = weights @ block
    block *= np.sqrt(weights)[:, None]
    sums[1:, 1:] += block.T @ block
    return sums


def maximise(sum_up: Callable[[Floats, Floats], Floats], p: int, is_rough: bool = False) -> Normal:
    """Estimate the moments of standardised columns. `sum_up(mean, precision)` adds `expected_sums` over all the rows.

    Where much is missing, plain steps shrink slowly. So after every two, the estimates leap along their path
    (SQUAREM, of Varadhan and Roland), as far as leaves the covariances well inside the positive definite ones.
    """

    def step(state: Floats) -> Floats:
        sums = sum_up(state[0], precision_of(state[1:]))
        shift, products = sums[0, 1:] / sums[0, 0], sums[1:, 1:] / sums[0, 0]
        meter.step()
        return np.vstack([state[0] + shift, products - np.outer(shift, shift)])

    tolerance, most = _ROUGH if is_rough else _FINE
    state: Floats = np.vstack([np.zeros(p), np.eye(p)])
    reach = 1.0
    with Meter("EM algorithm") as meter:
        for steps in range(2, most + 1, 2):
            second = step(first := step(state))
            if np.abs(second - first).max() < tolerance:
                return Normal(second[0], second[1:], steps, True)
            change, bend = first - state, second - 2 * first + state
            length = float(np.clip(np.linalg.norm(change) / (np.linalg.norm(bend) + 1e-300), 1, reach))
            reach *= 2 if length == reach else 1
            floor = np.linalg.eigvalsh(second[1:])[0] / 2
            while length > 1.01:
                leap = state + 2 * length * change + length**2 * bend
                if np.linalg.eigvalsh(leap[1:])[0] > floor:
                    break
                length = reach = (length + 1) / 2
            state = leap if length > 1.01 else second
    return Normal(second[0], second[1:], most, False)
