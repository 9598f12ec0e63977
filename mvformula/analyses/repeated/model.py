"""The model of repeated measures."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import pandas as pd
import patsy

from mvformula.analyses.manova.cells import resampling_strata
from mvformula.analyses.repeated.factors import with_factors
from mvformula.analyses.repeated.long import read_long
from mvformula.analyses.repeated.options import RepeatedOptions
from mvformula.analyses.repeated.printout import RepeatedPrintout
from mvformula.analyses.repeated.results import RepeatedResults
from mvformula.analyses.repeated.solution import RepeatedSolution, solve
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.data.source import Source
from mvformula.design.coding import Coding
from mvformula.design.reading import Request, Roles
from mvformula.design.rows import Rows
from mvformula.errors import FormulaError, NotApplicableError, OptionError
from mvformula.formula.terms import Formula, keys_of, parse
from mvformula.framework.model import Model, short_form
from mvformula.inference.capabilities import Quantity
from mvformula.locale import say
from mvformula.output.summary import Fact


class Repeated(RepeatedOptions, Model[RepeatedSolution, RepeatedResults]):
    """Analysis of variance with repeated measures, and any factors and covariates between subjects.

    Parameters
    ----------
    formula : str
        `"pre + post + fup ~ group"` for wide data, or `"y ~ group"` for long data. The right side has the terms
        between subjects, or `1` for none. Covariates are centred.
    {common}
    within : str, list or mapping
        For wide data, a name for the occasions; or each factor's levels, the last varying fastest along the left side.
        For long data, the columns that hold the occasions; a mapping also sets the order of their levels.
    subject : str or list, optional
        The column that tells the subjects of long data apart; several, where the numbers restart in each group.
    typ : {2, 1, 3}
        The type of sums of squares. Under 3, as in SPSS, the groups weigh equally in the tests of within terms.

    Returns
    -------
    RepeatedResults
        From `repeated(...)` or `Repeated(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.repeated("sepal_length + petal_length ~ species", mv.datasets.load("iris"), within="part")
    >>> res.anova_table().index.tolist()
    ['species', 'part', 'species:part']
    """

    name = "repeated"
    results = RepeatedResults
    printout = RepeatedPrintout
    example = "pre + post ~ group"
    traits = ("many_responses",)
    needs_right = False

    def roles(self, formula: Formula) -> Roles:
        """Read a boolean on the right as a factor."""
        return Roles(truths_are_levels=True)

    def reserved(self, source: Source) -> list[str]:
        """Keep `.` off the columns of subjects and occasions."""
        names = [*self.subject_columns, *self.factors] if self.subject_columns else []
        return [*super().reserved(source), *filter(None, map(source.find, names))]

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Keep the names and levels as plain lists."""
        plain: dict[str, object] = {} if isinstance(self.subject, str | None) else {"subject": self.subject_columns}
        if isinstance(self.within, Mapping):
            plain["within"] = {name: pd.Index(list(levels)).tolist() for name, levels in self.within.items()}
        return super().stand_ins(rows) | plain

    def read(self, data: Foreign) -> Rows:
        """Read a row for each subject."""
        request, source = self.request(data)
        self._check_names(request.formula)
        rows, levels = self._read(request, source)
        formula, columns = request.formula, rows.design.columns
        # The origin of a covariate matters only in a product.
        crossed = [key for key in keys_of(t for t in formula.right if len(t) > 1) if columns[key].levels is None]
        if crossed:
            rows, levels = self._read(replace(request, formula=_centred(formula, crossed, source)), source)
        return rows.under(with_factors(rows.design, levels, len(rows.design.code(formula.left))))

    def _check_names(self, formula: Formula) -> None:
        if any(len(term) > 1 for term in formula.left):
            raise FormulaError(f"The left side lists the occasions, joined by '+', as in '{self.example}'.")
        used = {name for each in formula.variables.values() for name in (each.label, *each.inputs)}
        for name in used.intersection(self.factors):
            raise FormulaError(
                f"'{name}' is both a within factor and in the formula. Within factors are crossed with every term "
                "unasked, so leave it out of the formula, or give within= another name."
            )
        for name in used.intersection(self.subject_columns) if len(self.subject_columns) == 1 else ():
            raise FormulaError(f"'{name}' names the subjects, so it is no term. Leave it out of the formula.")

    def _read(self, request: Request, source: Source) -> tuple[Rows, dict[str, pd.Index]]:
        if self.subject_columns:
            if source.partitions is not None:
                raise NotApplicableError("Long data must be in memory. Use data.compute(), or a column per occasion.")
            for name in (name for name in (*self.subject_columns, *self.factors) if not source.find(name)):
                raise OptionError(f"With long data, subject and within name columns. {source.describe_absence(name)}")
            return read_long(request, source, self.subject_columns, self.factors)
        if len(self.factors) > 1 and not isinstance(self.within, Mapping):
            raise OptionError(
                "Several within factors need their levels, as in within={'phase': ['pre', 'post'], 'hour': [1, 2]}; "
                "or for long data, subject=."
            )
        rows = Rows.read(request, source)
        rows.design.require_numbers(request.formula.left, "The left side of repeated")
        names = rows.design.code(request.formula.left).names
        return rows, {name: pd.Index(names if own is None else own) for name, own in self.factors.items()}

    def facts(self) -> list[Fact]:
        """State that the rows are subjects."""
        formula, (_, counts), *others = super().facts()
        return [formula, (say("repeated.subjects"), counts), *others]

    @cached_property
    def right(self) -> Coding:
        """The columns of the right side."""
        return self.design.code(self.design.formula.right, patsy.Sum if self.typ == 3 else None)

    def solve(self, rows: Rows) -> RepeatedSolution:
        """Regress every occasion on the terms between subjects."""
        return solve(rows, self.right, self.left, self.typ, None)

    def refit(self, rows: Rows, fitted: RepeatedSolution) -> RepeatedSolution:
        """Solve without a fold, keeping the layout of all the subjects."""
        return solve(rows, self.right, self.left, self.typ, fitted.between.layout)

    def resample(self, rows: Rows, fitted: RepeatedSolution) -> Mapping[Quantity, Floats]:
        """Return the estimates on a resample of the subjects."""
        return self.refit(rows, fitted).estimates()

    def resampled_groups(self, fitted: RepeatedSolution) -> Ints | None:
        """Return each subject's group."""
        return resampling_strata(self.rows)


def _centred(formula: Formula, keys: list[str], source: Source) -> Formula:
    """Have some variables learn their mean and take it off, under their own names."""
    variables = dict(formula.variables)
    for key in keys:
        own = variables[key]
        (centred,) = parse(f"~ center({own.key})", source).variables.values()
        assert centred.expression
        expression = replace(centred.expression, label=own.expression.label if own.expression else own.label)
        variables[key] = replace(centred, key=key, label=own.label, text=own.text, expression=expression)
    return replace(formula, variables=variables)


repeated = short_form(Repeated)
