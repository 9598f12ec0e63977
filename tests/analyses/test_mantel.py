"""The Mantel test. R's values are those of vegan 2.6-4."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

import mvformula as mv
from mvformula import memory, threads
from mvformula.analyses.mantel import correlation, solution
from tests.support import assert_close, assert_same, refused

IRIS = mv.datasets.load("iris")
SOME = IRIS.iloc[::6]
SEPALS = mv.distance("~ cols('sepal*')", SOME, metric="braycurtis")
PETALS = mv.distance("~ cols('petal*')", SOME, metric="cityblock")
LENGTHS = mv.distance("~ sepal_length", SOME)


def noise(n, seed=0, sets=3):
    return [pdist(each) for each in np.random.default_rng(seed).normal(size=(sets, n, 2))]


def holed(distances, start, step):
    values = mv.as_distance(distances).condensed
    values[start::step] = np.nan
    return values


def sites(n=12):
    values = np.random.default_rng(1).normal(size=(n, 3))
    frame = pd.DataFrame(values, [f"s{row}" for row in range(n)], [*"abc"])
    return frame.assign(plot=np.resize([*"xyz"], n), w=np.resize([1, 2, 1, 3], n))


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("pearson", [0.66431511453, 0.330053884113, 0.655025716255, 0.307209573736]),
        # R ranks round-off apart, so it was given whole or rounded distances.
        ("spearman", [0.677348698391, 0.401885954384, 0.670499308319, 0.393990169633]),
    ],
)
def test_r_is_vegans(method, expected):
    sets = [(SEPALS, PETALS), (holed(SEPALS, 0, 7), holed(PETALS, 1, 11))]
    assert_close([mv.mantel(*two, method, control, 9).r for two in sets for control in (None, LENGTHS)], expected)


def test_six_points_get_vegans_exact_p():
    res = mv.mantel("cols('sepal*') ~ cols('petal*')", IRIS.iloc[50:56])
    assert_close(res.pvalue, 0.00972222222222)
    assert "all 720 distinct" in res.report()


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("is_partial", [False, True])
def test_every_shuffle_is_a_regression_by_hand(has_gaps, is_partial):
    first, second, control = noise(5)
    if has_gaps:
        first[2] = second[5] = control[7] = np.nan
    basis = np.column_stack([np.ones(10), control])[:, : 1 + is_partial]

    def left(values, known):
        known = known & ~np.isnan(values + basis.sum(axis=1))
        return np.where(known, values - basis @ np.linalg.lstsq(basis[known], values[known])[0], np.nan)

    moving, expected = squareform(left(first, True), checks=False), []
    for order in itertools.permutations(range(5)):
        moved = squareform(moving[np.ix_(order, order)], checks=False)
        known = ~np.isnan(moved + second)
        expected.append(pd.Series(left(moved, known)).corr(pd.Series(left(second, known))))
    res = mv.mantel(first, second, control=control if is_partial else None)
    assert_close(np.sort([res.r, *res.null]), np.sort(expected), atol=1e-10)
    assert_close(res.pvalue, np.mean(expected >= expected[0]))
    assert_close(res.augment()["contribution"].sum(), res.r)


def test_ties_reach_the_observed_r():
    line = pdist(np.arange(4)[:, None] * 0.1)
    assert mv.mantel(line, line * 3).pvalue == 2 / 24


def test_three_points_cannot_be_significant():
    res = mv.mantel([1, 2, 3], [2, 3, 5])
    assert res.pvalue == 1 / 6
    assert "cannot fall below 0.167" in res.report()
    with refused("4 points", error=mv.DataError):
        mv.mantel([1, 2, 3], [2, 3, 5], control=[1, 1, 2])
    with refused("3 points", error=mv.DataError):
        mv.mantel([1], [2])


def test_neither_batches_nor_threads_change_the_shuffles(monkeypatch):
    first, second, control = noise(40)
    expected = mv.mantel(first, second, control=control).null
    monkeypatch.setattr(threads, "count_for", lambda cells: 3)
    monkeypatch.setattr(solution, "_MOST_IN_BATCH", 17)
    np.testing.assert_array_equal(mv.mantel(first, second, control=control).null, expected)


def test_single_precision_gives_the_double_precision_p(monkeypatch):
    # Two groupings tie in many shuffles, and a faint noise splits the ties by less than single precision can tell.
    first, second = (pdist(np.arange(12)[:, None] % k, "hamming") for k in (2, 3))
    for faint in (0, 1e-8):
        two = first + faint * noise(12)[0], second
        expected = mv.mantel(*two)
        with monkeypatch.context() as patch:
            patch.setattr(correlation, "_MOST_PAIRS_IN_CACHE", 0)
            res = mv.mantel(*two)
        assert res.pvalue == expected.pvalue
        assert 0 < np.abs(res.null - expected.null).max() < 2e-7


@given(seed=st.integers(0, 999), power=st.integers(-150, 150), method=st.sampled_from(["pearson", "spearman"]))
def test_units_and_the_order_of_each_matrix_change_nothing(seed, power, method):
    data = sites().round(1)
    first, second, control = (mv.distance(f"~ {name}", data).matrix for name in "abc")
    expected = mv.mantel(first, second, method, control, 99, strata=data["plot"]).tests
    orders = (np.random.default_rng(seed + each).permutation(12) for each in range(3))
    first, second, control = (m.iloc[o, o] * 10.0**power for m, o in zip((first, second, control), orders, strict=True))
    assert_same(mv.mantel(first, second, method, control, 99, strata=data["plot"]).tests, expected)


def test_a_label_that_one_lacks_is_named():
    whole, part = mv.distance("~ a", sites()), mv.distance("~ b", sites().drop(index="s4"))
    for call, name in [((whole, part), "d2"), ((part, whole), "d1"), ((whole, whole, "pearson", part), "control")]:
        with refused(f"{name} lacks 's4'", error=mv.DataError):
            mv.mantel(*call)


def test_a_control_is_matched_by_label_where_d1_has_none():
    first, second, control = (mv.distance(f"~ {name}", sites()) for name in "abc")
    res = mv.mantel(d1=first.condensed, d2=second, control=control.matrix.iloc[::-1, ::-1])
    assert_same(res.tests, mv.mantel(first, second, control=control).tests)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_no_correlation_is_nan_and_says_why(method):
    first, second, _ = noise(8)
    flat = np.resize([0.1 + 0.2, 0.3], 28)
    for call, words in [
        ((flat, second, method), "first matrix were equal"),
        ((first, flat * 0, method), "second matrix were equal"),
        ((first, second, method, 2 + 3 * first), "correlated with the first"),
        ((first, second, method, (9 - second).astype("float32")), "correlated with the second"),
    ]:
        res = mv.mantel(*call)
        assert np.isnan([res.r, res.pvalue, *res.augment()["contribution"]]).all()
        assert words in res.report()
        assert words in res.diagnostics().loc["undefined", "note"]
        assert res.plot().has_data()
        assert not res.plot("null").has_data()
    idle = mv.mantel(first, second, method, flat)
    assert_close(idle.tests, mv.mantel(first, second, method).tests)
    assert "controls for nothing" in str(idle.summary())


def test_gaps_and_dropped_rows_are_reported():
    assert "43 lacked a distance" in mv.mantel(holed(SEPALS, 0, 7), PETALS).report()
    data = sites().assign(c=[np.nan] + [0] * 11)
    res = mv.mantel(mv.distance("~ a + c", data), mv.distance("~ b + c", data))
    assert all("1 of " in text or "Of 12" in text or "Of the 12" in text for text in (res.report(), str(res.summary())))
    square = mv.distance("~ a", sites()).matrix
    square.loc["s3"] = square["s3"] = np.nan
    with refused("'s3'", error=mv.DataError):
        mv.mantel(square, mv.distance("~ b", sites()))


def test_strata_by_name_label_or_position():
    data = sites(9)
    first, second = mv.distance("~ a", data), mv.distance("~ b", data.iloc[::-1])
    res = mv.mantel(first, second, strata="plot")
    assert res.glance()["permutations"].item() == 6**3
    fits = [mv.mantel(first, second, strata=each) for each in (data["plot"][::-1], list(data["plot"]))]
    for other in [*fits, res.update(), mv.mantel("a ~ .", data[["a", "b", "plot"]], strata="plot").update()]:
        assert_same(other.tests, res.tests)
    assert mv.mantel(first, second, strata=range(9)).pvalue == 1
    with refused("'plots'", error=mv.OptionError):
        mv.mantel(first, second, strata="plots")


def test_frequencies_that_a_distance_carries_are_repeated_rows():
    data = sites()
    first, second = mv.distance("~ a", data), mv.distance("~ b", data.iloc[::-1], weights="w")
    res = mv.mantel(first, second)
    assert_same(res.tests, mv.mantel("a ~ b", data.loc[data.index.repeat(data["w"])]).tests)
    assert_same(res.update().tests, res.tests)
    assert_same(mv.mantel(first, second.matrix, weights="w").tests, res.tests)
    with refused("different weights", error=mv.DataError):
        mv.mantel(mv.distance("~ a", data, weights=data["w"] + 1), second)


def test_sampling_weights_are_refused_with_a_way_out():
    data = sites()
    first, second = mv.distance("~ a", data, weights=data["w"] / 3), mv.distance("~ b", data)
    for call in (lambda: mv.mantel(first, second), lambda: mv.mantel("a ~ b", data, weights=data["w"] / 3)):
        with refused("sampling weights", "leave out the weights", error=mv.NotApplicableError):
            call()
    assert_same(mv.mantel(first, second, weights=np.ones(12)).tests, mv.mantel("a ~ b", data).tests)


def test_sizes_that_would_not_fit_are_refused(monkeypatch):
    with refused("108,000 cases", error=mv.TooLargeError):
        mv.mantel("a ~ b", sites(), weights=np.full(12, 9000), weight_type="frequency")
    monkeypatch.setattr(memory, "MOST_BYTES", 1e8)
    with refused("Mantel test of 50,000 points", error=mv.TooLargeError):
        mv.mantel("a ~ b", sites(50_000))


def test_each_side_of_a_formula_has_its_metric():
    res = mv.mantel("cols('sepal*') ~ cols('petal*')", SOME, control=LENGTHS, metric=("braycurtis", "cityblock"))
    assert_same(res.update().tests, mv.mantel(SEPALS, PETALS, control=LENGTHS).tests)


def test_update_keeps_the_distances_and_the_control():
    res = mv.mantel(SEPALS, PETALS, control=LENGTHS)
    assert_same(res.update(method="spearman").tests, mv.mantel(SEPALS, PETALS, "spearman", LENGTHS).tests)
    assert_same(res.update(control=None, data=LENGTHS).tests, mv.mantel(SEPALS, LENGTHS).tests)


def test_a_file_holds_no_distance_and_no_label(tmp_path):
    data = sites().rename(index="secret-{}".format)
    distances = [mv.distance(f"~ {name}", data) for name in "abc"]
    res = mv.mantel(*distances[:2], control=distances[2], strata=data["plot"])
    res.save(tmp_path / "fit")
    back = mv.load(tmp_path / "fit")
    assert (str(back.summary()), back.report()) == (str(res.summary()), res.report())
    assert back.plot().has_data()
    res.remove_data()
    for content in (pickle.dumps(back), pickle.dumps(res)):
        assert b"secret" not in content
        assert not any(value.tobytes() in content for each in distances for value in each.condensed)
    with refused("afresh", error=mv.NotApplicableError):
        back.update(n=9)


def test_many_pairs_are_binned():
    (cells,) = mv.mantel(*noise(120, sets=2), n=9).plot().collections
    assert cells.get_array().sum() == 120 * 119 / 2


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((SEPALS,), {}, ["two sets"]),
        ((SEPALS, SOME.iloc[:, :4]), {}, ["d2", "distance('~ .', data)"]),
        ((SEPALS, PETALS), {"metric": "cosine"}, ["'metric'", "formula"]),
        ((SEPALS, PETALS), {"control": "species"}, ["control takes distances"]),
        ((SEPALS, PETALS), {"method": "kendall"}, ["'spearman'"]),
        (("SEPALS ~ PETALS",), {}, ["'SEPALS'", "mantel(d1, d2)"]),
        ((SEPALS, holed(PETALS, 0, 9)), {"missing": "raise"}, ["'d2'", "missing"]),
        ((SEPALS, PETALS), {"n": 0}, ["n must"]),
        (("a ~ b", sites()), {"metric": ["cosine"]}, ["two for"]),
        (("a ~ b", sites()), {"metric": ("cosine", "euclid")}, ["'euclidean'"]),
    ],
)
def test_bad_calls(arguments, options, words):
    with refused(*words):
        mv.mantel(*arguments, **options)


def test_strata_by_position_lose_the_rows_that_the_table_does():
    data = sites()
    data.loc["s3", "a"] = np.nan
    expected = mv.mantel("a ~ b", data, strata="plot")
    for strata in (list(data["plot"]), data["plot"].drop("s3").to_numpy()):
        res = mv.mantel("a ~ b", data, strata=strata)
        assert res.pvalue == res.update().pvalue == expected.pvalue


def test_the_null_keeps_no_order_from_which_distances_could_be_solved():
    assert mv.mantel(SEPALS, PETALS).null.is_monotonic_increasing


def test_a_pvalue_of_exactly_five_percent_rejects():
    assert "a significant positive correlation" in mv.mantel(SEPALS, PETALS, n=19).report()


def test_the_variables_are_named_and_a_shared_metric_is_reported_once():
    res = mv.mantel(mv.distance("~ .", SOME[["petal_length", "petal_width"]]), LENGTHS)
    assert "from petal_length and petal_width" in str(res.summary())
    assert res.report().count("Euclidean") == 1


def test_a_control_in_the_place_of_method():
    with pytest.raises(mv.OptionError, match="control="):
        mv.mantel(SEPALS, PETALS, LENGTHS)


def test_a_series_of_strata_keeps_its_column_out_of_the_dot():
    data = sites()[["a", "b", "plot"]]
    assert_close(mv.mantel("a ~ .", data, strata=data["plot"]).r, mv.mantel("a ~ b", data).r)
