"""What `reliability` prints."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.reliability import plots
from mvformula.analyses.reliability.results import ReliabilityResults
from mvformula.framework import answers
from mvformula.framework.estimation_notes import estimation_checks, estimation_facts, estimation_sentences
from mvformula.framework.printout import Printout, Tables
from mvformula.inference.checks import Check, inapplicable
from mvformula.locale import Wording, first_few, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table

_LOW_ALPHA, _WEAK_ITEM, _UNEVEN_SDS, _MOST_NAMED = 0.7, 0.3, 3, 30
# At this ratio a 95% interval covers 91%. Between normal samples, the ratio has a variance of at most 14 / n.
_UNDERSTATED, _CHANCE = 1.3, 1.645 * 14**0.5
_FAULTS = ("against", "sd_ratio", "redundant", "heywood", "variance_ratio")
"""The checks that put a coefficient in doubt, and so print beside it."""

_BOUNDED = ("alpha", "lower", "upper", "alpha_std", "omega", "mean_r", "item_rest", "alpha_if_dropped")
_KINDS: Mapping[str, Kind] = {
    "items": "count",
    "mean": "estimate",
    "sd": "estimate",
    **dict.fromkeys(_BOUNDED, "bounded"),
}
_HEADINGS: Mapping[str | None, Wording | None] = {name: say(f"reliability.column_{name}") for name in _KINDS}


class ReliabilityPrintout(Printout[ReliabilityResults]):
    """The summary, report, diagnostics and plots of `reliability`."""

    title = say("reliability.title")
    headline = "coefficients"
    plots = (plots.items, plots.dropped)

    def facts(self) -> Iterator[Fact]:
        results = self.results
        yield from answers.scale_facts(results.design)
        yield from estimation_facts(results.design, results.solution.moments, results.options.cor)
        yield (
            say("reliability.reversed"),
            say("reliability.clauses", parts=self._reversals() or [say("reliability.none")]),
        )

    def _reversals(self) -> list[Wording]:
        """Say how the reversed items were scored; those with the same ends go together."""
        fit, sharing = self.results.solution, dict[tuple[float, ...], list[str]]()
        for place in np.flatnonzero(fit.keying.is_reversed):
            ends = fit.keying.ends[:, place]
            sharing.setdefault(tuple(ends[np.isfinite(ends)].tolist()), []).append(fit.coding.names[place])
        return [
            say("reliability.between", names=first_few(names, _MOST_NAMED), low=ends[0], high=ends[1], total=sum(ends))
            if ends
            else say("reliability.without_ends", names=first_few(names, _MOST_NAMED))
            for ends, names in sharing.items()
        ]

    def tables(self) -> Tables:
        return {"coefficients": self._coefficients, "items": self._items}

    def _coefficients(self) -> Table:
        frame = pd.DataFrame([self.measures()], ["scale"])
        notes = [*self.definitions(), *self.cautions()]
        return replace(coefficient_table(frame, notes, [self.results]), shows_index=False)

    def definitions(self) -> Iterator[Wording]:
        """Say what the coefficients are, and why the interval is missing if it is."""
        results = self.results
        yield from self.basis()
        yield results.interval_obstacle or say("reliability.note_interval", percent=100 * results.options.level)
        if results.solution.moments.estimation and not results.interval_obstacle:
            yield say("reliability.note_gaps")
        yield say("reliability.note_columns")

    def basis(self) -> Iterator[Wording]:
        """Say so if the coefficients are not of the items' covariances."""
        if self.results.is_of_correlations:
            yield say(f"reliability.basis_{self.results.solution.cor}")

    def cautions(self) -> list[Wording]:
        """Name what puts the coefficients in doubt, and why omega is missing if it is."""
        results, obstacle = self.results, self.results.solution.omega_obstacle
        faults = (*_FAULTS, *["alpha"] * (results.alpha < 0))
        found = [check.note for check in self.checks() if check.flagged and check.check in faults]
        return found + [say("reliability.no_omega", reason=obstacle)] * bool(obstacle)

    def _items(self) -> Table:
        return item_table(self.results.items, self.results.reversed)

    def sentences(self) -> Iterator[Wording]:
        results = self.results
        yield say("reliability.opening", items=len(results.solution.coding), n=results.nobs)
        yield from answers.scale_sentences(results.design)
        yield from self.reversed_sentences()
        yield from estimation_sentences(results.solution.moments)
        yield from self.basis()
        yield say("reliability.found", result=self.result())
        if np.isfinite((measures := self.measures())["mean"]):
            yield say("reliability.scores", mean=measures["mean"], sd=measures["sd"])
        if len(rests := results.item_rest.dropna()) > 2:
            yield say("reliability.rests", low=rests.min(), high=rests.max())
        yield from self.cautions()

    def reversed_sentences(self) -> list[Wording]:
        """Report the reversed items, if there are any."""
        names = self.results.reversed
        return [say("reliability.reversed_reported", count=len(names), names=first_few(names, 12))] * bool(names)

    def result(self) -> Wording:
        """State alpha, its interval and omega, as far as they exist."""
        results, (lower, upper) = self.results, self.results.interval()
        result = say(f"reliability.result_{results.solution.cor}", alpha=results.alpha)
        if np.isfinite(lower):
            percent = 100 * results.options.level
            result = say("reliability.with_interval", alpha=result, percent=percent, lower=lower, upper=upper)
        if np.isfinite(results.omega):
            is_ordinal = results.solution.cor == "polychoric"
            result = say(
                "reliability.with_ordinal_omega" if is_ordinal else "reliability.with_omega",
                alpha=result,
                omega=results.omega,
            )
        return result

    def measures(self) -> dict[str, float]:
        results, fit, (lower, upper) = self.results, self.results.solution, self.results.interval()
        return {
            "items": len(fit.coding),
            "mean": float(fit.means.mean()),
            "sd": results.score_sd,
            "alpha": results.alpha,
            "lower": lower,
            "upper": upper,
            "alpha_std": results.alpha_std,
            "omega": results.omega,
            "mean_r": fit.mean_correlation,
        }

    def checks(self) -> Iterator[Check]:
        results, fit, names = self.results, self.results.solution, self.results.solution.coding.names
        note = say("reliability.negative") if results.alpha < 0 else say("reliability.low", bound=_LOW_ALPHA)
        yield _check("alpha", results.alpha, results.alpha < _LOW_ALPHA, note)
        against = results.against
        note = say("reliability.against", count=len(against), names=first_few(against, 12))
        yield _check("against", len(against), bool(against), note)
        rests = results.item_rest
        weak = rests.index[rests < _WEAK_ITEM].tolist()
        note = say("reliability.weak", names=first_few(weak), bound=_WEAK_ITEM)
        yield _check("smallest_item_rest", rests.min(), bool(weak), note)
        yield self._gain()
        ratio, widest, narrowest = 1 / fit.units.min(), names[fit.units.argmax()], names[fit.units.argmin()]
        note = say("reliability.uneven", widest=widest, narrowest=narrowest, ratio=ratio)
        yield _check("sd_ratio", ratio, ratio > _UNEVEN_SDS, note)
        redundant = fit.coding.labels(fit.redundant).tolist()
        yield _check(
            "redundant", len(redundant), bool(redundant), say("reliability.redundant", names=first_few(redundant))
        )
        ratio, bound = results.variance_ratio, max(_UNDERSTATED, 1 + _CHANCE / results.effective_nobs**0.5)
        yield _check("variance_ratio", ratio, ratio > bound, say("reliability.narrow", ratio=ratio**0.5))
        yield from estimation_checks(fit.moments)
        if fit.omega_obstacle:
            yield inapplicable("heywood", fit.omega_obstacle)
        else:
            heywood = results.heywood
            yield _check("heywood", len(heywood), bool(heywood), say("reliability.heywood", names=first_few(heywood)))

    def _gain(self) -> Check:
        """Find the item without which alpha would rise most. A rise that two decimals hide is not flagged."""
        without = self.results.items["alpha_if_dropped"].dropna()
        if without.empty:
            return inapplicable("gain_if_dropped", say("reliability.omega_two_items"))
        gain = without.max() - self.results.alpha
        note = say("reliability.gain", name=without.round(12).idxmax(), alpha=without.max())
        return _check("gain_if_dropped", gain, gain >= 0.01, note)


