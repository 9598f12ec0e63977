"""Parallel analysis (Horn, 1965): the eigenvalues that the fit's estimator would find in unrelated variables."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from mvformula.arrays import Bools, Floats
from mvformula.design.coding import Coding
from mvformula.design.correlations import Correlations
from mvformula.design.estimators import MomentEstimator
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.numerics import em
from mvformula.numerics.moments import Estimation, Moments, shortened, upper_factor
from mvformula.numerics.pairwise import PairSums
from mvformula.numerics.polychoric import latent_matrix
from mvformula.numerics.principal import PrincipalAxes
from mvformula.progress import progress

_SIMULATION_BUDGET, _SHUFFLING_BUDGET = 1e10, 3e6
_MOST_SHUFFLED_CELLS = 2_000_000
# Past these, in every pair, the estimates of unrelated variables are as good as normal, with the variance of theory.
_ENOUGH_INFORMATION, _ENOUGH_CASES_PER_VARIABLE = 200, 8


def null_thresholds(axes: PrincipalAxes, rows: Rows, coding: Coding, seed: int | None) -> Floats:
    """Return the 95th percentile of each eigenvalue. Only an estimator other than the plain one needs the rows."""
    generator, how = np.random.default_rng(seed), axes.moments.estimation
    if how:
        matrices = _null_matrices(axes, how, rows, coding, generator)
        draws = [np.linalg.eigvalsh(matrix * np.outer(axes.sd, axes.sd)) for matrix in matrices]
    else:
        draws = [np.linalg.eigvalsh(root @ root.T) for root in _null_roots(axes, coding, axes.sd, generator)]
    return np.asarray(np.maximum(np.quantile(draws, 0.95, axis=0)[::-1][: len(axes.eigenvalues)], 0))


def _null_matrices(
    axes: PrincipalAxes, how: Estimation, rows: Rows, coding: Coding, generator: np.random.Generator
) -> Iterator[Floats]:
    """Draw correlation matrices.

    Between unrelated variables, an estimate varies as Pearson's does on fewer cases: those that the pair has, times
    the information in each item. So plain draws are stretched, at a cost that does not grow with n. Where the cases
    are too few for that, the estimator itself is run on shuffled columns.
    """
    p, is_latent = len(coding), how.ordinal is not None and bool(how.ordinal.any())
    found = MomentEstimator("polychoric" if is_latent else "pearson", "pairwise", how.ordinal).correlations(
        rows, coding
    )
    shares = _information(found)
    sizes = np.maximum(found.effective - 1, 0.1) * np.outer(shares, shares)
    enough = _ENOUGH_INFORMATION if is_latent else _ENOUGH_CASES_PER_VARIABLE * p if how.missing == "em" else 0
    is_small = rows.in_memory and rows.nobs * p <= _MOST_SHUFFLED_CELLS and rows.sample.weighting.are_whole
    if is_small and sizes[np.triu_indices(p, 1)].min(initial=np.inf) < enough:
        for values, weights in _shuffles(rows.sample, coding, axes.moments, is_latent, generator):
            yield _latent(values, weights, how.ordinal) if how.ordinal is not None else _most_likely(values, weights)
        return
    stretch = np.sqrt((axes.moments.effective - 1) / sizes)
    np.fill_diagonal(stretch, 1)
    yield from (root.T @ root * stretch for root in _null_roots(axes, coding, np.ones(p), generator, is_square=True))


def _information(found: Correlations) -> Floats:
    """Return the share of each underlying normal variable's variance that its item's categories keep."""
    shares = np.ones(len(found.matrix))
    if latent := found.latent:
        ends = np.pad(np.nan_to_num(latent.thresholds, nan=40), ((0, 0), (1, 1)), constant_values=(-40, 40))
        masses, slopes = np.diff(special.ndtr(ends)), np.diff(np.exp(-(ends**2) / 2))
        shares[latent.ordinal] = (slopes**2 / np.where(masses > 0, masses, 1)).sum(axis=1) / (2 * np.pi)
    return shares


def _shuffles(
    sample: Sample, coding: Coding, moments: Moments, as_they_are: bool, generator: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    """Yield the cases, with each column's known values dealt afresh, and their weights. Gaps stay where they are."""
    counts = sample.weighting.counts.astype(int)
    values, weights = sample.matrix(coding).repeat(counts, axis=0), (sample.weights / counts).repeat(counts)
    if not as_they_are:
        values = (values - moments.mean) / np.where(moments.is_constant, 1, moments.sd())
    # In an order that does not depend on the table's.
    order = np.lexsort([weights, *np.isnan(values).T])
    known, weights, columns = ~np.isnan(values[order]).T, weights[order], np.sort(values.T)
    cost = values.size + 30 * len(coding) ** 2
    for _ in progress(range(int(np.clip(_SHUFFLING_BUDGET / cost, 40, 200))), "Parallel analysis"):
        dealt = np.full(known.shape, np.nan)
        for column, own, has in zip(dealt, columns, known, strict=True):
            column[has] = generator.permutation(own[: np.count_nonzero(has)])
        yield dealt.T, weights / weights.mean()


