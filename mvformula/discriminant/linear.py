"""The linear rule: groups that share one covariance matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from mvformula.design.coding import Coding
from mvformula.design.sample import Sample
from mvformula.errors import DataError, listed
from mvformula.numerics.canonical import axes_of, signs, without_dust
from mvformula.numerics.moments import Moments
from mvformula.numerics.triangle import explaining, triangulate
from mvformula.output.cells import count


@dataclass(frozen=True)
class LinearRule:
    """A fitted linear discriminant. Arrays cover the kept columns only.

    Attributes
    ----------
    kept : ndarray
        The columns of `coding` that were not set aside.
    offsets : ndarray
        Each group's means, less the grand `mean`.
    within : ndarray
        A root of the within-group sums of squares and products.
    whitening : ndarray
        Makes the pooled covariance matrix the identity; under shrinkage, in the directions that the data span.
    coef : ndarray
        The canonical functions.
    """

    coding: Coding
    kept: np.ndarray
    counts: np.ndarray
    mean: np.ndarray
    offsets: np.ndarray
    within: np.ndarray
    whitening: np.ndarray
    eigenvalues: np.ndarray
    coef: np.ndarray
    shrinkage: float = 0

    @property
    def df(self) -> float:
        """The within-group degrees of freedom."""
        return self.counts.sum() - len(self.counts)

    @cached_property
    def centres(self) -> np.ndarray:
        """The whitened group means."""
        return self.offsets @ self.whitening

    @cached_property
    def between(self) -> np.ndarray:
        """The squared Mahalanobis distances between the groups."""
        return cdist(self.centres, self.centres, "sqeuclidean")

    def project(self, sample: Sample, weights: np.ndarray) -> np.ndarray:
        """Centre rows on the grand mean, and weight their kept columns."""
        return sample.map(self.coding, lambda block: self._centred(block) @ weights)

    def _centred(self, block: np.ndarray) -> np.ndarray:
        block = block if len(self.kept) == block.shape[1] else block[:, self.kept]
        return np.subtract(block, self.mean, out=block)

    def distances(self, sample: Sample) -> np.ndarray:
        """Return the squared Mahalanobis distance from each row to each group."""

        def measure(block: np.ndarray) -> np.ndarray:
            centred = self._centred(block)
            whitened = centred @ self.whitening
            return cdist(whitened, self.centres, "sqeuclidean") + self._beyond_span(centred, whitened)

        return sample.map(self.coding, measure)

    def _beyond_span(self, centred: np.ndarray, whitened: np.ndarray) -> np.ndarray | float:
        """Return the part of the distances in the directions where the shrunk matrix is a multiple of the identity."""
        if self.whitening.shape[1] == len(self.kept):
            return 0.0
        sd = np.linalg.norm(self.within, axis=0) / np.sqrt(self.df)
        inside = whitened**2 @ (1 / ((self.whitening * sd[:, None]) ** 2).sum(axis=0))
        return np.maximum(((centred / sd) ** 2).sum(axis=1) - inside, 0)[:, None] / self.shrinkage

    def log_densities(self, sample: Sample) -> np.ndarray:
        """Return each group's log density, up to a constant of the row. The canonical functions hold all of it."""
        centroids = self.offsets @ self.coef
        constants = np.where(self.counts > 0, -(centroids**2).sum(axis=1) / 2, -np.inf)
        return self.project(sample, self.coef) @ centroids.T + constants

    def held_out_log_densities(self, sample: Sample, codes: np.ndarray) -> np.ndarray:
        """Return the log densities of each fitted row under the fit without one unit of its weight."""
        distances, units = self.distances(sample), np.minimum(sample.weights, 1)
        held_out, collapsed = self._downdate(distances, self.between[codes], codes, units)
        rare = np.flatnonzero(collapsed)
        for row, point in zip(rare, self.project(sample.take(rare), self.whitening), strict=True):
            held_out[row] = self._without_lost_column(point, codes[row], units[row])
        return held_out / -2

    def _downdate(
        self, distances: np.ndarray, between: np.ndarray, codes: np.ndarray, units: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Remove each row from its group's mean and from the pooled matrix (Sherman-Morrison).

        Also mark the rows whose removal leaves that matrix singular.
        """
        own_cell = np.arange(len(codes)), codes
        own, remaining = distances[own_cell], self.counts[codes] - units
        alone = remaining < 1e-9
        stretch = np.where(alone, 0, self.counts[codes] / np.maximum(remaining, 1e-9))
        room = 1 - units * stretch * own / self.df
        products = (distances + own[:, None] - between) / 2
        products[own_cell], distances[own_cell] = stretch * own, stretch**2 * own
        distances += products**2 * (units * stretch / self.df / np.maximum(room, 1e-9))[:, None]
        distances *= (np.maximum(self.df - units + alone, 1e-9) / self.df)[:, None]
        distances[own_cell[0][alone], codes[alone]] = np.inf
        return distances, room < 1e-9

    def _without_lost_column(self, point: np.ndarray, code: int, unit: float) -> np.ndarray:
        """Hold out the only row in which some column varies, setting that column aside as a refit would."""
        null = np.abs(self.whitening @ (point - self.centres[code])) * np.linalg.norm(self.within, axis=0)
        axis = self.whitening[np.flatnonzero(null > 1e-6 * null.max())[-1]]
        points = np.vstack([point, self.centres])
        points -= np.outer(points @ axis, axis / (axis @ axis))
        distances = cdist(points, points[1:], "sqeuclidean")
        return self._downdate(distances[:1], distances[[code + 1]], np.array([code]), np.array([unit]))[0][0]


def fit_linear(moments: Moments, coding: Coding, counts: np.ndarray, name: str | None) -> LinearRule:
    """Fit from the moments of the groups' dummies (all but the first group's) and then `coding`'s columns.

    Without the grouping's `name`, this is a refit on part of the rows: it sets aside what it cannot use.
    """
    q, dummies = len(counts) - 1, present_dummies(counts)
    kept = triangulate(moments, np.arange(q, q + len(coding))).kept
    df = counts.sum() - np.count_nonzero(counts)
    if name is not None and df < max(len(kept), 1):
        raise DataError(
            f"Too few rows: n = {count(counts.sum())} (the sum of the weights, if any) in {len(counts):,} groups of "
            f"'{name}' can support {max(int(df), 0):,} predictor columns, and there are {len(coding):,}. "
            "Use fewer predictors, or shrinkage='auto'."
        )
    if name is not None and not len(kept):
        raise DataError(f"No predictor varies: {listed(coding.set_aside(kept))} is constant in the rows used.")
    triangle, start = triangulate(moments, dummies, kept), len(dummies)
    if name is not None and len(triangle.kept) < start + len(kept):
        lost = np.setdiff1d(kept, triangle.kept)[0]
        raise separation(moments, coding, triangle.kept[triangle.kept < lost], lost, q)
    within, whitening = triangle.factor[start:, start:], triangle.inverse[start:, start:]
    return assemble(moments, coding, counts, triangle.kept[start:], triangle.coefficients(start), within, whitening)


def present_dummies(counts: np.ndarray) -> np.ndarray:
    """Return the dummies that tell apart the groups that have rows."""
    return np.flatnonzero(counts)[1:] - 1


def assemble(
    moments: Moments,
    coding: Coding,
    counts: np.ndarray,
    kept: np.ndarray,
    slopes: np.ndarray,
    within: np.ndarray,
    whitening: np.ndarray,
    shrinkage: float = 0,
) -> LinearRule:
    """Finish a rule from the kept columns' regression on the dummies, its residual root, and what whitens that."""
    df = counts.sum() - np.count_nonzero(counts)
    # The regression gives each group's means less the first group's.
    offsets = np.zeros((len(counts), len(kept)))
    offsets[present_dummies(counts) + 1] = slopes
    offsets -= counts @ offsets / counts.sum()
    axes, dimensions = axes_of(np.sqrt(counts)[:, None] * offsets, whitening), min(len(slopes), whitening.shape[1])
    coef, norms = axes.response_weights[:, :dimensions] * np.sqrt(df), np.linalg.norm(within, axis=0)
    if dimensions:
        coef = without_dust(coef * signs((within / norms).T @ (within @ coef)), np.sqrt(df) / norms[:, None])
    own = kept - (len(counts) - 1)
    eigenvalues, whitening = axes.eigenvalues[:dimensions], whitening * np.sqrt(df)
    return LinearRule(coding, own, counts, moments.mean[kept], offsets, within, whitening, eigenvalues, coef, shrinkage)


def separation(moments: Moments, coding: Coding, earlier: np.ndarray, column: int, q: int) -> DataError:
    """Make the error for a column that the groups and the earlier columns determine."""
    partners = explaining(moments, earlier, column)
    partners = coding.labels(partners[partners >= q] - q)
    subject = f"'{coding.names[column - q]}'" + (f", together with {listed(partners)}," if len(partners) else "")
    return DataError(
        f"{subject} separates the groups perfectly: it differs between them but does not vary within any. It may be "
        "the grouping under another name. Leave it out, or classify by it alone."
    )
