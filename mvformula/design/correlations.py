"""The correlations of some columns, of values or of ranks, from the complete rows or from each pair's own."""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from mvformula.arrays import Array, Floats, Ints
from mvformula.data.columns import Column, ColumnType
from mvformula.design.coding import Coding
from mvformula.design.ordinal import Latent
from mvformula.design.refusals import check_square
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, TooLargeError
from mvformula.memory import check_fits
from mvformula.numerics import roundoff
from mvformula.numerics.degrees import Degrees
from mvformula.numerics.design_effects import Side, degrees_of
from mvformula.numerics.moments import unbiased_divisor
from mvformula.numerics.pairwise import PairSums
from mvformula.records import record

Method: TypeAlias = Literal["pearson", "spearman"]

MOST_VARIABLES, MOST_RERANKED_CELLS = 5_000, 5_000_000_000


@record
class Correlations:
    """A matrix of correlations, with NaN where a pair does not vary, and what their tests need.

    The arrays that are not of the matrix's shape broadcast to it.

    Attributes
    ----------
    mean, sd : ndarray
        Those of each column's known values, never of its ranks.
    powers : ndarray
        Along the first axis, the number of each pair's cases, and then with unequal sampling weights the sums of their
        first four powers.
    effects : ndarray or None
        With such weights, `[a, b]` is the design effect of `a` in that pair, relative to Kish's.
    steps : int
        The iterations of EM, where that gave the estimates, and whether they `converged`.
    latent : Latent or None
        What lies behind polychoric correlations.
    """

    matrix: Floats
    mean: Floats
    sd: Floats
    powers: Floats
    effects: Floats | None = None
    steps: int = 0
    converged: bool = True
    latent: Latent | None = None

    @property
    def counts(self) -> Floats:
        """The number of cases that have both of each pair."""
        return np.broadcast_to(self.powers[0], self.matrix.shape)

    @property
    def effective(self) -> Floats:
        """Kish's effective number of them."""
        if self.effects is None:
            return self.counts
        return np.broadcast_to(self.powers[1] ** 2 / np.where(self.powers[2] > 0, self.powers[2], 1), self.matrix.shape)

    def degrees(self, first: Ints, second: Ints) -> Degrees:
        """Size the test of some pairs."""
        powers = np.broadcast_to(self.powers, (len(self.powers), *self.matrix.shape))[:, first, second]
        if self.effects is None:
            return Degrees(1, 1, powers[0] - 2)
        effects, one = np.broadcast_to(self.effects, self.matrix.shape), np.ones(1)
        with np.errstate(all="ignore"):
            x, y = (Side(one, effects[pairs], one, 0 * one) for pairs in [(first, second), (second, first)])
            return degrees_of(tuple(powers), x, y)


def gaps_in(rows: Rows, coding: Coding) -> bool:
    """Say whether the rows in use lack some of these variables. Of partitions, say whether they may."""
    if not rows.are_present or rows.design.optional.isdisjoint(coding.keys):
        return False
    return rows.are_partitioned or lacks_any(rows.sample, coding)


def lacks_any(sample: Sample, coding: Coding) -> bool:
    """Say whether some rows in memory have a gap in these variables."""
    return any(gaps[sample.rows].any() for key in coding.keys if (gaps := sample.columns[key].gaps) is not None)


def correlate(rows: Rows, coding: Coding, method: Method = "pearson") -> Correlations:
    """Correlate plain variables. Gaps in those that the design made optional are left out pair by pair."""
    check_square(coding, MOST_VARIABLES)
    if has_gaps := gaps_in(rows, coding):
        matrices = 12 if rows.sample.cases_weigh_alike else 30
        check_fits(matrices * len(coding) ** 2, f"The pairs of {len(coding):,} variables", "Use fewer variables.")
    with np.errstate(divide="ignore", invalid="ignore"):
        found = (_of_ranks if method == "spearman" else _of_values)(rows, coding, has_gaps)
    if has_gaps:
        # The two halves differ by round-off.
        np.copyto(found.matrix, found.matrix.T.copy(), where=np.tri(len(coding), dtype=bool))
    np.clip(found.matrix, -1, 1, out=found.matrix)
    np.fill_diagonal(found.matrix, np.sign(found.matrix.diagonal()))
    return found


def _of_values(rows: Rows, coding: Coding, has_gaps: bool) -> Correlations:
    return _pairwise(rows.sample, coding) if has_gaps else _listwise(rows, coding)


def _listwise(rows: Rows, coding: Coding) -> Correlations:
    moments = rows.moments(coding)
    scaled = moments.root / np.where(moments.is_constant, np.nan, moments.norms)
    sd = _sd(np.where(moments.is_constant, 0, moments.norms**2), moments.divisor())
    if moments.powers is None:
        return Correlations(scaled.T @ scaled, moments.mean, sd, np.full((1, 1, 1), moments.cases))
    heavier = _sums_about(rows.sample.to_power(2), coding, moments.mean)[2] / moments.powers[2]
    effects = heavier / (moments.norms**2 / moments.weight)
    return Correlations(scaled.T @ scaled, moments.mean, sd, moments.powers[:, None, None], effects[:, None])


def _pairwise(sample: Sample, coding: Coding) -> Correlations:
    centre = _rough_centre(sample, coding)

    def sum_up(part: Sample) -> PairSums:
        block, powers = part.matrix(coding), [] if part.cases_weigh_alike else list(part.weighting.powers(5))
        return PairSums.of(np.subtract(block, centre, out=block), part.given_weights, powers)

    sums = sample.total(len(coding), sum_up)
    mean, squares = sums.about_means(centre)
    weight, is_plain = sums.weight.diagonal(), sample.cases_weigh_alike
    return Correlations(
        sums.correlations(mean, squares),
        centre + mean.diagonal(),
        _sd(squares.diagonal(), unbiased_divisor(weight, weight if is_plain else sums.powers[2].diagonal())),
        sums.powers,
        None if is_plain else sums.design_effects(mean, squares),
    )


