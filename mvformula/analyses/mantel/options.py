"""The options of `mantel`."""

from dataclasses import field
from typing import Literal

from mvformula.analyses.distance.amounts import TransformName
from mvformula.analyses.distance.options import Metric
from mvformula.arrays import Foreign
from mvformula.errors import OptionError, check_number
from mvformula.framework.options import Options

BY_SIDE = ("metric", "standardize", "transform")
"""The options that say how a formula's sides are measured."""


class MantelOptions(Options):
    """See `mantel`."""

    formula: Foreign = field(kw_only=False)
    method: Literal["pearson", "spearman"] = field(default="pearson", kw_only=False)
    control: Foreign = field(default=None, kw_only=False)
    n: int = field(default=999, kw_only=False)
    seed: int | None = field(default=0, kw_only=False)
    strata: Foreign = None
    metric: Metric | tuple[Metric, Metric] = "euclidean"
    standardize: bool | tuple[bool, bool] = False
    transform: TransformName | tuple[TransformName | None, TransformName | None] | None = None

    def check(self) -> None:
        """Refuse bad options."""
        if not isinstance(self.method, str | None):
            raise OptionError("The third argument is method. Pass a third set of distances by name, as control=.")
        super().check()
        check_number("n", self.n, 1, whole=True)
        if isinstance(self.control, str):
            raise OptionError(f"control takes distances, such as distance('~ a + b', data); got '{self.control}'.")

    def of_side(self, side: int) -> dict[str, object]:
        """Return the options of `distance` for the left side of a formula, 0, or the right, 1."""
        chosen = {}
        for name in BY_SIDE:
            both = value if isinstance(value := getattr(self, name), list | tuple) else (value, value)
            if len(both) != 2:
                raise OptionError(f"{name} takes one value, or two for the left and the right side; got {value!r}.")
            chosen[name] = both[side]
        return chosen
