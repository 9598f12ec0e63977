"""The rows of a Dask frame. Each partition becomes an ordinary `Sample`, on whichever worker holds it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np
import pandas as pd

from mvformula.arrays import Foreign
from mvformula.data.columns import ColumnType
from mvformula.data.source import Source
from mvformula.design.partitioned.schedule import lazily, on_partitions, used_columns
from mvformula.design.reading import RowCounts
from mvformula.design.replay import Unseen, replay, source_of
from mvformula.design.sample import Labelled, Sample, T
from mvformula.design.weight_scale import WeightScale, read_weights
from mvformula.errors import NotApplicableError
from mvformula.formula.variables import Variable

NEEDS_MEMORY = (
    "This needs all rows in memory, and a Dask frame is never collected unasked. Do it on a sample, as in "
    "fit.update(data=data.sample(frac=0.01).compute())."
)


@dataclass(frozen=True)
class Reader:
    """Turns a partition into its rows in use, or if it `is_new` into all of its rows."""

    variables: Mapping[str, Variable]
    fitted: Mapping[str, ColumnType]
    optional: Collection[str]
    weights: str | None = None
    is_new: bool = False
    unseen: Unseen = "error"
    only: tuple[str, int] | None = None
    weight_scale: WeightScale = field(default_factory=WeightScale)
    power: int = 1
    needs_one_of: Collection[str] = ()

    @property
    def inputs(self) -> set[str]:
        """The columns that the variables read."""
        return {name for variable in self.variables.values() for name in variable.inputs}

    def __call__(self, partition: pd.DataFrame) -> Sample:
        """Read a partition."""
        weights = None if self.weights is None else read_weights(self.weights, Source(partition))
        wanted = None if weights is None else weights > 0
        source = source_of(partition, self.inputs)
        sample = replay(source, self.variables, self.fitted, self.optional, wanted, self.unseen)
        if self.needs_one_of:
            lacking = [own[sample.rows] for key in self.needs_one_of if (own := sample.columns[key].gaps) is not None]
            if len(lacking) == len(self.needs_one_of):
                sample = sample.take(np.flatnonzero(~np.all(lacking, axis=0)))
        sample = replace(sample, padded=self.is_new)
        sample = sample if weights is None else self.weight_scale.weigh(sample, weights).to_power(self.power)
        return sample if self.only is None else sample.where(*self.only)


class PartitionedSample(Sample):
    """A sample that is reached only through `each` and `per_row`. Whatever needs its rows together is refused."""

    _frame: Foreign
    _reader: Reader
    _counts: RowCounts

    def __init__(self, source: Source, reader: Reader, counts: RowCounts | None = None) -> None:
        frame = used_columns(source, reader.inputs | ({reader.weights} if reader.weights else set()))
        vars(self).update(
            columns={key: each.empty() for key, each in reader.fitted.items()},
            padded=reader.is_new,
            _frame=frame,
            _reader=reader,
            _counts=counts,
        )

    def _refuse(self) -> NoReturn:
        raise NotApplicableError(NEEDS_MEMORY)

    rows = table_index = table_weights = table_sampling = property(_refuse)

    def __len__(self) -> int:
        return self._counts.used if self._counts else self._refuse()

    def __repr__(self) -> str:
        return "PartitionedSample()"

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_frame": None}

    @property
    def total_weight(self) -> float:
        """The sum of the weights."""
        return self._counts.weight

    @property
    def cases_weigh_alike(self) -> bool:
        """Whether each case weighs 1."""
        return not self._reader.weight_scale.is_unequal or not self._reader.power

    @property
    def nobs(self) -> float:
        """The number of cases."""
        return self.total_weight if self.cases_weigh_alike else len(self)

    def to_power(self, power: int) -> Sample:
        """Raise the weight of each case to a power."""
        if self.cases_weigh_alike or power == 1:
            return self
        counts = None if power else replace(self._counts, weight=float(len(self)))
        return self._read_by(replace(self._reader, power=power), counts)

    @property
    def _partitions(self) -> Foreign:
        if self._frame is None:
            raise NotApplicableError("A pickled fit does not hold its Dask frame. Pass the rows, or update(data=...).")
        return self._frame

    @property
    def read(self) -> Reader:
        """Turns a partition into its rows in use."""
        return self._reader

    def each(self, function: Callable[[Sample], T], width: int = 1) -> list[T]:
        """Apply a function to the rows of each partition."""
        reader = self._reader
        return on_partitions(self._partitions, lambda partition: function(reader(partition)))

    def per_row(self, function: Callable[[Sample], Labelled]) -> Labelled:
        """Return a function's per-row results as a lazy Dask collection."""
        reader = self._reader
        return lazily(self._partitions, lambda partition: function(reader(partition)))

    def where(self, key: str, code: int) -> Sample:
        """Narrow to one level of a factor."""
        return self._read_by(replace(self._reader, only=(key, code)))

    def _read_by(self, reader: Reader, counts: RowCounts | None = None) -> Sample:
        other = object.__new__(PartitionedSample)
        vars(other).update(vars(self), _reader=reader)
        if counts is None:
            used, weight = np.sum(other.each(lambda run: (len(run), run.total_weight)), axis=0)
            counts = RowCounts(used=int(used), weight=weight)
        vars(other)["_counts"] = counts
        return other
