"""Trees under sampling weights."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from tests.analyses.trees.support import on_dask
from tests.analyses.trees.test_methods import BUSHY, RIGHT, each_kind, survey
from tests.dealing import dealt
from tests.simulation import weighted, weighted_trees
from tests.support import assert_close, assert_same, load

WEIGHTS = np.random.default_rng(1).lognormal(0, 0.8, 500)


def grown(method, response, weights=WEIGHTS, place=lambda frame: frame, **options):
    frame = place(survey(0.1).assign(w=weights))
    return mv.tree(response + RIGHT, frame, method, weights="w", **BUSHY[method] | options)


@each_kind
def test_nodes_count_respondents_and_weigh_the_rest(method, response):
    res, frame = grown(method, response), survey(0.1)
    leaves, reached = res.nodes.query("is_leaf"), res.apply()
    shares = pd.Series(WEIGHTS / WEIGHTS.sum()).groupby(reached).sum()
    assert leaves["n"].tolist() == reached.value_counts()[leaves.index].tolist()
    assert_close(leaves["share"], shares[leaves.index])
    assert_same(res.leaves().droplevel("rule").sort_index()[["n", "share"]], leaves[["n", "share"]])
    values = frame["y"] if response == "y" else frame["kind"] == "r"
    means = (values * WEIGHTS / WEIGHTS.sum()).groupby(reached).sum() / shares
    assert_close(res.estimates.loc[leaves.index].iloc[:, -1], means[leaves.index])
    if response == "kind":
        assert_close(res.confusion_counts, pd.crosstab(frame["kind"], res.predict()))
        weighted = pd.crosstab(frame["kind"], res.predict(), WEIGHTS / WEIGHTS.mean(), aggfunc="sum").fillna(0)
        assert_close(res.confusion, weighted, atol=1e-9)
    else:
        assert_close(res.tables["nodes"].loc[1].iloc[3], np.cov(frame["y"], aweights=WEIGHTS) ** 0.5)


@each_kind
@pytest.mark.parametrize("scale", [1e-200, 3e5])
def test_the_scale_of_the_weights_changes_nothing(method, response, scale):
    res, scaled = grown(method, response), grown(method, response, WEIGHTS * scale)
    assert_same((res.nodes, res.splits, res.importance), (scaled.nodes, scaled.splits, scaled.importance))


@pytest.mark.parametrize("seed", range(25))
def test_surrogates_that_tie_under_cell_weights_ignore_their_scale(seed):
    frame = survey(0.15, 200 + seed)
    weights = np.random.default_rng(seed).choice([0.3, 0.7, 1.1], len(frame))
    res, scaled = (mv.tree("y" + RIGHT, frame, "cart", weights=weights * each, cp=0.002) for each in (1, 1234.567))
    assert_same((res.nodes, res.importance), (scaled.nodes, scaled.importance))


@each_kind
def test_nearly_equal_weights_give_nearly_the_plain_tree(method, response):
    options = {"max_depth": 2} | ({"cp": 0.011} if method == "cart" else {})
    res, plain = (grown(method, response, each, **options) for each in (1 + 1e-9 * WEIGHTS, np.ones(500)))
    assert_same((res.nodes, res.splits), (plain.nodes, plain.splits), rtol=1e-5)


@pytest.mark.parametrize(("method", "response"), [("ftest", "y"), ("chaid", "y"), ("chaid", "kind")])
def test_dask_grows_the_same_tree(method, response):
    lazy, res = grown(method, response, place=on_dask), grown(method, response)
    assert_same((lazy.nodes, lazy.splits, lazy.tables["nodes"]), (res.nodes, res.splits, res.tables["nodes"]))
    assert_same(lazy.profile("letter", 2), res.profile("letter", 2))
    if response == "kind":
        assert_same(lazy.confusion_counts, res.confusion_counts)


@pytest.mark.parametrize(("method", "least"), [("cart", 7), ("chaid", 10), ("ftest", 2)])
def test_a_heavy_row_is_still_one_row(method, least):
    frame = pd.DataFrame({"x": np.append(np.arange(199) % 5, 5), "y": np.random.default_rng(0).normal(size=200)})
    frame["y"] += 4 * frame["x"]
    weights, options = np.append(np.ones(199), 15), {"min_leaf": 10} if method == "chaid" else {}
    for kind, is_alone in (("sampling", False), ("frequency", True)):
        res = mv.tree("y ~ x", frame, method, weights=weights, weight_type=kind, **options)
        assert res.n_leaves > 1
        assert (res.apply().value_counts().min() < least) == is_alone


@pytest.mark.parametrize("method", ["cart", "chaid"])
def test_light_rows_are_enough_for_a_leaf(method):
    x = np.arange(200) < 50
    frame = pd.DataFrame({"x": x, "y": 99 * x + np.arange(200) % 2, "w": np.where(x, 0.01, 1)})
    assert mv.tree("y ~ x", frame, method, weights="w", min_leaf=50).nodes["n"].tolist() == [200, 150, 50]


def test_a_surrogate_sends_two_respondents_each_way():
    x = np.arange(40.0)
    frame = pd.DataFrame({"y": x >= 20, "x": x, "one": x == 39, "two": x >= 38, "w": np.where(x == 39, 9.5, 1)})
    assert mv.tree("y ~ x + one + two", frame, weights="w").importance.gt(0).to_dict() == {
        "x": True,
        "two": True,
        "one": False,
    }


@each_kind
def test_weights_of_wildly_different_sizes(method, response):
    res = grown(method, response, 10 ** np.random.default_rng(0).uniform(-40, 0, 500))
    assert np.isfinite(res.estimates).all(axis=None)
    assert res.tests["pvalue"].between(0, 1).all()
    assert res.nodes["n"].min() >= {"ftest": 2, "cart": 7, "chaid": 10}[method]


@pytest.mark.parametrize("options", [{"method": "ftest", "alpha": 1}, {"method": "chaid", "alpha_merge": 1}])
def test_each_nodes_f_is_that_of_manova_on_its_rows(options):
    frame = survey(n=2000).assign(w=lambda d: np.resize(WEIGHTS, 2000) * d["scale"] * (1 + (d["y"] > 3)))
    res = mv.tree("y ~ flag + scale", frame, weights="w", max_depth=2, **options)
    paths = res.nodes.loc[res.apply()].reset_index()
    assert len(res.tests) > 1
    for node, test in res.tests.iterrows():
        child = paths["node"].where(paths["parent"] == node, paths["parent"])
        rows = frame.assign(child=child)[child.isin(res.nodes.index[res.nodes["parent"] == node])]
        expected = mv.manova("y ~ C(child)", rows, weights="w").univariate_tests().iloc[0]
        assert_close(test.iloc[1:], expected[test.index[1:]], rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "scaled", "df"),
    [
        ("C(gender) ~ C(education)", 4.492567, 2.549774),
        ("C(A4) ~ C(education)", 2.382547, 12.73656),
        ("C(A4) ~ C(gender)", 6.865118, 4.994698),
    ],
)
def test_chi_square_is_near_that_of_svychisq(formula, scaled, df):
    """F and its df are from R's survey 4.1.1. It estimates each cell's variance, where we use the margins."""
    frame = (
        load("bfi").dropna(subset=["education", "A4"]).assign(w=lambda d: 1 + d["education"] ** 2 * (0.1 + d.index % 3))
    )
    test = mv.tree(
        formula, frame, "chaid", weights="w", alpha_merge=1, alpha_split=1, min_leaf=1, max_depth=1
    ).tests.iloc[0]
    assert_close([test["statistic"] / test["df_num"], test["df_num"]], [scaled, df], rtol=0.05)
    cells = pd.crosstab(*(frame[name] for name in re.findall(r"C\((\w+)\)", formula)), frame["w"], aggfunc="sum")
    share = stats.chi2_contingency(cells, correction=False).statistic / frame["w"].sum()
    assert_close(test["value"], np.sqrt(share / (min(cells.shape) - 1)))


def test_deciles_are_weighted():
    x = np.arange(2000.0)
    profile = mv.tree("y ~ x", {"x": x, "y": x % 7}, weights=0.5 + x).profile("x")
    assert_close(profile["share"], [0.1] * 10, atol=0.002)
    assert profile["n"].sum() == 2000
    assert profile["n"].iloc[0] > 600


def test_a_profile_is_weighted():
    frame = survey(0.1).assign(w=WEIGHTS).dropna(subset="letter")
    expected = [
        (
            len(d),
            d["w"].sum() / frame["w"].sum(),
            np.average(d["y"], weights=d["w"]),
            np.cov(d["y"], aweights=d["w"]) ** 0.5,
        )
        for _, d in frame.groupby("letter")
    ]
    profile = grown("cart", "y").profile("letter")
    assert profile.columns.tolist() == ["n", "share", "mean", "sd"]
    assert_close(profile, expected)


@pytest.mark.parametrize("response", ["y", "kind"])
def test_the_error_of_pruning_holds_out_whole_rows_and_squares_their_weights(response):
    frame, res = survey(0.1), grown("cart", response, cp=0.02)
    cps, y, losses = res.cp_table["cp"].to_numpy(), frame[response], np.zeros(500)
    strata = pd.factorize(y, sort=True)[0] if response == "kind" else None
    for held in (each > 0 for each in dealt(res, 10)):
        fit = mv.tree(response + RIGHT, frame[~held], "cart", weights=WEIGHTS[~held], cp=0.02)
        guess = fit.prune(np.sqrt(cps[1] * cps[2])).predict(frame[held])
        losses[held] = (guess - y[held]) ** 2 if response == "y" else guess != y[held]
    if response == "y":
        root = WEIGHTS @ (y - np.average(y, weights=WEIGHTS)) ** 2
    else:
        root = WEIGHTS.sum() - np.bincount(strata, WEIGHTS).max()
    error = np.linalg.norm(WEIGHTS * (losses - np.average(losses, weights=WEIGHTS)))
    assert_close(res.cp_table[["cv_error", "cv_std"]].iloc[2], np.array([WEIGHTS @ losses, error]) / root)


@each_kind
def test_a_row_that_is_drawn_twice_is_two_cases(method, response):
    drawn, frame = np.random.default_rng(2).poisson(1, 500), survey(0.1).assign(w=WEIGHTS)
    res = mv.tree(f"{response} ~ scale + letter + grade + flag", frame, method, weights="w", **BUSHY[method])
    population = res.model.population
    nodes = res.split_rule.grow(population.root(population.sample.weights * drawn))
    copied = res.update(data=frame.loc[frame.index.repeat(drawn)]).nodes
    assert [node.outcome.n for node in nodes] == copied["n"].tolist()
    if method != "cart":
        assert_close([node.split.statistic for node in nodes if node.split], copied["statistic"].dropna())


def test_validation_on_noise_gives_chance():
    generator = np.random.default_rng(0)
    rates = pd.DataFrame([weighted_trees.noise(generator, weighted.raked, 0) for _ in range(25)]).mean()
    assert rates["apparent"] > 0.65
    assert_close(rates["10-fold"], 0.5, atol=0.03)


@pytest.mark.parametrize("study", weighted_trees.STUDIES, ids=lambda study: study.subject)
def test_the_first_replicates_of_the_simulation(study):
    study = study.under("rare heavy group")
    assert max(study.counts(40).values()) <= study.bounds(40, 0.999)[1]


def test_chaid_allows_for_a_group_that_lacks_heavy_rows():
    heavy = np.arange(300) % 9 == 0
    x = (np.arange(300) < 40) & ~heavy
    frame = pd.DataFrame({"x": x, "y": 2 * heavy + np.random.default_rng(0).normal(size=300), "w": 0.5 + 4 * heavy})
    split = mv.tree("y ~ x", frame, "chaid", weights="w", min_leaf=5, alpha_split=1).splits.iloc[0]
    assert split["adjusted_pvalue"] > 2 * split["pvalue"]


@each_kind
def test_the_output_says_what_is_weighted_also_without_rows(method, response, tmp_path):
    res = grown(method, response)
    text, node = res.summary().as_text(), res.nodes.loc[2]
    assert "n counts respondents" in text
    assert f"n = {node['n']} ({node['share']:.1%} weighted)" in res.to_dot()
    assert "of the weighted sample" in res.report()
    assert ("Rao and Scott" in res.report()) == (method != "cart")
    (stripped := grown(method, response)).remove_data()
    res.save(tmp_path / "fit")
    for back in (mv.load(tmp_path / "fit"), stripped):
        assert_same((back.nodes, back.splits, back.diagnostics()), (res.nodes, res.splits, res.diagnostics()))
        assert (back.summary().as_text(), back.report(), back.to_dot()) == (text, res.report(), res.to_dot())


@pytest.mark.parametrize("method", BUSHY)
def test_the_file_holds_no_weights(method, tmp_path):
    sizes = []
    for n in (1_000, 30_000):
        x, noise, w = np.random.default_rng(0).normal(size=(3, n))
        mv.tree("y ~ x", {"x": x > 0, "y": x + noise}, method, weights=np.exp(w)).save(tmp_path / "fit")
        sizes.append((tmp_path / "fit").stat().st_size)
    assert sizes[1] < 1.3 * sizes[0]
