"""Checks of normality, outlying rows and collinearity."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from mvformula.base.checks import Check, check_from_test
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.errors import listed
from mvformula.numerics import normality
from mvformula.numerics.moments import Moments
from mvformula.numerics.triangle import triangulate

_OUTLIER_LEVEL = 0.001
_HIGH_VIF = 10


def collinearity(name: str, labels: pd.Index, inflation: np.ndarray) -> Check:
    """Report the largest variance inflation factor."""
    order = np.argsort(-inflation)
    high = labels[order[inflation[order] > _HIGH_VIF]]
    note = f"VIF over {_HIGH_VIF}: {listed(high, 5)}. Their weights are unstable; read the loadings instead."
    return Check(name, inflation.max(), flagged=len(high) > 0, note=note if len(high) else "The largest VIF.")


def distribution(
    design: Design, coding: Coding, moments: Moments, measured: np.ndarray, given: np.ndarray
) -> Iterator[Check]:
    """Check the residuals of the `measured` columns on the `given` ones for normality and for outlying rows.

    Columns that code a factor cannot be normal, so they are moved among the given ones.
    """
    coded = coding.has_factor[measured]
    triangle = triangulate(moments, given, measured[coded], measured[~coded])
    p = int(np.isin(triangle.kept, measured[~coded]).sum())
    start = len(triangle.kept) - p
    df = moments.weight - 1 - start
    obstacle = (
        "the fit has no rows" if not design.has_rows
        else "no variable is numeric" if not p
        else "there are too few rows" if df < p + 3 or len(triangle.kept) >= len(design.sample) - 1
        else ""
    )  # fmt: skip
    if obstacle:
        yield from (Check(name, note=f"Does not apply: {obstacle}.") for name in ("skewness", "kurtosis", "outliers"))
        return
    sample = design.sample

    def whitened(block: np.ndarray) -> np.ndarray:
        return (block[:, triangle.kept] - moments.mean[triangle.kept]) @ triangle.inverse

    def lengths(block: np.ndarray) -> np.ndarray:
        squares = whitened(block) ** 2
        return np.column_stack([squares[:, :start].sum(axis=1), squares[:, start:].sum(axis=1)])

    leverage, residual = sample.map(coding, lengths).T
    warning = "Mardia's test rejects multivariate normality; p-values are approximate."
    if normality.can_afford_skewness(len(sample), p):
        blocks = ((whitened(block)[:, start:], weights) for block, weights in sample.blocks(coding, "Skewness"))
        yield check_from_test("skewness", normality.skewness_test(blocks, moments.weight, p), warning)
    else:
        yield Check("skewness", note=f"Not computed: too slow for {p:,} variables and {len(sample):,} rows.")
    yield check_from_test("kurtosis", normality.kurtosis_test(residual, sample.weights, p), warning)
    room = 1 - 1 / moments.weight - leverage
    yield _outliers(np.where(room > 1e-9, residual, 0) / np.maximum(room, 1e-9), design, p, df)


def _outliers(share: np.ndarray, design: Design, p: int, df: float) -> Check:
    """Test each row's share of the residual scatter, which is Beta under normality; Bonferroni for the worst."""
    far = np.flatnonzero(share > special.betaincinv(p / 2, (df - p) / 2, 1 - _OUTLIER_LEVEL))
    worst = min(share.max(), 1 - 1e-15)
    statistic = worst / (1 - worst) * (df - p) / p
    pvalue = min(special.fdtrc(p, df - p, statistic) * design.nobs, 1)
    rows = design.sample.take(far[np.argsort(-share[far], kind="stable")])
    note = f"Rows with Mahalanobis p < .001, worst first: {listed(rows.index, 5)}." if len(far) else ""
    return Check("outliers", rows.total_weight, statistic, p, df - p, pvalue, bool(pvalue < 0.05), note)
