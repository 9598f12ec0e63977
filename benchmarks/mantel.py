"""The Mantel test beside scikit-bio's, at 999 permutations. Both start from their own kind of distance matrix."""

import numpy as np
from scipy.spatial.distance import pdist

import mvformula as mv
from benchmarks.peers import HEADER, gap
from benchmarks.timing import seconds, timed

__all__ = ["HEADER", "rows"]

JOBS = [(1_500, "pearson", "2"), (1_500, "spearman", "2"), (200, "pearson", "")]


def beside_scikit_bio(name, points, method, goal):
    from skbio.stats.distance import DistanceMatrix, mantel

    generator = np.random.default_rng(0)
    two = [pdist(each) for each in generator.normal(size=(2, points, 3)) + generator.normal(size=(points, 1))]
    own, theirs = list(map(mv.as_distance, two)), list(map(DistanceMatrix, two))
    mv.mantel(*own, n=1)  # Compiles the loop.
    ours, found = timed(lambda: mv.mantel(*own, method).r)
    took, peer = timed(lambda: mantel(*theirs, method, 999, "greater")[0])
    return name, "scikit-bio", seconds(ours), seconds(took), f"{took / ours:.1f}", goal, gap(found, peer)


def rows(only):
    for points, method, goal in JOBS:
        if only in (name := f"`mantel`, {method.title()}, {points:,} points"):
            yield beside_scikit_bio(name, points, method, goal)
