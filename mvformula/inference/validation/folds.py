"""Which rows are held out together: random folds, given ones, and groups of rows that must not be parted."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from mvformula.arrays import Floats, Foreign, Ints
from mvformula.caller import warn
from mvformula.data.columns import Column, read_column
from mvformula.data.ordering import sortable
from mvformula.design.rows import Rows
from mvformula.design.weights import check_folds
from mvformula.errors import DataError, DataWarning, OptionError, check_number, listed
from mvformula.formula.terms import keys_of
from mvformula.inference.capabilities import Classes
from mvformula.locale import Wording, say

Folds: TypeAlias = int | Literal["loo"]


def scheme_of(folds: Folds) -> Wording:
    """Name a way to hold rows out."""
    return say("validation.leave_one_out") if folds == "loo" else say("validation.folds", folds=folds)


class _Labels(NamedTuple):
    """Each row's place among the `levels`, which all have rows; and the `name` of their column, if they have one."""

    codes: Ints
    levels: pd.Index
    name: str | None

    def weights_at(self, weights: Floats) -> Iterator[Floats]:
        """Yield the weights of the rows with each label, and none for the others."""
        return (weights * (self.codes == code) for code in range(len(self.levels)))

    def spanning(self, codes: Ints) -> pd.Index:
        """Return the labels whose rows do not all have the same one of other `codes`."""
        one = np.zeros(len(self.levels), codes.dtype)
        one[self.codes] = codes
        return self.levels[np.unique(self.codes[one[self.codes] != codes])]


@dataclass(frozen=True)
class Scheme:
    """The folds of some rows, which any fit of the same rows can be validated on.

    Attributes
    ----------
    name : str or Message
        The scheme, in words.
    deal : callable or None
        Yields, for each fold of each repeat, the weight that each row has in it; the same on every call. None leaves
        out one case at a time.
    count : int
        The folds in one repeat.
    groups : array or None
        The number of each row's group.
    labels : Index or None
        What the folds are called, if they were given.
    seed : int or None
        The seed that was asked for, if the folds are random.
    """

    name: Wording
    deal: Callable[[], Iterator[Floats]] | None
    count: int = 1
    repeats: int = 1
    groups: Ints | None = None
    labels: pd.Index | None = None
    seed: int | None = None

    @classmethod
    def of(
        cls,
        rows: Rows,
        classes: Classes | None,
        folds: Foreign,
        seed: int | None,
        groups: Foreign,
        repeats: int,
        others: Sequence[Rows] = (),
    ) -> "Scheme":
        """Read the options of `cross_validate` and `compare`. `others` are the same rows as other fits see them."""
        check_number("repeats", repeats, 1, whole=True)
        is_loo, is_random = isinstance(folds, str) and folds == "loo", not isinstance(folds, str) and not np.ndim(folds)
        if repeats > 1 and not is_random:
            raise OptionError("repeats needs a count of folds, as in folds=10: other folds are the same every time.")
        if is_loo and groups is None:
            return cls(scheme_of("loo"), None)
        together = None if groups is None else _read_labels("groups", groups, rows)
        if is_random:
            return cls._random(rows, classes, folds, seed, together, repeats, others)
        given = together if together and is_loo else _read_labels("folds", folds, rows)
        name = _named("leave_group_out" if is_loo else "given", given, folds=len(given.levels))
        _check_unparted(together, given.codes, "The folds part")
        if classes:
            _warn_of_lost_classes(classes, classes.observed(rows.sample), given)
        deal = partial(given.weights_at, rows.sample.weights)
        return cls(name, deal, len(given.levels), 1, together.codes if together else None, given.levels)

    @classmethod
    def _random(
        cls,
        rows: Rows,
        classes: Classes | None,
        count: int,
        seed: int | None,
        together: _Labels | None,
        repeats: int,
        others: Sequence[Rows],
    ) -> "Scheme":
        check_folds(count)
        weighting, name = rows.sample.weighting, scheme_of(count)
        strata, groups = classes.observed(rows.sample) if classes else None, together.codes if together else None
        if together:
            name = _named("grouped", together, scheme=name)
            if count > len(together.levels):
                raise OptionError(
                    f"folds={count} is more than the {len(together.levels):,} groups. Use fewer folds, or folds='loo' "
                    "to leave out one group at a time."
                )
            if classes:
                _warn_of_lost_classes(classes, classes.observed(rows.sample), together)
        if repeats > 1:
            name = say("validation.repeated", scheme=name, repeats=repeats)
        # Folds are dealt afresh for each fit, so that they are never all in memory; even no seed must be one seed.
        own = secrets.randbits(64) if seed is None else seed
        deal = partial(weighting.folds, count, own, strata, _order(rows, together, others), groups, repeats)
        return cls(name, deal, count, repeats, groups, seed=seed)

    @classmethod
    def of_holdout(
        cls, rows: Rows, classes: Classes | None, holdout: Foreign, seed: int | None, groups: Foreign
    ) -> "Scheme":
        """Make the one fold that a share or a mask holds out."""
        sample = rows.sample
        weighting, together = sample.weighting, None if groups is None else _read_labels("groups", groups, rows)
        codes = together.codes if together else None
        if np.ndim(holdout) == 0:
            strata = classes.observed(sample) if classes else None
            held = weighting.hold_out(holdout, seed, strata, _order(rows, together), codes)
            name: Wording = say("validation.share", share=holdout)
            if together:
                # Whole groups seldom make just the share that was asked for.
                name = _named("share_grouped", together, share=held.sum() / sample.total_weight)
        else:
            marks = np.asarray(_by_row("holdout", holdout, rows))
            if marks.dtype != bool or marks.std() == 0:
                raise OptionError("A holdout mask needs True or False for each row of the data, and some of each.")
            _check_unparted(together, marks, "The holdout mask parts")
            held, name = weighting.values * marks, say("validation.marked")
        return cls(name, lambda: iter([held]), groups=codes)

    def describe(self, number: int) -> str:
        """Name a fold, for an error."""
        return "one of the folds" if self.labels is None else f"the rows of '{self.labels[number]}'"


