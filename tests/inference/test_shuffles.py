"""The engine that deals every permutation test's orders."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from mvformula.inference.resampling.shuffles import Shuffles, ShuffleTally, pvalues_of
from mvformula.inference.resampling.strata import strata_codes
from mvformula.inference.resampling.wording import tally_notes, tally_phrase, tally_sentence
from mvformula.locale import english

STRATA = [None, np.arange(12) % 3, np.array([7, 7, 2, 7, 2, 9, 7, 7, 2, 4, 4, 7])]


def orders_of(shuffles, size=7):
    return np.vstack(list(shuffles.batches(size)))


@pytest.mark.parametrize("strata", STRATA)
@pytest.mark.parametrize("seed", [0, None])
def test_orders_keep_to_their_strata_whatever_the_batch(strata, seed):
    shuffles = Shuffles(12, 99, seed, strata)
    orders = orders_of(shuffles)
    assert shuffles.tally == ShuffleTally(99, False)
    assert np.array_equal(orders, orders_of(shuffles, 1))
    assert np.array_equal(orders, orders_of(shuffles, 500))
    assert (np.sort(orders) == np.arange(12)).all()
    assert strata is None or (strata[orders] == strata).all()


def test_free_orders_are_those_of_numpy():
    generator = np.random.default_rng(3)
    assert np.array_equal(orders_of(Shuffles(30, 20, 3)), [generator.permutation(30) for _ in range(20)])


@pytest.mark.parametrize("strata", STRATA[1:])
def test_each_row_of_a_stratum_is_as_likely_at_a_place(strata):
    orders = orders_of(Shuffles(12, 5000, 1, strata), 999)
    assert stats.chisquare(np.unique(orders[:, 0], return_counts=True)[1]).pvalue > 0.01


@pytest.mark.parametrize("strata", [np.zeros(6, int), np.array([0, 1, 0, 1, 1, 1]), np.array([0, 1, 2, 2, 1, 3])])
@pytest.mark.parametrize("kinds", [np.arange(6), np.array([1, 0, 1, 2, 1, 0])])
@pytest.mark.parametrize("side", ["alike", "alike_places"])
def test_few_orders_are_each_dealt_once(strata, kinds, side):
    def seen(order):
        return tuple(kinds[np.array(order) if side == "alike" else np.argsort(order)])

    every = {seen(order) for order in itertools.permutations(range(6)) if (strata[list(order)] == strata).all()}
    shuffles = Shuffles(6, len(every), 0, strata, **{side: kinds})
    assert shuffles.tally == ShuffleTally(len(every), True)
    assert sorted(map(seen, [range(6), *orders_of(shuffles)])) == sorted(every)
    assert not Shuffles(6, len(every) - 1, 0, strata, **{side: kinds}).tally.is_exact


def test_the_only_order_gives_one():
    shuffles = Shuffles(4, 9, 0, np.arange(4))
    assert shuffles.pvalues([1.0, 2.0], lambda orders: orders[:, :2]).tolist() == [1, 1]
    assert english(tally_phrase(shuffles.tally)) == "the only possible permutation"


def test_ties_reach_the_observed_value_and_nan_has_no_p():
    null = np.array([[0.3, 0], [0.29999, 0], [0.4, 0]])
    np.testing.assert_array_equal(pvalues_of([0.1 + 0.2, np.nan], null), [0.75, np.nan])


def test_wording():
    assert "exactly, with all 20 distinct" in english(tally_sentence(ShuffleTally(20, True)))
    assert "0.050" in english(*tally_notes(ShuffleTally(20, True)))
    assert not tally_notes(ShuffleTally(20, False))


def test_a_small_discriminant_analysis_gets_the_exact_p():
    data = pd.DataFrame({"g": list("aaaabbbb"), "x": [1, 2, 3, 6, 4, 7, 8, 9.5]})
    exact = stats.permutation_test(
        (data.x[:4], data.x[4:]), lambda a, b: abs(a.mean() - b.mean()), alternative="greater"
    )
    for fit in (mv.lda("g ~ x", data), mv.manova("x ~ g", data)):
        np.testing.assert_allclose(fit.permutation_test()["pvalue"], exact.pvalue)


def test_strata_are_read_by_label_or_by_position():
    labels, given = pd.Index(["a", "b", "c"]), pd.Series(["x ", "y", "x"], ["b", "c", "a"], name="plot")
    for strata in (given, "plot", [1, 1, 2], pd.Categorical(["x", "x", "y"])):
        assert strata_codes(strata, labels, given.to_frame()).tolist() == [0, 0, 1]
    with pytest.raises(mv.DataError, match="no stratum for 'b'"):
        strata_codes(["x", None, "y"], labels)
    with pytest.raises(mv.DataError, match="lack 'a'"):
        strata_codes(given[:2], labels)
