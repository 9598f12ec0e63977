"""The data of a Mantel test: two or three sets of distances between the same points, with their weights and strata."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.analyses.distance import pairs
from mvformula.analyses.distance.distances import Distance, as_distance
from mvformula.analyses.distance.matching import matched
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.data.labels import PointLabels
from mvformula.design.rows import Rows
from mvformula.design.weight_scale import WeightType
from mvformula.errors import DataError, NotApplicableError, TooLargeError, listed
from mvformula.framework.given import GivenRows
from mvformula.inference.resampling.permutation import case_counts
from mvformula.memory import check_fits

NAMES = ("d1", "d2", "control")
# Frequencies are written out as cases: up to this many, or this many to a row.
_MOST_CASES, _MOST_CASES_PER_ROW = 5_000, 3
_VECTORS, _VECTORS_WITH_GAPS = 14, 24


@dataclass(frozen=True, kw_only=True)
class MantelRows(GivenRows):
    """A row for each point of the `roster`, with the distances as `given` and in its order, which go with the rows."""

    roster: PointLabels
    given: Sequence[Distance]
    distances: Sequence[Distance]
    strata: Ints | None

    @property
    def cases(self) -> Ints:
        """Each point's place, as many times as it counts."""
        return np.repeat(np.arange(len(self.sample)), case_counts(self.sample.weighting.counts))

    def among_cases(self) -> list[Floats]:
        """Return each set of distances between the `cases`."""
        cases = self.cases
        return [each.view() if len(cases) == len(each) else pairs.subset(each.view(), cases) for each in self.distances]


def read_distances(given: Sequence[Foreign]) -> list[Distance]:
    """Read each set that is no Distance as `as_distance` does."""
    found = []
    for name, each in zip(NAMES, given, strict=False):
        try:
            found.append(as_distance(each))
        except DataError as error:
            raise DataError(
                f"{name}: {error} (Read it with as_distance() to give options, or if these are rows and not "
                "distances, with distance('~ .', data).)"
            ) from None
    return found


def in_one_order(distances: Sequence[Distance]) -> tuple[list[Distance], PointLabels]:
    """Put all in the order of the first set that has labels, and return its points too."""
    lead = next((place for place, each in enumerate(distances) if each.roster.length is None), 0)
    first = distances[lead]
    found = [matched(first, each, (NAMES[lead], name)) for name, each in zip(NAMES, distances, strict=False)]
    return found, first.roster


def carried_weights(distances: Sequence[Distance], roster: PointLabels) -> tuple[Floats | None, WeightType | None]:
    """Return the weights that any of the sets was measured with, in the order of the points, and their type."""
    found = {}
    for name, each in zip(NAMES, distances, strict=False):
        if each.measure and (rows := each.measure.rows).design.weights:
            places = roster.locate(each.roster.entries, name)
            found[name] = rows.sample.weights[places], rows.design.weight_scale.kind
    if not found:
        return None, None
    weights, kind = next(iter(found.values()))
    if any(its_kind != kind or not np.allclose(its, weights) for its, its_kind in found.values()):
        raise DataError(f"{listed(found)} were measured with different weights. Say which count, with weights=.")
    return weights, kind


def check_points(rows: Rows, has_gaps: bool = False) -> None:
    """Refuse sampling weights, and more cases than would fit."""
    if rows.design.weight_scale.is_unequal:
        raise NotApplicableError(
            "The Mantel test has no sound form under unequal sampling weights: points that were drawn with unlike "
            "chances are not exchangeable. To test the sample as it stands, leave out the weights, also in distance(); "
            "cancorr on the variables allows for them."
        )
    cases, most = (
        case_counts(rows.sample.weighting.counts).sum(),
        max(_MOST_CASES, _MOST_CASES_PER_ROW * len(rows.sample)),
    )
    if cases > most:
        raise TooLargeError(
            f"The weights count {cases:,} cases, and each shuffle would pair them all; the limit for these points is "
            f"{most:,}. Test a sample of the cases."
        )
    vectors = _VECTORS_WITH_GAPS if has_gaps else _VECTORS
    check_fits(vectors * float(cases) ** 2 / 2, f"A Mantel test of {cases:,} points", "Test a sample of the points.")


def check_pairs(distances: Sequence[Distance], labels: pd.Index) -> None:
    """Refuse too few pairs for a correlation, and points that are in none."""
    known = np.logical_and.reduce([~np.isnan(each.view()) for each in distances])
    if (count := int(known.sum())) < (fewest := len(distances) + 1):
        raise DataError(
            f"Too few distances: this test needs {fewest} points, and {fewest} pairs that are in every matrix; there "
            f"are {len(labels)} and {count}."
        )
    if count < len(known) and (alone := point_sums(known.astype(float)) == 0).any():
        raise DataError(f"No distance from {listed(labels[alone])} is in every matrix. Leave out such points.")


def point_sums(condensed: Floats) -> Floats:
    """Sum, for each point, the values of its pairs."""
    n = pairs.point_count(condensed)
    sums, start = np.zeros(n), 0
    for point in range(n - 1):
        run = condensed[start : (start := start + n - 1 - point)]
        sums[point] += run.sum()
        sums[point + 1 :] += run
    return sums
