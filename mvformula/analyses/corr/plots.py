"""Pictures of correlations."""

import pandas as pd

from mvformula.analyses.corr.results import CorrResults
from mvformula.locale import named, say
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting import heat_map as shading
from mvformula.plotting.canvas import Axes
from mvformula.plotting.lettering import SMALL, height_of
from mvformula.plotting.listing import Line, Listing

_MOST_SHADED, _MOST_INTERVALS = 60, 21
_MARGINS = 1.0


def heatmap(results: CorrResults, ax: Axes | None) -> Axes:
    """Shade the lower triangle."""
    fit = results.solution
    names = [named(name) for name in fit.coding.names[:_MOST_SHADED]]
    values = pd.DataFrame(fit.found.matrix[: len(names), : len(names)], names, names)
    ax = shading.heat_map(ax, values, say(f"corr.method_{fit.method}"), lower=True)
    if len(names) < len(fit.coding):
        layout.remark(ax, say("corr.first_shown", shown=len(names), total=len(fit.coding)))
    return ax


def intervals(results: CorrResults, ax: Axes | None) -> Axes:
    """Draw the strongest correlations, each with its confidence interval."""
    options, count = results.options, len(results.solution.coding)
    width, height = layout.room(ax)
    most = min(_MOST_INTERVALS, max(int((height - _MARGINS) / (2.05 * height_of("", SMALL))), 1))
    rows = results.table_of(results.solution.strongest(most))
    lines = [Line(say("corr.two", first=first, second=second)) for first, second in rows.index]
    listing = Listing.fit(lines, 0.5 * width, height - _MARGINS, (0, 0.24))
    ax = canvas.axes(ax, (min(listing.width + 4, width), max(2.2, _MARGINS + listing.height)))
    places = listing.places
    ax.axvline(0, color=ink.shade(0.55), linewidth=0.8)
    ax.hlines(places, rows["lower"], rows["upper"], color=ink.colour(0))
    ax.plot(rows["estimate"], places, "o", color=ink.colour(0))
    label = say("corr.interval_axis", symbol=say(f"corr.method_{results.solution.method}"), percent=100 * options.level)
    listing.write(ax)
    ax.set(xlim=(-1.02, 1.02), xticks=[-1, -0.5, 0, 0.5, 1], ylim=(listing.height + 0.05, -0.05))
    layout.head(ax, x=label)
    if len(rows) < (total := count * (count - 1) // 2):
        layout.remark(ax, say("corr.strongest", shown=len(rows), total=total))
    return ax
