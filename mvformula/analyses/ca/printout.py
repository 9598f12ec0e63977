"""What a correspondence analysis prints."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mvformula.analyses.ca import plots
from mvformula.analyses.ca.results import CAResults
from mvformula.analyses.ca.solution import AXES_SHOWN, Points
from mvformula.analyses.ca.table import SIDES, text_of
from mvformula.analyses.canonical.printout import strength_table
from mvformula.arrays import Foreign, Label
from mvformula.framework.printout import Compared, Printout, Tables, with_headings
from mvformula.inference.assumptions import tied_axes
from mvformula.inference.capabilities import numbered
from mvformula.inference.checks import Check
from mvformula.inference.contingency import are_too_small
from mvformula.locale import Wording, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table, table_of_tests
from mvformula.plotting.canvas import dimension

_KINDS: dict[Foreign, Kind] = {"": "bounded", "contribution": "percent", "cos2": "bounded", ("", "inertia"): "percent"}
_HEADINGS: dict[Foreign, Wording] = {
    ("", "mass"): say("ca.mass"),
    ("", "inertia"): say("ca.inertia_share"),
    "coordinate": say("ca.coordinate"),
    "contribution": say("ca.contribution"),
    "cos2": say("ca.cos2"),
}
# A point is an outlier if it makes over half of an axis with so little mass.
_LIGHT = 0.05


class CAPrintout(Printout[CAResults]):
    """The summary, report, diagnostics and plots of `ca`."""

    title = say("ca.title")
    headline = "eigenvalues"
    plots = (plots.map, plots.scree, plots.residuals)

    @cached_property
    def _points(self) -> tuple[Points, Points]:
        return self.results.solution.points(AXES_SHOWN)

    def _names(self, side: int, labels: pd.Index) -> list[Wording]:
        return plots.point_names(self.results, side, labels)

    def facts(self) -> Iterator[Fact]:
        table = self.results.solution.table
        yield say("ca.table"), say("ca.size", rows=table.fitted[0], columns=table.fitted[1], n=self.results.nobs)
        yield say("discriminant.scaling"), say("ca.principal")
        for side, name in enumerate(SIDES):
            if len(added := table.labels[side][table.fitted[side] :]):
                yield say(f"ca.supplementary_{name}s"), say("ca.names", names=self._names(side, added))
            if len(empty := table.empty[side]):
                yield say("fit.set_aside"), say(f"ca.empty_{name}s", names=self._names(side, empty))
        yield from ((say("fit.caution"), check.note) for check in self._checks_of_axes() if check.flagged)

    def dimension_titles(self) -> dict[Label, Wording]:
        return {axis: dimension(axis) for axis in self.results.solution.dimensions}

    def tables(self) -> Tables:
        table, found = self.results.solution.table, {"eigenvalues": self._axes, "test": self._test}
        found |= {f"{name}s": partial(self._side, side, False) for side, name in enumerate(SIDES)}
        return found | {
            f"supplementary_{name}s": partial(self._side, side, True)
            for side, name in enumerate(SIDES)
            if len(table.labels[side]) > table.fitted[side]
        }

    def _axes(self) -> Table:
        results, share = self.results, self.results.proportion
        frame = pd.concat([results.cancorr, results.eigenvalues, share, share.cumsum().rename("cumulative")], axis=1)
        table = strength_table(say("ca.inertias"), frame, [say("ca.total", inertia=results.inertia)])
        headings = {
            "cancorr": say("ca.singular"),
            "eigenvalue": say("ca.inertia"),
            "proportion": say("ca.inertia_share"),
        }
        return replace(
            with_headings(table.with_kinds(eigenvalue="estimate"), headings), row_titles=self.dimension_titles()
        )

    def _test(self) -> Table:
        results = self.results
        notes: list[Wording] = [check.note for check in self._checks_of_test() if check.flagged]
        notes += [say("ca.one_cell_each")] * (results.has_counts and results.is_from_table)
        title = say("ca.rao_scott" if results.design.weight_scale.is_unequal else "ca.pearson")
        table = table_of_tests(
            say("ca.test"), results.tests, say("ca.inertia"), notes, {"independence": title}, size="estimate"
        )
        return with_headings(table, {None: say("symbols.test")})

    def _side(self, side: int, is_added: bool) -> Table:
        results, name, total = self.results, SIDES[side], len(self.results.eigenvalues)
        frame = _frame_of(self._points[side], is_added)
        titles = {column: dimension(column[1]) for column in frame.columns if column[0]}
        notes = [say("quantification.axes_note", most=AXES_SHOWN, total=total)] * (total > AXES_SHOWN)
        return Table(
            say(f"ca.supplementary_{name}s") if is_added else say(f"ca.points_of_{name}s"),
            frame,
            _KINDS,
            [say("ca.cos2_note"), *notes],
            _HEADINGS | titles | {None: plots.side_name(results, side)},
            whole=lambda: _frame_of(results.solution.all_points[side], is_added),
            variables=[0] if side and results.is_from_table else (),
        )

    def sentences(self) -> Iterator[Wording]:
        results, table = self.results, self.results.solution.table
        size = {"rows": table.fitted[0], "columns": table.fitted[1]}
        if not results.is_from_table:
            yield say("ca.opening", down=table.labels[0].name, across=table.labels[1].name, n=results.nobs, **size)
        else:
            yield (
                say("ca.opening_counts", n=results.nobs, **size)
                if results.has_counts
                else say("ca.opening_amounts", **size)
            )
        if empty := [name for side in (0, 1) for name in self._names(side, table.empty[side])]:
            yield say("ca.empty_reported", names=empty)
        if added := [name for side in (0, 1) for name in self._names(side, table.labels[side][table.fitted[side] :])]:
            yield say("ca.added_reported", names=added)
        if results.has_counts:
            test = results.tests.iloc[0]
            v = np.sqrt(results.inertia / (min(table.fitted) - 1))
            yield say("ca.related" if test["pvalue"] < 0.05 else "ca.unrelated", test=test, v=v)
        shares = results.proportion.tolist()
        if len(shares) == 1:
            yield say("ca.one_axis", inertia=results.inertia)
        else:
            yield say("ca.two_axes", inertia=results.inertia, first=shares[0], second=shares[1], both=sum(shares[:2]))

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        yield from (check.note for check in self.checks() if check.flagged)

    def measures(self) -> dict[str, float]:
        results, test = self.results, self.results.tests.iloc[0]
        own = {"ndim": len(results.eigenvalues), "inertia": results.inertia, "cancorr": results.cancorr.iloc[0]}
        return own | {"chi2": test["statistic"], "df": test["df_num"], "pvalue": test["pvalue"]}

    def checks(self) -> list[Check]:
        return [*self._checks_of_test(), *self._checks_of_axes()]

    def _checks_of_test(self) -> Iterator[Check]:
        results, (rows, columns) = self.results, self.results.solution.powers
        if not results.has_counts:
            yield Check("counts", 0, flagged=True, note=say("ca.not_counts"))
            return
        if results.is_from_table:
            is_doubtful = results.solution.table.adds_up_to_100
            yield _check("counts", not is_doubtful, is_doubtful, say("ca.percentages"))
        expected = np.outer(rows[0], columns[0] / columns[0].sum())
        yield _check("expected_counts", expected.min(), are_too_small(expected), say("ca.sparse", least=expected.min()))

    def _checks_of_axes(self) -> Iterator[Check]:
        eigenvalues = self.results.eigenvalues
        side = max((0, 1), key=lambda side: round(self._points[side].contributions[:, 0].max(), 9))
        points, apart = self._points[side], bool(eigenvalues.iloc[0] > 1 - 1e-9)
        place = int(points.contributions[:, 0].argmax())
        part, (name,) = points.contributions[place, 0], self._names(side, points.labels[[place]])
        note = say("ca.outlier", name=name, share=part / 100, mass=points.masses[place])
        yield _check("largest_contribution", part, part > 50 and points.masses[place] < _LIGHT, note)
        yield _check("disconnected", apart, apart, say("ca.apart"))
        yield from tied_axes(eigenvalues, range(AXES_SHOWN))

    def compared(self) -> Compared:
        coords = self.results.col_coords.rename(index=text_of)
        return Compared("Column coordinates", say("ca.column_coords"), coords, coords)


def _check(name: str, value: float, flagged: bool, note: Wording) -> Check:
    return Check(name, float(value), flagged=bool(flagged), note=note if flagged else "")


def _frame_of(points: Points, is_added: bool) -> pd.DataFrame:
    """Set out the fitted points of a side, or the supplementary ones."""
    own = slice(len(points.masses), None) if is_added else points.fitted
    parts = {"coordinate": points.coords[own], "contribution": points.contributions / 100, "cos2": points.cos2[own]}
    sizes = {} if is_added else {"mass": points.masses, "inertia": points.inertias / points.inertias.sum()}
    if is_added:
        del parts["contribution"]
    axes = numbered("Axis", len(points.eigenvalues))
    columns = [*(("", name) for name in sizes), *((name, axis) for name in parts for axis in axes)]
    labels = points.labels[own]
    labels = pd.Index(map(text_of, labels)) if labels.nlevels > 1 else labels.rename(None)
    return pd.DataFrame(np.column_stack([*sizes.values(), *parts.values()]), labels, pd.MultiIndex.from_tuples(columns))
