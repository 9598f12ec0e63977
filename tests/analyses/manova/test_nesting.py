"""Nested factors with fixed levels, and subjects that were measured repeatedly."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.analyses.manova.designs import holed, partitioned, schools, trial
from tests.support import assert_close, assert_same, expected, refused

MEANS = expected("designs", "nested_means")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def refusing(method, *args):
    with pytest.warns(UserWarning, match="error within"):
        return method(*args)


@pytest.mark.parametrize("typ", [1, 2, 3])
@pytest.mark.parametrize("case", MEANS)
def test_means_and_comparisons_match_emmeans(case, typ):
    right, term = case.split(" | ")
    res = mv.manova(f"y ~ {right}", schools(), typ=typ)
    found = {**res.marginal_means(term)["y"], **res.pairwise(term, "y")}
    for name, values in MEANS[case].items():
        assert_close(found[name], values, atol=1e-10)


def test_a_nested_term_lists_only_the_rooms_that_exist():
    res = mv.manova("y ~ school / number", schools())
    assert_same(
        res.marginal_means("school:number")["y", "mean"].rename("y"), schools().groupby(["school", "number"]).y.mean()
    )
    facts = dict(res.summary().facts)
    assert "Empty cells" not in facts
    assert facts["Nested"].startswith("number in school")


@pytest.mark.parametrize(
    ("right", "known"), [("school * number", [False, True, False]), ("school + twin", [False] * 3)]
)
def test_crossed_or_confounded_factors_are_not_taken_for_nested(right, known):
    res = mv.manova(f"y ~ {right}", schools().assign(twin=lambda frame: frame.school.str.lower()))
    with pytest.warns(UserWarning, match="cannot be estimated"):
        assert res.marginal_means("school")["y", "mean"].notna().tolist() == known


def test_nesting_in_a_crossing_with_an_empty_cell():
    res = mv.manova("pH ~ Contour * Depth + Contour:Depth:half", holed())
    with pytest.warns(UserWarning, match="'Slope', 'Top' cannot"):
        means = res.marginal_means("Contour")["pH", "mean"]
    assert_close(
        means, [holed().query("Contour == 'Depression'").groupby(["Depth", "half"]).pH.mean().mean(), None, None]
    )


@pytest.mark.parametrize("typ", [1, 2, 3])
@pytest.mark.parametrize("right", ["school / room", "school / room + sex + x", "school * sex + school:room"])
def test_fixed_rooms_leave_the_schools_their_test(right, typ):
    assert mv.manova(f"y + z ~ {right}", schools(), typ=typ).mv_test()["pvalue"].notna().all()


@pytest.mark.parametrize("right", ["Contour / Depth + C(Block)", "Block + C(Block) + plot"])
def test_treatments_in_complete_blocks_are_not_subjects(right):
    soils = mv.datasets.load("soils").assign(plot=lambda frame: frame.Contour + frame.Depth)
    assert mv.manova(f"pH ~ {right}", soils, typ=1).mv_test()["pvalue"].notna().all()


@pytest.mark.parametrize("typ", [1, 2, 3])
@pytest.mark.parametrize(
    ("right", "between"),
    [
        ("treat * time + C(id)", "treat"),
        ("C(id) + time * treat", "treat"),
        ("treat + time + C(id)", "treat"),
        ("treat + week + C(id)", "treat"),
        ("treat * x + C(id)", "treat"),
        ("dose * time + C(id)", "dose"),
        ("treat * time + treat:C(id)", "treat"),
        ("treat / C(seat) + treat * time", "treat"),
        ("treat / time + C(id)", "treat"),
    ],
)
def test_a_term_between_subjects_is_refused(right, between, typ):
    res = mv.manova(f"y + z ~ {right}", trial(), typ=typ)
    for method in (res.mv_test, res.univariate_tests, lambda: res.permutation_test(9)):
        tests = refusing(method)
        assert set(tests[tests["pvalue"].isna()].index.get_level_values("term")) == {between}
        assert f"no test of '{between}'" in tests.attrs["note"]
    assert res.eta_squared.loc[between].isna().all()
    with refused(between, "error within", error=mv.NotApplicableError):
        res.canonical(between)
    assert f"no test of '{between}'" in dict(res.summary().facts)["Not tested"]
    assert f"no test of '{between}'" in res.report()
    assert f"effect of {between} was" not in res.report()


@pytest.mark.parametrize("right", ["treat * time + C(id)", "C(id) + treat * time", "treat * time + treat:C(seat)"])
@pytest.mark.parametrize(
    ("typ", "missed", "f"),
    [
        # R: the within stratum of aov(y ~ treat * time + Error(id)), and for type 3 afex::aov_ez
        (1, [], [3.80833333333 / 0.63216145833, 0.47621009268795]),
        (2, [], [3.80833333333 / 0.63216145833, 0.47621009268795]),
        (3, [], [6.44778578784757, 0.47621009268795]),
        (1, [2, 5, 28], [1.983628350816 / 0.695713141026, 0.072361232517 / 0.695713141026]),
        (2, [2, 5, 28], [1.983628350816 / 0.695713141026, 0.072361232517 / 0.695713141026]),
    ],
)
def test_terms_within_subjects_keep_their_tests(right, typ, missed, f):
    tests = refusing(mv.manova(f"y ~ {right}", trial().drop(missed), typ=typ).univariate_tests)
    assert_close(tests.loc[["time", "treat:time"], "statistic"], f)


def test_several_trials_on_each_occasion_are_still_subjects():
    data = pd.concat([trial(), trial().assign(y=lambda frame: frame.y + frame.z)], ignore_index=True)
    res = mv.manova("y ~ treat * time + C(id)", data, typ=1)
    assert "write 'treat / C(id)' in place of 'C(id)'" in refusing(res.mv_test).attrs["note"]
    assert res.update("y ~ treat * time + treat / C(id)").mv_test()["pvalue"].notna().all()


def test_means_are_not_compared_across_subjects():
    res = mv.manova("y ~ treat * time + C(id)", trial())
    means = refusing(res.marginal_means, "treat")["y"]
    assert_close(means, np.transpose([trial().groupby("treat").y.mean(), *[[None, None]] * 3]))
    assert refusing(res.pairwise, "treat")["pvalue"].isna().all()
    pairs = refusing(res.pairwise, "treat:time", "y")
    assert pairs["pvalue"].notna().tolist() == [a[:4] == b[:4] for a, b in pairs.index]
    assert res.pairwise("time")["pvalue"].notna().all()


@pytest.mark.parametrize("typ", [1, 3])
@pytest.mark.parametrize(
    ("table", "right"), [(schools, "school / room + x"), (schools, "school + room"), (trial, "treat + week + C(id)")]
)
def test_dask_agrees(table, right, typ):
    eager, lazy = (mv.manova(f"y + z ~ {right}", data, typ=typ) for data in (table(), partitioned(table())))
    assert_same(lazy.tables, eager.tables)
    assert lazy.summary().facts == eager.summary().facts
