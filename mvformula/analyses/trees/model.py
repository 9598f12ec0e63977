"""The tree model."""

from dataclasses import fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from mvformula.analyses.trees.cart import Cart
from mvformula.analyses.trees.chaid import Chaid
from mvformula.analyses.trees.ftest import FTest
from mvformula.analyses.trees.grower import SplitRule
from mvformula.analyses.trees.options import Method, TreeOptions
from mvformula.analyses.trees.population import Population
from mvformula.analyses.trees.predictors import as_numbers, labels_of
from mvformula.analyses.trees.printout import TreePrintout
from mvformula.analyses.trees.ranking import population_of, root_of
from mvformula.analyses.trees.results import TreeResults
from mvformula.analyses.trees.solution import TreeSolution
from mvformula.analyses.trees.subtrees import NO_FOLDS_ON_DASK
from mvformula.analyses.trees.surrogates import completed, remaining_surrogates
from mvformula.analyses.trees.validation import chosen_cp, cp_table, grown_in_folds, held_out, validated
from mvformula.arrays import Array, Floats, Foreign
from mvformula.data.source import Source
from mvformula.design.coding import MOST_FACTOR_COLUMNS
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, FormulaError, NotApplicableError, OptionError, TooLargeError, listed
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework.findings import lasting_state
from mvformula.framework.model import Model, Trait, short_form
from mvformula.inference.capabilities import Classes, Numbers, Quantity
from mvformula.inference.validation.folds import count_groups

_MOST_CLASSES, _MOST_CHAID_LEVELS = 200, 500
_RULES: dict[str, type[SplitRule]] = {"ftest": FTest, "cart": Cart, "chaid": Chaid}
_OWN_OPTIONS = {method: [each.name for each in fields(rule)] for method, rule in _RULES.items()}
_RULE_OPTIONS = sorted({name for names in _OWN_OPTIONS.values() for name in names})


