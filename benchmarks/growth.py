"""Time and peak extra memory as the rows grow tenfold."""

import tracemalloc

import mvformula as mv
from benchmarks.inputs import MILLION, measures, survey
from benchmarks.timing import seconds, timed

HEADER = ("Job", "Rows", "Time", "Extra memory", "Of the input")
JOBS = {
    "`pca`, 50 columns": (lambda n: measures(n, 50), lambda frame: mv.pca("~ . - group", frame)),
    "`lda`, 50 columns": (lambda n: measures(n, 50), lambda frame: mv.lda("group ~ .", frame)),
    "`manova`, 10 columns": (lambda n: measures(n, 10), lambda frame: mv.manova(". ~ C(group)", frame)),
    "`ftest`, 12 items": (survey, lambda frame: mv.tree("y ~ .", frame)),
}


def rows(only):
    for name, (make, fit) in JOBS.items():
        for n in (MILLION // 2, 5 * MILLION) if only in name else ():
            frame = make(n)
            took, _ = timed(lambda fit=fit, frame=frame: fit(frame))
            tracemalloc.start()
            timed(lambda fit=fit, frame=frame: fit(frame), 1e-9)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield name, f"{n:,}", seconds(took), f"{peak / 1e6:.0f} MB", f"{peak / frame.memory_usage().sum():.0%}"
