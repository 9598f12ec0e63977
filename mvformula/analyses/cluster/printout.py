"""What a cluster analysis prints."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from mvformula.analyses.cluster import plots
from mvformula.analyses.cluster.dendrogram import dendrogram
from mvformula.analyses.cluster.kmeans import starting_points
from mvformula.analyses.cluster.results import ClusterResults
from mvformula.analyses.distance.origin import Measurement
from mvformula.arrays import Foreign
from mvformula.framework.printout import Compared, Printout, Tables
from mvformula.framework.weighted import weighted_heading
from mvformula.inference.checks import Check
from mvformula.locale import Wording, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table
from mvformula.plotting.canvas import Axes

# Kaufman and Rousseeuw's bound for "no substantial structure".
_NO_STRUCTURE = 0.25
_MANY_NEGATIVE, _FEW_NEAREST, _LOPSIDED, _MOST_REPORTED = 0.1, 0.9, 0.9, 10
_KINDS: dict[str, Kind] = {
    "n": "count",
    "share": "percent",
    "silhouette": "bounded",
    "within_ss": "estimate",
    "explained": "percent",
    "calinski_harabasz": "number",
    "smallest_share": "percent",
    "height": "estimate",
}


class ClusterPrintout(Printout[ClusterResults]):
    """The summary, report, diagnostics and plots of `cluster`."""

    title = say("cluster.title")
    headline = "clusters"

    @property
    def plots(self) -> Sequence[Callable[..., Axes]]:  # type: ignore[override]
        has_centres = bool(self.results.solution.centres)
        return [*[dendrogram] * self._has_tree, *[plots.centers] * has_centres, plots.choices, plots.silhouette]

    def usual_plot(self, options: Mapping[str, Foreign]) -> str:
        return self.plots[self._has_tree and not self.results.rows.are_present].__name__

    @property
    def _has_tree(self) -> bool:
        return self.results.solution.heights is not None

    @property
    def _measurement(self) -> Measurement | None:
        return self.results.whole_origin.measurement

    @property
    def _is_euclidean(self) -> bool:
        centres = self.results.solution.centres
        return bool(centres and centres.ruler.is_euclidean)

    @property
    def _method(self) -> Wording:
        return say(f"cluster.method_{self.results.options.method}")

    def facts(self) -> Iterator[Fact]:
        results, method = self.results, self._method
        if not self._has_tree:
            is_sampled = results.solution.n_distinct > starting_points(results.k)
            fields = {"method": method, "starts": results.options.n_starts, "seed": results.options.seed}
            method = say("cluster.starts_sampled" if is_sampled else "cluster.starts", **fields)
        yield say("cluster.method"), method
        if results.options.k is None:
            yield say("cluster.clusters"), say("cluster.chosen", k=results.k, most=results.choices.index[-1])
        else:
            yield say("cluster.clusters"), say("cluster.asked", k=results.k)
        if n := results.quality.n_sampled:
            yield say("cluster.mean_silhouette"), say("cluster.sampled_value", value=results.silhouette, n=n)
        else:
            yield say("cluster.mean_silhouette"), say("cluster.value", value=results.silhouette)
        if np.isfinite(results.cophenetic):
            yield say("cluster.cophenetic"), say("cluster.value", value=results.cophenetic)
        yield from ((say("fit.caution"), caution) for caution in self._cautions())

    def tables(self) -> Tables:
        centres: Tables = {"centers": self._centres} if self.results.solution.centres else {}
        return {"clusters": self._clusters} | centres | {"choices": self._choices}

    def _table(self, title: Wording, frame: pd.DataFrame, notes: list[Wording]) -> Table:
        headings = {name: say(f"cluster.column_{name}") for name in [frame.index.name, *frame.columns]}
        if "share" in headings:
            headings["share"] = weighted_heading(self.results.design, headings["share"])  # type: ignore[assignment]
        return Table(
            title, frame, _KINDS, [*notes, *[say("cluster.squares_note")] * (not self._is_euclidean)], headings
        )

    def _clusters(self) -> Table:
        results, quality = self.results, self.results.quality
        columns = {"n": results.counts, "share": results.sizes / results.sizes.sum()}
        frame = pd.DataFrame(columns).assign(silhouette=quality.silhouettes, within_ss=quality.within)
        return self._table(say("cluster.sizes"), frame, [say("cluster.silhouette_note")])

    def _centres(self) -> Table:
        results = self.results
        design = results.whole_origin.design
        assert design
        has_levels = any(column.levels is not None for column in design.columns.values())
        headings = {number: say("cluster.numbered", number=number) for number in results.clusters}
        return Table(
            say("cluster.centres"),
            results.centers.T.rename_axis(index="variable", columns=None),
            "estimate",
            [say("cluster.centres_note"), *[say("cluster.levels_note")] * has_levels],
            {**headings, "variable": say("symbols.variable")},
            variables=(0,),
        )

    def _choices(self) -> Table:
        notes: list[Wording] = [say("cluster.choices_note"), *[say("cluster.height_note")] * self._has_tree]
        if n := self.results.quality.n_sampled:
            notes.append(say("cluster.sample_note", n=n))
        return self._table(say("cluster.choices"), self.results.choices, notes)

    def sentences(self) -> Iterator[Wording]:
        results, options = self.results, self.results.options
        yield say("cluster.opening", n=results.nobs, method=self._method)
        yield from results.whole_origin.sentences()
        if not self._has_tree:
            yield say("cluster.starts_reported", starts=options.n_starts)
        if options.k is None:
            yield say("cluster.chosen_reported", k=results.k, most=results.choices.index[-1])
        else:
            yield say("cluster.asked_reported", k=results.k)
        shares = results.sizes / results.sizes.sum()
        if results.k <= _MOST_REPORTED:
            sized = [say("cluster.sized", n=n, share=share) for n, share in zip(results.counts, shares, strict=True)]
            weighted = results.design.weight_scale.is_unequal
            yield say("cluster.sizes_weighted" if weighted else "cluster.sizes_reported", sizes=sized)
        else:
            yield say("cluster.size_range", least=results.counts.min(), most=results.counts.max())
        if n := results.quality.n_sampled:
            yield say("cluster.silhouette_sampled", value=results.silhouette, n=n)
        else:
            yield say("cluster.silhouette_reported", value=results.silhouette)
        if self._is_euclidean:
            yield say("cluster.explained_reported", share=results.explained)
        if np.isfinite(results.cophenetic):
            yield say("cluster.cophenetic_reported", value=results.cophenetic)
        yield from self._cautions()

    def measures(self) -> dict[str, float]:
        results = self.results
        names = ("k", "silhouette", "within_ss", "explained", "cophenetic")
        return {name: getattr(results, name) for name in names}

    def compared(self) -> Compared | None:
        results = self.results
        values = results.centers.T if results.solution.centres else results.sizes.to_frame().T
        return Compared(results.main_estimates[0], say("cluster.column_cluster"), values, by_group=True)

    def _cautions(self) -> Iterator[Wording]:
        return (check.note for check in self._checks_of_fit() if check.flagged)

    def _checks_of_fit(self) -> Iterator[Check]:
        """Make the checks that a reader of the summary must not miss."""
        results, fit, asked = self.results, self.results.solution, self._measurement
        yield _check("silhouette", results.silhouette, results.silhouette <= _NO_STRUCTURE, say("cluster.weak"))
        largest = fit.sizes[0] / fit.sizes.sum()
        yield _check("largest_share", largest, largest > _LOPSIDED, say("cluster.lopsided", share=largest))
        if results.options.k is None:
            is_at_limit = results.k == results.options.max_k < fit.n_distinct
            yield _check("k_at_limit", results.k, is_at_limit, say("cluster.at_limit"))
        if fit.heights is not None:
            below, above = np.append(0, fit.heights)[-results.k :][:2]
            yield _check("gap_at_cut", above - below, above - below <= 1e-10 * above, say("cluster.tied"))
        if results.options.method == "ward" and not self._is_euclidean:
            warning = say("cluster.not_euclidean", metric=asked.name) if asked else say("cluster.taken_as_euclidean")
            yield _check("euclidean", np.nan, True, warning)
        if asked and asked.standardize and fit.centres:
            indicators = int(fit.centres.ruler.coding.has_factor.sum())
            yield _check("standardised_indicators", indicators, indicators > 0, say("cluster.indicators"))

    def checks(self) -> Iterator[Check]:
        results, negative = self.results, self.results.quality.negative_share
        yield from self._checks_of_fit()
        smallest = results.solution.counts.min()
        yield _check("smallest_cluster", smallest, smallest <= 1, say("cluster.alone"))
        yield _check("negative_widths", negative, negative > _MANY_NEGATIVE, say("cluster.negative", share=negative))
        if self._has_tree:
            yield Check("cophenetic", results.cophenetic)
            if results.solution.centres:
                share = results.nearest_share
                yield _check("nearest_center", share, share < _FEW_NEAREST, say("cluster.not_nearest", share=share))


def _check(name: str, value: float, flagged: bool, warning: Wording) -> Check:
    return Check(name, float(value), flagged=bool(flagged), note=warning if flagged else "")
