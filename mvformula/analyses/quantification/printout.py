"""What the three quantifications print."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.canonical.printout import canonical_measures, dimension_table, eigenvalue_table, strength_table
from mvformula.analyses.discriminant.plots import histogram, space, territories
from mvformula.analyses.discriminant.printout import ClassifierPrintout, centroid_table, difference_sentence, term_table
from mvformula.analyses.quantification import plots
from mvformula.analyses.quantification.results import CategoryResults, Quant1Results, Quant2Results, Quant3Results
from mvformula.analyses.quantification.solution import AXES_SHOWN
from mvformula.arrays import Foreign, Label
from mvformula.framework.printout import Compared, Printout, Tables, set_aside_fact, set_aside_sentence, with_headings
from mvformula.framework.weighted import weighted_heading
from mvformula.inference.accuracy.roc import roc
from mvformula.inference.assumptions import tied_axes
from mvformula.inference.checks import Check
from mvformula.locale import Wording, first_few, named, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table, table_of_tests

_TITLE = say("quantification.scores")
_HEADINGS: Mapping[Foreign, Wording] = {
    "item": say("quantification.item"),
    "category": say("symbols.category"),
    "n": say("symbols.n"),
    "Score": say("quantification.score"),
    **dict.fromkeys(("range", "Range"), say("quantification.range")),
    **dict.fromkeys(("partial_corr", "Partial r"), say("quantification.partial_r")),
}
_FEWEST_IN_CATEGORY = 5


def _axis_titles(axes: pd.Index) -> dict[Label, Wording]:
    return {axis: say("quantification.axis", number=number) for number, axis in enumerate(axes, 1)}


def _category_table(results: CategoryResults[object], scores: pd.DataFrame, kind: Kind, *notes: Wording) -> Table:
    """Declare the categories' sizes and scores. Where the sizes do not tell the shares, those stand beside them."""
    kinds: dict[str, Kind] = {**dict.fromkeys(scores.columns, kind), "n": "count", "share": "percent"}
    differ = not np.allclose(results.category_counts, results.category_shares * results.nobs)
    sizes = [results.category_counts, *[results.category_shares] * differ]
    headings = {
        **_axis_titles(scores.columns),
        **_HEADINGS,
        "share": weighted_heading(results.design, say("symbols.percent")),
    }
    frame = pd.concat([*sizes, scores], axis=1)
    return Table(_TITLE, frame, kinds, notes, headings, variables=[0], multiplies=[1] * len(frame))


def _category(labels: pd.Index, place: int) -> Wording:
    """Name a category of an item, or a ticked column."""
    label = labels[place]
    return say("fields.category", item=named(label[0]), category=label[1]) if labels.nlevels > 1 else named(label)


def _smallest_category(counts: pd.Series) -> Check:
    """Check that no category is so rare that its score is mostly noise."""
    name, rare = _category(counts.index, int(counts.argmin())), bool(counts.min() < _FEWEST_IN_CATEGORY)
    note = say("quantification.rare" if rare else "quantification.smallest", name=name)
    return Check("smallest_category", counts.min(), flagged=rare, note=note)


def _rare_category(counts: pd.Series) -> Iterator[Wording]:
    if _smallest_category(counts).flagged:
        yield say("quantification.rare_reported", name=_category(counts.index, int(counts.argmin())), n=counts.min())


class Quant1Printout(Printout[Quant1Results]):
    """The summary, report, diagnostics and plots of `quant1`."""

    title = say("quantification.title_1")
    headline = "category_scores"
    plots = (plots.categories, plots.ranges, plots.fit)

    def facts(self) -> Iterator[Fact]:
        results, rsquared = self.results, self.results.rsquared
        explained = say("quantification.explained", r=rsquared**0.5, rsquared=rsquared, adjusted=results.rsquared_adj)
        yield say("quantification.fit"), explained
        yield say("quantification.constant"), say("quantification.mean", mean=results.intercept)
        yield from set_aside_fact(results.solution.coding.set_aside(results.solution.kept))

    def tables(self) -> Tables:
        results, note = self.results, say("quantification.prediction_note", mean=self.results.intercept)
        return {
            "category_scores": lambda: _category_table(
                results, results.category_scores.to_frame("Score"), "coefficient", note
            ),
            "items": self._items,
            "term_tests": self._term_tests,
            "tests": self._test,
        }

    def _items(self) -> Table:
        frame = pd.concat([self.results.ranges, self.results.partial_corr], axis=1)
        kinds: dict[str, Kind] = {"range": "estimate", "partial_corr": "bounded"}
        return Table(say("quantification.items"), frame, kinds, headings=_HEADINGS, variables=[0])

    def _term_tests(self) -> Table:
        title, tests = say("quantification.term_tests"), self.results.term_tests()
        return with_headings(table_of_tests(title, tests, say("symbols.partial_eta"), variables=[0]), _HEADINGS)

    def _test(self) -> Table:
        title, titles = say("quantification.test"), {"model": say("quantification.all_items")}
        table = table_of_tests(title, self.results.tests, say("symbols.rsquared"), row_titles=titles)
        return with_headings(table, {None: say("symbols.term")})

    def sentences(self) -> Iterator[Wording]:
        results, fit, test, ranges = (
            self.results,
            self.results.solution,
            self.results.tests.iloc[0],
            self.results.ranges,
        )
        yield say("quantification.opening_1", n=results.nobs, response=fit.responses.names[0], count=len(ranges))
        yield from set_aside_sentence(fit.coding.set_aside(fit.kept))
        found = "found" if test["pvalue"] < 0.05 else "absent"
        yield say(f"quantification.relation_{found}", r2=test["value"], adjusted=results.rsquared_adj, test=test)
        if len(ranges) > 1:
            width = format(ranges.max(), ",.2f" if ranges.max() >= 0.1 else ".2g")
            r = results.partial_corr.iloc[ranges.argmax()]
            yield say("quantification.widest", item=ranges.idxmax(), range=width, r=r)

    def screen(self) -> Iterator[Check]:
        return self.results.residual_checks(quickly=True)

    def caveats(self, flagged: pd.DataFrame) -> list[Wording]:
        return [*super().caveats(flagged), *_rare_category(self.results.category_counts)]

    def measures(self) -> dict[str, float]:
        test = {str(name): value for name, value in self.results.tests.iloc[0].iloc[1:].items()}
        return {"rsquared": self.results.rsquared, "rsquared_adj": self.results.rsquared_adj, **test}

    def checks(self) -> Iterator[Check]:
        yield from self.results.residual_checks()
        yield _smallest_category(self.results.category_counts)

    def compared(self) -> Compared:
        return Compared("Category scores", _TITLE, self.results.category_scores.to_frame(""))


