"""How often parallel analysis finds a component in unrelated variables, under each estimator."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import mvformula as mv
from tests.simulation.study import Study


def first_component(generator, n, gaps=0.0, shares=None, **options):
    """Stand 0 for a p-value if the first eigenvalue passes its threshold, and otherwise 1."""
    values = generator.normal(size=(n, 8))
    values = values if shares is None else np.searchsorted(special.ndtri(shares), values)
    data = pd.DataFrame(values).add_prefix("x").mask(generator.random(values.shape) < gaps)
    first = mv.pca("~ .", data, seed=int(generator.integers(2**31)), **options).parallel_analysis().iloc[0]
    return {"first component": float(first["eigenvalue"] <= first["threshold"])}


STUDIES = [
    Study("Parallel analysis", design, replicates, partial(first_component, **options))
    for design, replicates, options in [
        ("pairwise; n = 100, 8 variables, 30% gaps", 1000, {"n": 100, "gaps": 0.3, "missing": "pairwise"}),
        ("EM; n = 200, 8 variables, 20% gaps", 1000, {"n": 200, "gaps": 0.2, "missing": "em"}),
        (
            "polychoric; n = 400, 8 five-point items",
            1000,
            {"n": 400, "shares": [0.1, 0.3, 0.6, 0.85], "cor": "polychoric"},
        ),
        ("polychoric; n = 200, 8 items that 10% tick", 250, {"n": 200, "shares": [0.9], "cor": "polychoric"}),
    ]
]
