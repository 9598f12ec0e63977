"""Draw the bootstrap, for any solution that can list its estimates as arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Ints
from mvformula.design.sample import Sample
from mvformula.errors import DataError, MVFormulaError, check_level, check_number, check_seed
from mvformula.inference.capabilities import Quantity
from mvformula.inference.resampling.bootstrap import Bootstrap, Names
from mvformula.inference.resampling.intervals import (
    correlation_limits,
    percentile_limits,
    stress_limits,
    symmetric_limits,
    widened,
)
from mvformula.locale import Wording, say
from mvformula.memory import check_fits
from mvformula.numerics.alignment import alignment
from mvformula.output.summary import Fact
from mvformula.progress import progress

Estimates = Mapping[Quantity, Floats]

# To a canonical correlation, and back.
_STRENGTHS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "correlation": (np.abs, np.abs),
    "square": (np.sqrt, np.square),
    "eigenvalue": (lambda root: np.sqrt(1 - 1 / (1 + root)), lambda r: r**2 / (1 - r**2)),
}
_LIMITS = {"place": symmetric_limits, "stress": stress_limits}


@dataclass(frozen=True)
class Resampler:
    """Refits on the built design with resampled weights.

    Attributes
    ----------
    index : MultiIndex
        The quantity, variable and dimension of each of the fit's `estimates`, column by column.
    strata : ndarray or None
        Each row's group, if resamples keep the groups' sizes.
    established : callable
        Counts the leading canonical dimensions that a test sets apart from zero.
    """

    sample: Sample
    estimates: Estimates
    index: pd.Index
    names: Names
    refit: Callable[[Sample], Estimates]
    strata: Ints | None
    established: Callable[[float, int | None], int]

    def run(self, n: int, level: float, seed: int | None, facts: Sequence[Fact]) -> Bootstrap:
        """Draw `n` resamples."""
        check_number("n", n, 2, whole=True)
        check_level(level)
        check_seed(seed)
        estimate = np.concatenate([values.ravel(order="F") for values in self.estimates.values()])
        check_fits(
            3 * n * len(estimate),
            f"{n:,} resamples of {len(estimate):,} estimates",
            "Lower n, or keep fewer dimensions.",
        )
        samples, limits, stated = self._draw(n, seed), [], list[Fact]()
        is_canonical = any(quantity.scale in _STRENGTHS for quantity in self.estimates)
        established = self.established(level, seed) if is_canonical else 0
        wide = self.share_within(level)
        for quantity, own in zip(self.estimates, self._places(), strict=True):
            if quantity.scale in _STRENGTHS:
                to_r, from_r = _STRENGTHS[quantity.scale]
                limits.append(from_r(correlation_limits(to_r(samples[:, own]), to_r(estimate[own]), wide)))
                # Resamples of a null correlation all lie above zero, so only a test can rule zero out.
                limits[-1][0, established:] = 0
                first = [self.names.dimensions.get(name, name) for _, name, _ in self.index[own[established:][:1]]]
                stated = [(say("bootstrap.zero"), say("bootstrap.zero_from", dimension=name)) for name in first]
            else:
                found = _LIMITS.get(quantity.scale, percentile_limits)(samples[:, own], estimate[own], wide)
                limits.append(np.maximum(found, 0) if quantity.scale == "size" else found)
        columns = {"estimate": estimate, "mean": samples.mean(axis=0), "std_err": samples.std(axis=0, ddof=1)}
        columns["lower"], columns["upper"] = np.hstack(limits)
        if len(samples) < n:
            stated.append((say("bootstrap.left_out"), say("bootstrap.unfitted", count=n - len(samples))))
        stated = [*facts, *self._choices(n, level, seed), *stated]
        return Bootstrap(pd.DataFrame(columns, self.index), samples, self.names, level, stated, self.strata is not None)

    def share_within(self, level: float) -> float:
        """Return the share of the resamples that limits must hold; under sampling weights it is above the level."""
        sums = self.sample.weighting.power_sums
        return level if sums is None else widened(level, sums[0], sums[2] ** 2 / sums[4])

    def _places(self) -> list[Ints]:
        ends = np.cumsum([values.size for values in self.estimates.values()])
        return np.split(np.arange(ends[-1]), ends[:-1])

    def _draw(self, n: int, seed: int | None) -> Floats:
        found, failure = [], "a rare level was left out; merge rare levels"
        draws = self.sample.weighting.resamples(seed, self.strata)
        for _ in progress(range(n), "Bootstrap"):
            try:
                own = list(self.refit(self.sample.reweighted(next(draws))).values())
            except MVFormulaError as error:
                failure = str(error)
                continue
            if [values.shape for values in own] == [values.shape for values in self.estimates.values()]:
                found.append(self._aligned(own))
        if len(found) < max(n / 2, 2):
            raise DataError(
                f"Only {len(found)} of {n} resamples could be fitted, too few for intervals. One cause: {failure}"
            )
        return np.array(found)

    def _aligned(self, own: list[Floats]) -> Floats:
        """Match a refit's dimensions to the fit's, and put all its values in one vector."""
        turn = None
        for place, (quantity, fitted) in enumerate(self.estimates.items()):
            if quantity.is_directed:
                turn = turn or alignment(own[place], fitted)
                own[place] = own[place][:, turn.order] * turn.flips
        return np.concatenate([values.ravel(order="F") for values in own])

    def _choices(self, n: int, level: float, seed: int | None) -> list[Fact]:
        drawn: Wording = say("bootstrap.drawn", n=n, seed=seed)
        if self.strata is not None:
            drawn = say("bootstrap.drawn_by_group", n=n, seed=seed)
        limits = say("bootstrap.limits", percent=100 * level)
        if any(quantity.is_directed for quantity in self.estimates):
            limits = say("bootstrap.limits_aligned", percent=100 * level)
        if any(quantity.scale == "place" for quantity in self.estimates):
            limits = say("bootstrap.limits_symmetric", percent=100 * level)
        return [(say("bootstrap.resamples"), drawn), (say("bootstrap.intervals"), limits)]
