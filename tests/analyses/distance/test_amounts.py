"""Transforms of a table of amounts."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import mvformula as mv
from tests.support import assert_close, assert_same, load, refused, repeated

# R, vegan: dist(decostand(dune, name))[1:3], with wisconsin() and "chi.square", "pa"; log1p and sqrt as they are.
VEGAN = {
    "hellinger": [0.7678544514, 0.792009778, 0.8943463384],
    "total": [0.3913913653, 0.3697054216, 0.4178132373],
    "wisconsin": [0.4104425624, 0.3497869954, 0.4326656014],
    "chi": [1.634559099, 1.520293332, 1.928839387],
    "log1p": [3.696632983, 3.60438647, 4.185555485],
    "sqrt": [4.606563149, 4.600656851, 5.370594484],
    "presence": [2.236067977, 2.645751311, 3.16227766],
}
every = pytest.mark.parametrize("name", VEGAN)


@every
def test_against_vegan(name):
    assert_close(mv.distance("~ .", load("dune"), transform=name).condensed[:3], VEGAN[name])


@every
@pytest.mark.parametrize("method", ["classical", "metric"])
def test_new_rows_get_the_fitted_constants(name, method):
    res = mv.mds("~ .", dune := load("dune"), method, transform=name, n_starts=None if method == "classical" else 1)
    assert_same(res.transform(dune.iloc[3:5]), res.points.iloc[3:5])


@pytest.mark.parametrize("standardize", [False, True])
def test_frequencies_are_repeated_rows(standardize):
    dune, counts = load("dune"), np.arange(20) % 3 + 1
    options, first = {"transform": "chi", "standardize": standardize}, counts.cumsum() - 1
    written_out = mv.distance("~ .", repeated(dune, counts), **options).matrix.iloc[first, first]
    assert_close(mv.distance("~ .", dune, weights=counts, **options).matrix, written_out)


@pytest.mark.parametrize("options", [{"standardize": True}, {"metric": "mahalanobis"}, {"metric": "gower"}])
def test_scaling_follows_the_transform(options):
    dune, options = load("dune").iloc[:, :6], options | {"weights": 0.5 + np.arange(20) % 3}
    both = mv.distance("~ .", dune, transform="sqrt", **options)
    assert_close(both.condensed, mv.distance("~ .", np.sqrt(dune), **options).condensed)


@every
def test_an_empty_column_changes_nothing(name):
    plain, wider = (mv.distance("~ .", each, transform=name) for each in (load("dune"), load("dune").assign(none=0)))
    assert_close(wider.condensed, plain.condensed)


def test_it_is_stated_and_saved(reopened):
    res = reopened(mv.mds("~ .", load("dune"), "classical", transform="hellinger"))
    assert "Hellinger" in str(res.summary())
    assert "Hellinger" in res.report()


def test_faults_are_named():
    table = pd.DataFrame({"a": [1, 0, 2], "b": [3, 0, 1]}, ["x", "y", "z"])
    with refused("'y'", "all zeros"):
        mv.distance("~ .", table, transform="total")
    with refused("'b'", "'z'", "negative"):
        mv.distance("~ .", table.assign(b=[1, 1, -9]), transform="log1p")
    with refused("'c'", "categories"):
        mv.distance("~ .", table.assign(c=list("ppq")), transform="sqrt")
    with refused("'x'", "gaps"):
        mv.distance("~ .", table.assign(b=[None, 1, 1]), transform="chi", metric="gower")
    with refused("'y'", "all zeros"):
        mv.mds("~ .", table + 1, "classical", 1, transform="total").transform(table)
    with refused("transform", "distances already"):
        mv.mds(mv.distance("~ .", table), transform="sqrt")


def test_the_option_leaves_an_estimator_its_method():
    dune, estimator = load("dune"), clone(mv.as_estimator("mds", method="classical", transform="hellinger"))
    assert estimator.get_params()["transform_option"] == "hellinger"
    assert_close(estimator.fit(dune).transform(dune), mv.mds("~ .", dune, "classical", transform="hellinger").points)
