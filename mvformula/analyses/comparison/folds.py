"""Validate predictive fits of any family on the same folds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvformula.analyses.comparison.candidate import Candidate
from mvformula.arrays import Floats, Foreign
from mvformula.design.weights import Weights
from mvformula.errors import DataError, NotApplicableError
from mvformula.inference.capabilities import Classes
from mvformula.inference.validation.folds import Scheme
from mvformula.inference.validation.held_out import RegressionValidation, Validation
from mvformula.inference.validation.validator import Scores, Validator


class Validated(NamedTuple):
    """The folds, each fit's held-out `measures`, and its pooled results; and the fits with `other_priors`."""

    scheme: Scheme
    measures: pd.DataFrame
    validations: dict[str, Validation | RegressionValidation]
    other_priors: list[str]


def validate_together(
    fits: Mapping[str, Candidate], folds: Foreign, seed: int | None, groups: Foreign, repeats: int
) -> Validated:
    """Validate each fit on the folds of the first."""
    validators = {}
    for name, fit in fits.items():
        if fit.validator is None:
            raise NotApplicableError(f"'{name}' predicts nothing, so it cannot be validated. Leave folds out.")
        validators[name] = fit.validator()
    classifies, *mixed = {isinstance(each.fitted.outcome, Classes) for each in validators.values()}
    if mixed:
        raise DataError("Some of the fits predict classes and others numbers. Write the response alike in all.")
    (first, *others), found, validations = validators.values(), [], {}
    scheme = first.deal(folds, seed, groups, repeats, [each.rows for each in others])
    for name, each in validators.items():
        each.warn_of_leaks(groups)
        try:
            predicted = list(each.folds(scheme))
        except DataError as error:
            raise DataError(f"'{name}' cannot be validated. {error}") from error
        found.append(each.scores(scheme, predicted))
        validations[name] = each.pooled(scheme, predicted)
    measures = _measures(found, scheme, first.rows.sample.weighting, classifies)
    return Validated(scheme, pd.DataFrame(measures, list(fits)), validations, _with_other_priors(validators))


def _with_other_priors(validators: Mapping[str, Validator]) -> list[str]:
    """Name the fits whose priors are not the classes' shares, if some other fit's are."""
    names = [name for name, each in validators.items() if each.has_other_priors]
    return names if len(names) < len(validators) else []


def _measures(found: list[Scores], scheme: Scheme, weighting: Weights, classifies: bool) -> dict[str, Floats]:
    """Return each fit's hit rate or R², and its gain over the first fit, with standard errors over the folds."""
    sizes, scores = found[0].sizes, np.column_stack([each.fit for each in found])
    # Left out in turn, each case of a row is a fold.
    counts = np.ones(len(sizes)) if scheme.deal else sizes / weighting.units
    are_even = weighting.sampling is None and scheme.groups is None and scheme.labels is None
    weights, columns = counts if are_even else sizes, {}
    for name, values in ("cv_hit_rate" if classifies else "cv_rsquared", scores), ("cv_gain", scores - scores[:, :1]):
        # Repeats are no new data, so the variance is that within one repeat, averaged over them.
        errors = map(_errors_of_means, *(np.split(each, scheme.repeats) for each in (values, weights, counts)))
        columns[name], columns[f"{name}_se"] = np.average(values, 0, sizes), np.sqrt(np.square(list(errors)).mean(0))
    if not classifies:
        columns["cv_rmse"] = np.sqrt([np.average(each.losses, weights=sizes) for each in found])
    return columns


def _errors_of_means(values: Floats, weights: Floats, counts: Floats) -> Floats:
    """Linearise the weighted mean of each column. A row stands for `counts` folds, which share its weight."""
    gaps, folds = values - np.average(values, axis=0, weights=weights), counts.sum()
    spread = (weights * (weights / counts)) @ gaps**2 / (folds - 1)
    return np.asarray(np.sqrt(spread / folds) * (folds / weights.sum()))