def _of_ranks(rows: Rows, coding: Coding, has_gaps: bool) -> Correlations:
    if rows.are_partitioned:
        raise NotApplicableError("Ranks need all rows in memory. Take a sample: data.sample(frac=...).compute().")
    sample, weights = rows.sample, rows.sample.given_weights
    if has_gaps:
        _check_reranking(sample, coding)
    codes, sizes = np.empty((len(coding), len(sample) * has_gaps), np.uint32), np.empty(len(coding), int)
    ranks = {key: Column(np.empty(len(sample.table_index))) for key in coding.keys}
    for place, key in enumerate(coding.keys):
        order, places, sizes[place] = _sorted(sample.values(key))
        totals = np.bincount(places, None if weights is None else weights[order], sizes[place] + 1)
        middles = totals.cumsum() - totals / 2
        middles[-1] = np.nan
        ranks[key].values[sample.take(order).rows] = middles.take(places)
        if has_gaps:
            codes[place, order] = places
    # Ranks are exact, however the values were stored.
    exact = rows.design.with_formula(rows.design.formula, dict.fromkeys(ranks, ColumnType()))
    found = _of_values(rows.under(exact).on(sample.with_columns(ranks)), coding, has_gaps)
    if has_gaps:
        _rerank(found, codes, sizes, sample)
    mean, sd = _mean_and_sd(sample, coding)
    return replace(found, mean=mean, sd=np.where(found.sd > 0, sd, found.sd))


def _sorted(values: Array) -> tuple[Ints, Ints, int]:
    """Return the order of some values, the place of each among the distinct ones, and how many those are.

    Values that differ by round-off tie. Gaps come last, in the place after the others.
    """
    is_gap = np.isnan(values)
    # NumPy sorts far faster without NaN.
    order = (np.where(is_gap, np.inf, values) if (gaps := np.count_nonzero(is_gap)) else values).argsort()
    ordered = values.take(order[: len(order) - gaps])
    starts = np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]
    points, places = roundoff.merged(ordered if starts.all() else ordered[starts])
    places = places if len(places) == len(ordered) else places.take(starts.cumsum() - 1)
    return order, np.append(places, np.full(gaps, len(points))), len(points)


def _check_reranking(sample: Sample, coding: Coding) -> None:
    whole = sum(sample.columns[key].gaps is None for key in coding.keys)
    pairs = (len(coding) * (len(coding) - 1) - whole * (whole - 1)) // 2
    if pairs * len(sample) > MOST_RERANKED_CELLS:
        raise TooLargeError(
            f"Each of the {pairs:,} pairs with gaps is ranked afresh over {len(sample):,} rows, and pairs times rows "
            f"may be at most {MOST_RERANKED_CELLS:,}. Pass missing='drop', or use fewer variables or rows."
        )


def _rerank(found: Correlations, codes: Ints, sizes: Ints, sample: Sample) -> None:
    """Correct the pairs in which one column loses rows to the other's gaps, and so has other ranks."""
    loses = found.counts < found.counts.diagonal()
    if not loses.any():
        return
    from mvformula.numerics.rank_kernels import rerank

    wanted, ratios = loses | loses.T, np.ones_like(found.matrix)
    squared = np.empty(0) if found.effects is None else sample.to_power(2).weights
    rerank(codes, sizes, sample.weights, squared, wanted, found.matrix, ratios)
    if found.effects is not None:
        np.copyto(found.effects, ratios * found.powers[1] / found.powers[2], where=wanted)


def _sums_about(sample: Sample, coding: Coding, centre: Floats) -> Floats:
    """Sum the 0th, 1st and 2nd powers of each column's known values less a centre, under the weights."""

    def sum_up(part: Sample) -> Floats:
        block, weights = part.matrix(coding) - centre, part.weights
        gaps = np.isnan(block)
        np.putmask(block.T, gaps.T, 0.0)
        return np.array([weights @ ~gaps, weights @ block, weights @ np.square(block, out=block)])

    return sample.total(len(coding), sum_up)


def _rough_centre(sample: Sample, coding: Coding) -> Floats:
    """Average each column's first known values: near enough to its mean that sums of squares keep their digits."""

    def first(run: Sample) -> Floats:
        found = np.full(len(coding), np.nan)
        for part in run.parts(len(coding)):
            block = part.matrix(coding)
            with np.errstate(invalid="ignore"):
                found = np.where(np.isnan(found), np.nansum(block, axis=0) / (block == block).sum(axis=0), found)
            if not np.isnan(found).any():
                break
        return found

    return np.asarray(np.nan_to_num(np.fmax.reduce(sample.each(first))))


def _mean_and_sd(sample: Sample, coding: Coding) -> tuple[Floats, Floats]:
    centre = _rough_centre(sample, coding)
    weight, sums, squares = _sums_about(sample, coding, centre)
    squared = weight if sample.cases_weigh_alike else _sums_about(sample.to_power(2), coding, centre)[0]
    return centre + sums / weight, _sd(squares - sums**2 / weight, unbiased_divisor(weight, squared))


def _sd(squares: Floats, divisor: Floats | float) -> Floats:
    return np.sqrt(squares / np.where(np.greater(divisor, 1e-12), divisor, np.nan))
