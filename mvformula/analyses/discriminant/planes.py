"""The plane on which a rule is pictured, and which group wins where on it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

from mvformula.analyses.discriminant.linear import LDASolution
from mvformula.analyses.discriminant.quadratic import QDASolution
from mvformula.arrays import Floats, Ints
from mvformula.design.sample import Sample
from mvformula.numerics.canonical import signs


@dataclass(frozen=True)
class Plane:
    """Two `axes`, a column each, through the grand mean of a linear rule."""

    linear: LDASolution
    axes: Floats

    @property
    def centroids(self) -> Floats:
        """Each group's mean place."""
        return np.asarray(self.linear.offsets @ self.axes)

    def scores(self, sample: Sample) -> Floats:
        """Place each row."""
        return self.linear.project(sample, self.axes)

    def quadratic_winners(self, rule: QDASolution, places: Floats) -> Ints:
        """Classify places by each group's normal distribution on the plane, as a rule of these two axes alone would.

        A slice through the full rule could miss a group altogether, and so would not match the rows that are drawn.
        """
        densities = []
        for centroid, whitening in zip(self.centroids, rule.whitenings, strict=True):
            root = np.linalg.qr(np.linalg.solve(whitening, self.axes)).R
            distances = (((places - centroid) @ np.linalg.inv(root)) ** 2).sum(axis=-1)
            densities.append(-distances / 2 - np.log(np.abs(root.diagonal())).sum())
        return np.asarray((np.stack(densities, axis=-1) + np.log(rule.outcome.priors)).argmax(axis=-1))


def linear_winners(rule: LDASolution, chosen: list[int], places: Floats) -> Ints:
    """Classify places on two functions, with the others held at zero."""
    centroids = rule.offsets @ rule.functions
    stretch = (rule.coef * rule.functions).sum(axis=0) / (rule.functions**2).sum(axis=0)
    constants = np.log(rule.outcome.priors) - (centroids**2).sum(axis=1) / 2
    return np.asarray((places @ (centroids / stretch)[:, chosen].T + constants).argmax(axis=-1))


def spread_axes(rule: QDASolution, linear: LDASolution) -> Floats:
    """Return the directions that the linear functions leave, those first in which the groups' spreads differ most."""
    rest = linear.whitening @ null_space(np.linalg.solve(linear.whitening, linear.functions).T)
    roots = np.linalg.solve(rule.whitenings, rest[None])
    gaps = roots.swapaxes(1, 2) @ roots - np.eye(rest.shape[1])
    axes = rest @ np.linalg.eigh(np.average(gaps @ gaps, axis=0, weights=rule.outcome.weights))[1][:, ::-1]
    loadings = linear.within.T @ linear.within @ axes / linear.within_sd[:, None]
    return np.asarray(axes * signs(loadings)) if axes.size else axes
