import pytest

import mvformula as mv
from tests.support import assert_close, refused

BARE = ["Sepal.Length", "50m走", "身長（cm）", "몸무게", "class", "body mass", "C", "I", "log", "np", "ｘ１", "µg"]
QUOTED = ["a+b", "a ~ b", "x1:y1", 'it\'s "1/0"', "back`tick", "50%", "2020", ".", "(", "a\\b", "__import__('os')"]


def fit_renamed(small, name, formula):
    res = mv.lda(formula, small[["g", "x1", "x2"]].rename(columns={"x2": name}))
    assert list(res.coef.index) == ["x1", str(name)]
    assert_close(res.coef, mv.lda("g ~ x1 + x2", small).coef)
    return res


@pytest.mark.parametrize("name", BARE)
def test_bare(small, name):
    fit_renamed(small, name, f"g ~ x1 + {name}")


@pytest.mark.parametrize("name", BARE + QUOTED)
def test_in_backticks(small, name):
    res = fit_renamed(small, name, f"g ~ x1 + `{name.replace('`', '``')}`")
    assert name in res.summary(tables="coef").as_text()


@pytest.mark.parametrize("name", [*BARE, *QUOTED, 0, 2.5])
def test_through_dot_and_update(small, name):
    assert list(fit_renamed(small, name, "g ~ .").update(". ~ . - x1").coef.index) == [str(name)]


@pytest.mark.parametrize("name", ["Sepal.Length", "50m走", "`a+b`", "class"])
def test_inside_a_call(small, name):
    model = mv.LDA(f"g ~ I({name} * 2)", small.rename(columns={"x1": name.strip("`")}))
    assert_close(model.exog, small.x1 * 2)


def test_a_column_may_share_a_functions_name(small):
    assert mv.LDA("g ~ C + C(h)", small.rename(columns={"x1": "C"})).exog_names == ["C(h)[T.v]", "C"]


@pytest.mark.parametrize("label", ["ｘ１", " x1 "])
def test_width_and_padding_are_forgiven(small, label):
    assert_close(mv.LDA("g ~ x1", small.rename(columns={"x1": label})).exog, small.x1)


def test_dot_skips_empty_unnamed_columns_and_refuses_filled_ones(small):
    data = small[["g", "x1"]]
    assert mv.LDA("g ~ .", data.assign(**{"Unnamed: 2": None})).exog_names == ["x1"]
    with refused("Unnamed: 0", "index_col"):
        mv.lda("g ~ .", data.assign(**{"Unnamed: 0": range(12)}))
