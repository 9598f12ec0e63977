"""The model of `mantel`."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.given import rows_of_points
from mvformula.analyses.distance.model import DistanceModel
from mvformula.analyses.mantel import inputs
from mvformula.analyses.mantel.inputs import MantelRows
from mvformula.analyses.mantel.options import BY_SIDE, MantelOptions
from mvformula.analyses.mantel.printout import MantelPrintout
from mvformula.analyses.mantel.results import MantelResults
from mvformula.analyses.mantel.solution import MantelSolution, solve
from mvformula.arrays import Foreign
from mvformula.caller import uses_caller
from mvformula.data.labels import PointLabels
from mvformula.data.source import Source
from mvformula.design.reading import Request, Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, FormulaError, OptionError, listed
from mvformula.formula.terms import Formula
from mvformula.framework.given import GivenModel
from mvformula.framework.model import short_form
from mvformula.framework.weighted import weight_facts
from mvformula.inference.resampling.strata import strata_codes
from mvformula.output.summary import Fact


class Mantel(MantelOptions, GivenModel[MantelSolution, MantelResults]):
    """Test whether points that are far apart by one set of distances are far apart by another: `mantel(d1, d2)`.

    Parameters
    ----------
    formula : Distance, DataFrame, array or str
        `d1`, in any form that `as_distance` reads, and then `data` is `d2`. They are matched by label. Or a formula
        such as `"a + b ~ x + y"`, whose sides give the two sets of distances between the rows of `data`.
    {common}
    method : {"pearson", "spearman"}
    control : Distance, DataFrame or array, optional
        Distances to hold constant, for the partial test.
    n : int
        The number of shuffles. If there are no more distinct ones, all are used.
    seed : int or None
        Fixed by default, so that a rerun gives the same p-value.
    strata : Series, array or str, optional
        Shuffle the points only within these groups. A name is that of a column of the table behind the distances.
    metric, standardize, transform
        With a formula, as for `distance`: one value for both sides, or a pair for the left and the right.

    Returns
    -------
    MantelResults

    Examples
    --------
    >>> import mvformula as mv
    >>> iris = mv.datasets.load("iris")
    >>> sepals, petals = mv.distance("~ cols('sepal*')", iris), mv.distance("~ cols('petal*')", iris)
    >>> res = mv.mantel(sepals, petals)
    >>> round(res.r, 3), res.pvalue
    (0.733, 0.001)
    """

    name, results, printout = "mantel", MantelResults, MantelPrintout
    example, given_kind, takes_dask = "a + b ~ x + y", "distances", False

    @classmethod
    @uses_caller
    def from_formula(cls, formula: Foreign = None, data: Foreign = None, *args: Foreign, **options: Foreign) -> Self:
        """Build the model. The first two arguments also go by the names `d1` and `d2`."""
        return super().from_formula(options.pop("d1", formula), options.pop("d2", data), *args, **options)

    def roles(self, formula: Formula) -> Roles:
        """Score ordered categories, as `distance` does."""
        return Roles(scores_ordered=True)

    def reserved(self, source: Source) -> list[str]:
        """Keep the strata out of `.`."""
        name = self.strata if isinstance(self.strata, str) else getattr(self.strata, "name", None)
        column = None if name is None else source.find(str(name))
        return super().reserved(source) + ([column] if column else [])

    def request(self, data: Foreign) -> tuple[Request, Source]:
        """Refuse a formula that names distances, whose rows would be taken for measurements."""
        request, source = super().request(data)
        names = {name for variable in request.formula.variables.values() for name in variable.inputs}
        if found := sorted(name for name in names - source.names.keys() if isinstance(source.outside(name), Distance)):
            raise FormulaError(f"{listed(found)} is distances already, and needs no formula: mantel(d1, d2).")
        return request, source

    def read(self, data: Foreign) -> MantelRows:
        """Read the distances, or measure them on each side of the formula."""
        rows = super().read(data)
        if isinstance(rows, MantelRows):
            return rows
        inputs.check_points(rows)
        given = self._with_control(self._measured(rows, 0), self._measured(rows, 1))
        return self._joined(rows, given, *inputs.in_one_order(given))

    def _measured(self, rows: Rows, side: int) -> Distance:
        formula = rows.design.formula
        formula = replace(formula, left=[], right=(formula.left, formula.right)[side])
        model = DistanceModel.assembled(rows.under(replace(rows.design, formula=formula)), {"formula": ""})
        return model.with_options(**self.of_side(side)).fit()

    def read_given(self, data: Foreign) -> MantelRows:
        """Match the distances, with the weights that they bring unless others are given."""
        if data is None:
            raise OptionError("mantel compares two sets of distances: mantel(d1, d2).")
        if foreign := [name for name in BY_SIDE if getattr(self, name) != self.defaults()[name]]:
            raise OptionError(f"{listed(foreign)} goes with a formula, and these are distances already.")
        given = self._with_control(self.formula, data)
        distances, roster = inputs.in_one_order(given)
        weights = self._column(self.weights, given, roster), self.weight_type
        if self.weights is None:
            weights = inputs.carried_weights(given, roster)
        return self._joined(rows_of_points(roster, *weights), given, distances, roster)

    def _with_control(self, first: Foreign, second: Foreign) -> list[Distance]:
        return inputs.read_distances([first, second, *([] if self.control is None else [self.control])])

    @staticmethod
    def _column(name: Foreign, given: list[Distance], roster: PointLabels) -> Foreign:
        """Find a named column in a table that the distances were measured on. What is no name is returned as it is."""
        if not isinstance(name, str):
            return name
        for each in given:
            if each.measure and (column := (rows := each.measure.rows).source.find(name)):
                cells = pd.Series(rows.source.read(column)).to_numpy()[rows.sample.rows]
                return cells[roster.locate(each.roster.entries, name)]
        raise OptionError(f"No table behind the distances has a column '{name}'. Pass its values, as a Series.")

    def _joined(self, rows: Rows, given: list[Distance], distances: list[Distance], roster: PointLabels) -> MantelRows:
        holed = [name for name, each in zip(inputs.NAMES, given, strict=False) if each.origin.n_missing]
        if holed and self.missing == "raise":
            raise DataError(
                f"Some distances of {listed(holed)} are missing. To leave those pairs out, use missing='drop'."
            )
        inputs.check_points(rows, bool(holed))
        inputs.check_pairs(distances, roster.labels)
        strata = self._column(self.strata, given, roster)
        if (
            isinstance(self.strata, list | tuple | np.ndarray)
            and len(roster.labels) < len(strata) == rows.design.counts.length
        ):
            strata = np.asarray(strata, dtype=object)[rows.sample.rows]  # Less the rows that were dropped.
        strata = strata_codes(strata, roster)
        return MantelRows(**vars(rows), given=given, distances=distances, strata=strata, roster=roster)

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Note only that there are a control and strata, but for the name of a formula's column."""
        strata = self.strata if isinstance(self.strata, str) and isinstance(self.formula, str) else True
        return super().stand_ins(rows) | {
            "control": None if self.control is None else True,
            "strata": None if self.strata is None else strata,
        }

    def given_again(self, data: Foreign) -> dict[str, Foreign]:
        """Return the same distances and weights; `data` takes the place of `d2`."""
        rows = MantelRows.of(self.rows)
        first, second = rows.given[:2]
        again = {"formula": first, "data": second if data is None else data}
        if self.design.weights:
            again |= {"weights": rows.sample.weights, "weight_type": self.design.weight_scale.kind}
        return again

    def changed(self, formula: str | None = None, **options: Foreign) -> Self:
        """Return a model with other options, and the same control and strata unless they are among those."""
        if self.control is True and "control" not in options:
            options["control"] = MantelRows.of(self.rows).given[2]
        if self.strata is True and "strata" not in options:
            rows = MantelRows.of(self.rows)
            options["strata"] = pd.Series(rows.strata, rows.roster.labels)
        return super().changed(formula, **options)

    def facts(self) -> list[Fact]:
        """State the formula and its rows, or for given distances only the weights."""
        return super().facts() if self.formula else weight_facts(self.design)

    def solve(self, rows: Rows) -> MantelSolution:
        """Make the test."""
        return solve(MantelRows.of(rows), self)


mantel = short_form(Mantel)
