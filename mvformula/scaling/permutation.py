"""Test whether a map's stress is lower than that of data with no structure."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mvformula.numerics.inference import make_tests
from mvformula.numerics.permutation import repeats_of
from mvformula.progress import Meter, progress
from mvformula.scaling import pairs, smacof
from mvformula.scaling.classical import Gram
from mvformula.scaling.quality import assess
from mvformula.scaling.stress import Stress


def permutation_test(model: Any, loss: Stress, n: int, seed: int | None) -> pd.DataFrame:
    """Shuffle each variable on its own, or where there are only distances, the known ones among the pairs."""
    generator, weights, measure = np.random.default_rng(seed), model.design.sample.weights, model.measure

    if measure is not None and len(measure.coding.terms) > 1 and model.pair_weights is None:
        sample = measure.design.sample.take(repeats_of(weights, int(weights.sum())))
        columns = {
            key: replace(sample.columns[key], values=sample.values(key), gaps=None) for key in measure.coding.keys
        }
        cases = replace(
            sample,
            columns=columns,
            table_index=pd.RangeIndex(len(sample)),
            rows=slice(0, len(sample)),
            table_weights=None,
        )
        weights = np.ones(len(cases))

        def shuffled(shuffle: Any) -> Stress:
            mixed = cases.with_columns(
                {key: replace(column, values=shuffle(column.values)) for key, column in columns.items()}
            )
            distances = pairs.condense(np.ascontiguousarray(measure.coordinates(mixed)), measure.between)
            known = ~np.isnan(distances)
            return Stress(np.nan_to_num(distances), None if known.all() else known * 1.0, loss.kind)

    else:

        def shuffled(shuffle: Any) -> Stress:
            distances, known = loss.given.copy(), slice(None) if loss.weights is None else loss.weights > 0
            distances[known] = shuffle(distances[known])
            return replace(loss, given=distances)

    def stress_of(data: Stress) -> float:
        if model.method == "classical":
            return assess(data, Gram(data.given, weights).points(model.ndim, 1e-6)[1]).stress
        with Meter("Lowering stress") as meter:
            return smacof.minimise(data, smacof.classical_start(data, weights, model.ndim), 1e-4, 200, meter).history[
                -1
            ]

    # The observed data gets the same single, quick start as the shuffles, which keeps the test exact.
    observed = stress_of(shuffled(lambda values: values))
    reached = sum(
        stress_of(shuffled(generator.permutation)) <= observed + 1e-7 for _ in progress(range(n), "Permutations")
    )
    return make_tests(["stress"], observed, np.nan, np.nan).assign(pvalue=(reached + 1) / (n + 1))
