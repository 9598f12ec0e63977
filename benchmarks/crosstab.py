"""Correspondence analysis beside prince. Both start from the frame, and end with the inertias."""

import numpy as np
import pandas as pd

import mvformula as mv
from benchmarks.peers import HEADER, gap
from benchmarks.timing import seconds, timed

__all__ = ["HEADER", "rows"]

SHAPES = [(20, 15), (50_000, 100), (5_000, 300), (100, 20_000), (2_000, 1_000)]


def counts(height, width):
    """Draw a table with three axes of association."""
    generator = np.random.default_rng(0)
    signal = generator.normal(size=(height, 3)) * [0.5, 0.35, 0.2] @ generator.normal(size=(3, width))
    cells = generator.poisson(5 * np.exp(signal / 2))
    return pd.DataFrame(cells, [f"r{k}" for k in range(height)], [f"c{k}" for k in range(width)])


def beside_prince(height, width):
    import prince

    table = counts(height, width)
    ours, found = timed(lambda: mv.ca(table).eigenvalues)
    # We always find every inertia. prince's default is two, by a randomised SVD.
    for name, options in {"2 axes": {}, "all axes": {"n_components": len(found), "engine": "scipy"}}.items():
        took, peer = timed(lambda options=options: prince.CA(**options).fit(table).eigenvalues_)
        times = seconds(ours), seconds(took), f"{took / ours:.1f}"
        yield f"`ca`, {height:,} x {width:,}", f"prince, {name}", *times, "3", gap(found[: len(peer)], peer)


def rows(only):
    for height, width in SHAPES:
        if only in f"`ca`, {height:,} x {width:,}":
            yield from beside_prince(height, width)
