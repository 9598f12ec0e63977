"""Redundancy analysis with its test at 999 permutations, beside vegan's `rda` and `anova`."""

import numpy as np
import pandas as pd

import mvformula as mv
from benchmarks.peers import HEADER, gap
from benchmarks.rscript import in_r
from benchmarks.timing import seconds, timed

__all__ = ["HEADER", "rows"]

SIZES = [(70, 35, 5), (200, 100, 5), (1_000, 200, 8), (100, 2_000, 5)]


def rows(only):
    if only not in "`rda`":
        return
    for sites, species, predictors in SIZES:
        generator = np.random.default_rng(0)
        x = generator.normal(size=(sites, predictors))
        y = generator.poisson(np.exp(x @ generator.normal(0, 0.2, (predictors, species))))
        data = pd.DataFrame(y).add_prefix("sp").join(pd.DataFrame(x).add_prefix("x"))
        ours, tests = timed(lambda data=data: mv.rda("cols('sp*') ~ .", data, transform="hellinger").tests)
        call = 'anova(rda(decostand(y, "hellinger") ~ x), permutations = 999)'
        if peer := in_r("library(vegan)", call, "fit$F[1]", x=x, y=y):
            times = seconds(ours), seconds(peer[0]), f"{peer[0] / ours:.1f}"
            job = f"`rda` and its test, {sites:,} sites x {species:,} species, {predictors} predictors"
            yield job, "vegan, `rda` and `anova`", *times, "10", gap(tests["statistic"], peer[1])
