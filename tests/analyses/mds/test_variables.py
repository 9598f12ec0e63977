"""Variables, centroids and species on a map. Reference values are from vegan's envfit and wascores, on cmdscale."""

import itertools

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.plotting.support import faults, remarks, words
from tests.support import assert_close, assert_same, load, refused, repeated

SPECIES, SITES = load("dune"), load("dune_env")
TIMES = np.arange(20) % 3 + 1
BOTH = "~ A1 + Management"


def classical(table=SPECIES, **options):
    return mv.mds("~ .", table, "classical", **{"metric": "braycurtis"} | options)


@pytest.fixture(scope="module")
def res():
    return classical()


def test_numbers_and_factors_agree_with_vegan(res):
    fitted = res.fit_variables("~ A1 + Management + Use + C(Manure)", SITES, n=19_999)
    assert list(fitted) == ["Dim1", "Dim2", "rsquared", "pvalue"]
    assert_close(fitted["rsquared"], [0.3845, 0.4482, 0.1719, 0.4580], atol=5e-5)
    assert_close(fitted.iloc[:2, :2].abs(), [[0.98806, 0.15404], [None, None]], atol=5e-6)
    theirs = np.array([0.0124, 0.00315, 0.16095, 0.01155])  # From as many shuffles.
    assert np.all(np.abs(fitted["pvalue"] - theirs) < 3 * np.sqrt(2 * theirs / 19_999))
    within = res.fit_variables(BOTH, SITES, n=19_999, strata="Use")
    assert_close(within["pvalue"], [0.00595, 0.00705], atol=0.0025)


def test_centroids_and_scores_agree_with_vegan(res):
    assert_close(res.centroids("Use", SITES).abs(), [[0.0608, 0.1718], [0.0227, 0.1412], [0.1213, 0.0146]], atol=5e-5)
    assert_close(res.variable_scores().iloc[0].abs(), [0.2882913346, 0.037974520358])
    hellinger = classical(metric="euclidean", transform="hellinger").variable_scores()
    assert_close(hellinger.iloc[:2].abs(), [[0.3996789584, 0.08224249453], [0.3591480959, 0.12621470392]])


def test_few_points_are_tested_exactly():
    small = classical(SPECIES.iloc[:8])
    points, table = small.points.to_numpy(), pd.DataFrame({"g": list("aaabbbbb")})
    between = [np.sum(points[list(own)].sum(axis=0) ** 2) for own in itertools.combinations(range(8), 3)]
    fitted = small.fit_variables("~ g", table)
    assert fitted["pvalue"].iloc[0] == pytest.approx(np.mean(np.array(between) >= between[0] - 1e-12))
    assert "all 56 distinct" in fitted.report()


def test_units_order_and_company_change_nothing(res):
    fitted = res.fit_variables(BOTH, SITES)
    other = SITES.assign(A1=SITES["A1"] * 1e-9 + 1e-6, Management=SITES["Management"].str[::-1])[::-1]
    assert_same(res.fit_variables("~ Use + Manure + A1 + Management", other).iloc[2:], pd.DataFrame(fitted))


def test_each_variable_keeps_its_own_points(res):
    holed = SITES.assign(A1=SITES["A1"].mask(SITES.index < 3), Use=SITES["Use"].mask(SITES.index > 15))
    fitted = res.fit_variables("~ A1 + Management + Use", holed)
    assert_same(fitted.loc["Management"], res.fit_variables(BOTH, SITES).loc["Management"])
    points = res.points[:16] - res.points[:16].mean()
    between = (points.groupby(holed["Use"]).transform("mean") ** 2).sum().sum()
    assert fitted.loc["Use", "rsquared"] == pytest.approx(between / (points**2).sum().sum())
    assert "A1 (n = 17) and Use (n = 16)" in fitted.report()
    assert "4 objects have no level" in str(res.centroids("Use", holed).summary())


def test_frequencies_are_repeated_rows():
    weighted, written, sites = classical(weights=TIMES), classical(repeated(SPECIES, TIMES)), repeated(SITES, TIMES)
    assert_same(weighted.fit_variables(BOTH, SITES, strata="Use"), written.fit_variables(BOTH, sites, strata="Use"))
    assert_same(weighted.centroids("Use", SITES), written.centroids("Use", sites))
    assert_same(weighted.variable_scores(), written.variable_scores())


def test_sampling_weights_have_no_scale(res):
    small, large, even = (
        classical(weights=weights, weight_type="sampling").fit_variables(BOTH, SITES)
        for weights in (TIMES / 7, TIMES * 50, np.full(20, 2.5))
    )
    assert_same(small, large)
    assert_same(small["rsquared"], classical(weights=TIMES).fit_variables(BOTH, SITES)["rsquared"])
    assert_same(even, res.fit_variables(BOTH, SITES))


