"""The tests and intervals of `repeated`: with and without sphericity, and under sampling weights."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy

FORMULA = "a + b + c + d ~ group"


def occasions(generator, groups, is_spherical):
    """Draw four occasions around each subject's level: independent, or as a random walk (epsilon 0.69)."""
    noise = generator.normal(size=(len(groups), 4))
    values = (noise if is_spherical else noise.cumsum(axis=1)) + generator.normal(size=(len(groups), 1))
    return pd.DataFrame(values, columns=list("abcd")).assign(group=pd.Categorical(groups))


def pvalues(res, is_spherical):
    effects = res.effects
    found = {"group": res.tests.loc["group", "pvalue"]}
    for correction in ("gg", "hf", None) if is_spherical else ("gg", "hf"):
        tests = effects.anova_table(correction)["pvalue"].iloc[1:]
        found |= {f"{term} ({correction or 'plain'})": value for term, value in tests.items()}
    found |= {
        f"{term} (Wilks)": value for term, value in effects.multivariate["pvalue"].iloc[4::4].droplevel(1).items()
    }
    found["linear trend"] = res.trend_tests()["pvalue"].iloc[0]
    found["any pair of times"] = res.pairwise()["adjusted_pvalue"].min()
    return found | ({"Mauchly": effects.sphericity["pvalue"].iloc[0]} if is_spherical else {})


def covered(res):
    frames = {
        "cell mean": res.marginal_means("group:time").iloc[:1],
        "all pairs of times (Tukey)": res.pairwise(adjust="tukey"),
        "across group and time": res.pairwise("group:time", adjust="none").iloc[[6]],
    }
    return {name: bool((frame["lower"] * frame["upper"] <= 0).all()) for name, frame in frames.items()}


def fit(generator, is_spherical):
    return mv.repeated(FORMULA, occasions(generator, np.repeat([0, 1, 2], [6, 10, 14]), is_spherical))


def weighted_fit(generator, scheme, is_spherical, typ):
    strata, weights = scheme(generator, ROWS)
    return mv.repeated(FORMULA, occasions(generator, strata, is_spherical), weights=weights, typ=typ)


def plain(generator, is_spherical):
    return pvalues(fit(generator, is_spherical), is_spherical)


def weighted(generator, scheme, effect, is_spherical, typ):
    return pvalues(weighted_fit(generator, scheme, is_spherical, typ), is_spherical)


def weighted_intervals(generator, scheme, effect):
    return covered(weighted_fit(generator, scheme, False, 2))


STUDIES = [
    Study("`repeated`", f"groups of 6, 10 and 14, {name}", 1000, partial(plain, is_spherical=is_spherical))
    for name, is_spherical in (("spherical", True), ("random walk", False))
]
INTERVALS = [
    Study("`repeated`", "groups of 6, 10 and 14, random walk", 1000, lambda rng: covered(fit(rng, False)), covers=True)
]
WEIGHTED = [
    WeightedStudy("`repeated`, spherical, type 2", 1000, partial(weighted, is_spherical=True, typ=2)),
    WeightedStudy("`repeated`, random walk, type 3", 1000, partial(weighted, is_spherical=False, typ=3)),
]
WEIGHTED_INTERVALS = [WeightedStudy("`repeated`", 1000, weighted_intervals, covers=True)]
