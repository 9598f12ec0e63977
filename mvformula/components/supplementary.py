"""Place variables and groups among dimensions that they had no part in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mvformula.design.design import Design
from mvformula.design.sample import Sample
from mvformula.formula.terms import keys_of
from mvformula.numerics.canonical import correlations
from mvformula.numerics.gathering import scatter_of
from mvformula.numerics.moments import Moments, merge
from mvformula.output.table import Table


@dataclass(frozen=True)
class Supplementary:
    """Each is computed on the rows that have it.

    Attributes
    ----------
    variables : DataFrame
        Correlations of the numeric variables with the scores.
    groups : DataFrame
        Mean scores, by variable and level.
    """

    variables: pd.DataFrame
    groups: pd.DataFrame

    def tables(self) -> dict[str, Callable[[], Table]]:
        """Declare the tables that have rows."""
        declared: dict[str, Callable[[], Table]] = {}
        if len(self.variables):
            declared["supplementary_variables"] = lambda: Table(
                "Supplementary variables (correlations)", self.variables
            )
        if len(self.groups):
            declared["supplementary_groups"] = lambda: Table("Supplementary groups (mean scores)", self.groups)
        return declared


def supplementary(design: Design, score: Callable[[Sample], np.ndarray], dimensions: pd.Index) -> Supplementary:
    """Relate the design's supplementary terms to the fitted rows' scores."""
    variables: dict[str, np.ndarray] = {}
    groups: dict[tuple[str, object], np.ndarray] = {}
    for key in keys_of(design.formula.covariates):
        column, label = design.columns[key], design.formula.variables[key].label
        runs = design.sample.each(partial(_moments, key, score))
        for place, name in enumerate(column.parts if column.levels is None else column.levels):
            parts = [run[place] for run in runs if run[place].weight]
            if column.levels is not None:
                groups[label, name] = merge(parts).mean[1:]
            elif parts and (moments := merge(parts)).norms.all():
                variables[label + name] = correlations(moments.root[:, :1], moments.root[:, 1:])[0]
            else:
                variables[label + name] = np.full(len(dimensions), np.nan)
    return Supplementary(*(pd.DataFrame(found, dimensions, dtype=float).T for found in (variables, groups)))


def _moments(key: str, score: Callable[[Sample], np.ndarray], sample: Sample) -> list[Moments]:
    """Return the moments of a variable and the scores: over the rows that have each of its columns, or levels."""
    scores, values, column = score(sample), sample.values(key), sample.columns[key]
    if column.levels is None:
        subsets = [(part, ~np.isnan(part)) for part in values.reshape(len(values), len(column.parts)).T]
    else:
        subsets = [(values, values == code) for code in range(len(column.levels))]
    blocks = ((np.column_stack([part[rows], scores[rows]]), sample.weights[rows]) for part, rows in subsets)
    return [Moments(*scatter_of([block], 1 + scores.shape[1], as_root=True)) for block in blocks]
