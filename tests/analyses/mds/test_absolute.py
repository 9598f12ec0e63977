"""The absolute level, and transforms of the table."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist

import mvformula as mv
from mvformula.datasets import load

ROADS = mv.as_distance(load("eurodist"))
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson([1, 2, 4, 8, 3], (24, 5)), columns=list("abcde"))


def test_the_distances_themselves_are_fitted():
    res = mv.mds(ROADS, level="absolute")
    distances = pdist(res.points)
    error = np.sum((distances - ROADS.condensed) ** 2)
    assert error <= 3356833.239  # R's optim, from the classical map
    assert res.stress == pytest.approx(np.sqrt(error / np.sum(distances**2)), rel=1e-9)
    assert res.stress == pytest.approx(0.072349895, abs=2e-5)
    assert [res.history.iloc[-1], res.starts.min()] == pytest.approx([res.stress] * 2, rel=1e-6)
    assert np.array_equal(res.shepard()["fitted"], ROADS.condensed)
    assert np.array_equal(*res.plot("shepard").lines[0].get_data())
    assert res.rsquared == pytest.approx(np.corrcoef(distances, ROADS.condensed)[0, 1] ** 2)
    assert "absolute level" in res.report()


def test_a_new_point_is_fitted_to_its_distances_themselves():
    res = mv.mds(ROADS.matrix.iloc[1:, 1:], level="absolute")
    given = ROADS.matrix.iloc[:1, 1:]
    placed = res.transform(given).to_numpy()[0]
    best = minimize(lambda x: np.sum((cdist([x], res.points) - given.to_numpy()) ** 2), placed + 9, method="Powell").x
    assert placed == pytest.approx(best, abs=0.5)


def test_frequencies_are_repeated_rows():
    times = np.arange(len(COUNTS)) % 3 + 1
    weighted = mv.mds("~ .", COUNTS, level="absolute", weights=times)
    repeated = mv.mds("~ .", COUNTS.loc[COUNTS.index.repeat(times)].reset_index(drop=True), level="absolute")
    assert weighted.stress == pytest.approx(repeated.stress, rel=1e-4)


def test_resamples_and_shuffles_are_judged_at_the_absolute_level():
    res = mv.mds("~ .", load("usarrests"), standardize=True, level="absolute", n_starts=1)
    ratio = res.update(level="ratio")
    sine = ratio.permutation_test(9)["value"].iloc[0]
    assert res.permutation_test(9)["value"].iloc[0] == pytest.approx(sine / np.sqrt(1 - sine**2))
    own, scaled = res.bootstrap(59).regions()["major"], ratio.bootstrap(59).regions()["major"]
    assert 1 < own.mean() / scaled.mean() < 2  # The size of the map varies too.


@pytest.mark.parametrize("options", [{"level": "absolute"}, {"method": "classical"}, {"method": "nonmetric"}])
@pytest.mark.parametrize("transform", ["hellinger", "wisconsin", "chi", "log1p"])
def test_a_transform_is_stated_repeated_and_saved(transform, options, tmp_path):
    res = mv.mds("~ .", COUNTS, transform=transform, **options)
    assert res.transform(COUNTS.iloc[:3]).to_numpy() == pytest.approx(res.points.iloc[:3].to_numpy(), abs=1e-8)
    res.save(tmp_path / "map.mvf")
    back = mv.load(tmp_path / "map.mvf")
    word = {"hellinger": "Hellinger", "wisconsin": "Wisconsin", "chi": "chi-square", "log1p": "log(1"}[transform]
    assert all(word in str(text) for fit in (res, back) for text in (fit.summary(), fit.report()))
    assert back.stress == res.stress
    assert back.update(data=COUNTS).transform(COUNTS + 1).equals(res.transform(COUNTS + 1))
