"""Pictures of a quantification."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from mvformula.analyses.quantification.results import Quant1Results, Quant2Results, Quant3Results
from mvformula.arrays import Foreign, Ints
from mvformula.locale import named, say, write
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.bars import bars, bars_by_dimension, by_item
from mvformula.plotting.labels import Labels
from mvformula.plotting.lettering import SMALL, width_of, wrapped_apart
from mvformula.plotting.rows import colouring, row_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Scored: TypeAlias = Quant1Results | Quant2Results | Quant3Results

_MOST_CATEGORIES_NAMED = 80
_SHORT_ITEM = 0.8
"""The inches that an item's name may take beside each of its categories."""


def categories(results: Scored, ax: Axes | None, dims: Foreign = None) -> Axes:
    """Draw the category scores as bars, item by item. On one axis of groups, say which lies at each end."""
    label, table = say("plots.quantification_category_score"), pd.DataFrame(results.category_scores)
    if isinstance(results, Quant1Results):
        label = say("plots.quantification_score_for", name=results.solution.responses.names[0])
    if isinstance(results, Quant2Results) and len(chosen := canvas.leading(dims, table.shape[1])) == 1:
        centroids = results.centroids.iloc[:, chosen[0]]
        low, high = wrapped_apart((centroids.idxmin(), centroids.idxmax()), 2, lines=1)
        label = say("plots.quantification_toward", low=low, high=high)
    paths: list[tuple[object, ...]] = (
        [(named(item), category) for item, category in table.index] if table.index.nlevels > 1 else by_item(table.index)
    )
    if isinstance(results, Quant3Results) and len(added := results.supplementary.groups):
        paths += [(say("ca.added", name=named(item)), category) for item, category in added.index]
        table = pd.DataFrame(np.vstack([table, added]), columns=table.columns)
    return bars_by_dimension(ax, table, label, dims, paths=paths)


def ranges(results: Scored, ax: Axes | None, dims: Foreign = None) -> Axes:
    """Draw the items' ranges."""
    return bars_by_dimension(ax, pd.DataFrame(results.ranges), say("quantification.range"), dims)


def fit(results: Quant1Results, ax: Axes | None, color: Foreign = None) -> Axes:
    """Draw the response against its predictions."""
    solution, sample, by = results.solution, results.rows.sample, colouring(results.rows, color)
    ax = canvas.axes(ax, (5.2, 4.6))
    sample = points.thinned(ax, sample)
    pairs = np.hstack([solution.predict(sample), solution.outcome.observed(sample)])
    return points.against_predictions(ax, pairs, sample, by, solution.responses.names[0], results.rsquared)


def map(
    results: Quant3Results,
    ax: Axes | None,
    dims: Foreign = None,
    rows: bool = True,
    color: Foreign = None,
    labels: Foreign = None,
) -> Axes:
    """Draw categories and rows together. One axis gets bars."""
    if dims is None and len(results.eigenvalues) == 1:
        return categories(results, ax)
    chosen = canvas.dimensions(dims or (1, 2), len(results.eigenvalues), (2,))
    ax = canvas.axes(ax, (6.2, 5.6))
    is_nested = results.category_scores.index.nlevels > 1
    names = Labels(ax, clearance=0.012, whole=is_nested)
    if rows and results.rows.in_memory:
        sample = points.thinned(ax, results.rows.sample)
        placed = results.solution.scores(sample, chosen)
        sample, placed = sample.take(np.flatnonzero(~np.isnan(placed[:, 0]))), placed[~np.isnan(placed[:, 0])]
        by = colouring(results.rows, color)
        points.scatter(ax, placed, sample, by, alpha=0.6 if by else 0.3, colour=ink.shade(0.5))
        names.add_rows(placed, row_names(results.rows, sample, labels))
    table = results.category_scores.iloc[:, chosen]
    if len(table) > _MOST_CATEGORIES_NAMED:
        layout.remark(ax, say("plots.quantification_named", shown=_MOST_CATEGORIES_NAMED, total=len(table)))
    ranked = np.argsort(-results.contributions.to_numpy()[:, chosen].sum(axis=1))[:_MOST_CATEGORIES_NAMED]
    if is_nested:
        _draw_items(names, table, ranked, in_colour=color is None)
    else:
        ax.plot(*table.to_numpy().T, "D", color=ink.accent(), markeredgecolor=ink.paper(), markersize=7)
        names.add_variables(table.to_numpy()[np.sort(ranked)], table.index[np.sort(ranked)], ink.accent())
    _draw_supplementary(names, results, chosen, np.abs(table.to_numpy()).max())
    shares = results.proportion.iloc[chosen]
    canvas.name_axes(ax, [canvas.dimension(name, share) for name, share in shares.items()])
    return names.place()


def _draw_supplementary(names: Labels, results: Quant3Results, chosen: list[int], reach: float) -> None:
    """Give supplementary categories hollow marks, and numbers dashed arrows, in which a correlation of 1 is `reach`."""
    ax, added, colour = names.ax, results.supplementary, ink.shade(0.85)
    if len(groups := added.groups.iloc[:, chosen].dropna()):
        ax.plot(*groups.to_numpy().T, "s", color=colour, markerfacecolor="none", markersize=7)
        shown = groups.iloc[:_MOST_CATEGORIES_NAMED]
        names.add(shown.to_numpy(), [say("plots.tagged", item=named(a), category=b) for a, b in shown.index], colour)
        layout.remark(ax, say("quantification.hollow"))
    if len(added.variables):
        names.add_arrows(added.variables.iloc[:, chosen] * reach, colour, dashed=True)
        layout.remark(ax, say("quantification.arrows", reach=reach))


def _draw_items(names: Labels, table: pd.DataFrame, ranked: Ints, in_colour: bool) -> None:
    """Give each item a marker and a line of the key, and name the `ranked` categories in full.

    Where items share a category's name, each category also has its item's name, or if that is long its number.
    """
    ax, places, levels = names.ax, table.to_numpy(), table.index.get_level_values(1).map(str)
    codes, found = table.index.get_level_values(0).factorize()
    items = [write(named(item)) for item in found]
    colours = [ink.colour(k) if in_colour else ink.accent() for k in range(len(items))]
    style: Foreign = {"markeredgecolor": ink.shade(), "markeredgewidth": 0.6, "markersize": 7}
    handles = [
        ax.plot(*places[codes == k].T, ink.marker(k), color=colour, **style)[0] for k, colour in enumerate(colours)
    ]
    needs_item = levels.has_duplicates or ink.marker(0) in [ink.marker(k) for k in range(1, len(items))]
    is_numbered = needs_item and max(width_of(item, SMALL) for item in items) > _SHORT_ITEM
    entries = [say("plots.keyed", number=k, name=item) if is_numbered else item for k, item in enumerate(items, 1)]
    if not layout.key(ax, entries, handles):
        needs_item, is_numbered, items = True, False, wrapped_apart(items, _SHORT_ITEM, SMALL, 1)
    for row in ranked:
        word = levels[row]
        if is_numbered:
            word = say("plots.keyed", number=codes[row] + 1, name=word)
        elif needs_item:
            word = say("plots.tagged", item=items[codes[row]], category=word)
        names.add(places[[row]], [word], ink.for_text(colours[codes[row]]))


def scree(results: Quant3Results, ax: Axes | None) -> Axes:
    """Draw the inertias."""
    paths = [(canvas.dimension(name),) for name in results.eigenvalues.index]
    return bars(ax, results.eigenvalues.to_frame(), say("plots.quantification_principal_inertia"), paths=paths)
