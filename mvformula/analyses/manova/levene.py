"""Levene's test: an analysis of variance of each row's distance from the centre of its cell."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Array, Floats, Ints
from mvformula.data.columns import distinct
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.design.weights import Weights
from mvformula.errors import NotApplicableError
from mvformula.framework.printout import with_headings
from mvformula.inference.checks import Check, check_from_test, inapplicable
from mvformula.inference.multiplicity import members
from mvformula.inference.tests import TEST_COLUMNS, ratio_tests
from mvformula.locale import Wording, first_few, say
from mvformula.numerics.degrees import Degrees, Hypothesis, Yardstick
from mvformula.numerics.moments import Moments
from mvformula.numerics.qr import factorise
from mvformula.output.table import Table, table_of_tests
from mvformula.records import record

Center = Literal["median", "mean"]
Obstacle = Literal["no_groups", "small_cells", "many_cells"]

# The two distances in a cell of two are equal, so such cells add error df and no error, and the test rejects too often.
_MOST_IN_SMALL_CELLS = 1 / 4
_MOST_WEIGHTED_CELLS, _MOST_GATHERED = 1000, 5_000_000


@record
class Spreads:
    """A row of a test table for each response, the number of `small_cells` of under three cases, and any `obstacle`."""

    rows: Floats
    small_cells: int = 0
    obstacle: Obstacle | None = None

    def test(self, fit: MANOVASolution) -> pd.DataFrame:
        """Return the test table."""
        return pd.DataFrame(self.rows, pd.Index(fit.outcome.names, name="response"), TEST_COLUMNS, copy=True)

    def obstacles(self, fit: MANOVASolution) -> list[Wording]:
        """Say why any test is blank."""
        if self.obstacle:
            is_alone = self.obstacle == "no_groups"
            reason = say("checks.box_no_groups" if is_alone else f"manova.no_levene_{self.obstacle}")
            return [inapplicable("levene", reason).note]
        names = list(self.test(fit).index[np.isnan(self.rows[:, 0])])
        return [say("manova.levene_constant", names=first_few(names))] if names else []

    def table(self, fit: MANOVASolution, center: Center) -> Table:
        """Declare the table."""
        title, tests = say("manova.levene"), self.test(fit)
        if self.obstacle:
            return Table(title, tests.iloc[:0], notes=self.obstacles(fit), bare=tests)
        notes = [say(f"manova.levene_from_{center}")]
        notes += [say("manova.levene_adjusted")] * (not set(fit.keys) <= set(fit.layout.sizes))
        notes += [say("manova.levene_small", count=self.small_cells)] * bool(self.small_cells)
        table = table_of_tests(title, tests, say("manova.levene_size"), [*notes, *self.obstacles(fit)], variables=[0])
        return with_headings(table, {"response": say("symbols.response"), "statistic": say("symbols.f")})

    def check(self, fit: MANOVASolution) -> Check:
        """Make the row for `diagnostics`: the least p-value, times the number of responses that have one."""
        tests = self.test(fit).dropna(subset="pvalue")
        if tests.empty:
            return Check("levene", note=next(iter(self.obstacles(fit)), say("fit.blank_tests")))
        tests = tests.sort_values("pvalue", kind="stable")
        tests["pvalue"] = np.minimum(tests["pvalue"] * len(tests), 1)
        names = first_few(list(tests.index[tests["pvalue"] < 0.05]))
        return check_from_test("levene", tests.iloc[0], say("manova.levene_rejects", names=names))


def compare_spreads(rows: Rows, fit: MANOVASolution, center: Center) -> Spreads:
    """Test over the cells of the factors that have rows."""
    if rows.are_partitioned and rows.design.counts.used * (len(fit.y) + len(fit.layout.sizes)) > _MOST_GATHERED:
        raise NotApplicableError(
            "levene needs each cell's rows in memory, and this Dask frame is too large for that. Use box_m()."
        )

    def blank(obstacle: Obstacle) -> Spreads:
        return Spreads(np.full((len(fit.y), len(TEST_COLUMNS)), np.nan), obstacle=obstacle)

    if not fit.layout.sizes:
        return blank("no_groups")
    codes, values, weighting = _gathered(rows, fit)
    cells = np.zeros(len(weighting.values), np.intp)
    for own, size in zip(codes, fit.layout.sizes.values(), strict=True):
        cells = distinct(cells * size + own)[1].astype(np.intp)
    counts = np.bincount(cells, weighting.counts)
    if len(counts) < 2:
        return blank("no_groups")
    if counts[counts < 3].sum() > _MOST_IN_SMALL_CELLS * counts.sum():
        return blank("small_cells")
    if weighting.sampling is not None and len(counts) > _MOST_WEIGHTED_CELLS:
        return blank("many_cells")
    weights = weighting.values
    if center == "mean":
        centres: Floats = _sums(cells, values * weights) / np.bincount(cells, weights)
    else:
        centres = np.array([_medians(values.take(own, axis=1), weights[own]) for own in members(cells)]).T
    values -= centres.take(cells, axis=1)
    noise = 1e-13 * np.abs(fit.moments.mean[fit.y]) + 1e-9 * fit.error_sd
    return Spreads(_one_way(np.abs(values, out=values), cells, weighting, noise), int((counts < 3).sum()))


def _gathered(rows: Rows, fit: MANOVASolution) -> tuple[Ints, Floats, Weights]:
    """Return the factors' codes and the responses less the covariates' part, a row for each; and the weights."""
    pieces, mean = fit.predictors.pieces, fit.moments.mean
    has_number = [not set(piece.keys) <= set(fit.layout.sizes) for piece in pieces]
    columns = np.flatnonzero(fit.predictors.per_column(has_number))
    coding = Coding(tuple(piece for piece, own in zip(pieces, has_number, strict=True) if own)) + fit.responses
    slopes = np.vstack([-fit.slopes[columns], np.eye(len(fit.responses))[:, fit.outcome.kept]])
    centre = np.r_[mean[columns], mean[len(fit.predictors) :]]

    def read(run: Sample) -> list[Array]:
        codes, weights = np.array([run.values(key) for key in fit.layout.sizes]), run.weighting
        return [codes, run.project(coding, centre, slopes).T, weights.values, weights.per_case * np.ones(len(run))]

    codes, values, weights, per_case = (np.hstack(parts) for parts in zip(*rows.sample.each(read), strict=True))
    return codes, values, Weights(weights, per_case if rows.design.weight_scale.is_unequal else None)


def _medians(values: Floats, weights: Floats) -> Floats:
    """Return each row's median; midway between two values where half of the weight lies on each side."""
    if weights.min() == weights.max():
        # One partition is several times faster than the three of np.median.
        parted = np.partition(values, half := len(weights) // 2, axis=1)
        return np.asarray(parted[:, half] if len(weights) % 2 else (parted[:, half] + parted[:, :half].max(axis=1)) / 2)
    order = np.argsort(values, axis=1)
    shares = weights[order].cumsum(axis=1) / weights.sum()
    places = np.column_stack([(shares < 0.5 + slack).sum(axis=1) for slack in (-1e-12, 1e-12)])
    return np.asarray(np.take_along_axis(values, np.take_along_axis(order, places, 1), 1).mean(axis=1))


def _sums(cells: Ints, values: Iterable[Floats]) -> Floats:
    return np.array([np.bincount(cells, own) for own in values])


def _one_way(distances: Floats, cells: Ints, weighting: Weights, noise: Floats) -> Floats:
    """Test each row of distances over the cells. One that varies within them by no more than its `noise` is NaN."""
    weights = weighting.values
    totals = np.bincount(cells, weights)
    means = _sums(cells, (own * weights for own in distances)) / totals
    among = (means - (means @ totals)[:, None] / totals.sum()) ** 2 @ totals
    within = np.array([(own - mean.take(cells)) ** 2 @ weights for own, mean in zip(distances, means, strict=True)])
    ratios = among / np.where(within > noise**2 * totals.sum(), within, np.nan)
    if weighting.power_sums is None:
        degrees = Degrees(1, len(totals) - 1, weighting.counts.sum() - len(totals))
    else:
        degrees = _weighted_degrees(distances, cells, weighting)
    return ratio_tests(range(len(ratios)), ratios / (1 + ratios), ratios, degrees).to_numpy().copy()


def _weighted_degrees(distances: Floats, cells: Ints, weighting: Weights) -> Degrees:
    """Size the tests from the moments of the cells' indicators and the distances."""

    def under(weights: Floats) -> Moments:
        totals, mean = np.bincount(cells, weights)[1:], distances @ weights / weights.sum()
        centred, shares = distances - mean[:, None], totals / weights.sum()
        across = _sums(cells, centred * weights)[:, 1:]
        among = np.diag(totals) - np.outer(totals, shares)
        products = np.block([[among, across.T], [across, centred * weights @ centred.T]])
        return Moments.from_products(weights.sum(), np.r_[shares, mean], products)

    squared, q = under(weighting.values * weighting.per_case), int(cells.max())
    moments = replace(under(weighting.values), powers=weighting.power_sums, squared=squared)
    yardstick = Yardstick.of_factor(moments, factorise(moments, np.arange(q)))
    return Hypothesis(yardstick, yardstick.basis, moments.root[:, q:]).by_response()
