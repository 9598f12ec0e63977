"""The rows under test: their points, how many cases each is, and the strata within which those move."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.permanova.space import Coordinates, Products, Space
from mvformula.arrays import Array, Floats, Ints
from mvformula.inference.resampling.shuffles import Shuffles
from mvformula.numerics.groups import within

NEGLIGIBLE = 1e-9
"""Of a column of length 1, or of the largest of some values."""
# Looking up one inner product takes about as long as this many steps of a matrix product.
_LOOK_UP, _WORTH_COMPILING = 18, 5_000_000


@dataclass(frozen=True)
class Sites:
    """Points about their centroid. The `rows` are their places in the sample, and `counts` their frequencies."""

    space: Space
    rows: Ints
    counts: Floats
    strata: Ints

    def centred(self) -> "Sites":
        """Move the origin to the centroid."""
        return self.about(np.zeros(len(self.rows), int))

    def about(self, groups: Ints) -> "Sites":
        """Subtract from each point the centroid of its group; the groups are numbered without a gap."""
        if isinstance(self.space, Coordinates):
            return replace(self, space=Coordinates(within(self.space.points, groups, self.counts)))
        sizes = np.bincount(groups, self.counts)
        members = np.equal.outer(groups, np.arange(len(sizes))).astype(float)
        return replace(self, space=self.space.less(members, members.T * self.counts / sizes[:, None]))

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

    def can_move(self, columns: Floats) -> bool:
        """Say whether any of some columns varies within a stratum."""
        return bool(self.span(within(columns, self.strata, self.counts)).size)

    def favours_look_up(self, groups: Ints) -> bool:
        """Say whether the groups are so many that looking up their own pairs beats a matrix product."""
        sizes, length = np.bincount(groups, self.counts), len(self.rows)
        is_large = isinstance(self.space, Products) and len(sizes) * length**2 > _WORTH_COMPILING
        return bool(is_large and _LOOK_UP * (sizes @ sizes) < len(sizes) * length**2)

    def width(self, groups: Ints) -> int:
        """Return about how many numbers the sums by group hold for each case."""
        return 16 if self.favours_look_up(groups) else int(groups.max()) + 1

    def looked_up(self, sizes: Array, dealt: Ints, earlier_only: bool = False) -> Floats:
        """Return the `group_sums` of the cases, for each row of groups as `dealt`."""
        from mvformula.analyses.permanova.kernels import group_sums

        assert isinstance(self.space, Products)
        starts = np.append(0, sizes.cumsum()).astype(int)
        return np.asarray(group_sums(self.space.matrix, self.cases, dealt, starts, earlier_only))

    def with_own_group(self, groups: Ints, dealt: Ints) -> Floats:
        """Return each case's mean inner product with its group, for each row of the points' `groups` as `dealt`."""
        sizes = np.bincount(groups, self.counts)
        if self.favours_look_up(groups):
            return np.asarray(self.looked_up(sizes, dealt) / sizes[dealt])
        members = self.by_point(np.equal(dealt[:, None], np.arange(len(sizes))[:, None]).astype(float))
        sums = self.space.times(members).reshape(len(dealt), len(sizes), -1)
        return np.asarray(sums[np.arange(len(dealt))[:, None], dealt, self.cases] / sizes[dealt])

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
