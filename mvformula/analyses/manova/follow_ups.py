"""The tables that follow a MANOVA up. Most come with the reasons for their gaps, which are among their notes too."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.manova.hypotheses import Hypotheses
from mvformula.analyses.manova.means import MarginalMeans
from mvformula.arrays import Foreign
from mvformula.framework.printout import with_headings
from mvformula.inference.multiplicity import Adjust
from mvformula.inference.multiplicity_tables import kind_beside, means_table, pair_tests_table, pairs_table
from mvformula.locale import Message, Wording, first_few, named, say
from mvformula.output.cells import Kind
from mvformula.output.table import Table, table_of_tests

_MOST_NAMED = 8
_ANOVA_COLUMNS: dict[str, tuple[Wording, Kind]] = {
    "ss": (say("manova.ss"), "estimate"),
    "df": (say("output.df"), "df"),
    "ms": (say("manova.ms"), "estimate"),
    "statistic": (say("symbols.f"), "number"),
    "pvalue": (say("symbols.p"), "pvalue"),
    "partial_eta_sq": (say("symbols.partial_eta"), "bounded"),
    "df_num": (say("output.df_num"), "df"),
    "df_denom": (say("output.df_denom"), "df"),
}


def covariates(tested: Hypotheses) -> list[Wording]:
    """Name the numeric predictors."""
    fit, variables = tested.fit, tested.design.formula.variables
    return first_few([variables[key].label for key in fit.predictors.keys if key not in fit.layout.sizes], _MOST_NAMED)


def type_note(tested: Hypotheses) -> Message:
    """State the type of sums of squares."""
    return say("manova.type_note", type="I" * int(tested.typ))


def term_notes(tested: Hypotheses) -> list[Wording]:
    """State the type of sums of squares, and why any term has no test."""
    between, names = (
        tested.fit.layout.between,
        {term: named(tested.design.formula.label(term)) for term in tested.roots},
    )
    notes: list[Wording] = [type_note(tested)]
    if between:
        notes.append(say("manova.untested_between", terms=[names[term] for term in between]))
    if lost := [names[term] for term, root in tested.roots.items() if not len(root) and term not in between]:
        notes.append(say("manova.untested_redundant", terms=lost))
    return notes


def squares_kind(error_squares: Foreign) -> Kind:
    """Choose the kind of sums of squares, by the size of the errors' mean squares."""
    return kind_beside(error_squares, 100**2)


def anova(tested: Hypotheses, response: int) -> Table:
    """Declare one response's analysis of variance."""
    fit = tested.fit
    tests = tested.univariate_tests().iloc[response :: len(fit.y)].droplevel("response")
    ss = np.array([(root[:, response] ** 2).sum() if len(root) else np.nan for root in tested.roots.values()])
    df = np.array([len(root) for root in tested.roots.values()], float)
    terms = tests.assign(ss=ss, df=df, ms=ss / np.maximum(df, 1), partial_eta_sq=tests["value"])
    error = {"ss": (fit.error[:, response] ** 2).sum(), "df": fit.yardstick.df, "ms": fit.error_sd[response] ** 2}
    columns = list(_ANOVA_COLUMNS)[: None if tested.design.weight_scale.is_unequal else -2]
    frame = pd.concat([terms, pd.DataFrame(error, ["Residual"])])[columns].rename_axis("term")
    return Table(
        say("manova.anova_table", response=fit.outcome.names[response]),
        frame,
        {column: kind for column, (_, kind) in _ANOVA_COLUMNS.items()}
        | dict.fromkeys(["ss", "ms"], squares_kind([error["ms"]])),
        term_notes(tested),
        {"term": say("manova.source")} | {column: heading for column, (heading, _) in _ANOVA_COLUMNS.items()},
        {"Residual": say("manova.residual")},
        footer_rows=1,
        variables=[0],
    )


def means(
    tested: Hypotheses, cells: MarginalMeans, level: float, shows_limits: bool = True
) -> tuple[Table, list[Message]]:
    """Declare the marginal means."""
    frame, gaps = cells.means(level)
    notes = [*adjusted(tested), *gaps]
    table = means_table(say("manova.means", term=cells.label), frame, level, notes)
    if not shows_limits:
        shown = frame.loc[:, frame.columns.get_level_values(1).isin(["mean", "std_err"])]
        table = replace(table, frame=shown, notes=notes)
    return table, gaps


def pairwise(
    tested: Hypotheses,
    cells: MarginalMeans,
    response: int | None,
    adjust: Adjust = "holm",
    level: float = 0.95,
    is_named: bool = False,
) -> tuple[Table, list[Message]]:
    """Declare the comparisons. Unless a response `is_named`, `value` is the squared distance, as it is for several."""
    frame, gaps = cells.pairwise(response, adjust, level)
    notes = [*adjusted(tested), *_averaged(tested, cells), *gaps]
    if response is None:
        title, value = say("manova.pairwise", term=cells.label), say("discriminant.squared_distance")
        return pair_tests_table(title, frame, value, adjust, notes), gaps
    title = say("manova.pairwise_of", term=cells.label, response=tested.fit.outcome.names[response])
    frame = frame if is_named else frame.assign(value=frame["cohen_d"] ** 2)
    return pairs_table(title, frame, adjust, level, [say("manova.cohen_d"), *notes]), gaps


def simple_effects(tested: Hypotheses, cells: MarginalMeans, response: int | None) -> tuple[Table, list[Message]]:
    """Declare the tests of a term within each level of others."""
    frame, gaps = cells.simple_effects(response)
    notes = [
        say("manova.whole_error"),
        say("multiplicity.by_none"),
        *adjusted(tested),
        *_averaged(tested, cells),
        *gaps,
    ]
    fields = {"term": cells.label, "by": ":".join(cells.by)}
    if response is None:
        title, value = say("manova.simple_effects", **fields), say("symbols.wilks")
    else:
        title = say("manova.simple_effects_on", response=tested.fit.outcome.names[response], **fields)
        value = say("symbols.partial_eta")
    table = table_of_tests(title, frame, value, notes)
    return with_headings(table, {"statistic": say("symbols.f")} | {name: named(name) for name in cells.by}), gaps


def adjusted(tested: Hypotheses) -> list[Message]:
    """Name the covariates that means are adjusted for."""
    names = covariates(tested)
    return [say("manova.adjusted_means", count=len(names), names=names)] if names else []


def _averaged(tested: Hypotheses, cells: MarginalMeans) -> list[Message]:
    """Name the factors that the differences may depend on, but are averaged over."""
    formula, layout = tested.design.formula, tested.fit.layout
    shown = {key for key in layout.sizes if formula.variables[key].label in cells.cells.names}
    compared = {key for key in shown if formula.variables[key].label not in cells.by}
    others = dict.fromkeys(
        formula.variables[key].label
        for term in tested.factor_terms
        if compared & set(term)
        for key in term
        if key not in shown
    )
    return [say("manova.averaged", names=first_few(list(others)))] if others else []
