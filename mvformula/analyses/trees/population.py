"""The rows that a tree grows on, and their tallies in a node."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from mvformula import threads
from mvformula.analyses.trees.nodes import NodeCases, NodeOutcome, TreeSplit
from mvformula.analyses.trees.predictors import RankedPredictor, numeric, values_of
from mvformula.arrays import Array, Floats, Ints
from mvformula.design.sample import Sample
from mvformula.design.weights import Weights
from mvformula.numerics import roundoff

T = TypeVar("T")

# A response whose SD is a larger share of its size is plainly no constant, which saves finding its range.
_PLAIN_SPREAD = 1e-6

Tally = tuple[Ints, Floats]
"""The levels that occur, in order and with the missing one last, and their sums; see `kernels`."""


def constant(weight: float, value: float, sampled: NodeCases | None) -> NodeOutcome:
    """Return the outcome of rows that all have this value but for round-off."""
    return NodeOutcome(weight, None, float(roundoff.shortest(np.array(value), roundoff.tolerance(value))), 0.0, sampled)


@dataclass(frozen=True)
class Population:
    """A sample with its response and the level of each predictor in each row; `classes` is 0 for numbers."""

    sample: Sample
    predictors: Sequence[RankedPredictor]
    codes: Sequence[Ints]
    y: Floats
    classes: int

    @cached_property
    def _scratch(self) -> dict[int, list[tuple[Floats, Array]]]:
        return {}

    def tally(self, predictor: int, members: "Members", y: Floats, classes: int, tested: bool) -> Tally:
        """Sum `y` over some rows, by the levels of a predictor; if it is to be `tested`, with all that tests need."""
        from mvformula.analyses.trees import kernels

        columns = width = classes or 2 + tested
        if members.cases is not None:
            columns += 1 + tested * (2 + width + classes)
        # A thread takes scratch space that nobody is using, and puts it back.
        spare, count = self._scratch.setdefault(columns, []), self.predictors[predictor].missing + 1
        try:
            sums, marks = spare.pop()
        except IndexError:
            most = max(each.missing for each in self.predictors) + 1
            # The padding keeps two threads' small tables off the same cache line.
            sums, marks = np.zeros((most + 64, columns)), np.zeros(most // 64 + 64, np.uint64)
        rows = members.rows, y, members.weights, members.cases
        found: Tally = kernels.tally(
            self.codes[predictor], *rows, width, classes > 0, sums[:count], marks[: count // 64 + 1]
        )
        spare.append((sums, marks))
        return found

    def weights_in(self, part: Sample) -> Floats:
        """Return the weight that each row has in a fold's complement or a resample."""
        return self.sample.weights if part.table_weights is None else part.table_weights[self.sample.rows]

    def learned_from(self, part: Sample, bins: bool) -> "Population":
        """Return the same rows with the bins and the transforms of a fold's complement, which alone may be tallied."""
        sample, predictors, codes = self.sample.with_columns(part.columns), list(self.predictors), list(self.codes)
        inside = self.weights_in(part) > 0
        for at, each in enumerate(predictors):
            if not each.is_binned and part.columns[each.key] is self.sample.columns[each.key]:
                continue
            if each.labels is not None:
                codes[at] = each.levels_of(sample)
            else:
                codes[at] = np.zeros_like(codes[at])
                predictors[at], codes[at][inside] = numeric(
                    each.key, each.name, part.values(each.key), part.given_weights, bins
                )
        return replace(self, sample=sample, predictors=predictors, codes=codes)

    def root(self, weights: Floats | None = None) -> "Members":
        """Return all the rows, perhaps with other weights."""
        own = self.sample.weighting
        weighting = own if weights is None else Weights(weights, own.sampling)
        rows = np.flatnonzero(weighting.values)
        return Members(self, rows, weighting.values[rows], None if own.sampling is None else weighting.counts[rows])


@dataclass(frozen=True)
class Members:
    """The rows in one node, by their places in the population; with sampling weights, how many `cases` each is."""

    population: Population
    rows: Ints
    weights: Floats
    cases: Floats | None

    @property
    def predictors(self) -> Sequence[RankedPredictor]:
        """The predictors, with their levels."""
        return self.population.predictors

    @cached_property
    def _response(self) -> tuple[NodeOutcome, Floats]:
        """The outcome, and the values to tally: centred, so that their squares lose no digits."""
        y, weight = self.population.y.take(self.rows), self.weights.sum()
        if classes := self.population.classes:
            count = partial(np.bincount, y.astype(np.intp), minlength=classes)
            return NodeOutcome(weight, count(self.weights).astype(float), sampled=self._sampled(count)), y
        origin, sampled = y[0], self._sampled(partial(np.sum, keepdims=True))
        y -= origin
        shift = np.einsum("i,i", self.weights, y) / weight
        y -= shift
        outcome = NodeOutcome(weight, None, origin + shift, np.einsum("i,i,i", self.weights, y, y), sampled)
        if 0 < outcome.spread < _PLAIN_SPREAD * (1 + abs(origin)) and roundoff.is_constant(
            self.population.y[self.rows]
        ):
            return constant(weight, origin, sampled), np.zeros_like(y)
        return outcome, y

    def _sampled(self, count: Callable[[Floats], Array]) -> NodeCases | None:
        if self.cases is None:
            return None
        return NodeCases(count(self.cases), float(np.einsum("i,i", self.weights, self.weights / self.cases)))

    @property
    def outcome(self) -> NodeOutcome:
        """The response in these rows."""
        return self._response[0]

    def tally(self, predictor: int, tested: bool = True) -> Tally:
        """Tally the response by a predictor's levels."""
        return self.population.tally(predictor, self, self._response[1], self.population.classes, tested)

    def each_predictor(self, function: Callable[[int], T]) -> list[T]:
        """Apply a function to each predictor's position, on several threads if the node is large."""
        positions = range(len(self.predictors))
        # A tally costs about as much as a dozen simple passes.
        count = threads.count_for(12 * len(self.rows) * len(positions))
        return threads.map_in_threads(function, positions, count)

    def children(self, split: TreeSplit) -> Iterator["Members"]:
        """Yield the rows of each branch."""
        branches = split.route(partial(values_of, self.population.sample, self.predictors), self.rows)
        for branch in range(split.count):
            places = np.flatnonzero(branches == branch)
            cases = None if self.cases is None else self.cases.take(places)
            yield Members(self.population, self.rows.take(places), self.weights.take(places), cases)
