"""Pruning trees that split many ways, and pruning within the folds of a cross-validation."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.analyses.trees.support import on_dask
from tests.analyses.trees.test_methods import BUSHY, each_kind, survey
from tests.dealing import dealt
from tests.support import assert_close, assert_same, refused

SAVED = Path(__file__).parents[2] / "framework" / "saved" / "format-1"
# None of these is binned, so a fit on part of the rows has the levels that a fold has.
RIGHT = " ~ scale + letter + flag"
multiway = pytest.mark.parametrize(("method", "response"), [("ftest", "y"), ("chaid", "y"), ("chaid", "kind")])


def grown(method, response, frame=None, **options):
    return mv.tree(response + RIGHT, survey(0.1, 300) if frame is None else frame, method, **BUSHY[method] | options)


def losses(res, frame, response):
    if response == "y":
        return (res.predict(frame) - frame["y"]) ** 2
    return ((res.predict_proba(frame) - pd.get_dummies(frame["kind"], dtype=float)) ** 2).sum(axis=1)


@multiway
def test_each_subtree_is_the_cheapest_of_all(method, response):
    frame = survey(0.1, 300)
    res = grown(method, response, max_depth=2)
    nodes, reached, values = res.nodes, res.apply(), pd.get_dummies(frame[[response]]).to_numpy(float)

    def error(node, ends):
        return ((values[reached.isin(ends)] - res.estimates.loc[node].to_numpy()) ** 2).sum()

    def subtrees(node):
        children = nodes.index[nodes["parent"] == node]
        found = [(error(node, [node, *children, *nodes.index[nodes["parent"].isin(children)]]), 1)]
        below = product(*map(subtrees, children)) if len(children) else ()
        return found + [np.sum(parts, axis=0) + np.array([error(node, [node]), 0]) for parts in below]

    errors, leaves = np.transpose(subtrees(1))
    table = res.cp_table
    assert len(table) > 2
    for row in table.itertuples():
        best = (errors / errors[0] + (row.cp + 1e-9) * leaves).argmin()
        assert_close([row.rel_error, row.n_leaves], [errors[best] / errors[0], leaves[best]])
        assert res.prune(row.cp).n_leaves == row.n_leaves
        assert_same(res.prune(row.cp).nodes, res.update(cp=row.cp).nodes)


@multiway
def test_the_table_is_that_of_pruning_each_fold(method, response):
    frame, res = survey(0.1, 300), grown(method, response, max_depth=2)
    table = res.cp_table
    cps = [1, *np.sqrt(table["cp"] * table["cp"].shift()).dropna()]
    found = np.zeros((300, len(cps)))
    for held in dealt(res, 10):
        fit = grown(method, response, frame[held == 0], max_depth=2)
        found[held > 0] = np.transpose([losses(fit.prune(cp), frame[held > 0], response) for cp in cps])
    root = losses(res.prune(1), frame, response).sum()
    assert_close(
        table[["cv_error", "cv_std"]], np.transpose([found.sum(0), found.std(0) * 300**0.5]) / root, atol=1e-14
    )
    measure = "rsquared" if response == "y" else "hit_rate"
    assert_close(res.diagnostics().loc[f"cv_{measure}", "value"], getattr(res.cross_validate(), measure))


@each_kind
def test_the_choice_is_made_afresh_without_the_held_rows(method, response):
    frame, held = survey(0.1, 300).assign(w=0.5 + np.arange(300) % 4), np.arange(300) % 4 == 0
    options = {"weights": "w"} | ({"cp": 0, "min_split": 4, "min_leaf": 2} if method == "cart" else {})
    res = grown(method, response, frame, **options)
    pruned, alone = res.prune("1se"), grown(method, response, frame[~held], prune="1se", **options)
    assert pruned.n_leaves < res.n_leaves
    assert_same(pruned.nodes, res.update(prune="1se").nodes)
    found = pruned.cross_validate(holdout=held)
    if response == "y":
        assert_close(found.predicted, alone.predict(frame[held]))
    else:
        assert_close(found.proba, alone.predict_proba(frame[held]))
    assert "same folds chose" in pruned.report()


def test_chaid_keeps_segments_that_share_their_leading_class():
    x = np.arange(2000) % 2
    res = mv.tree("y ~ x", {"x": x, "y": np.random.default_rng(0).random(2000) < 0.02 + 0.3 * x}, "chaid")
    assert res.prune("1se").n_leaves == 2


def test_noise_is_pruned_to_the_root():
    res = mv.tree("y ~ .", pd.DataFrame(np.random.default_rng(0).integers(5, size=(300, 7)), columns=[*"abcdefy"]))
    assert (res.n_leaves > 1, res.prune("1se").n_leaves) == (True, 1)


@multiway
def test_a_loaded_tree_is_pruned_as_it_was(method, response, reopened):
    res = grown(method, response, max_depth=2)
    back, pruned = reopened(reopened(res).prune("1se")), res.prune("1se")
    assert_same((back.nodes, back.cp_table), (pruned.nodes, pruned.cp_table))
    assert back.summary().as_text() == pruned.summary().as_text()


@pytest.mark.parametrize("name", ["tree-ftest", "tree-chaid-classes"])
def test_an_early_file_is_pruned_by_a_number(name):
    res = mv.load(SAVED / f"{name}.mvf")
    assert res.cp_table["cv_error"].isna().all()
    assert res.gains().table["cum_n"].iloc[-1] == res.nobs
    with refused("update(data=", error=mv.NotApplicableError):
        res.prune("1se")
    stump = res.prune(res.cp_table["cp"].iloc[0])
    assert stump.n_leaves == 1
    assert "not cross-validated" in stump.report()
    assert "pruned after" in stump.diagnostics()["note"].iloc[-2]


def test_a_dask_tree_is_pruned_by_a_number():
    res, lazy = grown("ftest", "y"), grown("ftest", "y", on_dask(survey(0.1, 300)))
    assert_same(lazy.prune(0.02).nodes, res.prune(0.02).nodes)
    for ask in (lambda: lazy.prune("1se"), lambda: lazy.update(prune="min")):
        with refused("Dask", "cp", error=mv.NotApplicableError):
            ask()


def test_a_second_pruning_and_a_new_method_leave_no_stale_option():
    twice = grown("ftest", "y").prune("min").prune("1se")
    assert_same(twice.update().nodes, twice.nodes)
    assert twice.update(method="cart").cp == 0.01


def test_resamples_are_pruned_at_the_fits_cp():
    pruned = grown("ftest", "y").prune("1se")
    assert_same(pruned.bootstrap(40).table, grown("ftest", "y", cp=pruned.cp).bootstrap(40).table)


def test_a_summary_lists_subtrees_only_where_pruning_plays_a_part():
    titanic = mv.datasets.load("titanic")
    grown = mv.tree("survived ~ sex + pclass", titanic, "chaid")
    assert "cp_table" not in grown.tables
    assert "cp_table" in grown.prune(0.02).tables
    assert "cp_table" in grown.prune("min").tables
