"""The options of cluster analysis."""

from dataclasses import field
from typing import Literal, TypeAlias

from mvformula.analyses.distance.options import DistanceOptions
from mvformula.analyses.distance.origin import ZERO_IS_ABSENT
from mvformula.arrays import Foreign
from mvformula.errors import check_number

Method: TypeAlias = Literal["ward", "average", "complete", "single", "kmeans"]

# These need the values as they are, or scale them in their own way.
_UNSCALED = (*ZERO_IS_ABSENT, "haversine", "hamming", "gower", "mahalanobis")


class ClusterOptions(DistanceOptions):
    """See `Cluster`."""

    formula: Foreign = field(kw_only=False)
    k: int | None = field(default=None, kw_only=False)
    method: Method = field(default="ward", kw_only=False)
    standardize: bool | None = None  # type: ignore[assignment]
    max_k: int = 10
    n_starts: int = 100
    seed: int | None = 0

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        if self.k is not None:
            check_number("k", self.k, 2, whole=True)
        check_number("max_k", self.max_k, 2, whole=True)
        check_number("n_starts", self.n_starts, 1, whole=True)

    @property
    def standardises(self) -> bool:
        """Whether the variables become z-scores: as asked, else unless the transform or the metric needs them raw."""
        if self.standardize is None:
            return self.transform is None and self.metric not in _UNSCALED
        return self.standardize
