"""`compare` under sampling weights."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.genmod.families import Binomial

import mvformula as mv
from tests.dealing import dealt
from tests.support import assert_close, assert_same, refused

N = 80
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(RNG.normal(size=(N, 3)), columns=list("xyz")).assign(
    y=lambda rows: rows["y"] + rows["x"], sick=lambda rows: (rows["y"] > 0) * 1, w=RNG.lognormal(0, 0.8, N)
)
W = DATA["w"].to_numpy()
VALIDATED = ["cv_rsquared", "cv_rsquared_se", "cv_rmse"]


def regressions(weights, other=None):
    return mv.manova("y ~ z", DATA, weights=weights), mv.manova(
        "y ~ x", DATA, weights=weights if other is None else other
    )


@pytest.mark.parametrize("folds", [5, "loo"])
def test_the_size_of_the_weights_changes_nothing(folds):
    assert_same(*(mv.compare(regressions(W, W * size), folds=folds).table for size in (1, 1234.567)))
    assert_same(*(mv.compare(regressions(each), folds=folds).table for each in (3 + W * 1e-9, None)), atol=1e-6)


def test_equal_weights_stand_beside_none():
    assert mv.compare(regressions(None, np.full(N, 2.5))).table["nobs"].tolist() == [N, N]


def test_other_weights_or_another_reading_are_refused():
    for other in (W**2, np.full(N, 0.5)):
        with refused("weight their rows differently", error=mv.DataError):
            mv.compare(regressions(W, other))
    fit = mv.manova("y ~ x", DATA, weights=W / W.mean())
    with refused("as sampling weights, and as frequency weights", "update(weight_type=", error=mv.DataError):
        mv.compare(fit, fit.update(weight_type="frequency"))


@pytest.mark.parametrize("folds", [5, "loo"])
def test_standard_errors_are_linearised(folds):
    fits = [mv.lda(f"sick ~ {x}", DATA, weights="w") for x in "zx"]
    found = mv.compare(fits, folds=folds)
    hits = np.array([each.proba.to_numpy().argmax(axis=1) == DATA["sick"] for each in found.validations.values()]) * 1.0
    held = np.diag(W) if folds == "loo" else np.sign(dealt(fits[0], 5)) * W
    row = found.table.iloc[1]
    for name, values in ("cv_hit_rate", hits[1]), ("cv_gain", hits[1] - hits[0]):
        mean = np.average(values, weights=W)
        totals = held @ (values - mean) / W.sum()
        assert_close(row[[name, f"{name}_se"]], [mean, np.sqrt(len(held) * totals.var(ddof=1))])


def test_the_weights_are_stated():
    facts = dict(mv.compare(regressions("w")).summary().facts)
    assert facts["Weights"].startswith(f"sampling weights in w; effective n = {W.sum() ** 2 / (W @ W):.1f}")


@pytest.mark.parametrize(
    "fit",
    [
        lambda rows: smf.wls("y ~ x", rows, weights=rows["w"] * 50),
        lambda rows: smf.glm("y ~ x", rows, freq_weights=rows["w"] * 50),
        lambda rows: smf.glm("y ~ x", rows, var_weights=rows["w"]),
    ],
)
@pytest.mark.parametrize("folds", [5, "loo"])
def test_statsmodels_weights_are_read_as_ours(fit, folds):
    data = DATA.assign(x=DATA["x"].mask(DATA.index == 3), w=DATA["w"].mask(DATA.index == 7, 0))
    with np.errstate(divide="ignore"):
        theirs = fit(data).fit()
    found = mv.compare({"theirs": theirs, "ours": mv.manova("y ~ x", data, weights="w")}, folds=folds)
    assert_close(found.estimates["theirs"], found.estimates["ours"])
    assert_close(*found.table[["nobs", *VALIDATED]].to_numpy())
    assert set(found.table.loc["theirs"].dropna().index) <= {"nobs", "rsquared", "cv_gain", "cv_gain_se", *VALIDATED}
    assert "left out for 'theirs'" in " ".join(str(found.summary()).split())
    with refused("weight their rows differently", error=mv.DataError):
        mv.compare(theirs, mv.manova("y ~ x", data, weights=data["w"] ** 2))


def test_a_weighted_logit_is_refitted_on_whole_rows():
    def logit(rows):
        return smf.glm("sick ~ x", rows, family=Binomial(), freq_weights=rows["w"]).fit()

    hits = pd.Series(np.nan, DATA.index)
    for held in dealt(mv.lda("sick ~ x", DATA, weights="w"), 5):
        hits[held > 0] = 1.0 * ((logit(DATA[held == 0]).predict(DATA) > 0.5) == DATA["sick"])
    row = mv.compare(mv.lda("sick ~ x", DATA, weights="w"), logit(DATA), folds=5).table.iloc[1]
    apparent = (logit(DATA).predict(DATA) > 0.5) == DATA["sick"]
    assert_close(row[["hit_rate", "cv_hit_rate"]], np.average([apparent, hits], 1, W))
