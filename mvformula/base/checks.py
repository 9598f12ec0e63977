"""The rows of `diagnostics()`, and tests that do not apply."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mvformula.caller import warn


class Check(NamedTuple):
    """One row of the diagnostics."""

    check: str
    value: float = np.nan
    statistic: float = np.nan
    df_num: float = np.nan
    df_denom: float = np.nan
    pvalue: float = np.nan
    flagged: bool = False
    note: str = ""


def check_from_test(name: str, test: pd.Series, warning: str, level: float = 0.05) -> Check:
    """Make a check of one row of a test table; `warning` is its note when the test rejects."""
    flagged = bool(test["pvalue"] < level)
    return Check(name, **test.to_dict(), flagged=flagged, note=warning if flagged else "")


def announce(result: Any, obstacle: str) -> Any:
    """Return a copy of a frame or series. If an obstacle left it empty, say why in a warning and in its `attrs`."""
    result = result.copy()
    if obstacle:
        result.attrs["note"] = obstacle
        warn(obstacle)
    return result
