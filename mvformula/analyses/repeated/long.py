"""Read long data, which has a row for each subject and occasion, into a row for each subject."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from mvformula.analyses.repeated.order import natural_order
from mvformula.arrays import Bools, Floats, Foreign, Ints, Label
from mvformula.caller import warn
from mvformula.data import checks
from mvformula.data.columns import Column, distinct, factor_of, read_column, read_numbers
from mvformula.data.source import Source
from mvformula.design.reading import Reading, Request
from mvformula.design.refusals import check_sides_are_apart
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import DataError, DataWarning, FormulaError, OptionError, listed
from mvformula.formula.terms import Formula, keys_of
from mvformula.memory import check_fits

_MOST_NAMED, _AGREEMENT = 5, 0.8


@dataclass(frozen=True)
class LongRows(Rows):
    """A row for each subject, whose response has a column for each occasion, and the `long` table that gave them."""

    long: "_LongTable | None" = None

    def table_for_refit(self, data: Foreign) -> Source:
        """Return the long table, or other `data`."""
        assert self.long
        return Rows(self.design, _source=self.long.source).table_for_refit(data)

    def lengthened(self, keys: Sequence[str]) -> tuple[pd.DataFrame, Sample]:
        """Return the long table, and the rows of the subjects in use with some variables and the within factors."""
        assert self.long
        long, sample, table = self.long, self.sample, self.long.source.table()
        subjects, occasions = np.zeros((2, len(table)), int)
        subjects[long.rows], occasions[long.rows] = long.subjects, long.occasions
        factors = keys_of(self.design.formula.covariates)
        codes = np.unravel_index(occasions, [len(self.design.levels(key)) for key in factors])
        columns = {key: Column(sample.columns[key].values[subjects]) for key in keys}
        columns |= dict(zip(factors, map(Column, codes), strict=True))
        return table, Sample(columns, table.index, long.rows[np.isin(long.subjects, np.r_[sample.rows])])


def read_long(
    request: Request, source: Source, subject: Sequence[str], within: Mapping[str, Sequence[Label] | None]
) -> tuple[Rows, dict[str, pd.Index]]:
    """Return the subjects' rows, and the levels of each within factor."""
    formula = request.formula
    check_sides_are_apart(formula)
    if len(keys_of(formula.left)) > 1:
        raise FormulaError("Long data has one response, as in 'y ~ group'. For a column per occasion, omit subject=.")
    response = formula.variables[formula.left[0][0]]
    values = _response(request, source)
    table = _LongTable.of(source, subject, within, ~np.isnan(values))
    between = [name for key in keys_of(formula.right) for name in formula.variables[key].inputs]
    between = list(dict.fromkeys(between if request.weights is None else [*between, request.weights]))
    table.refuse_repeats(between)
    constant = {name: table.per_subject(name, name == request.weights) for name in between}
    wide = Source.of(pd.DataFrame(constant, table.names))
    wide.vectors[response.label] = occasions = table.spread(values, request.missing == "raise")
    _check_cases(occasions)
    spread = replace(response, inputs=(response.label,), expression=None)
    formula = replace(formula, variables=formula.variables | {response.key: spread})
    return LongRows(**vars(Rows.read(replace(request, formula=formula), wide)), long=table), table.levels


def _response(request: Request, source: Source) -> Floats:
    left, key = request.formula.left, request.formula.left[0][0]
    variable = request.formula.variables[key]
    alone = Request(Formula(left, [], [], {key: variable}))
    reading = Reading(alone, source)
    reading.counts.check(alone)
    if (column := reading.columns[key]).levels is not None or column.values.ndim > 1:
        raise DataError(f"The response '{variable.label}' must be one column of numbers.")
    return np.asarray(column.values, float)


def _check_cases(wide: pd.DataFrame) -> None:
    """Refuse totals among the subjects, and warn of codes for gaps: reading a matrix checks neither."""
    values = wide.to_numpy()
    columns = {name: read_numbers(name, own) for name, own in zip(wide.columns, values.T, strict=True)}
    checks.judge([checks.examine(wide, columns, ~np.isnan(values).any(axis=1))], {})


