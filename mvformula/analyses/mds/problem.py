"""What a map is fitted to, and judged against: the pairs and their weights. It is built on demand, and never saved."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from mvformula.analyses.distance import pairs
from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.mds.classical import Gram, with_constant
from mvformula.analyses.mds.inputs import MapRows
from mvformula.analyses.mds.options import MDSOptions
from mvformula.analyses.mds.stress import Stress
from mvformula.arrays import Floats, Ints
from mvformula.design.rows import Rows
from mvformula.errors import DataError, listed
from mvformula.numerics.canonical import signs
from mvformula.numerics.gathering import gather_blocks
from mvformula.numerics.principal import principal_axes

# A map that was fitted without pairs is judged on all of them up to this size, and past it on a sample of points.
MOST_POINTS_PAIRED, _POINTS_SAMPLED = 5_000, 2_000
_IDENTICAL = "All the points are identical, so there is nothing to map."


class Problem:
    """A map's options, joined to its data.

    Attributes
    ----------
    space : Measure or None
        Gives coordinates, where the fit is classical and the formula's distances Euclidean. It then needs no pairs.
    """

    def __init__(self, options: MDSOptions, rows: Rows) -> None:
        self.options, self.rows = options, MapRows.of(rows)
        given = self.rows.given
        self.roster, self.weighting = given.roster, rows.sample.weighting
        self.weights = self.weighting.values
        is_classical = options.method == "classical"
        self.space = given if is_classical and isinstance(given, Measure) and given.ruler.is_euclidean else None
        self.is_sampled = self.space is not None and len(self.weights) > MOST_POINTS_PAIRED

    @cached_property
    def judged(self) -> Ints:
        """The points whose pairs the stress is measured on."""
        if not self.is_sampled:
            return np.arange(len(self.weights))
        return np.sort(np.random.default_rng(self.options.seed).choice(len(self.weights), _POINTS_SAMPLED, False))

    @cached_property
    def loss(self) -> Stress:
        """The loss, with the pairs' own weights times their points' weights."""
        given, weights, pair_weights = self.rows.given, self.weights[self.judged], self.rows.condensed_weights
        if isinstance(given, Distance):
            distances = given.view()
        else:
            distances = given.condensed(self.rows.sample.take(self.judged) if self.is_sampled else None)
        if np.any(weights != 1):
            both = pairs.products(weights)
            pair_weights = both if pair_weights is None else np.multiply(both, pair_weights, out=both)
        if (missing := np.isnan(distances)).any():
            if (is_classical := self.options.method == "classical") or self.options.missing == "raise":
                first = pairs.name(int(missing.argmax()), self.roster.labels)
                way_out = "Use method='metric'" if is_classical else "Pass missing='drop'"
                raise DataError(f"{missing.sum():,} distances are missing, first {first}. {way_out}, or fill them in.")
            distances = np.nan_to_num(distances)
            pair_weights = np.where(missing, 0.0, 1.0 if pair_weights is None else pair_weights)
        if pair_weights is not None and not pair_weights.all():
            _check_connected(pair_weights, self.roster.labels)
        # Only frequencies put several cases on one point.
        counts = self.weighting.counts[self.judged]
        loss = Stress(distances, pair_weights, self.options.kind, np.maximum(counts * (counts - 1), 0).sum() / 2)
        if not loss.dot(distances):
            raise DataError(_IDENTICAL)
        return loss

    def gram(self, constant: float) -> Gram:
        """Return the matrix that a classical fit decomposes."""
        return Gram(with_constant(self.loss.given, self.options.add, constant), self.weights)

    @cached_property
    def components(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The principal components in the `space`, which are the classical map: points, eigenvalues, centre, axes.

        With the last two, the points would give the rows back, so those stay out of the solution.
        """
        assert self.space
        sample, weights, ndim = self.rows.sample, self.weights, self.options.ndim
        if self.space.is_constant(sample).all():
            raise DataError(_IDENTICAL)
        rows = self.space.ruler.coordinates(sample)
        parts = [slice(start, start + 4096) for start in range(0, len(rows), 4096)]
        moments = gather_blocks(lambda: ((rows[part].copy(order="F"), weights[part]) for part in parts), *rows.shape)
        moments = moments.with_noise(*np.zeros((2, rows.shape[1]), dtype=bool))
        if moments.is_constant.all():
            raise DataError(_IDENTICAL)
        # A map's eigenvalues are sums of squares, so the divisor is 1.
        axes = principal_axes(moments, scale=False, ddof=moments.weight - 1)
        short = max(ndim - len(axes.eigenvalues), 0)
        vectors = np.pad(axes.vectors[:, :ndim], ((0, 0), (0, short)))
        points = np.concatenate([(rows[part] - moments.mean) @ vectors for part in parts])
        flip = signs(points)
        return points * flip, np.pad(axes.eigenvalues, (0, short)), moments.mean, vectors * flip

    def shepard(self, points: Floats, most: int | None = None) -> pd.DataFrame:
        """List the known pairs of a map, or a fixed random choice of them."""
        loss, labels = self.loss, self.roster.labels[self.judged].to_flat_index()
        pairs.check_pairs_fit(len(labels), 3 if most else 9)
        distances = pdist(points[self.judged])
        loss.fit(fitted := distances.copy())
        places = np.arange(len(fitted)) if loss.weights is None else np.flatnonzero(loss.weights)
        if most and len(places) > most:
            places = np.random.default_rng(0).choice(places, most, replace=False)
        ends = [labels.take(end) for end in pairs.ends(places, len(labels))]
        columns = {"dissimilarity": loss.given[places], "distance": distances[places], "fitted": fitted[places]}
        return pd.DataFrame(columns, pd.MultiIndex.from_arrays(ends, names=["a", "b"]))


def _check_connected(weights: Floats, labels: pd.Index) -> None:
    """Refuse points that no chain of known distances links."""
    linked = squareform(weights > 0)
    reached = frontier = np.arange(len(linked)) == linked.sum(axis=1).argmax()
    while frontier.any():
        frontier = linked[frontier].any(axis=0) & ~reached
        reached = reached | frontier
    if not reached.all():
        raise DataError(
            f"The points are disconnected: no known distance links {listed(labels[~reached])} to the others, so they "
            "cannot be placed. Give at least one such distance, or leave them out."
        )
