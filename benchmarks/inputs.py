"""Seeded inputs."""

import numpy as np
import pandas as pd

MILLION = 1_000_000


def measures(n, p, groups=5, seed=0):
    """Return correlated columns `x0`, `x1`, ..., whose means differ by the integer column `group`."""
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=n)
    values = rng.normal(size=(n, p))
    values += rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)) / 2 + rng.normal(size=(groups, p))[group] / 4
    return pd.DataFrame(values).add_prefix("x").assign(group=group)


def words(n, p=5, levels=8):
    """Return text factors `f0`, `f1`, ..., with a number `y` and a `group` that depend on them."""
    rng = np.random.default_rng(0)
    codes = rng.integers(levels, size=(n, p))
    names = np.array([f"level {k}" for k in range(levels)], dtype=object)
    y = rng.normal(size=(p, levels))[np.arange(p), codes].sum(axis=1) + 2 * rng.normal(size=n)
    return pd.DataFrame(names[codes]).add_prefix("f").assign(y=y, group=pd.qcut(y, 5, labels=False))


def with_response(values):
    """Return columns `x0`, `x1`, ... and a response `y` that depends on the first eight."""
    rng = np.random.default_rng(1)
    y = values[:, :8] @ rng.normal(size=8) + values[:, 0] * (values[:, 1] > values[:, 1].mean())
    return pd.DataFrame(values).add_prefix("x").assign(y=y + 2 * rng.normal(size=len(values)))


def survey(n, p=12):
    return with_response(np.random.default_rng(0).integers(1, 6, size=(n, p)))


def continuous(n, p=20):
    return with_response(np.random.default_rng(0).normal(size=(n, p)))


def side(names):
    return " + ".join(names)
