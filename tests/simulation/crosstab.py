"""The test and the intervals of `ca`, without weights and under sampling weights."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy

CELLS = np.array([[14, 5, 3, 3], [5, 12, 4, 4], [4, 6, 10, 5], [2, 3, 6, 14]]) / 100


def independent(generator, n):
    shares = np.outer([0.1, 0.2, 0.3, 0.4], [0.1, 0.15, 0.2, 0.25, 0.3])
    return {"chi2": mv.ca(generator.multinomial(n, shares.ravel()).reshape(4, 5)).tests["pvalue"].iloc[0]}


def covered(res):
    truth, found = mv.ca(CELLS), res.bootstrap(199).table
    turn = np.sign(res.col_coords["Axis1"] @ truth.col_coords["Axis1"])
    truths = {
        "inertia 1": (found.loc["eigenvalues"].iloc[0], truth.eigenvalues.iloc[0]),
        "inertia 2": (found.loc["eigenvalues"].iloc[1], truth.eigenvalues.iloc[1]),
        "row on axis 1": (found.loc["row_coords"].iloc[0], turn * truth.row_coords.iloc[0, 0]),
        "column on axis 1": (found.loc["col_coords"].iloc[2], turn * truth.col_coords.iloc[2, 0]),
    }
    return {name: row["lower"] <= value <= row["upper"] for name, (row, value) in truths.items()}


def bootstrapped(generator):
    return covered(mv.ca(generator.multinomial(ROWS, CELLS.ravel()).reshape(4, 4)))


def weighted_bootstrap(generator, scheme, effect):
    rows, columns = np.divmod(generator.choice(CELLS.size, ROWS, p=CELLS.ravel()), 4)
    return covered(mv.ca("a ~ b", pd.DataFrame({"a": rows, "b": columns}), weights=scheme(generator, ROWS)[1]))


def weighted(generator, scheme, effect):
    strata, weights = scheme(generator, ROWS)
    data = pd.DataFrame({"stratum": strata, "a": generator.choice(4, ROWS), "b": generator.choice(5, ROWS)})
    data["b"] = data["b"].mask((generator.random(ROWS) < effect) & ((strata == 0) | (data["a"] == 0)), 0)
    formulas = {"chi2, 5 levels by stratum": "stratum ~ b", "chi2, 4 x 5": "a ~ b"}
    return {name: mv.ca(formula, data, weights=weights).tests["pvalue"].iloc[0] for name, formula in formulas.items()}


STUDIES = [Study("`ca`", f"4 x 5 table, n = {n}", 2000, partial(independent, n=n)) for n in (60, 400)]
INTERVALS = [Study("`ca`, `bootstrap`", "4 x 4 table, n = 300, 199 resamples", 400, bootstrapped, covers=True)]
WEIGHTED = [WeightedStudy("`ca`", 1000, weighted, 0.3)]
WEIGHTED_INTERVALS = [WeightedStudy("`ca`, `bootstrap`", 200, weighted_bootstrap, covers=True)]
