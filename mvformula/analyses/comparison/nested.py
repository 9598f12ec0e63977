"""Test the terms that one linear fit adds to another."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, NoReturn, Unpack

import numpy as np
import pandas as pd

from mvformula.analyses.comparison.candidate import Outline, described
from mvformula.analyses.comparison.comparable import by_name, check_comparable, joined_glossary
from mvformula.analyses.comparison.sentences import of_steps, opening
from mvformula.analyses.rda.results import RDAResults
from mvformula.analyses.rda.steps import check_same_responses, step_tests
from mvformula.arrays import Floats, Foreign, Ints, Label
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.design.scatter import moments_of
from mvformula.errors import DataError, NotApplicableError, listed
from mvformula.framework.caveats import rows_left_out
from mvformula.framework.printout import with_headings
from mvformula.framework.weighted import weight_facts, weight_notes, weighted_report
from mvformula.inference.capabilities import Nests, NestsInPart
from mvformula.inference.checks import announce
from mvformula.inference.tests import wilks_tests
from mvformula.locale import Wording, say
from mvformula.locale.names import Glossary
from mvformula.numerics.degrees import Degrees
from mvformula.numerics.effects import added_effect
from mvformula.numerics.moments import Moments
from mvformula.numerics.qr import orthogonalise
from mvformula.output.printed import prose
from mvformula.output.summary import Fact, Summary, SummaryOptions
from mvformula.output.table import Table, table_of_tests


class _InPrint(NamedTuple):
    facts: list[Fact]
    table: Table
    glossary: Glossary
    sentences: list[Wording]


class NestedTests(pd.DataFrame):
    """A test table of nested fits, which can also be printed for a paper."""

    _metadata = ["obstacle", "in_print"]  # noqa: RUF012
    obstacle: Wording = ""
    """Why some steps have no test."""
    in_print: _InPrint

    @property
    def plot(self) -> NoReturn:
        """Refuse, where pandas would draw an empty chart."""
        raise NotApplicableError("A table of tests has no plot. Use summary(), or plot one of the fits.")

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the table in print. The options are those of `Results.summary`."""
        facts, table, glossary, _ = self.in_print
        table = replace(table, frame=pd.DataFrame(self))
        return Summary("", facts, {"anova": table}, glossary=glossary, **options)

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the tests in APA-style sentences. The parameters are those of `Results.report`."""
        return prose(self.in_print.sentences, self.in_print.glossary, labels, lang)


def anova(*fits: Foreign) -> NestedTests:
    """Test what each fit adds to the one before it.

    With numeric responses, every step is tested against the error of the largest fit, as in R. With classes, each
    step has the error of its own larger fit, as an F to enter does. Fits of `rda` get its pseudo-F, by permutation.

    Parameters
    ----------
    *fits : Results, or one list or mapping of them
        Nested `lda`, `cancorr`, `manova`, `quant1`, `quant2` or `rda` fits of the same rows, smallest first. A mapping
        gives their names.

    Returns
    -------
    DataFrame
        A test table with a row for each fit after the first: the partial Wilks' lambda, with Rao's F. Its
        `summary()` prints it in any format, and its `report()` puts it in sentences.

    Examples
    --------
    >>> import mvformula as mv
    >>> small = mv.lda("species ~ petal_length", mv.datasets.load("iris"))
    >>> mv.anova(small, small.update(". ~ . + sepal_width"))["statistic"].round(2).tolist()
    [43.04]
    """
    found, titles = by_name(fits)
    if others := [name for name, fit in found.items() if not isinstance(getattr(fit, "solution", None), Nests)]:
        raise NotApplicableError(
            f"anova tests lda, cancorr, manova, quant1, quant2 and rda; for {listed(others)}, use compare."
        )
    sides = {name: fit.solution.sides() for name, fit in found.items()}
    check_comparable({name: (fit.rows, None) for name, fit in found.items()})
    if len({responses.is_categorical for _, responses in sides.values()}) > 1:
        raise DataError("The fits have different responses: classes in one, and numbers in another.")
    rows, codings = [fit.rows for fit in found.values()], [predictors for predictors, _ in sides.values()]
    index: dict[str, Wording] = {
        f"{big} vs {small}": say("compare.step", big=titles[big], small=titles[small]) for small, big in pairwise(found)
    }
    by_shuffles = any(isinstance(fit, RDAResults) for fit in found.values())
    table, obstacle = (_by_shuffles if by_shuffles else _by_wilks)(found, rows, codings, list(index))
    tests = announce(table.frame, obstacle)
    facts = [(titles[name], described(fit.printout.title, fit.formula, {})) for name, fit in found.items()]
    glossary, design = joined_glossary(each.design.glossary for each in rows), rows[-1].design
    nested = NestedTests(tests)
    nested.attrs, nested.obstacle = tests.attrs, obstacle
    introduced = opening("nested", {name: Outline.of(fit) for name, fit in found.items()}, titles)
    steps = list(of_steps(tests, titles, by_shuffles))
    sentences = [introduced, *rows_left_out(design), *weighted_report(design, steps, by_shuffles=by_shuffles)]
    table = replace(table, row_titles=index).noted(*weight_notes(design, tests, by_shuffles))
    nested.in_print = _InPrint([*facts, *weight_facts(design)], table, glossary, sentences)
    return nested


def _by_wilks(
    fits: Mapping[str, Foreign], rows: list[Rows], codings: list[Coding], names: list[str]
) -> tuple[Table, Wording]:
    """Return the tests of the steps, and why some have none."""
    largest, reasons = [*fits.values()][-1].solution, []
    responses = largest.sides()[1]
    moments, (*columns, y) = _joint_moments([*rows, rows[-1]], [*codings, responses])
    y = np.intersect1d(orthogonalise(moments, columns[-1], y).kept, y)
    _check_nested(moments, map(_Fit, fits, codings, columns))
    steps = [added_effect(moments, base, added, y) for base, added in pairwise(columns)]
    if not responses.is_categorical:
        # Classes are fixed and their predictors random, so there a later predictor's effect is part of the error.
        steps = [replace(step, error_inverse=steps[-1].error_inverse, yardstick=steps[-1].yardstick) for step in steps]
    log_wilks = np.array([step.log_wilks for step in steps])
    degrees = Degrees.stack([step.yardstick.degrees(step.directions, moments.root[:, y]) for step in steps])
    if isinstance(largest, NestsInPart):
        reasons = [largest.step_obstacle(*pair, rows[-1].design.formula) for pair in pairwise(codings)]
        log_wilks[list(map(bool, reasons))] = np.nan
    obstacle = say("compare.obstacles", reasons=filter(None, dict.fromkeys(reasons))) if any(reasons) else ""
    tests, notes = wilks_tests(names, log_wilks, degrees), [obstacle] if obstacle else []
    table = table_of_tests(say("compare.anova"), tests, say("symbols.partial_lambda"), notes)
    return with_headings(table, {None: say("compare.comparison")}), obstacle


def _by_shuffles(
    fits: Mapping[str, Foreign], rows: list[Rows], codings: list[Coding], names: list[str]
) -> tuple[Table, Wording]:
    if others := [name for name, fit in fits.items() if not isinstance(fit, RDAResults)]:
        raise NotApplicableError(f"An rda is tested only against another rda, and {listed(others)} is none.")
    check_same_responses(fits)
    moments, columns = _joint_moments(rows, codings)
    _check_nested(moments, map(_Fit, fits, codings, columns))
    return step_tests(list(fits.values()), names), ""


class _Fit(NamedTuple):
    """A fit's predictors, and their places in the joint moments."""

    name: str
    coding: Coding
    columns: Ints


