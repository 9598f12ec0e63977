"""Polychoric and polyserial correlations, and those from EM, against lavaan and against their definitions."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats

import mvformula as mv
from mvformula.analyses.corr import inference
from mvformula.numerics.polychoric_likelihood import variance
from tests.support import assert_close, assert_same, load, refused, repeated

BFI = load("bfi")[["A1", "A2", "A3", "age"]].head(400)
AIR = load("airquality").iloc[:, :4]


def polychoric(data, **options):
    return mv.corr("~ .", data, "polychoric", **options)


def of_table(table, **options):
    cells = pd.DataFrame(np.argwhere(table), columns=["a", "b"])
    return polychoric(cells, weights=np.array(table)[np.nonzero(table)], weight_type="frequency", **options)


def test_pairwise_estimates_and_thresholds_match_lavaan():
    # lavaan 0.6-14: lavCor(missing = "pairwise").
    res = polychoric(BFI, missing="pairwise")
    wanted = [-0.45827431382, -0.27670301697, -0.26387485453, 0.52031288230, 0.03179738729, -0.02478764920]
    assert_close(res.pairs["estimate"], wanted, atol=1e-6)
    assert_close(res.thresholds["A1"], [-0.3873562846, 0.3873562846, 0.7769539670, 1.3694640293, 2.1063279002])
    assert res.kinds["A1"].tolist() == ["polychoric", "polychoric", "polyserial"]


def test_sampling_weights_match_lavaan_at_any_scale():
    # lavaan 0.6-14: the sample statistics of sem(sampling.weights =).
    data = BFI.dropna()
    weights = 0.4 + np.arange(len(data)) % 7 / 5
    res = polychoric(data, weights=weights)
    wanted = [-0.42639146983, -0.24784639985, -0.26251795699, 0.49966561737, 0.05134461708, -0.05096472362]
    assert_close(res.pairs["estimate"], wanted, atol=1e-6)
    assert_same(polychoric(data, weights=1234.5 * weights).pairs, res.pairs)


def log_likelihood(table, rho):
    """Integrate each cell that has cases, along the rows' variable."""
    table, spread = np.array(table), np.sqrt(1 - rho * rho)
    h, k = (np.r_[-12, special.ndtri(m.cumsum()[:-1] / m.sum()), 12] for m in (table.sum(1), table.sum(0)))

    def density(x, j):
        low, high = (k[j : j + 2] - rho * x) / spread
        return np.exp(-x * x / 2) * (special.ndtr(min(high, -low)) - special.ndtr(min(low, -high)))

    cells = [(table[i, j], integrate.quad(density, *h[i : i + 2], (j,), epsabs=0)[0]) for i, j in np.argwhere(table)]
    return sum(count * np.log(chance) for count, chance in cells)


@pytest.mark.parametrize(
    "table",
    [
        [[20, 9, 2], [11, 30, 14]],
        [[0, 3, 40], [2, 50, 6], [33, 4, 0]],
        [[300, 20, 0, 1], [25, 500, 30, 0], [0, 30, 450, 15], [0, 0, 20, 200]],
    ],
    ids=["mild", "negative", "a stray answer"],
)
def test_the_estimate_and_its_test_are_those_of_the_likelihood(table):
    best = optimize.minimize_scalar(lambda r: -log_likelihood(table, r), bounds=(-0.99, 0.99), options={"xatol": 1e-9})
    ratio = -2 * (best.fun + log_likelihood(table, 0))
    assert_close(of_table(table).tests.iloc[0], [best.x, ratio, 1, np.nan, stats.chi2.sf(ratio, 1)], 1e-6)


def test_a_stray_answer_whose_chance_underflows_still_counts():
    table = np.diag([10**6] * 4)
    table[0, 3] = 1
    assert 0.999 < of_table(table).matrix.iloc[0, 1] < 1


