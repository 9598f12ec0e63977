"""The bootstrap of a map, with a confidence region for each point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign
from mvformula.errors import DataError
from mvformula.inference.resampling.bootstrap import Bootstrap
from mvformula.locale import Wording, say
from mvformula.locale.voice import speaking
from mvformula.output.defaults import voice_for
from mvformula.plotting import canvas, ink, layout
from mvformula.plotting.labels import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 60


@dataclass(frozen=True, repr=False, eq=False)
class MapBootstrap(Bootstrap):
    """A `Bootstrap` of a map's `"points"` and `"stress"`, which also has `regions()` and `plot()`."""

    _points: pd.DataFrame
    _quantile: float

    @property
    def has_points(self) -> bool:
        """Whether the points have intervals, which they do only if the last dimension is larger than the next."""
        return "points" in self.table.index

    def __getitem__(self, quantity: str) -> pd.DataFrame:
        if quantity == "points" and not self.has_points:
            last = self._points.shape[1]
            raise DataError(
                f"The points have no intervals: dimension {last} is not clearly larger than dimension {last + 1}, so "
                "another sample could give quite another map. Try another ndim, or more rows."
            )
        return super().__getitem__(quantity)

    def regions(self, dims: Foreign = (1, 2)) -> pd.DataFrame:
        """Find each point's confidence ellipse, which is centred on it and holds `level` of its resampled places.

        Parameters
        ----------
        dims : pair of int

        Returns
        -------
        DataFrame
            The centre, the semi-axes `major` and `minor`, and the `angle` of the first in degrees, from 0 to 180.
        """
        places = self.samples[:, : len(self["points"])].reshape(-1, *self._points.shape[::-1]).swapaxes(1, 2)
        chosen = canvas.dimensions(dims, self._points.shape[1], (2,))
        centres = self._points.iloc[:, chosen]
        gaps = places[:, :, chosen] - centres.to_numpy()
        variances, axes = np.linalg.eigh(np.einsum("bij,bik->ijk", gaps, gaps) / len(gaps))
        variances = np.maximum(variances, 1e-12 * variances[:, 1:] + 1e-300)
        squares = (np.einsum("bij,ijk->bik", gaps, axes) ** 2 / variances).sum(axis=2)
        minor, major = np.sqrt(variances.T * np.quantile(squares, self._quantile, axis=0, method="weibull"))
        return centres.assign(major=major, minor=minor, angle=np.degrees(np.arctan2(*axes[:, ::-1, 1].T)) % 180)

    def plot(self, ax: Axes | None = None, *, dims: Foreign = (1, 2), lang: str | None = None) -> Axes:
        """Draw the points on two dimensions, each with its confidence ellipse."""
        with speaking(voice_for(self._names.glossary, lang)):
            return canvas.draw(MapBootstrap._draw, self, ax, dims)

    def _draw(self, ax: Axes | None, dims: Foreign) -> Axes:
        from matplotlib.collections import PolyCollection

        regions, turn = self.regions(dims), np.linspace(0, 2 * np.pi, 61)
        centres, (major, minor, angle) = regions.to_numpy()[:, :2], regions.to_numpy()[:, 2:].T[:, :, None]
        rims = (major * np.cos(turn) + 1j * minor * np.sin(turn)) * np.exp(1j * np.radians(angle))
        outlines = centres[:, None] + np.stack([rims.real, rims.imag], axis=-1)
        ax = canvas.axes(ax, (6.2, 5.4))
        ax.add_collection(PolyCollection(list(outlines), color=ink.colour(0), alpha=0.18, linewidths=0.8))
        ax.scatter(
            centres[:, 0], centres[:, 1], s=np.clip(1000 / len(centres), 3, 12), color=ink.colour(0), linewidths=0
        )
        names = Labels(ax)
        names.add_rows(centres, regions.index.to_flat_index() if len(centres) <= _MOST_NAMED else None)
        canvas.name_axes(ax, [canvas.dimension(name) for name in regions.columns[:2]])
        canvas.count_dimensions(ax, 2, self._points.shape[1])
        layout.head(ax, title=say("mds.regions_title", percent=100 * self._level))
        return names.place()

    def _method(self) -> list[Wording]:
        last = self._points.shape[1]
        if not self.has_points:
            return [*super()._method(), say("mds.resampled_unsettled_report", last=last, next=last + 1)]
        return [*super()._method(), say("mds.resampled_report"), say("mds.resampled_symmetric")]
