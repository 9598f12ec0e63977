"""Pictures of a discriminant analysis. A quadratic one is drawn on the linear functions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from mvformula.analyses.discriminant.lda import LDAResults
from mvformula.analyses.discriminant.linear import LDASolution
from mvformula.analyses.discriminant.planes import Plane, linear_winners, spread_axes
from mvformula.analyses.discriminant.qda import QDAResults
from mvformula.analyses.discriminant.quadratic import QDASolution
from mvformula.arrays import Foreign
from mvformula.design.sample import Sample
from mvformula.errors import check_number
from mvformula.locale import Wording, marked, named, say
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.bars import bars_by_dimension
from mvformula.plotting.labels import Labels
from mvformula.plotting.lettering import MEDIUM, SMALL, height_of, inscribe, wrapped_apart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Fit: TypeAlias = LDAResults | QDAResults

_MOST_GROUPS_TOLD_BY_COLOUR = 5
# In inches: the least and the best height of a group's histogram, and the room around them all.
_LEAST_BAND, _BEST_BAND, _MARGINS = 0.16, 1.1, 1.2


def _linear(results: Fit) -> LDASolution:
    return results.linear_rule if isinstance(results, QDAResults) else results.solution


def _axis_label(rule: LDASolution, position: int) -> Wording:
    if position >= len(rule.eigenvalues):
        return say("plots.discriminant_spread_axis", number=position - len(rule.eigenvalues) + 1)
    name, roots = canvas.dimension(rule.dimensions[position]), rule.eigenvalues
    share = roots[position] / roots.sum() if roots.any() else np.nan
    return say("plots.discriminant_axis", name=name, share=share) if len(roots) > 1 else name


def space(results: Fit, ax: Axes | None, dims: Foreign = None, level: float = 0.95) -> Axes:
    """Draw the rows on two functions, with each group's centroid and normal ellipse. One function gets histograms."""
    if not results.rows.in_memory:
        return structure(results, ax, dims)
    rule = _linear(results)
    if dims is None and len(rule.eigenvalues) == 1:
        return histogram(results, ax)
    check_number("level", level, 0, 0.9999)
    chosen = canvas.dimensions(dims or (1, 2), len(rule.eigenvalues), (2,))
    return _scatter(Plane(rule, rule.coef[:, chosen]), results.rows.sample, ax, chosen, level)


def _scatter(
    plane: Plane, sample: Sample, ax: Axes | None, chosen: list[int], level: float | None, remark: Wording = ""
) -> Axes:
    """Draw the rows and the centroids: with ellipses, or with no `level` for a territorial map."""
    rule, groups, centroids = plane.linear, plane.linear.outcome, plane.centroids
    scores, codes = plane.scores(sample), groups.observed(sample)
    ax = canvas.axes(ax, (6.2, 4.6))
    shown = points.thinning(ax, len(sample))
    points.scatter(ax, scores[shown], sample.take(shown), (str(groups.levels.name), sample.columns[groups.key]))
    for code, centroid in enumerate(centroids):
        if level:
            points.ellipse(ax, scores[codes == code], sample.where(groups.key, code).weighting, level, code)
        points.centre(ax, centroid, code)
    layout.head(
        ax,
        title=say("plots.discriminant_territories")
        if level is None
        else say("plots.discriminant_ellipses", percent=100 * level),
    )
    layout.remark(ax, remark)
    canvas.name_axes(ax, [_axis_label(rule, position) for position in chosen])
    names = Labels(ax, clearance=0.022)
    if len(groups.levels) > _MOST_GROUPS_TOLD_BY_COLOUR:
        names.add(centroids, groups.levels, ink.shade())
    return names.place()


def _scale(results: Fit, position: int) -> tuple[float, float, float, Wording]:
    """Return the slope and constant that take a function's scores to the plot's axis, the cut-off there, and its name.

    Where the summary prints the function between two groups, that is the axis.
    """
    rule, label = _linear(results), _axis_label(_linear(results), position)
    if len(rule.offsets) != 2 or not isinstance(results, LDAResults):
        return 1, 0, np.nan, label
    (first, second), (a, b), priors = rule.centroids[:, position], rule.outcome.levels, rule.outcome.priors
    distance = rule.pairwise(0, 1)[0] @ (rule.offsets[0] - rule.offsets[1])
    if not distance or first == second:
        return 1, 0, np.nan, label
    slope, middle, cutoff = distance / (first - second), (first + second) / 2, np.log(priors[1] / priors[0])
    if "pairwise_function" in results.printout.tables():
        return slope, -slope * middle, cutoff, say("plots.discriminant_function", positive=a, negative=b)
    return 1, 0, middle + cutoff / slope, label


