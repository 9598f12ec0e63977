"""k-means: many greedy k-means++ starts side by side, on a sample if need be, and then the best of them on all points.

scikit-learn takes a millisecond to set up each start, which on a small table is most of the time, so the starts
run here as stacks of arrays. It finishes the fit of a large table.
"""

import numpy as np
from scipy.spatial.distance import cdist

from mvformula.analyses.cluster.centres import means_by
from mvformula.analyses.cluster.points import Points
from mvformula.arrays import Floats, Ints
from mvformula.progress import progress
from mvformula.threads import one_blas_thread

_STARTING_POINTS, _STARTING_POINTS_PER_CLUSTER = 2_000, 20
_STACK_CELLS, _MOST_STEPS = 150_000, 300
# The squared shift of the centres that ends a start or a very large fit, as a part of a column's variance. It is
# scikit-learn's default.
_TOLERANCE = 1e-4
# The best starts on a sample need not be the best on all, so several go on, as far as this many points in all allow.
_MOST_FINALISTS, _FINALISTS_POINTS = 10, 100_000
# The same for the exchange of single points, which gains only where clusters are small.
_EXCHANGED_POINTS = 1_500


def starting_points(k: int) -> int:
    """Return the most points that the starts run on."""
    return max(_STARTING_POINTS, _STARTING_POINTS_PER_CLUSTER * k)


