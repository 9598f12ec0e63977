"""Surrogate splits (Breiman and others, 1984): other predictors that mimic a split where its own is missing."""

import numpy as np

from mvformula.trees.population import Members
from mvformula.trees.predictors import Predictor
from mvformula.trees.splits import STAY, Split, split_at, split_by_levels

MOST_SURROGATES = 5
_LEAST_EACH_WAY = 2


def find_surrogates(split: Split, members: Members) -> None:
    """Give the split its best surrogates. Each must agree with it more often than its larger side does."""
    population = members.population
    sides = split.branches(members.values(split.predictor)) % 3
    totals = np.bincount(sides, members.weights, 3)[:2]
    means = np.bincount(sides, members.weights * population.y[members.rows], 3)[:2] / totals
    sides, found = sides.astype(float), []
    for position, predictor in enumerate(population.predictors):
        if position == split.predictor:
            continue
        levels, counts = population.tally(position, members.rows, sides, members.weights, 3, True)
        levels, counts = levels[levels != predictor.missing], counts[levels != predictor.missing, :2]
        if predictor.ordered:
            agreement, surrogate = _by_cut(position, predictor, levels, counts)
        else:
            agreement, surrogate = _by_category(position, predictor, levels, counts, means)
        if surrogate and agreement > totals.max() * (1 + 1e-10):
            found.append((surrogate, (agreement - totals.max()) / totals.min()))
    split.surrogates = sorted(found, key=lambda pair: -round(pair[1], 10))[:MOST_SURROGATES]


def _by_cut(position: int, predictor: Predictor, levels: np.ndarray, counts: np.ndarray) -> tuple[float, Split | None]:
    if len(levels) < 2:
        return 0, None
    first, second = counts[:, 0].cumsum(), counts[:, 1].cumsum()
    total, below = first[-1] + second[-1], (first + second)[:-1]
    same_way = (first - second)[:-1] + second[-1]
    allowed = (below >= _LEAST_EACH_WAY) & (total - below >= _LEAST_EACH_WAY)
    agreement = np.maximum(same_way, total - same_way) * allowed
    best = agreement.argmax()
    return agreement[best], split_at(position, predictor, levels[best], levels[best + 1], 2 * same_way[best] < total)


def _by_category(
    position: int, predictor: Predictor, levels: np.ndarray, counts: np.ndarray, means: np.ndarray
) -> tuple[float, Split | None]:
    levels, counts = levels[counts.any(axis=1)], counts[counts.any(axis=1)]
    # As in rpart, an evenly divided level joins the larger side, or failing that the one with the higher mean.
    default = np.lexsort((means, counts.sum(axis=0)))[-1]
    branches = np.where(counts[:, 0] == counts[:, 1], default, counts.argmax(axis=1))
    if len(np.unique(branches)) < 2:
        return 0, None
    return counts.max(axis=1).sum(), split_by_levels(position, predictor, levels, branches)


def majority_of(weights: np.ndarray) -> int:
    """Return the heavier of two branches; with a tie, rows stay."""
    return STAY if np.isclose(weights[0], weights[1], rtol=1e-12, atol=0) else int(weights.argmax())
