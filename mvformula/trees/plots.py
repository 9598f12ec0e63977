"""Pictures of a tree's importance and pruning."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mvformula.plotting import canvas
from mvformula.plotting.bars import bars

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mvformula.trees.results import TreeResults


def importance(results: TreeResults, ax: Axes | None) -> Axes:
    """Draw each predictor's importance."""
    return bars(ax, 100 * results.importance.to_frame(), "Importance (%)")


def cp(results: TreeResults, ax: Axes | None) -> Axes:
    """Draw the apparent and cross-validated error by the size of the tree."""
    table = results.cp_table
    leaves, best = table["n_splits"] + 1, table.iloc[table["cv_error"].fillna(0).argmin()]
    ax = canvas.axes(ax, (6.4, 4.2))
    ax.errorbar(leaves, table["cv_error"], table["cv_std"], fmt="o-", color=canvas.colour(0), label="Cross-validated")
    ax.plot(leaves, table["rel_error"], "s-", color=canvas.colour(1), markersize=4, label="Apparent")
    ax.axhline(best["cv_error"] + best["cv_std"], color=canvas.GREY, linestyle="--", linewidth=1, label="Least + 1 SE")
    marked = table.index[:: 1 + len(table) // 9]
    top = ax.secondary_xaxis("top")
    top.set_xticks(leaves[marked], [f"{value:.2g}" for value in table["cp"][marked]], fontsize="small", rotation=45)
    top.set_xlabel("cp")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Leaves", ylabel="Error relative to the root")
    ax.legend(frameon=False)
    return ax
