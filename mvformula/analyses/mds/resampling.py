"""Map a resample of the rows, and lay all the fit's points in that map over the fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import squareform

from mvformula.analyses.distance import pairs
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.distance.options import DistanceOptions
from mvformula.analyses.mds import placement, smacof
from mvformula.analyses.mds.classical import Gram, with_constant
from mvformula.analyses.mds.problem import MOST_POINTS_PAIRED, Problem
from mvformula.analyses.mds.quality import assess
from mvformula.analyses.mds.stress import Stress
from mvformula.arrays import Bools, Floats
from mvformula.data.labels import PointLabels
from mvformula.design.sample import Sample
from mvformula.errors import DataError, NotApplicableError, TooLargeError
from mvformula.inference.capabilities import Quantity
from mvformula.locale import say
from mvformula.progress import Meter

_POINTS = Quantity("points", say("mds.resampled_points"), "place", rows="point", notes=(say("mds.resampled_note"),))
_STRESS = Quantity("stress", say("mds.stress"), "stress", labels=("stress",), among=say("mds.resampled_fit"))
# Far finer than a resample differs from the fit.
_TOLERANCE, _MOST_STEPS, _PLACED_WITHIN = 1e-4, 200, 1e-4
_DISTINCT = 5.99  # The upper 5% point of chi-square on 2 degrees of freedom.


@dataclass(frozen=True)
class Remapper:
    """Refits a map whose `points` were found from the rows of a `measure`."""

    problem: Problem
    measure: Measure
    points: Floats

    @classmethod
    def of(cls, problem: Problem, points: Floats) -> Self:
        """Refuse a map that has no rows to resample, or no one place to converge to."""
        if (measure := problem.rows.measure) is None:
            raise NotApplicableError(
                "The bootstrap resamples rows, and this map came from a distance matrix, which has none. Map the rows "
                "with mds(formula, data), or see permutation_test()."
            )
        if problem.is_sampled:
            raise TooLargeError(f"The bootstrap needs every pair; the limit here is {MOST_POINTS_PAIRED:,} points.")
        if problem.options.pair_weights is not None or not (problem.loss.weights is None or problem.loss.weights.all()):
            raise NotApplicableError(
                "The bootstrap places each row that a resample lacks by all its distances alike, so it takes neither "
                "pair_weights nor missing distances. Refit without them."
            )
        if measure.ruler.whitening is not None and measure.ruler.whitening.shape[1] > points.shape[1]:
            raise NotApplicableError(
                "Mahalanobis distances spread alike in every direction, so the map's plane is arbitrary and has no "
                "bootstrap. Use metric='euclidean', standardize=True."
            )
        pairs.check_pairs_fit(len(points), 12)
        return cls(problem, measure, points)

    @cached_property
    def is_settled(self) -> bool:
        """Whether the last dimension is larger than the next, by the likelihood ratio for two equal variances.

        If it is not, another sample may show another plane altogether, which resamples of this one seldom do.
        """
        problem, weights, ndim = self.problem, self.problem.weights, self.points.shape[1]
        if ndim + 1 >= len(weights):
            return False
        roomy = smacof.classical_start(problem.loss, weights, ndim + 1)
        if not roomy[:, -1].any():
            return True
        if problem.options.method != "classical":
            with Meter("Lowering stress") as meter:
                roomy = smacof.minimise(problem.loss.scale_free, roomy, _TOLERANCE, _MOST_STEPS, meter).points
        squares = smacof.on_principal_axes(roomy, weights)[:, -2:] ** 2
        variances = np.average(squares, axis=0, weights=weights) + 1e-12 * squares.max()
        # Heavy tails make variances less sure than the normal theory says.
        tails = max(np.average((squares / variances).sum(axis=1) ** 2, weights=weights) / 8, 1)
        size = weights.sum() ** 2 / np.sum(weights * problem.weighting.per_case)
        return bool(size * np.log(variances.mean() ** 2 / variances.prod()) / tails > _DISTINCT)

    def estimates(self, points: Floats, stress: float) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows of a map."""
        return ({_POINTS: points} if self.is_settled else {}) | {_STRESS: np.array([stress])}

    def refit(self, sample: Sample) -> dict[Quantity, Floats]:
        """Return the `estimates` of a resample.

        A row that is drawn twice is one heavier point, so no zero distance enters the fit. One that is not drawn is
        placed in the finished map.
        """
        assert sample.table_weights is not None
        weights = sample.table_weights[self.problem.rows.sample.rows]
        drawn, distances = weights > 0, self._distances(weights)
        if drawn.sum() <= self.points.shape[1] + 1:
            raise DataError("it has too few distinct points; lower ndim")
        # The search stops early, and so would magnify the round-off that the scale of the weights leaves in them.
        weights, given = (
            weights[drawn].astype(np.float32).astype(float),
            squareform(distances[np.ix_(drawn, drawn)], checks=False),
        )
        if not given.any() or np.isnan(distances[:, drawn]).any():
            raise DataError("some of its rows have no distance, or all are identical")
        loss = Stress(given, pairs.products(weights), self.problem.options.kind, self._twins(weights, drawn))
        fit = self._classical if self.problem.options.method == "classical" else self._by_smacof
        points, stress = fit(loss, weights, drawn, distances[:, drawn])
        return self.estimates(laid_over(points, self.points, self.problem.weights, loss.kind != "absolute"), stress)

    def _distances(self, weights: Floats) -> Floats:
        """Measure all the rows with what the metric learns from the drawn ones."""
        ruler = self.measure.ruler
        if ruler.transform is None and ruler.whitening is None and np.ndim(ruler.scale) == 0:
            return squareform(self.problem.loss.given)
        return squareform(self._relearned(weights).condensed(self.measure.rows.sample))

    def _relearned(self, weights: Floats) -> Measure:
        rows, labels, asked = (
            self.measure.rows,
            self.measure.roster.labels[weights > 0],
            self.measure.origin.measurement,
        )
        # Distances may have been measured with other weights than the map has.
        sample = rows.sample.reweighted(rows.sample.weights * weights / self.problem.weights)
        return Measure(rows.on(sample), PointLabels(labels), DistanceOptions(**vars(asked)))

    def _twins(self, weights: Floats, drawn: Bools) -> float:
        """Count the pairs within a row that are two of its cases, and not one case drawn twice, on average."""
        counts = self.problem.weighting.counts[drawn]
        return float(np.maximum(weights * (weights - 1), 0) @ np.maximum(1 - 1 / counts, 0) / 2)

    def _classical(self, loss: Stress, weights: Floats, drawn: Bools, distances: Floats) -> tuple[Floats, float]:
        add = self.problem.options.add
        constant = 0.0 if add is None else Gram(loss.given, weights).additive_constant(add)
        own = Gram(with_constant(loss.given, add, constant), weights).points(self.points.shape[1], 1e-6)[1]
        distances = with_constant(distances, add, constant)
        distances[drawn, np.arange(len(own))] = 0
        mean_squares = distances[drawn] ** 2 @ weights / weights.sum()
        return placement.by_projection(distances, mean_squares, own, weights), assess(loss, own, weights)[0].stress

    def _by_smacof(self, loss: Stress, weights: Floats, drawn: Bools, distances: Floats) -> tuple[Floats, float]:
        with Meter("Lowering stress") as meter:
            run = smacof.minimise(loss.scale_free, self.points[drawn], _TOLERANCE, _MOST_STEPS, meter)
        own = loss.in_units(run.points) if loss.kind == "absolute" else run.points
        points, targets = np.empty_like(self.points), assess(loss, own, weights)[1].targets(distances[~drawn])
        points[drawn] = own
        if len(targets):
            points[~drawn] = placement.by_majorisation(targets, own, weights, _PLACED_WITHIN)
        return points, float(loss.once_in_units(run.stress))


def laid_over(points: Floats, target: Floats, weights: Floats, may_scale: bool = True) -> Floats:
    """Shift, turn, mirror and perhaps scale a map to fit a centred target, by weighted least squares."""
    points = points - np.average(points, axis=0, weights=weights)
    turn, overlap = orthogonal_procrustes(points * weights[:, None], target)
    return np.asarray(points @ turn * (overlap / (weights @ points**2).sum() if may_scale else 1))