def test_a_polyserial_pair_has_its_likelihood_ratio():
    data = BFI[["A2", "age"]].dropna()
    res, x, codes = polychoric(data), stats.zscore(data["age"].to_numpy(float)), data["A2"].to_numpy(int)
    cuts, r = np.r_[-np.inf, res.thresholds, np.inf], res.matrix.iloc[0, 1]
    full, null = (
        np.log(
            np.diff(special.ndtr((cuts[np.array([codes - 1, codes])] - rho * x) / np.sqrt(1 - rho**2)), axis=0)
        ).sum()
        for rho in (r, 0)
    )
    assert_close(res.tests["statistic"], 2 * (full - null))


def test_the_variance_is_the_delta_methods():
    table = np.array([[400, 90], [210, 300]]) * 1e6
    res, step = of_table(table), 1e4
    r = res.matrix.iloc[0, 1]
    slopes = [(of_table(table + step * cell).matrix.iloc[0, 1] - r) / step for cell in np.eye(4).reshape(4, 2, 2)]
    h, k = res.thresholds.to_numpy().reshape(2, 1, 1)
    assert_close(variance(h, k, np.array([r])), table.sum() * table.ravel() @ np.square(slopes), 1e-3)


def test_an_empty_cell_of_a_fourfold_table_gets_half_a_case():
    # lavaan 0.6-14: lavCor.
    res = of_table([[8, 4], [0, 6]])
    assert_close([res.matrix.iloc[0, 1], of_table([[4, 8], [6, 0]]).matrix.iloc[0, 1]], [0.7885153, -0.7885153])
    assert res.diagnostics().loc["filled_pairs", "flagged"]
    assert "half a case" in res.report()


def test_half_a_case_is_no_evidence():
    found = of_table([[9990, 5], [5, 0]]).pairs.iloc[0]
    assert found["estimate"] > 0.5
    assert_close(found[["lower", "pvalue"]], [-1, stats.chi2_contingency([[9990, 5], [5, 0]], False, 0).pvalue])


def test_a_light_case_beside_an_empty_cell_leaves_no_negative_count():
    data = pd.DataFrame({"a": [0] * 9 + [1], "b": [0] * 5 + [1] * 5})
    assert 0 < abs(polychoric(data, weights=[1.5] * 9 + [0.1]).matrix.iloc[0, 1]) < 0.5


@pytest.mark.parametrize(("table", "r"), [([[5, 0], [0, 7]], 1), ([[0, 0, 4], [0, 5, 3], [6, 2, 0]], -1)])
def test_perfect_order_is_at_the_bound_and_says_so(table, r):
    res = of_table(table)
    assert_close(res.pairs.iloc[0, :3], [r, np.nan, np.nan], 0)
    assert "bound" in res.report()
    assert "too few" not in res.report()


def test_a_constant_and_a_pair_with_no_common_rows_are_blank():
    data = BFI.assign(A1=BFI["A1"].head(200), A2=BFI["A2"].tail(200), age=BFI["age"].tail(200), same=3, level=2.5)
    res = polychoric(data, missing="pairwise")
    known = [("A1", "A3"), ("A2", "A3"), ("A2", "age"), ("A3", "age")]
    assert res.pairs["estimate"].dropna().index.tolist() == res.pairs["pvalue"].dropna().index.tolist() == known
    assert res.diagnostics().loc[["constant", "undefined_pairs"], "value"].tolist() == [2, 2]


@pytest.mark.parametrize("weights", [None, 0.4 + np.arange(400) % 7 / 5])
def test_only_the_order_of_answers_matters(weights):
    levels = ["never", "unused", "rare", "some", "often", "most", "always"]
    words = pd.Categorical(BFI["A1"].map(dict(enumerate(levels[:1] + levels[2:], 1))), levels, ordered=True)
    data = BFI.assign(A1=words, A2=BFI["A2"] ** 3, A3=BFI["A3"] * 0.1 * 10, age=BFI["age"] * 1e-3 + 50)
    res = polychoric(data, missing="pairwise", weights=weights)
    assert_same(res.pairs, polychoric(BFI, missing="pairwise", weights=weights).pairs)
    assert res.thresholds["A1"].index.tolist() == ["never", "rare", "some", "often", "most"]


