"""What a linear or a quadratic discriminant analysis prints."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from mvformula.analyses.canonical.printout import (
    BY_PAIR,
    BY_VARIABLE,
    canonical_measures,
    canonical_tables,
    dimension_sentences,
    variable_table,
)
from mvformula.analyses.discriminant import plots
from mvformula.analyses.discriminant.casewise import casewise_table
from mvformula.analyses.discriminant.lda import LDAResults
from mvformula.analyses.discriminant.options import LDAOptions
from mvformula.analyses.discriminant.qda import QDAResults
from mvformula.analyses.discriminant.results import ClassifierResults
from mvformula.analyses.discriminant.solution import DiscriminantSolution
from mvformula.arrays import Label
from mvformula.framework.answers import dummied, dummy_facts, dummy_sentences
from mvformula.framework.printout import Compared, Printout, Tables, set_aside_fact, set_aside_sentence, with_headings
from mvformula.framework.weighted import weighted_heading
from mvformula.inference import assumptions
from mvformula.inference.accuracy.measures import Accuracy, Trial
from mvformula.inference.accuracy.roc import roc
from mvformula.inference.checks import Check
from mvformula.inference.validation.folds import scheme_of
from mvformula.locale import Wording, named, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table, table_of_tests

Fit = TypeVar("Fit", bound=ClassifierResults[DiscriminantSolution], covariant=True)

_WILKS, _PARTIAL = say("symbols.wilks"), say("symbols.partial_lambda")


def term_table(results: LDAResults) -> Table:
    """Declare each term's F to remove."""
    table = table_of_tests(say("discriminant.term_tests"), results.term_tests(), _PARTIAL, variables=[0])
    return with_headings(table, {None: say("symbols.term")})


def centroid_table(results: LDAResults) -> Table:
    """Declare the groups' mean scores."""
    return Table(say("discriminant.centroids"), results.centroids)


def _mean_table(results: LDAResults | QDAResults) -> Table:
    notes = [say("discriminant.proportions")] * bool(dummied(results.design, results.solution.coding))
    return variable_table(say("discriminant.means"), results.means.T, "estimate", notes)


def difference_sentence(results: LDAResults) -> Wording:
    """Report Wilks' test."""
    test, dimensions = results.mv_test().iloc[0], len(results.eigenvalues)
    return say(f"discriminant.means_{'differ' if test['pvalue'] < 0.05 else 'agree'}", test=test, dimensions=dimensions)


