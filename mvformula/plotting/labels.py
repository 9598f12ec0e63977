"""Name points and arrows without overlap."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Foreign
from mvformula.locale import named, say, write
from mvformula.plotting import ink, layout
from mvformula.plotting.canvas import Axes
from mvformula.plotting.ink import Colour
from mvformula.plotting.lettering import MEDIUM, SMALL, width_of, wrapped_apart

_MOST_ARROWS, _MOST_WRAPPED = 40, 6
# In inches: the widest line of a label, and that of one that is cut short.
_WIDE, _SHORT = 1.6, 1.1


class _OnWholeFigure:
    """Axes that name the whole figure as theirs, since textalloc cannot measure a subfigure."""

    def __init__(self, ax: Axes) -> None:
        self._ax = ax

    def get_figure(self) -> Foreign:
        return self._ax.get_figure(root=True)

    def __getattr__(self, name: str) -> Foreign:
        return getattr(self._ax, name)


@contextmanager
def _held_still(ax: Axes) -> Iterator[None]:
    """Keep the lines that lead to labels from rescaling the axes, half way through placing them."""
    across, up, extent = ax.get_autoscalex_on(), ax.get_autoscaley_on(), ax.dataLim.frozen()
    ax.set(autoscalex_on=False, autoscaley_on=False)
    try:
        yield
    finally:
        ax.get_xlim()  # Spends the pending request to rescale, while that does nothing.
        ax.dataLim.set(extent)
        ax.set(autoscalex_on=across, autoscaley_on=up)


class Labels:
    """Collects the labels of one plot, to place them together once its layout is final. Earlier ones win.

    Each keeps a `clearance` from its point, as a share of the axes. Those that must stay `whole` are never cut short.
    """

    def __init__(self, ax: Axes, clearance: float = 0.008, whole: bool = False) -> None:
        self.ax, self._clearance, self._whole = ax, clearance, whole
        self._variables: list[int] = []
        self._labels: list[tuple[Floats, object, Colour]] = []
        self._rows: list[tuple[Floats, object, Colour]] = []
        self._avoided: list[Floats] = []
        self._tips: list[Floats] = []
        self._drawn: list[Foreign] = []

    def add(self, places: Floats, names: Iterable[object], colour: Colour) -> None:
        """Name some points."""
        self._labels += [(place, name, colour) for place, name in zip(places, names, strict=True)]

    def avoid(self, places: Floats) -> None:
        """Keep the labels off some points that have none."""
        self._avoided += list(places)

    def add_variables(self, places: Floats, names: Iterable[object], colour: Colour) -> None:
        """Name the points of some variables. Long names that find no room give way to numbers and a key."""
        self._variables += range(len(self._labels), len(self._labels) + len(places))
        self.add(places, map(named, names), colour)

    def add_rows(self, places: Floats, names: Iterable[object] | None) -> None:
        """Name some rows, unless `names` is None, in the room that the other labels leave."""
        if names is not None:
            colour = ink.shade(0.8)
            self._rows += [(place, name, colour) for place, name in zip(places, names, strict=True)]

    def add_arrows(self, tips: pd.DataFrame, colour: Colour, dashed: bool = False) -> None:
        """Draw an arrow from the origin to each variable in `tips`, and name it. Of too many, draw the longest."""
        total, tips = len(tips), tips.dropna()
        tips = tips.iloc[np.sort(np.argsort(-np.linalg.norm(tips, axis=1), kind="stable")[:_MOST_ARROWS])]
        if len(tips) < total:
            layout.remark(self.ax, say("plots.longest_arrows", shown=len(tips), total=total))
        style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "linestyle": "--" if dashed else "-"}
        for tip in tips.to_numpy():
            self.ax.annotate(
                "", tuple(tip), (0, 0), arrowprops=style | {"linewidth": 1, "alpha": 0.85}, in_layout=False
            )
            self.ax.update_datalim([tip * 1.15])
            self._tips.append(tip)
        self.ax.autoscale_view()
        self.add_variables(tips.to_numpy(), tips.index, colour)

    def place(self) -> Axes:
        """Write the labels. Those that find no room are left out, and the plot says how many."""
        ax = self.ax
        if not (names := [name for _, name, _ in self._labels + self._rows]):
            return ax
        if ax.name != "3d":
            ax.margins(0.08)
        layout.fix(ax)
        width, height = layout.size(ax)
        size = SMALL if len(names) > 1.2 * width * height else MEDIUM
        count, wide = len(self._labels), min(0.45 * width, _WIDE)
        texts = wrapped_apart(names[:count], wide, size, 9 if self._whole else 3)
        texts += wrapped_apart(names[count:], wide, size)
        missing = self._write(texts, size)
        if self._are_keyed(texts, missing):
            for number, k in enumerate(self._variables, 1):
                names[k] = texts[k] = str(number)
            layout.fix(ax)
            width, height = layout.size(ax)
            missing = self._write(texts, size)
        if missing and size > SMALL:
            missing = self._write(texts, size := SMALL)
        # Long labels are cut short before any is left out; but those of variables are not, for the sake of rows.
        if missing:
            kept = count if self._whole or min(missing) >= count else 0
            if texts[kept:] != (short := wrapped_apart(names[kept:], min(wide, _SHORT), size, 1)):
                missing = self._write(texts := texts[:kept] + short, size)
        if not missing:
            return ax
        layout.remark(ax, first := say("plots.no_room", count=len(missing)))
        layout.fix(ax)
        if not np.allclose(layout.size(ax), (width, height), atol=0.02):
            # The remark took some of their room.
            missing = self._write(texts, size)
            layout.remark(ax, say("plots.no_room", count=len(missing)) if missing else "", instead_of=first)
        return ax

    def _are_keyed(self, texts: list[str], missing: list[int]) -> bool:
        """Give the variables a key, if their names are long, and crowd the plot or would lose their middles."""
        names = [write(self._labels[k][1]) for k in self._variables]
        if all(width_of(name, SMALL) <= _SHORT for name in names):
            return False
        own = [texts[k] for k in self._variables]
        is_crowded = (
            min(missing, default=np.inf) < len(self._labels) or sum("\n" in text for text in own) > _MOST_WRAPPED
        )
        entries = [say("plots.numbered", number=number, name=name) for number, name in enumerate(names, 1)]
        return (is_crowded or any("…" in text for text in own)) and layout.key(self.ax, entries)

    def _write(self, texts: list[str], size: float) -> list[int]:
        """Write the labels afresh, and return the positions of those that found no room."""
        import textalloc
        from matplotlib.colors import to_hex
        from matplotlib.patheffects import withStroke

        ax = self.ax
        for artist in self._drawn:
            artist.remove()
        if ax.name == "3d":
            ax.figure.canvas.draw()
        places, _, colours = zip(*self._labels, *self._rows, strict=True)
        axes = "xyz"[: len(places[0])]
        geometry: dict[str, Foreign] = dict(zip(axes, np.transpose(places), strict=True))
        geometry |= zip((f"{axis}_scatter" for axis in axes), np.transpose([*places, *self._avoided]), strict=True)
        if self._tips:
            geometry |= {f"{axis}_lines": [[0, tip[k]] for tip in self._tips] for k, axis in enumerate(axes)}
        # textalloc prints when nothing fits.
        with _held_still(ax), redirect_stdout(None):
            *_, written, leaders = textalloc.allocate(
                _OnWholeFigure(ax),
                text_list=texts,
                textcolor=list(colours),
                textsize=size,
                linecolor=to_hex(ink.shade(0.6)),
                linewidth=0.5,
                margin=0.004 if len(axes) == 2 else 0.008,
                min_distance=self._clearance,
                max_distance=0.25,
                nbr_candidates=600,
                draw_all=False,
                path_effects=[withStroke(linewidth=2.5, foreground=ink.paper())],
                **geometry,
            )
        self._drawn = [artist for artist in (*written, *leaders) if artist is not None]
        # Labels must not move the axes that they were fitted to.
        for artist in self._drawn:
            artist.set_in_layout(False)
        return [k for k, text in enumerate(written) if text is None]
