"""ANOVA tables, comparisons, simple effects, Levene's test and equal slopes. R is 4, with car 3 and emmeans 1.8.4."""

import pickle

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.analyses.manova.designs import holed, partitioned, trial
from tests.support import assert_close, assert_same, load, refused, repeated

ANCOVA, MANCOVA = "pH ~ Dens + Contour * Depth", "pH + N ~ Dens + Contour * Depth"
TEST = ["statistic", "df_num", "df_denom"]


def with_gaps(method, *args, **options):
    with pytest.warns(UserWarning) as caught:
        found = method(*args, **options)
    assert found.attrs["note"] == str(caught[0].message)
    assert caught[0].filename == __file__
    return found


def follow_ups(res):
    return {
        "anova": res.anova_table("N"),
        "means": res.marginal_means("Contour:Depth", level=0.9),
        "tukey": res.pairwise("Depth", "pH", "Contour", "tukey"),
        "distances": res.pairwise("Depth", by="Contour", adjust="bonferroni"),
        "simple": res.simple_effects("Contour", by="Depth"),
        "levene": res.levene(),
        "from means": res.levene("mean"),
        "slopes": res.slopes_test(),
    }


def soils():
    return load("soils").drop([0, 21, 42]).assign(w=lambda frame: np.arange(len(frame)) % 3 + 1)


def test_anova_table_matches_car():
    table = mv.manova(ANCOVA, holed()).anova_table()
    assert list(table.index) == ["Dens", "Contour", "Depth", "Contour:Depth", "Residual"]
    assert list(table) == ["ss", "df", "ms", "statistic", "pvalue", "partial_eta_sq"]
    assert_close(table["ss"], [0.0034370, 0.1090150, 3.6371970, 0.5263033, 4.9253296], atol=1e-7)
    assert_close(table["df"], [1, 2, 3, 3, 23])
    assert_close(table["pvalue"], [0.9002877, 0.7774314, 0.0046844, 0.4965293, None], atol=1e-7)
    assert_close(table["statistic"][:-1], table["ms"][:-1] / table["ms"].iloc[-1])
    assert_same(mv.manova(MANCOVA, holed()).anova_table("pH"), table)


def test_tukey_within_levels_matches_emmeans_and_leaves_gaps():
    pairs = with_gaps(mv.manova(ANCOVA, holed()).pairwise, "Depth", "pH", by="Contour", adjust="tukey")
    assert pairs.index.names == ["Contour", "a", "b"]
    columns = ["estimate", "se", "lower", "upper"]
    assert_close(pairs.iloc[2][columns], [1.1244359197, 0.5472029254, -0.3898412357, 2.638713075], 1e-6)
    assert_close(pairs["adjusted_pvalue"][:6], [0.7794, 0.4009, 0.1978, 0.5739, 0.2230, 0.9438], atol=1e-4)
    assert pairs["estimate"].notna().groupby("Contour").sum().tolist() == [6, 3, 1]
    assert pairs[pairs["estimate"].isna()].drop(columns=["df_num", "df_denom"]).isna().all(axis=None)
    # The only pair that can be estimated at Top is a family of one.
    assert_close(pairs["adjusted_pvalue"].iloc[12], pairs["pvalue"].iloc[12])


def test_simple_effects_match_emmeans_joint_tests():
    tests = with_gaps(mv.manova(ANCOVA, holed()).simple_effects, "Depth", by="Contour")
    assert_close(tests[TEST], [[1.771, 3, 23], [7.983, 2, 23], [0.970, 1, 23]], atol=5e-4)


def test_a_simple_effect_of_two_levels_is_their_comparison():
    res = mv.manova("pH + N ~ half * Contour + Dens", holed())
    for response in (None, "N"):
        pairs = res.pairwise("half", response, by="Contour")
        assert_close(res.simple_effects("half", response, by="Contour")[TEST], pairs[TEST])


