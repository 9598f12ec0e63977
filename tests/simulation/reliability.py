"""The intervals of `reliability`: with gaps, under sampling weights, and where Feldt's assumptions fail."""

from functools import cache, partial

import numpy as np
from scipy import stats

import mvformula as mv
from tests.simulation import draws
from tests.simulation.descriptive import with_gaps
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy

EQUAL, UNEQUAL = np.full((5, 1), 0.7), np.array([[0.9], [0.8], [0.7], [0.6], [0.5]])
ITEMS = "~ " + draws.terms("x", 5)
EVEN_CUTS, SKEWED_CUTS = (-1.5, -0.5, 0.5, 1.5), (0.3, 0.9, 1.4, 1.9)


def alpha_of(loadings):
    k = len(loadings)
    return k / (k - 1) * (1 - k / (k + loadings.sum() ** 2 - (loadings**2).sum()))


def omega_of(loadings):
    return loadings.sum() ** 2 / (loadings.sum() ** 2 + (1 - loadings**2).sum())


@cache
def alpha_of_answers(cuts):
    """An answer counts the cuts that it passes, so covariances are sums over pairs of cuts."""
    first, second = np.meshgrid(cuts, cuts)
    apart, rho = stats.norm.cdf(first) * stats.norm.cdf(second), EQUAL[0, 0] ** 2
    together = stats.multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf(np.dstack([first, second]))
    r = (together - apart).sum() / (stats.norm.cdf(np.minimum(first, second)) - apart).sum()
    return alpha_of(np.full(len(EQUAL), np.sqrt(r)))


def answers(generator, n, cuts):
    return draws.factored(generator, n, EQUAL).apply(partial(np.searchsorted, cuts))


def covers(limits, truth):
    return limits["lower"].item() <= truth <= limits["upper"].item()


def feldt(data, truth=None, **options):
    # A sample may by chance have an item that runs against the rest, of which a fit would warn.
    model = mv.Reliability(ITEMS, data, **options)
    return covers(model.present(model.solve(model.rows)).conf_int(), truth or alpha_of(EQUAL))


def normal(generator, n):
    unequal = feldt(draws.factored(generator, n, UNEQUAL), alpha_of(UNEQUAL))
    return {"equal loadings": feldt(draws.factored(generator, n, EQUAL)), "loadings .5 to .9": unequal}


def rated(generator):
    shapes = {"symmetric": EVEN_CUTS, "skewed": SKEWED_CUTS}
    return {name: feldt(answers(generator, 200, cuts), alpha_of_answers(cuts)) for name, cuts in shapes.items()}


def holed(generator):
    data = with_gaps(generator, draws.factored(generator, 100, EQUAL), draws.names("x", 5))
    return {missing: feldt(data, missing=missing) for missing in ("pairwise", "em")}


def bootstrapped(generator):
    found = mv.reliability(ITEMS, answers(generator, 200, SKEWED_CUTS)).bootstrap(199)
    # The items are parallel, so omega is alpha.
    return {name: covers(found[name], alpha_of_answers(SKEWED_CUTS)) for name in ("alpha", "omega")}


def ordinal(generator):
    found = mv.reliability(ITEMS, answers(generator, 200, SKEWED_CUTS), cor="polychoric").bootstrap(199)
    return {"ordinal alpha": covers(found["alpha"], alpha_of(EQUAL))}


def weighted(generator, scheme, effect):
    data = draws.factored(generator, ROWS, EQUAL).assign(w=scheme(generator, ROWS)[1])
    # Rows with a high score are drawn a third as often, and weighted up.
    pool = draws.factored(generator, 4 * ROWS, EQUAL)
    chance = np.where(pool.mean(axis=1) > 0.5, 1 / 3, 1)
    following = pool.assign(w=1 / chance)[generator.random(len(pool)) < chance].head(ROWS)
    following["w"] *= scheme(generator, ROWS)[1]
    return {
        "Feldt": feldt(data, weights="w"),
        "Feldt, weights follow the score": feldt(following, weights="w"),
    }


INTERVALS = [
    Study("`reliability`, Feldt", "5 normal items, n = 30", 2000, partial(normal, n=30), covers=True),
    Study("`reliability`, Feldt", "5 five-point items, n = 200", 2000, rated, covers=True),
    Study("`reliability`, Feldt", "5 normal items, n = 100, 15% gaps", 1000, holed, covers=True),
    Study(
        "`reliability`, `bootstrap`",
        "5 skewed five-point items, n = 200, 199 resamples",
        200,
        bootstrapped,
        covers=True,
    ),
    Study("`reliability`, `bootstrap`", "the same, polychoric", 100, ordinal, covers=True),
]
WEIGHTED_INTERVALS = [WeightedStudy("`reliability`", 1000, weighted, covers=True)]
