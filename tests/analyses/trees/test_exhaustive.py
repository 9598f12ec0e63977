"""Exhaustive CHAID, against its definition worked out with SciPy's tests."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from tests.analyses.trees.support import on_dask
from tests.analyses.trees.test_methods import RIGHT, survey
from tests.support import assert_close, assert_same, refused

GAP = 5


def pvalue(groups, x, y):
    parts = [y[np.isin(x, group)] for group in groups]
    if y.dtype == float:
        return stats.f_oneway(*parts).pvalue
    return stats.chi2_contingency([np.bincount(part, minlength=2) for part in parts], correction=False).pvalue


def best_grouping(x, y, kind):
    history = [[[level] for level in range(6)]]
    while len(groups := history[-1]) > 2:
        allowed = [
            (a, b)
            for a, b in combinations(range(len(groups)), 2)
            if kind == "nominal" or b == a + 1 or (kind == "floating" and groups[b] == [GAP])
        ]
        a, b = max(allowed, key=lambda pair: pvalue([groups[each] for each in pair], x, y))
        history.append([group + groups[b] * (k == a) for k, group in enumerate(groups) if k != b])
    return min(history, key=lambda groups: pvalue(groups, x, y))


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(("kind", "multiplier"), [("ordered", 15), ("floating", 15), ("nominal", 105)])
def test_the_most_significant_grouping_splits(kind, multiplier, classes):
    for rng in map(np.random.default_rng, range(3)):
        x = rng.integers(6, size=900)
        y = 0.6 * rng.normal(size=6)[x] + rng.normal(size=900)
        y = y > 0 if classes else y
        frame = pd.DataFrame({"x": np.where((x == GAP) & (kind == "floating"), np.nan, x), "y": y})
        res = mv.tree("y ~ C(x)" if kind == "nominal" else "y ~ x", frame, "chaid", exhaustive=True, max_depth=1)
        groups = best_grouping(x, y, kind)
        assert [sorted(set(part)) for _, part in pd.Series(x).groupby(res.apply())] == list(map(sorted, groups))
        assert_close(np.log(res.splits["adjusted_pvalue"].item()), np.log(multiplier * pvalue(groups, x, y)))


@pytest.mark.parametrize("response", ["y", "kind"])
def test_weights_and_dask(response):
    def fit(frame, **options):
        return mv.tree(response + RIGHT, frame, "chaid", exhaustive=True, min_leaf=20, max_depth=2, **options)

    frame = survey(0.1).assign(f=np.arange(500) % 3, w=0.5 + np.arange(500) % 4)
    assert_same(fit(frame, weights="f").splits, fit(frame.loc[frame.index.repeat(frame["f"])]).splits)
    assert_same(fit(on_dask(frame), weights="w").splits, fit(frame.eval("w = 7.7 * w"), weights="w").splits)


def test_levels_that_do_not_vary_take_the_coarsest_grouping():
    frame = pd.DataFrame({"x": np.repeat([1, 2, 3, 4], 50), "y": np.repeat([0.0, 1.0, 1.0, 2.0], 50)})
    assert mv.tree("y ~ x", frame, "chaid", exhaustive=True).nodes["n"].tolist() == [200, 50, 100, 50]


@pytest.mark.parametrize(
    ("classes", "ordered", "most"), [(0, False, 12), (2, False, 12), (4, False, 8), (2, True, 20), (4, True, 12)]
)
def test_past_some_levels_the_unmerged_test_is_a_floor(classes, ordered, most):
    for levels in (most, most + 1):
        x = np.arange(2000) % levels
        y = (x > 3) + np.random.default_rng(0).normal(size=2000)
        y = pd.qcut(y, classes) if classes else y
        frame = pd.DataFrame({"x": pd.Categorical(x, ordered=ordered), "y": y})
        res = mv.tree("y ~ x", frame, "chaid", exhaustive=True, max_depth=1)
        assert res.report().startswith("An exhaustive CHAID tree")
        if classes:
            unmerged = stats.chi2_contingency(pd.crosstab(x, y)).pvalue
        else:
            unmerged = stats.f_oneway(*(y[x == level] for level in range(levels))).pvalue
        spss = res.splits["pvalue"].item() * levels * (levels - 1) / 2 * (1 if ordered else levels + 1)
        assert unmerged > spss
        assert_close(np.log(res.splits["adjusted_pvalue"].item()), np.log(spss if levels == most else unmerged))


def test_noise_with_47_levels_seldom_splits():
    rng = np.random.default_rng(0)
    tables = [{"x": rng.integers(47, size=1000), "y": rng.random(1000) < 0.3} for _ in range(20)]
    assert sum(mv.tree("y ~ C(x)", each, "chaid", exhaustive=True, max_depth=1).n_leaves > 1 for each in tables) <= 3


def test_alpha_merge_is_refused():
    with refused("alpha_merge", error=mv.OptionError):
        mv.tree("y ~ scale", survey(), "chaid", exhaustive=True, alpha_merge=0.1)
