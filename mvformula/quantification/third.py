"""The Results of quantification III: correspondence analysis of the rows' profiles."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.bootstrap import Estimates
from mvformula.base.checks import Check
from mvformula.base.model import Model
from mvformula.base.results import Fact, Results, numbered, set_aside_fact
from mvformula.common.principal import Principal
from mvformula.design.sample import Sample
from mvformula.errors import DataError, NotApplicableError
from mvformula.numerics.canonical import signs
from mvformula.output import apa, cells
from mvformula.output.cells import Kind
from mvformula.output.table import Table
from mvformula.quantification import plots
from mvformula.quantification.items import category_table, smallest_category

_AXES_PRINTED = 5


def profiles(block: np.ndarray, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Divide each row of ticks by its number of ticks, and return that number too."""
    if (odd := (block != 0) & (block != 1)).any():
        row, column = np.argwhere(odd)[0]
        raise DataError(
            f"With binary=True a column holds 0 and 1, but '{names[column]}' has {block[row, column]:g}. Recode it."
        )
    ticks = block.sum(axis=1)
    block /= np.maximum(ticks, 1)[:, None]
    return block, ticks


class Quant3Results(Results):
    """A fitted quantification III. Each axis's largest category score is positive.

    Plots: `"map"` (`dims=(1, 2)`, `rows=True`, `color=` a column, `labels=`), `"categories"` (`dims=`) and `"scree"`.
    """

    _title = "Quantification III"
    _headline = "eigenvalues"
    _estimates = ("category_scores",)
    _plots = plots.THIRD_PLOTS

    def __init__(self, model: Model[Any], axes: Principal, kept: np.ndarray) -> None:
        super().__init__(model)
        self._axes, self._kept = axes, kept
        standard = axes.vectors / axes.scale[:, None]
        self._standard = standard * signs(standard)

    @property
    def _dimensions(self) -> pd.Index:
        return numbered("Axis", len(self._axes.eigenvalues))

    @property
    def _categories(self) -> pd.Index:
        design, coding = self.model.design, self.model.right
        if self.model.binary:
            return coding.labels(self._kept).rename("category")
        pairs = [(piece.label, level) for piece in coding.pieces for level in design.levels(piece.keys[0])]
        return pd.MultiIndex.from_tuples(pairs, names=["item", "category"])[self._kept]

    @property
    def eigenvalues(self) -> pd.Series:
        """The principal inertias."""
        return pd.Series(self._axes.eigenvalues, self._dimensions, name="eigenvalue", copy=True)

    @property
    def cancorr(self) -> pd.Series:
        """The correlation between the rows' and the categories' scores on each axis."""
        return np.sqrt(self.eigenvalues).rename("cancorr")

    @property
    def proportion(self) -> pd.Series:
        """Each axis's share of the inertia."""
        return (self.eigenvalues / self.eigenvalues.sum()).rename("proportion")

    @property
    def category_counts(self) -> pd.Series:
        """The size of each category."""
        return pd.Series((self._axes.moments.mean * self._axes.moments.weight).round(6), self._categories, name="n")

    @property
    def category_scores(self) -> pd.DataFrame:
        """The categories' standard coordinates."""
        return pd.DataFrame(self._standard, self._categories, self._dimensions, copy=True)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each category's part in each axis, in percent."""
        return pd.DataFrame(100 * self._axes.vectors**2, self._categories, self._dimensions)

    @property
    def ranges(self) -> pd.DataFrame:
        """Each item's highest less its lowest score."""
        if self.model.binary:
            raise NotApplicableError("Ticked columns are single categories, so they have no range.")
        by_item = self.category_scores.groupby(level=0, sort=False)
        return by_item.max() - by_item.min()

    @property
    def scores(self) -> pd.DataFrame:
        """The fitted rows' standard coordinates; NaN for a row with no tick."""
        return self.transform()

    def transform(self, new: Any = None) -> pd.DataFrame:
        """Score rows: the mean of their categories' scores, over the axis's correlation.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete new row gives NaN.

        Returns
        -------
        DataFrame
        """
        return self._replay(new).per_row(self._per_row)

    def _scores(self, sample: Sample, axes: Any = slice(None)) -> np.ndarray:
        weights, names = (
            (self._standard / np.sqrt(self._axes.eigenvalues))[:, axes],
            self.model.right.labels(self._kept),
        )

        def score(block: np.ndarray) -> np.ndarray:
            block, ticks = profiles(block[:, self._kept], names)
            return block @ weights * np.where(ticks, 1, np.nan)[:, None]

        return sample.map(self.model.right, score)

    def _per_row(self, sample: Sample) -> pd.DataFrame:
        return sample.frame(self._scores(sample), self._dimensions)

    def _resampled(self) -> Estimates:
        return Estimates(
            {"category_scores": self._standard[:, :_AXES_PRINTED]},
            {"eigenvalues": self._axes.eigenvalues[:_AXES_PRINTED]},
        )

    def _quantity(self, name: str) -> pd.DataFrame | pd.Series:
        return getattr(self, name).T.iloc[:_AXES_PRINTED].T

    def _compared(self) -> tuple[str, pd.DataFrame, pd.DataFrame | None]:
        return "Category scores", self.category_scores, self.category_scores

    def _report(self) -> Iterator[str]:
        yield f"Hayashi's quantification III (N = {cells.count(self.nobs)}) placed {len(self._kept):,} categories."
        axes = [
            f"{apa.bounded(value)} ({apa.percent(share)})"
            for value, share in zip(self.eigenvalues[:2], self.proportion, strict=False)
        ]
        yield f"The first {'two axes had inertias' if axes[1:] else 'axis had an inertia'} of {apa.series(axes)}."

    def _measures(self) -> dict[str, Any]:
        return {"ndim": len(self._dimensions), "inertia": self.eigenvalues.sum(), "cancorr": self.cancorr.iloc[0]}

    def _checks(self) -> Iterator[Check]:
        yield smallest_category(self.category_counts)
        first = self.contributions.iloc[:, 0]
        heavy = bool(first.max() > 50 and len(first) > 4)
        yield Check(
            "largest_contribution", first.max(), flagged=heavy, note="One category makes the first axis." * heavy
        )
        apart = bool(self.eigenvalues.iloc[0] > 1 - 1e-9)
        yield Check("disconnected", float(apart), flagged=apart, note="Some categories never meet the others." * apart)

    def _facts(self) -> list[Fact]:
        model, coding = self.model, self.model.right
        data = (
            f"{len(self._kept):,} ticked columns"
            if model.binary
            else f"{len(coding):,} categories of {len(coding.pieces):,} items"
        )
        facts = [("Data", data), ("Scaling", "standard coordinates: mean 0 and variance 1 on each axis")]
        if model.binary:
            blank = model.design.sample.total(len(coding), lambda part: int((~part.matrix(coding).any(axis=1)).sum()))
            facts += [("No tick", f"{blank:,} rows, which have no score")] * bool(blank)
        return facts + set_aside_fact(coding.set_aside(self._kept))

    def _tables(self) -> dict[str, Callable[[], Table]]:
        def axes() -> Table:
            columns = [self.eigenvalues, self.cancorr, self.proportion, self.proportion.cumsum().rename("cumulative")]
            headings = {
                "eigenvalue": "Inertia",
                "cancorr": "Correlation",
                "proportion": "Percent",
                "cumulative": "Cumulative",
            }
            kinds: dict[str, Kind] = {"proportion": "percent", "cumulative": "percent"}
            return Table("Axes", pd.concat(columns, axis=1), kinds, headings=headings)

        def categories() -> Table:
            note = f"Up to {_AXES_PRINTED} axes are shown; category_scores has all."
            table = category_table(self.category_counts, self.category_scores, note)
            return replace(table, frame=table.frame.iloc[:, : 1 + _AXES_PRINTED], whole=lambda: table.frame)

        return {"eigenvalues": axes, "category_scores": categories}
