"""What `mantel` prints."""

from collections.abc import Iterator, Mapping

import numpy as np

from mvformula.analyses.mantel import plots, wording
from mvformula.analyses.mantel.inputs import NAMES
from mvformula.analyses.mantel.results import MantelResults
from mvformula.arrays import Foreign
from mvformula.design.design import Design
from mvformula.framework.caveats import rows_left_out
from mvformula.framework.printout import Printout, Tables
from mvformula.inference.checks import Check
from mvformula.inference.resampling.wording import is_significant, tally_notes, tally_phrase, tally_sentence
from mvformula.locale import Wording, english, first_few, say
from mvformula.output.summary import Fact
from mvformula.output.table import Table

_ROWS = ("d1_d2", "d1_control", "d2_control", "partial")


class MantelPrintout(Printout[MantelResults]):
    """The summary, report, diagnostics and plots of `mantel`."""

    headline = "test"
    plots = (plots.distances, plots.null)

    def __init__(self, results: MantelResults) -> None:
        super().__init__(results)
        self.title = say("mantel.title_partial" if results.is_partial else "mantel.title")

    def usual_plot(self, options: Mapping[str, Foreign]) -> str:
        return "distances" if self.results.rows.are_present else "null"

    @property
    def _all_pairs(self) -> int:
        return int(self.results.nobs * (self.results.nobs - 1) // 2)

    @property
    def _missing(self) -> int:
        return self._all_pairs - self.results.solution.n_pairs

    def facts(self) -> Iterator[Fact]:
        results, fit, seed = self.results, self.results.solution, self.results.options.seed
        for place, origin in enumerate(fit.origins):
            measure = wording.measure(results, place)
            if origin.measurement and origin.design:
                formula = origin.design.formula
                measure = say("mantel.of", measure=measure, names=first_few(list(map(formula.label, formula.right))))
            yield wording.matrix(place), measure
        size = {"points": int(results.nobs), "pairs": self._all_pairs, "missing": self._missing}
        yield say("distance.points"), say("distance.size_with_gaps" if self._missing else "distance.size", **size)
        yield say("corr.method"), say(f"corr.method_{results.options.method}")
        parts = [tally_phrase(fit.tally)]
        parts += [say("mantel.within", count=fit.n_strata)] if fit.n_strata else []
        parts += [say("mantel.seed", seed=seed)] if seed is not None and not fit.tally.is_exact else []
        yield say("shuffles.label"), say("mantel.parts", parts=parts)

    def tables(self) -> Tables:
        return {"test": self._test} | ({"correlations": self._correlations} if self.results.is_partial else {})

    def _test(self) -> Table:
        results = self.results
        notes: list[Wording] = [say("mantel.one_sided"), *[say("mantel.residuals_shuffled")] * results.is_partial]
        notes += [check.note for check in self.checks() if check.flagged]
        notes += [] if results.formula else self.left_out(results.design)
        return Table(
            self.title,
            results.tests[["value", "pvalue"]],
            {"value": "bounded", "pvalue": "pvalue"},
            [*notes, say("mantel.autocorrelation")],
            {"value": wording.statistic(results), "pvalue": say("symbols.p")},
            shows_index=False,
        )

    def _correlations(self) -> Table:
        found = self.results.correlations
        titles = {name: say(f"mantel.row_{row}") for name, row in zip(found.index, _ROWS, strict=True)}
        headings = {"r": say(f"corr.symbol_{self.results.options.method}"), None: say("distance.distances")}
        return Table(say("mantel.correlations"), found.to_frame(), "bounded", (), headings, titles)

    def left_out(self, design: Design) -> Iterator[Wording]:
        """Report the rows that were lost here, or else where the distances were measured."""
        designs = [design, *(origin.design for origin in self.results.solution.origins if origin.design)]
        return rows_left_out(max(designs, key=lambda each: each.counts.length))

    def sentences(self) -> Iterator[Wording]:
        results, fit = self.results, self.results.solution
        method = say(f"mantel.method_{results.options.method}")
        yield say("mantel.opening_partial" if results.is_partial else "mantel.opening", n=results.nobs, method=method)
        yield from self._how_measured()
        if self._missing:
            yield say("mantel.gaps", count=self._missing, pairs=self._all_pairs)
        if np.isnan(fit.r):
            yield wording.obstacle(results)
            return
        yield tally_sentence(fit.tally)
        yield from [say("mantel.residuals_shuffled")] * results.is_partial
        yield from [say("mantel.within_reported", count=fit.n_strata)] if fit.n_strata else []
        found = "above_chance" if fit.n_strata or fit.r <= 0 else "positive"
        verdict = found if is_significant(fit.pvalue) else "absent"
        symbol = say(f"corr.symbol_{results.options.method}")
        yield say(f"mantel.found_{verdict}", outcome=say("mantel.outcome", statistic=symbol, r=fit.r, p=fit.pvalue))
        yield from tally_notes(fit.tally)

    def _how_measured(self) -> Iterator[Wording]:
        """Report how each matrix was measured, in one sentence if all were alike."""
        origins = self.results.solution.origins
        known = {
            NAMES[place]: wording.measure(self.results, place)
            for place, origin in enumerate(origins)
            if origin.measurement or origin.from_similarities
        }
        if len(known) == len(origins) and len(set(map(english, known.values()))) == 1:
            known = {"all": known["d1"]}
        return (say(f"mantel.measured_{name}", measure=measure) for name, measure in known.items())

    def measures(self) -> dict[str, float]:
        fit = self.results.solution
        return {"r": fit.r, "pvalue": fit.pvalue, "pairs": fit.n_pairs, "permutations": fit.tally.used}

    def checks(self) -> Iterator[Check]:
        fit = self.results.solution
        is_blank, few, gaps = bool(np.isnan(fit.r)), tally_notes(fit.tally), self._missing
        yield Check(
            "undefined", float(is_blank), flagged=is_blank, note=wording.obstacle(self.results) if is_blank else ""
        )
        yield Check("smallest_pvalue", fit.tally.smallest_pvalue, flagged=bool(few), note=few[0] if few else "")
        note: Wording = say("mantel.gaps", count=gaps, pairs=self._all_pairs) if gaps else ""
        yield Check("missing_pairs", gaps, flagged=bool(gaps), note=note)
        if self.results.is_partial:
            is_idle = 2 in fit.constant
            yield Check(
                "constant_control", float(is_idle), flagged=is_idle, note=say("mantel.idle_control") if is_idle else ""
            )
