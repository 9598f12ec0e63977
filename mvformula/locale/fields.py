"""Put messages into words. A field may be a message, and takes Python's own formats or one of these.

`{x:count}`                  1,234 where it is whole, else 1,234.50
`{x:percent}`, `percent1`    12.35%, 12.3%
`{x:bounded}`, `bounded3`    .46, .456
`{x:effect}`, `effect3`      = .46, = .004, < .001
`{x:p}`                      p = .031, p < .001
`{row:test}`                 F(2, 147) = 119.26, p < .001, or χ²(6) = ..., from a row of a test table
`{row:wilks{dimensions}}`    Wilks' Λ = .35, F(9, 34) = 2.05, p = .064, partial η² = .30
`{name:variable}`            a variable, a term or a design column, by its printed name
`{names:series}`             a, b, and c; each is a variable or a message
`{names:quoted}`, `quoted5`  'a', 'b' and 3 more; eight are shown, or as many as it says
`{parts:list}`               a, b, c
`{parts:clauses}`            a; b; c
`{parts:remarks}`            A. B. C
`{parts:ascending}`          a < b < c
`{parts:sentences}`          A. B. C.

Only `variable` and `series` put labels in. The joining words are in `fields.toml`; for italics, see `markup.py`,
and for Korean particles, `particles.py`.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from string import Formatter
from typing import cast

from mvformula.arrays import Foreign
from mvformula.locale import numerals, particles
from mvformula.locale.markup import Prose, from_tags, plain, with_quotes_marked
from mvformula.locale.messages import Message, Wording, say
from mvformula.locale.voice import PLAIN, speaking, voice


def write(wording: object) -> str:
    """Put a message into words, in the voice in force. Other text stands as it is."""
    return plain(marked(wording)) if isinstance(wording, Message) else str(wording)


def marked(wording: object, case: Callable[[str], str] = str) -> str:
    """Write a message with the marks of its italics and subscripts. `case` changes only the catalogue's own words."""
    if isinstance(wording, Prose):
        return wording.marked
    return _fill(wording.template(), wording.fields, case) if isinstance(wording, Message) else plain(str(wording))


def english(wording: object) -> str:
    """Write a message for an error or a warning, whatever is being printed meanwhile."""
    with speaking(PLAIN):
        return write(wording)


def named(name: object) -> Message:
    """Say that this is the name of a variable, a term or a design column, and so takes labels."""
    return say("fields.name", name=name)


def mentioned(name: object) -> Message:
    """Name a variable in a list, where a language may put it in quotes. A message stands as it is."""
    return name if isinstance(name, Message) else say("fields.mentioned", name=name)


def first_few(names: Sequence[str], most: int = 6) -> list[Wording]:
    """Cut a list of variables short, for a `series` or a `list`."""
    shown = names if len(names) <= most else names[: most - 1]
    more = len(names) - len(shown)
    return [*map(mentioned, shown), *[say("fields.other_variables", more=more)] * bool(more)]


def _variable(name: object) -> Wording:
    if isinstance(name, Message):
        return name
    item, category, _ = voice().glossary.name(str(name))
    return say("fields.category", item=item, category=category) if category else item


def _p(value: float) -> Message:
    text = numerals.pvalue(value)
    return say("fields.p", size=text if text.startswith(("<", ">")) else f"= {text}")


def _test(row: Mapping[str, float]) -> Message:
    df = [numerals.count(row[name]).replace(",", "") for name in ("df_num", "df_denom") if not math.isnan(row[name])]
    symbol = say("symbols.f" if len(df) == 2 else "symbols.chi_square")
    return say("fields.test", symbol=symbol, df=", ".join(df), statistic=row["statistic"], p=row["pvalue"])


def _effect(value: float, digits: int = 2) -> str:
    return "< .001" if abs(value) < 0.0005 else f"= {numerals.bounded(value, digits)}"


def _wilks(row: Mapping[str, float], dimensions: int) -> Message:
    value = row["value"]
    size = "> .999" if value >= 0.9995 else _effect(value, 3 if value < 0.1 else 2)
    return say("fields.wilks", size=size, row=row, effect=1 - value ** (1 / dimensions))


def _series(names: Iterable[object]) -> Wording:
    shown: list[Wording] = list(map(mentioned, names))
    *first, last = shown or [""]
    return say("fields.series", count=len(first), first=first, last=last) if first else last


def _quoted(names: Iterable[object], most: int = 8) -> Message:
    quoted = [say("fields.quoted", name=name) for name in names]
    if len(quoted) > most:
        return say("fields.first_of_list", parts=quoted[:most], more=len(quoted) - most)
    return say("fields.whole_list", parts=quoted)


_FORMATS: dict[str, Callable[..., Wording]] = {
    "count": numerals.count,
    "percent": numerals.percent,
    "bounded": numerals.bounded,
    "effect": _effect,
    "p": _p,
    "test": _test,
    "wilks": _wilks,
    "quoted": _quoted,
    "variable": _variable,
    "series": _series,
}
"""Each takes the value, and the number that ends the format if there is one."""
_JOINTS = {
    "list": say("fields.list"),
    "clauses": say("fields.clauses"),
    "remarks": say("fields.remarks"),
    "sentences": say("fields.sentences"),
    "ascending": say("fields.ascending"),
}


@cache
def _parsed(template: str) -> list[tuple[str, str | None, str | None, str | None]]:
    """Parse an entry once, since a large table writes it thousands of times."""
    return list(Formatter().parse(from_tags(template)))


def _fill(template: str, fields: Mapping[str, object], case: Callable[[str], str] = str) -> str:
    written = ""
    for text, name, spec, _ in _parsed(template):
        written += with_quotes_marked(particles.after(written, case(text)), written)
        if name is None:
            continue
        if spec in _JOINTS:
            written += marked(_JOINTS[spec]).join(marked(part, case) for part in cast(Iterable[object], fields[name]))
        else:
            written += marked(_wording(fields[name], _fill(spec, fields)) if spec else fields[name], case)
    return written


def _wording(value: Foreign, spec: str) -> object:
    name = spec.rstrip("0123456789")
    if name in _FORMATS:
        return _FORMATS[name](value) if name == spec else _FORMATS[name](value, int(spec.removeprefix(name)))
    if isinstance(value, float) and (fixed := re.search(r"\.(\d+)f$", spec)):
        value = numerals.rounded(value, int(fixed[1]))
    return format(value, spec).replace("-", "−", int(isinstance(value, float) and value < 0))
