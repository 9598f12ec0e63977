"""The pictures of any clustering: its centres, its silhouette, and the fit of each number of clusters."""

import numpy as np

from mvformula.analyses.cluster.results import ClusterResults
from mvformula.arrays import Floats
from mvformula.locale import say, write
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.bars import bars
from mvformula.plotting.canvas import Axes
from mvformula.plotting.lettering import MEDIUM

_MOST_BARS = 400
_LINE = 0.17


def centers(results: ClusterResults, ax: Axes | None) -> Axes:
    """Draw each cluster's means as z-scores."""
    values = results.standard_centers.T.rename(columns=str)
    return bars(ax, values, say("cluster.standard_centre"), series=say("cluster.column_cluster"))


def choices(results: ClusterResults, ax: Axes | None) -> Axes:
    """Draw the silhouette and the share explained against k, and mark the fit's own."""
    from matplotlib.ticker import MaxNLocator

    table, ax = results.choices, canvas.axes(ax, (5.5, 3.8))
    handles = [
        ax.plot(table.index, table[name], marker=ink.marker(place), markersize=5, **ink.line(place))[0]
        for place, name in enumerate(("silhouette", "explained"))
    ]
    handles.append(ax.axvline(results.k, color=ink.shade(0.55), linewidth=0.9, linestyle=":"))
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    ax.set_ylim(min(table["silhouette"].min() - 0.02, 0), 1.03)
    layout.head(ax, x=say("cluster.number"))
    layout.legend(ax, handles, [say("cluster.mean_silhouette"), say("cluster.between_share"), say("cluster.this_fit")])
    _remark_on_sample(results, ax)
    return ax


def silhouette(results: ClusterResults, ax: Axes | None) -> Axes:
    """Draw the widths, falling within each cluster. A row is as thick as it weighs."""
    found, ax = results.assessment, canvas.axes(ax, (5.5, 4.6))
    shares, gap = found.weights / found.weights.sum(), min(0.02, 0.2 / results.k)
    top, middles = gap, np.zeros(results.k)
    for code in range(results.k):
        rows = np.flatnonzero(found.codes == code)
        rows = rows[np.argsort(-found.widths[rows])]
        edges, widths = np.append(0, shares[rows].cumsum()), found.widths[rows]
        if len(rows) > _MOST_BARS:
            even = np.linspace(0, edges[-1], _MOST_BARS + 1)
            edges, widths = even, widths[np.searchsorted(edges, (even[1:] + even[:-1]) / 2) - 1]
        ax.fill_betweenx((top + edges).repeat(2)[1:-1], widths.repeat(2), color=ink.colour(code), linewidth=0.3)
        middles[code], top = top + edges[-1] / 2, top + edges[-1] + gap
    mean = ax.axvline(results.silhouette, color=ink.shade(), linewidth=0.9, linestyle="--")
    ax.axvline(0, color=ink.shade(0.55), linewidth=0.8)
    ax.set(ylim=(top, 0), xlim=(min(found.widths.min() - 0.03, -0.05), 1))
    layout.head(ax, x=say("cluster.width"), y=say("cluster.column_cluster"))
    layout.legend(ax, [mean], [say("cluster.mean_width", value=results.silhouette)])
    _remark_on_sample(results, ax)
    layout.settle(ax)
    named = apart(ax, middles / top)
    texts = [write(say("cluster.with_size", number=code + 1, n=results.counts.iloc[code])) for code in named]
    ax.set_yticks(middles[named], texts)
    ax.tick_params(axis="y", length=0, labelsize=MEDIUM)
    return ax


def apart(ax: Axes, places: Floats) -> list[int]:
    """Choose the clusters whose labels have room at these parts of the height, the largest first."""
    kept: list[int] = []
    inches = places * layout.size(ax)[1]
    for code, place in enumerate(inches):
        if np.all(np.abs(inches[kept] - place) >= _LINE):
            kept.append(code)
    if len(kept) < len(places):
        layout.remark(ax, say("cluster.some_numbered"))
    return kept


def _remark_on_sample(results: ClusterResults, ax: Axes) -> None:
    if n := results.quality.n_sampled:
        layout.remark(ax, say("cluster.sample_remark", n=n))
