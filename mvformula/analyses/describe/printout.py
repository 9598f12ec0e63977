"""What `describe` prints."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.describe import plots
from mvformula.analyses.describe.decimals import Distributions, in_scale, sds_of
from mvformula.analyses.describe.differences import expected_counts
from mvformula.analyses.describe.overview import overview
from mvformula.analyses.describe.results import ALL, DescribeResults
from mvformula.arrays import Label
from mvformula.framework.printout import Printout, Tables
from mvformula.inference.checks import Check
from mvformula.inference.contingency import are_too_small
from mvformula.locale import Message, Wording, first_few, say
from mvformula.output.cells import Kind
from mvformula.output.columns import signed
from mvformula.output.summary import Fact
from mvformula.output.table import Table
from mvformula.plotting.canvas import Axes

_MOST_REPORTED = 8
_LARGE_SKEW, _MANY_GAPS = 2, 0.2


class DescribePrintout(Printout[DescribeResults]):
    """The summary, report, diagnostics and plots of `describe`."""

    title = say("describe.title")
    headline = "overview"

    @property
    def plots(self) -> Sequence[Callable[..., Axes]]:  # type: ignore[override]
        fit = self.results.solution
        return [plots.boxes] * bool(fit.numbers) + [plots.percents] * bool(fit.tallies)

    def facts(self) -> Iterator[Fact]:
        results = self.results
        if results.by is not None:
            count = np.count_nonzero(results.solution.sizes[1:])
            yield say("describe.groups"), say("describe.group_count", name=results.by, count=count)
        if self._gaps.any():
            yield say("describe.gaps"), say("describe.known_values")

    def tables(self) -> Tables:
        tables: Tables = {"overview": lambda: overview(self.results, list(self._notes()))}
        return tables | ({"distributions": self._distributions} if self.results.solution.numbers else {})

    @property
    def _is_weighted(self) -> bool:
        return self.results.design.weight_scale.is_unequal

    def _notes(self) -> Iterator[Wording]:
        results, fit = self.results, self.results.solution
        if self._is_weighted:
            yield say("describe.weighted_note")
        if any(tally.missing[0] for tally in fit.tallies.values()):
            yield say("describe.percent_note")
        if results.by is not None:
            yield from [say("describe.welch_note")] * bool(fit.numbers)
            yield from [say("describe.median_note")] * bool(results.shown_by_median)
            yield from [say("describe.chi_square_note")] * bool(fit.tallies)
            yield from self._cautions()

    def _cautions(self) -> Iterator[Wording]:
        if self._is_weighted:
            yield say("describe.weighted_tests")
        if (is_circular := self.results.is_circular).any():
            yield say("describe.circular", names=_named(is_circular))
        elif self.results.options.made_from is not None:
            yield say("describe.formed")
        yield from (check.note for check in self._checks_of_tests() if check.flagged)
        if self.results.tests["pvalue"].count() > 1:
            yield say("describe.unadjusted")

    def _distributions(self) -> Table:
        frame = self.results.numeric.drop(columns=["missing", "mean", "sd"])
        kinds: dict[str, Kind] = dict.fromkeys(frame.columns, "estimate")
        kinds |= {"n": "count", "skew": "number", "kurtosis": "number"}
        headings = {name: say(f"describe.column_{name}") for name in frame.columns}
        return Distributions(
            say("describe.numeric"),
            frame if self.results.by is not None else frame.droplevel("group"),
            kinds,
            [say("describe.numeric_note"), *[say("describe.weighted_note")] * self._is_weighted],
            {**headings, "variable": say("symbols.variable"), "group": say("symbols.group")},
            {} if self.results.by is None else {ALL: say("describe.all")},
            variables=(0,),
            sds=sds_of(self.results),
        )

    def sentences(self) -> Iterator[Wording]:
        results, fit = self.results, self.results.solution
        groups = [
            say("describe.sized", group=say("fields.level", level=name), n=n)
            for name, n in zip(fit.groups, fit.sizes[1:], strict=True)
            if n
        ]
        if results.by is None:
            yield say("describe.opening", n=results.nobs)
        elif len(groups) <= _MOST_REPORTED:
            yield say("describe.opening_by", n=results.nobs, name=results.by, groups=groups)
        else:
            yield say("describe.opening_many", n=results.nobs, name=results.by, groups=len(groups))
        for key in fit.keys[:_MOST_REPORTED]:
            yield from self._described(key)
        if len(fit.keys) > _MOST_REPORTED:
            yield say("describe.further", count=len(fit.keys) - _MOST_REPORTED)
        if results.by is not None:
            yield from self._compared()
            yield from self._cautions()

    def _described(self, key: str) -> Iterator[Wording]:
        fit, (name,) = self.results.solution, self.results.names([key])
        if tally := fit.tallies.get(key):
            if tally.counts.any():
                top = int(tally.percents[:, 0].round(9).argmax())
                level, n, share = tally.levels[top], tally.counts[top, 0], tally.percents[top, 0] / 100
                # The count of respondents need not be the largest, so it would contradict a weighted share.
                if self._is_weighted:
                    yield say("describe.commonest_weighted", name=name, level=level, share=share)
                else:
                    yield say("describe.commonest", name=name, level=level, n=n, share=share)
            return
        by_median = name in self.results.shown_by_median
        parts = ("median", "q1", "q3") if by_median else ("mean", "sd")
        values = [float(fit.statistic(part)[fit.numbers.index(key), 0]) for part in parts]
        if np.isfinite(values).all():
            texts = self._written(key, values)
            yield say(
                "describe.median" if by_median else "describe.mean", name=name, **dict(zip(parts, texts, strict=True))
            )

    def _compared(self) -> Iterator[Wording]:
        """Report each test; or of many, the count and the most significant."""
        fit, tests = self.results.solution, self.results.tests.assign(key=self.results.solution.keys)
        tests = tests.dropna(subset="pvalue")
        if len(tests) > _MOST_REPORTED:
            total, tests = len(tests), tests[tests["pvalue"] < 0.05]
            yield say("describe.tally", total=total, significant=len(tests))
            tests = tests.nsmallest(_MOST_REPORTED, "pvalue")
        for name, row in tests.iterrows():
            verdict, size = "differ" if row["pvalue"] < 0.05 else "alike", row["value"]
            if tally := fit.tallies.get(row["key"]):
                fields = {"df": row["df_num"], "n": tally.counts[:, 0].sum(), "statistic": row["statistic"]}
                yield say(f"describe.categories_{verdict}", name=name, size=size, p=row["pvalue"], **fields)
            elif verdict == "alike":
                yield say("describe.means_alike", name=name, size=size, row=row)
            else:
                yield from self._direction(str(name), row)

    def _direction(self, name: str, row: pd.Series) -> Iterator[Wording]:
        """Report a significant difference, with the groups that have the highest mean and the lowest."""
        fit, key = self.results.solution, row["key"]
        means, sds = (fit.statistic(part)[fit.numbers.index(key), 1:] for part in ("mean", "sd"))
        ends = [int(np.nanargmax(means)), int(np.nanargmin(means))]
        texts = self._written(key, [*means[ends], *sds[ends]])
        high, low = (
            say("describe.group_mean", group=fit.groups[end], mean=mean, sd=sd)
            for end, mean, sd in zip(ends, texts[:2], texts[2:], strict=True)
        )
        if np.isfinite(means).sum() == 2:
            yield say("describe.higher", name=name, high=high, low=low, size=row["value"], row=row)
        else:
            yield say("describe.means_differ", name=name, size=row["value"], row=row)
            yield say("describe.extremes", name=name, high=high, low=low)

    def _written(self, key: str, values: list[float]) -> list[str]:
        fit = self.results.solution
        return list(map(signed, in_scale(values, fit.statistic("sd")[fit.numbers.index(key), 0], 2)))

    def dimension_titles(self) -> dict[Label, Wording]:
        return {ALL: say("describe.all")}

    def measures(self) -> dict[str, float]:
        fit = self.results.solution
        groups = max(int(np.count_nonzero(fit.sizes[1:])), 1)
        return {"variables": len(fit.keys), "groups": groups, "missing_share": self._gaps.mean()}

    @cached_property
    def _gaps(self) -> pd.Series:
        """The share of each variable's values that is missing."""
        fit = self.results.solution
        counts = [*fit.statistic("missing")[:, 0], *(tally.missing[0] for tally in fit.tallies.values())]
        return pd.Series(np.divide(counts, fit.sizes[0]), self.results.names([*fit.numbers, *fit.tallies]))

    def checks(self) -> Iterator[Check]:
        fit, gaps = self.results.solution, self._gaps
        yield _check(
            "missing_share", gaps.max(), say("describe.many_gaps", share=_MANY_GAPS, names=_named(gaps > _MANY_GAPS))
        )
        levels = [np.count_nonzero(tally.counts[:, 0]) for tally in fit.tallies.values()]
        is_constant = pd.Series([*~(fit.statistic("squares")[:, 0] > 0), *np.less(levels, 2)], gaps.index)
        yield _check("constant", is_constant.sum(), say("describe.constant", names=_named(is_constant)))
        if fit.numbers:
            skew = pd.Series(np.abs(fit.statistic("skew")[:, 0]), self.results.names(fit.numbers))
            yield _check(
                "skew", skew.max(), say("describe.skewed", limit=_LARGE_SKEW, names=_named(skew > _LARGE_SKEW))
            )
        if self.results.by is not None:
            yield from self._checks_of_tests()

    def _checks_of_tests(self) -> Iterator[Check]:
        fit, blank = self.results.solution, self.results.tests["pvalue"].isna() & ~self.results.is_circular
        yield _check("untested", blank.sum(), say("describe.untested", names=_named(blank)))
        if fit.tallies:
            expected = [expected_counts(tally.tested).round(9) for tally in fit.tallies.values()]
            least = pd.Series(
                [each.min() if each.size else np.nan for each in expected], self.results.names([*fit.tallies])
            )
            is_sparse = pd.Series(map(are_too_small, expected), least.index)
            yield _check("expected_counts", least.min(), say("describe.sparse", names=_named(is_sparse)))


def _named(is_flagged: pd.Series) -> list[Wording]:
    return first_few(is_flagged.index[is_flagged].tolist())


def _check(name: str, value: float, warning: Message) -> Check:
    """Make a check that is flagged if its warning names any variable."""
    flagged = bool(warning.fields["names"])
    return Check(name, float(value), flagged=flagged, note=warning if flagged else "")
