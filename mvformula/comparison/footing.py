"""Refuse to compare fits that stand on different rows or responses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.results import Results
from mvformula.data.columns import factor_of
from mvformula.data.levels import level_key
from mvformula.design.design import Design
from mvformula.errors import DataError, OptionError, listed
from mvformula.formula.terms import keys_of


def named(fits: tuple[Any, ...]) -> dict[str, Results]:
    """Name the fits, which come one by one, or in one list or mapping."""
    given = fits[0] if len(fits) == 1 and isinstance(fits[0], Mapping | list | tuple) else fits
    pairs = given.items() if isinstance(given, Mapping) else ((f"Model {k}", fit) for k, fit in enumerate(given, 1))
    found = {str(name): fit for name, fit in pairs}
    if len(found) < 2 or not all(isinstance(fit, Results) for fit in found.values()):
        raise OptionError(
            f"Give two or more fitted Results; got {listed(type(fit).__name__ for fit in found.values())}."
        )
    return found


def _values(design: Design, key: str, as_labels: bool) -> np.ndarray:
    column = design.columns[key]
    if not as_labels:
        return column.values[design.sample.rows]
    column = factor_of(column)
    assert column.levels is not None
    labels = pd.Series([*(str(level_key(level)) for level in column.levels.tolist()), ""])
    return pd.util.hash_pandas_object(labels, index=False).to_numpy()[column.values[design.sample.rows]]


def _same(first: Design, a: str, second: Design, b: str) -> bool:
    if not first.has_rows:
        return a == b
    as_labels = first.columns[a].levels is not None or second.columns[b].levels is not None
    ours, theirs = _values(first, a, as_labels), _values(second, b, as_labels)
    return (
        np.array_equal(ours, theirs)
        if as_labels
        else ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-12, 0, True)
    )


def check_footing(fits: Mapping[str, Results]) -> None:
    """Check every fit against the first."""
    (name, first), *others = fits.items()
    for other_name, other in others:
        a, b, pair = first.model.design, other.model.design, f"'{name}' and '{other_name}'"
        if a.has_rows != b.has_rows or (a.nobs != b.nobs and not a.has_rows):
            raise DataError(f"{pair} are not of the same data: one came from a matrix, or their n differ.")
        if a.has_rows:
            _check_rows(first, other, pair)
        else:
            shared = a.source.frame.columns.intersection(b.source.frame.columns)
            if not np.allclose(*(each.source.covariance.matrix.loc[shared, shared] for each in (a, b))):
                raise DataError(f"{pair} were fitted to different data: their matrices differ.")
        ours, theirs = keys_of(a.formula.left), keys_of(b.formula.left)
        if len(ours) != len(theirs) or not all(any(_same(a, key, b, twin) for twin in theirs) for key in ours):
            sides = " against ".join(f"'{each.formula.write(each.formula.left) or 'none'}'" for each in (a, b))
            raise DataError(f"{pair} have different responses ({sides}), so their fit cannot be compared.")
        for key in a.columns.keys() & b.columns.keys():
            if not _same(a, key, b, key):
                raise DataError(f"{pair} were fitted to different data: '{key}' differs. Refit both to one table.")


def _check_rows(first: Results, other: Results, pair: str) -> None:
    a, b = first.model.design, other.model.design
    ours, theirs = (getattr(fit.model, "labels", fit.model.design.sample.index) for fit in (first, other))
    if not ours.equals(theirs):
        columns = list(
            dict.fromkeys(name for design in (a, b) for name in design.census.gaps if name in design.source.names)
        )
        how = f"common = data.dropna(subset={columns})" if columns else "those rows as one table, common"
        order = " or in a different order" * (len(ours) == len(theirs))
        raise DataError(
            f"{pair} were fitted to different rows{order} ({len(ours):,} and {len(theirs):,}). Refit them on the rows "
            f"that they share: take {how}, then fit.update(data=common) for each."
        )
    if not np.array_equal(a.sample.weights, b.sample.weights):
        raise DataError(f"{pair} weight their rows differently. Refit one with update(weights=...).")
