import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from tests.support import assert_close, load, refused, repeated


def draws(n, seed, *sizes):
    """Yield how often each row is drawn, for strata that lie one after another."""
    generator = np.random.default_rng(seed)
    for _ in range(n):
        yield np.concatenate([generator.multinomial(size, np.ones(size) / size) for size in sizes])


def samples(boot, quantity):
    return boot.samples[:, boot.table.index.get_level_values("quantity") == quantity]


@pytest.fixture(scope="module")
def res():
    return mv.cancorr("pop15 + pop75 ~ sr + dpi + ddpi", load("savings"))


@pytest.mark.parametrize(
    ("function", "formula", "data", "sizes", "quantity"),
    [
        (mv.lda, "species ~ .", "iris", [50] * 3, "coef"),
        (mv.cancorr, "sepal_length + sepal_width ~ petal_length + petal_width", "iris", [150], "x_coef"),
        (mv.pca, "~ . - species", "iris", [150], "loadings"),
    ],
)
def test_against_a_loop_of_refits(function, formula, data, sizes, quantity):
    data = load(data)
    fit = function(formula, data)
    boot, found = fit.bootstrap(12, seed=3), []
    guide = {"coef": "structure", "x_coef": "y_loadings"}.get(quantity, quantity)
    for counts in draws(12, 3, *sizes):
        refit = function(formula, repeated(data, counts))
        flips = np.sign((getattr(refit, guide) * getattr(fit, guide)).sum())
        found.append((getattr(refit, quantity) * flips).to_numpy().ravel(order="F"))
    assert_close(samples(boot, quantity), found)
    assert_close(boot[quantity]["std_err"], np.std(found, axis=0, ddof=1))
    assert_close(boot[quantity]["mean"], np.mean(found, axis=0))
    for (variable, dimension), value in boot[quantity]["estimate"].items():
        assert_close(value, getattr(fit, quantity).loc[variable, dimension])


def test_intervals_are_bias_corrected_percentiles(res):
    boot = res.bootstrap(99, level=0.8)
    for values, (name, row) in zip(boot.samples.T, boot.table.iterrows(), strict=True):
        if name[0] in ("cancorr", "eigenvalues"):
            continue
        bias = stats.norm.ppf(((values < row["estimate"]).sum() + 0.5) / 100)
        ranks = np.round(100 * stats.norm.cdf(2 * bias + stats.norm.ppf([0.1, 0.9]))).astype(int)
        if ranks.min() >= 1 and ranks.max() <= 99:
            expected = np.sort(values)[ranks - 1]
        else:
            expected = stats.norm.ppf([0.1, 0.9], 2 * row["estimate"] - values.mean(), values.std(ddof=1))
            expected = expected.clip(-1, 1) if np.abs(values).max() <= 1 else expected
        assert_close(row[["lower", "upper"]], expected)


def test_factors_of_equal_size_keep_their_places_and_signs():
    rng = np.random.default_rng(0)
    items = rng.normal(size=(200, 2))[:, [0, 0, 1, 1]] * [1, -1, 1, -1] + 0.4 * rng.normal(size=(200, 4))
    table = mv.pca("~ .", pd.DataFrame(items, columns=list("abcd")), ncomp=2, rotation="varimax").bootstrap(40)
    assert table["loadings"]["std_err"].max() < 0.1


def test_groups_keep_their_sizes():
    data = load("iris").iloc[:102]
    boot = mv.lda("species ~ petal_length", data).bootstrap(60)
    assert len(boot.samples) == 60
    assert "stratified" in boot.summary().as_text()


def test_seeding(res):
    assert res.bootstrap(9).table.equals(res.bootstrap(9).table)
    assert not res.bootstrap(9).table.equals(res.bootstrap(9, seed=1).table)
    assert not res.bootstrap(9, seed=None).table.equals(res.bootstrap(9, seed=None).table)


def test_weights_count_cases():
    data, weights = load("savings"), np.arange(50) % 4 + 1
    boot = mv.cancorr("pop15 ~ dpi", data, weights=weights).bootstrap(5)
    counts = np.random.default_rng(0).multinomial(weights.sum(), weights / weights.sum(), 5)
    assert_close(samples(boot, "cancorr"), [-repeated(data, c)[["pop15", "dpi"]].corr().iloc[0, 1] for c in counts])


def test_a_trees_stability_counts_refitted_trees():
    iris = load("iris")
    boot, names = mv.tree("species ~ .", iris).bootstrap(15), iris.columns[:4]
    splits = [mv.tree("species ~ .", repeated(iris, c)).nodes["split_variable"] for c in draws(15, 0, 50, 50, 50)]
    assert_close(boot["entered"]["mean"], np.mean([names.isin(used) for used in splits], axis=0))
    assert_close(boot["first_split"]["mean"], np.mean([names == used[1] for used in splits], axis=0))


