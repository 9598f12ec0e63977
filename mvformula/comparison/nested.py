"""Test the terms that one linear fit adds to another."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.results import Results
from mvformula.comparison.footing import check_footing, named
from mvformula.design.coding import Coding
from mvformula.errors import DataError, listed
from mvformula.numerics.effects import added_effect
from mvformula.numerics.gathering import Block, gather_blocks
from mvformula.numerics.inference import wilks_tests
from mvformula.numerics.moments import Moments
from mvformula.numerics.triangle import triangulate
from mvformula.output.summary import Summary
from mvformula.output.table import table_of_tests


class NestedTests(pd.DataFrame):
    """A test table of nested fits, which can also be printed for a paper."""

    def summary(self, **options: Any) -> Summary:
        """Return the table in print. The options are those of `Results.summary`."""
        table = table_of_tests("Tests of added terms", pd.DataFrame(self), "Partial lambda")
        return Summary("", (), {"anova": table}, **options)


def anova(*fits: Any) -> NestedTests:
    """Test what each fit adds to the one before it.

    Parameters
    ----------
    *fits : Results, or one list or mapping of them
        Nested `lda`, `cancorr`, `manova`, `quant1` or `quant2` fits of the same rows, smallest first. A mapping gives
        their names.

    Returns
    -------
    DataFrame
        A test table with a row for each fit after the first: the partial Wilks' lambda, with Rao's F. Its
        `summary()` prints it in any format.

    Examples
    --------
    >>> import mvformula as mv
    >>> small = mv.lda("species ~ petal_length", mv.datasets.load("iris"))
    >>> mv.anova(small, small.update(". ~ . + sepal_width"))["statistic"].round(2).tolist()
    [43.04]
    """
    found = named(fits)
    sides = {name: fit._linear_sides() for name, fit in found.items()}
    check_footing(found)
    if len({responses.is_categorical for _, responses in sides.values()}) > 1:
        raise DataError("The fits have different responses: classes in one, and numbers in another.")
    rows = [_test(small, big, found, sides) for small, big in pairwise(found)]
    return NestedTests(wilks_tests([f"{big} vs {small}" for small, big in pairwise(found)], *np.array(rows).T))


def _test(small: str, big: str, fits: dict[str, Results], sides: dict[str, tuple[Coding, Coding]]) -> tuple[float, ...]:
    old, (new, responses) = sides[small][0], sides[big]
    moments = _joint_moments(fits[small], old, fits[big], new + responses)
    base, added, y = np.split(np.arange(len(moments.mean)), np.cumsum([len(old), len(new)]))
    outside = triangulate(moments, added, base).kept
    if len(outside := outside[outside < len(old)]):
        backward = not np.isin(triangulate(moments, base, added).kept, added).any()
        advice = "Give the smaller fit first" if backward else "For fits that are not nested, use compare(folds=10)"
        raise DataError(f"The fits are not nested: '{big}' lacks {listed(old.labels(outside))} of '{small}'. {advice}.")
    y = np.intersect1d(triangulate(moments, added, y).kept, y)
    effect = added_effect(moments, base, added, y)
    if not len(effect.hypothesis):
        raise DataError(f"'{big}' adds nothing to '{small}': their predictors span the same space.")
    return effect.log_wilks, len(y), len(effect.hypothesis), moments.weight - 1 - effect.rank


def _joint_moments(first: Results, ours: Coding, second: Results, theirs: Coding) -> Moments:
    """Gather two fits' columns side by side. Nesting is judged on these, so `x` is nested in `poly(x, 2)`."""
    a, b = first.model.design, second.model.design
    if not b.has_rows:
        joint = replace(b.formula, variables=a.formula.variables | b.formula.variables)
        return b.with_formula(joint, a.columns).moments(ours + theirs)

    def blocks() -> Iterator[Block]:
        start = 0
        for part in b.sample.parts(len(ours) + len(theirs)):
            twin = a.sample.take(slice(start, start := start + len(part)))
            yield np.hstack([twin.matrix(ours), part.matrix(theirs)]), part.weights

    moments = gather_blocks(blocks, len(b.sample), len(ours) + len(theirs))
    halves = np.split(np.arange(len(moments.mean)), [len(ours)])
    noises = [
        design.with_noise(moments.select(half), coding).noise
        for design, half, coding in zip((a, b), halves, (ours, theirs), strict=True)
    ]
    return replace(moments, noise=np.concatenate(noises))
