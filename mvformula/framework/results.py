"""The base of every Results: frozen options, a design, a solution, and rows that may be absent."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, ClassVar, Generic, NoReturn, Self, TypeVar, Unpack, cast

import numpy as np
import pandas as pd
from statsmodels.base import model as statsmodels_base

from mvformula.arrays import Floats, Foreign, Ints, Label
from mvformula.caller import uses_caller
from mvformula.data.source import Source
from mvformula.design.design import Design
from mvformula.design.partitioned.sample import PartitionedSample
from mvformula.design.partitioned.schedule import lazily
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.design.weight_scale import WeightType
from mvformula.errors import NotApplicableError, OptionError, check_choice, listed
from mvformula.formula.vocabulary import check_holds_no_table
from mvformula.framework import files
from mvformula.framework.caveats import flagged_in
from mvformula.framework.findings import all_findings, finding, lasting_state, restore_findings
from mvformula.framework.model import ANALYSES, Model
from mvformula.framework.options import Options
from mvformula.framework.printout import Printout, Tables
from mvformula.framework.weighted import weight_checks, weighted_report, weighted_table
from mvformula.inference.capabilities import Quantity, Reads, Resamples
from mvformula.inference.checks import Check
from mvformula.inference.resampling.bootstrap import Bootstrap, Names
from mvformula.inference.resampling.resampler import Estimates, Resampler
from mvformula.inference.tests import make_tests
from mvformula.locale import say, write
from mvformula.locale.voice import speaking
from mvformula.output.defaults import read_labels, voice_for
from mvformula.output.printed import prose
from mvformula.output.summary import Fact, Printable, Summary, SummaryOptions
from mvformula.plotting import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Asked = TypeVar("Asked", bound=Options, covariant=True)
Solution = TypeVar("Solution", covariant=True)


class Results(Printable, statsmodels_base.Results, Generic[Asked, Solution]):  # type: ignore[misc]
    """What every analysis returns. A subclass labels its solution's arrays, and names its `main_estimates`.

    Attributes
    ----------
    model : Model
        The model that was fitted.
    solution : record
        The estimates, as bare arrays.
    """

    main_estimates: ClassVar[tuple[str, ...]]
    """The attributes that `tidy` lists; the first is `params`."""

    def __init__(self, model: Model[Foreign, Foreign], solution: Solution) -> None:
        self.model, self.solution = model, solution

    @property
    def options(self) -> Asked:
        """The options, which are frozen."""
        return cast(Asked, self.model)

    @property
    def design(self) -> Design:
        """The variables, with their levels and what their transforms learned."""
        return self.model.design

    @property
    def rows(self) -> Rows:
        """The data, if the fit still has it."""
        return self.model.rows

    @property
    def printout(self) -> Printout[object]:
        """What the summary, the report and the plots are made from."""
        return self.model.printout(self)

    @property
    def formula(self) -> str:
        """The formula, as it was written."""
        return self.model.formula

    @property
    def nobs(self) -> float:
        """The number of cases: the rows used, or the sum of their frequencies."""
        nobs = self.rows.nobs
        return int(nobs) if nobs == int(nobs) else nobs

    @property
    def weight_type(self) -> WeightType | None:
        """How the weights were read, if there are any."""
        return None if self.design.weights is None else self.design.weight_scale.kind

    @property
    def effective_nobs(self) -> float:
        """Kish's (Σw)² / Σw² under sampling weights; otherwise `nobs`."""
        return self.nobs / self.design.weight_scale.design_effect

    @property
    def params(self) -> pd.DataFrame | pd.Series:
        """The main estimates, under statsmodels' name."""
        return cast("pd.DataFrame | pd.Series", getattr(self, self.main_estimates[0]))

    @property
    def bse(self) -> pd.Series:
        """The standard errors of `params`, where theory gives them."""
        raise NotApplicableError(
            "Only a one-response manova or quant1 has standard errors from theory. For others, see bootstrap(); to set "
            "fits side by side, see compare()."
        )

    @property
    def tests(self) -> pd.DataFrame:
        """The headline tests, as one test table; it has no rows where the method has no tests."""
        return make_tests([], np.nan, np.nan, np.nan)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table of the summary, whole and as numbers, by name."""
        return {name: build().numbers for name, build in self.printout.tables().items()}

    def initialize(self, model: Foreign, params: Foreign, **_: Foreign) -> NoReturn:
        """Refuse statsmodels' hook for replacing the estimates, since Results do not change."""
        raise NotApplicableError("Results do not change after the fit. Use update() for a new fit.")

    def predict(self, new: Foreign = None) -> pd.Series | pd.DataFrame:
        """Refuse, where the analysis has no response to predict."""
        raise NotApplicableError(f"{self.model.name} predicts nothing. For the scores of new rows, use transform().")

    @uses_caller
    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Summarise the fit.

        Parameters
        ----------
        tables : str or list of str, optional
            Which tables to print, by their names in `Results.tables`. All by default.
        digits : int
            Decimal places, 3 by default.
        max_rows : int or None
            Longer tables are cut in print, at 60 by default; None cuts nothing.
        labels : mapping, optional
            A printed label for each variable's name.
        lang : {"en", "ja", "ko"}, optional
            The language. This, the labels and the digits default to those of `mvformula.options`.
        stars : bool
            Mark p-values under .05, .01 and .001.
        sort : bool
            Order the rows of loadings by the dimension that they load on most, then by size.
        hide, bold : float, optional
            Leave blank the loadings that are smaller than `hide`, and set in bold those that reach `bold`.
        caption, note, label : str, optional
            A title in place of the usual one, a note of your own, and a key for cross-references in LaTeX and HTML.

        Returns
        -------
        Summary
        """
        return self._summary_of(self.printout.tables(), options)

    def _data_facts(self) -> list[Fact]:
        """State what was analysed. The model knows, unless some of it was learned from the rows."""
        return self.model.facts()

    def _summary_of(self, tables: Tables, options: SummaryOptions) -> Summary:
        by_shuffles = self.printout.by_shuffles
        noted = {name: partial(weighted_table, self.design, build, by_shuffles) for name, build in tables.items()}
        facts = [*self._data_facts(), *self.printout.facts()]
        return Summary(self.printout.title, facts, noted, glossary=self.design.glossary, **options)

    def _brief(self) -> Summary:
        printout = self.printout
        facts, tables, glossary = self._data_facts(), printout.tables(), self.design.glossary
        brief = Summary(printout.title, facts, tables, glossary=glossary, tables=printout.headline, max_rows=15)
        brief.add_text(say("fit.see_summary"))
        return brief

    def with_labels(self, labels: Mapping[Label, str]) -> Self:
        """Return the same fit, which prints and plots these labels for its variables. Its frames keep their names.

        Parameters
        ----------
        labels : mapping
            A printed label for each variable's name. They add to its own, and last through `update` and `save`.

        Returns
        -------
        Results

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.manova("petal_width ~ species", mv.datasets.load("iris"))
        >>> "Petal width (cm)" in res.with_labels({"petal_width": "Petal width (cm)"}).report()
        True
        """
        labelled = copy.copy(self)
        labelled.model = self.model.with_labels(read_labels(labels))
        return labelled

    def speaking(self, lang: str | None = None, labels: Foreign = None) -> AbstractContextManager[None]:
        """Write messages in a language, with the printed names of this fit's variables, for a while."""
        return speaking(voice_for(self.design.glossary, lang, labels))

    @uses_caller
    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the headline results in APA-style sentences.

        Parameters
        ----------
        labels : mapping, optional
            A printed label for each variable's name.
        lang : {"en", "ja", "ko"}, optional

        Returns
        -------
        str
            A `Document` sets its symbols in italics.
        """
        design, printout = self.design, self.printout
        opening, *found = printout.sentences()
        found = [
            *printout.left_out(design),
            *weighted_report(design, found, printout.of_subjects, printout.by_shuffles),
        ]
        sentences = [opening, *found, *printout.caveats(self.flagged)]
        return prose(sentences, design.glossary, labels, lang)

    @finding
    def flagged(self) -> pd.DataFrame:
        """The checks of the rows that the report must own up to."""
        return flagged_in(self.rows, self.printout.screen)

    @uses_caller
    def diagnostics(self, lang: str | None = None) -> pd.DataFrame:
        """Check the method's assumptions and fit.

        Parameters
        ----------
        lang : {"en", "ja", "ko"}, optional
            The language of the notes.

        Returns
        -------
        DataFrame
            A row per check: the columns of a test table (NaN where the check is no test), `flagged`, and a `note`.
        """
        found = [*weight_checks(self.design), *self.printout.checks()]
        with self.speaking(lang):
            checks = [check._replace(note=write(check.note)) for check in found]
        return pd.DataFrame(checks, columns=list(Check._fields)).set_index("check")

    def tidy(self) -> pd.DataFrame:
        """List the estimates, one to a row.

        Returns
        -------
        DataFrame
            `quantity` is the attribute that holds the `estimate`; `variable` and `dimension` are its row and column.
        """
        return _long({name: self._estimate(name) for name in self.main_estimates})

    def _estimate(self, name: str) -> pd.DataFrame | pd.Series:
        """Return an attribute with the labels that `tidy` and `bootstrap` give it."""
        return cast("pd.DataFrame | pd.Series", getattr(self, name))

    @uses_caller
    def glance(self) -> pd.DataFrame:
        """Return one row of fit measures."""
        return pd.DataFrame([{"nobs": self.nobs, **self.printout.measures()}])

    @uses_caller
    def augment(self, new: Foreign = None) -> pd.DataFrame:
        """Return the data with per-row results added.

        Parameters
        ----------
        new : DataFrame, optional
            Other rows, in place of the fitted table.

        Returns
        -------
        DataFrame
            Every row of the table; one that could not be used has NaN. An added column whose name is taken gets a
            trailing underscore.
        """
        source = self.rows.source if new is None else Source.of(new)
        if source.partitions is None:
            return self._augmented(source.table(), self._read_whole(None if new is None else source))
        # Workers get the fit without its rows.
        bare = self._without_rows()
        read = cast(PartitionedSample, self.rows.sample).read if new is None else bare._read_whole  # noqa: SLF001
        return lazily(source.partitions, lambda part: bare._augmented(part.copy(), read(part)))  # noqa: SLF001

    def _augmented(self, table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
        columns = {}
        for added in self._per_row(sample):
            for name, values in (added if sample.padded else sample.pad(added)).items():
                while name in table.columns or name in columns:
                    name = f"{name}_"
                columns[name] = values.array
        whole = pd.concat([table, pd.DataFrame(columns, table.index, copy=False)], axis=1)
        whole.attrs, whole.columns.name = table.attrs, table.columns.name
        return whole

    def _read(self, new: Foreign) -> Sample:
        """Return the new rows, or with None the fitted ones."""
        return self.rows.replay(new, self.solution.keys if isinstance(self.solution, Reads) else ())

    def _read_whole(self, new: Foreign) -> Sample:
        """Return the rows with every variable that `augment` needs."""
        return self._read(new)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        """Return the columns that `augment` adds. Each capability adds its own."""
        return []

    @uses_caller
    def plot(
        self, kind: str | None = None, ax: Axes | None = None, *, lang: str | None = None, **options: Foreign
    ) -> Axes:
        """Draw a picture of the fit.

        Parameters
        ----------
        kind : str, optional
            Which picture; the class's documentation lists them, with their options. The usual one by default.
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        lang : {"en", "ja", "ko"}, optional

        Returns
        -------
        matplotlib Axes
        """
        plots = {plot.__name__: plot for plot in self.printout.plots}
        kind = self.printout.usual_plot(options) if kind is None else kind
        check_choice("kind", kind, plots)
        known = list(inspect.signature(plots[kind]).parameters)[2:]
        if unknown := [name for name in options if name not in known]:
            raise OptionError(f"The '{kind}' plot has no option {listed(unknown)}. It has {listed(known) or 'none'}.")
        with self.speaking(lang):
            return canvas.draw(plots[kind], self, ax, **options)

    @uses_caller
    def bootstrap(self, n: int = 999, level: float = 0.95, seed: int | None = 0) -> Bootstrap:
        """Refit on resampled rows, within groups where there are any, for intervals of the estimates.

        Parameters
        ----------
        n : int
            The number of resamples.
        level : float
            The coverage of the intervals.
        seed : int or None
            Fixed by default, so that a rerun gives the same table.

        Returns
        -------
        Bootstrap
            With `table`, `summary()` and `report()`; `["loadings"]` picks one quantity.
        """
        model, fitted = self.model, self.solution
        if not isinstance(fitted, Resamples):
            way_out = " See permutation_test()." * hasattr(self, "permutation_test")
            raise NotApplicableError(f"{model.name} has no estimates to bootstrap.{way_out}")
        return self._resampler(
            fitted.estimates(),
            lambda sample: model.resample(self.rows.on(sample), fitted),
            model.resampled_groups(fitted),
        ).run(n, level, seed, [*model.facts(), *model.resample_facts(fitted)])

    def _resampler(self, estimates: Estimates, refit: Callable[[Sample], Estimates], strata: Ints | None) -> Resampler:
        frames = {quantity: self._labelled(quantity, values) for quantity, values in estimates.items()}
        long = _long({quantity.name: frame for quantity, frame in frames.items()})
        axes = {quantity: frame.axes for quantity, frame in frames.items()}
        return Resampler(
            self.rows.sample,
            estimates,
            pd.MultiIndex.from_frame(long.drop(columns="estimate")),
            Names(axes, self.design.glossary, self.printout.dimension_titles()),
            refit,
            strata,
            self._established,
        )

    def _labelled(self, quantity: Quantity, values: Floats) -> pd.DataFrame:
        if quantity.labels is not None:
            return pd.DataFrame({quantity.name: values}, list(quantity.labels))
        return pd.DataFrame(self._estimate(quantity.name)).iloc[: len(values), : values[0].size]

    def _established(self, level: float, seed: int | None) -> int:
        """Count the leading canonical dimensions that a test sets apart from zero."""
        return 0

    @uses_caller
    def update(self, formula: str | None = None, **options: Foreign) -> Self:
        """Refit with a change.

        Parameters
        ----------
        formula : str, optional
            A formula in which `.` is the old side, as in `". ~ . - x"`.
        **options
            Options to change, or other `data`.

        Returns
        -------
        Results
        """
        return cast(Self, self.model.changed(formula, **options).with_labels(self.design.labels).fit())

    @uses_caller
    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, without its rows, to a file that `load` opens in this and every later version.

        Parameters
        ----------
        path : str or Path
            If saving fails, a file that is there already stays whole.

        Examples
        --------
        >>> import mvformula as mv
        >>> mv.lda("species ~ .", mv.datasets.load("iris")).save("iris.mvf")
        >>> mv.load("iris.mvf").hit_rate
        0.98
        """
        model = self.model.without_rows()
        files.write(path, files.Contents(model.name, model.as_dict(), model.design, self.solution, self._findings()))

    @uses_caller
    def remove_data(self) -> None:
        """Drop the rows, in place. The fit keeps what a saved one does, and its pickle holds no row."""
        self._findings()
        for variable in self.design.formula.variables.values():
            if variable.expression:
                check_holds_no_table(variable.expression)
        self.__dict__ = self._without_rows().__dict__

    def _findings(self) -> dict[str, object]:
        self.rows.check_unchanged()
        return all_findings(self)

    def _without_rows(self) -> Self:
        bare = copy.copy(self)
        bare.model = self.model.without_rows()
        return bare

    def __getstate__(self) -> dict[str, object]:
        return lasting_state(self)


def load(path: str | PathLike[str]) -> Results[Options, Foreign]:
    """Open a fit that `Results.save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    Results
        With the same estimates, tests and summary (less its per-row tables), which apply to new rows as before.
    """
    contents = files.read(path, {name: ["formula", *kind.defaults()] for name, kind in ANALYSES.items()})
    model = ANALYSES[contents.analysis].assembled(Rows(contents.design), contents.options)
    results: Results[Options, Foreign] = model.present(contents.solution)
    restore_findings(results, contents.findings)
    return results


def _long(quantities: Mapping[str, pd.DataFrame | pd.Series]) -> pd.DataFrame:
    parts = []
    for quantity, estimates in quantities.items():
        values = pd.DataFrame(estimates)
        rows = [": ".join(map(str, row)) if isinstance(row, tuple) else row for row in values.index]
        long = {
            "quantity": quantity,
            "variable": np.tile(np.array(rows, dtype=object), values.shape[1]),
            "dimension": np.repeat(values.columns.to_numpy(object), len(values)),
            "estimate": values.to_numpy(float).ravel(order="F"),
        }
        parts.append(pd.DataFrame(long))
    return pd.concat(parts, ignore_index=True)
