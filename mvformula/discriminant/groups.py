"""The grouping on the left of a formula, with its sizes and prior probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mvformula.caller import warn
from mvformula.data.levels import level_key
from mvformula.design.design import Design
from mvformula.errors import DataError, DataWarning, FormulaError, OptionError, listed


@dataclass(frozen=True)
class Groups:
    """The groups of a fit.

    Attributes
    ----------
    key : str
        The grouping variable.
    counts : ndarray
        The weight in each group.
    """

    key: str
    _levels: pd.Index
    counts: np.ndarray

    @property
    def levels(self) -> pd.Index:
        """The groups, named after the variable; a copy, since results hand it out."""
        return self._levels.copy()

    @classmethod
    def of(cls, design: Design) -> "Groups":
        """Read the groups from the left side."""
        left = design.formula.left
        if len(left) != 1 or len(left[0]) != 1:
            raise FormulaError(
                f"The left side must be one grouping variable, as in 'group ~ a + b'; got "
                f"'{design.formula.write(left)}'. The measurements go on the right."
            )
        key, sample = left[0][0], design.sample
        levels = design.levels(key).rename(design.formula.label(left[0]))
        if len(levels) < 2:
            raise DataError(f"'{levels.name}' has only the group {listed(levels)} in the rows used. Two are needed.")
        if design.nobs <= len(levels):
            advice = "The left side must be a grouping, not a measure"
            if design.nobs < len(sample):
                advice = "Weights count rows, so do not scale them to sum to 1"
            raise DataError(
                f"Too few rows: n = {design.nobs:g} for the {len(levels):,} groups of '{levels.name}'. {advice}."
            )
        if len(levels) > 10 and levels.dtype.kind == "f":
            warn(
                f"'{levels.name}' looks like a measure, but each of its {len(levels):,} values is taken as a group.",
                DataWarning,
            )
        return cls(key, levels, sample.counts(key))

    @property
    def name(self) -> str:
        """The grouping's label."""
        return self._levels.name

    def position(self, label: Any) -> int:
        """Find a group by its label."""
        keys = [level_key(level) for level in self.levels.tolist()]
        if level_key(label) not in keys:
            raise OptionError(f"'{self.levels.name}' has no group {label!r}. Its groups are {listed(self.levels)}.")
        return keys.index(level_key(label))

    def priors(self, asked: Any) -> np.ndarray:
        """Return the prior probabilities; those given by name are scaled to sum to one."""
        if isinstance(asked, str) and asked in ("equal", "proportional"):
            priors = self.counts if asked == "proportional" else np.ones(len(self.counts))
            return priors / priors.sum()
        if isinstance(asked, list | tuple | np.ndarray) and np.shape(asked) == self.counts.shape:
            asked = dict(zip(self.levels, asked, strict=True))
        if not isinstance(asked, Mapping | pd.Series):
            raise OptionError(f"priors must be 'equal', 'proportional' or a mapping from each group; got {asked!r}.")
        given = {level_key(label): value for label, value in asked.items()}
        if absent := [level for level in self.levels.tolist() if level_key(level) not in given]:
            raise OptionError(f"priors has no value for the groups {listed(absent)}; it names {listed(asked.keys())}.")
        priors = pd.to_numeric(pd.Series([given[level_key(level)] for level in self.levels.tolist()]), errors="coerce")
        if not np.all(np.isfinite(priors) & (priors > 0)):
            raise OptionError(f"Each prior must be a positive number; got {dict(asked)}.")
        return priors.to_numpy(float) / priors.sum()