def _order(rows: Rows, together: _Labels | None, others: Sequence[Rows] = ()) -> Ints:
    """Sort the rows to be dealt. Groups go by their labels, so every fit of one response gets the same folds."""
    if not together:
        return rows.order_with(others)
    columns, places = rows.sample.columns, np.r_[rows.sample.rows]
    responses = [sortable(columns[key], places) for key in keys_of(rows.design.formula.left)]
    return np.lexsort((*responses, sortable(Column(together.codes, levels=together.levels), slice(None))))


def _named(entry: str, labels: _Labels, **fields: object) -> Wording:
    return (
        say(f"validation.{entry}_by", name=labels.name, **fields)
        if labels.name
        else say(f"validation.{entry}", **fields)
    )


def _by_row(option: str, given: Foreign, rows: Rows) -> pd.Series:
    """Return the entry of each row in use. A Series is matched by label, and an array by position."""
    source, index = rows.source, rows.sample.index
    if isinstance(given, str):
        if column := source.find(given):
            given = source.read(column)
        elif given in source.frame.index.names:
            given = source.frame.index.get_level_values(given)
        else:
            choices = "a count, 'loo', labels" if option == "folds" else "labels"
            raise OptionError(f"{option} must be {choices} or the name of a column. {source.describe_absence(given)}")
    if isinstance(given, pd.Series) and source.has_row_labels and not given.index.equals(source.frame.index):
        if given.index.equals(index):
            return given
        if not (given.index.is_unique and index.is_unique and index.isin(given.index).all()):
            raise DataError(
                f"The row labels of {option} do not match the data's one to one. Give it the data's index, or pass "
                ".to_numpy() to match by position."
            )
        return given.reindex(index)
    if np.ndim(given) != 1 or len(given) not in (len(source.frame), len(index)):
        raise OptionError(f"{option} must have one entry for each row of the data, which has {len(source.frame):,}.")
    series = pd.Series(given, name=getattr(given, "name", None))
    return series.iloc[rows.places] if len(series) == len(source.frame) else series


def _read_labels(option: str, given: Foreign, rows: Rows) -> _Labels:
    series = _by_row(option, given, rows)
    column = read_column(option, series, as_factor=True, strict=False)
    assert column.levels is not None
    if column.gaps is not None:
        raise DataError(
            f"{option} has no label for {column.gaps.sum():,} of the rows in use: "
            f"{listed(rows.sample.index[column.gaps], 3)}. Label them, or refit without them."
        )
    present, codes = np.unique(column.values, return_inverse=True)
    if len(present) < 2:
        raise DataError(
            f"{option} has only the label {listed(column.levels[present])} in the rows used, so holding it out would "
            "leave nothing to fit. Two are needed."
        )
    name = series.name if isinstance(series.name, str) else None
    # A Series that was computed from a column keeps that column's name.
    is_column = isinstance(given, str) or (name in rows.source.names and rows.source.peek(str(name)).equals(given))
    return _Labels(codes, column.levels[present], name if is_column else None)


def count_groups(groups: Foreign, rows: Rows) -> int:
    """Count the groups that have rows."""
    return len(_read_labels("groups", groups, rows).levels)


def _check_unparted(together: _Labels | None, folds: Ints, subject: str) -> None:
    if together and len(parted := together.spanning(folds)):
        raise DataError(
            f"{subject} the rows of {len(parted):,} of the groups: {listed(parted, 3)}. Put all the rows of a group on "
            "one side, or have the rows dealt at random, which keeps groups whole."
        )


def _warn_of_lost_classes(classes: Classes, observed: Ints, given: _Labels) -> None:
    """Warn of the classes that no refit can have seen when their rows are held out."""
    spread = _Labels(observed, classes.levels, None).spanning(given.codes)
    if len(lost := classes.levels[np.unique(observed)].difference(spread, sort=False)):
        warn(
            f"All the rows of the class {listed(lost)} are held out together, so the fit without them cannot predict "
            "that class, and they count as errors. Spread each class over several folds or groups.",
            DataWarning,
        )
