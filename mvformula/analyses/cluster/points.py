"""What is clustered: the distinct rows, each with the weight of all its copies.

So a frequency and a repeated row are one thing, and copies of a row always share a cluster.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mvformula.analyses.cluster.centres import sums_by
from mvformula.analyses.distance import pairs
from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.given import PointRows
from mvformula.analyses.distance.metrics import settled
from mvformula.analyses.distance.ruler import Ruler
from mvformula.arrays import Array, Floats, Ints
from mvformula.numerics.roundoff import are_equal
from mvformula.progress import progress

_BAND_PAIRS = 500_000
# As a part of a column's range.
_ROUND_OFF = 1e-12
_PAIRS_SEARCHED_FOR_TIES = 100_000


@dataclass(frozen=True)
class Points:
    """Some points, in the order of their first rows. They have `coordinates`, distances that were `given`, or both.

    Attributes
    ----------
    places : ndarray
        Each row's point.
    row_weights, units : ndarray
        The weight of each row, and of one case of it.
    order : ndarray
        The points in an order that follows from their values alone.
    inflation : ndarray or float
        For how many points each one stands, if these are a sample. The `weights` allow for it, and the rows' do not.
    """

    weights: Floats
    places: Ints
    row_weights: Floats
    units: Floats
    order: Ints
    coordinates: Array
    ruler: Ruler | None = None
    given: Floats | None = None
    inflation: Floats | float = 1.0

    @classmethod
    def of(cls, rows: PointRows) -> Self:
        """Gather a fit's rows."""
        weighting, measure = rows.sample.weighting, rows.measure
        weights, units = weighting.values, weighting.units
        given = rows.given.view() if isinstance(rows.given, Distance) else None
        if measure is None:
            each = np.arange(len(weights))
            return cls(weights, each, weights, units, each, np.empty((len(each), 0)), given=given)
        ruler = measure.ruler
        values = ruler.values(measure.rows.sample)
        coordinates = measure.checked(settled(values) if ruler.metric in ("hamming", "gower") else values)
        first, places, order = _distinct(np.sign(coordinates) if ruler.metric == "jaccard" else coordinates)
        if len(first) < len(places):
            coordinates, given = coordinates[first], None
        return cls(sums_by(places, weights), places, weights, units, order, ruler.packed(coordinates), ruler, given)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def is_euclidean(self) -> bool:
        """Whether the distances are Euclidean ones between the coordinates."""
        return self.ruler is not None and self.ruler.is_euclidean

    def between(self, first: Ints, second: Ints) -> Floats:
        """Return the distance from each of some points to each of some others."""
        if self.ruler:
            return self.ruler.between(self.coordinates[first], self.coordinates[second])
        assert self.given is not None
        return pairs.block(self.given, first, second)

    def bands(self, label: str) -> Iterator[Ints]:
        """Yield runs of the points, short enough to measure against all."""
        height = max(_BAND_PAIRS // len(self), 1)
        for top in progress(range(0, len(self), height), label):
            yield np.arange(top, min(top + height, len(self)))

    def condensed(self) -> tuple[Ints, Floats]:
        """Return an order of the points, and the distances between all pairs in that order.

        A linkage settles ties by position and by the last bits, and neither may follow the order of the rows. So
        where distances tie, the central points go first and the distances are rounded.
        """
        order: Ints = np.arange(len(self))
        distances = pairs.condense(order, self.between) if self.given is None else self.given
        some = np.sort(distances[:_PAIRS_SEARCHED_FOR_TIES])
        if not np.any(np.diff(some) <= 1e-14 * some[1:]):
            return order, distances
        remoteness = _remoteness(distances, self.weights)
        del distances
        order = self.order[np.argsort(_round_in_place(remoteness)[self.order], kind="stable")]
        return order, _round_in_place(pairs.condense(order, self.between))

    @cached_property
    def _chances(self) -> Floats:
        """Each point's part in a sample, in `order`. Far points get more, lest a small, far cluster be missed."""
        x, weights = self.coordinates, self.weights
        centre, runs = weights @ x / weights.sum(), np.array_split(x, 1 + x.size // 100_000)
        squares = weights * np.concatenate([np.einsum("ij,ij->i", gaps := run - centre, gaps) for run in runs])
        return np.asarray((weights / weights.sum() + squares / squares.sum() + 1 / len(x))[self.order] / 3)

    def draw(self, most: int, generator: np.random.Generator) -> tuple[Ints, Floats]:
        """Choose at most so many points, evenly along their `order`; and say for how many each stands."""
        if len(self) <= most:
            return self.order, np.ones(len(self))
        marks = (np.arange(most) + generator.random()) / most
        drawn = np.unique(np.searchsorted(self._chances.cumsum()[:-1], marks))
        return self.order[drawn], 1 / np.minimum(most * self._chances[drawn], 1)

    def take(self, chosen: Ints, inflation: Floats) -> Self:
        """Return the points that `draw` chose, with their rows."""
        among = np.full(len(self), -1)
        among[chosen] = np.arange(len(chosen))
        rows = np.flatnonzero((places := among[self.places]) >= 0)
        return replace(
            self,
            weights=self.weights[chosen] * inflation,
            places=places[rows],
            row_weights=self.row_weights[rows],
            units=self.units[rows],
            order=np.arange(len(chosen)),
            coordinates=self.coordinates[chosen],
            given=None,
            inflation=inflation,
        )


def _remoteness(distances: Floats, weights: Floats) -> Floats:
    """Add up the roots of each point's distances. Plain sums of whole numbers would often tie."""
    sums, start = np.zeros(len(weights)), 0
    for after in range(1, len(weights)):
        roots = np.sqrt(distances[start : (start := start + len(weights) - after)])
        sums[after - 1] += roots @ weights[after:]
        sums[after:] += roots * weights[after - 1]
    return sums


def _round_in_place(values: Floats) -> Floats:
    """Round off the last 16 bits, which leaves 11 digits."""
    bits = values.view(np.int64)
    bits += 2**15
    bits &= -(2**16)
    return values


def _distinct(rows: Floats) -> tuple[Ints, Ints, Ints]:
    """Return the first of each set of equal rows, each row's set, and the sets along a fixed oblique direction.

    Equal rows are neighbours along it. Neither the order of the rows nor the units of a column move a row there.
    """
    lows, highs = np.fmin.reduce(rows), np.fmax.reduce(rows)
    spans = np.where(are_equal(lows, highs) | np.isnan(lows), np.inf, highs - lows)
    if np.isnan(rows).any():
        spans = np.where(np.isinf(spans) & np.isnan(rows).any(axis=0), 1, spans)
        rows = np.where(np.isnan(rows), np.nan_to_num(lows) - spans, rows)
    keys = np.zeros(len(rows))
    for column, low, slope in zip(
        rows.T, lows, np.random.default_rng(0).uniform(1, 2, len(spans)) / spans, strict=True
    ):
        keys += (column - np.nan_to_num(low)) * slope
    order = np.argsort(keys)
    close = np.flatnonzero(np.diff(keys[order]) <= 2 * _ROUND_OFF * len(spans))
    for column, span in zip(rows.T, spans, strict=True):
        close = close[np.abs(column[order[close]] - column[order[close + 1]]) <= _ROUND_OFF * span]
    if not len(close):
        return np.arange(len(rows)), np.arange(len(rows)), order
    opens = np.ones(len(rows), dtype=bool)
    opens[close + 1] = False
    firsts, is_first = np.minimum.reduceat(order, np.flatnonzero(opens)), np.zeros(len(rows), dtype=bool)
    is_first[firsts] = True
    sets, places = (is_first.cumsum() - 1)[firsts], np.empty(len(rows), dtype=np.intp)
    places[order] = sets[opens.cumsum() - 1]
    return np.flatnonzero(is_first), places, sets
