"""Place variables and groups among dimensions that they had no part in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.design.design import Design
from mvformula.formula.terms import keys_of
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


def supplementary(design: Design, scores: np.ndarray | None, dimensions: pd.Index) -> Supplementary:
    """Relate the design's supplementary terms to the fitted rows' scores."""
    variables: dict[str, np.ndarray] = {}
    groups: dict[tuple[str, object], np.ndarray] = {}
    for key in keys_of(design.formula.covariates):
        assert scores is not None
        column, label = design.columns[key], design.formula.variables[key].label
        values, weights = design.sample.values(key), design.sample.weights
        if column.levels is None:
            for suffix, part in zip(column.parts, values.reshape(len(values), -1).T, strict=True):
                known = ~np.isnan(part)
                variables[label + suffix] = _correlations(part[known], scores[known], weights[known])
        else:
            counts, *sums = (np.bincount(values + 1, weights * each)[1:] for each in (1, *scores.T))
            means = np.transpose(sums) / counts[:, None]
            groups |= {(label, level): mean for level, mean in zip(column.levels, means, strict=True)}
    frames = (pd.DataFrame(found, dimensions, dtype=float).T for found in (variables, groups))
    return Supplementary(*frames)


def _correlations(values: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(values) < 2 or values.min() == values.max():
        return np.full(scores.shape[1], np.nan)
    both = np.column_stack([values, scores])
    both = (both - np.average(both, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    return both[:, 0] @ both[:, 1:] / np.linalg.norm(both[:, 0]) / np.linalg.norm(both[:, 1:], axis=0)
