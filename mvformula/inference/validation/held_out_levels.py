"""Predict held-out rows at a level of a factor that the other rows lack."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.arrays import Floats
from mvformula.design.sample import Sample
from mvformula.inference.capabilities import Predicts


def level_weights(sample: Sample, keys: Iterable[str]) -> dict[str, Floats]:
    """Return the weight at each level of those variables that are factors."""
    return {key: sample.counts(key) for key in keys if sample.columns[key].levels is not None}


def predict_unseen(refit: Predicts, rows: Sample, seen: Mapping[str, Floats]) -> Floats:
    """Predict rows. At a level with no weight in `seen`, average the predictions at the others, by their weights.

    The fit's own answer would be that of whichever level its coding leaves without a column.
    """
    predicted = refit.predict(rows)
    for key, weights in seen.items():
        if len(unseen := np.flatnonzero(weights[rows.values(key)] == 0)):
            others = {other: each for other, each in seen.items() if other != key}
            predicted = np.array(predicted)
            predicted[unseen] = rows.take(unseen).stacked(len(weights), _averager(refit, key, weights, others))
    return predicted


def _averager(refit: Predicts, key: str, weights: Floats, others: Mapping[str, Floats]) -> Callable[[Sample], Floats]:
    levels = np.flatnonzero(weights)

    def average(rows: Sample) -> Floats:
        places = np.r_[rows.rows].repeat(len(levels))
        columns = {name: replace(each, values=each.values[places], gaps=None) for name, each in rows.columns.items()}
        columns[key] = replace(columns[key], values=np.tile(levels, len(rows)))
        copies = Sample(columns, pd.RangeIndex(len(places)), slice(0, len(places)))
        predicted = predict_unseen(refit, copies, others).reshape(len(rows), len(levels), -1)
        return np.asarray(np.average(predicted, 1, weights[levels]))

    return average
