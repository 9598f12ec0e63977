"""The options of redundancy analysis."""

from mvformula.analyses.distance.amounts import TransformName
from mvformula.arrays import Foreign
from mvformula.errors import check_number
from mvformula.framework.options import Options


class RDAOptions(Options):
    """See `RDA`."""

    partial: str | None = None
    scale: bool = False
    transform: TransformName | None = None
    strata: Foreign = None
    n: int = 999
    seed: int | None = 0

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        check_number("n", self.n, 1, whole=True)
