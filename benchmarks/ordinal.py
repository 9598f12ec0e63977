"""Polychoric correlations, beside lavaan's."""

import numpy as np
import pandas as pd

import mvformula as mv
from benchmarks.inputs import MILLION
from benchmarks.peers import HEADER
from benchmarks.rscript import in_r
from benchmarks.timing import seconds, timed

__all__ = ["HEADER", "rows"]


def answers(n, p):
    """Draw six-point items, on five correlated factors."""
    generator = np.random.default_rng(0)
    factors = 0.6 * generator.normal(size=(n, 5)) + 0.35 * generator.normal(size=(n, 1))
    latent = (factors[:, item % 5] + generator.normal(item % 3 / 3, 0.7, n) for item in range(p))
    return pd.DataFrame({f"q{item}": np.digitize(x, [-1.3, -0.6, 0, 0.6, 1.3]) + 1 for item, x in enumerate(latent)})


def polychoric(n, p, goal=None):
    frame, name = answers(n, p), f"`corr`, polychoric, {n:,} x {p}"
    ours, fit = timed(lambda: mv.corr("~ .", frame, "polychoric").matrix)
    peer = goal and in_r("library(lavaan); d <- as.data.frame(x)", "lavCor(d, ordered = names(d))", "fit", x=frame)
    if not peer:
        return name, "", seconds(ours), "", "", "", ""
    took, gap = peer[0], np.abs(fit.to_numpy().ravel() - peer[1]).max()
    verdict = f"equal to {gap:.0e}" if gap < 1e-4 else f"DIFFER by {gap:.1e}"
    return name, "lavaan", seconds(ours), seconds(took), f"{took / ours:.1f}", str(goal), verdict


def rows(only):
    if only in "polychoric":
        yield from (polychoric(*job) for job in [(5_000, 30, 15), (MILLION, 30), (500, 300)])
