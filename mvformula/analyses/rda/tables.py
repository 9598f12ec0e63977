"""The tables of permutation tests, with the notes that explain their gaps."""

from collections.abc import Sequence

import pandas as pd

from mvformula.analyses.rda.permutation import MOST_CASES, ShuffledTests
from mvformula.framework.printout import with_headings
from mvformula.inference.resampling.wording import tally_notes, tally_phrase
from mvformula.locale import Wording, say
from mvformula.output.table import Table, table_of_tests

_STUBS = {
    "model": say("symbols.test"),
    "terms": say("symbols.term"),
    "axes": say("rda.axis"),
    "steps": say("compare.comparison"),
}


def obstacles(found: ShuffledTests) -> list[Wording]:
    """Say why there are no p-values, if there are none."""
    if found.obstacle == "large":
        return [say("rda.too_large", limit=MOST_CASES)]
    return [say(f"rda.untested_{found.obstacle}")] if found.obstacle else []


def tests_table(kind: str, tests: pd.DataFrame, found: ShuffledTests, notes: Sequence[Wording] = ()) -> Table:
    """Declare the tests of the `"model"`, the `"terms"`, the `"axes"` or the `"steps"` between fits."""
    notes = [*notes, *obstacles(found)]
    if found.tally:
        notes += [say("rda.shuffled", tally=tally_phrase(found.tally)), *tally_notes(found.tally)]
    if found.are_fixed.any():
        notes.append(say("rda.fixed_note"))
    if not tests["df_num"].all():
        notes.append(say("rda.redundant_note"))
    titles = {"model": say("rda.model")} if kind == "model" else {}
    variables = [0] * (kind == "terms")
    table = table_of_tests(say(f"rda.tests_{kind}"), tests, say("symbols.rsquared"), notes, titles, variables)
    headings = {None: _STUBS[kind], "statistic": say("rda.pseudo_f"), "variance": say("rda.variance")}
    return with_headings(table.with_kinds(variance="estimate"), headings)
