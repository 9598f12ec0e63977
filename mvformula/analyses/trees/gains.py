"""The gains of a tree: how much of the outcome its best segments hold, as a table and as charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from mvformula.analyses.trees.frames import indexed
from mvformula.analyses.trees.solution import TreeSolution
from mvformula.arrays import Floats, Label
from mvformula.design.design import Design
from mvformula.design.partitioned.sample import PartitionedSample
from mvformula.design.sample import Sample
from mvformula.errors import DataError, check_choice
from mvformula.framework.frames import as_counts
from mvformula.locale import Wording, say, write
from mvformula.locale.names import Glossary
from mvformula.locale.voice import speaking
from mvformula.output.cells import Kind
from mvformula.output.defaults import voice_for
from mvformula.output.summary import Printable, Summary, SummaryOptions
from mvformula.output.table import Table
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.canvas import Axes

Basis = Literal["fitted", "new", "new_unweighted"]

_MOST_MARKED = 40


@dataclass(frozen=True, repr=False, eq=False)
class Gains(Printable):
    """The segments of a tree, from the highest outcome in the fit to the lowest.

    Attributes
    ----------
    table : DataFrame
        By node: `n` cases and their `share`; for classes the `hits`, its cases of the target; the `gain`, its share of
        all the target or of the response's sum; the `response`, its share of the target or its mean; and the `index`
        against the total's 100. Each is repeated for the segments so far, as `cum_n` and so on.
    """

    table: pd.DataFrame
    _tree: TreeSolution
    _column: int
    _basis: Basis
    _is_sampled: bool
    _glossary: Glossary

    @property
    def subject(self) -> Wording:
        """The response, with the target class."""
        name, classes = self._tree.response, self._tree.classes
        if classes is None:
            return say("trees.named", name=name)
        return say("trees.gains_target", name=name, level=classes[self._column])

    @property
    def basis(self) -> Wording:
        """The rows that were counted."""
        return say(f"trees.gains_curve_{self._basis}")

    def _declared(self) -> Table:
        measure = "rsquared" if self._tree.classes is None else "hit_rate"
        own: dict[str, tuple[Wording, Kind]] = {
            "n": (say("symbols.n"), "count"),
            "share": (say("trees.column_importance"), "percent"),
            "hits": (say("trees.column_hits"), "count"),
            "gain": (say("trees.column_gain"), "percent"),
            "response": (say("symbols.mean"), "estimate")
            if self._tree.classes is None
            else (say("trees.column_response"), "percent"),
            "index": (say("trees.column_index"), "whole"),
        }
        shown = self.table.dropna(axis=1, how="all").drop(columns=["cum_n", "cum_hits"], errors="ignore")
        columns = [("cum" if name.startswith("cum_") else "own", name.removeprefix("cum_")) for name in shown.columns]
        headings: dict[Label, Wording] = {key: own[key[1]][0] for key in columns}
        headings |= {"own": say("trees.gains_own"), "cum": say("trees.gains_cum"), "node": say("trees.column_node")}
        inner = {n: say("trees.gains_stay", number=n) for n in shown.index if n - 1 in self._tree.splits}
        notes = [say(f"trees.gains_on_{self._basis}"), *[say(f"trees.gain_note_{measure}")] * ("gain" in shown)]
        notes += [say("trees.index_note")] * ("index" in shown) + [say("trees.gains_stay_note")] * bool(inner)
        return Table(
            say("trees.gains", subject=self.subject),
            shown.set_axis(pd.MultiIndex.from_tuples(columns), axis=1),
            {key: own[key[1]][1] for key in columns},
            notes + [say("trees.weighted_note")] * self._is_sampled,
            headings,
            inner,
            bare=self.table,
        )

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the table, for any format and language. The options are those of every summary."""
        return Summary("", (), {"gains": self._declared()}, glossary=self._glossary, **options)

    def plot(self, kind: str = "gains", ax: Axes | None = None, *, lang: str | None = None) -> Axes:
        """Draw the cumulative gain or index against the share of the cases.

        Parameters
        ----------
        kind : {"gains", "lift"}
        ax : matplotlib Axes, optional
        lang : {"en", "ja", "ko"}, optional

        Returns
        -------
        matplotlib Axes
        """
        charts = {"gains": gains_chart, "lift": lift_chart}
        check_choice("kind", kind, charts)
        with speaking(voice_for(self._glossary, lang, None)):
            return canvas.draw(charts[kind], [self], ax)


