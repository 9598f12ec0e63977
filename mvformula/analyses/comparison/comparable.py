"""Refuse to compare fits that stand on different rows or responses."""

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import combinations
from operator import or_

import numpy as np
import pandas as pd
from statsmodels.base.model import Model

from mvformula.arrays import Foreign
from mvformula.data.columns import factor_of
from mvformula.data.labels import PointLabels
from mvformula.design.rows import Rows
from mvformula.errors import DataError, NotApplicableError, OptionError, listed
from mvformula.formula.terms import keys_of
from mvformula.locale import Wording, say
from mvformula.locale.names import Glossary


def by_name(fits: tuple[Foreign, ...]) -> tuple[dict[str, Foreign], dict[str, Wording]]:
    """Name the fits, which come one by one, or in one list or mapping; and word those names."""
    given = fits[0] if len(fits) == 1 and isinstance(fits[0], Mapping | list | tuple) else fits
    pairs = given.items() if isinstance(given, Mapping) else ((f"Model {k}", fit) for k, fit in enumerate(given, 1))
    found = {str(name): fit for name, fit in pairs}
    if len(found) < 2 or not all(isinstance(getattr(fit, "model", None), Model) for fit in found.values()):
        raise OptionError(
            f"Give two or more fitted Results; got {listed(type(fit).__name__ for fit in found.values())}."
        )
    is_named = isinstance(given, Mapping)
    return found, {name: name if is_named else say("compare.model", number=k) for k, name in enumerate(found, 1)}


def joined_glossary(glossaries: Iterable[Glossary]) -> Glossary:
    """Gather the fits' variables. Where their labels differ, the earlier fit's hold."""
    return reduce(or_, reversed(list(glossaries)))


def check_comparable(fits: Mapping[str, tuple[Rows, PointLabels | None]]) -> None:
    """Check every fit against the first. A map comes with its points, which may be in any order."""
    (name, a, our_points), *others = [
        (name, rows, None if points is None else points.labels) for name, (rows, points) in fits.items()
    ]
    for other_name, b, their_points in others:
        pair = f"'{name}' and '{other_name}'"
        if our_points is not None and their_points is not None:
            if len(alone := our_points.symmetric_difference(their_points, sort=False)):
                raise DataError(f"{pair} were fitted to different rows: only one has the points {listed(alone)}.")
            if not (a.are_present and b.are_present):
                continue
            if their_points.is_unique and our_points.is_unique:
                b, their_points = b.on(b.sample.take(their_points.get_indexer(our_points))), our_points
        if absent := [
            own for own, rows in ((name, a), (other_name, b)) if not (rows.are_present or rows.design.matrix)
        ]:
            raise NotApplicableError(
                f"Only their rows can show that {pair} are fits of the same data, and a fit that was loaded or had its "
                f"data removed holds none. Refit {listed(absent)} with update(data=...)."
            )
        if a.are_present and b.are_present:
            _check_rows(a, our_points, b, their_points, pair)
        else:
            _check_matrices(a, b, pair)
        _check_variables(a, b, pair)
    maps = [(name, points) for name, (_, points) in fits.items() if points is not None]
    for (name, ours), (_, theirs) in combinations(maps, 2):
        theirs.check_against(ours, f"those of '{name}'")


def _check_rows(a: Rows, our_points: pd.Index | None, b: Rows, their_points: pd.Index | None, pair: str) -> None:
    ours, theirs = (rows.sample.index if own is None else own for rows, own in ((a, our_points), (b, their_points)))
    if not ours.equals(theirs):
        gaps = [name for rows in (a, b) for name in rows.design.counts.gaps if name in rows.source.names]
        how = f"common = data.dropna(subset={list(dict.fromkeys(gaps))})" if gaps else "those rows as one table, common"
        order = " or in a different order" * (len(ours) == len(theirs))
        raise DataError(
            f"{pair} were fitted to different rows{order} ({len(ours):,} and {len(theirs):,}). Refit them on the rows "
            f"that they share: take {how}, then fit.update(data=common) for each."
        )
    _check_weights(a, b, pair)


def _check_weights(a: Rows, b: Rows, pair: str) -> None:
    """Sampling weights have a mean of 1, so those that were proportional differ only by round-off."""
    ours, theirs = a.sample, b.sample
    if ours.cases_weigh_alike == theirs.cases_weigh_alike and np.allclose(
        ours.weights, theirs.weights, 0 if ours.cases_weigh_alike else 1e-9, 0
    ):
        return
    kinds = [rows.design.weight_scale.kind for rows in (a, b) if rows.design.weights]
    if len(set(kinds)) > 1:
        raise DataError(
            f"{pair} read their weights differently: as {kinds[0]} weights, and as {kinds[1]} weights. Refit one with "
            "update(weight_type=...)."
        )
    raise DataError(f"{pair} weight their rows differently. Refit one with update(weights=...).")


def _check_matrices(a: Rows, b: Rows, pair: str) -> None:
    ours, theirs = a.source.covariance, b.source.covariance
    if not ours or not theirs or a.nobs != b.nobs:
        raise DataError(f"{pair} are not of the same data: one came from a matrix, or their n differ.")
    shared = ours.matrix.columns.intersection(theirs.matrix.columns)
    if not np.allclose(ours.matrix.loc[shared, shared], theirs.matrix.loc[shared, shared]):
        raise DataError(f"{pair} were fitted to different data: their matrices differ.")


def _check_variables(a: Rows, b: Rows, pair: str) -> None:
    formulas = a.design.formula, b.design.formula
    ours, theirs = (keys_of(formula.left) for formula in formulas)
    if len(ours) != len(theirs) or not all(any(_same(a, key, b, twin) for twin in theirs) for key in ours):
        sides = " against ".join(f"'{formula.write(formula.left) or 'none'}'" for formula in formulas)
        raise DataError(f"{pair} have different responses ({sides}), so their fit cannot be compared.")
    for key in a.design.columns.keys() & b.design.columns.keys():
        if not _same(a, key, b, key):
            raise DataError(f"{pair} were fitted to different data: '{key}' differs. Refit both to one table.")


def _same(a: Rows, key: str, b: Rows, twin: str) -> bool:
    """Say whether two variables hold the same numbers, or make the same groups under whatever names."""
    # A factor within subjects has levels, but no value for a row.
    if not a.are_present or key not in a.sample.columns or twin not in b.sample.columns:
        return key == twin
    both = (a.sample.columns[key], a.sample.rows), (b.sample.columns[twin], b.sample.rows)
    if any(column.levels is not None for column, _ in both):
        ours, theirs = (factor_of(column).values[rows].ravel() for column, rows in both)
        return np.array_equal(ours, theirs) or np.array_equal(pd.factorize(ours)[0], pd.factorize(theirs)[0])
    ours, theirs = (column.values[rows] for column, rows in both)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-12, 0, True)
