"""The functions that learn from the fitted rows, with their weights, and repeat what they learned on any others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

import numpy as np
import pandas as pd
import patsy

from mvformula.arrays import Floats, Foreign
from mvformula.errors import DataError
from mvformula.numerics import roundoff
from mvformula.records import record

Transform: TypeAlias = Callable[..., Foreign]
"""What was learned. It takes the arguments that the formula gives."""
Learner: TypeAlias = Callable[..., Transform]
"""Takes the weights, and then those arguments."""

_MOST_REPEATED_ROWS = 10_000_000
SplineKind: TypeAlias = Literal["bs", "cr", "cc", "te"]
_SPLINES: tuple[SplineKind, ...] = ("bs", "cr", "cc", "te")


@record
class Scaling:
    """What is subtracted, and what the rest is divided by."""

    center: Floats
    scale: Floats

    def __call__(self, x: Foreign, *_: Foreign, **__: Foreign) -> Foreign:
        """Centre and scale the rows."""
        return (x - self.center) / self.scale


def scale(weights: Floats, /, x: Foreign, center: Foreign = True, scale: Foreign = True, ddof: int = 1) -> Scaling:
    """R's `scale`: subtract the mean and divide by the SD, or by the given values."""
    x, weights = _complete(x, weights)
    origin = x[0] + np.average(x - x[0], axis=0, weights=weights) if center is True else np.asarray(center, float)
    unit = np.asarray(1.0 if scale is False else scale, float)
    if scale is True:
        unit = np.sqrt(weights @ (x - origin) ** 2 / (weights.sum() - ddof))
    if not np.all(unit > 0) or (scale is True and center is True and roundoff.is_constant(x).any()):
        raise DataError("a constant cannot be scaled. Leave it out")
    return Scaling(origin, unit)


def center(weights: Floats, /, x: Foreign) -> Scaling:
    """Subtract the mean, as patsy's `center` does."""
    return scale(weights, x, scale=False)


def standardize(weights: Floats, /, x: Foreign, center: bool = True, rescale: bool = True, ddof: int = 0) -> Scaling:
    """Scale as patsy's `standardize` does, with divisor n."""
    found = scale(weights, x, scale=rescale, ddof=ddof)
    return Scaling(found.center * center, found.scale)


@record
class Polynomials:
    """The three-term recurrence of orthonormal polynomials about an `origin`; or plain powers, if `raw`."""

    origin: float
    shifts: list[float]
    norms: list[float]
    raw: bool

    def __call__(self, x: Foreign, *_: Foreign, **__: Foreign) -> pd.DataFrame:
        """Evaluate the polynomials, a column per degree."""
        x, degrees = np.asarray(x, dtype=float), np.arange(1, len(self.norms))
        if self.raw:
            return pd.DataFrame(x[:, None] ** degrees, columns=degrees)
        basis = [np.zeros_like(x), np.full_like(x, 1 / self.norms[0])]
        for shift, norm, next_norm in zip(self.shifts, self.norms, self.norms[1:], strict=False):
            basis.append(((x - self.origin - shift) * basis[-1] - norm * basis[-2]) / next_norm)
        return pd.DataFrame(np.column_stack(basis[2:]), columns=degrees)


def poly(weights: Floats, /, x: Foreign, degree: int = 1, raw: bool = False) -> Polynomials:
    """R's `poly`."""
    x, weights = _complete(x, weights)
    if not 1 <= degree < len(np.unique(x)):
        raise DataError(f"the degree must be from 1 to one less than the {len(np.unique(x))} distinct values")
    origin, shifts, norms = float(x.mean()), [], [float(np.sqrt(weights.sum()))]
    x = x - origin
    before, latest = np.zeros_like(x), np.full_like(x, 1 / norms[0])
    for _ in range(int(degree)):
        shifts.append(float(weights @ (x * latest**2)))
        before, latest = latest, (x - shifts[-1]) * latest - norms[-1] * before
        norms.append(float(np.sqrt(weights @ latest**2)))
        latest /= norms[-1]
    return Polynomials(origin, shifts, norms, raw)


