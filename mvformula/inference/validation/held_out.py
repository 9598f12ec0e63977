"""What a cross-validation returns: the predictions of the rows that fits did not see, pooled over the folds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd
from scipy import special

from mvformula.arrays import Array, Floats, Foreign, Ints, Label, Places
from mvformula.design.sample import Sample
from mvformula.design.weights import Weights
from mvformula.inference.accuracy.confusion import Confusion, most_probable
from mvformula.inference.accuracy.judged import Judged
from mvformula.inference.accuracy.measures import Trial
from mvformula.inference.accuracy.ranking import Area, Predictions, Ranking
from mvformula.inference.capabilities import Classes, Numbers
from mvformula.locale import Wording, english, say
from mvformula.locale.names import Glossary
from mvformula.output.cells import Kind
from mvformula.output.printed import prose
from mvformula.output.summary import Printable, Summary, SummaryOptions
from mvformula.output.table import Table
from mvformula.records import record


@dataclass(frozen=True, repr=False, eq=False)
class _HeldOut(Printable):
    _scheme: Wording
    _glossary: Glossary

    @property
    def scheme(self) -> str:
        """How the rows were held out."""
        return english(self._scheme)

    def _sentences(self) -> list[Wording]:
        raise NotImplementedError

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the held-out results in APA-style sentences. The parameters are those of `Results.report`."""
        return prose(self._sentences(), self._glossary, labels, lang)


@dataclass(frozen=True, repr=False, eq=False)
class Validation(_HeldOut, Judged):
    """How well rows are classified by a fit that did not see them.

    Attributes
    ----------
    proba : DataFrame
        Each held-out row's posterior probabilities.
    """

    _classified: Confusion
    _levels: pd.Index
    proba: pd.DataFrame
    _predicted: Predictions | None = None
    _is_pooled: bool = True

    def _trial(self) -> Trial:
        found = self._predicted
        is_grouped, repeats = (found.groups is not None, found.repeats) if found else (False, 1)
        return Trial(
            self._levels, self._glossary, self._scheme, self._is_pooled, is_grouped=is_grouped, repeats=repeats
        )

    def _counts(self) -> Confusion:
        return self._classified

    def _predictions(self) -> Predictions | None:
        return self._predicted

    def _area(self) -> Area | None:
        return Ranking.of(self._predicted, 1).area() if self._predicted and len(self._levels) == 2 else None

    @property
    def confusion(self) -> pd.DataFrame:
        """Weighted counts, with actual groups down and predicted ones across."""
        return self._classified.weighted(self._levels)

    @property
    def confusion_counts(self) -> pd.DataFrame:
        """`confusion` without sampling weights: the respondents in each cell."""
        return self._classified.counted(self._levels)

    @property
    def hit_rate(self) -> float:
        """The weighted share of held-out rows that are classified correctly."""
        return self._classified.hit_rate

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the confusion table with its hit rate, and the accuracy."""
        accuracy = self._accuracy()
        tables = {
            "confusion": lambda: self._classified.table(self._scheme, self._levels),
            "accuracy": lambda: accuracy.short_table(self._area()) if len(self._levels) == 2 else accuracy.table(),
        }
        return Summary("", (), tables, glossary=self._glossary, **options)

    def _sentences(self) -> list[Wording]:
        rate = say("accuracy.hit_rate_reported", rate=self.hit_rate, scheme=self._scheme)
        return [rate, *self._accuracy().report(self._area())]


@dataclass(frozen=True, repr=False, eq=False)
class RegressionValidation(_HeldOut):
    """The held-out error of numeric responses.

    Attributes
    ----------
    predicted : Series or DataFrame
        Each row's held-out prediction.
    mse, rsquared : float
        The mean squared error, and one less its ratio to the response's variance; averaged over the responses.
    """

    predicted: pd.Series | pd.DataFrame
    mse: float
    rsquared: float

    @property
    def rmse(self) -> float:
        """The root mean squared error."""
        return float(np.sqrt(self.mse))

    def _sentences(self) -> list[Wording]:
        return [say("accuracy.error_reported", scheme=self._scheme, rmse=self.rmse, rsquared=self.rsquared)]

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the error as a table."""
        frame = pd.DataFrame({"rmse": self.rmse, "rsquared": self.rsquared}, ["scheme"])
        headings = {"rmse": say("validation.rmse"), "rsquared": say("symbols.rsquared"), None: say("validation.scheme")}
        names = list(pd.DataFrame(self.predicted).columns)
        kinds: dict[str, Kind] = {"rmse": "estimate", "rsquared": "bounded"}
        notes = [say("validation.responses", count=len(names), names=names)]
        table = Table(say("validation.title"), frame, kinds, notes, headings, {"scheme": self._scheme})
        return Summary("", (), {"validation": table}, glossary=self._glossary, **options)


