"""The rows under test: their points, how many cases each is, and the strata within which those move."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.permanova.space import Products, Space
from mvformula.arrays import Floats, Ints
from mvformula.inference.resampling.shuffles import Shuffles

NEGLIGIBLE = 1e-9
"""Of a column of length 1, or of the largest of some values."""
# Looking up one inner product takes about as long as this many steps of a matrix product.
_LOOK_UP = 150


@dataclass(frozen=True)
class Sites:
    """Points about their centroid. The `rows` are their places in the sample, and `counts` their frequencies."""

    space: Space
    rows: Ints
    counts: Floats
    strata: Ints

    def centred(self) -> "Sites":
        """Move the origin to the centroid."""
        return replace(self, space=self.space.less(np.ones((len(self.rows), 1)), self.counts[None] / self.nobs))

    def take(self, points: Ints) -> "Sites":
        """Keep some points in that order, about the same origin."""
        strata = pd.factorize(self.strata[points])[0]
        return Sites(self.space.take(points), self.rows[points], self.counts[points], strata)

    @cached_property
    def nobs(self) -> int:
        """The number of cases."""
        return int(self.counts.sum())

    @cached_property
    def cases(self) -> Ints:
        """The point of each case."""
        return np.repeat(np.arange(len(self.rows)), self.counts.astype(int))

    @property
    def total(self) -> float:
        """The sum of squares about the origin."""
        return float(self.counts @ self.space.diagonal)

    def shuffles(self, cells: Ints, n: int, seed: int | None) -> Shuffles:
        """Deal the rows of a design to the cases. Those of one cell are alike."""
        return Shuffles(self.nobs, n, seed, self.strata[self.cases], pd.factorize(cells[self.cases])[0])

    def by_point(self, values: Floats) -> Floats:
        """Add up the cases of each point, along the last axis, and stack the other axes."""
        if self.nobs > len(self.rows):
            values = np.add.reduceat(values, (self.counts.cumsum() - self.counts).astype(int), axis=-1)
        return values.reshape(-1, len(self.rows))

    def span(self, columns: Floats) -> Floats:
        """Return a basis of some columns of length 1 or less, orthonormal over the cases."""
        roots = np.sqrt(self.counts)[:, None]
        basis, lengths, _ = np.linalg.svd(columns * roots, full_matrices=False)
        return np.asarray(basis[:, lengths > NEGLIGIBLE] / roots)

    def beyond(self, columns: Floats, basis: Floats) -> Floats:
        """Return what an orthonormal basis leaves of some columns."""
        return columns - basis @ ((basis.T * self.counts) @ columns)

    def within(self, columns: Floats, groups: Ints) -> Floats:
        """Subtract from each column its mean in each group; the groups are numbered without a gap."""
        sums = np.zeros((groups.max() + 1, columns.shape[1]))
        np.add.at(sums, groups, columns * self.counts[:, None])
        return np.asarray(columns - (sums / np.bincount(groups, self.counts)[:, None])[groups])

    def can_move(self, columns: Floats) -> bool:
        """Say whether any of some columns varies within a stratum."""
        return bool(self.span(self.within(columns, self.strata)).size)

    def favours_look_up(self, groups: Ints) -> bool:
        """Say whether the groups are so small that looking up their own pairs beats a matrix product."""
        sizes = np.bincount(groups, self.counts)
        return isinstance(self.space, Products) and _LOOK_UP * (sizes @ sizes) < len(sizes) * len(self.rows) ** 2

    def width(self, groups: Ints) -> int:
        """Return how many numbers `with_own_group` holds for each case."""
        sizes = np.bincount(groups, self.counts)
        return int(sizes.max()) if self.favours_look_up(groups) else len(sizes)

    def with_own_group(self, groups: Ints, dealt: Ints) -> Floats:
        """Return each case's mean inner product with its group, for each row of the points' `groups` as `dealt`."""
        sizes = np.bincount(groups, self.counts).astype(int)
        if not (isinstance(self.space, Products) and self.favours_look_up(groups)):
            members = self.by_point(np.equal(dealt[:, None], np.arange(len(sizes))[:, None]).astype(float))
            sums = self.space.times(members).reshape(len(dealt), len(sizes), -1)
            return np.asarray(sums[np.arange(len(dealt))[:, None], dealt, self.cases] / sizes[dealt])
        ranked, means = np.argsort(dealt.astype(np.min_scalar_type(len(sizes))), kind="stable"), np.empty(dealt.shape)
        for size in np.unique(sizes):
            cases = ranked[:, np.repeat(sizes, sizes) == size]
            points = self.cases[cases].reshape(len(dealt), -1, size)
            pairs = self.space.matrix.take(points[..., None] * len(self.rows) + points[..., None, :])
            np.put_along_axis(means, cases, pairs.mean(axis=-1).reshape(cases.shape), axis=1)
        return means

    def in_own_order(self, basis: Floats, fallback: Ints) -> Ints:
        """Order the points by what no units, labels or order of rows change, so that a seed gives one p-value."""
        along = self.space.times(basis.T * self.counts).T
        keys = [
            self.space.diagonal,
            self.space.times((self.counts * self.space.diagonal)[None])[0],
            (along * basis).sum(axis=1),
            (basis**2).sum(axis=1),
            np.bincount(self.strata, self.counts * self.space.diagonal)[self.strata],
        ]
        return np.lexsort([np.argsort(fallback), *map(_ranks, reversed(keys))])


def _ranks(values: Floats) -> Ints:
    order, ranks = np.argsort(values), np.zeros(len(values), int)
    ranks[order[1:]] = np.cumsum(np.diff(values[order]) > NEGLIGIBLE * np.abs(values).max())
    return ranks
