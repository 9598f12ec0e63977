"""The printable summary of a fit."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
from statsmodels.iolib import summary2

from mvformula.errors import OptionError, check_number, listed, suggestion
from mvformula.output import cells, html, latex, markdown, text
from mvformula.output.grid import Page, grid_of
from mvformula.output.table import Table


class Summary(summary2.Summary):
    """The facts of a fit and its tables. It prints as text, and shows as HTML in a notebook.

    `summary["name"]` is the summary of one table alone; the names are those of `Results.tables`.
    """

    def __init__(
        self,
        title: str = "",
        facts: Sequence[tuple[str, str]] = (),
        tables: Mapping[str, Table] | None = None,
        *,
        digits: int = 3,
        max_rows: int | None = 60,
    ) -> None:
        check_number("digits", digits, 0, 15, whole=True)
        if max_rows is not None:
            check_number("max_rows", max_rows, 1, whole=True)
        super().__init__()
        self.title, self.facts, self.digits, self.max_rows = title, list(facts), digits, max_rows
        self._declared = dict(tables or {})
        self.tables = [table.frame for table in self._declared.values()]

    def __getitem__(self, name: str) -> "Summary":
        check_table_names([name], self._declared)
        return Summary(tables={name: self._declared[name]}, digits=self.digits, max_rows=self.max_rows)

    def add_df(self, df: pd.DataFrame, index: bool = True, header: bool = True, *_: Any, **__: Any) -> None:
        """Append a table of your own. It takes this summary's number format."""
        frame = df if index else df.set_axis([""] * len(df))
        headings = {} if header else dict.fromkeys(df.columns, "")
        self._add(Table("", frame, headings=headings))

    def add_base(self, results: Any, *args: Any, **options: Any) -> None:
        """Append the tables of another fit, ours or statsmodels'."""
        other = results.summary()
        if not isinstance(other, Summary):
            return super().add_base(results, *args, **options)
        for table in other._declared.values():
            self._add(table)
        return None

    def _add(self, table: Table) -> None:
        self._declared[f"added_{len(self.tables)}"] = table
        self.tables.append(table.frame)

    def _page(self) -> Page:
        return Page(
            cells.label(self.title),
            [(cells.label(name), cells.label(value)) for name, value in self.facts],
            [grid_of(table, self.digits, self.max_rows) for table in self._declared.values()],
            [cells.label(note) for note in self.extra_txt],
        )

    def as_text(self) -> str:
        """Return plain text."""
        return text.render(self._page())

    def as_html(self) -> str:
        """Return an HTML fragment."""
        return html.render(self._page())

    def as_latex(self) -> str:
        """Return a LaTeX fragment, which needs the booktabs package."""
        return latex.render(self._page())

    def as_markdown(self) -> str:
        """Return Markdown with pipe tables."""
        return markdown.render(self._page())

    def __repr__(self) -> str:
        return self.as_text()


def check_table_names(names: Sequence[str], known: Collection[str]) -> None:
    """Refuse a name that no table has."""
    for name in names:
        if name not in known:
            hint = suggestion(str(name), known)
            raise OptionError(f"There is no table '{name}'.{hint} The tables are {listed(known, 40)}.")


class Printable:
    """Shows its summary when it is printed, or is a notebook cell's last line."""

    def summary(self) -> Summary:
        """Return the summary."""
        raise NotImplementedError

    def _brief(self) -> Summary:
        return self.summary()

    def __repr__(self) -> str:
        return self._brief().as_text()

    def _repr_html_(self) -> str:
        return self._brief().as_html()
