"""Describe any variables by cluster."""

import numpy as np
import pandas as pd

from mvformula.analyses.describe.model import describe
from mvformula.analyses.describe.results import DescribeResults
from mvformula.analyses.distance.given import PointRows
from mvformula.arrays import Foreign, Ints
from mvformula.errors import FormulaError
from mvformula.formula.terms import keys_of


def profile(rows: PointRows, labels: Ints, formula: str | None, data: Foreign, median: Foreign) -> DescribeResults:
    """Join the clusters and their weights to the fitted table or to another, and describe it."""
    roster, fitted = rows.given.roster, rows.measure.rows if rows.measure else rows
    own = fitted.design.formula
    if data is not None:
        table = roster.rows_of(data, "data")
    elif own.right:
        table = fitted.source.table().iloc[fitted.sample.rows]
    else:
        raise FormulaError("These clusters came from distances alone. Pass a formula and the table to describe.")
    if formula is None:
        formula = "~ ." if data is not None else f"~ {own.write([(key,) for key in keys_of(own.right)])}"
    table, name = table.copy(deep=False), "cluster"
    if roster.column in table.columns:
        table = table.set_index(roster.column)
    # A table from `augment` has the clusters already.
    while name in table.columns and not np.array_equal(pd.to_numeric(table[name], errors="coerce"), labels):
        name += "_"
    table[name], options = labels, {}
    if weights := rows.design.weights:
        table[weights] = rows.sample.weights
        options = {"weights": weights, "weight_type": rows.design.weight_scale.kind}
    made_from = list(dict.fromkeys(column for key in keys_of(own.right) for column in own.variables[key].inputs))
    source = fitted.table_for_refit(table)
    described = describe(formula, source, name, median=median, made_from=made_from, **options)  # type: ignore[arg-type]
    return described.with_labels(dict(rows.design.labels.items()))
