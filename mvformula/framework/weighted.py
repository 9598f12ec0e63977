"""What every summary and report says of the weights, and of what they did to the tests."""

from collections.abc import Callable, Mapping
from typing import cast

import numpy as np
import pandas as pd

from mvformula.data.source import WEIGHTS
from mvformula.design.design import Design
from mvformula.inference.checks import Check
from mvformula.locale import Message, Wording, say
from mvformula.output.summary import Fact
from mvformula.output.table import Table

_HEAVY = 3


def weight_facts(design: Design) -> list[Fact]:
    """State the weights, if there are any."""
    if design.weights is None:
        return []
    column = "" if design.weights == WEIGHTS else "_in"
    cautions = [(say("fit.caution"), check.note) for check in weight_checks(design)]
    return [(say("fit.weights"), say(f"fit.{design.weight_scale.kind}{column}", **_sizes(design))), *cautions]


def weight_checks(design: Design) -> list[Check]:
    """Flag a row that holds most of the squared weights, under which no correction holds its level."""
    n, weight_scale = design.counts.weight, design.weight_scale
    if weight_scale.largest <= _HEAVY or weight_scale.largest**2 <= n * weight_scale.design_effect / 2:
        return []
    return [
        Check(
            "largest_weight",
            weight_scale.largest,
            flagged=True,
            note=say("fit.dominant", share=weight_scale.largest / n),
        )
    ]


def weighted_heading(design: Design, heading: Wording) -> Wording:
    """Mark a column that is weighted, where it could be taken for one of respondents."""
    return say("fit.weighted", heading=heading) if design.weight_scale.is_unequal else heading


def weight_notes(design: Design, frame: pd.DataFrame, by_shuffles: bool = False) -> list[Wording]:
    """If a frame has p-values, say how they were corrected, and why any is blank."""
    if not design.weight_scale.is_unequal or "pvalue" not in frame.columns or frame.empty:
        return []
    if by_shuffles:
        return [say("fit.shuffled")]
    tests = frame.reindex(columns=["value", "df_num", "pvalue"])
    blank = (tests["value"].notna() & (tests["df_num"] > 0) & tests["pvalue"].isna()).any()
    return [say("fit.corrected"), *[say("fit.blank_tests")] * bool(blank)]


def weighted_table(design: Design, build: Callable[[], Table], by_shuffles: bool = False) -> Table:
    """Build a table, with those notes."""
    table = build()
    return table.noted(*weight_notes(design, table.frame, by_shuffles))


def weighted_report(
    design: Design, sentences: list[Wording], of_subjects: bool = False, by_shuffles: bool = False
) -> list[Wording]:
    """Put the weights before a report's results, and drop any sentence on a `test` that they leave blank."""
    if design.weights is None:
        return sentences
    unit = "_subjects" * of_subjects
    stated: list[Wording] = [say(f"fit.{design.weight_scale.kind}_reported{unit}", **_sizes(design))]
    if not design.weight_scale.is_unequal:
        return [*stated, *sentences]
    pvalues = list(map(_pvalue, sentences))
    stated += [say("fit.shuffled" if by_shuffles else "fit.tests_corrected")] * any(
        each is not None for each in pvalues
    )
    kept = [sentence for sentence, each in zip(sentences, pvalues, strict=True) if each is None or not np.isnan(each)]
    return [*stated, *[say("fit.untested")] * (len(kept) < len(sentences)), *kept]


def _pvalue(sentence: Wording) -> float | None:
    test = sentence.fields.get("test") if isinstance(sentence, Message) else None
    return None if test is None else float(cast(Mapping[str, float], test)["pvalue"])


def _sizes(design: Design) -> dict[str, object]:
    n, effect = design.counts.weight, design.weight_scale.design_effect
    return {"column": design.weights, "rows": design.counts.used, "n": n, "effective": n / effect, "effect": effect}
