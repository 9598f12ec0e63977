"""Phrases in APA style, for `report()`."""

from collections.abc import Iterable
from typing import Any

from mvformula.output import cells


def bounded(value: float, digits: int = 2) -> str:
    """Write a number that cannot pass 1, without its leading zero."""
    digits += 0.995 <= abs(value) < 0.9995 and digits == 2
    return f"{value:z.{digits}f}".replace("0.", ".", int(abs(value) < 1)).replace("-", "−")


def percent(share: float) -> str:
    """Write a share from 0 to 1."""
    return f"{100 * share:.1f}%"


def p(value: float) -> str:
    """Write a p-value."""
    text = cells.pvalue(value)
    return "p > .999" if value >= 0.9995 else f"p {text}" if text.startswith("<") else f"p = {text}"


def test(row: Any) -> str:
    """Write one row of a test table, such as "F(2, 147) = 119.26, p < .001"."""
    df = [cells.count(row[name]).replace(",", "") for name in ("df_num", "df_denom") if row[name] == row[name]]
    return f"{'F' if len(df) == 2 else 'χ²'}({', '.join(df)}) = {row['statistic']:.2f}, {p(row['pvalue'])}"


def wilks(row: Any, dimensions: int) -> str:
    """Write a Wilks test with its partial eta squared."""
    lam = bounded(row["value"], 3 if row["value"] < 0.1 else 2)
    lam = "< .001" if row["value"] < 0.0005 else f"= {lam}"
    return f"Wilks' Λ {lam}, {test(row)}, partial η² = {bounded(1 - row['value'] ** (1 / dimensions))}"


def significance(row: Any) -> str:
    """Say whether a test rejects at the 5% level."""
    return "significant" if row["pvalue"] < 0.05 else "not significant"


def series(items: Iterable[Any]) -> str:
    """Join with commas and "and"."""
    *first, last = [*map(str, items)] or [""]
    return f"{', '.join(first)}{',' * (len(first) > 1)} and {last}" if first else last


def counted(count: float, noun: str, plural: str = "") -> str:
    """Write a count with its noun."""
    return f"{cells.count(count)} {noun if count == 1 else plural or noun + 's'}"
