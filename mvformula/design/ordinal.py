"""Which columns are ordinal items, and the correlations of the normal variables that are taken to underlie them."""

import numpy as np
import pandas as pd

from mvformula.arrays import Bools, Floats
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, listed
from mvformula.memory import check_fits
from mvformula.numerics import polychoric, roundoff
from mvformula.records import record

MOST_ITEM_VALUES = 10
_FIRST_LOOK = 256


@record
class Latent:
    """What lies behind polychoric and polyserial correlations.

    Attributes
    ----------
    ordinal : ndarray
        Which columns are items.
    levels, thresholds : ndarray
        For each item, a row of the values that occur, and of the thresholds between them. Both end in NaN.
    """

    ordinal: Bools
    levels: Floats
    thresholds: Floats


def with_latent(
    rows: Rows, coding: Coding, pearson: Floats, ordinal: Bools | None = None, tested: bool = False
) -> tuple[Floats, Latent]:
    """Replace Pearson's correlations in each pair that has an item. `ordinal` keeps a fit's items in its resamples."""
    if not rows.are_present:
        raise NotApplicableError("Polychoric correlations need the answers themselves, and a matrix has none.")
    sample, width = rows.sample, len(coding)
    ordinal, levels = _items(rows, coding, ordinal)
    if not levels:
        return pearson.copy(), Latent(ordinal, np.empty((0, 1)), np.empty((0, 1)))
    if rows.are_partitioned and not ordinal.all():
        raise NotApplicableError(
            f"Polyserial correlations, of items with {listed(coding.labels(np.flatnonzero(~ordinal)), 3)}, need all "
            "rows in memory. Keep to the items, or take a sample: data.sample(frac=...).compute()."
        )
    sizes = np.array([len(each) for each in levels])
    check_fits(
        4 * float(sizes.sum()) ** 2,
        f"The cross tables of {len(sizes):,} items with {sizes.sum():,} categories",
        "Use fewer items, or Pearson's correlations.",
    )

    def tabulate(run: Sample) -> Floats:
        blocks = ((part.matrix(coding), part.given_weights) for part in run.parts(width))
        return np.asarray(sum(polychoric.cross_tables(block.T[ordinal].T, levels, w) for block, w in blocks))

    tables = np.asarray(sum(sample.each(tabulate, width)))
    cuts = polychoric.thresholds(tables, levels)
    among_items = polychoric.polychoric(tables, cuts, sizes, sample.total_weight / sample.nobs)
    with_numbers = np.empty((0, len(levels)))
    if not ordinal.all():
        values = sample.matrix(coding)
        numbers = np.where(np.isnan(pearson.diagonal()), np.nan, values)[:, ~ordinal]
        with_numbers = polychoric.polyserial(numbers, values[:, ordinal], levels, cuts, sample.given_weights)
    matrix = polychoric.joined(pearson, ordinal, among_items, with_numbers)
    return matrix, Latent(ordinal, _padded(levels), _padded(cuts))


def _items(rows: Rows, coding: Coding, ordinal: Bools | None) -> tuple[Bools, list[Floats]]:
    """Mark the columns that are ordered, or a few whole numbers, and list the values that each has."""
    columns = rows.design.columns
    declared = coding.per_column(all(columns[key].scale is not None for key in piece.keys) for piece in coding.pieces)
    most = np.where(declared, np.inf, MOST_ITEM_VALUES) if ordinal is None else np.where(ordinal, np.inf, -1)

    def look(run: Sample) -> list[Floats | None]:
        found: list[Floats | None] = [np.empty(0)] * len(coding)
        for part in run.parts(len(coding), fewest=32_768):
            found = [
                _with_levels(seen, column, limit)
                for seen, column, limit in zip(found, part.matrix(coding).T, most, strict=True)
            ]
        return found

    levels = [
        None if any(each is None for each in runs) else _with_levels(np.empty(0), np.concatenate(runs), limit)
        for *runs, limit in zip(*rows.sample.each(look, len(coding)), most, strict=True)
    ]
    return np.array([each is not None for each in levels]), [each for each in levels if each is not None]


def _with_levels(seen: Floats | None, values: Floats, most: float) -> Floats | None:
    """Add some values to the levels that were `seen`, unless they show that the column is no item."""
    for some in (values[:_FIRST_LOOK], values[_FIRST_LOOK:]):
        if seen is not None and len(some):
            distinct = pd.unique(some)
            distinct = distinct[~np.isnan(distinct)]
            seen = np.union1d(seen, np.rint(distinct))
            if len(seen) > most or not roundoff.are_equal(distinct, np.rint(distinct)).all():
                return None
    return None if most < 0 else seen


def _padded(rows: list[Floats]) -> Floats:
    table = np.full((len(rows), max(map(len, rows))), np.nan)
    for row, values in zip(table, rows, strict=True):
        row[: len(values)] = values
    return table
