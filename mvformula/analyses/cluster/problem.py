"""The work that every number of clusters shares: the points, their tree, and the table for choosing k."""

from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.cluster.centres import means_by, original_centres, prototypes_of, sums_by
from mvformula.analyses.cluster.hierarchy import Hierarchy, needs_sizes
from mvformula.analyses.cluster.kmeans import kmeans
from mvformula.analyses.cluster.options import ClusterOptions
from mvformula.analyses.cluster.points import Points
from mvformula.analyses.cluster.quality import Assessment, assess, sums_of_squares
from mvformula.analyses.cluster.solution import ClusterCentres, ClusterQuality, ClusterSolution
from mvformula.analyses.distance import pairs
from mvformula.analyses.distance.given import PointRows
from mvformula.arrays import Floats, Ints
from mvformula.design.rows import Rows
from mvformula.errors import DataError, NotApplicableError, listed
from mvformula.memory import check_fits
from mvformula.progress import progress

# k-means needs no pairs, so past this many points it is judged on a sample of them.
_MOST_POINTS_JUDGED = 5_000
_IDENTICAL = "All the rows are identical, so there is nothing to cluster."


class Problem:
    """A clustering's options but `k`, joined to its data."""

    def __init__(self, options: ClusterOptions, rows: Rows) -> None:
        self.options, self.rows = options, PointRows.of(rows)
        self.points, self.is_kmeans = Points.of(self.rows), options.method == "kmeans"
        if len(self.points) < 2:
            raise DataError(_IDENTICAL)
        self._seed = np.random.SeedSequence(options.seed).entropy
        self._found: dict[tuple[int, int], tuple[Ints, Floats | None]] = {}

    def _generator(self, k: int) -> np.random.Generator:
        """Give each k a stream of its own, so that its clusters do not depend on which others were tried."""
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(k,)))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """The tree."""
        points, method = self.points, self.options.method
        if self.is_kmeans:
            raise NotApplicableError("k-means builds no tree. For one, use method='ward'.")
        # Each method but single linkage works on a copy, which is square where the points have sizes.
        vectors = 1 + (2 if needs_sizes(method, points.weights) else method != "single") + 0.15
        check_fits(
            vectors * len(points) ** 2 / 2,
            f"Hierarchical clustering of {len(points):,} different rows",
            "Use method='kmeans', which needs no pairs; or cluster a sample, and assign the rest with predict().",
        )
        order, distances = points.condensed()
        if np.isnan(largest := distances.max()):
            missing, firsts = np.isnan(distances), np.unique(points.places, return_index=True)[1]
            first = pairs.name(int(missing.argmax()), self.rows.given.roster.labels[firsts[order]])
            raise DataError(
                f"{missing.sum():,} distances are missing, first {first}, and clustering needs them all. Fill them "
                "in, or leave those rows out."
            )
        # An angle is computed from numbers near 1, and keeps their round-off.
        if largest <= 1e-14 * bool(points.ruler and points.ruler.metric in ("cosine", "correlation")):
            raise DataError(_IDENTICAL)
        return Hierarchy.grow(distances, points.weights[order], method).of_points(order)

    @cached_property
    def cophenetic(self) -> float:
        """How well the tree keeps the distances, if there is one."""
        return np.nan if self.is_kmeans else self.hierarchy.cophenetic(self.points)

    @property
    def n_distinct(self) -> int:
        """The most clusters that there can be."""
        return len(self.points) if self.is_kmeans else self.hierarchy.n_distinct

    def _partition(self, points: Points, k: int) -> tuple[Ints, Floats | None]:
        if (key := (len(points), k)) not in self._found:
            if self.is_kmeans:
                self._found[key] = kmeans(points, k, self.options.n_starts, self._generator(k))
            else:
                self._found[key] = self.hierarchy.cut(k), None
        return self._found[key]

    def numbered(self, k: int) -> tuple[Ints, Floats | None]:
        """Return each point's cluster from 0, by falling size and then by first row; and k-means' centres."""
        if k > self.n_distinct:
            raise DataError(
                f"k={k} is more clusters than there are distinct rows, {self.n_distinct:,}. Lower k, or add variables."
            )
        codes, centres = self._partition(self.points, k)
        sizes, firsts = np.bincount(codes, self.points.weights), np.full(k, len(codes))
        np.minimum.at(firsts, codes, np.arange(len(codes)))
        ranking = np.lexsort((firsts, -np.round(sizes / sizes.max(), 12)))
        return np.argsort(ranking)[codes], None if centres is None else centres[ranking]

    def solve(self, k: int | None) -> ClusterSolution:
        """Find so many clusters, or as many as give the best silhouette."""
        k = 2 + int(self.choices["silhouette"].round(10).argmax()) if k is None else int(k)
        points, measure, centres = self.points, self.rows.measure, None
        codes, prototypes = self.numbered(k)
        of_rows = codes[points.places]
        if measure:
            if prototypes is None:
                prototypes = prototypes_of(measure.ruler, codes, points.coordinates, points.weights)
            centres = ClusterCentres(*original_centres(measure, of_rows, points.row_weights), prototypes, measure.ruler)
        counts = sums_by(of_rows, self.rows.sample.weighting.counts)
        heights = None if self.is_kmeans else self.hierarchy.heights
        return ClusterSolution(sums_by(codes, points.weights), counts, self.n_distinct, heights, centres)

    @cached_property
    def _judged(self) -> tuple[Ints | slice, Points]:
        """The points whose pairs the silhouette is measured on."""
        if not self.is_kmeans or len(self.points) <= _MOST_POINTS_JUDGED:
            return slice(None), self.points
        chosen, inflation = self.points.draw(_MOST_POINTS_JUDGED, self._generator(0))
        return chosen, self.points.take(chosen, inflation)

    @cached_property
    def choices(self) -> pd.DataFrame:
        """The fit of each number of clusters."""
        points, n = self._judged[1], self.rows.nobs
        counts = np.arange(2, min(self.options.max_k, self.n_distinct, len(points)) + 1)
        found = assess(points, [self._partition(points, k)[0] for k in progress(counts.tolist(), "Choosing k")])
        within, total = np.array([each.within.sum() for each in found]), found[0].total
        error = np.where((within > 0) & (counts < n), within, np.nan)
        table = {
            "silhouette": [each.silhouette for each in found],
            "within_ss": within,
            "explained": 1 - within / total,
            "calinski_harabasz": (total - within) / (counts - 1) * (n - counts) / error,
            "smallest_share": [np.bincount(each.codes, each.weights).min() / each.weights.sum() for each in found],
        }
        heights = {} if self.is_kmeans else {"height": self.hierarchy.heights[1 - counts]}
        return pd.DataFrame(table | heights, pd.Index(counts, name="k"))

    def assessed(self, codes: Ints) -> Assessment:
        """Judge a partition of the points. A sample may miss a small cluster, which then has no rows here."""
        chosen, points = self._judged
        present, own = np.unique(codes[chosen], return_inverse=True)
        if len(present) < 2:
            raise DataError(f"The sample for the silhouette met only cluster {listed(present + 1)}. Try another seed.")
        (found,) = assess(points, [own])
        if points is self.points:
            return found
        within, total = (sums_of_squares(self.points, each) for each in (codes, 0 * codes))
        return Assessment(present[found.codes], found.weights, found.widths, within, float(total[0]))

    def quality(self, found: Assessment) -> ClusterQuality:
        """Sum up an assessment, leaving out its rows."""
        widths = np.full(len(found.within), np.nan)
        widths[: found.codes.max() + 1] = means_by(found.codes, [found.widths], found.weights)[:, 0]
        negative = float(np.average(found.widths < -1e-12, weights=found.weights))
        judged = self._judged[1]
        n_sampled = None if judged is self.points else len(judged)
        return ClusterQuality(found.silhouette, widths, found.within, found.total, negative, n_sampled)
