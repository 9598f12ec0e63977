"""Feldt's interval. 1 − alpha is the variance within people over that between them, a ratio that follows F."""

import numpy as np
from scipy import special

from mvformula.analyses.reliability.solution import ReliabilitySolution
from mvformula.arrays import Floats
from mvformula.design.estimators import map_filled
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.numerics.degrees import Yardstick


def limits(alpha: float, df: tuple[float, float], level: float) -> Floats:
    """Return the lower and the upper limit."""
    return np.asarray(1 - (1 - alpha) * special.fdtri(*df, [(1 + level) / 2, (1 - level) / 2]))


def degrees(fit: ReliabilitySolution, rows: Rows) -> tuple[float, float]:
    """Return the df between people and within them; 0 where the design effects of sampling weights are unknown."""
    moments, k = fit.moments, len(fit.coding)
    if moments.estimation:
        # With gaps, the number of rows would cover too seldom.
        df = moments.estimation.fewest - 1 if moments.powers is None else 0.0
        return df, df * (k - 1)
    moments = rows.for_tests(moments, fit.coding) if rows.are_present else moments
    yardstick = Yardstick.of_means(moments)
    if moments.squared is None:
        return yardstick.df, yardstick.df * (k - 1)
    root = moments.root * fit.keying.signs
    mean = root.mean(axis=1, keepdims=True)
    return yardstick.scatter_df(mean), yardstick.scatter_df((root - mean)[:, 1:]) * (k - 1)


def variance_ratio(fit: ReliabilitySolution, sample: Sample) -> float:
    """Return the variance of log(1 − alpha) that the rows show, over that which Feldt's model gives it."""
    moments, k = fit.moments, len(fit.coding)
    factors = fit.keying.signs / moments.norms.max() * np.sqrt(moments.weight)
    between = (fit.root.sum(axis=1) ** 2).sum() / k
    within = (fit.root**2).sum() - between
    if within <= 1e-12 * between:
        return np.nan

    def influence(block: Floats) -> Floats:
        scored = (block - moments.mean) * factors
        own = scored.sum(axis=1) ** 2 / k
        # A factor solution keeps rows that answered none of one scale's items.
        found: Floats = own / between - (np.einsum("ij,ij->i", scored, scored) - own) / within
        return np.nan_to_num(found)

    squares = sample.total(k, lambda part: part.weights @ map_filled(part, fit.coding, moments, influence) ** 2)
    return float(squares / moments.weight / (2 * k / (k - 1)))
