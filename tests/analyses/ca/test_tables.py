"""A cross table as people keep it gives the clean fit, or an error that names the cause."""

from io import StringIO

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mvformula as mv
from tests.analyses.ca.tables import cases_of, cells_of, smoking
from tests.support import assert_close, refused

LARGE = smoking() * 100
FORMS = {
    "array": LARGE.to_numpy(),
    "lists": LARGE.to_numpy().tolist(),
    "first column": LARGE.reset_index(),
    "mapping": LARGE.reset_index().to_dict("list"),
    "polars": pl.DataFrame(LARGE.reset_index().to_dict("list")),
    "series": LARGE.stack(),
    "nullable": LARGE.convert_dtypes(),
    "thousands": LARGE.map("{:,}".format),
    "thousands, no index": LARGE.map(" {:,}".format).reset_index(),
    "full width": LARGE.map(lambda cell: f"{cell:,}".translate({k: k + 0xFEE0 for k in range(33, 127)})),
    "percent signs": (LARGE / 100).map("{:.0f}%".format),
    "saved numbers": pd.read_csv(StringIO(LARGE.set_axis([1, 3, 4, 7, 9]).to_csv())),
    "integer labels": LARGE.set_axis([2019, 2020, 2021, 2022, 2023]).set_axis([1, 2, 3, 4], axis=1),
    "padding": pd.read_csv(StringIO(LARGE.to_csv(lineterminator=",\n") + ",,,,,\n")),
    "padding, indexed": pd.read_csv(StringIO(LARGE.to_csv(lineterminator=",\n") + ",,,,,\n"), index_col=0),
    "levels": LARGE.set_axis(pd.MultiIndex.from_arrays([[*"aabbb"], [1, 2, 1, 2, 3]])).set_axis(
        pd.MultiIndex.from_product([["x", "y"], ["u", "v"]]), axis=1
    ),
    "merged cells": LARGE.reset_index().assign(rank=["manager", None, "other", None, None]).iloc[:, [5, 0, 1, 2, 3, 4]],
    "intervals": LARGE.set_axis(pd.CategoricalIndex(pd.interval_range(0, 5))),
    "answers": LARGE.reset_index(drop=True).set_axis(["no", "yes", "maybe", "unsure"], axis=1),
    "dates": LARGE.set_axis(pd.date_range("2020-01-01", periods=5)),
    "a brand named Total": LARGE.rename(index={"JM": "Total", "SC": "All"}, columns={"none": "Overall quality"}),
}


@pytest.mark.parametrize("table", FORMS.values(), ids=FORMS)
def test_forms(table, reopened):
    res = mv.ca(table)
    assert_close(res.eigenvalues, mv.ca(smoking()).eigenvalues)
    assert str(reopened(res).summary()) == str(res.summary())
    assert_close(res.transform(table), res.row_coords, atol=1e-12)
    assert_close(res.augment().iloc[:, -3:], res.row_coords)


def test_levels_are_kept_and_name_supplementary_points():
    table = FORMS["levels"]
    res = mv.ca(table, supplementary_rows="a", supplementary_cols=("x", "v"))
    assert res.row_coords.index[-2:].tolist() == [("a", 1), ("a", 2)]
    assert res.col_coords.index[-1] == ("x", "v")
    assert "b: 3" in [text.get_text() for text in res.plot().texts]
    assert res.bootstrap(20).summary().as_text()


def with_cell(value):
    table = smoking().astype(object)
    table.loc["JM", "light"] = value
    return table


@pytest.mark.parametrize(
    ("value", "word"),
    [(-3, "negative"), (None, "fillna(0)"), ("-", "blank"), ("3*", "3*"), ("3,5", "3,5"), (np.inf, "infinite")],
)
def test_a_bad_cell_is_named(value, word):
    with refused("JM", "light", word, error=mv.DataError):
        mv.ca(with_cell(value))


@pytest.mark.parametrize(
    ("table", "word"),
    [
        (smoking().rename(index={"JM": "SM "}), "repeats"),
        (smoking().rename(columns={"none": "light"}), "repeats"),
        (smoking().set_axis([1, 2, 3, 4, 5]).reset_index(names="staff"), "set_index('staff')"),
        (smoking().set_axis([20, 30, 40, 50, 60]).reset_index(names="年代"), "set_index('年代')"),
        (cases_of(smoking()), "ca('a ~ b'"),
        (cells_of(smoking()), "weights="),
        (smoking().iloc[:1], "two rows"),
        (smoking().iloc[:0], "needs rows"),
        (smoking() * 0, "empty"),
        (FORMS["percent signs"].assign(heavy=0.4), "percent sign"),
    ],
)
def test_what_is_no_cross_table(table, word):
    with refused(word, error=mv.DataError):
        mv.ca(table)


def crossed(**options):
    cases = cases_of(smoking())
    return pd.crosstab(cases["staff"], cases["habit"], margins=True, **options)


