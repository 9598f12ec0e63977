"""Validate predictive fits of any family on the same folds."""

import numpy as np
import pandas as pd

from mvformula.base.results import Results
from mvformula.common.confusion import most_probable
from mvformula.errors import DataError
from mvformula.numerics.folds import deal
from mvformula.progress import progress


def validate_together(fits: dict[str, Results], folds: int, seed: int | None) -> pd.DataFrame:
    """Return each fit's validated hit rate or R², and its gain over the first fit, with SEs over the folds."""
    weights = next(iter(fits.values())).model.design.sample.weights
    targets = {name: fit._target() for name, fit in fits.items()}
    first = next(iter(targets.values()))
    classifies = first.ndim == 1
    if any(target.ndim != first.ndim for target in targets.values()):
        raise DataError("Some of the fits predict classes and others numbers. Write the response alike in all.")
    variances = {
        name: np.average((y - np.average(y, axis=0, weights=weights)) ** 2, axis=0, weights=weights)
        for name, y in targets.items()
    }
    sizes, scores, errors = [], [], np.zeros(len(fits))
    for held in progress(deal(weights, folds, seed, first if classifies else None), "Folds", folds):
        rows, own = np.flatnonzero(held), []
        for place, (name, fit) in enumerate(fits.items()):
            predicted, actual = fit._predict_held_out(held), targets[name][rows]
            if classifies:
                own.append(np.average(most_probable(predicted) == actual, weights=held[rows]))
            else:
                squares = np.average((predicted - actual) ** 2, axis=0, weights=held[rows])
                own.append(1 - np.mean(squares / np.where(variances[name], variances[name], np.nan)))
                errors[place] += squares.mean() * held.sum() / weights.sum()
        sizes.append(held.sum())
        scores.append(own)
    by_fold, columns = np.array(scores), {}
    for name, values in (
        ("cv_hit_rate" if classifies else "cv_rsquared", by_fold),
        ("cv_gain", by_fold - by_fold[:, :1]),
    ):
        columns[name], columns[f"{name}_se"] = (
            np.average(values, axis=0, weights=sizes),
            values.std(axis=0, ddof=1) / np.sqrt(folds),
        )
    return pd.DataFrame(columns | ({} if classifies else {"cv_rmse": np.sqrt(errors)}), list(fits))
