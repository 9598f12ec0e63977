"""What an analysis says of a fit: the one class between its numbers and the page."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign, Label
from mvformula.design.design import Design
from mvformula.framework.caveats import rows_left_out, shared_caveats
from mvformula.framework.weighted import weight_facts
from mvformula.inference.checks import Check
from mvformula.locale import Wording, first_few, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

R = TypeVar("R", covariant=True)

Tables = dict[str, Callable[[], Table]]
"""Tables by name, each to be built when it is asked for."""

_LONGEST_FORMULA, _MOST_GAPS_NAMED, _MOST_SET_ASIDE = 400, 4, 30


class Compared(NamedTuple):
    """The estimates that `compare` sets beside those of other fits of the same `quantity`.

    Attributes
    ----------
    heading : Message
        Their name in print, which `compare` joins to each column's label, or with a `guide` to its number.
    by_group : bool
        Whether the columns are levels, where otherwise they are responses.
    guide : DataFrame or None
        The loadings by which to match the dimensions: by `"congruence"`, by `"rank"`, or by a `"procrustes"` fit.
    """

    quantity: str
    heading: Wording
    values: pd.DataFrame
    guide: pd.DataFrame | None = None
    matching: Literal["congruence", "rank", "procrustes"] = "congruence"
    by_group: bool = False


class Printout(ABC, Generic[R]):
    """Declares a fit's facts, tables, sentences, checks and plots, by messages and kinds of number.

    Whatever is made of rows is left out where `results.rows.are_present` is false.
    """

    title: Wording
    headline: str
    """The table to show when the Results is a cell's last line."""
    plots: Sequence[Callable[..., Axes]]
    """Functions of the Results and an Axes or None, each named after its kind of plot. See `usual_plot`."""
    of_subjects = False
    """Whether a weight belongs to a subject, who may have several rows of the user's table."""
    by_shuffles = False
    """Whether its p-values come from shuffles, which allow for sampling weights in their own way."""

    def __init__(self, results: R) -> None:
        self.results = results

    def usual_plot(self, options: Mapping[str, Foreign]) -> str:
        """Name the kind of plot to draw when only some options are given."""
        return self.plots[0].__name__

    @abstractmethod
    def facts(self) -> Iterable[Fact]:
        """State each analytic choice, for the head of the summary."""

    @abstractmethod
    def tables(self) -> Tables:
        """Declare the tables of the summary."""

    @abstractmethod
    def sentences(self) -> Iterable[Wording]:
        """Say the sentences of `report`."""

    @abstractmethod
    def measures(self) -> Mapping[str, float]:
        """Return the fit measures of `glance`."""

    def left_out(self, design: Design) -> Iterable[Wording]:
        """Report the rows that were not analysed."""
        return rows_left_out(design)

    def checks(self) -> Iterable[Check]:
        """Make the rows of `diagnostics`."""
        return ()

    def screen(self) -> Iterable[Check]:
        """Make those checks of the rows that bear on the report. A fit saves the numbers of the flagged ones."""
        return ()

    def caveats(self, flagged: pd.DataFrame) -> Iterable[Wording]:
        """Close the report with the assumptions that fail. `flagged` is a test table of what `screen` flagged."""
        return shared_caveats(flagged)

    def dimension_titles(self) -> Mapping[Label, Wording]:
        """Word the names of the dimensions, unless they are abbreviations that every language uses."""
        return {}

    def compared(self) -> Compared | None:
        """Return the estimates that `compare` prints, if they are not `params` as they stand."""
        return None


def data_facts(formula: str, design: Design) -> list[Fact]:
    """State the formula, the rows used and the weights."""
    counts = design.counts
    facts: list[Fact] = [(say("fit.formula"), formula[:_LONGEST_FORMULA] + " ..." * (len(formula) > _LONGEST_FORMULA))]
    if matrix := design.matrix:
        kind = say(f"fit.matrix_{matrix.kind}")
        kind = say("fit.repaired", matrix=kind, change=matrix.repair) if matrix.repair else kind
        return [*facts, (say("fit.data"), say("fit.from_matrix", matrix=kind, n=counts.weight))]
    dropped = counts.length - counts.complete
    rows = say("fit.used", used=counts.used, dropped=dropped)
    if gaps := sorted(counts.gaps.items(), key=lambda pair: -pair[1]):
        where = [say("fit.gap", name=name, rows=count) for name, count in gaps[:_MOST_GAPS_NAMED]]
        where += [say("fields.ellipsis")] * (len(gaps) > _MOST_GAPS_NAMED)
        rows = say("fit.used_with_gaps", used=counts.used, dropped=dropped, gaps=where)
    if weightless := counts.complete - counts.used:
        rows = say("fit.weightless", rows=rows, weightless=weightless)
    return [*facts, (say("fit.rows"), rows), *weight_facts(design)]


def set_aside_fact(names: Sequence[str]) -> list[Fact]:
    """State which redundant columns were set aside, if any."""
    return [(say("fit.set_aside"), say("fit.redundant", names=first_few(names, _MOST_SET_ASIDE)))] if names else []


def set_aside_sentence(names: Sequence[str]) -> list[Wording]:
    """Report the same."""
    return [say("fit.set_aside_reported", count=len(names), names=first_few(names))] if names else []


def numbered_triangle(title: Wording, whole: pd.DataFrame, kind: Kind, notes: Sequence[Wording] = ()) -> Table:
    """Declare the lower triangle of a matrix. Numbers head the columns, where long labels would not fit."""
    numbers = {name: number for number, name in enumerate(whole.index, 1)}
    headings: dict[str | None, Wording] = {name: str(number) for name, number in numbers.items()}
    titles = {name: say("corr.numbered", number=number, name=name) for name, number in numbers.items()}
    lower = whole.where(np.tri(len(whole), dtype=bool))
    return Table(title, lower, kind, notes, headings | {None: say("symbols.variable")}, titles, lambda: whole)


def with_headings(table: Table, headings: Mapping[Foreign, Wording | None]) -> Table:
    """Word more of a table's columns and index levels. The key None is an index that has no name."""
    return replace(table, headings={**table.headings, **headings})
