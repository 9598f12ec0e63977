"""The items of a quantification, and the step from coefficients of dummies to a score for every category."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.arrays import Floats
from mvformula.caller import warn
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.errors import DataError, DataWarning, FormulaError
from mvformula.formula.terms import keys_of

_MOST_SCALE_POINTS = 10


def check_items(design: Design) -> None:
    """Refuse interactions, and warn of an item that looks like a measure."""
    for term in design.formula.right:
        if len(term) > 1:
            raise FormulaError(
                f"Items are joined by '+'. To cross them, make one column of '{design.formula.label(term)}'."
            )
        warn_of_measure(design, term[0])


def warn_of_measure(design: Design, key: str) -> None:
    """Warn of a variable that is read as categories, but has too many numbers to be codes."""
    levels = design.columns[key].levels
    if (
        levels is not None
        and levels.dtype.kind in "fi"
        and len(levels) > max(_MOST_SCALE_POINTS, design.counts.weight / 5 if levels.dtype.kind == "i" else 0)
    ):
        name = design.formula.label((key,))
        warn(
            f"'{name}' looks like a measure, but each of its {len(levels):,} values is a category. See pd.cut.",
            DataWarning,
        )


def refuse_cross_table(design: Design) -> None:
    """Refuse items that look like columns of counts: nearly each cell has its own value, on no common scale."""
    rows, keys = design.counts.used, keys_of(design.formula.right)
    if design.weights is not None or any(design.formula.variables[key].mark for key in keys):
        return
    # A column of the rows' labels may stand beside the counts.
    items = [own for own in map(design.levels, keys) if own.dtype.kind in "fiu" or len(own) < rows]
    if len(items) < 2 or any(own.dtype.kind not in "fiu" for own in items):
        return
    values = np.unique(np.concatenate(items))
    # Percentages have decimals. So have measures, which in a longer table get the warning below.
    are_counts = values[0] >= 0 and (rows <= _MOST_SCALE_POINTS or bool(np.all(values == values.round())))
    cells, scale = rows * len(items), max(*map(len, items), 5) + 1
    are_distinct = sum(map(len, items)) > 0.6 * cells and len(values) > min(scale, 0.8 * cells)
    if are_counts and are_distinct and values[-1] > max(rows, _MOST_SCALE_POINTS):
        raise DataError(
            f"The data looks like a cross table: {rows:,} rows of mostly distinct numbers, up to {values[-1]:g}. "
            "quant3 takes a row for each case, and would make each count a category. Use ca(table); or if the numbers "
            f"are codes for categories, write C({design.formula.variables[keys[-1]].text})."
        )


def category_index(design: Design, coding: Coding) -> pd.MultiIndex:
    """Label every item and category."""
    levels = [design.levels(piece.keys[0]).tolist() for piece in coding.pieces]
    items = np.repeat(np.arange(len(levels)), list(map(len, levels)))
    # pandas' own constructors sort the levels, which fails where tuples mix with text.
    codes, categories = pd.Index([level for own in levels for level in own], tupleize_cols=False).factorize()
    names = [piece.label for piece in coding.pieces]
    return pd.MultiIndex([names, categories], [items.tolist(), codes.tolist()], names=["item", "category"])


@dataclass(frozen=True)
class Items:
    """The items' treatment dummies, the `shares` of the rows in each, and their `slopes` on each axis."""

    coding: Coding
    shares: Floats
    slopes: Floats

    @property
    def names(self) -> pd.Index:
        """The items."""
        return pd.Index([piece.label for piece in self.coding.pieces], name="item")

    @property
    def all_shares(self) -> Floats:
        """The weighted share of each category, in its item."""
        return np.concatenate([[1 - self.shares[own].sum(), *self.shares[own]] for own in self.coding.terms.values()])

    def check_all_present(self) -> None:
        """Refuse a resample that lacks a category, which would have no score."""
        if self.all_shares.min() < 1e-12:
            raise DataError("a rare category was left out; merge rare categories")

    def _by_item(self) -> list[Floats]:
        first, slopes = np.zeros((1, self.slopes.shape[1])), self.slopes
        return [np.vstack([first, slopes[own]]) - self.shares[own] @ slopes[own] for own in self.coding.terms.values()]

    def scores(self) -> Floats:
        """Score every category, so that each item's mean is zero."""
        return np.vstack(self._by_item())

    def ranges(self) -> Floats:
        """Return the spread of each item's scores."""
        return np.array([np.ptp(scores, axis=0) for scores in self._by_item()])

    def partial_correlations(self, root: Floats, targets: Floats) -> Floats:
        """Correlate each item's score with each axis's target, given the other items; 0 for an item with no score."""
        found = np.zeros((len(self.coding.pieces), self.slopes.shape[1]))
        for axis, target in enumerate(targets.T):
            columns = np.column_stack(
                [*(root[:, own] @ self.slopes[own, axis] for own in self.coding.terms.values()), target]
            )
            lengths = np.linalg.norm(columns, axis=0)
            real = lengths > 1e-10 * lengths.max()
            if real[-1] and real[:-1].any():
                inverse = np.linalg.pinv(columns[:, real] / lengths[real])
                inverse /= np.linalg.norm(inverse, axis=1, keepdims=True)
                found[real[:-1], axis] = -inverse[:-1] @ inverse[-1]
        return found
