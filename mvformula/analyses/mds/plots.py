"""Pictures of a map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mvformula.analyses.distance.given import rows_of_points
from mvformula.analyses.mds import overlays
from mvformula.analyses.mds.inputs import MapRows
from mvformula.analyses.mds.results import MDSResults
from mvformula.arrays import Foreign
from mvformula.data.labels import PointLabels, find
from mvformula.data.source import Source
from mvformula.design.sample import Sample
from mvformula.errors import OptionError
from mvformula.locale import Wording, say
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.labels import Labels
from mvformula.plotting.rows import colouring, row_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 60
_MOST_SPECIES_ON_SMALL_MAP = 15
_MOST_PAIRS = 20_000


def map(
    results: MDSResults,
    ax: Axes | None,
    dims: Foreign = None,
    color: Foreign = None,
    labels: Foreign = None,
    arrows: Foreign = None,
    *,
    groups: Foreign = None,
    outline: points.Outline = "hull",
    level: float = 0.95,
    max_pvalue: float | None = None,
    species: Foreign = None,
    data: Foreign = None,
) -> Axes:
    """Draw the points at equal aspect, with groups, fitted variables and species.

    `arrows` is True, a formula, or a table from `fit_variables`; `species` is True or one from `variable_scores`.
    The columns that `groups`, `color`, `labels` and `arrows` name may be those of `data`.
    """
    if color is not None and groups is not None:
        raise OptionError("Pass color or groups, not both: each colours the points.")
    by, labels = (_from(data, results.roster, each) for each in (color if groups is None else groups, labels))
    # Without its table, a map still takes values for its points, but no column's name.
    has_table = results.rows.are_present or isinstance(by, str) or isinstance(labels, str)
    rows = MapRows.of(results.rows) if has_table else rows_of_points(results.roster)
    table, whole = results.points, rows.sample
    chosen = (
        canvas.leading(dims, table.shape[1]) if dims is None else canvas.dimensions(dims, table.shape[1], (1, 2, 3))
    )
    fitted, scores = overlays.arrows_of(results, arrows, data, max_pvalue), overlays.species_of(results, species)
    if len(chosen) != 2 and not (fitted is None and scores is None):
        raise OptionError("Arrows and species are drawn on two dimensions.")
    option = "color" if groups is None else "groups"
    by, labels = (_in_table_order(results.roster, whole, *each) for each in ((by, option), (labels, "labels")))
    colours = colouring(rows, by, option)
    is_crowded = scores is not None and len(scores) > _MOST_SPECIES_ON_SMALL_MAP
    size = (7.6, 6.6) if is_crowded else (6.2, 5.4 if len(chosen) > 1 else 3)
    ax = canvas.axes(ax, size, three_d=len(chosen) == 3)
    places, shown = points.thinning(ax, len(table)), table.columns[chosen]
    placed = np.pad(table[shown].to_numpy(), ((0, 0), (0, int(len(chosen) == 1))))
    drawn = placed[places]
    if groups is not None and colours:
        points.groups(ax, placed, whole, colours, outline, level, places)
    else:
        points.scatter(ax, drawn, whole.take(places), colours, alpha=0.9)
    names = Labels(ax)
    if labels is True or (labels is None and scores is None and len(table) <= _MOST_NAMED):
        names.add_rows(drawn, table.index[places].to_flat_index())
    elif labels is not None:
        names.add_rows(drawn, row_names(rows, whole.take(places), labels))
    elif scores is not None and len(table) <= _MOST_NAMED:
        names.avoid(drawn)
    if fitted is not None:
        overlays.draw_fitted(names, fitted, chosen, np.linalg.norm(drawn, axis=1).max(), max_pvalue)
    if scores is not None:
        overlays.draw_species(names, scores[shown])
    canvas.name_axes(ax, [*_axis_names(results, ax, chosen), ""][: drawn.shape[1]])
    canvas.count_dimensions(ax, len(chosen), table.shape[1])
    if len(chosen) == 1:
        ax.set_yticks([])
    layout.head(ax, title=say("plots.mds_map_title", stress=results.stress))
    return names.place()


def _from(data: Foreign, roster: PointLabels, given: Foreign) -> Foreign:
    """Take a column out of a second table, if that has it."""
    if data is None or not isinstance(given, str):
        return given
    source = Source(roster.rows_of(data, "data"))
    return source.peek(name) if (name := source.find(given)) else given


def _axis_names(results: MDSResults, ax: Axes, chosen: list[int]) -> list[Wording]:
    """Name the dimensions, and for a classical map give each one's share of the eigenvalues, as the summary does."""
    names, known, spectrum = results.points.columns[chosen], results.solution.eigenvalues, results.spectrum
    if known is None or results.options.method != "classical" or (spectrum is None and not results.rows.are_present):
        return [canvas.dimension(name) for name in names]
    # Without the whole spectrum, its sum is still cheap.
    total = results.problem.gram(results.solution.constant).trace if spectrum is None else spectrum[spectrum > 0].sum()
    if spectrum is None or spectrum[-1] < 0:
        layout.remark(ax, say("plots.mds_of_all" if spectrum is None else "plots.mds_of_positive"))
    return [canvas.dimension(name, value / (total or 1)) for name, value in zip(names, known[chosen], strict=True)]


def _in_table_order(roster: PointLabels, sample: Sample, values: Foreign, option: str) -> Foreign:
    """Spread a Series over the rows of the map's table. It may be labelled like the points, or like that table."""
    if not isinstance(values, pd.Series):
        return values
    if values.index.equals(sample.table_index) and values.index.name != (roster.column or ""):
        return values
    is_by_id = roster.column is None or values.index.name == roster.column
    if not is_by_id and np.all(find(sample.index, values.index, option) >= 0):
        roster = PointLabels(sample.index)
    return sample.pad(values.iloc[roster.locate(values.index, option)])


def shepard(results: MDSResults, ax: Axes | None) -> Axes:
    """Draw the map's distances against the input, with the fitted transformation."""
    table = results.problem.shepard(results.solution.points, _MOST_PAIRS).sort_values(["dissimilarity", "fitted"])
    ax = canvas.axes(ax, (5.2, 4.4))
    size = float(np.clip(8000 / len(table), 2, 20))
    ax.scatter(table["dissimilarity"], table["distance"], size, color=ink.colour(0), alpha=0.5, linewidths=0)
    ax.plot(table["dissimilarity"], table["fitted"], color=ink.shade(), linewidth=1.2)
    if len(table) == _MOST_PAIRS:
        layout.remark(ax, say("plots.mds_random_pairs", count=_MOST_PAIRS))
    title = say("plots.mds_shepard_title", stress=results.stress, rsquared=results.rsquared)
    layout.head(ax, title=title, x=say("plots.mds_input"), y=say("plots.mds_map_distance"))
    return ax


def stress(results: MDSResults, ax: Axes | None, max_ndim: int = 5) -> Axes:
    """Draw the stress against the number of dimensions."""
    values = results.stress_by_dimension(max_ndim)
    ax = canvas.axes(ax, (5, 3.6))
    ax.plot(values.index, values, "o-", color=ink.colour(0), markerfacecolor=ink.paper())
    ax.plot(results.options.ndim, results.stress, "o", color=ink.colour(0))
    ax.set(xticks=values.index, ylim=(0, None))
    layout.head(ax, x=say("plots.mds_dimensions"), y=say("mds.stress"))
    return ax
