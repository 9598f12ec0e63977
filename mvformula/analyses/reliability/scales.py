"""The scales that a table of loadings suggests: each dimension's salient items, and their reliability."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, Unpack, get_args

import numpy as np
import pandas as pd

from mvformula.analyses.reliability.model import Reliability
from mvformula.analyses.reliability.printout import ReliabilityPrintout, coefficient_table, item_table
from mvformula.analyses.reliability.results import ReliabilityResults
from mvformula.arrays import Floats, Foreign, Ints, Label
from mvformula.design.sample import Sample
from mvformula.errors import DataError, OptionError, check_choice, check_number, listed
from mvformula.formula.terms import Formula
from mvformula.framework import answers
from mvformula.framework.caveats import rows_left_out
from mvformula.framework.estimation import MomentOptions
from mvformula.framework.estimation_notes import estimation_facts, estimation_sentences
from mvformula.framework.results import Results
from mvformula.framework.single import refuse_products
from mvformula.framework.weighted import weighted_report
from mvformula.locale import Wording, first_few, marked, say
from mvformula.numerics.moments import Moments
from mvformula.output.printed import prose
from mvformula.output.summary import Printable, Summary, SummaryOptions
from mvformula.output.table import Table

CrossLoadings: TypeAlias = Literal["largest", "keep", "drop"]

_MOST_NAMED = 20


@dataclass(frozen=True, repr=False, eq=False)
class Scales(Printable):
    """A scale for each dimension that has two salient items or more. `scales["F1"]` is its `ReliabilityResults`.

    Attributes
    ----------
    unassigned : list of str
        The items that are in no scale.
    cross_loading : list of str
        The items that are salient on several dimensions.
    skipped : list of str
        The dimensions that have too few items for a scale.
    """

    _fit: Results[MomentOptions, Foreign]
    _scales: Mapping[str, ReliabilityResults]
    _loadings: pd.DataFrame
    _moments: Moments
    _rule: Sequence[Wording]
    unassigned: list[str]
    cross_loading: list[str]
    skipped: list[str]

    def __getitem__(self, name: str) -> ReliabilityResults:
        if name in self.skipped:
            raise OptionError(f"'{name}' has fewer than two salient items, and so no scale. Lower threshold.")
        check_choice("The scale", name, self._scales)
        return self._scales[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scales)

    def __len__(self) -> int:
        return len(self._scales)

    @property
    def _printouts(self) -> dict[str, ReliabilityPrintout]:
        return {name: ReliabilityPrintout(scale) for name, scale in self._scales.items()}

    @property
    def table(self) -> pd.DataFrame:
        """A row per scale, with the columns of its `glance`."""
        rows = [printout.measures() for printout in self._printouts.values()]
        return pd.DataFrame(rows, pd.Index(list(self), name="scale"))

    @property
    def items(self) -> pd.DataFrame:
        """By scale and item: the `loading` in the fit, whether it is `reversed`, and the scale's own `items`."""
        parts = {}
        for name, scale in self._scales.items():
            loadings = self._loadings[name].loc[scale.solution.coding.names].to_frame("loading")
            parts[name] = loadings.assign(reversed=scale.solution.keying.is_reversed).join(scale.items)
        return pd.concat(parts, names=["scale", "item"])

    @property
    def scores(self) -> pd.DataFrame:
        """The scale scores of the fitted rows."""
        return self.transform()

    def transform(self, new: Foreign = None) -> pd.DataFrame:
        """Compute each row's mean item on every scale, as `ReliabilityResults.transform` does on one."""
        fits = [scale.solution for scale in self._scales.values()]

        def scores(sample: Sample) -> Floats:
            return np.hstack([fit.scores(sample) for fit in fits])

        keys = dict.fromkeys(key for fit in fits for key in fit.keys)
        return self._fit.rows.replay(new, keys).frame_of(scores, list(self))

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the tables `"coefficients"` and `"items"`. The options are those of `Results.summary`."""
        fit = self._fit
        estimated = estimation_facts(fit.design, self._moments, fit.options.cor)
        facts = [*fit.model.facts(), *answers.scale_facts(fit.design), *estimated]
        tables = {"coefficients": self._coefficients, "items": self._items}
        return Summary(say("reliability.scales_title"), facts, tables, glossary=fit.design.glossary, **options)

    def _coefficients(self) -> Table:
        printouts = self._printouts.values()
        # Scales with the same definitions say them once.
        shared = {marked(note): note for printout in printouts for note in printout.definitions()}
        notes = [*self._choices(), *shared.values(), *self._cautions()]
        table = coefficient_table(self.table, notes, list(self._scales.values()))
        return replace(table, headings={**table.headings, "scale": say("reliability.scale")})

    def _items(self) -> Table:
        items = self.items
        # A mark goes with an item's name, so one that is reversed in only some of its scales needs the column.
        marks = items["reversed"].groupby("item").agg(["all", "any"])
        if marks["all"].equals(marks["any"]):
            table = item_table(items.drop(columns="reversed"), marks.index[marks["all"]].tolist())
        else:
            table = item_table(items, []).with_kinds(reversed="flag")
        own = {
            "scale": say("reliability.scale"),
            "item": say("reliability.item"),
            "loading": say("reliability.loading"),
        }
        return replace(table, headings={**table.headings, **own, "reversed": say("reliability.reversed")})

    def _choices(self) -> Iterator[Wording]:
        """Say how the items were assigned, reversed or left out."""
        yield from self._rule
        if names := list(dict.fromkeys(name for scale in self._scales.values() for name in scale.reversed)):
            yield say("reliability.turned", names=first_few(names, _MOST_NAMED))
        if self.unassigned:
            yield say("reliability.unassigned", names=first_few(self.unassigned, _MOST_NAMED))
        if self.skipped:
            yield say("reliability.skipped", names=first_few(self.skipped))

    def _cautions(self) -> Iterator[Wording]:
        for name, printout in self._printouts.items():
            if cautions := printout.cautions():
                yield say("reliability.of_scale", scale=name, sentences=cautions)

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the scales in APA-style sentences. The options are those of `Results.report`."""
        fit, printouts = self._fit, self._printouts
        found = [*self._choices(), *estimation_sentences(self._moments), *next(iter(printouts.values())).basis()]
        for name, printout in printouts.items():
            size = len(printout.results.solution.coding)
            found.append(say("reliability.scale_found", scale=name, items=size, result=printout.result()))
        opening = say("reliability.scales_opening", count=len(self), n=fit.nobs)
        sentences = [opening, *rows_left_out(fit.design), *weighted_report(fit.design, found), *self._cautions()]
        return prose(sentences, fit.design.glossary, labels, lang)


