"""What a Results finds by reading the rows again, and keeps when the rows are gone."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Generic, TypeVar, cast

import pandas as pd

from mvformula.arrays import Foreign
from mvformula.errors import MVFormulaError

T = TypeVar("T")

_FINDINGS = "findings"


class finding(Generic[T]):
    """A property that sums the rows up, as a confusion table does. It is computed when first asked for, and saved.

    Its value must be plain data that gives no row away. Its name is part of the file format.
    """

    def __init__(self, compute: Callable[[Foreign], T]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, results: object, owner: type | None = None) -> T:
        if results is None:
            return cast(T, self)
        known = vars(results).setdefault(_FINDINGS, {})
        if self.name not in known:
            known[self.name] = self.compute(results)
        value = known[self.name]
        return cast(T, value.copy() if isinstance(value, pd.DataFrame | pd.Series) else value)


def all_findings(results: object) -> dict[str, object]:
    """Compute every finding that exists for this fit."""
    for name in dir(type(results)):
        if isinstance(getattr(type(results), name), finding):
            with suppress(MVFormulaError):
                getattr(results, name)
    return dict(vars(results).get(_FINDINGS, {}))


def restore_findings(results: object, findings: dict[str, object]) -> None:
    """Give a fit these findings, beside any that it has. Its copies keep their own."""
    vars(results)[_FINDINGS] = vars(results).get(_FINDINGS, {}) | findings


def lasting_state(results: object) -> dict[str, object]:
    """Return a fit's attributes less its cached properties, which may hold a value for each row."""
    kind = type(results)
    return {
        name: value for name, value in vars(results).items() if not isinstance(getattr(kind, name, 0), cached_property)
    }
