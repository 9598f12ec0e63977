"""Agreement with R's hclust, kmeans and cluster::silhouette, and with scikit-learn's indices."""

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.metrics import calinski_harabasz_score, silhouette_samples

import mvformula as mv
from tests.support import assert_close, load

STATES = load("state_x77").set_index("state")
# The last three heights, the sizes, the cophenetic correlation and the mean silhouette. Of dune, with vegan.
IN_R = [
    (STATES, {"method": "ward"}, [9.80968144, 10.59252072, 15.78914297], [20, 18, 11, 1], 0.597456, 0.2739686),
    (STATES, {"method": "average"}, [4.490388862, 4.83609339, 7.675771591], [35, 11, 3, 1], 0.8558886, 0.3780377),
    (STATES, {"method": "complete"}, [6.46550311, 7.063917403, 9.039231639], [20, 18, 11, 1], 0.7006306, 0.2786842),
    (STATES, {"method": "single"}, [2.800197396, 3.28292969, 5.956779036], [47, 1, 1, 1], 0.6846716, 0.1178539),
    (
        load("dune"),
        {"method": "average", "metric": "braycurtis"},
        [0.6308131023, 0.7707755435, 0.7864688569],
        [13, 4, 2, 1],
        0.8168825,
        0.1902747,
    ),
    (
        load("dune"),
        {"transform": "hellinger"},
        [1.54262556, 1.861982562, 2.303789079],
        [10, 6, 4],
        0.7095087,
        0.2012185,
    ),
]


@pytest.mark.parametrize(("data", "options", "heights", "sizes", "cophenetic", "silhouette"), IN_R)
def test_hclust(data, options, heights, sizes, cophenetic, silhouette):
    res = mv.cluster("~ .", data, len(sizes), **options)
    assert res.sizes.tolist() == sizes
    assert_close(res.heights.iloc[-3:], heights)
    assert_close([res.cophenetic, res.silhouette], [cophenetic, silhouette], rtol=1e-6)


@pytest.mark.parametrize(
    ("method", "heights"),
    [("average", [78167.85751, 206310.803, 508745.338]), ("ward", [174747.217, 317152.204, 557236.4401])],
)
def test_sampling_weights_are_hclusts_members(method, heights):
    # For Ward, R was given each distance times sqrt(2 w w' / (w + w')), with weights of mean 1.
    res = mv.cluster("~ .", STATES, 3, method, standardize=False, weights=0.4 + np.arange(50) % 7 / 5)
    assert_close(res.heights.iloc[-3:], heights)


def test_kmeans_comes_near_the_best_of_3000_starts():
    best = [259.6001, 203.0192, 156.2664, 133.6917, 112.8489, 100.1815, 89.74005]
    assert_close(mv.cluster("~ .", STATES, method="kmeans", max_k=8).choices["within_ss"], best, rtol=0.01)


@pytest.mark.parametrize("method", ["ward", "kmeans"])
def test_indices(method):
    res, scores = mv.cluster("~ .", STATES, 5, method), zscore(STATES, ddof=1)
    assert_close(res.silhouette_widths(), silhouette_samples(scores, res.labels))
    assert_close(res.choices.loc[5, "calinski_harabasz"], calinski_harabasz_score(scores, res.labels))
    assert_close(res.choices.loc[5, ["silhouette", "within_ss"]], [res.silhouette, res.within_ss])
    assert_close(res.centers, STATES.groupby(res.labels).mean())
    assert_close(res.standard_centers, (res.centers - STATES.mean()) / STATES.std())
    assert_close((res.augment()["center_distance"] ** 2).sum(), res.within_ss)
