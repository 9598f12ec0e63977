from importlib.resources import files

import pytest

import mvformula as mv
from tests.support import refused

CATALOG = mv.datasets.catalog()


def test_catalog_lists_exactly_the_files():
    shipped = {path.name.removesuffix(".csv") for path in files(mv.datasets).iterdir() if path.name.endswith(".csv")}
    assert set(CATALOG.index) == shipped


@pytest.mark.parametrize("name", CATALOG.index)
def test_loads_with_its_credit(name):
    frame = mv.datasets.load(name)
    assert not frame.empty
    assert frame.index.is_unique
    assert not frame.columns.str.startswith("Unnamed").any()
    assert frame.attrs == CATALOG.loc[name].to_dict()
    assert all(frame.attrs.values())


def test_each_load_is_a_fresh_copy():
    iris = mv.datasets.load("iris")
    iris.iloc[0, 0] = -1
    assert mv.datasets.load("iris").iloc[0].tolist() == [5.1, 3.5, 1.4, 0.2, "setosa"]


def test_named_rows_become_the_index():
    assert mv.datasets.load("savings").index[0] == "Australia"


def test_unknown_name_lists_the_known_ones():
    with refused("irises", "'iris'", error=mv.OptionError):
        mv.datasets.load("irises")
