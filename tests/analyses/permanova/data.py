"""Counts of species at sites of an unbalanced design."""

import numpy as np
import pandas as pd


def survey(n=40):
    """Return the counts and the sites. `a` by `b` has an empty cell, and `plot` is nested in `a`."""
    rng = np.random.default_rng(11)
    a, b, x = rng.integers(3, size=n), rng.integers(2, size=n), rng.normal(size=n).round(2)
    b[a == 2] = 0
    means = np.exp(0.6 + 0.25 * rng.normal(size=(3, 8))[a] + np.outer(x, 0.15 * rng.normal(size=8)))
    index = [f"site{number}" for number in range(n)]
    counts = pd.DataFrame(rng.poisson(means * rng.gamma(2, 0.5, (n, 8))), index).add_prefix("sp")
    sites = {"a": np.array(list("pqr"))[a], "b": np.array(list("uv"))[b], "x": x + a / 2}
    sites |= {"plot": [f"{'pqr'[own]}{rng.integers(2)}" for own in a], "block": [f"k{row % 5}" for row in range(n)]}
    return counts, pd.DataFrame(sites, index)
