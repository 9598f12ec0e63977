"""Test a stepwise fit: select afresh for each shuffle of the groups, and compare the Wilks' lambda that it reaches."""

import numpy as np
import pandas as pd

from mvformula.analyses.discriminant.stepwise import StepwiseSelector
from mvformula.arrays import Floats, Ints
from mvformula.design.scatter import moments_of
from mvformula.design.weights import Weights
from mvformula.inference.resampling.permutation import case_counts, permutation_pvalues, pvalues_of_orders
from mvformula.inference.resampling.shuffles import ROUND_OFF
from mvformula.inference.resampling.weighted_shuffles import weights_follow_first
from mvformula.inference.tests import make_tests
from mvformula.numerics.moments import Moments
from mvformula.numerics.roundoff import is_constant


def shuffle_selection(
    selector: StepwiseSelector, x: Floats, codes: Ints, weighting: Weights, n: int, seed: int | None
) -> pd.DataFrame:
    """Make `n` shuffles. `x` holds the candidates' columns, and `codes` the groups."""
    weights, counts, members = weighting.values, case_counts(weighting.counts), np.eye(codes.max() + 1)[codes]
    x = (x - np.average(x, axis=0, weights=weights)) * ~is_constant(x)
    dummies, total, sizes = np.arange(members.shape[1] - 1), (x.T * weights) @ x, weights @ members

    def strength(between: Floats, total: Floats, moments: Moments) -> list[float]:
        return [-selector.select(_within(between, total), total, moments, dummies).log_wilks[-1]]

    def of_sums(sums: Floats) -> list[float]:
        return strength(sums / sizes @ sums.T, total, Moments(sizes.sum(), np.empty(0), np.empty((0, 0))))

    def of_order(order: Ints) -> list[float]:
        both = np.hstack([members[:, 1:], x[order]] if groups_stay else [members[order, 1:], x])
        moments = moments_of(lambda part: both[part].copy(), weighting, both.shape[1])
        groups, own = np.hsplit(moments.root, [len(dummies)])
        explained = np.linalg.qr(groups)[0].T @ own
        return strength(explained.T @ explained, own.T @ own, moments)

    sums, varies = (x.T * weights) @ members, np.diag(total) > 0
    # The subtraction magnifies round-off by the ratio of the total scatter to that within groups.
    within = _within(sums / sizes @ sums.T, total)
    slack = np.log1p(ROUND_OFF * (np.diag(total)[varies] / np.diag(within)[varies]).max())
    if weighting.sampling is None:
        observed = np.array(of_sums(sums))
        pvalues = permutation_pvalues(
            observed - slack, lambda batch: list(map(of_sums, batch)), members, x, counts, n, seed, batch=1
        )
    else:
        groups_stay = weights_follow_first(members[:, 1:], x, weights)
        observed = np.array(of_order(np.arange(len(x))))
        pvalues = pvalues_of_orders(
            observed - slack, lambda batch: list(map(of_order, batch)), len(x), x.shape[1], n, seed, batch=1
        )
    return make_tests(["wilks"], np.exp(-observed), np.nan, np.nan).assign(pvalue=pvalues)


def _within(between: Floats, total: Floats) -> Floats:
    products = total - between
    # A column that a shuffle separates perfectly is the strongest, whichever way round-off falls.
    np.fill_diagonal(products, np.maximum(np.diag(products), 1e-14 * np.diag(total)))
    return products
