"""The correspondence analysis model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.analyses.ca.printout import CAPrintout
from mvformula.analyses.ca.reading import check_labels, read_cells
from mvformula.analyses.ca.results import CAOptions, CAResults
from mvformula.analyses.ca.solution import CASolution, axes_of
from mvformula.analyses.ca.table import OPTIONS, Cells, CrossTable, divided, places_of
from mvformula.analyses.ca.totals import refuse_totals
from mvformula.analyses.quantification.items import warn_of_measure
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.data.source import Source
from mvformula.design.design import Design
from mvformula.design.reading import Roles, RowCounts
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import FormulaError, NotApplicableError, OptionError, TooLargeError
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework.given import GivenModel
from mvformula.framework.model import short_form
from mvformula.inference.capabilities import Quantity
from mvformula.locale import say
from mvformula.memory import check_fits
from mvformula.output.summary import Fact

_MOST_WORK = 1e10
"""Rows times columns times the fewer of them: a few seconds."""
_FEWER_LEVELS = "Merge rare levels, or leave out a variable that is an ID or a measure (see pd.cut)."


@dataclass(frozen=True, kw_only=True)
class TableRows(Rows):
    """A cross table as it was `given`, and as it is fitted. Its sample has a row for each cell."""

    given: Cells
    table: CrossTable


class CA(CAOptions, GivenModel[CASolution, CAResults]):
    """Correspondence analysis: a map of the rows and the columns of a cross table.

    Parameters
    ----------
    formula : str or table
        Two variables, as in `"brand ~ image"`, of which the left one gives the rows. Or the cross table itself, without
        totals: a frame that has its labels in the index or in its first columns, or an array.
    {common}
    supplementary_rows, supplementary_cols : label or list, optional
        Rows and columns to place on the map without their entering the fit.
    check_totals : bool
        Refuse rows and columns that look like totals or bases. Pass `False` if a true category is taken for one.

    Returns
    -------
    CAResults
        From `ca(...)` or `CA(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> mv.ca([[30, 10, 5], [10, 25, 10], [5, 10, 20]]).eigenvalues.round(3).tolist()
    [0.252, 0.085]
    """

    name = "ca"
    results = CAResults
    printout = CAPrintout
    example = "brand ~ image"
    given_kind = "a cross table"

    def roles(self, formula: Formula) -> Roles:
        """Read both variables as categories, and refuse any more."""
        if (len(formula.left), len(formula.right), len(formula.variables)) != (1, 1, 2) or len(formula.right[0]) > 1:
            raise FormulaError(
                f"ca crosses two variables, as in '{self.example}'; got '{self.formula}'. For more, see quant3. For "
                "columns of ticks by brand, pass the table of their sums: ca(data.groupby('brand')[ticks].sum())."
            )
        return Roles(factors=formula.variables)

    def read_given(self, data: Foreign) -> TableRows:
        """Read the cross table."""
        if data is not None or self.weights is not None:
            raise OptionError(
                f"data and weights go with a formula, as in ca('{self.example}', data); this is a cross table already."
            )
        given = self.formula if isinstance(self.formula, Cells) else read_cells(self.formula)
        supplementary = self._supplementary(given)
        filled = given.checked(supplementary)
        if self.check_totals:
            refuse_totals(filled, supplementary)
        check_labels(filled)
        table = divided(filled, supplementary)
        check_fits(4 * min(table.fitted) ** 2, f"A table of {table.fitted[0]:,} by {table.fitted[1]:,}", _FEWER_LEVELS)
        size = filled.values.size
        design = Design(Formula([], [], [], {}), {}, RowCounts(size, size, size, table.total), frozenset(), None, {})
        sample = Sample({}, pd.RangeIndex(size), slice(0, size), filled.values.ravel(order="F"))
        return TableRows(design, _source=Source(None), _sample=sample, given=given, table=table)

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Leave lists in place of other collections of labels."""
        named = {name: getattr(self, name) for name in OPTIONS}
        lists = {
            name: list(own) for name, own in named.items() if pd.api.types.is_list_like(own) and type(own) is not tuple
        }
        return super().stand_ins(rows) | lists

    def check_data(self, rows: Rows) -> None:
        """Refuse variables with too many levels, and a list of cells that has totals among them."""
        if isinstance(rows, TableRows):
            return
        formula = self.design.formula
        self.design.refuse_ids(formula.left + formula.right)
        for key in self._keys:
            warn_of_measure(self.design, key)
        height, width = (len(self.design.levels(key)) for key in self._keys)
        size = f"The {height:,} by {width:,} table of '{self.formula}'"
        if height * width * min(height, width) > _MOST_WORK:
            raise TooLargeError(f"{size} is too large to fit quickly, or to map. {_FEWER_LEVELS}")
        check_fits(6 * height * width, size, _FEWER_LEVELS)
        if self.check_totals and self.design.weights is not None and self.design.counts.used <= height * width:
            given = self._cross(rows.sample)
            refuse_totals(given, self._supplementary(given), unlabelled=False)

    def facts(self) -> list[Fact]:
        """State what was analysed."""
        return super().facts() if self.formula else [(say("fit.data"), say("ca.from_table"))]

    def given_again(self, data: Foreign) -> dict[str, Foreign]:
        """Return the same cross table, unless `data` is another."""
        if data is not None:
            return {"formula": data}
        if not isinstance(self.rows, TableRows):
            raise NotApplicableError("This needs the table as it was given, with all its rows. Use update(data=table).")
        return {"formula": self.rows.given}

    def solve(self, rows: Rows) -> CASolution:
        """Find the principal axes."""
        table = self._table_of(rows)
        if rows.design.weight_scale.is_unequal:
            powers = self._powers(rows.sample, table)
        else:
            powers = table.margins[0][None], table.margins[1][None]
        return CASolution(table, *axes_of(table), powers, self._keys[1:])

    def resample(self, rows: Rows, fitted: CASolution) -> Mapping[Quantity, Floats]:
        """Refit without what only the test needs."""
        table = self._table_of(rows)
        return CASolution(table, *axes_of(table), fitted.powers, fitted.keys).estimates()

    @property
    def _keys(self) -> list[str]:
        return keys_of(self.design.formula.left + self.design.formula.right)

    def _supplementary(self, given: Cells) -> list[Ints]:
        return [places_of(getattr(self, name), own, name) for name, own in zip(OPTIONS, given.labels, strict=True)]

    def _table_of(self, rows: Rows) -> CrossTable:
        if not isinstance(rows, TableRows):
            given = self._cross(rows.sample)
        elif rows is self.rows:
            return rows.table
        else:
            drawn = np.asarray(rows.sample.table_weights)
            given = rows.given._replace(values=drawn.reshape(rows.given.values.shape, order="F"))
        return divided(given, self._supplementary(given))

    def _cross(self, sample: Sample) -> Cells:
        down, across = self._keys
        rows, columns = (self.design.levels(key).rename(self.design.formula.label((key,))) for key in self._keys)
        width, size = len(columns), len(rows) * len(columns)

        def tally(run: Sample) -> tuple[Ints, Floats]:
            sums = np.bincount(run.values(down).astype(np.intp) * width + run.values(across), run.given_weights)
            # A partition sends back only the cells that it has.
            return np.flatnonzero(sums), sums[sums > 0].astype(float)

        places, sums = map(np.concatenate, zip(*sample.each(tally, 2), strict=True))
        return Cells(rows, columns, np.bincount(places, sums, size).astype(float).reshape(-1, width))

    def _powers(self, sample: Sample, table: CrossTable) -> tuple[Floats, Floats]:
        """Sum five powers of the sampling weights, over the fitted cells of each fitted row and column."""
        keys, sizes = self._keys, table.fitted
        places = [table.active_labels(side).get_indexer(self.design.levels(keys[side])) for side in (0, 1)]

        def tally(run: Sample) -> Floats:
            rows, columns = (places[side][run.values(keys[side])] for side in (0, 1))
            # Whatever is not fitted goes to a first bin.
            bins = np.array([rows + 1, columns + 1 + sizes[0]]) * ((rows >= 0) & (columns >= 0))
            return np.array(
                [sum(np.bincount(own, each, 1 + sum(sizes)) for own in bins) for each in run.weighting.powers(5)]
            )

        sums = np.sum(sample.each(tally, 2), axis=0)
        return sums[:, 1 : 1 + sizes[0]], sums[:, 1 + sizes[0] :]


ca = short_form(CA)
