"""What components and factors print."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from mvformula.analyses.components import outliers, plots
from mvformula.analyses.components.factor import FactorResults
from mvformula.analyses.components.indices import fit_indices, residual_pairs, rmsea_interval
from mvformula.analyses.components.pca import PCAResults
from mvformula.analyses.components.retention import Count, Retention
from mvformula.arrays import Foreign
from mvformula.framework import answers
from mvformula.framework.estimation_notes import estimation_checks, estimation_facts, estimation_sentences
from mvformula.framework.printout import Compared, Printout, Tables, numbered_triangle
from mvformula.inference.assumptions import tied_axes
from mvformula.inference.checks import Check, check_from_test
from mvformula.locale import Wording, say
from mvformula.numerics.extraction import LEAST_UNIQUENESS
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table, table_of_tests

R = TypeVar("R", bound=plots.Fit)

_POOR_KMO, _LARGE_RESIDUAL = 0.5, 0.05
_MOST_SHARES_REPORTED, _MOST_RESIDUALS_PRINTED, _MOST_VARIABLES_PAIRED = 6, 10, 40
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("mean", "sd", "eigenvalue", "sdev", "variance", "coef", "std_err"), "estimate"),
    **dict.fromkeys(("proportion", "cumulative"), "percent"),
    **dict.fromkeys(("kmo", "communality", "uniqueness", "residual", "rsquared"), "bounded"),
    "statistic": "number",
    "pvalue": "pvalue",
}
_HEADINGS = {
    "mean": say("symbols.mean"),
    **dict.fromkeys(("sd", "sdev"), say("symbols.sd")),
    "std_err": say("symbols.se"),
    "pvalue": say("symbols.p"),
    "rsquared": say("symbols.rsquared"),
}
_STUBS = {
    "variable": say("symbols.variable"),
    "response": say("symbols.response"),
    "component": say("components.stub_component"),
    "factor": say("components.stub_factor"),
    "pair": say("components.stub_pair"),
}


def table(
    name: str, frame: pd.DataFrame, *notes: Wording, rows: str = "variable", dimensions: Kind = "loading"
) -> Table:
    """Declare a table whose columns are our own measures, or `dimensions` of some kind; never the user's variables."""
    measures = [column for column in frame.columns if column in _KINDS]
    headings = {column: _HEADINGS.get(column) or say(f"components.column_{column}") for column in measures}
    kinds = {column: _KINDS.get(column, dimensions) for column in frame.columns}
    title, variables = say(f"components.table_{name}"), (0,) if rows in ("variable", "response") else ()
    return Table(title, frame, kinds, notes, {**headings, None: _STUBS[rows]}, variables=variables)


def crossed(name: str, frame: pd.DataFrame, kind: Kind) -> Table:
    """Declare a table with variables down and across."""
    headings = {None: _STUBS["variable"]}
    return Table(say(f"components.table_{name}"), frame, kind, headings=headings, variables=(0, "columns"))


def reason(kept: Retention, asked: Count) -> Wording:
    """Say in a few words why so many dimensions were kept."""
    why = say(f"components.reason_{kept.reason}", percent=_percent(kept, asked))
    return say("components.forced", reason=why) if kept.is_forced else why


def reason_reported(kept: Retention, asked: Count) -> Iterator[Wording]:
    """Say the same in sentences."""
    yield say(f"components.chosen_{kept.reason}", percent=_percent(kept, asked))
    if kept.is_forced:
        yield say("components.none_qualified")


def _percent(kept: Retention, asked: Count) -> float | None:
    return 100 * asked if kept.reason == "share" and asked and not isinstance(asked, str) else None


def _groups_table(means: pd.DataFrame) -> Table:
    declared = table("supplementary_groups", means.rename_axis([None, "group"]), dimensions="estimate")
    return replace(declared, headings={**declared.headings, "group": say("symbols.group")})


