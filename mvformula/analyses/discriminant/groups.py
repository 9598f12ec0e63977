"""The grouping on the left of a formula, with its sizes and prior probabilities."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Foreign, Ints, Label
from mvformula.caller import warn
from mvformula.data.levels import level_key
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.design.rows import Rows
from mvformula.design.weights import Weights
from mvformula.errors import DataError, DataWarning, FormulaError, OptionError, listed
from mvformula.inference.capabilities import Classes
from mvformula.numerics.moments import unbiased_divisor
from mvformula.records import record


@record
class Grouping(Classes):
    """The groups of a fit, with the prior probability of each, and `dummies` for all but the first.

    The rows of `sums` are each group's number of cases, their weight, and the sum of their squared weights.
    """

    dummies: Coding
    sums: Floats
    priors: Floats

    def recounted(self, rows: Rows) -> Self:
        """Return the groups of other rows, with the priors held."""
        return replace(self, sums=rows.sample.counts(self.key, powers=3))

    def without(self, code: int, weight: float, per_case: float) -> Self:
        """Return the groups less some weight of one row."""
        sums = self.sums.copy()
        sums[:, code] -= weight * per_case ** np.arange(-1.0, 2)
        return replace(self, sums=sums * (sums[0] > 1e-9))

    @property
    def cases(self) -> Floats:
        """The size of each group."""
        return np.asarray(self.sums[0])

    @property
    def weights(self) -> Floats:
        """The weight of each group."""
        return np.asarray(self.sums[1])

    @cached_property
    def divisors(self) -> Floats:
        """What turns each group's cross-products into covariances, as `Moments.divisor`."""
        return unbiased_divisor(self.sums[1], self.sums[2])

    @cached_property
    def divisor(self) -> float:
        """The same for the pooled cross-products."""
        return float(self.divisors.sum())

    def held_out(self, codes: Ints, weighting: Weights) -> tuple[Floats, Floats]:
        """For each row less one case: its group's weight over what remains (0 if none does), and its new divisor."""
        units, (cases, weights, squares) = weighting.units, self.sums[:, codes]
        remaining = np.where(cases - units / weighting.per_case < 1e-9, 0, weights - units)
        stretch = weights / np.where(remaining > 0, remaining, np.inf)
        return stretch, unbiased_divisor(remaining, squares - units * weighting.per_case)

    @property
    def present_dummies(self) -> Ints:
        """The dummies that tell apart the groups that have rows."""
        return np.flatnonzero(self.cases)[1:] - 1

    def position(self, label: Label) -> int:
        """Find a group by its label."""
        keys = [level_key(level) for level in self.levels.tolist()]
        if level_key(label) not in keys:
            raise OptionError(f"'{self.levels.name}' has no group {label!r}. Its groups are {listed(self.levels)}.")
        return keys.index(level_key(label))


def classes_of(design: Design) -> Classes:
    """Read the groups from the left side."""
    left = design.formula.left
    if len(left) != 1 or len(left[0]) != 1:
        raise FormulaError(
            f"The left side must be one grouping variable, as in 'group ~ a + b'; got "
            f"'{design.formula.write(left)}'. The measurements go on the right."
        )
    return Classes(left[0][0], design.levels(left[0][0]).rename(design.formula.label(left[0])))


def check_groups(levels: pd.Index, rows: Rows) -> None:
    """Refuse one group or too many, and warn of a measure."""
    if len(levels) < 2:
        raise DataError(f"'{levels.name}' has only the group {listed(levels)} in the rows used. Two are needed.")
    if rows.nobs <= len(levels):
        advice = "The left side must be a grouping, not a measure"
        if rows.nobs < len(rows.sample):
            advice = "Frequencies count cases; for survey weights, pass weight_type='sampling'"
        raise DataError(f"Too few rows: n = {rows.nobs:g} for the {len(levels):,} groups of '{levels.name}'. {advice}.")
    if len(levels) > 10 and levels.dtype.kind == "f":
        warn(
            f"'{levels.name}' looks like a measure, but each of its {len(levels):,} values is taken as a group.",
            DataWarning,
        )


def prior_odds(asked: Foreign, levels: pd.Index) -> Floats | None:
    """Return the priors up to a factor, or None if they are to be the groups' sizes."""
    if isinstance(asked, str) and asked in ("equal", "proportional"):
        return np.ones(len(levels)) if asked == "equal" else None
    if isinstance(asked, list | tuple | np.ndarray) and np.shape(asked) == levels.shape:
        asked = dict(zip(levels, asked, strict=True))
    if not isinstance(asked, Mapping | pd.Series):
        raise OptionError(f"priors must be 'equal', 'proportional' or a mapping from each group; got {asked!r}.")
    given = {level_key(label): value for label, value in asked.items()}
    if absent := [level for level in levels.tolist() if level_key(level) not in given]:
        raise OptionError(f"priors has no value for the groups {listed(absent)}; it names {listed(asked.keys())}.")
    priors = pd.to_numeric(pd.Series([given[level_key(level)] for level in levels.tolist()]), errors="coerce")
    if not np.all(np.isfinite(priors) & (priors > 0)):
        raise OptionError(f"Each prior must be a positive number; got {dict(asked)}.")
    return priors.to_numpy(float)
