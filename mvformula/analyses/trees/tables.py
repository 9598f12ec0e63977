"""The tables of a tree's summary."""

from dataclasses import replace

import pandas as pd

from mvformula.analyses.trees import frames
from mvformula.analyses.trees.appraisal import Appraisal
from mvformula.analyses.trees.cart import Cart
from mvformula.analyses.trees.conditions import branch_wordings, rule_wordings
from mvformula.analyses.trees.results import TreeResults
from mvformula.analyses.trees.validation import MOST_ROWS_VALIDATED, PruningLosses, TreeValidation
from mvformula.arrays import Label
from mvformula.framework.printout import Tables
from mvformula.framework.weighted import weighted_heading
from mvformula.locale import Wording, say
from mvformula.output.cells import Kind
from mvformula.output.table import Table, table_of_tests

_SIZES: dict[Label, Kind] = {"n": "count", "stay": "count", "share": "percent"}
_SHARED = {"n": say("symbols.n"), "mean": say("symbols.mean"), "sd": say("symbols.sd"), "cv_std": say("symbols.se")}


def _headings(*names: str) -> dict[Label, Wording]:
    return {name: _SHARED.get(name) or say(f"trees.column_{name}") for name in names}


class TreeTables(Appraisal):
    """Builds each table when it is asked for."""

    def __init__(self, results: TreeResults) -> None:
        super().__init__(results)
        self.share = weighted_heading(results.design, say("trees.column_share"))
        self.weighted_notes = [say("trees.weighted_note")] * self.tree.is_sampled

    def declared(self) -> Tables:
        """Name the tables."""
        tables: Tables = {"nodes": self._nodes, "splits": self._splits, "leaves": self._leaves}
        tables |= {"stops": self._stops, "importance": self._importance}
        if isinstance(self.rule, Cart) or self.rule.cp or self.results.options.prune:
            tables["cp_table"] = self._cp_table
        if self.tree.classes is not None:
            tables["confusion"] = lambda: self.results.classified.table(
                say("validation.apparent"), self.results.solution.outcome.names
            )
        if found := self.two_groups:
            accuracy, area = found
            notes = [say("trees.same_folds")] * bool(self.results.options.prune)
            tables["accuracy"] = lambda: accuracy.short_table(area).noted(*notes)
        return tables

    def _nodes(self) -> Table:
        tree, nodes, spanner = self.tree, self.tree.nodes, f"% {self.tree.response}"
        columns: dict[tuple[str, Label], object] = {("", "n"): pd.Series(tree.sizes), ("", "share"): tree.shares}
        if tree.classes is None:
            columns |= {("", "mean"): tree.means[:, 0], ("", "sd"): [node.outcome.sd for node in nodes]}
        else:
            columns |= {(spanner, label): tree.means[:, k] for k, label in enumerate(tree.classes)}
        stay = pd.Series(tree.resting_cases.sum(axis=1).round(9)).iloc[list(tree.splits)]
        if any_stay := (stay > 0).any():
            columns["", "stay"] = stay.where(stay > 0)
        titles = {
            k: say("trees.inner" if node.split else "trees.leaf", indent="   " * depth, number=k, condition=condition)
            for k, (node, depth, condition) in enumerate(zip(nodes, tree.depths, branch_wordings(tree), strict=True), 1)
        }
        frame = pd.DataFrame(columns).set_axis(frames.numbers(tree)).iloc[list(tree.depth_first())]
        kinds: dict[Label, Kind] = {key: "percent" if key[0] else _SIZES.get(key[1], "estimate") for key in columns}
        headings: dict[Label, Wording] = {("", k): each for k, each in _headings("n", "stay", "mean", "sd").items()}
        headings["", "share"] = self.share
        headings |= {spanner: say("trees.percent_of_response", name=tree.response), "node": say("trees.column_node")}
        note = say("trees.leaf_and_stay_note" if any_stay else "trees.leaf_note")
        return Table(
            say("trees.nodes", name=tree.response), frame, kinds, [note, *self.weighted_notes], headings, titles
        )

    def _splits(self) -> Table:
        splits, title, headings = (
            self.results.splits,
            say("trees.split_table"),
            _headings("node", "variable", "improvement", "cp"),
        )
        if not len(splits):
            return Table(title, splits, notes=[say("trees.no_split")])
        if isinstance(self.rule, Cart):
            notes = [say(f"trees.improvement_{self.measure}"), say("trees.cp_note")]
            kinds: dict[str, Kind] = {"improvement": "estimate", "cp": "coefficient"}
            return Table(title, splits, kinds, notes, headings, variables=(1,))
        effect, note = say(f"trees.effect_{self.measure}"), say(f"trees.pvalues_{self.tree.method}")
        notes = [note, *[say("trees.pvalues_exhaustive")] * self.is_exhaustive]
        table = table_of_tests(title, splits, effect, notes, variables=(1,))
        return replace(table, headings={**table.headings, **headings})

    def _leaves(self) -> Table:
        classes, leaves, rules = self.tree.classes, self.results.leaves(), rule_wordings(self.tree)
        kinds: dict[Label, Kind] = _SIZES | {"outcome": "estimate" if classes is None else "percent", "index": "whole"}
        outcome = (
            say("symbols.mean")
            if classes is None
            else say("trees.percent_of_class", name=self.tree.response, level=classes[-1])
        )
        headings = _headings("node", "rule", "n", "index") | {"share": self.share, "outcome": outcome}
        titles = {text: rules[number] for number, text in leaves.index}
        return Table(
            say("trees.segments"), leaves, kinds, [say("trees.index_note"), *self.weighted_notes], headings, titles
        )

    def _stops(self) -> Table:
        sizes, titles = {}, {}
        for number, node in enumerate(self.tree.nodes, 1):
            if stop := node.stop:
                name = "" if stop.predictor is None else self.tree.predictors[stop.predictor].name
                key = stop.reason if stop.predictor is None else f"{stop.reason}[{name}]={stop.value:.6f}"
                sizes[number, key] = node.outcome.n
                titles[key] = say(f"trees.stop_{stop.reason}", value=stop.value, name=name)
        frame = pd.Series(sizes, name="n").rename_axis(["node", "reason"]).to_frame()
        headings = _headings("node", "reason", "n")
        if self.tree.is_sampled:
            frame["share"], headings["share"] = self.tree.shares[[number - 1 for number, _ in sizes]], self.share
        return Table(say("trees.stops"), frame, _SIZES, (), headings, titles)

    def _importance(self) -> Table:
        note = say("trees.importance_with_surrogates" if isinstance(self.rule, Cart) else "trees.importance_note")
        frame, headings = (
            self.results.importance.to_frame(),
            _headings("importance") | {None: say("trees.column_variable")},
        )
        return Table(say("trees.importance"), frame, "percent", [note], headings, variables=(0,))

    def _cp_table(self) -> Table:
        results, found = self.results, self.results.validation
        notes = [say("trees.cp_note"), say("trees.relative_note")]
        notes += [say("trees.brier_note")] * self.tree.prunes_by_shares
        if self.is_small and isinstance(found, TreeValidation) and isinstance(found.loss, PruningLosses):
            frame = results.cp_table
            notes.append(say("trees.cv_note", scheme=self.seeded(say("validation.folds", folds=found.folds))))
        else:
            frame = self.tree.subtrees(results.cp)
            notes += [say("trees.no_cv_note", most=MOST_ROWS_VALIDATED)] * (not self.is_small)
        headings = _headings(*frame.columns) | {None: say("trees.column_subtree")}
        kinds: dict[str, Kind] = {"cp": "coefficient", "n_splits": "count", "n_leaves": "count"}
        return Table(say("trees.cp_table"), frame, kinds, notes, headings)
