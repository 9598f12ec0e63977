"""Redundancy analysis. The numbers are those of vegan 2.6-4: `rda`, `RsquareAdj`, `vif.cca`, `scores` and `anova`."""

import itertools

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.support import assert_close, assert_close_up_to_sign, assert_same, load, refused, repeated, residuals

DUNE = load("dune").add_prefix("sp_").join(load("dune_env"))
SPECIES = DUNE.filter(like="sp_")
TRANSFORMS = ["hellinger", "total", "wisconsin", "chi", "log1p", "sqrt", "presence"]


def dune(right="Management + A1", data=DUNE, **options):
    return mv.rda(f"cols('sp_*') ~ {right}", data, **{"transform": "hellinger"} | options)


def all_tests(res):
    return pd.concat([res.tests, res.term_tests(), res.axis_tests()])


def pseudo_f(y, given, tested):
    reduced, full = (np.sum(residuals(y, *columns) ** 2) for columns in (given, given + tested))
    return (reduced - full) / len(tested) / full * (len(y) - 1 - len(given + tested))


class TestAsVegan:
    def test_plain(self):
        res = dune()
        assert_close(res.eigenvalues, [0.097365907682, 0.073110743117, 0.026663299913, 0.017233800656])
        assert_close([res.rsquared, res.rsquared_adj], [0.38563240461, 0.22180104583])
        assert_close(res.residual_eigenvalues[:2], [0.098502149770, 0.055961495915])
        assert_close(res.vif, [2.0350672335, 2.5086920031, 2.2073455089, 1.2346968564])
        assert_close_up_to_sign(
            res.loadings.iloc[:2, :2], [[0.10393012632, 0.19451211868], [-0.14654916628, -0.48999859233]]
        )
        assert_close(res.scores.var(), res.eigenvalues)

    def test_partial(self):
        res = dune("Management", partial="A1")
        assert_close(res.partition["variance"][:3], [0.072151222637, 0.142222528731, 0.341528057732])
        assert_close([res.rsquared, res.rsquared_adj], [0.25584109712, 0.14035466571])
        assert_close(res.arrows["RDA1"], [0.23971826506, -0.86906203182, 0.70149628119])
        assert_close(res.site_scores["RDA1"][:3], [0.25304745056, 0.21131392944, 0.38644929158])
        assert_close(res.centroids["RDA1"], [-0.051096786002, 0.117808686543, -0.376664534209, 0.304039021758])
        assert_close(res.axis_tests()["statistic"], [3.72196587609, 1.71113126671, 0.81335284182])

    def test_tests(self):
        res = dune(n=4999)
        tests = all_tests(res)
        statistics = [
            2.3538375528,
            2.0821499949,
            2.0941715334,
            4.27633566894,
            3.21104261254,
            1.17105897931,
            0.75691295047,
        ]
        assert_close(tests["statistic"], statistics)
        # vegan's are from 1,999 shuffles; the bound is three standard errors of the difference.
        theirs = np.array([0.001, 0.0065, 0.0335, 0.0085, 0.04, 0.6085, 0.6955])
        assert (np.abs(tests["pvalue"] - theirs) < 3 * np.sqrt(theirs * (1 - theirs) * (1 / 2000 + 1 / 5000))).all()
        assert_close(res.term_tests(1)["statistic"], [2.4403928926, 2.0941715334])

    def test_nested_fits(self):
        steps = mv.anova(dune("A1"), dune())
        assert_close(steps.iloc[0], dune().term_tests().loc["Management"])
        assert "pseudo-F(3, 15) = 2.08" in steps.report()
        assert "999 permutations" in steps.summary().as_text()