class Fold(NamedTuple):
    """The `places` of some rows, the weight that they count with, their outcome, and what a fit without them says.

    Attributes
    ----------
    log_priors : array or None
        For classes, the log of the priors of that fit, up to a constant: one row for all, or one for each row.
    repeat : int
        Which dealing of the folds it belongs to. Each dealing holds out every case once.
    groups : array or None
        For rows that were kept together, the number of each row's group.
    """

    places: Places
    weighting: Weights
    observed: Array
    predicted: Floats
    log_priors: Floats | None = None
    repeat: int = 0
    groups: Ints | None = None

    @property
    def weights(self) -> Floats:
        """The weight of each row."""
        return self.weighting.values

    @property
    def losses(self) -> Floats:
        """Each row's squared error in each response; or one column, of whether it is misclassified."""
        if self.observed.ndim == 1:
            return np.asarray(most_probable(self.predicted) != self.observed, float)[:, None]
        return np.asarray((self.predicted - self.observed) ** 2)

    @property
    def confusion(self) -> Confusion:
        """The rows, by actual and predicted class."""
        return Confusion.of(self.observed, self.predicted, self.weighting)


def rsquared_of(errors: Floats, outcome: Numbers, sample: Sample, weights: Floats) -> Floats:
    """Set mean squared errors against the variance of each response."""
    observed = outcome.observed(sample)
    variances = outcome.baselines(weights @ (observed - np.average(observed, 0, weights)) ** 2 / weights.sum())
    return np.asarray(1 - errors / np.where(variances > 0, variances, np.nan))


def predictions_in(folds: Sequence[Fold], labels: pd.Index) -> Predictions:
    """Join the folds of some labelled rows, of which those in no fold are left out."""

    def joined(parts: Iterable[Foreign]) -> Foreign:
        arrays = list(parts)
        return arrays[0] if len(arrays) == 1 or arrays[0] is None else np.concatenate(arrays)

    rows = None
    if len(folds) > 1 or len(folds[0].observed) < len(labels) or not isinstance(folds[0].places, slice):
        rows = joined(np.r_[fold.places] for fold in folds)
        is_held = np.bincount(rows, minlength=len(labels)) > 0
        rows, labels = (is_held.cumsum() - 1)[rows], labels[is_held]
    priors = None
    if any(fold.log_priors is not None and (len(folds) > 1 or fold.log_priors.ndim > 1) for fold in folds):
        priors = joined(np.broadcast_to(np.asarray(fold.log_priors), fold.predicted.shape) for fold in folds)
    return Predictions(
        joined(fold.observed for fold in folds),
        joined(fold.predicted for fold in folds),
        Weights(joined(fold.weights for fold in folds), joined(fold.weighting.sampling for fold in folds)),
        labels,
        rows,
        priors,
        joined(fold.groups for fold in folds),
        1 + max(fold.repeat for fold in folds),
    )


@record
class TwoGroups:
    """What a summary keeps of the held-out rows of two groups."""

    classified: Confusion
    area: Area

    @classmethod
    def of(cls, folds: Sequence[Fold], labels: pd.Index) -> "TwoGroups":
        """Count and rank the rows of some folds."""
        return cls(reduce(add, (fold.confusion for fold in folds)), Ranking.of(predictions_in(folds, labels), 1).area())


def pool(
    glossary: Glossary,
    scheme: Wording,
    sample: Sample,
    outcome: Numbers | Classes,
    folds: Iterable[Fold],
    by_one_fit: bool,
) -> Validation | RegressionValidation:
    """Score the folds together. A row whose cases fell in several folds gets their mean prediction."""
    classifies, totals = isinstance(outcome, Classes), list[Foreign]()
    folds, labels = list(folds), sample.index
    counted, pooled = np.zeros(len(sample)), np.zeros((len(sample), len(outcome.names)))
    for fold in folds:
        totals.append(fold.confusion if classifies else fold.weights @ fold.losses)
        at, values = fold.places, special.softmax(fold.predicted, axis=1) if classifies else fold.predicted
        if (earlier := counted[at]).any():
            values = values + (pooled[at] - values) * (earlier / (earlier + fold.weights))[:, None]
        pooled[at], counted[at] = values, earlier + fold.weights
    if not counted.all():
        places = np.flatnonzero(counted)
        sample, pooled, counted = sample.take(places), pooled[places], counted[places]
    frame, total = sample.frame(pooled, outcome.names), reduce(add, totals)
    if isinstance(outcome, Classes):
        found = predictions_in(folds, labels)
        return Validation(scheme, glossary, total / found.repeats, outcome.levels, frame, found, not by_one_fit)
    errors = total / counted.sum()
    rsquared = float(rsquared_of(errors, outcome, sample, counted).mean())
    return RegressionValidation(
        scheme, glossary, frame.iloc[:, 0] if len(errors) == 1 else frame, errors.mean(), rsquared
    )
