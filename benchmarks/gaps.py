"""What it costs to keep the rows that have gaps."""

from functools import partial

import numpy as np

import mvformula as mv
from benchmarks.inputs import measures
from benchmarks.timing import seconds, timed

HEADER = ("Job", "Fit", "With parallel analysis", "Scores")


def holed(frame, share):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


def jobs():
    numbers = measures(100_000, 40).drop(columns="group")
    items = numbers.iloc[:5_000, :30].round().clip(-2, 2)
    yield "EM, 100,000 x 40, 5% gaps", holed(numbers, 0.05), {"missing": "em"}
    yield "EM, 10,000 x 40, 50% gaps", holed(numbers[:10_000], 0.5), {"missing": "em"}
    yield "pairwise, 100,000 x 40, 5% gaps", holed(numbers, 0.05), {"missing": "pairwise"}
    for n in (5_000, 200):
        options = {"cor": "polychoric", "missing": "pairwise"}
        yield f"polychoric, {n:,} x 30, 5% gaps", holed(items[:n], 0.05), options


def rows(only):
    for name, data, options in jobs():
        if only in name:
            fit = partial(mv.pca, "~ .", data, **options)
            alone, res = timed(partial(fit, ncomp=3))
            yield name, *map(seconds, (alone, timed(partial(fit, ncomp="parallel"))[0], timed(res.transform)[0]))
