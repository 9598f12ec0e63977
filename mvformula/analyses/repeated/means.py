"""Marginal means over factors between and within subjects. Each mean and each difference has its own error."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.manova.means import cell_rows, estimable
from mvformula.analyses.repeated.effects import Effects
from mvformula.arrays import Floats, Ints
from mvformula.errors import NotApplicableError
from mvformula.formula.terms import Term
from mvformula.inference.multiplicity import Adjust, Pairs, cell_names, means_with_limits
from mvformula.locale import Message, say
from mvformula.memory import check_fits


@dataclass(frozen=True)
class CellMeans:
    """The cells of some factors. Each is one of the `groups`, and one of the `times`.

    Attributes
    ----------
    rows : ndarray
        Each group's centred row of the design.
    weights : ndarray
        A column for each time, which averages the occasions.
    """

    effects: Effects
    cells: pd.Index
    groups: Ints
    times: Ints
    rows: Floats
    weights: Floats

    @classmethod
    def of(cls, effects: Effects, keys: Term) -> "CellMeans":
        """Lay out the cells, with the first factor varying slowest."""
        design, fit, sizes = effects.design, effects.fit.between, effects.within.sizes
        between, within = tuple(key for key in keys if key not in sizes), [key for key in sizes if key in keys]
        for key in (key for key in between if key not in fit.layout.sizes):
            raise NotApplicableError(f"'{design.formula.label((key,))}' is numbers. Means belong to factors; see C().")
        terms = fit.predictors.terms
        # A covariate that is no term of its own is in a product, and so was centred.
        covariates = {
            key: fit.moments.mean[terms[key,]] if (key,) in terms else np.zeros(len(design.columns[key].parts))
            for key in fit.keys
            if key not in fit.layout.sizes
        }
        codes, rows = cell_rows(fit, covariates, between)
        shape = [sizes[key] for key in within]
        groups, times = np.indices((len(rows), math.prod(shape))).reshape(2, -1)
        places = dict(zip(between, codes[groups].T, strict=True))
        places |= dict(zip(within, np.unravel_index(times, shape) if within else (), strict=True))
        order = np.lexsort([places[key] for key in reversed(keys)])
        levels = [design.levels(key)[places[key][order]].rename(design.formula.label((key,))) for key in keys]
        cells = pd.MultiIndex.from_arrays(levels) if len(keys) > 1 else levels[0]
        weights = effects.within.combine({key: np.eye(sizes[key]) for key in within})
        return cls(effects, cells, groups[order], times[order], rows, weights)

    @cached_property
    def _directions(self) -> Floats:
        fit = self.effects.fit.between
        return fit.directions(self.rows[:, fit.x])

    @cached_property
    def _roots(self) -> tuple[Floats, Floats]:
        """Roots over the groups and over the times, whose cross-products multiply to the means' covariances."""
        fit = self.effects.fit
        return fit.between.yardstick.error_roots(self._directions, fit.root @ self.weights, 1)

    @cached_property
    def _values(self) -> Floats:
        fit = self.effects.fit
        return np.asarray(((fit.mean + self._directions.T @ fit.root) @ self.weights)[self.groups, self.times])

    def _are_known(self, rows: Floats) -> Floats:
        """Return 1 for each row that the data determine, and NaN for any other."""
        return np.where(estimable(self.effects.fit.between, rows, self.rows), 1, np.nan)

    def _real(self, sizes: Floats, weights: Floats) -> Floats:
        """Put 0 for the sizes, per subject, of combinations of the occasions that rounding alone could leave."""
        fit = self.effects.fit
        return np.where(np.abs(sizes) * np.sqrt(fit.between.moments.weight) <= fit.noise(weights), 0, sizes)

    def means(self, level: float) -> tuple[pd.DataFrame, list[Message]]:
        """Return the means with their limits, and the reason for any gaps."""
        known, (groups, times) = self._are_known(self.rows)[self.groups], self._roots
        errors = np.linalg.norm(groups, axis=0)[self.groups] * np.linalg.norm(times, axis=0)[self.times]
        df = self.effects.fit.between.yardstick.df_of_errors(self._directions, 1)[self.groups]
        lost = list(cell_names(self.cells)[np.isnan(known)])
        notes = [say("manova.inestimable_means", cells=lost)] * bool(lost)
        return means_with_limits(self.cells, self._values * known, errors * known, df, level), notes

    def pairwise(self, by: list[str], adjust: Adjust, level: float) -> tuple[pd.DataFrame, list[Message]]:
        """Return the differences within each level of the factors `by`, and the reasons for any gaps."""
        pairs, fit = Pairs.of(self.cells, by), self.effects.fit
        check_fits(8 * len(pairs.a) * len(fit.between.coding), f"A table of {len(pairs.a):,} pairs", "Use by=.")
        (g, h), (s, t) = ((codes[pairs.a], codes[pairs.b]) for codes in (self.groups, self.times))
        known = self._are_known(self.rows[g] - self.rows[h]) * np.where(s == t, 1, self._are_known(self.rows)[g])
        # g·s − h·t is (g − h)·(s + t)/2 + (g + h)/2·(s − t), in which the subjects' own levels cancel exactly.
        (groups, times), scale = self._roots, np.where(g == h, -1, 1)
        gap, middle = groups[:, g] - groups[:, h], (groups[:, g] + groups[:, h]) / 2
        change, mean = times[:, s] - times[:, t], (times[:, s] + times[:, t]) / 2
        variance = _dot(gap, gap) * _dot(mean, mean) + _dot(middle, middle) * _dot(change, change)
        variance += 2 * _dot(gap, middle) * _dot(mean, change)
        weights = self.weights[:, s] + scale * self.weights[:, t]
        errors = self._real(np.sqrt(np.maximum(variance, 0) * fit.between.moments.weight), weights)
        errors = np.where(errors > 0, np.sqrt(np.abs(variance)), np.nan) * known
        estimates = self._real(self._values[pairs.a] - self._values[pairs.b], weights) * known
        yardstick = fit.between.yardstick
        apart = yardstick.df_of_errors(self._directions[:, g] - self._directions[:, h])
        df = np.where(g == h, yardstick.df_of_errors(self._directions, 1)[g], apart)
        variances = ((fit.residuals @ self.weights) ** 2).sum(axis=0) / yardstick.divisor
        spread = self._real(np.sqrt((variances[s] + variances[t]) / 2), weights)
        notes = [say("manova.inestimable_differences")] * bool(np.isnan(known).any())
        notes += [say("repeated.constant_differences")] * bool((np.isfinite(variance * known) & np.isnan(errors)).any())
        table = pairs.differences(estimates, errors, df, adjust, level)
        return table.assign(cohen_d=estimates / np.where(spread > 0, spread, np.nan)), notes


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", one, other))
