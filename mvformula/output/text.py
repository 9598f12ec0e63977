"""Plain text, aligned by display width so that Japanese and Korean labels line up."""

import re

from wcwidth import wcswidth

from mvformula.output.grid import GAP, Grid, Page, joined

WIDTH = 110
_GAP = " " * GAP


def render(page: Page) -> str:
    """Lay the page out."""
    indent = max((wcswidth(name) for name, _ in page.facts), default=0) + 3
    facts = [line for name, value in page.facts for line in wrap(value, _pad(f"{name}:", indent), " " * indent)]
    rule = ["=" * max(map(wcswidth, [page.title, *facts]))]
    blocks = [[page.title, *rule, *facts, *(rule if facts else [])]] if page.title or facts else []
    blocks += [_table(grid) for grid in page.grids]
    blocks += [wrap(note) for note in page.notes]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks)


def wrap(text: str, first: str = "", later: str = "") -> list[str]:
    """Break text at spaces."""
    lines, prefix = [first], first
    for word in re.findall(r"\S+\s*", text):
        if lines[-1] != prefix and wcswidth(lines[-1] + word.rstrip()) > WIDTH:
            lines.append(prefix := later)
        lines[-1] += word
    return [line.rstrip() for line in lines]


def _pad(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - wcswidth(text))
    return space + text if right else text + space


def _table(grid: Grid) -> list[str]:
    lines = [grid.title] if grid.title else []
    for panel in grid.panels(WIDTH):
        lines += _panel(panel)
    return lines + [line for note in grid.notes for line in wrap(note)]


def _panel(grid: Grid) -> list[str]:
    widths = grid.widths
    header, *rows = (
        _GAP.join(_pad(cell, widths[place], right=place >= grid.stubs) for place, cell in enumerate(row))
        for row in [grid.header, *grid.rows]
    )
    headings, underlines = [], []
    for heading, columns in grid.spans:
        width = joined(widths[columns.start : columns.stop])
        headings.append(_pad(" " * ((width - wcswidth(heading)) // 2) + heading, width))
        underlines.append(("-" if heading else " ") * width)
    spanning = [_GAP.join(headings), _GAP.join(underlines)] if headings else []
    rule = "-" * joined(widths)
    return [rule, *spanning, header, rule, *rows, rule]
