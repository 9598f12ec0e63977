"""The permutation test of `qda`, and the bootstrap of a map."""

from functools import cache, partial

import numpy as np
import pandas as pd

import mvformula as mv
from mvformula.analyses.mds.resampling import Remapper, laid_over
from tests.simulation import draws
from tests.simulation.classical import pvalues
from tests.simulation.shuffled import shuffle
from tests.simulation.study import Study
from tests.simulation.weighted import WeightedStudy, raked

POPULATION, RESAMPLES = 1_200, 99
GAP, NO_GAP = (3, 2, 1, 0.7, 0.5), (3, 1.5, 1.5, 0.7, 0.5)


def qda(generator, sizes, skewed=False):
    data = draws.grouped(generator, sizes, 3)
    if skewed:
        data = data.assign(x1=np.exp(data["x1"]), x2=data["x2"].round())
    return pvalues(shuffle(mv.qda("g ~ .", data), generator, 19))


def weighted_qda(generator, scheme, effect, follow, n=200):
    """The weights are a product of factors, for the groups, for the strata of a predictor, or for both."""
    (groups, by_group), (strata, by_stratum) = scheme(generator, n), scheme(generator, n)
    while np.bincount(groups).min() < 5:
        groups, by_group = scheme(generator, n)
    data = draws.frame(generator, n, x=3).mul(1 + effect * (groups == 0), axis=0)
    data["x1"] += 2 * strata
    weights = {"groups": by_group, "predictor": by_stratum, "both": by_group * by_stratum}[follow]
    res = mv.qda("g ~ .", data.assign(g=groups), weights=weights, weight_type="sampling")
    return pvalues(shuffle(res, generator, 19))


def _map(data, method, **options):
    return mv.mds("~ .", data, method, **options, **({} if method == "classical" else {"n_starts": 1}))


@cache
def _population(method, spreads, metric, level):
    rows = np.random.default_rng(0).normal(size=(POPULATION, len(spreads))) * spreads
    if metric == "braycurtis":
        optima = np.random.default_rng(1).normal(size=(12, 2)) * 3
        rows = np.random.default_rng(2).poisson(0.5 + 20 * np.exp(-((rows[:, None, :2] - optima) ** 2).sum(2) / 18))
    data = pd.DataFrame(rows).add_prefix("x")
    res = _map(data, method, metric=metric, level=level)
    return data, res.points.to_numpy(), res.stress


def covers_map(generator, method, n, spreads=GAP, metric="euclidean", scheme=None, level=None):
    """The truth is the drawn rows' places in the population's map, laid over the fit.

    A map whose points get no intervals is drawn again, unless the population has no gap; then only its stress counts.
    """
    data, points, stress = _population(method, spreads, metric, level)
    rows, weights = generator.choice(POPULATION, n, replace=False), scheme(generator, n)[1] if scheme else None
    res = _map(data.iloc[rows], method, metric=metric, weights=weights, level=level)
    if spreads != NO_GAP and not Remapper.of(res.problem, res.solution.points).is_settled:
        return covers_map(generator, method, n, spreads, metric, scheme, level)
    found = res.bootstrap(RESAMPLES, seed=int(generator.integers(2**31)))
    lower, upper = found["stress"][["lower", "upper"]].iloc[0]
    covered = {"stress": lower <= stress <= upper}
    if spreads == NO_GAP:
        return covered
    truth = laid_over(points[rows], res.points.to_numpy(), res.problem.weights, level != "absolute")
    limits, region = found["points"], found.regions()
    inside = limits["lower"].le(truth.ravel(order="F")) & limits["upper"].ge(truth.ravel(order="F"))
    gaps = (truth - res.points.to_numpy()) @ [1, 1j] * np.exp(-1j * np.radians(region["angle"].to_numpy()))
    within = np.hypot(gaps.real / region["major"], gaps.imag / region["minor"]) <= 1
    return covered | {"coordinates": inside.mean(), "regions": within.mean()}


STUDIES = [
    Study("`qda`", "groups of 8, 15 and 40", 2000, partial(qda, sizes=[8, 15, 40])),
    Study("`qda`", "groups of 20 and 40, skewed and tied", 2000, partial(qda, sizes=[20, 40], skewed=True)),
]
WEIGHTED = [
    WeightedStudy(f"`qda`, shuffled; weights follow {words}", 1000, partial(weighted_qda, follow=follow), 0.6)
    for follow, words in {"groups": "the groups", "predictor": "a predictor", "both": "both"}.items()
]
INTERVALS = [
    Study("`mds`, bootstrap", design, replicates, partial(covers_map, **options), covers=True)
    for design, replicates, options in [
        ("classical, 50 rows", 300, {"method": "classical", "n": 50}),
        ("classical, 50 rows, raked weights", 200, {"method": "classical", "n": 50, "scheme": raked}),
        ("classical, 50 rows, dimensions 2 and 3 equal", 200, {"method": "classical", "n": 50, "spreads": NO_GAP}),
        ("metric, 50 rows", 100, {"method": "metric", "n": 50}),
        ("absolute, 50 rows", 100, {"method": "metric", "n": 50, "level": "absolute"}),
        ("non-metric, Bray-Curtis, 30 rows", 100, {"method": "nonmetric", "n": 30, "metric": "braycurtis"}),
    ]
]