def gains_of(tree: TreeSolution, design: Design, column: int, new: Sample | None = None) -> Gains:
    """Rank the segments by the fitted rows, and count those or the `new` ones. Rows that stay in a node are one too."""
    sums = _fitted_sums(tree, column)
    with np.errstate(all="ignore"):
        outcome = np.where(sums[0] > 0, sums[3] / sums[1], tree.means[:, column])
    order = np.argsort(-(outcome / (np.abs(outcome).max() or 1)).round(12), kind="stable")
    basis: Basis = "fitted"
    if new is not None:
        sums = np.sum(new.each(partial(_new_sums, tree, column)), axis=0)
        if not sums[0].any():
            raise DataError(f"No new row has a value of '{tree.response}', which gains need.")
        is_unweighted = isinstance(new, PartitionedSample) or new.table_weights is None
        basis = "new_unweighted" if design.weights and is_unweighted else "new"
    order = np.array([at for at in order if sums[0, at] > 0 or at not in tree.splits])
    own = sums[:, order]
    table = pd.concat([_figures(own, own), _figures(own.cumsum(axis=1), own).add_prefix("cum_")], axis=1)
    table = table.drop(columns=["hits", "cum_hits"] * (tree.classes is None)).set_axis(pd.Index(order + 1, name="node"))
    return Gains(table, tree, column, basis, not np.allclose(own[0], own[1]), design.glossary)


def _fitted_sums(tree: TreeSolution, column: int) -> Floats:
    """Return what ends in each node: its cases, their weight, its cases of the target, and the outcome's sum."""
    cases, resting = tree.resting_cases.round(9), tree.resting
    if tree.classes is not None:
        return np.array([cases.sum(axis=1), resting.sum(axis=1), cases[:, column], resting[:, column]])
    totals = tree.means[:, 0] * [node.outcome.weight for node in tree.nodes]
    own = totals - [totals[children].sum() for children in tree.children]
    own[np.abs(own) < 1e-12 * np.abs(totals)] = 0
    return np.array([cases[:, 0], resting[:, 0], cases[:, 0], own])


def _new_sums(tree: TreeSolution, column: int, sample: Sample) -> Floats:
    """Return the same of other rows."""
    observed, weighting = tree.outcome.observed(sample), sample.weighting
    values = observed[:, 0] if tree.classes is None else observed == column % len(tree.classes)
    parts = weighting.counts, weighting.values, weighting.counts * (values != 0), weighting.values * values
    reached = tree.descend(sample)
    return np.array([np.bincount(reached, part, len(tree.nodes)) for part in parts], float)


def _figures(sums: Floats, segments: Floats) -> pd.DataFrame:
    """Set some sums against those of all the segments."""
    (cases, weight, hits, total), whole = sums, segments.sum(axis=1)
    response = total / np.where(cases > 0, weight, np.nan)
    # A share of a sum means nothing where some of its parts are negative.
    can_share = whole[3] > 0 and segments[3].min() >= 0
    columns = {"n": as_counts(cases), "share": weight / whole[1], "hits": as_counts(hits)}
    columns |= {"gain": total / (whole[3] if can_share else np.nan), "response": response}
    return pd.DataFrame(columns | {"index": indexed(response, whole[3] / whole[1])})


def gains_chart(curves: Sequence[Gains], ax: Axes | None) -> Axes:
    """Draw cumulative gains; or where the response has no shares to gain, its cumulative mean."""
    if any(each.table["cum_gain"].isna().all() for each in curves):
        return _chart(curves, ax, "response")
    return _chart(curves, ax, "gain")


def lift_chart(curves: Sequence[Gains], ax: Axes | None) -> Axes:
    """Draw the cumulative index; or where the response has none, its cumulative mean."""
    if any(each.table["cum_index"].isna().all() for each in curves):
        return _chart(curves, ax, "response")
    return _chart(curves, ax, "index")


def _chart(curves: Sequence[Gains], ax: Axes | None, figure: str) -> Axes:
    ax = canvas.axes(ax, (5.5, 4.4))
    for position, each in enumerate(curves):
        x, y = 100 * each.table["cum_share"].to_numpy(), each.table[f"cum_{figure}"].to_numpy()
        if figure == "gain":
            x, y = np.append(0, x), np.append(0, 100 * y)
        style = ink.line(position)
        style.update(marker=ink.marker(position) if len(x) <= _MOST_MARKED else "", markersize=4)
        ax.plot(x, y, label=write(each.basis), **style)
    overall = curves[0].table[f"cum_{figure}"].iloc[-1]
    chance = (0, 100) if figure == "gain" else (overall, overall)
    ax.plot((0, 100), chance, ":", color=ink.shade(0.55), linewidth=1, label=write(say("trees.gains_curve_chance")))
    is_numeric = "hits" not in curves[0].table
    y_label = say(f"trees.gains_axis_{'mean' if figure == 'response' and is_numeric else figure}")
    layout.head(ax, title=curves[0].subject, x=say("trees.gains_axis_share"), y=y_label)
    layout.legend(ax, *ax.get_legend_handles_labels())
    return ax
