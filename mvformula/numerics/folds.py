"""Deal cases into folds. A row of whole weight is that many cases, which may land in different folds."""

from collections.abc import Iterator

import numpy as np

from mvformula.errors import OptionError, check_number, check_seed

_MOST_DEALT_CASES = 20_000_000


def deal(weights: np.ndarray, count: int, seed: int | None, strata: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Yield, for each fold, the weight that each row has in it. Each stratum is spread evenly over the folds."""
    check_number("folds", count, 2, whole=True)
    check_seed(seed)
    generator, whole = np.random.default_rng(seed), np.all(weights == np.round(weights))
    if whole and weights.sum() > max(_MOST_DEALT_CASES, len(weights)):
        left = weights.astype(np.int64)
        for remaining in range(count, 0, -1):
            held = generator.binomial(left, 1 / remaining)
            left -= held
            yield held.astype(float)
        return
    rows = np.repeat(np.arange(len(weights)), weights.astype(int) if whole else 1)
    if count > len(rows):
        raise OptionError(f"folds={count} is more than the {len(rows):,} rows.")
    rows = generator.permutation(rows)
    if strata is not None:
        rows = rows[np.argsort(strata[rows], kind="stable")]
    for fold in range(count):
        yield np.bincount(rows[fold::count], minlength=len(weights)) * (1.0 if whole else weights)
