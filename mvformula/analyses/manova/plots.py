"""Pictures of a MANOVA."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mvformula.analyses.manova.means import MarginalMeans
from mvformula.analyses.manova.results import MANOVAResults
from mvformula.arrays import Foreign
from mvformula.data.columns import Column
from mvformula.errors import check_choice
from mvformula.locale import named, say
from mvformula.plotting import canvas, ink, layout, points
from mvformula.plotting.bars import bars_by_dimension
from mvformula.plotting.interaction import cell_labels, mean_lines
from mvformula.plotting.labels import Labels
from mvformula.plotting.lettering import MEDIUM, wrapped_apart
from mvformula.plotting.listing import space_numbers
from mvformula.plotting.trellis import Trellis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARGINS = 0.6
"""The inches above and below the panels of means."""
_FEW_RESPONSES, _FEW_CELLS = 6, 30


def suits_means(results: MANOVAResults, term: str | None) -> bool:
    """Say whether a term, or the first factor, has means, and few enough to take in at a glance."""
    factors = results.hypotheses.factor_terms
    if not factors or len(results.solution.y) > _FEW_RESPONSES:
        return False
    found = factors[0] if term is None else results.hypotheses.find(term)
    if found not in factors or len(results.solution.layout.cells(found)) > _FEW_CELLS:
        return False
    return bool(results.cells_of(term).means()[0].notna().to_numpy().any())


def canonical(results: MANOVAResults, ax: Axes | None, term: str | None = None) -> Axes:
    """Draw the rows on a term's first two functions, with the responses as arrows; or on its only one."""
    functions, design, keys = results.canonical(term), results.design, results.hypotheses.find(term)
    if not results.rows.in_memory:
        return bars_by_dimension(
            ax, functions.structure, say("plots.manova_error_correlation"), None, correlations=True
        )
    ax = canvas.axes(ax, (6.2, 5.2))
    sample = points.thinned(ax, results.rows.sample)
    scores, shares = functions.scorer(sample)[:, :2], functions.eigenvalues / (functions.eigenvalues.sum() or 1)
    by, factors = None, tuple(key for key in keys if key in results.solution.layout.sizes)
    if factors:
        grid = pd.MultiIndex.from_product([design.levels(key) for key in factors])
        codes = np.ravel_multi_index([np.maximum(sample.columns[key].values, 0) for key in factors], grid.levshape)
        by = design.formula.label(factors), Column(codes, levels=pd.Index(cell_labels(grid)))
    layout.head(ax, title=say("plots.manova_canonical_view", term=functions.term))
    if scores.shape[1] == 1:
        numbers = [key for key in keys if key not in factors]
        if numbers:
            across = sample.values(numbers[0]).reshape(len(sample), -1)[:, 0]
        else:
            across = codes[sample.rows] + np.random.default_rng(0).uniform(-0.2, 0.2, len(sample))
            ax.set_xticks(
                range(len(grid)),
                wrapped_apart(cell_labels(grid), 0.7 * layout.room(ax)[0] / len(grid)),
                size=MEDIUM,
            )
        points.scatter(ax, np.column_stack([across, scores]), sample, by, has_legend=bool(numbers))
        layout.head(
            ax, x=named(design.formula.label((numbers[0],) if numbers else keys)), y=canvas.dimension(shares.index[0])
        )
        return ax
    points.scatter(ax, scores, sample, by, alpha=0.6)
    for code in np.unique(codes[sample.rows]) if by else ():
        members = codes[sample.rows] == code
        centre = np.average(scores[members], axis=0, weights=sample.weights[members])
        points.centre(ax, centre, code)
    names = Labels(ax)
    names.add_arrows(functions.structure.iloc[:, :2] * np.quantile(np.linalg.norm(scores, axis=1), 0.9), ink.accent())
    canvas.name_axes(ax, [canvas.dimension(name, share) for name, share in shares.iloc[:2].items()])
    return names.place()


def means(
    results: MANOVAResults,
    ax: Axes | None,
    term: str | None = None,
    response: str | list[str] | None = None,
    level: float = 0.95,
) -> Axes:
    """Draw the marginal means with their intervals, in a panel for each response, in its own units.

    In an interaction, the levels of the last factor are the series.
    """
    fitted = results.cells_of(term)
    table, names = fitted.means(level)[0], list(results.solution.outcome.names)
    asked = names if response is None else [response] if isinstance(response, str) else list(response)
    for name in asked or [None]:
        check_choice("response", name, names)
    cells: Foreign = table.index
    is_crossed = cells.nlevels > 1
    outer = cells.droplevel(-1) if is_crossed else cells
    rows, levels = outer.factorize()
    series, kinds = cells.get_level_values(-1).factorize() if is_crossed else (np.zeros(len(cells), int), [""])
    (width, height), count = layout.room(ax), min(len(kinds), layout.legend_capacity(ax, kinds))
    margins = _MARGINS + (layout.legend_size(ax, kinds[:count])[1] + 0.3) * is_crossed
    grid = Trellis.fit(list(map(named, asked)), cell_labels(levels), width, height - margins, min(0.08 * count, 0.5))
    ax, places = canvas.axes(ax, (grid.width, min(margins + grid.height, height))), grid.listing.places
    if len(grid.titles) < len(asked):
        layout.remark(ax, say("plots.manova_first_responses", shown=len(grid.titles), total=len(asked)))
    if not (is_shown := (rows < len(places)) & (series < count)).all():
        layout.remark(ax, say("plots.first_groups", shown=is_shown.sum(), total=len(cells)))
    if term is None and (terms := len(results.hypotheses.factor_terms)) > 1:
        layout.remark(ax, say("plots.manova_first_term", total=terms))
    if table.isna().to_numpy().any():
        layout.remark(ax, say("plots.manova_gaps"))
    shifts = (np.arange(count) - (count - 1) / 2) * 0.7 * grid.listing.heights.min() / count
    for panel, name in zip(grid.lay_over(ax), asked, strict=False):
        handles = []
        for code, shift in enumerate(shifts):
            own = is_shown & (series == code)
            centre, _, _, upper = table[name].to_numpy()[own].T
            style: Foreign = ink.line(code) | {
                "marker": ink.marker(code),
                "markersize": 4,
                "linewidth": 0.7 * is_crossed,
            }
            drawn = panel.errorbar(centre, places[rows[own]] + shift, xerr=upper - centre, elinewidth=1.2, **style)
            handles.append(drawn.lines[0])
        space_numbers(panel, grid.panel_width)
    layout.head(ax, x=say("manova.means_axis", percent=100 * level), y=named(":".join(outer.names)))
    if is_crossed:
        layout.legend(ax, handles, kinds[:count], named(cells.names[-1]))
    return ax


def interaction(
    results: MANOVAResults, ax: Axes | None, term: str | None = None, response: str | None = None, level: float = 0.95
) -> Axes:
    """Draw one response's marginal means as lines, with their intervals, in its own units.

    The first factor in `term` runs across, and the others are the lines. By default it is the first interaction.
    """
    tested, names = results.hypotheses, list(results.solution.outcome.names)
    check_choice("response", response, (None, *names))
    usual = max(tested.factor_terms or tested.terms, key=lambda each: len(each) > 1)
    keys, name = usual if term is None else tested.factors("term", term), response or names[0]
    cells = MarginalMeans.of(results.solution, results.design, results.covariate_moments, keys)
    ax = mean_lines(ax, pd.DataFrame(cells.means(level)[0][name]), named(name), level)
    if response is None and len(names) > 1:
        layout.remark(ax, say("manova.first_response", total=len(names)))
    return ax
