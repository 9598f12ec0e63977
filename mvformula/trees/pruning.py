"""Cost-complexity pruning. A split's complexity is the cp at which it goes, as a share of the root's error."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.trees.grower import Node

NOT_WORTH_CP = "no split is worth cp"
_TIE = 1 + 1e-9


def set_complexities(nodes: list[Node], cp: float) -> None:
    """Work up from the leaves: a split's worth is its subtree's gain per split, less any child that goes sooner.

    As in rpart, a subtree is written off once the error above it cannot pay for one more split. That bound takes
    the child with the lower mean first, and in rare cases it prunes more than Breiman's optimum does.
    """
    scale = nodes[0].outcome.risk or 1

    def visit(node: Node, budget: float) -> tuple[float, int]:
        """Return the error and the number of splits of the subtree that survives as long as its root."""
        risk = node.outcome.risk / scale
        node.complexity = cp
        if not node.children or min(risk, budget) <= cp * _TIE:
            return risk, 0
        first, second = sorted((nodes[child] for child in node.children), key=_mean_response)
        error, splits = visit(first, min(risk, budget) - cp)
        at_best = max((risk - error) / (splits + 1), risk - first.outcome.risk / scale)
        below = [(second, *visit(second, min(at_best, budget) - cp)), (first, error, splits)]
        error, splits = below[0][1] + below[1][1], below[0][2] + below[1][2] + 1
        for child, own_error, own_splits in sorted(below, key=lambda each: each[0].complexity):
            if (risk - error) / splits > child.complexity:
                error, splits = error - own_error + child.outcome.risk / scale, splits - own_splits
        node.complexity = max((risk - error) / splits, cp)
        return (error, splits) if node.complexity > cp * _TIE + 1e-14 else (risk, 0)

    visit(nodes[0], np.inf)
    for node in nodes[1:]:
        assert node.parent is not None
        node.complexity = min(node.complexity, nodes[node.parent].complexity)


def _mean_response(node: Node) -> float:
    estimate = node.outcome.estimate
    return estimate[0] if node.outcome.counts is None else estimate @ np.arange(len(estimate))


def survives(node: Node, cp: float) -> bool:
    """Say whether a node still splits at this cp."""
    return bool(node.children) and node.complexity > cp * _TIE + 1e-14


def pruned(nodes: list[Node], cp: float) -> list[Node]:
    """Return a copy of the tree without the splits that are not worth `cp`, numbered afresh."""
    kept = [replace(nodes[0])]
    for position, node in enumerate(kept):
        if survives(node, cp):
            children = [replace(nodes[child], parent=position) for child in node.children]
            node.children = list(range(len(kept), len(kept) + len(children)))
            kept += children
        elif node.children:
            node.split, node.children, node.stop = None, [], NOT_WORTH_CP
    return kept


def sequence(nodes: list[Node], cp: float) -> pd.DataFrame:
    """List the nested subtrees, each with the least cp that gives it."""
    inner = sorted((node for node in nodes if node.children), key=lambda node: -node.complexity)
    rows, error, scale = [], 1.0, nodes[0].outcome.risk
    for count, node in enumerate(inner):
        if not count or inner[count - 1].complexity > node.complexity * _TIE:
            rows.append((node.complexity, count, error))
        error -= (node.outcome.risk - sum(nodes[child].outcome.risk for child in node.children)) / scale
    rows.append((cp, len(inner), max(error, 0)))
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), ["cp", "n_splits", "rel_error"])
