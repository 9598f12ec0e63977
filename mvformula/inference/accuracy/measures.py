"""A classifier's accuracy in print: of every group against the rest, and in short for two groups."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Foreign, Label
from mvformula.errors import check_level
from mvformula.inference.accuracy.confusion import Confusion
from mvformula.inference.accuracy.ranking import Area, Predictions
from mvformula.inference.accuracy.rates import MEASURES, rates
from mvformula.locale import Wording, say
from mvformula.locale.names import Glossary
from mvformula.output.printed import ReportedFrame
from mvformula.output.table import Table

COLUMNS = ["estimate", "lower", "upper"]


@dataclass(frozen=True)
class Trial:
    """How a classifier was judged: on rows held out by a `scheme`, or with None on those that it was fitted to."""

    levels: pd.Index
    glossary: Glossary
    scheme: Wording | None = None
    is_pooled: bool = False
    is_weighted: bool = False
    is_grouped: bool = False
    repeats: int = 1

    @property
    def name(self) -> Wording:
        """The scheme, for a title."""
        return self.scheme or say("validation.apparent")

    def design_notes(self) -> list[Wording]:
        """Say what the intervals allow for."""
        return [
            *[say("accuracy.weighted")] * self.is_weighted,
            *[say("accuracy.grouped")] * self.is_grouped,
            *[say("accuracy.repeated", repeats=self.repeats)] * (self.repeats > 1),
        ]

    def notes(self) -> list[Wording]:
        """Also own up to apparent figures."""
        return [*self.design_notes(), *[say("accuracy.apparent_note")] * (self.scheme is None)]

    def caveats(self) -> list[Wording]:
        """Say the same in a report."""
        return [*self.design_notes(), *[say("accuracy.apparent_reported")] * (self.scheme is None)]

    def area_notes(self, area: Area) -> list[Wording]:
        """Say how an area's interval was found, or why there is none, and what pooling does to it."""
        kind = "groups" if self.is_grouped else "plain"
        kind = "too_few" if np.isnan(area.se) else "no_spread" if area.se == 0 else kind
        return [say(f"accuracy.area_{kind}"), *[say("accuracy.pooled")] * self.is_pooled]


def area_row(area: Area, level: float) -> list[float]:
    """Return an area with its limits for print, which leaves out an interval of no width."""
    return [area.auc, *(area.limits(level) if area.se > 0 else (np.nan, np.nan))]


def with_limits(row: Floats | list[float], level: float) -> Wording:
    """Word an estimate with its interval, as far as they exist."""
    estimate, lower, upper = row
    if np.isnan(estimate):
        return say("accuracy.undefined")
    if np.isnan(lower):
        return say("accuracy.bare", estimate=estimate)
    return say("accuracy.with_limits", estimate=estimate, lower=lower, upper=upper, percent=100 * level)


def interval_table(title: Wording, frame: pd.DataFrame, level: float, notes: list[Wording]) -> Table:
    """Declare estimates and their limits, by measure."""
    spanned = frame.set_axis(pd.MultiIndex.from_arrays([["", "CI", "CI"], COLUMNS]), axis=1)
    headings: dict[Foreign, Wording] = {
        ("", "estimate"): say("bootstrap.estimate"),
        "CI": say("bootstrap.interval", percent=100 * level),
        ("CI", "lower"): say("bootstrap.lower"),
        ("CI", "upper"): say("bootstrap.upper"),
        "group": say("symbols.group"),
        "measure": say("accuracy.measure"),
    }
    titles = {name: say(f"accuracy.measure_{name}") for name in (*MEASURES, "kappa", "auc")}
    return Table(title, spanned, "bounded", notes, headings, titles, bare=frame)


class Accuracy:
    """The sensitivity, specificity and predictive values of a confusion table, and its kappa."""

    def __init__(
        self, confusion: Confusion, trial: Trial, level: float = 0.95, predictions: Predictions | None = None
    ) -> None:
        check_level(level)
        self.trial = replace(trial, is_weighted=confusion.is_weighted)
        self.kappa, self.level, self.rates = confusion.kappa, level, rates(confusion, level, predictions)

    def frame(self) -> ReportedFrame:
        """Return the table of every group, as `accuracy_table` does."""
        return ReportedFrame.saying("accuracy", self.table(), self.trial.glossary, self.report())

    def table(self) -> Table:
        """Declare the table of every group."""
        levels, count = self.trial.levels, len(MEASURES)
        codes = np.divmod(np.arange(len(levels) * count), count)
        index = pd.MultiIndex.from_arrays(
            [levels.take(codes[0]), np.take(MEASURES, codes[1])], names=["group", "measure"]
        )
        kappa = [] if np.isnan(self.kappa) else [say("accuracy.kappa_note", kappa=self.kappa)]
        notes = [say("accuracy.against_rest"), *kappa, *self._notes(self.rates), *self.trial.notes()]
        title = say("accuracy.title", name=levels.name, scheme=self.trial.name)
        return interval_table(title, pd.DataFrame(self.rates.reshape(-1, 3), index, COLUMNS), self.level, notes)

    def short_table(self, area: Area | None) -> Table:
        """Declare the table of two groups, in which the second is the positive one."""
        rows = {**dict(zip(MEASURES, self.rates[1], strict=True)), "kappa": [self.kappa, np.nan, np.nan]}
        negative, positive = self.trial.levels
        notes = [say("accuracy.swapped", positive=positive, negative=negative), *self._notes(self.rates[1])]
        if area:
            rows["auc"] = area_row(area, self.level)
            notes += self.trial.area_notes(area)
        frame = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="measure"), COLUMNS)
        title = say("accuracy.title", name=self.trial.levels.name, scheme=self.trial.name)
        return interval_table(title, frame, self.level, [*notes, *self.trial.notes()])

    @staticmethod
    def _notes(shown: Floats) -> list[Wording]:
        return [say("accuracy.wilson"), *[say("accuracy.blank")] * bool(np.isnan(shown[..., 0]).any())]

    def sentences(self, area: Area | None = None) -> list[Wording]:
        """Report each group, or of two the second."""
        levels = self.trial.levels
        said = [self._sentence(*each) for each in list(zip(levels, self.rates, strict=True))[len(levels) == 2 :]]
        if not np.isnan(self.kappa):
            said.append(say("accuracy.kappa_reported", kappa=self.kappa))
        if area and not np.isnan(area.auc):
            said.append(say("accuracy.auc_reported", area=with_limits(area_row(area, self.level), self.level)))
            said += [say("accuracy.pooled")] * self.trial.is_pooled
        return said

    def report(self, area: Area | None = None) -> list[Wording]:
        """Say those sentences with the caveats, for where no fit's report surrounds them."""
        return [*self.sentences(area), *self.trial.caveats()]

    def _sentence(self, group: Label, own: Floats) -> Wording:
        worded = {name: with_limits(row, self.level) for name, row in zip(MEASURES, own, strict=True)}
        return say("accuracy.reported", group=group, scheme=self.trial.name, **worded)
