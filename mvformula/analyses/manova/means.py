"""Estimated marginal means, their pairwise comparisons, and simple effects."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Bools, Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.errors import NotApplicableError
from mvformula.formula.terms import Term, keys_of
from mvformula.inference.multiplicity import Adjust, Pairs, cell_names, families, means_with_limits, members
from mvformula.inference.tests import make_tests, ratio_tests, wilks_tests
from mvformula.locale import Message, say
from mvformula.numerics.canonical import axes_of
from mvformula.numerics.degrees import Degrees
from mvformula.numerics.moments import Moments
from mvformula.numerics.qr import partial_out
from mvformula.progress import progress

_BATCH_CELLS = 1_000_000
_ESTIMABLE, _EQUAL = 1e-6, 1e-10


@dataclass(frozen=True)
class MarginalMeans:
    """The fitted means of a term's cells: the other factors' levels weigh equally, and covariates are at their means.

    A nested factor is averaged first, over its own levels within each cell of the outer ones. Each frame comes with
    the reasons for its gaps.

    Attributes
    ----------
    by : list of str
        The first levels of `cells`, within which the term's cells are compared.
    rows : ndarray
        Each cell's centred row of the design.
    between : ndarray
        Each cell's codes of the factors that vary only between subjects, for which the fit has no error.
    """

    fit: MANOVASolution
    label: str
    by: list[str]
    cells: pd.Index
    rows: Floats
    between: Ints

    @classmethod
    def of(
        cls, fit: MANOVASolution, design: Design, covariates: Mapping[str, Moments], term: Term, by: Term = ()
    ) -> "MarginalMeans":
        """Lay out the cells."""
        label, layout = design.formula.label(term), fit.layout
        if any(key not in layout.sizes for key in term):
            raise NotApplicableError(f"'{label}' has a number in it. Means belong to factors; see C().")
        term = (*by, *term)
        codes, rows = cell_rows(fit, {key: own.mean for key, own in covariates.items()}, term)
        levels = [design.levels(key).rename(design.formula.variables[key].label) for key in term]
        cells = pd.MultiIndex.from_arrays([own[code] for own, code in zip(levels, codes.T, strict=True)])
        between = keys_of(
            outer for each in layout.subjects if not set(each.term) <= set(term) for outer in each.between
        )
        return cls(
            fit,
            label,
            [str(each.name) for each in levels[: len(by)]],
            cells if len(term) > 1 else cells.get_level_values(0),
            rows,
            codes[:, [key in between for key in term]],
        )

    @cached_property
    def _unknown(self) -> Floats:
        return _unknown_parts(self.fit, self.rows, self.rows)

    @cached_property
    def _directions(self) -> Floats:
        return self.fit.directions(self.rows[:, self.fit.x])

    def means(self, level: float = 0.95) -> tuple[pd.DataFrame, list[Message]]:
        """Return the `mean`, `std_err`, `lower` and `upper` of each response in each cell."""
        fit, notes = self.fit, []
        means, (errors, df) = self.rows @ fit.slopes + fit.moments.mean[fit.y], fit.errors(self.rows[:, fit.x], means=1)
        if (lost := ~estimable(fit, self.rows, self.rows)).any():
            means[lost] = errors[lost] = np.nan
            notes.append(say("manova.inestimable_means", cells=list(cell_names(self.cells)[lost])))
        if self.between.size:
            errors[:] = np.nan
            notes.append(say("manova.errors_between", term=self.label))
        frames = [means_with_limits(self.cells, *own, df, level) for own in zip(means.T, errors.T, strict=True)]
        return pd.concat(frames, axis=1, keys=list(fit.outcome.names)), notes

    def pairwise(
        self, response: int | None = None, adjust: Adjust = "holm", level: float = 0.95
    ) -> tuple[pd.DataFrame, list[Message]]:
        """Test each pair of cells by Hotelling's T², or on one response by F, and adjust within each family."""
        fit, pairs = self.fit, Pairs.of(self.cells, self.by)
        if not len(pairs.a):
            raise NotApplicableError(
                f"'{self.label}' has no two levels to compare{' within a level of by' * bool(self.by)}."
            )
        count = -(-len(pairs.a) * len(fit.moments.root) // _BATCH_CELLS)
        batches = progress(np.array_split(np.arange(len(pairs.a)), count), "Comparing pairs")
        lost, factors, *sizes = np.hstack([self._measure(pairs.a[own], pairs.b[own], response) for own in batches])
        same = (factors * fit.moments.weight < _EQUAL**2) & (lost == 0)
        across = (self.between[pairs.a] != self.between[pairs.b]).any(axis=1)
        reasons = [
            (say("manova.inestimable_differences"), lost),
            (say("manova.equal_means"), same),
            (say("manova.comparisons_between", term=self.label), across),
        ]
        notes = [reason for reason, where in reasons if where.any()]
        offsets, tested = self.rows @ fit.slopes, np.where((lost > 0) | same | across, np.nan, 1)
        gaps = np.where(lost[:, None], np.nan, offsets[pairs.a] - offsets[pairs.b])
        if response is not None:
            found = pairs.differences(gaps[:, response], sizes[0] * tested, sizes[1], adjust, level)
            return found.assign(cohen_d=np.where(across, np.nan, gaps[:, response] / fit.error_sd[response])), notes
        lengths = np.where(across, np.nan, ((gaps @ fit.whitening) ** 2).sum(axis=1))
        tests = ratio_tests(pairs.index, lengths * fit.yardstick.divisor, lengths / (factors * tested), Degrees(*sizes))
        return tests.assign(adjusted_pvalue=pairs.adjusted(tests["pvalue"].to_numpy(), adjust)), notes

    def _measure(self, a: Ints, b: Ints, response: int | None) -> Floats:
        """Return, for some pairs: whether each is inestimable, its variance factor, and its SE and df or `Degrees`."""
        fit, directions = self.fit, self._directions[:, a] - self._directions[:, b]
        lost = (np.abs(self._unknown[a] - self._unknown[b]) > _ESTIMABLE).any(axis=1)
        if response is None:
            sizes = list(fit.hypothesis(directions.T[:, :, None]).degrees())
        else:
            errors = fit.yardstick.errors(directions, fit.moments.root[:, fit.y[[response]]])
            sizes = [errors[:, 0], fit.yardstick.df_of_errors(directions)]
        return np.array(np.broadcast_arrays(lost, (directions**2).sum(axis=0), *sizes), float)

    def simple_effects(self, response: int | None = None) -> tuple[pd.DataFrame, list[Message]]:
        """Test that the means are equal within each level of `by`: by Wilks' lambda, or on one response by F."""
        fit, cells = self.fit, list(members(families(self.cells, self.by)))
        responses = fit.moments.root[:, fit.y if response is None else fit.y[[response]]]
        whitening = fit.whitening if response is None else 1 / np.linalg.norm(fit.error[:, [response]], axis=0)[None]
        firsts = self.cells[[own[0] for own in cells]]
        index = pd.MultiIndex.from_arrays([firsts.get_level_values(name) for name in self.by])
        tests, partial, across = [], [], False
        for name, own in zip(cell_names(index), cells, strict=True):
            directions, is_whole = self._contrasts(own)
            if is_across := bool((self.between[own] != self.between[own[0]]).any()):
                across = True
            elif not is_whole or not directions.size:
                partial.append(name)
            if is_across or not directions.size:
                tests.append(make_tests([name], np.nan, np.nan, 0))
                continue
            log_wilks = -np.log1p(axes_of(directions.T @ responses, whitening).eigenvalues).sum()
            test = wilks_tests([name], log_wilks, fit.yardstick.degrees(directions, responses))
            tests.append(test if response is None else test.assign(value=-np.expm1(log_wilks)))
        found = pd.concat(tests).set_axis(index if len(self.by) > 1 else index.get_level_values(0))
        notes = [say("manova.partial_effects", cells=partial)] * bool(partial)
        return found, notes + [say("manova.comparisons_between", term=self.label)] * across

    def _contrasts(self, cells: Ints) -> tuple[Floats, bool]:
        """Return an orthonormal basis of the estimable contrasts among some cells, and whether all are estimable."""
        left, values, _ = np.linalg.svd(self._unknown[cells[1:]] - self._unknown[cells[0]])
        estimable = left[:, (values > _ESTIMABLE).sum() :]
        gaps = self._directions[:, cells[1:]] - self._directions[:, cells[:1]]
        basis, sizes, _ = np.linalg.svd(gaps @ estimable, full_matrices=False)
        return basis[:, sizes * np.sqrt(self.fit.moments.weight) > _ESTIMABLE], estimable.shape[1] == len(cells) - 1


def cell_rows(fit: MANOVASolution, covariate_means: Mapping[str, Floats], term: Term) -> tuple[Ints, Floats]:
    """Return the codes of a term's cells, and each one's centred row of the design. No factors make one cell."""
    layout = fit.layout
    blends = {
        key: np.full(size, 1 / size) if (size := layout.sizes.get(key)) else covariate_means[key]
        for key in fit.predictors.keys
    }
    (grid, shares), codes = layout.grid(term), np.array(layout.cells(term) if term else [()], int)
    places, rows = np.reshape([grid[key] for key in term], (len(term), len(shares))).T, []
    for cell in codes:
        own = (places == cell).all(axis=1)
        rows.append(_average_row(fit.predictors, blends, {key: grid[key][own] for key in grid}, shares[own]))
    return codes, np.array(rows) - fit.moments.mean[: len(fit.predictors)]


def estimable(fit: MANOVASolution, rows: Floats, scale_rows: Floats) -> Bools:
    """Tell which combinations of the slopes the data determine. `scale_rows` are the cells that they are made of."""
    return np.asarray((np.abs(_unknown_parts(fit, rows, scale_rows)) <= _ESTIMABLE).all(axis=1))


def _unknown_parts(fit: MANOVASolution, rows: Floats, scale_rows: Floats) -> Floats:
    """Return the part of each row that the data say nothing about, in units of its column."""
    width = rows.shape[1]
    if len(fit.x) == width:
        return rows[:, :0]
    implied = rows[:, fit.x] @ partial_out(fit.moments, fit.x).slopes[:, :width]
    size = np.abs(scale_rows).max(axis=0) + fit.moments.sd(0)[:width] + 1e-6
    return np.asarray(np.delete((implied - rows) / size, fit.x, axis=1))


def _average_row(coding: Coding, blends: dict[str, Floats], grid: dict[str, Ints], shares: Floats) -> Floats:
    """Average the design's row over some cells. A variable outside them has its blend: values, or shares of levels."""
    parts = [np.empty(0)]
    for piece in coding.pieces:
        values = shares[None] / shares.sum()
        for key, contrast in zip(piece.keys, piece.contrasts, strict=True):
            if contrast is None:
                part = blends[key][:, None]
            else:
                part = contrast[:, grid[key]] if key in grid else contrast @ blends[key][:, None]
            values = (part[:, None] * values).reshape(-1, len(shares))
        parts.append(values.sum(axis=1))
    return np.concatenate(parts)
