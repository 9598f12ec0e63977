"""Adjusted inertias, supplementary variables, and the refusal of a cross table."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.analyses.ca.tables import smoking
from tests.support import assert_close, assert_close_up_to_sign, assert_same, expected, load, refused

ITEMS = "~ Sex + Fold + Clap + Smoke"


def test_equals_r():
    data, known = load("student_survey").dropna(subset=["W.Hnd", "Height"]), expected("ca", "survey")
    res = mv.quant3(ITEMS, data, supplementary="W.Hnd + Height")
    assert_close_up_to_sign((res.supplementary.groups * res.cancorr).iloc[:, :3], known["principal"])
    assert_close_up_to_sign(res.supplementary.variables.iloc[:, :3], known["correlations"])
    assert_close(res.adjusted_inertia["inertia"], known["inertia"])
    assert_close(res.adjusted_inertia["greenacre"], known["greenacre"])


def test_the_adjusted_inertias_of_two_items_are_those_of_their_table():
    data = load("student_survey")
    adjusted, simple = mv.quant3("~ Smoke + Clap", data).adjusted_inertia, mv.ca("Smoke ~ Clap", data)
    assert_close(adjusted, np.transpose([simple.eigenvalues, simple.proportion, simple.proportion]))
    assert mv.quant3("~ Smoke", data).adjusted_inertia.empty


@pytest.mark.parametrize("binary", [False, True])
def test_a_supplementary_copy_lands_on_its_category(binary):
    generator = np.random.default_rng(0)
    data = pd.DataFrame(generator.integers(2, size=(60, 4)), columns=[*"abcd"]).assign(w=generator.random(60))
    res = mv.quant3("~ .", data.assign(twin=data["a"]), binary=binary, weights="w", supplementary="C(twin)")
    assert_close(res.supplementary.groups.iloc[1], res.category_scores.iloc[0 if binary else 1])


def test_supplementary_gaps_cost_no_row_also_in_partitions(reopened):
    data = load("student_survey").assign(same=0.1)
    res = mv.quant3(ITEMS, data, supplementary="Pulse + same + W.Hnd")
    assert_same(res.category_scores, mv.quant3(ITEMS, data).category_scores)
    assert_close(res.supplementary.variables.loc["Pulse"], res.scores.corrwith(data["Pulse"]))
    assert res.supplementary.variables.loc["same"].isna().all()
    assert_same(res.update(data=dd.from_pandas(data, npartitions=3)).tables, res.tables)
    assert {"Pulse", "W.Hnd: Left"} <= {text.get_text() for text in reopened(res).plot().texts}


@pytest.mark.parametrize(
    "table", [smoking(), smoking().reset_index(), smoking().T, smoking() / 1.93, smoking().iloc[2:4, :2]]
)
def test_a_cross_table_is_refused(table):
    with refused("ca(table)", "C(", error=mv.DataError):
        mv.quant3("~ .", table)


def test_marked_categories_are_taken():
    assert mv.quant3("~ C(none) + C(light)", smoking()).nobs == 5


@pytest.mark.parametrize("points", [[0, 1], range(1, 8), range(1, 11), [10, 20, 30, 40, 50], [11, 12, 13, 21, 22]])
@pytest.mark.parametrize("rows", [4, 6, 30])
def test_ratings_and_codes_are_taken(points, rows):
    assert mv.quant3("~ .", pd.DataFrame(np.random.default_rng(rows).choice(points, (rows, 6)))).nobs == rows
