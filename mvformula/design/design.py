"""A formula applied to a table: its variables, their levels, the rows in use, and the replay on new rows."""

import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd

from mvformula.data.columns import Column, read_column, warn_of_similar_levels
from mvformula.data.source import Source
from mvformula.design.coding import Coding, code_terms
from mvformula.design.evaluation import Evaluation, complete, settle_levels
from mvformula.design.replay import replay
from mvformula.design.sample import Cell, Sample, marked
from mvformula.errors import DataError, FormulaError, NotApplicableError, TooLargeError, check_choice, listed
from mvformula.formula.terms import Formula, Term, keys_of
from mvformula.numerics.moments import Block, Moments, gather

MOST_MOMENT_CELLS = 100_000_000
_FEWEST_ROWS_FOR_ID = 10


class Design:
    """What a fit knows of its data.

    Parameters
    ----------
    weights : str, optional
        The name of the weights in the source.
    factors : collection of str
        The variables that are categories even if they hold numbers.
    optional : collection of str
        The variables whose missing values do not cost a row.
    """

    def __init__(
        self,
        formula: Formula,
        source: Source,
        weights: str | None = None,
        missing: str = "drop",
        factors: Collection[str] = (),
        optional: Collection[str] = (),
    ) -> None:
        check_choice("missing", missing, ("drop", "raise"))
        _check_sides_are_apart(formula)
        self.formula, self.source, self.optional = formula, source, frozenset(optional)
        self.has_rows = source.covariance is None
        self.n_incomplete = self.n_weightless = 0
        self.gap_counts: dict[str, int] = {}
        self.lost_levels: dict[str, pd.Index] = {}
        evaluation = Evaluation(source, formula.variables, factors)
        self.columns = evaluation.columns
        _check_is_not_a_matrix(source)
        if source.covariance:
            _check_fits_covariance(formula, weights)
            self.nobs = source.covariance.nobs
            return
        weight_column = None if weights is None else read_weights(weights, source)
        frequencies = None if weight_column is None else weight_column.values.astype(float)
        gaps = evaluation.gaps(key for key in formula.variables if missing == "raise" or key not in self.optional)
        if weight_column is not None and weight_column.gaps is not None:
            gaps[str(weights)] = weight_column.gaps
        rows = self._settle_rows(evaluation, gaps, frequencies, missing)
        for key, column in self.columns.items():
            if column.levels is not None:
                self.columns[key] = settle_levels(formula.variables[key], column, rows)
                warn_of_similar_levels(formula.variables[key].label, self.levels(key))
                if not rows.all():
                    seen = column.levels[np.unique(column.values[~rows & (column.values >= 0)])]
                    self.lost_levels[key] = seen[~seen.isin(self.levels(key))]
        self._sample = Sample(self.columns, source.frame.index, marked(rows), frequencies)
        self.nobs = self._sample.total_weight

    def _settle_rows(
        self, evaluation: Evaluation, gaps: dict[str, np.ndarray], weights: np.ndarray | None, missing: str
    ) -> np.ndarray:
        """Choose the rows, then compute the expressions on them; again, if an expression leaves gaps of its own."""
        optional = {self.formula.variables[key].label for key in self.optional if missing == "drop"}

        def learn(expression: Any, inputs: list[Any], rows: np.ndarray, as_factor: bool) -> Column:
            return expression.learn(inputs, np.ones(len(rows)) if weights is None else weights[rows], as_factor)

        for last_round in (False, True):
            whole = complete(gaps.values(), evaluation.length)
            rows = whole if weights is None else whole & (weights > 0)
            _check_rows_remain(rows, gaps, missing)
            made = {label: gap for label, gap in evaluation.compute(rows, learn).items() if label not in optional}
            if not made:
                break
            if last_round:
                raise DataError(f"{listed(made)} depends on other rows and loses some. Compute it as a column first.")
            gaps |= made
        self.n_incomplete, self.n_weightless = int((~whole).sum()), int(whole.sum() - rows.sum())
        self.gap_counts = {name: int(gap.sum()) for name, gap in gaps.items()}
        return rows

    @property
    def sample(self) -> Sample:
        """The rows in use."""
        if not self.has_rows:
            raise NotApplicableError("This needs the rows, and the fit came from a matrix. Fit the raw data instead.")
        return self._sample

    def levels(self, key: str) -> pd.Index:
        """Return a factor's levels."""
        levels = self.columns[key].levels
        assert levels is not None
        return levels

    def code(self, terms: list[Term], contrast: Any = None) -> Coding:
        """Lay the terms out as columns; see `code_terms`."""
        self.refuse_ids(terms)
        return code_terms(self.formula, terms, self.columns, contrast)

    def refuse_ids(self, terms: list[Term]) -> None:
        """Refuse a factor that has a level for every row."""
        for key in keys_of(terms):
            levels = self.columns[key].levels
            if levels is not None and len(levels) == self.nobs >= _FEWEST_ROWS_FOR_ID:
                variable = self.formula.variables[key]
                raise TooLargeError(
                    f"'{variable.label}' has a different level in each of the {len(levels):,} rows, so it is an ID "
                    f"and not a factor. Leave it out ('. - {variable.text}'), or make it the index or the id."
                )

    def moments(
        self, coding: Coding, sample: Sample | None = None, prepare: Callable[..., Block] | None = None
    ) -> Moments:
        """Gather the means and cross-products of the columns, over the rows in use or some of them.

        `prepare` turns each block and its weights into others first.
        """
        if self.source.covariance:
            names = (self.formula.variables[piece.keys[0]].inputs[0] for piece in coding.pieces)
            moments = self.source.covariance.moments([self.source.names[name] for name in names])
        else:
            rows = self.sample if sample is None else sample
            _check_size(coding, len(rows))
            moments = gather(
                lambda: starmap(prepare, rows.blocks(coding)) if prepare else rows.blocks(coding),
                len(rows),
                len(coding),
                coding.is_categorical,
            )
        if not np.isfinite(moments.norms).all():
            huge = coding.labels(np.flatnonzero(~np.isfinite(moments.norms))[:1])
            raise DataError(f"The values of {listed(huge)} are too large to square. Rescale them.")
        return self.with_noise(moments, coding)

    def with_noise(self, moments: Moments, coding: Coding) -> Moments:
        """Tell the moments which columns are stored in single precision, and which were read as they are."""
        single = {key for key in coding.keys if self.columns[key].values.dtype == np.float32}
        read = {(key,) for key in coding.keys if not self.formula.variables[key].expression}
        return moments.with_noise(
            coding.per_column(not single.isdisjoint(piece.keys) for piece in coding.pieces),
            coding.per_column(piece.keys in read and piece.contrasts[0] is None for piece in coding.pieces),
        )

    def replay(self, new: Any, keys: Iterable[str]) -> Sample:
        """Evaluate some variables on new rows, as they were on the fitted ones; None gives the fitted rows."""
        if new is None:
            return self.sample
        self._require_means()
        variables = {key: self.formula.variables[key] for key in keys}
        return replay(new, variables, self.columns, self.optional)

    def _require_means(self) -> None:
        if self.source.covariance and self.source.covariance.means is None:
            raise NotApplicableError("Rows cannot be placed without the means. Give them: from_cov(means=...).")

    def known_mean(self, moments: Moments) -> np.ndarray:
        """Return the means, unless the fit came from a matrix without them."""
        self._require_means()
        return moments.mean

    def drop_empty_rows(self) -> None:
        """Drop the rows that lack every variable, where all are optional."""
        gaps = [column.gaps for column in self.columns.values()]
        if all(gap is not None for gap in gaps):
            empty = np.logical_and.reduce(np.array(gaps))[self.sample.rows]
            self._sample = self.sample.take(np.flatnonzero(~empty))
            self.nobs, self.n_incomplete = self._sample.total_weight, self.n_incomplete + int(empty.sum())

    def moments_by(
        self, coding: Coding, keys: Sequence[str], sample: Sample | None = None
    ) -> Iterator[tuple[Cell, Moments]]:
        """Yield the moments in each cell of some factors that has rows, by the cell's codes."""
        for cell, rows in (self.sample if sample is None else sample).split(keys):
            yield cell, self.moments(coding, rows)

    def on(self, sample: Sample) -> "Design":
        """Return this design over other rows or weights of the same table."""
        other = copy.copy(self)
        other._sample, other.nobs = sample, sample.total_weight
        return other

    def with_formula(self, formula: Formula, columns: dict[str, Column] | None = None) -> "Design":
        """Return the design under another formula of its variables, or of those `columns` too, on the same rows."""
        other = copy.copy(self)
        other.formula, other.columns = formula, self.columns | (columns or {})
        return other

    def require_numbers(self, terms: list[Term], who: str) -> None:
        """Refuse factors among the terms."""
        for key in keys_of(terms):
            if (levels := self.columns[key].levels) is not None:
                raise DataError(
                    f"{who} needs numbers, but '{self.formula.variables[key].label}' is categories "
                    f"({listed(levels, 3)}). Leave it out, or score its levels first, with .map() or .cat.codes."
                )

    @staticmethod
    def check_square(coding: Coding, most: int = 10_000) -> None:
        """Refuse a matrix of all pairs of too many columns."""
        if len(coding) > most:
            raise TooLargeError(
                f"This needs every pair of the {len(coding):,} variables; the limit is {most:,} variables."
            )


