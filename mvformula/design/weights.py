"""What weights mean: how many cases the rows are, and how those are dealt into folds and drawn again.

A row is some cases, each of which has a sampling weight, and the row's weight is their product. A frequency says how
many cases there are, and each weighs 1. A sampling weight says what the row's one case weighs. Only cases are dealt.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Ints
from mvformula.errors import OptionError, check_number, check_seed

_MOST_DEALT_CASES = 20_000_000
_MOST_GROUPS_PLACED = 5_000


@dataclass(frozen=True)
class Weights:
    """Each row's weight, and with sampling weights that of one case of it. A row's cases may go to several folds."""

    values: Floats
    sampling: Floats | None = None

    @property
    def are_single(self) -> bool:
        """Whether each row is known to be one case with a sampling weight, as it is until it is resampled."""
        return self.sampling is self.values

    @cached_property
    def counts(self) -> Floats:
        """How many cases each row is."""
        if self.sampling is None:
            return self.values
        return np.ones(len(self.values)) if self.are_single else np.round(self.values / self.sampling)

    @property
    def per_case(self) -> Floats | float:
        """The weight of one case of each row."""
        return 1.0 if self.sampling is None else self.sampling

    @cached_property
    def are_whole(self) -> bool:
        """Whether the rows are whole numbers of cases."""
        return bool(np.all(self.counts == np.round(self.counts)))

    @property
    def cases(self) -> int:
        """How many things can be dealt: the cases, or with fractional frequencies the rows."""
        return int(self.counts.sum()) if self.are_whole else len(self.values)

    @property
    def units(self) -> Floats:
        """The weight that each row loses when one case of it is left out."""
        return np.minimum(self.values, self.per_case)

    def powers(self, count: int) -> Iterator[Floats]:
        """Yield, for each of so many powers from the 0th, its sum over the weights of each row's cases."""
        yield self.counts
        values = self.values
        for power in range(1, count):
            yield (values := values * self.per_case if power > 1 else values)

    @property
    def power_sums(self) -> Floats | None:
        """The sums of the 0th to 4th powers of the cases' weights, unless each is 1."""
        if self.sampling is None:
            return None
        second = self.values * self.sampling
        squares = second if self.are_single else self.sampling**2
        cases = len(second) if self.are_single else self.counts.sum()
        return np.array([cases, self.values.sum(), second.sum(), second @ self.sampling, second @ squares])

    def folds(
        self,
        count: int,
        seed: int | None,
        strata: Ints | None = None,
        order: Ints | None = None,
        groups: Ints | None = None,
        repeats: int = 1,
    ) -> Iterator[Floats]:
        """Yield, for each fold of each repeat, the weight that each row has in it.

        Each stratum is spread evenly over the folds, as far as whole `groups` allow. The rows are dealt from the
        `order` that `Rows.order` gives, and then neither their places nor the numbering of strata and groups matter.
        """
        check_folds(count)
        if count > self.cases:
            raise OptionError(f"folds={count} is more than the {self.cases:,} rows.")
        generator, deck = _generator(seed), _Deck.of(self, strata, order, groups)
        for _ in range(repeats):
            yield from deck.deal(generator, np.full(count, 1 / count), lambda length: np.arange(length) % count)

    def hold_out(
        self,
        share: float,
        seed: int | None,
        strata: Ints | None = None,
        order: Ints | None = None,
        groups: Ints | None = None,
    ) -> Floats:
        """Return the weight that each row has in a random share of the cases, which is dealt as a fold is."""
        check_number("holdout", share, 1 / self.cases, 1 - 1 / self.cases)

        def turns(length: int) -> Ints:
            return np.asarray(np.diff(np.floor(np.arange(length + 1) * share + 0.5)) == 0, np.intp)

        return next(_Deck.of(self, strata, order, groups).deal(_generator(seed), np.array([share, 1 - share]), turns))

    def resamples(self, seed: int | None, strata: Ints | None = None) -> Iterator[Floats]:
        """Draw as many cases from each stratum as it has, each as likely as any other, without end."""
        generator, counts = _generator(seed), self.counts
        groups = (
            [np.arange(len(counts))] if strata is None else [np.flatnonzero(strata == k) for k in np.unique(strata)]
        )
        totals = [counts[rows].sum() for rows in groups]
        while True:
            drawn = np.empty(len(counts))
            for rows, total in zip(groups, totals, strict=True):
                count = max(round(total), 1)
                drawn[rows] = generator.multinomial(count, counts[rows] / total) * (total / count)
            yield drawn * self.per_case


