"""Read what a plot's rows are coloured by, and what they are called."""

import pandas as pd

from mvformula.arrays import Foreign
from mvformula.data.columns import Column, factor_of, read_column
from mvformula.data.source import Source
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import OptionError

_MOST_ROWS_NAMED = 60


def colouring(rows: Rows, color: Foreign, option: str = "color") -> tuple[str, Column] | None:
    """Read any column of the table, or a value for each of its rows, with its name."""
    return None if color is None else _read(rows, color, option)


def row_names(rows: Rows, sample: Sample, labels: Foreign) -> pd.Index | pd.Series | None:
    """Choose what to write beside rows: by default their labels, if those are text and few."""
    if labels is None:
        labels = len(sample) <= _MOST_ROWS_NAMED and sample.index.dtype.kind not in "iuf"
    if isinstance(labels, bool):
        return sample.index.to_flat_index() if labels else None
    return factor_of(_read(rows, labels, "labels")[1]).to_series(sample.rows)


def _read(rows: Rows, given: Foreign, option: str) -> tuple[str, Column]:
    source = Source.of(rows.source)
    if not pd.api.types.is_scalar(given):
        source.adopt(option, given)
        return str(getattr(given, "name", None) or ""), read_column(option, source.peek(option), strict=False)
    if not (name := source.find(str(given))):
        raise OptionError(f"{option} must name a column. {source.describe_absence(str(given))}")
    return name, read_column(name, source.peek(name), strict=False)
