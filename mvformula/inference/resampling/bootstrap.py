"""What a bootstrap returns: its intervals, named and in print."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Label
from mvformula.errors import check_choice
from mvformula.inference.capabilities import Quantity
from mvformula.locale import Wording, named, say
from mvformula.locale.names import Glossary
from mvformula.output.cells import Kind, write_column
from mvformula.output.printed import prose
from mvformula.output.summary import Fact, Printable, Summary, SummaryOptions
from mvformula.output.table import Table

_KINDS: dict[str, Kind] = {
    "number": "number",
    "bounded": "bounded",
    "correlation": "bounded",
    "square": "bounded",
    "stress": "bounded",
}
_MOST_REPORTED = 6
_INTERCEPT: Mapping[Label, Wording] = {"Intercept": say("symbols.intercept")}
_COLUMNS = {
    ("", "estimate"): say("bootstrap.estimate"),
    ("", "mean"): say("symbols.mean"),
    ("", "std_err"): say("symbols.se"),
    ("interval", "lower"): say("bootstrap.lower"),
    ("interval", "upper"): say("bootstrap.upper"),
}


@dataclass(frozen=True)
class Names:
    """What a fit calls things: the row and column labels (`axes`) of each quantity, its variables and dimensions."""

    axes: Mapping[Quantity, Sequence[pd.Index]]
    glossary: Glossary
    dimensions: Mapping[Label, Wording]

    def of_values(self, quantity: Quantity) -> list[list[Wording]]:
        """Name each of a quantity's values, column by column. A lone column needs no name."""

        def word(role: str, label: Label) -> Wording:
            parts = label if isinstance(label, tuple) else (label,)
            if role not in ("variable", "response"):
                return self.dimensions.get(label) or say("fields.level", level=": ".join(map(str, parts)))
            if len(parts) > 1:
                return say("fields.category", item=named(parts[0]), category=parts[1])
            return _INTERCEPT.get(label) or named(label)

        rows, columns = self.axes[quantity]
        return [
            [word(quantity.rows, row), *[word(quantity.columns, column)] * (len(columns) > 1)]
            for column in columns
            for row in rows
        ]

    def table(self, quantity: Quantity, frame: pd.DataFrame) -> Table:
        """Head a quantity's rows, which run column by column. A lone column needs no heading."""
        rows, columns = self.axes[quantity]
        levels: list[tuple[str, pd.Index]] = [(quantity.columns, columns.repeat(len(rows)))] if len(columns) > 1 else []
        rows = rows.take(np.tile(np.arange(len(rows)), len(columns)))
        levels += zip([quantity.rows, "category"], map(rows.get_level_values, range(rows.nlevels)), strict=False)
        index = pd.MultiIndex.from_arrays([labels for _, labels in levels], names=list(map(str, range(len(levels)))))
        titles: dict[Label, Wording] = {}
        for place, (role, _) in enumerate(levels):
            own = self.dimensions if role in ("dimension", "group") else _INTERCEPT if role == "variable" else {}
            titles |= {name if place == len(levels) - 1 else (place, name): title for name, title in own.items()}
        return Table(
            quantity.title,
            frame.set_axis(index if len(levels) > 1 else index.get_level_values(0)),
            headings={str(place): say(f"symbols.{role}") for place, (role, _) in enumerate(levels)},
            row_titles=titles,
            variables=[place for place, (role, _) in enumerate(levels) if role in ("variable", "response")],
        )


