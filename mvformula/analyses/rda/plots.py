"""Pictures of a redundancy analysis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from mvformula.analyses.rda.results import RDAResults
from mvformula.analyses.rda.solution import RDASolution
from mvformula.arrays import Floats, Foreign
from mvformula.design.sample import Sample
from mvformula.errors import OptionError, check_choice, check_number, listed
from mvformula.locale import say, write
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.bars import bars_by_dimension
from mvformula.plotting.labels import Labels
from mvformula.plotting.rows import colouring, row_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_EIGENVALUES = 20


def triplot(
    results: RDAResults,
    ax: Axes | None,
    dims: Foreign = None,
    scaling: Literal[1, 2] = 2,
    sites: Literal["responses", "fitted"] | None = "responses",
    color: Foreign = None,
    groups: Foreign = None,
    outline: points.Outline = "hull",
    level: float = 0.95,
    labels: Foreign = None,
    species: Foreign = 15,
) -> Axes:
    """Draw the rows, the responses and the predictors. A lone constrained axis is drawn against the residuals' first.

    Scaling 1 keeps the distances among the rows, and scaling 2 the covariances among the responses.
    """
    check_choice("scaling", scaling, (1, 2))
    check_choice("sites", sites, ("responses", "fitted", None))
    if color is not None and groups is not None:
        raise OptionError("color and groups both colour the rows. Give one of them.")
    fit, variances, directions = results.solution, results.eigenvalues, results.solution.loadings
    if len(variances) == 1:
        if not len(results.residual_eigenvalues):
            return loadings(results, ax, dims)
        variances = pd.concat([variances, results.residual_eigenvalues[:1]])
        directions = np.hstack([directions, fit.unconstrained[1][:, :1]])
    chosen = canvas.dimensions(dims or (1, 2), len(variances), (2,))
    variances, ax = variances.iloc[chosen], canvas.axes(ax, (6.5, 6))
    spread, names = np.sqrt(variances.to_numpy()), Labels(ax)
    # What the rows are divided by, the responses are multiplied by.
    unit = spread if scaling == 2 else np.ones(2)
    centroids = results.centroids.reindex(columns=variances.index, fill_value=0.0).div(unit)
    reach = max(2 * (spread / unit).max(), centroids.abs().to_numpy().max(initial=0))
    if sites and (results.rows.in_memory or any(each is not None for each in (color, groups, labels))):
        sample = results.rows.sample
        places = _sites(fit, sample, sites == "fitted")[:, chosen] / unit
        shown = points.thinning(ax, len(sample))
        if by := colouring(results.rows, groups):
            points.groups(ax, places, sample, by, outline, level, shown)
        else:
            by, alpha = colouring(results.rows, color), 0.7 if len(sample) < 500 else 0.3
            points.scatter(ax, places[shown], sample.take(shown), by, alpha, colour=ink.shade(0.5))
        names.add_rows(places[shown], row_names(results.rows, sample.take(shown), labels))
        reach = np.quantile(np.linalg.norm(places, axis=1), 0.99) or reach
    arrows = results.arrows.reindex(columns=variances.index, fill_value=0.0) * (spread / unit)
    _draw_predictors(results, names, arrows * (reach / (spread / unit).max()), centroids)
    _draw_responses(names, pd.DataFrame(directions[:, chosen] * unit, fit.outcome.names), species, reach)
    shares = variances / fit.partition.sum()
    canvas.name_axes(ax, [canvas.dimension(name, share) for name, share in shares.items()])
    layout.head(ax, title=say(f"rda.scaling_{scaling}"))
    layout.remark(ax, say("rda.stretched"))
    return names.place()


def _sites(fit: RDASolution, sample: Sample, are_fitted: bool) -> Floats:
    places = fit.scores(sample) if are_fitted else fit.site_scores(sample)
    if places.shape[1] > 1:
        return places
    residuals = (fit.outcome.observed(sample) - fit.predict(sample)) * fit.multipliers
    return np.hstack([places, residuals @ fit.unconstrained[1][:, :1]])


def _draw_predictors(results: RDAResults, names: Labels, arrows: pd.DataFrame, centroids: pd.DataFrame) -> None:
    """Give a number an arrow, and a level its centroid."""
    coding = results.solution.columns.x
    dummies = [
        name for piece in coding.pieces if all(each is not None for each in piece.contrasts) for name in piece.names
    ]
    names.add_arrows(arrows[~arrows.index.isin(dummies)], ink.shade())
    if len(centroids):
        names.ax.plot(*centroids.to_numpy().T, "D", color=ink.paper(), markeredgecolor=ink.shade(), markersize=7)
        levels = [say("plots.category", item=name, category=level) for name, level in centroids.index]
        names.add(centroids.to_numpy(), levels, ink.shade())


def _draw_responses(names: Labels, tips: pd.DataFrame, species: Foreign, reach: float) -> None:
    """Mark all that vary, and name the given ones, or so many of those farthest out."""
    if species is False:
        return
    lengths = (tips**2).sum(axis=1).pow(0.5).sort_values(ascending=False, kind="stable")
    tips, varying = tips * (0.9 * reach / lengths.iloc[0]), lengths.index[lengths > 0]
    if species is None or species is True:
        chosen = varying
    elif isinstance(species, str) or np.ndim(species):
        chosen = pd.Index([species] if isinstance(species, str) else species).astype(str)
        if len(unknown := chosen.difference(tips.index)):
            raise OptionError(f"species names {listed(unknown)}, which is not among the responses.")
    else:
        check_number("species", species, 0, whole=True)
        chosen = varying[:species]
        if 0 < len(chosen) < len(varying):
            layout.remark(names.ax, say("rda.farthest", shown=len(chosen), total=len(varying)))
    style: Foreign = {"color": ink.accent(), "markersize": 5, "markeredgewidth": 0.9}
    names.ax.plot(*tips.loc[varying.difference(chosen)].to_numpy().T, "+", alpha=0.4, **style)
    names.ax.plot(*tips.loc[chosen].to_numpy().T, "+", **style)
    names.add_variables(tips.loc[chosen].to_numpy(), chosen, ink.accent())


def scree(results: RDAResults, ax: Axes | None) -> Axes:
    """Draw the share of the variance on each constrained axis, and on each of the residuals'."""
    ax, total = canvas.axes(ax, (5.5, 3.8)), results.solution.partition.sum()
    kinds = {"constrained": results.eigenvalues, "residual": results.residual_eigenvalues}
    if (longest := max(map(len, kinds.values()))) > _MOST_EIGENVALUES:
        layout.remark(ax, say("plots.first_dimensions", shown=_MOST_EIGENVALUES, total=longest))
    for code, (kind, values) in enumerate(kinds.items()):
        if len(shares := 100 * values.to_numpy()[:_MOST_EIGENVALUES] / total):
            label = write(say(f"rda.part_{kind}"))
            ax.plot(np.arange(len(shares)) + 1, shares, marker=ink.marker(code), label=label, **ink.line(code))
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set(xlim=(0.5, min(longest, _MOST_EIGENVALUES) + 0.5), ylim=(0, None))
    layout.head(ax, x=say("rda.axis"), y=say("rda.of_total"))
    layout.legend(ax, *ax.get_legend_handles_labels())
    return ax


def loadings(results: RDAResults, ax: Axes | None, dims: Foreign = None) -> Axes:
    """Draw the loadings as bars."""
    return bars_by_dimension(ax, results.loadings, say("rda.loadings"), dims)
