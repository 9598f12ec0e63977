"""The printable summary of a fit."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

import pandas as pd
from statsmodels.iolib import summary2

from mvformula.arrays import Foreign, Label
from mvformula.atomic import write_files
from mvformula.errors import OptionError, listed, suggestion
from mvformula.locale import Wording, write
from mvformula.locale.names import Glossary
from mvformula.locale.voice import speaking
from mvformula.output import cells, excel, html, latex, markdown, text, word
from mvformula.output.manuscript import Exhibit, Facts, Heading, Item, Manuscript, Paragraph, paper_named
from mvformula.output.style import Style
from mvformula.output.table import Table

Fact: TypeAlias = tuple[Wording, Wording]
"""A line at the head of a summary: what it is about, and what it says."""


class SummaryOptions(TypedDict, total=False):
    """What every summary takes; `Results.summary` documents it."""

    tables: str | Sequence[str] | None
    digits: int
    max_rows: int | None
    labels: Mapping[Label, str]
    lang: str
    stars: bool
    sort: bool
    hide: float
    bold: float | None
    caption: str | None
    note: str | None
    label: str | None


def _chosen(declared: Mapping[str, Table | Callable[[], Table]], tables: Foreign) -> dict[str, Table]:
    """Build the tables that the user names, or all."""
    names = list(declared) if tables is None else tables if isinstance(tables, list | tuple) else [tables]
    for name in names:
        if not isinstance(name, str) or name not in declared:
            hint = suggestion(str(name), declared)
            raise OptionError(f"There is no table '{name}'.{hint} The tables are {listed(declared, 40)}.")
    return {name: table if isinstance(table := declared[name], Table) else table() for name in names}


def _save(path: Foreign, content: bytes) -> None:
    if hasattr(path, "write"):
        path.write(content)
    else:
        write_files({Path(path): content})


class Summary(summary2.Summary):  # type: ignore[misc]
    """The facts of a fit and its tables. It prints as text, and shows as HTML in a notebook.

    `summary["name"]` is the summary of one table alone; the names are those of `Results.tables`.
    """

    def __init__(
        self,
        title: Wording = "",
        facts: Sequence[Fact] = (),
        declared: Mapping[str, Table | Callable[[], Table]] | None = None,
        style: Style | None = None,
        *,
        glossary: Glossary | None = None,
        tables: Foreign = None,
        **options: Foreign,
    ) -> None:
        super().__init__()
        self._facts, self.glossary = list(facts), glossary or Glossary()
        self.style = (style or Style()).changed(labels=self.glossary.labels).changed(**options)
        with speaking(self.style.voice(self.glossary)):
            # statsmodels has the title as text, which its `add_title` replaces.
            self.title = write(title)
        self._titles = {self.title: title}
        self.declared = _chosen(declared or {}, tables)
        self._unasked = {name for name, table in self.declared.items() if table.on_request and tables is None}
        self.tables = [table.frame for table in self.declared.values()]

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The name and the words of each fact."""
        with speaking(self.style.voice(self.glossary)):
            return [(write(name), write(value)) for name, value in self._facts]

    def __getitem__(self, name: str) -> "Summary":
        return Summary("", (), self.declared, self.style, glossary=Glossary(self.glossary.entries), tables=[name])

    def add_df(self, df: pd.DataFrame, index: bool = True, header: bool = True, *_: object, **__: object) -> None:
        """Append a table of your own. It takes this summary's number format."""
        frame = df if index else df.set_axis([""] * len(df))
        headings = {} if header else dict.fromkeys(df.columns, "")
        self._add(Table("", frame, headings=headings, variables=[0, "columns"]))

    def add_base(self, results: Foreign, *args: Foreign, **options: Foreign) -> None:
        """Append the tables of another fit, ours or statsmodels'."""
        if isinstance(other := results.summary(), Summary):
            self.glossary |= other.glossary
            self.style = self.style.changed(labels={**other.glossary.labels, **self.style.labels})
            for table in other.declared.values():
                self._add(table)
        else:
            super().add_base(results, *args, **options)

    def _add(self, table: Table) -> None:
        self.declared[f"added_{len(self.tables)}"] = table
        self.tables.append(table.frame)

    def _printed(self, tables: Foreign) -> dict[str, Table]:
        usual = [name for name in self.declared if name not in self._unasked]
        return _chosen(self.declared, usual if tables is None else tables)

    def manuscript(self, tables: Foreign = None, **options: Foreign) -> Manuscript:
        """Apply one call's options. A caption and a note belong to a lone table, and else to the whole."""
        title = self._titles.get(self.title, self.title)
        style, chosen = self.style.changed(**options), self._printed(tables)
        voice, remarks = style.voice(self.glossary), list(self.extra_txt)
        exhibits = [Exhibit(table, style, voice) for table in chosen.values()]
        if len(chosen) != 1:
            title = title if style.caption is None else style.caption
            remarks += [style.note] if style.note else []
            keys = (style.label and f"{style.label}:{re.sub(r'[^A-Za-z0-9_]+', '-', name)}" for name in chosen)
            styles = (replace(style, note=None, label=key) for key in keys)
            exhibits = [replace(exhibit, style=own) for exhibit, own in zip(exhibits, styles, strict=True)]
        elif style.caption is not None:
            exhibits = [replace(only, table=replace(only.table, title=style.caption)) for only in exhibits]
        with speaking(voice):
            items: list[Item] = [Heading(heading)] if (heading := cells.line(title)) else []
            facts = [(cells.line(name), cells.line(value)) for name, value in self._facts]
            items += [*([Facts(facts)] if facts else []), *exhibits, *(Paragraph([cells.line(r)]) for r in remarks)]
        return Manuscript(items, style.lang, style.caption is not None or bool(style.label), key=style.label)

    def as_text(self, **options: Foreign) -> str:
        """Return plain text. Here and in each format, the options are those of `Results.summary`."""
        return text.render(replace(self.manuscript(**options), is_numbered=False))

    def as_html(self, **options: Foreign) -> str:
        """Return an HTML fragment. With a caption or a label, its tables are numbered."""
        return html.render(self.manuscript(**options))

    def as_latex(self, **options: Foreign) -> str:
        """Return a LaTeX fragment, which needs booktabs. With a caption or a label, its tables are numbered floats."""
        return latex.render(self.manuscript(**options))

    def as_markdown(self, **options: Foreign) -> str:
        """Return Markdown with pipe tables."""
        return markdown.render(replace(self.manuscript(**options), is_numbered=False))

    def to_docx(self, path: Foreign, *, paper: str = "a4", **options: Foreign) -> None:
        """Save a Word document with numbered tables, on "a4" or "letter" `paper`. It needs the `office` extra."""
        _save(path, word.render(replace(self.manuscript(**options), is_numbered=True, paper=paper_named(paper))))

    def to_excel(self, path: Foreign, **options: Foreign) -> None:
        """Save a workbook with each table whole on its own sheet, at full precision. It needs the `office` extra."""
        manuscript = self.manuscript(**options)
        # Programs read sheets by the tables' names, which are English. A user's own frame has no title or name.
        first = next(iter(self.declared.values()), None)
        by_name = manuscript.lang == "en" and first is not None and bool(first.title)
        names = list(self._printed(options.get("tables"))) if by_name else []
        _save(path, excel.render(replace(manuscript, is_numbered=False), names))

    def __repr__(self) -> str:
        return self.as_text()


class Printable:
    """Shows its summary when it is printed, or is a notebook cell's last line."""

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the summary."""
        raise NotImplementedError

    def _brief(self) -> Summary:
        return self.summary()

    def __repr__(self) -> str:
        return self._brief().as_text()

    def _repr_html_(self) -> str:
        return self._brief().as_html()
