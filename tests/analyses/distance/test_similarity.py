"""The matrix of similarities."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv

SITES = pd.DataFrame({"a": [1, 0, 2], "b": [1, 3, 0], "c": [0, 1, 5]}, index=list("xyz"))


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard", "hamming", "gower", "cosine", "correlation"])
def test_it_is_one_less_the_distance(metric):
    d = mv.distance("~ .", SITES, metric=metric)
    assert pd.DataFrame(d.similarity).equals(1 - d.matrix)
    assert np.allclose(mv.as_distance(d.similarity, similarity=True).similarity, d.similarity)


def test_it_prints():
    similarity = mv.distance("~ .", SITES, metric="jaccard").similarity
    assert all(word in str(similarity.summary()) for word in ("Similarities", "Jaccard", ".333"))
    assert "類似度" in str(similarity.summary(lang="ja"))


def test_unbounded_distances_have_none():
    with pytest.raises(mv.NotApplicableError, match="'euclidean' has no upper limit"):
        _ = mv.distance("~ .", SITES).similarity
    with pytest.raises(mv.NotApplicableError, match="no known limit"):
        _ = mv.as_distance([1.0, 2.0, 2.5]).similarity
