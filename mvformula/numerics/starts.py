"""Find the best of a criterion's local optima, from as many starts as it takes."""

from collections.abc import Callable

import numpy as np

from mvformula.arrays import Floats

Search = Callable[[np.random.Generator, int], tuple[Floats, Floats]]
"""Descends from so many random starts at once, and returns the values and the points reached."""

_FIRST_ROUND, _MOST_STARTS = 32, 512
_UNSEEN_SHARE = 0.002
_SAME_OPTIMUM, _TIE = 1e-5, 1e-9


def best_of_starts(search: Search, value: float, point: Floats, affordable: float) -> Floats:
    """Return the lowest point that random starts reach, or the given one if none is lower than its `value`.

    After n starts have reached w optima, the unseen ones are expected to attract a share w(w + 1) / n(n - 1) of all
    starts (Boender and Rinnooy Kan, 1987). The starts double until that is small. Their seed is fixed, so that the
    answer depends on the criterion alone.
    """
    generator, most = np.random.default_rng(0), min(int(affordable), _MOST_STARTS)
    values, points = np.array([value]), point[None]
    while (done := len(values) - 1) < most:
        reached, places = search(generator, min(max(done, _FIRST_ROUND), most - done))
        values, points = np.append(values, reached), np.concatenate([points, places])
        optima = 1 + np.count_nonzero(np.diff(np.sort(values)) > _SAME_OPTIMUM)
        if optima * (optima + 1) < _UNSEEN_SHARE * len(values) * (len(values) - 1):
            break
    # The earliest of equals, lest round-off choose among them.
    return points[np.argmax(values <= values.min() + _TIE), ...]
