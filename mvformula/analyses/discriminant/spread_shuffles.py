"""Test a quadratic rule against shuffles of the groups, by the likelihood ratio for equal means and covariances.

Lambda is the geometric mean of the groups' generalised variances, over the total one. Unlike Wilks' lambda for means,
it also falls where the groups differ only in spread or in correlation.
"""

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Ints
from mvformula.design.weights import Weights
from mvformula.inference.resampling.permutation import case_counts, permutation_pvalues, pvalues_of_orders
from mvformula.inference.resampling.shuffles import ROUND_OFF
from mvformula.inference.tests import make_tests
from mvformula.memory import check_fits


def shuffle_quadratic(x: Floats, codes: Ints, weighting: Weights, n: int, seed: int | None) -> pd.DataFrame:
    """Make `n` shuffles. `x` holds the predictors, of full rank, and `codes` the groups."""
    weights, counts, members = weighting.values, case_counts(weighting.counts), np.eye(codes.max() + 1)[codes]
    check_fits(2 * len(x) * (x.shape[1] + 1) ** 2, "The products of every two predictors", "Use fewer predictors.")
    z = _whitened(x, weights)
    first, second = np.triu_indices(z.shape[1])
    products = z[:, first] * z[:, second]
    # A shuffle may leave a dummy constant in a group. About one case of the total scatter keeps lambda above zero.
    shrinkage = 1 / (counts @ members).min()
    sums = products.T @ (members * weights[:, None])

    if weighting.sampling is None:
        strength = _strength(sums[None], shrinkage)
        pvalues = permutation_pvalues(
            strength - ROUND_OFF, lambda batch: _strength(batch, shrinkage)[:, None], members, products, counts, n, seed
        )
    else:
        pvalues = _of_weighted_rows(products, members, weights, shrinkage, n, seed)
    return make_tests(["lambda"], np.exp(-_strength(sums[None], 0)), np.nan, np.nan).assign(pvalue=pvalues)


def _of_weighted_rows(
    products: Floats, members: Floats, weights: Floats, shrinkage: float, n: int, seed: int | None
) -> Floats:
    """Shuffle the groups among rows that keep their weights.

    A group's distribution does not depend on the scale of its weights. So each group's are brought to a mean of 1, lest
    a shuffle mix heavy and light groups, and each group counts by its effective size.
    """
    weights = weights / (members @ (weights @ members / members.sum(axis=0)))

    def of_orders(orders: Ints) -> Floats:
        weighted = members[orders] * weights[:, None]
        weighted *= (weighted.sum(axis=1) / (weights @ weighted))[:, None]
        sums = products.T @ weighted
        return np.asarray(_strength(sums, shrinkage) * sums[:, 0].sum(axis=1) / len(weights))[:, None]

    thresholds = of_orders(np.arange(len(weights))[None])[0] - ROUND_OFF
    return pvalues_of_orders(thresholds, of_orders, len(weights), members.shape[1] + products.shape[1], n, seed)


def _whitened(x: Floats, weights: Floats) -> Floats:
    """Return a column of ones, and then uncorrelated combinations of mean 0 and variance 1."""
    roots = np.sqrt(weights / weights.sum())[:, None]
    basis = np.linalg.qr((x - np.average(x, axis=0, weights=weights)) * roots)[0]
    return np.column_stack([np.ones(len(x)), basis / roots])


def _strength(sums: Floats, shrinkage: float) -> Floats:
    """Return −ln Λ of each shuffle, from the sums of products (down) in each group (across)."""
    size = int(np.sqrt(2 * sums.shape[1]))
    places = np.zeros((size, size), dtype=int)
    places[np.triu_indices(size)] = np.arange(sums.shape[1])
    own = sums.swapaxes(1, 2)[..., np.maximum(places, places.T)]
    weights, total = own[..., 0, 0], _covariances(own.sum(axis=1, keepdims=True))
    shrunk = (1 - shrinkage) * _covariances(own) + shrinkage * total
    gaps = np.linalg.slogdet(total)[1] - np.linalg.slogdet(shrunk)[1]
    return np.asarray(np.average(gaps, axis=1, weights=weights))


def _covariances(products: Floats) -> Floats:
    """Turn sums of products, whose first row and column are those with the ones, into covariances."""
    means = products / products[..., :1, :1]
    return np.asarray(means[..., 1:, 1:] - means[..., 1:, :1] * means[..., :1, 1:])