def test_stepwise_selection_is_redone():
    iris = load("iris")
    fit = mv.lda("species ~ .", iris, stepwise=True)
    entered = [iris.columns[:4].isin(fit.update(data=repeated(iris, c)).selected) for c in draws(10, 0, 50, 50, 50)]
    assert 0 < np.mean(entered) < 1
    assert_close(fit.bootstrap(10)["entered"]["mean"], np.mean(entered, axis=0))


def test_resamples_without_a_rare_level_are_counted():
    data = load("savings").assign(rare=["a"] * 48 + ["b"] * 2)
    boot = mv.cancorr("pop15 + pop75 ~ sr + dpi + rare", data).bootstrap(60)
    lost = sum(not counts[48:].any() for counts in draws(60, 0, 50))
    assert len(boot.samples) == 60 - lost
    assert f"{lost} resamples that could not be fitted" in boot.summary().as_text()
    with refused("resamples could be fitted", error=mv.DataError):
        mv.quant1("sr ~ rare", data.assign(rare=[*"abcdefgh"] + ["z"] * 42)).bootstrap(20)


def test_refusals(res):
    for options in ({"n": 1}, {"n": 9.5}, {"level": 95}, {"seed": -1}):
        with refused(*options, error=mv.OptionError):
            res.bootstrap(**options)
    with refused("cancor", "cancorr", error=mv.OptionError):
        res.bootstrap(5)["cancor"]
    data = load("usarrests")
    with refused("rows"):
        mv.pca("~ .", mv.from_cov(data.cov(), 50)).bootstrap()
    with refused("permutation_test", error=mv.NotApplicableError):
        mv.mds(mv.datasets.load("eurodist"), method="classical").bootstrap()


def test_canonical_correlations_have_normal_intervals_on_fishers_z(res):
    boot = res.bootstrap(99, level=0.8)
    z, fitted = np.arctanh(samples(boot, "cancorr")[:, 0]), np.arctanh(res.cancorr.iloc[0])
    r = np.tanh(stats.norm.interval(0.8, 2 * fitted - z.mean(), np.sqrt(np.mean((z - fitted) ** 2))))
    assert_close(boot["cancorr"][["lower", "upper"]].iloc[0], r)
    assert_close(boot["eigenvalues"][["lower", "upper"]].iloc[0], r**2 / (1 - r**2))


def test_a_canonical_correlation_stays_between_zero_and_one():
    res = mv.cancorr("weight + waist + pulse ~ chins + situps + jumps", mv.datasets.load("linnerud"))
    limits = res.bootstrap(n=499)["cancorr"][["lower", "upper"]].to_numpy()
    assert limits.min() == 0
    assert limits.max() <= 1


@pytest.mark.parametrize(
    "fit",
    [
        lambda data: mv.cancorr("a + b + c ~ d + e + f", data),
        lambda data: mv.lda("g ~ .", data),
        lambda data: mv.quant2("g ~ .", (data > 0).assign(g=data["g"])),
        lambda data: mv.cancorr("a + b + c ~ d + e + f", data, ridge=0.5),
        lambda data: mv.lda("g ~ .", data, shrinkage=0.5),
    ],
    ids=["cancorr", "lda", "quant2", "ridge", "shrunk"],
)
def test_an_interval_reaches_zero_where_the_test_does_not_reject(fit):
    kept = 0
    for seed in range(15):
        data = pd.DataFrame(np.random.default_rng(seed).normal(size=(90, 6)), columns=[*"abcdef"])
        res = fit(data.assign(g=np.arange(90) % 3))
        if (res.dimension_test() if len(res.tests) else res.permutation_test())["pvalue"].iloc[0] > 0.05:
            kept, boot = kept + 1, res.bootstrap(29)
            strengths = boot.table.query("quantity in ['cancorr', 'eigenvalues', 'correlation_ratio']")
            assert strengths["lower"].tolist() == [0] * len(strengths) != []
    assert kept >= 12
    assert "no test at this level rules out 0" in boot.summary().as_text()


def test_dimensions_that_the_tests_establish_keep_their_lower_limits():
    res = mv.lda("species ~ .", load("iris"))
    assert (res.bootstrap(49)["cancorr"]["lower"] > [0.95, 0.2]).all()
    assert res.update(shrinkage=0.1).bootstrap(49)["cancorr"]["lower"].iloc[0] > 0.95
