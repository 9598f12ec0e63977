"""A fit of repeated measures, as plain data."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import null_space

from mvformula.analyses.manova.layout import Layout
from mvformula.analyses.manova.least_squares import LinearFit
from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import DataError, too_few_rows
from mvformula.inference.capabilities import Numbers, Quantity
from mvformula.locale import say
from mvformula.numerics.qr import factorise, orthogonalise
from mvformula.records import record

_PARAMS = Quantity("params", say("manova.params"), columns="response")


@record
class RepeatedSolution:
    """The regression of every occasion on the terms between subjects.

    Attributes
    ----------
    between : MANOVASolution
        It keeps predictors only, so that the occasions need not be independent.
    centre : ndarray
        The centred row of the kept predictors at which the within terms themselves are tested.
    """

    between: MANOVASolution
    centre: Floats

    @cached_property
    def occasions(self) -> Ints:
        """The responses, among all the columns."""
        return np.arange(len(self.between.predictors), len(self.between.coding))

    @cached_property
    def root(self) -> Floats:
        """A root of the occasions' sums of squares and products."""
        return self.between.moments.root[:, self.occasions]

    @property
    def mean(self) -> Floats:
        """The mean of each occasion."""
        return self.between.moments.mean[self.occasions]

    @cached_property
    def residuals(self) -> Floats:
        """A root of what the terms between subjects leave."""
        basis = self.between.yardstick.basis
        return self.root - basis @ (basis.T @ self.root)

    @cached_property
    def slopes(self) -> Floats:
        """The coefficients of the kept predictors."""
        return self.between.qr.inverse @ (self.between.yardstick.basis.T @ self.root)

    def noise(self, weights: Floats) -> Floats:
        """Return the length of root that rounding alone could leave in each combination of the occasions."""
        assert self.between.moments.noise is not None
        return np.asarray(self.between.moments.noise[self.occasions] @ np.abs(weights))

    @property
    def params(self) -> Floats:
        """The intercepts, then the slopes."""
        return np.vstack([self.mean - self.between.moments.mean[self.between.x] @ self.slopes, self.slopes])

    @property
    def keys(self) -> list[str]:
        """The variables that a prediction needs."""
        return self.between.keys

    @property
    def outcome(self) -> Numbers:
        """Every occasion."""
        return Numbers(self.between.responses, np.arange(len(self.occasions)))

    def predict(self, sample: Sample) -> Floats:
        """Predict every occasion."""
        params, x = self.params, self.between.x
        return sample.map(self.between.predictors, lambda block: block[:, x] @ params[1:] + params[0])

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows."""
        return {_PARAMS: self.params}


def solve(rows: Rows, predictors: Coding, responses: Coding, typ: int, layout: Layout | None) -> RepeatedSolution:
    """Fit by least squares. A refit is given the `layout` of all the rows, and makes no tests."""
    moments = rows.moments(predictors + responses, tested=layout is None)
    kept = orthogonalise(moments, np.arange(len(predictors))).kept
    if moments.cases < len(kept) + 2:
        raise too_few_rows(moments.cases, "subjects leaves no degrees of freedom for error. Use fewer terms or levels.")
    if moments.is_constant[len(predictors) :].all():
        raise DataError("The subjects do not differ on any occasion: each is constant, so there is no error.")
    fit = LinearFit(predictors, responses, moments, kept)
    centre: Floats = np.zeros(len(predictors))
    if layout is None:
        layout = replace(Layout.of(rows, fit), subjects=[])
        if typ == 3 and len(kept):
            centre = _balanced_row(fit) if layout.is_regular else _estimable_row(rows, fit, layout)
    return RepeatedSolution(MANOVASolution(predictors, responses, moments, kept, layout), centre[kept])


def _balanced_row(fit: LinearFit) -> Floats:
    """Return the centred row where sum-to-zero columns are 0, and covariates at their means."""
    in_place = fit.predictors.per_column(
        len(each.keys) == 1 and each.contrasts[0] is None for each in fit.predictors.pieces
    )
    return np.where(in_place, 0, -fit.moments.mean[: len(fit.predictors)])


def _estimable_row(rows: Rows, fit: LinearFit, layout: Layout) -> Floats:
    """Return SAS's type III intercept: the estimable mean that spreads most evenly over the terms' cells."""
    cells = rows.design.code([term for term in fit.predictors.terms if set(term) <= set(layout.sizes)], "indicator")
    moments, width = rows.moments(fit.predictors + cells), len(fit.predictors)
    basis = moments.root[:, fit.x] @ factorise(moments, fit.x).inverse
    moves, shares = moments.root.T @ basis, moments.mean[width:]
    has_number = fit.predictors.per_column(not set(each.keys) <= set(layout.sizes) for each in fit.predictors.pieces)
    held = np.flatnonzero(has_number & ~moments.is_constant[:width])
    pinned = moves[held] / moments.norms[held, None]
    start = np.linalg.lstsq(pinned, _balanced_row(fit)[held] / moments.norms[held], rcond=1e-9)[0]
    free = null_space(pinned, 1e-9) if len(held) else np.eye(len(fit.x))
    step = np.linalg.lstsq(moves[width:] @ free, -shares - moves[width:] @ start, rcond=1e-9)[0]
    return np.asarray(moves[:width] @ (start + free @ step))