def test_what_counts_as_ordinal():
    n = np.arange(132)
    data = pd.DataFrame({"ten": n % 10, "eleven": n % 11, "half": n % 3 / 2, "yes": n % 4 == 0})
    res = polychoric(data.assign(long=pd.Categorical(n % 12, ordered=True)))
    assert res.thresholds.index.unique("variable").tolist() == ["ten", "yes", "long"]
    plain = polychoric(data[["eleven", "half"]])
    assert_same(plain.pairs, mv.corr("~ eleven + half", data).pairs)
    assert "polychoric" not in plain.report()


def test_frequencies_are_repeated_rows():
    counts = np.arange(400) % 3 + 1
    res = polychoric(BFI, missing="pairwise", weights=counts)
    assert_same(res.pairs, polychoric(repeated(BFI, counts), missing="pairwise").pairs)


def test_a_resample_keeps_the_fits_items():
    # Without its one 10, `count` would pass for an item.
    data = BFI[["A1"]].assign(count=np.r_[10, np.arange(399) % 10]).dropna()
    assert_close(
        polychoric(data).bootstrap(10).samples, polychoric(data.eval("count = count / 4")).bootstrap(10).samples
    )


@pytest.mark.parametrize("options", [{"method": "polychoric", "missing": "pairwise"}, {"missing": "em"}])
def test_dask_gives_the_same(options):
    data = BFI.drop(columns="age").assign(w=0.4 + np.arange(400) % 7 / 5).sort_values("A1", ignore_index=True)
    res = mv.corr("~ . - w", dd.from_pandas(data, 3), weights="w", **options)
    assert_same(res.pairs, mv.corr("~ . - w", data, weights="w", **options).pairs)


def test_refusals():
    with refused("Polyserial", "age", "memory"):
        polychoric(dd.from_pandas(BFI, 2))
    with refused("matrix"):
        polychoric(mv.from_cov(BFI.cov(), 400))
    with refused("Pearson", "pairwise"):
        polychoric(BFI, missing="em")
    with refused("polychoric"):
        _ = mv.corr("~ .", BFI).thresholds


def test_em_has_lavaans_estimates_and_standard_errors():
    # lavaan 0.6-14: standardizedSolution(sem(missing = "ml")).
    res = mv.corr("~ .", AIR, missing="em")
    r, cases = res.tests["value"], res.tests["df_denom"] + 2
    assert_close(r, [0.324300921, -0.569679920, 0.687467793, -0.054884687, 0.280549008, -0.457987779], atol=1e-6)
    errors = [0.07922619481, 0.05998753913, 0.04746816008, 0.08262772912, 0.07798650573, 0.06388769000]
    assert_close((1 - r * r) / np.sqrt(cases), errors, 1e-5)
    assert_same(res.pairs.iloc[-1], mv.corr("~ Wind + Temp", AIR).pairs.iloc[0])


def test_em_tests_the_pairs_that_are_identified():
    data = AIR.assign(Wind=AIR["Wind"].head(70), Temp=AIR["Temp"].tail(70), same=1.0)
    found = mv.corr("~ .", data, missing="em").pairs.drop(columns="n")
    assert found.dropna().index.tolist() == found.dropna(how="all").index.tolist()
    assert len(found.dropna()) == 5


def test_em_says_why_it_has_no_tests(monkeypatch):
    singular = mv.corr("~ .", AIR.assign(total=AIR["Wind"] + AIR["Temp"]), missing="em")
    monkeypatch.setattr(inference, "MOST_EM_VARIABLES", 3)
    for res in (singular, mv.corr("~ .", AIR, missing="em")):
        assert res.pairs[["lower", "upper", "pvalue"]].isna().all(axis=None)
        assert "no tests or intervals" in res.report()
        assert "too few" not in res.report()
