"""Estimators of the moments for ordinal variables and for rows with gaps, and the scoring of such rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from mvformula.arrays import Bools, Floats
from mvformula.design.coding import Coding
from mvformula.design.correlations import MOST_VARIABLES, Correlations, correlate, gaps_in, lacks_any
from mvformula.design.design import Design
from mvformula.design.em import most_likely
from mvformula.design.ordinal import with_latent
from mvformula.design.refusals import check_square
from mvformula.design.rows import Rows, product_moments
from mvformula.design.sample import Sample
from mvformula.errors import DataError, OptionError
from mvformula.numerics import em
from mvformula.numerics.moments import Estimation, Moments, root_of
from mvformula.numerics.nearest import is_indefinite, nearest_correlations

Cor: TypeAlias = Literal["pearson", "spearman", "polychoric"]
Missing: TypeAlias = Literal["drop", "raise", "pairwise", "em"]


@dataclass(frozen=True)
class MomentEstimator:
    """A kind of correlation, and a way with gaps. It serves as the `estimator` of some `Rows`.

    `ordinal` keeps a fit's items in its resamples, where another variable may be left with as few values.
    """

    cor: Cor = "pearson"
    missing: Missing = "drop"
    ordinal: Bools | None = None

    @property
    def keeps_gaps(self) -> bool:
        """Whether a row needs only one known value."""
        return self.missing in ("pairwise", "em")

    @property
    def is_plain(self) -> bool:
        """Whether it sums the products of complete rows."""
        return self.cor == "pearson" and not self.keeps_gaps

    @property
    def keeping(self) -> str:
        """The options that would keep the incomplete rows, unless it does."""
        return "" if self.keeps_gaps else "missing='em' or " * (self.cor == "pearson") + "missing='pairwise'"

    def check(self) -> None:
        """Refuse what has no estimator."""
        if self.missing == "em" and self.cor != "pearson":
            raise OptionError(
                f"missing='em' estimates Pearson correlations only. With '{self.cor}', pass missing='pairwise'."
            )

    def correlations(self, rows: Rows, coding: Coding, tested: bool = False) -> Correlations:
        """Correlate plain variables, with NaN for a pair that the rows do not identify. Nothing is repaired."""
        rows = replace(rows, estimator=product_moments) if isinstance(rows.estimator, MomentEstimator) else rows
        found = correlate(rows, coding, "spearman" if self.cor == "spearman" else "pearson")
        if self.cor == "polychoric":
            matrix, latent = with_latent(rows, coding, found.matrix, self.ordinal, tested)
            return replace(found, matrix=matrix, latent=latent)
        return most_likely(rows.sample, coding, found) if self.missing == "em" and _lacks_some(found, rows) else found

    def __call__(self, rows: Rows, coding: Coding, tested: bool) -> Moments:
        """Join the values' own means and SDs to the correlations, made positive semi-definite."""
        if self.cor == "pearson" and not gaps_in(rows, coding):
            return product_moments(rows, coding, tested)
        found = self.correlations(rows, coding)
        missing = self.missing if _lacks_some(found, rows) else None
        if self.cor == "pearson" and not missing:
            return product_moments(rows, coding, tested)
        matrix = _identified(found, coding)
        nearest = nearest_correlations(matrix) if is_indefinite(matrix) else matrix
        repair = float(np.abs(nearest - matrix).max())
        sizes = _sizes(rows.sample, found.mean)
        root = root_of(nearest)[0] * found.sd * np.sqrt(sizes.divisor())
        ordinal = found.latent.ordinal if found.latent else None
        filled = found.latent.filled != 0 if found.latent and found.latent.filled.any() else None
        share, fewest = float(1 - found.counts.diagonal().mean() / sizes.cases), float(found.counts.min())
        how = Estimation(self.cor, missing, share, fewest, repair, found.steps, found.converged, ordinal, filled)
        return replace(rows.design.with_noise(replace(sizes, root=root), coding), estimation=how)


def resampled_like(rows: Rows, fitted: Moments) -> Rows:
    """Have a resample take the same columns for items as the fit did."""
    if fitted.estimation and isinstance(rows.estimator, MomentEstimator):
        return replace(rows, estimator=replace(rows.estimator, ordinal=fitted.estimation.ordinal))
    return rows


def is_repaired(design: Design, moments: Moments) -> bool:
    """Say whether the correlations were made positive semi-definite, and so singular."""
    return bool((design.matrix and design.matrix.repair) or (moments.estimation and moments.estimation.repair))


def _lacks_some(found: Correlations, rows: Rows) -> bool:
    return bool(found.counts.min() < rows.nobs * (1 - 1e-12))


def _sizes(sample: Sample, mean: Floats) -> Moments:
    """Return moments that have the rows' weight, and no spread yet."""
    powers = None
    if not sample.cases_weigh_alike:
        powers = sample.total(1, lambda part: np.array([each.sum() for each in part.weighting.powers(5)]))
    return Moments(sample.total_weight, mean, np.zeros((1, len(mean))), powers=powers)


def _identified(found: Correlations, coding: Coding) -> Floats:
    """Return the whole matrix, or name what leaves a hole in it. A constant is left to the analysis."""
    counts, names = found.counts, coding.names
    for column in np.flatnonzero(counts.diagonal() < 2):
        raise DataError(f"'{names[column]}' has {'one value' if counts[column, column] else 'no value'}. Leave it out.")
    varies = found.sd > 0
    both = np.outer(varies, varies)
    holes = np.argwhere(np.triu(np.isnan(found.matrix) & both, 1))
    for first, second in holes:
        pair, n = f"'{names[first]}' and '{names[second]}'", counts[first, second]
        if n >= 3:
            cause = f"One of {pair} does not vary in the rows that have both"
        else:
            cause = f"Too few rows (n = {n:g}) have both {pair}" if n else f"No row has both {pair}"
        others = f" The same is true of {len(holes) - 1:,} more of the pairs." * (len(holes) > 1)
        raise DataError(f"{cause}, so their correlation is unknown.{others} Leave one of the two out.")
    return np.where(both, found.matrix, np.eye(len(names)))


def map_filled(sample: Sample, coding: Coding, moments: Moments, function: Callable[[Floats], Floats]) -> Floats:
    """Apply a function to blocks of rows, with each gap at its conditional mean. A row of gaps alone gives NaN."""
    if not lacks_any(sample, coding):
        return sample.map(coding, function)
    check_square(coding, MOST_VARIABLES)
    how, varies = moments.estimation, ~moments.is_constant
    sd, root = np.where(varies, moments.sd(), 1), moments.root / np.where(varies, moments.norms, np.inf)
    # A repair leaves directions with no variance, which rows do not respect: allow them a correlation's sampling error.
    precision = em.precision_of(root.T @ root, how.fewest**-0.5 if how and how.repair else em.LEAST_EIGENVALUE)

    def apply(block: Floats) -> Floats:
        gaps, standard = np.isnan(block), (block - moments.mean) / sd * varies
        em.fill(standard, precision)
        gaps[gaps.all(axis=1)] = False
        return function(np.where(gaps, standard * sd + moments.mean, block))

    return sample.map(coding, apply)
