"""Comparisons in sentences."""

import re

import pytest
import statsmodels.formula.api as smf

import mvformula as mv

IRIS = mv.datasets.load("iris")
SMALL = mv.lda("species ~ petal_length", IRIS)
BIG = SMALL.update(". ~ . + sepal_width")


def test_a_comparison_reports_held_out_fit_and_gain():
    found = mv.compare({"small": SMALL, "big": BIG}, folds=5, repeats=2)
    text, row = found.report({"sepal_width": "Sepal width"}), found.table.loc["big"]
    assert f"hit rate of big was {row['cv_hit_rate']:.1%} (SE = {row['cv_hit_rate_se']:.1%})" in text
    assert f"from that of small was {100 * row['cv_gain']:.1f} percentage points" in text.replace("\N{MINUS SIGN}", "-")
    assert "5-fold, repeated 2 times" in text
    assert "Sepal width" in text


def test_nested_fits_report_each_step():
    assert (
        "improved the fit significantly, partial Λ = .629, F(2, 146) = 43.04, p < .001" in mv.anova(SMALL, BIG).report()
    )


@pytest.mark.parametrize("lang", ["en", "ja", "ko"])
def test_reports_hold_no_code_and_no_blank(lang):
    formula, numbers = "sepal_length ~ petal_length", "~ . - species"
    for found in (
        mv.anova(SMALL, BIG),
        mv.compare(smf.ols(formula, IRIS).fit(), mv.tree(formula, IRIS), folds=3),
        mv.compare(mv.pca(numbers, IRIS, ncomp=2), mv.pca(numbers, IRIS, ncomp=2, scale=False)),
    ):
        text = found.report(lang=lang)
        assert "petal_length" in text
        assert not re.search(r"[~{]|\bnan", text)


def test_repeated_measures_are_compared():
    fits = [mv.repeated(f"sepal_length + petal_length ~ {x}", IRIS, within="part") for x in ("species", "sepal_width")]
    found = mv.compare(fits)
    assert found.table["nobs"].tolist() == [150, 150]
    assert "sepal_width" in found.report()
