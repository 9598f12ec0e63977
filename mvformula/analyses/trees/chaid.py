"""CHAID (Kass, 1980): merge the categories that do not differ, then split on the most significant predictor.

Exhaustive CHAID (Biggs, de Ville and Suen, 1991) merges down to two, and takes the most significant grouping it met.
"""

import math
from dataclasses import dataclass

import numpy as np

from mvformula.analyses.trees.grower import SplitRule
from mvformula.analyses.trees.merging import Merger
from mvformula.analyses.trees.nodes import LeafStop, NodeOutcome, TreeNode, TreeSplit
from mvformula.analyses.trees.partitioned import NodeRows
from mvformula.analyses.trees.tallies import contrast, merged, with_test
from mvformula.arrays import Floats, Ints
from mvformula.inference.tests import log_pvalue


@dataclass(frozen=True)
class Chaid(SplitRule):
    """The options of `method="chaid"`."""

    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    min_split: float = 100
    min_leaf: float = 50
    max_depth: int | None = 3
    exhaustive: bool = False

    def split(self, nodes: list[TreeNode], node: TreeNode, members: NodeRows) -> TreeSplit | LeafStop:
        """Return the node's split, or the reason why it has none."""
        if node.outcome.n < max(self.min_split, 2 * self.min_leaf):
            return LeafStop("size")
        predictors, outcome = members.predictors, node.outcome
        best, least = None, np.inf
        for position, predictor in enumerate(predictors):
            levels, table = members.tally(position)
            floating = bool(predictor.is_ordered and levels[-1] == predictor.missing)
            branches = self._merge(table, predictor.is_ordered, floating, outcome)
            if not branches.any():
                continue
            if self.exhaustive:
                adjustment = math.log(ways_to_search(len(levels), predictor.is_ordered))
            else:
                groups = int(branches.max()) + 1
                adjustment = math.log(ways_to_merge(len(levels), groups, predictor.is_ordered, floating))
            plain = _log_p(merged(table, branches), outcome)
            log_p = plain + adjustment
            # The test of the unmerged levels involves no search, so it holds its level however many they are.
            outgrown = self.exhaustive and len(levels) > _most_levels_covered(predictor.is_ordered, outcome)
            if outgrown and (unmerged := _log_p(table, outcome)) > log_p:
                log_p, adjustment = unmerged, unmerged - plain
            if log_p < least and not math.isclose(log_p, least, rel_tol=1e-10):
                best, least = (position, levels, table, branches, adjustment), log_p
        if best is None:
            return LeafStop("all_merged")
        position, levels, table, branches, adjustment = best
        if least > math.log(self.alpha_split) or least == adjustment:
            return LeafStop("p", position, math.exp(min(least, 0)))
        branching = predictors[position].branching(position, levels, branches)
        children = merged(table, branches)
        if outcome.sampled:
            # The split shows its plain test, so the adjustment also carries the allowance for the search.
            adjustment = least - float(log_pvalue(*contrast(children, outcome)[:3]))
        return with_test(branching, children, outcome, adjustment)

    def _merge(self, table: Floats, ordered: bool, floating: bool, outcome: NodeOutcome) -> Ints:
        """Give each level its child: merge those that are alike, and any child that is too small."""
        if not self.exhaustive:
            merger, log_alpha = Merger(table, ordered, floating, outcome), math.log(self.alpha_merge)
            while merger.join_alike(log_alpha) or merger.join_small(self.min_leaf):
                pass
            return merger.branches
        groups = _most_significant(Merger(table, ordered, floating, outcome), outcome)
        still_floats = floating and np.count_nonzero(groups == groups[-1]) == 1
        merger = Merger(merged(table, groups), ordered, bool(still_floats), outcome)
        while merger.join_small(self.min_leaf):
            pass
        return merger.branches[groups]


def _log_p(table: Floats, outcome: NodeOutcome) -> float:
    return float(log_pvalue(*contrast(table, outcome, searched=True)[:3]))


def _most_significant(merger: Merger, outcome: NodeOutcome) -> Ints:
    """Merge down to two groups, and return the grouping with the least p-value; of equal ones, the coarser."""
    best = merger.branches
    least = _log_p(merger.tally, outcome) if len(merger) > 2 else 0.0
    while merger.join_alike():
        if not (log_p := _log_p(merger.tally, outcome)) > least * (1 - 1e-10):
            best, least = merger.branches, log_p
    return best


def _most_levels_covered(ordered: bool, outcome: NodeOutcome) -> int:
    """Return the number of levels up to which SPSS's multiplier is large enough, as simulation shows.

    It grows as a power of that number, but what the search gains on noise grows exponentially, and with the classes.
    """
    if outcome.counts is not None and np.count_nonzero(outcome.counts) > 2:
        return 12 if ordered else 8
    return 20 if ordered else 12


def ways_to_search(levels: int, ordered: bool) -> int:
    """Return the Bonferroni multiplier of exhaustive CHAID, as SPSS has it. A floating level counts as any other."""
    return levels * (levels - 1) // 2 if ordered else levels * (levels**2 - 1) // 2


def ways_to_merge(levels: int, groups: int, ordered: bool, floating: bool) -> int:
    """Count the ways to make the groups from the levels: Kass's Bonferroni multiplier."""
    if floating:
        return math.comb(levels - 2, groups - 2) + groups * math.comb(levels - 2, groups - 1)
    if ordered:
        return math.comb(levels - 1, groups - 1)
    onto = sum((-1) ** empty * math.comb(groups, empty) * (groups - empty) ** levels for empty in range(groups))
    return int(onto) // math.factorial(groups)
