import pickle

import numpy as np
import pytest

import mvformula as mv
from tests.support import assert_same, load, refused

FORMULA = "pop15 + pop75 ~ sr + ddpi"
SAVINGS = load("savings")
R = SAVINGS.corr()
LOWER = np.tri(5, dtype=bool)


def edited(cells):
    matrix = R.copy()
    for cell, value in cells.items():
        matrix.loc[cell] = value
    return matrix


@pytest.mark.parametrize("options", [{}, {"partial": "dpi"}, {"ridge": 0.2}])
def test_covariances_give_what_the_rows_give(options):
    res = mv.cancorr(FORMULA, mv.from_cov(SAVINGS.cov(), 50), **options)
    assert_same(res.tables, mv.cancorr(FORMULA, SAVINGS, **options).tables)
    assert "n = 50" in pickle.loads(pickle.dumps(res)).summary().as_text()


@pytest.mark.parametrize(
    "matrix",
    [R, R.where(LOWER), R.where(LOWER.T), R.where(~LOWER.T), R.reset_index(), R.reset_index(drop=True)],
    ids=["full", "lower", "upper", "blank diagonal", "labels in a column", "labels across only"],
)
def test_shapes_of_a_correlation_matrix(matrix):
    res, plain = mv.cancorr(FORMULA, mv.from_cov(matrix, 50)), mv.cancorr(FORMULA, SAVINGS)
    assert_same((res.tests, res.x_coef), (plain.tests, plain.x_std_coef))


def test_sd_and_means_let_it_score_new_rows():
    res = mv.cancorr(FORMULA, mv.from_cov(R, 50, sd=SAVINGS.std().iloc[::-1], means=SAVINGS.mean().tolist()))
    assert_same(res.transform(SAVINGS), mv.cancorr(FORMULA, SAVINGS).transform())


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (edited({("sr", "dpi"): 0.9}), ["sr", "dpi"]),
        (edited({("sr", "dpi"): np.nan, ("dpi", "sr"): np.nan}), ["sr", "dpi", "no value"]),
        (edited({("pop15", "pop75"): 0.9, ("pop75", "pop15"): 0.9}), ["semi-definite", "pop15"]),
        (edited({("sr", "sr"): 0}), ["sr", "positive"]),
        (SAVINGS, ["square"]),
    ],
)
def test_bad_matrix(matrix, words):
    with refused(*words, error=mv.DataError):
        mv.from_cov(matrix, 50)


@pytest.mark.parametrize(
    ("ask", "word"),
    [
        (lambda matrix: mv.cancorr(FORMULA, matrix).x_scores, "rows"),
        (lambda matrix: mv.cancorr(FORMULA, matrix).augment(), "rows"),
        (lambda matrix: mv.cancorr(FORMULA, matrix).permutation_test(), "rows"),
        (lambda matrix: mv.cancorr(FORMULA, matrix).transform(SAVINGS), "means"),
        (lambda matrix: mv.cancorr("pop15 ~ log(dpi)", matrix), "log(dpi)"),
        (lambda matrix: mv.cancorr("pop15 ~ sr:dpi", matrix), "sr:dpi"),
        (lambda matrix: mv.cancorr(FORMULA, matrix, weights="dpi"), "weight"),
        (lambda matrix: mv.lda("sr ~ dpi", matrix), "rows"),
    ],
)
def test_what_needs_the_rows_is_refused(ask, word):
    with refused(word):
        ask(mv.from_cov(R, 50))


def test_diagnostics_and_the_plot_that_need_no_rows():
    res = mv.cancorr(FORMULA, mv.from_cov(R, 50))
    assert "Does not apply" in res.diagnostics().loc["skewness", "note"]
    assert res.plot("structure").has_data()
