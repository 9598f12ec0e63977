"""What single plots show, against the numbers that they come from."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from scipy import stats

import mvformula as mv
from mvformula.analyses.mds import spectrum
from mvformula.locale import say
from mvformula.locale.voice import Voice, speaking
from mvformula.plotting import lettering
from mvformula.plotting.heat_map import heat_map
from tests.plotting.support import faults, remarks, words
from tests.support import assert_close, refused

load = mv.datasets.load
SOILS = "pH + N + Dens + P + Ca + Mg + K + Na + Conduc ~ Contour * Depth"


def cut_off(ax):
    return next(line.get_xdata()[0] for line in ax.lines if line.get_linestyle() == "--")


@pytest.mark.parametrize("options", [{}, {"priors": "proportional"}, {"priors": "proportional", "shrinkage": 0.4}])
def test_two_groups_are_drawn_on_the_printed_function(options):
    data = load("iris")[60:]
    res = mv.lda("species ~ .", data, **options)
    coef, ax = res.pairwise_function()["coef"], res.plot()
    scores = data[coef.index[:-1]] @ coef[:-1] + coef["Intercept"]
    bars = ax.containers[0]
    assert_close([bars[0].get_x(), bars[-1].get_x() + bars[-1].get_width()], [scores.min(), scores.max()])
    assert_close([each.get_segments()[0][0, 0] for each in ax.collections], scores.groupby(data["species"]).mean())
    odds = res.predict_proba()
    assert_close(scores - cut_off(ax), np.log(odds["versicolor"] / odds["virginica"]), atol=1e-8)


def test_the_cut_off_of_quant2_is_on_its_own_scores():
    res = mv.quant2("survived ~ sex + pclass", load("titanic"), priors="proportional")
    odds = np.log(res.predict_proba()["no"] / res.predict_proba()["yes"])
    slope, constant = np.polyfit(res.scores.iloc[:, 0], odds, 1)
    assert_close(cut_off(res.plot("histogram")), -constant / slope)


def test_means_are_in_their_own_units():
    res = mv.manova(SOILS, load("soils"))
    table, ax = res.marginal_means("Depth"), res.plot("means", term="Depth", response=["pH", "P"])
    assert [panel.get_title() for panel in ax.child_axes] == ["pH", "P"]
    for panel in ax.child_axes:
        line, _, (intervals,) = panel.containers[0].lines
        mean, error = table[panel.get_title()].iloc[:, :2].to_numpy().T
        assert_close(line.get_xdata().astype(float), mean)
        assert_close([each[1, 0] for each in intervals.get_segments()], mean + stats.t.ppf(0.975, 36) * error)
    with refused("response", "pH", error=mv.OptionError):
        res.plot("means", response="Depth")


def test_a_biplots_arrows_are_read_on_its_second_axes():
    res = mv.pca("~ . - species", load("iris"))
    ax = res.plot()
    ax.figure.canvas.draw()
    tips, (top, right) = ax.transData.transform([text.xy for text in ax.texts if not text.get_text()]), ax.child_axes
    read = np.column_stack([axes.transData.inverted().transform(tips)[:, k] for k, axes in enumerate((top, right))])
    vectors = (res.loadings / res.sdev).to_numpy()[:, :2]
    assert_close(read[np.argsort(read[:, 0])], vectors[np.argsort(vectors[:, 0])])


@pytest.mark.parametrize(("count", "remark"), [(30, ""), (50, "Only the longest 40 of 50 arrows")])
def test_arrows_are_all_drawn_or_counted(count, remark):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(80, count))).add_prefix("v")
    for ax in (mv.pca("~ .", data, ncomp=2).plot(), mv.mds("~ .", data, method="classical").plot(arrows=True)):
        assert sum(not text.get_text() for text in ax.texts) == min(count, 40)
        assert remarks(ax).startswith(remark)


def test_classical_axes_have_their_percentages():
    res = mv.mds(mv.as_distance(load("eurodist")), method="classical")
    ax = res.plot()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Dimension 1 (54.0%)", "Dimension 2 (32.8%)")
    assert remarks(ax) == "Percentages of the positive eigenvalues"


def test_a_map_too_large_to_decompose_has_percentages_too(monkeypatch):
    def fit():
        return mv.mds("~ . - species", load("iris"), "classical", metric="manhattan", weights=np.arange(150) % 3 + 1)

    values = fit().all_eigenvalues
    monkeypatch.setattr(spectrum, "_MOST_POINTS_DECOMPOSED", 100)
    ax = fit().plot()
    assert ax.get_xlabel() == f"Dimension 1 ({values.iloc[0] / values.sum():.1%})"
    assert remarks(ax) == "Larger points have more weight. Percentages of the sum of all eigenvalues"


def test_twenty_five_items_fit_a_page():
    res = mv.factor("~ .", load("bfi").iloc[:, :25].dropna(), 5)
    ax, shaded = res.plot("bars"), res.plot("heatmap", sort=True)
    assert_close([[bar.get_width() for bar in panel.patches] for panel in ax.child_axes], res.loadings.T)
    names = [label.get_text() for label in shaded.get_yticklabels()]
    assert_close(shaded.images[0].get_array(), res.loadings.loc[names])
    assert (names[:3], len(shaded.texts)) == (["N1", "N2", "N3"], 125)
    for each in (ax, shaded):
        assert np.all(each.figure.get_size_inches() <= (6.5, 8))
        assert (faults(each.figure), remarks(each)) == ([], "")
    small = res.plot("bars", ax=plt.subplots(figsize=(4, 3))[1])
    assert remarks(small) == f"Only the largest {len(small.get_yticks())} of 25"


def test_an_item_heads_its_categories():
    res = mv.lda("group ~ C(x1) + x2", load("aoki")).with_labels({"x1": "Taste"})
    assert [label.get_text() for label in res.plot("structure").get_yticklabels()] == ["Taste", "2", "3", "x2"]


def test_levels_and_points_take_no_labels():
    data = load("iris")[::10].rename(index=lambda row: f"row{row}")
    res = mv.pca("~ . - species", data).with_labels({"setosa": "WRONG", "row0": "WRONG", "species": "Kind"})
    text = words(res.plot(color="species").figure)
    assert all(word in text for word in ("setosa", "row0", "Kind"))
    assert "WRONG" not in text


def test_a_heat_map_leaves_gaps_blank():
    values = pd.DataFrame([[np.nan, -0.002], [-0.5, 1]], ["a", say("plots.other")], ["c", "d"])
    ax = heat_map(None, values, "r")
    assert [text.get_text() for text in ax.texts] == [".00", "−.50", "1.00"]
    assert ax.images[0].get_array().mask.tolist() == [[True, False], [False, False]]


@pytest.mark.parametrize(
    ("marked", "shown"),
    [
        ("\ufdd0r\ufdd1 of a_b", r"$\mathit{r}$ of a_b"),
        ("\ufdd0r\ufdd1 of $a$", "r of $a$"),
        ("\ufdd0r\ufdd1 身長", "r 身長"),
    ],
)
def test_symbols_are_italic_only_where_the_rest_stays_text(marked, shown):
    lettering.inscribe(text := plt.figure().text(0, 0, ""), marked)
    assert (text.get_text(), text.get_parse_math()) == (shown, "mathit" in shown)


def test_japanese_wraps_before_no_closing_mark():
    assert lettering.wrapped("あいうえお、かきく（けこ）", 5.3 * 9 / 72).split("\n") == [
        "あいうえ",
        "お、かきく",
        "（けこ）",
    ]


def test_the_font_suits_the_language(monkeypatch):
    from matplotlib.font_manager import FontEntry, fontManager

    monkeypatch.setattr(fontManager, "ttflist", [FontEntry(name=name) for name in ("Malgun Gothic", "Yu Gothic")])
    assert lettering.families()[-2:] == ["Yu Gothic", "Malgun Gothic"]
    with speaking(Voice("ko")):
        assert lettering.families()[-2:] == ["Malgun Gothic", "Yu Gothic"]


def test_more_than_two_factors_are_shaded_by_default():
    two, three = (mv.factor("~ .", load("bfi").iloc[:300, :15].dropna(), count) for count in (2, 3))
    assert_close(three.plot().images[0].get_array(), three.loadings)
    assert (len((ax := two.plot()).images), remarks(ax)) == (0, "")
    assert not three.plot(dims=(1, 3)).images
    for kind in ("loadings", "biplot", "scores", "bars", "heatmap"):
        assert "Only 2 of 3 dimensions" in remarks(three.plot(kind, dims=(1, 3)))


@pytest.mark.parametrize(("rotation", "title", "circles"), [("varimax", "", 1), ("promax", "Pattern loading", 0)])
def test_pattern_loadings_have_no_circle(rotation, title, circles):
    ax = mv.factor("~ .", load("bfi").iloc[:300, :10].dropna(), 2, rotation=rotation).plot()
    assert (ax.get_title("left"), sum(len(line.get_xdata()) > 100 for line in ax.lines)) == (title, circles)


def test_a_manova_draws_a_factors_means_by_default():
    res = mv.manova("pH + N ~ Dens + Depth + Contour", load("soils"))
    ax = res.plot()
    means = ax.child_axes[0].containers[0].lines[0].get_xdata().astype(float)
    assert_close(means, res.marginal_means("Depth")["pH", "mean"])
    assert remarks(ax) == "Only the first of 2 factor terms"
    for ax in (res.plot("canonical"), res.plot(term="Dens"), mv.manova(SOILS, load("soils")).plot()):
        assert ax.get_title("left").startswith("Canonical view")


def test_sizes_that_show_weights_are_remarked_on():
    found = [
        remarks(mv.pca("~ . - species", load("iris"), ncomp=2, weights=np.arange(150) % k + 2).plot()) for k in (1, 3)
    ]
    assert found == ["", "Larger points have more weight"]


def test_a_triangle_of_correlations_has_no_empty_line():
    res = mv.corr("~ . - species", data := load("iris"))
    ax, names = res.plot(), list(data)[:4]
    assert_close(ax.images[0].get_array().compressed(), data[names].corr().to_numpy()[np.tril_indices(4, -1)])
    assert [label.get_text() for label in ax.get_yticklabels()] == names[1:]
    assert [label.get_text() for label in ax.get_xticklabels()] == names[:-1]
    long = res.with_labels({names[0]: "The length of the sepal, in centimetres"}).plot()
    assert " ".join(long.get_xlabel().split()) == "Column 1: The length of the sepal, in centimetres"


def test_scales_name_the_response_and_the_metric():
    assert mv.quant1("pH ~ Depth", load("soils")).plot().get_xlabel() == "Category score for pH"
    ax = mv.distance("~ pH + N", load("soils")[:8], metric="manhattan").plot()
    assert ax.child_axes[0].get_ylabel() == "Manhattan distance"
