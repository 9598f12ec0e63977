"""Grow a tree again on other weights, and find what its splits are worth on rows that they did not see."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from mvformula.analyses.trees.grower import SplitRule
from mvformula.analyses.trees.options import PruneRule, TreeOptions
from mvformula.analyses.trees.population import Population
from mvformula.analyses.trees.pruning import threshold
from mvformula.analyses.trees.solution import TreeSolution
from mvformula.analyses.trees.surrogates import completed, remaining_surrogates
from mvformula.analyses.trees.tallies import merged
from mvformula.arrays import Floats, Ints
from mvformula.design.rows import Rows
from mvformula.design.weights import Weights
from mvformula.inference.accuracy.confusion import most_probable
from mvformula.inference.capabilities import Classes
from mvformula.inference.validation.folds import Scheme, count_groups
from mvformula.inference.validation.held_out import Fold
from mvformula.progress import progress
from mvformula.records import record

MOST_ROWS_VALIDATED = 20_000
"""Past this, summarising and saving leave out what would take many times as long as the fit."""

_FOLDS = 10

NotValidated: TypeAlias = Literal["dask", "one_case", "many_rows", "not_kept"]


@record
class PruningLosses:
    """The held-out loss at any cp: the `changes` that the folds' splits of each of the `complexities` make to it.

    The columns of `changes` are for the sum of the losses and, under the squared weights, for their sum and the sum of
    their squares. Where the loss is that of class shares, a fourth has the weight misclassified. The complexities fall
    from infinity, which has the loss of the roots.
    """

    complexities: Floats
    changes: Floats

    def at(self, cps: Floats) -> Floats:
        """Return the sums, with every fold's tree pruned at each cp."""
        return self.changes.cumsum(axis=0)[np.searchsorted(-self.complexities, -threshold(cps)) - 1].T


@record
class TreeValidation:
    """The held-out `loss` over some `folds`. An early file has only the whole tree's, except for CART."""

    folds: int
    loss: float | PruningLosses

    def fit(self, tree: TreeSolution, cp: float) -> float:
        """Return the R squared or hit rate of a tree that was grown with this cp; NaN for a constant response."""
        root, loss = tree.nodes[0].outcome, self.loss
        if isinstance(loss, PruningLosses):
            sums = loss.at(np.array([tree.cp_in_force(cp)]))
            loss = float(sums[-1 if tree.prunes_by_shares else 0, 0])
        return float(1 - loss / ((root.squares or np.nan) if root.counts is None else root.weight))


def held_out(
    fitted: TreeSolution, rule: SplitRule, population: Population, kept: Floats, held: Floats
) -> tuple[TreeSolution, Ints]:
    """Grow the tree on the weight `kept` of each row; also return the node that each row with some `held` reaches."""
    rest, sample = population.root(kept), population.sample.take(np.flatnonzero(held))
    tree = replace(fitted, nodes=rule.grow(rest), chosen_cp=None)
    if tree.lacks_surrogates[reached := tree.descend(sample)].any():
        tree = completed(tree, remaining_surrogates(tree, rest))
        reached = tree.descend(sample)
    return tree, reached


class GrownFold(NamedTuple):
    """A `tree` grown without the rows at some `places`: their weights and response, and the node that each reaches."""

    tree: TreeSolution
    places: Ints
    weighting: Weights
    y: Floats
    reached: Ints
    groups: Ints | None

    def classified(self, cp: float) -> Fold:
        """Predict the classes of the rows by the tree as this cp prunes it."""
        tree, ends = self.tree, np.arange(len(self.tree.nodes))
        worth = tree.complexities
        for position, children in enumerate(tree.children):
            if ends[position] != position or worth[position] <= threshold(cp):
                ends[children] = ends[position]
        with np.errstate(divide="ignore"):
            log_shares = np.log(tree.means)
        observed, predicted = self.y.astype(np.intp), log_shares[ends[self.reached]]
        return Fold(self.places, self.weighting, observed, predicted, log_shares[0], groups=self.groups)


