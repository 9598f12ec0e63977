"""Means with their intervals over the levels of a factor, with a line for each level of any others."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign
from mvformula.locale import Wording, named, say
from mvformula.locale.names import TIMES
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.canvas import Axes
from mvformula.plotting.lettering import MEDIUM, width_of, wrapped_apart

_NARROWEST, _BESIDE = 0.55, 0.9
"""The inches under which a level's label is turned upright, and those that the vertical axis takes."""


def cell_labels(cells: Iterable[object]) -> list[str]:
    """Name each cell by its levels."""
    return [TIMES.join(map(str, cell)) if isinstance(cell, tuple) else str(cell) for cell in cells]


def mean_lines(ax: Axes | None, means: pd.DataFrame, quantity: Wording, level: float = 0.95) -> Axes:
    """Draw the columns `mean`, `lower` and `upper`. The first level of the index runs across; the rest are lines."""
    cells: Foreign = means.index
    is_crossed = cells.nlevels > 1
    places, across = _codes(cells, [0])
    series, kinds = _codes(cells, list(range(1, cells.nlevels))) if is_crossed else (0 * places, [""])
    count = min(len(kinds), layout.legend_capacity(ax, kinds))
    width = min(max(5.2, _BESIDE + 0.8 * len(across)), layout.room(ax)[0])
    ax = canvas.axes(ax, (width, 3.8 + (layout.legend_size(ax, kinds[:count])[1] + 0.3) * is_crossed))
    handles = []
    for code in range(count):
        # A cell that is absent breaks its line, as one that is NaN does.
        mean, lower, upper = drawn = np.full((3, len(across)), np.nan)
        drawn[:, places[series == code]] = means[["mean", "lower", "upper"]].to_numpy()[series == code].T
        x = np.arange(len(across)) + (code - (count - 1) / 2) * min(0.07, 0.5 / count)
        style: Foreign = ink.line(code) | {"marker": ink.marker(code), "markersize": 5, "linewidth": 1.2}
        bars = ax.errorbar(x, mean, [mean - lower, upper - mean], elinewidth=1, capsize=2.5, **style)
        handles.append(bars.lines[0])
    _label_levels(ax, across, (width - _BESIDE) / len(across))
    layout.head(ax, x=named(cells.names[0]), y=say("multiplicity.axis", quantity=quantity, percent=100 * level))
    if count < len(kinds):
        layout.remark(ax, say("plots.first_groups", shown=count, total=len(kinds)))
    if means.isna().to_numpy().any():
        layout.remark(ax, say("plots.manova_gaps"))
    if is_crossed:
        layout.legend(ax, handles, kinds[:count], named(":".join(cells.names[1:])))
    return ax


def _codes(cells: pd.Index, levels: list[int]) -> tuple[np.ndarray, list[str]]:
    codes, distinct = pd.MultiIndex.from_arrays([cells.get_level_values(level) for level in levels]).factorize()
    return codes, cell_labels(distinct)


def _label_levels(ax: Axes, labels: list[str], pitch: float) -> None:
    ax.set_xlim(-0.5, len(labels) - 0.5)
    if pitch >= _NARROWEST or max(width_of(label, MEDIUM) for label in labels) < 0.85 * pitch:
        ax.set_xticks(range(len(labels)), wrapped_apart(labels, 0.88 * pitch), size=MEDIUM)
    else:
        step = int(np.ceil(0.17 / pitch))
        ax.set_xticks(
            range(0, len(labels), step), wrapped_apart(labels[::step], 1.3, lines=1), size=MEDIUM, rotation=90
        )
