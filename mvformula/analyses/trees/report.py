"""The sentences of a tree's report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mvformula.analyses.trees import frames
from mvformula.analyses.trees.appraisal import OVERFIT, SMALLEST_LEAF, Appraisal, significance
from mvformula.analyses.trees.cart import Cart
from mvformula.analyses.trees.chaid import Chaid
from mvformula.analyses.trees.conditions import rule_wordings
from mvformula.analyses.trees.ftest import FTest
from mvformula.analyses.trees.nodes import TreeSplit
from mvformula.locale import Wording, say
from mvformula.locale.numerals import count


class TreeReport(Appraisal):
    """Tells how a tree was grown, what it found, and how well it predicts."""

    def sentences(self) -> Iterator[Wording]:
        """Say the sentences, in order."""
        results, tree = self.results, self.tree
        yield say(f"trees.opening_{self.method}", n=results.nobs, response=tree.response, count=results.n_leaves)
        yield from self._growth()
        yield from self._pruning()
        yield from self.cautions()
        if split := tree.nodes[0].split:
            yield self._first_split(split)
            yield from self._ends()
        yield from self._accuracy()
        if (smallest := self.smallest) < SMALLEST_LEAF:
            yield say("trees.small_segment", n=smallest)

    def _growth(self) -> Iterator[Wording]:
        rule = self.rule
        if isinstance(rule, FTest):
            yield say(f"trees.grown_ftest_{rule.test}", alpha=significance(rule.alpha), min_f=rule.min_f)
            if rule.min_leaf:
                yield say("trees.grown_least", leaf=rule.min_leaf)
        elif isinstance(rule, Chaid):
            merge, split = significance(rule.alpha_merge), significance(rule.alpha_split)
            if rule.exhaustive:
                yield say("trees.grown_exhaustive", split=split, leaf=rule.min_leaf)
            else:
                yield say("trees.grown_chaid", merge=merge, split=split, leaf=rule.min_leaf)
        elif isinstance(rule, Cart):
            criterion = "squares" if self.tree.classes is None else rule.criterion
            yield say(f"trees.grown_cart_{criterion}", cp=rule.cp, leaf=rule.min_leaf)

    def _pruning(self) -> Iterator[Wording]:
        if rule := self.results.options.prune:
            yield say(f"trees.pruned_{rule}", cp=self.results.cp)
        elif self.rule.cp and not isinstance(self.rule, Cart):
            yield say("trees.pruned_at", cp=self.rule.cp)

    def _first_split(self, split: TreeSplit) -> Wording:
        name = self.tree.predictors[split.predictor].name
        if isinstance(self.rule, Cart):
            return say("trees.root_untested", name=name)
        # A sentence with a test makes the report say how weights corrected it.
        test, df = self.results.splits.iloc[0], [count(each).replace(",", "") for each in split.df if pd.notna(each)]
        fields = {"name": name, "df": ", ".join(df), "statistic": split.statistic, "effect": split.effect, "test": test}
        if isinstance(self.rule, Chaid):
            return say(f"trees.root_chaid_{self.measure}", p=test["adjusted_pvalue"], **fields)
        return say("trees.root_ftest", **fields)

    def _ends(self) -> Iterator[Wording]:
        """Describe the highest segment and the lowest."""
        tree, rules = self.tree, rule_wordings(self.tree)
        segments = frames.segments(tree).reset_index()
        ends = segments.iloc[[0, -1]].to_dict("records")
        level = None if tree.classes is None else tree.classes[-1]
        for which, end in zip(("highest", "lowest"), ends, strict=True):
            size = say("trees.segment_weighted" if tree.is_sampled else "trees.segment", n=end["n"], share=end["share"])
            # A response of small values keeps two significant digits of its spread.
            decimals = max(2, 1 - int(np.floor(np.log10(tree.nodes[0].outcome.spread or 1)))) if level is None else 0
            yield say(
                f"trees.end_{which}_{self.measure}",
                name=tree.response,
                level=level,
                value=end["outcome"],
                decimals=decimals,
                rule=rules[end["node"]],
                size=size,
            )
            gaps = (segments["outcome"] - end["outcome"]).abs()
            if (tied := int((gaps <= 1e-9 * gaps.max()).sum())) > 1:
                yield say(f"trees.tied_{which}", tied=tied)

    def _accuracy(self) -> Iterator[Wording]:
        apparent = self.apparent
        if validated := self.validated:
            folds, value = validated
            yield say(f"trees.validated_{self.measure}", apparent=apparent, value=value, folds=folds)
            if self.results.options.prune:
                yield say("trees.same_folds")
        else:
            yield say(f"trees.unvalidated_{self.measure}", apparent=apparent)
        if validated and apparent - validated[1] > OVERFIT:
            yield say("trees.overfit")
        if self.tree.classes is not None:
            yield say("trees.baseline", share=self.tree.means[0].max())
        if found := self.two_groups:
            accuracy, area = found
            yield from accuracy.sentences(area)