class TestShuffles:
    Y = np.random.default_rng(0).normal(size=(6, 3))
    SMALL = pd.DataFrame(Y).add_prefix("y").assign(x=[0, 1, 5, 2, 9, 4], z=[3, 1, 4, 1, 5, 9], block=list("aaabbb"))

    @pytest.mark.parametrize("strata", [None, "block"])
    def test_equal_refits_of_every_order(self, strata):
        x, z, block = self.SMALL["x"], self.SMALL["z"], self.SMALL["block"] == "a"
        moving = residuals(self.Y, z, *[block * 1.0] * bool(strata))
        orders = [list(each) for each in itertools.permutations(range(6)) if not strata or max(each[:3]) < 3]
        found = np.array([pseudo_f(self.Y - moving + moving[order], [z], [x]) for order in orders])
        res = mv.rda("y0 + y1 + y2 ~ x", self.SMALL, partial="z", strata=strata)
        assert_close(res.tests[["statistic", "pvalue"]], [found[0], np.mean(found >= found[0] - 1e-9)])
        assert f"all {len(orders)} distinct" in res.report()

    def test_two_groups_of_three_cannot_reach_significance(self):
        res = mv.rda("I(y0 + 50 * (z > 2 * x - 1)) + y1 ~ block", self.SMALL)
        assert res.tests.loc["model", "pvalue"] >= 0.1
        assert "all 20 distinct" in res.summary().as_text()

    def test_what_is_constant_within_strata_is_not_called_insignificant(self):
        res = dune(strata="Management")
        assert res.term_tests().loc["Management", "pvalue"] == 1
        assert "Management could not be tested" in res.report()
        assert "could not be tested" in dune("Management", strata="Management").report()

    def test_strata_in_any_form(self, tmp_path):
        wanted = all_tests(dune(strata="Use"))
        for given in (DUNE["Use"][::-1], list(DUNE["Use"])):
            res = dune(strata=given)
            assert_same(all_tests(res), wanted)
            assert_same(res.update().tests, res.tests)
        res.save(tmp_path / "fit")
        assert_same(all_tests(mv.load(tmp_path / "fit")), wanted)
        assert "Use" not in dune(".", DUNE.drop(columns="Management"), strata="Use").term_tests().index

    def test_bad_strata(self):
        with refused("strata", "'Use'", error=mv.OptionError):
            dune(strata="Uze")
        with refused("3", "no stratum", error=mv.DataError):
            dune(data=DUNE.assign(Use=DUNE["Use"].mask(DUNE.index == 3)), strata="Use")

    def test_ties_do_not_let_row_order_in(self):
        data = (SPECIES.iloc[:, :4] > 0).astype(int).join(DUNE[["Management", "Use"]])
        fits = [dune("Management", rows, transform=None, strata="Use") for rows in (data, data[::-1])]
        assert_same(*map(all_tests, fits))

    def test_a_large_table_waits_to_be_asked(self):
        data = pd.DataFrame(np.random.default_rng(0).normal(size=(20_001, 3)), columns=["a", "b", "x"])
        res = mv.rda("a + b ~ x", data)
        assert np.isnan(res.tests.loc["model", "pvalue"])
        assert "permutation_test()" in res.tests.attrs["note"]
        assert "20,000" in res.summary().as_text()
        with pytest.warns(UserWarning, match="on request"):
            res.term_tests()
        assert res.permutation_test(19)["pvalue"].item() == res.term_tests(n=19)["pvalue"].item() > 0


class TestAwkwardTables:
    @pytest.mark.parametrize("options", [{"scale": True}, {"transform": "chi"}, {"transform": "wisconsin"}])
    def test_absent_species_are_harmless(self, options):
        res, plain = dune(data=DUNE.assign(sp_none=0), **options), dune(**options)
        assert_same(all_tests(res), all_tests(plain))
        assert_same(res.loadings, plain.loadings.reindex(res.loadings.index, fill_value=0))
        assert_close(res.cross_validate(5).rsquared, plain.cross_validate(5).rsquared)
        assert "sp_none" in res.summary(tables="partition").as_text()

    def test_a_redundant_predictor_is_set_aside(self):
        res = dune("Management + A1 + twice", DUNE.assign(twice=2 * DUNE["A1"]))
        assert_same(res.eigenvalues, dune().eigenvalues)
        assert res.term_tests()["pvalue"].isna().tolist() == [False, True, True]
        assert "twice" in res.report()

    def test_a_main_effect_is_tested_without_its_interaction(self):
        terms, main = dune("A1 * Use").term_tests(), dune("A1 + Use").term_tests()
        assert_same(terms["variance"][:2], main["variance"])

    def test_saturated(self):
        res = dune("A1 + Moisture + Manure", DUNE.iloc[[0, 1, 4, 13]])
        assert_close(res.rsquared, 1)
        assert np.isnan([res.rsquared_adj, *res.tests.loc["model", ["statistic", "pvalue"]]]).all()
        assert "saturated" in res.report()
        assert res.diagnostics().loc["rows_per_predictor", "flagged"]
        assert res.plot().has_data()

    def test_refusals(self):
        empty = DUNE.assign(**SPECIES.mul(DUNE.index != 7, axis=0))
        with refused("7", "all zeros", error=mv.DataError):
            dune(data=empty)
        with refused("7", "all zeros", error=mv.DataError):
            dune().transform(empty, side="y")
        with refused("transforms differ", error=mv.DataError):
            mv.anova(dune("A1", transform=None), dune())
        with refused("transforms differ", error=mv.DataError):
            mv.compare(dune(transform=None), dune(), folds=5)
        with refused("Use", "categories", error=mv.DataError):
            mv.rda("Use + A1 ~ Manure", DUNE)

    def test_raw_counts_are_flagged(self):
        checks = dune(data=DUNE.assign(sp_Poaprat=DUNE["sp_Poaprat"] * 50), transform=None).diagnostics()
        assert checks.loc[["zeros", "largest_response"], "flagged"].all()


@pytest.mark.parametrize("transform", TRANSFORMS)
class TestTransforms:
    def test_the_variance_is_that_of_the_distances(self, transform):
        squares = np.square(mv.distance("~ .", SPECIES, transform=transform).condensed).sum()
        assert_close(dune(transform=transform).partition.loc["total", "variance"], squares / (20 * 19))

    def test_new_rows_and_frequencies(self, transform):
        weights = np.arange(20) % 3 + 1
        res = dune("Management", transform=transform, partial="A1", weights=weights, n=99)
        assert_same(res.transform(DUNE[5:7], side="y"), res.site_scores[5:7])
        written = dune("Management", repeated(DUNE, weights), transform=transform, partial="A1", n=99)
        assert_same(res.tables, written.tables)


