"""Sensitivity, specificity, kappa, ROC curves and DeLong's test. R's values are from MASS, pROC and caret."""

import pickle

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import mvformula as mv
from tests.simulation.accuracy import markers

IRIS = mv.datasets.load("iris")
SEPALS = "species ~ sepal_length + sepal_width"
FITS = {
    "lda": lambda data, **options: mv.lda("g ~ a + b", data, **options),
    "qda": lambda data, **options: mv.qda("g ~ a + b", data, **options),
    "quant2": lambda data, **options: mv.quant2("g ~ C(a > 0.5) + C(b > 0.5)", data, **options),
    "tree": lambda data, **options: mv.tree("C(g) ~ a + b", data, **options),
}
every_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


@pytest.fixture
def data():
    generator = np.random.default_rng(1)
    return markers(generator, 120).assign(f=generator.integers(1, 4, 120), w=generator.lognormal(0, 0.7, 120))


def curve_of(formula, data, **scheme):
    return mv.lda(formula, data).cross_validate(**scheme).roc(1)


def numbers(judged):
    curve = judged.roc(1)
    return [*judged.accuracy_table().to_numpy().ravel(), judged.kappa, curve.auc, curve.se, *curve.best]


def test_three_groups_agree_with_r():
    held = mv.lda(SEPALS, IRIS).cross_validate()
    table, curve = held.accuracy_table(), held.roc("versicolor")
    assert_allclose(table.loc["versicolor", "estimate"], [0.7, 0.84, 0.6862745098, 0.84848484848])
    assert_allclose(table.loc[("versicolor", "ppv"), ["lower", "upper"]], [0.54973000469, 0.79672321534])
    assert_allclose(held.kappa, 0.69)
    assert_allclose([curve.lower, curve.auc, curve.upper], [0.81950235409, 0.8734, 0.92729764591])
    assert_allclose(held.roc("versicolor", level=0.9).lower, 0.82816766968)
    assert_allclose(curve.best[["log_odds", "sensitivity", "specificity"]], [-1.1526954165, 0.94, 0.67])
    test = mv.roc_test(curve, mv.lda("species ~ sepal_width", IRIS).cross_validate().roc("versicolor"))
    assert_allclose(test[["value", "statistic", "pvalue"]].iloc[0], [0.1122, 12.026470062, 5.2450314402e-04])


@every_fit
def test_the_threshold_applies_to_predict_proba(fit, data):
    res = fit(data)
    curve, proba = res.roc(1), res.predict_proba()[1]
    for threshold, sensitivity, specificity, _ in curve.curve.to_numpy():
        called = proba >= threshold
        assert_allclose([called[data["g"] == 1].mean(), 1 - called[data["g"] == 0].mean()], [sensitivity, specificity])
    assert_allclose(integrate.trapezoid(curve.curve["sensitivity"], 1 - curve.curve["specificity"]), curve.auc)


def test_posteriors_that_round_to_one_do_not_tie():
    fitted = pd.DataFrame({"g": np.repeat([*"abc"], 3), "x": [-1, 0, 1, 4, 5, 6, 19, 20, 21]})
    new = pd.DataFrame({"g": [*"abbcc"], "x": [0, 5, 31, 30, 32]})
    held = mv.lda("g ~ x", fitted).cross_validate(holdout=new)
    assert (held.proba["c"].iloc[2:] == 1).all()
    assert_allclose(held.roc("c").auc, 5 / 6)
    assert "pooled" not in held.roc("c").report()


def test_scores_that_differ_by_round_off_tie():
    fitted = pd.DataFrame({"g": [0, 0, 1, 1], "x": [0, 1, 1, 2.0]})
    assert curve_of("g ~ x", fitted, holdout=pd.DataFrame({"g": [0, 1], "x": [0.3, 0.3 + 1e-14]})).auc == 0.5


