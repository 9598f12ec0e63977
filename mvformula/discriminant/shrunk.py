"""The linear rule with its pooled correlations shrunk toward the identity, for more predictors than rows."""

import numpy as np

from mvformula.design.coding import Coding
from mvformula.design.sample import Sample
from mvformula.discriminant.linear import LinearRule, assemble, present_dummies, separation
from mvformula.errors import DataError, listed
from mvformula.numerics.moments import Moments
from mvformula.numerics.ridge import ledoit_wolf, shrunk_whitening
from mvformula.numerics.triangle import partial_out


def fit_shrunk(
    moments: Moments,
    dummies: Coding,
    coding: Coding,
    counts: np.ndarray,
    amount: float | str,
    sample: Sample,
    strict: bool,
) -> LinearRule:
    """Fit as `fit_linear` does. Unless `strict`, a column that does not vary within groups is set aside."""
    q = len(dummies)
    removed = partial_out(moments, present_dummies(counts))
    kept = q + np.flatnonzero(removed.varies[q:])
    if strict and len(lost := np.setdiff1d(q + np.flatnonzero(~moments.is_constant[q:]), kept)):
        raise separation(moments, coding, removed.given, lost[0], q)
    if not len(kept):
        raise DataError(f"No predictor varies within the groups: see {listed(coding.names)}.")
    within, slopes = removed.root[:, kept], removed.slopes[:, kept]
    if isinstance(amount, str):
        norms = np.linalg.norm(within, axis=0)

        def fourth_powers(part: Sample) -> float:
            block = part.matrix(dummies + coding) - moments.mean
            residuals = (block[:, kept] - block[:, removed.given] @ slopes) / norms
            return part.weights @ (residuals**2).sum(axis=1) ** 2

        amount = ledoit_wolf(within, sample.total(len(coding), fourth_powers), moments.weight)
    whitening = shrunk_whitening(within, amount, moments.root[:, kept])
    return assemble(moments, coding, counts, kept, slopes, within, whitening, amount)
