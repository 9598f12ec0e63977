"""Pictures of components and factors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mvformula.errors import check_choice
from mvformula.plotting import canvas, points
from mvformula.plotting.bars import bars
from mvformula.plotting.labels import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mvformula.components.pca import PCAResults
    from mvformula.components.pcr import PCRResults
    from mvformula.components.results import LoadingsResults

_MOST_ARROWS = 40
_MOST_EIGENVALUES = 40


def _name_axes(results: LoadingsResults, ax: Axes, chosen: list[int]) -> None:
    shares = results.variance["proportion"].iloc[chosen]
    canvas.name_axes(ax, [f"{name} ({share:.1%})" for name, share in shares.items()])


def _draw_rows(results: LoadingsResults, ax: Axes, chosen: list[int], color: Any, labels: Any, names: Labels) -> Any:
    sample = points.thinned(ax, results.model.design.sample)
    scores = results._scores(sample)[:, chosen]
    points.scatter(ax, scores, sample, results._colouring(color), 0.7 if len(sample) < 500 else 0.35)
    names.add_rows(scores, results._row_names(sample, labels))
    groups = results.supplementary.groups.iloc[:, chosen]
    if len(groups):
        ax.plot(*groups.to_numpy().T, "D", color="white", markeredgecolor="black", markersize=7)
        names.add(
            groups.to_numpy(),
            [level if isinstance(level, str) else f"{name} = {level}" for name, level in groups.index],
            "black",
        )
    return scores


def _draw_variables(ax: Axes, tips: pd.DataFrame, extra: pd.DataFrame, names: Labels) -> None:
    if len(tips) > _MOST_ARROWS:
        ax.set_title(f"The {_MOST_ARROWS} longest of {len(tips):,} variables", loc="left", fontsize="small")
        tips = tips.iloc[np.argsort(-np.linalg.norm(tips, axis=1))[:_MOST_ARROWS]]
    names.add_arrows(tips, canvas.ARROW)
    names.add_arrows(extra.dropna(), canvas.GREY, dashed=True)


def scores(results: LoadingsResults, ax: Axes | None, dims: Any = None, color: Any = None, labels: Any = None) -> Axes:
    """Draw the rows on two or three dimensions."""
    chosen = canvas.dimensions(dims or (1, 2), len(results._dimensions), (2, 3))
    ax = canvas.axes(ax, (7.2, 5.6), three_d=len(chosen) == 3)
    names = Labels(ax)
    _draw_rows(results, ax, chosen, color, labels, names)
    _name_axes(results, ax, chosen)
    return names.place()


def loadings(results: LoadingsResults, ax: Axes | None, dims: Any = None) -> Axes:
    """Draw the variables as arrows in the unit circle. One dimension gets bars."""
    if dims is None and len(results._dimensions) == 1:
        return loading_bars(results, ax)
    chosen = canvas.dimensions(dims or (1, 2), len(results._dimensions), (2,))
    ax = canvas.axes(ax, (6.4, 6.4))
    angles, names = np.linspace(0, 2 * np.pi, 181), Labels(ax)
    ax.plot(np.cos(angles), np.sin(angles), color="0.7", linewidth=0.9)
    tips = results.loadings.iloc[:, chosen]
    _draw_variables(ax, tips, results.supplementary.variables.iloc[:, chosen], names)
    _name_axes(results, ax, chosen)
    reach = 1.2 * max(tips.abs().max(axis=None), 1)
    ax.set_aspect("equal", adjustable="box")
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    return names.place()


def biplot(results: LoadingsResults, ax: Axes | None, dims: Any = None, color: Any = None, labels: Any = None) -> Axes:
    """Draw rows and variables together. Without rows or a second dimension, draw the loadings."""
    if not results.model.design.in_memory or (dims is None and len(results._dimensions) == 1):
        return loadings(results, ax, dims)
    chosen = canvas.dimensions(dims or (1, 2), len(results._dimensions), (2,))
    ax = canvas.axes(ax, (7.6, 6.0))
    names = Labels(ax)
    drawn = _draw_rows(results, ax, chosen, color, labels, names)
    # Score weights, so that a row's projection on an arrow estimates its value of that variable.
    spread = np.sqrt(results._score_variances[chosen])
    tips = results.loadings.iloc[:, chosen].mul(results._axes.sd, axis=0) / spread
    extra = results.supplementary.variables.iloc[:, chosen] * np.sqrt(np.mean(results._axes.sd**2)) / spread
    stretch = np.quantile(np.linalg.norm(drawn, axis=1), 0.99) / np.linalg.norm(tips, axis=1).max()
    _draw_variables(ax, tips * stretch, extra * stretch, names)
    _name_axes(results, ax, chosen)
    return names.place()


def scree(results: LoadingsResults, ax: Axes | None, parallel: bool = True) -> Axes:
    """Draw the eigenvalues, with the line that uncorrelated data would reach."""
    eigenvalues, kept = results.eigenvalues.to_numpy()[:_MOST_EIGENVALUES], len(results._dimensions)
    numbers = np.arange(1, len(eigenvalues) + 1)
    ax = canvas.axes(ax, (6.4, 4.2))
    ax.plot(numbers, eigenvalues, "o-", color=canvas.colour(0), markerfacecolor="white")
    ax.plot(numbers[:kept], eigenvalues[:kept], "o", color=canvas.colour(0), label="Kept")
    if parallel:
        line = results._parallel[: len(numbers)]
        ax.plot(numbers, line, "--", color=canvas.colour(5), label="Parallel analysis (95th percentile)")
    ax.axhline(np.mean(results._axes.sd**2), color=canvas.GREY, linewidth=0.8, linestyle=":", label="Mean (Kaiser)")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Component", ylabel="Eigenvalue", xlim=(0.5, len(numbers) + 0.5), ylim=(0, None))
    ax.legend(frameon=False)
    return ax


def loading_bars(results: LoadingsResults, ax: Axes | None, dims: Any = None) -> Axes:
    """Draw the loadings as bars."""
    values = results.loadings.iloc[:, canvas.leading(dims, len(results._dimensions), 6)]
    return bars(ax, values, "Loading", correlations=not results._rotation.is_oblique)


def outliers(results: PCAResults, ax: Axes | None, level: float = 0.99, color: Any = None) -> Axes:
    """Draw each row's residual distance against its T², and name the worst of those past a limit."""
    rows, sample = results.row_diagnostics(level=level), results.model.design.sample
    ax = canvas.axes(ax)
    if results.ncomp == len(results.eigenvalues):
        canvas.remark(ax, "all components are kept, so there is no residual")
        ax.set_ylim(-1, 1)
    places, limits = rows[["t2", "residual"]].to_numpy(), rows[["t2_limit", "residual_limit"]].to_numpy()[0]
    shown = points.thinned(ax, sample)
    points.scatter(ax, results._row_distances(shown), shown, results._colouring(color))
    excess = (places / np.where(limits > 0, limits, np.inf)).max(axis=1)
    worst = np.argsort(-excess)[: min((excess > 1).sum(), 12)]
    ax.plot(*places[worst].T, "o", color="black", markerfacecolor="none")
    ax.axvline(limits[0], color=canvas.GREY, linestyle="--", linewidth=1)
    ax.axhline(limits[1], color=canvas.GREY, linestyle="--", linewidth=1)
    ax.set_title(f"Dashed: {level * 100:g}% limits", loc="left", fontsize="medium")
    ax.set(xlabel="Hotelling's T²", ylabel="Residual distance")
    names = Labels(ax)
    names.add(places[worst], rows.index[worst], "black")
    return names.place()


