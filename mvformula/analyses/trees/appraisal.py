"""What the summary, the report and the diagnostics of a tree all say of it."""

from collections.abc import Iterator

import pandas as pd

from mvformula.analyses.trees.cart import Cart
from mvformula.analyses.trees.chaid import Chaid
from mvformula.analyses.trees.results import TreeResults
from mvformula.analyses.trees.validation import MOST_ROWS_VALIDATED
from mvformula.inference.accuracy.measures import Accuracy, Trial
from mvformula.inference.accuracy.ranking import Area
from mvformula.inference.validation.folds import scheme_of
from mvformula.locale import Wording, say

OVERFIT, SMALLEST_LEAF = 0.1, 5


def significance(alpha: float) -> str:
    """Write a significance level with all its digits, and no leading zero."""
    return f"{alpha:.2f}".removeprefix("0") if alpha == round(alpha, 2) else f"{alpha:g}".removeprefix("0")


class Appraisal:
    """A fit's held-out accuracy, and the cautions that it calls for."""

    def __init__(self, results: TreeResults) -> None:
        self.results, self.tree, self.rule = results, results.solution, results.split_rule
        self.measure = "rsquared" if self.tree.classes is None else "hit_rate"
        self.is_small = results.design.counts.used <= MOST_ROWS_VALIDATED
        self.is_exhaustive = isinstance(self.rule, Chaid) and self.rule.exhaustive
        self.method = "exhaustive" if self.is_exhaustive else self.tree.method

    @property
    def apparent(self) -> float:
        """The R squared or hit rate on the fitted rows."""
        return float(getattr(self.results, self.measure))

    @property
    def validated(self) -> tuple[int, float] | None:
        """The folds and the held-out fit. Those of many rows are left out, so print never depends on past calls."""
        found = self.results.validation
        if not self.is_small or isinstance(found, str) or pd.isna(value := found.fit(self.tree, self.rule.cp)):
            return None
        return found.folds, value

    @property
    def two_groups(self) -> tuple[Accuracy, Area] | None:
        """The held-out accuracy and area, where there are two classes."""
        if not (validated := self.validated) or not (found := self.results.two_groups):
            return None
        scheme, groups = scheme_of(validated[0]), self.results.options.groups
        if groups is not None:
            scheme = say("validation.grouped_by", scheme=scheme, name=groups)
        names, glossary = self.tree.outcome.names, self.results.design.glossary
        trial = Trial(names, glossary, scheme, is_pooled=True, is_grouped=groups is not None)
        return Accuracy(found.classified, trial), found.area

    @property
    def smallest(self) -> float:
        """The cases in the smallest leaf."""
        return min(node.outcome.n for node in self.tree.nodes)

    def seeded(self, text: Wording) -> Wording:
        """Add the seed that dealt the folds."""
        seed = self.results.options.seed
        return text if seed is None else say("trees.seeded", text=text, seed=seed)

    def cautions(self) -> Iterator[Wording]:
        """Own up where the limits on size ruled out any split."""
        rule, root = self.rule, self.tree.nodes[0]
        least = max(rule.min_split if isinstance(rule, Cart | Chaid) else 0, 2 * rule.min_leaf)
        if not root.split and root.outcome.n < least:
            yield say("trees.too_small", least=least, n=root.outcome.n)
