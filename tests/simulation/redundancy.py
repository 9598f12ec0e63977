"""The permutation tests and the bootstrap of `rda`, on skewed data. With 99 shuffles, an exact test rejects 5%."""

from functools import partial

import numpy as np
import pandas as pd

import mvformula as mv
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy


def noise(generator, n, width):
    return (generator.exponential(size=(n, width)) - 1) * np.linspace(1.5, 0.5, width)


def fit(generator, right, y, columns, **options):
    data = pd.DataFrame(y).add_prefix("sp").assign(**columns)
    return mv.rda(f"cols('sp*') ~ {right}", data, n=99, seed=int(generator.integers(2**31)), **options)


def counts(generator):
    y = generator.poisson(generator.gamma(0.5, 4, (20, 40)) * np.geomspace(2, 0.05, 40))
    columns = {"x": generator.normal(size=20), "g": np.repeat(list("abc"), [4, 6, 10])}
    res = fit(generator, "x + g", y, columns, transform="hellinger")
    return {"model": res.tests.loc["model", "pvalue"], "first axis": res.axis_tests()["pvalue"].iloc[0]}


def confounded(generator, blocks=0, rank=0, size=1.0):
    """The covariate moves the responses, and so do `rank` of the four predictors. All go with any blocks."""
    n, width = 40, 8
    block = np.arange(n) % max(blocks, 1)
    shift = generator.normal(size=max(blocks, 1))[block]
    z = generator.normal(size=n) + shift
    x = 0.7 * z[:, None] + generator.exponential(size=(n, 4))
    y = noise(generator, n, width) + np.outer(z, np.ones(width)) + 2 * np.outer(shift, np.ones(width)) * bool(blocks)
    y += size * x[:, :rank] @ np.linalg.qr(generator.normal(size=(width, width)))[0][:rank] * 2
    columns = {"z": z, "block": block, **{f"x{k + 1}": x[:, k] for k in range(4)}}
    partial = "z + C(block)" if blocks and rank else "z"
    res = fit(generator, "x1 + x2 + x3 + x4", y, columns, partial=partial, strata="block" if blocks else None)
    found = {
        "idle term": res.term_tests().loc["x4", "pvalue"],
        f"axis {rank + 1}": res.axis_tests()["pvalue"].iloc[rank],
    }
    return found if rank else {"model": res.tests.loc["model", "pvalue"]} | found


def factorial(generator):
    a, b = generator.permutation(np.repeat([0, 1, 2], [8, 12, 16])), np.arange(36) % 2
    y = noise(generator, 36, 6) + np.outer(a, np.ones(6))
    res = fit(generator, "C(a) * C(b)", y, {"a": a, "b": b})
    tests, step = res.term_tests()["pvalue"], mv.anova(res.update(". ~ C(a)"), res)["pvalue"]
    return {"idle factor": tests.iloc[1], "interaction": tests.iloc[2], "`anova`": step.iloc[0]}


def weighted(generator, scheme, effect, follows="predictors", strata=None):
    """The weights follow a predictor, or the responses."""
    stratum, weights = scheme(generator, ROWS)
    x, y, z = generator.normal(size=(ROWS, 3)), noise(generator, ROWS, 5), generator.normal(size=ROWS)
    block = np.arange(ROWS) % 10
    (x if follows == "predictors" else y)[:, 0] += 2 * (stratum == 0)
    x[:, 1] += 0.7 * z
    y += (z + effect * x[:, 0] + bool(strata) * generator.normal(size=10)[block])[:, None]
    columns = {"x1": x[:, 0], "x2": x[:, 1], "x3": x[:, 2], "z": z, "w": weights, "block": block}
    options = {"partial": "z", "weights": "w", "strata": strata}
    found = {"model": fit(generator, "x1 + x2 + x3", y, columns, **options).tests.loc["model", "pvalue"]}
    if strata:
        return found
    y[:, 1] += x[:, 2]
    res = fit(generator, "x1 + x2 + x3", y, columns, **options)
    return found | {"idle term": res.term_tests().loc["x1", "pvalue"], "axis 2": res.axis_tests()["pvalue"].iloc[1]}


def bootstrap(generator):
    x, direction = generator.normal(size=(100, 2)), np.array([0.8, 0.4, 0.4, 0.2, 0])
    y = noise(generator, 100, 5) + 1.5 * np.outer(x @ [0.8, 0.6], direction)
    table = fit(generator, "x1 + x2", y, {"x1": x[:, 0], "x2": x[:, 1]}).bootstrap(199).table
    truths = {"loading": (("loadings", "sp1", "RDA1"), 0.4), "arrow": (("arrows", "x2", "RDA1"), 0.6)}
    return {
        name: bool(table.loc[row, "lower"] <= true <= table.loc[row, "upper"]) for name, (row, true) in truths.items()
    }


STUDIES = [
    Study("`rda`, Hellinger", "20 sites, 40 species, a number and a factor", 1000, counts),
    Study("`rda`, partial", "n = 40, 8 responses, 4 predictors, a confounder", 1000, confounded),
    Study("`rda`, one real axis", "the same", 1000, partial(confounded, rank=1)),
    Study("`rda`, one weak axis", "the same", 1000, partial(confounded, rank=1, size=0.3)),
    Study("`rda`, two real axes", "the same", 1000, partial(confounded, rank=2)),
    Study("`rda`, strata", "the same, in 10 blocks that are not in the model", 1000, partial(confounded, blocks=10)),
    Study("`rda`, strata, one real axis", "the blocks in `partial`", 1000, partial(confounded, blocks=10, rank=1)),
    Study("`rda`, factorial", "n = 36, unbalanced 3 × 2", 1000, factorial),
]
INTERVALS = [Study("`rda`, bootstrap", "n = 100, 5 responses, 2 predictors", 400, bootstrap, covers=True)]
WEIGHTED = [
    WeightedStudy("`rda`, partial", 500, weighted),
    WeightedStudy("`rda`, weights that follow a response", 500, partial(weighted, follows="responses")),
    WeightedStudy("`rda`, strata", 500, partial(weighted, strata="block")),
]
