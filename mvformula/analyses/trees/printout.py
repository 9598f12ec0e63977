"""What a tree prints: its facts and checks, with the tables, sentences and plots of the modules beside this."""

from collections.abc import Iterator

from mvformula.analyses.trees import plots
from mvformula.analyses.trees.appraisal import OVERFIT, SMALLEST_LEAF, Appraisal, significance
from mvformula.analyses.trees.cart import MOST_LEVELS_SEARCHED, Cart
from mvformula.analyses.trees.chaid import Chaid
from mvformula.analyses.trees.ftest import FTest
from mvformula.analyses.trees.report import TreeReport
from mvformula.analyses.trees.results import TreeResults
from mvformula.analyses.trees.surrogates import MOST_SURROGATES
from mvformula.analyses.trees.tables import TreeTables
from mvformula.analyses.trees.validation import MOST_ROWS_VALIDATED, TreeValidation
from mvformula.framework.printout import Compared, Printout, Tables
from mvformula.inference.accuracy.roc import roc
from mvformula.inference.checks import Check
from mvformula.locale import Wording, say
from mvformula.output.summary import Fact


class TreePrintout(Appraisal, Printout[TreeResults]):
    """The summary, report, diagnostics and plots of `tree`."""

    headline = "nodes"

    def __init__(self, results: TreeResults) -> None:
        super().__init__(results)
        self.title = say(f"trees.title_{self.method}")
        self.plots = [plots.tree, plots.importance, plots.cp, plots.gains, plots.lift, plots.profile]
        self.plots += [roc] * (self.tree.classes is not None)

    def facts(self) -> Iterator[Fact]:
        results, depth, most = self.results, self.tree.depths[-1], self.rule.max_depth
        yield from self._choices()
        if binned := [each.name for each in self.tree.predictors if each.is_binned]:
            yield say("trees.deciles"), say("trees.names", names=binned)
        if (groups := results.options.groups) is not None:
            yield say("trees.folds"), say("trees.kept_together", name=groups)
        yield say("trees.ties"), say("trees.tie_order")
        size = say(
            "trees.size" if most is None else "trees.size_capped", count=results.n_leaves, depth=depth, most=most
        )
        yield say("trees.tree"), size
        yield from ((say("fit.caution"), each) for each in self.cautions())
        yield say(f"trees.measure_{self.measure}"), self._fit()
        yield say("trees.unused"), say("trees.names", names=results.unused) if results.unused else say("trees.none")

    def _choices(self) -> Iterator[Fact]:
        rule, classes = self.rule, self.tree.classes
        if isinstance(rule, FTest):
            yield say("trees.cuts"), say(f"trees.cuts_{rule.test}", alpha=significance(rule.alpha))
            yield say("trees.splits"), say(f"trees.reuse_{rule.reuse}", min_f=rule.min_f)
            yield say("trees.unordered"), say("trees.discounted")
            yield say("trees.thin"), say(f"trees.thin_{rule.thin}")
            if rule.min_leaf:
                yield say("trees.sizes"), say("trees.least_leaf", leaf=rule.min_leaf)
            yield from self._pruning()
        elif isinstance(rule, Chaid):
            merged = say("trees.merged_at", alpha=significance(rule.alpha_merge))
            yield say("trees.merging"), say("trees.merged_fully") if rule.exhaustive else merged
            yield say("trees.splits"), say("trees.split_at", alpha=significance(rule.alpha_split))
            yield say("trees.sizes"), say("trees.least_sizes", split=rule.min_split, leaf=rule.min_leaf)
            yield from self._pruning()
        elif isinstance(rule, Cart):
            yield say("trees.splits"), say(f"trees.by_{'squares' if classes is None else rule.criterion}")
            yield from self._pruning()
            yield say("trees.sizes"), say("trees.least_sizes", split=rule.min_split, leaf=rule.min_leaf)
            yield say("trees.missing"), say("trees.surrogates", most=MOST_SURROGATES)
            factors = {e.name: e.labels for e in self.tree.predictors if e.labels is not None and not e.is_ordered}
            wide = [name for name, labels in factors.items() if len(labels) > MOST_LEVELS_SEARCHED]
            if wide and classes is not None and len(classes) > 2:
                yield say("trees.heuristic"), say("trees.wide", most=MOST_LEVELS_SEARCHED, names=wide)

    def _pruning(self) -> Iterator[Fact]:
        if rule := self.results.options.prune:
            yield say("trees.pruning"), say(f"trees.cp_{rule}", cp=self.results.cp)
        elif self.rule.cp or isinstance(self.rule, Cart):
            yield say("trees.pruning"), say("trees.cp", cp=self.rule.cp)

    def _fit(self) -> Wording:
        """Give the apparent fit, and the cross-validated one or why that is left out."""
        apparent = self._figure(self.apparent)
        if validated := self.validated:
            folds, value = validated
            fit = self.seeded(say("trees.fit_validated", apparent=apparent, value=self._figure(value), folds=folds))
            return say("trees.fit_chosen", fit=fit) if self.results.options.prune else fit
        if self.results.validation == "dask":
            return say("trees.fit_on_dask", apparent=apparent)
        if self.is_small:
            return say("trees.fit_apparent", apparent=apparent)
        return say("trees.fit_of_many", apparent=apparent, most=MOST_ROWS_VALIDATED)

    def _figure(self, value: float) -> Wording:
        return say(f"trees.figure_{self.measure}", value=value)

    def tables(self) -> Tables:
        return TreeTables(self.results).declared()

    def sentences(self) -> Iterator[Wording]:
        return TreeReport(self.results).sentences()

    def measures(self) -> dict[str, float]:
        size = {"n_leaves": self.results.n_leaves, "depth": self.tree.depths[-1]}
        return {**size, self.measure: self.apparent}

    def checks(self) -> Iterator[Check]:
        results, apparent = self.results, self.apparent
        yield Check(self.measure, apparent, note=say("trees.check_apparent"))
        if isinstance(found := results.validate(), TreeValidation):
            overfit = bool(apparent - (value := found.fit(self.tree, self.rule.cp)) > OVERFIT)
            note = say("trees.check_overfit" if overfit else "trees.check_folds", folds=found.folds)
            yield Check(f"cv_{self.measure}", value, flagged=overfit, note=note)
        elif found == "not_kept":
            yield Check(f"cv_{self.measure}", note=say("trees.check_pruned_later"))
        elif found != "one_case":
            note = say("trees.check_on_dask" if found == "dask" else "trees.not_kept", most=MOST_ROWS_VALIDATED)
            yield Check(f"cv_{self.measure}", note=note)
        smallest = self.smallest
        few = bool(smallest < SMALLEST_LEAF)
        yield Check("smallest_leaf", smallest, flagged=few, note=say("trees.check_few") if few else "")

    def compared(self) -> Compared:
        return Compared("Share of importance", say("trees.compared"), self.results.importance.to_frame(""))