class _LoadingsPrintout(Printout[R]):
    headline = "loadings"
    dimension: Literal["component", "factor"]

    def coding_facts(self) -> Iterator[Fact]:
        """State each scale, and the variables that were scored on it."""
        yield from answers.scale_facts(self.results.design)

    def _estimation_facts(self) -> Iterator[Fact]:
        return estimation_facts(self.results.design, self.results.solution.axes.moments, self.results.options.cor)

    def facts(self) -> Iterator[Fact]:
        yield from self.coding_facts()
        rotation = self.results.solution.rotation
        method = say(f"components.rotated_{rotation.method or 'none'}")
        yield say("components.rotation"), _unless(rotation.converged, method)
        yield say("components.signs"), say("components.largest_positive")
        formula = self.results.design.formula
        if names := list(map(formula.label, formula.covariates)):
            yield say("components.supplementary"), say("components.not_in_fit", names=names)

    def _adequacy_tables(self) -> Tables:
        found, axes, names = self.results.adequacy, self.results.solution.axes, self.results.solution.coding.names

        def variables() -> Table:
            columns = {"mean": axes.moments.mean, "sd": axes.moments.sd(axes.ddof), "kmo": found.kmo.to_numpy()[:-1]}
            return table("variables", pd.DataFrame(columns, names).dropna(axis=1, how="all"))

        def sphericity() -> Table:
            title, value = say("components.sphericity_test"), say("components.determinant")
            notes = [] if found.obstacle else [say("components.overall_kmo", kmo=found.kmo.iloc[-1])]
            if found.test_obstacle:
                return Table(title, found.sphericity.iloc[:0], notes=[found.test_obstacle, *notes])
            return table_of_tests(title, found.sphericity.copy(), value, notes, {"sphericity": ""}, size="estimate")

        return {"variables": variables, "sphericity_test": sphericity}

    def _loading_tables(self, *beside: pd.Series) -> Tables:
        results, rotation = self.results, self.results.solution.rotation
        kind = "pattern" if rotation.is_oblique else "rotated" if rotation.method else "loadings"
        # A table in a paper is read on its own, so it says how it was made.
        notes = [*self._extraction_notes(), *self._rotation_notes()]
        tables: Tables = {"loadings": lambda: table(kind, pd.concat([results.loadings, *beside], axis=1), *notes)}
        if rotation.is_oblique:
            title = f"{self.dimension}_corr"
            tables["structure"] = lambda: table("structure", results.structure)
            tables["factor_corr"] = lambda: table(title, results.factor_corr, rows=self.dimension, dimensions="bounded")
        return tables

    def _extraction_notes(self) -> list[Wording]:
        return []

    def _rotation_notes(self) -> list[Wording]:
        fit = self.results.solution
        return [say(f"components.turned_{fit.rotation.method or 'none'}")] * (fit.retention.count > 1)

    def _supplementary_tables(self) -> Tables:
        if not self.results.design.formula.covariates:
            return {}
        found, tables = self.results.supplementary, Tables()
        if len(found.variables):
            name = "supplementary_variables"
            tables[name] = lambda: table(name, found.variables, dimensions="bounded")
        if len(found.groups):
            tables["supplementary_groups"] = lambda: _groups_table(found.groups)
        return tables

    def coding_sentences(self) -> Iterator[Wording]:
        """Say what was done to the variables."""
        yield from answers.scale_sentences(self.results.design)
        if self.results.solution.coding.has_factor.any():
            yield say("components.indicated")

    def _adequacy_sentences(self) -> Iterator[Wording]:
        found, matrix = self.results.adequacy, self.results.design.matrix
        yield from estimation_sentences(moments := self.results.solution.axes.moments)
        if moments.estimation:
            yield self.results.untestable
        if matrix and matrix.repair:
            yield say("components.repaired", change=matrix.repair)
        if found.obstacle:
            yield found.obstacle
            return
        overall, each = found.kmo.iloc[-1], found.kmo.iloc[:-1]
        yield say("components.kmo_low" if overall < _POOR_KMO else "components.kmo_found", kmo=overall)
        if overall >= _POOR_KMO > each.min():
            yield say("components.item_kmo_low", name=each.idxmin(), kmo=each.min())
        if not found.test_obstacle:
            test = found.sphericity.iloc[0]
            yield say(f"components.correlation_{'found' if test['pvalue'] < 0.05 else 'absent'}", test=test)

    def _solution_sentences(self, asked: Count) -> Iterator[Wording]:
        fit, variance = self.results.solution, self.results.variance
        count, rotation = fit.retention.count, fit.rotation
        yield say(f"components.kept_{self.dimension}", count=count, share=variance["cumulative"].iloc[-1])
        yield from reason_reported(fit.retention, asked)
        if count == 1:
            return
        yield from self._rotation_notes()
        if not rotation.converged:
            yield say("components.rotation_failed")
        first = variance["proportion"].iloc[:_MOST_SHARES_REPORTED]
        shares = [say("components.share", name=name, share=share) for name, share in first.items()]
        yield say("components.shares" if len(first) == count else "components.first_shares", shares=shares)
        if rotation.is_oblique:
            each = rotation.correlations[np.triu_indices(count, 1)]
            yield say(f"components.related_{self.dimension}", count=len(each), low=each.min(), high=each.max())

    def checks(self) -> Iterator[Check]:
        found = self.results.adequacy
        yield from estimation_checks(self.results.solution.axes.moments)
        if found.obstacle:
            yield from (Check(name, note=found.obstacle) for name in ("kmo", "kmo_lowest"))
            yield Check("sphericity", note=found.test_obstacle)
            return
        overall, each, test = found.kmo.iloc[-1], found.kmo.iloc[:-1], found.sphericity.iloc[0]
        poor, idle = bool(overall < _POOR_KMO), bool(test["pvalue"] >= 0.05)
        yield Check("kmo", overall, flagged=poor, note=say("components.poor_kmo") if poor else "")
        note: Wording = say("components.lowest_kmo", name=each.idxmin())
        yield Check("kmo_lowest", each.min(), flagged=bool(each.min() < _POOR_KMO), note=note)
        note = say("components.uncorrelated") if idle else found.test_obstacle
        yield Check("sphericity", *test)._replace(flagged=idle, note=note)

    def compared(self) -> Compared:
        return Compared("Loadings", say("components.loadings"), self.results.loadings, self.results.loadings)


