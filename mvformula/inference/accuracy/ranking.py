"""Rank rows by the log-odds of one class: the area under the ROC curve, and how sure it is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from mvformula.arrays import Bools, Floats, Ints
from mvformula.design.weights import Weights
from mvformula.records import record

_ROUND_OFF, _NO_VARIANCE = 1e-10, 1e-26


@dataclass(frozen=True)
class Predictions:
    """What a classifier said of some rows. A row has an entry for each fold that held some of its cases.

    Attributes
    ----------
    log_odds : array
        Of each class, up to a constant of the entry.
    labels : Index
        Of the rows.
    rows : array or None
        The place of each entry's row among the labels, unless the entries are the rows.
    log_priors : array or None
        Of the fit that made each entry, unless they are all the same.
    groups : array or None
        The number of each entry's group, where rows are not independent.
    repeats : int
        How many entries each case is in.
    """

    actual: Ints
    log_odds: Floats
    weighting: Weights
    labels: pd.Index
    rows: Ints | None = None
    log_priors: Floats | None = None
    groups: Ints | None = None
    repeats: int = 1

    def scores(self, code: int) -> Floats:
        """Return the log-odds of one class against the rest, as if every fit had had the same priors."""
        with np.errstate(invalid="ignore"):
            scores, common = _against_rest(self.log_odds, code), 0.0
            if self.log_priors is not None:
                priors = _against_rest(self.log_priors, code)
                common = special.logit(np.average(special.expit(priors), weights=self.weighting.values))
                scores += common - priors
        # A fit that never met the class says nothing of it.
        scores[np.isnan(scores)] = common
        return scores


def _against_rest(log_odds: Floats, code: int) -> Floats:
    rest = log_odds[:, 1 - code] if log_odds.shape[1] == 2 else special.logsumexp(np.delete(log_odds, code, 1), 1)
    return np.asarray(log_odds[:, code] - rest)


@record
class Area:
    """The area under a ROC curve with its standard error, which has `df` degrees of freedom. DeLong's are infinite."""

    auc: float
    se: float
    df: float

    def limits(self, level: float = 0.95) -> tuple[float, float]:
        """Return the confidence limits: DeLong's, or where few units steer the area, those of its logit."""
        reach = float(special.stdtrit(self.df, (1 + level) / 2)) * self.se
        if np.isfinite(self.df):
            reach /= self.auc * (1 - self.auc)
            lower, upper = special.expit(special.logit(self.auc) + np.array([-reach, reach]))
        else:
            lower, upper = np.clip([self.auc - reach, self.auc + reach], 0, 1)
        return float(lower), float(upper)


@dataclass(frozen=True)
class Influence:
    """How far the cases of each entry, together, move an area. The other fields are those of the entries."""

    values: Floats
    is_positive: Bools
    weighting: Weights
    groups: Ints | None

    def by_row(self, rows: Ints, repeats: int) -> "Influence":
        """Join the entries of each row."""
        one = np.empty(rows.max() + 1, np.intp)
        one[rows] = np.arange(len(rows))
        sampling = None if self.weighting.sampling is None else self.weighting.sampling[one]
        weighting = Weights(np.bincount(rows, self.weighting.values) / repeats, sampling)
        groups = None if self.groups is None else self.groups[one]
        return Influence(np.asarray(np.bincount(rows, self.values), float), self.is_positive[one], weighting, groups)

    def less(self, other: Floats) -> "Influence":
        """Return the influence on a difference of two areas."""
        return replace(self, values=self.values - other)

    def variance(self) -> tuple[float, float]:
        """Return the variance and its degrees of freedom: DeLong's, linearised under weights, or Obuchowski's."""
        sides = (~self.is_positive, self.is_positive)
        weights, counts, shared = self.weighting.values, self.weighting.counts, 0.0
        if self.groups is not None:
            totals, held = (
                np.array([np.bincount(self.groups, each * side) for side in sides]) for each in (self.values, weights)
            )
            parts, sizes = (totals**2).sum(axis=1), np.count_nonzero(held, axis=1)
            steering = (held**2).sum(axis=1) ** 2 / (held**4).sum(axis=1)
            units = np.count_nonzero(held.any(axis=0))
            shared = 2 * totals[0] @ totals[1] * units / max(units - 1, 1)
        else:
            squares, squared = self.values**2 / counts, weights * self.weighting.per_case
            parts = np.array([squares @ side for side in sides])
            sizes = np.array([(weights @ side) ** 2 / (squared @ side) for side in sides])
            fourth = squared * self.weighting.per_case**2
            steering = np.array([(squared @ side) ** 2 / (fourth @ side) for side in sides])
        if sizes.min() <= 1 + 1e-9:
            return np.nan, np.nan
        parts = parts * sizes / (sizes - 1)
        variance = max(float(parts.sum() + shared), 0)
        if variance < _NO_VARIANCE or (self.groups is None and self.weighting.sampling is None):
            return variance * (variance >= _NO_VARIANCE), np.inf
        # Satterthwaite's, from the heavy units that steer each part. Groups that hold both classes count once.
        df = parts.sum() ** 2 / (parts**2 / np.maximum(steering - 1, 1)).sum()
        return variance, float(df if self.groups is None else min(df, units - 1))


