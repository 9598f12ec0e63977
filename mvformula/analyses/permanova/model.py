"""The PERMANOVA model."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import patsy

from mvformula.analyses.canonical.extension import extended
from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.model import Measuring
from mvformula.analyses.manova.hypotheses import Hypotheses
from mvformula.analyses.manova.layout import Layout
from mvformula.analyses.manova.least_squares import LinearFit
from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.analyses.permanova.inputs import (
    SiteRows,
    adopt_table,
    left_name,
    named_distance,
    points_of_rows,
    refuse_distances_as_columns,
)
from mvformula.analyses.permanova.options import PERMANOVAOptions
from mvformula.analyses.permanova.printout import PERMANOVAPrintout
from mvformula.analyses.permanova.problem import Problem
from mvformula.analyses.permanova.results import PERMANOVAResults
from mvformula.analyses.permanova.solution import PERMANOVASolution
from mvformula.arrays import Foreign
from mvformula.data.labels import PointLabels
from mvformula.data.source import WEIGHTS, Source
from mvformula.design.coding import Coding
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, FormulaError, NotApplicableError, OptionError, listed, quote, too_few_rows
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework.model import short_form
from mvformula.inference.resampling.strata import STRATA, adopt_strata
from mvformula.numerics.qr import orthogonalise

_MEASURING = ("metric", "standardize", "p", "transform")


class PERMANOVA(PERMANOVAOptions, Measuring[PERMANOVASolution, PERMANOVAResults]):
    """Permutational analysis of variance of distances, as vegan's `adonis2`.

    Parameters
    ----------
    formula : str
        As in `"d ~ a * b + x"`, where `d` is a Distance among your variables, whose points are matched to the rows by
        label. Or put columns on the left, as in `"cols('sp_*') ~ a"`, or a table among your variables, matched alike.
    {common}
    typ : {2, 1, 3}
        The type of sums of squares, as in `manova`. Type 1 is `adonis2`'s `by="terms"`.
    strata : str or array, optional
        Blocks, within which alone the rows are shuffled.
    n : int
        The number of permutations. Where there are no more distinct ones, all are used.
    metric, standardize, p, transform : optional
        As for `distance`, with columns on the left.
    id : str, optional
        The column that names the rows; by default that of the Distance, or else the index.
    seed : int or None

    Returns
    -------
    PERMANOVAResults
        From `permanova(...)` or `PERMANOVA(...).fit()`. Unequal sampling weights are refused.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.permanova(". ~ species", mv.datasets.load("iris"), metric="braycurtis")
    >>> res.tests.loc["species", ["value", "pvalue"]].round(3).tolist()
    [0.879, 0.001]
    """

    name = "permanova"
    results = PERMANOVAResults
    printout = PERMANOVAPrintout
    example = "d ~ a + x"
    has_left = True

    def roles(self, formula: Formula) -> Roles:
        """Read the left side as `distance` does, and the right as `manova` does."""
        left = keys_of(formula.left)
        optional = left if self.metric == "gower" else ()
        return Roles(keys_of(formula.covariates), optional, truths_are_levels=True, scored=left)

    def covariates(self) -> str | None:
        """Read the strata with the formula, so that a gap in them costs a row."""
        return None if self.strata is None else quote(STRATA)

    def read(self, data: Foreign) -> SiteRows:
        """Read the rows, with the distances that the left side names or the columns that yield them."""
        if isinstance(self.formula, Distance):
            raise FormulaError("Name the distances in a formula, as in permanova('d ~ group', data).")
        source, name = Source.of(data), left_name(self.formula)
        given = None if source.covariance or source.partitions is not None else named_distance(name, source)
        if given is not None:
            self._adopt_points(name, given, source)
        elif isinstance(table := source.outside(name), pd.DataFrame) and source.find(name) not in source.names:
            adopt_table(name, table, None if self.id is None else self._id_column(source), source)
        if self.strata is not None:
            adopt_strata(source, self.strata)
        used, (request, source) = source.used, self.request(source)
        source.used |= used
        refuse_distances_as_columns(source, request.formula)
        if given is None:
            rows = Rows.read(request, source)
            formula = replace(rows.design.formula, left=[], right=rows.design.formula.left)
            return SiteRows(**vars(rows), given=self.measure(rows.under(rows.design.with_formula(formula))))
        if self.weights is None and given.measure and (own := given.measure.rows).design.weights:
            source.adopt(WEIGHTS, pd.Series(own.sample.weights).reindex(source.peek(name)).to_numpy())
            request = replace(request, weights=WEIGHTS, weight_type=own.design.weight_scale.kind)
        return SiteRows(**vars(Rows.read(request, source)), given=given)

    def _adopt_points(self, name: str, given: Distance, source: Source) -> None:
        if foreign := [option for option in _MEASURING if getattr(self, option) != self.defaults()[option]]:
            raise OptionError(f"{listed(foreign)} goes with columns on the left, and '{name}' is distances already.")
        roster = given.roster if self.id is None else PointLabels(given.roster.labels, self._id_column(source))
        source.adopt(name, points_of_rows(name, roster, source))
        source.withheld = {*source.withheld, *filter(None, [source.find(str(roster.column or roster.labels.name))])}

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Leave a name in place of an array of strata."""
        return super().stand_ins(rows) | ({} if pd.api.types.is_scalar(self.strata) else {"strata": STRATA})

    def check_data(self, rows: Rows) -> None:
        """Refuse weights that are no numbers of cases."""
        if rows.design.weight_scale.is_unequal or not rows.sample.weighting.are_whole:
            raise NotApplicableError(
                "permanova takes whole frequencies, but no unequal sampling weights or fractions: sites that weigh "
                "differently are not exchangeable, so shuffling them gives no valid test. Leave weights out, or use "
                "rda, which takes them: it has the pseudo-F of Euclidean distances, also after transform='hellinger'."
            )

    @cached_property
    def right(self) -> Coding:
        """The columns of the right side."""
        return self.design.code(self.design.formula.right, patsy.Sum if self.typ == 3 else None)

    def solve(self, rows: Rows) -> PERMANOVASolution:
        """Find what each term tests, as `manova` does, and shuffle."""
        moments = rows.moments(self.right)
        fit = LinearFit(self.right, Coding(), moments, orthogonalise(moments, np.arange(len(self.right))).kept)
        if moments.cases - 1 - len(fit.x) < 1:
            raise too_few_rows(moments.cases, "leaves no residual degrees of freedom. Use fewer terms or levels.")
        if not len(fit.x):
            raise DataError(
                f"The right side has nothing that varies: {listed(self.right.set_aside(fit.x))} is constant."
            )
        right = extended(fit, MANOVASolution, layout=Layout.of(rows, fit))
        return Problem(self, SiteRows.of(rows), Hypotheses(rows.design, right, self.typ)).solve()


permanova = short_form(PERMANOVA)
