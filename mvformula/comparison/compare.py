"""Set fits side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.results import Results
from mvformula.common.procrustes import procrustes
from mvformula.comparison.folds import validate_together
from mvformula.comparison.footing import check_footing, named
from mvformula.numerics.alignment import alignment, congruence
from mvformula.output.cells import Kind
from mvformula.output.style import Style
from mvformula.output.summary import Printable, Summary
from mvformula.output.table import Table

_MOST_DIMENSIONS = 6
_KINDS: dict[str, Kind] = dict.fromkeys(["nobs", "ndim", "df_num", "df_denom", "n_leaves", "depth"], "count")
_KINDS["pvalue"] = "pvalue"
_TITLES = {
    "nobs": "n",
    "ndim": "Dimensions",
    "n_leaves": "Leaves",
    "depth": "Depth",
    "cancorr": "Canonical r",
    "wilks": "Wilks' lambda",
    "statistic": "Test statistic",
    "df_num": "df1",
    "df_denom": "df2",
    "pvalue": "p",
    "hit_rate": "Hit rate, apparent",
    "loo_hit_rate": "Hit rate, leave-one-out",
    "cv_hit_rate": "Hit rate, validated",
    "cv_hit_rate_se": "   SE",
    "rsquared": "R squared",
    "rsquared_adj": "R squared, adjusted",
    "cv_rsquared": "R squared, validated",
    "cv_rsquared_se": "   SE",
    "cv_gain": "Gain over the first",
    "cv_gain_se": "   SE",
    "cv_rmse": "RMSE, validated",
    "explained": "Variance explained",
    "y_redundancy": "Redundancy, left",
    "x_redundancy": "Redundancy, right",
    "stress": "Stress-1",
    "disparity": "Disparity from the first",
    "congruence": "Congruence with the first",
    **{name: name.upper() for name in ("kmo", "rmsr", "rmsea", "tli", "bic")},
    "inertia": "Inertia",
}


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Printable):
    """Fits of the same rows, side by side.

    Attributes
    ----------
    table : DataFrame
        A row of fit measures per model.
    estimates : DataFrame
        A column of main estimates per model, by quantity, dimension and variable, aligned to the first of its kind.
    """

    table: pd.DataFrame
    estimates: pd.DataFrame
    _facts: list[tuple[str, str]]

    def summary(self, **options: Any) -> Summary:
        """Return a column per model, with estimates above fit measures. The options are those of `Results.summary`."""
        rows: list[tuple[str, Kind, Any]] = []
        for (quantity, dimension), part in self.estimates.groupby(level=[0, 1], sort=False):
            joint = ", dimension " if dimension.isdigit() and quantity != "Mean in" else " "
            rows.append((f"{quantity}{joint}{dimension}".strip(), "estimate", np.nan))
            rows += [
                (f"   {row[2]}", "estimate", values) for row, values in zip(part.index, part.to_numpy(), strict=True)
            ]
        listed = [name for name in _TITLES if name in self.table]
        measures = self.table[listed + list(self.table.columns.difference(listed, sort=False))].astype(float)
        measures.iloc[0, measures.columns.str.startswith("cv_gain")] = np.nan
        rows.append(("Fit", "number", np.nan))
        # Measures go by a key, so that the labels of variables named `n` or `p` leave them alone.
        rows += [(f"fit.{name}", _KINDS.get(name, "number"), values.to_numpy()) for name, values in measures.items()]
        names, kinds, values = zip(*rows, strict=True)
        frame = pd.DataFrame(
            [np.broadcast_to(row, len(measures)) for row in values], list(names), measures.index.rename(None)
        )
        titles = {f"fit.{name}": f"   {_TITLES.get(name, name)}" for name in measures}
        table = Table("Models", frame, row_titles=titles, row_kinds=kinds, footer_rows=len(titles) + 1)
        return Summary("Comparison of models", self._facts, {"models": table}, Style(max_rows=200), **options)


def compare(*fits: Any, folds: int | None = None, seed: int | None = 0) -> Comparison:
    """Set fits of the same rows and response side by side.

    Parameters
    ----------
    *fits : Results, or one list or mapping of them
        A mapping gives their names.
    folds : int, optional
        Also validate the models, of whatever families, on the same folds.
    seed : int or None
        For the folds.

    Returns
    -------
    Comparison
        Its `table` has each fit's `glance()`. Maps add their Procrustes `disparity` from the first, and component
        solutions their mean `congruence` with it. `folds` adds the validated fit, and its gain over the first model,
        each with its standard error over the folds.

    Examples
    --------
    >>> import mvformula as mv
    >>> iris = mv.datasets.load("iris")
    >>> both = mv.compare({"linear": mv.lda("species ~ .", iris), "tree": mv.tree("species ~ .", iris)}, folds=10)
    >>> both.table["hit_rate"].tolist()
    [0.98, 0.96]
    """
    found = named(fits)
    check_footing(found)
    table = pd.concat({name: fit.glance() for name, fit in found.items()}).droplevel(1).rename_axis("model")
    estimates, likeness = {}, {}
    for name, values, measures in _aligned(found):
        estimates[name], likeness[name] = values, measures
    table = table.join(pd.DataFrame.from_dict(likeness, orient="index"))
    facts = [(name, _describe(fit)) for name, fit in found.items()]
    if folds is not None:
        validated = validate_together(found, folds, seed)
        table = table.drop(columns=validated.columns, errors="ignore").join(validated)
        facts.append(("Validation", f"the same {folds} folds for all (seed {seed})"))
    return Comparison(table, _side_by_side(estimates), facts)


def _describe(fit: Results) -> str:
    """Name the analysis, with its formula and the options that are not the defaults."""
    options = {field.name: getattr(fit.model, field.name) for field in fields(fit.model)[2:]}
    defaults = {field.name: field.default for field in fields(fit.model)}
    given = [f"{name}={value!s}" for name, value in options.items() if np.isscalar(value) and value != defaults[name]]
    return f"{fit._title}: {fit.formula[:300]}".removesuffix(": ") + f" ({', '.join(given)})" * bool(given)


def _aligned(fits: dict[str, Results]) -> Iterator[tuple[str, dict[tuple[str, str, str], float], dict[str, float]]]:
    """Yield each fit's main estimates, turned to match the first of their kind, and how alike the two are."""
    references: dict[str, pd.DataFrame] = {}
    for name, fit in fits.items():
        quantity, values, guide = fit._compared()
        measures = {}
        if guide is not None:
            numbers = np.arange(1, values.shape[1] + 1)
            reference = references.setdefault(quantity, guide)
            if quantity == "Coordinates":
                laid = procrustes(values, reference)
                values, measures = laid.points.iloc[:, : values.shape[1]], {"disparity": laid.disparity}
            elif len(shared := guide.index.intersection(reference.index)):
                ours, theirs = (frame[~frame.index.duplicated()].loc[shared].to_numpy() for frame in (guide, reference))
                if quantity in ("Loadings", "Category scores"):
                    order, flips, targets, cosines = alignment(ours, theirs)
                    numbers[: len(targets)] = targets + 1
                    measures = {"congruence": np.abs(cosines).mean()} if len(shared) > max(theirs.shape[1], 2) else {}
                else:
                    # Canonical dimensions keep their rank.
                    order, flips = np.arange(ours.shape[1]), np.ones(ours.shape[1])
                    flips[: theirs.shape[1]] = np.where(np.diagonal(congruence(theirs, ours)) < 0, -1, 1)
                values = values.iloc[:, order] * flips
            values = values.set_axis(numbers, axis=1).loc[:, :_MOST_DIMENSIONS]
        variables = [": ".join(map(str, row)) if isinstance(row, tuple) else str(row) for row in values.index]
        cells = {
            (quantity, str(dimension), variable): value
            for dimension, column in values.items()
            for variable, value in zip(variables, column, strict=True)
        }
        yield name, cells, measures


def _side_by_side(estimates: dict[str, dict[tuple[str, str, str], float]]) -> pd.DataFrame:
    rows = list(dict.fromkeys(row for cells in estimates.values() for row in cells))
    sections = {section: place for place, section in enumerate(dict.fromkeys(row[:2] for row in rows))}
    rows.sort(key=lambda row: sections[row[:2]])
    index = pd.MultiIndex.from_tuples(rows, names=["quantity", "dimension", "variable"])
    return pd.DataFrame({name: [cells.get(row, np.nan) for row in rows] for name, cells in estimates.items()}, index)
