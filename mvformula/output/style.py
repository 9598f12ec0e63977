"""The options that every format takes."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mvformula.errors import OptionError, check_choice, check_number, listed, suggestion
from mvformula.output import cells


@dataclass(frozen=True)
class Style:
    """How tables print; `Results.summary` documents the fields."""

    digits: int = 3
    max_rows: int | None = 60
    labels: Mapping[Any, Any] = field(default_factory=dict)
    stars: bool = False
    caption: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        check_number("digits", self.digits, 0, 15, whole=True)
        check_choice("stars", self.stars, (True, False))
        if self.max_rows is not None:
            check_number("max_rows", self.max_rows, 1, whole=True)
        if not hasattr(self.labels, "items"):
            raise OptionError(f"labels must map each name to its printed label; got {self.labels!r:.60}.")
        if self.label is not None and not re.fullmatch(r"[\w:.\-/]+", str(self.label)):
            raise OptionError(f"label is a key for cross-references, such as 'tab:loadings'; got {self.label!r}.")

    def changed(self, **options: Any) -> "Style":
        """Return the style with other options."""
        known = ["tables", *(each.name for each in dataclasses.fields(self))]
        for name in options.keys() - known:
            raise OptionError(f"A summary has no option '{name}'.{suggestion(name, known)} It has {listed(known)}.")
        return dataclasses.replace(self, **options)

    @cached_property
    def _printed(self) -> dict[str, str]:
        return {str(name): str(label) for name, label in self.labels.items() if isinstance(label, str) and label}

    @cached_property
    def _names(self) -> re.Pattern[str]:
        """Finds a variable's name inside a longer label, but not a level's in brackets or after an operator."""
        names = "|".join(map(re.escape, sorted(self._printed, key=len, reverse=True)))
        return re.compile(rf"(?<![\w.\[{{])(?<![<>=] )(?:{names})(?![\w.])|(?<=[<=] )(?:{names})(?= <)")

    def prose(self, text: str) -> str:
        """Put the printed labels into sentences, leaving alone a symbol that a statistic follows."""
        names = "|".join(map(re.escape, sorted(self._printed, key=len, reverse=True)))
        pattern = rf"(?<![\w.])(?!(?:[NnpFrM]|R²|TLI|RMSEA) ?[=<>(])(?:{names})(?!\.?\w)"
        return re.sub(pattern, lambda found: self._printed[found[0]], text) if names else text

    def name(self, value: Any) -> str:
        """Write a row's or a column's label, with the printed labels in place of the variables' names."""
        text = "" if value is None else str(value)
        if self._printed and isinstance(value, str):
            text = self._names.sub(lambda found: self._printed[found[0]], text)
        return cells.label(text)
