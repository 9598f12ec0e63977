"""Units, offsets, row order and the reference level change no test."""

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from tests.contract.analyses import over
from tests.support import TEST_COLUMNS, assert_close

METHODS = ("dimension_test", "mv_test", "term_tests")


def statistics(res):
    """Stack the tests of a fit, but for those of single dummies. Checks go by name, as some follow the groups."""
    tables = [res.tests, *(getattr(res, name)() for name in METHODS if hasattr(res, name))]
    return pd.concat([*tables, res.diagnostics().query("pvalue.notna()").sort_index()])[TEST_COLUMNS]


def assert_same_tests(analysis, data):
    assert_close(statistics(analysis.fit(data)), statistics(analysis.fit()), rtol=1e-6)


@over(lambda analysis: analysis.has_tests and analysis.unit_free and analysis.numeric)
@given(draws=st.data())
def test_units(analysis, draws):
    data, factors = analysis.data(), [1, -1, 2.54] if analysis.sign_free else [1, 2.54]
    for column in analysis.numeric:
        data[column] *= draws.draw(st.sampled_from(factors)) * 10.0 ** draws.draw(st.integers(-12, 12))
    assert_same_tests(analysis, data)


@over(lambda analysis: analysis.has_tests and analysis.numeric)
@given(draws=st.data())
def test_offsets(analysis, draws):
    # On a binary grid the sums are exact, so any change is the analysis's own.
    data = analysis.data()
    data[list(analysis.numeric)] = (data[list(analysis.numeric)] * 1024).round() / 1024
    shifted = data.copy()
    for column in analysis.numeric:
        shifted[column] += draws.draw(st.sampled_from([-1, 1])) * 10 ** draws.draw(st.integers(0, 7))
    assert_close(statistics(analysis.fit(shifted)), statistics(analysis.fit(data)), rtol=1e-6)


@over(lambda analysis: analysis.has_tests)
@given(seed=st.integers(0, 2**32 - 1))
def test_row_order(analysis, seed):
    assert_same_tests(analysis, analysis.data().sample(frac=1, random_state=seed))


@over(lambda analysis: analysis.has_tests and analysis.factors)
@given(draws=st.data())
def test_reference_level(analysis, draws):
    data = analysis.data()
    for column in analysis.factors:
        data[column] = pd.Categorical(data[column], draws.draw(st.permutations(sorted(set(data[column])))))
    assert_same_tests(analysis, data)
