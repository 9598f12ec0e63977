"""The casewise table: each row's groups, posterior and distances."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from mvformula.common.confusion import most_probable
from mvformula.design.sample import Sample
from mvformula.output.cells import Kind
from mvformula.output.table import Table

if TYPE_CHECKING:
    from mvformula.discriminant.results import ClassifierResults

_MOST_PRINTED = 25
_MARK = ("", "Wrong")


def casewise_table(results: ClassifierResults) -> Table:
    """Declare the table. Of a long one, only the first misclassified rows are computed for print."""
    sample = results.model.design.sample
    notes = ["* misclassified. Posterior: of the predicted group. p: the chi-square tail of the distance."]
    is_short = len(sample) <= _MOST_PRINTED

    def first_rows(run: Sample) -> pd.DataFrame:
        found = []
        for part in run.parts(results._width):
            wrong = np.flatnonzero((results._assign(part) != part.values(results._groups.key)) | is_short)
            found.append(_rows(results, part.take(wrong[: _MOST_PRINTED + 1])))
            if sum(map(len, found)) > _MOST_PRINTED:
                break
        return pd.concat(found)

    shown, in_memory = pd.concat(sample.each(first_rows)), results.model.design.in_memory
    if not is_short:
        which = f"the first {_MOST_PRINTED}" if len(shown) > _MOST_PRINTED else "only the"
        notes = [*notes, f"Shown: {which} misclassified rows."] if len(shown) else ["No row is misclassified."]
        notes[-1] += " tables['casewise'] has every row." if in_memory else " augment() has every row."
    if len(shown) and ("", "Function") in shown:
        notes[0] += " Function: the two-group function."
    kinds: dict[Any, Kind] = {_MARK: "flag", "p": "pvalue"}
    shown = shown.head(_MOST_PRINTED)
    return Table(
        "Casewise results",
        shown,
        kinds,
        notes,
        {_MARK: ""},
        whole=(lambda: _rows(results, sample)) if in_memory else None,
        starred=False,
    )


def _rows(results: ClassifierResults, sample: Sample) -> pd.DataFrame:
    rule, levels, actual = results._rule, results._groups.levels, sample.values(results._groups.key)
    distances, log_odds = rule.distances(sample), results._log_odds(sample)
    assigned = most_probable(log_odds)
    columns: dict[tuple[str, Any], np.ndarray] = {_MARK: (assigned != actual).astype(int)}
    if (function := results._two_group_function(sample)) is not None:
        columns["", "Function"] = function
    columns["", "Posterior"] = special.softmax(log_odds, axis=1).max(axis=1)
    for heading, values in (("Squared distance", distances), ("p", special.chdtrc(len(rule.kept), distances))):
        columns |= {(heading, level): column for level, column in zip(levels, values.T, strict=True)}
    labels = [sample.index.to_flat_index(), *(pd.Categorical.from_codes(codes, levels) for codes in (actual, assigned))]
    index = pd.MultiIndex.from_arrays(labels, names=[sample.index.name or "Row", "Actual", "Predicted"])
    return pd.DataFrame(columns, index)
