"""The normal maximum-likelihood moments of rows with gaps."""

from dataclasses import replace

import numpy as np

from mvformula.arrays import Floats
from mvformula.design.coding import Coding
from mvformula.design.correlations import Correlations
from mvformula.design.sample import Sample
from mvformula.errors import DataError, listed, too_few_rows
from mvformula.numerics import em
from mvformula.numerics.moments import unbiased_divisor

_COLLAPSED = 1e-7


def most_likely(sample: Sample, coding: Coding, pairwise: Correlations) -> Correlations:
    """Improve on the `pairwise` estimates by EM. A pair that they leave unknown stays so.

    The SDs have the usual divisor, and so are the usual ones where nothing is missing.
    """
    varies = pairwise.sd > 0
    if not varies.any():
        return pairwise
    coding = Coding(tuple(piece for piece, kept in zip(coding.pieces, varies, strict=True) if kept))
    centre, scale, p = pairwise.mean[varies], pairwise.sd[varies], len(coding)
    if sample.nobs <= p:
        raise too_few_rows(sample.nobs, f"for {p} variables. EM needs more rows; missing='pairwise' does not.")

    def sum_up(mean: Floats, precision: Floats) -> Floats:
        def of(part: Sample) -> Floats:
            block = part.matrix(coding)
            # Added to a large centre, the last steps of the mean would be rounded away.
            block -= centre
            block /= scale
            block -= mean
            return em.expected_sums(block, part.weights, precision)

        return sample.total(p, of)

    found = em.maximise(sum_up, p)
    spread = np.sqrt(found.covariance.diagonal())
    matrix, mean, sd = pairwise.matrix.copy(), pairwise.mean.copy(), pairwise.sd.copy()
    matrix[np.ix_(varies, varies)] = _settled(found.covariance / np.outer(spread, spread), sample, coding)
    matrix[np.isnan(pairwise.matrix) | (pairwise.counts < 3)] = np.nan
    np.fill_diagonal(matrix, pairwise.matrix.diagonal())
    weight = sample.total_weight
    divisor = unbiased_divisor(weight, weight if sample.cases_weigh_alike else sample.to_power(2).total_weight)
    mean[varies], sd[varies] = centre + found.mean * scale, spread * scale * np.sqrt(weight / divisor)
    return replace(pairwise, matrix=matrix, mean=mean, sd=sd, steps=found.steps, converged=found.converged)


def _settled(matrix: Floats, sample: Sample, coding: Coding) -> Floats:
    """Make a singular estimate exactly so where the variables do determine each other, and refuse any other.

    Any k rows of k variables lie in a plane. Where no more rows have them all, the likelihood grows without bound as
    the estimate flattens onto that plane.
    """
    eigenvalues, vectors = np.linalg.eigh(matrix)
    if (is_flat := eigenvalues < _COLLAPSED).any():
        involved = np.flatnonzero(np.abs(vectors[:, is_flat]).max(axis=1) > 1e-3)
        whole = sample.to_power(0).total(
            len(coding), lambda part: part.weights @ ~np.isnan(part.matrix(coding)[:, involved]).any(axis=1)
        )
        if whole <= len(involved) - is_flat.sum() + 1:
            raise DataError(
                f"EM has no estimate: there are too few rows for so many variables and gaps. Of the {sample.nobs:,g} "
                f"cases, {whole:g} have all of {listed(coding.labels(involved))}, and the likelihood keeps rising as "
                "their correlations turn singular. Pass missing='pairwise', or analyse fewer variables at a time."
            )
    root = vectors * np.sqrt(np.where(is_flat, 0, eigenvalues))
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    return np.asarray(np.clip(root @ root.T, -1, 1))
