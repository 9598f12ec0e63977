"""Pictures of a correspondence analysis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mvformula.analyses.ca.results import CAResults
from mvformula.analyses.ca.table import text_of
from mvformula.arrays import Foreign, Label
from mvformula.errors import check_choice
from mvformula.locale import Wording, named, say
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.bars import bars
from mvformula.plotting.canvas import Axes, Dims
from mvformula.plotting.heat_map import heat_map
from mvformula.plotting.labels import Labels

# The powers of the singular values that multiply the standard coordinates of the rows and of the columns.
_SCALINGS = {"symmetric": (1, 1), "row_principal": (1, 0), "col_principal": (0, 1), "biplot": (0.5, 0.5)}
_MOST_NAMED, _MOST_AXES = 80, 20
_MARKERS, _COLOURS = "o^", (0, 5)


def side_name(results: CAResults, side: int) -> Wording:
    """Name the rows or the columns: by their variable, if they have one."""
    name = results.solution.table.labels[side].name
    return named(name) if isinstance(name, str) else say("ca.columns" if side else "ca.rows")


def point_names(results: CAResults, side: int, labels: Sequence[Label] | pd.Index) -> list[Wording]:
    """Put some points into print. The columns of a table that was given are variables, and so take labels."""
    return [named(text_of(label)) if side and results.is_from_table else text_of(label) for label in labels]


def map(results: CAResults, ax: Axes | None, dims: Dims = None, scaling: str = "symmetric") -> Axes:
    """Draw the rows and the columns together, with hollow marks for supplementary ones. One axis gets bars."""
    check_choice("scaling", scaling, _SCALINGS)
    available = len(results.eigenvalues)
    chosen = canvas.dimensions(dims or (1, 2)[:available], available, (1, 2))
    sides, singular = results.solution.points(max(chosen) + 1), results.cancorr.to_numpy()[chosen]
    places = [own.standard[:, chosen] * singular**power for own, power in zip(sides, _SCALINGS[scaling], strict=True)]
    titles = [canvas.dimension(name, share) for name, share in results.proportion.iloc[chosen].items()]
    names = [name for side in (0, 1) for name in point_names(results, side, sides[side].labels)]
    kinds = [(side, k >= len(own.masses)) for side, own in enumerate(sides) for k in range(len(own.labels))]
    headings = {
        (side, is_added): say("ca.added", name=side_name(results, side)) if is_added else side_name(results, side)
        for side, is_added in dict.fromkeys(kinds)
    }
    coords = np.vstack(places)
    if len(chosen) == 1:
        paths: list[tuple[object, ...]] = [(headings[kind], name) for kind, name in zip(kinds, names, strict=True)]
        return bars(ax, pd.DataFrame(coords), titles[0], paths=paths)

    ax = canvas.axes(ax, (6.4, 5.8))
    handles, size = [], 7 if len(coords) <= _MOST_NAMED else 3
    for side, is_added in headings:
        fitted, colour = len(sides[side].masses), ink.colour(_COLOURS[side])
        style: Foreign = {"color": colour, "markerfacecolor": ink.paper() if is_added else colour, "markersize": size}
        handles += ax.plot(*(places[side][fitted:] if is_added else places[side][:fitted]).T, _MARKERS[side], **style)
    layout.legend(ax, handles, headings.values())
    canvas.name_axes(ax, titles)
    layout.remark(ax, "" if scaling == "symmetric" else say(f"ca.scaling_{scaling}"))

    # Supplementary points were asked for, so they are named first.
    parts = [
        np.append(own.contributions[:, chosen].sum(axis=1), [np.inf] * (len(own.labels) - len(own.masses)))
        for own in sides
    ]
    ranked = [k for k in np.argsort(-np.concatenate(parts), kind="stable") if np.isfinite(coords[k]).all()]
    if len(ranked) > _MOST_NAMED:
        layout.remark(ax, say("ca.named", shown=_MOST_NAMED, total=len(ranked)))
    labels = Labels(ax, clearance=0.014)
    for k in ranked[:_MOST_NAMED]:
        labels.add(coords[[k]], [names[k]], ink.for_text(ink.colour(_COLOURS[kinds[k][0]])))
    return labels.place()


def scree(results: CAResults, ax: Axes | None) -> Axes:
    """Draw the principal inertias, each named with its share."""
    shares = results.proportion.iloc[:_MOST_AXES]
    paths = [(canvas.dimension(name, share),) for name, share in shares.items()]
    ax = bars(ax, results.eigenvalues.iloc[:_MOST_AXES].to_frame(), say("ca.inertias"), paths=paths)
    canvas.count_dimensions(ax, len(shares), len(results.eigenvalues))
    return ax


def residuals(results: CAResults, ax: Axes | None) -> Axes:
    """Shade each cell by how far it is from independence."""
    is_adjusted = results.has_counts and not results.design.weight_scale.is_unequal
    values = results.adjusted_resid if is_adjusted else results.resid
    rows, columns = (pd.Index(point_names(results, side, values.axes[side]), dtype=object) for side in (0, 1))
    label = say("ca.adjusted_residual" if is_adjusted else "ca.residual")
    cells = pd.DataFrame(values.to_numpy(), rows, columns)
    ax = heat_map(ax, cells, label, limit=max(np.abs(cells.to_numpy()).max(), 2))
    if not results.is_from_table:
        layout.head(ax, x=side_name(results, 1), y=side_name(results, 0))
    return ax
