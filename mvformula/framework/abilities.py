"""The methods that a Results gains from its solution's capabilities."""

from typing import ClassVar, TypeVar

import numpy as np
import pandas as pd
from scipy import special

from mvformula.arrays import Floats, Foreign, Ints
from mvformula.caller import uses_caller
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, OptionError
from mvformula.framework.findings import finding
from mvformula.framework.results import Asked, Results
from mvformula.inference.accuracy.confusion import Confusion, confusion_in, most_probable
from mvformula.inference.accuracy.judged import Judged
from mvformula.inference.accuracy.measures import Trial
from mvformula.inference.accuracy.ranking import Predictions
from mvformula.inference.capabilities import Classes, Numbers, Predicts, Transforms
from mvformula.inference.validation.folds import Folds
from mvformula.inference.validation.held_out import RegressionValidation, Validation
from mvformula.inference.validation.validator import Validator

Transformer = TypeVar("Transformer", bound=Transforms, covariant=True)
Predictor = TypeVar("Predictor", bound=Predicts, covariant=True)


class Transforming(Results[Asked, Transformer]):
    """Results that place rows on some dimensions."""

    @property
    def scores(self) -> pd.DataFrame:
        """The scores of the fitted rows."""
        return self.transform()

    def transform(self, new: Foreign = None) -> pd.DataFrame:
        """Compute scores.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete new row gives NaN.

        Returns
        -------
        DataFrame
        """
        return self._read(new).frame_of(self.solution.scores, self.solution.dimensions)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        return [sample.frame(self.solution.scores(sample), self.solution.dimensions), *super()._per_row(sample)]


class Predicting(Results[Asked, Predictor]):
    """Results that predict numbers or classes, and so can be validated."""

    default_folds: ClassVar[Folds] = 10

    def predict(self, new: Foreign = None) -> pd.Series | pd.DataFrame:
        """Predict the responses, or assign rows to their most probable group.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete new row gives NaN.

        Returns
        -------
        DataFrame or Series
            A column per response; a Series of groups, where a tie goes to the first.
        """
        return self._predict(self._read(new))

    def _predict(self, sample: Sample) -> pd.Series | pd.DataFrame:
        solution, names, width = self.solution, self.solution.outcome.names, self._width
        if isinstance(solution.outcome, Numbers):
            return sample.frame_of(solution.predict, names)

        def assign(part: Sample) -> Ints:
            return most_probable(solution.predict(part))

        return sample.series_of(lambda rows: names.take(rows.stacked(width, assign)), names.name)

    @property
    def _width(self) -> int:
        """How many numbers a prediction handles in each row, which sets how many rows are taken at once."""
        return len(self.solution.keys) + len(self.solution.outcome.names)

    def _residuals(self) -> pd.DataFrame:
        solution, outcome = self.solution, self.solution.outcome
        return self.rows.sample.frame_of(lambda rows: outcome.observed(rows) - solution.predict(rows), outcome.names)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        predicted, names = self.solution.predict(sample), self.solution.outcome.names
        if isinstance(self.solution.outcome, Numbers):
            return [sample.frame(predicted, [f"predicted_{name}" for name in names]), *super()._per_row(sample)]
        assigned = sample.series(names.take(most_probable(predicted)), "predicted").to_frame()
        proba = sample.frame(special.softmax(predicted, axis=1), [f"proba_{name}" for name in names])
        return [assigned, proba, *super()._per_row(sample)]

    @property
    def validator(self) -> Validator:
        """What refits this model without some rows, for `cross_validate` and `compare`."""
        model, fitted = self.model, self.solution
        return Validator(self.rows, fitted, lambda rows: model.refit(rows, fitted), model.leave_one_out(fitted))

    @uses_caller
    def cross_validate(
        self,
        folds: Foreign = None,
        seed: int | None = 0,
        *,
        holdout: Foreign = None,
        groups: Foreign = None,
        repeats: int = 1,
    ) -> Validation | RegressionValidation:
        """Predict rows by a fit that did not see them. Transforms, selection and tuning are learned again each time.

        Parameters
        ----------
        folds : int, "loo", str or array, optional
            So many folds, stratified by class; one row (one case of its frequency) at a time; or each row's fold, as a
            column or an array. By default "loo" for a discriminant analysis without `repeats`, and otherwise 10.
        seed : int or None
            For the folds or the share. They do not depend on the order of the rows.
        holdout : float, mask or DataFrame, optional
            In place of folds: a random share of the rows, stratified; marked rows; or other rows with their outcome.
        groups : str or array, optional
            Labels of rows that are held out together, such as a person's. "loo" then leaves out one group at a time.
        repeats : int
            Deal the folds so many times, and average.

        Returns
        -------
        Validation or RegressionValidation
            With `hit_rate`, `confusion` and `proba`; or with `rsquared`, `rmse` and `predicted`.
        """
        if holdout is not None and folds is not None and (np.ndim(folds) or folds != self.default_folds):
            raise OptionError("Give folds or holdout, not both.")
        validator, default = self.validator, self.default_folds if repeats == 1 else Predicting.default_folds
        found = validator.run(default if folds is None else folds, seed, holdout, groups, repeats)
        validator.warn_of_leaks(groups)
        return found


class Classifying(Predicting[Asked, Predictor], Judged):
    """Results that assign rows to classes."""

    @property
    def _classes(self) -> Classes:
        if not isinstance(outcome := self.solution.outcome, Classes):
            raise NotApplicableError("The response is numbers, so there are no classes. Write C(y) if they are codes.")
        return outcome

    def predict_proba(self, new: Foreign = None) -> pd.DataFrame:
        """Return the probability of each class.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete new row gives NaN.

        Returns
        -------
        DataFrame
            A column per class.
        """
        return self._predict_proba(self._read(new))

    def _predict_proba(self, sample: Sample) -> pd.DataFrame:
        solution = self.solution

        def posteriors(rows: Sample) -> Floats:
            return special.softmax(solution.predict(rows), axis=1)

        return sample.frame_of(posteriors, self._classes.names)

    @finding
    def classified(self) -> Confusion:
        """The fitted rows, by actual and predicted class."""
        classes = self._classes
        return confusion_in(self.rows.sample, classes, self.solution.predict, self._width)

    def _trial(self) -> Trial:
        return Trial(self._classes.levels, self.design.glossary)

    def _counts(self) -> Confusion:
        return self.classified

    def _predictions(self) -> Predictions | None:
        classes, sample = self._classes, self.rows.sample
        if self.rows.are_partitioned:
            return None
        return Predictions(classes.observed(sample), self.solution.predict(sample), sample.weighting, sample.index)

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts with the actual classes down and the predicted ones across; weighted, and summing to `nobs`."""
        return self.classified.weighted(self._classes.levels)

    @property
    def confusion_counts(self) -> pd.DataFrame:
        """`confusion` without sampling weights: the respondents in each cell."""
        return self.classified.counted(self._classes.levels)

    @property
    def hit_rate(self) -> float:
        """The apparent share of the weight that is classified correctly. It is optimistic: see `cross_validate`."""
        return self.classified.hit_rate
