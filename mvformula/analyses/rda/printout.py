"""What a redundancy analysis prints."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mvformula.analyses.canonical.printout import variable_table
from mvformula.analyses.distance.amounts import transform_title
from mvformula.analyses.rda import plots
from mvformula.analyses.rda.hypotheses import term_inflation
from mvformula.analyses.rda.results import Kind, RDAResults
from mvformula.design.coding import Coding
from mvformula.framework.answers import dummy_facts
from mvformula.framework.printout import Compared, Printout, Tables, set_aside_fact, set_aside_sentence
from mvformula.inference import assumptions
from mvformula.inference.checks import Check
from mvformula.inference.resampling.strata import STRATA
from mvformula.inference.resampling.wording import is_significant, tally_notes, tally_sentence
from mvformula.locale import Wording, first_few, named, say
from mvformula.output import cells
from mvformula.output.summary import Fact
from mvformula.output.table import Table

_MOST_AXES_PRINTED, _MOST_TERMS_REPORTED = 4, 8
_FEWEST_ROWS_PER_COLUMN = 3
_MANY_ZEROS = _DOMINANT = 0.5


def _labels(coding: Coding) -> list[Wording]:
    return first_few(list(dict.fromkeys(piece.label for piece in coding.pieces)))


class RDAPrintout(Printout[RDAResults]):
    """The summary, report, diagnostics and plots of `rda`."""

    title = say("rda.title")
    headline = "partition"
    plots = (plots.triplot, plots.scree, plots.loadings)
    by_shuffles = True

    @property
    def _set_aside(self) -> list[str]:
        fit = self.results.solution
        return fit.columns.needed_for("x").set_aside(fit.factor.kept)

    def facts(self) -> Iterator[Fact]:
        results, fit, options = self.results, self.results.solution, self.results.options
        yield say("rda.responses"), say("rda.scaled" if fit.is_scaled else "rda.centred", count=len(fit.columns.y))
        if options.transform:
            yield say("rda.transform"), transform_title(options.transform)
        if len(constant := fit.outcome.names[fit.multipliers == 0]):
            yield say("rda.constant"), say("rda.constant_names", names=first_few(list(constant)))
        if covariates := _labels(fit.columns.covariates):
            yield say("cancorr.partial"), say("cancorr.partial_df", covariates=covariates, df=len(fit.covariates))
        if options.strata:
            yield say("rda.strata"), say("rda.strata_given") if options.strata == STRATA else named(options.strata)
        yield from dummy_facts(results.design, fit.columns.coding)
        yield from set_aside_fact(self._set_aside)
        if np.isnan(results.rsquared_adj):
            yield say("rda.explained"), say("rda.fit", rsquared=results.rsquared)
        else:
            yield (
                say("rda.explained"),
                say("rda.fit_adjusted", rsquared=results.rsquared, adjusted=results.rsquared_adj),
            )

    def tables(self) -> Tables:
        kinds: dict[str, Kind] = {"tests": "model", "term_tests": "terms", "axis_tests": "axes"}
        tables: Tables = {"partition": self._partition, "eigenvalues": self._eigenvalues}
        tables |= {name: partial(self._tests, kind) for name, kind in kinds.items()}
        tables |= {"loadings": self._loadings, "arrows": self._arrows}
        return tables | ({"centroids": self._centroids} if self.results.solution.columns.x.has_factor.any() else {})

    def _tests(self, kind: Kind) -> Table:
        return self.results.tested(kind)[0]

    def _partition(self) -> Table:
        frame = self.results.partition
        frame = frame if len(self.results.solution.covariates) else frame.iloc[1:]
        kinds: dict[str, cells.Kind] = {"variance": "estimate", "proportion": "percent", "df": "df"}
        headings = {None: say("rda.source"), "df": say("output.df")}
        headings |= {"variance": say("rda.variance"), "proportion": say("rda.of_total")}
        return Table(
            say("rda.partition"), frame, kinds, (), headings, {name: say(f"rda.part_{name}") for name in frame.index}
        )

    def _eigenvalues(self) -> Table:
        values = self.results.eigenvalues
        share = values / self.results.solution.partition.sum()
        columns = {"proportion": share, "cumulative": share.cumsum(), "of_constrained": values / values.sum()}
        kinds: dict[str, cells.Kind] = {"eigenvalue": "estimate", **dict.fromkeys(columns, "percent")}
        headings = {name: say(f"canonical.column_{name}") for name in ("eigenvalue", "cumulative")}
        others = {None: say("rda.axis"), "proportion": say("rda.of_total"), "of_constrained": say("rda.of_constrained")}
        return Table(say("rda.eigenvalues"), values.to_frame().assign(**columns), kinds, (), {**headings, **others})

    def _first_axes(self, table: Table) -> Table:
        whole = table.frame
        return replace(table.cut(None, _MOST_AXES_PRINTED), whole=lambda: whole)

    def _loadings(self) -> Table:
        frame, notes = self.results.loadings, [say("rda.loadings_note")]
        return self._first_axes(variable_table(say("rda.loadings"), frame, "loading", notes))

    def _arrows(self) -> Table:
        return self._first_axes(variable_table(say("rda.arrows"), self.results.arrows, "bounded"))

    def _centroids(self) -> Table:
        headings = {"variable": say("symbols.variable"), "level": say("symbols.category")}
        frame = self.results.centroids
        return self._first_axes(Table(say("rda.centroids"), frame, "estimate", (), headings, variables=[0]))

    def sentences(self) -> Iterator[Wording]:
        results, fit, options = self.results, self.results.solution, self.results.options
        covariates = _labels(fit.columns.covariates)
        fields = {"n": results.nobs, "count": len(fit.columns.y), "right": _labels(fit.columns.x)}
        yield (
            say("rda.opening_partial", covariates=covariates, **fields) if covariates else say("rda.opening", **fields)
        )
        if options.transform:
            yield say("rda.transformed", transform=transform_title(options.transform))
        if fit.is_scaled:
            yield say("rda.standardised")
        yield from set_aside_sentence(self._set_aside)
        if covariates:
            yield say("rda.conditioned_reported", share=fit.partition[0] / fit.partition.sum())
        if np.isnan(results.rsquared_adj):
            yield say("rda.share", share=results.rsquared)
        else:
            yield say("rda.share_adjusted", share=results.rsquared, adjusted=results.rsquared_adj)
        yield from self._test_sentences()
        for name, share in (results.eigenvalues[: 2 * (len(fit.eigenvalues) > 1)] / fit.partition.sum()).items():
            yield say("rda.axis_share", name=name, share=share)

    def _test_sentences(self) -> Iterator[Wording]:
        results, strata = self.results, self.results.options.strata
        if not (tally := results.shuffled_model.tally):
            yield say("rda.not_tested" if results.solution.df_resid else "rda.saturated_reported")
            return
        yield tally_sentence(tally)
        if strata:
            yield say("rda.within_given") if strata == STRATA else say("rda.within", strata=strata)
        if results.shuffled_model.are_fixed[0]:
            yield say("rda.model_fixed")
            return
        test = results.tests.iloc[0]
        if np.isinf(test["statistic"]):
            yield say("rda.perfect", p=test["pvalue"])
            return
        yield say("rda.model_found" if is_significant(test["pvalue"]) else "rda.model_absent", test=test)
        yield from tally_notes(tally)
        terms, found = results.tested("terms")
        if 1 < len(terms.frame) <= _MOST_TERMS_REPORTED and found.tally:
            for is_fixed, (term, test) in zip(found.are_fixed, terms.frame.iterrows(), strict=True):
                verdict = "found" if is_significant(test["pvalue"]) else "absent"
                if is_fixed or np.isnan(test["pvalue"]):
                    yield say("rda.term_untested", term=term)
                else:
                    yield say(f"rda.term_verdict_{verdict}", term=term, share=test["value"], test=test)
        pvalues = results.shuffled_axes.pvalues
        if len(pvalues) > 1 and results.shuffled_axes.tally:
            kept = sum(map(is_significant, pvalues))
            yield (
                say("rda.axes_kept", count=kept, total=len(pvalues))
                if kept
                else say("rda.axes_none", total=len(pvalues))
            )

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        if (check := self._collinearity()).flagged:
            yield say("rda.collinear", vif=check.value)

    def measures(self) -> dict[str, float]:
        results = self.results
        fit = {"ndim": len(results.eigenvalues), "rsquared": results.rsquared, "rsquared_adj": results.rsquared_adj}
        return fit | {str(name): value for name, value in results.tests.iloc[0].drop("value").items()}

    def checks(self) -> Iterator[Check]:
        results, fit = self.results, self.results.solution
        yield self._collinearity()
        ratio = results.effective_nobs / len(fit.factor.kept)
        is_few = ratio < _FEWEST_ROWS_PER_COLUMN or not fit.df_resid
        yield Check("rows_per_predictor", ratio, flagged=is_few, note=say("rda.few_rows") if is_few else "")
        shares = (fit.root**2).sum(axis=0) / fit.partition.sum()
        dominates = shares.max() > _DOMINANT and np.count_nonzero(shares) > 2 and not fit.is_scaled
        note = say("rda.dominant", name=fit.outcome.names[shares.argmax()]) if dominates else ""
        yield Check("largest_response", shares.max(), flagged=bool(dominates), note=note)
        if results.options.transform in (None, "log1p", "sqrt", "presence") and not np.isnan(results.zero_share):
            is_sparse = results.zero_share > _MANY_ZEROS
            yield Check("zeros", results.zero_share, flagged=is_sparse, note=say("rda.zeros") if is_sparse else "")
        yield from assumptions.tied_axes(results.eigenvalues, range(2))

    def _collinearity(self) -> Check:
        vif = term_inflation(self.results.solution, self.results.design.formula)
        return assumptions.collinearity("collinearity", vif.index, vif.to_numpy())

    def compared(self) -> Compared:
        loadings = self.results.loadings
        return Compared("Loadings", say("rda.loadings"), loadings, loadings)
