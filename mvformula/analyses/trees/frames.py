"""The frames that describe a tree: its nodes, splits and segments."""

import numpy as np
import pandas as pd

from mvformula.analyses.trees.conditions import branch_notations
from mvformula.analyses.trees.solution import TreeSolution
from mvformula.arrays import Floats
from mvformula.inference.tests import log_pvalue, make_tests


def numbers(tree: TreeSolution) -> pd.Index:
    """Number the nodes."""
    return pd.RangeIndex(1, len(tree.nodes) + 1, name="node")


def nodes_frame(tree: TreeSolution) -> pd.DataFrame:
    """List the nodes."""
    nodes = tree.nodes
    columns = {
        "parent": [np.nan if node.parent is None else node.parent + 1 for node in nodes],
        "depth": tree.depths,
        "condition": branch_notations(tree),
        "n": tree.sizes,
        "share": tree.shares,
        "prediction": tree.predictions.array,
        "split_variable": [tree.predictors[node.split.predictor].name if node.split else None for node in nodes],
        "statistic": [node.split.statistic if node.split else np.nan for node in nodes],
        "is_leaf": [node.split is None for node in nodes],
    }
    return pd.DataFrame(columns, numbers(tree))


def tests_frame(tree: TreeSolution) -> pd.DataFrame:
    """List the splits' tests."""
    inner = {} if tree.method == "cart" else tree.splits
    columns = np.array([(split.effect, split.statistic, *split.df) for split in inner.values()]).reshape(-1, 4)
    return make_tests(pd.Index([at + 1 for at in inner], name="node", dtype=int), *columns.T)


def splits_frame(tree: TreeSolution) -> pd.DataFrame:
    """List the splits, with the evidence for each."""
    inner = tree.splits
    names = [tree.predictors[split.predictor].name for split in inner.values()]
    index = pd.MultiIndex.from_arrays([[at + 1 for at in inner], names], names=["node", "variable"])
    if tree.method == "cart":
        values = [(split.statistic, tree.nodes[at].complexity) for at, split in inner.items()]
        return pd.DataFrame(values, index, ["improvement", "cp"], dtype=float)
    tests = tests_frame(tree).set_axis(index)
    if tree.method == "chaid":
        raw = log_pvalue(*tests[["statistic", "df_num", "df_denom"]].to_numpy().T)
        tests["adjusted_pvalue"] = np.exp(np.minimum(raw + [split.log_adjustment for split in inner.values()], 0))
    return tests


def indexed(outcomes: Floats, total: float) -> Floats:
    """Set outcomes against the total's 100. A ratio to a mean of zero or less says nothing."""
    return np.asarray(100 * outcomes / (total if total > 1e-12 * np.nanmax(np.abs(outcomes)) else np.nan))


def segments(tree: TreeSolution, column: int = -1) -> pd.DataFrame:
    """Rank the leaves by their mean, or by the share of one class."""
    outcome = tree.means[:, column]
    index = indexed(outcome, outcome[0])
    table = pd.DataFrame({"n": tree.sizes, "share": tree.shares, "outcome": outcome, "index": index}, numbers(tree))
    table = table[[node.split is None for node in tree.nodes]]
    return table.iloc[np.argsort(-table["outcome"].round(12).to_numpy(), kind="stable")]
