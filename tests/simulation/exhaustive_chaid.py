"""How often CHAID, exhaustive or not, splits the root on one predictor of noise, by its number of levels."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study


def root_splits(generator, levels, kind, exhaustive):
    """The event is a split of the root, so it stands for a p-value of 0."""
    # Uneven levels are as regions are: the largest is 20 times the smallest. One of their two classes is rare.
    sizes = np.geomspace(1, 20 if kind == "uneven nominal" else 1, levels)
    codes, y = generator.choice(levels, 1000, p=sizes / sizes.sum()), generator.normal(size=1000)
    x = pd.Categorical.from_codes(codes - (kind == "floating"), range(levels), ordered="nominal" not in kind)
    responses = {"numbers": y, "2 classes": y > 1.28 * (kind == "uneven nominal"), "5 classes": pd.qcut(y, 5)}
    return {
        name: float(mv.tree("y ~ x", {"x": x, "y": each}, "chaid", exhaustive=exhaustive, max_depth=1).n_leaves == 1)
        for name, each in responses.items()
    }


GRID = {"nominal": (5, 8, 12, 15, 30, 60), "uneven nominal": (47,), "ordered": (5, 12, 20, 60), "floating": (12, 20)}
STUDIES = [
    Study(
        "Exhaustive CHAID" if exhaustive else "CHAID",
        f"n = 1,000, 1 {kind} predictor of {k} levels",
        300,
        partial(root_splits, levels=k, kind=kind, exhaustive=exhaustive),
    )
    for exhaustive in (False, True)
    for kind, counts in GRID.items()
    for k in counts
]
