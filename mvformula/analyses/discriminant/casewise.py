"""The casewise table: each row's groups, posterior and distances."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from mvformula.analyses.discriminant.linear import LDASolution
from mvformula.analyses.discriminant.solution import DiscriminantSolution
from mvformula.arrays import Array, Label
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.inference.accuracy.confusion import most_probable
from mvformula.locale import Wording, say
from mvformula.output.table import Table

_MOST_PRINTED = 25
_MARK, _FUNCTION, _POSTERIOR = ("", "Wrong"), ("", "Function"), ("", "Posterior")
_HEADINGS: dict[Label, Wording] = {
    _MARK: "",
    _FUNCTION: say("discriminant.function"),
    _POSTERIOR: say("discriminant.posterior"),
    "Squared distance": say("discriminant.squared_distance"),
    "p": say("symbols.p"),
    "Row": say("discriminant.row"),
    "Actual": say("validation.actual"),
    "Predicted": say("validation.predicted"),
}


def casewise_table(rule: DiscriminantSolution, rows: Rows) -> Table:
    """Declare the table. Of a long one, only the first misclassified rows are computed for print."""
    is_short = len(rows.sample) <= _MOST_PRINTED

    def first_rows(run: Sample) -> pd.DataFrame:
        found = []
        for part in run.parts(rule.width):
            wrong = np.flatnonzero((most_probable(rule.predict(part)) != rule.outcome.observed(part)) | is_short)
            found.append(_frame(rule, part.take(wrong[: _MOST_PRINTED + 1])))
            if sum(map(len, found)) > _MOST_PRINTED:
                break
        return pd.concat(found)

    shown = pd.concat(rows.sample.each(first_rows))
    notes = [say("discriminant.casewise_key_two_groups" if _FUNCTION in shown else "discriminant.casewise_key")]
    if not is_short:
        which = "first" if len(shown) > _MOST_PRINTED else "all" if len(shown) else "none"
        notes = [*notes[: len(shown)], say(f"discriminant.misses_{which}", most=_MOST_PRINTED)]
    return Table(
        say("discriminant.casewise"),
        shown.head(_MOST_PRINTED),
        {_MARK: "flag", _POSTERIOR: "bounded", "p": "pvalue"},
        notes,
        _HEADINGS,
        whole=partial(_frame, rule, rows.sample) if rows.in_memory else None,
        starred=False,
    )


def _frame(rule: DiscriminantSolution, sample: Sample) -> pd.DataFrame:
    levels, actual = rule.outcome.names, rule.outcome.observed(sample)
    distances, log_odds = rule.distances(sample), rule.predict(sample)
    assigned = most_probable(log_odds)
    columns: dict[Label, Array] = {_MARK: (assigned != actual).astype(int)}
    if isinstance(rule, LDASolution) and len(levels) == 2:
        coef, constant = rule.pairwise(0, 1)
        columns[_FUNCTION] = rule.project(sample, coef) + constant
    columns[_POSTERIOR] = special.softmax(log_odds, axis=1).max(axis=1)
    for heading, values in (("Squared distance", distances), ("p", special.chdtrc(len(rule.kept), distances))):
        columns |= {(heading, level): column for level, column in zip(levels, values.T, strict=True)}
    groups = (pd.Categorical.from_codes(codes, levels) for codes in (actual, assigned))
    names = [sample.index.name or "Row", "Actual", "Predicted"]
    return pd.DataFrame(columns, pd.MultiIndex.from_arrays([sample.index.to_flat_index(), *groups], names=names))
