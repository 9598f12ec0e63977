"""Any frame and any formula give finite results or one of the package's errors, with no numerical warning."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import mvformula as mv
from tests.robustness.generated import ANALYSES, Call, awkward_call, mistyped_call, plain_frame
from tests.robustness.outcomes import faults
from tests.support import assert_same

every = pytest.mark.parametrize("analysis", ANALYSES)
seeds = given(seed=st.integers(0, 2**32 - 1))
# A smaller seed is no simpler a case, so there is nothing to shrink.
quick = settings(derandomize=True, max_examples=8, phases=[Phase.generate])


def assert_sound(call):
    for step, error in faults(call)[1].items():
        raise AssertionError(f"{step} failed after {call}") from error


@every
@quick
@seeds
def test_awkward_frames(analysis, seed):
    assert_sound(awkward_call(Random(f"{analysis} {seed}"), analysis))


@every
@quick
@seeds
def test_mistyped_formulas(analysis, seed):
    assert_sound(mistyped_call(Random(f"{analysis} {seed}"), analysis))


@every
def test_generated_calls_are_not_all_refused(analysis):
    assert any(faults(awkward_call(Random(seed), analysis), lambda *_: {})[0] is not None for seed in range(30))


def test_map_of_rows_with_a_multiindex_places_new_rows():
    data = plain_frame(6, np.random.default_rng(0)).set_index(pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]]))
    res = mv.mds("~ x1 + x2", data, method="classical")
    assert_same(res.transform(data), res.points)


@pytest.mark.parametrize("scale", [1e-200, 1e100, 1e200])
@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        ("distance", "~ .", {"metric": "euclidean"}),
        ("mds", "~ .", {}),
        ("tree", "y1 ~ .", {"method": "ftest"}),
        ("tree", "y1 ~ .", {"method": "cart"}),
        ("tree", "y1 ~ .", {"method": "chaid", "min_split": 4, "min_leaf": 2}),
    ],
)
def test_extreme_scale(function, formula, options, scale):
    data = plain_frame(24, np.random.default_rng(0))[["x1", "x2", "y1"]] * scale
    assert_sound(Call(function, formula, data, options))
