"""Cross-validate a tree: grow it without each fold, and predict that fold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mvformula.common.confusion import most_probable
from mvformula.numerics.folds import deal
from mvformula.progress import progress
from mvformula.trees.grower import Node, SplitRule, complete_surrogates, descend, grow
from mvformula.trees.population import Members, Population


@dataclass(frozen=True)
class Fold:
    """A tree that was grown without the `held` rows, and the node that each of them reaches."""

    nodes: list[Node]
    held: Members
    reached: np.ndarray

    @property
    def estimates(self) -> np.ndarray:
        """Each held row's predicted mean, or class shares."""
        return np.array([node.outcome.estimate for node in self.nodes])[self.reached]


def fold_of(population: Population, rule: SplitRule, held_out: np.ndarray) -> Fold:
    """Grow a tree without some of each row's weight."""
    rest, held = population.root(population.sample.weights - held_out), population.root(held_out)
    nodes = grow(rest, rule)
    return Fold(nodes, held, descend(nodes, len(held.rows), held.values, lambda: complete_surrogates(nodes, rest)))


def folds_of(population: Population, rule: SplitRule, count: int, seed: int | None) -> Iterator[Fold]:
    """Yield the folds, stratified by class."""
    dealt = deal(population.sample.weights, count, seed, population.y if population.classes else None)
    return (fold_of(population, rule, held_out) for held_out in progress(dealt, "Cross-validation", count))


def losses(estimates: np.ndarray, y: np.ndarray, classes: bool) -> np.ndarray:
    """Return each row's squared error, or whether it is misclassified."""
    return (most_probable(estimates) != y).astype(float) if classes else (estimates[:, 0] - y) ** 2


def pruning_errors(folds: Iterator[Fold], cps: np.ndarray) -> np.ndarray:
    """Sum the held-out losses and their squares at each cp, which must fall."""
    changes = np.zeros((2, len(cps) + 1))
    for fold in folds:
        nodes, y = fold.nodes, fold.held.population.y[fold.held.rows]
        estimates = np.array([node.outcome.estimate for node in nodes])
        parents = np.array([-1 if node.parent is None else node.parent for node in nodes])
        # The first cp at which each node is split; the last entry stands for the root's parent.
        split_from = np.append(np.searchsorted(-cps, [-node.complexity for node in nodes], side="right"), 0)
        at, until, weights = fold.reached, np.full(len(y), len(cps)), fold.held.weights
        while len(at):
            loss, since = losses(estimates[at], y, nodes[0].outcome.counts is not None), split_from[parents[at]]
            for total, values in zip(changes, (weights * loss, weights * loss**2), strict=True):
                total += np.bincount(since, values, len(total)) - np.bincount(until, values, len(total))
            going = at > 0
            at, until, y, weights = parents[at[going]], since[going], y[going], weights[going]
    return changes.cumsum(axis=1)[:, :-1]