@dataclass(frozen=True)
class Ranking:
    """The entries of some predictions in the order of their scores, with the class `code` set against the rest.

    Attributes
    ----------
    points : array
        The distinct scores, ascending. Those that are equal but for round-off are one.
    order, cells : array
        The entries by ascending score, and the place of each of those in `weights`, flattened.
    weights : array
        At each point: a row for the rest, and one for the class.
    """

    predictions: Predictions
    is_positive: Bools
    points: Floats
    order: Ints
    cells: Ints
    weights: Floats

    @classmethod
    def of(cls, predictions: Predictions, code: int) -> "Ranking":
        """Rank the entries."""
        scores, is_positive = predictions.scores(code), predictions.actual == code
        order = np.argsort(scores)
        scores, starts = scores.take(order), np.ones(len(scores), bool)
        with np.errstate(invalid="ignore"):
            starts[1:] = np.diff(scores) > _ROUND_OFF * np.clip(np.abs(scores[1:]), 1, 1e300)
        points, cells = scores[starts], starts.cumsum()
        cells += is_positive.take(order) * len(points) - 1
        weights = np.bincount(cells, predictions.weighting.values.take(order), 2 * len(points)).reshape(2, -1)
        return cls(predictions, is_positive, points, order, cells, np.asarray(weights, float))

    @property
    def has_both(self) -> bool:
        """Whether there are rows of the class, and others."""
        return bool(self.is_positive.any() and not self.is_positive.all())

    @cached_property
    def _placements(self) -> Floats:
        """At each point, the share of the other side that a row of either side is rightly ordered with."""
        shares = self.weights[::-1].cumsum(axis=1)
        totals = shares[:, -1:].copy()
        shares -= self.weights[::-1] / 2
        shares /= totals
        np.subtract(1, shares[0], out=shares[0])
        return shares

    @cached_property
    def auc(self) -> float:
        """The chance that a row of the class scores above another, with a tie as a half."""
        return float(np.clip((self.weights[1] * self._placements[1]).sum() / self.weights[1].sum(), 0, 1))

    def influence(self) -> Influence:
        """Return the influence of each entry."""
        found, moves = self.predictions, (self._placements - self.auc) / self.weights.sum(axis=1, keepdims=True)
        values = np.empty(len(self.order))
        values[self.order] = moves.take(self.cells)
        values *= found.weighting.values
        return Influence(values, self.is_positive, found.weighting, found.groups)

    def row_influence(self) -> Influence:
        """Return the influence of each row."""
        rows = self.predictions.rows
        return self.influence() if rows is None else self.influence().by_row(rows, self.predictions.repeats)

    def area(self) -> Area:
        """Find the area. However often the folds were dealt, each case counts once in its error."""
        if not self.has_both:
            return Area(np.nan, np.nan, np.nan)
        found, sizes = self.predictions, self.weights.sum(axis=1)
        if found.groups is None and found.weighting.sampling is None and found.repeats == 1 and sizes.min() >= 2:
            # DeLong's own case needs only the weight at each point, which takes half the time.
            gaps = self._placements - self.auc
            variance = (np.einsum("ij,ij,ij->i", gaps, gaps, self.weights) / (sizes * (sizes - 1))).sum()
            return Area(self.auc, float(np.sqrt(variance * (variance >= _NO_VARIANCE))), np.inf)
        variance, df = (self.influence() if found.repeats == 1 else self.row_influence()).variance()
        return Area(self.auc, float(np.sqrt(variance)), df)

    def curve(self) -> pd.DataFrame:
        """List the cuts half way between the scores, from calling no row positive to calling every one."""
        running = np.pad(self.weights[:, ::-1].cumsum(axis=1), [(0, 0), (1, 0)])
        false, true = running / running[:, -1:]
        above, below = self.points[:0:-1], self.points[-2::-1]
        with np.errstate(invalid="ignore"):
            # A pure leaf's score is infinite, so the cut goes beside its neighbour.
            cuts = np.nan_to_num((above + below) / 2, nan=0, posinf=np.inf, neginf=-np.inf)
            cuts = np.select([cuts == np.inf, cuts == -np.inf], [below + 1, above - 1], cuts)
        log_odds = np.concatenate([[np.inf], cuts, [-np.inf]])
        threshold = np.append(np.inf, special.expit(log_odds[1:]))
        columns = {"threshold": threshold, "sensitivity": true, "specificity": 1 - false, "log_odds": log_odds}
        return pd.DataFrame(columns)
