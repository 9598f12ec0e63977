"""The model of `describe`."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from mvformula.analyses.describe.printout import DescribePrintout
from mvformula.analyses.describe.results import DescribeOptions, DescribeResults
from mvformula.analyses.describe.solution import Description
from mvformula.analyses.describe.solver import Levels, solve
from mvformula.arrays import Floats
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, FormulaError, NotApplicableError, OptionError, TooLargeError, listed
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework.model import Model, short_form
from mvformula.framework.single import refuse_products
from mvformula.inference.capabilities import Quantity

MOST_GROUPS, MOST_LEVELS = 100, 2_000
_FEWEST_LEVELS_OF_ID, _SHARE_OF_ID = 20, 0.9


class Describe(DescribeOptions, Model[Description, DescribeResults]):
    """The first table of a paper: each variable's mean or percentages, overall and by group, with tests.

    Parameters
    ----------
    formula : str
        The variables, as in `"~ age + sex"`. Text, booleans, Categoricals and `C(x)` are categories. Each variable uses
        all of its known values, so that a row is incomplete only if it lacks `by` or its weight.
    {common}
    by : str, optional
        The variable whose levels are the groups.
    median : bool, str or list of str
        Print the median and quartiles in place of the mean and SD: of all the numbers, or of those named.
    made_from : list of str, optional
        The columns that the groups were formed from, as clusters are. Variables that use them get no p-value.

    Returns
    -------
    DescribeResults
        From `describe(...)` or `Describe(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.describe("~ petal_width", mv.datasets.load("iris"), by="species")
    >>> res.numeric["median"].tolist()
    [1.3, 0.2, 1.3, 2.0]
    """

    name = "describe"
    results = DescribeResults
    printout = DescribePrintout
    example = "~ age + sex"
    has_left = False

    def covariates(self) -> str | None:
        """Return the variable that makes the groups."""
        return self.by

    def roles(self, formula: Formula) -> Roles:
        """Read the groups and booleans as categories, and let any variable but the groups have gaps."""
        by = keys_of(formula.covariates)
        if self.by is not None and len(by) != 1:
            raise FormulaError(f"by takes one variable; got '{self.by}'. To cross several, join them in a new column.")
        if by and by[0] in keys_of(formula.right):
            raise FormulaError(
                f"'{self.by}' makes the groups, so it cannot be described too. Take it out of the formula."
            )
        return Roles(factors=by, optional=keys_of(formula.right), truths_are_levels=True)

    def check_data(self, rows: Rows) -> None:
        """Refuse products, IDs, too many groups, and numbers that are not in memory."""
        design, keys = rows.design, keys_of(rows.design.formula.right)
        refuse_products(design, self.name)
        design.refuse_ids(design.formula.right + design.formula.covariates)
        numbers = {design.formula.variables[key].label: key for key in keys if key not in self._levels}
        if numbers and rows.are_partitioned:
            raise NotApplicableError(
                f"The quartiles of {listed(numbers, 3)} need all rows in memory, so on Dask describe takes categories "
                "only. Write C(x) for numbers with few values, or take a sample: data.sample(frac=...).compute()."
            )
        rows.refuse_extremes(numbers.values())
        named = [] if isinstance(self.median, bool) else [self.median] if isinstance(self.median, str) else self.median
        if unknown := [name for name in named if not isinstance(name, str) or name not in numbers]:
            raise OptionError(f"median names {listed(unknown)}, but the numbers are {listed(numbers) or 'none'}.")
        for key in self._levels:
            self._check_levels(rows, key)

    def _check_levels(self, rows: Rows, key: str) -> None:
        variable, count = rows.design.formula.variables[key], len(self._levels[key].labels)
        if key == self._by and count > MOST_GROUPS:
            raise TooLargeError(
                f"'{variable.label}' makes {count:,} groups; the limit is {MOST_GROUPS}. Merge levels, or cut "
                "numbers into bands."
            )
        used = len(rows.design.levels(key))
        is_id = False
        if rows.in_memory and used >= _FEWEST_LEVELS_OF_ID and not variable.mark:
            is_id = used > _SHARE_OF_ID * rows.sample.weighting.counts[rows.sample.values(key) >= 0].sum()
        if is_id or count > MOST_LEVELS:
            limit = f"the limit is {MOST_LEVELS:,}" if count > MOST_LEVELS else "nearly each occurs once"
            raise TooLargeError(
                f"'{variable.label}' has {count:,} different values, and {limit}. If it is an ID, a date or free text, "
                f"leave it out ('. - {variable.text}'); else merge levels."
            )

    @property
    def _by(self) -> str | None:
        return next(iter(keys_of(self.design.formula.covariates)), None)

    @cached_property
    def _levels(self) -> dict[str, Levels]:
        return {key: Levels.of(self.rows, key) for key, each in self.design.columns.items() if each.levels is not None}

    def solve(self, rows: Rows) -> Description:
        """Sum up each variable."""
        return solve(rows.sample, keys_of(self.design.formula.right), self._by, self._levels)

    def resample(self, rows: Rows, fitted: Description) -> Mapping[Quantity, Floats]:
        """Refuse a resample that leaves a group with no value of some variable."""
        found = self.solve(rows).estimates()
        if any(np.any(np.isnan(found[quantity]) > np.isnan(own)) for quantity, own in fitted.estimates().items()):
            raise DataError("a small group was left with no value of a variable; merge small groups")
        return found


describe = short_form(Describe)