@record
class Spline:
    """One of patsy's splines, by what its public options would fix. The `knots` include each bound once."""

    kind: SplineKind
    knots: Floats | None
    degree: int | None
    constraints: Floats | None

    def __call__(self, *args: Foreign, **options: Foreign) -> Foreign:
        """Evaluate the basis."""
        basis, knots = _class_of(self.kind)(), self.knots
        fixed = {"degree": self.degree} if self.kind == "bs" else {"constraints": self.constraints}
        if knots is None:
            basis.memorize_chunk(*args, **fixed)
        else:
            basis.memorize_chunk(knots, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1], **fixed)
        basis.memorize_finish()
        try:
            return basis.transform(*args, **options)
        except NotImplementedError as error:
            raise DataError("a value is outside the spline's range. Give lower_bound= and upper_bound=") from error

    def continued(self, x: Foreign, *args: Foreign, **options: Foreign) -> Floats:
        """Evaluate a B-spline basis whose end pieces go on beyond its bounds, as R's do."""
        from scipy.interpolate import BSpline

        assert self.knots is not None and self.degree is not None
        x, (low, high) = np.asarray(x, float).ravel(), self.knots[[0, -1]]
        basis = np.array(self(x.clip(low, high), *args, **options))
        # A knot on a bound makes an empty piece there, and a column that the piece beside it does not reach.
        knots, outside = np.pad(self.knots, self.degree, "edge"), (x < low) | (x > high)
        first, last = (np.count_nonzero(self.knots == bound) - 1 for bound in (low, high))
        own, whole = knots[first : len(knots) - last], np.zeros((outside.sum(), len(knots) - self.degree - 1))
        whole[:, first : whole.shape[1] - last] = BSpline(own, np.eye(len(own) - self.degree - 1), self.degree)(
            x[outside]
        )
        basis[outside] = whole[:, -basis.shape[1] :]
        return basis


@dataclass(frozen=True)
class _OwnTransform:
    """A stateful transform that the user wrote. patsy's objects refuse to be pickled, but their state does not."""

    kind: type
    state: dict[str, Foreign]

    def __call__(self, *args: Foreign, **options: Foreign) -> Foreign:
        transform = self.kind()
        vars(transform).update(self.state)
        return transform.transform(*args, **options)


def stateful(kind: type, weights: Floats, /, *args: Foreign, **options: Foreign) -> Transform:
    """Learn any of patsy's stateful transforms. Whole weights repeat the rows that place a spline's knots."""
    if np.any(weights != 1) and np.all(weights == np.round(weights)):
        repeats = np.ceil(weights * min(1, _MOST_REPEATED_ROWS / weights.sum())).astype(int)
        args = tuple(np.repeat(np.asarray(x), repeats, 0) if np.shape(x)[:1] == weights.shape else x for x in args)
    learner = kind()
    learner.memorize_chunk(*args, **options)
    learner.memorize_finish()
    state = vars(learner)
    for name in (name for name in _SPLINES if _class_of(name) is kind):
        knots, degree = state.get("_all_knots"), state.get("_degree")
        once = knots[degree:-degree] if knots is not None and degree else knots
        return Spline(name, once, degree, state.get("_constraints"))
    return _OwnTransform(kind, state)


def learn_from_some(weights: Floats, learner: Learner, /, *args: Foreign, **options: Foreign) -> Foreign:
    """Learn from the rows that have some weight, and transform all. The others may lie beyond a spline's bounds."""
    teach = weights > 0

    def own(value: Foreign) -> Foreign:
        return np.asarray(value)[teach] if np.shape(value)[:1] == weights.shape else value

    transform = learner(weights[teach], *map(own, args), **{name: own(value) for name, value in options.items()})
    is_bounded = isinstance(transform, Spline) and transform.kind == "bs"
    return cast(Spline, transform).continued(*args, **options) if is_bounded else transform(*args, **options)


def _class_of(spline: SplineKind) -> Foreign:
    return {name: getattr(patsy, name) for name in _SPLINES}[spline].__patsy_stateful_transform__


LEARNERS = (scale, center, standardize, poly)


def _complete(x: Foreign, weights: Floats) -> tuple[Floats, Floats]:
    x = np.asarray(x, dtype=float)
    known = ~np.isnan(x).reshape(len(x), -1).any(axis=1)
    return x[known], weights[known]