class Quant2Printout(ClassifierPrintout[Quant2Results]):
    """The summary, report, diagnostics and plots of `quant2`."""

    title = say("quantification.title_2")
    headline = "category_scores"
    plots = (plots.categories, plots.ranges, space, histogram, territories, roc)

    def facts(self) -> Iterator[Fact]:
        yield from super().facts()
        yield say("discriminant.scaling"), say("quantification.unit_variance")

    def tables(self) -> Tables:
        results, note, axes = self.results, say("quantification.sum_note"), self.dimension_titles()
        return {
            "groups": self._group_table,
            "eigenvalues": self._axes,
            "dimension_test": lambda: replace(dimension_table(results, "bartlett"), row_titles=axes),
            "category_scores": lambda: _category_table(results, results.category_scores, "coefficient", note),
            "items": self._items,
            "term_tests": lambda: with_headings(term_table(results), {None: _HEADINGS["item"]}),
            "centroids": lambda: with_headings(centroid_table(results), axes),
            **{name: table for name, table in super().tables().items() if name != "box_m"},
        }

    def dimension_titles(self) -> dict[Label, Wording]:
        return _axis_titles(self.results.solution.dimensions)

    def _axes(self) -> Table:
        table = with_headings(eigenvalue_table(self.results), {"squared": say("quantification.ratio")})
        return replace(table, title=say("quantification.axes"), row_titles=self.dimension_titles())

    def _items(self) -> Table:
        frame = pd.concat({"Range": self.results.ranges, "Partial r": self.results.partial_corr}, axis=1)
        axes = self.dimension_titles()
        headings = {**_HEADINGS, **{column: axes[column[1]] for column in frame.columns}}
        return Table(say("quantification.items"), frame, {"Partial r": "bounded"}, headings=headings, variables=[0])

    def sentences(self) -> Iterator[Wording]:
        results, ranges = self.results, self.results.ranges.iloc[:, 0]
        yield say("quantification.opening_2", **self._sizes())
        yield from self._left_out()
        yield difference_sentence(results)
        yield say("quantification.first_ratio", ratio=results.correlation_ratio.iloc[0])
        if len(ranges) > 1:
            r = results.partial_corr.iloc[int(ranges.argmax()), 0]
            yield say("quantification.widest_on_first", item=ranges.idxmax(), range=ranges.max(), r=r)
        yield from self._accuracy()

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        return _rare_category(self.results.category_counts)

    def measures(self) -> dict[str, float]:
        return canonical_measures(self.results) | super().measures()

    def checks(self) -> Iterator[Check]:
        yield _smallest_category(self.results.category_counts)
        yield from super().checks()

    def compared(self) -> Compared:
        return Compared("Category scores", _TITLE, self.results.category_scores, self.results.centroids)