def fit(results: PCRResults, ax: Axes | None, response: str | None = None, color: Any = None) -> Axes:
    """Draw a response against its predictions. Without rows in memory, draw the slopes."""
    model = results.model
    if not model.design.in_memory:
        return coefficients(results, ax)
    response = model.left.names[0] if response is None else response
    check_choice("response", response, model.left.names)
    position, ax = model.left.names.index(response), canvas.axes(ax, (5.8, 4.8))
    sample = points.thinned(ax, model.design.sample)
    pairs = np.column_stack([results._predicted(sample)[:, position], sample.matrix(model.left)[:, position]])
    return points.against_predictions(
        ax, pairs, sample, results._colouring(color), response, results.rsquared[response]
    )


def coefficients(results: PCRResults, ax: Axes | None) -> Axes:
    """Draw the standardised slopes."""
    return bars(ax, results.std_params, "Standardised slope")


FACTOR_PLOTS: dict[str, Any] = {
    "loadings": loadings,
    "biplot": biplot,
    "scores": scores,
    "scree": scree,
    "bars": loading_bars,
}
PCA_PLOTS: dict[str, Any] = {"biplot": biplot, **FACTOR_PLOTS, "outliers": outliers}
PCR_PLOTS: dict[str, Any] = {"fit": fit, "coefficients": coefficients}
