"""The conditions on a tree's branches, in the user's own labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mvformula.trees.predictors import Predictor


class Limit(NamedTuple):
    """One end of a range."""

    value: float
    included: bool


@dataclass(frozen=True)
class Condition:
    """A range of a predictor's values, or some of its levels as `members`; perhaps with its missing values."""

    predictor: Predictor
    low: Limit | None = None
    high: Limit | None = None
    members: tuple[int, ...] | None = None
    missing: bool = False

    def within(self, outer: "Condition") -> "Condition":
        """Narrow by a condition that an ancestor set on the same predictor."""
        members = self.members
        if outer.members is not None:
            members = tuple(filter(self._holds, outer.members))
        missing = self.missing and outer.missing
        return Condition(self.predictor, self.low or outer.low, self.high or outer.high, members, missing)

    def _holds(self, level: int) -> bool:
        value = self.predictor.points[level]
        if self.members is not None:
            return level in self.members
        return (not self.low or value >= self.low.value) and (not self.high or value <= self.high.value)

    def describe(self, name: str | None = None) -> str:
        """Write the condition. Without a name, write the values alone, as on the edge of a diagram."""
        subject = f"{name} " if name else ""
        if self.members == ():
            return f"{subject}is missing" if name else "missing"
        if self.members is not None:
            labels, points = self.predictor.labels, self.predictor.points
            text = ", ".join(_number(points[level]) if labels is None else str(labels[level]) for level in self.members)
            if name:
                text = f"{name} = {text}" if len(self.members) == 1 else f"{name} in {{{text}}}"
        elif self.low and self.high:
            low, high = _number(self.low.value), _number(self.high.value)
            text = f"{low} {_less(self.low)} {name or 'x'} {_less(self.high)} {high}"
            if not name and self.low.included and self.high.included:
                text = f"{low} to {high}"
        elif self.low:
            text = f"{subject}{_less(self.low).replace('<', '>')} {_number(self.low.value)}"
        elif self.high:
            text = f"{subject}{_less(self.high)} {_number(self.high.value)}"
        else:
            return f"{subject}is not missing" if name else "not missing"
        return text + " or missing" * self.missing

    def __str__(self) -> str:
        return self.describe(self.predictor.name)


def conjunction(path: Iterable[Condition]) -> str:
    """Write the conditions on the way to a node, each predictor once."""
    merged: dict[str, Condition] = {}
    for condition in path:
        key = condition.predictor.key
        merged[key] = condition.within(merged[key]) if key in merged else condition
    return " and ".join(f"({each})" if each.missing and len(merged) > 1 else str(each) for each in merged.values())


def shortest_between(below: float, cut: float, above: float) -> float:
    """Round a cut for print, but not so far that it stops separating its two neighbours."""
    rounded = (float(f"{cut:.{digits}g}") for digits in range(4, 18))
    return next((value for value in rounded if abs(value - cut) < (above - below) / 20), cut)


def _less(limit: Limit) -> str:
    return "<=" if limit.included else "<"


def _number(value: float) -> str:
    return f"{value:z.15g}"
