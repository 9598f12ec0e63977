"""The options of multidimensional scaling."""

from dataclasses import field
from typing import Literal

from mvformula.analyses.distance.options import DistanceOptions
from mvformula.analyses.mds.stress import Scaling
from mvformula.arrays import Foreign
from mvformula.errors import OptionError, check_number, listed

NOT_FOR = {
    "classical": ["level", "ties", "n_starts", "init", "pair_weights", "tol", "max_iter"],
    "metric": ["ties", "add"],
    "nonmetric": ["level", "add"],
}
"""The options that each method lacks."""


class MDSOptions(DistanceOptions):
    """See `MDS`.

    Options that are data move to the rows once they are read. Distances then leave an empty `formula`, and `init` and
    `pair_weights` leave True.
    """

    formula: Foreign = field(kw_only=False)
    method: Literal["classical", "metric", "nonmetric"] = field(default="metric", kw_only=False)
    ndim: int = field(default=2, kw_only=False)
    level: Literal["ratio", "interval", "absolute"] | None = None
    ties: Literal["primary", "secondary"] | None = None
    add: Literal["cailliez", "lingoes"] | None = None
    n_starts: int | None = None
    init: Foreign = None
    pair_weights: Foreign = None
    tol: float | None = None
    max_iter: int | None = None
    seed: int | None = 0

    def check(self) -> None:
        """Refuse bad options, and those of another method."""
        super().check()
        check_number("ndim", self.ndim, 1, whole=True)
        for name, least in (("n_starts", 1), ("max_iter", 0), ("tol", 0)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, whole=name != "tol")
        if foreign := [name for name in NOT_FOR[self.method] if getattr(self, name) is not None]:
            raise OptionError(f"method='{self.method}' has no option {listed(foreign)}.")

    @property
    def kind(self) -> Scaling:
        """The admissible transformation."""
        return (self.ties or "primary") if self.method == "nonmetric" else (self.level or "ratio")
