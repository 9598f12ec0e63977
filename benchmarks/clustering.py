"""`cluster` beside the bare SciPy or scikit-learn call, which gets the z-scores as an array."""

from functools import partial

from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import zscore
from sklearn.cluster import KMeans

import mvformula as mv
from benchmarks.inputs import MILLION, measures, survey
from benchmarks.timing import seconds, timed

HEADER = ("Job", "Ours", "Bare", "Ratio")


def by_linkage(values, method):
    return fcluster(linkage(values, method), 5, "maxclust")


def by_kmeans(values, starts, counts=(5,)):
    return [KMeans(k, n_init=starts, random_state=0).fit(values) for k in counts]


def jobs():
    for method in ("ward", "average", "single"):
        yield f"`{method}`, 5,000 x 10", partial(measures, 5_000, 10), 5, method, partial(by_linkage, method=method)
    yield "`ward`, 5,000 x 8 ratings", partial(survey, 5_000, 8), 5, "ward", partial(by_linkage, method="ward")
    each_k = partial(by_kmeans, starts=100, counts=range(2, 11))
    yield "`kmeans`, 200 x 10, k from 2 to 10", partial(measures, 200, 10), None, "kmeans", each_k
    yield "`kmeans`, 5,000 x 10", partial(measures, 5_000, 10), 5, "kmeans", partial(by_kmeans, starts=100)
    one_start = partial(by_kmeans, starts=1)
    yield "`kmeans`, 1M x 10, against one start", partial(measures, MILLION, 10), 5, "kmeans", one_start


def rows(only):
    for name, make, k, method, bare in jobs():
        if only in name:
            table = make().filter(like="x")
            calls = partial(mv.cluster, "~ .", table, k, method), partial(bare, zscore(table.to_numpy(float), ddof=1))
            ours, theirs = (timed(call)[0] for call in calls)
            yield name, seconds(ours), seconds(theirs), f"{ours / theirs:.2f}"
