"""Cost-complexity pruning. A split's complexity is the cp at which it goes, as a share of the root's error.

CART's error is rpart's: the sum of squares, or the weight misclassified. The other methods look for segments that
differ in their shares, whichever class leads, so their error is the impurity.
"""

import heapq
from typing import TypeVar

import numpy as np
import pandas as pd

from mvformula.analyses.trees.nodes import LeafStop, TreeNode, children_of
from mvformula.arrays import Floats

Cp = TypeVar("Cp", float, Floats)

_TIE = 1 + 1e-9
# Above `threshold(0)`, so that a cp of 0 keeps every split that a test chose.
_LEAST_WORTH = 1e-13


def complexities(nodes: list[TreeNode], cp: float) -> list[float]:
    """Work up from the leaves: a split's worth is its subtree's gain per split, less any child that goes sooner.

    As in rpart, a subtree is written off once the error above it cannot pay for one more split. That bound takes
    the child with the lower mean first, and in rare cases it prunes more than Breiman's optimum does.
    """
    risks, worth = [node.outcome.risk / (nodes[0].outcome.risk or 1) for node in nodes], [cp] * len(nodes)
    children = children_of(nodes)

    def visit(at: int, budget: float) -> tuple[float, int]:
        """Return the error and the number of splits of the subtree that survives as long as its root."""
        risk = risks[at]
        if not children[at] or min(risk, budget) <= cp * _TIE:
            return risk, 0
        first, second = sorted(children[at], key=lambda child: _mean_response(nodes[child]))
        error, splits = visit(first, min(risk, budget) - cp)
        at_best = max((risk - error) / (splits + 1), risk - risks[first])
        below = [(second, *visit(second, min(at_best, budget) - cp)), (first, error, splits)]
        error, splits = below[0][1] + below[1][1], below[0][2] + below[1][2] + 1
        for child, own_error, own_splits in sorted(below, key=lambda each: worth[each[0]]):
            if (risk - error) / splits > worth[child]:
                error, splits = error - own_error + risks[child], splits - own_splits
        worth[at] = max((risk - error) / splits, cp)
        return (error, splits) if worth[at] > threshold(cp) else (risk, 0)

    visit(0, np.inf)
    return _within_parents(nodes, worth)


def weakest_links(nodes: list[TreeNode]) -> list[float]:
    """Find Breiman's complexities, for splits of any width: the impurity that a subtree removes per leaf that it adds.

    A split goes together with the groups of splits below it that are worth more than it would be without them.
    """
    children, gains, worth = children_of(nodes), impurity_removed(nodes), [0.0] * len(nodes)
    groups: dict[int, list[tuple[float, float, int]]] = {}
    for at in reversed(range(len(nodes))):
        if not children[at]:
            continue
        below = [group for child in children[at] for group in groups.pop(child, ())]
        heapq.heapify(below)
        gain, leaves = gains[at], len(children[at]) - 1
        while below and -below[0][0] > gain / leaves:
            _, more_gain, more_leaves = heapq.heappop(below)
            gain, leaves = gain + more_gain, leaves + more_leaves
        worth[at], groups[at] = max(gain / leaves, _LEAST_WORTH), [(-gain / leaves, gain, leaves), *below]
    return _within_parents(nodes, worth)


def impurity_removed(nodes: list[TreeNode]) -> list[float]:
    """Return the share of the root's impurity that each node's split removes. Rows that stay in it gain nothing."""
    gains, whole = [0.0] * len(nodes), nodes[0].outcome.impurity
    for node in nodes[1:]:
        shift = node.outcome.estimate - nodes[node.parent or 0].outcome.estimate
        gains[node.parent or 0] += node.outcome.weight * float(shift @ shift) / whole
    return gains


def risk_removed(nodes: list[TreeNode]) -> list[float]:
    """Return the share of the root's risk that each node's split removes, as rpart counts it."""
    return [
        (node.outcome.risk - sum(nodes[child].outcome.risk for child in children)) / (nodes[0].outcome.risk or 1)
        for node, children in zip(nodes, children_of(nodes), strict=True)
    ]


def _within_parents(nodes: list[TreeNode], worth: list[float]) -> list[float]:
    """Let no split outlast the one above it."""
    for at, node in enumerate(nodes):
        worth[at] = min(worth[at], worth[node.parent or 0])
    return worth


def _mean_response(node: TreeNode) -> float:
    estimate = node.outcome.estimate
    return float(estimate[0] if node.outcome.counts is None else estimate @ np.arange(len(estimate)))


def threshold(cp: Cp) -> Cp:
    """Return the complexity that a split must pass to survive at this cp, whatever the rounding."""
    return cp * _TIE + 1e-14


def pruned(nodes: list[TreeNode], worth: list[float], cp: float) -> list[TreeNode]:
    """Return the tree without the splits that are not `worth` more than `cp`, numbered afresh."""
    kept: list[TreeNode] = []
    children = children_of(nodes)
    queue: list[tuple[int, int | None]] = [(0, None)]
    for at, parent in queue:
        node = nodes[at]
        if node.split and worth[at] > threshold(cp):
            queue += [(child, len(kept)) for child in children[at]]
            kept.append(TreeNode(node.outcome, parent, node.split, complexity=worth[at]))
        else:
            kept.append(TreeNode(node.outcome, parent, stop=node.stop or LeafStop("cp")))
    return kept


def sequence(nodes: list[TreeNode], worth: list[float], gains: list[float], cp: float) -> pd.DataFrame:
    """List the nested subtrees, each with the least cp that gives it, its size and its error."""
    children = children_of(nodes)
    inner = sorted((at for at in range(len(nodes)) if children[at]), key=lambda at: -worth[at])
    rows, error, leaves = [], 1.0, 1
    for count, at in enumerate(inner):
        if not count or worth[inner[count - 1]] > worth[at] * _TIE:
            rows.append((worth[at], count, error, leaves))
        error, leaves = error - gains[at], leaves + len(children[at]) - 1
    rows.append((float(cp), len(inner), max(error, 0), leaves))
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), ["cp", "n_splits", "rel_error", "n_leaves"])
