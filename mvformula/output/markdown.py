"""Markdown with pipe tables."""

import re

from mvformula.output.grid import Grid, Page


def escape(text: str) -> str:
    """Make text print as it reads."""
    text = re.sub(r"[\\`*_\[\]|$~^#]", r"\\\g<0>", text)
    text = re.sub(r"<(?![ =])", "&lt;", text.replace("&", "&amp;"))
    return re.sub("^ +", lambda indent: "&nbsp;" * len(indent[0]), text)


def render(page: Page) -> str:
    """Lay the page out."""
    blocks = [f"## {escape(page.title)}"] if page.title else []
    if page.facts:
        blocks.append("\n".join(f"- **{escape(name)}:** {escape(value)}" for name, value in page.facts))
    for grid in page.grids:
        blocks += [f"**{escape(grid.title)}**"] if grid.title else []
        blocks += [_table(grid)] if grid.rows else []
        blocks += map(escape, grid.notes)
    return "\n\n".join(blocks + [escape(note) for note in page.notes]) + "\n"


def _table(grid: Grid) -> str:
    header = [f"{group}: {name}" if group else name for group, name in zip(grid.groups, grid.header, strict=True)]
    lines = [f"| {' | '.join(escape(cell.rstrip()) for cell in row)} |" for row in [header, *grid.rows]]
    alignment = "|" + ":--|" * grid.stubs + "--:|" * (len(header) - grid.stubs)
    return "\n".join([lines[0], alignment, *lines[1:]])
