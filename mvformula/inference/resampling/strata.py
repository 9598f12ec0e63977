"""Read the strata that confine a test's shuffles."""

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign, Ints
from mvformula.data.labels import PointLabels, read_labels
from mvformula.data.source import Source
from mvformula.errors import DataError, OptionError, listed

STRATA = "(strata)"
"""The name under which the strata are read, since their column may be a term too."""


def adopt_strata(source: Source, strata: Foreign) -> None:
    """Keep a column's name, a Series by label or a list by position with the table, and keep its column out of `.`."""
    name = strata if pd.api.types.is_scalar(strata) else getattr(strata, "name", None)
    if column := None if name is None else source.find(str(name)):
        source.withheld = {*source.withheld, column}
    if pd.api.types.is_scalar(strata):
        if not column and strata == STRATA:
            raise OptionError("The fit's strata were an array, which went with its rows. Pass strata= too.")
        if not column:
            raise OptionError(f"strata must name a column. {source.describe_absence(str(strata))}")
        strata = source.read(column)
    elif isinstance(strata, pd.Series) and source.has_row_labels and strata.index.is_unique:
        if len(lacking := source.frame.index.difference(strata.index, sort=False)):
            raise DataError(
                f"strata is matched by row label, and lacks {listed(lacking, 5)}. To match it by position, pass "
                ".to_numpy()."
            )
        strata = strata.reindex(source.frame.index)
    if source.partitions is None and (not source.has_row_shape(strata) or np.ndim(strata) != 1):
        raise OptionError(f"strata must name one column, or hold a label for each of the {len(source.frame):,} rows.")
    source.adopt(STRATA, strata)


def strata_codes(strata: Foreign, labels: PointLabels | pd.Index, data: Foreign = None) -> Ints | None:
    """Number each point's stratum, from the name of a column of `data`, a Series by label, or a list by position."""
    if strata is None:
        return None
    roster = labels if isinstance(labels, PointLabels) else PointLabels(labels)
    if isinstance(strata, str):
        table = pd.DataFrame() if data is None else roster.rows_of(data, "data")
        if strata not in table:
            raise OptionError(f"There is no column '{strata}' for strata. Pass the strata themselves, as a Series.")
        table = table[[strata]]
    else:
        if isinstance(strata, pd.Index | pd.api.extensions.ExtensionArray | range) or _is_foreign_series(strata):
            strata = np.array(list(strata), dtype=object)
        table = roster.rows_of(strata, "strata")
    codes = np.column_stack([read_labels(cells)[0] for _, cells in table.items()])
    if (blank := (codes < 0).any(axis=1)).any():
        raise DataError(
            f"There is no stratum for {listed(roster.labels[np.flatnonzero(blank)])}. Give each one, or leave it out."
        )
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()


def _is_foreign_series(given: Foreign) -> bool:
    """Say whether this is a column of another library, such as polars, which has no index."""
    return not isinstance(given, pd.Series | np.ndarray) and len(getattr(given, "shape", ())) == 1
