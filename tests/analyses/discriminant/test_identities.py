"""Discriminant analysis against its definitions, in plain NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special

import mvformula as mv
from tests.support import assert_close, assert_close_up_to_sign, assert_same, load, mardia, refused, residuals


@pytest.fixture
def iris():
    return load("iris")


class TestLeaveOneOut:
    @staticmethod
    def assert_equals_refitting(formula, data, weights=None, priors="equal"):
        weights = np.ones(len(data)) if weights is None else weights
        res = mv.lda(formula, data, weights=weights, weight_type="frequency", priors=priors)
        refits = []
        for row in range(len(data)):
            fewer = weights - np.minimum(weights, 1) * (np.arange(len(data)) == row)
            refits.append(res.update(weights=fewer, priors=res.priors.to_dict()).predict_proba(data.iloc[[row]]))
        proba, validation = pd.concat(refits).reindex(columns=res.priors.index).fillna(0), res.cross_validate()
        assert_same(validation.proba, proba)
        assert_close(validation.hit_rate, np.average(proba.idxmax(axis=1) == data.g, weights=weights))

    @pytest.mark.parametrize("priors", ["equal", "proportional", {"a": 1, "b": 2, "c": 7}])
    def test_with_priors_held(self, small, priors):
        self.assert_equals_refitting("g ~ x1 + x2 + h", small, priors=priors)

    @pytest.mark.parametrize("unit", [1, 0.6])
    def test_with_weights(self, small, unit):
        self.assert_equals_refitting("g ~ x1 + x2", small, unit * (np.arange(12) % 3 + 1))

    @pytest.mark.parametrize("formula", ["g ~ rare + x1 + x2", "g ~ x1 + x2 + rare", "g ~ x1 + I(x1 + rare) + x2"])
    def test_with_a_column_that_varies_through_one_row(self, small, formula):
        self.assert_equals_refitting(formula, small.assign(rare=(small.index == 6) * 1))

    def test_with_a_level_that_only_one_row_has(self, small):
        small.loc[6, "h"] = "w"
        dummies = small.assign(v=small.h == "v", w=small.h == "w")
        self.assert_equals_refitting("g ~ v + w + x1", dummies)
        as_factor, as_dummies = mv.lda("g ~ h + x1", small), mv.lda("g ~ v + w + x1", dummies)
        assert_same(as_factor.cross_validate().proba.drop(6), as_dummies.cross_validate().proba.drop(6))
        rest = dummies.drop(6).astype({"v": float})
        expected = mv.lda("g ~ v + x1", rest).predict_proba(dummies.loc[[6]].assign(v=rest["v"].mean()))
        assert_same(as_factor.cross_validate().proba.loc[[6]], expected)

    def test_with_a_group_of_one(self, small):
        small.loc[6, "g"] = "d"
        self.assert_equals_refitting("g ~ x1 + x2", small)

    def test_with_a_redundant_column(self, small):
        self.assert_equals_refitting("g ~ x1 + x2 + I(x1 - x2)", small)


def test_scores_are_centred_and_white_within_groups(iris):
    res = mv.lda("species ~ .", iris)
    within = residuals(res.scores, pd.get_dummies(iris.species))
    assert_close(within.T @ within / 147, np.eye(2), atol=1e-12)
    assert_close(res.scores.mean(), [0, 0], atol=1e-12)


def test_tables_share_their_signs(iris):
    res, x = mv.lda("species ~ .", iris), iris.drop(columns="species")
    within = x - x.groupby(iris.species).transform("mean")
    assert_same(res.scores, x @ res.coef + res.intercept)
    assert_same(res.centroids, res.scores.groupby(iris.species).mean())
    assert_same(res.std_coef, res.coef.mul(within.std(ddof=3), axis=0))
    assert_same(res.structure, (within @ res.coef).apply(within.corrwith))
    assert_same(res.total_structure, res.scores.apply(x.corrwith))
    assert_same(res.structure.max(), res.structure.abs().max())


def test_is_canonical_correlation_with_the_groups(iris):
    assert_same(mv.lda("species ~ .", iris).tests, mv.cancorr(". ~ species", iris).tests, atol=0)


def test_priors_move_only_the_classification(iris):
    equal = mv.lda("species ~ .", iris)
    given = equal.update(priors={"setosa": 1, "versicolor": 1, "virginica": 8})
    odds = equal.predict_proba() * [1, 1, 8]
    assert_same((given.coef, given.intercept, given.distances), (equal.coef, equal.intercept, equal.distances))
    assert_same(given.predict_proba(), odds.div(odds.sum(axis=1), axis=0))


def test_fishers_functions_give_the_posteriors(iris):
    res = mv.lda("species ~ .", iris.iloc[20:], priors="proportional")
    values = iris.iloc[20:, :4].assign(Intercept=1) @ res.classification_functions
    assert_close(special.softmax(values, axis=1), res.predict_proba())


def test_term_tests_are_ratios_of_wilks_lambda():
    res = mv.lda("partic ~ hincome + children + region", load("womenlf"))
    for term, partial in res.term_tests()["value"].items():
        assert_close(partial, res.tests["value"]["wilks"] / res.update(f". ~ . - {term}").tests["value"]["wilks"])


def test_term_tests_with_an_interaction_ignore_the_reference_level():
    data = load("womenlf")
    res = mv.lda("partic ~ hincome * region", data)
    flipped = data.assign(region=pd.Categorical(data.region, sorted(set(data.region), reverse=True)))
    assert_same(res.update(data=flipped).term_tests(), res.term_tests())


def test_many_blocks_sorted_by_group():
    rng, sizes = np.random.default_rng(0), [30_000, 9_000, 1_000]
    group = np.repeat([0, 1, 2], sizes)
    x = rng.normal(size=(len(group), 12)).cumsum(axis=1) + rng.normal(size=(3, 12))[group] / 3 + 1000
    res = mv.lda("g ~ .", pd.DataFrame(x).add_prefix("v").assign(g=group))
    means = np.array([x[group == code].mean(axis=0) for code in range(3)])
    within, between, df = x - means[group], means[group] - x.mean(axis=0), len(x) - 3
    roots, vectors = linalg.eigh(between.T @ between, within.T @ within)
    pooled = within.T @ within / df
    distances = np.column_stack([((x - mean) @ np.linalg.inv(pooled) * (x - mean)).sum(axis=1) for mean in means])
    box = df * np.linalg.slogdet(pooled)[1] - sum(
        (size - 1) * np.linalg.slogdet(np.cov(x[group == code].T))[1] for code, size in enumerate(sizes)
    )
    assert_close(res.eigenvalues, roots[:-3:-1])
    assert_close_up_to_sign(res.coef, vectors[:, :-3:-1] * np.sqrt(df))
    assert_close(res.distances, distances)
    assert_close(res.confusion, pd.crosstab(group, distances.argmin(axis=1)))
    assert_close(res.box_m().loc["chi2", "value"], box)


def test_nearly_collinear_columns_classify_alike(iris):
    res = mv.lda("species ~ .", iris)
    close = res.update(data=iris.assign(sepal_width=iris.sepal_length + 1e-5 * iris.sepal_width))
    assert_close(close.eigenvalues, res.eigenvalues)
    assert_same(close.cross_validate().proba, res.cross_validate().proba)


def test_mardia_is_of_the_within_group_residuals(iris):
    checks = mv.lda("species ~ .", iris).diagnostics()
    within = residuals(iris.iloc[:, :4], pd.get_dummies(iris.species))
    assert_close(checks.loc[["skewness", "kurtosis"], "value"], mardia(within))


def test_equal_means_give_a_null_test_and_ties_go_to_the_first_group():
    res = mv.lda("g ~ a + b", {"g": list("xxxyyy"), "a": [1, 2, 3, 3, 1, 2], "b": [4, 6, 5, 4, 6, 5]})
    assert_close(res.tests.loc["wilks", ["value", "pvalue"]], [1, 1])
    assert res.predict().tolist() == ["x"] * 6


def test_casewise_prints_only_the_misses_of_a_long_table(iris):
    res = mv.lda("species ~ .", iris)
    assert res.summary(tables="casewise").tables[0].index.get_level_values(0).tolist() == [70, 83, 133]
    assert len(res.tables["casewise"]) == 150


@pytest.mark.parametrize(
    ("priors", "word"), [("uniform", "uniform"), ({"a": 1, "b": 1}, "'c'"), ({"a": 1, "b": 1, "c": 0}, "positive")]
)
def test_bad_priors(small, priors, word):
    with refused("prior", word, error=mv.OptionError):
        mv.lda("g ~ x1", small, priors=priors)


@pytest.mark.parametrize(("pair", "word"), [("az", "'z'"), ("aa", "twice")])
def test_bad_pair(small, pair, word):
    with refused(word, error=mv.OptionError):
        mv.lda("g ~ x1", small).pairwise_function(*pair)
