"""The printed tables of marginal means and of their differences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign
from mvformula.inference.multiplicity import Adjust
from mvformula.locale import Message, Wording, named, say
from mvformula.output.cells import Kind
from mvformula.output.table import Table, table_of_tests

_HEADINGS = {
    "mean": say("symbols.mean"),
    "std_err": say("symbols.se"),
    "estimate": say("multiplicity.difference"),
    "se": say("symbols.se"),
    "lower": say("bootstrap.lower"),
    "upper": say("bootstrap.upper"),
    "t": say("multiplicity.t"),
    "df_denom": say("output.df"),
    "pvalue": say("symbols.p"),
    "adjusted_pvalue": say("output.adjusted_pvalue"),
    "cohen_d": say("multiplicity.d"),
}
_LARGEST_WHOLE = 1e13
_KINDS: dict[str, Kind] = {"t": "number", "df_denom": "df", "pvalue": "pvalue", "adjusted_pvalue": "pvalue"}


def kind_beside(errors: Foreign, large: float = 100) -> Kind:
    """Choose the kind of some estimates: whole numbers, where all their `errors` are `large`."""
    known = np.asarray(errors, float)[np.isfinite(errors)]
    return "whole" if known.size and large <= known.min() and known.max() < _LARGEST_WHOLE else "estimate"


def means_table(title: Wording, means: pd.DataFrame, level: float, notes: Sequence[Wording] = ()) -> Table:
    """Declare a table of `means_with_limits`, or of several under the names of their responses."""
    is_spanned = means.columns.nlevels > 1
    headings: dict[Foreign, Wording] = {name: named(name) for name in means.index.names}
    headings |= {column: _HEADINGS[column[1] if is_spanned else column] for column in means.columns}
    notes = [say("multiplicity.limits", percent=100 * level), *notes]
    kinds = {own: kind_beside(means[(own[0], "std_err") if is_spanned else "std_err"]) for own in means.columns}
    return Table(title, means, kinds, notes, headings, variables=["columns"] if is_spanned else ())


def pairs_table(
    title: Wording, pairs: pd.DataFrame, adjust: Adjust, level: float, notes: Sequence[Wording] = ()
) -> Table:
    """Declare a table of `Pairs.differences`, with t in place of F, and with `cohen_d` if it has that."""
    pvalue = "pvalue" if adjust == "none" else "adjusted_pvalue"
    columns = ["estimate", "se", "lower", "upper", "t", "df_denom", pvalue, *["cohen_d"] * ("cohen_d" in pairs)]
    shown = pairs.assign(t=pairs["estimate"] / pairs["se"], df_denom=pairs["df_denom"].where(pairs["se"].notna()))
    if pairs["estimate"].isna().all():
        return Table(title, pairs.iloc[:0], notes=notes, bare=pairs)
    kinds = dict.fromkeys(columns[:4], kind_beside(pairs["se"]))
    method = "" if adjust == "none" else "_tukey" if adjust == "tukey" else "_bonferroni"
    said = [say("multiplicity.direction"), say(f"multiplicity.limits{method}", percent=100 * level)]
    notes = [*said, *_adjustment(pairs, adjust), *notes]
    return Table(title, shown[columns], kinds | _KINDS, notes, _HEADINGS | _stubs(pairs), bare=pairs)


def pair_tests_table(
    title: Wording, pairs: pd.DataFrame, value: Wording, adjust: Adjust, notes: Sequence[Wording] = ()
) -> Table:
    """Declare any other test table of pairs; `value` heads its first column."""
    table = table_of_tests(title, pairs, value, [*_adjustment(pairs, adjust), *notes], size="number")
    shown = pairs.drop(columns=["adjusted_pvalue"] * (adjust == "none"))
    return replace(table, frame=shown, bare=pairs, headings={**table.headings, **_stubs(pairs)})


def pair_sentences(pairs: pd.DataFrame, term: str) -> Iterator[Message]:
    """Report the pairs of a term that have a test under Holm's method, within each level of one factor if any."""
    pairs, by = pairs.dropna(subset="pvalue"), next(iter(_by(pairs).values()), None)
    if len(pairs):
        yield say("manova.pairs_within", term=term, by=by) if by else say("manova.pairs_reported", term=term)
    for (*level, a, b), row in zip(pairs.index, pairs.to_dict("records"), strict=True):
        found = "found" if row["adjusted_pvalue"] < 0.05 else "absent"
        # Two digits of the standard error are enough, whatever the units.
        places = 0 if row["se"] >= 100 else max(2, 1 - int(f"{row['se']:e}".partition("e")[2]))
        fields = {name: f"{row[name]:z,.{places}f}".replace("-", "−") for name in ("estimate", "lower", "upper")}
        fields |= {"a": a, "b": b, "p": row["adjusted_pvalue"], "d": row["cohen_d"]}
        if by:
            yield say(f"manova.pair_at_level_{found}", by=by, level=level[0], **fields)
        else:
            yield say(f"manova.pair_{found}", **fields)


def _by(pairs: pd.DataFrame) -> dict[Foreign, Message]:
    return {name: named(name[3:] if name in ("by a", "by b") else name) for name in map(str, pairs.index.names[:-2])}


def _stubs(pairs: pd.DataFrame) -> dict[Foreign, Wording]:
    return {**_by(pairs), "a": say("multiplicity.first"), "b": say("multiplicity.second")}


def _adjustment(pairs: pd.DataFrame, adjust: Adjust) -> list[Message]:
    by = list(_by(pairs).values())
    return [say(f"multiplicity.by_{adjust}"), *[say("multiplicity.families", by=by)] * bool(by and adjust != "none")]
