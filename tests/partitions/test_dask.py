"""A Dask frame gives what its rows give in memory, and is never collected."""

import pickle
import re

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import mvformula as mv
from tests.support import assert_same, refused

ROWS = 900
CALLS = {
    "cancorr": (mv.cancorr, "y1 + log(y2 + 50) ~ center(x1) * kind + poly(x2, 2)", {"partial": "scale(x3)"}),
    "lda": (mv.lda, "group ~ standardize(x1) + poly(x2, 3) + kind", {"weights": "w"}),
    "qda": (mv.qda, "group ~ x1 + x2", {"priors": "proportional"}),
    "manova": (mv.manova, "y1 + y2 ~ group * grade + x1 + bs(x2, df=4)", {"typ": 3, "weights": "w"}),
    "quant1": (mv.quant1, "y1 ~ kind + grade + answer", {}),
    "quant2": (mv.quant2, "group ~ kind + grade + answer", {}),
    "quant3": (mv.quant3, "~ kind + grade + answer", {"weights": "w"}),
    "pca": (mv.pca, "~ x1 + x2 + x3 + C(kind) + grade", {"ncomp": 2, "supplementary": "group + y1"}),
    "factor": (mv.factor, "~ x1 + x2 + x3 + y1 + y2 + grade", {"nfactors": 1}),
    "pcr": (mv.pcr, "y1 + y2 ~ x1 + x2 + x3 + grade", {"ncomp": 2}),
    "ftest": (mv.tree, "y1 ~ x1 + x2 + kind + grade + answer", {"reuse": "branch", "max_depth": 3, "weights": "w"}),
    "chaid": (mv.tree, "group ~ x1 + x2 + kind + grade + answer", {"method": "chaid", "min_leaf": 30}),
}
K_FOLD = ("pcr", "ftest", "chaid")
"""These print a held-out fit in memory only, since Dask has no folds."""
LAZY_METHODS = ("transform", "predict", "predict_proba", "apply", "augment")


def table(n=ROWS):
    """Return rows sorted by `kind`, so that most partitions lack most of its levels; some are incomplete."""
    rng = np.random.default_rng(3)
    group, common = rng.integers(3, size=n), rng.normal(size=(n, 1))
    frame = pd.DataFrame(rng.normal(size=(n, 5)) + common + group[:, None], columns=["x1", "x2", "x3", "y1", "y2"])
    return frame.assign(
        x1=frame.x1.mask(rng.random(n) < 0.03) + 1e6,
        group=np.array(["u", "v", "w"])[group],
        kind=np.sort(rng.choice(["d", "a", "c", "b"], n))[::-1],
        grade=pd.Categorical.from_codes(rng.integers(3, size=n), ["low", "mid", "high"], ordered=True),
        answer=np.clip(group + rng.integers(3, size=n), 1, 4),
        w=rng.integers(4, size=n),
        s=rng.lognormal(0, 0.7, n) * np.resize([1, 1, 1, 1, 1, 1, 0, 1, 1, 1, np.nan], n),
        private="secret-note",
    )


def partitioned(frame):
    parts = [frame.iloc[a:b] for a, b in zip([0, 0, 1, 300, 300], [0, 1, 300, 300, len(frame)], strict=True)]
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=frame.iloc[:0], verify_meta=False)


def both(name, **more):
    function, formula, options = CALLS[name]
    options = options | more
    return function(formula, table(), **options), function(formula, partitioned(table()), **options)


