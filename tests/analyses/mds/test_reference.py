"""Distances and maps against R and scikit-learn. `data/expected/{distance,mds}.json` name each case's source."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist

import mvformula as mv
from tests.support import assert_close, assert_close_up_to_sign, expected, load


def flower(holes=False):
    frame = load("flower").astype(dict.fromkeys(["winters", "shadow", "tubers", "color"], "category"))
    frame = frame.assign(**{name: pd.Categorical(frame[name], ordered=True) for name in ("soil", "preference")})
    blanks = {"height": [0, 3], "color": [1], "soil": [4]} if holes else {}
    return frame.assign(**{name: frame[name].mask(frame.index.isin(rows)) for name, rows in blanks.items()})


def roads():
    return mv.as_distance(load("eurodist")).condensed


def arrests(**options):
    return mv.distance("~ .", load("usarrests"), **options)


DISTANCES = {
    **{
        metric: lambda metric=metric: arrests(metric=metric)
        for metric in ("euclidean", "cityblock", "chebyshev", "canberra", "cosine", "correlation", "mahalanobis")
    },
    **{
        metric: lambda metric=metric: mv.distance("~ .", load("dune"), metric=metric)
        for metric in ("braycurtis", "jaccard", "hamming")
    },
    "minkowski": lambda: arrests(metric="minkowski", p=3),
    "standardized": lambda: arrests(standardize=True),
    "gower": lambda: mv.distance("~ .", flower(), metric="gower"),
    "gower_with_holes": lambda: mv.distance("~ .", flower(holes=True), metric="gower"),
    "indicators": lambda: mv.distance("~ color + I(spacing / 10)", flower()),
    "haversine": lambda: mv.distance("~ lat + lon", load("japan_cities"), metric="haversine"),
}
MAPS = {
    "ratio": lambda: mv.mds(roads()),
    "interval": lambda: mv.mds(arrests(metric="manhattan", standardize=True).condensed ** 1.5, level="interval"),
    "three_dimensions": lambda: mv.mds("~ .", load("dune"), metric="braycurtis", method="nonmetric", ndim=3),
    "primary": lambda: mv.mds(np.ceil(roads() / 500), method="nonmetric"),
    "secondary": lambda: mv.mds(np.ceil(roads() / 500), method="nonmetric", ties="secondary"),
    "missing_pairs": lambda: mv.mds(np.where(np.arange(210) % 9 == 4, np.nan, roads())),
}


@pytest.mark.parametrize("case", DISTANCES)
def test_distances(case):
    condensed, desired = DISTANCES[case]().condensed, expected("distance", case)
    assert_close(condensed[: len(desired["first"])], desired["first"])
    assert_close(condensed.sum(), desired["total"])


@pytest.mark.parametrize("add", [None, "cailliez", "lingoes"])
def test_classical(add):
    res, desired = mv.mds(roads(), method="classical", add=add), expected("mds", add or "classical")
    assert_close_up_to_sign(res.points[:8], desired["first_points"])
    for name in desired.keys() - {"first_points"}:
        assert_close(getattr(res, name), desired[name])


@pytest.mark.parametrize("through_pairs", [False, True])
def test_classical_places_new_rows(through_pairs):
    old, new = load("usarrests")[:44], load("usarrests")[44:]
    given = (mv.distance("~ .", old),) if through_pairs else ("~ .", old)
    res = mv.mds(*given, method="classical")
    assert_close_up_to_sign(pd.concat([res.points[:4], res.transform(new)]), expected("mds", "new_rows")["points"])


@pytest.mark.parametrize("case", MAPS)
def test_stress_is_as_low_as_the_peers(case):
    res = MAPS[case]()
    assert res.converged
    assert round(res.stress, 6) <= expected("mds", case)["lowest_stress"]


def test_arrows():
    res = mv.mds(arrests(standardize=True), method="classical")
    assert list(res.fit_variables().index) == list(load("usarrests"))
    assert_close(res.fit_variables().iloc[:, :3], expected("mds", "arrows")["table"])
    assert_close(res.fit_variables("~ .", load("usarrests")[::-1]).iloc[:, :3], expected("mds", "arrows")["table"])


def test_procrustes_matches_by_label_and_agrees_with_scipy():
    res, target = mv.mds(arrests(), method="classical"), load("usarrests")[["murder", "rape"]]
    _, unit, disparity = procrustes(target, res.points)
    fit = res.procrustes(target[::-1])
    assert_close(fit.disparity, disparity)
    assert_close(fit.points, unit * np.linalg.norm(target - target.mean()) + target.mean().to_numpy())


@pytest.mark.parametrize("method", ["classical", "metric"])
def test_cities_are_rebuilt_from_their_distances(method):
    true = load("japan_cities")[["lon", "lat"]].to_numpy()
    res = mv.mds(pdist(true), method=method)
    assert_close(pdist(res.points), pdist(true))
    assert_close(res.procrustes(true).points, true)
