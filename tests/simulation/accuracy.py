"""A classifier's accuracy: Wilson's and DeLong's intervals, and the paired test of two areas."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import mvformula as mv
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy

SHARE, SHIFT = 0.3, 1.0
AREA = special.ndtr(SHIFT / np.sqrt(2))


def markers(generator, people, visits=1, shift=SHIFT):
    """Draw two equally good markers. Half of their variance is the person's."""
    ill = np.zeros(1)
    while not 3 <= ill.sum() <= people - 3:
        ill = generator.random(people) < SHARE
    person = np.repeat(np.arange(people), generator.integers(1, 2 * visits, people))
    noise = (generator.normal(size=(people, 2))[person] + generator.normal(size=(len(person), 2))) / np.sqrt(2)
    return pd.DataFrame(noise + shift * ill[person, None], columns=["a", "b"]).assign(g=1 * ill[person], id=person)


def covered(res, **scheme):
    """Check the held-out intervals against what the fitted rule does in the population."""
    held, cut = res.cross_validate(**scheme), res.means["a"].mean()
    table, curve = held.accuracy_table().loc[1], held.roc(1)
    found, cleared = SHARE * special.ndtr(SHIFT - cut), (1 - SHARE) * special.ndtr(cut)
    called = found + 1 - SHARE - cleared
    truth = np.array([found / SHARE, cleared / (1 - SHARE), found / called, cleared / (1 - called)])
    return dict((table["lower"] <= truth) & (truth <= table["upper"])) | {"area": curve.lower <= AREA <= curve.upper}


def other_rows(generator, people):
    return covered(mv.lda("g ~ a", markers(generator, 200)), holdout=markers(generator, people))


def held_out(generator, people, visits=1, **folds):
    return covered(mv.lda("g ~ a", markers(generator, people, visits)), **folds)


def paired(data, fitting=None, **folds):
    """A test that is withheld rejects nothing."""
    curves = (mv.lda(f"g ~ {marker}", data, **(fitting or {})).cross_validate(**folds).roc(1) for marker in "ab")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mv.DataWarning)
        return {"DeLong": np.nan_to_num(mv.roc_test(*curves)["pvalue"].item(), nan=1)}


def equal_areas(generator, people, visits=1, shift=SHIFT, **folds):
    return paired(markers(generator, people, visits, shift), **folds)


def compared(generator, people, visits=1, **folds):
    """Check a hit rate, and the gain of an equally good marker, within t standard errors over the folds."""
    data = markers(generator, people, visits)
    fits = [mv.lda(f"g ~ {marker}", data) for marker in "ab"]
    cuts = np.array([fit.means.iloc[:, 0].mean() for fit in fits])
    rates = SHARE * special.ndtr(SHIFT - cuts) + (1 - SHARE) * special.ndtr(cuts)
    row, reach = mv.compare(fits, **folds).table.iloc[1], special.stdtrit(folds["folds"] - 1, 0.975)
    truths = {"cv_hit_rate": rates[1], "cv_gain": rates[1] - rates[0]}
    return {name: abs(row[name] - truth) <= reach * row[f"{name}_se"] for name, truth in truths.items()}


def surveyed(generator, scheme):
    """Rows with a high first marker are drawn half as often, and weighted up."""
    pool = markers(generator, 3 * ROWS)
    chance = np.where(pool["a"] > 1, 1 / 2, 1)
    data = pool.assign(w=1 / chance)[generator.random(len(pool)) < chance].head(ROWS)
    return data.assign(w=data["w"] * scheme(generator, ROWS)[1])


def weighted_intervals(generator, scheme, effect):
    return covered(mv.lda("g ~ a", surveyed(generator, scheme), weights="w"))


def weighted_test(generator, scheme, effect):
    data = surveyed(generator, scheme)
    return paired(data.assign(b=data["b"] + effect * data["g"]), {"weights": "w"})


BY_PERSON = {"visits": 4, "folds": 5, "groups": "id"}
INTERVALS = [
    Study("`accuracy_table`, `roc`", design, 1000, trial, covers=True)
    for design, trial in {
        "100 other rows": partial(other_rows, people=100),
        "leave-one-out, n = 200": partial(held_out, people=200),
        "5 folds, 3 repeats, n = 200": partial(held_out, people=200, folds=5, repeats=3),
        "5 folds of 60 people with 1 to 7 rows": partial(held_out, people=60, **BY_PERSON),
    }.items()
] + [
    Study("`compare`, ± t SE", design, 1000, trial, covers=True)
    for design, trial in {
        "5 folds of 60 people with 1 to 7 rows": partial(compared, people=60, **BY_PERSON),
        "the same, 3 repeats": partial(compared, people=60, repeats=3, **BY_PERSON),
    }.items()
]
STUDIES = [
    Study("`roc_test`", design, 1000, trial)
    for design, trial in {
        "two equal markers, leave-one-out, n = 100": partial(equal_areas, people=100),
        "two equal markers, 5 folds of 60 people with 1 to 7 rows": partial(equal_areas, people=60, **BY_PERSON),
        "two markers of area .64, leave-one-out, n = 100": partial(equal_areas, people=100, shift=0.5),
        "two markers of area .58, leave-one-out, n = 100": partial(equal_areas, people=100, shift=0.3),
        "two markers of noise, leave-one-out, n = 100": partial(equal_areas, people=100, shift=0),
    }.items()
]
WEIGHTED_INTERVALS = [WeightedStudy("`accuracy_table`, `roc`", 1000, weighted_intervals, covers=True)]
WEIGHTED = [WeightedStudy("`roc_test`", 1000, weighted_test, effect=0.7)]