def assert_same_tables(lazy, eager):
    ours, theirs = ({k: table for k, table in fit.tables.items() if k != "casewise"} for fit in (lazy, eager))
    if "rsquared" in theirs:
        theirs["rsquared"] = theirs["rsquared"].drop(columns="cv_rsquared")
    assert_same(ours, theirs, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("weights", [{}, {"weights": "s"}], ids=["counted", "sampled"])
@pytest.mark.parametrize("name", CALLS)
def test_results_equal_those_in_memory(name, weights):
    eager, lazy = both(name, **weights)
    assert_same_tables(lazy, eager)
    ours, theirs = (
        [*(": ".join(fact) for fact in fit.summary().facts), *re.split(r"(?<=\.) (?=[A-Z])", fit.report())]
        for fit in (lazy, eager)
    )
    if name in K_FOLD:
        assert "not cross-validated" in lazy.report()
        ours, theirs = (
            [line for line in own if not re.search("cross-validat|new cases", line)] for own in (ours, theirs)
        )
    assert ours == theirs
    checks = lazy.diagnostics().query("~note.str.contains('Dask')")
    assert_same(checks, eager.diagnostics().loc[checks.index], rtol=1e-6, atol=1e-7)
    assert lazy.plot().figure is not None


@pytest.mark.parametrize("name", CALLS)
def test_per_row_results_are_lazy(name):
    eager, lazy = both(name)
    compared = 0
    for method in LAZY_METHODS:
        try:
            expected = getattr(eager, method)()
        except AttributeError:
            continue
        found = getattr(lazy, method)()
        for ours, theirs in zip(*((x if isinstance(x, tuple) else [x]) for x in (found, expected)), strict=True):
            assert dask.is_dask_collection(ours)
            assert_same(ours.compute(), theirs, rtol=1e-6, atol=1e-7)
            compared += 1
    assert compared >= 2


def test_a_fit_in_memory_predicts_a_dask_frame_one_for_one():
    fit = mv.lda("group ~ x1 + kind", table())
    assert_same(fit.predict_proba(partitioned(table())).compute(), fit.predict_proba(table()))


def test_long_columns_are_condensed_without_changing_transforms_or_deciles():
    frame = table(45_000)
    lazy = dd.from_pandas(frame, npartitions=3)
    formula = "group ~ poly(x1, 3) + scale(x2) + bs(x3, knots=[0, 1])"
    assert_same(mv.lda(formula, lazy).coef, mv.lda(formula, frame).coef, rtol=1e-6)
    formula, options = "y1 ~ x1 + x2", {"weights": "w", "alpha": 1e-6}
    assert_same(mv.tree(formula, lazy, **options).nodes, mv.tree(formula, frame, **options).nodes)
    with refused("knots="):
        mv.lda("group ~ bs(x3, df=5)", lazy)


def test_stepwise_and_shrunk_fits_say_that_they_are_not_validated():
    for options in ({"stepwise": True}, {"shrinkage": "auto"}):
        lazy, eager = (mv.lda("group ~ x1 + x2 + kind", data, **options) for data in (partitioned(table()), table()))
        assert_same(lazy.coef, eager.coef, rtol=1e-6)
        assert "not validated on Dask" in lazy.summary().as_text()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda data: mv.tree("group ~ x1", data), ["CART", "chaid"]),
        (lambda data: mv.mds("~ x1 + x2", data), ["in memory"]),
        (lambda data: mv.distance("~ x1 + x2", data), ["in memory"]),
        (lambda data: mv.lda("group ~ x1", data).bootstrap(), ["never collected"]),
        (lambda data: mv.lda("group ~ x1", data).cross_validate(5), ["never collected"]),
        (lambda data: mv.lda("group ~ x1", data).permutation_test(), ["never collected"]),
        (lambda data: mv.lda("group ~ x1", data).plot("histogram"), ["never collected"]),
        (lambda data: mv.lda("group ~ x1", data, weights=np.ones(ROWS)), ["name of a column"]),
        (lambda data: mv.lda("group ~ I(x2 - x2.mean())", data), ["partitions"]),
        (lambda data: mv.lda("group ~ x1", data, missing="raise"), ["'x1'", "900 rows"]),
        (lambda data: mv.lda("group ~ xx1", data), ["Did you mean 'x1'"]),
        (lambda data: mv.lda("group ~ x1", data[data.x2 > 99]), ["no rows"]),
    ],
)
def test_what_cannot_run_says_so(call, words):
    with refused(*words):
        call(partitioned(table()))


def test_numbers_in_one_partition_and_text_in_another_are_refused():
    frame = table().assign(code=["1", "2"] * 150 + ["x", "y"] * 300)
    with refused("'code'", "C(code)"):
        mv.lda("group ~ code", partitioned(frame))
    assert_same(*(mv.lda("group ~ C(code)", data).coef for data in (partitioned(frame), frame)))


def test_a_pickle_holds_no_rows_but_still_predicts():
    eager, lazy = both("lda")
    blob = pickle.dumps(lazy)
    assert b"secret-note" not in blob
    assert_same(pickle.loads(blob).predict_proba(table()), eager.predict_proba(table()), rtol=1e-6)


def test_leaving_one_out_keeps_the_knots_of_all_the_rows_and_says_so():
    lazy, eager = (mv.lda("group ~ bs(x2, df=4)", data) for data in (partitioned(table()), table()))
    with pytest.warns(mv.DataWarning, match="keep what they learned"):
        held = lazy.cross_validate()
    basis = pd.DataFrame(eager.model.exog).add_prefix("b").assign(group=table()["group"])
    assert_same(held.confusion, mv.lda("group ~ .", basis).cross_validate().confusion)


def test_on_a_cluster_of_two_worker_processes(tmp_path):
    dd.from_pandas(table(), npartitions=4).to_parquet(tmp_path)
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster):
        for name in ("lda", "manova", "chaid"):
            function, formula, options = CALLS[name]
            lazy, eager = (function(formula, data, **options) for data in (dd.read_parquet(tmp_path), table()))
            assert_same_tables(lazy, eager)
            assert_same(lazy.predict().compute(), eager.predict(), rtol=1e-6)
        with refused("infinite"):
            mv.pca("~ x2 + I(x3 / 0)", dd.read_parquet(tmp_path))


def test_transforms_do_not_learn_from_rows_that_an_expression_drops():
    data, formula = table(), "group ~ scale(x2) + y1.where(y1 > 0)"
    assert_same(mv.lda(formula, partitioned(data)).means, mv.lda(formula, data).means, rtol=1e-6, atol=1e-7)


def test_a_pickle_holds_no_values_that_an_expression_read():
    data = table()
    saved = pickle.dumps(mv.lda("group ~ I(x2 * x3) + y1", partitioned(data)))
    assert not any(value.tobytes() in saved for value in data[["x2", "x3"]].to_numpy().ravel())