def test_by_takes_several_factors_that_need_make_no_term():
    res = mv.manova("pH ~ C(Block) + Contour + Depth", soils())
    pairs = res.pairwise("Depth", by=["Block", "Contour"])
    assert_close(pairs, np.tile(res.pairwise("Depth"), (12, 1)))
    assert_same(res.pairwise("Depth", by="C(Block):Contour"), pairs)
    assert len(res.simple_effects("Depth", by=["Block", "Contour"])) == 12


def test_factors_may_be_called_a_and_b():
    pairs = mv.manova("pH ~ a * b", soils().rename(columns={"Contour": "a", "Depth": "b"})).pairwise("a", by="b")
    assert pairs.index.names == ["by b", "a", "b"]
    assert "within each level of b." in pairs.summary().as_text()


def test_levene_matches_car():
    res = mv.manova("pH + N ~ Contour * Depth", holed())
    assert_close(res.levene()[TEST], [[0.74805, 8, 24], [1.42981, 8, 24]], 1e-5)
    assert_close(res.levene("mean")[TEST], [[5.00037, 8, 24], [4.32899, 8, 24]], 1e-5)


def test_levene_tests_the_error_and_not_the_covariate():
    iris = load("iris").assign(more=lambda frame: frame.sepal_width + 50 * frame.petal_length)
    plain, more = (mv.manova(f"{y} ~ species + petal_length", iris).levene() for y in ("sepal_width", "more"))
    assert_close(more, plain)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [("y ~ x", "no groups"), ("y ~ C(pair)", "cells of one or two"), ("I(x % 2) ~ g", "do not vary")],
)
def test_levene_is_blank_with_its_reason(formula, reason):
    x = np.arange(24)
    data = pd.DataFrame({"x": x, "y": x**2 % 11 / 7, "pair": x // 2, "g": np.repeat([*"abc"], 8)})
    found = with_gaps(mv.manova(formula, data).levene)
    assert found["pvalue"].isna().all()
    assert reason in found.attrs["note"]


def test_slopes_match_r():
    assert_close(mv.manova(ANCOVA, holed()).slopes_test()[TEST], [2.32936, 8, 15], 1e-5)
    assert_close(mv.manova(MANCOVA, holed()).slopes_test().iloc[0, :4], [0.19105356, 2.2536904, 16, 28])


def test_slopes_add_only_what_the_model_lacks():
    small = mv.manova("pH + N ~ Contour * Dens + Depth", soils())
    assert_close(small.slopes_test(), mv.anova(small, small.update(". ~ . + Depth:Dens")))
    for right in ("Contour", "Dens", "Contour * Dens"):
        assert with_gaps(mv.manova(f"pH ~ {right}", soils()).slopes_test).isna().all(axis=None)
    assert (
        "no error"
        in with_gaps(
            mv.manova("pH ~ C(Block) * Contour * Depth - C(Block):Contour:Depth + Dens", soils()).slopes_test
        ).attrs["note"]
    )


def test_unequal_slopes_and_spreads_are_flagged_and_reported():
    res = mv.manova("petal_length ~ species + sepal_length", load("iris"))
    assert res.diagnostics().loc["equal_slopes", "flagged"]
    assert "slopes differed among the groups" in res.report()
    assert mv.manova("petal_length ~ species", load("iris")).diagnostics().loc["levene", "flagged"]


def test_the_report_follows_an_interaction_by_simple_effects_and_a_main_effect_by_pairs():
    iris = load("iris").assign(size=lambda frame: np.where(frame.sepal_width > 3, "wide", "narrow"))
    assert mv.manova("sepal_width ~ species", iris).report().count("The difference between") == 3
    text = mv.manova("I(petal_length + 2 * (species == 'setosa') * sepal_width) ~ species * size", iris).report()
    assert "simple effect of species" in text
    assert "The difference between" not in text


def test_nothing_between_subjects_is_tested_and_the_refusal_names_repeated():
    res = mv.manova("y ~ treat * time + C(id)", trial())
    table = with_gaps(res.anova_table)
    assert np.isnan(table.loc["treat", "pvalue"])
    assert "mv.repeated(" in table.attrs["note"]
    assert with_gaps(res.simple_effects, "treat", by="time")["pvalue"].isna().all()
    assert res.simple_effects("time", by="treat")["pvalue"].notna().all()


def test_frequencies_are_repeated_rows():
    data = soils()
    assert_same(
        follow_ups(mv.manova(MANCOVA, data, weights="w")), follow_ups(mv.manova(MANCOVA, repeated(data, data.w)))
    )


@pytest.mark.parametrize("weights", [None, "w"])
def test_order_units_dask_and_files_change_nothing(weights, tmp_path):
    data = soils().assign(w=lambda frame: frame.w / 7 + 0.5)
    res = mv.manova(MANCOVA, data, weights=weights)
    res.save(tmp_path / "fit.mvf")
    moved = data.sample(frac=1, random_state=0).assign(Dens=lambda frame: frame.Dens * 1e4 + 1e6, w=data.w * 1.7)
    others = [mv.manova(MANCOVA, own, weights=weights) for own in (moved, partitioned(data))]
    expected = follow_ups(res)
    assert all(table["pvalue"].notna().any() for name, table in expected.items() if name != "means")
    for other in [*others, mv.load(tmp_path / "fit.mvf"), pickle.loads(pickle.dumps(res))]:
        assert_same(follow_ups(other), expected, rtol=1e-6)


@pytest.mark.parametrize("lang", ["en", "ja", "ko"])
def test_each_prints_with_labels_and_enters_a_document(lang, tmp_path):
    paper = mv.Document(lang=lang)
    for table in follow_ups(mv.manova(MANCOVA, soils()).with_labels({"Depth": "How deep"})).values():
        text = pickle.loads(pickle.dumps(table)).summary(lang=lang).as_text()
        assert [word for word in ("Depth", "pvalue", "df_", "std_err") if word in text] == []
        paper.add(table)
    for suffix in ("docx", "tex", "html", "md", "xlsx"):
        paper.save(tmp_path / f"paper.{suffix}")
    assert "How deep" in (tmp_path / "paper.md").read_text("utf-8")


def test_an_edited_frame_prints_as_it_stands():
    table = mv.manova(ANCOVA, soils()).anova_table()
    table["mine"] = 12345
    assert "mine" in table.summary().as_text()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda res: res.anova_table(), ["needs a response", "'pH', 'N'"]),
        (lambda res: res.pairwise("Depth", adjust="tukey"), ["one response"]),
        (lambda res: res.pairwise("Depth", "pH", adjust="sidak"), ["adjust", "'tukey'"]),
        (lambda res: res.pairwise("Depth", by="Dens"), ["by must name factors", "'Contour'"]),
        (lambda res: res.pairwise("Depth", by="Depth"), ["another factor"]),
        (lambda res: res.simple_effects("Depth", by=None), ["by must name factors"]),
        (lambda res: res.marginal_means(level=95), ["level"]),
        (lambda res: res.levene("trimmed"), ["center", "'median'"]),
    ],
)
def test_refusals_name_the_way_out(call, words):
    with refused(*words):
        call(mv.manova(MANCOVA, soils()))


def test_the_interaction_plot_draws_the_means_in_the_order_asked():
    res = mv.manova(MANCOVA, soils())
    ax = res.plot("interaction", term="Depth:Contour", response="N")
    drawn = [bars.lines[0].get_ydata() for bars in ax.containers]
    assert_close(np.ravel(drawn), res.marginal_means("Contour:Depth")["N", "mean"])
    assert ax.get_xlabel() == "Depth"


def test_a_list_of_factors_is_a_term():
    res = mv.manova("pH ~ Contour * Depth", mv.datasets.load("soils"))
    assert res.marginal_means(["Contour", "Depth"]).equals(res.marginal_means("Contour:Depth"))


def test_large_units_print_whole():
    res = mv.manova("I(pH * 1e5) ~ Depth", mv.datasets.load("soils"))
    tables = {
        "ss": res.anova_table(),
        "estimate": res.pairwise(),
        res.marginal_means().columns[0]: res.marginal_means(),
    }
    for column, table in tables.items():
        assert f" {table[column].iloc[0]:,.0f} " in str(table.summary())
