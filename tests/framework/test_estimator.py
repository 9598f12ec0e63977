import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale  # noqa: F401  (it must not displace the formula's own)
from sklearn.utils import estimator_checks

import mvformula as mv
from tests.support import assert_close, load, refused

ANALYSES = [
    "cancorr",
    "cluster",
    "factor",
    "lda",
    "manova",
    "mds",
    "pca",
    "pcr",
    "qda",
    "quant1",
    "quant2",
    "quant3",
    "rda",
    "tree",
]

EXCEPTIONS = {
    "check_dtype_object": (ANALYSES, "A cell that holds a dict is a DataError, not a TypeError."),
    "check_estimators_nan_inf": (["lda", "qda", "quant2"], "fit drops incomplete rows, where predict refuses them."),
    "check_classifiers_one_label_sample_weights": (["lda", "qda", "quant2"], "The error says 'group', not 'class'."),
    "check_classifiers_regression_target": (["tree"], "Without kind, a y with fractions makes a regressor."),
    "check_transformer_n_iter": (["mds"], "There is no n_iter_: a map has many starts, or no iterations."),
    "check_sample_weight_equivalence_on_dense_data": (
        ["mds", "cluster"],
        "A new point may settle in another local optimum; clusters of one size are numbered by row order.",
    ),
    "check_clustering": (["cluster"], "Clusters are numbered from 1."),
}
REFUSED_DATA = {
    "separates the groups perfectly": ["lda", "quant2"],
    "is singular": ["qda"],
    "is an exact combination": ["cancorr", "manova", "quant1"],
    "Too few rows": ["cancorr", "factor", "manova", "pcr", "quant1", "quant2", "rda"],
    "needs three variables": ["factor"],
    "levels that the fit never saw": ["quant3"],
}
"""Some checks bring toy data that an analysis refuses, in these words."""


@pytest.fixture
def iris():
    data = load("iris")
    return data.drop(columns="species"), data["species"]


def is_excepted(name, check, error):
    while not isinstance(error, mv.DataError) and (cause := error.__cause__ or error.__context__):
        error = cause
    is_refusal = any(name in names and words in str(error) for words, names in REFUSED_DATA.items())
    return name in EXCEPTIONS.get(check, [()])[0] or (is_refusal and isinstance(error, mv.DataError))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ANALYSES if name not in ("mds", "tree")),
        ("mds", {"n_starts": 1}),
        ("mds", {"method": "classical"}),
        ("tree", {}),
        # The regressors' checks set any alpha, which cart refuses.
        ("tree", {"kind": "regressor"}),
    ],
)
def test_check_estimator(name, options):
    outcomes = estimator_checks.check_estimator(mv.as_estimator(name, **options), on_fail=None)
    failed = [(each["check_name"], each["exception"]) for each in outcomes if each["status"] == "failed"]
    assert [(check, error) for check, error in failed if not is_excepted(name, check, error)] == []
    assert sum(each["status"] == "passed" for each in outcomes) > len(outcomes) / 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_the_checks_of_frames(check):
    getattr(estimator_checks, check)("PCAEstimator", mv.as_estimator("pca"))


def test_scikit_learn_is_imported_on_first_use():
    code = "import sys, mvformula; print('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(
    ("name", "formula", "methods"),
    [
        ("lda", "species ~ bill + C(size)", "predict predict_proba transform"),
        ("qda", "species ~ bill + wing", "predict predict_proba"),
        ("quant2", "species ~ size + tall", "predict predict_proba transform"),
        ("tree", "species ~ bill + size", "predict predict_proba"),
        ("tree", "mass ~ bill + size", "predict"),
        ("quant1", "mass ~ size + tall", "predict"),
        ("manova", "mass + wing ~ bill * size", "predict"),
        ("pcr", "mass ~ bill + wing", "predict"),
        ("cancorr", "mass + wing ~ bill + size", "predict transform"),
        ("pca", "~ bill + log(wing)", "transform"),
        ("factor", "~ bill + wing + mass + leg", "transform"),
        ("quant3", "~ size + tall + species", "transform"),
        ("mds", "~ bill + wing + mass", "transform"),
    ],
)
def test_an_estimator_gives_what_its_analysis_gives(name, formula, methods):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        rng.normal(size=(90, 4)) + rng.normal(size=(90, 1)) + 9, columns=["bill", "wing", "mass", "leg"]
    )
    data["species"] = np.array(list("pqr"))[np.digitize(data["bill"] + rng.normal(size=90), [8.5, 9.5])]
    data = data.assign(size=np.where(data["wing"] > 9, "big", "small"), tall=np.where(data["leg"] > 9, "yes", "no"))
    left, right = formula.split("~")
    responses, weights = left.replace("+", " ").split(), np.arange(90) % 2 + 1
    x, y = data.drop(columns=responses), data[responses].squeeze(axis=1) if responses else None
    options = {"pcr": {"ncomp": 1}, "factor": {"nfactors": 1}, "mds": {"n_starts": 1}}.get(name, {})
    direct = getattr(mv, name)(formula, data, weights=weights, **options)
    fitted = clone(mv.as_estimator(name, f"~{right}", **options)).fit(x, y, sample_weight=weights)
    fitted, new = pickle.loads(pickle.dumps(fitted)), x.iloc[::-9]
    assert [each for each in ("predict", "predict_proba", "transform") if hasattr(fitted, each)] == methods.split()
    assert (is_classifier(fitted), is_regressor(fitted)) == (responses == ["species"], "mass" in responses)
    assert fitted.results_.formula == formula
    for method in methods.split():
        side = {"side": "x"} if (name, method) == ("cancorr", "transform") else {}
        wanted, found = getattr(direct, method)(new, **side), getattr(fitted, method)(new)
        if method == "predict" and is_classifier(fitted):
            assert found.tolist() == wanted.tolist()
        else:
            assert_close(found, wanted)
        if method == "predict":
            assert found.shape == y.iloc[::-9].shape
        if method == "transform":
            framed = fitted.set_output(transform="pandas").transform(new)
            assert (list(framed), list(framed.index)) == (list(wanted), list(new.index))


