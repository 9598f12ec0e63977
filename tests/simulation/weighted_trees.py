"""The tests of trees under sampling weights that follow the predictor, the response or neither."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.weighted import ROWS, WeightedStudy

FOLLOWED = ("predictor", "response", "neither")


def draw(generator, scheme, effect, follows, levels):
    """Draw a predictor of whole numbers, a numeric response, and its two and three classes."""
    stratum, weights = scheme(generator, ROWS)
    x, y = generator.normal(size=(2, ROWS))
    # The first stratum is the heaviest, so it gets the highest values.
    lean = 1 - stratum / stratum.max()
    x, y = x + 1.5 * lean * (follows == "predictor"), y + 1.5 * lean * (follows == "response")
    x = np.digitize(x, [0.6] if levels == 2 else [-0.6, 0.1, 0.7, 1.4])
    y += effect * (x >= levels // 2)
    return pd.DataFrame({"x": x, "y": y, "two": y > 0.6, "three": np.digitize(y, [0, 1]), "w": weights})


def chaid(generator, scheme, effect, follows, levels, **options):
    """The event is a split of the root, so it stands for a p-value of 0."""
    data = draw(generator, scheme, effect, follows, levels)
    responses = {"numbers": "y", "2 classes": "two", "3 classes": "C(three)"}
    return {
        name: float(
            mv.tree(f"{response} ~ x", data, "chaid", weights="w", max_depth=1, min_leaf=20, **options).n_leaves == 1
        )
        for name, response in responses.items()
    }


def f_tree(generator, scheme, effect, follows):
    """Test two levels. To see whether they are cut apart, a third one far above takes the cut that is always made."""
    data = draw(generator, scheme, effect, follows, 2)
    found = {"F": mv.tree("y ~ x", data, weights="w", min_f=0).tests["pvalue"].item()}
    data = pd.concat([data, data[:50].assign(x=2, y=data["y"][:50] + 100)], ignore_index=True)
    for test in ("welch", "student"):
        found[f"cut, {test}"] = float(mv.tree("y ~ x", data, weights="w", alpha=0.05, test=test).n_leaves == 2)
    return found


def noise(generator, scheme, effect):
    """Give CART's weighted hit rates on noise."""
    data = pd.DataFrame(generator.normal(size=(ROWS, 3)), columns=[*"abc"]).assign(y=generator.random(ROWS) < 0.5)
    res = mv.tree("y ~ a + b + c", data, weights=scheme(generator, ROWS)[1])
    return {"apparent": res.hit_rate, "10-fold": res.cross_validate().hit_rate}


STUDIES = [
    *(
        WeightedStudy(
            f"CHAID's root split, {kind} predictor; weights follow {follows}",
            2000,
            partial(chaid, follows=follows, levels=levels),
            0.5,
        )
        for kind, levels in (("binary", 2), ("ordered", 5))
        for follows in FOLLOWED
    ),
    *(
        WeightedStudy(f"F tree; weights follow {follows}", 2000, partial(f_tree, follows=follows), 0.5)
        for follows in FOLLOWED
    ),
    WeightedStudy(
        "Exhaustive CHAID's root split, ordered predictor; weights follow response",
        1000,
        partial(chaid, follows="response", levels=5, exhaustive=True),
        0.5,
    ),
]
NOISE = [WeightedStudy("CART, 300 rows, 3 predictors", 300, noise, covers=True, is_nominal=False)]
