"""The dendrogram. It lies on its side, so that the names of the rows can be read."""

import numpy as np

from mvformula.analyses.cluster.plots import apart
from mvformula.analyses.cluster.results import ClusterResults
from mvformula.arrays import Floats
from mvformula.data.labels import text_of
from mvformula.locale import Wording, say
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.canvas import Axes
from mvformula.plotting.lettering import MEDIUM, SMALL, height_of
from mvformula.plotting.listing import Line, Listing

# Up to so many leaves are all drawn. Of more, only the top branches are, each as a wedge.
_MOST_LEAVES, _BRANCHES, _MOST_COLOURS = 250, 60, 9
# In inches: the room for an axis and a legend, and the least and the best height of a named leaf.
_MARGINS, _PITCH = 1.1, (0.12, 0.2)


def dendrogram(results: ClusterResults, ax: Axes | None) -> Axes:
    """Draw the tree, with a colour and a number for each cluster and a line where it is cut."""
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.lines import Line2D

    tree, points, k = results.problem.hierarchy, results.problem.points, results.k
    (width, height), n, leaves = layout.room(ax), len(points), tree.leaves
    listing = None
    if n * max(_PITCH[0], height_of("", SMALL)) <= height - _MARGINS:
        listing = Listing.fit([Line(name) for name in _names(results)], 0.35 * width, height - _MARGINS, _PITCH)
    ax = canvas.axes(ax, (min(6, width), max(listing.height + _MARGINS, 2.6) if listing else min(6, height)))
    edges = np.append(0, np.cumsum(listing.heights if listing else points.weights[leaves]))
    (starts, counts), levels = tree.spans, np.append(np.zeros(n), tree.heights)
    lows, highs, codes = edges[starts], edges[starts + counts], results.codes[leaves][starts]

    first = 0 if n <= _MOST_LEAVES else n - min(max(_BRANCHES, k), n)
    places, links, colours = (lows + highs) / 2, [], []
    for node, (left, right) in enumerate(tree.children[first:], n + first):
        places[node] = (places[left] + places[right]) / 2
        across, down = levels[[left, node, node, right]], places[[left, left, right, right]]
        links.append(np.column_stack([across, down]))
        colours.append(ink.colour(codes[node]) if node < 2 * n - k else ink.shade(0.55))
    ax.add_collection(LineCollection(links, colors=colours, linewidths=1.2 if listing else 0.8))
    tips = [node for node in tree.children[first:].ravel() if n <= node < n + first]
    wedges = [[(levels[node], places[node]), (0, lows[node]), (0, highs[node])] for node in tips]
    ax.add_collection(PolyCollection(wedges, color=[ink.colour(codes[node]) for node in tips], alpha=0.6, linewidths=0))

    cut = levels[-k:][:2].mean() if k < n else levels[n] / 2
    roots = sorted((node for node in tree.children[n - k :].ravel() if node < 2 * n - k), key=codes.__getitem__)
    # A cluster's stem has its colour too, or one of a single row would have none.
    stems = [[(levels[node], places[node]), (cut, places[node])] for node in roots]
    ax.add_collection(LineCollection(stems, colors=[ink.colour(code) for code in range(k)], linewidths=1.2))
    handles = [ax.axvline(cut, color=ink.shade(), linewidth=0.9, linestyle="--")]
    entries: list[Wording] = [say("cluster.cut", k=k)]
    sized = [say("cluster.with_size", number=number, n=count) for number, count in results.counts.items()]
    if k <= _MOST_COLOURS and k < layout.legend_capacity(ax, [*sized, *entries]):
        handles = [*(Line2D([], [], color=ink.colour(code), linewidth=3) for code in range(k)), *handles]
        entries = [*sized, *entries]
    margin = 0 if listing else 0.01 * edges[-1]
    ax.set(xlim=(0, 1.03 * levels[-1]), ylim=(edges[-1] + margin, -margin), yticks=[])
    ax.spines["left"].set_visible(False)
    if listing:
        listing.write(ax)
    elif first:
        layout.remark(ax, say("cluster.wedges", count=n - first))
    layout.head(ax, x=say("cluster.column_height"), y="" if listing else say("cluster.cases", n=results.nobs))
    layout.legend(ax, handles, entries)
    _number(ax, cut, places[roots], edges[-1])
    return ax


def _number(ax: Axes, cut: float, places: Floats, length: float) -> None:
    """Write each cluster's number where the cut crosses its stem."""
    layout.settle(ax)
    for code in apart(ax, places / length):
        box = {"boxstyle": "round,pad=0.15", "facecolor": ink.paper(), "edgecolor": ink.colour(code)}
        ax.text(cut, places[code], str(code + 1), size=MEDIUM, ha="center", va="center", bbox=box)


def _names(results: ClusterResults) -> list[Wording]:
    """Name each leaf after its first row, with the number of its copies."""
    problem = results.problem
    _, firsts, copies = np.unique(problem.points.places, return_index=True, return_counts=True)
    labels = problem.rows.given.roster.labels[firsts]
    names = [", ".join(map(text_of, label if isinstance(label, tuple) else [label])) for label in labels]
    return [
        say("cluster.copies", name=names[leaf], more=copies[leaf] - 1) if copies[leaf] > 1 else names[leaf]
        for leaf in problem.hierarchy.leaves
    ]
