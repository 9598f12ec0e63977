"""A trial with unequal groups, wide and long."""

import numpy as np
import pandas as pd


def trial():
    rng = np.random.default_rng(11)
    n = 31
    group = np.array(["ctl", "low", "top"])[np.digitize(np.arange(n), [7, 17])]
    y = (
        rng.normal(size=(n, 8)).cumsum(axis=1)
        + 2 * rng.normal(size=(n, 1))
        + np.outer(group == "top", np.arange(8) / 3)
    )
    frame = pd.DataFrame((y + 20).round(2), columns=[f"y{k}" for k in range(1, 9)])
    return frame.assign(group=group, sex=np.where(np.arange(n) % 3 == 0, "f", "m"), age=rng.integers(20, 60, n))


def visits(labels=("pre", "post", "fup")):
    """Return the first occasions of `trial` as long data."""
    wide = trial().rename(columns={f"y{k}": label for k, label in enumerate(labels, 1)})
    wide["id"] = [f"s{k:02}" for k in range(len(wide))]
    return wide.melt(["id", "group", "sex", "age"], list(labels), "time", "y")
