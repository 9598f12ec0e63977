"""The bootstrap of a map."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from mvformula.analyses.mds.resampling import Remapper, laid_over
from tests.support import assert_close, assert_same, refused


def cloud(n=40, spreads=(4, 3, 0.7, 0.5)):
    return pd.DataFrame(np.random.default_rng(1).normal(size=(n, len(spreads))) * spreads).add_prefix("x")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "classical", "standardize": True},
        {"method": "classical", "metric": "cityblock", "add": "lingoes"},
        {"method": "classical", "metric": "gower"},
        {"method": "metric", "n_starts": 1},
        {"method": "nonmetric", "n_starts": 1},
    ],
    ids=str,
)
def test_a_resample_is_the_weighted_map_with_the_other_rows_placed(options):
    data = cloud().assign(x2=lambda rows: rows["x0"] + rows["x2"], x3=lambda rows: rows["x1"] + rows["x3"])
    res, weights = mv.mds("~ .", data, **options), np.arange(40.0) % 3
    points, stress = Remapper.of(res.problem, res.solution.points).refit(res.rows.sample.reweighted(weights)).values()
    direct = mv.mds("~ .", data, weights=weights, **options)
    assert_close(stress, [direct.stress], rtol=0.01)
    placed = laid_over(direct.transform(data).to_numpy(), res.solution.points, np.ones(40))
    assert_close(points, placed, atol=0.02 * res.solution.points.std())


@pytest.mark.parametrize("method", ["classical", "metric"])
def test_an_exact_map_has_no_error(method):
    table = mv.mds("~ .", cloud(spreads=(2, 1)), method).bootstrap(9).table
    assert_close(table["upper"] - table["lower"], np.zeros(81), atol=0.02)


def test_distances_of_a_formula_are_resampled_as_its_rows():
    data, options = cloud(), {"metric": "cityblock", "weights": np.linspace(0.5, 2, 40)}
    found = mv.mds(mv.distance("~ .", data, **options), method="classical").bootstrap(9)
    assert_same(found.table, mv.mds("~ .", data, "classical", **options).bootstrap(9).table)


def test_frequencies_count_as_cases():
    once, four = (mv.mds("~ .", cloud(), "classical", weights=np.full(40, count)).bootstrap(99) for count in (1, 4))
    assert 1.7 < (once.regions()["major"] / four.regions()["major"]).median() < 2.6


def test_each_region_holds_its_share_of_the_resamples():
    found = mv.mds("~ .", cloud(), "classical").bootstrap(99, level=0.8)
    regions = found.regions()
    gaps = found.samples[:, :40] + 1j * found.samples[:, 40:80] - regions[["Dim1", "Dim2"]].to_numpy() @ [1, 1j]
    major, minor, angle = regions[["major", "minor", "angle"]].to_numpy().T
    gaps *= np.exp(-1j * np.radians(angle))
    assert_close((np.hypot(gaps.real / major, gaps.imag / minor) <= 1 + 1e-9).sum(axis=0), np.full(40, 80))
    ax = found.plot()
    assert len(ax.collections[0].get_paths()) == 40
    assert ax.get_title("left") == "80% bootstrap confidence regions"
    assert "Procrustes" in found.report()


def test_points_in_an_arbitrary_plane_get_no_intervals():
    res = mv.mds("~ .", cloud(spreads=(5, 1, 1, 0.1)), "classical")
    found = res.bootstrap(9)
    assert list(found.table.index.unique("quantity")) == ["stress"]
    assert "not clearly larger" in found.report()
    assert "not clearly larger" in found.summary().as_text()
    for ask in (found.plot, found.regions, lambda: found["points"]):
        with refused("dimension 2", "ndim"):
            ask()
    assert res.update(ndim=3).bootstrap(9).regions((1, 3)).shape == (40, 5)


def test_maps_without_a_bootstrap_say_why():
    data = cloud(12)
    for word, res in {
        "distance matrix": mv.mds(mv.datasets.load("eurodist"), method="classical"),
        "Mahalanobis": mv.mds("~ .", data, "classical", metric="mahalanobis"),
        "pair_weights": mv.mds("~ .", data, pair_weights=np.arange(1.0, 67), n_starts=1),
    }.items():
        with refused(word, error=mv.NotApplicableError):
            res.bootstrap()
