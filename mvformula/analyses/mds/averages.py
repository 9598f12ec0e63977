"""Average positions on a map: those of a factor's levels, and those of the columns of a table of amounts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.distance.amounts import transform_title
from mvformula.analyses.distance.metrics import Measure
from mvformula.analyses.distance.options import DistanceOptions
from mvformula.analyses.distance.origin import DistanceOrigin
from mvformula.analyses.mds.beside import Beside, cells_of
from mvformula.analyses.mds.headings import dimension_headings
from mvformula.errors import DataError, FormulaError, OptionError, listed, quote
from mvformula.locale import Wording, named, say
from mvformula.locale.fields import first_few
from mvformula.numerics.roundoff import is_dust
from mvformula.output.printed import PrintedFrame
from mvformula.output.table import Table


def centroids(beside: Beside, term: str) -> PrintedFrame:
    """Average the points of each level."""
    if not isinstance(term, str):
        raise OptionError("term must name a column, as in centroids('group', data).")
    read = beside.read(quote(term) if beside.source.find(term) else term, as_factors=True)
    if len(terms := read.design.formula.right) > 1:
        raise FormulaError(f"Name one factor, or the combinations of several as in 'a:b'; got '{term}'.")
    codes, levels = cells_of(read, terms[0])
    if not len(levels):
        raise DataError(f"'{term}' is missing for every point.")
    frame = pd.DataFrame(beside.centres(codes), levels, beside.points.columns)
    notes = [say("mds.centroids_note")]
    notes += [say("mds.centroids_gaps", count=gaps)] if (gaps := int(np.sum(codes < 0))) else []
    headings = dimension_headings(frame.columns) | {name: named(name) for name in levels.names}
    table = Table(say("mds.centroids"), frame, "estimate", notes, headings)
    return PrintedFrame.of(table, read.design.glossary, name="centroids")


def measure_of(beside: Beside, origin: DistanceOrigin) -> Measure:
    """Read a table as the map read its own, if it has the map's variables; else take all its columns as they are."""
    if (asked := origin.measurement) and origin.design:
        formula, source = origin.design.formula, beside.source
        if all(source.find(name) for variable in formula.variables.values() for name in variable.inputs):
            options = DistanceOptions(**vars(replace(asked, standardize=False)))
            return Measure(beside.read(formula.write(formula.right)), beside.roster, options)
    read = beside.read(".")
    read.design.require_numbers(read.design.formula.right, "A weighted average")
    # This metric counts ordered categories from absence, as amounts.
    return Measure(read, beside.roster, DistanceOptions(".", metric="braycurtis"))


def variable_scores(beside: Beside, measure: Measure) -> PrintedFrame:
    """Average the points, with each column's values as their weights. A gap counts for nothing."""
    ruler, design = measure.ruler, measure.rows.design
    design.require_numbers([(key,) for key in ruler.nominal], "A weighted average")
    amounts = np.nan_to_num(ruler.transformed(ruler.values(measure.rows.sample)))
    amounts, names = np.where(is_dust(amounts), 0, amounts), pd.Index(ruler.names)
    if len(negative := np.flatnonzero((amounts < 0).any(axis=0))):
        raise DataError(
            f"A weighted average needs amounts or counts, but {listed(names[negative])} has negative values. For "
            "such variables, use fit_variables()."
        )
    amounts *= beside.weighting.values[:, None]
    totals = amounts.sum(axis=0)
    scores = amounts.T @ beside.points.to_numpy() / np.where(totals > 0, totals, np.nan)[:, None]
    notes: list[Wording] = [say("mds.scores_note")]
    if ruler.transform:
        notes.append(say("distance.transformed", transform=transform_title(ruler.transform.name)))
    if not totals.all():
        notes.append(say("mds.scores_empty", names=first_few(list(names[totals == 0]))))
    frame = pd.DataFrame(scores, names, beside.points.columns)
    headings = dimension_headings(frame.columns) | {None: say("symbols.variable")}
    table = Table(say("mds.scores"), frame, "estimate", notes, headings, variables=(0,))
    return PrintedFrame.of(table, design.glossary | beside.own.design.glossary, name="variable_scores")
