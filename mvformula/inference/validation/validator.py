"""The one cross-validation: refit without some rows, and predict those, for any solution that predicts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy import special

from mvformula.arrays import Floats, Foreign
from mvformula.caller import warn
from mvformula.data.source import Source
from mvformula.design.relearning import span_is_fixed
from mvformula.design.replay import Unseen
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.design.weights import Weights
from mvformula.errors import DataError, DataWarning, NotApplicableError, OptionError, listed
from mvformula.formula.terms import keys_of
from mvformula.inference.accuracy.confusion import Confusion, confusion_in
from mvformula.inference.capabilities import Classes, Numbers, Predicts
from mvformula.inference.validation.folds import Folds, Scheme, scheme_of
from mvformula.inference.validation.held_out import Fold, RegressionValidation, Validation, pool, rsquared_of
from mvformula.inference.validation.held_out_levels import level_weights, predict_unseen
from mvformula.locale import say
from mvformula.progress import progress


@runtime_checkable
class _WithPriors(Protocol):
    """Classes whose prior probabilities are an option. Those of any others are their shares of the rows."""

    priors: Floats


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
    closed_form : callable or None
        Predicts each fitted row as the fit without one case of it would, faster than refits do. It must be unmoved by
        a change of basis within a term.
    unseen : {"error", "missing"}
        What a level in other rows is, if the fit never saw it.
    prunes_by_folds : bool
        Whether the fit chooses its size by folds of single rows.
    groups : str or None
        The column whose rows the fit itself keeps together.
    """

    rows: Rows
    fitted: Predicts
    refit: Callable[[Rows], Predicts]
    closed_form: Callable[[Sample], Floats] | None = None
    unseen: Unseen = "error"
    prunes_by_folds: bool = False
    groups: str | None = None

    @property
    def shortcut(self) -> Callable[[Sample], Floats] | None:
        """The closed form, unless a transform that learned without the row would change the prediction.

        Partitions have no refits, so there it stands in any case, with the transforms of all the rows.
        """
        return self.closed_form if self.rows.are_partitioned or span_is_fixed(self.rows.design.formula) else None

    @property
    def _classes(self) -> Classes | None:
        return outcome if isinstance(outcome := self.fitted.outcome, Classes) else None

    @property
    def has_other_priors(self) -> bool:
        """Whether the fit classifies by priors that are more than a point from the classes' shares of the rows."""
        outcome, sample = self._classes, self.rows.sample
        if outcome is None or not isinstance(outcome, _WithPriors):
            return False
        return not np.allclose(outcome.priors, sample.counts(outcome.key) / sample.total_weight, atol=0.01)

    def run(
        self, folds: Foreign, seed: int | None, holdout: Foreign = None, groups: Foreign = None, repeats: int = 1
    ) -> Validation | RegressionValidation:
        """Hold out each fold; or else a share of the rows, marked rows, or other rows."""
        if holdout is None:
            scheme = self.deal(folds, seed, groups, repeats)
        elif repeats != 1:
            raise OptionError("repeats is for a count of folds, and not for holdout. Give folds=5 in its place.")
        elif np.ndim(holdout) == 2 or isinstance(holdout, dict) or hasattr(holdout, "columns"):
            if groups is not None:
                raise OptionError("groups keeps the fitted rows together, and none of those is held out. Leave it out.")
            return self._on_other_rows(holdout)
        else:
            scheme = Scheme.of_holdout(self.rows, self._classes, holdout, seed, self._together(groups))
        if self._classes and self.shortcut and not scheme.deal and self.rows.are_partitioned:
            return self._on_partitions(self._classes)
        return self.pooled(scheme, self.folds(scheme))

    def warn_of_leaks(self, groups: Foreign) -> None:
        """Warn of the predictors that were computed from all the rows, in a way that no fold can repeat.

        Also warn of a fit whose own folds part the `groups`.
        """
        if groups is not None and self.prunes_by_folds:
            warn(
                "The tree is pruned by folds that part the groups, so it may be too large. These figures are honest "
                "for that tree. To choose its size by groups, pass groups= to tree() too.",
                DataWarning,
            )
        formula = self.rows.design.formula
        expressions = (formula.variables[key].expression for key in keys_of(formula.right))
        if labels := [each.label for each in expressions if each and not each.is_row_wise]:
            warn(
                f"{listed(labels)} depends on more than its own row, so it has seen the held-out rows, and the result "
                "may be optimistic. Use center(), scale() or fixed numbers in it.",
                DataWarning,
            )
        if self.rows.are_partitioned and not span_is_fixed(formula):
            warn(
                "On a Dask frame the formula's transforms keep what they learned from all the rows, so the result may "
                "be slightly optimistic. In memory they learn again without each row.",
                DataWarning,
            )

    def _on_other_rows(self, table: Foreign) -> Validation | RegressionValidation:
        design, fitted, outcome = self.rows.design, self.fitted, self.fitted.outcome
        new = design.replay(table, [*outcome.keys, *fitted.keys], self.unseen, weighted=True)
        if not len(new):
            raise DataError("holdout has no complete row.")
        lost = design.weights is not None and not Source.of(table).find(design.weights)
        name = say("validation.other_rows_unweighted" if lost else "validation.other_rows")
        return pool(design.glossary, name, new, outcome, [self._whole(new, fitted.predict(new))], by_one_fit=True)

    def deal(
        self, folds: Foreign, seed: int | None, groups: Foreign = None, repeats: int = 1, others: Sequence[Rows] = ()
    ) -> Scheme:
        """Settle the folds, which the validator of any fit of the same rows can take."""
        return Scheme.of(self.rows, self._classes, folds, seed, self._together(groups), repeats, others)

    def _together(self, groups: Foreign) -> Foreign:
        return self.groups if groups is None else groups

    def folds(self, scheme: Scheme) -> Iterator[Fold]:
        """Predict each fold in turn. Rows that are left out one by one come back together."""
        sample = self.rows.sample
        if not scheme.deal:
            yield self._whole(sample, self.shortcut(sample)) if self.shortcut else self._without_each_row(sample)
            return
        for number, held in enumerate(progress(scheme.deal(), "Folds", scheme.count * scheme.repeats)):
            fold = self.fold(held, scheme.describe(number))
            groups = None if scheme.groups is None else scheme.groups[fold.places]
            yield fold._replace(repeat=number // scheme.count, groups=groups)

    def pooled(self, scheme: Scheme, folds: Iterable[Fold]) -> Validation | RegressionValidation:
        """Score the folds together."""
        by_one_fit = scheme.deal is not None and scheme.count == 1
        return pool(self.rows.design.glossary, scheme.name, self.rows.sample, self.fitted.outcome, folds, by_one_fit)

    def scores(self, scheme: Scheme, folds: Iterable[Fold]) -> Scores:
        """Score each fold; or each row, if they were left out one by one."""
        parts = [
            (fold.weights.sum(keepdims=True), np.average(fold.losses, 0, fold.weights, keepdims=True))
            if scheme.deal
            else (fold.weights, fold.losses)
            for fold in folds
        ]
        sizes, losses = map(np.concatenate, zip(*parts, strict=True))
        sample, outcome = self.rows.sample, self.fitted.outcome
        fit = 1 - losses if isinstance(outcome, Classes) else rsquared_of(losses, outcome, sample, sample.weights)
        return Scores(sizes, losses.mean(axis=1), fit.mean(axis=1))

    def _whole(self, sample: Sample, predicted: Floats) -> Fold:
        """Make one fold of rows that are all predicted with the fit's own priors."""
        outcome = self.fitted.outcome
        priors = _log_priors(outcome, None)
        # Stored by column, each row's largest value and sum are found several times faster.
        return Fold(
            slice(0, len(sample)), sample.weighting, outcome.observed(sample), np.asfortranarray(predicted), priors
        )

    def _without_each_row(self, sample: Sample) -> Fold:
        units, places = sample.weighting.units, np.arange(len(sample))
        labels = enumerate(progress(sample.index, "Leaving one out"))
        folds = [self.fold(units * (places == row), f"row '{label}'") for row, label in labels]
        whole = self._whole(sample, np.vstack([fold.predicted for fold in folds]))
        if not self._classes:
            return whole
        own = np.vstack([fold.log_priors for fold in folds if fold.log_priors is not None])
        if whole.log_priors is None:
            return whole._replace(log_priors=own)
        # Priors are held, as in the closed form: those of the other rows would always lean against the row's class.
        return whole._replace(predicted=whole.predicted + (whole.log_priors - own))

    def fold(self, held: Floats, what: str = "one of the folds") -> Fold:
        """Refit without some of each row's weight, and predict those rows."""
        places = np.flatnonzero(held)
        try:
            rest, part = self.rows.without(held)
            refit = self.refit(rest)
        except DataError as error:
            raise DataError(f"The model cannot be refitted without {what}. {error}") from error
        if isinstance(outcome := refit.outcome, Numbers) and not outcome.names.equals(self.fitted.outcome.names):
            raise NotApplicableError(f"A response is constant or redundant without {what}. Leave it out.")
        weighting, observed = Weights(held[places], part.weighting.sampling), self.fitted.outcome.observed(part)
        # A fit that takes gaps in a variable, as a tree does, has its own rule for a level that it never saw.
        seen = level_weights(rest.sample, (key for key in refit.keys if key not in rest.design.optional))
        return Fold(places, weighting, observed, predict_unseen(refit, part, seen), _log_priors(outcome, rest.sample))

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


def _log_priors(outcome: Numbers | Classes, sample: Sample | None) -> Floats | None:
    """Return the log of the priors that a fit was given; or else of the classes' shares of its rows, if known."""
    if isinstance(outcome, _WithPriors):
        return np.log(outcome.priors)
    if sample is None or not isinstance(outcome, Classes):
        return None
    shares = (
        np.bincount(outcome.observed(sample).astype(np.intp), sample.weights, len(outcome.levels)) / sample.total_weight
    )
    return np.log(np.maximum(shares, np.finfo(float).tiny))
