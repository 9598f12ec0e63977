"""The discriminant models."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Self, TypeVar

import numpy as np
import patsy

from mvformula.analyses.discriminant.groups import Grouping, check_groups, classes_of, prior_odds
from mvformula.analyses.discriminant.lda import LDAResults
from mvformula.analyses.discriminant.linear import LDASolution
from mvformula.analyses.discriminant.options import STEPWISE_OPTIONS, ClassifierOptions, LDAOptions
from mvformula.analyses.discriminant.printout import LDAPrintout, QDAPrintout
from mvformula.analyses.discriminant.qda import QDAResults
from mvformula.analyses.discriminant.quadratic import QDASolution, fit_quadratic
from mvformula.analyses.discriminant.solution import DiscriminantSolution
from mvformula.analyses.discriminant.solver import fit_linear, fit_shrunk, fit_stepwise
from mvformula.analyses.discriminant.stepwise import StepwiseSelector
from mvformula.arrays import Array, Floats, Foreign
from mvformula.data.source import Source
from mvformula.design.coding import Coding
from mvformula.design.reading import Roles
from mvformula.design.refusals import check_square
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import DataError, OptionError, listed
from mvformula.formula.terms import Formula, Term, keys_of, parse
from mvformula.framework.model import Model, R, short_form
from mvformula.inference.capabilities import Classes, Quantity
from mvformula.inference.validation.held_out_levels import level_weights, predict_unseen
from mvformula.numerics.moments import Moments
from mvformula.progress import progress

S = TypeVar("S", bound=DiscriminantSolution)

_MOST_CANDIDATES = 5_000


class Classifier(ClassifierOptions, Model[S, R]):
    """A model with a grouping on the left. A subclass owes `_solve`."""

    example = "group ~ a + b"

    def roles(self, formula: Formula) -> Roles:
        """Read the left side as groups, even if it is numbers."""
        return Roles(factors=keys_of(formula.left))

    def check_data(self, rows: Rows) -> None:
        """Refuse bad groups or priors."""
        check_groups(self._classes.levels, rows)
        prior_odds(self.priors, self._classes.levels)

    @cached_property
    def _classes(self) -> Classes:
        return classes_of(self.design)

    @cached_property
    def _odds(self) -> Floats | None:
        return prior_odds(self.priors, self._classes.levels)

    @cached_property
    def left(self) -> Coding:
        """A dummy for each group but the first."""
        return self.design.code(self.design.formula.left, patsy.Treatment)

    def solve(self, rows: Rows) -> S:
        """Count the groups, and fit the rule."""
        key, levels = self._classes.key, self._classes.levels
        sums = rows.sample.counts(key, powers=3)
        odds = sums[1] if self._odds is None else self._odds
        return self._solve(rows, Grouping(key, levels, self.left, sums, odds / odds.sum()), strict=True)

    def refit(self, rows: Rows, fitted: S) -> S:
        """Fit without a fold. Proportional priors are those of the other rows."""
        groups = fitted.outcome.recounted(rows)
        if self._odds is None:
            groups = replace(groups, priors=np.maximum(groups.weights / groups.weights.sum(), np.finfo(float).tiny))
        return self._solve(rows, groups, strict=False)

    def _solve(self, rows: Rows, groups: Grouping, strict: bool) -> S:
        raise NotImplementedError

    def leave_one_out(self, fitted: S) -> Callable[[Sample], Floats] | None:
        """Return the closed form."""
        if isinstance(fitted, LDASolution) and self.rows.in_memory:
            return partial(self._held_out, fitted)
        return fitted.predict_held_out

    def _held_out(self, fitted: LDASolution, sample: Sample) -> Floats:
        """Use the closed form, but for the rows that are the only case of a level."""
        predicted, is_alone = fitted.predict_held_out(sample), np.zeros(len(sample), bool)
        for key, weights in self._level_weights.items():
            is_alone |= weights[sample.values(key)] <= sample.weighting.units
        if is_alone.any():
            solve = partial(fit_linear, coding=fitted.coding, strict=False)
            alone = sample.take(np.flatnonzero(is_alone))
            # If nothing else varies there is no refit, and the closed form gives the priors.
            with suppress(DataError):
                predicted[is_alone] = self._without_each(fitted.moments, fitted.outcome, fitted.coding, solve, alone)
        return predicted

    @cached_property
    def _level_weights(self) -> dict[str, Floats]:
        return level_weights(self.rows.sample, self.right.keys)

    def _without_each(
        self,
        moments: Moments,
        groups: Grouping,
        right: Coding,
        solve: Callable[[Moments, Grouping], LDASolution],
        sample: Sample,
    ) -> Floats:
        """Predict each row by a refit of the moments without one case of it, which needs no new pass over the rows."""
        coding, codes, predicted = self.left + right, groups.observed(sample), []
        for place in progress(range(len(sample)), "Leaving one out"):
            row = sample.take(slice(place, place + 1))
            unit, per_case = row.weighting.units[0], float(np.max(row.weighting.per_case))
            refit = solve(moments.without(row.matrix(coding)[0], unit), groups.without(codes[place], unit, per_case))
            seen = {key: weights - row.counts(key).clip(max=unit) for key, weights in self._level_weights.items()}
            predicted.append(predict_unseen(refit, row, seen))
        return np.vstack(predicted)

    @property
    def endog(self) -> Array:
        """The group of each row in use."""
        return self._classes.levels.take(self._classes.observed(self.rows.sample)).to_numpy()

    @property
    def endog_names(self) -> list[str]:
        """The name of the grouping."""
        return [str(self._classes.levels.name)]


class LDA(LDAOptions, Classifier[LDASolution, LDAResults]):
    """Linear discriminant analysis: the combinations of predictors that best separate known groups.

    Parameters
    ----------
    formula : str
        The grouping on the left, even if it is coded with numbers, as in `"group ~ height + C(region)"`.
    {common}
    priors : {"equal", "proportional"}, mapping or list
        Equal as in SPSS and SAS, proportional as in R's MASS, or a value for each group. They move the
        classification only, never the canonical functions.
    stepwise : bool
        Select whole terms by Wilks' lambda.
    f_enter, f_remove, p_enter, p_remove : float, optional
        Its thresholds: on F (3.84 and 2.71), or on p (0.05 and 0.10) if either of those is given.
    force : str or list of str, optional
        Terms that enter first and never leave, as in `"age + C(sex)"`.
    tolerance : float, optional
        The least share of a column's within-group variance that must be its own for it to enter (0.001).
    shrinkage : float or "auto", optional
        From 0 to 1: how far the pooled correlations are shrunk toward the identity; `"auto"` is Ledoit and Wolf's
        amount. It allows more predictors than rows; the classical tests then give way to `permutation_test`.

    Returns
    -------
    LDAResults
        From `lda(...)` or `LDA(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.lda("species ~ .", mv.datasets.load("iris"))
    >>> res.hit_rate
    0.98
    """

    name = "lda"
    results = LDAResults
    printout = LDAPrintout

    def check_data(self, rows: Rows) -> None:
        """Refuse too many candidates too, and read `force` while the caller's variables are in reach."""
        super().check_data(rows)
        if self.stepwise:
            check_square(self._selector.coding, _MOST_CANDIDATES)

    @cached_property
    def _selector(self) -> StepwiseSelector:
        return StepwiseSelector.of(self.right, self.design.formula.right, self._forced_terms(), self)

    def changed(self, formula: str | None = None, **options: Foreign) -> Self:
        """Return a model with another formula or other options; ending selection drops its options."""
        dropped = dict.fromkeys(STEPWISE_OPTIONS) if options.get("stepwise") is False else {}
        return super().changed(formula, **dropped | options)

    def _forced_terms(self) -> list[Term]:
        """Return the terms of `force`, with those that they contain."""
        formula = self.design.formula
        by_label = {formula.label(term): term for term in formula.right}
        bare = {
            ":".join(name for key in term for name in formula.variables[key].inputs): term for term in formula.right
        }
        asked, by_label = [], bare | by_label
        texts = self.force if isinstance(self.force, list | tuple) else [] if self.force is None else [self.force]
        for text in map(str, texts):
            asked += [by_label[text]] if text in by_label else parse(text, Source.of(self.rows.source)).right
        if absent := [":".join(term) for term in asked if set(term) not in map(set, formula.right)]:
            raise OptionError(f"force names {listed(absent)}, which is not a term of the formula: {listed(by_label)}.")
        return [term for term in formula.right if any(set(term) <= set(other) for other in asked)]

    def _solve(self, rows: Rows, groups: Grouping, strict: bool) -> LDASolution:
        if self.stepwise:
            return fit_stepwise(self._candidate_moments(rows), groups, self._selector, strict)
        moments = rows.moments(self.left + self.right, tested=strict)
        if self.shrinkage:
            return fit_shrunk(moments, groups, self.right, strict, self.shrinkage, rows.sample)
        return fit_linear(moments, groups, self.right, strict)

    def _candidate_moments(self, rows: Rows) -> Moments:
        """Selection tests also where the candidates outnumber the rows. It keeps the moments of a few only."""
        return rows.moments_by(self.left + self.right, (), tested=True)[()]

    def resample(self, rows: Rows, fitted: LDASolution) -> dict[Quantity, Floats]:
        """Return the estimates on a resample, which counts also if no term is selected in it."""
        return self._solve(rows, fitted.outcome.recounted(rows), strict=not self.stepwise).estimates()

    def leave_one_out(self, fitted: LDASolution) -> Callable[[Sample], Floats] | None:
        """Return the closed form; or for selection, refits that need no new pass over the rows."""
        if self.stepwise:
            return partial(self._select_without_each, fitted.outcome) if self.rows.in_memory else None
        return None if self.shrinkage else super().leave_one_out(fitted)

    def _select_without_each(self, groups: Grouping, sample: Sample) -> Floats:
        def select(moments: Moments, others: Grouping) -> LDASolution:
            return fit_stepwise(moments, others, self._selector, False)

        return self._without_each(self._candidate_moments(self.rows), groups, self.right, select, sample)


class QDA(Classifier[QDASolution, QDAResults]):
    """Quadratic discriminant analysis: classification in which each group has its own covariance matrix.

    Parameters
    ----------
    formula : str
        The grouping on the left, as in `"group ~ a + b"`.
    {common}
    priors : {"equal", "proportional"}, mapping or list
        As for `lda`.

    Returns
    -------
    QDAResults
        From `qda(...)` or `QDA(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> mv.qda("species ~ .", mv.datasets.load("iris")).hit_rate
    0.98
    """

    name = "qda"
    results = QDAResults
    printout = QDAPrintout

    def _solve(self, rows: Rows, groups: Grouping, strict: bool) -> QDASolution:
        return fit_quadratic(rows, groups, self.right)


lda = short_form(LDA)
qda = short_form(QDA)
