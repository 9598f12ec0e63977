import numpy as np
import pandas as pd
import pytest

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
    res = fit(noise, weights=weights + 0.5)
    with refused("whole weights", error=mv.NotApplicableError):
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
