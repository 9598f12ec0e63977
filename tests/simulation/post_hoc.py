"""What follows a MANOVA: families of comparisons, simple effects, Levene's test and equal slopes."""

import numpy as np

import mvformula as mv
from tests.simulation import draws
from tests.simulation.study import Study
from tests.simulation.weighted import ROWS, WeightedStudy

METHODS = {"Tukey": "tukey", "Holm": "holm", "Bonferroni": "bonferroni"}


def families(generator):
    res = mv.manova("x1 ~ g + x2", draws.grouped(generator, [5, 8, 10, 12, 20], 2))
    return {name: res.pairwise("g", adjust=adjust)["adjusted_pvalue"].min() for name, adjust in METHODS.items()}


def within_levels(generator):
    res = mv.manova("y1 + y2 ~ g * h + z1", draws.factorial(generator, 1))
    return {
        "any pair in a level (Tukey)": res.pairwise("g", "y1", "h", "tukey")["adjusted_pvalue"].iloc[3:].min(),
        "simple effect": res.simple_effects("g", "y1", by="h")["pvalue"].iloc[1],
        "simple effect (wilks)": res.simple_effects("g", by="h")["pvalue"].iloc[1],
        "equal slopes": res.slopes_test()["pvalue"].item(),
    }


def levene(res):
    return {center: res.levene(center)["pvalue"].iloc[0] for center in ("median", "mean")}


def spreads(generator):
    data = draws.grouped(generator, [20, 30, 40], 2)
    # The covariate's spread differs among the groups, and the error's does not.
    data["x2"] *= np.where(data["g"] == "a", 3, 1)
    skewed = mv.manova("x1 ~ g", draws.grouped(generator, [20, 30, 40], 1, skewed=True))
    found = levene(mv.manova("I(x1 + x2) ~ g + x2", data))
    return found | {f"{center}, lognormal": pvalue for center, pvalue in levene(skewed).items()}


def small_cells(generator):
    sizes = [12, 12, 12, 2, 2, 2, 2, 2, 1, 1]
    return levene(mv.manova("x1 ~ C(g)", draws.frame(generator, 48, x=1).assign(g=np.repeat(range(10), sizes))))


def coverage(res, truth):
    """`truth` holds the means of the levels of g."""
    a, b = np.triu_indices(len(truth), 1)
    means, found = res.marginal_means("g").iloc[0], {}
    for name in ("Tukey", "Bonferroni"):
        pairs = res.pairwise("g", adjust=METHODS[name])
        found[f"all pairs ({name})"] = bool(
            ((pairs["lower"] <= truth[a] - truth[b]) & (truth[a] - truth[b] <= pairs["upper"])).all()
        )
    return found | {"a marginal mean": means.iloc[2] <= truth[0] <= means.iloc[3]}


def limits(generator):
    sizes = [5, 8, 10, 12, 20]
    data = draws.grouped(generator, sizes, 1)
    return coverage(mv.manova("y ~ g", data.assign(y=data["x1"] + np.repeat(range(5), sizes))), np.arange(5))


def stratified(generator, scheme):
    """Cross the strata with two groups; the weights follow the strata."""
    stratum, weights = scheme(generator, ROWS)
    return draws.frame(generator, ROWS, x=3).assign(s=stratum, g=generator.choice(["a", "b"], ROWS), w=weights)


def weighted(generator, scheme, effect):
    data = stratified(generator, scheme)
    is_first = data["s"] == 0
    shifted = data.assign(x1=data["x1"] + effect * is_first, x2=data["x2"] + effect * is_first * data["x3"])
    pairs = mv.manova("x1 ~ C(s)", shifted, weights="w").pairwise(adjust="tukey")
    simple = mv.manova("x1 ~ first * g", shifted.assign(first=is_first), weights="w").simple_effects("first", by="g")
    wider = mv.manova("x1 ~ C(s)", data.assign(x1=data["x1"] * (1 + effect * is_first)), weights="w")
    return {
        "any pair of strata (Tukey)": pairs["adjusted_pvalue"].min(),
        "equal slopes": mv.manova("x1 + x2 ~ C(s) + x3", shifted, weights="w").slopes_test()["pvalue"].item(),
        "Levene, median": wider.levene()["pvalue"].item(),
        "simple effect": simple["pvalue"].iloc[0],
    }


def weighted_limits(generator, scheme, effect):
    data = stratified(generator, scheme)
    res = mv.manova("y ~ g", data.assign(y=data["x1"] + data["s"], g=data["s"].astype("category")), weights="w")
    return coverage(res, np.unique(data["s"]))


STUDIES = [
    Study("`manova`, any of 10 pairs", "5 groups of 5 to 20, a covariate", 1000, families),
    Study("`manova`, within levels", "n = 48, unbalanced 3 × 2, a covariate", 1000, within_levels),
    Study("`levene`", "groups of 20, 30 and 40; a covariate, or lognormal data", 1000, spreads),
    Study("`levene`", "3 cells of 12, 5 of 2, 2 of 1", 1000, small_cells),
]
INTERVALS = [Study("`manova`, means", "5 groups of 5 to 20", 1000, limits, covers=True)]
WEIGHTED = [WeightedStudy("`manova`, follow-ups", 400, weighted, 0.5)]
WEIGHTED_INTERVALS = [WeightedStudy("`manova`, means", 400, weighted_limits, covers=True)]
