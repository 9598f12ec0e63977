"""A ROC curve's area with its interval, beside scikit-learn's bare area of the same scores."""

import numpy as np
import pandas as pd

import mvformula as mv
from benchmarks.peers import HEADER, gap
from benchmarks.timing import seconds, timed

__all__ = ["HEADER", "rows"]

ROWS = 1_000_000


def rows(only):
    from sklearn.metrics import roc_auc_score

    generator = np.random.default_rng(0)
    ill = generator.random(ROWS) < 0.3
    data = pd.DataFrame(generator.normal(size=(ROWS, 5)) + 0.4 * ill[:, None]).add_prefix("x").assign(g=1 * ill)
    res = mv.lda("g ~ .", data)
    for kind, make in {"apparent": lambda: res, "held out": res.cross_validate}.items():
        if only in (job := f"`roc` with its interval, {kind}, {ROWS:,} rows"):
            judged = make()
            scores = (res.predict_proba() if judged is res else judged.proba)[1].to_numpy()
            ours, found = timed(lambda judged=judged: judged.roc(1))
            took, peer = timed(lambda scores=scores: roc_auc_score(ill, scores))
            times = seconds(ours), seconds(took), f"{took / ours:.1f}"
            yield job, "scikit-learn `roc_auc_score`", *times, "0.5", gap(np.array([found.auc]), np.array([peer]))