def kmeans(points: Points, k: int, n_starts: int, generator: np.random.Generator) -> tuple[Ints, Floats]:
    """Return each point's cluster, and the centres to which they are nearest. No cluster is empty."""
    x, weights = points.coordinates, points.weights
    chosen, inflation = points.draw(starting_points(k), generator)
    with one_blas_thread():
        starts = _ranked_starts(x[chosen], weights[chosen] * inflation, k, n_starts, generator)
    if len(chosen) == len(x):
        return _settle(x, weights, starts[0], _MOST_STEPS)
    if len(x) > _FINALISTS_POINTS:
        # A step on all the points is dear, and this leaves few to take.
        chosen, inflation = points.draw(_FINALISTS_POINTS // 2, generator)
        starts = _best_end(x[chosen], weights[chosen] * inflation, starts, _TOLERANCE / 10)[None]
    return _settle(x, weights, _best_end(x, weights, starts, _TOLERANCE * (len(x) > _FINALISTS_POINTS)), 0)


def _best_end(x: Floats, weights: Floats, starts: Floats, tolerance: float) -> Floats:
    """Have scikit-learn carry on from the first few starts, and return the best centres."""
    from sklearn.cluster import KMeans

    fits = [
        KMeans(len(start), init=start, n_init=1, tol=tolerance).fit(x, sample_weight=weights)
        for start in progress(starts[: np.clip(_FINALISTS_POINTS // len(x), 1, _MOST_FINALISTS)], "k-means")
    ]
    return np.asarray(fits[_best_first(np.array([fit.inertia_ for fit in fits]))[0]].cluster_centers_)


def _best_first(losses: Floats) -> Ints:
    """Rank the losses, keeping the first of those that differ only by round-off."""
    return np.unique(np.round(losses / (losses.max() or 1), 10), return_index=True)[1]


def _ranked_starts(x: Floats, weights: Floats, k: int, n_starts: int, generator: np.random.Generator) -> Floats:
    """Return the centres that the starts end at, best first."""
    centre = weights @ x / weights.sum()
    unit = np.abs(x - centre).max()
    # The last bits of a mean follow the order of the rows, and must not decide the ties that ratings are full of.
    x, weights = np.round((x - centre) / unit * 2**30) / 2**30, (weights / weights.max()).astype(np.float32)
    extended, norms = np.vstack([x.T, np.ones(len(x))]), np.einsum("ij,ij->i", x, x)
    weighted, height = (extended * weights).T, max(_STACK_CELLS // (k * len(x)), 1)
    ends, losses = [], []
    for top in progress(range(0, n_starts, height), "k-means starts"):
        centres = _spread_out(x, norms, weights, min(height, n_starts - top), k, generator)
        _descend(centres, extended, weighted, _TOLERANCE * np.average(norms, weights=weights) / x.shape[1])
        ends.append(centres)
        losses.append(np.maximum(norms - 2 * _closeness(centres, extended).max(axis=1), 0) @ weights)
    ranked = np.concatenate(ends)[_best_first(np.concatenate(losses))]
    if count := min(_EXCHANGED_POINTS // len(x), _MOST_FINALISTS):
        ranked = ranked[:count]
        ranked = ranked[_best_first(np.array([_exchange(x, weights.astype(float), start) for start in ranked]))]
    return np.asarray(ranked * unit + centre)


def _closeness(centres: Floats, extended: Floats) -> Floats:
    """Return half of each point's squared norm less its squared distance, by start, centre and point."""
    flat = centres.reshape(-1, centres.shape[2])
    return (np.column_stack([flat, -np.einsum("ij,ij->i", flat, flat) / 2]) @ extended).reshape(*centres.shape[:2], -1)


def _spread_out(
    x: Floats, norms: Floats, weights: Floats, count: int, k: int, generator: np.random.Generator
) -> Floats:
    """Seed some starts: each centre is the best of a few points, drawn by their squared distance from the others."""
    centres, each, trials = np.empty((count, k, x.shape[1])), np.arange(count), 2 + int(np.log(k))
    extended, nearest = np.vstack([x.T, np.ones(len(x))]), np.full((count, len(x)), np.inf)
    for step in range(k):
        mass = np.cumsum((nearest if step else np.ones(nearest.shape)) * weights, axis=1)
        marks = generator.random((count, trials if step else 1)) * mass[:, -1:]
        tried = x[np.array([own[:-1].searchsorted(at, "right") for own, at in zip(mass, marks, strict=True)])]
        squares = np.clip(norms - 2 * _closeness(tried, extended), 0, nearest[:, None])
        best = (squares @ weights).argmin(axis=1)
        centres[:, step], nearest = tried[each, best], squares[each, best]
    return centres


def _descend(centres: Floats, extended: Floats, weighted: Floats, tolerance: float) -> None:
    """Run Lloyd's steps on a stack of starts, in place, until each is at rest."""
    moving = np.arange(len(centres))
    for _ in range(_MOST_STEPS):
        members = _closeness(old := centres[moving], extended)
        np.equal(members, members.max(axis=1, keepdims=True), out=members)
        sums = (members.reshape(-1, len(weighted)) @ weighted).reshape(*old.shape[:2], -1)
        centres[moving] = new = np.divide(sums[..., :-1], sums[..., -1:], out=old.copy(), where=sums[..., -1:] > 0)
        if not len(moving := moving[((new - old) ** 2).sum(axis=(1, 2)) > tolerance]):
            return


def _exchange(x: Floats, weights: Floats, centres: Floats) -> float:
    """Move one point at a time while that lowers the loss, as Hartigan does, and return the loss.

    It allows for the shift of the two centres, and so leaves many of the optima at which Lloyd's steps stop.
    """
    each, squares = np.arange(len(x)), cdist(centres, x, "sqeuclidean")
    codes, changed = squares.argmin(axis=0), list(range(len(centres)))
    for _ in range(_MOST_STEPS):
        sizes = np.bincount(codes, weights, len(centres))
        for code in (code for code in changed if sizes[code]):
            centres[code] = (weights * (codes == code)) @ x / sizes[code]
            squares[code] = cdist(centres[code, None], x, "sqeuclidean")[0]
        own, rest = squares[codes, each], sizes[codes] - weights
        leaving = own * sizes[codes] / np.where(rest > 0, rest, np.inf)
        gains = weights * (leaving - squares * (sizes[:, None] / (sizes[:, None] + weights)))
        gains[codes, each] = 0
        target, point = divmod(int(gains.argmax()), len(x))
        if gains[target, point] <= 1e-12 * (weights @ own):
            break
        changed, codes[point] = [codes[point], target], target
    return float(weights @ own)


def _settle(x: Floats, weights: Floats, centres: Floats, steps: int) -> tuple[Ints, Floats]:
    """Take up to so many exact steps. An empty cluster gets the point that is farthest from its centre."""
    k, before = len(centres), None
    while True:
        runs = np.array_split(x, 1 + len(x) * k // _STACK_CELLS)
        codes = np.concatenate([cdist(run, centres, "sqeuclidean").argmin(axis=1) for run in runs])
        if not (counts := np.bincount(codes, minlength=k)).all():
            centres[counts.argmin()] = x[((x - centres[codes]) ** 2).sum(axis=1).argmax()]
        elif not steps or (before is not None and np.array_equal(codes, before)):
            return codes, centres
        else:
            centres, before, steps = means_by(codes, x.T, weights), codes, steps - 1
