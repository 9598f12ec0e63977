"""The options of principal component regression."""

from dataclasses import field

from mvformula.analyses.components.retention import Count, check_rule
from mvformula.framework.options import Options


class PCROptions(Options):
    """See `PCR`."""

    ncomp: Count = field(default=None, kw_only=False)
    y_ncomp: Count = None
    scale: bool = True
    seed: int | None = 0

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        check_rule("ncomp", self.ncomp)
        check_rule("y_ncomp", self.y_ncomp)