class TestTotals:
    @pytest.mark.parametrize("name", ["All", "Total", "合計", "합계", "everyone"])
    def test_are_named_unless_supplementary(self, name):
        table = crossed(margins_name=name)
        with refused(f"row '{name}'", f"column '{name}'", "supplementary_rows", error=mv.DataError):
            mv.ca(table)
        with refused(f"column '{name}'", error=mv.DataError):
            mv.ca(table, supplementary_rows=[name, "JM"])
        res = mv.ca(table, supplementary_rows=name, supplementary_cols=name)
        assert_close(res.eigenvalues, mv.ca(smoking()).eigenvalues)
        assert_close(res.row_coords.loc[name], [0, 0, 0], atol=1e-12)

    @pytest.mark.parametrize(
        "table",
        [
            crossed().to_numpy(),
            crossed().iloc[::-1, :-1].to_numpy(),
            crossed(normalize="index"),
            (100 * crossed(normalize="columns")).round(),
            (crossed() * 1.37).round(1).to_numpy(),
            np.array([[120, 80], [60, 140], [180, 220]]),
            smoking().assign(n=[9, 12, 30, 50, 15]),
            smoking().assign(**{"smokers total": lambda table: table.iloc[:, 1:].sum(axis=1)}),
            crossed().set_axis([1, 2, 3, 4, 5, "Total"]).reset_index().iloc[:, :-1],
            crossed().rename(index={"All": np.nan}).iloc[:, :-1],
        ],
    )
    def test_other_kinds(self, table):
        with refused("has totals", error=mv.DataError):
            mv.ca(table)

    def test_that_include_a_supplementary_row(self):
        with refused("row 'staff'", error=mv.DataError):
            mv.ca(crossed(margins_name="staff").iloc[:, :-1], supplementary_rows="JM")

    def test_in_a_list_of_cells(self):
        with refused("row 'All'", error=mv.DataError):
            mv.ca("staff ~ habit", cells_of(crossed()), weights="count", weight_type="frequency")

    @pytest.mark.parametrize("n", [40, 400, 40_000])
    def test_a_category_with_half_of_the_cases_is_none(self, n):
        shares = np.outer([0.25, 0.25, 0.5], [0.3, 0.3, 0.4]).ravel()
        tables = np.random.default_rng(0).multinomial(n, shares, 100).reshape(-1, 3, 3)
        assert all(mv.ca(table).nobs == n for table in tables)

    @pytest.mark.parametrize(
        "name", ["n", "Ｎ数", "(n)", "n=", "回答者数", "サンプル数", "調査数", "回答計", "응답자 수", "Unweighted base"]
    )
    def test_a_base_is_known_by_its_label_however_small(self, name):
        with refused("has totals", "supplementary_cols", error=mv.DataError):
            mv.ca(smoking().assign(**{name: [9, 12, 20, 30, 8]}))

    @pytest.mark.parametrize("name", ["Base", "ベース", "件数", "購入者数"])
    def test_a_base_that_may_be_a_name_must_reach_every_cell(self, name):
        assert mv.ca(smoking().assign(**{name: [9, 2, 20, 30, 8]})).col_coords.index[-1] == name
        with refused(f"column '{name}'", error=mv.DataError):
            mv.ca(smoking().assign(**{name: [9, 12, 30, 50, 15]}))

    def test_a_base_of_percentages_needs_no_label(self):
        with refused("column 'asked'", error=mv.DataError):
            mv.ca((smoking() * 1.37).assign(asked=[30, 120, 300, 500, 150]))

    @pytest.mark.parametrize("name", ["全 体", "【全体】", "＊＊ 全体 ＊＊", "■全体 (n=193)", "5ブランド平均"])
    def test_decorated(self, name):
        with refused("supplementary_rows", error=mv.DataError):
            mv.ca(crossed(normalize="index").rename(index={"All": name}))

    def test_n_among_initials_is_a_name(self):
        assert mv.ca(smoking().set_axis([*"NESW"], axis=1)).nobs == 193

    def test_a_true_category_can_be_kept(self, reopened):
        table = [[10, 20, 30], [25, 12, 8], [35, 32, 38]]
        with refused("check_totals=False", error=mv.DataError):
            mv.ca(table)
        res = mv.ca(table, check_totals=False)
        assert reopened(res).nobs == res.update().nobs == 210

    def test_quant3_names_ca(self):
        with refused("Row 'All'", "ca(table)", error=mv.DataError):
            mv.quant3("~ .", crossed())
        with refused("ca(table)", error=mv.FormulaError):
            mv.quant3(smoking())

    def test_percentages_between_the_counts(self):
        both = pd.concat({"実数": smoking(), "％": smoking() / 1.93}).swaplevel().sort_index()
        with refused("JM: ％", error=mv.DataError):
            mv.ca(both)
        assert_close(mv.ca(both.xs("％", level=1, drop_level=False)).eigenvalues, mv.ca(smoking()).eigenvalues)