class Quant3Printout(Printout[Quant3Results]):
    """The summary, report, diagnostics and plots of `quant3`."""

    title = say("quantification.title_3")
    headline = "eigenvalues"
    plots = (plots.map, plots.categories, plots.scree)

    def facts(self) -> Iterator[Fact]:
        coding, kept = self.results.solution.coding, self.results.solution.kept
        if self.results.options.binary:
            yield say("fit.data"), say("quantification.ticked", columns=len(kept))
        else:
            yield say("fit.data"), say("quantification.answers", categories=len(coding), items=len(coding.pieces))
        yield say("discriminant.scaling"), say("quantification.standard")
        if blank := self.results.blank_rows:
            yield say("quantification.no_tick"), say("quantification.blank", rows=blank)
        yield from set_aside_fact(coding.set_aside(kept))
        if names := self._supplementary_names:
            yield say("components.supplementary"), say("quantification.placed", names=names)

    @property
    def _supplementary_names(self) -> list[Wording]:
        formula = self.results.design.formula
        return first_few(list(map(formula.label, formula.covariates)))

    def tables(self) -> Tables:
        tables: Tables = {"eigenvalues": self._axes}
        if not self.results.options.binary and len(self.results.adjusted_inertia):
            tables["adjusted_inertia"] = self._adjusted
        tables["category_scores"] = self._categories
        added = self.results.supplementary
        if len(added.groups):
            title = say("quantification.supplementary_scores")
            tables["supplementary_groups"] = lambda: self._added(title, added.groups, "number")
        if len(added.variables):
            heading = say("components.table_supplementary_variables")
            tables["supplementary_variables"] = lambda: self._added(heading, added.variables, "bounded")
        return tables

    def _adjusted(self) -> Table:
        headings: dict[Foreign, Wording] = {
            None: say("symbols.dimension"),
            "inertia": say("quantification.inertia_heading"),
            "benzecri": say("quantification.benzecri"),
            "greenacre": say("quantification.greenacre"),
        }
        kinds: dict[str, Kind] = {"inertia": "bounded", "benzecri": "percent", "greenacre": "percent"}
        frame, notes = self.results.adjusted_inertia, [say("quantification.adjusted_note")]
        return Table(say("quantification.adjusted"), frame, kinds, notes, headings, self.dimension_titles())

    def _added(self, title: Wording, frame: pd.DataFrame, kind: Kind) -> Table:
        headings = {**self.dimension_titles(), **_HEADINGS, "variable": say("symbols.variable")}
        shown = frame.iloc[:, :AXES_SHOWN]
        return Table(title, shown, kind, self._axes_notes(), headings, whole=lambda: frame, variables=[0])

    def _axes_notes(self) -> list[Wording]:
        total = len(self.results.solution.dimensions)
        return [say("quantification.axes_note", most=AXES_SHOWN, total=total)] if total > AXES_SHOWN else []

    def _axes(self) -> Table:
        results, share = self.results, self.results.proportion
        frame = pd.concat([results.eigenvalues, results.cancorr, share, share.cumsum().rename("cumulative")], axis=1)
        table = strength_table(say("quantification.axes"), frame).with_kinds(eigenvalue="bounded")
        headings = {
            "eigenvalue": say("quantification.inertia_heading"),
            "cancorr": say("quantification.correlation"),
            "proportion": say("quantification.inertia_share"),
        }
        return replace(with_headings(table, headings), row_titles=self.dimension_titles())

    def dimension_titles(self) -> dict[Label, Wording]:
        return _axis_titles(self.results.solution.dimensions)

    def _categories(self) -> Table:
        axes = self.results.solution.dimensions
        table = _category_table(self.results, self.results.category_scores, "number", *self._axes_notes())
        return replace(table, frame=table.frame.drop(columns=axes[AXES_SHOWN:]), whole=lambda: table.frame)

    def sentences(self) -> Iterator[Wording]:
        results, fit = self.results, self.results.solution
        yield say("quantification.opening_3", n=results.nobs, categories=len(fit.kept))
        if blank := results.blank_rows:
            yield say("quantification.blank_reported", count=blank)
        pairs = zip(results.eigenvalues.iloc[:2], results.proportion, strict=False)
        axes = [say("quantification.inertia", inertia=inertia, share=share) for inertia, share in pairs]
        yield say("quantification.first_axes", count=len(axes), axes=axes)
        if names := self._supplementary_names:
            yield say("quantification.supplementary_reported", names=names)

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        yield from _rare_category(self.results.category_counts)
        (_, heavy, apart, *ties), first = self.checks(), self.results.contributions.iloc[:, 0]
        if heavy.flagged:
            name = _category(first.index, int(first.argmax()))
            yield say("quantification.heavy_reported", name=name, share=heavy.value / 100)
        if apart.flagged:
            yield say("quantification.apart_reported")
        yield from (check.note for check in ties)

    def measures(self) -> dict[str, float]:
        inertias = self.results.eigenvalues
        return {"ndim": len(inertias), "inertia": inertias.sum(), "cancorr": self.results.cancorr.iloc[0]}

    def checks(self) -> Iterator[Check]:
        yield _smallest_category(self.results.category_counts)
        first = self.results.contributions.iloc[:, 0]
        heavy, note = bool(first.max() > 50 and len(first) > 4), say("quantification.heavy")
        yield Check("largest_contribution", first.max(), flagged=heavy, note=note if heavy else "")
        apart = bool(self.results.eigenvalues.iloc[0] > 1 - 1e-9)
        yield Check("disconnected", float(apart), flagged=apart, note=say("quantification.apart") if apart else "")
        yield from tied_axes(self.results.eigenvalues, range(AXES_SHOWN))

    def compared(self) -> Compared:
        return Compared("Category scores", _TITLE, self.results.category_scores, self.results.category_scores)
