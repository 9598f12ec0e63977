"""LaTeX tables, for the booktabs package."""

import re

from mvformula.output.grid import Grid, Page

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "≤": r"$\le$", "≥": r"$\ge$"}
    # After a line break, these would be read as its arguments.
    | {"[": "{[}", "*": "{*}"}
)


def escape(text: str) -> str:
    """Make text print as it reads."""
    text = re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))
    return re.sub("^ +", lambda indent: rf"\hspace*{{{len(indent[0]) / 2:g}em}}", text)


def render(page: Page) -> str:
    """Lay the page out."""
    blocks = []
    if page.title:
        blocks.append(rf"\noindent\textbf{{\large {escape(page.title)}}}\par\medskip")
    if page.facts:
        rows = [rf"{escape(name)} & {escape(value)} \\" for name, value in page.facts]
        blocks.append("\n".join([r"\noindent\begin{tabular}{@{}lp{0.65\linewidth}@{}}", *rows, r"\end{tabular}"]))
    blocks += ["\n".join(_table(grid)) for grid in page.grids]
    return "\n\n".join(blocks + [escape(note) for note in page.notes]) + "\n"


def _row(cells: list[str], stubs: int) -> str:
    labels, numbers = map(escape, cells[:stubs]), (re.sub("^-", "$-$", escape(cell)) for cell in cells[stubs:])
    return " & ".join([*labels, *numbers]) + r" \\"


def _table(grid: Grid) -> list[str]:
    lines = [r"\par\bigskip\noindent\begin{minipage}{\linewidth}", rf"\textbf{{{escape(grid.title)}}}\par\smallskip"]
    if grid.rows:
        lines += [rf"\begin{{tabular}}{{{'l' * grid.stubs}{'r' * (len(grid.header) - grid.stubs)}}}", r"\toprule"]
        if grid.spans:
            lines.append(" & ".join(rf"\multicolumn{{{n}}}{{c}}{{{escape(text)}}}" for text, n in grid.spans) + r" \\")
            start = 1
            for heading, count in grid.spans:
                lines += [rf"\cmidrule(lr){{{start}-{start + count - 1}}}"] if heading else []
                start += count
        lines += [_row(grid.header, len(grid.header)), r"\midrule", *(_row(row, grid.stubs) for row in grid.rows)]
        lines += [r"\bottomrule", r"\end{tabular}"]
    return [*lines, *(rf"\par\smallskip{{\footnotesize {escape(note)}\par}}" for note in grid.notes), r"\end{minipage}"]