class _Intervals(Table):
    def in_print(self, digits: int, stars: bool) -> Table:
        """Give an estimate and its limits the same decimals, enough for that row's own size."""
        if self.kinds != "estimate":
            return self
        texts = [write_column(row, "estimate", digits) for row in self.frame.to_numpy().tolist()]
        return replace(self, frame=pd.DataFrame(texts, self.frame.index, self.frame.columns))


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Printable):
    """Intervals from refits on resampled rows.

    Attributes
    ----------
    table : DataFrame
        By `quantity`, `variable` and `dimension`: the `estimate`, the resamples' `mean` and `std_err`, and the
        bias-corrected interval from `lower` to `upper`.
    samples : ndarray
        A row per usable resample, and a column per row of `table`.
    """

    table: pd.DataFrame
    samples: Floats
    _names: Names
    _level: float
    _facts: Sequence[Fact]
    _is_stratified: bool

    def __getitem__(self, quantity: str) -> pd.DataFrame:
        check_choice("quantity", quantity, [each.name for each in self._names.axes])
        return pd.DataFrame(self.table.xs(quantity))

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return a table for each quantity. The options are those of `Results.summary`."""
        tables = {each.name: self._table_of(each) for each in self._names.axes if not each.among}
        if single := [each for each in self._names.axes if each.among]:
            tables = {"coefficients": self._shared_table(single), **tables}
        return Summary(say("bootstrap.title"), self._facts, tables, glossary=self._names.glossary, **options)

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Say how the intervals were found, and give those of each quantity that has up to six values.

        Parameters
        ----------
        labels : mapping, optional
            A printed label for each variable's name.
        lang : {"en", "ja", "ko"}, optional

        Returns
        -------
        str
        """
        few = [each for each in self._names.axes if len(self[each.name]) <= _MOST_REPORTED]
        return prose([*self._method(), *map(self._sentence, few)], self._names.glossary, labels, lang)

    def _method(self) -> list[Wording]:
        drawn = {"n": len(self.samples), "percent": 100 * self._level}
        if all(each.scale == "choice" for each in self._names.axes):
            return [say("bootstrap.report_selection", **drawn)]
        method = say("bootstrap.report_by_group" if self._is_stratified else "bootstrap.report", **drawn)
        return [method, *[say("bootstrap.report_aligned")] * any(each.is_directed for each in self._names.axes)]

    def _sentence(self, quantity: Quantity) -> Wording:
        frame, values = self[quantity.name], list[Wording]()
        for row in frame.to_dict("records"):
            if quantity.scale == "choice":
                values.append(say("bootstrap.report_share", share=row["mean"]))
                continue
            numbers = [row["estimate"], row["lower"], row["upper"]]
            estimate, lower, upper = write_column(numbers, _KINDS.get(quantity.scale, "estimate"), 2)
            percent = 100 * self._level
            values.append(say("bootstrap.report_value", estimate=estimate, lower=lower, upper=upper, percent=percent))
        if not quantity.among:
            names = zip(self._names.of_values(quantity), values, strict=True)
            values = [say("bootstrap.report_named", names=own, value=value) for own, value in names]
        return say("bootstrap.report_quantity", title=quantity.title, values=values)

    def _shared_table(self, single: Sequence[Quantity]) -> Table:
        tables = {each.name: self._table_of(each) for each in single}
        first = tables[single[0].name]
        return replace(
            first,
            title=single[0].among,
            frame=pd.concat([table.frame for table in tables.values()]).set_axis(pd.Index(list(tables), name="0")),
            headings={**first.headings, "0": say("output.statistic")},
            row_titles={each.name: each.title for each in single},
            variables=(),
        )

    def _table_of(self, quantity: Quantity) -> Table:
        table = self._names.table(quantity, self[quantity.name])
        if quantity.scale == "choice":
            kinds: dict[str, Kind] = {"estimate": "flag", "mean": "percent"}
            own = {"estimate": say("bootstrap.chosen"), "mean": say("bootstrap.chosen_share")}
            return replace(table, frame=table.frame[list(kinds)], kinds=kinds, headings={**table.headings, **own})
        return replace(
            _Intervals(**vars(table)),
            frame=table.frame.set_axis(pd.MultiIndex.from_tuples(_COLUMNS), axis=1),
            kinds=_KINDS.get(quantity.scale, "estimate"),
            notes=[
                say("bootstrap.note_symmetric" if quantity.scale == "place" else "bootstrap.note", n=len(self.samples)),
                *quantity.notes,
            ],
            headings={**table.headings, **_COLUMNS, "interval": say("bootstrap.interval", percent=100 * self._level)},
        )
