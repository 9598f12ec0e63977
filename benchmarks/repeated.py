"""Repeated measures beside pingouin, which takes long data. Both end with the F tests and the epsilon."""

import numpy as np
import pandas as pd

import mvformula as mv
from benchmarks.peers import HEADER, gap
from benchmarks.timing import seconds, timed

__all__ = ["HEADER", "rows"]

SUBJECTS, OCCASIONS = 5_000, ["t1", "t2", "t3", "t4"]


def rows(only):
    if only not in "`repeated`":
        return
    import pingouin

    values = np.random.default_rng(0).normal(size=(SUBJECTS, len(OCCASIONS))).cumsum(axis=1)
    wide = pd.DataFrame(values, columns=OCCASIONS).assign(id=range(SUBJECTS), group=np.resize(list("abc"), SUBJECTS))
    long = wide.melt(["id", "group"], OCCASIONS, "time", "y")
    took, peer = timed(lambda: pingouin.mixed_anova(long, dv="y", within="time", subject="id", between="group"))
    calls = {
        "wide": lambda: mv.repeated("cols('t?') ~ group", wide).anova_table(),
        "long": lambda: mv.repeated("y ~ group", long, subject="id").anova_table(),
    }
    for form, call in calls.items():
        ours, found = timed(call)
        times = seconds(ours), seconds(took), f"{took / ours:.1f}"
        job = f"`repeated`, {SUBJECTS:,} subjects x {len(OCCASIONS)}, {form}"
        yield job, "pingouin, `mixed_anova`", *times, "10", gap(found["statistic"], peer["F"])
