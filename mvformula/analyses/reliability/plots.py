"""Pictures of a scale's items."""

import numpy as np
import pandas as pd

from mvformula.analyses.reliability.results import ReliabilityResults
from mvformula.errors import NotApplicableError
from mvformula.locale import Wording, named, say
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.canvas import Axes
from mvformula.plotting.lettering import SMALL, height_of
from mvformula.plotting.listing import Line, Listing, space_numbers

# In inches: the room for the axis, a remark and the legend, and the least for each item.
_MARGINS, _LEAST_PITCH = 1.4, 0.14


def items(results: ReliabilityResults, ax: Axes | None) -> Axes:
    """Draw each item's correlation with the rest."""
    ax, values, listing = _listed(results, ax, results.item_rest, 1)
    ax.barh(listing.places, values, 0.7 * listing.heights.min(), **ink.fill(0))
    ax.axvline(0, color=ink.shade(0.55), linewidth=0.8)
    ax.grid(axis="x", color=ink.shade(0.12))
    ax.set(xlim=(min(0, 1.1 * np.nan_to_num(values.min())), 1), axisbelow=True)
    return _finished(ax, listing, say("reliability.item_rest"))


def dropped(results: ReliabilityResults, ax: Axes | None) -> Axes:
    """Draw alpha without each item, against that of the whole scale and its interval."""
    without, (lower, upper) = results.items["alpha_if_dropped"], results.interval()
    if without.isna().all():
        raise NotApplicableError("Dropping one of two items leaves no scale. See plot('items').")
    ax, values, listing = _listed(results, ax, without, -1)
    handles: list[object] = [ax.axvline(results.alpha, color=ink.accent(), linewidth=1.2)]
    labels = [say("reliability.whole", alpha=results.alpha)]
    if np.isfinite(lower):
        handles.append(ax.axvspan(lower, upper, color=ink.shade(0.12), linewidth=0, zorder=0))
        labels.append(say("bootstrap.interval", percent=100 * results.options.level))
    ax.hlines(listing.places, results.alpha, values, color=ink.colour(0), linewidth=1)
    ax.plot(values, listing.places, "o", color=ink.colour(0), markersize=5)
    ax.margins(x=0.08)
    layout.legend(ax, handles, labels)
    return _finished(ax, listing, say("reliability.alpha_if_dropped"))


def _listed(
    results: ReliabilityResults, ax: Axes | None, values: pd.Series, direction: int
) -> tuple[Axes, pd.Series, Listing]:
    """Lay out the items in their order; if not all fit, the weakest, which are the lowest in this direction."""
    (width, height), total, turned = layout.room(ax), len(values), set(results.reversed)
    most = max(int((height - _MARGINS) / max(_LEAST_PITCH, height_of("", SMALL))), 2)
    values = values.iloc[np.sort(np.argsort(direction * values.to_numpy(), kind="stable")[:most])]
    lines = [Line(say("reliability.marked", name=name) if name in turned else named(name)) for name in values.index]
    listing = Listing.fit(lines, 0.46 * width, height - _MARGINS, (_LEAST_PITCH, 0.26))
    ax = canvas.axes(ax, (min(listing.width + 4, width), max(2.4, _MARGINS + listing.height)))
    if len(values) < total:
        layout.remark(ax, say("reliability.weakest", shown=len(values), total=total))
    if not turned.isdisjoint(values.index):
        layout.remark(ax, say("reliability.mark"))
    return ax, values, listing


def _finished(ax: Axes, listing: Listing, label: Wording) -> Axes:
    listing.write(ax)
    ax.set_ylim(listing.height + 0.05, -0.05)
    space_numbers(ax, 0.8 * (layout.size(ax)[0] - listing.width))
    layout.head(ax, x=label)
    return ax