def scales_of(
    fit: Results[MomentOptions, Foreign],
    loadings: pd.DataFrame,
    moments: Moments,
    threshold: float,
    cross_loadings: CrossLoadings,
    limits: Sequence[float] | None,
) -> Scales:
    """Make scales of a fit's items, from their loadings and the moments that it analysed. No row is needed."""
    check_number("threshold", threshold, 0, 1)
    check_choice("cross_loadings", cross_loadings, get_args(CrossLoadings))
    refuse_products(fit.design, "reliability")
    answers.refuse_unordered(fit.design, "reliability")
    sizes = loadings.abs().fillna(0).to_numpy().round(12)
    is_salient = (sizes >= threshold) & (sizes > 0)
    is_crossed = np.asarray(is_salient.sum(axis=1) > 1)
    if cross_loadings != "keep":
        is_largest = np.arange(sizes.shape[1]) == sizes.argmax(axis=1)[:, None]
        is_salient &= is_largest if cross_loadings == "largest" else ~is_crossed[:, None]
    is_scale = is_salient.sum(axis=0) > 1
    if not is_scale.any():
        raise DataError(
            f"None of {listed(loadings)} has two items of its own with a loading of {threshold:g} or more in size. "
            "Lower threshold, or keep fewer dimensions."
        )
    scales = {
        name: _scale(fit, moments, loadings[name], np.flatnonzero(is_salient[:, place]), limits)
        for place, name in enumerate(loadings.columns)
        if is_scale[place]
    }
    crossed, rule = loadings.index[is_crossed].tolist(), [say("reliability.salient", threshold=threshold)]
    rule += [say(f"reliability.crossed_{cross_loadings}", names=first_few(crossed, _MOST_NAMED))] * bool(crossed)
    unassigned = loadings.index[np.flatnonzero(~is_salient[:, is_scale].any(axis=1))].tolist()
    return Scales(fit, scales, loadings, moments, rule, unassigned, crossed, loadings.columns[~is_scale].tolist())


def _scale(
    fit: Results[MomentOptions, Foreign],
    moments: Moments,
    loadings: pd.Series,
    places: Ints,
    limits: Sequence[float] | None,
) -> ReliabilityResults:
    """Narrow a fit's rows and moments to some items, and reverse those whose loading is negative."""
    whole, own = fit.design.formula, loadings.iloc[places]
    by_label = {whole.label(term): term for term in whole.right}
    terms = [by_label[name] for name in own.index]
    formula = Formula([], terms, [], {key: whole.variables[key] for (key,) in terms})
    shared = {name: value for name, value in fit.options.as_dict().items() if name in Reliability.defaults()}
    options = {"formula": f"~ {formula.write(terms)}", "reverse": tuple(own.index[own < 0]), "limits": limits}
    model = Reliability.assembled(fit.rows.under(fit.design.with_formula(formula)), shared | options)
    model.check()
    if (how := moments.estimation) and how.ordinal is not None:
        filled = None if how.filled is None else how.filled[np.ix_(places, places)]
        how = replace(how, ordinal=how.ordinal[places], filled=filled)
    return model.present(model.solution_of(replace(moments.select(places), estimation=how)))
