"""statsmodels' fits beside ours. Each validated number is checked against a plain loop over the same folds."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.genmod.families import Binomial, Poisson

import mvformula as mv
from tests.dealing import dealt
from tests.support import assert_close, load, refused


@pytest.fixture
def data():
    """Rows with gaps, labels out of order, and responses of each kind."""
    rng, n = np.random.default_rng(0), 150
    x, g, time = rng.normal(size=n), rng.choice(list("abc"), n), rng.uniform(1, 3, n)
    y = x + (g == "b") + rng.normal(size=n)
    columns = {"x": np.where(np.arange(n) % 17, x, np.nan), "g": g, "y": y, "time": time, "w": np.arange(n) % 3}
    columns |= {"sick": (y > 0.5) * 1, "answer": np.where(y > 0.5, "yes", "no"), "stage": np.digitize(y, [-0.5, 1]) * 2}
    return pd.DataFrame(columns | {"count": rng.poisson(time * np.exp(x / 2))}, rng.permutation(n) + 100)


def parts(data, response="count"):
    data = data.dropna()
    fit = mv.lda(f"{response} ~ x", data) if response != "count" else mv.manova("count ~ x", data)
    return [(data[held == 0], data[held > 0]) for held in dealt(fit, 5)]


def assert_validated(row, name, scores, folds):
    assert_close(row[name], np.average(scores, weights=[len(test) for _, test in folds]))
    assert_close(row[f"{name}_se"], np.std(scores, ddof=1) / np.sqrt(5))


def test_ols_is_a_manova_of_one_response(data):
    ols = smf.ols("y ~ x + g", data).fit()
    found = mv.compare({"ols": ols, "ours": mv.manova("y ~ x + g", data)}, folds=5)
    assert_close(found.estimates["ols"], found.estimates["ours"])
    shared = ["nobs", "rsquared", "statistic", "df_num", "df_denom", "pvalue", "cv_rsquared", "cv_rmse"]
    assert_close(found.table.loc["ols", shared], found.table.loc["ours", shared])
    assert_close(
        found.table[["loglik", "aic", "bic", "rsquared_adj"]], [[ols.llf, ols.aic, ols.bic, ols.rsquared_adj]] * 2
    )
    assert dict(found.summary().facts)["ols"] == "statsmodels' OLS: y ~ x + g"


def test_quant1_shows_its_likelihood_beside_ols(data):
    table = mv.compare(mv.quant1("y ~ g", data), smf.ols("y ~ g", data).fit()).table
    assert_close(*table[["loglik", "aic", "bic", "rsquared_adj"]].to_numpy())


@pytest.mark.parametrize("rare", ["0th", "z"])
def test_a_level_that_a_fold_lacks_is_set_aside_as_in_our_fits(data, rare):
    data.loc[data.index[1], "g"] = rare
    table = mv.compare(mv.manova("y ~ x + g", data), smf.ols("y ~ x + g", data).fit(), folds="loo").table
    assert_close(table["cv_gain"], [0, 0], atol=1e-10)


@pytest.mark.parametrize(
    "fit",
    [
        lambda rows: smf.logit("sick ~ x + g", rows).fit(disp=0),
        lambda rows: smf.probit("sick ~ x + g", rows).fit(disp=0),
        lambda rows: smf.glm("sick ~ x + g", rows, family=Binomial()).fit(),
    ],
)
@pytest.mark.parametrize("response", ["sick", "answer"])
def test_binary_models_classify(data, fit, response):
    found = mv.compare({"lda": mv.lda(f"{response} ~ x", data), "it": (whole := fit(data))}, folds=5)
    folds, row = parts(data, "sick"), found.table.loc["it"]
    hits = [((fit(train).predict(test) > 0.5) == test["sick"]).mean() for train, test in folds]
    assert_validated(row, "cv_hit_rate", hits, folds)
    assert_close(row["hit_rate"], ((whole.predict() > 0.5) == data.dropna()["sick"]).mean())
    assert_close(found.estimates["it"].dropna(), whole.params)


def test_a_binomial_glm_of_text_has_the_first_level_for_its_success(data):
    fits = [smf.glm(f"{y} ~ x", data, family=Binomial()).fit() for y in ("answer", "sick")]
    found = mv.compare(*fits, mv.lda("answer ~ x", data), folds=5)
    assert_close(*found.table.iloc[:2][["hit_rate", "cv_hit_rate", "aic"]].to_numpy())
    assert "Coefficients: answer: no" in found.summary().as_text()


def test_mnlogit(data):
    def fit(rows):
        return smf.mnlogit("stage ~ x + g", rows).fit(disp=0)

    found, folds = mv.compare({"it": fit(data), "lda": mv.lda("stage ~ x", data)}, folds=5), parts(data, "stage")
    hits = [(np.asarray(fit(train).predict(test)).argmax(1) * 2 == test["stage"]).mean() for train, test in folds]
    assert_validated(found.table.loc["it"], "cv_hit_rate", hits, folds)
    assert_close(found.estimates.loc[("Coefficients", "stage[4]"), "it"], fit(data).params[1])
    assert_close(found.table.loc["it", "pseudo_rsquared"], fit(data).prsquared)


@pytest.mark.filterwarnings("ignore")
def test_folds_whose_classes_are_separated_are_still_fitted():
    iris = load("iris").assign(code=np.repeat([0, 1, 2], 50))
    formula = "code ~ sepal_length + sepal_width + petal_length + petal_width"
    table = mv.compare(mv.lda(formula, iris), smf.mnlogit(formula, iris).fit(disp=0), folds=10).table
    assert table["cv_hit_rate"].min() > 0.93


def test_a_glm_keeps_its_family_and_exposure(data):
    def fit(rows):
        return smf.glm("count ~ x", rows, family=Poisson(), exposure=rows["time"], offset=rows["w"] / 9).fit()

    row, folds = mv.compare(mv.manova("count ~ x", data), fit(data), folds=5).table.iloc[1], parts(data)
    errors = [
        np.mean((fit(train).predict(test, exposure=test["time"], offset=test["w"] / 9) - test["count"]) ** 2)
        for train, test in folds
    ]
    assert_validated(row, "cv_rsquared", 1 - np.array(errors) / data.dropna()["count"].var(ddof=0), folds)


def test_freq_weights_are_our_weights(data):
    glm = smf.glm("y ~ x + g", data, freq_weights=data["w"]).fit()
    table = mv.compare(mv.manova("y ~ x + g", data, weights="w"), glm, folds=5).table
    assert_close(*table[["nobs", "cv_rsquared", "cv_rmse"]].to_numpy())


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (lambda rows: smf.ols("y ~ x", rows), ("different rows", "dropna(subset=['x'])")),
        (lambda rows: smf.ols("y ~ time", rows.iloc[::-1]), ("different order",)),
        (lambda rows: smf.ols("np.exp(y) ~ time", rows), ("different responses", "np.exp(y)")),
        (lambda rows: smf.ols("y ~ time", rows.assign(time=rows["w"])), ("different data", "time")),
        (lambda rows: smf.glm("y ~ time", rows, freq_weights=rows["w"] + 1), ("weight their rows",)),
    ],
)
def test_other_rows_or_responses_are_refused(data, fit, words):
    with refused(*words, error=mv.DataError):
        mv.compare(mv.manova("y ~ time", data), fit(data).fit())


def emptied(fit):
    fit.remove_data()
    return fit


@pytest.mark.parametrize(
    ("fit", "word"),
    [
        (lambda rows: smf.wls("y ~ time", rows, weights=rows["time"]).fit(), "WLS"),
        (lambda rows: smf.rlm("y ~ time", rows).fit(), "RLM"),
        (lambda rows: sm.OLS(rows["y"], rows[["time"]]).fit(), "arrays"),
        (lambda rows: smf.ols("y ~ time", rows).fit_regularized(alpha=0.1), "penalised"),
        (lambda rows: smf.ols("y ~ time", rows).fit_regularized(alpha=0.1, refit=True), "penalised"),
        (lambda rows: smf.logit("sick ~ time", rows).fit_regularized(alpha=0.1, disp=0), "penalised"),
        (lambda rows: smf.glm("y ~ time + w", rows).fit_constrained("time = w"), "constrained"),
        (lambda rows: smf.glm("y ~ time", rows, var_weights=rows["time"]).fit(), "var_weights"),
        (lambda rows: smf.glm("count + I(w + 1) ~ time", rows, family=Binomial()).fit(), "trials"),
        (lambda rows: emptied(smf.ols("y ~ time", rows).fit()), "removed"),
    ],
)
def test_what_would_be_refitted_as_another_model_is_refused(data, fit, word):
    with refused("'theirs'", word, error=mv.NotApplicableError):
        mv.compare({"ours": mv.manova("y ~ time", data), "theirs": fit(data)})


def test_anova_points_to_compare(data):
    with refused("'Model 2'", "compare", error=mv.NotApplicableError):
        mv.anova(mv.manova("y ~ time", data), smf.ols("y ~ time + g", data).fit())
