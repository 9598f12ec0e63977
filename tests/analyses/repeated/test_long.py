"""Long data: its subjects, its occasions and their order."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mvformula as mv
from tests.analyses.repeated.data import trial, visits
from tests.support import assert_close, assert_same, refused


def fit(data, formula="y ~ group", **options):
    return mv.repeated(formula, data, **{"within": "time", "subject": "id"} | options)


def order(data, **options):
    return fit(data, **options).marginal_means().index.tolist()


@pytest.mark.parametrize("weights", [None, "age", "w"])
def test_it_is_the_wide_analysis(weights):
    long, wide = (each.eval("w = age / 7").eval("age = age % 3 + 1") for each in (visits(), trial()))
    options = {"weights": weights, "typ": 3}
    res = fit(long.sample(frac=1, random_state=0), "log(y) ~ group * sex", **options)
    expected = mv.repeated("log(y1) + log(y2) + log(y3) ~ group * sex", wide, **options)
    assert res.nobs == expected.nobs
    for name, table in expected.tables.items():
        assert_close(res.tables[name], table)


def test_two_within_factors_and_a_dot():
    long = visits(range(6)).assign(phase=lambda d: d["time"] // 3, hour=lambda d: d["time"] % 3).drop(columns="time")
    res = fit(pl.DataFrame(long.to_dict("list")), "y ~ .", within=["phase", "hour"])
    wide = mv.repeated("cols('y[1-6]') ~ group + sex + age", trial(), within={"phase": [0, 1], "hour": [0, 1, 2]})
    assert_same(res.tests, wide.tests)


@pytest.mark.parametrize(
    "labels",
    [
        ["pre", "post", "follow-up"],
        ["Pretest", "Midtest", "Posttest"],
        ["T1", "T2", "T10"],
        ["drug A", "drug B", "drug C"],
        ["day -1", "day 2", "day 10"],
        ["baseline", "week 2", "week 10", "follow-up"],
        ["10 days", "2 weeks", "3 months", "1 year"],
        ["術前", "術後2週", "術後３ヶ月", "術後12ヶ月"],
        ["2週", "3ヶ月", "1年"],
        ["入院時", "退院時", "退院1ヶ月後", "退院1年後"],
        ["intake", "post", "final"],
        ["사전", "사후", "추후"],
        ["2024-9-30", "2024-10-1", "2025-1-5"],
        [0.5, 2, 10],
        ["0.5", "2", "10"],
        list(pd.to_datetime(["2024-09-30", "2024-10-01", "2025-01-05"])),
    ],
    ids=lambda labels: ascii(labels[0]),
)
def test_natural_order(labels):
    assert order(visits(labels)[::-1]) == labels


def test_other_words_keep_the_order_of_a_whole_subject():
    labels = ["rest", "exercise", "cool-down"]
    with pytest.warns(mv.DataWarning):
        assert order(visits(labels).sort_values("id", kind="stable").iloc[1:]) == labels


@pytest.mark.parametrize("labels", [["사전", "4주 후", "최종"], ["baseline", "6-month follow-up", "final follow-up"]])
def test_the_end_is_not_put_before_a_time(labels):
    assert order(visits(labels)) == labels


def test_shuffled_rows_set_no_order():
    long = visits(["rest", "exercise", "cool-down"])
    for seed in range(3):
        assert order(long.sample(frac=1, random_state=seed)) == ["cool-down", "exercise", "rest"]
    assert order(pd.concat([long.iloc[1:], long.iloc[:1]])) == ["rest", "exercise", "cool-down"]


def test_weights_are_reported_by_subject():
    assert "applied to the 31 subjects" in fit(visits().eval("w = age / 7"), weights="w").report()


def test_declared_order():
    long, declared = visits(), ["post", "pre", "fup"]
    assert order(long.astype({"time": pd.CategoricalDtype([*declared, "unused"])})) == declared
    assert order(long, within={"time": declared}) == declared
    assert order(long.astype({"time": "category"})) == ["pre", "post", "fup"]


def test_a_subject_with_a_gap_is_named_and_never_saved(tmp_path):
    long = visits().query("id != 's03' or time != 'post'")
    long = long.assign(y=long["y"].mask((long["id"] == "s20") & (long["time"] == "fup")))
    with pytest.warns(mv.DataWarning, match="2 of the 31 .*'s03' has no time 'post'; 's20' has no time 'fup'"):
        res = fit(long, "y ~ group * age")
    assert "Of the 31 subjects, 2" in res.report()
    assert "29 used, 2 dropped" in str(res.summary())
    assert_same(res.tables, fit(long.query("id not in ['s03', 's20']"), "y ~ group * age").tables)
    assert res.augment()["predicted_y"].isna().equals(long["id"].isin(["s03", "s20"]))
    res.save(tmp_path / "fit")
    with zipfile.ZipFile(tmp_path / "fit") as saved:
        assert not any(b"s03" in (text := saved.read(name)) or b"s04" in text for name in saved.namelist())
    with refused("'s03'", "'post'", "missing='drop'"):
        fit(long, missing="raise")


def test_a_group_may_be_stated_once_for_a_subject():
    long = visits()
    assert_same(fit(long.assign(group=long["group"].where(long["time"] == "pre"))).tables, fit(long).tables)


def test_numbers_that_restart_in_each_group():
    long = visits()
    numbered = long.assign(id=long.groupby(["group", "time"]).cumcount())
    with refused("Subject '0'", "subject=['group', 'id']"):
        fit(numbered)
    assert_same(fit(numbered, subject=["group", "id"]).tables, fit(long).tables)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda d: pd.concat([d, d.iloc[[40]]]), {}, ["'s09'", "2 rows", "time 'post'"]),
        (lambda d: d.assign(group=d["group"].mask(d.index == 40, "top")), {}, ["'group'", "'s09'", "'top'", "'low'"]),
        (lambda d: d.assign(w=1 + (d.index == 40)), {"weights": "w"}, ["'w'", "'s09'", "whole subject"]),
        (lambda d: d.assign(id=d["id"].mask(d.index == 40)), {}, ["'id'", "blank", "'40'"]),
        (lambda d: d.assign(time=d.index), {}, ["No subject", "93 occasions"]),
        (lambda d: d, {"subject": "ID"}, ["'ID'", "'id'"]),
        (lambda d: d, {"formula": "y ~ group * time"}, ["'time'", "leave it out"]),
        (lambda d: d, {"formula": "y ~ group + id"}, ["'id'", "subjects"]),
        (lambda d: d, {"formula": "y + age ~ group"}, ["one response"]),
        (lambda d: d, {"within": {"time": ["pre", "post"]}}, ["'fup'"]),
        (lambda d: d.iloc[:0], {}, ["no rows"]),
    ],
)
def test_refusals(change, options, words):
    with refused(*words):
        fit(change(visits()), **options)


def test_rows_and_refits(tmp_path):
    long = visits().sample(frac=1, random_state=0)
    res = fit(long, "sqrt(y) ~ group")
    means = np.sqrt(long["y"]).groupby([long["group"], long["time"]]).transform("mean")
    assert_close(res.augment()["predicted_sqrt(y)"], means)
    assert_same(res.augment(long), res.augment())
    assert res.predict().shape == res.resid.shape == res.cross_validate(3).predicted.shape == (31, 3)
    assert res.bootstrap(20).table.notna().all(axis=None)
    res.save(tmp_path / "fit")
    loaded, wider = mv.load(tmp_path / "fit"), fit(long, "sqrt(y) ~ group + age")
    assert str(loaded.summary()) == str(res.summary())
    assert_same(loaded.augment(long), res.augment())
    assert_same(res.update(". ~ . + age").tables, wider.tables)
    assert_same(loaded.update(". ~ . + age", data=long).tables, wider.tables)
    assert_same(pickle.loads(pickle.dumps(res)).update(typ=3).tables, res.update(typ=3).tables)
    assert fit(long, weights=np.full(len(long), 2)).update(typ=3).nobs == 62


def test_totals_and_codes_for_gaps_are_noticed():
    long = visits()
    means = long.groupby("time", as_index=False)["y"].mean().assign(id="Mean")
    with refused("Mean", "not a case"):
        fit(pd.concat([long, means], ignore_index=True), "y ~ 1")
    with pytest.warns(mv.DataWarning, match="999"):
        fit(long.assign(y=long["y"].mask(long.index.isin([40, 41]), 999)))


def test_the_report_follows_an_effect_with_its_pairs():
    long = visits()
    rising = long.assign(y=long["y"] + 3 * (long["time"] == "fup"))
    assert fit(rising, "y ~ 1").report().count("The difference between") == 3
    res = fit(long.assign(y=long["y"] + 9 * (long["time"] == "fup") * (long["group"] == "top")))
    pairs = res.pairwise("group", by="time")
    assert_same(res.tables["pairwise: group:time"], pd.DataFrame(pairs))
    said = "Where time was fup, the difference between low and top was significant, Mdiff = "
    assert f"{said}−{-pairs['estimate'].iloc[-1]:.2f}" in res.report()
    assert "The difference between" not in res.report()
    assert "averaged over the levels of time" in str(res.pairwise("group").summary())
    assert "in the order 'pre', 'post'" in str(res.trend_tests().summary())