def test_the_options_are_the_parameters():
    estimator = mv.as_estimator("lda", "~ a + C(b)", shrinkage=0.2)
    assert estimator.get_params() == mv.LDA.defaults() | {"formula": "~ a + C(b)", "shrinkage": 0.2}
    assert repr(clone(estimator).set_params(formula="~ a")) == "LDAEstimator(formula='~ a', shrinkage=0.2)"
    for attempt in (lambda: mv.as_estimator("lda", shrinkge=1), lambda: estimator.set_params(shrinkge=1)):
        with refused("no option 'shrinkge'", "'shrinkage'", error=mv.OptionError):
            attempt()
    with refused("analysis", "'lda'", error=mv.OptionError):
        mv.as_estimator("LDA")
    with refused("right side alone", error=mv.FormulaError):
        mv.as_estimator("lda", "species ~ .")


@pytest.mark.parametrize("name", ANALYSES)
def test_no_option_hides_a_method(name):
    estimator = mv.as_estimator(name)
    assert [
        key for key in estimator.get_params() if any(hasattr(base, key) for base in type(estimator).__bases__)
    ] == []


def test_classes_are_sorted_whatever_their_declared_order(iris):
    x, y = iris
    backward = pd.Series(pd.Categorical(y, ["virginica", "unused", "versicolor", "setosa"]))
    for labels in backward, y.map({"setosa": "10", "versicolor": "9", "virginica": "Z"}):
        fitted = mv.as_estimator("lda").fit(x, labels)
        assert fitted.classes_.tolist() == sorted(set(labels))
        assert roc_auc_score(labels.astype(str), fitted.predict_proba(x), multi_class="ovr") > 0.99


def test_a_class_with_no_weight_keeps_its_column(iris):
    x, y = iris
    proba = mv.as_estimator("lda").fit(x, y, sample_weight=(y != "versicolor") * 1).predict_proba(x)
    assert_close(proba[[0, -1]], [[1, 0, 0], [0, 0, 1]], atol=1e-9)


