"""Pictures of a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from mvformula.analyses.trees import diagram, profiles
from mvformula.analyses.trees.conditions import rule_wordings
from mvformula.analyses.trees.gains import gains_chart, lift_chart
from mvformula.analyses.trees.results import TreeResults
from mvformula.arrays import Foreign, Label
from mvformula.errors import DataError
from mvformula.locale import Wording, say, write
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.bars import bars
from mvformula.plotting.lettering import SMALL

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def tree(results: TreeResults, ax: Axes | None, orientation: str = "horizontal", max_depth: int | None = None) -> Axes:
    """Draw the tree from left to right, or from the top down; by default, as deep as stays readable."""
    return diagram.draw(results.solution, ax, orientation, max_depth)


def importance(results: TreeResults, ax: Axes | None) -> Axes:
    """Draw each predictor's importance."""
    return bars(ax, 100 * results.importance.to_frame(), say("plots.trees_importance_axis"))


def cp(results: TreeResults, ax: Axes | None) -> Axes:
    """Draw the apparent and cross-validated error by the size of the tree."""
    table = results.cp_table
    leaves, best = table.get("n_leaves", table["n_splits"] + 1), table.iloc[table["cv_error"].fillna(0).argmin()]
    validated, apparent, limit = (
        write(say(f"plots.trees_curve_{name}")) for name in ("validated", "apparent", "limit")
    )
    ax = canvas.axes(ax, (5.5, 4.2))
    ax.plot(leaves, table["rel_error"], "s--", color=ink.colour(1), markersize=4, label=apparent)
    if table["cv_error"].notna().any():
        ax.errorbar(leaves, table["cv_error"], table["cv_std"], fmt="o-", color=ink.colour(0), label=validated)
        ax.axhline(best["cv_error"] + best["cv_std"], color=ink.shade(0.55), linestyle=":", linewidth=1, label=limit)
    # Subtrees crowd where they are small, so the cps that are written keep their distance.
    gap, marked = (leaves.max() - 1) / max(1.6 * layout.room(ax)[0], 1), [table.index[0]]
    for subtree in table.index[1:]:
        marked += [subtree] * bool(leaves[subtree] - leaves[marked[-1]] >= gap)
    top = ax.secondary_xaxis("top")
    top.set_xticks(leaves[marked], [f"{value:.2g}" for value in table["cp"][marked]], fontsize=SMALL, rotation=45)
    top.set_xlabel(write(say("plots.trees_cp_axis")))
    ax.locator_params(axis="x", integer=True)
    layout.head(ax, x=say("plots.trees_leaves_axis"), y=say("plots.trees_error_axis"))
    layout.legend(ax, *ax.get_legend_handles_labels())
    return ax


def gains(results: TreeResults, ax: Axes | None, target: Label = None, new: Foreign = None) -> Axes:
    """Draw the cumulative gains on the fitted rows, and on any `new` ones."""
    return gains_chart([results.gains(target), *([] if new is None else [results.gains(target, new=new)])], ax)


def lift(results: TreeResults, ax: Axes | None, target: Label = None, new: Foreign = None) -> Axes:
    """Draw the cumulative index on the fitted rows, and on any `new` ones."""
    return lift_chart([results.gains(target), *([] if new is None else [results.gains(target, new=new)])], ax)


def profile(
    results: TreeResults,
    ax: Axes | None,
    variable: str | None = None,
    node: profiles.Nodes = "leaves",
    of: str | None = None,
) -> Axes:
    """Draw what `profile` gives; by default, the response in the leaves."""
    tree = results.solution
    name, categories, levels, frame = profiles.profile(tree, results.rows, results.split_rule.bins, variable, node, of)
    if not frame.iloc[:, 0].any():
        raise DataError(f"No row of these nodes has a value of '{variable or name}'. Choose other nodes.")
    values = frame[["mean"]] if categories is None else 100 * frame.iloc[:, -len(categories) :]
    label = say("trees.mean_of" if categories is None else "trees.percent_of_response", name=name)
    rules, numbers = rule_wordings(tree), frame.index.unique("node")

    def titled(number: int) -> Wording:
        if number in rules:
            return say("trees.node_with_rule", number=number, rule=rules[number])
        return say("trees.node_numbered", number=number)

    if levels is None:
        return bars(ax, values, label, paths=[(titled(number),) for number in numbers])
    paths: list[tuple[object, ...]] = [(say("trees.named", name=variable), str(level)) for level in levels]
    if len(numbers) > 1 and categories is not None and len(categories) == 2:
        values, label = values.iloc[:, 1:], say("trees.percent_of_class", name=name, level=categories[1])
    if len(numbers) > 1 and values.shape[1] == 1:
        # A legend has room for the rules, and the heads of panels have none.
        titles = [write(titled(at) if len(numbers) == 2 else say("trees.node_numbered", number=at)) for at in numbers]
        values = pd.DataFrame(values.to_numpy().reshape(len(numbers), -1).T, columns=titles)
    elif len(numbers) > 1:
        values = values[frame.iloc[:, 0] > 0]
        paths = [
            (titled(at), say("trees.levels_named", name=variable, choice=str(level))) for at, level in values.index
        ]
    return bars(ax, values, label, paths=paths)
