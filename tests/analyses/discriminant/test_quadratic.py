"""The permutation test and the territories of `qda`."""

import re

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from mvformula.analyses.discriminant.planes import Plane, spread_axes
from tests.support import assert_close, assert_same, refused, repeated


def groups(spread=1.0, width=3, sizes=(15, 45)):
    scale = np.repeat([spread, 1], sizes)[:, None]
    values = np.random.default_rng(3).normal(size=(sum(sizes), width)) * scale
    return pd.DataFrame(values).add_prefix("x").assign(g=np.repeat(["a", "b"], sizes))


def test_lambda_is_the_ratio_of_generalised_variances():
    iris = mv.datasets.load("iris")
    own = [np.linalg.det(part.cov(ddof=0)) for _, part in iris.set_index("species").groupby(level=0, observed=True)]
    total = np.linalg.det(iris.cov(ddof=0, numeric_only=True))
    assert_close(mv.qda("species ~ .", iris).permutation_test(9)["value"], [np.prod(own) ** (1 / 3) / total])


@pytest.mark.parametrize("spread", [0.4, 2.5])
@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 2, 60)])
def test_groups_that_differ_only_in_spread_are_told_apart(spread, weights):
    data = groups(spread)
    data.iloc[:, :3] -= data.groupby("g").transform("mean")
    assert mv.qda("g ~ .", data, weights=weights).permutation_test(199)["pvalue"].item() <= 0.01


def test_units_and_frequencies_change_nothing():
    data, counts = groups(), np.arange(60) % 3 + 1
    other = repeated(data, counts).assign(x0=lambda rows: rows["x0"] * 1e-6 + 5, x1=lambda rows: -1e7 * rows["x1"])
    assert_same(mv.qda("g ~ .", data, weights=counts).permutation_test(), mv.qda("g ~ .", other).permutation_test())


def test_a_tie_reaches_the_observed_statistic():
    data = pd.DataFrame({"x": [0.1, 0.7, 0.7, 0.1] * 3, "g": ["a", "b"] * 6})
    assert mv.qda("g ~ x", data).permutation_test(199)["pvalue"].item() == 1


def test_shuffles_that_leave_a_dummy_constant_do_not_hide_a_difference():
    data = groups(4).assign(rare=np.isin(np.arange(60), [0, 20, 21]))
    assert mv.qda("g ~ .", data).permutation_test(199)["pvalue"].item() <= 0.01


def test_bad_requests_are_refused():
    res = mv.qda("g ~ .", groups())
    with refused("n"):
        res.permutation_test(0)
    with refused("dimensions"):
        res.plot("territories", dims=(1, 4))


def test_the_territories_of_two_predictors_are_the_rule_itself():
    res = mv.qda("g ~ .", groups(2, width=2), priors=[0.3, 0.7])
    rule, linear, sample = res.solution, res.linear_rule, res.rows.sample
    plane = Plane(linear, np.hstack([linear.coef, spread_axes(rule, linear)]))
    assert_close(plane.quadratic_winners(rule, plane.scores(sample)), res.predict() == "b")
    assert not res.plot("territories").get_title("right")


def test_the_territories_of_more_predictors_say_how_far_they_agree():
    data = groups(sizes=(200, 200))
    data.loc[:199, "x2"] *= 4
    data.loc[:199, "x0"] += 2
    res = mv.qda("g ~ .", data)
    assert np.abs(spread_axes(res.solution, res.linear_rule)[:, 0] * res.linear_rule.within_sd).argmax() == 2
    ax = res.plot("territories")
    assert 95 < float(re.search(r"agrees with the full rule for (.+)%", ax.get_title("right"))[1]) < 100
    assert ax.get_ylabel() == "Difference in spread 1"
