"""PERMANOVA against vegan 2.6-4 (`adonis2`, `betadisper`), and against its definitions."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from mvformula import memory
from mvformula.analyses.permanova import sites as sites_module
from tests.analyses.permanova.data import survey
from tests.support import assert_close, assert_same, refused, repeated

COUNTS, SITES = survey()
BOTH = COUNTS.join(SITES)
d = mv.distance("~ .", COUNTS, metric="braycurtis")


def fit(right="a", sites=SITES, **options):
    return mv.permanova(f"d ~ {right}", sites, **options)


class TestAgainstVegan:
    @pytest.mark.parametrize(
        ("right", "typ", "df", "f"),
        [
            ("x + a + b", 2, [1, 2, 1], [1.9370370483, 2.1693016960, 1.3360367489]),
            ("x + a + b", 3, [1, 2, 1], [1.9370370483, 2.1693016960, 1.3360367489]),
            ("a * x + b", 1, [2, 1, 1, 2], [2.5154429570, 2.0303903663, 1.3753899522, 1.5154656541]),
            ("a * b", 1, [2, 1, 1], [2.4753630298, 1.3891943065, 2.4191506433]),
            ("a / plot", 1, [2, 3], [2.4007347444, 1.2127782167]),
        ],
    )
    def test_terms(self, right, typ, df, f):
        assert_close(fit(right, typ=typ, n=9).tests[["df_num", "statistic"]].T, [df, f])

    def test_table(self):
        table = fit("x + a + b", n=1999).anova_table()
        assert table.index.tolist() == ["x", "a", "b", "Residual", "Total"]
        assert_close(table["ss"], [0.23253326187, 0.52083133856, 0.16038566917, 4.20160480282, 5.18541332718])
        assert_close(table["rsquared"], [0.044843727432, 0.100441624552, 0.030930161022, 0.810273846598, 1])
        assert_close(table["df"], [1, 2, 1, 35, 39])
        assert_close(table["pvalue"].iloc[:3], [0.0865, 0.0125, 0.2275], atol=0.03)

    def test_transformed_columns(self):
        res = mv.permanova("cols('sp*') ~ a + x", BOTH, transform="hellinger", n=9)
        assert_close(res.tests["statistic"], [1.5342878832, 1.6299037603])
        assert "Hellinger" in res.summary().as_text()

    def test_a_pair_is_tested_on_its_own_sites(self):
        pairs = fit("x + a").pairwise("a")
        assert_close(pairs.loc[("p", "r")].iloc[:4], [0.040162029080, 0.93088680427, 1, 21])
        assert_close(pairs["adjusted_pvalue"].min(), 3 * pairs["pvalue"].min())

    def test_dispersion(self):
        res = fit("a + b", n=99)
        assert_close(res.dispersion_test("a").iloc[0, 1:4], [3.2903395634, 2, 37])
        assert_close(res.dispersion_test("a:b").iloc[0, 1:4], [2.8272079552, 4, 35])
        means = [0.37530177683, 0.28876806349, 0.36654783215]
        assert_close(res.tables["spread: a"]["distance"], means)
        assert_close(res.augment().groupby("a")["distance_a"].mean(), means)
        assert_close(res.diagnostics().loc["dispersion: a"].iloc[:5], res.dispersion_test("a"))


@pytest.mark.parametrize("typ", [1, 2, 3])
def test_one_euclidean_column_is_anova(typ):
    tests = mv.permanova("sp0 ~ a * b + x", BOTH, typ=typ, n=9).tests
    assert_close(tests["statistic"], mv.manova("sp0 ~ a * b + x", BOTH, typ=typ).anova_table()["statistic"].iloc[:-1])


class TestShuffles:
    def test_few_are_all_used(self):
        y = np.array([1.0, 2, 2, 7, 3, 9, 8])
        res = mv.permanova("y ~ g", {"y": y, "g": list("aaabbbb")})
        found = [stats.f_oneway(y[list(own)], np.delete(y, own))[0] for own in combinations(range(7), 3)]
        assert_close(res.tests["pvalue"], np.mean(np.array(found) >= found[0] - 1e-9))
        assert "all 35 distinct permutations" in res.summary().as_text()

    def test_dispersion_shuffles_the_centred_rows(self):
        y, first = np.random.default_rng(1).normal(size=(8, 2)), np.arange(8) < 3

        def centred(rows):
            return (rows - rows.mean(axis=0)) * np.sqrt(len(rows) / (len(rows) - 1))

        def f(*groups):
            return stats.f_oneway(*(np.linalg.norm(centred(rows), axis=1) for rows in groups))[0]

        pool, observed = np.vstack([centred(y[first]), centred(y[~first])]), f(y[first], y[~first])
        null = [f(pool[list(own)], np.delete(pool, own, axis=0)) for own in list(combinations(range(8), 3))[1:]]
        test = mv.permanova("u + v ~ g", {"u": y[:, 0], "v": y[:, 1], "g": first}).dispersion_test()
        assert_close(test[["statistic", "pvalue"]], [observed, (1 + np.sum(np.array(null) >= observed)) / 56])

    @pytest.mark.parametrize("strata", [None, "block"])
    def test_the_effect_of_a_covariate_changes_no_other_test(self, strata):
        few = BOTH.head(6).assign(block=list("kkklll"))
        moved = few.assign(sp0=few["sp0"] + 50 * few["x"])
        before, after = (mv.permanova("sp0 + sp1 ~ x + a", rows, strata=strata).tests for rows in (few, moved))
        assert_close(after.loc["a"].iloc[1:], before.loc["a"].iloc[1:])

    def test_a_term_that_is_constant_within_strata(self):
        res = fit("a + x", strata="plot")
        assert res.tests.loc["a", "pvalue"] == 1 > res.tests.loc["x", "pvalue"]
        assert (res.pairwise("a")["pvalue"] == 1).all()
        assert "constant within the strata" in res.summary().as_text()
        assert "could not be tested" in res.report()
        assert "> .999" not in res.summary(tables=["anova_table"]).as_text()

    def test_the_output_says_what_p_is_of(self):
        assert "variation within the strata" in fit("x + b", strata="block").report()
        assert "Freedman" in fit("x + b").report()
        assert "Freedman" not in fit("b").report()
        notes = (" ".join(fit(right, strata="block").summary().as_text().split()) for right in ("b", "C(block) + b"))
        assert ["those of the formula" in text for text in notes] == [True, False]

    def test_other_terms_are_adjusted_for_within_the_strata(self):
        few = BOTH.head(8).assign(block=list("kkkkllll"))
        without, beside = (
            mv.permanova(f"sp0 + sp1 ~ {right}", few, strata="block").tests for right in ("x + b", "block + x + b")
        )
        assert_close(without["pvalue"], beside["pvalue"].iloc[1:])

    def test_strata_as_an_array(self, reopened):
        res = fit(strata=SITES["block"].to_numpy(), n=99)
        assert_same(res.update().tests, fit(strata="block", n=99).tests)
        assert "(strata)" not in res.augment()
        with refused("strata="):
            reopened(res).update(data=SITES)

    @pytest.mark.parametrize("weights", [None, 1 + np.arange(40) % 3])
    def test_looking_pairs_up_gives_what_a_product_gives(self, monkeypatch, weights):
        def tests():
            res = fit("plot", n=199, weights=weights)
            return res.tests, res.dispersion_test(), res.pairwise()

        by_product = tests()
        monkeypatch.setattr(sites_module, "_WORTH_COMPILING", 0)
        monkeypatch.setattr(sites_module, "_LOOK_UP", 0)
        assert_same(tests(), by_product)

    def test_coordinates_give_what_the_matrix_gives(self):
        euclidean = mv.distance("~ .", COUNTS)
        given = mv.permanova("e ~ a + x", SITES, n=99, eval_env={"e": euclidean})
        measured = mv.permanova("cols('sp*') ~ a + x", BOTH, n=99)
        assert_same(given.tables, measured.tables)
        assert_same(given.augment(), measured.augment().drop(columns=COUNTS.columns))


class TestMatching:
    def test_any_order(self):
        assert_same(fit("a + x", SITES.iloc[::-1], n=99).tables, fit("a + x", n=99).tables)

    def test_by_an_id_that_the_dot_leaves_alone(self):
        named = mv.distance("~ .", COUNTS.reset_index(names="site"), metric="braycurtis", id="site")
        sites = SITES[["a"]].reset_index(names="site").iloc[::-1]
        assert_same(mv.permanova("named ~ .", sites, eval_env={"named": named}).tests, fit().tests)
        assert_same(fit(".", sites, id="site").tests, fit().tests)

    def test_a_site_that_one_side_lacks_is_named(self):
        with refused("site3", error=mv.DataError):
            fit(sites=SITES.drop(index="site3"))
        with pytest.warns(mv.DataWarning, match="'pond'"):
            res = fit(sites=pd.concat([SITES.iloc[:1].set_axis(["pond"]), SITES]))
        assert_same(res.tests, fit().tests)
        assert "1 dropped" in res.summary().as_text()

    def test_a_gap_takes_the_site_out_of_the_matrix(self):
        holed = SITES.assign(x=SITES["x"].mask(SITES.index == "site5"))
        whole = mv.permanova("cols('sp*') ~ a + x", BOTH.drop(index="site5"), metric="braycurtis", n=99)
        assert_same(fit("a + x", holed, n=99).tables, whole.tables)

    def test_a_square_frame_is_distances(self):
        res = mv.permanova("square ~ a", SITES.iloc[::-1], eval_env={"square": d.matrix})
        assert_same(res.tests, fit().tests)

    def test_update_from_another_scope(self):
        res = mv.permanova("far ~ a", SITES, n=99, eval_env={"far": d})
        assert_same(res.update(". ~ . + x").tests, fit("a + x", n=99).tests)
        assert_same(pickle.loads(pickle.dumps(res)).update(data=SITES.iloc[::-1]).tests, res.tests)
        assert list(res.augment()) == [*SITES, "Dim1", "Dim2", "distance_a"]

    def test_frequencies_come_with_the_distances(self):
        counts = 1 + np.arange(40) % 3
        weighted = mv.distance("~ .", COUNTS, metric="braycurtis", weights=counts)
        res = mv.permanova("w ~ a + x", SITES.iloc[::-1], n=99, eval_env={"w": weighted})
        written_out = mv.permanova("cols('sp*') ~ a + x", repeated(BOTH, counts), metric="braycurtis", n=99)
        assert_same(res.tables, written_out.tables)
        assert_same(res.update().tests, written_out.tests)

    def test_ordered_categories_on_the_left(self):
        cover = BOTH.assign(sp0=pd.Categorical(BOTH["sp0"].clip(upper=3), [0, 1, 2, 3], ordered=True))
        res, plain = (mv.permanova("sp0 + sp1 ~ a", rows) for rows in (cover, cover.astype({"sp0": int})))
        assert_same(res.tests, plain.tests)


def test_a_redundant_term_has_no_test():
    res = fit("a + twin + x", SITES.assign(twin=SITES["a"].str.upper()), typ=1, n=9)
    assert_close(res.tests["df_num"], [2, 0, 1])
    assert "No test of 'twin'" in res.summary().as_text()


def test_unequal_spread_qualifies_the_report():
    y = np.random.default_rng(0).normal(size=(60, 2)) * np.repeat([1, 4], 30)[:, None]
    res = mv.permanova(
        "u + v ~ g", {"u": y[:, 0] + np.repeat([0, 4], 30), "v": y[:, 1], "g": np.repeat(["a", "b"], 30)}
    )
    assert "differences in spread" in res.report()
    assert "spread rather than location" in res.summary().as_text()
    assert res.diagnostics().loc["dispersion: g", "flagged"]


def test_pairs_too_small_to_differ_are_not_reported_as_alike():
    res = mv.permanova("y ~ g", {"y": np.arange(12.0), "g": np.repeat(list("abc"), 4)})
    assert_close(res.pairwise()[["pvalue", "smallest_pvalue"]], np.full((3, 2), 2 / 70))
    assert "too few permutations" in res.summary().as_text()
    assert "pairwise" not in res.report()


def test_a_group_of_one_has_no_spread():
    lone = SITES.assign(a=SITES["a"].mask(SITES.index == "site0", "z"))
    without = SITES.assign(a=SITES["a"].mask(SITES.index == "site0"))
    assert_close(fit(sites=lone, n=9).dispersion_test().iloc[0, :4], fit(sites=without).dispersion_test().iloc[0, :4])


def test_saved_without_the_distances(reopened):
    res = fit("a + b", n=99)
    back = reopened(res)
    assert_same((back.pairwise("a"), back.dispersion_test("b")), (res.pairwise("a"), res.dispersion_test("b")))
    assert back.summary().as_text() == res.summary().as_text()
    assert_same(back.update(data=SITES).tests, res.tests)


def test_refusals(monkeypatch):
    with refused("metric", "distances already"):
        fit(metric="jaccard")
    for formula in ("sqrt(d) ~ a", "d + x ~ a", "x ~ d"):
        with refused("'d'", "alone on the left"):
            mv.permanova(formula, SITES)
    with refused("strata", "'blok'"):
        fit(strata="blok")
    with refused("factors", "'x'"):
        fit("a + x").pairwise("x")
    with refused("identical"):
        mv.permanova("sp0 ~ a", BOTH.assign(sp0=0.1))
    holed = d.matrix
    holed.iloc[0, 1] = holed.iloc[1, 0] = np.nan
    with refused("missing", "site0", "site1"):
        mv.permanova("holed ~ a", SITES, eval_env={"holed": mv.as_distance(holed)})
    with refused("cases", error=mv.TooLargeError):
        fit(weights=np.full(40, 10**10), weight_type="frequency")
    monkeypatch.setattr(memory, "MOST_BYTES", 1e8)
    with refused("4,000 sites", error=mv.TooLargeError):
        mv.permanova("sp0 + sp1 ~ a", pd.concat([BOTH] * 100), metric="cityblock")


class TestATableOnTheLeft:
    def test_it_is_matched_by_label(self):
        res = mv.permanova("COUNTS ~ a + x", SITES.iloc[::-1], metric="braycurtis")
        assert_same(res.tests, fit("a + x").tests)
        some = SITES.iloc[:5:-1]
        expected = mv.permanova("cols('sp*') ~ a + x", BOTH.iloc[6:], metric="braycurtis").tests
        assert_same(res.update(data=some).tests, expected)
        assert_same(res.update().tests, res.tests)

    def test_it_is_matched_by_id(self):
        species, sites = (table.rename_axis("site").reset_index() for table in (COUNTS, SITES.iloc[::-1]))  # noqa: RUF059
        assert_same(mv.permanova("species ~ a", sites, id="site", metric="braycurtis").tests, fit().tests)

    def test_a_site_that_it_lacks_is_named(self):
        species = COUNTS.iloc[1:]  # noqa: F841
        with refused(str(COUNTS.index[0])):
            mv.permanova("species ~ a", SITES)

    def test_similarities_are_no_species(self):
        alike = d.similarity  # noqa: F841
        with refused("similarity=True"):
            mv.permanova("alike ~ a", SITES)

    @pytest.mark.parametrize("options", [{"metric": "braycurtis"}, {"transform": "hellinger"}])
    def test_a_column_of_totals_is_named(self, options):
        species = COUNTS.assign(All=COUNTS.sum(axis=1))  # noqa: F841
        with pytest.warns(mv.DataWarning, match="All.* is the total"):
            mv.permanova("species ~ a", SITES, **options)

    def test_fewer_rows_that_are_renumbered_are_not_matched(self):
        species = COUNTS.reset_index(drop=True)  # noqa: F841
        with refused("species", "35 rows"):
            mv.permanova("species ~ a", SITES.iloc[5:].reset_index(drop=True))


def test_strata_as_a_series_are_matched_by_label_and_are_no_term():
    sites = SITES[["a", "block"]]
    assert_same(fit(".", sites, strata=sites["block"].iloc[::-1]).tests, fit(strata="block").tests)


def test_points_without_rows_are_not_sent_to_be_relabelled():
    with refused("leave those points out"):
        fit(sites=SITES.iloc[5:])


def test_a_p_of_exactly_five_percent_rejects():
    res = mv.permanova(". ~ species", mv.datasets.load("iris"), n=19)
    assert res.tests["pvalue"].item() == res.dispersion_test()["pvalue"].item() == 0.05
    assert "was significant" in res.report()
    assert "Dispersion also differed" in res.report()
    assert res.diagnostics().loc["dispersion: species", "flagged"]


def test_strata_that_are_a_term_are_not_called_a_failed_test():
    res = fit("block + b", strata="block")
    assert "constant within" not in res.report() + res.summary().as_text()
