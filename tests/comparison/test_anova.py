import numpy as np
import pytest

import mvformula as mv
from tests.support import TEST_COLUMNS, assert_close, assert_same, expected, load, refused, residuals

CASES = {
    "lda": ("womenlf", "partic ~ hincome", "children + region"),
    "quant2": ("womenlf", "partic ~ children", "region"),
    "cancorr": ("soils", "pH + N + P ~ Ca", "Mg + K + Na"),
    "manova": ("soils", "pH + N + P ~ C(Block) + Depth", "Depth * Contour"),
    "quant1": ("birth_weight", "bwt ~ smoke", "race + ui"),
}


@pytest.fixture
def soils():
    return load("soils")


def fits(data, *rights, **options):
    return [mv.cancorr(f"pH + N ~ {right}", data, **options) for right in rights]


@pytest.mark.parametrize("case", CASES)
def test_reference(case):
    data, formula, added = CASES[case]
    weights = np.arange(189) % 2 + 1 if case == "quant1" else None
    first = getattr(mv, case)(formula, load(data), weights=weights)
    table = mv.anova(first, first.update(f". ~ . + {added}"))
    assert list(table) == TEST_COLUMNS
    assert_close(table, expected("anova", case)["test"])


def test_a_chain_tests_each_fit_against_the_last(soils):
    a, b, c = fits(soils, "Ca", "Ca + Mg", "Ca + Mg + Depth")
    table = mv.anova({"a": a, "b": b, "c": c})
    assert list(table.index) == ["b vs a", "c vs b"]
    assert_close(table, np.vstack([mv.anova(a, b), mv.anova([b, c])]))


def test_one_term_gives_the_f_to_remove():
    full = mv.lda("species ~ .", load("iris"))
    assert_close(mv.anova(full.update(". ~ . - sepal_width"), full), full.term_tests().loc["sepal_width"])


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (("Ca", "poly(Ca, 2)"), ("Ca", "Ca + I(Ca^2)")),
        (("poly(Ca, 2)", "poly(Ca, 3)"), ("Ca + I(Ca^2)", "Ca + I(Ca^2) + I(Ca^3)")),
        (("I(Ca + Mg)", "Ca + Mg"), ("I(Ca + Mg)", "I(Ca + Mg) + Mg")),
        (("Block", "C(Block)"), ("Block", "poly(Block, 3)")),
    ],
)
def test_nesting_is_judged_on_the_columns(soils, written, plain):
    assert_same(mv.anova(fits(soils, *written)), mv.anova(fits(soils, *plain)))


def test_partial_covariates_are_in_both_fits(soils):
    table = mv.anova(fits(soils, "Ca", "Ca + Mg", partial="K"))
    before, after = (residuals(soils[["pH", "N"]], soils[x]) for x in (["K", "Ca"], ["K", "Ca", "Mg"]))
    assert_close(table["value"], np.linalg.det(after.T @ after) / np.linalg.det(before.T @ before))
    assert_same(table, mv.anova(fits(soils, "K + Ca", "K + Ca + Mg")))


def test_a_covariance_matrix_gives_what_its_rows_give(soils):
    matrix = mv.from_cov(soils.select_dtypes("number").cov(), len(soils))
    assert_same(mv.anova(fits(matrix, "Ca", "Mg + Ca + K")), mv.anova(fits(soils, "Ca", "Mg + Ca + K")))
    with refused("matrix"):
        mv.anova(*fits(matrix, "Ca"), *fits(soils, "Ca + Mg"))


@pytest.mark.parametrize(
    ("rights", "words"),
    [
        (("Ca + Mg", "Ca"), ("not nested", "Mg", "smaller fit first")),
        (("Ca + Mg", "Ca + K + Na"), ("not nested", "Mg", "compare")),
        (("log(Ca)", "poly(Ca, 2)"), ("not nested", "log(Ca)")),
        (("Ca + Mg", "Mg + I(2 * Ca)"), ("adds nothing",)),
    ],
)
def test_fits_must_be_nested(soils, rights, words):
    with refused(*words, error=mv.DataError):
        mv.anova(fits(soils, *rights))


@pytest.mark.parametrize(("function", "options"), [(mv.qda, {}), (mv.tree, {}), (mv.lda, {"shrinkage": 0.3})])
def test_fits_without_a_classical_test_are_refused(function, options):
    first = function("species ~ petal_length + sepal_width", load("iris"), **options)
    with refused("shrinkage" if options else "compare", error=mv.NotApplicableError):
        mv.anova(first, first.update(". ~ . + petal_width"))


def test_a_response_cannot_be_classes_in_one_fit_and_numbers_in_the_other():
    data = load("iris").assign(g=np.repeat([1, 2, 3], 50))
    with refused(error=mv.DataError):
        mv.anova(mv.lda("g ~ petal_length", data), mv.manova("g ~ petal_length + sepal_width", data))


def test_prints_for_a_paper(soils):
    tests = mv.anova(dict(zip(["small", "big"], fits(soils, "Ca", "Ca + Mg + K"), strict=True)))
    assert "big vs small" in tests.summary().as_latex()
    assert f"{tests['statistic'].iloc[0]:.2f}" in tests.summary(digits=2).as_text()
