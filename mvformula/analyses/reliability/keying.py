"""Which items are reversed, and between which ends."""

from collections.abc import Sequence

import numpy as np

from mvformula.arrays import Bools, Floats
from mvformula.caller import warn
from mvformula.data.source import folded
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import DataError, DataWarning, OptionError, listed, suggestion
from mvformula.numerics import roundoff
from mvformula.records import record

_SINGLE_PRECISION = 2.0**-23


@record
class Keying:
    """A reversed item is scored as its lowest plus its highest answer, less the given one.

    Attributes
    ----------
    ends : ndarray
        Each item's lowest answer in the first row, and its highest in the second; NaN if unknown or of no use.
    is_declared : bool
        Whether the user gave the ends, so that a value beyond them is an error.
    """

    is_reversed: Bools
    ends: Floats
    is_declared: bool

    @classmethod
    def of(cls, rows: Rows, coding: Coding, reverse: Sequence[str], limits: Sequence[float] | None) -> "Keying":
        """Take the ends from declared levels, from `limits`, or else from the answers to all the items."""
        is_reversed, ends = marks_of(reverse, coding), np.full((2, len(coding)), np.nan)
        for place, key in enumerate(coding.keys):
            if (scale := rows.design.columns[key].scale) is not None:
                ends[:, place] = 1, len(scale)
                if limits is not None and tuple(limits) != (1, len(scale)):
                    raise OptionError(
                        f"'{coding.names[place]}' is ordered categories, which are scored 1 to {len(scale)} over their "
                        "declared levels, and so contradicts limits. Leave limits out, or declare every level."
                    )
        is_open = np.isnan(ends[0])
        if limits is not None:
            ends[:] = np.array(list(limits), float)[:, None]
            if rows.are_present:
                cls(is_reversed, ends, True).check(_extremes(rows.sample, coding), coding)
        elif rows.are_present and np.any(is_reversed & is_open):
            seen = np.where(is_open, _extremes(rows.sample, coding), ends)
            ends[:, is_open] = [[np.nanmin(seen)], [np.nanmax(seen)]]
        return cls(is_reversed, ends, limits is not None)

    @property
    def signs(self) -> Floats:
        """What each item is multiplied by."""
        return np.where(self.is_reversed, -1.0, 1.0)

    @property
    def offsets(self) -> Floats:
        """What is then added to it."""
        return np.where(self.is_reversed, self.ends.sum(axis=0), 0)

    def check_new(self, sample: Sample, coding: Coding) -> None:
        """Hold some rows to the ends, if there are any."""
        if np.isfinite(self.ends).any():
            self.check(_extremes(sample, coding), coding)

    def check(self, seen: Floats, coding: Coding) -> None:
        """Refuse the items' lowest and highest values if they pass declared ends, and warn if they pass others."""
        slack = np.maximum(roundoff.tolerance(self.ends), np.minimum(_SINGLE_PRECISION * np.abs(self.ends), 1e-3))
        beyond = np.array([seen[0] < self.ends[0] - slack[0], seen[1] > self.ends[1] + slack[1]])
        if not len(places := np.flatnonzero(beyond.any(axis=0))):
            return
        first, (low, high) = places[0], self.ends[:, places[0]]
        found = f"'{coding.names[first]}' has the value {seen[int(beyond[1, first]), first]:g}, outside"
        others = f" The same goes for {listed(coding.labels(places[1:]), 3)}." * (len(places) > 1)
        if self.is_declared:
            raise DataError(
                f"{found} limits=({low:g}, {high:g}).{others} Correct the limits, or if that value is a code for no "
                "answer, replace it with NaN."
            )
        warn(
            f"{found} the answers {low:g} to {high:g} that the fit saw, and reverses items by.{others} If the scale is "
            "wider, refit with limits=(lowest, highest).",
            DataWarning,
        )


def marks_of(names: Sequence[str], coding: Coding) -> Bools:
    """Mark the items that are named. A name may differ from its column's in width or padding."""
    places = {folded(name): place for place, name in enumerate(coding.names)}
    places |= {name: place for place, name in enumerate(coding.names)}
    marks = np.zeros(len(coding), bool)
    for name in names:
        if (place := places.get(name, places.get(folded(name)))) is None:
            is_several = any(joint in name for joint in "+,")
            hint = " Give several as a list, as in reverse=['a', 'c']." if is_several else suggestion(name, places)
            raise OptionError(
                f"reverse names '{name}', which is not an item.{hint} The items are {listed(coding.names)}."
            )
        marks[place] = True
    return marks


def _extremes(sample: Sample, coding: Coding) -> Floats:
    """Return each item's lowest value in the first row, and its highest in the second."""

    def of_run(run: Sample) -> Floats:
        columns = (values if len(values := run.values(key)) else np.array([np.nan]) for key in coding.keys)
        return np.array([(np.fmin.reduce(values), np.fmax.reduce(values)) for values in columns], float).T

    lowest, highest = np.stack(sample.each(of_run, len(coding)), axis=1)
    return np.array([np.fmin.reduce(lowest), np.fmax.reduce(highest)])
