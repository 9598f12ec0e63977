"""Test whether a map's stress is lower than that of data with no structure."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mvformula.analyses.distance import pairs
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.mds import smacof
from mvformula.analyses.mds.classical import Gram
from mvformula.analyses.mds.problem import MOST_POINTS_PAIRED, Problem
from mvformula.analyses.mds.quality import NO_STRESS, assess
from mvformula.analyses.mds.stress import Scaling, Stress
from mvformula.arrays import Array, Floats
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, TooLargeError
from mvformula.inference.resampling.permutation import repeats_of
from mvformula.inference.tests import make_tests
from mvformula.progress import Meter, progress

# Frequencies are written out as cases, each a point of every shuffle's map: up to this many, or this many to a row.
_MOST_CASES, _MOST_CASES_PER_ROW = 500, 3
# In logs. It is about a factor of 2, but not exactly, so that round-off cannot move round weights across an edge.
_BAND_WIDTH = 0.7

Shuffle = Callable[[Array], Array]


def permutation_test(problem: Problem, n: int, seed: int | None) -> pd.DataFrame:
    """Shuffle each variable on its own, or where there are only distances, the known ones among the pairs."""
    if problem.is_sampled:
        raise TooLargeError(f"A permutation test needs every pair; the limit here is {MOST_POINTS_PAIRED:,} points.")
    options, loss, weights, measure = problem.options, problem.loss, problem.weights, problem.rows.measure
    generator = np.random.default_rng(seed)
    shuffle: Shuffle = generator.permutation
    if measure is not None and len(measure.coding.terms) > 1 and options.pair_weights is None:
        if measure.metric == "mahalanobis":
            raise NotApplicableError(
                "This test looks for the correlations that shuffling destroys, and Mahalanobis distances have removed "
                "them already, so it could not find any. Test the map of metric='euclidean', standardize=True."
            )
        cases = _cases(measure, problem.weighting.counts)
        if problem.weighting.sampling is None:
            weights, pair_weights = np.ones(len(cases)), None
        else:
            shuffle, pair_weights = _among_like_weights(weights, shuffle), pairs.products(weights)
        shuffled = partial(_with_variables_shuffled, measure, cases, pair_weights, loss.kind)
    else:
        shuffled = partial(_with_pairs_shuffled, loss)

    def stress_of(data: Stress) -> float:
        if not data.given.any():
            return 0.0
        if options.method == "classical":
            return assess(data, Gram(data.given, weights).points(options.ndim, 1e-6)[1], weights)[0].stress
        with Meter("Lowering stress") as meter:
            run = smacof.minimise(
                data.scale_free, smacof.classical_start(data, weights, options.ndim), 1e-4, 200, meter
            )
        return float(data.once_in_units(run.stress))

    # The observed data gets the same single, quick start as the shuffles, which keeps the test exact.
    observed = stress_of(shuffled(lambda values: values))
    reached = sum(stress_of(shuffled(shuffle)) <= observed + NO_STRESS for _ in progress(range(n), "Permutations"))
    return make_tests(["stress"], observed, np.nan, np.nan).assign(pvalue=(reached + 1) / (n + 1))


def _among_like_weights(weights: Floats, shuffle: Shuffle) -> Shuffle:
    """Confine a shuffle to bands of sampling weights.

    A variable that the weights follow then keeps its weighted spread. A free shuffle would change that spread, and the
    stress with it, though the variables were independent.
    """
    steps = np.floor(np.log(weights.max() / weights) / _BAND_WIDTH)
    bands = [np.flatnonzero(steps == step) for step in np.unique(steps)]

    def confined(values: Array) -> Array:
        mixed = values.copy()
        for band in bands:
            mixed[band] = shuffle(values[band])
        return mixed

    return confined


def _cases(measure: Measure, counts: Floats) -> Sample:
    """Write each row out as many times as it counts."""
    if counts.sum() > (most := max(_MOST_CASES, _MOST_CASES_PER_ROW * len(counts))):
        raise TooLargeError(
            f"The weights count {counts.sum():,.0f} cases, and each shuffle would map them all; the limit for this "
            f"table is {most:,}. Test a sample of the cases; or if each row is one respondent, pass "
            "weight_type='sampling'."
        )
    sample = measure.rows.sample.take(repeats_of(counts, 1))
    columns = {key: replace(sample.columns[key], values=sample.values(key), gaps=None) for key in measure.coding.keys}
    return Sample(columns, pd.RangeIndex(len(sample)), slice(0, len(sample)))


def _with_variables_shuffled(
    measure: Measure, cases: Sample, pair_weights: Floats | None, kind: Scaling, shuffle: Shuffle
) -> Stress:
    mixed = {key: replace(column, values=shuffle(column.values)) for key, column in cases.columns.items()}
    distances = measure.condensed(cases.with_columns(mixed))
    # A shuffle may make a row that has no distance to any other, which could not be placed.
    unknown = np.isnan(distances)
    distances[unknown] = 0 if unknown.all() else distances[~unknown].mean()
    return Stress(distances, pair_weights, kind)


def _with_pairs_shuffled(loss: Stress, shuffle: Shuffle) -> Stress:
    distances, known = loss.given.copy(), slice(None) if loss.weights is None else loss.weights > 0
    distances[known] = shuffle(distances[known])
    return replace(loss, given=distances)