def _unless(converged: bool, method: Wording) -> Wording:
    return method if converged else say("components.not_converged", method=method)


class PCAPrintout(_LoadingsPrintout[PCAResults]):
    """The summary, report, diagnostics and plots of `pca`."""

    title, dimension = say("components.pca"), "component"
    plots = (plots.biplot, plots.loadings, plots.scores, plots.scree, plots.bars, plots.heatmap, plots.outliers)

    def facts(self) -> Iterator[Fact]:
        fit, options = self.results.solution, self.results.options
        matrix = say(
            f"components.matrix_{'scaled' if options.scale else 'raw'}", n=say(f"components.divisor_{options.ddof:d}")
        )
        why = reason(fit.retention, options.ncomp)
        yield from self._estimation_facts()
        yield say("components.matrix"), matrix
        yield (
            say("components.components"),
            say("components.of", kept=fit.retention.count, total=len(fit.coding), reason=why),
        )
        yield from super().facts()

    def coding_facts(self) -> Iterator[Fact]:
        if self.results.solution.coding.has_factor.any():
            coded = say(f"components.indicators_{'scaled' if self.results.options.scale else 'raw'}")
            yield say("components.categories"), coded
        yield from super().coding_facts()

    def importance(self) -> Table:
        """Declare the table of every component's variance."""
        results = self.results
        columns = [results.eigenvalues, results.sdev, results.proportion, results.cumulative]
        return table("importance", pd.concat(columns, axis=1), rows="component")

    def _matrix_tables(self) -> Tables:
        """Print the lower triangle of what was analysed, unless it would fill pages."""
        results = self.results
        name = "correlations" if results.options.scale else "covariances"

        def triangle() -> Table:
            whole: pd.DataFrame = getattr(results, name)
            kind: Kind = "bounded" if results.options.scale else "estimate"
            return numbered_triangle(say(f"components.table_{name}"), whole, kind)

        return {name: triangle} if len(results.solution.coding) <= _MOST_VARIABLES_PAIRED else {}

    def _score_coef(self) -> Table:
        results = self.results
        note = say("components.on_standardised" if results.options.scale else "components.on_centred")
        declared = table("score_coef", results.score_coef, note)
        return replace(declared, kinds="coefficient", multiplies=results.solution.axes.sd.tolist())

    def _eigenvectors(self) -> Table:
        return table("eigenvectors", self.results.eigenvectors, say("components.unit_length"), dimensions="bounded")

    def tables(self) -> Tables:
        results = self.results
        tables = self._adequacy_tables() | self._matrix_tables() | {"importance": self.importance}
        if results.options.rotation:
            tables["variance"] = lambda: table("rotated_variance", results.variance, rows="component")
            tables |= self._loading_tables(results.communality) | {"score_coef": self._score_coef}
        else:
            tables |= {"eigenvectors": self._eigenvectors} | self._loading_tables(results.communality)
        return tables | self._supplementary_tables()

    def sentences(self) -> Iterator[Wording]:
        results, matrix = self.results, "scaled" if self.results.options.scale else "raw"
        yield say(f"components.pca_of_{matrix}", count=len(results.solution.coding), n=results.nobs)
        yield from self.coding_sentences()
        yield from self._adequacy_sentences()
        yield from self._solution_sentences(results.options.ncomp)
        yield from (check.note for check in self._ties())

    def _ties(self) -> list[Check]:
        """A rotation settles ties among the components that are kept."""
        kept = self.results.ncomp
        return tied_axes(self.results.eigenvalues, range(kept - 1 if self.results.options.rotation else 0, kept))

    def screen(self) -> Iterator[Check]:
        return outliers.checks(self.results.solution, self.results.rows)

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        return (say(f"components.extreme_{name}") for name in flagged.index)

    def measures(self) -> dict[str, float]:
        count, kmo = self.results.ncomp, self.results.adequacy.kmo.iloc[-1]
        return {"ndim": count, "explained": self.results.cumulative.iloc[count - 1], "kmo": kmo}

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield from self.screen()
        yield from self._ties()


