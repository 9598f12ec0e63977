"""Bootstrap intervals, against the true values. Signs are arbitrary, so the truth takes that of the fit."""

import numpy as np

import mvformula as mv
from tests.simulation import draws
from tests.simulation.study import Study


def covered(res, generator, truths):
    """`truths` gives, by name, a row of the bootstrap's table and its value in the population."""
    table = res.bootstrap(199, seed=int(generator.integers(2**31))).table
    return {name: table.at[row, "lower"] <= value <= table.at[row, "upper"] for name, (row, value) in truths.items()}


def cancorr(generator):
    res = mv.cancorr("y1 + y2 + y3 ~ x1 + x2 + x3", draws.correlated(generator, 100, 3, 3, [0.6, 0.3]))
    truths = {"first r": (("cancorr", "CV1", "cancorr"), 0.6), "second r": (("cancorr", "CV2", "cancorr"), 0.3)}
    return covered(res, generator, truths)


def pca(generator):
    # Five variables that all correlate 0.49.
    res, eigenvalue = mv.pca("~ .", draws.factored(generator, 100, np.full((5, 1), 0.7)), ncomp=1), 1 + 4 * 0.49
    loading = np.sqrt(eigenvalue / 5) * np.sign(res.loadings["PC1"].sum())
    truths = {
        "eigenvalue": (("eigenvalues", "PC1", "eigenvalue"), eigenvalue),
        "loading": (("loadings", "x1", "PC1"), loading),
    }
    return covered(res, generator, truths)


def lda(generator):
    # With the identity as the covariance matrix, the function is the unit vector along the means.
    data, direction = draws.grouped(generator, [30, 30, 30], 3), np.array([0.8, 0.6, 0])
    data[["x1", "x2", "x3"]] += np.outer(data["g"].map(draws.SPREAD), direction)
    res = mv.lda("g ~ .", data)
    coef = direction * np.sign(res.coef["LD1"] @ direction)
    truths = {"coefficient": (("coef", "x1", "LD1"), coef[0]), "zero coefficient": (("coef", "x3", "LD1"), 0)}
    return covered(res, generator, truths)


def manova(generator):
    data = draws.frame(generator, 100, y=2, x=2)
    res = mv.manova("y1 + y2 ~ x1 + x2", data.assign(y1=data["y1"] + 0.5 * data["x1"]))
    truths = {"coefficient": (("params", "x1", "y1"), 0.5), "zero coefficient": (("params", "x2", "y2"), 0)}
    return covered(res, generator, truths)


STUDIES = [
    Study("`cancorr`", "n = 100, 3 and 3 variables, true r = 0.6 and 0.3", 200, cancorr, covers=True),
    Study("`pca`", "n = 100, 5 variables, the first component", 200, pca, covers=True),
    Study("`lda`", "3 groups of 30, 3 variables, the first function", 200, lda, covers=True),
    Study("`manova`", "n = 100, 2 responses, 2 covariates", 200, manova, covers=True),
]
