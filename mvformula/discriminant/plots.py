"""Pictures of a discriminant analysis."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from mvformula.errors import check_number
from mvformula.plotting import canvas, points
from mvformula.plotting.bars import bars
from mvformula.plotting.labels import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mvformula.discriminant.lda import LDAResults


_MOST_GROUPS_TOLD_BY_COLOUR = 5


def _axis_label(results: LDAResults, position: int) -> str:
    shares = results.proportion
    share = f" ({shares.iloc[position]:.1%} of the separation)" if len(shares) > 1 else ""
    return f"{shares.index[position]}{share}"


def space(results: LDAResults, ax: Axes | None, dims: Any = None, level: float = 0.95) -> Axes:
    """Draw the rows on two functions, with each group's centroid and normal ellipse. One function gets histograms."""
    if not results.model.design.in_memory:
        return structure(results, ax, dims)
    if dims is None and len(results.eigenvalues) == 1:
        return histogram(results, ax)
    chosen = canvas.dimensions(dims or (1, 2), len(results.eigenvalues), (2,))
    check_number("level", level, 0, 0.9999)
    groups, design = results._groups, results.model.design
    ax = canvas.axes(ax, (7.2, 4.8))
    shown = points.thinned(ax, design.sample)
    points.scatter(ax, results._scores(shown)[:, chosen], shown, (groups.levels.name, design.columns[groups.key]))
    scores, codes = results._scores(design.sample)[:, chosen], design.sample.values(groups.key)
    for code, centroid in enumerate(results.centroids.to_numpy()[:, chosen]):
        members = codes == code
        points.ellipse(ax, scores[members], design.sample.weights[members], level, canvas.colour(code))
        ax.plot(*centroid, "X", color=canvas.colour(code), markeredgecolor="black", markersize=11)
    ax.set_title(f"Centroids and {level * 100:g}% ellipses", loc="left")
    canvas.name_axes(ax, [_axis_label(results, position) for position in chosen])
    names = Labels(ax)
    if len(groups.levels) > _MOST_GROUPS_TOLD_BY_COLOUR:
        names.add(results.centroids.to_numpy()[:, chosen], groups.levels, "black")
    return names.place()


def histogram(results: LDAResults, ax: Axes | None, dim: int = 1, bins: int | None = None) -> Axes:
    """Draw a histogram of one function for each group, stacked one above another on a common scale."""
    (position,) = canvas.dimensions(dim, len(results.eigenvalues), (1,))
    groups, sample = results._groups, results.model.design.sample
    bins = int(np.clip(2 * np.sqrt(results.nobs), 10, 60)) if bins is None else bins
    check_number("bins", bins, 1, 10_000, whole=True)
    scores, codes = results._scores(sample)[:, position], sample.values(groups.key)
    edges = np.histogram_bin_edges(scores, bins)
    shares = [
        np.histogram(scores[codes == code], edges, weights=sample.weights[codes == code])[0] / count
        for code, count in enumerate(groups.counts)
    ]
    ax = canvas.axes(ax, (6.4, min(1.4 + 1.2 * len(shares), 12)))
    step = 1.2 * np.max(shares)
    floors = step * np.arange(len(shares))[::-1]
    centroids = results.centroids.to_numpy()[:, position]
    for code, (share, floor) in enumerate(zip(shares, floors, strict=True)):
        ax.bar(edges[:-1], share, np.diff(edges), floor, align="edge", color=canvas.colour(code), edgecolor="white")
        ax.axhline(floor, color=canvas.GREY, linewidth=0.8)
        ax.vlines(centroids[code], floor, floor + 0.92 * step, color="black", linewidth=1.2)
    title = "Share of each group; solid lines: centroids"
    if len(shares) == 2 and results.model.is_linear:
        gap = centroids[0] - centroids[1]
        cutoff = centroids.mean() - np.log(results._priors[0] / results._priors[1]) / gap if gap else np.inf
        if edges[0] <= cutoff <= edges[-1]:
            ax.axvline(cutoff, color=canvas.GREY, linestyle="--", linewidth=1)
            title += "; dashed: cut-off"
    labels = [f"{level}\n(n = {count:,.10g})" for level, count in zip(groups.levels, groups.counts, strict=True)]
    ax.set_yticks(floors + step / 2, labels)
    ax.tick_params(axis="y", length=0)
    ax.set_title(title, loc="left", fontsize="medium")
    ax.set(xlabel=_axis_label(results, position), ylabel=groups.levels.name, ylim=(0, step * len(shares)))
    return ax


def territories(results: LDAResults, ax: Axes | None, dims: Any = None) -> Axes:
    """Shade the region that each group wins, with any other functions held at zero."""
    if dims is None and len(results.eigenvalues) == 1:
        return histogram(results, ax)
    from matplotlib.colors import to_rgb

    ax = space(results, ax, dims, level=0)
    chosen = canvas.dimensions(dims or (1, 2), len(results.eigenvalues), (2,))
    ax.figure.canvas.draw()
    extent = (*ax.get_xlim(), *ax.get_ylim())
    plane = np.stack(np.meshgrid(np.linspace(*extent[:2], 600), np.linspace(*extent[2:], 600)), axis=-1)
    centroids = results._rule.offsets @ results._rule.coef
    stretch = (results._coef * results._rule.coef).sum(axis=0) / (results._rule.coef**2).sum(axis=0)
    constants = np.log(results._priors) - (centroids**2).sum(axis=1) / 2
    winners = (plane @ (centroids / stretch)[:, chosen].T + constants).argmax(axis=-1)
    shades = np.array([to_rgb(canvas.colour(code)) for code in range(len(centroids))])
    ax.imshow(shades[winners], extent=extent, origin="lower", alpha=0.18, zorder=0)
    ax.set_title("Territorial map", loc="left")
    return ax


def structure(results: LDAResults, ax: Axes | None, dims: Any = None) -> Axes:
    """Draw the structure coefficients."""
    chosen = canvas.leading(dims, len(results.eigenvalues))
    return bars(ax, results.structure.iloc[:, chosen], "Pooled within-group correlation", correlations=True)


PLOTS: dict[str, Any] = {"space": space, "histogram": histogram, "territories": territories, "structure": structure}


def _on_linear_axes(plot: Any) -> Any:
    @functools.wraps(plot)
    def drawn(results: Any, ax: Axes | None, **options: Any) -> Axes:
        return plot(results._linear, ax, **options)

    return drawn


QDA_PLOTS: dict[str, Any] = {"space": _on_linear_axes(space), "histogram": _on_linear_axes(histogram)}