@pytest.mark.parametrize("transform", ["wisconsin", "chi"])
def test_dask_gives_the_estimates(transform):
    data, options = DUNE.assign(w=np.linspace(0.5, 2, 20)), {"transform": transform, "weights": "w"}
    res, plain = dune(data=dd.from_pandas(data, npartitions=3), **options), dune(data=data, **options)
    assert_same(
        (res.loadings, res.centroids, res.site_scores.compute()), (plain.loadings, plain.centroids, plain.site_scores)
    )
    assert_close(
        [res.rsquared_adj, res.tests["statistic"].item()], [plain.rsquared_adj, plain.tests["statistic"].item()]
    )
    assert "in memory" in res.summary().as_text()
    assert res.plot().has_data()


def test_a_covariance_matrix_gives_the_estimates():
    numbers = DUNE.select_dtypes("number").iloc[:, -8:]
    res = dune("A1 + Manure", mv.from_cov(numbers.cov(), 20), transform=None)
    assert_same(res.eigenvalues, dune("A1 + Manure", numbers, transform=None).eigenvalues)
    assert "in memory" in res.summary().as_text()
    with refused("rows", error=mv.NotApplicableError):
        dune("A1", mv.from_cov(numbers.cov(), 20))


def test_held_out_rsquared_is_of_the_total_variance():
    res, y = dune("A1"), np.sqrt(SPECIES.div(SPECIES.sum(axis=1), axis=0))
    held = res.cross_validate("loo")
    assert_close(res.predict() + res.resid, y, atol=1e-12)
    assert_close(held.rsquared, 1 - ((y - held.predicted) ** 2).sum().sum() / (19 * y.var().sum()))


class TestTriplot:
    def test_scalings_place_the_sites(self):
        res = dune()
        for scaling, unit in ((1, 1), (2, np.sqrt(res.eigenvalues))):
            assert_close(res.plot(scaling=scaling).collections[0].get_offsets(), (res.site_scores / unit).iloc[:, :2])

    def test_species_are_limited_or_chosen(self):
        def named(**options):
            return [text.get_text() for text in dune().plot(**options).texts if text.get_text().startswith("sp_")]

        assert len(named(species=4, groups="Use")) == 4
        assert named(species=["sp_Poaprat"], sites="fitted") == ["sp_Poaprat"]
        with refused("sp_unknown", error=mv.OptionError):
            named(species="sp_unknown")

    def test_a_lone_axis_is_drawn_against_the_residuals(self):
        assert dune("A1").plot().get_ylabel().startswith("PC1")


def test_a_formula_without_spaces_is_wrapped():
    text = str(mv.rda("+".join(SPECIES) + "~A1", DUNE).summary())
    assert max(map(len, text.splitlines())) <= 120
    assert "+".join(SPECIES) in "".join(text.split())


def test_condition_points_to_partial():
    with pytest.raises(mv.FormulaError, match="partial="):
        dune("Management + Condition(A1)")


@pytest.mark.parametrize("right", ["Management + A1", "C(Management, Treatment('SF')) + I(A1 + 1000)"])
def test_collinearity_is_judged_by_term(right):
    assert_close(dune(right).diagnostics().loc["collinearity", "value"], 1.2346968564)


def test_an_uncentred_interaction_is_not_collinearity():
    near, far = (dune("Management * A1", DUNE.assign(A1=DUNE["A1"] + shift)) for shift in (0, 1000))
    assert_close(far.diagnostics().loc["collinearity", "value"], near.diagnostics().loc["collinearity", "value"])
    assert far.vif.max() > 10
    assert "collinear" not in far.report()
    assert "collinear" in dune("A1 + I(A1 ** 1.1)").report()


def test_a_seed_alone_is_used():
    res = dune(n=199)
    assert_same(res.term_tests(seed=1), dune(n=199, seed=1).term_tests())
    assert_same(res.axis_tests(seed=1), dune(n=199, seed=1).axis_tests())
    assert not res.axis_tests(seed=1).equals(res.axis_tests())


def test_the_report_with_few_permutations():
    assert "The model was significant, pseudo-F(4, 15) = 2.35, p = .050." in dune(n=19).report()
    assert "cannot fall below 0.100" in dune(n=9).report()


@pytest.mark.parametrize("strata", [["Use", "Manure"], DUNE[["Use", "Manure"]]])
def test_strata_are_one_column(strata):
    with pytest.raises(mv.OptionError, match="one column"):
        dune(strata=strata)


def test_a_column_of_totals_is_named():
    with pytest.warns(mv.errors.DataWarning, match="'sp_all' is the total"):
        dune(data=DUNE.assign(sp_all=SPECIES.sum(axis=1)))