def test_fractional_frequencies_give_arrows_but_no_test():
    with pytest.warns(UserWarning, match="fractional"):
        fitted = classical(weights=TIMES / 2, weight_type="frequency").fit_variables(BOTH, SITES)
    assert (fitted["pvalue"].isna().all(), fitted["rsquared"].notna().all()) == (True, True)


def test_what_cannot_be_tested_says_why(res):
    table = SITES.assign(one=1, none=np.nan, same="x", Achimill=SPECIES["Achimill"] * 1.0, Agrostol=SITES["A1"])
    fitted = res.fit_variables("~ one + none + same + Use + np.sqrt(Achimill) + Agrostol", table, strata="Use")
    assert list(fitted["pvalue"].notna()) == [False] * 5 + [True]
    assert all(why in fitted.report() for why in ("no variation", "map itself was computed", "within strata"))
    assert res.fit_variables()["pvalue"].isna().all()
    assert res.fit_variables(BOTH, SITES, n=0)["pvalue"].isna().all()


def test_combinations_of_factors_are_one_factor(res):
    pasted = SITES.assign(both=SITES["Management"] + SITES["Use"])
    assert_close(res.fit_variables("~ Management:Use", SITES), res.fit_variables("~ both", pasted))
    assert_close(res.centroids("Management:Use", SITES), res.centroids("both", pasted))
    with refused("mixes"):
        res.fit_variables("~ A1:Use", SITES)
    with refused("one factor"):
        res.centroids("Management + Use", SITES)


def test_scores_from_a_table_that_is_passed(res, tmp_path):
    given = mv.mds(mv.as_distance(mv.distance("~ .", SPECIES, metric="braycurtis").matrix), method="classical")
    assert_same(given.variable_scores(SPECIES[::-1]), res.variable_scores())
    (transformed := classical(transform="wisconsin")).save(tmp_path / "map.mvf")
    assert_same(mv.load(tmp_path / "map.mvf").variable_scores(SPECIES.join(SITES)), transformed.variable_scores())
    empty = classical(SPECIES.assign(absent=0)).variable_scores()
    assert empty.loc["absent"].isna().all()
    assert "no position for absent" in str(empty.summary())
    with refused("Pass the table"):
        given.variable_scores()
    with refused("'A1'", "negative"):
        given.variable_scores(SITES[["A1"]] - 5)
    with refused("categories"):
        given.variable_scores(SITES)


@pytest.mark.parametrize("lang", ["en", "ja", "ko"])
def test_each_table_prints_in_every_format(res, lang):
    labelled = res.with_labels({"A1": "Soil depth", "Use": "Land use", "Achimill": "Yarrow"})
    fitted = labelled.fit_variables(BOTH, SITES)
    tables = {"Soil depth": fitted, "Land use": labelled.centroids("Use", SITES), "Yarrow": labelled.variable_scores()}
    for label, frame in tables.items():
        summary = frame.summary(lang=lang, max_rows=None)
        assert all(label in text for text in (str(summary), summary.as_html(), summary.as_latex()))
    assert "Soil depth" in fitted.report(lang=lang)
    assert "999" in str(labelled.summary(arrows=fitted, lang=lang))


@pytest.mark.parametrize("outline", ["hull", "ellipse"])
def test_one_plot_takes_groups_arrows_and_species(res, outline):
    fitted = res.fit_variables("~ A1 + Use + C(Manure)", SITES)
    ax = res.plot(groups=SITES["Management"][::-1], outline=outline, arrows=fitted, max_pvalue=0.05, species=True)
    written = words(ax.figure).split("|")
    assert {"A1", "BF", "4", *SPECIES} <= set(written)
    assert "Pasture" not in written
    assert "2 of 3" in remarks(ax)
    assert len(ax.patches) == (4 if outline == "hull" else 0)
    assert faults(ax.figure) == []


def test_chosen_rows_keep_their_centroids(res):
    chosen = res.fit_variables("~ A1 + Use", SITES).loc[["Use"]]
    ax = res.plot(arrows=chosen, groups="A1", data=SITES, labels=False)  # Most of these groups are one point.
    assert_close(ax.collections[-1].get_offsets(), res.centroids("Use", SITES))


def test_a_plot_refuses_what_it_cannot_draw(res):
    for options, why in [
        ({"arrows": True, "max_pvalue": 0.05}, "map itself was computed"),
        ({"max_pvalue": 0.05}, "Pass arrows"),
        ({"species": SITES}, "variable_scores"),
        ({"species": True, "dims": 1}, "two dimensions"),
        ({"groups": "Use", "color": "Use"}, "not both"),
        ({"groups": "Use"}, "groups must name a column"),
    ]:
        with refused(why):
            res.plot(**options)
