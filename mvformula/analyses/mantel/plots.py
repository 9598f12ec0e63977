"""Pictures of a Mantel test."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mvformula.analyses.mantel import wording
from mvformula.analyses.mantel.inputs import MantelRows
from mvformula.analyses.mantel.results import MantelResults
from mvformula.inference.resampling.wording import tally_phrase
from mvformula.locale import say
from mvformula.plotting import canvas, ink, layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS, _BINS_ACROSS, _BARS = 5_000, 50, 40


def distances(results: MantelResults, ax: Axes | None) -> Axes:
    """Draw the first distances against the second, or their standardised residuals on a control; bin many pairs."""
    from matplotlib.colors import LogNorm
    from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

    names, ranked = [wording.axis(results, place) for place in (0, 1)], results.options.method == "spearman"
    if results.is_partial:
        y, x = (each * np.sqrt(results.solution.n_pairs - 1) for each in results.correlated())
        names = [say("mantel.residual_ranks" if ranked else "mantel.residuals", name=name) for name in names]
    else:
        y, x = MantelRows.of(results.rows).among_cases()
    known = ~np.isnan(x + y)
    x, y, ax = x[known], y[known], canvas.axes(ax, (5.4, 4.4))
    if len(x) > _MOST_DOTS:
        counts, across, up = np.histogram2d(x, y, _BINS_ACROSS)
        cells = ax.pcolormesh(
            across, up, counts.T, norm=LogNorm(1, max(counts.max(), 10)), cmap=ink.ramp(), rasterized=True
        )
        scale = layout.colour_bar(ax, cells, say("mantel.pairs")).ax.yaxis
        scale.set(
            major_locator=LogLocator(), major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator()
        )
    else:
        ax.scatter(x, y, float(np.clip(8000 / len(x), 4, 24)), color=ink.colour(0), alpha=0.5, linewidths=0)
    # The line is what Pearson's r measures, and would misstate a correlation of ranks.
    if not np.isnan(results.r) and (results.is_partial or not ranked):
        ends = np.array([x.min(), x.max()])
        line = y.mean() + results.r * y.std() / x.std() * (ends - x.mean())
        ax.plot(ends, line, color=ink.shade(), linewidth=1.2, scaley=False)
    layout.head(ax, title=wording.outcome(results), x=names[1], y=names[0])
    return ax


def null(results: MantelResults, ax: Axes | None) -> Axes:
    """Draw the correlations of the shuffles, and mark the observed one."""
    values, ax = results.solution.null, canvas.axes(ax, (5.4, 3.8))
    if np.isnan(results.r):
        layout.remark(ax, wording.obstacle(results))
    else:
        values = np.append(values, [results.r] * results.solution.tally.is_exact).round(12)
        bars = ax.stairs(*np.histogram(values, _BARS), fill=True, color=ink.tint(ink.colour(0), 0.6))
        line = ax.axvline(results.r, color=ink.shade(), linewidth=1.5)
        layout.legend(ax, [line, bars], [say("mantel.observed"), tally_phrase(results.solution.tally)])
        ax.locator_params(axis="y", integer=True)
    layout.head(ax, title=wording.outcome(results), x=wording.statistic(results), y=say("mantel.frequency"))
    return ax
