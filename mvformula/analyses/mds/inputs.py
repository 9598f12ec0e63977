"""All the data behind a map: its rows or distances, and the options that are data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.given import PointRows
from mvformula.analyses.distance.layouts import read_pairs
from mvformula.arrays import Floats, Foreign
from mvformula.data.labels import PointLabels
from mvformula.errors import DataError, OptionError


@dataclass(frozen=True, kw_only=True)
class MapRows(PointRows):
    """A row for each point, with whatever else must go when the rows do.

    Attributes
    ----------
    init, pair_weights
        As they were given, with their labels, so that a refit on rows in another order matches them afresh.
    start, condensed_weights : ndarray or None
        The same, in the order of the points.
    """

    init: Foreign
    pair_weights: Distance | None
    start: Floats | None
    condensed_weights: Floats | None


def read_start(init: Foreign, roster: PointLabels, ndim: int) -> Floats:
    """Return the coordinates of the first start."""
    start: Floats = roster.rows_of(init, "init").apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if start.shape[1] != ndim or not np.isfinite(start).all() or not np.ptp(start, axis=0).any():
        raise OptionError(f"init must place each of the {len(start):,} points in {ndim} dimensions, not all alike.")
    return start


def read_pair_weights(given: Foreign) -> Distance:
    """Return a copy, with its labels if it has any. The diagonal is ignored, and NaN is 0."""
    if isinstance(given, Distance):
        weights, roster = given.view(), given.roster
    else:
        # Weights such as 1 / d are infinite on the diagonal; anywhere else, that is refused as negative.
        if isinstance(given, pd.DataFrame | pd.Series):
            given = given.replace([np.inf, -np.inf], -1)
        elif isinstance(given, np.ndarray | list | tuple) and np.asarray(given).dtype.kind == "f":
            given = np.where(np.isinf(given), -1, given)
        elif np.isscalar(given):
            raise OptionError(f"pair_weights must be a matrix, or a weight for each pair; got {given!r}.")
        try:
            weights, roster = read_pairs(given, diagonal=None)
        except DataError as error:
            raise OptionError(f"pair_weights cannot be read. {error}") from None
    if np.any(weights < 0):
        raise OptionError("pair_weights must be finite, and 0 or more.")
    return Distance(np.nan_to_num(weights) if np.isnan(weights).any() else weights, roster)


def among(weights: Distance, roster: PointLabels) -> Floats:
    """Return the weights of the pairs of a map's points, condensed."""
    places = roster.locate(weights.roster.entries, "pair_weights")
    roster.check_against(weights.roster, "pair_weights")
    return weights.take(places).view()