def test_sample_weight_is_read_as_weights_are(iris):
    x, y = iris
    whole, plain = np.arange(150) % 3 * 100 + 100, mv.as_estimator("lda")
    survey = clone(plain).set_params(weight_type="sampling")
    fits = [each.fit(x, y, sample_weight=weights).results_ for each, weights in [(survey, whole), (plain, whole / 7)]]
    assert [(fit.weight_type, fit.nobs) for fit in fits] == [("sampling", 150)] * 2
    assert_close(survey.predict_proba(x), plain.predict_proba(x))
    assert plain.fit(x, y, sample_weight=whole // 100).results_.nobs == 300
    with pytest.warns(mv.DataWarning, match="weight_type='sampling'"):
        plain.fit(x, y, sample_weight=whole)
    assert plain.set_params(weight_type="frequency").fit(x, y, sample_weight=whole).results_.nobs == 30_000
    assert survey.fit(x, y).results_.weight_type is None
    with refused("weight_type", "'sampling'", error=mv.OptionError):
        mv.as_estimator("lda", weight_type="survey").fit(x, y)


def test_an_array_has_numbered_columns_and_rows_go_by_position(iris):
    x, y = iris
    named = mv.as_estimator("lda", "~ sepal_length + petal_length").fit(x, y.set_axis(y.index[::-1]))
    numbered = mv.as_estimator("lda", "~ x0 + x2").fit(x.to_numpy(), y.tolist())
    assert_close(numbered.predict_proba(x.to_numpy()), named.predict_proba(x))


def test_the_response_is_never_its_own_predictor(iris):
    x, y = iris
    before = x.copy()
    assert mv.as_estimator("manova", "~ .").fit(x, x["petal_width"]).score(x, x["petal_width"]) < 0.95
    named_y = x.rename(columns={"sepal_length": "y"})
    assert list(mv.as_estimator("lda").fit(named_y, y.to_numpy()).results_.coef.index) == list(named_y)
    assert x.equals(before)


def test_incomplete_rows(iris):
    x, y = iris
    x.iloc[0, 0] = np.nan
    fitted = mv.as_estimator("lda").fit(x, y)
    assert fitted.results_.nobs == 149
    assert np.isnan(fitted.predict_proba(x)).all(axis=1).tolist() == [True] + [False] * 149
    with refused("NaN in 1 rows", error=mv.DataError):
        fitted.predict(x)
    assert mv.as_estimator("tree").fit(x, y).predict(x)[0] == "setosa"


def test_the_kind_of_a_tree(iris):
    x, y = iris
    codes, whole = pd.factorize(y)[0], np.arange(150)
    assert is_classifier(mv.as_estimator("tree").fit(x, codes))
    assert is_regressor(mv.as_estimator("tree", method="ftest"))
    assert is_regressor(mv.as_estimator("tree", kind="regressor").fit(x, codes))
    assert cross_val_score(mv.as_estimator("tree"), x.iloc[::-1, :3], x.iloc[::-1, 3] + 0.01, cv=3).shape == (3,)
    with refused("kind='regressor'", error=mv.OptionError):
        mv.as_estimator("tree").fit(x, whole)


def test_leave_one_out_agrees_with_r(iris):
    # MASS::lda(Species ~ ., iris, CV = TRUE)
    assert_close(cross_val_score(mv.as_estimator("lda"), *iris, cv=LeaveOneOut()).mean(), 0.98)


def test_a_pipeline_is_searched_in_other_processes(iris):
    power, shift = 2, lambda v: v + 1  # noqa: F841
    steps = mv.as_estimator("pca", "~ . + I(shift(petal_width) ** power)"), mv.as_estimator("lda", "~ .")
    pipeline = make_pipeline(*steps).set_output(transform="pandas")
    grid = {"pcaestimator__ncomp": [1, 3], "ldaestimator__formula": ["~ .", "~ PC1"]}
    alone, apart = (GridSearchCV(pipeline, grid, cv=3, n_jobs=n, error_score="raise").fit(*iris) for n in (1, 2))
    assert_close(apart.cv_results_["mean_test_score"], alone.cv_results_["mean_test_score"])
    assert apart.best_params_ == {"pcaestimator__ncomp": 3, "ldaestimator__formula": "~ ."}


def test_outside_names_are_those_of_the_caller_when_it_called(iris):
    def make():
        cuts, secret, sepal_width = [5.0], "PRIVATE", ["PRIVATE"]  # noqa: F841
        estimator = mv.as_estimator("lda", "~ I(sepal_length > cuts[0]) + scale(petal_length) + sepal_width")
        cuts[0] = 99
        return estimator

    fitted = clone(pickle.loads(pickle.dumps(make()))).fit(*iris)
    assert b"PRIVATE" not in pickle.dumps(fitted)
    direct = mv.lda("species ~ I(sepal_length > 5) + petal_length + sepal_width", load("iris"))
    assert_close(fitted.predict_proba(iris[0].head(60).tail(20)), direct.predict_proba().iloc[40:60])


def test_eval_env_and_covariates(iris):
    def wrapper(**options):
        k = 0  # noqa: F841
        return mv.as_estimator("cancorr", "~ sepal_width", partial="I(petal_length ** k)", **options)

    k, (x, _) = 2, iris
    wanted = mv.cancorr("sepal_length ~ sepal_width", x, partial="I(petal_length ** 2)").cancorr
    for eval_env in 1, {"k": k}:
        assert_close(wrapper(eval_env=eval_env).fit(x, x["sepal_length"]).results_.cancorr, wanted)


@pytest.mark.parametrize("name", ["X", "y", "table", "self"])
def test_the_frames_of_a_fit_lend_no_names(iris, name):
    with refused(f"no column '{name}'", error=mv.FormulaError):
        mv.as_estimator("pca", f"~ sepal_length + {name}").fit(*iris)
