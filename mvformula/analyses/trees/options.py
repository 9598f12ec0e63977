"""The options of a tree. One that is None has its method's default."""

from dataclasses import field
from typing import Literal, TypeAlias

from mvformula.design.replay import Unseen
from mvformula.errors import OptionError, check_number
from mvformula.framework.options import Options

Method: TypeAlias = Literal["ftest", "cart", "chaid"]
CutTest: TypeAlias = Literal["welch", "student"]
Reuse: TypeAlias = Literal["never", "branch", "always"]
Thin: TypeAlias = Literal["merge", "exclude"]
Criterion: TypeAlias = Literal["gini", "entropy"]
PruneRule: TypeAlias = Literal["1se", "min"]

_LIMITS: dict[str, tuple[float, ...]] = {
    **dict.fromkeys(["max_depth", "min_f", "min_split", "min_leaf", "cp"], (0,)),
    **dict.fromkeys(["alpha_merge", "alpha_split"], (1e-300, 1)),
    "alpha": (0, 1),
}


class TreeOptions(Options):
    """See `Tree`."""

    method: Method | None = field(default=None, kw_only=False)
    max_depth: int | None = None
    alpha: float | None = None
    test: CutTest | None = None
    min_f: float | None = None
    reuse: Reuse | None = None
    thin: Thin | None = None
    min_split: float | None = None
    min_leaf: float | None = None
    cp: float | None = None
    criterion: Criterion | None = None
    alpha_merge: float | None = None
    alpha_split: float | None = None
    exhaustive: bool | None = None
    prune: PruneRule | None = None
    groups: str | None = None
    unseen: Unseen = "error"
    seed: int | None = 0

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        for name, limits in _LIMITS.items():
            if (value := getattr(self, name)) is not None:
                check_number(name, value, *limits, whole=name == "max_depth")
        if not isinstance(self.groups, str | None):
            raise OptionError(f"groups must be the name of a column; got {type(self.groups).__name__}.")
        if self.exhaustive and self.alpha_merge is not None:
            raise OptionError("Exhaustive CHAID merges all the way, so it has no alpha_merge. Set it to None.")