def read_weights(name: str, source: Source) -> Column:
    """Read frequency weights."""
    values = source.read(name)
    column = read_column(name, values) if values.ndim == 1 else None
    if column is None or column.levels is not None:
        raise DataError(f"The weights '{name}' must be one column of numbers: how many times each row counts.")
    if np.any(negative := column.values < 0):
        raise DataError(
            f"The weights '{name}' are negative in {negative.sum():,} rows, first in row "
            f"'{source.frame.index[negative.argmax()]}'. Weights count rows, so they must be zero or more."
        )
    return column


def _check_rows_remain(rows: np.ndarray, gaps: dict[str, np.ndarray], missing: str) -> None:
    if rows.any() and (missing == "drop" or not gaps):
        return
    counts = sorted(((int(gap.sum()), name) for name, gap in gaps.items()), key=lambda pair: -pair[0])
    where = ", ".join(f"'{name}' ({count:,} of {len(rows):,} rows)" for count, name in counts[:20])
    if missing == "raise" and gaps:
        raise DataError(f"Values are missing in {where}. Fill them in, or pass missing='drop'.")
    if gaps and not complete(gaps.values(), len(rows)).any():
        raise DataError(f"No row is complete: values are missing in {where}. Leave out the emptiest columns.")
    raise DataError("Every weight is zero, so no row counts." if len(rows) else "The data has no rows.")


