"""What users call after a fit, and the analyses that have no peer."""

import matplotlib.pyplot as plt
import numpy as np

import mvformula as mv
from benchmarks.inputs import MILLION, measures, side, survey, words
from benchmarks.rscript import in_r
from benchmarks.timing import seconds, timed

HEADER = ("Job", "Fit", "`summary()`", "Per-row results", "`diagnostics()`", "`plot()`")


def drawn(fit):
    fit.plot().figure.canvas.draw()
    plt.close("all")


def jobs():
    wide, items, answers = measures(MILLION, 50), words(MILLION), survey(MILLION)
    narrow, factors = wide.iloc[:, 40:], side(items.filter(like="f"))
    yield "`pca`, 1M x 50, 5 kept", lambda: mv.pca("~ . - group", wide, ncomp=5), "transform"
    yield "`factor`, 1M x 50", lambda: mv.factor("~ . - group", wide, 5), "transform"
    yield "`cancorr`, 1M x 50", lambda: mv.cancorr(f"{side(wide.columns[:25])} ~ . - group", wide), "transform"
    yield "`lda`, 1M x 50", lambda: mv.lda("group ~ .", wide), "predict"
    yield "`qda`, 1M x 50", lambda: mv.qda("group ~ .", wide), "predict"
    yield "`manova`, 1M x 10", lambda: mv.manova(". ~ C(group)", narrow), "predict"
    yield "`quant1`, 1M x 5", lambda: mv.quant1(f"y ~ {factors}", items), "predict"
    yield "`quant2`, 1M x 5", lambda: mv.quant2(f"group ~ {factors}", items), "predict"
    yield "`quant3`, 1M x 5", lambda: mv.quant3(factors, items), "transform"
    yield "`ftest`, 1M x 12", lambda: mv.tree("y ~ .", answers), "predict"
    yield "`cart`, 1M x 12", lambda: mv.tree("y ~ .", answers, "cart"), "predict"
    yield "classical `mds`, 1M x 10", lambda: mv.mds("~ . - group", narrow, method="classical"), "augment"
    iris = mv.datasets.load("iris")
    yield "`lda`, iris", lambda: mv.lda("species ~ .", iris), "predict"


def rows(only):
    plt.switch_backend("agg")
    for name, fit, per_row in jobs():
        if only in name:
            uses = (lambda f: str(f.summary()), lambda f, m=per_row: getattr(f, m)(), lambda f: f.diagnostics(), drawn)
            # Each use gets a fresh fit, so that it finds nothing cached.
            times = [timed(lambda use=use, fresh=fresh: use(fresh), 1e-9)[0] for use in uses for fresh in [fit()]]
            yield name, *map(seconds, [timed(fit, 1)[0], *times])
    yield from others(only)


def others(only):
    iris, frame = mv.lda("species ~ .", mv.datasets.load("iris")), measures(200_000, 20)
    singles = {
        "999 bootstrap resamples, iris": iris.bootstrap,
        "999 permutations, iris": iris.permutation_test,
        "`distance`, 5,000 x 20": lambda: mv.distance("~ . - group", frame[:5_000]),
        "`lda` and leave-one-out, 200k x 20": lambda: mv.lda("group ~ .", frame).cross_validate(),
    }
    for name, call in singles.items():
        if only in name:
            took, result = timed(call)
            yield name, seconds(took), "", "", "", ""
            call = "MASS::lda(x[, -21], factor(x[, 21]), prior = rep(0.2, 5), CV = TRUE)"
            if "leave" in name and (peer := in_r("library(MASS)", call, "t(fit$posterior)", x=frame)):
                agrees = np.allclose(result.proba.to_numpy().ravel(), peer[1], atol=1e-6)
                yield f"The same in R's MASS ({'equal' if agrees else 'DIFFERENT'})", seconds(peer[0]), "", "", "", ""
