"""Transforms of a table of amounts, such as species counts, as vegan's `decostand` and `wisconsin` define them."""

from collections.abc import Sequence
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from mvformula.arrays import Floats
from mvformula.caller import warn
from mvformula.errors import DataError, DataWarning, listed
from mvformula.locale import Wording, say
from mvformula.numerics.roundoff import is_dust
from mvformula.records import record

TransformName: TypeAlias = Literal["hellinger", "total", "wisconsin", "chi", "log1p", "sqrt", "presence"]

_BY_ROW_TOTALS = ("hellinger", "total", "wisconsin", "chi")


def transform_title(name: TransformName) -> Wording:
    """Name a transform in print."""
    return say(f"distance.transform_{name}")


def warn_of_totals(values: Floats, columns: Sequence[str]) -> None:
    """Warn of a column that is the sum of three or more others, which would pass for the commonest species."""
    sums = values.sum(axis=0)
    if len(values) > 3 < np.count_nonzero(sums) and np.allclose(
        2 * values[:, sums.argmax()], values.sum(axis=1), atol=0
    ):
        warn(
            f"'{columns[sums.argmax()]}' is the total of the other columns, but counts as one more. Leave it out.",
            DataWarning,
        )


@record
class TableTransform:
    """A transform, with what it learned from the fitted rows.

    Attributes
    ----------
    factors : ndarray or None
        What each column is multiplied by: 1 over its maximum for `"wisconsin"`, and 1 over the root of its share of the
        grand total for `"chi"`. It is 0 for a column that was empty.
    """

    name: TransformName
    factors: Floats | None = None

    @classmethod
    def learn(cls, name: TransformName, values: Floats, weights: Floats) -> Self:
        """Learn from a table that has passed `check`."""
        if name not in ("wisconsin", "chi"):
            return cls(name)
        values = _without_dust(values)
        sizes = values.max(axis=0) if name == "wisconsin" else np.sqrt((totals := weights @ values) / totals.sum())
        return cls(name, np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0))

    def check(self, values: Floats, rows: pd.Index, columns: Sequence[str]) -> None:
        """Refuse negative cells, and rows that have no total to divide by."""
        values, option = _without_dust(values), f"transform='{self.name}'"
        if (negative := values < 0).any():
            down, across = np.nonzero(negative)
            raise DataError(
                f"{option} needs amounts or counts, but {listed(columns[each] for each in np.unique(across))} has "
                f"negative values, in rows {listed(rows[np.unique(down)], 5)}. Correct them; write a gap as NaN."
            )
        if self.name not in _BY_ROW_TOTALS:
            return
        totals = values.sum(axis=1) if self.factors is None else values @ self.factors
        if (unknown := np.isnan(totals)).any():
            raise DataError(
                f"Rows {listed(rows[unknown], 5)} have gaps, and {option} divides by a row's total. Fill or drop them."
            )
        if (empty := totals == 0).any():
            where = "" if self.factors is None else " in the columns that the fit found anything in"
            raise DataError(
                f"Rows {listed(rows[empty], 5)} are all zeros{where}, and {option} divides by a row's total. Remove "
                "them, or use transform='sqrt' or 'log1p'."
            )

    def __call__(self, values: Floats) -> Floats:
        """Return the transformed table. A row with no total stays zeros, and a gap stays a gap."""
        values = _without_dust(values)
        if self.name not in _BY_ROW_TOTALS:
            return np.asarray({"log1p": np.log1p, "sqrt": np.sqrt, "presence": np.sign}[self.name](values))
        factors = 1.0 if self.factors is None else self.factors
        if self.name == "wisconsin":
            values *= factors
        totals = values.sum(axis=1, keepdims=True)
        values /= np.where(totals > 0, totals, 1)
        if self.name == "chi":
            values *= factors
        return np.sqrt(values) if self.name == "hellinger" else values


def _without_dust(values: Floats) -> Floats:
    return np.where(is_dust(values), 0.0, values)
