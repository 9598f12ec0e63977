"""Pictures of components and factors."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from mvformula.analyses.components.options import LoadingsOptions
from mvformula.analyses.components.outliers import distances
from mvformula.analyses.components.pca import PCAResults
from mvformula.analyses.components.results import LoadingsResults
from mvformula.analyses.components.solution import LoadingsSolution
from mvformula.arrays import Floats, Foreign
from mvformula.design.sample import Sample
from mvformula.locale import Message, named, say, write
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.bars import bars_by_dimension
from mvformula.plotting.heat_map import heat_map
from mvformula.plotting.labels import Labels
from mvformula.plotting.lettering import MEDIUM, SMALL
from mvformula.plotting.rows import colouring, row_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Fit: TypeAlias = LoadingsResults[LoadingsOptions, LoadingsSolution]

_MOST_EIGENVALUES = 40
_MOST_OUTLIERS_NAMED = 12


def _name_axes(results: Fit, ax: Axes, chosen: list[int]) -> None:
    shares = results.variance["proportion"].iloc[chosen]
    canvas.name_axes(ax, [canvas.dimension(name, share) for name, share in shares.items()])
    canvas.count_dimensions(ax, len(chosen), results.solution.retention.count)


def _loading(results: Fit) -> Message:
    return say("plots.components_pattern" if results.solution.rotation.is_oblique else "plots.components_axis_loading")


def _placed(results: Fit, ax: Axes, chosen: list[int]) -> tuple[Sample, Floats]:
    sample = points.thinned(ax, results.rows.sample)
    return sample, results.solution.scores(sample)[:, chosen]


def _draw_rows(
    results: Fit, names: Labels, chosen: list[int], rows: tuple[Sample, Floats], color: Foreign, labels: Foreign
) -> None:
    ax, (sample, scores) = names.ax, rows
    points.scatter(ax, scores, sample, colouring(results.rows, color), 0.7 if len(sample) < 500 else 0.35)
    names.add_rows(scores, row_names(results.rows, sample, labels))
    groups = results.supplementary.groups.iloc[:, chosen]
    if len(groups):
        ax.plot(*groups.to_numpy().T, "D", color=ink.paper(), markeredgecolor=ink.shade(), markersize=7)
        levels = [
            level if isinstance(level, str) else say("plots.category", item=name, category=level)
            for name, level in groups.index
        ]
        names.add(groups.to_numpy(), levels, ink.shade())


def _draw_variables(names: Labels, tips: pd.DataFrame, extra: pd.DataFrame) -> None:
    names.add_arrows(tips, ink.accent())
    names.add_arrows(extra, ink.shade(0.65), dashed=True)


def scores(results: Fit, ax: Axes | None, dims: Foreign = None, color: Foreign = None, labels: Foreign = None) -> Axes:
    """Draw the rows on two or three dimensions."""
    chosen = canvas.dimensions(dims or (1, 2), results.solution.retention.count, (2, 3))
    ax = canvas.axes(ax, (6, 5), three_d=len(chosen) == 3)
    names = Labels(ax)
    _draw_rows(results, names, chosen, _placed(results, ax, chosen), color, labels)
    _name_axes(results, ax, chosen)
    return names.place()


def loadings(results: Fit, ax: Axes | None, dims: Foreign = None) -> Axes:
    """Draw the variables as arrows, in the unit circle unless the rotation is oblique. One dimension gets bars."""
    if dims is None and results.solution.retention.count == 1:
        return bars(results, ax)
    chosen = canvas.dimensions(dims or (1, 2), results.solution.retention.count, (2,))
    ax = canvas.axes(ax, (5.8, 5.7))
    angles, names = np.linspace(0, 2 * np.pi, 181), Labels(ax)
    if results.solution.rotation.is_oblique:
        layout.head(ax, title=_loading(results))
    else:
        ax.plot(np.cos(angles), np.sin(angles), color=ink.shade(0.35), linewidth=0.9)
    _draw_variables(names, results.loadings.iloc[:, chosen], results.supplementary.variables.iloc[:, chosen])
    _name_axes(results, ax, chosen)
    return names.place()


def biplot(results: Fit, ax: Axes | None, dims: Foreign = None, color: Foreign = None, labels: Foreign = None) -> Axes:
    """Draw rows and variables together. Without rows or a second dimension, draw the loadings."""
    if not results.rows.in_memory or (dims is None and results.solution.retention.count == 1):
        return loadings(results, ax, dims)
    chosen = canvas.dimensions(dims or (1, 2), results.solution.retention.count, (2,))
    ax = canvas.axes(ax, (6.5, 6))
    names, rows = Labels(ax), _placed(results, ax, chosen)
    # Score weights, so that a row's projection on an arrow estimates its value of that variable.
    are_eigenvectors = isinstance(results, PCAResults) and not results.options.rotation
    spread = results.sdev.to_numpy()[chosen] if isinstance(results, PCAResults) and are_eigenvectors else 1
    tips = results.loadings.iloc[:, chosen].mul(results.solution.axes.sd, axis=0) / spread
    extra = results.supplementary.variables.iloc[:, chosen] * np.sqrt(np.mean(results.solution.axes.sd**2)) / spread
    stretch = (np.quantile(np.linalg.norm(rows[1], axis=1), 0.99) or 1) / np.linalg.norm(tips, axis=1).max()
    scale = (partial(np.multiply, 1 / stretch), partial(np.multiply, stretch))
    top, right = ax.secondary_xaxis("top", scale), ax.secondary_yaxis("right", scale)
    for axis, name in zip((top.xaxis, right.yaxis), results.loadings.columns[chosen], strict=True):
        label = say("plots.components_eigenvector" if are_eigenvectors else "plots.components_loading_on", name=name)
        axis.set_label_text(write(label), size=MEDIUM, color=ink.accent())
        axis.set_tick_params(colors=ink.accent(), labelsize=SMALL)
    _draw_rows(results, names, chosen, rows, color, labels)
    _draw_variables(names, tips * stretch, extra * stretch)
    _name_axes(results, ax, chosen)
    return names.place()


def scree(results: Fit, ax: Axes | None, parallel: bool = True) -> Axes:
    """Draw the eigenvalues, with the line that uncorrelated data would reach."""
    eigenvalues, kept = results.eigenvalues.to_numpy()[:_MOST_EIGENVALUES], results.solution.retention.count
    numbers = np.arange(1, len(eigenvalues) + 1)
    ax = canvas.axes(ax, (5.5, 3.8))
    if len(eigenvalues) < len(results.eigenvalues):
        layout.remark(ax, say("plots.first_dimensions", shown=len(eigenvalues), total=len(results.eigenvalues)))
    ax.plot(numbers, eigenvalues, "o-", color=ink.colour(0), markerfacecolor=ink.paper())
    ax.plot(
        numbers[:kept], eigenvalues[:kept], "o", color=ink.colour(0), label=write(say("plots.components_line_kept"))
    )
    if parallel:
        line = results.parallel_analysis()["threshold"].to_numpy()[: len(numbers)]
        ax.plot(numbers, line, "--", color=ink.colour(5), label=write(say("plots.components_line_parallel")))
    mean = results.solution.axes.total / len(results.solution.coding)
    ax.axhline(
        mean, color=ink.shade(0.55), linewidth=0.8, linestyle=":", label=write(say("plots.components_line_mean"))
    )
    ax.locator_params(axis="x", integer=True)
    layout.head(ax, x=say("plots.components_axis_component"), y=say("plots.components_axis_eigenvalue"))
    ax.set(xlim=(0.5, len(numbers) + 0.5), ylim=(0, None))
    layout.legend(ax, *ax.get_legend_handles_labels())
    return ax


def bars(results: Fit, ax: Axes | None, dims: Foreign = None) -> Axes:
    """Draw the loadings as bars."""
    label, are_bounded = _loading(results), not (results.loadings.abs() > 1 + 1e-9).to_numpy().any()
    return bars_by_dimension(ax, results.loadings, label, dims, 6, correlations=are_bounded)


def heatmap(results: Fit, ax: Axes | None, dims: Foreign = None, sort: bool = False) -> Axes:
    """Draw the loadings as shaded cells. With `sort`, variables go by their main dimension, the largest first."""
    table = results.loadings
    if dims is not None:
        table = table.iloc[:, canvas.dimensions(dims, table.shape[1], range(1, table.shape[1] + 1))]
    sizes = table.abs().to_numpy()
    if sort:
        table = table.iloc[np.lexsort([-sizes.max(axis=1), sizes.argmax(axis=1)])]
    limit = max(round(float(sizes.max()), 2), 1)
    ax = heat_map(ax, table.rename(index=named), _loading(results), limit=limit)
    canvas.count_dimensions(ax, table.shape[1], results.loadings.shape[1])
    return ax


def outliers(results: PCAResults, ax: Axes | None, level: float = 0.99, color: Foreign = None) -> Axes:
    """Draw each row's residual distance against its T², and name the worst of those past a limit."""
    rows, sample = results.row_diagnostics(level=level), results.rows.sample
    ax = canvas.axes(ax)
    if results.ncomp == len(results.eigenvalues):
        layout.remark(ax, say("plots.components_no_residual"))
        ax.set_ylim(-1, 1)
    places, limits = rows[["t2", "residual"]].to_numpy(), rows[["t2_limit", "residual_limit"]].to_numpy()[0]
    shown = points.thinned(ax, sample)
    points.scatter(ax, distances(results.solution, shown), shown, colouring(results.rows, color))
    excess = (places / np.where(limits > 0, limits, np.inf)).max(axis=1)
    worst = np.argsort(-excess)[: min(past := (excess > 1).sum(), _MOST_OUTLIERS_NAMED)]
    if len(worst) < past:
        layout.remark(ax, say("plots.components_worst", shown=len(worst), total=past))
    ax.plot(*places[worst].T, "o", color=ink.shade(), markerfacecolor="none")
    if not np.isnan(limits).all():
        ax.axvline(limits[0], color=ink.shade(0.55), linestyle="--", linewidth=1)
        ax.axhline(limits[1], color=ink.shade(0.55), linestyle="--", linewidth=1)
        layout.head(ax, title=say("plots.components_dashed", percent=level * 100))
    layout.head(ax, x=say("plots.components_axis_t2"), y=say("plots.components_axis_residual"))
    names = Labels(ax)
    names.add(places[worst], rows.index[worst], ink.shade())
    return names.place()
