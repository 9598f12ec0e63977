"""The options and the Results of `describe`."""

from collections.abc import Sequence
from dataclasses import field

import numpy as np
import pandas as pd

from mvformula.analyses.describe.solution import Description
from mvformula.analyses.describe.statistics import REPORTED
from mvformula.arrays import Foreign
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, OptionError
from mvformula.framework.frames import as_counts, coded_index
from mvformula.framework.options import Options
from mvformula.framework.results import Results
from mvformula.framework.single import standard_scores
from mvformula.inference.tests import make_tests

ALL = "All"


class DescribeOptions(Options):
    """See `Describe`."""

    by: str | None = field(default=None, kw_only=False)
    median: bool | str | Sequence[str] = False
    made_from: Sequence[str] | None = None

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        if not isinstance(self.by, str | None):
            raise OptionError(f"by must name one column, as text; got {self.by!r:.60}.")
        if not isinstance(self.median, bool | str | list | tuple):
            raise OptionError(f"median must be True, False or the names of some variables; got {self.median!r:.60}.")
        if not isinstance(self.made_from, list | tuple | None):
            raise OptionError(f"made_from must be a list of the names of columns; got {self.made_from!r:.60}.")


class DescribeResults(Results[DescribeOptions, Description]):
    """Each variable, in all the rows and in each group.

    The group `"All"` comes first in every table; a group of your own with that name becomes `"All_"`. `augment` adds
    each number's standard score.

    Plots: `"boxes"` of the numbers and `"percents"` of the categories, where there are any (`variables=` picks some).
    """

    @property
    def main_estimates(self) -> tuple[str, ...]:  # type: ignore[override]
        """The means, medians and percentages, where there are any."""
        return tuple(quantity.name for quantity in self.solution.estimates())

    @property
    def groups(self) -> pd.Index:
        """`"All"`, and then the levels of `by`."""
        own, renamed = self.solution.groups.tolist(), ALL
        while renamed in own:
            renamed += "_"
        labels = [ALL, *(renamed if label == ALL else label for label in own)]
        return pd.Index(labels, dtype=object, name="group", tupleize_cols=False)

    @property
    def sizes(self) -> pd.Series:
        """The cases in each group."""
        return pd.Series(as_counts(self.solution.sizes), self.groups, name="n")

    @property
    def numeric(self) -> pd.DataFrame:
        """By variable and group: `n`, `missing`, `mean`, `sd`, the quartiles, `min`, `max`, `skew` and `kurtosis`."""
        columns = {name: self.solution.statistic(name).flatten() for name in REPORTED}
        columns |= {name: as_counts(columns[name]) for name in ("n", "missing")}
        return pd.DataFrame(columns, self._by_group(pd.MultiIndex.from_arrays([self._numbers])))

    @property
    def categorical(self) -> pd.DataFrame:
        """By variable, level and group: `n`, and the `percent` of the group's known values."""
        counts = np.concatenate([[], *(tally.counts.ravel() for tally in self.solution.tallies.values())])
        columns = {"n": as_counts(counts), "percent": self.solution.percents.ravel()}
        return pd.DataFrame(columns, self._by_group(self._categories))

    @property
    def means(self) -> pd.DataFrame:
        """The means, with a column for each group."""
        return pd.DataFrame(self.solution.statistic("mean"), self._numbers, self.groups, copy=True)

    @property
    def medians(self) -> pd.DataFrame:
        """The medians, with a column for each group."""
        return pd.DataFrame(self.solution.statistic("median"), self._numbers, self.groups, copy=True)

    @property
    def percents(self) -> pd.DataFrame:
        """The percentage at each level, with a column for each group."""
        return pd.DataFrame(self.solution.percents, self._categories, self.groups)

    @property
    def tests(self) -> pd.DataFrame:
        """With `by`, a row per variable: Welch's F with η² as its `value`, or Pearson's chi-square with Cramér's V."""
        fit = self.solution
        if self.options.by is None:
            return super().tests
        tests = make_tests(self.names(fit.keys), *fit.differences.T)
        return tests.assign(pvalue=tests["pvalue"].mask(self.is_circular))

    @property
    def is_circular(self) -> pd.Series:
        """Whether the groups were formed from each variable, so that it differs between them by construction."""
        keys, variables, used = self.solution.keys, self.design.formula.variables, set(self.options.made_from or ())
        return pd.Series([not used.isdisjoint(variables[key].inputs) for key in keys], self.names(keys))

    @property
    def by(self) -> str | None:
        """The name of the variable that makes the groups."""
        formula = self.design.formula
        return formula.label(formula.covariates[0]) if formula.covariates else None

    @property
    def shown_by_median(self) -> list[str]:
        """The numbers that print as a median and quartiles."""
        asked = self.options.median
        return (
            list(self._numbers) * asked if isinstance(asked, bool) else [asked] if isinstance(asked, str) else [*asked]
        )

    def names(self, keys: Sequence[str]) -> pd.Index:
        """Label some variables."""
        return pd.Index([self.design.formula.variables[key].label for key in keys], name="variable")

    def predict(self, new: Foreign = None) -> pd.Series:
        """Refuse, since nothing is modelled."""
        raise NotApplicableError("describe predicts nothing. To predict the groups, see lda or tree.")

    @property
    def _numbers(self) -> pd.Index:
        return self.names(self.solution.numbers)

    @property
    def _categories(self) -> pd.MultiIndex:
        tallies = self.solution.tallies
        levels = [level for tally in tallies.values() for level in tally.levels.tolist()]
        codes, distinct = pd.Index(levels, dtype=object, tupleize_cols=False).factorize()
        variables = np.repeat(np.arange(len(tallies)), [len(tally.levels) for tally in tallies.values()] or 0)
        return coded_index([self.names(list(tallies)), distinct], [variables, codes], ["variable", "level"])

    def _by_group(self, index: pd.MultiIndex) -> pd.MultiIndex:
        """Repeat each row for each group."""
        groups = self.groups
        codes, levels = zip(*(index.get_level_values(k).factorize() for k in range(index.nlevels)), strict=True)
        repeated = [*(each.repeat(len(groups)) for each in codes), np.tile(np.arange(len(groups)), len(index))]
        return coded_index([*levels, groups], repeated, [*index.names, groups.name])

    def _read(self, new: Foreign) -> Sample:
        return self.rows.replay(new, self.solution.numbers)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        fit = self.solution
        return [
            standard_scores(self.design, sample, fit.numbers, fit.statistic("mean")[:, 0], fit.statistic("sd")[:, 0])
        ]
