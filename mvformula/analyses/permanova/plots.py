"""Pictures of a PERMANOVA."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mvformula.analyses.permanova.dispersion import centroid_distances
from mvformula.analyses.permanova.results import PERMANOVAResults
from mvformula.arrays import Foreign, Ints
from mvformula.data.columns import Column
from mvformula.locale import named, say
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.bars import bars
from mvformula.plotting.labels import Labels
from mvformula.plotting.lettering import MEDIUM, wrapped_apart
from mvformula.plotting.rows import row_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BOXES = 30


def _by_group(results: PERMANOVAResults, term: str | None) -> tuple[str, Ints, pd.Index]:
    """Return a term's name, the group of each row in use, and the groups' labels."""
    groups, labels = results.problem.groups(factors := results.factors(term))
    return results.design.formula.label(factors), results.by_row(groups), labels


def map(
    results: PERMANOVAResults,
    ax: Axes | None,
    term: str | None = None,
    outline: points.Outline = "hull",
    level: float = 0.95,
    labels: Foreign = False,
) -> Axes:
    """Draw the sites on two principal coordinates, by a term's groups; without any, shaded by the first predictor."""
    places, sample, design = results.principal, results.rows.sample, results.design
    ax = canvas.axes(ax, (6.2, 5.4))
    shown = points.thinning(ax, len(places))
    if term is None and not results.hypotheses.factor_terms:
        column = sample.columns[key := design.formula.right[0][0]]
        by = (design.formula.label((key,)), column) if column.values.ndim == 1 else None
        points.scatter(ax, places[shown], sample.take(shown), by, alpha=0.9)
    else:
        name, groups, levels = _by_group(results, term)
        codes = np.full(len(sample.table_index), -1)
        codes[sample.rows] = groups
        points.groups(ax, places, sample, (name, Column(codes, levels=levels)), outline, level, shown)
    shares = sample.weights @ places**2 / results.solution.total
    canvas.name_axes(ax, [say("permanova.axis", number=k, share=share) for k, share in enumerate(shares, 1)])
    if labels is not False:
        names = Labels(ax)
        if labels is True:
            names.add_rows(places[shown], results.site_labels[shown])
        else:
            names.add_rows(places[shown], row_names(results.rows, sample.take(shown), labels))
        names.place()
    return ax


def dispersion(results: PERMANOVAResults, ax: Axes | None, term: str | None = None) -> Axes:
    """Draw each site's distance to its group's centroid, with each group's mean."""
    name, groups, labels = _by_group(results, term)
    sample, problem = results.rows.sample, results.problem
    distances = results.by_row(centroid_distances(problem.sites, groups[problem.sites.rows]))
    count = min(len(labels), _MOST_BOXES)
    ax = canvas.axes(ax, (6.2, max(1.4 + 0.27 * count, 3)))
    if count < len(labels):
        layout.remark(ax, say("permanova.first_groups", shown=count, total=len(labels)))
    is_shown = np.isin(np.arange(len(groups)), points.thinning(ax, len(groups)))
    heights = groups + np.random.default_rng(0).uniform(-0.2, 0.2, len(groups))
    for group in range(count):
        own, style = groups == group, {"alpha": 0.6, "linewidths": 0, "s": np.clip(4000 / len(groups), 5, 28)}
        ax.scatter(distances[own & is_shown], heights[own & is_shown], color=ink.colour(group), **style)
        mean = np.average(distances[own], weights=sample.weights[own])
        ax.plot([mean, mean], [group - 0.33, group + 0.33], color=ink.shade(), linewidth=1.6)
    ax.set_yticks(
        range(count), wrapped_apart(labels[:count], 0.3 * layout.room(ax)[0], lines=1 + (count < 9)), size=MEDIUM
    )
    ax.set(ylim=(count - 0.5, -0.5), xlim=(0, None))
    layout.head(ax, x=say("permanova.distance_axis"), y=named(name))
    return ax


def explained(results: PERMANOVAResults, ax: Axes | None) -> Axes:
    """Draw each term's share of the total sum of squares."""
    return bars(ax, results.rsquared.to_frame(), say("symbols.rsquared"))