@pytest.mark.parametrize("folds", ["loo", 3])
def test_a_tree_with_no_split_scores_one_half(folds):
    curve = mv.tree("g ~ x", pd.DataFrame({"g": [*"aabbcab"] * 2, "x": range(14)})).cross_validate(folds).roc("a")
    assert curve.auc == 0.5
    assert "understates" in curve.report()
    assert "Youden" not in str(curve)


def test_pure_leaves_give_a_cut_and_no_printed_interval():
    res = mv.tree("C(g) ~ x", pd.DataFrame({"g": np.repeat([0, 1], 30), "x": np.repeat([0, 1], 30)}))
    curve = res.cross_validate().roc(1)
    assert (curve.auc, curve.se, *curve.best) == (1, 0, 0.5, 1, 1, 0)
    assert "no interval" in str(curve)
    assert "CI" not in curve.report()


@every_fit
def test_frequencies_are_repeated_rows(fit, data):
    weighted, repeated = fit(data, weights="f"), fit(data.loc[data.index.repeat(data["f"])])
    assert_allclose(numbers(weighted), numbers(repeated))
    if not isinstance(weighted, mv.TreeResults):
        assert_allclose(numbers(weighted.cross_validate()), numbers(repeated.cross_validate()))


def test_the_paired_test_takes_frequencies(data):
    def test(table, **options):
        return mv.roc_test(*(mv.lda(f"g ~ {x}", table, **options).cross_validate().roc(1) for x in "ab")).to_numpy()

    assert_allclose(test(data, weights="f"), test(data.loc[data.index.repeat(data["f"])]))
    a, b = (mv.lda(f"g ~ {x}", data, weights="f") for x in "ab")
    for seed in (0, 1):
        found = mv.roc_test(a.cross_validate(5).roc(1), b.cross_validate(5, seed).roc(1))
        assert_allclose(abs(found["value"]) / np.sqrt(found["statistic"]), 0.045, rtol=0.15)


@every_fit
def test_sampling_weights_have_no_scale_and_are_saved(fit, data, tmp_path):
    res = fit(data, weights="w")
    assert_allclose(numbers(res), numbers(fit(data.assign(w=data["w"] * 37.1), weights="w")))
    assert np.isfinite(res.accuracy_table()).all(axis=None)
    res.save(tmp_path / "fit.mvf")
    loaded = mv.load(tmp_path / "fit.mvf")
    assert_allclose(loaded.accuracy_table(), res.accuracy_table())
    assert (loaded.kappa, str(loaded.summary()["accuracy"])) == (res.kappa, str(res.summary()["accuracy"]))
    with pytest.raises(mv.NotApplicableError):
        loaded.roc(1)


def test_the_weighted_error_is_the_linearised_one(data):
    curve, (rest, ill) = mv.lda("g ~ a", data, weights="w").roc(1), (part for _, part in data.groupby("g"))
    above, variance = ill["a"].to_numpy()[:, None] > rest["a"].to_numpy(), 0
    own, other = (part["w"].to_numpy() / part["w"].sum() for part in (ill, rest))
    for shares, placements in ((own, above @ other), (other, own @ above)):
        variance += shares**2 @ (placements - own @ above @ other) ** 2 / (1 - shares @ shares)
    assert_allclose([curve.auc, curve.se], [own @ above @ other, np.sqrt(variance)])


@every_fit
def test_the_summary_of_two_groups_has_the_held_out_figures(fit, data):
    res = fit(data)
    assert_allclose(res.tables["accuracy"], res.cross_validate().summary().declared["accuracy"].numbers)
    assert f"κ was {res.cross_validate().kappa:.2f}".replace("0.", ".") in res.report()
    assert "accuracy" not in fit(data.assign(g=data["id"] % 3)).tables