def _check(name: str, value: float, flagged: bool, note: Wording) -> Check:
    return Check(name, value, flagged=bool(flagged), note=note if flagged else "")


def _headings(frame: pd.DataFrame) -> dict[str | None, Wording | None]:
    """Head the columns, and hide those that are wholly blank."""
    return {**_HEADINGS, **dict.fromkeys(frame.columns[frame.isna().all()])}


def coefficient_table(frame: pd.DataFrame, notes: list[Wording], scales: list[ReliabilityResults]) -> Table:
    """Declare a table with a row for each scale. A standardised alpha that is alpha again does not print."""
    headings = _headings(frame)
    if all(scale.is_of_correlations for scale in scales):
        headings["alpha_std"] = None
    if all(scale.solution.cor == "polychoric" for scale in scales):
        headings["alpha"] = say("reliability.ordinal_alpha")
        headings["omega"] = headings["omega"] and say("reliability.ordinal_omega")
    return Table(say("reliability.coefficients"), frame, _KINDS, notes, headings)


def item_table(frame: pd.DataFrame, names: list[str]) -> Table:
    """Declare a table whose innermost row labels are items. The `names` are marked as reversed."""
    return Table(
        say("reliability.items"),
        frame,
        {**_KINDS, "loading": "loading"},
        [say("reliability.note_items"), *[say("reliability.note_reversed")] * bool(names)],
        _headings(frame) | {None: say("reliability.item")},
        {name: say("reliability.marked", name=name) for name in names},
        variables=[frame.index.nlevels - 1],
    )
