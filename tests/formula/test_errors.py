"""Bad input is refused with a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.support import assert_close, refused


@pytest.mark.parametrize("name", ["FormulaError", "DataError", "TooLargeError", "OptionError", "NotApplicableError"])
def test_errors_are_value_errors(name):
    assert {mv.MVFormulaError, ValueError} <= set(getattr(mv, name).__mro__)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("g ~ xx1 + x2", ["xx1", "Did you mean 'x1'"]),
        ("g ~ log(xx1)", ["xx1", "Did you mean 'x1'"]),
        ("g ~ . - yy2", ["yy2", "Did you mean 'y2'"]),
        ("g ~ lgo(x1)", ["lgo"]),
        ("g ~ x1 + g", ["'g'", "both sides"]),
        ("g ~ x1 + C(g)", ["'g'", "both sides"]),
        ("g ~ x1^2", ["I(x^2)"]),
        ("g ~ x1 +", ["must follow"]),
        ("g ~ (x1 + x2", ["("]),
        ("g ~ `x1", ["`"]),
        ("g ~ x1 x2", ["x2"]),
        ("g ~ x1 ~ x2", ["one '~'"]),
        (". ~ .", ["one side"]),
        ("~ x1 + x2", ["both sides"]),
        ("g ~ 1", ["both sides"]),
        ("", ["both sides"]),
        ("g + h ~ x1", ["one grouping"]),
        (None, ["text"]),
    ],
)
def test_bad_formula(small, formula, words):
    with refused(*words, error=mv.FormulaError):
        mv.lda(formula, small)


@pytest.mark.parametrize(
    ("formula", "partial", "word"),
    [("y1 + x2 ~ x1 + x2", None, "x2"), ("log(y1) ~ y1", None, "y1"), ("y1 ~ x1 + x2", "x2", "x2")],
)
def test_a_variable_in_two_roles(small, formula, partial, word):
    with refused(word, "both", error=mv.FormulaError):
        mv.cancorr(formula, small, partial=partial)


@pytest.mark.parametrize("cell", ["3,5", "-", "n/a", "1 200"])
def test_text_that_is_mostly_numbers(small, cell):
    small["x1"] = (small.x1 // 4).astype(str).mask(small.index == 3, cell)
    with refused("'x1'", f"'{cell}'", "to_numeric", "C(x1)", error=mv.DataError):
        mv.lda("g ~ x1 + x2", small)
    assert len(mv.LDA("g ~ C(x1)", small).exog_names) == 3


DAYS = pd.date_range("2020-01-01", periods=12)


@pytest.mark.parametrize(
    ("values", "word"),
    [
        (DAYS, "dates"),
        (DAYS.tz_localize("UTC"), "dates"),
        (DAYS.date, "dates"),
        (DAYS.strftime("%Y/%m/%d"), "dates"),
        (DAYS - DAYS[0], "durations"),
        ([np.inf, *range(11)], "infinite"),
        ([[1, 2]] * 12, "lists"),
        (np.nan, "missing"),
        (np.arange(12) * 1e200, "too large"),
    ],
)
def test_unusable_column(small, values, word):
    small["odd"] = values
    with refused("'odd'", word, error=mv.DataError):
        mv.lda("g ~ x1 + odd", small)
    assert mv.lda("g ~ x1", small).nobs == 12


@pytest.mark.parametrize("term", ["log(x1 - 1)", "sqrt(x1 - 5)", "scale(x1 * 0)"])
def test_undefined_expression(small, term):
    with refused(term):
        mv.lda(f"g ~ x2 + {term}", small)


@pytest.mark.parametrize(
    ("weights", "word"),
    [
        ([-1] + [1] * 11, "negative"),
        ([np.inf] + [1] * 11, "infinite"),
        ([0] * 12, "zero"),
        ([1, 2], "12"),
        ("h", "numbers"),
        ("yy1", "'y1'"),
        (pd.Series(1, range(1, 13)), "labels"),
    ],
)
def test_bad_weights(small, weights, word):
    with refused("weight", word):
        mv.lda("g ~ x1", small, weights=weights)


def test_duplicate_labels_matter_only_when_used(small):
    data = small.rename(columns={"y2": "y1"})
    with refused("'y1'", "more than one", error=mv.DataError):
        mv.lda("g ~ x1 + y1", data)
    assert_close(mv.lda("g ~ x1", data).coef, mv.lda("g ~ x1", small).coef)


def test_perfect_separation(small):
    flag = (small.g == "a") * 1
    with refused("'flag'", "separates", "Leave it out", error=mv.DataError):
        mv.lda("g ~ x1 + flag", small.assign(flag=flag))
    with refused("'mixed'", "'x1'", "separates", error=mv.DataError):
        mv.lda("g ~ x1 + x2 + mixed", small.assign(mixed=flag + small.x1))


def test_nothing_varies(small):
    with refused("'x1'", "constant", error=mv.DataError):
        mv.lda("g ~ x1", small.assign(x1=3))
    with refused("'y1'", "constant", error=mv.DataError):
        mv.cancorr("y1 ~ x1", small.assign(y1=3))
    with refused("'g'", "'a'", error=mv.DataError):
        mv.lda("g ~ x1", small.iloc[:5])


def test_too_few_rows(small):
    with refused("Too few rows", "fewer", error=mv.DataError):
        mv.lda("g ~ x1 + x2 + y1 + y2", small.iloc[::3])
    with refused("Too few rows", error=mv.DataError):
        mv.cancorr("y1 + y2 ~ x1 + x2", small.iloc[:4])
    with refused("no rows", error=mv.DataError):
        mv.lda("g ~ x1", small.iloc[:0])


class TestLimits:
    def test_an_id_column(self, small):
        with refused("'name'", "ID", error=mv.TooLargeError):
            mv.lda("g ~ .", small.assign(name=[f"p{row}" for row in range(12)]))

    @pytest.mark.parametrize(("term", "count"), [("C(a)", "2,001"), ("C(b):C(c)", "2,550")])
    def test_too_many_levels(self, term, count):
        rows = np.arange(6000)
        with refused(term, count, error=mv.TooLargeError):
            mv.lda(f"g ~ {term}", {"g": rows % 2, "a": rows % 2001, "b": rows % 50, "c": rows % 51})

    def test_too_many_interactions(self):
        with refused("20,000", error=mv.TooLargeError):
            mv.cancorr("v0 ~ .^3", pd.DataFrame(np.eye(60)).add_prefix("v"))

    def test_too_large_a_design(self):
        rows = np.arange(12_000)
        data = {"y": rows} | {f"f{step}": rows % (1990 + step) for step in range(6)}
        with refused("C(f5)", "100,000,000", error=mv.TooLargeError):
            mv.cancorr("y ~ " + " + ".join(f"C(f{step})" for step in range(6)), data)
