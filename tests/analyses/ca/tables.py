"""The tables that these tests share."""

import pandas as pd


def smoking():
    """Return the staff groups by their smoking, from Greenacre's Theory and Applications of Correspondence Analysis."""
    cells = [[4, 2, 3, 2], [4, 3, 7, 4], [25, 10, 12, 4], [18, 24, 33, 13], [10, 6, 7, 2]]
    return pd.DataFrame(
        cells, pd.Index(["SM", "JM", "SE", "JE", "SC"], name="staff"), ["none", "light", "medium", "heavy"]
    )


def cells_of(table):
    """List a table's cells, with their `count`."""
    return table.rename_axis(index="staff", columns="habit").stack().rename("count").reset_index()


def cases_of(table):
    cells = cells_of(table)
    return cells.loc[cells.index.repeat(cells["count"]), ["staff", "habit"]].reset_index(drop=True)
