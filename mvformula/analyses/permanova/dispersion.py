"""Whether groups differ in their spread: the F of the distances to their centroids."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.permanova.effects import batch_size
from mvformula.analyses.permanova.sites import Sites
from mvformula.arrays import Array, Floats, Ints

_ROUND_OFF = 1e-13


def centroid_distances(sites: Sites, groups: Ints) -> Floats:
    """Return each point's bias-adjusted distance to its group's centroid; NaN where it is alone there."""
    groups = pd.factorize(groups)[0]
    found = np.empty(len(groups))
    found[sites.cases] = _distances(sites, groups, groups[None, sites.cases])[0]
    return found


def dispersion_test(sites: Sites, groups: Ints, n: int, seed: int | None) -> list[float]:
    """Return the row of a test table, with η² as its value. Groups of one have no spread, and are left out.

    What is shuffled is the centred and bias-adjusted rows, whose centroids are then found afresh. The distances
    themselves are not exchangeable: those of a small group go together.
    """
    if len(kept := np.flatnonzero(np.bincount(groups, sites.counts)[groups] > 1)) < len(groups):
        sites = sites.take(kept)
    groups = pd.factorize(groups[kept])[0]
    sizes = np.bincount(groups, sites.counts)
    df_num, df_denom = max(len(sizes) - 1, 0), sites.nobs - len(sizes)
    # The two cases of a pair are always equally far from their centroid.
    if not df_num or sizes.max() < 3:
        return [np.nan, np.nan, df_num, df_denom, np.nan]
    codes = groups[sites.cases]
    share = _share(_distances(sites, groups, codes[None]), codes[None], sizes)[0]
    pool = replace(sites, space=sites.about(groups).space.scaled(np.sqrt(sizes / (sizes - 1))[groups]))

    def shares(orders: Ints) -> Floats:
        return np.nan_to_num(_share(_distances(pool, groups, dealt := codes[orders]), dealt, sizes))

    pvalue = float(sites.shuffles(groups, n, seed).pvalues(share, shares, batch_size(sites, sites.width(groups))))
    return [share, np.inf if share == 1 else share / (1 - share) * df_denom / df_num, df_num, df_denom, pvalue]


def _sums(values: Floats, dealt: Ints, count: int) -> Floats:
    """Add up each row of values by group."""
    places = dealt + count * np.arange(len(dealt))[:, None]
    return np.asarray(np.bincount(places.ravel(), values.ravel()).reshape(-1, count), float)


def _distances(sites: Sites, groups: Ints, dealt: Ints) -> Floats:
    sizes, own = np.bincount(groups, sites.counts), sites.with_own_group(groups, dealt)
    centroids = np.take_along_axis(_sums(own, dealt, len(sizes)) / sizes, dealt, axis=1)
    lengths = sites.space.diagonal[sites.cases]
    squared = lengths - 2 * own + centroids
    squared[squared <= _ROUND_OFF * np.abs(lengths)] = 0
    return np.asarray(np.sqrt(squared * (sizes / np.where(sizes > 1, sizes - 1, np.nan))[dealt]))


def _share(distances: Floats, dealt: Ints, sizes: Array) -> Floats:
    """Return the groups' share of the variance of each row of distances."""
    gaps = distances - distances.mean(axis=1, keepdims=True)
    total, between = (gaps**2).sum(axis=1), (_sums(gaps, dealt, len(sizes)) ** 2 / sizes).sum(axis=1)
    shares = between / np.where(total > _ROUND_OFF**1.5 * (distances**2).sum(axis=1), total, np.nan)
    return np.where(shares > 1 - _ROUND_OFF, 1.0, shares)
