"""The fitted quantifications, as plain data."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.discriminant.linear import CENTROIDS, LDASolution
from mvformula.analyses.manova.least_squares import LinearFit
from mvformula.analyses.quantification.items import Items
from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.sample import Sample
from mvformula.errors import DataError
from mvformula.inference.capabilities import Quantity, numbered
from mvformula.locale import say
from mvformula.numerics.canonical import signs
from mvformula.numerics.principal import PrincipalAxes
from mvformula.records import record

AXES_SHOWN = 5
"""How many axes of quantification III are printed and resampled."""
_SCORES = Quantity("category_scores", say("quantification.scores"))
_DIRECTED_SCORES = replace(_SCORES, is_directed=True)
_RANGES = Quantity("ranges", say("quantification.ranges"), "size", notes=(say("bootstrap.no_test"),))
_RATIO = Quantity("correlation_ratio", say("quantification.ratio"), "square", rows="dimension")
_INERTIAS = Quantity("eigenvalues", say("canonical.eigenvalues"), "size", rows="dimension")


@record
class Quant1Solution(LinearFit):
    """A least-squares fit on the items' dummies."""

    @property
    def items(self) -> Items:
        """The coefficients, by item."""
        return Items(self.predictors, self.moments.mean[:-1], self.slopes)

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows."""
        items = self.items
        items.check_all_present()
        return {_SCORES: items.scores(), _RANGES: items.ranges()}


@record
class Quant2Solution(LDASolution):
    """A linear rule on the items' dummies, whose scores have total variance one."""

    @property
    def dimensions(self) -> pd.Index:
        """The names of the axes."""
        return numbered("Axis", len(self.eigenvalues))

    @cached_property
    def items(self) -> Items:
        """The coefficients, by item."""
        slopes = np.zeros((len(self.coding), len(self.eigenvalues)))
        slopes[self.kept] = self.functions * np.sqrt(
            self.moments.weight / self.outcome.divisor / (1 + self.eigenvalues)
        )
        items = Items(self.coding, self.moments.mean[len(self.outcome.dummies) :], slopes)
        return replace(items, slopes=slopes * signs(items.scores()))

    @property
    def coef(self) -> Floats:
        """The functions, on the scale of the scores."""
        return self.items.slopes[self.kept]

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows."""
        self.items.check_all_present()
        return {_DIRECTED_SCORES: self.items.scores(), CENTROIDS: self.centroids, _RATIO: self.roots.correlations**2}


@record
class Quant3Solution:
    """The principal axes of the profiles, over the `kept` categories: those that have rows."""

    coding: Coding
    kept: Ints
    axes: PrincipalAxes

    @property
    def keys(self) -> list[str]:
        """The variables that new rows must have."""
        return self.coding.keys

    @property
    def dimensions(self) -> pd.Index:
        """The names of the axes."""
        return numbered("Axis", len(self.axes.eigenvalues))

    @cached_property
    def standard(self) -> Floats:
        """The categories' standard coordinates."""
        standard = self.axes.vectors / self.axes.scale[:, None]
        return standard * signs(standard)

    def scores(self, sample: Sample, chosen: slice | list[int] = slice(None)) -> Floats:
        """Average each row's category scores, over the axis's correlation; NaN for a row with no tick."""
        weights, names = (self.standard / np.sqrt(self.axes.eigenvalues))[:, chosen], self.coding.labels(self.kept)

        def score(block: Floats) -> Floats:
            block, ticks = profiles(block[:, self.kept], list(names))
            return block @ weights * np.where(ticks, 1.0, np.nan)[:, None]

        return sample.map(self.coding, score)

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows."""
        return {_DIRECTED_SCORES: self.standard[:, :AXES_SHOWN], _INERTIAS: self.axes.eigenvalues[:AXES_SHOWN]}


def profiles(block: Floats, names: list[str]) -> tuple[Floats, Floats]:
    """Divide each row of ticks by its number of ticks, and return that number too."""
    if (odd := (block != 0) & (block != 1)).any():
        row, column = np.argwhere(odd)[0]
        raise DataError(
            f"With binary=True a column holds 0 and 1, but '{names[column]}' has {block[row, column]:g}. Recode it; "
            "for a table of counts, use ca(table)."
        )
    ticks = block.sum(axis=1)
    block /= np.maximum(ticks, 1)[:, None]
    return block, ticks
