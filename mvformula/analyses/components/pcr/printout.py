"""What a principal component regression prints."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mvformula.analyses.components.pca import PCAResults
from mvformula.analyses.components.pcr import plots
from mvformula.analyses.components.pcr.results import FOLDS, PCRResults
from mvformula.analyses.components.printout import PCAPrintout, crossed, reason, reason_reported, table
from mvformula.framework.printout import Compared, Printout, Tables
from mvformula.inference.checks import Check, check_from_test, inapplicable
from mvformula.locale import Wording, named, say
from mvformula.output.summary import Fact
from mvformula.output.table import Table, table_of_tests


def _share(side: PCAResults) -> float:
    return float(side.cumulative.iloc[side.ncomp - 1])


def _kept(side: PCAResults) -> Wording:
    why = reason(side.solution.retention, side.options.ncomp)
    return say("components.side", kept=side.ncomp, total=len(side.eigenvalues), share=_share(side), reason=why)


class PCRPrintout(Printout[PCRResults]):
    """The summary, report, diagnostics and plots of `pcr`."""

    title = say("components.pcr")
    headline = "params"
    plots = (plots.fit, plots.coefficients)

    def __init__(self, results: PCRResults) -> None:
        super().__init__(results)
        self.predictors, self.reduces_y = PCAPrintout(results.x_pca), results.options.y_ncomp is not None

    @property
    def _regressed(self) -> dict[str, Wording]:
        """The printed name of each response, or response component."""
        names = self.results.tests.index
        if not self.reduces_y:
            return {name: named(name) for name in names}
        dimensions = zip(names, self.results.solution.y.dimensions, strict=True)
        return {name: say("components.response_component", name=own) for name, own in dimensions}

    def facts(self) -> Iterator[Fact]:
        results = self.results
        yield say("components.scaling"), say("components.standardised" if results.options.scale else "pcr.centred")
        yield say("components.predictors"), _kept(results.x_pca)
        yield say("components.responses"), _kept(results.y_pca) if self.reduces_y else say("components.each_response")
        yield from self.predictors.coding_facts()

    def tables(self) -> Tables:
        results = self.results
        return {
            "importance": self.predictors.importance,
            "x_loadings": lambda: table("x_loadings", results.x_pca.loadings),
            **(
                {"y_loadings": lambda: table("y_loadings", results.y_pca.loadings, rows="response")}
                if self.reduces_y
                else {}
            ),
            "regression": self._regression,
            "tests": self._tests,
            "rsquared": self._rsquared,
            "params": self._params,
            "std_params": lambda: crossed("std_params", results.std_params, "number"),
        }

    def _regression(self) -> Table:
        note = say("components.additive" if self.results.options.scale else "pcr.additive")
        declared = table("regression", self.results.regression, note)
        stubs = {"response": say("symbols.response"), "component": say("components.stub_component")}
        titles = {(0, name): title for name, title in self._regressed.items()}
        return replace(declared, headings={**declared.headings, **stubs}, row_titles=titles)

    def _tests(self) -> Table:
        title, value = say("components.table_tests"), say("symbols.rsquared")
        declared = table_of_tests(title, self.results.tests, value, row_titles=self._regressed)
        return replace(declared, headings={**declared.headings, None: say("symbols.response")})

    def _rsquared(self) -> Table:
        declared = table("rsquared", self.results.rsquared.to_frame(), rows="response")
        if (held_out := self.results.held_out_rsquared) is None:
            return declared
        frame = declared.frame.assign(cv_rsquared=held_out)
        headings = {**declared.headings, "cv_rsquared": say("components.cv_rsquared", folds=FOLDS)}
        return replace(declared, frame=frame, kinds="bounded", headings=headings)

    def _params(self) -> Table:
        moments = self.results.solution.x.axes.moments
        return replace(
            crossed("params", self.results.params, "coefficient"),
            row_titles={"Intercept": say("symbols.intercept")},
            multiplies=[1, *np.hypot(moments.mean, moments.sd(0))],
        )

    def sentences(self) -> Iterator[Wording]:
        results, x, names, scale = self.results, self.results.x_pca, self._regressed, self.results.options.scale
        yield say("components.pcr_opening" if scale else "pcr.opening", n=x.nobs, count=x.ncomp, share=_share(x))
        yield from reason_reported(x.solution.retention, x.options.ncomp)
        if self.reduces_y:
            y = results.y_pca
            yield say(
                "components.responses_reduced" if scale else "pcr.responses_reduced", count=y.ncomp, share=_share(y)
            )
            yield from reason_reported(y.solution.retention, y.options.ncomp)
        yield from self.predictors.coding_sentences()
        for name, test in results.tests.iterrows():
            verdict = "found" if test["pvalue"] < 0.05 else "absent"
            yield say(f"components.regression_{verdict}", name=names[str(name)], rsquared=test["value"], test=test)
        if (held_out := results.held_out_rsquared) is None:
            yield say("components.not_validated")
        else:
            both = zip(results.rsquared.items(), held_out, strict=True)
            fits = [say("components.held_out", name=name, value=value, apparent=own) for (name, own), value in both]
            yield say("components.validated", folds=FOLDS, fits=fits)
        for name, test in results.dropped_tests().iterrows():
            if test["pvalue"] < 0.05:
                yield say("components.dropped_matter", name=names[str(name)], gain=test["value"], test=test)

    def screen(self) -> Iterator[Check]:
        return self.predictors.screen()

    def caveats(self, flagged: pd.DataFrame) -> Iterator[Wording]:
        return self.predictors.caveats(flagged)

    def measures(self) -> dict[str, float]:
        x = self.results.x_pca
        return {"ndim": x.ncomp, "explained": _share(x), "rsquared": self.results.rsquared.mean()}

    def checks(self) -> Iterator[Check]:
        yield from self.predictors.checks()
        tests = self.results.dropped_tests()
        if tests["value"].isna().all():
            cause = say("components.few_rows" if tests["df_num"].any() else "components.none_dropped")
            yield inapplicable("dropped_components", cause)
            return
        for name, test in tests.iterrows():
            yield check_from_test(f"dropped_components: {name}", test, say("components.keep_more"))

    def compared(self) -> Compared:
        return Compared("Coefficients", say("compare.coefficients"), self.results.params)
