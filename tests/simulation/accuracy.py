"""A classifier's accuracy: Wilson's and DeLong's intervals, and the paired test of two areas."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import special

import mvformula as mv
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy

SHARE, SHIFT = 0.3, 1.0
AREA, RATE = special.ndtr(SHIFT / np.sqrt(2)), special.ndtr(SHIFT / 2)
TRUTH = {
    "sensitivity": RATE,
    "specificity": RATE,
    "ppv": SHARE * RATE / (SHARE * RATE + (1 - SHARE) * (1 - RATE)),
    "npv": (1 - SHARE) * RATE / ((1 - SHARE) * RATE + SHARE * (1 - RATE)),
}


def markers(generator, people, visits=1, shift=SHIFT):
    """Draw two equally good markers. Half of their variance is the person's."""
    ill = np.zeros(1)
    while not 3 <= ill.sum() <= people - 3:
        ill = generator.random(people) < SHARE
    person = np.repeat(np.arange(people), generator.integers(1, 2 * visits, people))
    noise = (generator.normal(size=(people, 2))[person] + generator.normal(size=(len(person), 2))) / np.sqrt(2)
    return pd.DataFrame(noise + shift * ill[person, None], columns=["a", "b"]).assign(g=1 * ill[person], id=person)


@cache
def known_rule(marker):
    """Fit the rule that is best in the population."""
    return mv.lda(
        f"g ~ {marker}", pd.DataFrame({"g": [0, 0, 1, 1], marker: [-1, 1, SHIFT - 1, SHIFT + 1], "w": 1}), weights="w"
    )


def covered(held, area=AREA):
    table, curve = held.accuracy_table().loc[1], held.roc(1)
    found = {name: bool(table.loc[name, "lower"] <= true <= table.loc[name, "upper"]) for name, true in TRUTH.items()}
    return found | {"area": curve.lower <= area <= curve.upper}


def other_rows(generator, people):
    return covered(known_rule("a").cross_validate(holdout=markers(generator, people).assign(w=1)))


def held_out(generator, people, visits=1, **folds):
    return covered(mv.lda("g ~ a", markers(generator, people, visits)).cross_validate(**folds))


def paired(data, fitting=None, **folds):
    curves = (mv.lda(f"g ~ {marker}", data, **(fitting or {})).cross_validate(**folds).roc(1) for marker in "ab")
    return {"DeLong": mv.roc_test(*curves)["pvalue"].item()}


def equal_areas(generator, people, visits=1, shift=SHIFT, **folds):
    return paired(markers(generator, people, visits, shift), **folds)


def surveyed(generator, scheme):
    """Rows with a high first marker are drawn half as often, and weighted up."""
    pool = markers(generator, 3 * ROWS)
    chance = np.where(pool["a"] > 1, 1 / 2, 1)
    data = pool.assign(w=1 / chance)[generator.random(len(pool)) < chance].head(ROWS)
    return data.assign(w=data["w"] * scheme(generator, ROWS)[1])


def weighted_intervals(generator, scheme, effect):
    return covered(mv.lda("g ~ a", surveyed(generator, scheme), weights="w").cross_validate())


def weighted_test(generator, scheme, effect):
    data = surveyed(generator, scheme)
    return paired(data.assign(b=data["b"] + effect * data["g"]), {"weights": "w"})


BY_PERSON = {"visits": 4, "folds": 5, "groups": "id"}
INTERVALS = [
    Study("`accuracy_table`, `roc`", design, 1000, trial, covers=True)
    for design, trial in {
        "a fixed rule on 100 other rows": partial(other_rows, people=100),
        "leave-one-out, n = 200": partial(held_out, people=200),
        "5 folds, 3 repeats, n = 200": partial(held_out, people=200, folds=5, repeats=3),
        "5 folds of 60 people with 1 to 7 rows": partial(held_out, people=60, **BY_PERSON),
    }.items()
]
STUDIES = [
    Study("`roc_test`", design, 1000, trial)
    for design, trial in {
        "two equal markers, leave-one-out, n = 100": partial(equal_areas, people=100),
        "two equal markers, 5 folds of 60 people with 1 to 7 rows": partial(equal_areas, people=60, **BY_PERSON),
        "two markers of noise, leave-one-out, n = 100": partial(equal_areas, people=100, shift=0),
    }.items()
]
WEIGHTED_INTERVALS = [WeightedStudy("`accuracy_table`, `roc`", 1000, weighted_intervals, covers=True)]
WEIGHTED = [WeightedStudy("`roc_test`", 1000, weighted_test, effect=0.7)]
