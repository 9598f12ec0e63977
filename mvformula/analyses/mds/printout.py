"""What a map prints."""

from collections.abc import Iterator, Mapping

import pandas as pd

from mvformula.analyses.mds import plots
from mvformula.analyses.mds.headings import dimension_headings
from mvformula.analyses.mds.results import MDSResults
from mvformula.arrays import Label
from mvformula.framework.caveats import rows_left_out
from mvformula.framework.printout import Compared, Printout, Tables
from mvformula.inference.checks import Check
from mvformula.locale import Message, Wording, say
from mvformula.output.cells import Kind
from mvformula.output.summary import Fact
from mvformula.output.table import Table

# Under this, ecologists' rule of thumb takes a map to be useful. No grade is given, as stress grows with the points.
_HIGH_STRESS = 0.2
_MOST_SHARES_REPORTED = 6


class MDSPrintout(Printout[MDSResults]):
    """The summary, report, diagnostics and plots of `mds`."""

    title = say("mds.title")
    headline = "points"
    plots = (plots.map, plots.shepard, plots.stress)

    def facts(self) -> Iterator[Fact]:
        results, options, quality = self.results, self.results.options, self.results.quality
        yield say("mds.method"), say(f"mds.method_{'classical' if options.method == 'classical' else options.kind}")
        if options.add:
            yield say("mds.constant"), say(f"mds.constant_{options.add}", constant=results.solution.constant)
        if options.pair_weights:
            yield say("mds.pairs"), say("mds.pairs_weighted")
        if options.method != "classical":
            search = {"starts": len(results.starts), "best": results.n_best}
            starts = say("mds.starts_given" if options.init else "mds.starts_classical", **search)
            yield (
                say("mds.starts"),
                starts if options.seed is None else say("mds.seeded", starts=starts, seed=options.seed),
            )
        fit = {"stress": quality.stress, "rsquared": quality.rsquared}
        is_sampled = quality.n_points < len(results.solution.points)
        yield say("mds.stress"), say("mds.fit_sampled" if is_sampled else "mds.fit", points=quality.n_points, **fit)
        yield from ((say("mds.warning"), self._advised(doubt)) for doubt in self._doubts().values())

    @staticmethod
    def _advised(doubt: Message) -> Wording:
        """Add the way out, which a report leaves unsaid."""
        if doubt.id == "mds.unconverged":
            return say("mds.more_steps", doubt=doubt)
        return say("mds.try_metric", doubt=doubt) if doubt.id == "mds.clumped" else doubt

    def _doubts(self) -> dict[str, Message]:
        """Say what makes the map doubtful, by the name of the check."""
        options, solution, quality = self.results.options, self.results.solution, self.results.quality
        (n, ndim), spread = solution.points.shape, solution.points.std(axis=0)
        found: dict[str, Message] = {}
        if n - 1 < 4 * ndim:
            found["too_few_points"] = say("mds.few_points", count=ndim, least=4 * ndim + 1)
        elif quality.n_known_pairs is not None and quality.n_known_pairs < 2 * n * ndim:
            found["too_few_points"] = say("mds.few_pairs")
        if quality.are_inputs_equal and n > ndim + 1:
            found["collapsed"] = say("mds.all_equal")
        elif quality.is_clumped and options.method == "nonmetric":
            found["collapsed"] = say("mds.clumped")
        elif empty := int((spread < 1e-5 * spread.max()).sum()):
            found["collapsed"] = say("mds.flat", used=ndim - empty, ndim=ndim)
        if not solution.converged:
            found["unconverged"] = say("mds.unconverged")
        return found

    def tables(self) -> Tables:
        spectrum: Tables = {"eigenvalues": self._eigenvalues} if self.results.options.method == "classical" else {}
        return spectrum | {"points": self._points}

    @property
    def _shares(self) -> pd.Series | None:
        """Each dimension's share of the positive eigenvalues, where they are all known."""
        spectrum = self.results.spectrum
        return None if spectrum is None else self.results.eigenvalues / spectrum.clip(0).sum()

    @property
    def _is_outweighed(self) -> bool:
        return bool(-self.results.lowest_eigenvalue > self.results.eigenvalues.iloc[-1] > 0)

    def _eigenvalues(self) -> Table:
        results, spectrum, lowest = self.results, self.results.spectrum, self.results.lowest_eigenvalue
        frame, notes = results.eigenvalues.to_frame(), []
        if (shares := self._shares) is not None:
            frame = frame.assign(proportion=shares, cumulative=shares.cumsum())
        if lowest < 0 and spectrum is not None:
            notes.append(say("mds.negative", count=int((spectrum < 0).sum()), lowest=lowest))
            notes.append(say("mds.held", absolute=results.gof["absolute"]))
        elif lowest < 0:
            notes.append(say("mds.some_negative", lowest=lowest))
        kinds: dict[str, Kind] = {"eigenvalue": "estimate", "proportion": "percent", "cumulative": "percent"}
        headings: dict[Label, Wording] = {name: say(f"mds.column_{name}") for name in kinds}
        headings[None] = say("symbols.dimension")
        numbers = {name: str(number) for number, name in enumerate(frame.index, 1)}
        return Table(say("mds.eigenvalues"), frame, kinds, notes, headings, numbers)

    def _points(self) -> Table:
        points, shares = self.results.points, self.results.quality.shares
        kinds: dict[str, Kind] = {**dict.fromkeys(points.columns, "estimate"), "point_stress": "percent"}
        frame = points if shares is None else points.assign(point_stress=shares.copy())
        headings = dimension_headings(points.columns) | {
            "point_stress": say("mds.point_stress"),
            None: say("mds.point"),
        }
        return Table(say("mds.coordinates"), frame, kinds, headings=headings)

    def sentences(self) -> Iterator[Wording]:
        results, options, origin = self.results, self.results.options, self.results.whole_origin
        quality, points = results.quality, len(results.solution.points)
        yield say(f"mds.opening_{options.method}", points=points, count=options.ndim)
        if origin.design and not results.design.formula.right:
            yield from rows_left_out(origin.design)
        yield from origin.sentences()
        yield from self._classical_sentences() if options.method == "classical" else self._search_sentences()
        fit = {"stress": quality.stress, "rsquared": quality.rsquared, "points": quality.n_points}
        yield say("mds.reported_sampled" if quality.n_points < points else "mds.reported", **fit)
        if quality.stress > _HIGH_STRESS:
            yield say("mds.high_stress", limit=_HIGH_STRESS)
        yield from self._doubts().values()

    def _classical_sentences(self) -> Iterator[Wording]:
        results = self.results
        if results.options.add:
            yield say(f"mds.corrected_{results.options.add}", constant=results.solution.constant)
        if (shares := self._shares) is not None:
            each = [say("mds.share", share=share) for share in shares.iloc[:_MOST_SHARES_REPORTED]]
            total = "positive" if results.lowest_eigenvalue < 0 else "variance"
            yield say(f"mds.explained_{total}", count=len(each), shares=each)
        if self._is_outweighed:
            yield say("mds.outweighs")

    def _search_sentences(self) -> Iterator[Wording]:
        results = self.results
        yield say(f"mds.fitted_{results.options.kind}")
        if results.options.pair_weights:
            yield say("mds.weighted_pairs")
        yield say("mds.searched", count=len(results.starts), best=results.n_best)

    def measures(self) -> dict[str, float]:
        return {"ndim": self.results.options.ndim, "stress": self.results.stress, "rsquared": self.results.rsquared}

    def checks(self) -> Iterator[Check]:
        results, doubts = self.results, self._doubts()
        is_high = results.stress > _HIGH_STRESS
        note: Wording = say("mds.high_stress" if is_high else "mds.usual_stress", limit=_HIGH_STRESS)
        yield Check("stress", results.stress, flagged=is_high, note=note)
        for name in ("too_few_points", "collapsed", "unconverged"):
            note = self._advised(doubts[name]) if name in doubts else ""
            yield Check(name, float(name in doubts), flagged=name in doubts, note=note)
        if results.options.method == "classical":
            large = self._is_outweighed
            note = say("mds.try_add", doubt=say("mds.outweighs")) if large else ""
            yield Check("lowest_eigenvalue", results.lowest_eigenvalue, flagged=large, note=note)
        else:
            lone = results.n_best == 1 < len(results.starts)
            note = say("mds.lone_best" if lone else "mds.of_starts", starts=len(results.starts))
            yield Check("best_recurred", results.n_best, flagged=lone, note=note)
        point, share = results.quality.worst_point, results.quality.worst_share
        if point is not None and share is not None:
            heavy = share > 4 / results.nobs and results.stress > 0.01
            label, is_weighted = str(results.roster.labels[point]), results.design.weight_scale.is_unequal
            note = say("mds.worst_for_weight" if is_weighted else "mds.worst", label=label)
            yield Check("worst_point", share, flagged=heavy, note=note)

    def dimension_titles(self) -> Mapping[Label, Wording]:
        return dimension_headings(self.results.points.columns)

    def compared(self) -> Compared:
        return Compared("Coordinates", say("mds.coordinates"), self.results.points, self.results.points, "procrustes")
