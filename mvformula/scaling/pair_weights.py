"""Read the weights of the pairs in a map."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from mvformula.data.square import read_square, symmetric
from mvformula.errors import OptionError


def read_pair_weights(given: Any, labels: pd.Index) -> np.ndarray:
    """Return a condensed copy. A labelled matrix is matched by label, its diagonal is ignored, and NaN is 0."""
    n = len(labels)
    if np.ndim(given) == 2:
        square = given.matrix if hasattr(given, "condensed") else given
        # Weights such as 1 / d are infinite on the diagonal; anywhere else, that is refused as negative.
        square = pd.DataFrame(square).replace([np.inf, -np.inf], -1)
        table = read_square(square)
        if len(table) == n and not table.index.equals(pd.RangeIndex(n)) and not labels.equals(pd.RangeIndex(n)):
            if not labels.isin(table.index).all():
                raise OptionError("pair_weights must be labelled like the points.")
            table = table.loc[labels, labels]
        given = squareform(symmetric(table, np.nanmax(table.to_numpy(), initial=0)), checks=False)
    weights = np.ravel(given)
    weights = (
        np.nan_to_num(weights.astype(float), posinf=-1, neginf=-1) if weights.dtype.kind in "fiub" else weights[:0]
    )
    if len(weights) != n * (n - 1) // 2 or np.any(weights < 0):
        raise OptionError(f"pair_weights must give a finite weight of 0 or more to each pair of the {n:,} points.")
    return weights
