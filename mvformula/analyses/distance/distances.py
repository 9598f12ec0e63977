"""The distance matrix, and reading one that was typed or computed elsewhere."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from mvformula.analyses.distance import pairs, plots
from mvformula.analyses.distance.layouts import read_pairs
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.distance.origin import DistanceOrigin
from mvformula.arrays import Array, Floats, Foreign, Ints
from mvformula.caller import is_called_through
from mvformula.data.labels import PointLabels
from mvformula.errors import DataError, NotApplicableError, check_choice, check_number, listed
from mvformula.locale import say
from mvformula.locale.names import Glossary
from mvformula.locale.voice import speaking
from mvformula.output.cells import Kind
from mvformula.output.defaults import voice_for
from mvformula.output.printed import PrintedFrame
from mvformula.output.summary import Printable, Summary, SummaryOptions
from mvformula.output.table import Table
from mvformula.plotting import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CELLS_ACROSS = 1_000
_WITH_SIMILARITY = ("braycurtis", "jaccard", "hamming", "gower", "cosine", "correlation")


class Distance(Printable):
    """The distances between all pairs of points. NaN is a missing one.

    It can be passed as it is to SciPy's `linkage`, and to anything that takes a precomputed square matrix.
    """

    def __init__(
        self, condensed: Floats, roster: PointLabels, measure: Measure | None = None, from_similarities: bool = False
    ) -> None:
        self._condensed, self._from_similarities = condensed, from_similarities
        self.roster, self.measure = roster, measure

    def view(self) -> Floats:
        """Return `condensed` without copying it, read-only."""
        return pairs.frozen(self._condensed)

    @property
    def origin(self) -> DistanceOrigin:
        """How the distances came about."""
        origin = self.measure.origin if self.measure else DistanceOrigin(len(self))
        return replace(
            origin, n_missing=int(np.isnan(self._condensed).sum()), from_similarities=self._from_similarities
        )

    @property
    def condensed(self) -> Floats:
        """A copy of the distances, in SciPy's order."""
        return self._condensed.copy()

    @property
    def labels(self) -> pd.Index:
        """The names of the points."""
        return self.roster.labels.copy()

    @property
    def matrix(self) -> pd.DataFrame:
        """The square matrix."""
        return pd.DataFrame(self._square(), self.labels, self.labels, copy=False)

    @property
    def similarity(self) -> PrintedFrame:
        """The square matrix of 1 − d, for metrics that have one. Its `summary()` is a table for a paper."""
        asked = self.origin.measurement
        if not (self._from_similarities or (asked and asked.metric in _WITH_SIMILARITY)):
            fault = f"metric='{asked.metric}' has no upper limit" if asked else "These distances have no known limit"
            raise NotApplicableError(
                f"{fault}, so 1 - d is no similarity. The metrics that have one are {listed(_WITH_SIMILARITY)}. "
                "For distances that run from 0 to 1, take 1 - d.matrix."
            )
        pairs.check_pairs_fit(len(self), 4)
        notes = [say("distance.similarity_note", metric=asked.name)] if asked else []
        table = Table(say("distance.similarity"), 1 - self.matrix, "bounded", notes)
        return PrintedFrame.of(table, self._glossary, name="similarities")

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the square matrix."""
        return len(self), len(self)

    def __len__(self) -> int:
        return len(self.roster.labels)

    def _square(self) -> Floats:
        pairs.check_pairs_fit(len(self), 2)
        return squareform(self._condensed, checks=False)

    def __array__(self, dtype: Foreign = None, copy: bool | None = None) -> Array:
        # SciPy's clustering would take a square matrix for raw observations and give a wrong tree. It converts its
        # argument just as those who want the square do, so only the caller tells them apart.
        if is_called_through("scipy.cluster.hierarchy"):
            return np.array(self._condensed, dtype=dtype)
        return np.asarray(self._square(), dtype=dtype)

    def among(self, points: Ints) -> pd.DataFrame:
        """Return the square matrix of the points at some places."""
        labels = self.roster.labels[points]
        return pd.DataFrame(pairs.block(self._condensed, points, points), labels, labels.to_flat_index())

    def take(self, points: Ints) -> Distance:
        """Return the distances among the points at some places. Unless that is all in order, they lose their origin."""
        if np.array_equal(points, np.arange(len(self))):
            return self
        roster = PointLabels(self.roster.labels[points], self.roster.column, self.roster.length)
        return Distance(pairs.subset(self._condensed, points), roster, from_similarities=self._from_similarities)

    def summary(self, shape: Literal["triangle", "square"] = "triangle", **options: Unpack[SummaryOptions]) -> Summary:
        """Print the matrix.

        Parameters
        ----------
        shape : {"triangle", "square"}
        **options
            As for `Results.summary`, but `max_rows` (25) is the number of points printed; None prints all.

        Returns
        -------
        Summary
        """
        check_choice("shape", shape, ("triangle", "square"))
        max_rows, options["max_rows"] = options.get("max_rows", 25), None
        if max_rows is not None:
            check_number("max_rows", max_rows, 1, whole=True)
        table = self.among(np.arange(min(len(self), max_rows or len(self))))
        notes = [say("distance.first_points", shown=len(table), total=len(self))] * (len(table) < len(self))
        if shape == "triangle":
            table = table.where(np.tri(len(table), dtype=bool))
        kind: Kind = "count" if np.all(np.nan_to_num(table) % 1 == 0) else "estimate"
        printed = Table(say("distance.distances"), table, kind, notes, whole=(lambda: self.matrix) if notes else None)
        facts = list(self.origin.facts())
        return Summary(say("distance.title"), facts, {"distances": printed}, glossary=self._glossary, **options)

    @property
    def _glossary(self) -> Glossary:
        return self.measure.rows.design.glossary if self.measure else Glossary()

    def plot(self, ax: Axes | None = None, cluster: bool = False, *, lang: str | None = None) -> Axes:
        """Draw a heat map.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        cluster : bool
            Put similar points together, by average linkage.
        lang : {"en", "ja", "ko"}, optional

        Returns
        -------
        matplotlib Axes
        """
        shown = self.among(np.arange(0, len(self), 1 + (len(self) - 1) // _MOST_CELLS_ACROSS))
        with speaking(voice_for(self._glossary, lang)):
            metric = self.origin.measurement.name if self.origin.measurement else ""
            return canvas.draw(plots.heat_map, shown, ax, len(self), cluster, metric)


def as_distance(x: Foreign, similarity: bool = False) -> Distance:
    """Read distances or similarities.

    Parameters
    ----------
    x : DataFrame or array
        A square matrix or either triangle (the rest NaN), with or without its diagonal and with labels in the
        index or the first column; a condensed vector; or a long table of two labels and a value.
    similarity : bool
        Take 1 − x.

    Returns
    -------
    Distance
        Zero is a distance, and NaN is a missing one.
    """
    check_choice("similarity", similarity, (True, False))
    if isinstance(x, Distance) and not similarity:
        return x
    values, roster = (x.view(), x.roster) if isinstance(x, Distance) else read_pairs(x, float(similarity))
    labels = roster.labels
    if similarity:
        values = 1 - values
    if len(labels) < 2 or np.isnan(values).all():
        raise DataError("There are no distances: at least two points and one value are needed.")
    if values[worst := int(np.nanargmin(values))] < 0:
        if values[worst] < -1e-9 * np.nanmax(values):
            fault = f"A similarity must be at most 1, but it is {1 - values[worst]:g}" if similarity else ""
            fault = fault or f"A distance cannot be negative, but it is {values[worst]:g}"
            pair = pairs.name(worst, labels)
            raise DataError(f"{fault} for {pair}. Correct or rescale it; write a missing one as NaN.")
        np.maximum(values, 0, out=values)
    return Distance(values, roster, from_similarities=similarity)