class ClassifierPrintout(Printout[Fit]):
    """The groups, the hit rates and the confusion tables."""

    @property
    def _prefix(self) -> str:
        """Names the summary's validation in labels."""
        return "loo" if self.results.held_out.folds == "loo" else "cv"

    @property
    def _priors(self) -> str:
        return priors if isinstance(priors := self.results.options.priors, str) else "given"

    @property
    def _lost_groups(self) -> list[Label]:
        return list(self.results.design.lost_levels.get(self.results.solution.outcome.key, ()))

    def facts(self) -> Iterator[Fact]:
        results, rule, held = self.results, self.results.solution, self.results.held_out
        groups = say(f"discriminant.priors_{self._priors}", groups=len(rule.outcome.levels))
        if lost := self._lost_groups:
            groups = say("discriminant.lost_groups", groups=groups, lost=lost)
        yield say("discriminant.groups"), groups
        if held.obstacle:
            where = "dask" if held.obstacle == "dask" else "fit"
            rate = say(f"discriminant.unvalidated_{where}", apparent=results.hit_rate)
            yield say("discriminant.hit_rate"), rate
            yield say("discriminant.not_validated"), results.held_out_obstacle
        else:
            rates = {"apparent": results.hit_rate, "validated": held.hit_rate, "scheme": scheme_of(held.folds)}
            yield say("discriminant.hit_rate"), say("discriminant.both_rates", **rates)
        if held.keeps_transforms:
            yield say("discriminant.transforms"), say("discriminant.kept_transforms")
        yield from set_aside_fact(rule.coding.set_aside(rule.kept))

    def _sizes(self) -> dict[str, object]:
        """Return the fields of a report's first sentence."""
        rule, levels = self.results.solution, self.results.solution.outcome.levels
        return {"n": self.results.nobs, "count": len(rule.keys), "groups": len(levels), "name": levels.name}

    def _left_out(self) -> Iterator[Wording]:
        rule = self.results.solution
        if lost := self._lost_groups:
            yield say("discriminant.lost_reported", lost=lost)
        yield from set_aside_sentence(rule.coding.set_aside(rule.kept))

    def _accuracy(self) -> Iterator[Wording]:
        results, held = self.results, self.results.held_out
        priors = (say("discriminant.prior_of", group=group, prior=prior) for group, prior in results.priors.items())
        yield say(f"discriminant.reported_priors_{self._priors}", priors=priors)
        rates = {"apparent": results.hit_rate, "validated": held.hit_rate}
        if held.obstacle:
            yield say("discriminant.classified", apparent=results.hit_rate)
        elif held.folds == "loo":
            yield say("discriminant.classified_loo", **rates)
        else:
            yield say("discriminant.classified_folds", folds=held.folds, **rates)
        if held.keeps_transforms:
            yield say("discriminant.kept_transforms")
        yield say("discriminant.chance", majority=results.shares.max())
        if accuracy := self._of_two_groups():
            yield from accuracy.sentences(held.area)

    def _of_two_groups(self) -> Accuracy | None:
        """Return the held-out accuracy, if there are two groups."""
        held, levels = self.results.held_out, self.results.solution.outcome.levels
        if not held.classified or len(levels) > 2:
            return None
        return Accuracy(
            held.classified, Trial(levels, self.results.design.glossary, scheme_of(held.folds), is_pooled=True)
        )

    def _group_table(self) -> Table:
        results = self.results
        frame = pd.concat([results.counts, results.shares, results.priors], axis=1)
        headings = {
            "n": say("symbols.n"),
            "share": weighted_heading(results.design, say("symbols.percent")),
            "prior": say("discriminant.prior"),
        }
        kinds: dict[str, Kind] = {"n": "count", "share": "percent", "prior": "bounded"}
        return Table(say("discriminant.sizes"), frame, kinds, headings=headings)

    def tables(self) -> Tables:
        results, held, levels = self.results, self.results.held_out, self.results.solution.outcome.levels
        tables: Tables = {
            "box_m": lambda: results.homogeneity.table(),
            "confusion": lambda: results.classified.table(say("validation.apparent"), levels),
        }
        if held.classified:
            tables[f"confusion_{self._prefix}"] = partial(held.classified.table, scheme_of(held.folds), levels)
        if accuracy := self._of_two_groups():
            tables["accuracy"] = partial(accuracy.short_table, held.area)
        if results.rows.are_present:
            tables["casewise"] = partial(casewise_table, results.solution, results.rows)
        return tables

    def measures(self) -> dict[str, float]:
        return {"hit_rate": self.results.hit_rate, f"{self._prefix}_hit_rate": self.results.held_out.hit_rate}

    def _smallest_group(self) -> Check:
        counts, p = self.results.counts, len(self.results.solution.kept)
        few, note = bool(counts.min() <= p), say("discriminant.small_group", group=counts.idxmin(), predictors=p)
        return Check("smallest_group", counts.min(), flagged=few, note=note if few else "")

    def checks(self) -> Iterator[Check]:
        yield self._smallest_group()
        majority, held = self.results.shares.max(), self.results.held_out
        note = say("discriminant.baselines", apparent=self.results.hit_rate, majority=majority)
        if held.obstacle:
            note = say("discriminant.baselines_only", baselines=note, obstacle=self.results.held_out_obstacle)
        yield Check(f"{self._prefix}_hit_rate", held.hit_rate, flagged=bool(held.hit_rate <= majority), note=note)