def _labels(source: Source, name: str, measured: Bools) -> Column:
    """Read a column of subjects or occasions, which every measured row must fill."""
    column = factor_of(read_column(name, source.read(source.find(name) or name), as_factor=True))
    if column.gaps is not None and (blank := source.frame.index[column.gaps & measured]).size:
        raise DataError(
            f"'{name}' is blank in {len(blank):,} rows that have a response (rows {listed(blank, _MOST_NAMED)}). Fill "
            "it in (with .ffill() if its cells were merged), or drop those rows."
        )
    return column


@dataclass(frozen=True)
class _LongTable:
    """The labelled `rows` of a table, each with its place among the subjects' `names` and among the occasions."""

    source: Source
    subject: Sequence[str]
    rows: Ints
    subjects: Ints
    names: pd.Index
    occasions: Ints
    levels: dict[str, pd.Index]

    @classmethod
    def of(
        cls, source: Source, subject: Sequence[str], within: Mapping[str, Sequence[Label] | None], measured: Bools
    ) -> "_LongTable":
        columns = {name: _labels(source, name, measured) for name in (*subject, *within)}
        rows = np.flatnonzero(np.all([column.values >= 0 for column in columns.values()], axis=0))
        subjects = np.zeros(len(rows), np.int64)
        for name in subject:
            codes = columns[name].values[rows]
            subjects = distinct(subjects * (int(codes.max()) + 1) + codes)[1].astype(np.int64)
        example = np.empty(subjects.max() + 1, int)
        example[subjects] = rows
        parts = [pd.Index(columns[name].to_series(example), name=name) for name in subject]
        levels, occasions = {}, np.zeros(len(rows), np.int64)
        for name, declared in within.items():
            column = columns[name]
            order = (
                _levels(source.read(source.find(name) or name), column, rows, subjects)
                if declared is None
                else pd.Index(list(declared))
            )
            column, unknown = column.matched(order, rows)
            if len(unknown):
                raise OptionError(f"The levels given for '{name}' lack {listed(unknown)}. List every level.")
            levels[name], occasions = order, occasions * len(order) + column.values[rows]
        names = parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)
        return cls(source, subject, rows, subjects, names, occasions, levels)

    @cached_property
    def _width(self) -> int:
        return math.prod(map(len, self.levels.values()))

    def _who(self, subject: int) -> str:
        name = self.names[subject]
        return f"'{', '.join(map(str, name)) if isinstance(name, tuple) else name}'"

    def _when(self, occasion: int) -> str:
        codes = np.unravel_index(occasion, [len(levels) for levels in self.levels.values()])
        pairs = zip(self.levels.items(), codes, strict=True)
        return ", ".join(f"{name} '{levels[int(code)]}'" for (name, levels), code in pairs)

    def refuse_repeats(self, between: Sequence[str]) -> None:
        """Refuse two rows for one subject and occasion."""
        cells = pd.Index(self.subjects * self._width + self.occasions)
        if np.diff(np.sort(cells)).all():
            return
        repeats = cells[cells.duplicated()].unique()
        (subject, occasion), rows = divmod(int(repeats[0]), self._width), self.rows[cells == repeats[0]]
        said = f"Subject {self._who(subject)} has {len(rows)} rows for {self._when(occasion)}"
        said += f", and {len(repeats) - 1:,} other cells are repeated too." if len(repeats) > 1 else "."
        for name in between:
            if np.ndim(values := self.source.read(name)) == 1 and values.iloc[rows].nunique() > 1:
                raise DataError(f"{said} They differ in '{name}'. {self._if_it_varies(name)}")
        raise DataError(
            f"{said} Drop a duplicate, average repeated trials first, or add the column that tells them apart to "
            "within= or subject=."
        )

    def _if_it_varies(self, name: str) -> str:
        return (
            f"If the subjects' numbers restart in each group, pass subject={[name, *self.subject]}. If each subject "
            f"had several levels of '{name}', move it from the formula to within=."
        )

    def per_subject(self, name: str, is_weight: bool) -> Foreign:
        """Return each subject's value of a variable. One row may state it for all."""
        if np.ndim(values := self.source.read(name)) > 1:
            raise DataError(f"With long data, each column of the matrix '{name}' must be a column of the table.")
        codes = factor_of(read_column(name, values, strict=False)).values[self.rows]
        chosen, known = np.empty(len(self.names), int), np.flatnonzero(codes >= 0)
        chosen[self.subjects] = np.arange(len(codes))
        chosen[self.subjects[known]] = known
        if (differing := known[codes[known] != codes[chosen][self.subjects[known]]]).size:
            subject = self.subjects[differing[0]]
            both = listed(values.iloc[self.rows[[differing[0], chosen[subject]]]])
            way_out = "A weight belongs to the whole subject." if is_weight else self._if_it_varies(name)
            raise DataError(
                f"'{name}' must be the same in all rows of a subject, but subject {self._who(subject)} has {both}. "
                f"Correct it, or use one value, such as the first. {way_out}"
            )
        return values.iloc[self.rows[chosen]].set_axis(self.names)

    def spread(self, values: Floats, must_be_whole: bool) -> pd.DataFrame:
        """Lay the response out by subject and occasion, and name the subjects that have a gap."""
        measured = ~np.isnan(values := values[self.rows])
        counts = np.bincount(self.subjects[measured], minlength=len(self.names))
        if (lacking := np.flatnonzero(counts < self._width)).size:
            gaps = "; ".join(self._gap(subject, measured) for subject in lacking[:_MOST_NAMED])
            gaps += f"; and {len(lacking) - _MOST_NAMED:,} more" * (len(lacking) > _MOST_NAMED)
            if len(lacking) == len(counts):
                raise DataError(
                    f"No subject has all {self._width:,} occasions: {gaps}. Leave out the rare occasions, or give the "
                    "same label to the same visit. A factor that differs between subjects belongs in the formula."
                )
            said = f"{len(lacking):,} of the {len(counts):,} subjects lack an occasion"
            if must_be_whole:
                raise DataError(f"{said}: {gaps}. Fill them in, or pass missing='drop'.")
            warn(f"{said}, and are dropped: {gaps}.", DataWarning)
        check_fits(3 * len(counts) * self._width, f"A table of {len(counts):,} subjects", "Use fewer occasions.")
        wide = np.full((len(counts), self._width), np.nan, order="F")
        wide[self.subjects, self.occasions] = values
        return pd.DataFrame(wide, self.names, [":".join(map(str, cell)) for cell in product(*self.levels.values())])

    def _gap(self, subject: int, measured: Bools) -> str:
        present = set(self.occasions[measured & (self.subjects == subject)].tolist())
        return f"{self._who(subject)} has no {self._when(min(set(range(len(present) + 1)) - present))}"


