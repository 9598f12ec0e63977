"""Pictures of a quantification."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mvformula.discriminant import plots as discriminant
from mvformula.plotting import canvas, points
from mvformula.plotting.bars import bars
from mvformula.plotting.labels import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mvformula.quantification.first import Quant1Results
    from mvformula.quantification.second import Quant2Results
    from mvformula.quantification.third import Quant3Results

_MOST_CATEGORIES_NAMED = 80


def _leading(values: pd.Series | pd.DataFrame, dims: Any) -> pd.DataFrame:
    table = pd.DataFrame(values)
    return table.iloc[:, canvas.leading(dims, table.shape[1])]


def categories(results: Any, ax: Axes | None, dims: Any = None) -> Axes:
    """Draw the category scores as bars, item by item."""
    return bars(ax, _leading(results.category_scores, dims), "Category score")


def categories_of_groups(results: Quant2Results, ax: Axes | None, dims: Any = None) -> Axes:
    """Draw the category scores, and say which group lies at each end of the axis."""
    ax, centroids = categories(results, ax, dims), _leading(results.centroids, dims)
    if centroids.shape[1] == 1:
        low, high = (canvas.wrapped(end.iloc[0], lines=1) for end in (centroids.idxmin(), centroids.idxmax()))
        ax.set_xlabel(f"Category score (negative: toward {low}; positive: toward {high})")
    return ax


def ranges(results: Any, ax: Axes | None, dims: Any = None) -> Axes:
    """Draw the items' ranges."""
    return bars(ax, _leading(results.ranges, dims), "Range")


def fit(results: Quant1Results, ax: Axes | None, color: Any = None) -> Axes:
    """Draw the response against its predictions."""
    ax = canvas.axes(ax, (5.8, 4.8))
    sample = points.thinned(ax, results.model.design.sample)
    pairs = np.hstack([results._fit.predict(sample), results._observed(sample)])
    return points.against_predictions(
        ax, pairs, sample, results._colouring(color), results._responses[0], results.rsquared
    )


def joint_map(
    results: Quant3Results, ax: Axes | None, dims: Any = None, rows: bool = True, color: Any = None, labels: Any = None
) -> Axes:
    """Draw categories and rows together. One axis gets bars."""
    if dims is None and len(results.eigenvalues) == 1:
        return categories(results, ax)
    chosen = canvas.dimensions(dims or (1, 2), len(results.eigenvalues), (2,))
    ax = canvas.axes(ax, (7.6, 6.2))
    names = Labels(ax)
    if rows and results.model.design.in_memory:
        sample = points.thinned(ax, results.model.design.sample)
        placed = results._scores(sample, chosen)
        sample, placed = sample.take(np.flatnonzero(~np.isnan(placed[:, 0]))), placed[~np.isnan(placed[:, 0])]
        points.scatter(ax, placed, sample, results._colouring(color), alpha=0.3 if color is None else 0.6)
        names.add_rows(placed, results._row_names(sample, labels))
    table = results.category_scores.iloc[:, chosen]
    ax.plot(*table.to_numpy().T, "^", color=canvas.ARROW, markersize=6)
    table = table.iloc[np.argsort(-results.contributions.to_numpy()[:, chosen].sum(axis=1))[:_MOST_CATEGORIES_NAMED]]
    names.add(
        table.to_numpy(), [": ".join(map(str, k)) if isinstance(k, tuple) else k for k in table.index], canvas.ARROW
    )
    canvas.name_axes(ax, [f"{name} ({share:.1%})" for name, share in results.proportion.iloc[chosen].items()])
    return names.place()


def scree(results: Quant3Results, ax: Axes | None) -> Axes:
    """Draw the inertias."""
    return bars(ax, results.eigenvalues.to_frame(), "Principal inertia")


FIRST_PLOTS: dict[str, Any] = {"categories": categories, "ranges": ranges, "fit": fit}
SECOND_PLOTS: dict[str, Any] = {"categories": categories_of_groups, "ranges": ranges} | {
    name: discriminant.PLOTS[name] for name in ("space", "histogram", "territories")
}
THIRD_PLOTS: dict[str, Any] = {"map": joint_map, "categories": categories, "scree": scree}