@pytest.mark.parametrize("method", ["cart", "chaid"])
def test_a_pruned_tree_shows_the_figures_of_its_own_folds(method):
    res = mv.tree("C(survived) ~ sex + age + pclass", mv.datasets.load("titanic"), method=method, cp=0.002)
    pruned = res.prune(0.02)
    assert pruned.n_leaves < res.n_leaves
    assert_allclose(pruned.tables["accuracy"].loc["auc", "estimate"], pruned.cross_validate().roc().auc)
    chosen = res.prune("1se")
    assert_allclose(chosen.two_groups.classified.hit_rate, chosen.diagnostics().loc["cv_hit_rate", "value"])


def test_repeats_count_each_row_once(data):
    res = mv.lda("g ~ a", data)
    once, often = res.cross_validate(5), res.cross_validate(5, repeats=6)
    assert_allclose(often.confusion.to_numpy().sum(), len(data))
    assert_allclose(often.roc(1).se, once.roc(1).se, rtol=0.05)
    assert_allclose(often.accuracy_table(), once.accuracy_table(), atol=0.04)


def test_copies_of_a_person_add_no_precision(data):
    copies, scheme = data.loc[data.index.repeat(4)].reset_index(drop=True), {"groups": "id"}
    single, fourfold = (mv.lda("g ~ a", each).cross_validate(each["id"] % 5, **scheme) for each in (data, copies))
    assert_allclose(fourfold.roc(1).se, single.roc(1).se, rtol=0.01)
    assert_allclose(fourfold.accuracy_table(), single.accuracy_table(), atol=0.015)
    tests = [
        mv.roc_test(*(curve_of(f"g ~ {x}", each, folds=each["id"] % 5, **scheme) for x in "ab"))
        for each in (data, copies)
    ]
    assert_allclose(*(test["statistic"] for test in tests), rtol=0.05)