class FactorPrintout(_LoadingsPrintout[FactorResults]):
    """The summary, report, diagnostics and plots of `factor`."""

    title, dimension = say("components.factor"), "factor"
    plots = (plots.loadings, plots.biplot, plots.scores, plots.scree, plots.bars, plots.heatmap)

    def usual_plot(self, options: Mapping[str, Foreign]) -> str:
        # Arrows show two factors, and the items of any other would seem to load on nothing.
        return "heatmap" if self.results.solution.retention.count > 2 and options.get("dims") is None else "loadings"

    def facts(self) -> Iterator[Fact]:
        fit, method = self.results.solution, say(f"components.method_{self.results.options.method}")
        yield from self._estimation_facts()
        yield say("components.extraction"), _unless(fit.extraction.converged, method)
        yield (
            say("components.factors"),
            say("components.so_many", kept=fit.retention.count, reason=reason(fit.retention, None)),
        )
        yield from super().facts()
        yield say("components.scores"), say(f"components.scoring_{self.results.options.scoring}")
        if names := self.results.heywood:
            yield say("components.heywood"), say("components.held", names=names, bound=LEAST_UNIQUENESS)

    def tables(self) -> Tables:
        results = self.results
        shares = [results.eigenvalues, results.proportion, results.cumulative]
        return {
            **self._adequacy_tables(),
            "eigenvalues": lambda: table("eigenvalues", pd.concat(shares, axis=1), rows="component"),
            "variance": lambda: table("variance", results.variance, rows="factor"),
            **self._loading_tables(results.communality, results.uniqueness),
            "fit_test": self._fit_table,
            "residuals": self._residual_table,
            **self._supplementary_tables(),
        }

    def _extraction_notes(self) -> list[Wording]:
        return [say(f"components.extracted_{self.results.options.method}")]

    def _fit_table(self) -> Table:
        title, test, indices = say("components.fit_test"), self.results.tests.iloc[:1], self._indices
        notes = [say("components.rmsr_only", rmsr=indices["rmsr"])]
        if self.results.untestable:
            obstacles = [self.results.untestable, say("components.no_indices")]
            return Table(title, test.iloc[:0], notes=[*obstacles, *notes])
        if not np.isnan(indices["rmsea"]):
            lower, upper = rmsea_interval(self.results)
            notes = [say("components.indices", lower=lower, upper=upper, **indices)]
        if self.results.options.method != "ml":
            notes.append(say("components.approximate"))
        return table_of_tests(title, test, say("components.discrepancy"), notes, {"fit": ""}, size="number")

    def _residual_table(self) -> Table:
        sizes = self._residuals.abs()
        whole = self._residuals.iloc[np.argsort(-sizes.round(10).to_numpy(), kind="stable")].to_frame()
        note = say("components.large", large=(sizes > _LARGE_RESIDUAL).sum(), total=len(sizes), size=_LARGE_RESIDUAL)
        shown = whole.head(_MOST_RESIDUALS_PRINTED)
        pairs = [say("components.pair", first=first, second=second) for first, second in shown.index]
        declared = table("residuals", shown.reset_index(drop=True), note, rows="pair")
        return replace(declared, row_titles=dict(enumerate(pairs)), whole=lambda: whole)

    @cached_property
    def _residuals(self) -> pd.Series:
        return residual_pairs(self.results)

    @cached_property
    def _indices(self) -> dict[str, float]:
        return fit_indices(self.results, self._residuals)

    @property
    def _share_large(self) -> float:
        return float((self._residuals.abs() > _LARGE_RESIDUAL).mean())

    def _fit_sentences(self) -> Iterator[Wording]:
        test, indices = self.results.tests.iloc[0], self._indices
        if test["df_num"] > 0:
            lower, upper = rmsea_interval(self.results)
            sizes = {name: indices[name] for name in ("rmsea", "tli", "rmsr")}
            method = "ml" if self.results.options.method == "ml" else "approximate"
            yield say(f"components.tested_{method}", test=test, lower=lower, upper=upper, **sizes)
        elif test["df_num"] == 0:
            yield say("components.saturated")
        elif self.results.solution.axes.moments.estimation:
            yield say("components.rmsr_reported", rmsr=indices["rmsr"])
        if self._share_large > 0.5:
            yield say("components.many_large", share=self._share_large, size=_LARGE_RESIDUAL)

    def sentences(self) -> Iterator[Wording]:
        results = self.results
        yield say("components.factor_of", count=len(results.solution.coding), n=results.nobs)
        yield from self.coding_sentences()
        yield from self._adequacy_sentences()
        yield from self._extraction_notes()
        yield from self._solution_sentences(None)
        yield from self._fit_sentences()
        if names := results.heywood:
            yield say("components.improper", count=len(names), names=names, bound=LEAST_UNIQUENESS)
        if not results.solution.extraction.converged:
            yield say("components.extraction_failed")

    def measures(self) -> dict[str, float]:
        results = self.results
        test = {name: results.tests[name].iloc[0] for name in ("statistic", "df_num", "pvalue")}
        return {"ndim": results.nfactors, "explained": results.communality.mean(), **test, **self._indices}

    def checks(self) -> Iterator[Check]:
        results, names = self.results, self.results.heywood
        yield from super().checks()
        if results.untestable:
            yield Check("fit", note=results.untestable)
        else:
            yield check_from_test("fit", results.tests.iloc[0], say("components.more_factors"))
        large = self._share_large
        note: Wording = say("components.share_large", size=_LARGE_RESIDUAL)
        yield Check("residuals", large, flagged=bool(large > 0.5), note=note)
        note = say("components.too_many_factors", names=names) if names else ""
        yield Check("heywood", len(names), flagged=bool(names), note=note)
        yield Check("converged", float(results.converged), flagged=not results.converged)