def grown_in_folds(
    fitted: TreeSolution, rule: SplitRule, population: Population, rows: Rows, options: TreeOptions
) -> Iterator[GrownFold]:
    """Grow the tree without each fold that `cross_validate` would deal of these rows of the population."""
    weights, weighting = population.weights_in(rows.sample), rows.sample.weighting
    places = np.flatnonzero(weights)
    count = min(_FOLDS, weighting.cases if options.groups is None else count_groups(options.groups, rows))
    if count < 2:
        return
    classes = fitted.outcome if isinstance(fitted.outcome, Classes) else None
    scheme, held = Scheme.of(rows, classes, count, options.seed, options.groups, 1), np.zeros(len(weights))
    assert scheme.deal
    for fold in progress(scheme.deal(), "Cross-validation", count):
        held[places] = fold
        learned = population.learned_from(rows.without(fold)[0].sample, rule.bins)
        tree, reached = held_out(fitted, rule, learned, weights - held, held)
        own = np.flatnonzero(fold)
        sampling = None if weighting.sampling is None else weighting.sampling[own]
        groups = None if scheme.groups is None else scheme.groups[own]
        yield GrownFold(tree, own, Weights(fold[own], sampling), population.y[places[own]], reached, groups)


def validated(folds: Iterable[GrownFold]) -> TreeValidation | NotValidated:
    """Find the loss at every cp."""
    complexities, changes = [], []
    for tree, _, weighting, y, reached, _ in folds:
        sums = _changes(tree, reached, y, weighting.values, weighting.values * weighting.per_case)
        complexities += [*np.take(tree.complexities, list(tree.splits)), np.inf]
        changes.append(sums[:, [*tree.splits, -1]].T)
    if not changes:
        return "one_case"
    distinct, groups = np.unique(-np.array(complexities), return_inverse=True)
    return TreeValidation(len(changes), PruningLosses(-distinct, merged(np.concatenate(changes), groups)))


def _changes(tree: TreeSolution, at: Ints, y: Floats, weights: Floats, squared: Floats) -> Floats:
    """Follow each held-out row up from its last node, and credit each split with the change in its loss."""
    # One more entry stands for the root's parent, which has no loss.
    end, means, by_shares = len(tree.nodes), tree.means, tree.prunes_by_shares
    parents, sums = np.array([end, *(node.parent for node in tree.nodes[1:])]), np.zeros((3 + by_shares, end + 1))
    guesses, has_moved = means[:, 0] if tree.classes is None else most_probable(means), False
    while len(at):
        miss, above = (guesses[at] - y) ** 2 if tree.classes is None else guesses[at] != y, parents[at]
        loss = 1 + (means**2).sum(axis=1)[at] - 2 * means[at, y.astype(np.intp)] if by_shares else miss
        parts = [weights * loss, squared * loss, squared * loss * loss, *[weights * miss] * by_shares]
        for total, values in zip(sums, parts, strict=True):
            total += np.bincount(above, values, end + 1) - has_moved * np.bincount(at, values, end + 1)
        going = at > 0
        at, y, weights, squared, has_moved = above[going], y[going], weights[going], squared[going], True
    return sums


def cp_table(tree: TreeSolution, cp: float, found: TreeValidation | NotValidated) -> pd.DataFrame:
    """List the subtrees of a tree that was grown with this cp, with their held-out error where that is known."""
    table, root = tree.subtrees(cp), tree.nodes[0].outcome
    if isinstance(found, str) or not isinstance(losses := found.loss, PruningLosses):
        return table.assign(cv_error=np.nan, cv_std=np.nan)
    # Each subtree is tried at the geometric middle of the cps that give it.
    cps = table["cp"].to_numpy()
    loss, total, squares = losses.at(np.append(1e300, np.sqrt(cps[:-1] * cps[1:])))[:3]
    # The root of the sum of w² (loss - mean)².
    shift = (2 * total - loss * (root.squared_weight / root.weight)) * loss / root.weight
    spread = np.sqrt(np.where(squares - shift > 1e-12 * squares, squares - shift, 0))
    whole = (root.impurity if tree.prunes_by_shares else root.risk) or np.nan
    return table.assign(cv_error=loss / whole, cv_std=spread / whole)


def chosen_cp(table: pd.DataFrame, rule: PruneRule) -> float:
    """Return the cp of the least held-out error in a `cp_table`, or of the smallest tree within one SE of that."""
    table = table.fillna(0)
    best = table.iloc[table["cv_error"].argmin()]
    return float(table["cp"][table["cv_error"] <= best["cv_error"] + best["cv_std"] * (rule == "1se")].iloc[0])
