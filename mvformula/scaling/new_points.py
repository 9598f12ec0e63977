"""Read the distances from new points to those of a map."""

from typing import Any

import numpy as np
import pandas as pd

from mvformula.data.frames import snapshot
from mvformula.errors import DataError, listed


def read_new_distances(new: Any, labels: pd.Index) -> pd.DataFrame:
    """Return a row per new point and a column per point of the map, matched by label where there are labels."""
    if isinstance(new, np.ndarray | list):
        table = pd.DataFrame(np.atleast_2d(new))
        if table.shape[1] != len(labels):
            raise DataError(f"Give a distance to each of the map's {len(labels):,} points; got {table.shape[1]:,}.")
    else:
        table = snapshot(new).rename(columns=lambda name: str(name).strip())
        if absent := [label for label in labels if str(label) not in table.columns]:
            raise DataError(
                f"The new points need a column of distances for each point of the map; {listed(absent)} has none."
            )
        table = table[[str(label) for label in labels]]
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
    if (table.notna() & ~((numbers >= 0) & (numbers < np.inf))).any(axis=None):
        raise DataError("The new distances must be finite numbers of 0 or more, or NaN where unknown.")
    return numbers
