"""The parts of a tree: a node, the response in it, and its split. Predictors and nodes are named by position."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from mvformula.arrays import Floats, Ints
from mvformula.numerics import roundoff
from mvformula.numerics.moments import unbiased_divisor
from mvformula.records import record

STAY = -1
"""The branch of a row that enters no child."""


@record
class NodeCases:
    """The `cases` of each class, or for numbers their one count; and the sum of their `squared` weights."""

    cases: Floats
    squared: float


@record
class NodeOutcome:
    """The response in a node: its weight, and each class's weight or else the mean and centred sum of squares.

    Attributes
    ----------
    sampled : NodeCases or None
        With unequal sampling weights, the cases behind that weight.
    """

    weight: float
    counts: Floats | None = None
    mean: float = np.nan
    squares: float = np.nan
    sampled: NodeCases | None = None

    @property
    def n(self) -> float:
        """The number of cases."""
        return self.weight if self.sampled is None else float(self.sampled.cases.sum())

    @property
    def cases(self) -> Floats:
        """The cases of each class, or for numbers their one count."""
        if self.sampled:
            return self.sampled.cases
        return np.array([self.weight]) if self.counts is None else self.counts

    @property
    def squared_weight(self) -> float:
        """The sum of the cases' squared weights."""
        return self.weight if self.sampled is None else self.sampled.squared

    @property
    def sd(self) -> float:
        """The standard deviation, as in R's `cov.wt`; NaN for one case."""
        divisor = unbiased_divisor(self.weight, self.squared_weight)
        return float((self.squares / divisor) ** 0.5) if self.n > 1 and divisor > 0 else np.nan

    @cached_property
    def risk(self) -> float:
        """The error of predicting one value for the whole node."""
        return self.squares if self.counts is None else self.weight - self.counts.max()

    @property
    def impurity(self) -> float:
        """The squared error of the mean, or of the class shares (Brier's score)."""
        return self.squares if self.counts is None else float(self.counts @ (1 - self.estimate))

    @cached_property
    def noise(self) -> float:
        """How far round-off may have moved a numeric response."""
        return 0.0 if self.counts is not None else float(roundoff.tolerance(abs(self.mean) + self.spread))

    @property
    def spread(self) -> float:
        """The root mean square about the mean."""
        return float((self.squares / self.weight) ** 0.5)

    @property
    def estimate(self) -> Floats:
        """The mean, or the class shares."""
        return np.array([self.mean]) if self.counts is None else self.counts / self.weight


@record
class Branching:
    """A division of one predictor's values.

    Attributes
    ----------
    cuts : ndarray or None
        For an ordered predictor, the least value of each interval but the first.
    targets : ndarray
        The branch of each interval, or of each category.
    missing : int
        The branch of a missing value.
    """

    predictor: int
    cuts: Floats | None
    targets: Ints
    missing: int = STAY

    @property
    def count(self) -> int:
        """The number of branches."""
        return max(int(self.targets.max()), self.missing) + 1

    def branches(self, values: Floats) -> Ints:
        """Send values down: NaN is a missing one."""
        unknown = np.isnan(values)
        if self.cuts is None:
            places: Ints = np.where(unknown, 0, values).astype(np.intp)
        elif len(self.cuts) == 1:
            places = (values >= self.cuts[0]).view(np.int8)
        else:
            places = np.searchsorted(self.cuts, values, side="right")
        branches = self.targets.astype(np.int16).take(places)
        branches[unknown] = self.missing
        return branches


@record
class SurrogateSplit(Branching):
    """Stands in for a split where that cannot place a row, with its adjusted `agreement`."""

    agreement: float = 0.0


@record
class TreeSplit(Branching):
    """The branching of a node, with the evidence for it.

    Attributes
    ----------
    gain : float
        The impurity that it removes.
    surrogates : tuple or None
        CART's stand-ins, best first. Finding them is slow, so they are None where growing needed none.
    majority : int
        The branch of a row that nothing else places.
    """

    gain: float = 0.0
    statistic: float = np.nan
    df: tuple[float, float] = (np.nan, np.nan)
    effect: float = np.nan
    log_adjustment: float = 0.0
    surrogates: tuple[SurrogateSplit, ...] | None = ()
    majority: int = STAY

    def route(self, values: Callable[[int, Ints], Floats], rows: Ints) -> Ints:
        """Send some rows down; `values` gives a predictor's values. A row stays if it needs unknown surrogates."""
        branches = self.branches(values(self.predictor, rows))
        if self.surrogates is None or (not self.surrogates and self.majority == STAY):
            return branches
        if not len(undecided := np.flatnonzero(branches == STAY)):
            return branches
        for surrogate in self.surrogates:
            branches[undecided] = surrogate.branches(values(surrogate.predictor, rows[undecided]))
            undecided = undecided[branches[undecided] == STAY]
        branches[undecided] = self.majority
        return branches


@record
class LeafStop:
    """Why a node was not split; with the best `predictor` and its F or adjusted p, where that fell short."""

    reason: Literal["constant", "depth", "size", "cp", "no_gain", "all_used", "no_cut", "all_merged", "f", "p"]
    predictor: int | None = None
    value: float = np.nan


@record
class TreeNode:
    """A node, with a `split` or else a `stop`. In CART, the `complexity` is the cp at which its split goes."""

    outcome: NodeOutcome
    parent: int | None = None
    split: TreeSplit | None = None
    stop: LeafStop | None = None
    complexity: float = 0.0


def path_to(nodes: Sequence[TreeNode], node: TreeNode) -> list[TreeNode]:
    """List the nodes from the root down to this one."""
    path = [node]
    while path[-1].parent is not None:
        path.append(nodes[path[-1].parent])
    return path[::-1]


def children_of(nodes: Sequence[TreeNode]) -> list[list[int]]:
    """List the positions of each node's children, in the order of its branches."""
    children: list[list[int]] = [[] for _ in nodes]
    for position, node in enumerate(nodes):
        if node.parent is not None:
            children[node.parent].append(position)
    return children
