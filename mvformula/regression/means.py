"""Estimated marginal means, and their pairwise comparisons."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from mvformula.design.design import Design
from mvformula.errors import NotApplicableError, TooLargeError
from mvformula.formula.terms import Term
from mvformula.numerics.inference import holm, make_tests
from mvformula.numerics.triangle import partial_out
from mvformula.regression.fit import LinearFit

_MOST_LEVELS_COMPARED = 300


@dataclass(frozen=True)
class MarginalMeans:
    """The fitted means of a term's cells: the other factors' levels weigh equally, and covariates are at their means.

    Attributes
    ----------
    rows : ndarray
        Each cell's centred row of the design.
    """

    fit: LinearFit
    cells: pd.Index
    rows: np.ndarray

    @classmethod
    def of(cls, fit: LinearFit, design: Design, term: Term) -> "MarginalMeans":
        """Lay out the cells."""
        if any(design.columns[key].levels is None for key in term):
            raise NotApplicableError(
                f"'{design.formula.label(term)}' has a number in it. Means belong to factors; see C()."
            )
        blends = {}
        for key in fit.predictors.keys:
            levels = design.columns[key].levels
            blends[key] = (
                design.moments(design.code([(key,)])).mean if levels is None else np.full(len(levels), 1 / len(levels))
            )
        picks = product(*(np.eye(len(design.levels(key))) for key in term))
        rows = np.array([fit.predictors.row(blends | dict(zip(term, pick, strict=True))) for pick in picks])
        cells = pd.MultiIndex.from_product(
            [design.levels(key).rename(design.formula.variables[key].label) for key in term]
        )
        return cls(fit, cells if len(term) > 1 else cells.get_level_values(0), rows - fit.moments.mean[: rows.shape[1]])

    def _estimate(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return combinations of the slopes and their variance factors; NaN where an empty cell is needed."""
        fit, rank = self.fit, len(self.fit.x)
        implied = rows[:, fit.x] @ partial_out(fit.moments, fit.x).slopes[:, : rows.shape[1]]
        size = np.abs(self.rows).max(axis=0) + fit.moments.sd(0)[: rows.shape[1]]
        known = np.where(np.all(np.abs(implied - rows) <= 1e-6 * size + 1e-12, axis=1), 1, np.nan)
        factors = ((rows[:, fit.x] @ fit.triangle.inverse[:rank, :rank]) ** 2).sum(axis=1)
        return rows @ fit.slopes * known[:, None], np.where(factors > 1e-20, factors, 1e-20) * known

    def table(self) -> pd.DataFrame:
        """Return the `mean` and `std_err` of each response in each cell."""
        fit = self.fit
        offsets, factors = self._estimate(self.rows)
        errors = np.sqrt(np.outer(factors + 1 / fit.moments.weight, (fit.error**2).sum(axis=0) / fit.df))
        columns = pd.MultiIndex.from_product([fit.coding.labels(fit.y), ["mean", "std_err"]])
        return pd.DataFrame(
            np.stack([offsets + fit.moments.mean[fit.y], errors], axis=2).reshape(len(errors), -1), self.cells, columns
        )

    def pairwise(self, response: int | None) -> pd.DataFrame:
        """Test each pair of cells by Hotelling's T², or on one response by F; add Holm's adjustment."""
        if len(self.cells) > _MOST_LEVELS_COMPARED:
            raise TooLargeError(
                f"Comparing {len(self.cells):,} cells is past the limit of {_MOST_LEVELS_COMPARED}. Merge levels."
            )
        fit, (a, b) = self.fit, np.triu_indices(len(self.cells), 1)
        gaps, factors = self._estimate(self.rows[a] - self.rows[b])
        names = np.array([":".join(map(str, cell)) for cell in self.cells]) if self.cells.nlevels > 1 else self.cells
        index = pd.MultiIndex.from_arrays([names[a], names[b]], names=["a", "b"])
        if response is None:
            p, squared = len(fit.y), ((gaps @ fit.whitening) ** 2).sum(axis=1) * fit.df
            tests = make_tests(index, squared, squared / factors * (fit.df - p + 1) / (p * fit.df), p, fit.df - p + 1)
        else:
            variance = fit.error[:, response] @ fit.error[:, response] / fit.df
            tests = make_tests(index, gaps[:, response], gaps[:, response] ** 2 / factors / variance, 1, fit.df)
        known = tests["pvalue"].notna()
        tests["adjusted_pvalue"] = np.nan
        if known.any():
            tests.loc[known, "adjusted_pvalue"] = holm(tests["pvalue"][known].to_numpy())
        return tests
