"""Describe a variable in some nodes of a tree, as a whole or at each level of a predictor."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from mvformula.analyses.trees.conditions import conditions_of
from mvformula.analyses.trees.predictors import RankedPredictor, as_numbers, labels_of, values_of
from mvformula.analyses.trees.ranking import ranked_predictor
from mvformula.analyses.trees.solution import TreeSolution
from mvformula.arrays import Array, Floats, Ints, Label
from mvformula.data.columns import read_column
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, OptionError, TooLargeError, check_number, suggestion
from mvformula.numerics import roundoff
from mvformula.numerics.moments import unbiased_divisor

Nodes: TypeAlias = int | Iterable[int] | Literal["leaves"]

_MOST_CATEGORIES = 200
_OTHER = "(profiled)"


class Profile(NamedTuple):
    """The `frame` that describes a `variable`, with a row per node, or per node and level of the predictor `by`.

    It ends in any `categories`' shares. `levels` are those that some node has, in order.
    """

    variable: str
    categories: pd.Index | None
    levels: pd.Index | None
    frame: pd.DataFrame

    def laid_out(self, node: Nodes) -> pd.DataFrame:
        """Give each level a row, and if `node` names several, set them side by side under each column."""
        if self.levels is None:
            return self.frame
        if not isinstance(node, Iterable):
            return self.frame.droplevel("node")
        numbers, width = self.frame.index.unique("node"), self.frame.shape[1]
        values = self.frame.to_numpy().reshape(len(numbers), len(self.levels), width).transpose(1, 2, 0)
        columns = pd.MultiIndex.from_product([self.frame.columns, numbers])
        return pd.DataFrame(values.reshape(len(self.levels), len(columns)), self.levels, columns)


def profile(tree: TreeSolution, rows: Rows, bins: bool, by: str | None, node: Nodes, of: str | None) -> Profile:
    """Describe the response, or the column `of`, in some nodes: as a whole, or at each level of the predictor `by`."""
    numbers, variable = _numbers(tree, node), tree.response if of is None else of
    keys = {each.name: each.key for each in tree.predictors}
    if by is not None and by not in keys:
        hint = suggestion(str(by), list(keys)) or f" For its own means or shares in the nodes, pass it as of={by!r}."
        raise OptionError(f"'{by}' is not a predictor of this tree.{hint}")
    sample, key, categories = _read(rows, variable, keys | {tree.response: tree.outcome.keys[0]})
    predictor = None if by is None else ranked_predictor(rows, keys[by], bins)
    width = 0 if categories is None else len(categories)
    runs = np.array(list(sample.each(partial(_sums, tree, numbers, key, width, predictor))))
    found = np.flatnonzero(runs[:, 0].any(axis=(0, 1))) if predictor else np.zeros(1, np.intp)
    runs, index, levels = runs[..., found], pd.Index(numbers, name="node"), None
    if predictor:
        levels = _names(predictor, found).rename(by)
        index = pd.MultiIndex.from_product([index, levels])
    # Levels share out their node, and nodes the whole sample.
    whole = runs[:, 1].sum(axis=(0, 2))[:, None] if predictor else tree.nodes[0].outcome.weight
    columns = _described(runs, whole if tree.is_sampled else None, categories)
    values = np.transpose([each.ravel() for _, each in columns])
    return Profile(variable, categories, levels, pd.DataFrame(values, index, [name for name, _ in columns]))


def _numbers(tree: TreeSolution, node: Nodes) -> list[int]:
    if isinstance(node, str) and node == "leaves":
        return [at + 1 for at in tree.depth_first() if at not in tree.splits]
    numbers = [node] if isinstance(node, str) or not isinstance(node, Iterable) else list(node)
    if not numbers:
        raise OptionError("node is an empty list. Give some numbers of nodes, or 'leaves'.")
    for number in numbers:
        check_number("node, unless it is 'leaves',", number, 1, len(tree.nodes), whole=True)
    return list(dict.fromkeys(map(int, numbers)))


def _read(rows: Rows, variable: str, keys: dict[str, str]) -> tuple[Sample, str, pd.Index | None]:
    """Return the rows with a variable of the formula or any other column, its key there, and its categories."""
    sample, source = rows.sample, rows.source
    if variable in keys:
        key, kind = keys[variable], rows.design.columns[keys[variable]]
    elif not (name := source.find(str(variable))):
        raise OptionError(source.describe_absence(str(variable)))
    elif rows.are_partitioned:
        raise NotApplicableError(
            f"On a Dask frame, a profile takes only the formula's variables. For '{name}', group augment() by node."
        )
    else:
        column = read_column(name, source.peek(name))
        sample, key, kind = sample.with_columns({_OTHER: column}), _OTHER, column.type
    if (categories := labels_of(kind)) is not None and len(categories) > _MOST_CATEGORIES:
        raise TooLargeError(
            f"'{variable}' has {len(categories):,} categories, and a profile shows {_MOST_CATEGORIES}. Merge some."
        )
    return sample, key, categories


def _members(tree: TreeSolution, numbers: list[int], sample: Sample) -> Iterator[Ints]:
    """Yield the rows of each node. Only the splits above them are applied, each once."""

    @cache
    def branches(at: int) -> Ints:
        return tree.splits[at].route(partial(values_of, sample, tree.predictors), rows_of(at))

    @cache
    def rows_of(at: int) -> Ints:
        if (parent := tree.nodes[at].parent) is None:
            return np.arange(len(sample))
        return rows_of(parent).compress(branches(parent) == tree.children[parent].index(at))

    yield from (rows_of(number - 1) for number in numbers)
    branches.cache_clear()
    rows_of.cache_clear()


def _sums(
    tree: TreeSolution, numbers: list[int], key: str, width: int, by: RankedPredictor | None, sample: Sample
) -> Floats:
    """Sum some rows up by node and level: cases, weight, squared weight, then classes or mean and squares."""
    values, weighting = as_numbers(sample.columns[key], sample.rows), sample.weighting
    levels, count = (by.levels_of(sample), by.missing) if by else (np.zeros(len(sample), np.intp), 1)
    known, powers, found = ~np.isnan(values) & (levels < count), list(weighting.powers(3)), []
    for members in _members(tree, numbers, sample):
        places = members[known[members]]
        own, weights, level = values[places], weighting.values[places], levels[places]
        sums: list[Array] = [np.bincount(level, power[places], count) for power in powers]
        if width:
            sums += list(np.bincount(own.astype(np.intp) * count + level, weights, width * count).reshape(width, count))
        else:
            means = np.bincount(level, weights * own, count) / np.where(sums[1] > 0, sums[1], 1)
            sums += [means, np.bincount(level, weights * (own - means[level]) ** 2, count)]
        found.append(np.array(sums, float))
    return np.stack(found, axis=1)


def _described(runs: Floats, whole: Floats | float | None, categories: pd.Index | None) -> list[tuple[Label, Floats]]:
    """Pool the sums of some runs of rows into named columns, with the share of any `whole`."""
    cases, weight, squared, *rest = runs.sum(axis=0)
    with np.errstate(all="ignore"):
        sizes: list[tuple[Label, Floats]] = [("n", cases), *([] if whole is None else [("share", weight / whole)])]
        if categories is not None:
            return [*sizes, *((name, each / weight) for name, each in zip(categories, rest, strict=True))]
        mean = (runs[:, 1] * runs[:, 3]).sum(axis=0) / weight
        squares = rest[1] + (runs[:, 1] * (runs[:, 3] - mean) ** 2).sum(axis=0)
        squares[np.sqrt(squares / weight) <= roundoff.tolerance(np.abs(mean))] = 0
        sd = np.where(cases > 1, np.sqrt(squares / unbiased_divisor(weight, squared)), np.nan)
    return [*sizes, ("mean", mean), ("sd", sd)]


def _names(predictor: RankedPredictor, levels: Ints) -> pd.Index:
    if predictor.is_binned:
        every = np.arange(predictor.missing)
        bins = conditions_of(predictor.branching(0, every, every), predictor)
        texts: list[str] = [bins[level].notation(is_named=False)[0] for level in levels]
        return pd.Index(texts)
    names = pd.Index(predictor.points[levels]) if predictor.labels is None else predictor.labels[levels]
    return names.astype(int) if names.dtype.kind == "f" and np.all(names == np.round(names)) else names
