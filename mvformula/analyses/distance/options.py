"""The options of every analysis that measures distances between rows."""

from typing import Literal, TypeAlias

from mvformula.analyses.distance.amounts import TransformName
from mvformula.errors import OptionError, check_number
from mvformula.framework.options import Options

Metric: TypeAlias = Literal[
    "euclidean", "cityblock", "manhattan", "minkowski", "chebyshev", "cosine", "correlation", "jaccard",
    "hamming", "braycurtis", "canberra", "mahalanobis", "gower", "haversine",
]  # fmt: skip


class DistanceOptions(Options):
    """See `distance`."""

    metric: Metric = "euclidean"
    standardize: bool = False
    id: str | None = None
    p: float | None = None
    transform: TransformName | None = None

    @property
    def standardises(self) -> bool:
        """Whether the variables become z-scores."""
        return self.standardize

    def check(self) -> None:
        """Refuse options that do not go together."""
        super().check()
        if self.metric == "minkowski":
            check_number("p", 2 if self.p is None else self.p, 0.01)
        elif self.p is not None:
            raise OptionError(f"p is the power of metric='minkowski'; it has no meaning for '{self.metric}'.")
        if self.standardize and self.metric in ("jaccard", "braycurtis", "haversine"):
            raise OptionError(f"metric='{self.metric}' needs the values as they are, so it cannot be standardised.")
        if self.transform and self.metric == "haversine":
            raise OptionError("metric='haversine' needs the degrees as they are, so it takes no transform.")
