"""A tree without its rows, and what is left until it is needed."""

import pickle

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.analyses.trees.support import on_dask
from tests.analyses.trees.test_methods import BUSHY, RIGHT, each_kind, survey
from tests.support import assert_close, assert_same, refused


def stripped(res):
    res.remove_data()
    return pickle.loads(pickle.dumps(res))


@each_kind
def test_a_tree_without_rows_is_the_same_tree(method, response, reopened):
    def fit():
        return mv.tree(response + RIGHT, survey(), method, **BUSHY[method])

    res, gappy = fit(), survey(0.3)
    for back in (reopened(fit()), stripped(fit())):
        assert_same(back.predict(gappy), res.predict(gappy))
        assert_same(back.apply(on_dask(gappy)).compute(), res.apply(gappy))
        for name in ("nodes", "splits", "importance"):
            assert_same(getattr(back, name), getattr(res, name))
        assert_same((back.leaves(), back.diagnostics()), (res.leaves(), res.diagnostics()))
        assert back.to_dot() == res.to_dot()
        with refused("fitted rows", error=mv.NotApplicableError):
            back.profile("real")


@pytest.mark.parametrize("response", ["y", "kind"])
@pytest.mark.parametrize("cp", [0.03, "1se", "min"])
def test_a_loaded_tree_is_pruned_as_it_was(response, cp, reopened):
    res = mv.tree(response + RIGHT, survey(), "cart", cp=0.004)
    back, pruned = reopened(reopened(res).prune(cp)), res.prune(cp)
    assert_same((back.nodes, back.cp_table), (pruned.nodes, pruned.cp_table))
    assert_same(back.diagnostics(), pruned.diagnostics())
    assert_same(back.predict(survey(0.3)), pruned.predict(survey(0.3)))
    assert back.summary().as_text() == pruned.summary().as_text()


@pytest.mark.parametrize(("response", "measure"), [("y", "rsquared"), ("kind", "hit_rate")])
def test_the_checked_fit_of_cart_is_that_of_cross_validate(response, measure):
    res = mv.tree(response + RIGHT, survey(0.1), "cart", seed=4, weights=np.arange(500) % 3)
    assert_close(res.diagnostics().loc[f"cv_{measure}", "value"], getattr(res.cross_validate(), measure))


def test_a_saved_dask_fit_says_that_it_was_not_validated(reopened):
    res = mv.tree("y ~ real + scale", on_dask(survey()))
    assert "not cross-validated on Dask" in dict(res.summary().facts)["R²"]
    assert reopened(res).summary().as_text() == res.summary().as_text()


@pytest.mark.parametrize("method", BUSHY)
def test_the_file_follows_the_nodes_and_not_the_rows(method, tmp_path):
    sizes = []
    for n in (1_000, 30_000):
        x, z, noise = np.random.default_rng(0).normal(size=(3, n))
        mv.tree("y ~ x + z", {"x": x, "z": x + z, "y": x + noise}, method, max_depth=1).save(tmp_path / "fit")
        sizes.append((tmp_path / "fit").stat().st_size)
    assert sizes[1] < 1.3 * sizes[0]


def test_surrogates_wait_until_a_row_needs_them(monkeypatch):
    res, gappy = mv.tree("y ~ real + scale + grade", survey(), "cart"), survey(0.3)
    solution = res.solution
    with monkeypatch.context() as patch:
        patch.setattr("mvformula.analyses.trees.routing.remaining_surrogates", lambda *_: pytest.fail("Too early."))
        res.predict(survey()), res.nodes, res.cross_validate(3), res.prune(0.05)
    errors = res.update().predict(gappy) - gappy["y"]
    assert_close(res.update().cross_validate(holdout=gappy).mse, (errors**2).mean())
    assert_same(res.update().predict(on_dask(gappy)).compute(), res.predict(gappy))
    assert_same(res.update().augment(on_dask(gappy)).compute()["node"], res.apply(gappy))
    assert res.solution is solution
    assert res.surrogates.keys() == solution.splits.keys()


def test_the_bootstrap_of_cart_credits_the_fits_surrogates():
    res = mv.tree("y ~ real + scale + grade", survey(), "cart")
    estimates = res.bootstrap(40).table["estimate"].xs("importance").droplevel("dimension")
    assert_close(estimates[res.importance.index], res.importance)


def tall(method):
    x, noise = np.random.default_rng(0).normal(size=(2, 20_001))
    return mv.tree("y ~ x", {"x": x, "y": x + noise}, method, max_depth=2)


@pytest.mark.parametrize("method", BUSHY)
def test_many_rows_are_saved_with_their_validation_only_if_it_was_asked_for(method, reopened):
    res, lost = tall(method), "not cross-validated before the rows were dropped"
    for back in (reopened(res), stripped(tall(method))):
        check = back.diagnostics().loc["cv_rsquared"]
        assert np.isnan(check["value"])
        assert lost in check["note"]
        assert (str(back.summary()), back.report()) == (str(res.summary()), res.report())
    checks = res.diagnostics()
    assert_close(checks.loc["cv_rsquared", "value"], res.cross_validate().rsquared)
    assert_same(reopened(res).diagnostics(), checks)
    assert reopened(res).summary().as_text() == res.summary().as_text()


def test_many_rows_without_their_validation_are_pruned_only_by_a_number(reopened):
    back = reopened(res := tall("cart"))
    for ask in (lambda: back.cp_table, lambda: back.prune("1se"), lambda: back.prune(0.1).cp_table):
        with refused("before save", error=mv.NotApplicableError):
            ask()
    assert_same(back.prune(0.1).nodes, res.prune(0.1).nodes)
    assert_same(res.cp_table, reopened(res).cp_table)


def test_hold_out_rows_follow_the_fits_choice_for_unseen_levels():
    res, new = mv.tree("y ~ letter", survey(), unseen="missing"), pd.DataFrame({"letter": ["a", "z"], "y": [1.0, 2.0]})
    assert_close(res.cross_validate(holdout=new).predicted, res.predict(new))


def test_a_boolean_response_is_validated_and_saved(reopened):
    res = mv.tree("high ~ real + scale", survey().eval("high = y > 3"))
    assert res.cross_validate().confusion.index.tolist() == [False, True]
    assert_same(reopened(res).predict(survey()), res.predict())


def test_printed_labels_replace_variables_and_not_words_or_levels():
    frame = survey(0.1).assign(letter=lambda frame: frame["letter"].replace("a", "real"))
    labels = {"real": "Income", "and": "AND", "missing": "MISSING"}
    text = (
        mv.tree("y ~ real + letter", frame, "chaid", **BUSHY["chaid"]).summary(tables="leaves", labels=labels).as_text()
    )
    assert all(words in text for words in ("Income <", " and ", "or missing", "or real"))
