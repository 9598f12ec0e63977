"""The quadratic rule: each group has its own covariance matrix."""

from dataclasses import dataclass

import numpy as np

from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.design.sample import Sample
from mvformula.discriminant.groups import Groups
from mvformula.errors import DataError, listed
from mvformula.numerics.moments import merge
from mvformula.numerics.triangle import triangulate


@dataclass(frozen=True)
class QuadraticRule:
    """A fitted quadratic discriminant. Arrays run over the groups, and cover the `kept` columns only."""

    coding: Coding
    kept: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    whitenings: np.ndarray

    @property
    def log_determinants(self) -> np.ndarray:
        """The log determinant of each group's covariance matrix."""
        return -np.log(np.diagonal(self.whitenings, axis1=1, axis2=2) ** 2).sum(axis=1)

    def distances(self, sample: Sample) -> np.ndarray:
        """Return the squared Mahalanobis distance from each row to each group."""

        def measure(block: np.ndarray) -> np.ndarray:
            block = block[:, self.kept]
            whitened = ((block - mean) @ whitening for mean, whitening in zip(self.means, self.whitenings, strict=True))
            return np.column_stack([np.einsum("ij,ij->i", each, each) for each in whitened])

        return sample.map(self.coding, measure)

    def log_densities(self, sample: Sample) -> np.ndarray:
        """Return each group's log density, up to a constant."""
        return -(self.distances(sample) + self.log_determinants) / 2

    def held_out_log_densities(self, sample: Sample, codes: np.ndarray) -> np.ndarray:
        """Take one unit of each row's weight out of its own group. A group that this makes singular cannot win."""
        distances, own_cell = self.distances(sample), (np.arange(len(codes)), codes)
        densities, own = -(distances + self.log_determinants) / 2, distances[own_cell]
        units, n = np.minimum(sample.weights, 1), self.counts[codes]
        stretch, shrink = n / (n - units), np.maximum(n - 1 - units, 1e-9) / (n - 1)
        room = np.maximum(1 - units * stretch * own / (n - 1), 1e-300)
        log_determinant = self.log_determinants[codes] + np.log(room) - len(self.kept) * np.log(shrink)
        held_out = -(shrink * stretch**2 * own / np.maximum(room, 1e-9) + log_determinant) / 2
        densities[own_cell] = np.where(room > 1e-9, held_out, -1e300)
        return densities


def fit_quadratic(design: Design, coding: Coding, groups: Groups, sample: Sample) -> QuadraticRule:
    """Fit each group, after setting aside the columns that are redundant over all rows."""
    by_group = design.moments_by(coding, [groups.key], sample)
    kept = triangulate(design.with_noise(merge(list(by_group.values())), coding), np.arange(len(coding))).kept
    if not len(kept):
        raise DataError(f"No predictor varies: {listed(coding.set_aside(kept))} is constant in the rows used.")
    counts, means, whitenings = [], [], []
    for code, label in enumerate(groups.levels):
        moments = by_group.get((code,))
        if moments is None or moments.weight <= len(kept):
            raise DataError(
                f"Too few rows: group '{label}' has n = {moments.weight if moments else 0:g}, so its covariance matrix "
                f"of {listed(coding.labels(kept), 4)} is singular; it needs {len(kept) + 1}. "
                "Use fewer predictors, or lda."
            )
        triangle = triangulate(moments, kept)
        if len(lost := np.setdiff1d(kept, triangle.kept)):
            raise DataError(
                f"The covariance matrix of group '{label}' is singular: '{coding.names[lost[0]]}' is constant or "
                "redundant within it. Leave that variable out, or use lda, which pools the groups."
            )
        counts.append(moments.weight)
        means.append(moments.mean[kept])
        whitenings.append(triangle.inverse * np.sqrt(moments.weight - 1))
    return QuadraticRule(coding, kept, *map(np.array, (counts, means, whitenings)))