def check_folds(count: int) -> None:
    """Refuse what is no count of folds."""
    check_number("folds, unless it is 'loo' or labels,", count, 2, whole=True)


@dataclass(frozen=True)
class _Deck:
    """Rows to be dealt, in their `order`; their `strata` and `groups` are numbered as they first come in it."""

    weights: Weights
    order: Ints
    strata: Ints
    groups: Ints | None

    @classmethod
    def of(cls, weights: Weights, strata: Ints | None, order: Ints | None, groups: Ints | None) -> "_Deck":
        order = np.arange(len(weights.values)) if order is None else order

        def renumbered(codes: Ints) -> Ints:
            numbers = pd.factorize(codes[order])[0]
            # Small integers get NumPy's radix sort.
            found = np.empty(len(order), np.min_scalar_type(numbers.max()))
            found[order] = numbers
            return found

        strata = np.zeros(len(order), np.uint8) if strata is None else renumbered(strata)
        return cls(weights, order, strata, None if groups is None else renumbered(groups))

    def deal(self, generator: np.random.Generator, shares: Floats, turns: Callable[[int], Ints]) -> Iterator[Floats]:
        """Yield the weights of parts with these `shares`. `turns` says which part takes each of so many things."""
        weights, length = self.weights, len(self.order)
        if self.groups is not None:
            parts = self._parts_of_groups(self.groups, generator, shares, turns)[self.groups]
            yield from (weights.values * (parts == part) for part in range(len(shares)))
        elif weights.cases > max(_MOST_DEALT_CASES, length):
            left, held = weights.counts.astype(np.int64), np.empty(length, np.int64)
            for chance in shares / shares[::-1].cumsum()[::-1]:
                held[self.order] = generator.binomial(left[self.order], chance)
                left -= held
                yield np.multiply(held, weights.per_case)
        else:
            copies = weights.counts[self.order].astype(int) if weights.are_whole else 1
            cases = generator.permutation(np.repeat(self.order, copies))
            cases, parts = cases[np.argsort(self.strata[cases], kind="stable")], turns(len(cases))
            unit = weights.per_case if weights.are_whole else weights.values
            for part in range(len(shares)):
                yield np.bincount(cases[parts == part], minlength=length).astype(float) * unit

    def _parts_of_groups(
        self, groups: Ints, generator: np.random.Generator, shares: Floats, turns: Callable[[int], Ints]
    ) -> Ints:
        """Put each group, the large ones mostly first, in the part that most lacks its strata."""
        count, width = int(groups.max()) + 1, int(self.strata.max()) + 1
        cells = (groups.astype(np.int64) * width + self.strata)[self.order]
        sizes = np.bincount(cells, self.weights.counts[self.order], count * width).reshape(count, width)
        parts = np.empty(count, np.intp)
        if count > _MOST_GROUPS_PLACED:
            # So many even out by themselves, when they are dealt in turn by their commonest stratum and their size.
            parts[np.lexsort((generator.random(count), sizes.sum(axis=1), sizes.argmax(axis=1)))] = turns(count)
            return parts
        queue = np.argsort(-sizes.sum(axis=1) * generator.uniform(0.5, 1, count))
        sizes, filled = sizes / sizes.sum(axis=0), np.zeros((len(shares), width))
        for left, group in zip(range(count, 0, -1), queue, strict=True):
            totals = filled.sum(axis=1)
            crowding = ((filled + sizes[group] / 2) @ sizes[group] / shares).round(12)
            is_barred = (totals > 0) & (np.count_nonzero(totals == 0) >= left)
            parts[group] = np.lexsort((generator.random(len(shares)), totals.round(12), crowding, is_barred))[0]
            filled[parts[group]] += sizes[group]
        return parts


def _generator(seed: int | None) -> np.random.Generator:
    check_seed(seed)
    return np.random.default_rng(seed)
