"""No leaf is smaller than `min_leaf`, in any method."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.analyses.trees.support import notated, on_dask
from tests.analyses.trees.test_methods import RIGHT, survey
from tests.support import assert_same

EAGER = {
    "ftest": {"reuse": "always", "min_f": 0, "alpha": 0.6},
    "ftest, excluding": {"reuse": "always", "min_f": 0, "thin": "exclude", "test": "student"},
    "cart": {"method": "cart", "cp": 0, "min_split": 2},
    "chaid": {"method": "chaid", "min_split": 2, "alpha_split": 1, "alpha_merge": 0.9, "max_depth": 5},
    "exhaustive": {"method": "chaid", "min_split": 2, "alpha_split": 1, "exhaustive": True, "max_depth": 5},
}
WEIGHTS = {"none": None, "frequency": np.arange(300) % 3, "sampling": np.random.default_rng(0).lognormal(size=300)}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("method", EAGER)
def test_no_leaf_is_smaller(method, weights):
    frame, cases = survey(0.15, 300), pd.Series(WEIGHTS["frequency"] if weights == "frequency" else np.ones(300))
    for least in (9, 31):
        res = mv.tree("y" + RIGHT, frame, weights=WEIGHTS[weights], min_leaf=least, **EAGER[method])
        leaves = res.nodes.query("is_leaf").index
        assert len(leaves) > 1
        assert cases.groupby(res.apply(frame)).sum()[leaves].min() >= least


@pytest.mark.parametrize(("middle", "cut"), [(3, "2.5"), (7, "1.5")])
def test_a_small_child_of_the_f_tree_joins_the_neighbour_most_like_it(middle, cut):
    frame = pd.DataFrame({"x": np.repeat([1, 2, 3], [20, 4, 20]), "y": np.repeat([0, middle, 10], [20, 4, 20])})
    frame["y"] += np.arange(44) % 2
    assert mv.tree("y ~ x", frame, min_leaf=4).n_leaves == 3
    assert notated(mv.tree("y ~ x", frame, min_leaf=5)).tolist() == [f"x < {cut}", f"x >= {cut}"]


def test_the_f_tree_takes_the_best_cut_that_leaves_enough():
    frame = pd.DataFrame({"x": np.repeat([1, 2, 3], [4, 20, 20]), "y": np.repeat([50, 0, 0], [4, 20, 20])})
    res = mv.tree("y ~ x", frame.assign(y=frame["y"] + np.arange(44) % 2), min_leaf=5, min_f=0)
    assert res.nodes["n"].tolist() == [44, 24, 20]
    assert "minimum segment size was 5" in res.report()
    assert "No split was possible" in res.update(min_leaf=23).report()


def test_the_f_tree_keeps_to_it_on_dask():
    res = mv.tree("y" + RIGHT, survey(0.1), min_leaf=40)
    assert_same(res.update(data=on_dask(survey(0.1))).nodes, res.nodes)
