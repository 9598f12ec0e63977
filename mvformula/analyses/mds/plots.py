"""Pictures of a map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mvformula.analyses.distance.given import rows_of_points
from mvformula.analyses.mds.inputs import MapRows
from mvformula.analyses.mds.results import MDSResults
from mvformula.arrays import Foreign
from mvformula.data.labels import PointLabels, find
from mvformula.design.sample import Sample
from mvformula.errors import OptionError
from mvformula.locale import Wording, say
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.labels import Labels
from mvformula.plotting.rows import colouring, row_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 60
_MOST_PAIRS = 20_000


def map(
    results: MDSResults,
    ax: Axes | None,
    dims: Foreign = None,
    color: Foreign = None,
    labels: Foreign = None,
    arrows: Foreign = None,
) -> Axes:
    """Draw the points at equal aspect. `arrows` is True, a formula, or a table from `fit_variables`."""
    # Without its table, a map still takes values for its points, but no column's name.
    has_table = results.rows.are_present or isinstance(color, str) or isinstance(labels, str)
    rows = MapRows.of(results.rows) if has_table else rows_of_points(results.roster)
    table, whole = results.points, rows.sample
    chosen = (
        canvas.leading(dims, table.shape[1]) if dims is None else canvas.dimensions(dims, table.shape[1], (1, 2, 3))
    )
    ax = canvas.axes(ax, (6.2, 5.4 if len(chosen) > 1 else 3), three_d=len(chosen) == 3)
    places = points.thinning(ax, len(table))
    drawn = np.pad(table.to_numpy()[places][:, chosen], ((0, 0), (0, int(len(chosen) == 1))))
    color, labels = (_in_table_order(results.roster, whole, *each) for each in ((color, "color"), (labels, "labels")))
    points.scatter(ax, drawn, whole.take(places), colouring(rows, color), alpha=0.9)
    names = Labels(ax)
    if labels is True or (labels is None and len(table) <= _MOST_NAMED):
        names.add_rows(drawn, table.index[places].to_flat_index())
    elif labels is not None:
        names.add_rows(drawn, row_names(rows, whole.take(places), labels))
    if arrows is not None and arrows is not False:
        if len(chosen) != 2:
            raise OptionError("Arrows are drawn on two dimensions.")
        fitted = (
            arrows if isinstance(arrows, pd.DataFrame) else results.fit_variables(None if arrows is True else arrows)
        )
        fitted = fitted.sort_values("rsquared", ascending=False)
        reach = 0.8 * np.linalg.norm(drawn, axis=1).max() * np.sqrt(fitted["rsquared"])
        names.add_arrows(fitted.iloc[:, chosen].mul(reach, axis=0), ink.accent())
    canvas.name_axes(ax, [*_axis_names(results, ax, chosen), ""][: drawn.shape[1]])
    canvas.count_dimensions(ax, len(chosen), table.shape[1])
    if len(chosen) == 1:
        ax.set_yticks([])
    layout.head(ax, title=say("plots.mds_map_title", stress=results.stress))
    return names.place()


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
