import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from tests.support import TEST_COLUMNS, assert_close, assert_same, load, refused, repeated

FITS = {
    "cancorr": lambda data, **options: mv.cancorr("y1 + y2 ~ x1 + x2", data, partial="z", **options),
    "lda": lambda data, **options: mv.lda("g ~ x1 + x2", data, **options),
    "lda-shrunk": lambda data, **options: mv.lda("g ~ x1 + x2", data, shrinkage=0.3, **options),
    "lda-stepwise": lambda data, **options: mv.lda("g ~ x1 + x2 + w", data, stepwise=True, **options),
    "quant2": lambda data, **options: mv.quant2("g ~ h", data, **options),
    "manova": lambda data, **options: mv.manova("y1 + y2 ~ g * h + z", data, **options),
    "mds": lambda data, **options: mv.mds("~ x1 + x2 + y1 + y2", data, method="classical", **options),
}
every_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


@pytest.fixture
def noise():
    """Unrelated columns, but for `w`, which is just related enough to `g` to be selected."""
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(36, 6)), columns=["y1", "y2", "x1", "x2", "z", "w"])
    return data.assign(g=[*"abc"] * 12, h=[*"uvuuvuvvu"] * 2 + [*"uv"] * 9, w=data["w"] + [1.2, 0, 0] * 12)


@every_fit
def test_seeding_and_counting(fit, noise):
    res = fit(noise)
    test = res.permutation_test(39)
    assert list(test) == TEST_COLUMNS
    assert_close(test["pvalue"] * 40, np.round(test["pvalue"] * 40).clip(1, 40))
    assert test.equals(res.permutation_test(39))
    assert any(not test.equals(res.permutation_test(39, seed=seed)) for seed in range(1, 9))
    for options in ({"n": 0}, {"n": 2.5}, {"seed": "a"}):
        with refused(*options, error=mv.OptionError):
            res.permutation_test(**options)


@every_fit
def test_weights_are_expanded_into_cases(fit, noise):
    weights = np.arange(36) % 4 // 3 + 1
    assert_same(fit(noise, weights=weights).permutation_test(39), fit(repeated(noise, weights)).permutation_test(39))
    res = fit(noise, weights=weights + 0.5, weight_type="frequency")
    with refused("whole frequencies", error=mv.NotApplicableError):
        res.permutation_test(9)


@pytest.mark.parametrize("name", ["cancorr", "lda", "quant2", "manova"])
def test_normal_data_give_the_classical_pvalues(name, noise):
    res, n = FITS[name](noise), 1999
    test, classical = res.permutation_test(n), res.mv_test()
    assert_same(test["value"], classical["value"])
    if name != "quant2":
        ours, p = (table["pvalue"].filter(like="wilks") for table in (test, classical))
        assert len(p)
        assert (abs(ours - p) < 4 * np.sqrt(p * (1 - p) / n)).all()


@pytest.mark.parametrize("typ", [1, 2, 3])
def test_manova_tests_the_hypotheses_of_its_type(typ, noise):
    res = FITS["manova"](noise, typ=typ)
    assert_same(res.permutation_test(9)["value"], res.mv_test()["value"])


def test_a_covariates_effect_changes_nothing(noise):
    confounded = noise.assign(y1=noise["y1"] + 50 * noise["z"], x1=noise["x1"] - 20 * noise["z"])
    assert_same(*(FITS["cancorr"](data).permutation_test(199) for data in (noise, confounded)))
    assert_same(*(FITS["manova"](data).permutation_test(199).drop("z", level="term") for data in (noise, confounded)))


def test_lda_against_a_loop_of_refits(noise):
    res, generator = mv.lda("g ~ x1 + x2 + z", noise), np.random.default_rng(4)
    shuffles = (noise.assign(g=noise["g"].to_numpy()[generator.permutation(36)]) for _ in range(29))
    reached = sum(res.update(data=data).eigenvalues.iloc[0] >= res.eigenvalues.iloc[0] for data in shuffles)
    assert_close(res.permutation_test(29, seed=4).loc["roy", "pvalue"], (reached + 1) / 30)


def test_selection_is_allowed_for(noise):
    columns = pd.DataFrame(np.random.default_rng(2).normal(size=(36, 80))).add_prefix("v")
    res = mv.lda("g ~ .", columns.assign(g=noise["g"]), stepwise=True)
    assert res.mv_test().loc["wilks", "pvalue"] < 0.05 < res.permutation_test(49).loc["wilks", "pvalue"]


@pytest.mark.parametrize("method", ["classical", "metric", "nonmetric"])
def test_a_real_map_beats_every_shuffle(method):
    distances = mv.as_distance(load("eurodist").iloc[:12, :12])
    assert mv.mds(distances, method=method).permutation_test(9)["pvalue"].item() == 0.1


