"""The rows behind a fit: in memory, in Dask partitions, summed up in a matrix, or absent."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from mvformula.arrays import Array, Floats, Foreign, Ints, Places
from mvformula.data import checks
from mvformula.data.checks.cells import warn_of_similar_levels
from mvformula.data.ordering import Key, keys_in, ranks_by, sortable
from mvformula.data.shared import Shared
from mvformula.data.source import Source, folded
from mvformula.design import refusals
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.design.evaluation import Evaluation
from mvformula.design.partitioned.learning import learn_design
from mvformula.design.partitioned.sample import PartitionedSample, Reader
from mvformula.design.reading import Reading, Request, RowCounts, judge
from mvformula.design.relearning import relearned
from mvformula.design.replay import Unseen
from mvformula.design.sample import Cell, Sample, marked
from mvformula.design.scatter import Prepare, scatters
from mvformula.errors import DataError, NotApplicableError, listed
from mvformula.formula.expression import Probe
from mvformula.formula.terms import Formula, keys_of
from mvformula.numerics.gathering import Scatter, gather
from mvformula.numerics.moments import Moments

Estimator: TypeAlias = Callable[["Rows", Coding, bool], Moments]
"""How the moments of some columns are had, with or without what their tests need."""


def product_moments(rows: "Rows", coding: Coding, tested: bool) -> Moments:
    """Sum the products of the complete rows."""
    found, zeros = rows.moments_by(coding, (), tested=tested), np.zeros(len(coding))
    return found[()] if found else Moments(0.0, zeros, zeros[None], zeros)


def published_moments(rows: "Rows", coding: Coding, tested: bool) -> Moments:
    """Read the moments off the matrix that stands in for the rows."""
    source, variables = rows.source, rows.design.formula.variables
    assert source.covariance
    places = [source.names[variables[piece.keys[0]].inputs[0]] for piece in coding.pieces]
    return rows.design.with_noise(source.covariance.moments(places), coding)


def _of_left(formula: Formula, levels: Mapping[str, pd.Index]) -> dict[str, pd.Index]:
    return {key: levels[key] for key in keys_of(formula.left) if key in levels}


@dataclass(frozen=True)
class Rows:
    """The only part of a fit that holds data. `Rows(design)` holds none, and says so to whatever asks for it."""

    design: Design
    estimator: Estimator = product_moments
    _source: Source | None = None
    _sample: Sample | None = None
    _shared: Shared | None = None
    _probes: Mapping[str, Probe] = field(default_factory=dict)

    @classmethod
    def read(cls, request: Request, source: Source) -> "Rows":
        """Apply a formula to a table."""
        formula, weights, optional = request.formula, request.weights, frozenset(request.roles.optional)
        refusals.check_sides_are_apart(formula)
        if matrix := source.covariance:
            refusals.check_fits_covariance(formula, weights)
            read = Evaluation(source, formula.variables, request.roles.factors).columns
            types = {key: column.type for key, column in read.items()}
            design = Design(formula, types, RowCounts(weight=matrix.nobs), optional, None, {}, matrix.origin)
            return cls(design, published_moments, source)
        if source.partitions is not None:
            formula, counts, sums, types, lost = learn_design(request, source)
            weight_scale = sums.scale(request.weight_type)
            design = Design(
                formula,
                types,
                counts.under(weight_scale),
                optional,
                weights,
                _of_left(formula, lost),
                None,
                weight_scale,
            )
            reader = Reader(formula.variables, types, optional, weights, weight_scale=weight_scale)
            reader = replace(reader, needs_one_of=keys_of(formula.right) if request.roles.needs_one else ())
            rows = cls(design, product_moments, source, PartitionedSample(source, reader, design.counts))
        else:
            reading = Reading(request, source)
            sums, weight_scale = reading.sums, reading.sums.scale(request.weight_type)
            judge(request, [checks.examine(source.frame, reading.as_read, reading.rows)])
            reading.counts.check(request)
            columns, lost = reading.columns, {}
            for key in [key for key, column in columns.items() if column.levels is not None]:
                columns[key], lost[key] = reading.settled(key)
            types = {key: column.type for key, column in columns.items()}
            design = Design(
                formula.with_expressions(reading.learned),
                types,
                reading.counts.under(weight_scale),
                optional,
                weights,
                _of_left(formula, lost),
                weight_scale=weight_scale,
            )
            sample = Sample(columns, source.frame.index, marked(reading.rows))
            sample = sample if reading.weights is None else weight_scale.weigh(sample, reading.weights)
            rows = cls(design, product_moments, source, sample, Shared(source.frame, reading.as_read), reading.probes)
        if weights is not None:
            sums.query(weights, request.weight_type)
        for key in [key for key, column in types.items() if column.levels is not None]:
            warn_of_similar_levels(formula.variables[key].label, rows.design.levels(key))
        return rows

    @property
    def are_present(self) -> bool:
        """Whether there are rows, in memory or in partitions."""
        return self._sample is not None

    @property
    def are_partitioned(self) -> bool:
        """Whether the rows are those of a Dask frame."""
        return isinstance(self._sample, PartitionedSample)

    @property
    def in_memory(self) -> bool:
        """Whether the rows are in memory."""
        return self.are_present and not self.are_partitioned

    @property
    def nobs(self) -> float:
        """The number of cases."""
        return self.design.counts.weight if self._sample is None else self._sample.nobs

    @property
    def source(self) -> Source:
        """The table that the rows were read from."""
        if self._source is None:
            raise NotApplicableError(
                "This needs the fitted rows, and a fit that was loaded or had its data removed holds none. Pass rows "
                "where the method takes them, or refit with update(data=...)."
            )
        self.check_unchanged()
        return self._source

    def check_unchanged(self) -> None:
        """Refuse rows that the caller has written to since they were read."""
        if self._shared:
            self._shared.check()

    @property
    def sample(self) -> Sample:
        """The rows in use."""
        if self.design.matrix or not self.source or self._sample is None:
            raise NotApplicableError("This needs the rows, and the fit came from a matrix. Fit the raw data instead.")
        return self._sample

    def table_for_refit(self, data: Foreign) -> Source:
        """Return the same table, or other `data`, with the caller's variables that the formula named."""
        source = Source.of(self.source if data is None else data)
        if self._source:
            source.constants |= self._source.constants
            source.withheld = self._source.withheld
        return source

    def on(self, sample: Sample) -> Self:
        """Return other rows or weights of the same table."""
        return replace(self, _sample=sample, _shared=None)

    def without(self, held: Floats) -> tuple[Self, Sample]:
        """Hold out some of each row's weight. Return the rest and the held rows, transformed as the rest teach."""
        sample = self.sample
        kept = sample.weights - held
        sample = relearned(self.design, self.source, sample, kept)
        return self.on(sample.reweighted(kept)), sample.take(np.flatnonzero(held))

    @property
    def places(self) -> Places:
        """Where the rows in use are in the table."""
        return self.sample.rows

    @property
    def order(self) -> Ints:
        """The rows in use, in an order that their places do not change.

        They go by a numeric response, and then by the table's columns that the formula uses. Only ranks count, so
        units do not.
        """
        return self.order_with(())

    def order_with(self, others: Iterable["Rows"]) -> Ints:
        """Return `order`, with the rows that it cannot tell apart sorted as other fits of the same rows see them."""
        index = self.sample.index
        keys = chain(self.sort_keys(), *(each.sort_keys() for each in others))
        labels = keys_in(index.set_names([None] * index.nlevels).to_frame(index=False), np.arange(len(index)))
        return np.argsort(ranks_by(chain(keys, labels), len(index)), kind="stable")

    @property
    def inputs(self) -> set[str]:
        """The names that the formula reads."""
        variables = self.design.formula.variables
        return {name for key in self.sample.columns.keys() & variables for name in variables[key].inputs}

    def sort_keys(self) -> Iterator[Key]:
        """Yield what the rows are sorted by."""
        sample = self.sample
        columns, rows = sample.columns, np.r_[sample.rows]

        def by_variable(key: str, tied: Ints) -> Array:
            return sortable(columns[key], rows[tied])

        for key in sorted(keys_of(self.design.formula.left)):
            if columns[key].levels is None and columns[key].scale is None and not columns[key].boolean:
                yield partial(by_variable, key)
        source = self.source
        used = sorted(source.names[name] for name in self.inputs & source.names.keys())
        yield from keys_in(source.frame.iloc[:, used], np.r_[self.places])
        # What is left tells twins apart: the caller's own vectors, and the weights.
        yield from (partial(by_variable, key) for key in sorted(columns))
        yield sample.weights.take

    @property
    def counted(self) -> Self:
        """The same cases, each of weight 1."""
        return self if self.sample.cases_weigh_alike else self.on(self.sample.to_power(0))

    def labelled(self, labels: Mapping[str, str]) -> Self:
        """Add printed labels. A name that no column has goes to the only one that differs in case, width or padding.

        SPSS and SAS ignore case, so their labels outlive a change of it.
        """
        if not labels:
            return self
        columns = {name for variable in self.design.formula.variables.values() for name in variable.inputs}
        columns |= set(self._source.names if self._source else ())
        alike: dict[str, list[str]] = {}
        for name in columns:
            alike.setdefault(folded(name).casefold(), []).append(name)
        matches = ((alike.get(folded(name).casefold(), []), labels[name]) for name in labels if name not in columns)
        loose = {found[0]: label for found, label in matches if len(found) == 1}
        return self.under(replace(self.design, labels={**self.design.labels, **loose, **labels}))

    def under(self, design: Design) -> Self:
        """Return the same rows under another formula of their variables."""
        return replace(self, design=design)

    def replay(self, new: Foreign, keys: Iterable[str], unseen: Unseen = "error") -> Sample:
        """Evaluate some variables on new rows; None gives the fitted ones."""
        if new is None:
            return self.sample
        keys = list(keys)
        for key in self._probes.keys() & keys:
            expression = self.design.formula.variables[key].expression
            if expression and not expression.reproduces(self._probes[key]):
                raise NotApplicableError(
                    f"'{expression.label}' no longer gives what it gave in the fit. Refit the model."
                )
        return self.design.replay(new, keys, unseen)

    def moments(self, coding: Coding, tested: bool = False) -> Moments:
        """Return the means and cross-products of some columns; if they are to be `tested`, with what that needs."""
        return self.estimator(self, coding, tested).discreet()

    def for_tests(self, moments: Moments, coding: Coding) -> Moments:
        """Add what tests need to moments that were gathered without it. Only unequal sampling weights need anything."""
        return moments if moments.powers is None else self.moments(coding, tested=True)

    def moments_by(
        self, coding: Coding, keys: Sequence[str], prepare: Prepare | None = None, tested: bool = False
    ) -> dict[Cell, Moments]:
        """Gather the moments in each cell of some factors that has rows, by the cell's codes.

        `prepare` turns each block and its weights into others first.
        """
        sample = self.sample
        refusals.check_size(coding, len(sample))

        def scan(as_root: bool) -> list[dict[tuple[Cell, int], Scatter]]:
            return sample.each(
                lambda run: {
                    (cell, power): each
                    for cell, own in run.split(keys)
                    for power, each in enumerate(scatters(own, coding, as_root, tested, prepare), 1)
                },
                len(coding),
            )

        gathered = gather(scan, len(sample), len(coding), coding.is_categorical)
        found = {
            cell: replace(moments, squared=gathered[cell, 2]) if (cell, 2) in gathered else moments
            for (cell, power), moments in gathered.items()
            if power == 1
        }
        for moments in found.values():
            if not np.isfinite(moments.norms).all():
                huge = coding.labels(np.flatnonzero(~np.isfinite(moments.norms))[:1])
                raise DataError(f"The values of {listed(huge)} are too large to square. Rescale them.")
        return {cell: self.design.with_noise(found[cell], coding) for cell in sorted(found)}

    def refuse_extremes(self, keys: Iterable[str]) -> None:
        """Refuse numbers whose squares, or the squares of those, would leave the range of a float."""
        if self.in_memory:
            columns, variables = self.sample.columns, self.design.formula.variables
            refusals.check_sizes({variables[key].label: columns[key].limits for key in keys})
