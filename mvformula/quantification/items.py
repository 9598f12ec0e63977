"""The items of a quantification, and the step from coefficients of dummies to a score for every category."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.base.checks import Check
from mvformula.caller import warn
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.errors import DataError, DataWarning, FormulaError
from mvformula.output.cells import Kind
from mvformula.output.table import Table


def check_items(design: Design) -> None:
    """Refuse interactions, and warn of an item that looks like a measure."""
    for term in design.formula.right:
        if len(term) > 1:
            raise FormulaError(
                f"Items are joined by '+'. To cross them, make one column of '{design.formula.label(term)}'."
            )
        levels = design.columns[term[0]].levels
        if (
            levels is not None
            and levels.dtype.kind in "fi"
            and len(levels) > max(10, design.nobs / 5 if levels.dtype.kind == "i" else 0)
        ):
            name = design.formula.label(term)
            warn(
                f"'{name}' looks like a measure, but each of its {len(levels):,} values is a category. See pd.cut.",
                DataWarning,
            )


@dataclass(frozen=True)
class Items:
    """Each item's categories, from the means of its treatment dummies."""

    design: Design
    coding: Coding
    shares: np.ndarray

    @property
    def names(self) -> pd.Index:
        """The items."""
        return pd.Index([piece.label for piece in self.coding.pieces], name="item")

    @property
    def index(self) -> pd.MultiIndex:
        """Every item and category."""
        pairs = [(piece.label, level) for piece in self.coding.pieces for level in self.design.levels(piece.keys[0])]
        return pd.MultiIndex.from_tuples(pairs, names=["item", "category"])

    @property
    def counts(self) -> pd.Series:
        """The size of each category."""
        parts = [[1 - self.shares[own].sum(), *self.shares[own]] for own in self.coding.terms.values()]
        return pd.Series((np.concatenate(parts) * self.design.nobs).round(6), self.index, name="n")

    def check_all_present(self) -> None:
        """Refuse a resample that lacks a category, which would have no score."""
        if any(min(1 - self.shares[own].sum(), *self.shares[own], 1) < 1e-12 for own in self.coding.terms.values()):
            raise DataError("a rare category was left out; merge rare categories")

    def _by_item(self, slopes: np.ndarray) -> list[np.ndarray]:
        first = np.zeros((1, slopes.shape[1]))
        return [np.vstack([first, slopes[own]]) - self.shares[own] @ slopes[own] for own in self.coding.terms.values()]

    def scores(self, slopes: np.ndarray) -> np.ndarray:
        """Score every category, so that each item's mean is zero."""
        return np.vstack(self._by_item(slopes))

    def ranges(self, slopes: np.ndarray) -> np.ndarray:
        """Return the spread of each item's scores."""
        return np.array([np.ptp(scores, axis=0) for scores in self._by_item(slopes)])

    def partial_correlations(self, root: np.ndarray, slopes: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Correlate each item's score with each axis's target, given the other items; 0 for an item with no score."""
        found = np.zeros((len(self.coding.pieces), slopes.shape[1]))
        for axis, target in enumerate(targets.T):
            columns = np.column_stack(
                [*(root[:, own] @ slopes[own, axis] for own in self.coding.terms.values()), target]
            )
            lengths = np.linalg.norm(columns, axis=0)
            real = lengths > 1e-10 * lengths.max()
            if real[-1] and real[:-1].any():
                inverse = np.linalg.pinv(columns[:, real] / lengths[real])
                inverse /= np.linalg.norm(inverse, axis=1, keepdims=True)
                found[real[:-1], axis] = -inverse[:-1] @ inverse[-1]
        return found


def category_table(counts: pd.Series, scores: pd.DataFrame, note: str, kind: Kind = "number") -> Table:
    """Declare the categories' sizes and scores."""
    kinds = dict.fromkeys(scores.columns, kind) | {"n": "count"}
    return Table("Category scores", pd.concat([counts, scores], axis=1), kinds, [note])  # type: ignore[arg-type]


def smallest_category(counts: pd.Series) -> Check:
    """Check that no category is so rare that its score is mostly noise."""
    label = counts.idxmin()
    name, rare = " = ".join(map(str, label)) if isinstance(label, tuple) else label, bool(counts.min() < 5)
    return Check("smallest_category", counts.min(), flagged=rare, note=f"'{name}'." + " Its score is unstable." * rare)
