"""The studentized range, beside R, SciPy and the t distribution."""

import numpy as np
import pytest
from scipy import special, stats

from mvformula.numerics.studentized import range_quantile, range_tail
from tests.support import assert_close


@pytest.mark.parametrize("df", [1, 2.5, 10, 400, 1e5, 1e10])
def test_two_means_are_t_far_into_the_tail(df):
    q = np.array([0, 0.1, 1, 3, 6, 15, 40, np.inf])
    assert_close(range_tail(q, 2, np.full(len(q), df)), 2 * special.stdtr(df, -q / np.sqrt(2)), 1e-8)


@pytest.mark.parametrize(("q", "k", "df"), [(3, 3, 1), (6, 20, 7.5), (6, 300, 2), (7, 300, 900)])
def test_matches_scipy(q, k, df):
    assert_close(range_tail(np.array([q]), k, np.array([df])), stats.studentized_range.sf(q, k, df), 1e-6)


def test_matches_r():
    # ptukey(lower.tail = FALSE) and qtukey, which promises four decimals.
    assert_close(range_tail(np.array([3.5]), 3, np.array([12])), 0.069995485275, 1e-6)
    assert_close(range_tail(np.array([6.0]), 20, np.array([100])), 0.007175203381, 1e-6)
    for k, df, q in [(3, 10, 3.876776749), (10, 20, 5.007882655), (100, 120, 6.275025996)]:
        assert_close(range_quantile(0.05, k, np.array([df])), q, atol=1e-4)


@pytest.mark.parametrize("tail", [0.99, 0.05, 1e-6])
@pytest.mark.parametrize("k", [2, 5, 300])
def test_quantiles_invert_the_tail_for_many_df(tail, k):
    df = np.geomspace(1, 1e4, 60)
    assert_close(range_tail(range_quantile(tail, k, df), k, df), np.full(len(df), tail), 1e-4)
