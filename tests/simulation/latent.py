"""The tests and intervals of `corr` for ordinal items, and for estimates by EM."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy

RHO = 0.6
CUTS = {"five": [-1.3, -0.5, 0.3, 1.1], "skewed": [0.3, 1, 1.5, 2], "even": [0], "rare": [1.28], "number": None}
PAIRS = {
    "5 x 5": ("five", "five"),
    "skewed 5 x 5": ("skewed", "skewed"),
    "2 x 2": ("even", "even"),
    "2 x 2 at 10%": ("rare", "rare"),
    "polyserial": ("five", "number"),
    "biserial at 10%": ("rare", "number"),
}


def normal_pair(generator, n, rho):
    x, noise = generator.normal(size=(2, n))
    return x, rho * x + np.sqrt(1 - rho * rho) * noise


def outcome(row, rho):
    """Return the p-value of a null pair, or whether the interval covered. What is not given claims nothing."""
    return not (row["lower"] > rho or row["upper"] < rho) if rho else np.nan_to_num(row["pvalue"], nan=1)


def cut_pairs(x, y, rho, lost=(False, False), **options):
    """Cut two normal variables in every way, and correlate each kind of pair."""
    data = pd.DataFrame(
        {
            f"{side}_{name}": np.where(gaps, np.nan, values if cuts is None else np.digitize(values, cuts))
            for side, values, gaps in zip("xy", (x, y), lost, strict=True)
            for name, cuts in CUTS.items()
        }
    )
    formula = "~ x_five + x_skewed + x_even + x_rare + y_five + y_skewed + y_even + y_rare + y_number"
    res = mv.corr(formula, data, "polychoric", missing="pairwise", **options)
    places = [
        [res.solution.coding.names.index(f"{s}_{pair[i]}") for pair in PAIRS.values()] for i, s in enumerate("xy")
    ]
    rows = res.table_of(tuple(np.array(places))).to_dict("records")
    return {name: outcome(row, rho) for name, row in zip(PAIRS, rows, strict=True)}


def items(generator, n, rho=0, gaps=False):
    x, y = normal_pair(generator, n, rho)
    lost = generator.random((2, n)) < [np.full(n, 0.15), np.where(x > 0, 0.4, 0.05) if rho == 0 else np.full(n, 0.15)]
    return cut_pairs(x, y, rho, lost & gaps)


def weighted_items(generator, scheme, effect, rho=0):
    """The weights follow the first variable."""
    x, y = normal_pair(generator, 4 * ROWS, rho)
    chance = np.where(x > 0.7, 1 / 3, 1)
    drawn = np.flatnonzero(generator.random(len(x)) < chance)[:ROWS]
    return cut_pairs(x[drawn], y[drawn], rho, weights=scheme(generator, ROWS)[1] / chance[drawn])


def by_em(generator, n, others, rho=0, **options):
    """`y` goes with some other variables. It is lost at random, or mostly where `x` is high."""
    x, y = normal_pair(generator, n, rho)
    data = pd.DataFrame(y[:, None] + generator.normal(size=(n, others))).add_prefix("z").assign(x=x, y=y)
    holed = data.mask(generator.random(data.shape) < 0.15)
    selected = data.assign(y=data["y"].mask(generator.random(n) < np.where(x > 0, 0.7, 0.05)))
    found = {}
    for name, rows in {"15% gaps": holed, "gaps follow x": selected}.items():
        found[name] = outcome(mv.corr("~ .", rows, missing="em", **options).pairs.iloc[-1], rho)
    return found


def weighted_em(generator, scheme, effect, rho=0):
    return by_em(generator, ROWS, 1, rho, weights=scheme(generator, ROWS)[1])


_ITEMS, _EM = "`corr`, polychoric", "`corr`, EM"
STUDIES = [
    Study(_ITEMS, "n = 50", 1000, partial(items, n=50)),
    Study(_ITEMS, "n = 300", 1000, partial(items, n=300)),
    Study(_ITEMS, "n = 300; gaps that follow one variable", 1000, partial(items, n=300, gaps=True)),
    Study(_EM, "n = 50, 4 variables", 1000, partial(by_em, n=50, others=2)),
]
INTERVALS = [
    Study(_ITEMS, "n = 50, r = .6", 500, partial(items, n=50, rho=RHO), covers=True),
    Study(_ITEMS, "n = 300, r = .85; 15% gaps", 500, partial(items, n=300, rho=0.85, gaps=True), covers=True),
    Study(_EM, "n = 50, 4 variables, r = .6", 500, partial(by_em, n=50, others=2, rho=RHO), covers=True),
]
WEIGHTED = [WeightedStudy(_ITEMS, 500, weighted_items), WeightedStudy(_EM, 400, weighted_em)]
WEIGHTED_INTERVALS = [
    WeightedStudy(f"{_ITEMS}, intervals", 400, partial(weighted_items, rho=RHO), covers=True),
    WeightedStudy(f"{_EM}, intervals", 400, partial(weighted_em, rho=RHO), covers=True),
]
