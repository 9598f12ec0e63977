"""Plain text, aligned by display width so that Japanese and Korean labels line up."""

import re
from dataclasses import replace
from itertools import groupby

from wcwidth import wcswidth

from mvformula.output.grid import Grid, Page

WIDTH = 110
_GAP = "  "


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
    for panel in _panels(grid) if grid.rows else ():
        lines += _panel(panel)
    return lines + [line for note in grid.notes for line in wrap(note)]


def _widths(grid: Grid) -> list[int]:
    widths = [max(map(wcswidth, column)) for column in zip(grid.header, *grid.rows, strict=True)]
    start = 0
    for heading, count in grid.spans:
        widths[start] += max(wcswidth(heading) - _joined(widths[start : start + count]), 0)
        start += count
    return widths


def _joined(widths: list[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _panels(grid: Grid) -> list[Grid]:
    """Split a wide table into panels that fit the page, each with the row labels."""
    widths, stubs = _widths(grid), list(range(grid.stubs))
    panels = [stubs.copy()]

    def fits(columns: list[int]) -> bool:
        return _joined([widths[column] for column in columns]) <= WIDTH

    for heading, span in groupby(range(grid.stubs, len(widths)), grid.groups.__getitem__):
        columns = list(span)
        for run in [columns] if heading and fits(stubs + columns) else [[column] for column in columns]:
            if len(panels[-1]) > len(stubs) and not fits(panels[-1] + run):
                panels.append(stubs.copy())
            panels[-1] += run
    return [
        replace(
            grid,
            groups=[grid.groups[column] for column in panel],
            header=[grid.header[column] for column in panel],
            rows=[[row[column] for column in panel] for row in grid.rows],
        )
        for panel in panels
    ]


def _panel(grid: Grid) -> list[str]:
    widths = _widths(grid)
    header, *rows = (
        _GAP.join(_pad(cell, widths[place], right=place >= grid.stubs) for place, cell in enumerate(row))
        for row in [grid.header, *grid.rows]
    )
    headings, underlines, start = [], [], 0
    for heading, count in grid.spans:
        width = _joined(widths[start : start + count])
        headings.append(_pad(" " * ((width - wcswidth(heading)) // 2) + heading, width))
        underlines.append(("-" if heading else " ") * width)
        start += count
    spanning = [_GAP.join(headings), _GAP.join(underlines)] if headings else []
    rule = "-" * _joined(widths)
    return [rule, *spanning, header, rule, *rows, rule]
