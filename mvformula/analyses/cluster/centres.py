"""The centres of clusters: in the variables' own units, and as the metric sees them."""

from collections.abc import Iterable, Iterator

import numpy as np

from mvformula.analyses.distance import globe
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.distance.ruler import Ruler
from mvformula.arrays import Array, Floats, Ints
from mvformula.numerics.moments import unbiased_divisor
from mvformula.numerics.roundoff import is_constant


def sums_by(codes: Ints, values: Floats) -> Floats:
    """Add up some values, by cluster."""
    return np.asarray(np.bincount(codes, values), float)


def means_by(codes: Ints, columns: Iterable[Array], weights: Floats) -> Floats:
    """Return the mean of each column's known values, by cluster."""
    sizes, means = np.bincount(codes, weights), []
    for column in columns:
        sums, known = np.bincount(codes, weights * column), sizes
        if np.isnan(sums).any():
            sums = np.bincount(codes, weights * np.nan_to_num(column))
            known = np.bincount(codes, weights * ~np.isnan(column))
        means.append(sums / np.where(known > 0, known, np.nan))
    return np.column_stack(means)


def _columns(measure: Measure) -> Iterator[tuple[str, Floats]]:
    """Yield each variable in its own units, and for a category the indicator of each level."""
    ruler = measure.ruler
    keys = dict(
        zip(ruler.coding.names, (piece.keys[0] for piece in ruler.coding.pieces for _ in piece.names), strict=True)
    )
    for name, column in zip(ruler.names, ruler.values(measure.rows.sample).T, strict=True):
        if keys[name] in ruler.nominal:
            for code, level in enumerate(measure.rows.design.levels(keys[name]), 1):
                yield f"{name}[{level}]", np.where(np.isnan(column), np.nan, column == code)
        else:
            yield name, column


def original_centres(measure: Measure, codes: Ints, weights: Floats) -> tuple[list[str], Floats]:
    """Return the variables, and their means in each cluster of the rows."""
    names, columns = zip(*_columns(measure), strict=True)
    if measure.metric == "haversine":
        return list(names), _on_globe(codes, np.column_stack(columns), weights)
    return list(names), means_by(codes, columns, weights)


def standard_centres(measure: Measure, codes: Ints, weights: Floats) -> Floats:
    """Return the means of the z-scores in each cluster of the rows; 0 for a constant."""

    def scores(column: Floats) -> Floats:
        if is_constant(column):
            return 0 * column
        own, cells = weights[known := ~np.isnan(column)], column[known]
        mean, squared = np.average(cells, weights=own), (weights * measure.rows.sample.weighting.per_case)[known].sum()
        return np.asarray((column - mean) / np.sqrt(own @ (cells - mean) ** 2 / unbiased_divisor(own.sum(), squared)))

    return means_by(codes, (scores(column) for _, column in _columns(measure)), weights)


def prototypes_of(ruler: Ruler, codes: Ints, coordinates: Array, weights: Floats) -> Floats:
    """Return the mean coordinates of each cluster; or the commonest value, where the metric only asks if two match."""
    if ruler.metric == "haversine":
        return _on_globe(codes, coordinates, weights)
    centres = means_by(codes, coordinates.T, weights)
    for place in np.flatnonzero(ruler.is_nominal | (ruler.metric == "hamming")):
        known = ~np.isnan(coordinates[:, place])
        values, levels = np.unique(coordinates[known, place], return_inverse=True)
        shares = np.zeros((len(centres), len(values)))
        np.add.at(shares, (codes[known], levels), weights[known] / weights.sum())
        centres[:, place] = np.where(shares.any(axis=1), values[shares.round(12).argmax(axis=1)], np.nan)
    return centres


def distances_to(ruler: Ruler, coordinates: Array, prototypes: Floats) -> Floats:
    """Measure from rows to centres. Jaccard's takes Ružička's form, since a centre holds shares of presences."""
    if ruler.metric != "jaccard":
        return ruler.between(coordinates, prototypes)
    present = (coordinates != 0).astype(float)
    shared = present @ prototypes.T
    either = present.sum(axis=1, keepdims=True) + prototypes.sum(axis=1) - shared
    return np.asarray((either - shared) / np.where(either > 0, either, 1))


def _on_globe(codes: Ints, degrees: Floats, weights: Floats) -> Floats:
    x, y, z = means_by(codes, globe.on_unit_sphere(degrees).T, weights).T
    return np.column_stack([np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))])