def _check_nested(moments: Moments, fits: Iterable[_Fit]) -> None:
    for small, big in pairwise(fits):
        base, added = small.columns, big.columns
        adds = np.isin(orthogonalise(moments, base, added).kept, added).any()
        if len(outside := np.intersect1d(orthogonalise(moments, added, base).kept, base)):
            advice = "For fits that are not nested, use compare(folds=10)" if adds else "Give the smaller fit first"
            lacking = listed(small.coding.labels(outside - base[0]))
            raise DataError(f"The fits are not nested: '{big.name}' lacks {lacking} of '{small.name}'. {advice}.")
        if not adds:
            raise DataError(f"'{big.name}' adds nothing to '{small.name}': their predictors span the same space.")


def _joint_moments(fits: list[Rows], codings: list[Coding]) -> tuple[Moments, list[Ints]]:
    """Gather the fits' columns side by side. Nesting is judged on these, so `x` is nested in `poly(x, 2)`."""
    last, width = fits[-1], sum(map(len, codings))
    places: list[Ints] = np.split(np.arange(width), np.cumsum([len(coding) for coding in codings[:-1]]))
    if last.design.matrix:
        variables = {key: each for rows in fits for key, each in rows.design.formula.variables.items()}
        types = {key: each for rows in fits for key, each in rows.design.columns.items()}
        joint = last.design.with_formula(replace(last.design.formula, variables=variables), types)
        return last.under(joint).moments(sum(codings, Coding())), places

    def block(part: slice) -> Floats:
        return np.hstack([fit.sample.take(part).matrix(own) for fit, own in zip(fits, codings, strict=True)])

    moments = moments_of(block, last.sample.weighting, width)
    noises = [
        np.asarray(fit.design.with_noise(moments.select(own), coding).noise)
        for fit, own, coding in zip(fits, places, codings, strict=True)
    ]
    return replace(moments, noise=np.concatenate(noises)), places
