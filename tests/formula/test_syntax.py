import numpy as np
import pandas as pd
import patsy
import pytest

import mvformula as mv
from tests.support import assert_close, assert_same, load, refused


@pytest.fixture(scope="module")
def soils():
    return load("soils")


def right(side, data, **options):
    return mv.CanCorr(f"pH ~ {side}", data, **options)


@pytest.mark.parametrize(
    "side",
    [
        "N + P",
        "N + Contour + P + Depth",
        "Contour * Depth",
        "Contour:Depth",
        "Contour / Depth",
        "N * Contour",
        "Contour:N",
        "N:P + Contour + N",
        "N:Contour:Depth",
        "N * Contour * Depth",
        "Depth:Contour + Contour:C(Block)",
        "(N + P + Contour) ** 2",
        "(N + P) * (Contour + Ca)",
        "(N + P) / Contour",
        "N * P * Contour - N:P",
        "N + N + P:N + N:P",
        "C(Block)",
        "C(Block, Sum) * N",
        "C(Block, Helmert) + C(Depth, Diff)",
        "C(Block, Poly)",
        "C(Contour, Treatment('Top'))",
        "C(Block, levels=[4, 2, 1, 3])",
        "I(N * P) + I(Ca ** 2) + np.log(P)",
        "center(N) + standardize(P):Contour",
        "bs(N, df=4) + Contour",
        "cr(N, df=3):Contour",
        "te(cr(N, df=3), cc(P, df=3))",
    ],
)
def test_design_is_patsys(soils, side):
    model, known = right(side, soils), patsy.dmatrix(side, soils, return_type="dataframe").drop(columns="Intercept")
    assert model.exog_names == list(known.columns)
    assert_close(model.exog, known, atol=1e-12)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("(N + P + Ca)^2", "(N + P + Ca) ** 2"),
        ("I(N^2) + I(2 * P^2) + I(-Block^2)", "I(N ** 2) + I(2 * P ** 2) + I(-Block ** 2)"),
        ("log(N) + exp(Dens) + sqrt(P) + log(Ca, 2)", "np.log(N) + np.exp(Dens) + np.sqrt(P) + np.log2(Ca)"),
        ("factor(Block)", "C(Block)"),
        ("scale(N)", "standardize(N, ddof=1)"),
        ("poly(N, 2, raw=TRUE)", "N + I(N ** 2)"),
        ("ifelse(N > 0.1, P, 0)", "I((N > 0.1) * P)"),
        ("cbind(N, P - Ca)", "N + I(P - Ca)"),
        ("`N` + Q('P')", "N + P"),
        ("Contour - 1", "Contour"),
        ("0 + Contour:N", "Contour:N"),
        ("N +\n  P", "N + P"),
        ("（N　＋　P）＊Ｃ（Block）－N", "(N + P) * C(Block) - N"),
    ],
)
def test_r_and_full_width_spellings(soils, written, meant):
    assert_close(right(written, soils).exog, patsy.dmatrix(meant, soils)[:, 1:], atol=1e-12)


@pytest.mark.parametrize("tilde", ["～", "〜"])
def test_full_width_tilde(small, tilde):
    assert mv.LDA(f"g　{tilde}　x1＋x2", small).exog_names == ["x1", "x2"]


def test_poly_is_rs():
    # R: poly(1:5, 2)
    known = np.column_stack([np.array([-2, -1, 0, 1, 2]) / 10**0.5, np.array([2, -1, -2, -1, 2]) / 14**0.5])
    assert_close(right("poly(x, 2)", {"pH": [1, 3, 2, 5, 4], "x": [1, 2, 3, 4, 5]}).exog, known, atol=1e-14)


def test_dot_leaves_out_the_other_side_covariates_and_weights(small):
    assert mv.CanCorr("log(y1) + y2 ~ . - g", small, partial="h", weights="x2").exog_names == ["x1"]
    assert mv.CanCorr(". ~ g + h + x1", small).endog_names == ["x2", "y1", "y2"]
    assert mv.LDA("g ~ .^2", small[["g", "x1", "x2"]]).exog_names == ["x1", "x2", "x1:x2"]


def test_thousands_of_terms():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3001))).add_prefix("v")
    res = mv.cancorr("v0 ~ " + " + ".join(data.columns[1:]), data, ridge=0.5)
    assert list(res.x_coef.index) == list(data.columns[1:])
    assert len(res.update(". ~ . - v7").x_coef) == 2999


@pytest.mark.parametrize("term", ["scale(N)", "center(N)", "standardize(N)", "poly(N, 2)", "bs(N, df=5)"])
def test_transforms_learn_from_the_rows_used_and_replay(soils, term):
    weights = np.arange(48) % 3
    holed = soils.assign(pH=soils.pH.mask(soils.N.max() == soils.N))
    res = right(term, holed, weights=weights).fit()
    assert_same(res.x_coef, right(term, holed.loc[holed.index.repeat(weights)].dropna()).fit().x_coef)
    assert_same(res.transform(soils.loc[[4, 5]], side="x"), res.x_scores.loc[[4, 5]])


def test_an_expression_that_looks_beyond_its_row_is_not_replayed(small):
    res = mv.lda("g ~ I(x1 - x1.mean())", small)
    assert_close(res.eigenvalues, mv.lda("g ~ x1", small).eigenvalues)
    with refused("x1.mean()"):
        res.predict(small.iloc[:3])


class TestCallersVariables:
    def test_without_data(self, small):
        g, a, b = small.g.tolist(), small.x1.to_numpy(), small.x2  # noqa: F841
        assert_same(mv.lda("g ~ a + b").tests, mv.lda("g ~ x1 + x2", small).tests)

    def test_beside_the_columns_which_come_first(self, small):
        x1, extra, power = np.zeros(12), small.x2.to_numpy(), 2  # noqa: F841

        def halve(x):
            return x / 2

        model = mv.LDA("g ~ x1 + extra + halve(y1 ** power)", small)
        assert_close(model.exog, np.column_stack([small.x1, small.x2, halve(small.y1**2)]))

    def test_of_the_wrong_length(self, small):
        extra = [1, 2, 3]  # noqa: F841
        with refused("extra", "12"):
            mv.lda("g ~ x1 + extra", small)
