"""The picture of repeated measures."""

from mvformula.analyses.repeated.means import CellMeans
from mvformula.analyses.repeated.results import RepeatedResults
from mvformula.locale import named, say
from mvformula.plotting.canvas import Axes
from mvformula.plotting.interaction import mean_lines


def profile(results: RepeatedResults, ax: Axes | None, term: str | None = None, level: float = 0.95) -> Axes:
    """Draw marginal means with their intervals. The first within factor of the `term` runs across; the rest are lines.

    By default these are the first within factor and the groups, or without groups the first two within factors.
    """
    effects, formula = results.effects, results.design.formula
    within, groups = tuple(effects.within.sizes), effects.profile[len(effects.within.sizes) :]
    keys = within[:1] + (groups or within[1:2]) if term is None else effects.find(term)
    means = CellMeans.of(effects, tuple(sorted(keys, key=lambda key: key not in within))).means(level)[0]
    quantity = named(formula.label(formula.left[0])) if len(formula.left) == 1 else say("repeated.response")
    return mean_lines(ax, means, quantity, level)
