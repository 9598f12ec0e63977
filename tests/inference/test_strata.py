"""Strata are read alike from a name, a Series and a list."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from mvformula.data.source import Source
from mvformula.errors import DataError, OptionError
from mvformula.inference.resampling.strata import STRATA, adopt_strata

SITES = pd.DataFrame(np.random.default_rng(1).normal(size=(12, 3)), list("ABCDEFGHIJKL"), ["a", "b", "x"])
SITES["block"] = np.repeat(["u", "v", "w"], 4)


@pytest.mark.parametrize("strata", ["block", SITES["block"][::-1], list(SITES["block"])])
def test_each_row_gets_its_own_stratum(strata):
    adopt_strata(source := Source(SITES), strata)
    assert source.peek(STRATA).tolist() == SITES["block"].tolist()


@pytest.mark.parametrize(
    ("strata", "error", "words"),
    [
        ("blok", OptionError, "no column 'blok'"),
        (["u", "v"], OptionError, "each of the 12 rows"),
        (SITES[["block", "x"]], OptionError, "one column"),
        (SITES["block"][1:], DataError, "lacks 'A'"),
    ],
)
def test_strata_that_do_not_fit_the_rows_are_refused(strata, error, words):
    with pytest.raises(error, match=words):
        adopt_strata(Source(SITES), strata)


@pytest.mark.parametrize("analysis", [mv.permanova, mv.rda, mv.mantel])
def test_a_series_in_another_order_acts_as_its_column(analysis):
    named, given = (analysis("a + b ~ .", SITES, strata=each, n=99) for each in ("block", SITES["block"][::-1]))
    pd.testing.assert_frame_equal(given.tests, named.tests)
