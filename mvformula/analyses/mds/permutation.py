"""Test whether a map's stress is lower than that of data with no structure."""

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
from mvformula.arrays import Floats, Ints
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, TooLargeError
from mvformula.inference.resampling.permutation import repeats_of
from mvformula.inference.resampling.shuffles import Shuffles
from mvformula.inference.tests import make_tests
from mvformula.progress import Meter

# Frequencies are written out as cases, each a point of every shuffle's map: up to this many, or this many to a row.
_MOST_CASES, _MOST_CASES_PER_ROW = 500, 3
# In logs. It is about a factor of 2, but not exactly, so that round-off cannot move round weights across an edge.
_BAND_WIDTH = 0.7


def permutation_test(problem: Problem, n: int, seed: int | None) -> pd.DataFrame:
    """Shuffle each variable on its own, or where there are only distances, the known ones among the pairs."""
    if problem.is_sampled:
        raise TooLargeError(f"A permutation test needs every pair; the limit here is {MOST_POINTS_PAIRED:,} points.")
    options, loss, weights, measure = problem.options, problem.loss, problem.weights, problem.rows.measure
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
            pair_weights = pairs.products(weights)
        # One order shuffles all the variables, laid end to end, each within strata of its own.
        bands = _bands(weights)
        strata = np.add.outer(np.arange(len(cases.columns)) * (bands.max() + 1), bands).ravel()
        shuffles = Shuffles(len(strata), n, seed, strata)
        shuffled = partial(_with_variables_shuffled, measure, cases, pair_weights, loss.kind)
    else:
        known = np.arange(len(loss.given)) if loss.weights is None else np.flatnonzero(loss.weights > 0)
        shuffles, shuffled = Shuffles(len(known), n, seed), partial(_with_pairs_shuffled, loss, known)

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
    observed = stress_of(shuffled(np.arange(shuffles.length)))
    pvalue = shuffles.pvalues(-observed, lambda orders: [-stress_of(shuffled(orders[0]))], batch=1, slack=NO_STRESS)
    return make_tests(["stress"], observed, np.nan, np.nan).assign(pvalue=float(pvalue))


def _bands(weights: Floats) -> Ints:
    """Number the bands of like sampling weights, to which a shuffle is confined.

    A variable that the weights follow then keeps its weighted spread. A free shuffle would change that spread, and the
    stress with it, though the variables were independent.
    """
    return np.asarray(np.log(weights.max() / weights) // _BAND_WIDTH, dtype=np.intp)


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
    measure: Measure, cases: Sample, pair_weights: Floats | None, kind: Scaling, order: Ints
) -> Stress:
    columns = zip(cases.columns.items(), order.reshape(-1, len(cases)) % len(cases), strict=True)
    mixed = {key: replace(column, values=column.values[own]) for (key, column), own in columns}
    distances = measure.condensed(cases.with_columns(mixed))
    # A shuffle may make a row that has no distance to any other, which could not be placed.
    unknown = np.isnan(distances)
    distances[unknown] = 0 if unknown.all() else distances[~unknown].mean()
    return Stress(distances, pair_weights, kind)


def _with_pairs_shuffled(loss: Stress, known: Ints, order: Ints) -> Stress:
    distances = loss.given.copy()
    distances[known] = distances[known[order]]
    return replace(loss, given=distances)
