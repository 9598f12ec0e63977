"""Scatter plots of rows, coloured by a variable."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from mvformula.arrays import Bools, Floats, Foreign, Ints
from mvformula.data.columns import factor_of
from mvformula.design.weights import Weights
from mvformula.errors import check_choice, check_level
from mvformula.locale import Wording, named, say
from mvformula.numerics.moments import unbiased_divisor
from mvformula.plotting import ink, layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection

    from mvformula.data.columns import Column
    from mvformula.design.sample import Sample

Outline: TypeAlias = Literal["hull", "ellipse"] | None

MOST_POINTS = 10_000
_MOST_LEVELS_IN_LEGEND = 36
_MOST_CODES = 7


def thinning(ax: Axes, length: int) -> Ints:
    """Choose the rows to draw: a fixed random choice where all would be a blot, and the plot says so."""
    if length <= MOST_POINTS:
        return np.arange(length)
    layout.remark(ax, say("plots.thinned", shown=MOST_POINTS, total=length))
    return np.sort(np.random.default_rng(0).choice(length, MOST_POINTS, replace=False))


def thinned(ax: Axes, sample: Sample) -> Sample:
    """Return the rows of a sample that `thinning` chooses."""
    return sample.take(thinning(ax, len(sample)))


def scatter(
    ax: Axes,
    points: Floats,
    sample: Sample,
    by: tuple[Wording, Column] | None = None,
    alpha: float = 0.7,
    has_legend: bool = True,
    colour: ink.Colour | None = None,
) -> Ints:
    """Draw the sample's rows, with areas in proportion to their weights. Without `by`, they have one `colour`.

    Return the codes of the groups that it tells apart.
    """
    codes = np.zeros(0, dtype=int)
    weights = sample.weights
    if len(np.unique(points.round(9), axis=0)) < len(points) / 2:
        points = points + np.random.default_rng(0).normal(size=points.shape) * np.ptp(points, axis=0).max() / 30
        layout.remark(ax, say("plots.jittered"))
    if not np.allclose(weights / weights.mean(), 1):
        layout.remark(ax, say("plots.weighted"))
    sizes = np.clip(4000 / len(points), 5, 28) * np.clip(weights / weights.mean(), 0.1, 12)

    def mark(rows: slice | Bools, **style: Foreign) -> PathCollection:
        return ax.scatter(*points[rows].T, **{"s": sizes[rows], "alpha": alpha, "linewidths": 0} | style)

    if by is None:
        mark(slice(None), color=colour or ink.colour(0))
        return codes
    name, column = by
    if column.levels is None and len(np.unique(column.values[sample.rows])) <= _MOST_CODES:
        column = factor_of(column)
    values = column.values[sample.rows]
    handles, labels, rest = [], [], say("plots.missing")
    if column.levels is None:
        unknown = np.isnan(values)
        layout.colour_bar(ax, mark(~unknown, c=values[~unknown], cmap=ink.ramp()), named(name))
    else:
        unknown = values < 0
        codes = np.unique(values[~unknown])
        most = min(layout.legend_capacity(ax, column.levels[codes[:_MOST_LEVELS_IN_LEGEND]]), _MOST_LEVELS_IN_LEGEND)
        if len(codes) > most:
            layout.remark(ax, say("plots.groups_told_apart", shown=most - 1, total=len(codes)))
            unknown |= values >= codes[most - 1]
            codes, rest = codes[: most - 1], say("plots.other")
        handles = [mark(values == code, color=ink.colour(code), marker=ink.marker(code)) for code in codes]
        labels = list(column.levels[codes])
    if unknown.any():
        handles.append(mark(unknown, color=ink.shade(0.45), marker="x", linewidths=0.7))
        labels.append(rest)
    if labels and has_legend:
        title = "" if column.levels is None else named(name)
        for handle in filter(None, layout.legend(ax, handles, labels, title).legend_handles):
            handle.update({"sizes": [30], "alpha": 1})
    return codes


def groups(
    ax: Axes,
    points: Floats,
    sample: Sample,
    by: tuple[Wording, Column],
    outline: Outline = "hull",
    level: float = 0.95,
    shown: Ints | slice = slice(None),
) -> None:
    """Draw the `shown` rows by group, and on two dimensions outline all the rows of each. Numbers count as groups."""
    check_choice("outline", outline, ("hull", "ellipse", None))
    check_level(level)
    column = factor_of(by[1])
    told_apart = scatter(ax, points[shown], sample.take(shown), (by[0], column), alpha=0.9)
    if outline is None or points.shape[1] != 2:
        return
    for code in told_apart:
        own = np.flatnonzero(column.values[sample.rows] == code)
        if outline == "hull":
            hull(ax, points[own], code)
        else:
            ellipse(ax, points[own], sample.take(own).weighting, level, code)
    if outline == "ellipse":
        layout.remark(ax, say("plots.group_ellipses", percent=100 * level))


def hull(ax: Axes, points: Floats, group: int) -> None:
    """Shade the convex hull of a group's points. That of points in a line is the line."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        corners = points[ConvexHull(points).vertices]
    except QhullError:
        corners = points[np.argsort(points[:, np.ptp(points, axis=0).argmax()])[[0, -1]]]
    ax.fill(*corners.T, facecolor=ink.colour(group), alpha=0.12, linewidth=0, zorder=0.5)
    ax.plot(*np.vstack([corners, corners[:1]]).T, linewidth=1, zorder=0.6, **ink.line(group))


def centre(ax: Axes, place: Floats, group: int) -> None:
    """Mark a group's centre with its own marker, enlarged and outlined."""
    style: Foreign = {"markerfacecolor": ink.colour(group), "markeredgecolor": ink.shade(), "markeredgewidth": 1.4}
    ax.plot(*place, linestyle="", marker=ink.marker(group), markersize=10, zorder=3, **style)


def ellipse(ax: Axes, points: Floats, weighting: Weights, level: float, group: int) -> None:
    """Outline the region that holds a share of a normal population with these points' mean and covariance."""
    if weighting.counts.sum() < 3:
        return
    weights = weighting.values
    divisor = unbiased_divisor(weights.sum(), np.sum(weights * weighting.per_case))
    centre = np.average(points, axis=0, weights=weights)
    variances, directions = np.linalg.eigh((weights * (points - centre).T) @ (points - centre) / divisor)
    angles = np.linspace(0, 2 * np.pi, 121)
    radii = np.sqrt(-2 * np.log1p(-level) * np.maximum(variances, 0))
    outline = centre[:, None] + (directions * radii) @ [np.cos(angles), np.sin(angles)]
    ax.plot(*outline, linewidth=1.2, **ink.line(group))


def against_predictions(
    ax: Axes, pairs: Floats, sample: Sample, by: tuple[Wording, Column] | None, name: Wording, rsquared: float
) -> Axes:
    """Draw a response (the second column) against its predictions, with the line where they are equal."""
    scatter(ax, pairs, sample, by)
    ax.axline((pairs.mean(), pairs.mean()), slope=1, color=ink.shade(0.55), linewidth=1)
    layout.head(ax, title=say("plots.rsquared", rsquared=rsquared), x=say("plots.predicted", name=name), y=named(name))
    return ax
