"""A grown tree: its nodes, and what they need to know of the variables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mvformula.analyses.trees import pruning
from mvformula.analyses.trees.nodes import STAY, TreeNode, TreeSplit, children_of
from mvformula.analyses.trees.options import Method
from mvformula.analyses.trees.predictors import TreePredictor, values_of
from mvformula.arrays import Array, Bools, Floats, Ints
from mvformula.design.sample import Sample
from mvformula.inference.accuracy.confusion import most_probable
from mvformula.inference.capabilities import Classes, Numbers, Quantity
from mvformula.locale import say
from mvformula.records import record


@record
class TreeSolution:
    """A tree. Its `nodes` are in breadth-first order. If cross-validation pruned it, it has the `chosen_cp`."""

    method: Method
    outcome: Numbers | Classes
    predictors: list[TreePredictor]
    nodes: list[TreeNode]
    chosen_cp: float | None = None

    @cached_property
    def classes(self) -> pd.Index | None:
        """The classes, or None for a numeric response."""
        return self.outcome.levels if isinstance(self.outcome, Classes) else None

    @property
    def response(self) -> str:
        """The name of the response."""
        return str(self.outcome.names[0] if self.classes is None else self.classes.name)

    @cached_property
    def splits(self) -> dict[int, TreeSplit]:
        """The split of each node that has one, by position."""
        return {position: node.split for position, node in enumerate(self.nodes) if node.split}

    @cached_property
    def children(self) -> list[list[int]]:
        """The positions of each node's children."""
        return children_of(self.nodes)

    @cached_property
    def depths(self) -> list[int]:
        """Each node's depth; the last is the tree's."""
        depths: list[int] = []
        for node in self.nodes:
            depths.append(0 if node.parent is None else depths[node.parent] + 1)
        return depths

    def depth_first(self, max_depth: float = np.inf) -> Iterator[int]:
        """Yield the nodes' positions in reading order."""
        stack = [0]
        while stack:
            yield (position := stack.pop())
            if self.depths[position] < max_depth:
                stack += self.children[position][::-1]

    @cached_property
    def lacks_surrogates(self) -> Bools:
        """Whether each node has a split whose surrogates were not looked for. A row that ends there needs them."""
        return np.array([node.split is not None and node.split.surrogates is None for node in self.nodes])

    @property
    def keys(self) -> list[str]:
        """The predictors that may route a row. In CART, any may stand in for another."""
        used = {split.predictor for split in self.splits.values()}
        return [each.key for position, each in enumerate(self.predictors) if self.method == "cart" or position in used]

    @cached_property
    def means(self) -> Floats:
        """Each node's mean, or its class shares."""
        return np.array([node.outcome.estimate for node in self.nodes])

    @property
    def sizes(self) -> Array:
        """Each node's number of cases, as integers if all are whole."""
        sizes = np.array([node.outcome.n for node in self.nodes])
        return sizes.astype(int) if np.all(sizes == sizes.round()) else sizes

    @property
    def shares(self) -> Floats:
        """Each node's share of all the weight."""
        return np.array([node.outcome.weight / self.nodes[0].outcome.weight for node in self.nodes])

    @property
    def is_sampled(self) -> bool:
        """Whether it was grown with unequal sampling weights."""
        return self.nodes[0].outcome.sampled is not None

    @cached_property
    def resting_cases(self) -> Floats:
        """The cases that end in each node: by class, or for numbers in one column."""
        cases = np.array([node.outcome.cases for node in self.nodes])
        return np.array([own - cases[below].sum(axis=0) for own, below in zip(cases, self.children, strict=True)]).clip(
            0
        )

    @cached_property
    def resting(self) -> Floats:
        """What ends in each node: its class weights, or its weight and its squared error about the node's mean."""
        nodes, ends = self.nodes, []
        for node, children in zip(nodes, self.children, strict=True):
            own, below = node.outcome, [nodes[child].outcome for child in children]
            if own.counts is not None:
                ends.append(own.counts - np.sum([np.asarray(child.counts) for child in below], axis=0))
            else:
                moved = sum(child.squares + child.weight * (child.mean - own.mean) ** 2 for child in below)
                ends.append(np.array([own.weight - sum(child.weight for child in below), own.squares - moved]))
        return np.array(ends).clip(0)

    @property
    def predictions(self) -> pd.Index:
        """Each node's mean, or its most frequent class."""
        return pd.Index(self.means[:, 0]) if self.classes is None else self.classes.take(most_probable(self.means))

    @property
    def complexities(self) -> list[float]:
        """The cp at which each node's split goes."""
        return [node.complexity for node in self.nodes] if self.method == "cart" else pruning.weakest_links(self.nodes)

    @property
    def prunes_by_shares(self) -> bool:
        """Whether pruning scores the class shares, and not the predicted class."""
        return self.classes is not None and self.method != "cart"

    def cp_in_force(self, grown_with: float) -> float:
        """Return the cp that cross-validation chose, if any; otherwise the one that the tree was grown with."""
        return grown_with if self.chosen_cp is None else self.chosen_cp

    def subtrees(self, cp: float) -> pd.DataFrame:
        """List the nested subtrees of a tree that was grown with this cp. CART's have one leaf more than splits."""
        gains = (pruning.risk_removed if self.method == "cart" else pruning.impurity_removed)(self.nodes)
        table = pruning.sequence(self.nodes, self.complexities, gains, self.cp_in_force(cp))
        return table[["cp", "n_splits", *["n_leaves"] * (self.method != "cart"), "rel_error"]]

    def pruned(self, cp: float, is_chosen: bool = False) -> "TreeSolution":
        """Return the tree without the splits that go at this cp."""
        nodes = pruning.pruned(self.nodes, self.complexities, cp)
        return replace(self, nodes=nodes, chosen_cp=cp if is_chosen else None)

    def descend(self, sample: Sample) -> Ints:
        """Return the last node that each row reaches."""
        values = partial(values_of, sample, self.predictors)
        reached, stack = np.zeros(len(sample), dtype=np.intp), [(0, np.arange(len(sample)))]
        while stack:
            position, rows = stack.pop()
            node = self.nodes[position]
            if node.split is None or not len(rows):
                reached[rows] = position
                continue
            branches = node.split.route(values, rows)
            reached[rows[branches == STAY]] = position
            stack += [(child, rows[branches == branch]) for branch, child in enumerate(self.children[position])]
        return reached

    def predict(self, sample: Sample) -> Floats:
        """Return each row's mean, or its log class shares."""
        with np.errstate(divide="ignore"):
            by_node = self.means if self.classes is None else np.log(self.means)
        return by_node.take(self.descend(sample), axis=0)

    @property
    def importance(self) -> Floats:
        """Each predictor's share of the gain, with credit for standing in as a surrogate."""
        gains = np.zeros(len(self.predictors))
        for split in self.splits.values():
            gains[split.predictor] += split.gain
            for surrogate in split.surrogates or ():
                gains[surrogate.predictor] += split.gain * surrogate.agreement
        return gains / float(gains.sum() or 1)

    def estimates(self) -> dict[Quantity, Floats]:
        """Say of each predictor whether it entered the tree, whether it split the root, and how important it is."""
        names, used = tuple(each.name for each in self.predictors), [split.predictor for split in self.splits.values()]
        entered, first = np.zeros((2, len(names)))
        entered[used], first[used[:1]] = 1, 1
        return {
            Quantity("entered", say("trees.entered"), "choice", labels=names): entered,
            Quantity("first_split", say("trees.first_split"), "choice", labels=names): first,
            Quantity("importance", say("trees.importance"), "size", labels=names): self.importance,
        }
