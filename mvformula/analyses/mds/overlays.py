"""What is drawn over a map's points: arrows, centroids and species."""

import numpy as np
import pandas as pd

from mvformula.analyses.mds.arrows import CENTROIDS
from mvformula.analyses.mds.interpreting import Interpreting
from mvformula.arrays import Foreign
from mvformula.errors import OptionError, check_number, listed
from mvformula.locale import named, say
from mvformula.plotting import ink, layout
from mvformula.plotting.labels import Labels

_MOST_SPECIES_NAMED = 100


def arrows_of(results: Interpreting, arrows: Foreign, data: Foreign, max_pvalue: float | None) -> pd.DataFrame | None:
    """Return the fitted variables that a plot was given, or fit those that it names."""
    if max_pvalue is not None:
        check_number("max_pvalue", max_pvalue, 0, 1)
    if arrows is None or arrows is False:
        if max_pvalue is not None:
            raise OptionError("max_pvalue chooses among the arrows. Pass arrows too.")
        return None
    if arrows is True or isinstance(arrows, str):
        formula = None if arrows is True else arrows
        arrows = results.fit_variables(formula, data, n=0 if max_pvalue is None else 999)
    fitted = _checked(
        arrows, [*results.points.columns, "rsquared"], "arrows", "a formula, or a table from fit_variables"
    )
    if max_pvalue is not None and ("pvalue" not in fitted or (len(fitted) and fitted["pvalue"].isna().all())):
        raise OptionError(f"max_pvalue needs tested variables, and these have no p. {fitted.attrs.get('note', '')}")
    return fitted


def species_of(results: Interpreting, species: Foreign) -> pd.DataFrame | None:
    """Return the scores that a plot was given, or those of the map's own columns."""
    if species is None or species is False:
        return None
    scores = results.variable_scores() if species is True else species
    return _checked(scores, list(results.points.columns), "species", "or a table from variable_scores")


def _checked(given: Foreign, columns: list[str], option: str, expected: str) -> pd.DataFrame:
    if not isinstance(given, pd.DataFrame) or not set(columns) <= set(given.columns):
        raise OptionError(f"{option} must be True, {expected} of this map, with the columns {listed(columns)}.")
    return given


def draw_fitted(names: Labels, fitted: pd.DataFrame, chosen: list[int], reach: float, max_pvalue: float | None) -> None:
    """Draw each number as an arrow in proportion to its correlation with the map, and each factor's centroids."""
    ax, centroids = names.ax, fitted.attrs.get(CENTROIDS, {})
    if max_pvalue is not None:
        total, fitted = len(fitted), fitted[fitted["pvalue"] <= max_pvalue]
        layout.remark(ax, say("plots.mds_significant", shown=len(fitted), total=total, limit=max_pvalue))
    fitted = fitted.sort_values("rsquared", ascending=False)
    tips = fitted[[f"Dim{k + 1}" for k in chosen]].mul(0.8 * reach * np.sqrt(fitted["rsquared"]), axis=0)
    factors = [name for name in fitted.index if name in centroids]
    names.add_arrows(tips.drop(index=factors), ink.accent())
    for factor in factors:
        places = np.array(list(centroids[factor].values()))[:, chosen]
        x, y = places.T
        ax.scatter(x, y, 42, marker="D", facecolor=ink.paper(), edgecolor=ink.accent(), linewidths=1.4, zorder=3)
        levels = [say("plots.mds_level", name=named(factor), level=level) for level in centroids[factor]]
        names.add(places, levels if len(factors) > 1 else centroids[factor], ink.accent())
    if factors:
        layout.remark(ax, say("plots.mds_centroids", names=factors))


def draw_species(names: Labels, scores: pd.DataFrame) -> None:
    """Mark each column's average position. The outermost say most about the map, so they are named first."""
    scores = scores.dropna()
    scores = scores.iloc[np.argsort(-np.linalg.norm(scores, axis=1), kind="stable")]
    names.ax.scatter(scores.iloc[:, 0], scores.iloc[:, 1], 22, marker="+", color=ink.shade(0.7), linewidths=0.9)
    first = scores.iloc[:_MOST_SPECIES_NAMED]
    names.add_variables(first.to_numpy(), first.index, ink.shade(0.7))
    layout.remark(names.ax, say("plots.mds_species"))
    if len(first) < len(scores):
        layout.remark(names.ax, say("plots.mds_outermost", shown=len(first), total=len(scores)))
