"""The diagram of a tree, for matplotlib and for Graphviz.

Every leaf gets a lane of its own and every depth a rank, each as large as its largest text, so nothing overlaps.
"""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np
from wcwidth import wcswidth

from mvformula.errors import check_choice, check_number
from mvformula.output import cells
from mvformula.plotting import canvas
from mvformula.trees.tables import depth_first

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mvformula.trees.results import TreeResults

_MOST_LEAVES = 48
_MOST_CLASSES_SHOWN = 3
_FONT = 8.5
# In points: a generous character, a line, and the room around a text.
_CHARACTER, _LINE, _ROOM = 0.66 * _FONT, 1.3 * _FONT, 14


def _box_text(results: TreeResults, position: int, cut_off: bool = False) -> str:
    node, classes = results._nodes[position], results.model.classes
    outcome = node.outcome
    lines = [f"#{position + 1}  n = {cells.count(outcome.n)} ({outcome.n / results.nobs:.1%})"]
    if classes is None:
        spread = np.sqrt(results._nodes[0].outcome.squares / results.nobs) or 1
        lines.append(f"mean {outcome.mean:z,.{max(2 - int(np.floor(np.log10(spread))), 0)}f}")
    else:
        shown = [k for k in np.argsort(-outcome.estimate, kind="stable")[:_MOST_CLASSES_SHOWN] if outcome.estimate[k]]
        mix = [f"{canvas.wrapped(classes[k], 20)} {outcome.estimate[k]:.0%}" for k in shown]
        lines += [", ".join(mix)] if wcswidth(", ".join(mix)) in range(25) else mix
    if node.split:
        name = canvas.wrapped(results._predictors[node.split.predictor].name, 22)
        lines.append(f"by {name}" + " ..." * cut_off)
    return "\n".join(lines)


def _size(text: str) -> np.ndarray:
    lines = text.split("\n")
    return np.array([max(map(wcswidth, lines)) * _CHARACTER, len(lines) * _LINE])


def _depth_that_fits(results: TreeResults) -> int:
    leaves, added = 1, Counter[int]()
    for node in results._nodes:
        added[node.depth] += max(len(node.children) - 1, 0)
    for depth in sorted(added):
        if (leaves := leaves + added[depth]) > _MOST_LEAVES:
            return max(depth, 1)
    return depth


def _colours(results: TreeResults) -> list[Any]:
    """Shade by the mean, or by the leading class and its share."""
    from matplotlib.colors import to_rgb

    estimates = results.estimates.to_numpy()
    if results.model.classes is None:
        hues, strengths = np.zeros(len(estimates), int), (estimates[:, 0] - estimates.min()) / (np.ptp(estimates) or 1)
    else:
        hues, strengths = estimates.argmax(axis=1), estimates.max(axis=1) ** 2
    return [
        1 - (0.06 + 0.45 * s) * (1 - np.array(to_rgb(canvas.colour(h)))) for h, s in zip(hues, strengths, strict=True)
    ]


def draw(results: TreeResults, ax: Axes | None, orientation: str = "horizontal", max_depth: int | None = None) -> Axes:
    """Draw the tree from left to right, or from the top down; by default, as deep as stays readable."""
    check_choice("orientation", orientation, ("horizontal", "vertical"))
    max_depth = _depth_that_fits(results) if max_depth is None else max_depth
    check_number("max_depth", max_depth, 0, whole=True)
    nodes, along = results._nodes, int(orientation == "vertical")
    shown = list(depth_first(nodes, max_depth))
    boxes = {at: _box_text(results, at, nodes[at].depth == max_depth) for at in shown}
    edges = {at: canvas.wrapped(cells.label(c.describe()), 22, 6) if (c := nodes[at].condition) else "" for at in shown}
    centres, label_centres, forks = np.zeros((len(nodes), 2)), {}, {}
    reach = 0.0
    for depth in range(max(nodes[at].depth for at in shown) + 1):
        rank = [at for at in shown if nodes[at].depth == depth]
        label, box = (max(_size(texts[at])[along] for at in rank) + _ROOM for texts in (edges, boxes))
        label *= depth > 0
        forks[depth], label_centres[depth], centres[rank, along] = reach, reach + label / 2, reach + label + box / 2
        reach += label + box + _ROOM / 2
    lane = max(_size(texts[at])[1 - along] for texts in (edges, boxes) for at in shown) + _ROOM
    tips = [at for at in shown if not nodes[at].children or nodes[at].depth == max_depth]
    centres[tips, 1 - along] = lane * (np.arange(len(tips)) + 0.5)
    for at in sorted(set(shown) - set(tips), reverse=True):
        centres[at, 1 - along] = centres[[nodes[at].children[0], nodes[at].children[-1]], 1 - along].mean()
    extent = np.array([reach, lane * len(tips)])[:: 1 - 2 * along]
    ax = canvas.axes(ax, (max(extent[0] / 72, 2.5) + 0.1, extent[1] / 72 + 0.45))
    ax.set(xlim=(0, extent[0]), ylim=(extent[1], 0))
    ax.set_axis_off()
    ax.set_title(results.model.endog_names[0], loc="left", fontsize="medium")
    if max_depth < nodes[-1].depth:
        canvas.remark(ax, f"to depth {max_depth} of {nodes[-1].depth}")
    ax.figure.canvas.draw()
    font = _FONT * min(*(np.array(ax.get_window_extent().size) * 72 / ax.figure.dpi / extent), 1.3)
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": font, "in_layout": False}
    colours = _colours(results)
    for at in shown:
        box_style = {"boxstyle": "round,pad=0.4", "facecolor": colours[at], "edgecolor": "0.4", "linewidth": 0.7}
        ax.text(centres[at, 0], centres[at, 1], boxes[at], bbox=box_style, **style)
        if (parent := nodes[at].parent) is not None:
            line, place = centres[[parent, parent, at, at]], centres[at].copy()
            line[1:3, along], place[along] = forks[nodes[at].depth], label_centres[nodes[at].depth]
            ax.plot(*line.T, color="0.55", linewidth=0.9, zorder=1)
            ax.text(place[0], place[1], edges[at], bbox={"facecolor": "white", "edgecolor": "none", "pad": 1}, **style)
    return ax


def to_dot(results: TreeResults) -> str:
    """Write the tree for Graphviz."""

    def quoted(text: str) -> str:
        for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("&", "&amp;"), ("\n", "\\n")):
            text = text.replace(plain, escaped)
        return f'"{text}"'

    lines = ["digraph tree {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    for position, node in enumerate(results._nodes):
        lines.append(f"  {position + 1} [label={quoted(_box_text(results, position))}];")
        if node.condition and node.parent is not None:
            lines.append(
                f"  {node.parent + 1} -> {position + 1} [label={quoted(cells.label(node.condition.describe()))}];"
            )
    return "\n".join([*lines, "}"]) + "\n"
