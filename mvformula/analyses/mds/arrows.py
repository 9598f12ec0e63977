"""The variables that were fitted to a map, as a table and as sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.analyses.mds.beside import Beside
from mvformula.analyses.mds.envfit import Fitted
from mvformula.analyses.mds.headings import dimension_headings
from mvformula.caller import warn
from mvformula.design.design import Design
from mvformula.inference.resampling.shuffles import ShuffleTally
from mvformula.inference.resampling.wording import is_significant, tally_notes, tally_phrase, tally_sentence
from mvformula.locale import Wording, english, say
from mvformula.locale.fields import first_few
from mvformula.output.cells import Kind
from mvformula.output.printed import ReportedFrame
from mvformula.output.table import Table

CENTROIDS = "centroids"
"""Where a table of fitted variables keeps its factors' positions, in `attrs`, which outlast a choice of its rows."""
_OBSTACLES = ("constant", "circular", "fixed", "uncountable")
_MOST_REPORTED = 12


def arrows_table(fitted: pd.DataFrame, notes: list[Wording] | None = None) -> Table:
    """Declare the table of some fitted variables."""
    headings: dict[object, Wording | None] = {
        **dimension_headings(fitted.columns),
        "rsquared": say("symbols.rsquared"),
        "pvalue": say("symbols.p") if "pvalue" in fitted and fitted["pvalue"].notna().any() else None,
        None: say("symbols.variable"),
    }
    kinds: dict[object, Kind] = {name: "pvalue" if name == "pvalue" else "bounded" for name in fitted}
    notes = [say("mds.arrows_note")] if notes is None else notes
    return Table(say("mds.arrows"), pd.DataFrame(fitted).copy(), kinds, notes, headings, variables=(0,))


@dataclass(frozen=True)
class Arrows:
    """Words the `variables` that were fitted to a map, which have a `design` of their own."""

    beside: Beside
    design: Design
    variables: list[Fitted]
    has_strata: bool

    def frame(self) -> ReportedFrame:
        """Return a row for each variable."""
        dimensions = self.beside.points.columns
        numbers = [
            [*np.broadcast_to(each.direction, len(dimensions)), each.rsquared, each.pvalue] for each in self.variables
        ]
        frame = pd.DataFrame(numbers, [each.name for each in self.variables], [*dimensions, "rsquared", "pvalue"])
        table = arrows_table(frame, [*self._notes()])
        found = ReportedFrame.saying("arrows", table, self.design.glossary, [*self._sentences()])
        if centroids := {each.name: each.centroids for each in self.variables if each.centroids}:
            found.attrs[CENTROIDS] = centroids
        if obstacles := [*self._obstacles()]:
            found.attrs["note"] = " ".join(map(english, obstacles))
        if any(each.obstacle == "uncountable" for each in self.variables):
            warn(f"{found.attrs['note']} For survey weights, pass weight_type='sampling'; for no tests, n=0.")
        return found

    @property
    def _tallies(self) -> dict[ShuffleTally, list[str]]:
        found: dict[ShuffleTally, list[str]] = {}
        for each in self.variables:
            if each.tally:
                found.setdefault(each.tally, []).append(each.name)
        return found

    def _notes(self) -> Iterator[Wording]:
        if any(np.isfinite(each.direction).all() for each in self.variables):
            yield say("mds.arrows_note")
        if any(each.centroids for each in self.variables):
            yield say("mds.factors_note")
        yield from self._methods()
        yield from dict.fromkeys(note for tally in self._tallies for note in tally_notes(tally))
        yield from self._gaps()
        yield from self._obstacles()

    def _methods(self) -> Iterator[Wording]:
        columns, variables = self.design.columns, self.design.formula.variables
        if ranked := [variables[key].label for key, column in columns.items() if column.scale is not None]:
            yield say("mds.ranked", names=first_few(ranked))
        if not (tallies := self._tallies):
            return
        for tally, names in tallies.items():
            own = say("mds.tested_by", names=first_few(names), permutations=tally_phrase(tally))
            yield tally_sentence(tally) if len(tallies) == 1 else own
        if self.has_strata:
            yield say("mds.within_strata")
        if self.beside.weighting.sampling is not None:
            yield say("mds.tested_weighted")
        if sum(map(len, tallies.values())) > 1:
            yield say("mds.unadjusted")

    def _gaps(self) -> Iterator[Wording]:
        counts = self.beside.weighting.counts
        gapped = [each for each in self.variables if each.obstacle != "constant" and not each.known.all()]
        if len(gapped) > _MOST_REPORTED:
            yield say("mds.many_gaps", fewest=min(counts @ each.known for each in gapped), total=counts.sum())
        elif gapped:
            parts = [say("mds.size_of", name=each.name, size=counts @ each.known) for each in gapped]
            yield say("mds.some_gaps", parts=parts)

    def _obstacles(self) -> Iterator[Wording]:
        for obstacle in _OBSTACLES:
            if names := [each.name for each in self.variables if each.obstacle == obstacle]:
                yield say(f"mds.untested_{obstacle}", names=first_few(names))

    def _sentences(self) -> Iterator[Wording]:
        fitted = sorted((each for each in self.variables if each.obstacle != "constant"), key=lambda v: -v.rsquared)
        kinds = {"centroids" if each.centroids else "vectors" for each in fitted}
        if kinds:
            yield say(f"mds.fitted_as_{kinds.pop() if len(kinds) == 1 else 'both'}")
        yield from self._methods()
        outcomes = {
            "related": [each for each in fitted if is_significant(each.pvalue)],
            "unrelated": [each for each in fitted if not (np.isnan(each.pvalue) or is_significant(each.pvalue))],
            "described": [each for each in fitted if np.isnan(each.pvalue)],
        }
        for outcome, variables in outcomes.items():
            parts = [_with_figures(each) for each in variables[:_MOST_REPORTED]]
            parts += [say("fields.other_variables", more=more)] if (more := len(variables) - len(parts)) else []
            if parts:
                yield say(f"mds.found_{outcome}", parts=parts)
        yield from self._gaps()
        yield from self._obstacles()


def _with_figures(variable: Fitted) -> Wording:
    if np.isnan(variable.pvalue):
        return say("mds.with_rsquared", name=variable.name, rsquared=variable.rsquared)
    return say("mds.with_test", name=variable.name, rsquared=variable.rsquared, p=variable.pvalue)
