"""The one cross-validation: refit without some rows, and predict those, for any solution that predicts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import special

from mvformula.arrays import Floats, Foreign, Ints
from mvformula.data.source import Source
from mvformula.design.replay import Unseen
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.design.weights import Weights
from mvformula.errors import DataError, NotApplicableError, OptionError
from mvformula.inference.capabilities import Classes, Numbers, Predicts
from mvformula.inference.confusion import Confusion, confusion_in
from mvformula.inference.held_out import Fold, RegressionValidation, Validation, pool, rsquared_of
from mvformula.locale import Wording, say
from mvformula.progress import progress

Folds: TypeAlias = int | Literal["loo"]
Dealt: TypeAlias = Iterable[Floats] | Literal["loo"]
"""For each fold, the weight that each row has in it; or each row in turn."""


def scheme_of(folds: Folds) -> Wording:
    """Name a way to hold rows out."""
    return say("validation.leave_one_out") if folds == "loo" else say("validation.folds", folds=folds)


class Scores(NamedTuple):
    """The weight of each fold, its mean loss, and its `fit`: the hit rate, or R² against the variance of all rows."""

    sizes: Floats
    losses: Floats
    fit: Floats


@dataclass(frozen=True)
class Validator:
    """Validates one fit.

    Attributes
    ----------
    refit : callable
        Solves again, on fewer rows.
    shortcut : callable or None
        Predicts each fitted row as the fit without one case of it would, faster than refits do.
    unseen : {"error", "missing"}
        What a level in other rows is, if the fit never saw it.
    """

    rows: Rows
    fitted: Predicts
    refit: Callable[[Rows], Predicts]
    shortcut: Callable[[Sample], Floats] | None = None
    unseen: Unseen = "error"

    def run(self, folds: Folds, seed: int | None, holdout: Foreign = None) -> Validation | RegressionValidation:
        """Hold out each fold; or else a share of the rows, marked rows, or other rows."""
        fitted, outcome = self.fitted, self.fitted.outcome
        pooled = partial(pool, self.rows.design.glossary)
        if holdout is None and folds == "loo" and isinstance(outcome, Classes) and self.rows.are_partitioned:
            return self._on_partitions(outcome)
        if np.ndim(holdout) == 2 or isinstance(holdout, dict) or hasattr(holdout, "columns"):
            new = self.rows.design.replay(holdout, [*outcome.keys, *fitted.keys], self.unseen, weighted=True)
            if not len(new):
                raise DataError("holdout has no complete row.")
            weights = self.rows.design.weights
            lost = weights is not None and not Source.of(holdout).find(weights)
            return pooled(
                say("validation.other_rows_unweighted" if lost else "validation.other_rows"),
                new,
                outcome,
                [self._whole(new, fitted.predict)],
            )
        sample = self.rows.sample
        if holdout is None:
            return pooled(scheme_of(folds), sample, outcome, self.folds(self.deal(folds, seed)))
        if np.ndim(holdout) == 0:
            held = sample.weighting.hold_out(holdout, seed, self.strata(sample))
            return pooled(say("validation.share", share=holdout), sample, outcome, [self.fold(held)])
        marks = np.asarray(holdout)
        if marks.dtype != bool or len(marks) != len(sample.table_index) or marks[sample.rows].std() == 0:
            raise OptionError("A holdout mask needs True or False for each row of the data, and some of each.")
        return pooled(say("validation.marked"), sample, outcome, [self.fold(sample.weights * marks[sample.rows])])

    def strata(self, sample: Sample) -> Ints | None:
        """Return each row's class, where there are classes."""
        return outcome.observed(sample) if isinstance(outcome := self.fitted.outcome, Classes) else None

    def deal(self, folds: Folds, seed: int | None) -> Dealt:
        """Deal the rows into folds, which the validator of any fit of the same rows can take, once."""
        if folds == "loo":
            return folds
        sample = self.rows.sample
        return progress(sample.weighting.folds(folds, seed, self.strata(sample)), "Folds", folds)

    def folds(self, dealt: Dealt) -> Iterator[Fold]:
        """Predict each fold in turn. Rows that are left out one by one come back together."""
        if dealt == "loo":
            yield self._whole(self.rows.sample, self.shortcut or self._without_each_row)
        else:
            yield from map(self.fold, dealt)

    def scores(self, dealt: Dealt) -> Scores:
        """Score each fold; or with "loo", each row."""
        parts = [
            (fold.weights, fold.losses)
            if dealt == "loo"
            else (fold.weights.sum(keepdims=True), np.average(fold.losses, 0, fold.weights, keepdims=True))
            for fold in self.folds(dealt)
        ]
        sizes, losses = map(np.concatenate, zip(*parts, strict=True))
        sample, outcome = self.rows.sample, self.fitted.outcome
        fit = 1 - losses if isinstance(outcome, Classes) else rsquared_of(losses, outcome, sample, sample.weights)
        return Scores(sizes, losses.mean(axis=1), fit.mean(axis=1))

    def _whole(self, sample: Sample, predict: Callable[[Sample], Floats]) -> Fold:
        # Stored by column, each row's largest value and sum are found several times faster.
        predicted = np.asfortranarray(predict(sample))
        return Fold(slice(0, len(sample)), sample.weighting, self.fitted.outcome.observed(sample), predicted)

    def _without_each_row(self, sample: Sample) -> Floats:
        units, places = sample.weighting.units, np.arange(len(sample))
        labels = enumerate(progress(sample.index, "Leaving one out"))
        return np.vstack([self.fold(units * (places == row), f"row '{label}'").predicted for row, label in labels])

    def fold(self, held: Floats, what: str = "one of the folds") -> Fold:
        """Refit without some of each row's weight, and predict those rows."""
        sample, places = self.rows.sample, np.flatnonzero(held)
        try:
            refit = self.refit(self.rows.on(sample.reweighted(sample.weights - held)))
        except DataError as error:
            raise DataError(f"The model cannot be refitted without {what}. {error}") from error
        if isinstance(outcome := refit.outcome, Numbers) and not outcome.names.equals(self.fitted.outcome.names):
            raise NotApplicableError(f"A response is constant or redundant without {what}. Leave it out.")
        part = sample.take(places)
        weighting = Weights(held[places], part.weighting.sampling)
        return Fold(places, weighting, self.fitted.outcome.observed(part), refit.predict(part))

    def confusion(self, folds: Folds, seed: int | None) -> Confusion:
        """Count the held-out classes, without keeping each row's posteriors."""
        outcome, sample = self.fitted.outcome, self.rows.sample
        assert isinstance(outcome, Classes)
        if folds == "loo" and self.shortcut:
            return confusion_in(sample, outcome, self.shortcut, len(self.fitted.keys) + len(outcome.levels))
        return reduce(add, (fold.confusion for fold in self.folds(self.deal(folds, seed))))

    def _on_partitions(self, outcome: Classes) -> Validation:
        confusion, shortcut = self.confusion("loo", None), self.shortcut
        assert shortcut
        proba = self.rows.sample.frame_of(lambda rows: special.softmax(shortcut(rows), axis=1), outcome.names)
        return Validation(scheme_of("loo"), self.rows.design.glossary, confusion, outcome.levels, proba)
