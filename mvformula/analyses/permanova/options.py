"""The options of `permanova`."""

from typing import Literal

from mvformula.analyses.distance.options import DistanceOptions
from mvformula.arrays import Foreign
from mvformula.errors import check_number


class PERMANOVAOptions(DistanceOptions):
    """See `permanova`."""

    typ: Literal[1, 2, 3] = 2
    strata: Foreign = None
    n: int = 999
    seed: int | None = 0

    def check(self) -> None:
        """Refuse what is no count of permutations."""
        super().check()
        check_number("n", self.n, 1, whole=True)
