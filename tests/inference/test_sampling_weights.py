"""Sampling weights against R, and the identities that the corrected tests keep."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mvformula as mv
from tests.contract.analyses import people
from tests.support import assert_close, assert_same, load, refused

WEIGHTS = np.random.default_rng(5).lognormal(0, 0.6, 72)
TEST = ["statistic", "df_num", "df_denom", "pvalue"]


@pytest.fixture
def data():
    return people().assign(w=WEIGHTS * np.where(people()["group"] == "one", 3, 1))


def covariance(rows, columns):
    """NumPy's `aweights` divide as R's `cov.wt` does."""
    return np.cov(rows[columns].T, aweights=rows["w"])


class TestKind:
    @pytest.mark.parametrize(
        ("weights", "kind"),
        [
            (np.arange(72) % 3, "frequency"),
            ((np.arange(72) % 3 + 1) * 0.1 * 30 / 3, "frequency"),
            (np.arange(72) % 2 == 0, "frequency"),
            (np.append(np.ones(71), 1.5), "sampling"),
            (np.full(72, 1e-20), "sampling"),
        ],
    )
    def test_whole_weights_are_frequencies(self, data, weights, kind):
        assert mv.pca("~ x1 + x2", data, weights=weights).weight_type == kind

    def test_no_formula_changes_it(self, data):
        data = data.assign(w=np.append(1.5, np.arange(71) % 3 + 1), x3=data["x3"].mask(np.arange(72) == 0))
        assert mv.pca("~ x1 + x3", data, weights="w").weight_type == "sampling"

    def test_large_whole_weights_are_queried(self, data):
        with pytest.warns(mv.DataWarning, match="weight_type='sampling'.*weight_type='frequency'"):
            assert mv.pca("~ x1 + x2", data, weights=np.full(72, 11)).nobs == 792
        assert mv.pca("~ x1 + x2", data, weights=np.full(72, 10)).nobs == 720

    def test_an_update_keeps_sampling_weights(self, data):
        data = data.assign(w=np.resize([0.5, 2, 4], 72))
        assert mv.pca("~ x1 + x2", data, weights="w").update(data=data.query("w > 1")).nobs == 48

    def test_a_kind_needs_weights(self, data):
        with refused("Pass weights=", error=mv.OptionError):
            mv.pca("~ x1 + x2", data, weight_type="sampling")
        with refused("'frequency'", "'sampling'", error=mv.OptionError):
            mv.pca("~ x1 + x2", data, weights="w", weight_type="survey")


class TestEstimates:
    def test_components_are_those_of_cov_wt(self):
        # R 4.2: eigen(cov.wt(USArrests, 0.4 + 0:49 %% 7 / 5)$cov)$values
        res = mv.pca("~ . - state", load("usarrests").reset_index(), weights=0.4 + np.arange(50) % 7 / 5, scale=False)
        assert_close(res.eigenvalues, [7044.02217193603, 216.670503970654, 43.489328049946, 5.560839088477])

    def test_each_group_has_its_own_divisor(self, data):
        found, columns = mv.qda("group ~ x1 + x2", data, weights="w").covariances, ["x1", "x2"]
        groups = dict(list(data.groupby("group")))
        assert_close(found, np.vstack([covariance(rows, columns) for rows in groups.values()]))
        divisors = [rows["w"].sum() - (rows["w"] ** 2).sum() / rows["w"].sum() for rows in groups.values()]
        pooled = np.average([covariance(rows, columns) for rows in groups.values()], 0, divisors)
        coef = mv.lda("group ~ x1 + x2", data, weights="w").coef.to_numpy()
        assert_close(coef.T @ pooled @ coef, np.eye(2), atol=1e-12)

    def test_scale_learns_the_same_variance(self, data):
        res = mv.pca("~ scale(x1) + x2", data.assign(w=data["w"] * 900), weights="w", scale=False)
        assert_close(res.eigenvalues.sum(), 1 + covariance(data, "x2"))

    def test_sizes_are_respondents_and_shares_are_weighted(self, data):
        res = mv.quant2("group ~ region", data, weights="w", priors="proportional")
        shares = data.groupby("group")["w"].sum() / data["w"].sum()
        assert_close(res.counts, [24, 24, 24])
        assert_close([res.shares, res.priors], [shares, shares])
        assert_close(res.category_counts, data["region"].value_counts().sort_index())
        assert_close(res.category_shares, data.groupby("region")["w"].sum() / data["w"].sum())
        predicted = pd.Categorical(res.predict(), res.counts.index)
        assert_close(res.confusion_counts, pd.crosstab(data["group"], predicted, dropna=False))
        assert_close(res.confusion.sum(axis=1), shares * 72)
        assert_close(res.hit_rate, np.average(res.predict() == data["group"], weights=data["w"]))

    def test_ticks_are_counted_and_weighted(self, data):
        ticks = (data[["x1", "x2", "x3"]] > 0).assign(never=False) * 1
        res = mv.quant3("~ .", ticks, binary=True, weights=data["w"])
        assert_close(res.category_counts, ticks.sum()[:3])
        assert_close(res.category_shares, np.average(ticks, 0, data["w"])[:3])

    def test_other_rows_keep_their_weights(self, data):
        res, new = mv.lda("group ~ x1", data[:40], weights="w"), data[40:].assign(w=data["w"] * 1000)
        held = res.cross_validate(holdout=new)
        assert_close(held.hit_rate, np.average(res.predict(new) == new["group"], weights=new["w"]))
        assert held.confusion_counts.to_numpy().sum() == 32
        assert res.cross_validate(holdout=new.drop(columns="w")).scheme == "hold-out rows, unweighted"


class TestAgainstSvyglm:
    """R 4.2, survey 4.1: svyglm(log(salary) ~ sex + discipline + yrs.since.phd, svydesign(~1, weights = ~w))."""

    def fit(self, weighted):
        data = load("professor_salaries")
        weights = 0.4 + np.arange(len(data)) % 7 / 5 + 2 * (data["sex"] == "Female")
        return mv.manova(
            "log(salary) ~ sex + discipline + `yrs.since.phd`", data, weights=weights if weighted else None
        )

    def test_coefficients_are_equal(self):
        assert_close(self.fit(True).params, [11.23306209788585, 0.0542436896969, 0.1683186410941, 0.01020317315217])

    def test_design_effects_agree(self):
        # Its errors are sandwiches, with or without weights, so it is what the weights do to them that can agree.
        weighted = [0.0351638375385, 0.03116381373168, 0.02390947366404, 0.00115245261948]
        plain = [0.035401639393744, 0.031003432517666, 0.02252924875819, 0.001075519216191]
        assert_close(self.fit(True).bse / self.fit(False).bse, np.divide(weighted, plain), rtol=0.07)


class TestIdentities:
    def test_one_hypothesis_has_one_test(self, data):
        fits = [
            mv.lda("group ~ x1 + x2 + y1", data, weights="w"),
            mv.cancorr("x1 + x2 + y1 ~ group", data, weights="w"),
            mv.cancorr("group ~ x1 + x2 + y1", data, weights="w"),
        ]
        manova = mv.manova("x1 + x2 + y1 ~ group", data, weights="w")
        for fit in fits:
            assert_same(fit.mv_test(), manova.mv_test().loc["group"].rename_axis(None))
        for fit in fits[:2]:
            assert_close(fit.dimension_test(), manova.canonical().dimension_test())
        assert_close(fits[0].univariate_tests()[TEST], manova.univariate_tests()[TEST])
        assert_close(fits[0].pairwise_distances(), manova.pairwise().iloc[:, :5])

    def test_a_step_is_a_term(self, data):
        small, big = (mv.lda(f"group ~ x1{more}", data, weights="w") for more in ("", " + region"))
        term = big.term_tests().loc["region", TEST]
        steps = big.update(stepwise=True, force="x1", f_enter=1e-9, f_remove=0).step_details
        for found in (mv.anova(small, big).iloc[0], steps.loc[1, "region"], steps.loc[2, "region"]):
            assert_close(found[TEST], term)

    def test_a_coefficient_between_two_groups_is_a_term(self, data):
        res = mv.lda("pair ~ x1 + x2 + y1", data, weights="w")
        assert_close(res.pairwise_function()["pvalue"][:3], res.term_tests()["pvalue"])

    def test_all_components_are_least_squares(self, data):
        pcr, ols = (fit("y1 ~ x1 + x2", data, weights="w") for fit in (mv.pcr, mv.manova))
        assert_close(pcr.tests[TEST], ols.glance()[TEST])

    def test_a_difference_of_means_is_a_coefficient(self, data):
        res = mv.manova("y1 ~ pair + x1", data, weights="w")
        assert_close(res.pairwise("pair", "y1")["pvalue"], res.pvalues["pair[T.yes]"])
        centred = res.update(". ~ pair + center(x1)")
        assert_close(res.marginal_means("pair").iloc[0, :2], [centred.params.iloc[0], centred.bse.iloc[0]])

    def test_many_rows_give_what_few_do(self, data):
        # Long tables take cross-products, block by block; short ones take a root.
        many = pd.concat([data] * 1000, ignore_index=True)
        one, other = (
            mv.manova("y1 + y2 ~ x1 + x2", rows, weights="w").solution.moments.squared for rows in (data, many)
        )
        assert_close(other.mean, one.mean)
        assert_close(other.root.T @ other.root, 1000 * one.root.T @ one.root)

    @given(factor=st.floats(1e-3, 1e3), offset=st.floats(-1e4, 1e4), order=st.permutations(["one", "three", "two"]))
    def test_units_and_the_reference_level_change_nothing(self, factor, offset, order):
        data = people().assign(w=WEIGHTS)
        other = data.assign(x1=data["x1"] * factor + offset, group=pd.Categorical(data["group"], order))
        fits = [mv.lda("group ~ x1 + x2 + region", rows, weights="w") for rows in (data, other)]
        for method in ("mv_test", "dimension_test", "term_tests", "box_m"):
            assert_same(*(getattr(fit, method)() for fit in fits), rtol=1e-6)


class TestOneHeavyRow:
    def test_in_a_level_of_its_own_it_costs_a_slope_nothing(self, data):
        first = np.arange(72) == 0
        data = data.assign(alone=first, w=np.where(first, 30, 1 + WEIGHTS / 100))
        res, rest = mv.manova("y1 ~ alone + x1", data, weights="w"), mv.manova("y1 ~ x1", data[1:])
        assert_close(res.conf_int().loc["x1"], rest.conf_int().loc["x1"], rtol=0.02)

    def test_it_is_flagged_and_leaves_no_test(self, data):
        assert "largest_weight" not in mv.lda("group ~ x1 + x2", data, weights=WEIGHTS).diagnostics().index
        res = mv.lda("group ~ x1 + x2", data, weights=np.append(1e4, WEIGHTS[1:]))
        assert res.diagnostics().at["largest_weight", "flagged"]
        assert "One row has 99" in res.summary().as_text()
        assert pd.concat([res.mv_test(), res.dimension_test()])["pvalue"].isna().all()
        assert "significant" not in res.report()


class TestWithoutATest:
    def test_too_few_effective_rows(self):
        data = pd.DataFrame(np.random.default_rng(0).normal(size=(13, 12))).add_prefix("v")
        res = mv.cancorr("v0 + v1 + v2 + v3 + v4 + v5 ~ .", data, weights=WEIGHTS[:13])
        assert res.mv_test()["pvalue"].isna()["wilks"]
        assert "effective n is too small" in res.summary().as_text()
        assert "too small" in res.report()
        assert "significant" not in res.report()

    @pytest.mark.parametrize(
        ("function", "formula", "options"),
        [(mv.lda, "g ~ .", {"shrinkage": 0.5}), (mv.pcr, "v0 ~ . - g", {"ncomp": 2})],
    )
    def test_a_wide_fit_keeps_no_second_moments(self, function, formula, options, tmp_path):
        # The generalised eigenvectors of the two sets would be the rows themselves.
        data = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30))).add_prefix("v").assign(g=np.arange(20) % 2)
        res = function(formula, data, weights=WEIGHTS[:20], **options)
        res.save(tmp_path / "fit")
        document = np.load(tmp_path / "fit")["fit.json"].decode()
        assert document.count('"squared": null') == document.count('"squared":')
        assert "too small" in res.summary().as_text()


def test_noise_is_validated_at_chance():
    generator, rates = np.random.default_rng(0), []
    for _ in range(30):
        data = pd.DataFrame(generator.normal(size=(60, 20))).add_prefix("x").assign(g=np.arange(60) % 2)
        res = mv.lda("g ~ .", data, weights=generator.uniform(50, 150, 60))
        rates.append([res.cross_validate().hit_rate, res.cross_validate(10).hit_rate])
    assert_close(np.mean(rates, axis=0), [0.5, 0.5], atol=0.04)
