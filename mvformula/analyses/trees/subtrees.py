"""The part of a tree's Results that validates its subtrees, and prunes it to one of them."""

from functools import cached_property
from typing import Self, cast, get_args

import pandas as pd

from mvformula.analyses.trees.options import PruneRule
from mvformula.analyses.trees.routing import TreeRouting
from mvformula.analyses.trees.validation import (
    MOST_ROWS_VALIDATED,
    GrownFold,
    NotValidated,
    PruningLosses,
    TreeValidation,
    chosen_cp,
    cp_table,
    grown_in_folds,
    validated,
)
from mvformula.errors import NotApplicableError, check_choice, check_number
from mvformula.framework.findings import finding, restore_findings
from mvformula.inference.validation.held_out import TwoGroups

NO_FOLDS_ON_DASK = "Pruning by cross-validation needs all rows in memory. On a Dask frame, prune by a cp of cp_table."


class TreeSubtrees(TreeRouting):
    """Prunes a tree of any method."""

    @finding
    def validation(self) -> TreeValidation | NotValidated:
        """The 10-fold loss, or why there is none. On many rows it waits for `validate`."""
        if self.rows.are_partitioned:
            return "dask"
        return "many_rows" if self.design.counts.used > MOST_ROWS_VALIDATED else self._validated()

    def validate(self) -> TreeValidation | NotValidated:
        """Return `validation`, computed however many the rows are, if the fit still has them. It is then saved."""
        if self.validation == "many_rows" and self.rows.are_present:
            restore_findings(self, {"validation": self._validated()})
        return self.validation

    def _validated(self) -> TreeValidation | NotValidated:
        return validated(self._folds)

    @cached_property
    def _folds(self) -> list[GrownFold]:
        return list(grown_in_folds(self.solution, self.split_rule, self._population, self.rows, self.options))

    @finding
    def two_groups(self) -> TwoGroups | None:
        """The accuracy in the folds of `validation`, if there are two classes and the summary is validated."""
        classes, rows = self.solution.classes, self.rows
        if classes is None or len(classes) != 2 or not rows.are_present or rows.are_partitioned:
            return None
        if self.design.counts.used > MOST_ROWS_VALIDATED or not self._folds:
            return None
        return TwoGroups.of([fold.classified(self.cp) for fold in self._folds], rows.sample.index)

    @property
    def _has_losses(self) -> bool:
        """Whether `validation` holds for any subtree."""
        return isinstance(found := self.validation, TreeValidation) and isinstance(found.loss, PruningLosses)

    @property
    def cp(self) -> float:
        """The complexity at which the tree is pruned."""
        return self.solution.cp_in_force(self.split_rule.cp)

    @property
    def cp_table(self) -> pd.DataFrame:
        """The nested subtrees: `cp`, `n_splits`, `rel_error`, and 10-fold `cv_error` with its `cv_std`.

        The methods that split many ways also have `n_leaves`.
        """
        if (found := self.validate()) == "many_rows":
            raise NotApplicableError(
                f"Past {MOST_ROWS_VALIDATED:,} rows, the cross-validated error is kept only if cp_table is asked for "
                "before save() or remove_data(). Refit with update(data=...), or prune by a number."
            )
        return cp_table(self.solution, self.cp, found)

    def prune(self, cp: float | PruneRule) -> Self:
        """Cut the tree back.

        Parameters
        ----------
        cp : float or {"1se", "min"}
            A complexity; the smallest tree within one SE of the least cross-validated error; or that least. The last
            two become the option `prune`, so that `cross_validate` and `update` choose afresh.

        Returns
        -------
        TreeResults

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.tree("E4 ~ A2 + A3 + E1 + E2", mv.datasets.load("bfi"), reuse="branch")
        >>> res.prune("1se").n_leaves < res.n_leaves
        True
        """
        value = self._chosen(cp) if isinstance(cp, str) else cp
        check_number("cp, which cannot restore splits,", value, self.cp * (1 - 1e-9))
        value = max(float(value), self.cp)
        # One rule cannot repeat two choices, so a second pruning is kept as its number.
        by_rule = isinstance(cp, str) and not self.options.prune
        model = self.model.with_options(prune=cp) if by_rule else self.model.with_options(cp=value, prune=None)
        tree = self._complete if self._has_surrogates else self.solution
        pruned = cast(Self, model.present(tree.pruned(value, by_rule)))
        if by_rule or not self.rows.are_present:
            holds = self._has_losses or isinstance(self.validation, str)
            restore_findings(pruned, {"validation": self.validation if holds else "not_kept"})
        return pruned

    def _chosen(self, rule: PruneRule) -> float:
        check_choice("cp", rule, get_args(PruneRule))
        table = self.cp_table
        if self.validation == "dask":
            raise NotApplicableError(NO_FOLDS_ON_DASK)
        if len(table) > 1 and not self._has_losses:
            raise NotApplicableError(
                "This fit was saved without the cross-validated error of its subtrees. Refit with update(data=...), "
                "or prune by a cp of cp_table."
            )
        return chosen_cp(table, rule)
