"""Describe a variable in some nodes of a tree, as a whole or at each level of a predictor."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from mvformula.analyses.trees.conditions import conditions_of
from mvformula.analyses.trees.predictors import RankedPredictor, as_numbers, labels_of
from mvformula.analyses.trees.ranking import ranked_predictor
from mvformula.analyses.trees.solution import TreeSolution
from mvformula.arrays import Array, Floats, Ints
from mvformula.data.columns import read_column
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, OptionError, TooLargeError, check_number, suggestion
from mvformula.numerics import roundoff

Nodes: TypeAlias = int | Iterable[int] | Literal["leaves"]

_MOST_CATEGORIES = 200
_OTHER = "(profiled)"


class Profile(NamedTuple):
    """The `frame` that describes a `variable`, perhaps `by` a predictor. It ends in any `categories`' shares."""

    variable: str
    by: str | None
    categories: pd.Index | None
    frame: pd.DataFrame


def profile(tree: TreeSolution, rows: Rows, bins: bool, variable: str, node: Nodes, by: str | None) -> Profile:
    """Describe a variable in some nodes; or with one node and no `by`, the response by that variable."""
    numbers, is_single = _numbers(tree, node), not isinstance(node, Iterable)
    if is_single and by is None:
        variable, by = tree.response, variable
    keys = {each.name: each.key for each in tree.predictors}
    if by is not None and by not in keys:
        hint = suggestion(str(by), list(keys)) or " For the means of any column, give a list of nodes and no by."
        raise OptionError(f"'{by}' is not a predictor of this tree.{hint}")
    sample, key, categories = _read(rows, variable, keys | {tree.response: tree.outcome.keys[0]})
    predictor = None if by is None else ranked_predictor(rows, keys[by], bins)
    width, parts = 0 if categories is None else len(categories), []
    for runs in zip(*sample.each(partial(_sums, tree, numbers, key, width, predictor)), strict=True):
        part = _described(np.array(runs), categories)
        if predictor:
            levels = np.flatnonzero(part.iloc[:, 0])
            part = part.iloc[levels].set_axis(_names(predictor, levels).rename(by))
        parts.append(part)
    frame = pd.concat(parts, keys=numbers, names=["node"])
    # Levels share out their node, and nodes the whole sample.
    weights = frame.iloc[:, 1]
    wholes = weights.groupby(level=0).transform("sum") if predictor else tree.nodes[0].outcome.weight
    frame.iloc[:, 1] = weights / wholes
    frame = frame.iloc[:, [k for k in range(frame.shape[1]) if k != 1 or tree.is_sampled]]
    if is_single or not predictor:
        frame = frame.droplevel(0 if predictor else 1)
    return Profile(variable, by, categories, frame)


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


def _sums(
    tree: TreeSolution, numbers: list[int], key: str, width: int, by: RankedPredictor | None, sample: Sample
) -> list[Floats]:
    """Sum some rows up in each node, by level: cases, weight, squared weight, then classes or mean and squares."""
    values, reached, weighting = as_numbers(sample.columns[key], sample.rows), tree.descend(sample), sample.weighting
    levels, count = (by.levels_of(sample), by.missing) if by else (np.zeros(len(sample), np.intp), 1)
    known, powers, found = ~np.isnan(values) & (levels < count), list(weighting.powers(3)), []
    for number in numbers:
        below = np.arange(len(tree.nodes)) == number - 1
        for at in tree.splits:
            below[tree.children[at]] |= below[at]
        places = np.flatnonzero(known & below[reached])
        own, weights, level = values[places], weighting.values[places], levels[places]
        sums: list[Array] = [np.bincount(level, power[places], count) for power in powers]
        if width:
            sums += list(np.bincount(own.astype(np.intp) * count + level, weights, width * count).reshape(width, count))
        else:
            means = np.bincount(level, weights * own, count) / np.where(sums[1] > 0, sums[1], 1)
            sums += [means, np.bincount(level, weights * (own - means[level]) ** 2, count)]
        found.append(np.array(sums, float))
    return found


def _described(runs: Floats, categories: pd.Index | None) -> pd.DataFrame:
    """Pool the sums of some runs of rows. The second column is the weight, which is yet to be made a share."""
    cases, weight, squared, *rest = runs.sum(axis=0)
    with np.errstate(all="ignore"):
        if categories is not None:
            columns = [cases, weight, *(each / weight for each in rest)]
            return pd.DataFrame(np.transpose(columns), columns=["n", "share", *categories])
        mean = (runs[:, 1] * runs[:, 3]).sum(axis=0) / weight
        squares = rest[1] + (runs[:, 1] * (runs[:, 3] - mean) ** 2).sum(axis=0)
        squares[np.sqrt(squares / weight) <= roundoff.tolerance(np.abs(mean))] = 0
        sd = np.where(cases > 1, np.sqrt(squares / (weight - squared / weight)), np.nan)
    return pd.DataFrame({"n": cases, "share": weight, "mean": mean, "sd": sd})


def _names(predictor: RankedPredictor, levels: Ints) -> pd.Index:
    if predictor.is_binned:
        every = np.arange(predictor.missing)
        bins = conditions_of(predictor.branching(0, every, every), predictor)
        texts: list[str] = [bins[level].notation(is_named=False)[0] for level in levels]
        return pd.Index(texts)
    names = pd.Index(predictor.points[levels]) if predictor.labels is None else predictor.labels[levels]
    return names.astype(int) if names.dtype.kind == "f" and np.all(names == np.round(names)) else names
