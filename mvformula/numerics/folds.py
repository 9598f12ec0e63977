"""Deal cases into folds. A row of whole weight is that many cases, which may land in different folds."""

from collections.abc import Iterator

import numpy as np

from mvformula.errors import OptionError, check_number, check_seed

_MOST_DEALT_CASES = 20_000_000


def deal(weights: np.ndarray, count: int, seed: int | None, strata: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Yield, for each fold, the weight that each row has in it. Each stratum is spread evenly over the folds."""
    check_number("folds", count, 2, whole=True)
    check_seed(seed)
    generator = np.random.default_rng(seed)
    if count > case_count(weights):
        raise OptionError(f"folds={count} is more than the {case_count(weights):,} rows.")
    if case_count(weights) > max(_MOST_DEALT_CASES, len(weights)):
        left = weights.astype(np.int64)
        for remaining in range(count, 0, -1):
            held = generator.binomial(left, 1 / remaining)
            left -= held
            yield held.astype(float)
        return
    cases, worth = _shuffled(weights, generator, strata)
    for fold in range(count):
        yield np.bincount(cases[fold::count], minlength=len(weights)) * worth


def hold_out(weights: np.ndarray, share: float, seed: int | None, strata: np.ndarray | None = None) -> np.ndarray:
    """Return the weight that each row has in a random share of the cases, even over the strata."""
    check_number("holdout", share, 1 / case_count(weights), 1 - 1 / case_count(weights))
    check_seed(seed)
    generator = np.random.default_rng(seed)
    if case_count(weights) > max(_MOST_DEALT_CASES, len(weights)):
        return generator.binomial(weights.astype(np.int64), share).astype(float)
    cases, worth = _shuffled(weights, generator, strata)
    chosen = np.diff(np.floor(np.arange(len(cases) + 1) * share + 0.5)) > 0
    return np.bincount(cases[chosen], minlength=len(weights)) * worth


def are_whole(weights: np.ndarray) -> bool:
    """Say whether the weights count cases."""
    return bool(np.all(weights == np.round(weights)))


def case_count(weights: np.ndarray) -> int:
    """Count what can be dealt: the cases, or with fractional weights the rows."""
    return int(weights.sum()) if are_whole(weights) else len(weights)


def _shuffled(
    weights: np.ndarray, generator: np.random.Generator, strata: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each case's row, in random order within strata, and the weight of a case of each row."""
    whole = are_whole(weights)
    cases = generator.permutation(np.repeat(np.arange(len(weights)), weights.astype(int) if whole else 1))
    return cases if strata is None else cases[np.argsort(strata[cases], kind="stable")], np.ones(
        len(weights)
    ) if whole else weights