def test_groups_of_both_classes_have_obuchowskis_error(data):
    held = mv.lda("g ~ a", data.assign(id=data["id"] // 3)).cross_validate(4, groups="id")
    rows = data.assign(id=data["id"] // 3, score=held.proba[1])
    rest, ill = (part for _, part in rows.groupby("g"))
    above = ill["score"].to_numpy()[:, None] > rest["score"].to_numpy()
    ours, theirs = (
        pd.Series((above.mean(axis=axis) - above.mean()) / len(part), part["id"]).groupby("id").sum()
        for axis, part in ((1, ill), (0, rest))
    )
    variance = sum((each**2).sum() * len(each) / (len(each) - 1) for each in (ours, theirs))
    assert_allclose(held.roc(1).se ** 2, variance + 2 * (ours * theirs).sum() * 40 / 39)


def test_rows_are_paired_by_label(data):
    a, b = curve_of("g ~ a", data), curve_of("g ~ b", data)
    shuffled = data.sample(frac=1, random_state=0)
    assert_allclose(mv.roc_test(a, curve_of("g ~ b", shuffled)), mv.roc_test(a, b))
    assert mv.roc_test(a, curve_of("g ~ I(2 * a + 1)", data))[["statistic", "pvalue"]].isna().all(axis=None)
    refused = {
        "different rows": curve_of("g ~ b", data.iloc[1:]),
        "labels repeat": curve_of("g ~ b", data.set_axis(data.index // 2)),
        "in different groups": curve_of("g ~ b", shuffled.reset_index(drop=True)),
        "one positive": mv.lda("g ~ b", data).cross_validate().roc(0),
        "same weights": mv.lda("g ~ b", data, weights="w").cross_validate().roc(1),
        "same groups=": curve_of("g ~ b", data.assign(id=data["id"] // 2), folds=5, groups="id"),
        "cross_validate": mv.lda("g ~ b", data).roc(1),
        "two curves": mv.lda("g ~ b", data),
    }
    for words, other in refused.items():
        with pytest.raises(mv.MVFormulaError, match=words):
            mv.roc_test(a, other)


def test_an_area_that_pooling_pulled_down_is_flagged(data):
    noise = curve_of("g ~ z", data.assign(z=data["b"] - data.groupby("g")["b"].transform("mean")))
    with pytest.warns(mv.DataWarning, match="under 0.5"):
        assert "overstates" in mv.roc_test(curve_of("g ~ a", data), noise).report()


def test_two_pooled_curves_at_chance_are_not_tested(data):
    data = data.join((data[["a", "b"]] - data.groupby("g")[["a", "b"]].transform("mean")).add_prefix("z"))
    with pytest.warns(mv.DataWarning, match="Neither area"):
        test = mv.roc_test(curve_of("g ~ za", data), curve_of("g ~ zb", data))
    assert test[["statistic", "pvalue"]].isna().all(axis=None)
    assert "Neither area" in test.report()


def test_an_edited_table_prints_its_own_numbers(data):
    table = mv.lda("g ~ a", data).accuracy_table()
    table["estimate"] = 0.123
    assert ".123" in str(table.summary())


def test_a_dask_summary_owns_up_to_the_knots_of_all_rows(data):
    frame = pytest.importorskip("dask.dataframe").from_pandas(data, 2)
    formula = "g ~ bs(a, df=4)"
    fit = mv.lda(formula, frame)
    assert "knots" in fit.report()
    assert "knots" in str(fit.summary())
    assert "knots" not in mv.lda(formula, data).report() + mv.lda("g ~ scale(a)", frame).report()


def test_empty_cells_and_lone_rows(data):
    res, rest, ill = mv.lda("g ~ a", data, priors=[1, 1e-9]), data[data["g"] == 0], data[data["g"] == 1]
    table = res.accuracy_table()
    assert table.loc[(1, "ppv")].isna().all()
    assert_allclose(table.loc[(1, "sensitivity")], [0, *stats.binomtest(0, len(ill)).proportion_ci(method="wilson")])
    assert "undefined" in table.report()
    assert res.kappa == 0
    assert np.isnan(res.cross_validate(holdout=pd.concat([rest, ill[:1]])).roc(1).lower)
    healthy = res.cross_validate(holdout=rest)
    assert "nan" not in str(healthy) + healthy.report()
    with pytest.raises(mv.DataError, match="none of these rows"):
        healthy.roc(1)
    with pytest.raises(mv.OptionError, match="one of the groups"):
        mv.lda(SEPALS, IRIS).roc()


def test_dask_counts_and_refuses_a_curve(data):
    whole, parted = (mv.lda("g ~ a", each, weights="w") for each in (data, dd.from_pandas(data, npartitions=3)))
    for ours, theirs in ((parted, whole), (parted.cross_validate(), whole.cross_validate())):
        assert_allclose(ours.accuracy_table(), theirs.accuracy_table())
        with pytest.raises(mv.NotApplicableError, match="Dask"):
            ours.roc(1)
    assert_allclose(parted.tables["accuracy"], whole.tables["accuracy"].drop("auc"))


@pytest.mark.parametrize("lang", ["en", "ja", "ko"])
def test_everything_goes_into_a_paper(lang, data, tmp_path):
    held = mv.lda("g ~ a", data).with_labels({"g": "Illness"}).cross_validate()
    paper = mv.Document(lang=lang)
    for item in (held, held.accuracy_table(), held.roc(1), mv.roc_test(held.roc(1), curve_of("g ~ b", data))):
        copy = pickle.loads(pickle.dumps(item))
        assert "Illness" in copy.summary(lang=lang).as_text()
        paper.add(copy)
        paper.add(copy.report(lang=lang))
    for suffix in ("docx", "tex", "html", "md", "xlsx"):
        paper.save(tmp_path / f"paper.{suffix}")
    assert ("Sensitivity" in (tmp_path / "paper.md").read_text("utf-8")) == (lang == "en")


@every_fit
def test_curves_share_axes(fit, data):
    res = fit(data)
    ax = res.cross_validate().roc(1).plot(res.plot("roc"), label="_mine $1$")
    entries = [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]
    assert [entry.partition(" (AUC")[0] for entry in entries] == ["1, apparent", "_mine $1$, held out"]
    plt.close(ax.figure)