class Tree(TreeOptions, Model[TreeSolution, TreeResults]):
    """A decision tree: which predictors divide the rows on an outcome, and into which segments.

    Parameters
    ----------
    formula : str
        One response, as in `"score ~ ."`. Write `C(y)` for classes that are coded with numbers. A row that lacks a
        predictor is kept.
    {common}
    method : {"ftest", "cart", "chaid"}, optional
        By default `"ftest"` for a numeric response and `"cart"` for a categorical one.
    max_depth : int, optional
        The root has depth 0. No limit for ftest, 30 for cart, 3 for chaid.
    alpha, test, min_f, reuse, thin : optional
        For ftest: the level for a cut (0.20); `"welch"` or `"student"`; the least F for a split (4); whether a
        predictor is used again (`"never"`, `"branch"`, `"always"`); and what becomes of a level with one row
        (`"merge"`, `"exclude"`).
    min_leaf : float, optional
        The fewest cases in a leaf: no limit for ftest, 7 for cart, 50 for chaid.
    min_split : float, optional
        The fewest cases in a node that is split: 20 for cart, 100 for chaid.
    cp : float, optional
        The share of the root's error that each added leaf must save: 0.01 for cart, and otherwise 0, which keeps all.
    prune : {"1se", "min"}, optional
        Prune further by cross-validation, as `TreeResults.prune` does.
    groups : str, optional
        A column whose rows stay in one fold, such as a person's visits: in pruning, in the summary, and by default in
        `cross_validate`.
    criterion : {"gini", "entropy"}, optional
        For cart.
    alpha_merge, alpha_split : optional
        For chaid: both 0.05.
    exhaustive : bool, optional
        For chaid: merge down to two categories, and take the most significant grouping on the way.
    unseen : {"error", "missing"}
        What a new row's level is, if the fit never saw it: an error, or a gap. `predict` can overrule this.
    seed : int or None
        For cross-validation.

    Returns
    -------
    TreeResults
        From `tree(...)` or `Tree(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> mv.tree("survived ~ sex + pclass", mv.datasets.load("titanic"), method="chaid").rules().iloc[0]
    'sex = female and pclass = 1st'
    """

    name = "tree"
    results = TreeResults
    printout = TreePrintout

    @property
    def traits(self) -> tuple[Trait, ...]:
        """Only F tests need a numeric response."""
        return () if self.method == "ftest" else ("classes_or_numbers",)

    def reserved(self, source: Source) -> list[str]:
        """Keep the groups out of `.`."""
        column = self.groups and source.find(self.groups)
        return super().reserved(source) + ([column] if column else [])

    def roles(self, formula: Formula) -> Roles:
        """Keep the rows that lack a predictor, and the place of a declared level that no row has."""
        return Roles(optional=keys_of(formula.right), scores_ordered=True)

    def check_data(self, rows: Rows) -> None:
        """Refuse what is not one response and plain predictors, and a method that does not suit them."""
        design, formula = self.design, self.design.formula
        if len(formula.left) > 1:
            raise FormulaError(f"A tree has one response; got '{formula.write(formula.left)}'.")
        for term in formula.left + formula.right:
            if len(term) > 1 or design.columns[term[0]].parts != ("",):
                raise FormulaError(
                    f"'{formula.label(term)}' is not a single column. A tree finds interactions and curves by itself, "
                    "so join plain variables with '+'."
                )
        design.refuse_ids(formula.left + formula.right)
        if rows.nobs < min(design.counts.used, 2):
            raise DataError(
                f"The weights sum to {rows.nobs:g}. As frequencies they count rows, so do not scale them to sum to 1, "
                "or pass weight_type='sampling'."
            )
        rows.refuse_extremes(self._outcome.keys)
        if self._method == "ftest" and isinstance(self._outcome, Classes):
            raise OptionError(
                f"method='ftest' compares means, but '{self.endog_names[0]}' is categories. Use cart or chaid, or "
                "code it as numbers."
            )
        if not self.split_rule.bins and rows.are_partitioned:
            raise NotApplicableError("CART needs all rows in memory. On a Dask frame, use method='chaid' or 'ftest'.")
        if self.prune and rows.are_partitioned:
            raise NotApplicableError(NO_FOLDS_ON_DASK)
        if self.groups is not None:
            if rows.are_partitioned:
                raise NotApplicableError("groups is for folds, which need all rows in memory. Leave it out.")
            count_groups(self.groups, rows)
        if self.criterion and isinstance(self._outcome, Numbers):
            raise OptionError("criterion is for classes; a numeric response is split by its sum of squares.")
        most = _MOST_CHAID_LEVELS if self._method == "chaid" else 10 * MOST_FACTOR_COLUMNS
        for key, limit in [(formula.left[0][0], _MOST_CLASSES), *((key, most) for key in keys_of(formula.right))]:
            if (levels := labels_of(design.columns[key])) is not None and len(levels) > limit:
                raise TooLargeError(
                    f"'{formula.variables[key].label}' has {len(levels):,} levels; this tree allows {limit:,}. "
                    "If it is an ID, leave it out; else merge levels."
                )

    @cached_property
    def _outcome(self) -> Numbers | Classes:
        key = self.design.formula.left[0][0]
        labels = labels_of(self.design.columns[key])
        return Numbers(self.left, np.arange(1)) if labels is None else Classes(key, labels.rename(self.endog_names[0]))

    @property
    def _method(self) -> Method:
        return self.method or ("cart" if isinstance(self._outcome, Classes) else "ftest")

    @cached_property
    def split_rule(self) -> SplitRule:
        """The method's options, with their defaults filled in. Those of the other methods are refused."""
        method, own = self._method, _OWN_OPTIONS[self._method]
        given = {name: value for name in _RULE_OPTIONS if (value := getattr(self, name)) is not None}
        if foreign := [name for name in given if name not in own]:
            raise OptionError(f"method='{method}' has no option {listed(foreign)}. Its options are {listed(own)}.")
        return _RULES[method](**given)

    def solve(self, rows: Rows) -> TreeSolution:
        """Grow the tree."""
        root = root_of(rows, self.split_rule.bins)
        predictors = [each.without_levels() for each in root.predictors]
        tree = TreeSolution(self._method, self._outcome, predictors, self.split_rule.grow(root))
        return self._pruned(tree, rows)

    def _pruned(self, tree: TreeSolution, rows: Rows) -> TreeSolution:
        """Prune as `prune` asks, by folds of only the rows that the tree was grown on."""
        if not self.prune or not tree.splits:
            return tree
        found = validated(grown_in_folds(tree, self.split_rule, self.population, rows, self))
        return tree.pruned(chosen_cp(cp_table(tree, self.split_rule.cp, found), self.prune), is_chosen=True)

    @cached_property
    def population(self) -> Population:
        """The model's own rows, ranked once for surrogates, folds and resamples. Only folds find bins of their own."""
        return population_of(self.rows, self.split_rule.bins)

    def __getstate__(self) -> dict[str, object]:
        return lasting_state(self)

    def refit(self, rows: Rows, fitted: TreeSolution) -> TreeSolution:
        """Grow and prune the tree without a fold, with the surrogates that the fold needs."""
        population = self.population.learned_from(rows.sample, self.split_rule.bins)
        weights = population.weights_in(rows.sample)
        if self._method == "cart":
            tree = held_out(fitted, self.split_rule, population, weights, population.sample.weights - weights)[0]
        else:
            tree = replace(fitted, nodes=self.split_rule.grow(population.root(weights)), chosen_cp=None)
        return self._pruned(tree, rows)

    def resample(self, rows: Rows, fitted: TreeSolution) -> dict[Quantity, Floats]:
        """Grow the tree on a resample, and return the predictors' roles in it."""
        # The fit's cp is held: copies of a row would fall in different folds, and so favour large trees.
        rule = self.split_rule if fitted.chosen_cp is None else replace(self.split_rule, cp=fitted.chosen_cp)
        root = self.population.root(self.population.weights_in(rows.sample))
        tree = replace(fitted, nodes=rule.grow(root))
        return (completed(tree, remaining_surrogates(tree, root)) if tree.lacks_surrogates.any() else tree).estimates()

    def changed(self, formula: str | None = None, **options: Foreign) -> Self:
        """Return a model with another formula or other options; a new method drops the options that it lacks."""
        if isinstance(method := options.get("method"), str) and method in _OWN_OPTIONS:
            lacking = [name for name in _RULE_OPTIONS if name not in _OWN_OPTIONS[method]]
            # A cp is a share of its own method's error.
            options = dict.fromkeys(lacking + ["cp"] * (method != self._method)) | options
        return super().changed(formula, **options)

    @property
    def endog(self) -> Array:
        """The response in each row in use."""
        sample = self.rows.sample
        return sample.columns[self._outcome.keys[0]].to_series(sample.rows).to_numpy()

    @property
    def exog(self) -> Floats:
        """The predictors' values, with categories as their codes and NaN where they are missing."""
        sample, keys = self.rows.sample, keys_of(self.design.formula.right)
        return np.column_stack([as_numbers(sample.columns[key], sample.rows) for key in keys])

    @property
    def endog_names(self) -> list[str]:
        """The name of the response."""
        return list(map(self.design.formula.label, self.design.formula.left))

    @property
    def exog_names(self) -> list[str]:
        """The columns of `exog`."""
        return list(map(self.design.formula.label, self.design.formula.right))


tree = short_form(Tree)
