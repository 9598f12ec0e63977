"""What a MANOVA prints."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mvformula.analyses.canonical.printout import multivariate_table
from mvformula.analyses.manova import follow_ups, plots, reported
from mvformula.analyses.manova.remarks import remarks
from mvformula.analyses.manova.results import MANOVAResults
from mvformula.analyses.manova.slopes import EqualSlopes, missing_products
from mvformula.arrays import Foreign
from mvformula.errors import NotApplicableError
from mvformula.formula.terms import Term
from mvformula.framework.printout import Compared, Printout, Tables, set_aside_fact, set_aside_sentence, with_headings
from mvformula.inference.assumptions import collinearity
from mvformula.inference.checks import Check, inapplicable
from mvformula.inference.tests import wilks_tests
from mvformula.locale import Wording, first_few, numerals, say
from mvformula.numerics.canonical import axes_of
from mvformula.output.summary import Fact
from mvformula.output.table import Table, table_of_tests

_MOST_LEVELS_PRINTED, _MOST_CELLS_PRINTED, _MOST_NAMED, _MOST_FOLLOW_UPS = 10, 20, 8, 9


def _with_numbers(table: Table, columns: int) -> Table:
    """Give `Results.tables` only the leading columns, which are the same for one response as for several."""
    return replace(table, bare=table.numbers.iloc[:, :columns])


class MANOVAPrintout(Printout[MANOVAResults]):
    """The summary, report, diagnostics and plots of `manova`."""

    plots = (plots.canonical, plots.means, plots.interaction)

    def __init__(self, results: MANOVAResults) -> None:
        super().__init__(results)
        self.title = say("manova.title", count=len(results.solution.y))
        self.headline = "mv_test" if len(results.solution.y) > 1 else "anova_table"

    def usual_plot(self, options: Mapping[str, Foreign]) -> str:
        return "means" if "response" in options or plots.suits_means(self.results, options.get("term")) else "canonical"

    def facts(self) -> Iterator[Fact]:
        fit = self.results.solution
        yield say("manova.type"), say(f"manova.sums_{int(self.results.options.typ)}")
        yield say("manova.error_df"), numerals.count(fit.yardstick.df)
        for each in remarks(self.results):
            yield each.heading, say("manova.notes", notes=[*each.sentences, *each.advice])
        yield from set_aside_fact(fit.coding.set_aside(fit.kept))

    def tables(self) -> Tables:
        results = self.results
        tables: Tables = {"mv_test": self._multivariate, "univariate_tests": self._univariate}
        if len(results.solution.y) == 1:
            tables["anova_table"] = partial(follow_ups.anova, results.hypotheses, 0)
        tables["box_m"] = lambda: results.homogeneity.table()
        if results.solution.layout.sizes:
            tables["levene"] = self._levene
        if self._has_slopes:
            tables["slopes_test"] = self._slopes
        for term in results.hypotheses.factor_terms:
            label, sizes = results.design.formula.label(term), [results.solution.layout.sizes[key] for key in term]
            if len(term) == 1 and 1 < sizes[0] <= _MOST_LEVELS_PRINTED:
                tables[f"means: {label}"] = partial(self._means, label)
                if sizes[0] > 2:
                    tables[f"pairwise: {label}"] = partial(self._pairwise, label)
            elif reported.is_crossing(results, term) and sizes[0] * sizes[1] <= _MOST_CELLS_PRINTED:
                tables[f"means: {label}"] = partial(self._means, label)
                tables[f"simple_effects: {label}"] = partial(self._simple_effects, term)
        return tables

    @property
    def _has_slopes(self) -> bool:
        return bool(missing_products(self.results.design.formula, self.results.solution.layout))

    def _levene(self) -> Table:
        try:
            return self.results.median_spreads.table(self.results.solution, "median")
        except NotApplicableError:
            return Table(say("manova.levene"), pd.DataFrame(), notes=[inapplicable("", say("manova.rows_needed")).note])

    def _slopes(self) -> Table:
        return self._equal_slopes.table()

    @property
    def _equal_slopes(self) -> EqualSlopes:
        # A file from before this test has no finding.
        with suppress(NotApplicableError):
            return self.results.equal_slopes
        return EqualSlopes(obstacle="no_rows")

    @property
    def _type(self) -> str:
        return "I" * int(self.results.options.typ)

    def _multivariate(self) -> Table:
        tested, count = self.results.hypotheses, len(self.results.solution.y)
        tests = tested.multivariate_tests.assign(eta_squared=np.ravel(self.results.eta_squared))
        table = multivariate_table(
            tests, min(count, max(map(len, tested.roots.values()))), follow_ups.term_notes(tested)
        )
        # With one response, all four tests are the univariate F.
        table = replace(table.with_kinds(eta_squared="bounded"), on_request=count == 1)
        return with_headings(table, {"eta_squared": say("symbols.partial_eta")})

    def _univariate(self) -> Table:
        tests, value = self.results.hypotheses.univariate_tests(), say("symbols.partial_eta")
        table = table_of_tests(
            say("manova.univariate", count=len(self.results.solution.y)),
            tests,
            value,
            follow_ups.term_notes(self.results.hypotheses),
            variables=[0, 1],
        )
        stubs = {"term": say("symbols.term"), "response": say("symbols.response")}
        table = replace(table, on_request=len(self.results.solution.y) == 1)
        return with_headings(table, {**stubs, "statistic": say("symbols.f")})

    @property
    def _only_response(self) -> int | None:
        return 0 if len(self.results.solution.y) == 1 else None

    def _means(self, term: str) -> Table:
        results, is_single = self.results, self._only_response is not None
        # Limits for several responses would not fit across a page.
        table = follow_ups.means(results.hypotheses, results.cells_of(term), 0.95, shows_limits=is_single)[0]
        return _with_numbers(table, 2) if is_single else table

    def _pairwise(self, term: str) -> Table:
        table = follow_ups.pairwise(self.results.hypotheses, self.results.cells_of(term), self._only_response)[0]
        return _with_numbers(table, 6)

    def _simple_effects(self, term: Term) -> Table:
        cells = reported.first_within_second(self.results, term)
        return follow_ups.simple_effects(self.results.hypotheses, cells, self._only_response)[0]

    def sentences(self) -> Iterator[Wording]:
        results, fit, tested = self.results, self.results.solution, self.results.hypotheses
        method = "anova" if tested.factor_terms == tested.terms else "ancova"
        method = method if fit.predictors.has_factor.any() else "regression"
        count, significant = len(fit.y), []
        responses = first_few(list(fit.outcome.names), _MOST_NAMED)
        yield say(f"manova.opening_{method}", count=count, type=self._type, n=results.nobs, responses=responses)
        if method == "ancova" and (covariates := follow_ups.covariates(tested)):
            yield say("manova.covariates", count=len(covariates), names=covariates)
            yield from self._equal_slopes.sentences() if self._has_slopes else ()
        yield from set_aside_sentence(fit.responses.set_aside(fit.outcome.kept))
        tests = tested.multivariate_tests.iloc[::4]
        for (term, root), (_, test) in zip(tested.roots.items(), tests.iterrows(), strict=True):
            label, found = results.design.formula.label(term), "found" if test["pvalue"] < 0.05 else "absent"
            if len(root):
                kind = "interaction" if len(term) > 1 else "effect"
                sizes = {"dimensions": min(len(root), count), "effect": 1 - test["value"]}
                yield say(f"manova.{kind}_{found}", count=count, term=label, test=test, **sizes)
                significant += [term] * (found == "found")
            elif term not in fit.layout.between:
                yield say("manova.confounded", term=label)
        if count == 1:
            yield from reported.comparisons(results, significant)
            yield say("manova.explained", r2=fit.rsquared[0], adjusted=np.ravel(results.rsquared_adj)[0])
        elif 0 < count * len(significant) <= _MOST_FOLLOW_UPS:
            yield from self._follow_ups(list(map(results.design.formula.label, significant)))
        yield from (sentence for each in remarks(results) if each.is_reported for sentence in each.sentences)

    def _follow_ups(self, terms: list[str]) -> Iterator[Wording]:
        tests = self.results.hypotheses.univariate_tests()
        yield say("manova.followed_up")
        for term in terms:
            for response, test in pd.DataFrame(tests.xs(term)).iterrows():
                found = "found" if test["pvalue"] < 0.05 else "absent"
                yield say(f"manova.response_{found}", term=term, response=response, test=test, effect=test["value"])

    def screen(self) -> Iterator[Check]:
        return self._distribution(quickly=True)

    def _distribution(self, quickly: bool = False) -> Iterator[Check]:
        yield self.results.homogeneity.check(say("manova.box_advice"))
        yield from self.results.residual_checks(quickly)

    def measures(self) -> dict[str, float]:
        fit = self.results.solution
        log_wilks = -np.log1p(axes_of(fit.explained, fit.whitening).eigenvalues).sum()
        degrees = fit.hypothesis(fit.yardstick.basis).degrees()
        test = wilks_tests([0], log_wilks, degrees).iloc[0].rename({"value": "wilks"})
        return {str(name): value for name, value in test.items()} | {"rsquared": float(fit.rsquared.mean())}

    def checks(self) -> Iterator[Check]:
        fit = self.results.solution
        yield from self._distribution()
        if fit.layout.sizes:
            try:
                yield self.results.median_spreads.check(fit)
            except NotApplicableError:
                yield inapplicable("levene", say("manova.rows_needed"))
        if self._has_slopes:
            yield self._equal_slopes.check()
        yield collinearity(
            "collinearity", fit.outcome.names, (fit.error**2).sum(axis=0) * (fit.whitening**2).sum(axis=1)
        )

    def compared(self) -> Compared:
        return Compared("Coefficients", say("manova.params"), self.results.solution.coefficients())
