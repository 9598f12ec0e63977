from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mvformula as mv
from tests.support import assert_close, assert_same

FORMULA = "g ~ x1 + x2 + h"


def assert_reads_as(data, plain, formula=FORMULA):
    assert_same(mv.lda(formula, data).coef, mv.lda(formula, plain).coef)


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "float16", "float32", "Int8", "Float64", "int8[pyarrow]", "double[pyarrow]", object, str]
)
def test_numeric_types(small, dtype):
    small[["x1", "x2"]] *= 10  # their products and differences do not fit in a byte
    assert_reads_as(small.astype({"x1": dtype, "x2": dtype}), small, "g ~ x1 + x1:x2 + I(x1 - x2) + I(x2 ** 2)")


def test_decimals_and_full_width_digits(small):
    wide = small.x2.astype(str).str.translate(str.maketrans("0123456789", "０１２３４５６７８９"))
    assert_reads_as(small.assign(x1=small.x1.map(Decimal), x2=wide), small)


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]", "large_string[pyarrow]", "category"])
def test_text_types(small, dtype):
    small.loc[0, "h"] = None
    assert_reads_as(small.astype({"g": dtype, "h": dtype}), small.iloc[1:])


@pytest.mark.parametrize("dtype", [bool, "boolean", "bool[pyarrow]", object])
def test_booleans(small, dtype):
    flag = (small.h == "v").astype(dtype)
    assert_reads_as(small.assign(h=flag), small.assign(h=flag.astype(float)))
    assert [str(level) for level in mv.lda("h ~ x1", small.assign(h=flag)).means.index] == ["False", "True"]


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_nullable_gaps(small, backend):
    data = small.convert_dtypes(dtype_backend=backend)
    data.loc[0, "x1"] = data.loc[5, "g"] = pd.NA
    assert_reads_as(data, small.drop([0, 5]))


@pytest.mark.parametrize("blank", ["", "  ", "\u3000", None])
@pytest.mark.parametrize("column", ["g", "h", "x1"])
def test_blank_text_is_missing(small, column, blank):
    data = small.astype(object)
    data.loc[0, column] = blank
    assert_reads_as(data, small.iloc[1:])


@pytest.mark.parametrize("dtype", [str, "category"])
def test_padding_makes_no_new_level(small, dtype):
    data = small.copy()
    data.loc[[0, 5], "h"] = ["u ", "\u3000u"]
    assert_reads_as(data.astype({"h": dtype}), small)


def test_levels_that_differ_in_case_are_named_in_a_warning(small):
    small.loc[[0, 5], "h"] = "U"
    with pytest.warns(mv.DataWarning, match="'h'.*'U', 'u'") as caught:
        assert len(mv.lda(FORMULA, small).coef) == 4
    assert caught[0].filename == __file__


def test_level_order(small):
    def groups(data):
        return list(mv.lda("g ~ x1", data).means.index)

    order = ["c", "unused", "a", "b"]
    assert groups(small.iloc[::-1]) == ["a", "b", "c"]
    assert groups(small.assign(g=small.g.map({"a": 10, "b": 9, "c": 2}))) == [2, 9, 10]
    assert groups(small.assign(g=pd.Categorical(small.g, order))) == ["c", "a", "b"]
    assert groups(pl.DataFrame(small.to_dict("list")).cast({"g": pl.Enum(order)})) == ["c", "a", "b"]


def test_a_level_seen_only_in_dropped_rows_is_dropped(small):
    data = small.astype({"x1": float})
    data.loc[0, ["h", "x1"]] = ["a", np.nan]
    assert_reads_as(data, small.iloc[1:])


def test_empty_rows_and_a_repeated_index(small):
    res = mv.lda(FORMULA, small.reindex(range(15)).set_axis([0] * 15))
    assert_close(res.scores, mv.lda(FORMULA, small).scores)
    assert res.augment()["predicted"].isna().tolist() == [False] * 12 + [True] * 3


def test_codes_match_across_types_in_new_rows(small):
    data = small.assign(h=(small.h == "v") + 1)
    res = mv.lda("g ~ x1 + C(h)", data)
    for dtype in (float, str, "Int8", "category"):
        assert_same(res.transform(data.astype({"h": dtype})), res.scores)


@pytest.mark.parametrize("extra", ["x1 + x2", "x1 * 1e9 + 5", "x1 * 0 + 0.1"])
def test_a_redundant_column_is_set_aside_and_named(small, extra):
    small["extra"] = small.eval(extra)
    for analyse, left in ((mv.lda, "g"), (mv.cancorr, "y1 + y2")):
        res, plain = analyse(f"{left} ~ x1 + x2 + extra", small), analyse(f"{left} ~ x1 + x2", small)
        assert_same((res.tests, res.params), (plain.tests, plain.params))
        assert "extra" in dict(res.summary().facts)["Set aside"]


@pytest.mark.parametrize(
    "table", [dict, pl.DataFrame, lambda data: pd.DataFrame(data, copy=False)], ids=["dict", "polars", "pandas"]
)
def test_editing_the_array_behind_a_table_does_not_change_the_fit(small, table):
    values = np.array(small.x1, dtype=float)
    res = mv.lda("g ~ x1", table({"g": small.g.tolist(), "x1": values}))
    values[0] = 99
    assert_same(res.scores, mv.lda("g ~ x1", small).scores)


@pytest.mark.parametrize(("dtype", "levels"), [("Int64", [2**60, 2**60 + 1, 2**60 + 2]), ("Float32", [0.1, 0.2, 0.3])])
def test_nullable_codes_keep_their_digits(dtype, levels):
    iris = mv.datasets.load("iris").assign(species=pd.array([None, *(levels * 50)[1:]], dtype))
    assert mv.lda("species ~ .", iris).means.index.tolist() == levels
