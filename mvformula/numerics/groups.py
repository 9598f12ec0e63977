"""Means within groups of rows. The groups are numbered from 0 without a gap."""

import numpy as np

from mvformula.arrays import Floats, Ints


def group_means(columns: Floats, groups: Ints, weights: Floats | None = None) -> Floats:
    """Return the means of the columns, with a row for each group."""
    sums = np.zeros((groups.max() + 1, columns.shape[1]))
    np.add.at(sums, groups, columns if weights is None else columns * weights[:, None])
    return np.asarray(sums / np.bincount(groups, weights)[:, None])


def within(columns: Floats, groups: Ints, weights: Floats | None = None) -> Floats:
    """Subtract from each column its mean in each group."""
    return np.asarray(columns - group_means(columns, groups, weights)[groups])
