"""The model of redundancy analysis."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.cancorr.solution import Sides
from mvformula.analyses.distance.amounts import TableTransform, warn_of_totals
from mvformula.analyses.rda.options import RDAOptions
from mvformula.analyses.rda.printout import RDAPrintout
from mvformula.analyses.rda.responses import learn_transform, transformed_moments
from mvformula.analyses.rda.results import RDAResults
from mvformula.analyses.rda.solution import RDASolution
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.data.columns import factor_of, read_column
from mvformula.data.source import Source
from mvformula.design.reading import Request
from mvformula.design.rows import Rows
from mvformula.errors import DataError, OptionError, listed
from mvformula.framework.model import Model, short_form
from mvformula.inference.capabilities import Quantity
from mvformula.inference.resampling.strata import STRATA, adopt_strata

_ROWS_CHECKED = 200


class RDA(RDAOptions, Model[RDASolution, RDAResults]):
    """Redundancy analysis: the principal axes of the part of a table that some predictors explain.

    Parameters
    ----------
    formula : str
        Numeric responses on the left, as in `"cols('sp_*') ~ management + depth"`. They may outnumber the rows.
    {common}
    partial : str, optional
        Covariates to remove first, as in `"block + year"`; vegan's `Condition()`.
    scale : bool
        Standardise the responses, as those in unlike units need.
    transform : {"hellinger", "total", "wisconsin", "chi", "log1p", "sqrt", "presence"}, optional
        Applied to the responses before all else, and again to those of new rows.
    strata : str or array, optional
        Labels of the blocks within which rows are shuffled.
    n : int
        The number of shuffles in each test.
    seed : int or None
        For the shuffles.

    Returns
    -------
    RDAResults
        From `rda(...)` or `RDA(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.rda("Ca + Mg + K + Na ~ C(Depth) + Contour", mv.datasets.load("soils"), scale=True)
    >>> round(res.rsquared_adj, 2), float(res.tests.loc["model", "pvalue"])
    (0.68, 0.001)
    """

    name = "rda"
    results = RDAResults
    printout = RDAPrintout
    example = "y1 + y2 + y3 ~ x1 + x2"
    traits = ("many_responses",)
    takes_covariance = True

    def covariates(self) -> str | None:
        """Return the variables to remove first."""
        return self.partial

    def reserved(self, source: Source) -> list[str]:
        """Keep the strata out of `.`."""
        name = self.strata if pd.api.types.is_scalar(self.strata) else getattr(self.strata, "name", None)
        column = None if name is None else source.find(str(name))
        return super().reserved(source) + ([column] if column else [])

    def request(self, data: Foreign) -> tuple[Request, Source]:
        """Keep strata that are no column with the table. A Series is matched to it by label."""
        request, source = super().request(data)
        if self.strata is not None and not pd.api.types.is_scalar(self.strata):
            adopt_strata(source, self.strata)
        return request, source

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Name the strata."""
        if self.strata is None:
            return super().stand_ins(rows)
        name = str(self.strata) if pd.api.types.is_scalar(self.strata) else STRATA
        if not (column := rows.source.find(name)):
            cause = "They went with the old rows." if name == STRATA else rows.source.describe_absence(name)
            raise OptionError(f"strata must name a column, or hold a label for each row. {cause}")
        return super().stand_ins(rows) | {"strata": column}

    def check_data(self, rows: Rows) -> None:
        """Refuse categorical responses, and rows that have no stratum. Warn of a column of totals."""
        rows.design.require_numbers(rows.design.formula.left, "The left side of rda")
        rows.refuse_extremes(self.left.keys)
        if rows.in_memory:
            first = rows.sample.take(np.arange(min(len(rows.sample), _ROWS_CHECKED)))
            warn_of_totals(first.matrix(self.left), self.left.names)
        if rows.in_memory and self.strata_codes is not None and (blank := self.strata_codes < 0).any():
            raise DataError(f"Rows {listed(rows.sample.index[blank], 5)} have no stratum. Give them one, or drop them.")

    @cached_property
    def strata_codes(self) -> Ints | None:
        """The stratum of each row in use."""
        if self.strata is None:
            return None
        source = self.rows.source
        cells = source.peek(STRATA) if self.strata == STRATA else source.read(self.strata)
        return np.asarray(factor_of(read_column(self.strata, cells, strict=False)).values[self.rows.places])

    @cached_property
    def _sides(self) -> Sides:
        return Sides(self.design.code(self.design.formula.covariates), self.right, self.left)

    def solve(self, rows: Rows) -> RDASolution:
        """Find the constrained axes."""
        return self._under(self.transform and learn_transform(self.transform, rows.sample, self.left), rows)

    def refit(self, rows: Rows, fitted: RDASolution) -> RDASolution:
        """Keep the fit's transform, which defines the responses that are predicted."""
        return self._under(fitted.transform, rows)

    def resample(self, rows: Rows, fitted: RDASolution) -> Mapping[Quantity, Floats]:
        """Do likewise."""
        return self.refit(rows, fitted).estimates()

    def _under(self, transform: TableTransform | None, rows: Rows) -> RDASolution:
        return RDASolution.of(self._sides, transformed_moments(rows, self._sides, transform), transform, self.scale)


rda = short_form(RDA)