class LDAPrintout(ClassifierPrintout[LDAResults]):
    """The summary, report, diagnostics and plots of `lda`."""

    title = say("discriminant.linear")
    headline = "eigenvalues"
    plots = (plots.space, plots.histogram, plots.territories, plots.structure, roc)

    def facts(self) -> Iterator[Fact]:
        yield from super().facts()
        yield from dummy_facts(self.results.design, self.results.solution.coding)
        rule, options = self.results.solution, self.results.options
        if rule.selection:
            by = self.results.selector
            limits = {**self._thresholds(), "tolerance": by.tolerance, "forced": len(by.forced)}
            how = say(f"discriminant.select_{'forced' if by.forced else 'free'}", **limits)
            yield say("discriminant.selection"), how
            yield say("discriminant.caution"), say("discriminant.optimistic")
        if rule.shrinkage:
            kind = "auto" if isinstance(options, LDAOptions) and options.shrinkage == "auto" else "given"
            yield say("discriminant.shrinkage"), say(f"discriminant.amount_{kind}", amount=rule.shrinkage)
        yield say("discriminant.scaling"), say(f"discriminant.variance_{'shrunk' if rule.shrinkage else 'pooled'}")

    def tables(self) -> Tables:
        results, rule = self.results, self.results.solution
        tables: Tables = {
            "groups": self._group_table,
            "means": lambda: _mean_table(results),
            "univariate_tests": self._univariate,
        }
        if rule.selection:
            tables |= {"steps": self._steps, "step_details": self._last_step}
        tables |= canonical_tables(results)
        if not rule.shrinkage:
            tables["term_tests"] = lambda: term_table(results)
        if not rule.shrinkage and len(rule.offsets) > 2:
            tables["pairwise_distances"] = self._distances
        tables |= {
            "coef": self._coef,
            "std_coef": lambda: variable_table(say("discriminant.std_coef"), results.std_coef, "number"),
            "structure": lambda: variable_table(say("discriminant.structure"), results.structure, "loading"),
            "centroids": lambda: centroid_table(results),
        }
        if len(rule.offsets) == 2:
            tables["pairwise_function"] = self._two_group_function
        return tables | {"classification_functions": self._fishers_functions} | super().tables()

    def _thresholds(self) -> dict[str, object]:
        by = self.results.selector
        return {"on": say("symbols.p" if by.by_p else "symbols.f"), "enter": by.enter, "remove": by.remove}

    def _univariate(self) -> Table:
        title, tests = say("discriminant.univariate_tests"), self.results.univariate_tests()
        return with_headings(table_of_tests(title, tests, _WILKS, variables=[0]), BY_VARIABLE)

    def _steps(self) -> Table:
        frame = self.results.steps.set_index(["action", "term"], append=True).rename(columns={"wilks": "value"})
        actions = {(1, action): say(f"discriminant.action_{action}") for action in ("entered", "removed")}
        table = table_of_tests(say("discriminant.steps"), frame, _WILKS, [say("discriminant.steps_note")], actions, [2])
        stubs = {"step": say("discriminant.step"), "action": say("discriminant.action"), "term": say("symbols.term")}
        return with_headings(table, stubs)

    def _last_step(self) -> Table:
        details, notes = self.results.step_details, [say("discriminant.last_step_note")]
        last = pd.DataFrame(details.xs(details.index[-1][0]))
        table = table_of_tests(say("discriminant.last_step"), last, _PARTIAL, notes)
        headings = {
            "step": say("discriminant.step"),
            "term": say("symbols.term"),
            "in_model": say("discriminant.in_model"),
            "tolerance": say("discriminant.tolerance"),
        }
        table = with_headings(table.with_kinds(in_model="flag", tolerance="bounded"), headings)
        # The whole has the steps before the terms, so the terms are named by their titles.
        return replace(table, whole=lambda: details, row_titles={term: named(term) for term in last.index})

    def _distances(self) -> Table:
        title, value = say("discriminant.distances"), say("discriminant.squared_distance")
        table = table_of_tests(title, self.results.pairwise_distances(), value, size="number")
        return with_headings(replace(table, notes=[say("discriminant.unadjusted")]), BY_PAIR)

    def _equation(self, title: Wording, frame: pd.DataFrame, *notes: Wording) -> Table:
        """Declare the coefficients of the variables as they stand, and then an intercept."""
        rule = self.results.solution
        sizes = np.hypot(rule.mean, rule.moments.sd(0)[rule.columns])
        return replace(variable_table(title, frame, "coefficient", notes, [*sizes, 1]), footer_rows=1)

    def _coef(self) -> Table:
        frame = pd.concat([self.results.coef, self.results.intercept.to_frame().T])
        return self._equation(say("discriminant.coef"), frame)

    def _two_group_function(self) -> Table:
        frame, (a, b) = self.results.pairwise_function(), self.results.solution.outcome.levels
        table = self._equation(say("discriminant.two_groups"), frame, say("discriminant.two_groups_note", a=a, b=b))
        headings = {name: say(f"discriminant.column_{name}") for name in frame.columns}
        # Under shrinkage there are no tests.
        hidden = dict.fromkeys(["statistic", "pvalue"] if self.results.shrinkage else [])
        return with_headings(replace(table, kinds={"coef": "coefficient", "pvalue": "pvalue"}), {**headings, **hidden})

    def _fishers_functions(self) -> Table:
        frame = self.results.classification_functions
        return self._equation(say("discriminant.fisher"), frame, say("discriminant.fisher_note"))

    def sentences(self) -> Iterator[Wording]:
        results = self.results
        if results.solution.selection:
            candidates = len(results.design.formula.right)
            yield say("discriminant.opening_stepwise", **self._sizes())
            yield say("discriminant.selected", count=candidates, terms=results.selected, **self._thresholds())
        else:
            yield say("discriminant.opening_linear", **self._sizes())
        yield from dummy_sentences(self.results.design, self.results.solution.coding)
        yield from self._left_out()
        if results.shrinkage:
            yield say("discriminant.shrunk_by", amount=results.shrinkage)
        else:
            yield difference_sentence(results)
        r, share = results.cancorr, results.proportion.fillna(0).iloc[0]
        first = say("discriminant.first", count=len(r), name=r.index[0], r=r.iloc[0], share=share)
        yield from dimension_sentences(results, first)
        yield from self._accuracy()

    def screen(self) -> Iterator[Check]:
        return self._distribution(quickly=True)

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        yield from super().caveats(flagged)
        # Shrinkage is the remedy for both.
        if self.results.shrinkage:
            return
        if (check := self._collinearity()).flagged:
            yield say("checks.collinear_reported", vif=check.value)
        if (check := self._smallest_group()).flagged:
            yield say("discriminant.small_group_reported", group=self.results.counts.idxmin(), n=check.value)

    def measures(self) -> dict[str, float]:
        return canonical_measures(self.results) | super().measures()

    def checks(self) -> Iterator[Check]:
        yield from self._distribution()
        if not self.results.shrinkage:
            yield self._collinearity()
        yield from super().checks()

    def _distribution(self, quickly: bool = False) -> Iterator[Check]:
        rule, dummies = self.results.solution, self.results.solution.outcome.dummies
        yield self.results.homogeneity.check(say("discriminant.consider_qda"))
        yield from assumptions.distribution(
            self.results.rows, dummies + rule.coding, rule.moments, rule.columns, np.arange(len(dummies)), quickly
        )

    def _collinearity(self) -> Check:
        rule = self.results.solution
        inflation = rule.within_sd**2 * (rule.whitening**2).sum(axis=1)
        return assumptions.collinearity("collinearity", rule.variables, inflation)

    def compared(self) -> Compared:
        heading = say("discriminant.std_coef")
        return Compared("Standardised coefficients", heading, self.results.std_coef, self.results.centroids, "rank")


