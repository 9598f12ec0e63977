"""The part of a tree's Results that sends rows down it, and grows it again on other rows."""

from collections.abc import Callable
from functools import cached_property
from types import EllipsisType
from typing import Protocol, Self, cast, get_args

import pandas as pd

from mvformula.analyses.trees.grower import SplitRule
from mvformula.analyses.trees.nodes import SurrogateSplit
from mvformula.analyses.trees.options import TreeOptions
from mvformula.analyses.trees.population import Population
from mvformula.analyses.trees.solution import TreeSolution
from mvformula.analyses.trees.surrogates import completed, remaining_surrogates
from mvformula.arrays import Foreign, Ints
from mvformula.design.partitioned.sample import PartitionedSample
from mvformula.design.replay import Unseen, source_of
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, check_choice
from mvformula.framework.abilities import Classifying
from mvformula.framework.findings import finding
from mvformula.inference.capabilities import Classes
from mvformula.inference.resampling.bootstrap import Bootstrap
from mvformula.inference.validation.held_out import RegressionValidation, Validation
from mvformula.inference.validation.validator import Validator


class _Grower(Protocol):
    """What the model shares with its Results, so that neither is worked out twice."""

    split_rule: SplitRule
    population: Population


class TreeRouting(Classifying[TreeOptions, TreeSolution]):
    """Predicts by a tree, and finds CART's surrogates when a row first needs them."""

    @property
    def split_rule(self) -> SplitRule:
        """The method's options, with their defaults filled in."""
        return cast(_Grower, self.model).split_rule

    @property
    def _population(self) -> Population:
        return cast(_Grower, self.model).population

    @property
    def _classes(self) -> Classes:
        if not isinstance(outcome := self.solution.outcome, Classes):
            name = self.solution.response
            raise NotApplicableError(f"This needs classes, and '{name}' is numeric. Write C({name}) for classes.")
        return outcome

    def apply(self, new: Foreign = None, *, unseen: Unseen | None = None) -> pd.Series:
        """Find each row's node: a leaf, or the inner node where no branch takes it.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default.
        unseen : {"error", "missing"}, optional
            Whether a level that the fit never saw is an error or a gap. The fit's choice by default.

        Returns
        -------
        Series
        """
        sample, descend = self._descent(new, unseen)
        return sample.series_of(lambda rows: descend(rows) + 1, "node")

    def predict(self, new: Foreign = None, *, unseen: Unseen | None = None) -> pd.Series:
        """Predict the mean, or the most frequent class, of each row's node. The parameters are those of `apply`."""
        predictions, (sample, descend) = self.solution.predictions, self._descent(new, unseen)
        return sample.series_of(lambda rows: predictions.take(descend(rows)), self.solution.response)

    def predict_proba(self, new: Foreign = None, *, unseen: Unseen | None = None) -> pd.DataFrame:
        """Return the class shares of each row's node. The parameters are those of `apply`."""
        classes, shares, (sample, descend) = self._classes.names, self.solution.means, self._descent(new, unseen)
        return sample.frame_of(lambda rows: shares[descend(rows)], classes)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        tree, reached = self.solution, self._descend(sample)
        columns: dict[str, object] = {"node": reached + 1, "predicted": tree.predictions.take(reached)}
        if tree.classes is not None:
            columns |= {f"proba_{label}": tree.means[reached, k] for k, label in enumerate(tree.classes)}
        return [sample.labelled(pd.DataFrame(columns))]

    def _read(self, new: Foreign, unseen: Unseen | None = None) -> Sample:
        """Read the predictors that route a row, and any other factor that the new rows have, to check its levels."""
        unseen = self._unseen(unseen)
        if new is None:
            return self.rows.sample
        source, variables, needed = source_of(new, set()), self.design.formula.variables, set(self.solution.keys)
        keys = [
            each.key
            for each in self.solution.predictors
            if each.key in needed or (each.labels is not None and all(map(source.find, variables[each.key].inputs)))
        ]
        return self.rows.replay(source, keys, unseen)

    def _unseen(self, asked: Unseen | None) -> Unseen:
        unseen = self.options.unseen if asked is None else asked
        check_choice("unseen", unseen, get_args(Unseen))
        return unseen

    def _descent(self, new: Foreign, unseen: Unseen | None) -> tuple[Sample, Callable[[Sample], Ints]]:
        """Return the rows, and what finds their nodes. Dask's workers get the solution alone."""
        sample = self._read(new, unseen)
        return sample, self._complete.descend if isinstance(sample, PartitionedSample) else self._descend

    def _descend(self, sample: Sample) -> Ints:
        reached = self.solution.descend(sample)
        return self._complete.descend(sample) if self.solution.lacks_surrogates.take(reached).any() else reached

    @finding
    def surrogates(self) -> dict[int, tuple[SurrogateSplit, ...]]:
        """CART's surrogates that growing did not need, by node position. They take longer to find than the tree."""
        tree = self.solution
        return remaining_surrogates(tree, self._population.root()) if tree.lacks_surrogates.any() else {}

    @cached_property
    def _complete(self) -> TreeSolution:
        return completed(self.solution, self.surrogates) if self.surrogates else self.solution

    @property
    def _has_surrogates(self) -> bool:
        """Whether they can be had with no pass over the rows."""
        return "_complete" in vars(self) or not self.rows.are_present

    def _without_rows(self) -> Self:
        # Dask's workers get this copy, and may meet gaps.
        _ = self.surrogates
        return super()._without_rows()

    def bootstrap(self, n: int = 999, level: float = 0.95, seed: int | None = 0) -> Bootstrap:
        """Grow the tree on resampled rows, to see how often each predictor enters and how important it is.

        The parameters are those of every `bootstrap`.
        """
        return Classifying.bootstrap(self.model.present(self._complete), n, level, seed)

    @property
    def validator(self) -> Validator:
        """What refits this model without some rows."""
        model, fitted = self.model, self.solution
        unseen, groups = self.options.unseen, self.options.groups
        by_rows = bool(self.options.prune) and groups is None
        return Validator(self.rows, fitted, lambda rows: model.refit(rows, fitted), None, unseen, by_rows, groups)

    def cross_validate(
        self,
        folds: Foreign = None,
        seed: int | EllipsisType | None = ...,
        *,
        holdout: Foreign = None,
        groups: Foreign = None,
        repeats: int = 1,
    ) -> Validation | RegressionValidation:
        """Grow the tree afresh without each fold, and predict that fold. Pruning by "1se" or "min" is redone too.

        The parameters are those of every `cross_validate`, but the seed is the model's by default.
        """
        fit = self if holdout is None else self.model.present(self._complete)
        seed = self.options.seed if seed is ... else seed
        return Classifying.cross_validate(fit, folds, seed, holdout=holdout, groups=groups, repeats=repeats)
