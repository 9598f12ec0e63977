"""The printable summary of a fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from statsmodels.iolib import summary2

from mvformula.errors import OptionError, listed, suggestion
from mvformula.output import cells, excel, html, latex, markdown, text, word
from mvformula.output.grid import Page, grid_of
from mvformula.output.style import Style
from mvformula.output.table import Table


class Summary(summary2.Summary):
    """The facts of a fit and its tables. It prints as text, and shows as HTML in a notebook.

    `summary["name"]` is the summary of one table alone; the names are those of `Results.tables`.
    """

    def __init__(
        self,
        title: str = "",
        facts: Sequence[tuple[str, str]] = (),
        declared: Mapping[str, Table | Callable[[], Table]] | None = None,
        style: Style | None = None,
        *,
        tables: Any = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.title, self.facts, self.style = title, list(facts), (style or Style()).changed(**options)
        declared = declared or {}
        names = list(declared) if tables is None else tables if isinstance(tables, list | tuple) else [tables]
        for name in names:
            if not isinstance(name, str) or name not in declared:
                hint = suggestion(str(name), declared)
                raise OptionError(f"There is no table '{name}'.{hint} The tables are {listed(declared, 40)}.")
        self._declared = {name: table if isinstance(table := declared[name], Table) else table() for name in names}
        self.tables = [table.frame for table in self._declared.values()]

    def __getitem__(self, name: str) -> "Summary":
        return Summary("", (), self._declared, self.style, tables=[name])

    def _with(self, options: dict[str, Any]) -> "Summary":
        """Apply one call's options. A caption names the table where there is one, and else the whole."""
        other = Summary(self.title or "", self.facts, self._declared, self.style, **options)
        other.extra_txt = self.extra_txt
        if (caption := other.style.caption) is not None and len(other._declared) == 1:
            other._declared = {name: replace(table, title=caption) for name, table in other._declared.items()}
        elif caption is not None:
            other.title = caption
        return other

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
            [grid_of(name, table, self.style) for name, table in self._declared.items()],
            [cells.label(note) for note in self.extra_txt],
        )

    def as_text(self, **options: Any) -> str:
        """Return plain text. Here and in each format, the options are those of `Results.summary`."""
        return text.render(self._with(options)._page())

    def as_html(self, **options: Any) -> str:
        """Return an HTML fragment."""
        styled = self._with(options)
        return html.render(styled._page(), styled.style.label)

    def as_latex(self, **options: Any) -> str:
        """Return a LaTeX fragment, which needs booktabs. With a caption or a label, its tables are numbered floats."""
        styled = self._with(options)
        style = styled.style
        return latex.render(styled._page(), style.caption is not None or style.label is not None, style.label)

    def as_markdown(self, **options: Any) -> str:
        """Return Markdown with pipe tables."""
        return markdown.render(self._with(options)._page())

    def to_docx(self, path: Any, **options: Any) -> None:
        """Save a Word document with three-rule tables. It needs the `office` extra."""
        word.write(self._with(options)._page(), path)

    def to_excel(self, path: Any, **options: Any) -> None:
        """Save a workbook with each table whole on its own sheet, at full precision. It needs the `office` extra."""
        styled = self._with(options)
        excel.write(styled._page(), styled._declared, styled.style, path)

    def __repr__(self) -> str:
        return self.as_text()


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
