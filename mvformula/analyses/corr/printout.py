"""What `corr` prints."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mvformula.analyses.corr import latent_notes, plots
from mvformula.analyses.corr.inference import MOST_EM_VARIABLES
from mvformula.analyses.corr.results import CorrResults
from mvformula.analyses.corr.solution import KINDS
from mvformula.analyses.corr.triangle import triangle
from mvformula.framework import answers, estimation_notes
from mvformula.framework.printout import Printout, Tables
from mvformula.inference.checks import Check
from mvformula.locale import Wording, first_few, numerals, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table

_MOST_PAIRS_LISTED, _STRONGEST_LISTED, _MOST_REPORTED, _STRONGEST_REPORTED = 2_000, 30, 6, 3
_FEWEST_CASES, _REDUNDANT = 10, 0.95


class CorrPrintout(Printout[CorrResults]):
    """The summary, report, diagnostics and plots of `corr`."""

    title = say("corr.title")
    headline = "matrix"
    plots = (plots.heatmap, plots.intervals)

    def facts(self) -> Iterator[Fact]:
        results, fit = self.results, self.results.solution
        yield say("corr.method"), say(f"corr.method_{fit.method}")
        yield from latent_notes.facts(fit)
        yield from answers.scale_facts(results.design)
        yield from estimation_notes.listwise_facts(results.design, results.options.method)
        yield from estimation_notes.em_facts(fit.found.steps, fit.found.converged)
        if sizes := self._pair_sizes():
            yield say("corr.gaps"), say("corr.pairwise", **sizes)

    def _pair_sizes(self) -> dict[str, float]:
        """Return the fewest and the most cases in a pair, unless every pair draws on them all."""
        found = self.results.solution.found
        cases = found.powers[0]
        if found.steps or cases.size == 1 or np.isclose(cases.min(), self.results.nobs, rtol=1e-12):
            return {}
        return {"low": cases.min(), "high": cases.max(where=~np.eye(len(cases), dtype=bool), initial=0)}

    def tables(self) -> Tables:
        return {"matrix": lambda: triangle(self.results, list(self._notes())), "pairs": self._pairs}

    def _notes(self) -> Iterator[Wording]:
        results, sizes = self.results, self._pair_sizes()
        yield say("corr.note_pairwise", **sizes) if sizes else say("corr.note_size", n=results.nobs)
        yield say(f"corr.kind_{self.results.solution.method}")
        yield from latent_notes.mixture(results.solution)
        yield from estimation_notes.em_sentences(results.solution.found.steps, results.solution.found.converged)
        if results.design.weight_scale.is_unequal:
            yield say("corr.note_weighted")
        yield from (check.note for check in self._cautions() if check.flagged)

    def _pairs(self) -> Table:
        results, fit, options = self.results, self.results.solution, self.results.options
        total = len(fit.coding) * (len(fit.coding) - 1) // 2
        is_cut = total > _MOST_PAIRS_LISTED
        limits = say(f"corr.limits_{'em' if fit.found.steps else fit.method}", percent=100 * options.level)
        notes = [limits, *latent_notes.mixture(fit), *self._how_tested(), say("corr.unadjusted")]
        kinds: dict[str, Kind] = {"estimate": "bounded", "lower": "bounded", "upper": "bounded"}
        headings = {name: say(f"corr.column_{name}") for name in ("lower", "upper", "n")}
        headings |= {
            "estimate": say(f"corr.symbol_{'spearman' if fit.is_ranked else 'pearson'}"),
            "pvalue": say("symbols.p"),
        }
        return Table(
            say("corr.pairs"),
            results.table_of(fit.strongest(_STRONGEST_LISTED) if is_cut else fit.pairs),
            kinds | {"pvalue": "pvalue", "n": "count"},
            notes + [say("corr.strongest", shown=_STRONGEST_LISTED, total=total)] * is_cut,
            headings | {"first": say("symbols.variable"), "second": say("corr.second")},
            whole=(lambda: results.pairs) if is_cut else None,
            variables=(0, 1),
        )

    def _how_tested(self) -> list[Wording]:
        """Name the tests that are not the usual t."""
        if self.results.solution.found.steps:
            return [say("corr.em_untested", most=MOST_EM_VARIABLES) if self._lacks_tests else say("corr.em_tested")]
        return [say("corr.latent_tested")] * (self.results.solution.method == "polychoric")

    @property
    def _lacks_tests(self) -> bool:
        return (worth := self.results.worth) is not None and bool(np.isnan(worth).all())

    def sentences(self) -> Iterator[Wording]:
        results, fit, sizes = self.results, self.results.solution, self._pair_sizes()
        yield say(f"corr.opening_{fit.method}", variables=len(fit.coding), n=results.nobs)
        yield from latent_notes.mixture(fit)
        yield from answers.scale_sentences(results.design) if fit.method != "polychoric" else ()
        yield from estimation_notes.em_sentences(fit.found.steps, fit.found.converged)
        yield from self._how_tested()
        if sizes:
            yield say("corr.note_pairwise", **sizes)
        if results.design.weight_scale.is_unequal:
            yield say("fit.tests_corrected")
        pairs, pvalues = fit.pairs, results.tests["pvalue"].dropna()
        if len(pairs[0]) > _MOST_REPORTED:
            total, count = len(pvalues), int((pvalues < 0.05).sum())
            if total > 1 and count in (0, total):
                yield say("corr.all_significant" if count else "corr.none_significant", total=total)
            elif not self._lacks_tests:
                yield say("corr.tally", total=total, count=count)
            yield from [say("corr.strongest_follow")] * (len(pvalues) > 0 or self._lacks_tests)
            pairs = fit.strongest(_STRONGEST_REPORTED)
        rows = results.table_of(pairs).join(results.tests_of(pairs)[["statistic", "df_num", "df_denom"]])
        rows = rows.assign(items=fit.items_in(pairs)).dropna(subset="estimate")
        yield from (self._pair(row) for _, row in rows.reset_index().iterrows())
        if len(pvalues) > 1:
            yield say("corr.unadjusted")
        yield from (check.note for check in self._cautions() if check.flagged)

    def _pair(self, row: pd.Series) -> Wording:
        options, r, first, second = self.results.options, row["estimate"], row["first"], row["second"]
        if row[["lower", "pvalue"]].isna().any():
            is_explained = self._lacks_tests or (row["items"] and abs(r) == 1)
            return say("corr.bare" if is_explained else "corr.untested", first=first, second=second, r=r)
        symbol = say(f"corr.symbol_{'spearman' if options.method == 'spearman' else KINDS[row['items']]}")
        fields = {
            "symbol": symbol,
            "r": r,
            "percent": 100 * options.level,
            "lower": row["lower"],
            "upper": row["upper"],
        }
        if row["items"]:
            result = say("corr.result_latent", row=row.to_dict(), **fields)
        else:
            result = say("corr.result", df=numerals.count(row["df_denom"]).replace(",", ""), p=row["pvalue"], **fields)
        verdict = "absent" if row["pvalue"] >= 0.05 else "positive" if r > 0 else "negative"
        return say(f"corr.pair_{verdict}", first=first, second=second, result=result)

    def measures(self) -> dict[str, float]:
        fit = self.results.solution
        r = pd.Series(fit.found.matrix[fit.pairs])
        return {"variables": len(fit.coding), "mean_r": r.mean(), "max_abs_r": r.abs().max()}

    def checks(self) -> Iterator[Check]:
        results, fit, names = self.results, self.results.solution, self.results.solution.coding.names
        yield from self._cautions()
        if fit.found.steps:
            note: Wording = "" if fit.found.converged else say("estimation.em_failure")
            yield Check("em_converged", float(fit.found.converged), flagged=not fit.found.converged, note=note)
        first, second = pairs = fit.pairs
        effective = fit.found.effective
        place = int(effective[pairs].argmin())
        n = float(effective[first[place], second[place]])
        note = say("corr.few_cases", first=names[first[place]], second=names[second[place]], n=n)
        yield Check("smallest_n", n, flagged=n < _FEWEST_CASES, note=note if n < _FEWEST_CASES else "")
        top = results.table_of(fit.strongest(1)).reset_index().iloc[0]
        flagged = bool(abs(top["estimate"]) > _REDUNDANT)
        note = say("corr.redundant", first=top["first"], second=top["second"], r=top["estimate"])
        yield Check("largest_r", abs(top["estimate"]), flagged=flagged, note=note if flagged else "")

    def _cautions(self) -> Iterator[Check]:
        """Make the checks that go under the matrix and into the report when they fail."""
        yield from self._blanks()
        yield from latent_notes.checks(self.results.solution)

    def _blanks(self) -> Iterator[Check]:
        """Say why any correlation is NaN."""
        fit = self.results.solution
        is_blank, names = np.isnan(fit.found.matrix), fit.coding.names
        varies = ~is_blank.diagonal()
        constant = [names[place] for place in np.flatnonzero(~varies)]
        note: Wording = say("corr.constant", names=first_few(constant)) if constant else ""
        yield Check("constant", len(constant), flagged=bool(constant), note=note)
        is_blank &= np.outer(varies, varies)
        count, (first, second) = int(np.count_nonzero(is_blank)) // 2, divmod(int(is_blank.argmax()), len(names))
        note = say("corr.undefined", count=count, first=names[first], second=names[second]) if count else ""
        yield Check("undefined_pairs", count, flagged=bool(count), note=note)
