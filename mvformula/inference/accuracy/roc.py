"""The ROC curve of one group against the rest, in numbers, in print and as a plot."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign, Label
from mvformula.data.levels import level_key
from mvformula.errors import DataError, NotApplicableError, OptionError, check_level, listed
from mvformula.inference.accuracy.measures import COLUMNS, Trial, area_row, interval_table, with_limits
from mvformula.inference.accuracy.ranking import Predictions, Ranking
from mvformula.locale import Wording, say, write
from mvformula.locale.voice import speaking
from mvformula.output.defaults import voice_for
from mvformula.output.printed import prose
from mvformula.output.summary import Printable, Summary, SummaryOptions
from mvformula.output.table import Table
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.canvas import Axes

_CURVE, _MOST_POINTS = "roc", 4_000


class ROC(Printable):
    """How well a classifier's log-odds rank the rows of one group above the rest.

    Attributes
    ----------
    positive : label
        The group.
    auc, se, lower, upper : float
        The area under the curve, with DeLong's standard error and limits. The last three are NaN where a side has one
        row. Where the rows separate or all tie, the error is 0, and the summary prints no interval.
    """

    def __init__(self, predictions: Predictions | None, trial: Trial, positive: Label, level: float) -> None:
        if predictions is None:
            raise NotApplicableError(
                "roc() ranks all rows together, which a Dask frame does not allow. accuracy_table() and kappa work on "
                "it; for a curve, pass rows that fit in memory to cross_validate(holdout=...)."
            )
        check_level(level)
        code = _code_of(positive, trial.levels)
        self.positive, self.level = trial.levels.tolist()[code], level
        self.ranking = Ranking.of(predictions, code)
        if not self.ranking.has_both:
            raise DataError(
                f"A ROC curve needs rows of {self.positive!r} and others, but "
                f"{'all' if self.ranking.is_positive.any() else 'none'} of these rows are in that group."
            )
        self.trial = replace(trial, is_weighted=predictions.weighting.sampling is not None)
        self._area = self.ranking.area()
        self.auc, self.se, (self.lower, self.upper) = self._area.auc, self._area.se, self._area.limits(level)

    @property
    def curve(self) -> pd.DataFrame:
        """The `sensitivity` and `specificity` of calling a row positive when its probability reaches a `threshold`.

        That is the probability of `predict_proba`. `log_odds` is the same cut, which stays exact where it rounds to 1.
        """
        return self.ranking.curve()

    @cached_property
    def _best(self) -> pd.Series:
        cuts = self.curve.iloc[1:]
        youden = (cuts["sensitivity"] + cuts["specificity"]).to_numpy()
        return cuts.iloc[int((youden >= youden.max() - 1e-12).argmax())].rename("best")

    @property
    def best(self) -> pd.Series:
        """Youden's row of `curve`, with the greatest sum of sensitivity and specificity; of equals, the highest cut."""
        return self._best.copy()

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the area and the best cut-off as tables. The options are those of `Results.summary`."""
        trial, row = self.trial, area_row(self._area, self.level)
        frame = pd.DataFrame([row], pd.Index(["auc"], name="measure"), COLUMNS)
        title = say("accuracy.roc_title", name=trial.levels.name, positive=self.positive, scheme=trial.name)
        tables = {"area": interval_table(title, frame, self.level, [*trial.area_notes(self._area), *trial.notes()])}
        if self._has_cut:
            headings = {name: say(f"accuracy.measure_{name}") for name in self._best.index}
            tables["best"] = Table(
                say("accuracy.best_title"),
                self._best.to_frame().T,
                {name: "bounded" for name in headings if name != "log_odds"},
                [say("accuracy.best_note", positive=self.positive), say("accuracy.best_chosen")],
                headings,
                shows_index=False,
            )
        return Summary("", (), tables, glossary=trial.glossary, **options)

    @property
    def _has_cut(self) -> bool:
        """Whether some cut does better than calling every row positive."""
        return bool(np.isfinite(self._best["log_odds"]))

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the area and the best cut-off in APA-style sentences. The parameters are those of `Results.report`."""
        trial, area = self.trial, with_limits(area_row(self._area, self.level), self.level)
        said: list[Wording] = [say("accuracy.roc_reported", positive=self.positive, scheme=trial.name, area=area)]
        said += [say("accuracy.pooled")] * trial.is_pooled
        if self._has_cut:
            threshold, sensitivity, specificity, _ = self._best
            cut = say("accuracy.best_reported", threshold=threshold, sensitivity=sensitivity, specificity=specificity)
            said += [cut, say("accuracy.best_chosen")]
        return prose([*said, *trial.caveats()], trial.glossary, labels, lang)

    def plot(self, ax: Axes | None = None, *, label: str | None = None, lang: str | None = None) -> Axes:
        """Draw the curve, beside any that the axes have already.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        label : str, optional
            Its name in the legend, which adds whether it is held out, and the area. By default, the group.
        lang : {"en", "ja", "ko"}, optional

        Returns
        -------
        matplotlib Axes
        """
        with speaking(voice_for(self.trial.glossary, lang)):
            return canvas.draw(_draw, [(self, label)], ax)


def _code_of(positive: Label, levels: pd.Index) -> int:
    if positive is None and len(levels) == 2:
        return 1
    keys = [level_key(level) for level in levels.tolist()]
    if not pd.api.types.is_scalar(positive) or level_key(positive) not in keys:
        raise OptionError(f"positive must be one of the groups of '{levels.name}', {listed(levels)}; got {positive!r}.")
    return keys.index(level_key(positive))


def roc(results: Foreign, ax: Axes | None, positive: Label = None, label: str | None = None) -> Axes:
    """Draw a classifier's apparent ROC curve; of more than two groups, each one's unless one is named."""
    if len(groups := results.confusion.index) == 2 or positive is not None:
        return _draw([(results.roc(positive), label)], ax)
    return _draw([(results.roc(group), label and f"{label}: {group}") for group in groups], ax)


def _draw(curves: list[tuple[ROC, str | None]], ax: Axes | None) -> Axes:
    ax = canvas.axes(ax, (4.8, 5.2))
    for found, label in curves:
        _add_curve(ax, found, label)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    layout.head(ax, x=say("accuracy.false_rate"), y=say("accuracy.measure_sensitivity"))
    named = [line for line in ax.get_lines() if line.get_gid() or not str(line.get_label()).startswith("_")]
    layout.legend(ax, named, [line.get_label() for line in named])
    return ax


def _add_curve(ax: Axes, found: ROC, label: str | None) -> None:
    earlier = [line for line in ax.get_lines() if str(line.get_gid()).startswith(_CURVE)]
    if not earlier:
        ax.plot([0, 1], [0, 1], color=ink.shade(0.3), linewidth=0.8, zorder=0)
    curve = found.curve
    x, y = 1 - curve["specificity"].to_numpy(), curve["sensitivity"].to_numpy()
    # Both ends of each step that a page can show are kept.
    steps = np.diff(np.floor((x + y) * _MOST_POINTS)) > 0
    shown = np.append(True, steps) | np.append(steps, True)
    # Beside a name of the user's, the whole scheme would crowd the legend.
    kind = say("accuracy.held_out") if label is not None and found.trial.scheme else found.trial.name
    name = say("accuracy.curve_name", positive=found.positive if label is None else label, scheme=kind)
    entry = write(say("accuracy.legend", name=name, auc=found.auc))
    ax.plot(x[shown], y[shown], label=entry, gid=f"{_CURVE}{len(earlier)}", **ink.line(len(earlier)))
