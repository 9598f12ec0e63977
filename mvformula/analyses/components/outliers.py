"""How unusual a row is, within the kept components (Hotelling's T²) and outside them (the residual distance)."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from mvformula.analyses.components.solution import PCASolution
from mvformula.arrays import Floats
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.inference.checks import Check, inapplicable
from mvformula.inference.outlying import Outlying
from mvformula.locale import say

MEASURES = ("t2", "residual")


def distances(fit: PCASolution, sample: Sample) -> Floats:
    """Return both measures of each row."""
    axes, vectors = fit.axes, fit.basis
    precision = axes.moments.divisor() / axes.moments.divisor(axes.ddof) / axes.eigenvalues[: fit.retention.count]

    def measure(block: Floats) -> Floats:
        block -= axes.moments.mean
        block /= axes.scale
        scores = block @ vectors
        block -= (vectors @ scores.T).T
        residuals = np.sqrt(np.einsum("ij,ij->i", block, block))
        return np.column_stack([scores**2 @ precision, residuals * (residuals > 1e-7 * np.sqrt(axes.total))])

    return fit.map(sample, measure)


def _have_limits(fit: PCASolution) -> bool:
    """The limits hold only if the matrix estimates the covariances of the values that are scored."""
    how = fit.axes.moments.estimation
    return how is None or (how.cor == "pearson" and not how.repair)


def limits(fit: PCASolution, level: float, fitted: bool) -> tuple[float, float]:
    """T² is Beta in fitted rows and F in new ones; the squared residual is Box's (1954) scaled chi-square."""
    if not _have_limits(fit):
        return np.nan, np.nan
    moments, k = fit.axes.moments, fit.retention.count
    n, effective = moments.cases, max(moments.effective, min(moments.cases, k + 2))

    def among_new(size: float) -> float:
        return float(k * (size * size - 1) / size / max(size - k, 1e-9) * special.fdtri(k, size - k, level))

    if fitted:
        t2 = (n - 1) ** 2 / n * (special.betaincinv(k / 2, (n - k - 1) / 2, level) if k < n - 1 else 1 + 1e-9)
        # Unequal weights leave the covariances less certain, which moves fitted rows as far as it does new ones.
        t2 *= among_new(effective) / among_new(n) if effective < n else 1
    else:
        t2 = among_new(effective)
    if not len(rest := fit.axes.eigenvalues[k:]):
        return float(t2), 0.0 if fitted or k < n - 1 or k == len(fit.coding) else np.nan
    # The components were fitted to the old rows, so new ones lie farther off.
    rest = rest if fitted else rest * (effective + 1 + k) / (effective - 1 - k)
    return float(t2), np.sqrt(rest @ rest / rest.sum() * special.chdtri(rest.sum() ** 2 / (rest @ rest), 1 - level))


def checks(fit: PCASolution, rows: Rows) -> Iterator[Check]:
    """Count the fitted rows past each 99% limit, and flag one that is extreme for so many rows."""
    if not (rows.are_present and _have_limits(fit)):
        reason = say("checks.no_rows" if _have_limits(fit) else "components.other_matrix")
        yield from (inapplicable(name, reason) for name in MEASURES)
        return
    usual, extremes = limits(fit, 0.99, True), limits(fit, 1 - 0.05 / rows.nobs, True)

    def look(run: Sample) -> list[Outlying]:
        return [Outlying.among(run, *pair) for pair in zip(distances(fit, run).T, usual, strict=True)]

    found = map(Outlying.pooled, zip(*rows.sample.each(look, len(fit.coding)), strict=True))
    for name, far, limit, extreme in zip(MEASURES, found, usual, extremes, strict=True):
        note = far.note(say("components.past_limit", limit=limit))
        yield Check(name, far.cases, flagged=bool(far.largest > extreme), note=note)
