"""Bootstrap intervals under `cor=` and `missing=`, for five variables that all load 0.7 on one factor."""

from functools import partial

import numpy as np

import mvformula as mv
from tests.simulation import draws
from tests.simulation.descriptive import with_gaps
from tests.simulation.intervals import covered
from tests.simulation.reliability import EQUAL, EVEN_CUTS, ITEMS, answers
from tests.simulation.study import Study

PEARSON = EQUAL[0, 0] ** 2
SPEARMAN = 6 / np.pi * np.arcsin(PEARSON / 2)


def holed(generator, cor):
    data = answers(generator, 150, EVEN_CUTS) if cor == "polychoric" else draws.factored(generator, 150, EQUAL)
    return with_gaps(generator, data, draws.names("x", 5))


def components(generator, cor, missing):
    res = mv.pca(ITEMS, holed(generator, cor), cor=cor, missing=missing)
    eigenvalue = 1 + 4 * (SPEARMAN if cor == "spearman" else PEARSON)
    truths = {
        "eigenvalue": (("eigenvalues", "PC1", "eigenvalue"), eigenvalue),
        "loading": (("loadings", "x1", "PC1"), np.sqrt(eigenvalue / 5)),
    }
    return covered(res, generator, truths)


def factors(generator, cor, missing):
    res = mv.factor(ITEMS, holed(generator, cor), 1, cor=cor, missing=missing)
    return covered(res, generator, {"loading": (("loadings", "x1", "F1"), EQUAL[0, 0])})


INTERVALS = [
    Study(
        f"`{name}`, `bootstrap`",
        f"5 variables, n = 150, 15% gaps, {cor}, {missing}, 199 resamples",
        100,
        partial(trial, cor=cor, missing=missing),
        covers=True,
    )
    for name, trial, cor, missing in [
        ("pca", components, "pearson", "pairwise"),
        ("pca", components, "spearman", "pairwise"),
        ("pca", components, "pearson", "em"),
        ("factor", factors, "polychoric", "pairwise"),
    ]
]
