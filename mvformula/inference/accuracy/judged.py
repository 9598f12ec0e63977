"""The measures of accuracy that a fit and its cross-validation share."""

from mvformula.arrays import Label
from mvformula.inference.accuracy.confusion import Confusion
from mvformula.inference.accuracy.measures import Accuracy, Trial
from mvformula.inference.accuracy.ranking import Predictions
from mvformula.inference.accuracy.roc import ROC
from mvformula.output.printed import ReportedFrame


class Judged:
    """Something that has classified rows. It owes how it was tried, the counts, and the predictions if it has them."""

    def _trial(self) -> Trial:
        raise NotImplementedError

    def _counts(self) -> Confusion:
        raise NotImplementedError

    def _predictions(self) -> Predictions | None:
        raise NotImplementedError

    def _accuracy(self, level: float = 0.95) -> Accuracy:
        trial = self._trial()
        return Accuracy(self._counts(), trial, level, self._predictions() if trial.is_grouped else None)

    @property
    def kappa(self) -> float:
        """Cohen's kappa: the share of the misses expected by chance that the classifier avoids."""
        return self._counts().kappa

    def accuracy_table(self, level: float = 0.95) -> ReportedFrame:
        """Find the sensitivity, specificity and predictive values of each group against the rest.

        Those of a fit are apparent, and so optimistic; those of what `cross_validate` returns are held out.

        Parameters
        ----------
        level : float
            The coverage of the intervals.

        Returns
        -------
        DataFrame
            By group and measure: the `estimate`, and Wilson's `lower` and `upper`. A share of no cases is NaN. It has
            `summary()` and `report()`.

        Examples
        --------
        >>> import mvformula as mv
        >>> held = mv.lda("species ~ .", mv.datasets.load("iris")).cross_validate()
        >>> held.accuracy_table().loc[("versicolor", "sensitivity")].round(3).tolist()
        [0.96, 0.865, 0.989]
        """
        return self._accuracy(level).frame()

    def roc(self, positive: Label = None, level: float = 0.95) -> ROC:
        """Rank the rows by the log-odds of one group against the rest.

        The curve of a fit is apparent, and so optimistic; that of what `cross_validate` returns is held out.

        Parameters
        ----------
        positive : label
            The group. Of two, it is the second by default.
        level : float
            The coverage of the interval.

        Returns
        -------
        ROC
            With `auc`, `lower`, `upper`, `curve`, `best`, `plot()`, `summary()` and `report()`.

        Examples
        --------
        >>> import mvformula as mv
        >>> held = mv.lda("species ~ .", mv.datasets.load("iris")).cross_validate()
        >>> round(held.roc("virginica").auc, 2)
        1.0
        """
        return ROC(self._predictions(), self._trial(), positive, level)
