"""PERMANOVA beside scikit-bio and vegan, at 999 permutations. All start from the same Bray-Curtis distances."""

import numpy as np
import pandas as pd

import mvformula as mv
from benchmarks.peers import HEADER, gap
from benchmarks.rscript import in_r
from benchmarks.timing import seconds, timed

__all__ = ["HEADER", "rows"]


def community(sites, groups):
    generator = np.random.default_rng(0)
    counts = pd.DataFrame(generator.negative_binomial(1, 0.3, (sites, 60))).add_prefix("sp")
    a, b = (generator.integers(levels, size=sites) for levels in (groups, 3))
    return mv.distance("~ .", counts, metric="braycurtis"), pd.DataFrame(
        {"a": a, "b": b, "x": generator.normal(size=sites)}
    )


def fit(formula, d, env):
    return mv.permanova(formula, env, eval_env={"d": d}).tests["statistic"]


def one_factor(job, groups):
    from skbio import DistanceMatrix
    from skbio.stats.distance import permanova

    d, env = community(1500, groups)
    matrix = DistanceMatrix(d.matrix.to_numpy())
    took, peer = timed(lambda: permanova(matrix, env["a"].to_numpy(), permutations=999))
    ours, found = timed(lambda: fit("d ~ C(a)", d, env))
    return (
        job,
        "scikit-bio",
        seconds(ours),
        seconds(took),
        f"{took / ours:.1f}",
        "2",
        gap(found, [peer["test statistic"]]),
    )


def three_terms(job):
    d, env = community(400, 4)
    setup = "library(vegan); d <- as.dist(d); env <- data.frame(a = factor(e[, 1]), b = factor(e[, 2]), x = e[, 3])"
    if peer := in_r(setup, 'adonis2(d ~ a + b + x, env, by = "margin")', "fit$F[1:3]", d=d.matrix, e=env):
        (ours, found), took = timed(lambda: fit("d ~ C(a) + C(b) + x", d, env)), peer[0]
        yield job, "vegan, `adonis2`", seconds(ours), seconds(took), f"{took / ours:.1f}", "20", gap(found, peer[1])


def rows(only):
    for groups in (4, 10, 50):
        if only in (job := f"`permanova`, 1,500 sites in {groups} groups"):
            yield one_factor(job, groups)
    if only in (job := "`permanova`, 400 sites, three terms"):
        yield from three_terms(job)
