"""How well a map fits, condensed from its pairs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from mvformula.analyses.mds import products
from mvformula.analyses.mds.solution import MapQuality
from mvformula.analyses.mds.stress import Stress
from mvformula.arrays import Floats
from mvformula.data.columns import distinct

_MOST_KNOTS = 100_000
NO_STRESS = 1e-6
"""Stress is the root of a difference of squares, so this much is what round-off leaves of an exact fit."""


@dataclass(frozen=True)
class Transformation:
    """Some inputs `x`, in order, and the distances `y` in the map that they call for."""

    x: Floats
    y: Floats

    def targets(self, inputs: Floats) -> Floats:
        """Transform new inputs as the fitted ones were; beyond their range, go on at the mean slope."""
        x, y = self.x, self.y
        slope = (y[-1] - y[0]) / (x[-1] - x[0]) if x[-1] > x[0] else y[-1] / x[-1]
        targets: Floats = np.interp(inputs, x, y) + slope * (inputs - np.clip(inputs, x[0], x[-1]))
        return np.maximum(targets, 0)


def assess(loss: Stress, points: Floats, allowances: Floats) -> tuple[MapQuality, Transformation]:
    """Measure a map. The worst point has the largest share of the error for its allowance."""
    values = pdist(points)
    some = np.arange(0, len(values), 1 + len(values) // _MOST_KNOTS)
    some = some if loss.weights is None else some[loss.weights[some] > 0]
    distances, total, squares = values[some], loss.dot() + loss.twins, loss.dot(values, values)
    mean, slope = loss.dot(values) / total, replace(loss, kind="interval").line(values)[1]
    spread, linear = squares - total * mean**2, slope * (loss.dot(loss.given, values) - mean * loss.dot(loss.given))
    error = loss.subtract_fit(values)
    stress, fitted = float(np.sqrt(error / squares)), distances - values[some]
    # Every fit but the ratio and absolute ones has a constant, so its R² is the share that it explains.
    explained = linear if loss.scale_free.kind == "ratio" else spread - error
    rsquared = float(np.clip(explained / spread, 0, 1)) if spread > 1e-12 * squares else 1.0

    inputs, which = distinct(loss.given[some])
    # Least squares shrinks the fit; at the optimum, points are drawn toward the unshrunk one.
    shrinkage = 1 if loss.kind == "absolute" else 1 - stress**2
    transformation = Transformation(inputs, np.bincount(which, fitted) / np.bincount(which) / shrinkage)
    grades = [len(np.unique(np.round(100 * values / values.max()))) for values in (distances, inputs)]

    shares = worst = share = known = None
    errors = np.square(values, out=values)
    if loss.weights is not None:
        errors *= loss.weights
        known = int(np.count_nonzero(loss.weights))
    if stress > NO_STRESS:
        shares = products.by_point(errors)
        shares /= shares.sum()
        worst, share = int((shares / allowances).argmax()), float((shares / allowances).max())
    is_clumped = stress < 0.01 and 2 * grades[0] <= grades[1]
    quality = MapQuality(stress, rsquared, len(points), shares, worst, share, known, len(inputs) == 1, is_clumped)
    return quality, transformation
