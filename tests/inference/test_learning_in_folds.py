"""Whatever a fit learns, it learns again without each fold: every prediction is that of a refit by hand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.interpolate import LSQUnivariateSpline

import mvformula as mv
from mvformula.errors import DataWarning
from tests.support import assert_close


def table(n=90):
    rng = np.random.default_rng(3)
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    data["y"] = data["a"] + 0.4 * data["b"] ** 2 + 0.3 * data["c"] + rng.normal(size=n)
    return data.assign(
        g=1 * (data["y"] > 0.8), fold=np.arange(n) % 3, count=rng.integers(1, 4, n), survey=rng.uniform(0.5, 3, n)
    )


DATA = table()
SMALL = {"min_split": 10, "min_leaf": 4}


def predictions(held):
    return held.proba if hasattr(held, "proba") else held.predicted


def by_hand(fit, labels, data=DATA):
    method = "predict_proba" if fit.formula.startswith(("g", "C(g)")) else "predict"
    parts = [getattr(fit.update(data=data[labels != k]), method)(data[labels == k]) for k in np.unique(labels)]
    return pd.concat(parts).sort_index().squeeze()


@pytest.mark.parametrize("weights", [None, "count", "survey"])
@pytest.mark.parametrize(
    ("analysis", "formula", "options"),
    [
        (mv.manova, "y ~ cr(b, df=4, constraints='center') + center(a):c", {}),
        (mv.manova, "y ~ bs(b, df=5, lower_bound=-9, upper_bound=9) + C(scale(a) > 0.5)", {}),
        (mv.pcr, "y ~ poly(b, 2) + scale(a) + c", {"ncomp": 2, "scale": False}),
        (mv.pcr, "y ~ a + b + c + d", {"ncomp": "cv"}),
        (mv.pcr, "y ~ a + b + c + d", {"ncomp": "kaiser"}),
        (mv.pcr, "y ~ a + b + c + d", {"ncomp": 0.55}),
        (mv.lda, "g ~ a + b + c + d", {"stepwise": True}),
        (mv.lda, "g ~ a + poly(b, 2) + c + d", {"shrinkage": "auto"}),
        (mv.lda, "g ~ a + b", {"priors": "proportional"}),
        (mv.qda, "g ~ a + I(center(b) ** 2)", {"priors": "proportional"}),
        (mv.tree, "y ~ a + b", {"method": "ftest", "min_leaf": 4}),
        (mv.tree, "C(g) ~ a + b", {"method": "chaid", "prune": "min", **SMALL}),
        (mv.tree, "y ~ I(scale(a) + scale(c)) + C(center(b) > 1)", {"method": "cart", "prune": "min", **SMALL}),
    ],
)
def test_each_fold_is_a_fit_of_the_other_rows(analysis, formula, options, weights):
    fit = analysis(formula, DATA, weights=weights, **options)
    assert_close(predictions(fit.cross_validate("fold")), by_hand(fit, DATA["fold"]), atol=1e-10)


@pytest.mark.parametrize(
    ("terms", "is_closed"),
    [
        ("scale(a) * poly(b, 2)", True),
        ("center(a):b + c", False),
        ("I(center(a) ** 2)", False),
        ("cr(a, df=3, constraints='center')", False),
    ],
)
def test_the_closed_form_is_kept_where_it_is_the_refit(terms, is_closed):
    fit = mv.lda(f"g ~ {terms}", data := DATA[:30])
    assert bool(fit.validator.shortcut) == is_closed
    assert_close(fit.cross_validate().proba, by_hand(fit, data.index, data), atol=1e-10)


def test_leaving_one_out_holds_the_priors():
    fit = mv.lda("g ~ a + b", data := DATA[:30], priors="proportional", shrinkage=0.2)
    assert_close(fit.cross_validate().proba, by_hand(fit.update(priors=fit.priors), data.index, data))


def test_a_spline_goes_on_beyond_the_knots_of_its_fold():
    expected, formula = pd.Series(np.nan, DATA.index), "y ~ bs(b, df=5)"
    for k in range(3):
        rest, held = DATA[DATA["fold"] != k].sort_values("b"), DATA[DATA["fold"] == k]
        expected[held.index] = LSQUnivariateSpline(rest["b"], rest["y"], rest["b"].quantile([1 / 3, 2 / 3]))(held["b"])
    for held in mv.compare(mv.manova(formula, DATA), smf.ols(formula, DATA).fit(), folds="fold").validations.values():
        assert_close(held.predicted, expected)


def test_statsmodels_learns_its_transforms_in_the_fold():
    formula, labels = "g ~ cr(a, df=3, constraints='center') + I(center(b) ** 2)", DATA["fold"]
    parts = [smf.logit(formula, DATA[labels != k]).fit(disp=0).predict(DATA[labels == k]) for k in range(3)]
    both = mv.compare({"lda": mv.lda("g ~ a", DATA), "logit": smf.logit(formula, DATA).fit(disp=0)}, folds="fold")
    assert_close(both.validations["logit"].proba["1"], pd.concat(parts).sort_index())


def test_what_no_fold_can_learn_again_is_named():
    with pytest.warns(DataWarning, match="has seen the held-out rows"):
        mv.manova("y ~ I(a - a.mean())", DATA).cross_validate()
