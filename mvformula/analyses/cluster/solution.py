"""What a saved clustering holds: its centres and sizes, and no row's cluster."""

import numpy as np

from mvformula.analyses.cluster.centres import distances_to
from mvformula.analyses.distance.ruler import Ruler
from mvformula.arrays import Array, Floats, Ints
from mvformula.design.sample import Sample
from mvformula.records import record

_PART_CELLS = 200_000


@record
class ClusterCentres:
    """The centres, a row for each cluster.

    Attributes
    ----------
    values : ndarray
        The means of the variables that `names` lists, in their own units.
    prototypes : ndarray
        The coordinates that the `ruler` measures new rows against.
    """

    names: list[str]
    values: Floats
    prototypes: Floats
    ruler: Ruler

    def nearest(self, coordinates: Array) -> Floats:
        """Return two columns: the number of the nearest centre, and the distance to it. NaN if there is none."""
        found = []
        for run in np.array_split(coordinates, 1 + len(coordinates) * len(self.values) // _PART_CELLS):
            distances = distances_to(self.ruler, run, self.prototypes)
            least = np.fmin.reduce(distances, axis=1)
            numbers = (distances == least[:, None]).argmax(axis=1) + 1
            found.append(np.column_stack([np.where(np.isnan(least), np.nan, numbers), least]))
        return np.concatenate(found)

    def to_own(self, coordinates: Array, codes: Ints) -> Floats:
        """Return the distance of each point from the centre of its cluster."""
        distances = np.empty(len(codes))
        for code, prototype in enumerate(self.prototypes):
            distances[codes == code] = distances_to(self.ruler, coordinates[codes == code], prototype[None])[:, 0]
        return distances

    def assign(self, sample: Sample) -> Floats:
        """Find the `nearest` centres of some rows."""
        if not len(sample):
            return np.empty((0, 2))
        return sample.stacked(len(self.names), lambda part: self.nearest(self.ruler.coordinates(part)))


@record
class ClusterSolution:
    """The clusters, largest first.

    Attributes
    ----------
    sizes, counts : ndarray
        Their weights, and their cases.
    n_distinct : int
        How many different rows there were.
    heights : ndarray or None
        The merges of those, by a hierarchical method.
    centres : ClusterCentres or None
        None if there were only distances.
    """

    sizes: Floats
    counts: Floats
    n_distinct: int
    heights: Floats | None
    centres: ClusterCentres | None


@record
class ClusterQuality:
    """How well the clusters fit.

    Attributes
    ----------
    silhouettes, within : ndarray
        Each cluster's mean width and sum of squares.
    negative_share : float
        The part of the cases that is nearer to another cluster, on average, than to its own.
    n_sampled : int or None
        How many rows the widths are of, if not all.
    """

    silhouette: float
    silhouettes: Floats
    within: Floats
    total: float
    negative_share: float
    n_sampled: int | None
