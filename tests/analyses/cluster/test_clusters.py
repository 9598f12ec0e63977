"""What holds of any clustering, and what is refused."""

import pickle
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from sklearn.base import BaseEstimator, clone, is_clusterer
from sklearn.metrics import silhouette_score
from sklearn.utils.estimator_checks import check_clustering

import mvformula as mv
from mvformula.analyses.cluster import kmeans, problem
from mvformula.analyses.cluster.options import Method
from mvformula.analyses.distance.options import Metric
from tests.plotting.support import faults, words
from tests.support import assert_close, assert_same, load, refused, repeated

ARRESTS = mv.datasets.load("usarrests")
every_method = pytest.mark.parametrize("method", get_args(Method))


def ratings(n, p=4, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).integers(1, 6, (n, p))).add_prefix("q")


def blobs(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 3)) + 4 * np.eye(3)[rng.choice(3, n, p=[0.6, 0.3, 0.1])]).add_prefix("x")


@every_method
def test_frequencies_are_repeated_rows_even_with_ties(method):
    data, counts = ratings(60), np.arange(60) % 4 + 1
    res, written = (
        mv.cluster("~ .", each, 4, method, standardize=False, max_k=4, weights=weights)
        for each, weights in ((data, counts), (repeated(data, counts), None))
    )
    assert_same(res.tables | {"": res.glance()}, written.tables | {"": written.glance()})
    assert res.labels.repeat(counts).tolist() == written.labels.tolist()


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("counts", [np.arange(40) % 5 + 1, np.full(40, 3)])
def test_frequencies_against_scipy_on_every_case(method, counts):
    cases, res = repeated(blobs(40), counts), mv.cluster("~ .", blobs(40), 4, method, weights=counts)
    distances = mv.distance("~ .", cases, standardize=True)
    merges = hierarchy.linkage(distances, method)
    assert_close(res.heights, merges[:, 2])
    assert_close(res.cophenetic, hierarchy.cophenet(merges, distances.condensed)[0])
    assert_close(res.silhouette, silhouette_score(distances.matrix, res.labels.repeat(counts), metric="precomputed"))


@pytest.mark.parametrize("n", [150, 3_000])
def test_kmeans_ignores_row_order_and_units(n):
    data = ratings(n, 6)
    other = data.sample(frac=1, random_state=0).assign(q0=lambda frame: 2.54 * frame["q0"] + 100)
    res, shuffled = (mv.cluster("~ .", each, 6, "kmeans", n_starts=10) for each in (data, other))
    assert len(set(zip(res.labels, shuffled.labels.sort_index(), strict=True))) == 6
    assert_same(res.predict(data), res.labels)


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("metric", ["euclidean", "braycurtis", "gower", "bare"])
def test_a_tree_of_ratings_ignores_the_order_of_rows_and_columns(method, metric):
    def fit(data):
        if metric == "bare":
            return mv.cluster(mv.distance("~ .", data, metric="cityblock").matrix, k=5, method=method)
        return mv.cluster("~ .", data, 5, method, metric=metric)

    data = ratings(200)
    res, shuffled = fit(data), fit(data.sample(frac=1, random_state=0).iloc[:, ::-1])
    assert len(set(zip(res.labels, shuffled.labels.sort_index(), strict=True))) == 5
    assert_close(res.heights, shuffled.heights)


def test_a_large_table_is_sampled_and_keeps_a_small_far_cluster(monkeypatch):
    data = pd.concat([blobs(3_000), blobs(4) + 60], ignore_index=True)
    exact = mv.cluster("~ .", data, 4, "kmeans", standardize=False, n_starts=10)
    silhouette = exact.silhouette
    monkeypatch.setattr(problem, "_MOST_POINTS_JUDGED", 600)
    monkeypatch.setattr(kmeans, "_STARTING_POINTS", 200)
    monkeypatch.setattr(kmeans, "_FINALISTS_POINTS", 2_000)
    res = exact.update(k=None, max_k=2).cut(4)
    assert res.sizes[4] == 4
    assert_close(res.within_ss, exact.within_ss, rtol=1e-3)
    assert_close(res.silhouette, silhouette, atol=0.02)
    assert "on a sample of" in str(res.summary())
    assert "on a sample of" in res.report()


