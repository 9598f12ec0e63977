import pickle

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.support import assert_close


@pytest.fixture(scope="module")
def bfi():
    return mv.datasets.load("bfi").iloc[:200]


def table(*names):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(30, len(names))), columns=list(names))


def selected(side, data, **variables):
    return mv.PCA(f"~ {side}", data, eval_env=variables).exog_names


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("age ~ cols('A*') - A2", "age ~ A1 + A3 + A4 + A5"),
        ("age ~ cols('A4', to='C2')", "age ~ A4 + A5 + C1 + C2"),
        ("age ~ cols(A4, to=C1)", "age ~ A4 + A5 + C1"),
        ("age ~ cols(['C1', 'A1'], 'O[45]')", "age ~ C1 + A1 + O4 + O5"),
        ("age ~ cols({'C1', 'O2', 'A1'})", "age ~ A1 + C1 + O2"),
        ("age ~ cols([f + '1' for f in 'AC'])", "age ~ A1 + C1"),
        ("age ~ . - cols('?[1-5]')", "age ~ gender + education"),
        ("age ~ gender * cols('A[12]')", "age ~ gender * (A1 + A2)"),
        ("age ~ cols('A[123]')^2", "age ~ (A1 + A2 + A3)^2"),
        ("age ~ C(cols('A[12]'), Sum)", "age ~ C(A1, Sum) + C(A2, Sum)"),
        ("cols('A[12]') ~ age", "A1 + A2 ~ age"),
        ("cbind(cols('A[12]'), log(C1)) ~ age", "A1 + A2 + log(C1) ~ age"),
        ("age ～ ｃｏｌｓ（“Ａ＊”）", "age ~ A1 + A2 + A3 + A4 + A5"),
    ],
)
def test_stands_for_the_sum_of_its_columns(bfi, short, long):
    found, expected = mv.CanCorr(short, bfi), mv.CanCorr(long, bfi)
    assert (found.endog_names, found.exog_names) == (expected.endog_names, expected.exog_names)
    assert_close(found.exog, expected.exog)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Index, pd.Series, dict.fromkeys])
def test_takes_any_list_of_names_even_one_called_cols(bfi, kind):
    assert selected("cols(cols)", bfi, cols=kind(["C1", "A1"])) == ["C1", "A1"]


def test_names_stay_text():
    names = ["a + b", "*", "x`y", "__import__('os')", "it's"]
    assert selected("cols(names)", table("a", "b", *names), names=names) == names


def test_labels_that_are_numbers():
    assert selected("cols(2001, to=2003)", table(*range(2000, 2005))) == ["2001", "2002", "2003"]
    assert selected("cols(range(2))", table(0, 1, 2)) == ["0", "1"]


def test_headers_as_tools_and_people_write_them():
    assert selected("cols('Q1[*]')", table("Q1[SQ1]", "Q1[SQ2]", "Q2[SQ1]")) == ["Q1[SQ1]", "Q1[SQ2]"]
    assert selected("cols('Q2_*')", table("Ｑ２＿１", " Q2_2", "q2_3")) == ["Ｑ２＿１", " Q2_2"]
    assert selected("cols('a', to='b')", table("a", "Unnamed: 1", "b").assign(**{"Unnamed: 1": np.nan})) == ["a", "b"]


@pytest.mark.parametrize(
    ("side", "cause"),
    [
        ("cols('Z*')", "No column matches 'Z\\*'"),
        ("cols('A*', 'Z*')", "No column matches 'Z\\*'"),
        ("cols('c*')", "case counts. There are 'C1'"),
        ("cols('C1', to='A1')", "'A1' comes before 'C1'"),
        ("cols('A1', to='A9')", "no column 'A9'"),
        ("cols(['A1', 'A*'])", "no column 'A\\*'"),
        ("cols([])", "empty"),
        ("cols()", "takes a pattern"),
        ("cols(A1:A5)", "takes a pattern"),
        ("cols(A*)", "takes a pattern"),
        ("cols('A1', until='A5')", "takes a pattern"),
        ("cols(absent)", "absent"),
        ("log(cols('A*'))", "whole terms"),
    ],
)
def test_refusals_name_the_cause(bfi, side, cause):
    with pytest.raises(mv.FormulaError, match=cause):
        selected(side, bfi)


def test_a_refit_keeps_the_list_and_a_new_formula_reads_it_again(bfi):
    names = ["A1", "A2", "A3"]
    res = mv.pca("~ cols(names)", bfi)
    names[:] = ["C1", "C2"]
    assert list(res.update(ncomp=1).loadings.index) == ["A1", "A2", "A3"]
    assert list(res.update("~ cols(names)").loadings.index) == names
    assert list(res.update("~ . - cols('A[12]') + O1").loadings.index) == ["A3", "O1"]


def test_keeps_no_frame_that_gave_the_names(bfi):
    frame = bfi.assign(secret="do not share")
    res = mv.pca("~ cols(frame.columns[:3])", frame)
    assert b"do not share" not in pickle.dumps(res)
    assert list(pickle.loads(pickle.dumps(res)).update(ncomp=1).loadings.index) == ["A1", "A2", "A3"]


def test_saved_fits_and_estimators(bfi, reopened):
    names, whole = ["A1", "A2", "A3"], bfi.dropna()
    res = mv.pca("~ cols(names)", whole, supplementary="cols('C?')")
    estimator = mv.as_estimator("pca", "~ cols(names)")
    del names
    assert_close(reopened(res).update(data=whole).transform(whole), res.scores)
    assert_close(estimator.fit_transform(whole), res.scores)


def test_a_function_of_the_callers_keeps_its_name(bfi):
    assert selected("cols(A1) + A2", bfi, cols=np.sqrt) == ["cols(A1)", "A2"]
