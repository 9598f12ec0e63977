"""Pictures of a canonical correlation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mvformula.plotting import canvas, points
from mvformula.plotting.bars import bars
from mvformula.plotting.labels import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mvformula.correlation.results import CanCorrResults


def variates(results: CanCorrResults, ax: Axes | None, dim: int = 1, color: Any = None, labels: Any = False) -> Axes:
    """Draw one pair of variates against each other, with their line. Without rows in memory, draw the structure."""
    if not results.model.design.in_memory:
        return structure(results, ax)
    (position,) = canvas.dimensions(dim, len(results.cancorr), (1,))
    sample, by = results.model.design.sample, results._colouring(color)
    ax = canvas.axes(ax, (5.8, 4.8))
    sample = points.thinned(ax, sample)
    pairs, names = np.column_stack([results._scores(sample, side)[:, position] for side in "xy"]), Labels(ax)
    points.scatter(ax, pairs, sample, by)
    names.add_rows(pairs, results._row_names(sample, labels))
    name, r = results.cancorr.index[position], results.cancorr.iloc[position]
    ax.axline((0, 0), slope=r, color=canvas.GREY, linewidth=1)
    canvas.origin_lines(ax)
    ax.set_title(f"{name}: r = {r:.3f}", loc="left")
    ax.set(xlabel=_side_label("Right", results.x_coef.index), ylabel=_side_label("Left", results.y_coef.index))
    return names.place()


def _side_label(side: str, names: pd.Index) -> str:
    joined = ", ".join(names)
    return f"{side} variate ({joined if len(joined) <= 40 else f'{len(names)} variables'})"


def structure(results: CanCorrResults, ax: Axes | None, dims: Any = None) -> Axes:
    """Draw both sides' structure coefficients."""
    chosen = canvas.leading(dims, len(results.cancorr))
    loadings = pd.concat({"Left side": results.y_loadings, "Right side": results.x_loadings}).iloc[:, chosen]
    return bars(ax, loadings, "Correlation with own variate", correlations=True)


PLOTS: dict[str, Any] = {"variates": variates, "structure": structure}