@every_method
def test_a_cut_is_the_fit_with_that_k(method):
    res = mv.cluster("~ .", ARRESTS, 2, method, max_k=3)
    assert res.cut(5).problem is res.problem
    assert str(res.cut(5).summary()) == str(res.update(k=5).summary())


@every_method
def test_k_is_exact_up_to_the_distinct_rows(method):
    data = pd.DataFrame({"a": [0, 0, 0.3, 0.1 + 0.2] * 3, "b": [0, 1, 0, 1] * 2 + [0, 1, 0, 1 + 1e-15]})
    assert mv.cluster("~ .", data, 3, method).sizes.tolist() == [6, 3, 3]
    whole = mv.cluster("~ .", data, method=method)
    assert (whole.labels.tolist(), whole.silhouette, whole.within_ss) == ([1, 2, 3, 4] * 3, 1, 0)
    assert faults(whole.plot().figure) == []
    with refused("k=5", "distinct rows, 4", error=mv.DataError):
        whole.cut(5)


def test_a_tied_cut_is_stated():
    assert "equal height" in mv.cluster("~ .", {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, 3).report()


@pytest.mark.parametrize("metric", sorted(set(get_args(Metric)) - {"haversine"}))
def test_a_formula_its_distance_and_the_bare_matrix_agree(metric, reopened):
    data = load("dune").iloc[:, :12] + np.eye(20, 12, dtype=int)
    res = mv.cluster("~ .", data, 2, "complete", metric=metric, standardize=False)
    distances = mv.distance("~ .", data, metric=metric)
    measured, bare = (mv.cluster(each, k=2, method="complete") for each in (distances, distances.matrix))
    assert_same(measured.tables, res.tables)
    assert_same((bare.glance(), bare.labels), (res.glance(), res.labels))
    if res.sizes.min() > 1:
        assert_same(reopened(measured).predict(data), res.predict())


def test_distances_alone_have_no_centres(reopened):
    res = mv.cluster(mv.as_distance(load("eurodist")), k=3)
    assert "only if the given distances are Euclidean" in res.report()
    assert res.augment()["cluster"].tolist() == res.labels.tolist()
    assert str(reopened(res).summary()) == str(res.summary())
    assert res.update(k=4).k == 4
    with refused("no centres"):
        res.predict(ARRESTS)


def test_distances_with_other_weights_still_predict():
    res = mv.cluster(mv.distance("~ .", ARRESTS), k=3, method="kmeans", weights=np.arange(50) % 2 + 1, max_k=3)
    assert_same(res.predict(ARRESTS), res.labels)
    assert_same(res.predict(), res.labels)
    assert_close(res.profile().means.iloc[:, 1:].T, res.centers)
    assert "murder" in str(res.summary())


def test_mixed_variables_with_gaps():
    data = load("student_survey")[["Sex", "Smoke", "Height", "Pulse", "Age"]]
    res = mv.cluster("~ .", data, 2, "average", metric="gower")
    assert res.nobs == len(data)
    assert_close(res.centers["Height"], data.groupby(res.labels)["Height"].mean())
    assert_close(res.centers["Sex[Male]"], pd.crosstab(res.labels, data["Sex"], normalize="index")["Male"])
    assert (res.predict(data) == res.labels).mean() > 0.95
    assert "rare levels" in mv.cluster("~ .", data, 2).report()
    assert "assumes Euclidean" in res.update(method="ward").report()


def test_centres_on_the_globe_cross_the_date_line():
    places = pd.DataFrame({"lon": [179, -179, 179, -179, 0, 2], "lat": [1, 1, -1, -1, 50, 50]})
    res = mv.cluster("~ lon + lat", places, 2, "average", metric="haversine")
    assert_close(res.centers.loc[1, ["lat", "lon"]].abs(), [0, 180], atol=1e-9)
    assert_same(res.predict(places), res.labels)


def test_refusals():
    with refused("k-means", "cityblock", "average"):
        mv.cluster("~ .", ARRESTS, 3, "kmeans", metric="cityblock")
    with refused("k-means", "no variables"):
        mv.cluster(mv.distance("~ .", ARRESTS).matrix, k=3, method="kmeans")
    with refused("'same'", "does not vary"):
        mv.cluster("~ .", ARRESTS.assign(same=1))
    with refused("identical"):
        mv.cluster("~ .", ARRESTS * 0, standardize=False)
    with refused("missing", "('0', '2')"):
        mv.cluster([1, np.nan, 2])
    with refused("method='kmeans'", error=mv.TooLargeError):
        mv.cluster("~ .", blobs(100_000))


class TestProfile:
    def test_only_other_variables_are_tested(self):
        res = mv.cluster("~ log(murder) + assault", ARRESTS, 3)
        profile = res.profile("~ murder + I(assault / 2) + rape")
        plain = mv.describe(profile.formula, res.augment(), by="cluster")
        assert_same(profile.means, plain.means)
        assert_close(profile.tests["pvalue"], [None, None, plain.tests.loc["rape", "pvalue"]])
        assert "by construction" in str(profile.summary())
        assert "by construction" in profile.report()
        assert profile.update("~ murder").tests["pvalue"].isna().all()

    def test_rows_are_matched_by_label_and_keep_their_weights(self):
        data = ARRESTS.reset_index().assign(w=0.5 + np.arange(50) % 3, cluster="mine")
        data.loc[3, "murder"] = np.nan
        res = mv.cluster("~ murder + assault", data, 3, id="state", weights="w")
        profile = res.profile(data=data.sample(frac=1, random_state=0)[["state", "murder", "assault", "cluster"]])
        assert_close(profile.means.iloc[:, 1:].T, res.centers)
        assert (profile.by, profile.weight_type, profile.nobs) == ("cluster_", "sampling", 49)
        assert list(res.profile("~ .").means.index) == list(ARRESTS.columns)
        with refused("Alabama"):
            res.profile("~ rape", data.iloc[1:])


def test_fractional_frequencies_standardise_the_centres_by_n_less_one():
    weights = np.resize([0.3, 1], 50)
    res, mean = (
        mv.cluster("~ .", ARRESTS, 3, weights=weights, weight_type="frequency"),
        weights @ ARRESTS / weights.sum(),
    )
    sd = np.sqrt(weights @ (ARRESTS - mean) ** 2 / (weights.sum() - 1))
    assert_close(res.standard_centers, (res.centers - mean) / sd)


@pytest.mark.parametrize("copies", [1, 2])
def test_a_cluster_of_one_row_is_not_saved(tmp_path, copies):
    res = mv.cluster("~ .", ARRESTS, 4, "average", weights=np.full(50, copies))
    for drop_rows in (lambda: res.save(tmp_path / "fit"), res.remove_data):
        with refused("one case", "'4'", "pickle"):
            drop_rows()
    assert not list(tmp_path.iterdir())
    assert_same(pickle.loads(pickle.dumps(res)).labels, res.labels)


def test_a_pickle_keeps_clusters_that_had_no_seed():
    res = mv.cluster("~ .", ratings(100), 7, "kmeans", seed=None, n_starts=1)
    assert_same(pickle.loads(pickle.dumps(res)).labels, res.labels)


def test_estimator():
    data = ARRESTS.assign(murder=ARRESTS["murder"].iloc[1:])
    estimator = clone(mv.as_estimator("cluster", k=3, method="kmeans", transform="sqrt"))
    expected = [-1, *mv.cluster("~ .", data, 3, "kmeans", transform="sqrt").labels]
    assert is_clusterer(estimator)
    assert not hasattr(estimator, "transform")
    assert estimator.fit_predict(data).tolist() == estimator.predict(data).tolist() == expected


@pytest.mark.parametrize(("n", "word"), [(20, "19"), (50, "49"), (200, "200cases"), (1_000, "wedge")])
def test_a_dendrogram_can_be_read(n, word):
    figure = mv.cluster("~ .", blobs(n), 3).plot().figure
    assert faults(figure) == []
    assert word in words(figure)


def test_scikit_learns_check_of_clusterers_holds_but_for_counting_from_one():
    class FromZero(BaseEstimator):
        def fit(self, x):
            self.labels_ = mv.as_estimator("cluster", k=3).fit_predict(x) - 1
            return self

        def fit_predict(self, x):
            return self.fit(x).labels_

    check_clustering("cluster", FromZero())
