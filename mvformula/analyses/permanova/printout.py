"""What a PERMANOVA prints."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from mvformula.analyses.manova.follow_ups import squares_kind
from mvformula.analyses.permanova import plots
from mvformula.analyses.permanova.results import PERMANOVAResults
from mvformula.arrays import Floats, Foreign
from mvformula.formula.terms import Term
from mvformula.framework.printout import Printout, Tables, set_aside_fact, with_headings
from mvformula.inference.checks import Check, inapplicable
from mvformula.inference.resampling.strata import STRATA
from mvformula.inference.resampling.wording import is_significant, tally_notes, tally_phrase, tally_sentence
from mvformula.inference.tests import holm
from mvformula.locale import Wording, first_few, named, say
from mvformula.output.summary import Fact
from mvformula.output.table import Table, table_of_tests


class PERMANOVAPrintout(Printout[PERMANOVAResults]):
    """The summary, report, diagnostics and plots of `permanova`."""

    title, headline = say("permanova.title"), "anova_table"
    plots = (plots.map, plots.dispersion, plots.explained)

    def usual_plot(self, options: Mapping[str, Foreign]) -> str:
        return "map" if self.results.rows.are_present or options else "explained"

    def _label(self, term: Term) -> str:
        return self.results.design.formula.label(term)

    def facts(self) -> Iterator[Fact]:
        results, right = self.results, self.results.solution.right
        *_, metric = results.origin.facts()
        yield metric
        yield say("manova.type"), say(f"manova.sums_{int(results.options.typ)}")
        tally, strata = tally_phrase(results.solution.tally), results.options.strata
        if strata is not None:
            within = say("permanova.within", permutations=tally, name=str(strata))
            tally = say("permanova.within_given", permutations=tally) if strata == STRATA else within
        yield say("shuffles.label"), tally
        for key, codes in results.slopes_of_codes.items():
            span = {"values": codes.n_values, "low": codes.lowest, "high": codes.highest}
            notes = [say("manova.codes", name=self._label((key,)), **span), say("manova.make_factor")]
            yield say("manova.slope"), say("manova.notes", notes=notes)
        yield from set_aside_fact(right.predictors.set_aside(right.kept))

    def tables(self) -> Tables:
        tables: Tables = {"anova_table": self._anova}
        if factors := self.results.tested_factors:
            tables["dispersion"] = self._dispersion
        for term in factors:
            if term in self.results.listed_terms:
                tables[f"spread: {self._label(term)}"] = partial(self._spread, self._label(term))
            if self._has_pairs(term):
                tables[f"pairwise: {self._label(term)}"] = partial(self._pairwise, self._label(term))
        return tables

    def _has_pairs(self, term: Term) -> bool:
        return term in self.results.paired_terms and self.results.solution.right.layout.sizes[term[0]] > 2

    def _terms(self) -> Iterator[tuple[Term, pd.Series, bool]]:
        """Yield each term but the strata with its test, and whether the strata leave it none."""
        results = self.results
        tests = (test for _, test in results.tests.iterrows())
        terms = zip(results.hypotheses.terms, tests, results.solution.is_stuck.tolist(), strict=True)
        return ((term, test, is_stuck) for term, test, is_stuck in terms if not (is_stuck and self._is_strata(term)))

    def _untested(self) -> Iterator[Wording]:
        formula, layout = self.results.design.formula, self.results.solution.right.layout
        for each in layout.subjects:
            yield from (each.obstacle(formula), say("permanova.average_subjects"))
        for term, test, is_stuck in self._terms():
            if test["df_num"] and is_stuck:
                yield say("permanova.stuck_note", term=self._label(term))
            elif not test["df_num"] and term not in layout.between:
                yield say("manova.untested_redundant", terms=[named(self._label(term))])

    def _method(self) -> Iterator[Wording]:
        """Say what was shuffled, where that was not the rows themselves."""
        if len(self.results.tests) > 1:
            is_free = self.results.options.strata is None
            yield say("permanova.residuals_shuffled" if is_free else "permanova.residuals_shuffled_within")

    def _is_strata(self, term: Term) -> bool:
        results = self.results
        is_factor = len(term) == 1 and term in results.hypotheses.factor_terms
        return is_factor and str(results.options.strata) in results.design.formula.variables[term[0]].inputs

    def _anova(self) -> Table:
        results, frame = self.results, self.results.anova_table()
        frame.loc[frame.index[:-2][results.solution.is_stuck], "pvalue"] = np.nan
        notes = [*self._untested(), *tally_notes(results.solution.tally), *self._method()]
        if results.options.strata is not None and not any(map(self._is_strata, results.hypotheses.terms)):
            notes.append(say("permanova.strata_in_residual"))
        notes += [say("permanova.no_sum")] * (len(frame) > 3 and not np.isclose(frame["rsquared"].iloc[:-1].sum(), 1))
        notes += [say("permanova.negative")] * bool((frame["ss"] < 0).any())
        headings = {"term": say("manova.source"), "df": say("output.df"), "ss": say("manova.ss")}
        headings |= {"rsquared": say("symbols.rsquared"), "statistic": say("permanova.f"), "pvalue": say("symbols.p")}
        return Table(
            say("permanova.table"),
            frame,
            {
                "df": "df",
                "ss": squares_kind([results.solution.total / results.nobs]),
                "rsquared": "bounded",
                "pvalue": "pvalue",
            },
            notes,
            headings,
            dict(zip(frame.index[-2:], [say("permanova.residual"), say("permanova.total")], strict=True)),
            footer_rows=2,
            variables=[0],
        )

    def _dispersion(self) -> Table:
        tests = self.results.dispersions
        notes = [say("permanova.dispersion_note")]
        notes += [
            say("permanova.spread_differs", term=term) for term, p in tests["pvalue"].items() if is_significant(p)
        ]
        notes += [say("permanova.no_dispersion_note", term=term) for term in tests.index[tests["pvalue"].isna()]]
        table = table_of_tests(say("permanova.dispersion"), tests, say("manova.levene_size"), notes, variables=[0])
        return with_headings(table, {"term": say("symbols.term")})

    def _spread(self, term: str) -> Table:
        headings = {"group": say("symbols.group"), "n": say("symbols.n"), "distance": say("permanova.mean_distance")}
        frame = self.results.spreads[term].copy()
        return Table(say("permanova.spread", term=term), frame, {"n": "count", "distance": "estimate"}, (), headings)

    def _pairwise(self, term: str) -> Table:
        notes = [say("permanova.pairs_note"), say("multiplicity.by_holm")]
        notes += [say("permanova.pairs_too_small")] * (not all(map(is_significant, self._best_adjusted(term))))
        tests = self.results.comparisons[term].drop(columns=["ss", "smallest_pvalue"])
        table = table_of_tests(say("manova.pairwise", term=term), tests, say("symbols.rsquared"), notes)
        stubs = {"a": say("symbols.group"), "b": say("symbols.other_group")}
        return with_headings(table, {**stubs, "statistic": say("permanova.f")})

    def _best_adjusted(self, term: str) -> Floats:
        """Return the adjusted p-values that the pairs would get if no shuffle reached any of them."""
        return holm(self.results.comparisons[term]["smallest_pvalue"].to_numpy())

    def sentences(self) -> Iterator[Wording]:
        results, strata = self.results, self.results.options.strata
        terms = first_few(list(results.tests.index), 8)
        yield say("permanova.opening", type="I" * int(results.options.typ), n=results.nobs, terms=terms)
        yield from results.origin.sentences()
        yield tally_sentence(results.solution.tally)
        if strata is not None:
            yield (
                say("permanova.strata_given")
                if strata == STRATA
                else say("permanova.strata_reported", name=str(strata))
            )
        yield from self._method()
        for term, test, is_stuck in self._terms():
            label, is_found = self._label(term), is_significant(test["pvalue"])
            if np.isnan(test["pvalue"]):
                yield say("manova.confounded", term=label)
            elif is_stuck:
                yield say("permanova.stuck", term=label)
            else:
                kind, found = "interaction" if len(term) > 1 else "effect", "found" if is_found else "absent"
                yield say(f"permanova.term_{kind}_{found}", term=label, test=test, effect=test["value"])
                yield from self._dispersion_sentence(label, is_found) if term in results.tested_factors else ()
                yield from self._pairs_sentence(label) if is_found and self._has_pairs(term) else ()

    def _dispersion_sentence(self, term: str, is_found: bool) -> Iterator[Wording]:
        test = self.results.dispersions.loc[[term]].iloc[0]
        if not np.isnan(test["pvalue"]):
            verdict = "alike" if not is_significant(test["pvalue"]) else "confounds" if is_found else "differs"
            yield say(f"permanova.dispersion_{verdict}", term=term, test=test)

    def _pairs_sentence(self, term: str) -> Iterator[Wording]:
        pvalues = self.results.comparisons[term]["adjusted_pvalue"]
        pairs = zip(pvalues.index.tolist(), pvalues, strict=True)
        found = [say("permanova.pair", a=str(a), b=str(b), p=p) for (a, b), p in pairs if is_significant(p)]
        if found or any(map(is_significant, self._best_adjusted(term))):
            yield say("permanova.pairs_found", pairs=found) if found else say("permanova.pairs_absent")

    def measures(self) -> dict[str, float]:
        fit, df = self.results.solution, self.results.tests["df_denom"].iloc[0]
        unexplained = fit.residual / fit.total
        return {
            "rsquared": 1 - unexplained,
            "rsquared_adj": 1 - unexplained * (self.results.nobs - 1) / df,
        }

    def checks(self) -> Iterator[Check]:
        for term, test in self.results.dispersions.iterrows():
            name, warning = f"dispersion: {term}", say("permanova.spread_differs", term=term)
            differs = is_significant(test["pvalue"])
            check = Check(name, *test.iloc[:5])._replace(flagged=differs, note=warning if differs else "")
            yield inapplicable(name, say("permanova.no_spread")) if np.isnan(test["pvalue"]) else check
        notes = [*self._untested(), *tally_notes(tally := self.results.solution.tally)]
        yield Check("permutations", tally.used, flagged=bool(notes), note=say("manova.notes", notes=notes))
