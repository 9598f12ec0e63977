"""Small public data sets, with their credits."""

import tomllib
from importlib.resources import files

import pandas as pd

from mvformula.errors import check_choice

__all__ = ["catalog", "load"]


def _entries() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__name__) / "catalog.toml").read_text(encoding="utf-8"))


def catalog() -> pd.DataFrame:
    """List the data sets.

    Returns
    -------
    DataFrame
        The `description` and `credit` of each, by name.
    """
    return pd.DataFrame.from_dict(_entries(), orient="index")[["description", "credit"]]


def load(name: str) -> pd.DataFrame:
    """Load a data set.

    Parameters
    ----------
    name : str
        One of the names in `catalog()`.

    Returns
    -------
    DataFrame
        A fresh copy, with `description` and `credit` in its `attrs`.
    """
    entries = _entries()
    check_choice("name", name, entries)
    with (files(__name__) / f"{name}.csv").open("rb") as file:
        frame = pd.read_csv(file, index_col=entries[name].pop("index", None))
    frame.attrs.update(entries[name])
    return frame
