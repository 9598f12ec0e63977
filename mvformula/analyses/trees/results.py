"""The Results of a tree."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mvformula.analyses.trees import diagram, frames, profiles
from mvformula.analyses.trees.conditions import rule_notations, rule_wordings
from mvformula.analyses.trees.gains import Gains, gains_of
from mvformula.analyses.trees.subtrees import TreeSubtrees
from mvformula.arrays import Foreign, Label
from mvformula.data.levels import level_key
from mvformula.design.replay import Unseen
from mvformula.errors import NotApplicableError, OptionError, listed
from mvformula.framework.findings import finding
from mvformula.inference.accuracy.confusion import Confusion, confusion_in, most_probable
from mvformula.locale import write


class TreeResults(TreeSubtrees):
    """A grown tree. Nodes are numbered from 1, breadth first.

    Plots: `"tree"` (`orientation="horizontal"` or `"vertical"`, `max_depth=`), `"importance"`, `"cp"`, `"gains"` and
    `"lift"` (`target=`, `new=`), `"profile"` (`variable=`, `node=`, `of=`), and for classes `"roc"` (`positive=`,
    `label=`).
    """

    main_estimates = ("estimates",)

    @property
    def estimates(self) -> pd.DataFrame:
        """Each node's mean, or its class shares."""
        tree = self.solution
        return pd.DataFrame(
            tree.means.copy(), frames.numbers(tree), ["mean"] if tree.classes is None else tree.classes.copy()
        )

    @property
    def nodes(self) -> pd.DataFrame:
        """A row per node: `n` cases, their weighted `share`, and as `statistic` the F, chi-square or improvement."""
        return frames.nodes_frame(self.solution)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return len(self.solution.nodes) - len(self.solution.splits)

    @property
    def unused(self) -> list[str]:
        """The predictors that split no node."""
        used = {split.predictor for split in self.solution.splits.values()}
        return [predictor.name for position, predictor in enumerate(self.solution.predictors) if position not in used]

    @property
    def importance(self) -> pd.Series:
        """Each predictor's share of the impurity that the splits remove; CART credits surrogates too, as rpart."""
        shares = pd.Series(
            self._complete.importance, [each.name for each in self.solution.predictors], name="importance"
        )
        return shares.iloc[np.argsort(-shares.round(10).to_numpy(), kind="stable")]

    @property
    def tests(self) -> pd.DataFrame:
        """Each split's test, by node, with eta squared or Cramér's V as `value`; CART has none.

        The p-values are not adjusted, and the splits were chosen for being the best: see `splits`.
        """
        return frames.tests_frame(self.solution)

    @property
    def splits(self) -> pd.DataFrame:
        """Each split, by node and variable: its test with CHAID's `adjusted_pvalue`, or CART's `improvement`."""
        return frames.splits_frame(self.solution)

    def rules(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> pd.Series:
        """Word the conditions that lead to each leaf.

        Parameters
        ----------
        labels : mapping, optional
            A printed label for each variable's name.
        lang : {"en", "ja", "ko"}, optional

        Returns
        -------
        Series
            By node number. `leaves` has the same rules in a notation that no language or label changes.
        """
        with self.speaking(lang, labels):
            rules = {number: write(rule) for number, rule in rule_wordings(self.solution).items()}
        return pd.Series(rules, name="rule").rename_axis("node")

    def leaves(self, target: Label = None) -> pd.DataFrame:
        """Rank the segments by their outcome.

        Parameters
        ----------
        target : class label, optional
            The class whose share is the outcome; the last one by default.

        Returns
        -------
        DataFrame
            By node and rule: `n`, the weighted `share`, the `outcome`, and its `index` against the total's 100.
        """
        table = frames.segments(self.solution, self._column_of(target))
        return table.set_index(pd.Series(rule_notations(self.solution), name="rule").loc[table.index], append=True)

    def _column_of(self, target: Label) -> int:
        if target is None:
            return -1
        keys = list(map(level_key, classes := self._classes.levels))
        if level_key(target) not in keys:
            raise OptionError(f"target must be one of the classes, {listed(classes)}; got {target!r}.")
        return keys.index(level_key(target))

    def gains(self, target: Label = None, *, new: Foreign = None, unseen: Unseen | None = None) -> Gains:
        """Show how much of the outcome the best segments hold, each alone and together.

        Parameters
        ----------
        target : class label, optional
            The class to be found; the last one by default.
        new : DataFrame, optional
            Other rows, with their response. The segments keep the order of the fit, so these gains are not optimistic.
        unseen : {"error", "missing"}, optional
            As in `apply`.

        Returns
        -------
        Gains
            With `table`, `summary()` and `plot()`.

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.tree("survived ~ sex", mv.datasets.load("titanic"))
        >>> res.gains().table["cum_gain"].round(3).tolist()
        [0.678, 1.0]
        """
        if not pd.api.types.is_scalar(target):
            raise OptionError("target is one class. Pass other rows as gains(new=...).")
        column, tree = self._column_of(target), self.solution
        if new is None:
            return gains_of(tree, self.design, column)
        sample = self.design.replay(new, [*tree.outcome.keys, *tree.keys], self._unseen(unseen), weighted=True)
        return gains_of(self._complete, self.design, column, sample)

    def profile(self, variable: str | None = None, node: profiles.Nodes = 1, *, of: str | None = None) -> pd.DataFrame:
        """Show the response at each level of a predictor, in one node or in several side by side.

        Parameters
        ----------
        variable : str, optional
            The predictor, whose levels or bins are the rows. Without it, each node is one row.
        node : int, list of int or "leaves"
        of : str, optional
            Any column of the table, to describe in place of the response.

        Returns
        -------
        DataFrame
            `n`, then `mean` and `sd`, or the shares of the categories; with a predictor and a list of nodes, each has
            a column per node. Rows with a gap in either variable are left out. With sampling weights, the weighted
            `share` follows `n`.

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.tree("survived ~ sex", mv.datasets.load("titanic"))
        >>> res.profile(node=[2, 3], of="age")["mean"].round(1).tolist()
        [30.6, 28.7]
        """
        return profiles.profile(self.solution, self.rows, self.split_rule.bins, variable, node, of).laid_out(node)

    @property
    def classified(self) -> Confusion:
        """The fitted rows, by actual and predicted class. The nodes give them, with no pass."""
        classes = self._classes.levels
        predicted = np.eye(len(classes))[most_probable(self.solution.means)]
        return Confusion(self.solution.resting.T @ predicted, self.solution.resting_cases.T @ predicted)

    @finding
    def weighed(self) -> Confusion | None:
        """The same with the squares of any sampling weights, which the nodes do not have by class."""
        if self.solution.classes is None or not self.solution.is_sampled or not self.rows.are_present:
            return None
        return confusion_in(self.rows.sample, self._classes, self.solution.predict, self._width)

    def _counts(self) -> Confusion:
        return self.weighed or self.classified

    @property
    def rsquared(self) -> float:
        """The apparent share of a numeric response's variance that the tree explains."""
        if self.solution.classes is not None:
            raise NotApplicableError("rsquared needs a numeric response. For classes, see hit_rate.")
        total = self.solution.nodes[0].outcome.squares
        return float(1 - self.solution.resting[:, 1].sum() / total) if total else 0.0

    def to_dot(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Return the diagram in Graphviz's DOT language. The parameters are those of `rules`."""
        with self.speaking(lang, labels):
            return diagram.to_dot(self.solution)
