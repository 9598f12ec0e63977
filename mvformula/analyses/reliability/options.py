"""The options of `reliability`."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field
from numbers import Real

from mvformula.arrays import Label
from mvformula.errors import OptionError, check_level
from mvformula.framework.estimation import MomentOptions


class ReliabilityOptions(MomentOptions):
    """See `Reliability`."""

    reverse: str | Collection[Label] | None = field(default=(), kw_only=False)
    limits: Sequence[float] | None = None
    level: float = 0.95

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        check_level(self.level)
        check_limits(self.limits)
        if isinstance(self.reverse, Mapping) or not isinstance(self.reverse, Collection | None):
            raise OptionError(f"reverse takes the names of items, as in reverse=['a', 'c']; got {self.reverse!r}.")

    @property
    def names_to_reverse(self) -> list[str]:
        """The names in `reverse`, which may be a single one."""
        names = () if self.reverse is None else [self.reverse] if isinstance(self.reverse, str) else self.reverse
        return list(map(str, names))


def check_limits(limits: object) -> None:
    """Refuse limits that are not two numbers in ascending order."""
    ends = list(limits) if isinstance(limits, Collection) and not isinstance(limits, Mapping | set) else []
    are_numbers = len(ends) == 2 and all(isinstance(end, Real) and math.isfinite(end) for end in ends)
    if limits is not None and not (are_numbers and ends[0] < ends[1]):
        raise OptionError(
            f"limits must be the lowest and the highest possible answer, as in limits=(1, 5); got {limits!r}."
        )