class QDAPrintout(ClassifierPrintout[QDAResults]):
    """The summary, report, diagnostics and plots of `qda`."""

    title = say("discriminant.quadratic")
    headline = "confusion"
    plots = (plots.space, plots.histogram, plots.territories, roc)

    def facts(self) -> Iterator[Fact]:
        yield from super().facts()
        yield from dummy_facts(self.results.design, self.results.solution.coding)
        yield say("discriminant.covariances"), say("discriminant.own_covariances")

    def tables(self) -> Tables:
        return {
            "groups": self._group_table,
            "means": lambda: _mean_table(self.results),
            "sds": self._spreads,
            **super().tables(),
        }

    def _spreads(self) -> Table:
        rule, titles = self.results.solution, {"Log determinant": say("discriminant.log_determinant")}
        values = np.vstack([np.linalg.norm(np.linalg.inv(rule.whitenings), axis=1).T, rule.log_determinants])
        frame = pd.DataFrame(values, [*rule.variables, *titles], rule.outcome.names)
        table = variable_table(say("discriminant.sds"), frame, "estimate", [say("discriminant.sds_note")])
        return replace(table, row_titles=titles, footer_rows=1)

    def sentences(self) -> Iterator[Wording]:
        test = self.results.tests.iloc[1]
        yield say("discriminant.opening_quadratic", **self._sizes())
        yield from dummy_sentences(self.results.design, self.results.solution.coding)
        yield from self._left_out()
        yield say(f"discriminant.matrices_{'differ' if test['pvalue'] < 0.05 else 'agree'}", m=test["value"], test=test)
        yield from self._accuracy()

    def screen(self) -> Iterator[Check]:
        return self._distributions(quickly=True)

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        def groups_with(*checks: str) -> list[Wording]:
            levels = self.results.solution.outcome.levels
            found = [level for level in levels if any(f"{check}: {level}" in flagged.index for check in checks)]
            return [say("fields.level", level=level) for level in found]

        if groups := groups_with("skewness", "kurtosis"):
            yield say("discriminant.not_normal_in", count=len(groups), groups=groups)
        if groups := groups_with("outliers"):
            yield say("discriminant.outliers_in", count=len(groups), groups=groups)

    def checks(self) -> Iterator[Check]:
        test = self.results.tests.iloc[1]
        alike = bool(test["pvalue"] >= 0.05)
        yield Check("box_m", *test)._replace(flagged=alike, note=say("discriminant.consider_lda") if alike else "")
        yield from self._distributions()
        yield from super().checks()

    def _distributions(self, quickly: bool = False) -> Iterator[Check]:
        rows, rule = self.results.rows, self.results.solution
        for code, moments in enumerate(rule.moments):
            own = rows.on(rows.sample.where(rule.outcome.key, code)) if rows.are_present else rows
            for check in assumptions.distribution(own, rule.coding, moments, rule.kept, rule.kept[:0], quickly):
                yield check._replace(check=f"{check.check}: {rule.outcome.levels[code]}")

    def compared(self) -> Compared:
        return Compared("Mean in", say("discriminant.means"), self.results.means.T, by_group=True)