def _check_sides_are_apart(formula: Formula) -> None:
    """Refuse a variable on both sides. A change score beside its baseline, `I(b - a) ~ a`, is allowed."""
    variables = formula.variables
    others = keys_of(formula.right + formula.covariates) if formula.left else []
    used = {name for key in others for name in variables[key].inputs}
    for key in keys_of(formula.left):
        inputs = variables[key].inputs
        if key in others or (len(inputs) == 1 and inputs[0] in used):
            name = inputs[0] if len(inputs) == 1 else variables[key].label
            raise FormulaError(f"'{name}' is on both sides of the formula, so it would explain itself. Keep it on one.")
    if both := set(formula.right) & set(formula.covariates):
        raise FormulaError(f"{listed(map(formula.label, both))} is both in the formula and a covariate. Keep one.")


def _check_is_not_a_matrix(source: Source) -> None:
    frame = source.frame
    if len(frame) == frame.shape[1] > 1 and frame.index.dtype.kind not in "iu" and frame.index.equals(frame.columns):
        raise DataError(
            "The table has the same labels down and across, so it is a matrix and not rows. Wrap correlations or "
            "covariances in from_cov(matrix, nobs), and distances in as_distance(matrix)."
        )


def _check_fits_covariance(formula: Formula, weights: str | None) -> None:
    if weights is not None:
        raise DataError("A covariance matrix has no rows to weight. Leave weights out.")
    for term in formula.left + formula.right + formula.covariates:
        if len(term) > 1 or formula.variables[term[0]].expression or formula.variables[term[0]].mark:
            raise FormulaError(f"'{formula.label(term)}' needs the rows; with a matrix, name its variables only.")


def _check_size(coding: Coding, length: int) -> None:
    if min(length, len(coding)) * len(coding) > MOST_MOMENT_CELLS:
        widest = max(coding.pieces, key=lambda piece: len(piece.names))
        raise TooLargeError(
            f"The design has {len(coding):,} columns ('{widest.label}' has {len(widest.names):,}) and {length:,} rows. "
            f"Columns times the lesser of the two may be at most {MOST_MOMENT_CELLS:,}. Use fewer terms or levels."
        )
