"""PERMANOVA and its dispersion test, on Bray-Curtis distances of skewed counts, with 99 or 119 shuffles."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study

SPECIES = 10


def fit(generator, right, sites, shift=0, **options):
    counts = generator.poisson(generator.gamma(2, 2, (len(sites), SPECIES)) * np.exp(shift))
    data = sites.join(pd.DataFrame(counts).add_prefix("sp"))
    seed = int(generator.integers(2**31))
    return mv.permanova(f"cols('sp*') ~ {right}", data, metric="braycurtis", n=99, seed=seed, **options)


def effect(generator, values, size):
    return size * np.outer(values, generator.normal(size=SPECIES))


def one_factor(generator, sizes):
    res = fit(generator, "C(g)", pd.DataFrame({"g": np.repeat(range(len(sizes)), sizes)}))
    return {"term": res.tests["pvalue"].item(), "dispersion": res.dispersion_test()["pvalue"].item()}


def linear(generator, right, sites, shift, **options):
    """Fit skewed measurements, whose effects add up exactly, so that the other terms leave no interaction."""
    data = sites.join(pd.DataFrame(generator.exponential(size=(len(sites), SPECIES)) + shift).add_prefix("sp"))
    return mv.permanova(f"cols('sp*') ~ {right}", data, n=119, seed=int(generator.integers(2**31)), **options)


def covariate(generator):
    g, h = np.repeat([0, 1, 2], [6, 9, 15]), np.arange(30) % 2
    x = g + generator.exponential(size=30)
    sites = pd.DataFrame({"g": g, "h": h, "x": x})
    res = linear(generator, "x + C(g) * C(h)", sites, effect(generator, x, 1) + effect(generator, h, 1))
    tests, pair = res.tests["pvalue"], res.pairwise("g")["adjusted_pvalue"].min()
    return {"term": tests["C(g)"], "interaction": tests["C(g):C(h)"], "any pair": pair}


def gradient(generator):
    g = np.repeat([0, 1, 2], [6, 9, 15])
    x = g / 2 + generator.normal(size=30)
    res = fit(generator, "x + C(g)", pd.DataFrame({"g": g, "x": x}), effect(generator, x, 0.2))
    return {"term": res.tests.loc["C(g)", "pvalue"]}


def blocks(generator):
    block = np.arange(24) // 3
    sites = pd.DataFrame({"g": np.arange(24) % 3, "block": block})
    res = fit(generator, "C(g)", sites, 0.5 * generator.normal(size=(8, SPECIES))[block], strata="block")
    return {"term": res.tests["pvalue"].item(), "dispersion": res.dispersion_test()["pvalue"].item()}


def confounded_blocks(generator, right):
    block, g = np.arange(32) // 4, np.arange(32) % 2
    level = generator.normal(size=8)[block]
    x = level + g + generator.normal(size=32) / 2
    shift = effect(generator, level, 2) + effect(generator, x, 1)
    res = linear(generator, right, pd.DataFrame({"g": g, "x": x, "block": block}), shift, strata="block")
    return {"term": res.tests.loc["C(g)", "pvalue"]}


STUDIES = [
    *(
        Study("`permanova`", f"groups of {design}", 1000, partial(one_factor, sizes=sizes))
        for design, sizes in {
            "3, 3, 3 and 3": [3] * 4,
            "5, 5 and 5": [5] * 3,
            "3, 8 and 20": [3, 8, 20],
            "20 and 20": [20, 20],
        }.items()
    ),
    Study("`permanova`, covariate", "n = 30, unbalanced 3 × 2, Euclidean", 1000, covariate),
    Study("`permanova`, covariate", "groups of 6, 9 and 15 along a gradient", 1000, gradient),
    Study("`permanova`, strata", "8 blocks of 3", 1000, blocks),
    Study(
        "`permanova`, strata, covariate",
        "8 blocks of 4, confounded, Euclidean",
        1000,
        partial(confounded_blocks, right="x + C(g)"),
    ),
    Study(
        "`permanova`, strata, covariate",
        "the same, with the blocks as a term",
        1000,
        partial(confounded_blocks, right="C(block) + x + C(g)"),
    ),
]
