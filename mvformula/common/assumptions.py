"""Checks of normality, outlying rows and collinearity."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from mvformula.base.checks import Check, check_from_test
from mvformula.common.outlying import Outlying
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.design.sample import Sample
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
    sample, n, affordable = design.sample, moments.weight, normality.can_afford_skewness(len(design.sample), p)
    # A row's share of the residual scatter is Beta under normality.
    limit = special.betaincinv(p / 2, (df - p) / 2, 1 - _OUTLIER_LEVEL)

    def measure(run: Sample) -> tuple[np.ndarray, Outlying]:
        sums: Any = 0.0
        found = []
        for part in run.parts(len(coding), "Checking the distribution"):
            whitened = (part.matrix(coding)[:, triangle.kept] - moments.mean[triangle.kept]) @ triangle.inverse
            residual, room = (whitened[:, start:] ** 2).sum(axis=1), 1 - 1 / n - (whitened[:, :start] ** 2).sum(axis=1)
            thirds = normality.third_moments(whitened[:, start:], part.weights) if affordable else ()
            sums += np.append(part.weights @ residual**2, thirds)
            found.append(Outlying.among(part, np.where(room > 1e-9, residual, 0) / np.maximum(room, 1e-9), limit))
        return sums, Outlying.pooled(found)

    runs = sample.each(measure, len(coding))
    sums, outlying = np.sum([run[0] for run in runs], axis=0), Outlying.pooled(run[1] for run in runs)
    warning = "Mardia's test rejects multivariate normality; p-values are approximate."
    if affordable:
        yield check_from_test("skewness", normality.skewness_test(sums[1:], n, p), warning)
    else:
        yield Check("skewness", note=f"Not computed: too slow for {p:,} variables and {len(sample):,} rows.")
    yield check_from_test("kurtosis", normality.kurtosis_test(sums[0], n, p), warning)
    worst = min(outlying.largest, 1 - 1e-15)
    statistic = worst / (1 - worst) * (df - p) / p
    pvalue = min(special.fdtrc(p, df - p, statistic) * n, 1)
    note = outlying.note("with Mahalanobis p < .001")
    yield Check("outliers", outlying.weight, statistic, p, df - p, pvalue, bool(pvalue < 0.05), note)
