"""The multiway F tree for survey scales: cut wherever neighbouring levels differ."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from mvformula.analyses.trees.grower import SplitRule
from mvformula.analyses.trees.nodes import STAY, LeafStop, NodeOutcome, TreeNode, TreeSplit, path_to
from mvformula.analyses.trees.options import CutTest, Reuse, Thin
from mvformula.analyses.trees.partitioned import NodeRows
from mvformula.analyses.trees.tallies import Parts, cases_of, contrast, merged, with_test, within_squares
from mvformula.arrays import Bools, Floats, Ints
from mvformula.inference.tests import log_pvalue
from mvformula.numerics.design_effects import squares_about

_LEAST_LEVEL, _LEAST_INNER_POOL = 2, 4
_LARGEST_F = 1e300


@dataclass(frozen=True)
class FTest(SplitRule):
    """The options of `method="ftest"`."""

    alpha: float = 0.20
    test: CutTest = "welch"
    min_f: float = 4.0
    reuse: Reuse = "never"
    thin: Thin = "merge"

    def split(self, nodes: list[TreeNode], node: TreeNode, members: NodeRows) -> TreeSplit | LeafStop:
        """Return the node's split, or the reason why it has none."""
        from mvformula.analyses.trees.kernels import TIE

        predictors = members.predictors
        earlier = [] if self.reuse == "always" else nodes if self.reuse == "never" else path_to(nodes, node)
        retired = {each.split.predictor for each in earlier if each.split}
        if len(retired) == len(predictors):
            return LeafStop("all_used")
        if node.outcome.n < 2 * self.min_leaf:
            return LeafStop("size")
        best, best_f = None, 0.0
        for position, predictor in enumerate(predictors):
            if position in retired:
                continue
            levels, table = members.tally(position)
            known = levels != predictor.missing
            levels, table = levels[known], table[known]
            branches = self._branches(table, predictor.is_ordered, node.outcome)
            if branches is None:
                continue
            f = float(contrast(merged(table, branches), node.outcome)[0])
            if f > best_f * TIE and not predictor.is_ordered:
                f = _discounted(f, table, node.outcome)
            if f > best_f * TIE:
                best, best_f = (position, levels, table, branches), f
        if best is None:
            return LeafStop("no_cut")
        position, levels, table, branches = best
        if best_f * TIE < self.min_f:
            return LeafStop("f", position, best_f)
        branching = predictors[position].branching(position, levels, branches)
        return with_test(branching, merged(table, branches), node.outcome)

    def _branches(self, table: Floats, ordered: bool, node: NodeOutcome) -> Ints | None:
        """Give each level its child."""
        if len(table) < 2:
            return None
        means = table[:, 1] / table[:, 0]
        order = np.arange(len(table))
        if not ordered:
            order = np.argsort(np.round(means / (np.abs(means).max() or 1), 10), kind="stable")
        groups = np.empty(len(table), dtype=int)
        groups[order] = self._without_thin_levels(cases_of(table, node)[order])
        if groups.max() < 1:
            return None
        table = merged(table, groups)
        cut = self._differ(table, node)
        if self.min_leaf:
            cut = _without_small_children(cut, table, node, self.min_leaf)
        if not cut.any():
            cut = np.arange(1, len(table)) == _best_cut(table, node, self.min_leaf)
        return np.concatenate([[0], cut.cumsum(), [STAY]])[groups] if cut.any() else None

    def _without_thin_levels(self, cases: Floats) -> Ints:
        """Number the groups that the levels form once the thin ones are merged or excluded.

        Neighbouring thin levels pool. A pool that is still too small joins the group below, or at the bottom the next.
        """
        thick = cases >= _LEAST_LEVEL
        if self.thin == "exclude":
            return np.where(thick, thick.cumsum() - 1, STAY)
        if thick.all():
            return np.arange(len(cases))
        starts = np.append(True, thick[1:] | thick[:-1])
        pools = starts.cumsum() - 1
        sizes = np.bincount(pools, cases)
        stands = sizes >= _LEAST_LEVEL
        stands[1:-1] = (thick[starts] | (sizes >= _LEAST_INNER_POOL))[1:-1]
        return np.asarray(np.maximum(stands.cumsum() - 1, 0)[pools])

    def _differ(self, table: Floats, node: NodeOutcome) -> Bools:
        """Test each level against the next."""
        if node.sampled and self.test == "student":
            return np.asarray(
                np.exp(log_pvalue(*contrast(np.stack([table[:-1], table[1:]], 1), node)[:3])) < self.alpha
            )
        n, squares = table[:, 0], within_squares(table, node.noise)
        gaps = np.abs(np.diff(table[:, 1] / n))
        gaps[gaps <= max(node.noise, 1e-10 * np.sqrt(table[:, 2].sum() / n.sum()))] = 0
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.test == "welch":
                each, own_df = (
                    _errors(Parts.of(table, node), squares) if node.sampled else (squares / (n - 1) / n, n - 1)
                )
                variance = each[:-1] + each[1:]
                df = 1 / ((each[:-1] / variance) ** 2 / own_df[:-1] + (each[1:] / variance) ** 2 / own_df[1:])
            else:
                df = n[:-1] + n[1:] - 2
                variance = (squares[:-1] + squares[1:]) / df * (1 / n[:-1] + 1 / n[1:])
            return np.where(variance > 0, 2 * special.stdtr(df, -gaps / np.sqrt(variance)) < self.alpha, gaps > 0)


