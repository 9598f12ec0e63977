"""Extractions and rotations reach the best optimum. `data/expected/optima.json` has R's best of 200 starts."""

import numpy as np
import pytest

import mvformula as mv
from mvformula.analyses.components import rotation
from mvformula.numerics import extraction
from mvformula.numerics.starts import best_of_starts
from tests.support import assert_close, assert_same, expected, load

TABLES = {
    "soils": load("soils").iloc[:, 3:],
    "states": load("state_x77").iloc[:, 1:],
    "glass": load("forensic_glass").iloc[:, :9],
    "births": load("birth_weight").select_dtypes("number"),
    "dune": load("dune").iloc[:, :13],
    "bfi": load("bfi").iloc[:, :25],
    "bfi_few": load("bfi").iloc[:70, :16],
}


def misfit(res):
    correlations, uniqueness = res.correlations.to_numpy(), np.diag(res.uniqueness)
    if res.model.method == "ml":
        return res.fit_test()["value"].item()
    return (np.linalg.eigvalsh(correlations - uniqueness)[: -res.nfactors] ** 2).sum() / 2


def complexity(res, method):
    squares = (res.loadings**2).div(res.communality, axis=0).to_numpy()
    if method == "oblimin":
        return ((squares.sum(axis=1) ** 2).sum() - (squares**2).sum()) / 4
    gamma = {"quartimax": 0, "varimax": 1, "equamax": squares.shape[1] / 2}[method]
    return (gamma * (squares.sum(axis=0) ** 2).sum() / len(squares) - (squares**2).sum()) / 4


@pytest.mark.parametrize(("case", "best"), expected("optima", "extractions").items())
def test_extraction_is_as_good_as_the_best_of_r(case, best):
    table, count, method = case.split()
    res = mv.factor("~ .", TABLES[table], int(count), method=method, rotation=None)
    assert res.converged
    assert best - 1e-4 < misfit(res) < best + 1e-8


@pytest.mark.parametrize(("case", "best"), expected("optima", "rotations").items())
def test_rotation_is_as_good_as_the_best_of_r(case, best):
    table, count, method = case.split()
    res = mv.pca("~ .", TABLES[table], ncomp=int(count), rotation=method)
    assert res.converged
    assert best - 1e-4 < complexity(res, method) < best + 1e-8


def test_rotations_of_factors_that_one_start_misses():
    # R: GPArotation::oblimin and stats::varimax, the best of 200 starts.
    assert complexity(mv.factor("~ .", TABLES["soils"], 2, rotation="oblimin"), "oblimin") <= 0.11251056783
    nine = mv.factor("~ .", TABLES["bfi"], 9)
    assert complexity(nine, "varimax") * 4 / 25 <= -0.43163843555
    varimax = nine.loadings.to_numpy()
    promax = varimax @ np.linalg.lstsq(varimax, varimax * np.abs(varimax) ** 3, rcond=None)[0]
    likeness = np.corrcoef(promax, nine.rotate("promax").loadings, rowvar=False)[:9, 9:]
    assert_close(np.abs(likeness).max(axis=1), np.ones(9))


@pytest.mark.parametrize(
    ("table", "count", "method", "turn"),
    [
        ("soils", 4, "ml", "varimax"),
        ("soils", 2, "ml", "oblimin"),
        ("dune", 4, "pa", "promax"),
        ("bfi_few", 7, "ml", "equamax"),
    ],
)
def test_neither_order_nor_seed_matters(table, count, method, turn):
    res = mv.factor("~ .", TABLES[table], count, method=method, rotation=turn)
    shuffled = TABLES[table].sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    other = mv.factor("~ .", shuffled, count, method=method, rotation=turn, seed=None)
    assert_same(other.loadings.loc[res.loadings.index], res.loadings, atol=1e-6)


@pytest.mark.parametrize(("optima", "affordable", "used"), [(1, 1e6, 32), (2, 1e6, 64), (99, 1e6, 512), (99, 5, 5)])
def test_starts_go_on_while_they_disagree_and_can_be_afforded(optima, affordable, used):
    rounds = []

    def search(generator, count):
        rounds.append(count)
        values = np.arange(count) % optima
        return values, values[:, None]

    assert best_of_starts(search, optima - 1, np.array([optima - 1]), affordable) == [0]
    assert sum(rounds) == used


@pytest.mark.parametrize("turn", ["varimax", "promax", "oblimin"])
def test_a_resample_starts_from_the_fit_alone(turn, monkeypatch):
    res = mv.factor("~ .", TABLES["soils"], 4, rotation=turn)
    # Promax finds its varimax optimum again, once for all the resamples.
    res.model.resample(res.rows, res.solution)
    for module in (extraction, rotation):
        monkeypatch.delattr(module, "best_of_starts")
    loadings, *_ = res.model.resample(res.rows, res.solution).values()
    assert_close(loadings, res.loadings, atol=1e-6)
    assert len(res.bootstrap(5).samples) == 5


@pytest.mark.parametrize("fit", [mv.factor, lambda *args: mv.pca(*args[:2], ncomp=3, rotation="varimax")])
def test_report_says_that_a_rotation_did_not_converge(fit, monkeypatch):
    assert "converge" not in fit("~ .", TABLES["soils"], 3).report()
    for stage in ("_ROUGH", "_EXACT"):
        monkeypatch.setattr(rotation, stage, (0, 1))
    assert "The rotation did not converge." in fit("~ .", TABLES["soils"], 3).report()


def test_report_says_that_an_extraction_did_not_converge(monkeypatch):
    monkeypatch.setattr(extraction._Problem, "settle", lambda self, start, gain: np.full_like(start, 0.5))
    assert "The extraction did not converge." in mv.factor("~ .", TABLES["soils"], 2).report()
