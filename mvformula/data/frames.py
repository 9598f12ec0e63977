"""Bring any kind of table to a pandas frame that the caller's later edits cannot reach."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mvformula.errors import DataError

# From pandas 3 on, writing to a frame copies it first, so a shallow copy is a snapshot.
_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
# That misses writes to an array behind the frame, so tables that are cheap to copy are copied.
_MOST_COPIED_CELLS = 500_000


def is_dask(data: Any) -> bool:
    """Say whether the table is a Dask frame, without importing Dask."""
    return hasattr(type(data), "npartitions") and hasattr(type(data), "map_partitions")


def snapshot(data: Any) -> pd.DataFrame:
    """Return the table as a pandas frame of our own."""
    if data is None:
        return pd.DataFrame()
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=not _COPY_ON_WRITE or data.size <= _MOST_COPIED_CELLS)
    if isinstance(data, pd.Series):
        return data.to_frame().T.infer_objects()
    if is_dask(data):
        raise DataError("This needs the table in memory, and a Dask frame is never collected unasked. Use .compute().")
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pd.DataFrame(data, copy=True)
    return _from_other_library(data)


def _from_mapping(data: Mapping[Any, Any]) -> pd.DataFrame:
    single_row = all(map(pd.api.types.is_scalar, data.values()))
    try:
        return pd.DataFrame([data] if single_row else dict(data), copy=True)
    except (ValueError, TypeError) as error:
        shapes = ", ".join(f"'{name}' {np.shape(values)}" for name, values in list(data.items())[:8])
        raise DataError(f"The mapping must hold columns of one length; their shapes are {shapes}.") from error


def _from_other_library(data: Any) -> pd.DataFrame:
    import narwhals as nw

    table = nw.from_native(data, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise DataError("The table is lazy, and is not loaded unasked. Pass data.collect().")
    if not isinstance(table, nw.DataFrame):
        raise DataError(
            f"data must be a pandas or polars frame, an Arrow table or a mapping of columns; got "
            f"{type(data).__name__}. Read a file with pandas first; wrap an array in pd.DataFrame(array, columns=...)."
        )
    if not table.implementation.is_polars():
        return snapshot(table.to_pandas())
    # polars' own conversion needs pyarrow, and copies the numbers.
    columns = {}
    for name, dtype in table.schema.items():
        values = table[name].to_numpy()
        is_enum = isinstance(dtype, nw.Enum)
        columns[name] = pd.Categorical(values, list(data.schema[name].categories), True) if is_enum else values
    return pd.DataFrame(columns, copy=len(table) * len(columns) <= _MOST_COPIED_CELLS)
