"""The scales of a factor solution."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.contract.test_languages import english_in
from tests.support import assert_close, assert_same, load, refused

ITEMS = "~ cols('A1', to='O5')"


@pytest.fixture(scope="module")
def bfi():
    return load("bfi").loc[:, "A1":"O5"].dropna().assign(w=lambda frame: 0.5 + np.arange(len(frame)) % 3)


@pytest.fixture(scope="module")
def fit(bfi):
    return mv.factor(ITEMS, bfi, 5)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cor": "polychoric"}])
@pytest.mark.parametrize("analysis", ["factor", "pca"])
def test_each_scale_is_what_reliability_gives(bfi, analysis, options, reopened):
    own = {"nfactors": 2} if analysis == "factor" else {"ncomp": 2, "rotation": "promax"}
    fit = getattr(mv, analysis)("~ cols('C?') + cols('N?')", bfi, **own, **options)
    scales = fit.reliability()
    assert list(scales) == list(fit.loadings)
    for name in scales:
        salient = fit.loadings[name][fit.loadings[name].abs() >= 0.4]
        direct = mv.reliability(" + ".join(salient.index), bfi, salient.index[salient < 0], **options)
        assert_same(scales[name].tables, direct.tables, rtol=1e-6)
        assert scales[name].report() == reopened(scales[name]).report() == scales[name].update().report()
        assert_close(scales.table.loc[name], direct.glance().drop(columns="nobs"), rtol=1e-6)
        assert_close(scales.scores[name], direct.scores)
        assert_close(scales.transform(bfi.head(3))[name], direct.scores.head(3))


def test_the_choices_are_stated(fit):
    scales = fit.reliability()
    assert (scales.unassigned, scales.skipped, len(scales)) == (["A1", "O4"], [], 5)
    for text in (scales.report(), str(scales.summary()["coefficients"])):
        assert all(words in text for words in ("at least .40", "reverse-scored: E3, E4", "No scale includes A1 and O4"))
    assert "O2 (R)" in str(scales)


def test_cross_loadings(fit):
    crossed = fit.loadings.index[(fit.loadings.abs() >= 0.3).sum(axis=1) > 1].tolist()
    for rule, times in {"largest": 1, "keep": 2, "drop": 0}.items():
        scales = fit.reliability(0.3, cross_loadings=rule)
        assert scales.cross_loading == crossed
        assert list(scales.items.index.get_level_values("item")).count("N4") == times
        assert "more than once" in scales.report()


def test_an_item_that_is_reversed_in_one_scale_only_is_marked_there(fit):
    scales = fit.reliability(0.3, cross_loadings="keep")
    assert scales.items["reversed"].xs("E4", level="item").nunique() == 2
    assert "Reversed" in str(scales.summary()["items"])
    assert "(R)" not in str(scales)


def test_factors_with_too_few_items(fit):
    scales = fit.reliability(0.63)
    assert "F5" in scales.skipped
    assert "no scale was formed for" in scales.report()
    with refused("fewer than two", error=mv.OptionError):
        scales["F5"]
    with refused("'F1'", error=mv.OptionError):
        scales["F9"]
    with refused("Lower threshold", error=mv.DataError):
        fit.reliability(0.95)


@pytest.mark.parametrize("options", [{"threshold": 40}, {"cross_loadings": "both"}, {"limits": 6}])
def test_bad_options(fit, options):
    with refused(*options, error=mv.OptionError):
        fit.reliability(**options)


def test_indicators_are_no_items(bfi):
    with refused("C(w)"):
        mv.pca("~ A2 + A3 + C(w)", bfi).reliability()


def test_a_fit_without_rows_needs_limits_for_scores(bfi, fit, reopened):
    items, scales = bfi.drop(columns="w"), fit.reliability()
    for bare in (reopened(fit), mv.factor("~ .", mv.from_cov(items.cov(), len(items), means=items.mean()), 5)):
        assert_same(bare.reliability().table.drop(columns="mean"), scales.table.drop(columns="mean"), rtol=1e-6)
        assert_same(bare.reliability(limits=(1, 6)).transform(bfi), scales.scores)
        with refused("limits=", error=mv.NotApplicableError):
            bare.reliability().transform(bfi)


def test_a_loaded_weighted_fit_has_no_interval(bfi, reopened):
    scales = reopened(mv.factor(ITEMS, bfi, 5, weights="w")).reliability()
    assert scales.table["lower"].isna().all()
    assert "needs the rows" in str(scales)


def test_rows_with_gaps_are_kept_if_the_fit_kept_them():
    scales = mv.factor(ITEMS, load("bfi"), 5, missing="em").reliability()
    assert scales.scores.notna().sum().tolist() == [2800] * 5


def test_a_row_that_answered_no_item_of_a_scale(bfi):
    data = bfi.copy()
    data.loc[data.index[:30], "N1":"N5"] = np.nan
    scales = mv.factor(ITEMS, data, 5, missing="pairwise").reliability()
    name = scales.items.xs("N1", level="item").index[0]
    assert scales.scores.head(30).isna().all().to_dict() == {each: each == name for each in scales}
    assert np.isfinite(scales[name].variance_ratio)


def test_dask(bfi, fit):
    lazy = mv.factor(ITEMS, dd.from_pandas(bfi, npartitions=2), 5).reliability()
    assert_same(lazy.table, fit.reliability().table, rtol=1e-6)
    assert_same(lazy.scores.compute(), fit.reliability().scores)


@pytest.mark.parametrize("lang", ["ja", "ko"])
def test_every_format_and_language(fit, lang, tmp_path):
    scales = fit.with_labels({"O2": "質問"}).reliability(0.3)
    assert english_in(f"{scales.summary(lang=lang)} {scales.report(lang=lang)}", pd.DataFrame()) == ["cols"]
    paper = mv.Document(lang=lang)
    paper.add(scales)
    for suffix in ("docx", "xlsx", "tex", "html", "md"):
        paper.save(tmp_path / f"scales.{suffix}")
    assert all("質問" in (tmp_path / f"scales.{suffix}").read_text("utf-8") for suffix in ("tex", "html", "md"))