def _latent(values: Floats, weights: Floats, ordinal: Bools) -> Floats:
    pearson: Floats = np.eye(len(ordinal))
    with np.errstate(all="ignore"):
        if np.count_nonzero(~ordinal) > 1:
            centre = np.nanmean(values, axis=0)
            sums = PairSums.of(values - centre, weights, [])
            pearson = sums.correlations(*sums.about_means(centre))
        return np.nan_to_num(latent_matrix(values, ordinal, pearson, weights))


def _most_likely(values: Floats, weights: Floats) -> Floats:
    def sum_up(mean: Floats, precision: Floats) -> Floats:
        return em.expected_sums(values - mean, weights, precision)

    covariance = em.maximise(sum_up, values.shape[1], is_rough=True).covariance
    spread = np.sqrt(np.maximum(covariance.diagonal(), em.LEAST_EIGENVALUE))
    return np.asarray(covariance / np.outer(spread, spread))


def _null_roots(
    axes: PrincipalAxes, coding: Coding, sd: Floats, generator: np.random.Generator, is_square: bool = False
) -> Iterator[Floats]:
    """Simulate independent normal terms, as roots whose columns have the lengths `sd`.

    Bartlett's decomposition draws the root of the cross-products directly, so the cost does not grow with n.
    The indicators of one factor keep their correlations with each other.
    """
    root, p = axes.moments.root, len(coding)
    classes = _weight_classes(axes.moments, 1 if is_square else len(axes.eigenvalues))
    height = p if is_square else min(sum(df for _, df in classes), p)
    blocks = [(columns, upper_factor(root[:, columns])) for columns in coding.terms.values() if len(columns) > 1]
    for _ in progress(range(int(np.clip(_SIMULATION_BUDGET / height**2 / p, 20, 200))), "Parallel analysis"):
        simulated = shortened(np.vstack([np.sqrt(weight) * _wishart_root(generator, df, p) for weight, df in classes]))
        for columns, within in blocks:
            simulated[:, columns] = simulated[:, columns[: len(within)]] @ within
        yield simulated * (sd / np.maximum(np.linalg.norm(simulated, axis=0), 1e-300))


def _wishart_root(generator: np.random.Generator, df: int, p: int) -> Floats:
    root = np.triu(generator.standard_normal((min(df, p), p)))
    np.fill_diagonal(root, np.sqrt(generator.chisquare(df - np.arange(len(root)))))
    return root


def _weight_classes(moments: Moments, rank: int) -> list[tuple[float, int]]:
    """Return weights, each with the df of its rows, that stand in for the real ones.

    A few heavy rows raise the first null eigenvalues more than Kish's n says. Two classes match the weights' first four
    powers (Gauss's quadrature), which is what those eigenvalues depend on most.
    """
    if moments.powers is not None:
        mean, second, third = moments.powers[2:] / moments.powers[1]
        if (variance := second - mean**2) > 1e-6 * mean**2:
            skew = (third - 3 * mean * variance - mean**3) / variance
            weights, axes = np.linalg.eigh([[mean, np.sqrt(variance)], [np.sqrt(variance), mean + skew]])
            totals = axes[0] ** 2 * moments.weight * (1 - 1 / moments.effective)
            counts = np.clip(np.round(totals / np.maximum(weights, 1e-12 * mean)), 1, moments.cases)
            counts[0] = max(counts[0], rank - counts[1])
            return list(zip(totals / counts, counts.astype(int).tolist(), strict=True))
    return [(1, max(round(moments.cases) - 1, rank))]
