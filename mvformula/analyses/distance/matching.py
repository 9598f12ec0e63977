"""Put a second set of distances in the order of some points, by label."""

import numpy as np

from mvformula.analyses.distance.distances import Distance
from mvformula.arrays import Ints
from mvformula.data.labels import PointLabels, find
from mvformula.errors import DataError, listed


def matched(first: Distance, second: Distance, names: tuple[str, str]) -> Distance:
    """Return the second distances in the order of the first. A label that either lacks is an error that names it."""
    ours, theirs = first.roster, second.roster
    if ours.length is None and theirs.length is None:
        places = find(ours.labels, theirs.labels, names[1])
        absent = theirs.labels[np.setdiff1d(np.arange(len(second)), places)], ours.labels[places < 0]
        faults = [f"{name} lacks {listed(labels)}" for name, labels in zip(names, absent, strict=True) if len(labels)]
        if faults:
            raise DataError(
                f"The distances are matched by label, but {', and '.join(faults)}. Measure both on the same rows, "
                "with the same id or index."
            )
    else:
        places = _by_position(ours, theirs, names)
    ours.check_against(theirs, names[1])
    return second.take(places)


def _by_position(ours: PointLabels, theirs: PointLabels, names: tuple[str, str]) -> Ints:
    """Match points of which some have no labels, unless their tables lost different rows to gaps."""
    if len(ours.labels) != len(theirs.labels):
        raise DataError(
            f"Distances without labels are matched by position, but {names[0]} has {len(ours.labels):,} points and "
            f"{names[1]} has {len(theirs.labels):,}. Measure both on the same rows."
        )
    if ours.length == theirs.length and not ours.labels.equals(theirs.labels):
        raise DataError(
            f"Only one of {names[0]} and {names[1]} has rows {listed(ours.labels.symmetric_difference(theirs.labels))} "
            "of their tables. Drop the rows with gaps from both."
        )
    return np.arange(len(ours.labels))