def _errors(parts: Parts, squares: Floats) -> tuple[Floats, Floats]:
    """Return the variance of each level's mean under sampling weights, and its df. `squares` is 0 if it is constant."""
    weight, squared = parts.sums[:, 0], parts.squared[:, 0]
    n, third = weight**2 / squared, parts.higher[:, 0] / squared * weight / squared
    # The sandwich, less the bias that it has if the variance is constant: heavy rows pull the mean their way.
    spare = np.maximum(n + 1 - 2 * third, 1e-12)
    residuals = squares_about(parts.squared, parts.sums[:, 1] / weight).clip(0) * (squares > 0)
    return residuals / squared / spare, np.maximum(n - 1, 1e-12)


def _without_small_children(cut: Bools, table: Floats, node: NodeOutcome, least: float) -> Bools:
    """Undo cuts until each child has enough cases: the smallest child joins the neighbour that differs less from it."""
    cut = cut.copy()
    while cut.any():
        children = merged(table, np.append(0, cut.cumsum()))
        if (cases := cases_of(children, node)).min() >= least:
            break
        smallest = cases <= cases.min() * (1 + 1e-10)
        beside = np.flatnonzero(smallest[:-1] | smallest[1:])
        f = contrast(np.stack([children[beside], children[beside + 1]], 1), node)[0]
        cut[np.flatnonzero(cut)[beside[(f <= f.min() * (1 + 1e-10)).argmax()]]] = False
    return cut


def _best_cut(table: Floats, node: NodeOutcome, least: float) -> int:
    """Return how many levels lie below the cut with the largest F that leaves enough cases; 0 if no cut has any."""
    from mvformula.analyses.trees.kernels import SQUARES, TIE, best_division

    if node.sampled is None:
        return int(best_division(table, SQUARES, float(least), False, False)[0])
    # Each cut has its own design effect, so the largest F is not that of the largest sum of squares.
    sides = np.stack([table.cumsum(axis=0)[:-1], table[::-1].cumsum(axis=0)[-2::-1]], 1)
    f = np.where(cases_of(sides, node).min(axis=1) >= least, contrast(sides, node)[0], 0)
    return int((f * TIE >= f.max()).argmax()) + 1 if f.any() else 0


def _discounted(f: float, table: Floats, node: NodeOutcome) -> float:
    """Lower an F to the one on 1 numerator df that has the p-value of the one-way F over all the levels.

    Sorting categories by their own means inflates the F of their groups, the more so the more there are.
    """
    overall, df_num, df_denom, _ = contrast(table, node)
    if not overall or df_num == 1 or np.isinf(overall):
        return min(f, float(overall))
    # Logs, because on many rows the p-value itself is too small for a float.
    target = log_pvalue(overall, df_num, df_denom)

    def excess(log1p_f: float) -> float:
        return float(log_pvalue(np.expm1(log1p_f), np.array(1.0), df_denom) - target)

    most = np.log1p(min(f, _LARGEST_F))
    return f if excess(most) >= 0 else float(np.expm1(optimize.brentq(excess, 0, most, xtol=1e-13)))