TIED = {
    "lda": lambda data, **options: mv.lda("g ~ a + b + c", data, **options),
    "lda-shrunk": lambda data, **options: mv.lda("g ~ a + b + c", data, shrinkage=0.3, **options),
    "lda-stepwise": lambda data, **options: mv.lda("g ~ a + b + c", data, stepwise=True, **options),
    "cancorr": lambda data, **options: mv.cancorr("a + b + c ~ g", data, **options),
    "cancorr-ridge": lambda data, **options: mv.cancorr("a + b + c ~ g", data, ridge=0.3, **options),
    "manova": lambda data, **options: mv.manova("a + b + c ~ g", data, **options),
}


def regroupings(n, sizes):
    """Count the shuffles of seed 0 that put the same rows together as the observed order."""
    generator, codes = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    return sum(len(set(zip(codes, generator.permutation(codes), strict=True))) == len(sizes) for _ in range(n))


@pytest.mark.parametrize("gap", [30, 1e3, 1e5])
@pytest.mark.parametrize("name", TIED)
def test_every_shuffle_that_repeats_the_grouping_counts(name, gap):
    for seed in range(3):
        values = np.random.default_rng(seed).normal(size=(6, 3)) + np.repeat([0, gap], 3)[:, None]
        test = TIED[name](pd.DataFrame(values, columns=[*"abc"]).assign(g=[*"uuuvvv"])).permutation_test(99)
        assert_close(test["pvalue"], np.full(len(test), (regroupings(99, [3, 3]) + 1) / 100))


def test_ties_among_three_groups_far_apart():
    values = np.random.default_rng(0).normal(size=(6, 2)) + 1e4 * np.repeat([[0, 0], [1, 0], [0, 1]], 2, axis=0)
    res = mv.lda("g ~ .", pd.DataFrame(values, columns=[*"ab"]).assign(g=[*"uuvvww"]))
    assert_close(res.permutation_test(499)["pvalue"], [6 / 90] * 4)


@pytest.mark.parametrize("scale", [1, 100, 1_000_000])
@pytest.mark.parametrize(
    "fit",
    [
        lambda data: mv.quant2("g ~ h", data, weights="w", weight_type="frequency"),
        lambda data: mv.lda("g ~ h", data, weights="w", weight_type="frequency", shrinkage=0.3),
        lambda data: mv.lda("g ~ h", data, weights="w", weight_type="frequency", stepwise=True, f_enter=0),
        lambda data: mv.cancorr("g ~ h", data, weights="w", weight_type="frequency"),
    ],
    ids=["quant2", "lda-shrunk", "lda-stepwise", "cancorr"],
)
def test_a_counted_table_gives_fishers_exact_pvalue(fit, scale):
    half, excess, n = 5 * scale, round(np.sqrt(4 * scale)), 999
    counts = [half + excess, half - excess, half - excess, half + excess]
    pvalues = fit(pd.DataFrame({"g": [*"aabb"], "h": [*"uvuv"], "w": counts})).permutation_test(n)["pvalue"]
    exact = 2 * stats.hypergeom.sf(half + excess - 1, 4 * half, 2 * half, 2 * half)
    assert (abs(pvalues - exact) < 3 * np.sqrt(exact * (1 - exact) / n)).all()


def test_large_weights_with_covariates_give_the_classical_pvalue():
    cells = pd.MultiIndex.from_product([range(3)] * 4, names=["y", "x1", "x2", "z"]).to_frame(index=False)
    cells["w"] = np.random.default_rng(0).multinomial(10**8, np.full(81, 1 / 81))
    res = mv.cancorr(
        "y ~ x1 + x2", cells.assign(y=cells["y"] + cells["z"]), partial="z", weights="w", weight_type="frequency"
    )
    test, classical = res.permutation_test(1999), res.mv_test()
    assert_close(test["value"], classical["value"], rtol=1e-6)
    assert 0.05 < classical["pvalue"].min() < 0.95
    assert_close(test["pvalue"], classical["pvalue"], atol=0.04)


def test_weights_past_the_limits_are_refused_at_once():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 2)), columns=["y", "x"])
    with refused("3,000,000 cases", "limit is 2,000,000", error=mv.TooLargeError):
        mv.cancorr("y ~ x", data, weights=np.full(3000, 1000), weight_type="frequency").permutation_test()
    with refused("limit of 999,999,999", error=mv.TooLargeError):
        mv.cancorr("y ~ x", data[:9], weights=np.full(9, 10**12), weight_type="frequency").permutation_test()
