"""Confusion tables and hit rates, for whatever classifies rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Ints
from mvformula.design.sample import Sample
from mvformula.design.weights import Weights
from mvformula.inference.capabilities import Classes
from mvformula.locale import Wording, say
from mvformula.output.table import Table
from mvformula.records import record


def most_probable(log_odds: Floats) -> Ints:
    """Choose each row's group; a tie goes to the first, whatever the rounding."""
    if log_odds.shape[1] == 2:  # Ten times as fast as searching so short a row.
        return np.asarray(log_odds[:, 0] < log_odds[:, 1] - 1e-9, np.intp)
    return np.asarray((log_odds >= log_odds.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1))


@record
class Confusion:
    """The `weights` and the `cases`, with actual classes down and predicted ones across. Tables add.

    Under sampling weights, `squares` sums the squares of the cases' weights. An early file lacks it.
    """

    weights: Floats
    cases: Floats
    squares: Floats | None = None

    @classmethod
    def of(cls, actual: Ints, log_odds: Floats, weighting: Weights) -> "Confusion":
        """Classify some rows, and count them."""
        size = log_odds.shape[1]
        cells = actual.astype(np.int64) * size + most_probable(log_odds)

        def count(values: Floats) -> Floats:
            return np.bincount(cells, values, size * size).reshape(size, size).astype(float)

        weights = count(weighting.values)
        if weighting.sampling is None:
            return cls(weights, weights)
        return cls(weights, count(weighting.counts), count(weighting.values * weighting.sampling))

    def __add__(self, other: "Confusion") -> "Confusion":
        squares = None if self.squares is None or other.squares is None else self.squares + other.squares
        return Confusion(self.weights + other.weights, self.cases + other.cases, squares)

    def __truediv__(self, repeats: int) -> "Confusion":
        squares = None if self.squares is None else self.squares / repeats
        return Confusion(self.weights / repeats, self.cases / repeats, squares)

    @property
    def is_weighted(self) -> bool:
        """Whether the cases have sampling weights."""
        return not np.array_equal(self.weights, self.cases)

    @property
    def kappa(self) -> float:
        """Cohen's kappa; NaN where chance leaves no miss."""
        apart = 1 - np.eye(len(self.weights))
        expected = self.weights.sum(axis=1) @ apart @ self.weights.sum(axis=0) / self.weights.sum()
        return float(1 - (self.weights * apart).sum() / expected) if expected else np.nan

    @property
    def hit_rate(self) -> float:
        """The weighted share on the diagonal."""
        return float(np.trace(self.weights) / self.weights.sum())

    def weighted(self, levels: pd.Index) -> pd.DataFrame:
        """Label the weights, which sum to the number of cases."""
        return _labelled(self.weights * (self.cases.sum() / self.weights.sum()), levels)

    def counted(self, levels: pd.Index) -> pd.DataFrame:
        """Label the cases."""
        return _labelled(self.cases, levels)

    def table(self, scheme: Wording, levels: pd.Index) -> Table:
        """Declare the cases and their totals, beside weighted row percentages. `scheme` is how rows were held out."""
        kind, total = "weighted" if self.is_weighted else "plain", "Total"
        while total in list(levels):
            total += "_"
        index = pd.Index([*levels, total], name="Actual", tupleize_cols=False)
        counts, weights = (
            pd.DataFrame(np.vstack([cells, cells.sum(axis=0)]), index, levels.rename("predicted"))
            for cells in (self.counted(levels).to_numpy(), self.weights)
        )
        shares = weights.div(weights.sum(axis=1), axis=0)
        return Table(
            say("validation.classification", name=levels.name, scheme=scheme),
            pd.concat({"Predicted": counts, "": counts.sum(axis=1).to_frame(total), "Row %": shares}, axis=1),
            {"Predicted": "count", ("", total): "count", "Row %": "percent"},
            [say(f"validation.hit_rate_{kind}", rate=self.hit_rate)],
            {
                "Predicted": say("validation.predicted"),
                ("", total): say("validation.total"),
                "Row %": say(f"validation.row_share_{kind}"),
                "Actual": say("validation.actual"),
            },
            {total: say("validation.total")},
            footer_rows=1,
            bare=pd.concat({"Predicted": counts, "Row %": shares}, axis=1).iloc[:-1],
        )


def _labelled(counts: Floats, levels: pd.Index) -> pd.DataFrame:
    whole = counts.astype(np.int64) if np.all(counts == np.round(counts)) else counts
    return pd.DataFrame(whole, levels.rename("actual"), levels.rename("predicted"), copy=True)


def confusion_in(sample: Sample, classes: Classes, log_odds: Callable[[Sample], Floats], width: int) -> Confusion:
    """Classify the rows part by part, for work on `width` columns, and count them."""
    return sample.total(width, lambda part: Confusion.of(classes.observed(part), log_odds(part), part.weighting))
