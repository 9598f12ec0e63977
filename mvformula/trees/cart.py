"""CART (Breiman and others, 1984): the best two-way split of each node, then cost-complexity pruning."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mvformula.errors import check_choice, check_number
from mvformula.trees import pruning
from mvformula.trees.grower import Node, SplitRule, path_to
from mvformula.trees.population import Members, Tally
from mvformula.trees.splits import Split, split_at, split_by_levels
from mvformula.trees.surrogates import MOST_SURROGATES, majority_of
from mvformula.trees.tallies import sizes

MOST_LEVELS_SEARCHED = 20


@dataclass(frozen=True)
class Cart(SplitRule):
    """The options of `method="cart"`."""

    cp: float = 0.01
    min_split: float = 20
    min_leaf: float = 7
    max_depth: int = 30
    criterion: str = "gini"

    title = "CART tree"
    bins = False

    def __post_init__(self) -> None:
        check_number("cp", self.cp, 0)
        check_number("max_depth", self.max_depth, 0, 500, whole=True)
        check_choice("criterion", self.criterion, ("gini", "entropy"))

    def facts(self) -> list[tuple[str, str]]:
        """State the method's choices."""
        return [
            ("Pruning", f"cp = {self.cp:g}"),
            ("Sizes", f"at least {self.min_split:g} to split, and {self.min_leaf:g} in a child"),
            ("Missing", f"sent by up to {MOST_SURROGATES} surrogate splits, then with the majority"),
        ]

    def split(self, nodes: list[Node], node: Node, members: Members) -> Split | str:
        """Return the node's split, or the reason why it has none."""
        from mvformula.trees import kernels

        if node.outcome.n < self.min_split:
            return "too few rows to split"
        # Each split on the way down has to be paid for out of an ancestor's error.
        price = self.cp * nodes[0].outcome.risk
        if any(each.outcome.risk <= price * (node.depth - each.depth + 1) for each in path_to(nodes, node)):
            return pruning.NOT_WORTH_CP
        predictors, classes = members.population.predictors, node.outcome.counts is not None
        criterion = kernels.SQUARES if not classes else kernels.GINI if self.criterion == "gini" else kernels.ENTROPY
        least = max(self.min_leaf * (1 - 1e-12), 1e-9 * node.outcome.n)

        def known(position: int) -> Tally:
            levels, table = members.tally(position, squares=False)
            return (levels[:-1], table[:-1]) if levels[-1] == predictors[position].missing else (levels, table)

        def search(position: int) -> tuple[float, Any]:
            """Return a predictor's best gain and division; its tally may be too large to keep."""
            predictor, (levels, table) = predictors[position], known(position)
            if len(levels) < 2:
                return 0, None
            division, gain = (kernels.best_division if predictor.ordered else _best_subset)(
                table, criterion, least, False
            )
            return gain, (position, division)

        best, most = None, 1e-10 * node.outcome.risk
        for gain, found in members.each_predictor(search):
            if gain > most * kernels.TIE:
                best, most = found, gain
        if best is None:
            return "no split improves it"
        position, division = best
        levels, table = known(position)
        if predictors[position].ordered:
            split = split_at(position, predictors[position], levels[division - 1], levels[division])
            division = np.arange(len(levels)) >= division
        else:
            split = split_by_levels(position, predictors[position], levels, division.astype(int))
        split.gain, split.statistic, split.surrogates = most, most if classes else most / node.outcome.risk, None
        split.majority = majority_of(np.bincount(division, sizes(table, classes)))
        return split

    def finish(self, nodes: list[Node]) -> list[Node]:
        """Prune the tree."""
        pruning.set_complexities(nodes, self.cp)
        return pruning.pruned(nodes, self.cp)


def _best_subset(table: np.ndarray, criterion: int, least: float, _: bool) -> tuple[np.ndarray, float]:
    """Divide categories in two; return which go to the second child, and the gain.

    For numbers and for two classes, the best division is a cut in the order of the means. For more classes all
    subsets are tried, or where they are too many, the cuts in the order of each class's share and of the shares'
    first principal component (Coppersmith, Hong and Hosking, 1999).
    """
    from mvformula.trees.kernels import SQUARES, best_division

    weights = sizes(table, criterion != SQUARES)
    shares = table / weights[:, None]
    if table.shape[1] == 2:
        keys = [shares[:, 1]]
    elif len(table) <= MOST_LEVELS_SEARCHED:
        subset, gain = best_division(table, criterion, least, True)
        return subset >> np.arange(len(table)) & 1 != subset & 1, gain
    else:
        centred = shares - weights @ shares / weights.sum()
        keys = [centred @ np.linalg.eigh(centred.T * weights @ centred)[1][:, -1], *shares.T]
    orders = [np.argsort(key, kind="stable") for key in keys]
    found = [best_division(table[order], criterion, least, False) for order in orders]
    best = int(np.argmax([gain for _, gain in found]))
    return np.argsort(orders[best]) >= found[best][0], found[best][1]
