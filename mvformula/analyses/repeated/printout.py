"""What an analysis of repeated measures prints."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from mvformula.analyses.manova.follow_ups import covariates
from mvformula.analyses.manova.reported import worth_following
from mvformula.analyses.repeated import plots
from mvformula.analyses.repeated.results import RepeatedResults
from mvformula.analyses.repeated.tables import Declared
from mvformula.design.design import Design
from mvformula.formula.terms import Term
from mvformula.framework.printout import Compared, Printout, Tables, set_aside_fact
from mvformula.inference import assumptions
from mvformula.inference.checks import Check, check_from_test
from mvformula.inference.multiplicity_tables import pair_sentences
from mvformula.locale import Message, Wording, first_few, named, say
from mvformula.locale.names import TIMES
from mvformula.output.summary import Fact
from mvformula.output.table import Table

_MOST_LEVELS_COMPARED, _MOST_CELLS, _MOST_LISTED = 6, 2_000, 30
_MOST_PAIRS_PRINTED, _MOST_PAIRS_REPORTED = 30, 12


class RepeatedPrintout(Printout[RepeatedResults]):
    """The summary, report, diagnostics and plot of `repeated`."""

    title = say("repeated.title")
    headline = "anova"
    plots = (plots.profile,)
    of_subjects = True

    def _levels(self, keys: list[str]) -> list[Message]:
        design = self.results.design
        return [
            say("repeated.levels", name=design.formula.label((key,)), count=len(design.levels(key))) for key in keys
        ]

    def facts(self) -> Iterator[Fact]:
        results, design, fit = self.results, self.results.design, self.results.solution.between
        within, label = results.effects.within.sizes, design.formula.label
        orders = [say("repeated.order", name=label((key,)), levels=list(design.levels(key))) for key in within]
        yield say("repeated.within"), say("repeated.clauses", parts=orders)
        if len(within) > 1 and not results.options.subject_columns:
            cells = np.ndindex(*within.values())
            columns = [
                say("repeated.column", name=name, cell=self._cell(tuple(within), cell))
                for name, cell in zip(fit.responses.names[:_MOST_LISTED], cells, strict=False)
            ]
            columns += [say("fields.ellipsis")] * (len(fit.responses) > _MOST_LISTED)
            yield say("repeated.columns"), say("repeated.clauses", parts=columns)
        if numbers := covariates(results.effects.hypotheses):
            yield say("repeated.covariates"), say("repeated.centred", names=numbers)
        if design.formula.right:
            yield say("manova.type"), say(f"manova.sums_{int(results.options.typ)}")
        if empty := [self._cell(term, cell) for term in design.formula.right for cell in fit.layout.empty_cells(term)]:
            yield say("manova.empty_cells"), say("manova.cells", cells=empty)
        if slopes := self._slopes():
            yield say("manova.slope"), say("manova.notes", notes=[*slopes, say("manova.make_factor")])
        yield from set_aside_fact(fit.predictors.set_aside(fit.x))

    def _cell(self, keys: tuple[str, ...], cell: tuple[int, ...]) -> str:
        return TIMES.join(str(self.results.design.levels(key)[code]) for key, code in zip(keys, cell, strict=True))

    def _slopes(self) -> list[Message]:
        label = self.results.design.formula.label
        return [
            say("manova.codes", name=label((key,)), values=codes.n_values, low=codes.lowest, high=codes.highest)
            for key, codes in self.results.coded_slopes.items()
        ]

    def tables(self) -> Tables:
        effects, tabulation, design = self.results.effects, self.results.tabulation, self.results.design
        declared: dict[str, Callable[[], Declared]] = {"anova": tabulation.anova}
        declared |= {"sphericity": tabulation.sphericity} if effects.spherical else {}
        declared["mv_test"] = tabulation.multivariate
        groups, within = effects.profile[len(effects.within.sizes) :], tuple(effects.within.sizes)
        if math.prod(len(design.levels(key)) for key in effects.profile) <= _MOST_CELLS:
            declared["means"] = partial(tabulation.means, groups + within)
        for key in (*effects.fit.between.layout.sizes, *within):
            if 1 < len(design.levels(key)) <= _MOST_LEVELS_COMPARED:
                declared[f"pairwise: {design.formula.label((key,))}"] = partial(tabulation.pairwise, (key,))
        for name, parts in effects.terms.items():
            if len(term := sum(parts, ())) == 2 and 0 < self._pairs(term) <= _MOST_PAIRS_PRINTED:
                declared[f"pairwise: {name}"] = partial(tabulation.pairwise, term[:1], term[1:])
        return {name: partial(_table, declare) for name, declare in declared.items()}

    def _pairs(self, term: Term) -> int:
        """Count the pairs of a term's first factor within the levels of the others; a nest or a slope has none."""
        effects = self.results.effects
        layout = effects.fit.between.layout
        first, *others = (
            0 if key in layout.outer else (layout.sizes | effects.within.sizes).get(key, 0) for key in term
        )
        return math.comb(first, 2) * math.prod(others)

    def _comparisons(self, significant: list[Term]) -> Iterator[Message]:
        effects = self.results.effects
        for term in worth_following(significant, [*effects.fit.between.layout.sizes, *effects.within.sizes]):
            if len(term) <= 2 and 1 < self._pairs(term) <= _MOST_PAIRS_REPORTED:
                pairs = self.results.tabulation.pairwise(term[:1], term[1:]).table.numbers
                yield from pair_sentences(pairs, effects.design.formula.label(term[:1]))

    def sentences(self) -> Iterator[Wording]:
        results, effects = self.results, self.results.effects
        within, between = self._levels(list(effects.within.sizes)), self._levels(list(effects.fit.between.layout.sizes))
        kind, typ = "mixed" if between else "within", "I" * int(results.options.typ)
        responses = first_few([results.design.formula.label(term) for term in results.design.formula.left])
        yield say(
            f"repeated.opening_{kind}", n=results.nobs, responses=responses, within=within, between=between, type=typ
        )
        if numbers := covariates(results.effects.hypotheses):
            yield say("repeated.covariates_reported", count=len(numbers), names=numbers)
        for label, test in effects.sphericity.iterrows():
            if not np.isnan(test["pvalue"]):
                found = "violated" if test["pvalue"] < 0.05 else "held"
                yield say(f"repeated.sphericity_{found}", term=label, w=test["value"], test=test)
        epsilons = effects.sphericity["gg"].dropna()
        if sizes := [say("repeated.epsilon", term=label, size=size) for label, size in epsilons.items()]:
            yield say("repeated.correction_reported", sizes=sizes)
        tests = effects.anova_table("gg")
        for label, test in tests.iterrows():
            if not test["df_num"]:
                yield say("manova.confounded", term=label)
            elif not test["error_ss"]:
                yield say("repeated.no_error_reported", term=label)
            else:
                found = "found" if test["pvalue"] < 0.05 else "absent"
                fields = {"count": 1, "term": label, "test": test, "effect": test["value"]}
                is_product = sum(map(len, effects.terms[str(label)])) > 1
                yield (
                    say(f"manova.interaction_{found}", **fields)
                    if is_product
                    else say(f"manova.effect_{found}", **fields)
                )
        yield from self._comparisons([sum(effects.terms[label], ()) for label in tests.index[tests["pvalue"] < 0.05]])
        yield from self._slopes()

    def left_out(self, design: Design) -> Iterator[Wording]:
        counts = design.counts
        if dropped := counts.length - counts.complete:
            yield say("repeated.dropped_reported", count=dropped, total=counts.length, share=dropped / counts.length)
        if weightless := counts.complete - counts.used:
            yield say("repeated.weightless_reported", count=weightless)

    def measures(self) -> dict[str, float]:
        fit = self.results.solution
        return {"rsquared": float(1 - (fit.residuals**2).sum() / (fit.root**2).sum())}

    def screen(self) -> Iterator[Check]:
        return self._distribution(quickly=True)

    def _distribution(self, quickly: bool = False) -> Iterator[Check]:
        results, fit = self.results, self.results.solution.between
        yield results.homogeneity.check(say("repeated.box_advice"))
        yield from assumptions.distribution(
            results.rows, fit.coding, fit.moments, results.solution.occasions, fit.x, quickly
        )

    def checks(self) -> Iterator[Check]:
        for label, test in self.results.effects.sphericity.iterrows():
            check = check_from_test(f"sphericity: {label}", test, say("repeated.not_spherical"))
            yield (
                check._replace(note=say("repeated.singular", terms=[named(label)])) if np.isnan(check.value) else check
            )
        yield from self._distribution()

    def compared(self) -> Compared:
        return Compared("Coefficients", say("manova.params"), self.results.params)


def _table(declare: Callable[[], Declared]) -> Table:
    return declare().table
