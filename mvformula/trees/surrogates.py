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
    sides = sides.astype(float)

    def mimic(position: int) -> tuple[float, Split | None]:
        predictor = population.predictors[position]
        if position == split.predictor:
            return 0, None
        levels, counts = population.tally(position, members.rows, sides, members.weights, 3, True)
        known = slice(len(levels) - (levels[-1] == predictor.missing))
        if predictor.ordered:
            return _by_cut(position, predictor, levels[known], counts[known, :2])
        return _by_category(position, predictor, levels[known], counts[known, :2], means)

    found = [
        (surrogate, (agreement - totals.max()) / totals.min())
        for agreement, surrogate in members.each_predictor(mimic)
        if surrogate and agreement > totals.max() * (1 + 1e-10)
    ]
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
