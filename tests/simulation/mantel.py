"""The Mantel test, beside vegan's shuffles for the partial one, and where its assumptions fail."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

import mvformula as mv
from mvformula.analyses.mantel.correlation import residuals, scored
from tests.simulation.study import Study

SHUFFLES = 19


def apart(generator, n, variables=2, skewed=False):
    """Draw the distances between random points, with a standard deviation of 1."""
    points = generator.normal(size=(n, variables))
    distances = pdist(np.exp(points) if skewed else points)
    return distances / distances.std()


def _pvalue(generator, *arguments, **options):
    return mv.mantel(*arguments, **options, n=SHUFFLES, seed=int(generator.integers(2**31))).pvalue


def plain(generator, n, missing=0.0):
    two = [apart(generator, n, skewed=True), apart(generator, n).round()]
    two = [np.where(generator.random(len(each)) < missing, np.nan, each) for each in two]
    return {method: _pvalue(generator, *two, method) for method in ("pearson", "spearman")}


def stratified(generator, sizes):
    """Both sets follow the strata, and are unrelated within them."""
    strata = np.repeat(np.arange(len(sizes)), sizes)
    two = [pdist(generator.normal(size=(len(strata), 2)) + strata[:, None]) for _ in range(2)]
    return {"pearson": _pvalue(generator, *two, strata=strata)}


def _vegans(generator, first, second, control):
    """Shuffle the first matrix itself."""
    first, second, control = (scored(each, False) for each in (first, second, control))
    square, second = squareform(first), residuals(second, control)
    orders = (generator.permutation(len(square)) for _ in range(SHUFFLES))
    found = [residuals(each, control) @ second for each in (first, *(squareform(square[o][:, o]) for o in orders))]
    return np.mean(found >= found[0])


def controlled(generator, n, control, own, strata=None):
    """Each set is twice the control plus distances of its own."""
    shared = control(generator, n)
    two = [2 * shared + own(generator, n) for _ in range(2)]
    found = {"pearson": _pvalue(generator, *two, control=shared, strata=strata)}
    return found if strata is not None else found | {"raw shuffles": _vegans(generator, *two, shared)}


def unstructured(generator, n):
    return generator.exponential(size=n * (n - 1) // 2)


def confounded(generator, n):
    """It is the variables that are linear in a third, so their distances are not linear in its distances."""
    third = generator.normal(size=(n, 1))
    two = [pdist(third + generator.normal(size=(n, 1))) for _ in range(2)]
    return {"partial": _pvalue(generator, *two, control=pdist(third))}


def autocorrelated(generator, n):
    """Two independent fields on the unit square, whose correlation falls by 1/e in a distance of 0.3."""
    space = pdist(generator.random((n, 2)))
    fields = np.linalg.cholesky(np.exp(-squareform(space) / 0.3)) @ generator.normal(size=(2, n, 1))
    two = [pdist(each) for each in fields]
    return {"plain": _pvalue(generator, *two), "partial": _pvalue(generator, *two, control=space)}


SKEWED = partial(apart, variables=1, skewed=True)
STUDIES = [
    Study("`mantel`", "15 points, skewed and tied", 1000, partial(plain, n=15)),
    Study("`mantel`", "20 points, 15% of each matrix missing", 1000, partial(plain, n=20, missing=0.15)),
    Study("`mantel`, strata", "strata of 4, 7 and 10 that both follow", 1000, partial(stratified, sizes=[4, 7, 10])),
    *(
        Study("`mantel`, partial", design, 1000, partial(controlled, n=n, control=control, own=own, strata=strata))
        for design, n, control, own, strata in [
            ("10 points, normal", 10, apart, apart, None),
            ("30 points, skewed control", 30, SKEWED, apart, None),
            ("30 points, skewed, unstructured control", 30, unstructured, SKEWED, None),
            ("20 points in 4 strata", 20, apart, apart, np.arange(20) % 4),
        ]
    ),
    Study("`mantel`, assumptions broken", "30 points, variables linear in a third", 1000, partial(confounded, n=30)),
    Study("`mantel`, assumptions broken", "50 points, autocorrelated in space", 1000, partial(autocorrelated, n=50)),
]
