"""Find a map, by each method."""

from mvformula.analyses.distance import pairs
from mvformula.analyses.mds import smacof, starts
from mvformula.analyses.mds.classical import Gram
from mvformula.analyses.mds.problem import Problem
from mvformula.analyses.mds.solution import MapSolution
from mvformula.data.labels import PointLabels
from mvformula.numerics.canonical import signs

# The condensed vectors that a fit holds at once, beside its input.
_WORKING_VECTORS = {"classical": 1, "metric": 3, "nonmetric": 11}


def solve(problem: Problem) -> MapSolution:
    """Find the map."""
    options, weights = problem.options, problem.weights
    roster = PointLabels(problem.roster.labels, problem.roster.column, problem.roster.length)
    if problem.space:
        return MapSolution(roster, *problem.components[:2])
    pairs.check_pairs_fit(len(weights), _WORKING_VECTORS[options.method] + bool(options.formula))
    if options.method != "classical":
        return _by_smacof(problem, roster)
    constant = 0.0 if options.add is None else Gram(problem.loss.given, weights).additive_constant(options.add)
    eigenvalues, points = problem.gram(constant).points(options.ndim)
    return MapSolution(roster, points * signs(points), eigenvalues, float(constant))


def _by_smacof(problem: Problem, roster: PointLabels) -> MapSolution:
    """Turn the best start's map to its principal axes, and scale it to the input by least squares."""
    options, loss, weights, start = problem.options, problem.loss, problem.weights, problem.rows.start
    first = smacof.classical_start(loss, weights, options.ndim) if start is None else start
    count = options.n_starts or (starts.default_count(len(weights), options.ndim) if start is None else 1)
    tolerance = (0 if len(weights) <= 250 else 1e-5) if options.tol is None else options.tol
    max_iter = 2_000 if options.max_iter is None else options.max_iter
    run, finals = starts.best_of(loss.scale_free, first, count, options.seed, tolerance, max_iter)
    points = smacof.on_principal_axes(run.points, weights)
    history, reached = loss.once_in_units(run.history), loss.once_in_units(finals)
    return MapSolution(roster, loss.in_units(points) * signs(points), None, 0.0, history, reached, run.converged)
