"""`cor=` and `missing=` in pca and factor."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import special

import mvformula as mv
from mvformula.numerics import em
from mvformula.numerics.nearest import nearest_correlations
from tests.support import assert_close, assert_same, load

AIR = load("airquality").iloc[:, :4]
ITEMS = load("bfi").iloc[:500, :8]
ESTIMATORS = pytest.mark.parametrize(
    "options",
    [
        {"missing": "em"},
        {"missing": "pairwise"},
        {"cor": "spearman"},
        {"cor": "spearman", "missing": "pairwise"},
        {"cor": "polychoric"},
        {"cor": "polychoric", "missing": "pairwise"},
    ],
    ids=lambda options: "-".join(options.values()),
)


def noise(rng, n, p, gaps=0.0, shares=None):
    values = rng.normal(size=(n, p))
    values = values if shares is None else np.searchsorted(special.ndtri(shares), values)
    return pd.DataFrame(values).add_prefix("x").mask(rng.random((n, p)) < gaps)


def conditional_means(frame, mean, covariance):
    values = frame.to_numpy(float) - mean
    for row in values:
        gap = np.isnan(row)
        row[gap] = covariance[np.ix_(gap, ~gap)] @ np.linalg.solve(covariance[np.ix_(~gap, ~gap)], row[~gap])
    return frame.fillna(pd.DataFrame(values + mean, frame.index, frame.columns))


class TestAgainstR:
    def test_em(self):
        """lavaan 0.6-14, the saturated model under missing = "ml"."""
        res = mv.pca("~ .", AIR, missing="em", scale=False, ddof=0)
        assert res.nobs == 153
        assert_close(res.center, [41.87117302, 184.84680625, 9.95751634, 77.88235294])
        assert_close(res.covariances["Ozone"], [1044.01864306, 942.52984181, -64.63592769, 209.56350283])
        assert_close(res.covariances["Solar.R"], [942.52984181, 8090.70166121, -17.33538034, 238.07331133])

    @pytest.mark.parametrize(
        ("cor", "eigenvalues"),
        [
            ("pearson", [2.3043571037, 0.95118020986, 0.4906140988, 0.25384858764]),
            ("spearman", [2.3071958439, 1.0012899569, 0.5150795393, 0.1764346598]),
        ],
    )
    def test_pairwise(self, cor, eigenvalues):
        """cor(use = "pairwise")."""
        assert_close(mv.pca("~ .", AIR, cor=cor, missing="pairwise").eigenvalues, eigenvalues)

    def test_polychoric_factors(self):
        """factanal, on lavCor(missing = "pairwise")."""
        res = mv.factor("~ .", ITEMS, 2, cor="polychoric", missing="pairwise")
        assert_close(res.eigenvalues[:3], [2.9050757353, 1.5220999366, 0.9114986410], 1e-5)
        assert_close(res.uniqueness, [0.7929, 0.4649, 0.4324, 0.7131, 0.5193, 0.6943, 0.3100, 0.7123], 0, 2e-4)

    def test_nearest_matrix(self):
        """Matrix::nearPD(corr = TRUE)."""
        nearest = nearest_correlations(np.array([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]]))
        assert_close(nearest[0], [1, 0.7606898534, 0.1572981061])


@ESTIMATORS
class TestEveryEstimator:
    def test_frequencies_are_repeated_rows(self, options):
        data, counts = ITEMS[:120], np.arange(120) % 3
        weighted = mv.pca("~ .", data, weights=counts, **options)
        repeated = mv.pca("~ .", data.loc[data.index.repeat(counts)[::-1]], **options)
        assert weighted.nobs == repeated.nobs
        assert_same(weighted.tables, repeated.tables, atol=1e-7)
        assert_same(weighted.parallel_analysis(), repeated.parallel_analysis(), 1e-5)

    def test_the_size_of_sampling_weights_changes_nothing(self, options):
        weights = np.random.default_rng(0).lognormal(0, 0.5, 500)
        one, other = (mv.factor("~ .", ITEMS, 2, weights=each, **options) for each in (weights, weights / 7))
        assert_same(one.loadings, other.loadings, atol=1e-6)
        assert_same(one.scale, other.scale)
        assert "too small" not in one.report()

    def test_the_matrix_is_that_of_corr(self, options):
        found = mv.corr("~ .", ITEMS, options.get("cor", "pearson"), missing=options.get("missing", "drop"))
        assert_same(mv.factor("~ .", ITEMS, 2, **options).correlations, found.matrix)

    def test_normal_theory_is_withheld(self, options):
        res = mv.factor("~ .", ITEMS, 2, **options)
        for test in (res.fit_test, res.sphericity_test):
            with pytest.warns(UserWarning, match="Normal-theory tests .*do not apply"):
                assert test().isna().all(axis=None)
        assert res.glance()[["rmsea", "tli", "bic"]].isna().all(axis=None)
        assert res.glance()["rmsr"].item() < 0.1 < res.kmo().min()
        assert "do not apply" in res.report()

    def test_a_loaded_fit_is_whole(self, options, tmp_path):
        res = mv.factor("~ .", ITEMS, **options)
        res.save(tmp_path / "fit.mvf")
        loaded = mv.load(tmp_path / "fit.mvf").rotate("varimax")
        assert_same(loaded.transform(ITEMS).dropna(), res.scores)
        assert_same(loaded.parallel_analysis(), res.parallel_analysis())
        assert loaded.summary(lang="ja").as_text() == res.summary(lang="ja").as_text()

    def test_bootstrap_is_about_the_same_estimator(self, options):
        table = mv.pca("~ .", ITEMS, ncomp=1, **options).bootstrap(40)["eigenvalues"]
        assert_close(table["mean"], table["estimate"], 0.04)

    def test_what_has_no_such_correlation_is_refused(self, options):
        with pytest.raises(mv.OptionError, match=r"'C\(A1\)' asks for categories"):
            mv.pca("~ C(A1) + A2", ITEMS, **options)
        with pytest.raises(mv.FormulaError, match="A1:A2"):
            mv.pca("~ A1 * A2", ITEMS, **options)
        with pytest.raises(mv.NotApplicableError, match="ncomp='parallel'"):
            mv.pca("~ .", ITEMS, ncomp="cv", **options)
        with pytest.raises(mv.DataError, match="'k' does not vary"):
            mv.pca("~ .", ITEMS.assign(k=3), **options)
        with pytest.raises(mv.DataError, match="too large"):
            mv.pca("~ .", ITEMS * 1e200, **options)


@pytest.mark.parametrize("missing", ["em", "pairwise"])
class TestGaps:
    def test_scores_put_gaps_at_their_conditional_means(self, missing):
        rng = np.random.default_rng(1)
        data = noise(rng, 400, 9, 0.35).add(rng.normal(size=400), axis=0).dropna(how="all") * np.arange(1, 10)
        data = pd.concat([data, data[-20:] + 1], ignore_index=True)
        res = mv.pca("~ .", data, missing=missing, ncomp=2)
        filled = conditional_means(data, res.center.to_numpy(), res.covariances.to_numpy())
        assert_same(res.scores, (filled - res.center) / res.scale @ res.score_coef)
        assert_same(res.row_diagnostics(data), res.row_diagnostics(filled))

    def test_a_row_needs_one_variable_of_the_fit(self, missing):
        data = AIR.reindex(range(156)).assign(day=np.arange(156))
        res = mv.pca("~ . - day", data, missing=missing, supplementary="day", ncomp=1)
        assert res.nobs == 153
        assert np.flatnonzero(res.transform(data).isna()).tolist() == [153, 154, 155]
        assert_close(res.supplementary.variables, res.scores["PC1"].corr(data["day"]))

    def test_complete_rows_give_the_plain_fit_and_its_tests(self, missing):
        res, plain = mv.factor("~ .", AIR.dropna(), 1, missing=missing), mv.factor("~ .", AIR.dropna(), 1)
        assert_same(res.tables, plain.tables)
        assert res.transform(AIR).notna().all(axis=None)

    @pytest.mark.parametrize("weights", [None, "w"])
    def test_dask(self, missing, weights):
        data = AIR.reindex(range(-3, 153)).assign(w=np.arange(156) % 4 + 0.5)
        fits = [
            mv.pca("~ . - w", each, missing=missing, weights=weights, ncomp="parallel")
            for each in (dd.from_pandas(data, npartitions=3), data)
        ]
        assert_same(fits[0].tables, fits[1].tables)
        assert_same(fits[0].scores.compute(), fits[1].scores)

    def test_an_unknown_pair_is_named(self, missing):
        data = noise(np.random.default_rng(0), 40, 3)
        apart = data.assign(x1=data.x1[:20], x2=data.x2[20:])
        with pytest.raises(mv.DataError, match="No row has both 'x1' and 'x2'"):
            mv.pca("~ .", apart, missing=missing)
        filtered = data.assign(x1=np.arange(40) % 2, x2=data.x2[::2])
        with pytest.raises(mv.DataError, match="One of 'x1' and 'x2' does not vary"):
            mv.pca("~ .", filtered, missing=missing)
        with pytest.raises(mv.DataError, match="'x2' has no value"):
            mv.pca("~ .", data.assign(x2=np.nan), missing=missing)

    def test_a_constant_adds_nothing_to_covariances(self, missing):
        res, plain = (mv.pca("~ .", each, missing=missing, scale=False) for each in (AIR.assign(k=2.0), AIR))
        assert_same(res.scores, plain.scores)

    def test_estimator(self, missing):
        scores = mv.as_estimator("pca", missing=missing, ncomp=2).fit_transform(AIR)
        assert_close(scores, mv.pca("~ .", AIR, missing=missing, ncomp=2).scores)


class TestEM:
    def test_a_monotone_pattern_has_a_closed_form(self):
        """With gaps in one column, its moments follow from its regression on the others (Anderson, 1957)."""
        data = noise(np.random.default_rng(2), 3000, 2).cumsum(axis=1)
        data["x1"] = data["x1"].where(data["x0"] > 1.5)
        slope, intercept = np.polyfit(*data.dropna().to_numpy().T, 1)
        res = mv.pca("~ .", data, missing="em", scale=False)
        assert_close(res.center["x1"], intercept + slope * data["x0"].mean(), 0, 1e-6)
        assert_close(res.covariances.loc["x0", "x1"], slope * data["x0"].var(), 1e-6)
        assert not res.diagnostics().loc["em_converged", "flagged"]

    def test_failure_to_converge_is_stated(self, monkeypatch):
        monkeypatch.setattr(em, "_FINE", (1e-10, 2))
        res = mv.pca("~ .", AIR, missing="em")
        assert "did NOT converge in 2 iterations" in res.summary().as_text()
        assert "did not converge" in res.report()
        assert res.diagnostics().loc["em_converged", "flagged"]

    def test_a_total_is_redundant(self):
        data = AIR.assign(total=AIR["Ozone"] + AIR["Wind"])
        assert mv.pca("~ .", data, missing="em").ncomp == 4
        with pytest.raises(mv.DataError, match="'Ozone', 'Wind', 'total' follows from the others"):
            mv.factor("~ .", data, 1, missing="em")

    def test_too_few_rows_have_no_estimate(self):
        with pytest.raises(mv.DataError, match="EM has no estimate"):
            mv.pca("~ .", noise(np.random.default_rng(0), 30, 15, 0.3), missing="em")
        with pytest.raises(mv.DataError, match="Too few rows"):
            mv.pca("~ .", noise(np.random.default_rng(0), 12, 15, 0.05), missing="em")


class TestRepair:
    DATA = noise(np.random.default_rng(4), 40, 12, 0.4).add(np.random.default_rng(5).normal(size=40), axis=0)

    def test_the_nearest_matrix_is_analysed_and_the_change_stated(self):
        res, raw = mv.factor("~ .", self.DATA, 1, missing="pairwise"), self.DATA.corr()
        assert np.linalg.eigvalsh(raw)[0] < -0.1
        assert_close(res.correlations, nearest_correlations(raw.to_numpy()), 0, 1e-9)
        change = (res.correlations - raw).abs().max(axis=None)
        assert f"largest change in r: {change:.2g}" in res.summary().as_text()
        assert_close(res.diagnostics().loc["repair", "value"], change)

    def test_scores_stay_in_range(self):
        res = mv.factor("~ .", self.DATA, 1, missing="pairwise")
        assert res.scores.abs().max(axis=None) < 3.5
        assert res.scores["F1"].corr(self.DATA.mean(axis=1)) > 0.9


class TestOrdinal:
    def test_scores_weight_the_standardised_answers(self):
        data = ITEMS.dropna()
        res = mv.pca("~ .", data, cor="polychoric", ncomp=2)
        assert_same(res.scores, (data - data.mean()) / data.std() @ res.score_coef)
        assert res.row_diagnostics()["t2_limit"].isna().all()
        assert res.plot("outliers").get_title() == ""

    def test_continuous_variables_are_named(self):
        res = mv.pca("~ .", ITEMS.assign(recommend=np.arange(500) % 11), cor="polychoric")
        assert "recommend (polyserial" in res.summary().as_text()

    def test_options_that_do_not_go_together(self):
        with pytest.raises(mv.OptionError, match="missing='pairwise'"):
            mv.factor("~ .", ITEMS, cor="polychoric", missing="em")
        with pytest.raises(mv.OptionError, match="correlations only"):
            mv.pca("~ .", ITEMS, cor="spearman", scale=False)
        with pytest.raises(mv.NotApplicableError, match="needs the rows"):
            mv.pca("~ .", mv.from_cov(ITEMS.corr(), 500), cor="polychoric")


@pytest.mark.parametrize(
    ("n", "gaps", "shares", "options"),
    [
        (200, 0, [0.9], {"cor": "polychoric"}),
        (800, 0.1, [0.2, 0.7], {"cor": "polychoric", "missing": "pairwise"}),
        (100, 0.3, None, {"missing": "pairwise"}),
        (70, 0.2, None, {"missing": "em"}),
    ],
)
def test_parallel_analysis_follows_the_estimator(n, gaps, shares, options):
    rng = np.random.default_rng(0)
    fits = [mv.pca("~ .", noise(rng, n, 8, gaps, shares), **options) for _ in range(250)]
    threshold = fits[0].parallel_analysis()["threshold"].iloc[0]
    assert_close(threshold, np.quantile([res.eigenvalues.iloc[0] for res in fits], 0.95), 0.05)
    assert threshold > 1.05 * mv.pca("~ .", noise(rng, n, 8)).parallel_analysis()["threshold"].iloc[0]


class TestListwiseLoss:
    def test_the_summary_says_what_could_be_kept(self):
        data = AIR.reindex(range(160))
        assert 'missing="em" would keep 153 rows' in mv.pca("~ .", data).summary().as_text()
        assert 'missing="pairwise" would keep 153' in mv.factor("~ .", data, 1, cor="spearman").summary().as_text()
        assert "would keep 151 rows" in mv.pca("~ log(Ozone) + Solar.R", data).summary().as_text()

    @pytest.mark.parametrize("data", [ITEMS, AIR.dropna().reindex(range(153))])
    def test_but_not_of_a_small_loss_or_of_blank_rows(self, data):
        assert "would keep" not in mv.pca("~ .", data).summary().as_text()
