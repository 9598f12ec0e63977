"""The errors and warnings that the package raises, and the phrases that they share."""

import difflib
import numbers
from collections.abc import Collection, Iterable


class MVFormulaError(ValueError):
    """Base of every error that bad input raises."""


class FormulaError(MVFormulaError):
    """The formula cannot be read, or names something that does not exist."""


class DataError(MVFormulaError):
    """The data cannot support the analysis."""


class TooLargeError(DataError):
    """The problem is past a size limit; nothing was allocated for it."""


class OptionError(MVFormulaError):
    """An option is unknown, or has a value that it cannot take."""


class NotApplicableError(MVFormulaError, AttributeError):
    """The result that was asked for does not exist for this fit, so `hasattr` is false for it too."""


class DataWarning(UserWarning):
    """The analysis ran, but something in the data deserves a look."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, for a message."""
    quoted = [f"'{name}'" for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def quote(name: str) -> str:
    """Write a column name so that a formula reads it as a name."""
    return name if name.replace(".", "_").isidentifier() and name[0] != "." else f"`{name.replace('`', '``')}`"


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """Return " Did you mean ...?" where a candidate is near `name`, else nothing."""
    folded = {candidate.casefold(): candidate for candidate in candidates}
    near = difflib.get_close_matches(name.casefold(), folded, n=1)
    return f" Did you mean '{folded[near[0]]}'?" if near else ""


def too_few_rows(n: float, shortfall: str) -> DataError:
    """Make the error for a fit that needs more cases. `shortfall` goes on from their number, and says what to do."""
    return DataError(f"Too few rows: n = {n:,g} (the sum of the frequencies, if any) {shortfall}")


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among the choices."""
    if not any(isinstance(value, str | numbers.Number | None) and value == choice for choice in choices):
        raise OptionError(f"{option} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_number(option: str, value: object, low: float, high: float = float("inf"), *, whole: bool = False) -> None:
    """Refuse a value that is not a number from `low` to `high`."""
    kind = numbers.Integral if whole else numbers.Real
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= float(value) <= high:
        span = f"of at least {low:g}" if high == float("inf") else f"from {low:g} to {high:g}"
        raise OptionError(f"{option} must be a {'whole ' if whole else ''}number {span}; got {value!r}.")


def check_level(level: object) -> None:
    """Refuse a confidence level that is no share."""
    check_number("level", level, 0.01, 0.9999)


def check_seed(seed: object) -> None:
    """Refuse a seed that is neither a whole number nor None."""
    if seed is not None:
        check_number("seed", seed, 0, whole=True)
