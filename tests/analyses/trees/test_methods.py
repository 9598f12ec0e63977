"""What the three methods share, then CART's search and pruning and CHAID's adjustment."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from tests.analyses.trees.support import notated
from tests.dealing import dealt
from tests.support import assert_close, assert_same, load, refused

BUSHY = {
    "ftest": {"reuse": "always", "max_depth": 3},
    "cart": {"cp": 0.002},
    "chaid": {"min_split": 30, "min_leaf": 10, "alpha_split": 0.9, "alpha_merge": 0.2},
}
each_method = pytest.mark.parametrize("method", BUSHY)
each_kind = pytest.mark.parametrize(
    ("method", "response"), [("ftest", "y"), ("cart", "y"), ("cart", "kind"), ("chaid", "y"), ("chaid", "kind")]
)
RIGHT = " ~ real + scale + letter + grade + flag"


def survey(gaps=0.0, n=500):
    rng = np.random.default_rng(5)
    grade = pd.Categorical.from_codes(rng.integers(3, size=n), ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"real": rng.normal(size=n), "scale": rng.integers(1, 7, n), "grade": grade})
    frame = frame.assign(letter=rng.choice(list("abcde"), n), flag=rng.random(n) < 0.5)
    y = frame.eval("real + scale / 2 + flag + letter.isin(['a', 'd'])") + grade.codes + rng.normal(size=n)
    frame = frame.astype({"flag": "boolean"}).mask(rng.random(frame.shape) < gaps)
    return frame.assign(y=y.astype(float), kind=pd.qcut(y.astype(float), 3, list("pqr")).astype(str))


def selects(rule, frame):
    """Read a rule as a person would."""
    chosen = np.ones(len(frame), bool)
    for part in rule.split(" and "):
        part = part.strip("()")
        column, text = frame[re.search("[a-z]{4,}", part)[0]], part.removesuffix(" or missing")
        if text.endswith("missing"):
            holds = column.notna() if "is not" in text else column.isna()
        elif listed := re.fullmatch(r"\w+ (?:= |in \{)(.*?)\}?", text):
            holds = column.astype(str).str.removesuffix(".0").isin(listed[1].split(", "))
        else:
            holds = frame.eval(text)
        chosen &= (holds | (column.isna() & (text != part))).to_numpy(bool)
    return chosen


@each_kind
@pytest.mark.parametrize("weight_type", ["frequency", "sampling"])
def test_no_row_is_lost(method, response, weight_type):
    frame, weights = survey(0.1), np.random.default_rng(0).uniform(0.5, 2, 500)
    res = mv.tree(response + RIGHT, frame, method=method, weights=weights, weight_type=weight_type, **BUSHY[method])
    nodes, cases = res.nodes, weights if weight_type == "frequency" else np.ones(500)
    below = nodes.groupby("parent")["n"].sum().reindex(nodes.index, fill_value=0)
    assert_close(below + np.bincount(res.apply(), cases, len(nodes) + 1)[1:], nodes["n"])
    assert_close([nodes.loc[1, "n"], res.nobs], [cases.sum()] * 2)
    assert_same(res.apply(frame), res.apply())
    if response == "y":
        errors = (frame["y"] - res.predict()) ** 2, (frame["y"] - np.average(frame["y"], weights=weights)) ** 2
        assert_close(res.rsquared, 1 - (weights @ errors[0]) / (weights @ errors[1]))
    else:
        assert_close(res.hit_rate, np.average(res.predict() == frame["kind"], weights=weights))


@each_kind
def test_rules_select_each_leaf(method, response):
    # CART's surrogates place rows that its rules say nothing about.
    frame = survey(0.0 if method == "cart" else 0.1)
    res = mv.tree(response + RIGHT, frame, method=method, **BUSHY[method])
    reached = res.apply()
    assert len(notated(res)) == res.n_leaves > 8
    for node, rule in notated(res).items():
        assert np.array_equal(selects(rule, frame), reached == node), rule


@each_kind
def test_new_numbers_follow_the_rules_the_conditions_and_the_diagram(method, response):
    frame, rng = survey(n=900).eval("scale = scale ** 2 / 7"), np.random.default_rng(0)
    res = mv.tree(f"{response} ~ real + scale", frame, method=method, **BUSHY[method])

    def numbers(text):
        return re.findall(r"-?\d[\d.]*", text.replace("−", "-"))

    printed = [numbers(text) for text in res.nodes["condition"][1:]]
    assert max(len(number) for each in printed for number in each) <= 8
    assert [numbers(label) for label in re.findall(r"-> \d+ (.*)", res.to_dot())] == printed
    edges = [numbers(text.get_text()) for text in res.plot(max_depth=30).texts if "#" not in text.get_text()]
    assert sorted(edges) == sorted(printed)
    cuts = np.concatenate(printed).astype(float)
    values = [*cuts, *np.nextafter(cuts, -np.inf), *np.nextafter(cuts, np.inf), *rng.uniform(-9, 9, len(cuts))]
    new = pd.DataFrame(rng.choice(values, (5000, 2)), columns=["real", "scale"])
    reached = res.apply(new)
    assert reached.isin(notated(res).index).all()
    for node, rule in notated(res).items():
        assert np.array_equal(selects(rule, new), reached == node), rule


@each_method
@pytest.mark.parametrize(
    ("below", "above", "printed"),
    [
        (0.1, 0.2, "0.15"),
        (22 / 7, 23 / 7, "3.21"),
        (1000, 1233, "1116.5"),
        (-1 / 3, 0.3334, "0"),
        (1_700_000_020, 1_700_000_030, "1700000025"),
        (np.float32(0.1), np.float32(0.2), "0.15"),
        (1e-20 / 3, 2e-20 / 3, "5e-21"),
        (2.0**53 - 1, 2.0**53, "9007199254740992"),
        (1.6e308, 1.7e308, "1.65e+308"),
    ],
)
def test_a_cut_is_short_and_separates_its_neighbours(method, below, above, printed):
    frame = pd.DataFrame({"x": np.repeat([below, above], 50), "y": np.repeat([0.0, 1.0], 50)})
    res = mv.tree("y ~ x", frame, method=method)
    assert notated(res).tolist() == [f"x < {printed}", f"x >= {printed}"]
    assert_close(res.predict(), frame["y"])
    # A column whose whole range is round-off would be read as one value, so the third is far off.
    assert res.predict({"x": [np.nextafter(float(printed), -np.inf), float(printed), -1]}).tolist() == [0, 1, 0]


def test_rules_leave_out_the_thin_levels_that_stay():
    frame = pd.DataFrame({"scale": [1, 1, 2, 3, 3, 4, 4, 5, 5, 6], "y": [0, 1, 9, 0, 1, 8, 9, 8, 9, 0]})
    res = mv.tree("y ~ scale", frame, thin="exclude")
    assert res.apply().tolist() == [2, 2, 1, 2, 2, 3, 3, 3, 3, 1]
    assert notated(res).tolist() == ["scale < 1.5 or 2.5 <= scale < 3.5", "3.5 <= scale < 5.5"]
    new = pd.DataFrame({"scale": np.arange(0, 7, 0.25)})
    for node, rule in notated(res).items():
        assert np.array_equal(selects(rule, new), res.apply(new) == node), rule


@each_kind
@pytest.mark.parametrize("names", [["scale", "mirror"], ["mirror", "scale"]])
def test_a_tie_goes_to_the_earlier_predictor(method, response, names):
    frame = survey().eval("mirror = -0.1 * scale")
    res = mv.tree(f"{response} ~ {' + '.join(names)}", frame, method=method, max_depth=1)
    assert res.unused == names[1:]


@pytest.mark.parametrize("options", [{"alpha": 0, "min_f": 0}, {"method": "cart", "min_split": 2, "min_leaf": 1}])
def test_a_tie_goes_to_the_lower_cut(options):
    frame = pd.DataFrame({"x": [1, 1, 2, 2, 3, 3], "y": [0.1, 0.2, 0.7, 0.8, 0.1, 0.2]})
    assert mv.tree("y ~ x", frame, max_depth=1, **options).nodes["n"].tolist() == [6, 2, 4]


@each_method
def test_foreign_options_are_refused(method):
    sizes = {"min_split": 20}
    own = {
        "ftest": {"alpha": 0.2, "test": "welch", "min_f": 4, "reuse": "never", "thin": "merge"},
        "cart": sizes | {"criterion": "gini"},
        "chaid": sizes | {"alpha_merge": 0.05, "alpha_split": 0.05, "exhaustive": True},
    }
    for name, value in (own["ftest"] | own["cart"] | own["chaid"]).items():
        if name not in own[method]:
            with refused(method, name, error=mv.OptionError):
                mv.tree("y ~ scale", survey(), method=method, **{name: value})


@each_method
@pytest.mark.parametrize("columns", [{"y": 0.1}, {"real": 1.0}, {"real": np.nan}, {"real": "a"}], ids=str)
def test_nothing_to_split_gives_the_root(method, columns):
    frame = survey().assign(**columns)
    res = pickle.loads(pickle.dumps(mv.tree("y ~ real", frame, method=method)))
    assert (notated(res).to_dict(), res.unused) == ({1: "all"}, ["real"])
    assert_close(res.predict(), np.full(len(frame), frame["y"].mean()))
    assert "No node was split" in res.summary().as_text()


@pytest.mark.parametrize("count", [12, 60])
def test_cart_finds_the_best_subset_of_many_levels(count):
    rng = np.random.default_rng(1)
    level, side = np.arange(count * 40) % count, rng.permutation(count) % 2
    frame = pd.DataFrame({"level": level, "y": 2 * side[level] + rng.integers(2, size=len(level))})
    res = mv.tree("C(y) ~ C(level)", frame, max_depth=1)
    assert np.array_equal(res.apply() == res.apply()[0], side[level] == side[0])
    assert ("Heuristic" in res.summary().as_text()) == (count > 20)


@pytest.mark.parametrize("response", ["y", "kind"])
def test_cp_table_against_pruning_each_fold(response):
    frame = survey(0.1, 150)
    res = mv.tree(response + RIGHT, frame, method="cart")
    table, y, classes = res.cp_table, frame[response], response == "kind"
    cps = [1, *np.sqrt(table["cp"] * table["cp"].shift()).dropna()]
    losses = np.zeros((len(frame), len(cps)))
    for held in dealt(res, 10):
        held = held > 0
        grown = mv.tree(response + RIGHT, frame[~held], method="cart")
        for place, cp in enumerate(cps):
            predicted = grown.prune(cp).predict(frame[held])
            losses[held, place] = predicted != y[held] if classes else (predicted - y[held]) ** 2
    root = len(y) - y.value_counts().max() if classes else len(y) * y.var(ddof=0)
    errors, spreads = losses.sum(axis=0) / root, losses.std(axis=0) * np.sqrt(len(y)) / root
    assert_close(table[["cv_error", "cv_std"]], np.column_stack([errors, spreads]))
    assert res.prune("min").n_leaves == table["n_splits"].iloc[errors.argmin()] + 1
    assert res.prune("1se").n_leaves == table["n_splits"][errors <= errors.min() + spreads[errors.argmin()]].min() + 1


def test_pruning_is_refitting():
    res = mv.tree("survived ~ .", load("titanic"), cp=0.002)
    assert len(res.cp_table) > 3
    for cp, splits in zip(res.cp_table["cp"], res.cp_table["n_splits"], strict=True):
        assert res.prune(cp).n_leaves == splits + 1
        assert_same(res.prune(cp).nodes, res.update(cp=cp).nodes)


@pytest.mark.parametrize(
    ("levels", "means", "ways"),
    [
        ([1, 2, 3, 4, 5], [0, 0, 1, 1, 2], 6),
        (list("abcde"), [0, 1, 0, 1, 1], 15),
        (list("abcde"), [0, 1, 0, 2, 1], 25),
        ([*"abcd", None], [0, 1, 0, 2, 1], 25),
        ([1, 2, 3, 4, np.nan], [0, 0, 1, 1, 0], 7),
        ([1, 2, 3, 4, np.nan], [0, 0, 1, 1, 2], 12),
    ],
)
def test_chaid_bonferroni_multipliers(levels, means, ways):
    """Kass (1980): binomial coefficients, Stirling numbers, and the count with a floating category."""
    ones = 20 + 25 * np.array(means)
    frame = pd.DataFrame({"x": levels * 2, "y": np.repeat(["no", "yes"], 5), "w": [*(100 - ones), *ones]})
    split = mv.tree("y ~ x", frame, method="chaid", weights="w", weight_type="frequency", max_depth=1).splits.iloc[0]
    test = stats.chi2_contingency(frame.groupby([np.tile(means, 2), "y"])["w"].sum().unstack(), correction=False)
    assert_close(split[["statistic", "pvalue", "adjusted_pvalue"]], [test.statistic, test.pvalue, ways * test.pvalue])


@pytest.mark.parametrize("formula", ["y ~ x", "C(y > 0) ~ C(x)"])
def test_chaid_splits_noise_at_about_the_stated_level(formula):
    rng, runs, alpha = np.random.default_rng(0), 150, 0.2
    samples = ({"x": np.arange(300) % 3, "y": rng.normal(size=300)} for _ in range(runs))
    count = sum(mv.tree(formula, each, method="chaid", alpha_split=alpha, max_depth=1).n_leaves > 1 for each in samples)
    assert stats.binom.ppf(0.005, runs, alpha / 2) <= count <= stats.binom.ppf(0.995, runs, alpha)


def test_chaid_on_levels_that_do_not_vary():
    frame = pd.DataFrame({"x": np.repeat([1, 2, 3], 50), "y": np.repeat([0.0, 1.0, 1.0], 50)})
    assert notated(mv.tree("y ~ x", frame, method="chaid")).tolist() == ["x < 1.5", "x >= 1.5"]
