"""A split: where it sends each value, and how each of its branches reads."""

from dataclasses import dataclass, field

import numpy as np

from mvformula.trees.conditions import Condition, Limit, shortest_between
from mvformula.trees.predictors import Predictor

STAY = -1


@dataclass
class Split:
    """A division of one predictor's values.

    Attributes
    ----------
    cuts : ndarray or None
        For an ordered predictor, the least value of each interval but the first.
    targets : ndarray
        The branch of each interval, or of each category.
    missing : int
        The branch of a missing value.
    gain : float
        The impurity that it removes.
    surrogates : list or None
        CART's stand-ins, each with its adjusted agreement; None until they are needed.
    """

    predictor: int
    cuts: np.ndarray | None
    targets: np.ndarray
    conditions: list[Condition]
    missing: int = STAY
    statistic: float = np.nan
    df: tuple[float, float] = (np.nan, np.nan)
    effect: float = np.nan
    log_adjustment: float = 0.0
    gain: float = 0.0
    surrogates: list[tuple["Split", float]] | None = field(default_factory=list)
    majority: int = STAY

    def branches(self, values: np.ndarray) -> np.ndarray:
        """Send values down: NaN is a missing one, and infinity an unseen level."""
        unknown = ~np.isfinite(values)
        if self.cuts is None:
            places = np.where(unknown, 0, values).astype(np.intp)
        elif len(self.cuts) == 1:
            places = (values >= self.cuts[0]).view(np.int8)
        else:
            places = np.searchsorted(self.cuts, values, side="right")
        branches = self.targets.astype(np.int16).take(places)
        branches[unknown] = np.where(np.isnan(values[unknown]), self.missing, STAY)
        return branches


def split_by_levels(position: int, predictor: Predictor, levels: np.ndarray, branches: np.ndarray) -> Split:
    """Build the split that sends each of the levels that occur in a node to its branch."""
    has_missing = levels[-1] == predictor.missing
    missing = int(branches[-1]) if has_missing else STAY
    count = branches.max() + 1
    levels, branches = (values[: len(levels) - has_missing] for values in (levels, branches))
    if predictor.ordered:
        changes = np.flatnonzero(np.diff(branches)) + 1
        cuts = np.array([predictor.cut_between(levels[place - 1], levels[place]) for place in changes])
        split = Split(position, cuts, branches[np.append(0, changes)], [], missing)
    else:
        split = Split(position, None, np.full(predictor.missing, STAY), [], missing)
        split.targets[levels] = branches
    for branch in range(count):
        own = np.flatnonzero(branches == branch)
        if predictor.labels is not None:
            members = np.flatnonzero(split.branches(predictor.points) == branch)
            condition = Condition(predictor, members=tuple(members.tolist()), missing=branch == missing)
        elif not len(own) or (not predictor.binned and (len(own) == 1 or own[-1] - own[0] >= len(own))):
            condition = Condition(predictor, members=tuple(levels[own].tolist()), missing=branch == missing)
        else:
            condition = Condition(predictor, *_limits(predictor, levels, own[0], own[-1]), missing=branch == missing)
        split.conditions.append(condition)
    return split


def _limits(predictor: Predictor, levels: np.ndarray, first: int, last: int) -> tuple[Limit | None, Limit | None]:
    """Bound a run of levels by its own extreme values, or by the edges of its bins."""
    points = predictor.points
    low = Limit(points[levels[first - 1]], False) if predictor.binned else Limit(points[levels[first]], True)
    return low if first else None, Limit(points[levels[last]], True) if last < len(levels) - 1 else None


def split_at(position: int, predictor: Predictor, lower: int, upper: int, flipped: bool = False) -> Split:
    """Build the two-way split midway between two levels of an ordered predictor."""
    targets = np.array([1, 0] if flipped else [0, 1])
    if predictor.labels is not None:
        return split_by_levels(position, predictor, np.array([lower, upper]), targets)
    cut = predictor.cut_between(lower, upper)
    shown = shortest_between(predictor.points[lower], cut, predictor.points[upper])
    conditions = [Condition(predictor, high=Limit(shown, False)), Condition(predictor, low=Limit(shown, True))]
    return Split(position, np.array([cut]), targets, conditions)
