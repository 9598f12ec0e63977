"""The phrases that a Mantel test's summary, report and plots share."""

import numpy as np

from mvformula.analyses.distance.amounts import transform_title
from mvformula.analyses.mantel.inputs import NAMES
from mvformula.analyses.mantel.results import MantelResults
from mvformula.locale import Wording, say


def matrix(place: int) -> Wording:
    """Name a set of distances by its part in the test."""
    return say(f"mantel.name_{NAMES[place]}")


def measure(results: MantelResults, place: int) -> Wording:
    """Say how a set of distances was measured."""
    origin = results.solution.origins[place]
    if not (asked := origin.measurement):
        return say("distance.similarities" if origin.from_similarities else "distance.given")
    parts: list[Wording] = []
    if asked.transform:
        parts.append(say("distance.after_transform", transform=transform_title(asked.transform)))
    if asked.standardize and asked.metric != "gower":
        parts.append(say("mantel.standardised"))
    return say("mantel.measure", metric=asked.name, parts=parts) if parts else asked.name


def axis(results: MantelResults, place: int) -> Wording:
    """Name a set of distances, with its metric if that is known."""
    asked = results.solution.origins[place].measurement
    return say("mantel.axis", name=matrix(place), metric=asked.name) if asked else matrix(place)


def statistic(results: MantelResults) -> Wording:
    """Name the correlation."""
    symbol = say(f"corr.symbol_{results.options.method}")
    return say("mantel.statistic_partial" if results.is_partial else "mantel.statistic", symbol=symbol)


def outcome(results: MantelResults) -> Wording:
    """State the correlation and its p-value."""
    if np.isnan(results.r):
        return say("mantel.title_partial" if results.is_partial else "mantel.title")
    return say("mantel.outcome", statistic=statistic(results), r=results.r, p=results.pvalue)


def obstacle(results: MantelResults) -> Wording:
    """Say why there is no correlation."""
    fit = results.solution
    if constant := [place for place in fit.constant if place < 2]:
        return say(f"mantel.constant_{NAMES[constant[0]]}")
    return say(f"mantel.collinear_{NAMES[int(np.abs(fit.simple[1:]).argmax())]}")
