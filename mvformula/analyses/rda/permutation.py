"""The permutation tests of a redundancy analysis.

What moves is the residuals of the reduced model (Freedman and Lane, 1983). A shuffle matters only through their
products with the few columns of the design, so a batch of shuffled designs meets them in one matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.rda.hypotheses import Question
from mvformula.analyses.rda.solution import RDASolution
from mvformula.arrays import Bools, Floats, Ints
from mvformula.design.rows import Rows
from mvformula.inference.resampling.permutation import repeats_of
from mvformula.inference.resampling.shuffles import Shuffles, ShuffleTally
from mvformula.inference.resampling.weighted_shuffles import weighted_squares
from mvformula.memory import check_fits
from mvformula.numerics import groups
from mvformula.numerics.moments import upper_factor
from mvformula.records import record

MOST_CASES = 20_000
"""Past this, tests run only when they are asked for."""
_MOST_WORK = 1e11
_NULL = 1e-7

Statistic = Callable[[Ints], Floats]


@record
class ShuffledTests:
    """The p-values of some tests, or the `obstacle` to them: the name of a message.

    Attributes
    ----------
    are_fixed : ndarray
        Which tests are of something that is constant within each stratum, so that no shuffle moves it.
    """

    pvalues: Floats
    are_fixed: Bools
    tally: ShuffleTally | None
    obstacle: str = ""

    @classmethod
    def blank(cls, count: int, obstacle: str) -> "ShuffledTests":
        """Record tests that were not made."""
        return cls(np.full(count, np.nan), np.zeros(count, bool), None, obstacle)


def obstacle_to(fit: RDASolution, rows: Rows, count: int) -> str:
    """Say why so many tests are not made unasked, if they are not."""
    cases, responses = fit.moments.cases, len(fit.columns.y)
    if not fit.df_resid:
        return "saturated"
    if not rows.in_memory:
        return "no_rows"
    if not rows.sample.weighting.are_whole:
        return "fractions"
    # Moving one number takes about as long as 50 multiplications in a matrix product.
    work = 1000 * count * cases * len(fit.factor.kept) * (min(responses, cases) + 50)
    return "large" if cases > MOST_CASES or work > _MOST_WORK else ""


@dataclass(frozen=True)
class Cases:
    """The cases of a fit, in an order that owes nothing to that of the table, to units or to the coding.

    Attributes
    ----------
    basis : ndarray
        The solution's basis at each case.
    y : ndarray
        The responses as they are analysed, turned into no more columns than there are cases.
    weights : ndarray or None
        Unequal sampling weights.
    """

    basis: Floats
    y: Floats
    strata: Ints | None
    weights: Floats | None

    @classmethod
    def of(cls, fit: RDASolution, rows: Rows, strata: Ints | None) -> "Cases":
        """Write out the cases."""
        sample, width = rows.sample, len(fit.columns.coding)
        weighting = sample.weighting
        cases = repeats_of(weighting.counts, width)
        check_fits(6 * len(cases) * width, f"A permutation test of {len(cases):,} cases", "Test a sample of them.")
        basis, y = fit.along_basis(sample, np.eye(len(fit.factor.kept))), fit.analysed(sample)
        keys = [(y * y).sum(axis=1), (basis * basis).sum(axis=1), (basis @ fit.effects * y).sum(axis=1)]
        ranks = _ranks([*keys, sample.weights / weighting.counts], rows, np.hstack([basis, y]), strata)
        cases = cases[np.argsort(ranks[cases], kind="stable")]
        y = upper_factor(y.T).T if y.shape[1] > len(y) else y
        weights = None if weighting.sampling is None or np.ptp(weighting.values) < 1e-9 else weighting.values[cases]
        return cls(basis[cases], y[cases], None if strata is None else pd.factorize(strata[cases])[0], weights)

    def test(self, questions: Sequence[Question], n: int, seed: int | None) -> ShuffledTests:
        """Put each question to the same shuffles. No axis gets a smaller p than the one before it."""
        is_weighted = self.weights is not None
        # An irregular combination tells the rows of the design apart.
        marks = (self.basis @ np.sin(np.arange(self.basis.shape[1]) + 1)).round(12)
        alike = None if is_weighted else pd.factorize(marks)[0]
        shuffles = Shuffles(len(self.y), n, seed, self.strata, alike)
        width = self.basis.shape[1] + self.y.shape[1] * is_weighted
        pvalues, are_fixed = np.full(len(questions), np.nan), np.array(list(map(self._is_fixed, questions)))
        for place, question in enumerate(questions):
            if are_fixed[place] or (question.is_axis and (pvalues == 1).any()):
                pvalues[place] = 1
            elif question.tested:
                statistic = self._weighted(question) if is_weighted else self._plain(question)
                pvalues[place] = shuffles.pvalues(statistic(np.arange(len(self.y))[None])[0], statistic, width=width)
        return ShuffledTests(
            np.maximum.accumulate(pvalues) if questions[0].is_axis else pvalues, are_fixed, shuffles.tally
        )

    @cached_property
    def _basis_within(self) -> Floats:
        assert self.strata is not None
        return groups.within(self.basis, self.strata)

    def _span_within(self, directions: Floats) -> Floats:
        """Return an orthonormal basis of the way that some directions vary within the strata."""
        left, singular, _ = np.linalg.svd(self._basis_within @ directions, full_matrices=False)
        return left[:, singular > _NULL]

    def _is_fixed(self, question: Question) -> bool:
        if self.strata is None or not question.tested:
            return False
        before, after = (self._span_within(question.turn[:, :end]) for end in (question.given, question.own.stop))
        return len(after.T) == len(before.T)

    def _plain(self, question: Question) -> Statistic:
        """Return the tested share of the tested and the residual sums of squares, which rises with F.

        Under strata the reduced model has their means too, or those would bias the slopes of the covariates. That part
        of the responses stays in place, and so adds the same to every shuffle's effects.
        """
        basis = self.basis @ question.turn
        given, size = basis[:, : question.given], basis.shape[1]
        moving = residuals = self.y - given @ (given.T @ self.y)
        total, columns, staying, slopes = np.sum(residuals**2), basis, None, residuals[:0]
        if self.strata is not None:
            within = self._span_within(question.turn[:, : question.given])
            moving = groups.within(residuals, self.strata) - within @ (slopes := within.T @ residuals)
            columns, staying = np.hstack([basis, within]), basis.T @ (residuals - moving)
        across = np.ascontiguousarray(columns.T)

        def statistic(orders: Ints) -> Floats:
            products = np.take(across, orders, axis=1).reshape(-1, len(moving)) @ moving
            products = products.reshape(len(across), len(orders), -1).swapaxes(0, 1)
            effects = products if staying is None else products[:, :size] + staying
            totals = total + 2 * np.einsum("bij,ij->b", products[:, size:], slopes)
            tested = question.explained(effects[:, question.own])
            is_all = question.tested == size and not question.is_axis
            error = np.maximum(totals - (tested if is_all else np.einsum("bij,bij->b", effects, effects)), 0)
            return np.asarray(tested / np.maximum(tested + error, 1e-4 * total + 1e-300))

        return statistic

    def _weighted(self, question: Question) -> Statistic:
        """Return the tested sum of squares over the shuffle's own design effect."""
        assert self.weights is not None
        basis = self.basis @ question.turn
        given = basis[:, : question.given]
        if self.strata is not None:
            check_fits(6 * len(given) * self.strata.max(), "So many strata under sampling weights", "Merge some.")
            given = np.hstack([given, self.strata[:, None] == np.arange(1, self.strata.max() + 1)])
        y = self.y / np.sqrt(np.sum(self.y**2))
        measure = weighted_squares(y, basis[:, question.own], given, self.weights, shrunk=True)

        def statistic(orders: Ints) -> Floats:
            squares, effects = measure(orders)
            return np.asarray(
                (squares[:, -1] if question.is_axis else squares.sum(axis=1)) / np.maximum(effects, 1e-300)
            )

        return statistic


def _ranks(keys: list[Floats], rows: Rows, values: Floats, strata: Ints | None) -> Ints:
    """Rank the rows by lengths and angles. The table's own columns part the unlike rows that those leave tied."""
    rounded = np.array([(key / max(np.abs(key).max(), 1e-300)).round(8) for key in keys])
    order: Ints = np.lexsort(rounded[::-1])
    tied = ~np.diff(rounded[:, order]).any(axis=0)
    if (values[order[1:][tied]] != values[order[:-1][tied]]).any() or (strata is not None and tied.any()):
        order = rows.order
        order = order[np.lexsort(rounded[::-1, order])]
    return np.argsort(order)
