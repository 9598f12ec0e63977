"""The shuffles behind every permutation test, and the p-values that they give.

All are drawn in turn from one generator, so neither the size of a batch nor the number of threads changes a p-value.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mvformula.arrays import Array, Floats, Ints
from mvformula.errors import check_number, check_seed
from mvformula.memory import check_fits
from mvformula.progress import progress
from mvformula.records import record

ROUND_OFF = 1e-10
"""How far the same correlation may differ between two shuffles."""
BATCH_CELLS = 500_000

Statistic = Callable[[Array], ArrayLike]


@record
class ShuffleTally:
    """How many permutations a test used: those drawn, or if it `is_exact` all distinct ones, the observed included."""

    used: int
    is_exact: bool

    @property
    def smallest_pvalue(self) -> float:
        """The p-value where no other order reaches the observed one."""
        return 1 / (self.used + (not self.is_exact))


class Shuffles:
    """`n` random orders of `length` rows; or if there are no more distinct ones, each of them but the observed.

    An order puts row `order[i]` at place `i`. Each pass deals the same orders.

    Parameters
    ----------
    strata : array of codes, optional
        A row moves only within its stratum.
    alike, alike_places : array of codes, optional
        The rows that are interchangeable, as in `groups[order]`; or else the places that are, as where `y[order]` meets
        groups that stay. Orders that differ only among those count as one.
    """

    def __init__(
        self,
        length: int,
        n: int,
        seed: int | None,
        strata: Ints | None = None,
        alike: Ints | None = None,
        alike_places: Ints | None = None,
    ) -> None:
        check_number("n", n, 1, whole=True)
        check_seed(seed)
        self.length, self._seed = length, np.random.SeedSequence(seed)
        self._strata = np.zeros(length, np.uint8) if strata is None else _compact(strata)
        self._sizes, self._by_stratum = np.bincount(self._strata), np.argsort(self._strata, kind="stable")
        self._is_inverted = alike is None and alike_places is not None
        self._alike = alike_places if self._is_inverted else alike
        distinct = self._count_distinct(n)
        self.tally = ShuffleTally(int(min(distinct, n)), bool(distinct <= n))

    def __len__(self) -> int:
        return self.tally.used - self.tally.is_exact

    def batches(self, size: int) -> Iterator[Ints]:
        """Yield the orders, one to a row and `size` at a time, under a progress bar."""
        generator = np.random.default_rng(self._seed)
        for batch in spans(len(self), size):
            yield self._listed(np.array(batch) + 1) if self.tally.is_exact else self._drawn(generator, len(batch))

    def values(self, statistic: Statistic, batch: int | None = None, width: int = 1) -> Floats:
        """Stack what `statistic` gives for each batch of orders. It works on `width` numbers for each row."""
        check_fits(4 * len(self), f"{len(self):,} permutations", "Lower n.")
        if not len(self):
            return np.asarray(statistic(np.arange(self.length)[None]))[:0]
        size = batch or max(BATCH_CELLS // (self.length * max(width, 1)), 1)
        return np.concatenate([statistic(orders) for orders in self.batches(size)])

    def pvalues(
        self,
        observed: ArrayLike,
        statistic: Statistic,
        batch: int | None = None,
        width: int = 1,
        slack: ArrayLike | None = None,
    ) -> Floats:
        """Return `pvalues_of` the `values`."""
        return pvalues_of(observed, self.values(statistic, batch, width), slack)

    def _drawn(self, generator: np.random.Generator, size: int) -> Ints:
        is_even = not np.ptp(self._sizes)
        drawn = np.tile(self._by_stratum, (size, 1))
        runs = drawn.reshape(-1, self._sizes[0] if is_even else self.length)
        generator.permuted(runs, axis=1, out=runs)
        if len(self._sizes) == 1:
            return drawn
        if not is_even:
            # A free shuffle leaves each stratum's rows in random order too, and small codes sort in linear time.
            drawn = np.take_along_axis(drawn, np.argsort(self._strata[drawn], axis=1, kind="stable"), axis=1)
        return np.take(drawn, np.argsort(self._by_stratum), axis=1)

    def _kinds(self) -> Iterator[list[Ints]]:
        """Yield for each stratum its sets of interchangeable rows, the largest last."""
        for rows in np.split(self._by_stratum, self._sizes.cumsum()[:-1]):
            codes = _compact(rows if self._alike is None else self._alike[rows])
            yield sorted(np.split(rows[np.argsort(codes, kind="stable")], np.bincount(codes).cumsum()[:-1]), key=len)

    def _count_distinct(self, most: int) -> int:
        """Count the distinct orders, but only until they pass `most`."""
        if self._alike is None and self._sizes.max() > int(most).bit_length() + 1:
            return most + 1
        count = 1
        for kinds in self._kinds():
            free = sum(map(len, kinds))
            for kind in kinds[:-1]:
                for taken in range(len(kind)):
                    count = count * (free - taken) // (taken + 1)
                    if count > most:
                        return count
                free -= len(kind)
        return count

    @cached_property
    def _choices(self) -> list[tuple[list[Ints], list[Ints]]]:
        """For each stratum that can change, its kinds, and the ways for each to take some of the places still free."""
        found = []
        for kinds in self._kinds():
            free = np.cumsum([len(kind) for kind in kinds[::-1]])[:0:-1]
            ways = [itertools.combinations(range(left), len(kind)) for left, kind in zip(free, kinds, strict=False)]
            found += [(kinds, [np.array(list(each)) for each in ways])] * bool(ways)
        return found

    def _listed(self, numbers: Ints) -> Ints:
        """Return the distinct orders with these numbers, whose digits are the kinds' choices. 0 is the observed one."""
        orders, down = np.tile(np.arange(self.length), (len(numbers), 1)), np.arange(len(numbers))[:, None]
        for kinds, choices in self._choices:
            free = np.tile(np.concatenate(kinds), (len(numbers), 1))
            for kind, ways in zip(kinds, choices, strict=False):
                numbers, digits = np.divmod(numbers, len(ways))
                is_taken = np.zeros(free.shape, bool)
                is_taken[down, ways[digits]] = True
                orders[down, free[down, ways[digits]]] = kind
                free = free[~is_taken].reshape(len(numbers), -1)
            orders[down, free] = kinds[-1]
        return np.argsort(orders, axis=1) if self._is_inverted else orders


def _compact(codes: Ints) -> Ints:
    distinct, places = np.unique(codes, return_inverse=True)
    return places.astype(np.min_scalar_type(len(distinct)))


def spans(n: int, size: int) -> Iterator[range]:
    """Cut `n` shuffles into batches, under a progress bar."""
    return (range(start, min(start + size, n)) for start in progress(range(0, n, size), "Permutations"))


def pvalues_of(observed: ArrayLike, null: Floats, slack: ArrayLike | None = None) -> Floats:
    """Return the share of orders that reach each observed value, the observed order counting as one.

    `null` has a row for each shuffle. One that falls short by no more than `slack` is a tie, which reaches it; the
    default suits a statistic whose round-off is that of a correlation.
    """
    observed = np.asarray(observed, dtype=float)
    if slack is None:
        slack = ROUND_OFF * np.maximum(np.abs(np.nan_to_num(observed)), 1)
    reached = np.count_nonzero(null >= observed - np.asarray(slack), axis=0)
    return np.where(np.isnan(observed), np.nan, (reached + 1) / (len(null) + 1))
