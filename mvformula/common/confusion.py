"""Confusion tables and hit rates, for whatever classifies rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mvformula.output import cells
from mvformula.output.summary import Printable, Summary
from mvformula.output.table import Table


def most_probable(log_odds: np.ndarray) -> np.ndarray:
    """Choose each row's group; a tie goes to the first, whatever the rounding."""
    return (log_odds >= log_odds.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1)


def cross_count(actual: np.ndarray, assigned: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """Count the rows by actual and predicted group."""
    return np.bincount(actual.astype(np.int64) * size + assigned, weights, size * size).reshape(size, size)


def confusion_of(counts: np.ndarray, levels: pd.Index) -> pd.DataFrame:
    """Label the counts."""
    counts = counts.astype(np.int64) if np.all(counts == np.round(counts)) else counts
    return pd.DataFrame(counts, levels.rename("actual"), levels.rename("predicted"))


def hit_rate_of(confusion: pd.DataFrame) -> float:
    """Return the share on the diagonal."""
    return float(np.trace(confusion) / confusion.to_numpy().sum())


def confusion_table(title: str, confusion: pd.DataFrame) -> Table:
    """Declare the counts beside their row percentages."""
    shares = confusion.div(confusion.sum(axis=1), axis=0)
    frame = pd.concat({"Predicted": confusion, "Row %": shares}, axis=1).rename_axis("Actual")
    note = f"Hit rate: {cells.percent(hit_rate_of(confusion))}."
    return Table(title, frame, {"Predicted": "count", "Row %": "percent"}, [note])


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Printable):
    """How well rows are classified by a fit that did not see them.

    Attributes
    ----------
    scheme : str
        How the rows were held out.
    confusion : DataFrame
        Actual groups down, predicted ones across.
    proba : DataFrame
        Each held-out row's posterior probabilities.
    """

    scheme: str
    confusion: pd.DataFrame
    proba: pd.DataFrame

    @property
    def hit_rate(self) -> float:
        """The share of held-out rows that are classified correctly."""
        return hit_rate_of(self.confusion)

    def summary(self, **options: Any) -> Summary:
        """Return the confusion table with its hit rate."""
        return Summary(
            "", (), {"confusion": confusion_table(f"Classification, {self.scheme}", self.confusion)}, **options
        )
