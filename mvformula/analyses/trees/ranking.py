"""Turn a fit's rows into the population that a tree grows on."""

from collections.abc import Sequence
from functools import partial

from mvformula import threads
from mvformula.analyses.trees.deciles import distributions
from mvformula.analyses.trees.partitioned import NodeRows, PartitionedPopulation
from mvformula.analyses.trees.population import Population
from mvformula.analyses.trees.predictors import RankedPredictor, as_numbers, categorical, labels_of, numeric
from mvformula.arrays import Ints
from mvformula.design.design import Design
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.formula.terms import keys_of


def population_of(rows: Rows, bins: bool) -> Population:
    """Rank the predictors' values into levels, in memory."""
    sample, design, factors = rows.sample, rows.design, _factors(rows.design)

    def ranked(key: str) -> tuple[RankedPredictor, Ints]:
        if key in factors:
            return factors[key], factors[key].levels_of(sample)
        return numeric(key, design.formula.variables[key].label, sample.values(key), sample.given_weights, bins)

    keys = keys_of(design.formula.right)
    found = threads.map_in_threads(ranked, keys, threads.count_for(4 * len(sample) * len(keys)))
    return _population(*_response(design), [each for each, _ in found], sample, [codes for _, codes in found])


def root_of(rows: Rows, bins: bool) -> NodeRows:
    """Return all the rows as one node, in memory or on Dask."""
    if not rows.are_partitioned:
        return population_of(rows, bins).root()
    predictors = _on_partitions(rows, keys_of(rows.design.formula.right), bins)
    response, classes = _response(rows.design)
    local = partial(_population, response, classes, predictors)
    return PartitionedPopulation(rows.sample, predictors, local, classes).root()


def ranked_predictor(rows: Rows, key: str, bins: bool) -> RankedPredictor:
    """Return one predictor with the levels that it had in the fit."""
    if rows.are_partitioned or key in _factors(rows.design):
        return _on_partitions(rows, [key], bins)[0]
    sample, name = rows.sample, rows.design.formula.variables[key].label
    return numeric(key, name, sample.values(key), sample.given_weights, bins)[0]


def _on_partitions(rows: Rows, keys: list[str], bins: bool) -> list[RankedPredictor]:
    described, variables = _factors(rows.design), rows.design.formula.variables
    if numbers := [key for key in keys if key not in described]:
        for key, distribution in distributions(rows.sample, numbers).items():
            described[key] = numeric(key, variables[key].label, *distribution, bins)[0]
    return [described[key] for key in keys]


def _factors(design: Design) -> dict[str, RankedPredictor]:
    return {
        key: categorical(key, design.formula.variables[key].label, labels, design.columns[key])
        for key in keys_of(design.formula.right)
        if (labels := labels_of(design.columns[key])) is not None
    }


def _response(design: Design) -> tuple[str, int]:
    """Return the response's key, and how many classes it has."""
    labels = labels_of(design.columns[key := design.formula.left[0][0]])
    return key, 0 if labels is None else len(labels)


def _population(
    response: str, classes: int, predictors: Sequence[RankedPredictor], sample: Sample, codes: Sequence[Ints] = ()
) -> Population:
    codes = codes or [predictor.levels_of(sample) for predictor in predictors]
    return Population(sample, predictors, codes, as_numbers(sample.columns[response], sample.rows), classes)
