"""The classification half of a discriminant analysis: distances, the held-out confusion and Box's M."""

from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from scipy import special

from mvformula.analyses.discriminant.options import ClassifierOptions
from mvformula.analyses.discriminant.solution import DiscriminantSolution
from mvformula.design.relearning import span_is_fixed
from mvformula.errors import DataError, NotApplicableError
from mvformula.framework.abilities import Classifying
from mvformula.framework.findings import finding
from mvformula.inference.accuracy.confusion import Confusion
from mvformula.inference.accuracy.ranking import Area
from mvformula.inference.checks import announce
from mvformula.inference.homogeneity import Homogeneity, homogeneity
from mvformula.inference.validation.folds import Folds
from mvformula.inference.validation.held_out import TwoGroups
from mvformula.locale import Wording, named, say
from mvformula.records import record

MOST_REFITS = 500

Rule = TypeVar("Rule", bound=DiscriminantSolution, covariant=True)


@record
class HeldOutConfusion:
    """The rows as the summary's validation `classified` them; or else what stood in its way.

    That is a Dask frame, a refit in which no predictor varies within the groups, or rows that cannot be held out.
    Two groups also have an `area` under the ROC curve, except on Dask and in an early file. `keeps_transforms`
    says that what the transforms learned from all the rows stood in for what they would learn without each.
    """

    folds: Folds
    classified: Confusion | None
    obstacle: Literal["dask", "no_variation", "no_folds"] | None = None
    area: Area | None = None
    keeps_transforms: bool = False

    @property
    def hit_rate(self) -> float:
        """The validated share of hits, or NaN."""
        return self.classified.hit_rate if self.classified else np.nan


class ClassifierResults(Classifying[ClassifierOptions, Rule]):
    """Results that assign rows to groups by Bayes' rule."""

    default_folds = "loo"

    @property
    def priors(self) -> pd.Series:
        """The prior probability of each group."""
        return pd.Series(self.solution.outcome.priors, self.solution.outcome.names, name="prior", copy=True)

    @property
    def counts(self) -> pd.Series:
        """The size of each group, in cases."""
        return pd.Series(self.solution.outcome.cases, self.solution.outcome.names, name="n", copy=True)

    @property
    def shares(self) -> pd.Series:
        """Each group's share of the weight."""
        groups = self.solution.outcome
        return pd.Series(groups.weights / groups.weights.sum(), groups.names, name="share")

    @property
    def distances(self) -> pd.DataFrame:
        """The squared Mahalanobis distance from each fitted row to each group."""
        return self.rows.sample.frame_of(self.solution.distances, self.solution.outcome.names)

    @property
    def distance_pvalues(self) -> pd.DataFrame:
        """How typical each fitted row is of each group: the chi-square tail of its distance."""
        rule, sample = self.solution, self.rows.sample
        return sample.frame_of(lambda rows: special.chdtrc(len(rule.kept), rule.distances(rows)), rule.outcome.names)

    @finding
    def held_out(self) -> HeldOutConfusion:
        """The validation that the summary prints."""
        folds = self._summary_folds()
        try:
            validator = self.validator
            if len(self.solution.outcome.levels) > 2 or self.rows.are_partitioned:
                keeps = self.rows.are_partitioned and not span_is_fixed(self.design.formula)
                return HeldOutConfusion(folds, validator.confusion(folds, 0), keeps_transforms=keeps)
            found = TwoGroups.of(list(validator.folds(validator.deal(folds, 0))), self.rows.sample.index)
            return HeldOutConfusion(folds, found.classified, area=found.area)
        except (DataError, NotApplicableError) as error:
            if self.rows.are_partitioned:
                return HeldOutConfusion(folds, None, "dask")
            # A refit sets aside what it cannot use, so it fails only if nothing is left.
            return HeldOutConfusion(folds, None, "no_variation" if error.__cause__ else "no_folds")

    @property
    def held_out_obstacle(self) -> Wording:
        """Why the summary is not validated. `cross_validate` raises the error itself, which may name a row."""
        return say(f"discriminant.obstacle_{self.held_out.obstacle}", names=map(named, self.solution.coding.names))

    def _summary_folds(self) -> Folds:
        """Leave one out, unless that means many refits."""
        rows = self.rows
        return "loo" if self.validator.shortcut or len(rows.sample) <= MOST_REFITS else 10

    @finding
    def homogeneity(self) -> Homogeneity:
        """Box's M, or why there is none."""
        return homogeneity(self.rows, self.solution.coding, self.solution.kept, self.solution.outcome.keys)

    def box_m(self) -> pd.DataFrame:
        """Test that the groups share one covariance matrix.

        Returns
        -------
        DataFrame
            A test table with rows `chi2` and `F`; `value` is M. Where a group's matrix is singular the test does
            not apply: the table is NaN, and a warning and `attrs["note"]` say why.
        """
        return announce(self.homogeneity.test, self.homogeneity.note)
