"""The options of repeated measures."""

from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd

from mvformula.arrays import Label
from mvformula.errors import OptionError
from mvformula.framework.options import Options


class RepeatedOptions(Options):
    """See `Repeated`."""

    within: str | Sequence[str] | Mapping[str, Sequence[Label]] = "time"
    subject: str | Sequence[str] | None = None
    typ: Literal[1, 2, 3] = 2

    def check(self) -> None:
        """Refuse names that are no text, and levels that are no list of distinct labels."""
        super().check()
        names = [*self.factors, *self.subject_columns]
        if not self.factors or not all(isinstance(name, str) and name for name in names):
            raise OptionError("within and subject take a name, or a list of names; within also {name: levels}.")
        if len(set(names)) < len(_names(self.within)) + len(self.subject_columns):
            raise OptionError("A name appears twice in within and subject. Give each factor its own.")
        for name, levels in self.within.items() if isinstance(self.within, Mapping) else ():
            if not pd.api.types.is_list_like(levels, allow_sets=False) or len(set(map(str, levels))) < len(levels):
                raise OptionError(f"within['{name}'] must list each level once, in order; got {levels!r:.60}.")

    @property
    def factors(self) -> dict[str, Sequence[Label] | None]:
        """The within factors, each with its levels if they were given."""
        return dict(self.within) if isinstance(self.within, Mapping) else dict.fromkeys(_names(self.within))

    @property
    def subject_columns(self) -> list[str]:
        """The columns that tell the subjects of long data apart; none for wide data."""
        return [] if self.subject is None else _names(self.subject)


def _names(given: str | Sequence[str] | Mapping[str, object]) -> list[str]:
    return list(given) if pd.api.types.is_list_like(given) else [given]  # type: ignore[list-item]