def _levels(series: pd.Series, column: Column, rows: Ints, subjects: Ints) -> pd.Index:
    """Order the levels that occur: as declared, by their meaning, as the rows agree, or else as any factor's."""
    assert column.levels is not None
    codes, is_declared = column.values[rows], isinstance(series.dtype, pd.CategoricalDtype)
    levels = column.levels[np.bincount(codes, minlength=len(column.levels)) > 0]
    # astype("category") sorts the labels, which says nothing of their order in time.
    is_chosen = is_declared and (column.ordered or not series.cat.categories.is_monotonic_increasing)
    if is_chosen or not any(isinstance(level, str) for level in levels):
        return levels
    if order := natural_order(levels.tolist()):
        return levels[order]
    agreed = None if is_declared else _agreed_order(codes, subjects, len(levels))
    return levels if agreed is None else column.levels[agreed]


def _agreed_order(codes: Ints, subjects: Ints, count: int) -> Ints | None:
    """Return the order in which most subjects with all levels meet them, unless it could be a shuffle's."""
    width = int(codes.max()) + 1
    owners, met = np.divmod(pd.unique(subjects * width + codes), width)
    is_whole = np.bincount(owners)[owners] == count
    each = met[is_whole][np.argsort(owners[is_whole], kind="stable")].reshape(-1, count)
    if not len(each):
        return None
    # Whatever most subjects share is the median of each place.
    usual = np.sort(each, axis=0)[len(each) // 2]
    return usual if (each == usual).all(axis=1).mean() >= _AGREEMENT else None