def histogram(results: Fit, ax: Axes | None, dim: int = 1, bins: int | None = None) -> Axes:
    """Draw a histogram of one function for each group, stacked one above another on a common scale."""
    rule, groups, sample = _linear(results), results.solution.outcome, results.rows.sample
    (position,) = canvas.dimensions(dim, len(rule.eigenvalues), (1,))
    bins = int(np.clip(2 * np.sqrt(results.nobs), 10, 60)) if bins is None else bins
    check_number("bins", bins, 1, 10_000, whole=True)
    slope, constant, cutoff, label = _scale(results, position)
    scores, codes = slope * rule.scores(sample)[:, position] + constant, sample.values(groups.key)
    (width, height), edges = layout.room(ax), np.histogram_bin_edges(scores, bins)
    shown = min(len(groups.levels), max(int((height - _MARGINS) / _LEAST_BAND), 2))
    shares = [
        np.histogram(scores[codes == code], edges, weights=sample.weights[codes == code])[0] / count
        for code, count in enumerate(groups.weights[:shown])
    ]
    band = min((height - _MARGINS) / shown, _BEST_BAND)
    ax = canvas.axes(ax, (6, _MARGINS + band * shown))
    if shown < len(groups.levels):
        layout.remark(ax, say("plots.first_groups", shown=shown, total=len(groups.levels)))
    step = 1.25 * np.max(shares)
    floors, centroids = step * np.arange(shown)[::-1], slope * rule.centroids[:, position] + constant
    for code, (share, floor) in enumerate(zip(shares, floors, strict=True)):
        style: Foreign = {"color": ink.colour(code), "edgecolor": ink.paper(), "linewidth": 0.5}
        ax.bar(edges[:-1], share, np.diff(edges), floor, align="edge", **style)
        ax.axhline(floor, color=ink.shade(0.55), linewidth=0.8)
        ax.vlines(centroids[code], floor, floor + 0.85 * step, color=ink.shade(), linewidth=1.2)
        if band > 0.4:
            size = ax.text(
                0.995, floor + 0.95 * step, "", size=SMALL, ha="right", va="top", transform=ax.get_yaxis_transform()
            )
            inscribe(size, marked(say("plots.discriminant_group_size", n=results.counts.iloc[code])))
    title = say("plots.discriminant_histograms")
    if np.isfinite(cutoff):
        ax.axvline(cutoff, color=ink.shade(0.8), linestyle="--", linewidth=1)
        title = say("plots.discriminant_histograms_with_cutoff", cutoff=f"{cutoff:z.2f}".replace("-", "−"))
    lines = int(np.clip(band / height_of("", MEDIUM), 1, 3))
    ax.set_yticks(floors + step / 2, wrapped_apart(groups.levels[:shown], 0.22 * width, lines=lines))
    ax.tick_params(axis="y", length=0, labelsize=MEDIUM)
    ax.set_ylim(0, step * shown)
    layout.head(ax, title=title, x=label, y=named(groups.levels.name))
    return ax


def territories(results: Fit, ax: Axes | None, dims: Foreign = None) -> Axes:
    """Shade the region that each group wins on two axes, and say how that stands to the full rule."""
    linear, rule, sample = _linear(results), results.solution, results.rows.sample
    axes = np.hstack([linear.coef, spread_axes(rule, linear)]) if isinstance(rule, QDASolution) else linear.coef
    if dims is None and axes.shape[1] == 1:
        return histogram(results, ax)
    chosen = canvas.dimensions(dims or (1, 2), axes.shape[1], (2,))
    plane, remark = Plane(linear, axes[:, chosen]), say("plots.discriminant_others_at_zero")
    classify = partial(linear_winners, linear, chosen)
    if isinstance(rule, QDASolution):
        classify = partial(plane.quadratic_winners, rule)
        agrees = classify(plane.scores(sample)) == rule.predict(sample).argmax(axis=1)
        remark = say("plots.discriminant_two_axes_alone", share=np.average(agrees, weights=sample.weights))
    ax = _scatter(plane, sample, ax, chosen, None, remark if axes.shape[1] > 2 else "")
    layout.fix(ax)
    extent = (*ax.get_xlim(), *ax.get_ylim())
    winners = classify(np.stack(np.meshgrid(np.linspace(*extent[:2], 600), np.linspace(*extent[2:], 600)), axis=-1))
    shades = np.array([ink.tint(ink.colour(code), 0.2) for code in range(len(linear.offsets))])[winners]
    # Borders, for greyscale.
    shades[(np.gradient(winners, axis=0) != 0) | (np.gradient(winners, axis=1) != 0)] = ink.shade(0.7)
    ax.imshow(shades, extent=extent, origin="lower", zorder=0)
    return ax


def structure(results: Fit, ax: Axes | None, dims: Foreign = None) -> Axes:
    """Draw the structure coefficients."""
    rule = _linear(results)
    loadings = pd.DataFrame(rule.structure, rule.variables, rule.dimensions)
    return bars_by_dimension(ax, loadings, say("plots.discriminant_within_correlation"), dims, correlations=True)
