"""How often exhaustive CHAID splits the root on one predictor of noise."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study


def root_splits(generator, levels, kind):
    """The event is a split of the root, so it stands for a p-value of 0."""
    x, y = generator.integers(levels, size=1000).astype(float), generator.normal(size=1000)
    data = pd.DataFrame({"x": np.where((x == 0) & (kind == "floating"), np.nan, x), "y": y, "two": y > 0})
    right = "C(x)" if kind == "nominal" else "x"
    return {
        name: float(mv.tree(f"{left} ~ {right}", data, "chaid", exhaustive=True, max_depth=1).n_leaves == 1)
        for name, left in (("numbers", "y"), ("classes", "two"))
    }


STUDIES = [
    Study(
        "Exhaustive CHAID",
        f"n = 1,000, 1 {kind} predictor of {k} levels",
        1000,
        partial(root_splits, levels=k, kind=kind),
    )
    for kind, counts in (("ordered", (2, 10)), ("floating", (6,)), ("nominal", (5, 15, 30)))
    for k in counts
]
