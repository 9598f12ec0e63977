"""The F tree against a plain, slow reading of its definition."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from tests.support import assert_close, repeated


def f_of(groups):
    grand = np.concatenate(groups)
    between = sum(len(group) * (group.mean() - grand.mean()) ** 2 for group in groups)
    within = sum(len(group) * group.var() for group in groups)
    if within == 0:
        return np.inf if between > 0 else 0.0
    return between / (len(groups) - 1) / (within / (len(grand) - len(groups)))


def first_largest(scores):
    return next(place for place, score in enumerate(scores) if score >= max(scores) * (1 - 1e-10))


def differ(a, b, alpha, test):
    if a.var() == b.var() == 0:
        return a[0] != b[0]
    moments = [value for group in (a, b) for value in (group.mean(), group.std(ddof=1), len(group))]
    return stats.ttest_ind_from_stats(*moments, equal_var=test == "student").pvalue < alpha


def children_by(x, y, rows, ordered, alpha, test, thin):
    levels = [rows[x[rows] == value] for value in np.unique(x[rows]) if not np.isnan(value)]
    if not ordered:
        levels.sort(key=lambda level: y[level].mean())
    groups = []
    for level in levels:
        if thin == "merge" and groups and min(len(level), len(groups[-1])) < 2:
            groups[-1] = np.append(groups[-1], level)
        elif thin == "merge" or len(level) >= 2:
            groups.append(level)
    if len(groups) < 2:
        return []

    def cut_at(cuts):
        return [np.concatenate(groups[start:stop]) for start, stop in pairwise([0, *cuts, len(groups)])]

    places = range(1, len(groups))
    cuts = [place for place in places if differ(y[groups[place - 1]], y[groups[place]], alpha, test)]
    return cut_at(cuts or [1 + first_largest([f_of([y[side] for side in cut_at([place])]) for place in places])])


def slow_tree(frame, alpha, test, thin, reuse):
    """Return each node's parent, n, mean and F, and its split variable."""
    y, columns = frame["y"].to_numpy(float), {}
    for name, column in frame.drop(columns="y").items():
        x = column.map(ord, na_action="ignore") if name == "letter" else column
        if x.nunique() > 20:
            x = pd.cut(x, [-np.inf, *np.unique(x.quantile(np.arange(1, 10) / 10).round(9)), np.inf], labels=False)
        columns[name] = x.to_numpy(float)
    queue, numbers, variables = [(np.nan, np.arange(len(y)), [])], [], []
    for number, (parent, rows, above) in enumerate(queue, 1):
        names = [name for name in columns if name not in {"never": variables, "branch": above, "always": []}[reuse]]
        found = [children_by(columns[name], y, rows, name != "letter", alpha, test, thin) for name in names]
        scores = [f_of([y[child] for child in children]) if children else 0 for children in found] + [0]
        best = first_largest(scores)
        splits = scores[best] >= 4 * (1 - 1e-10)
        numbers.append([parent, len(rows), y[rows].mean(), scores[best] if splits else np.nan])
        variables.append(names[best] if splits else "")
        if splits:
            queue += [(number, child, [*above, names[best]]) for child in found[best]]
    return numbers, variables


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reuse", ["never", "branch", "always"])
@pytest.mark.parametrize("thin", ["merge", "exclude"])
@pytest.mark.parametrize("test", ["welch", "student"])
def test_definition(test, thin, reuse, seed):
    rng, n = np.random.default_rng([seed, *map(ord, test + thin + reuse)]), 60
    frame = pd.DataFrame({"scale": rng.integers(5, size=n), "rare": rng.geometric(0.35, n), "flag": np.arange(n) % 2})
    frame = frame.assign(letter=rng.choice(list("abcdefg"), n), wide=rng.integers(90, size=n))
    y = (frame["scale"] + frame["flag"] + 2 * (frame["letter"] < "c") + rng.integers(3, size=n)) // 2
    frame = frame.mask(rng.random(frame.shape) < 0.06).assign(y=y)
    weights, alpha = rng.choice(4, n, p=[0.1, 0.6, 0.2, 0.1]) if seed else np.ones(n, int), (0.2, 0.02, 0.45)[seed]
    nodes = mv.tree("y ~ .", frame, weights=weights, alpha=alpha, test=test, thin=thin, reuse=reuse).nodes
    numbers, variables = slow_tree(repeated(frame, weights), alpha, test, thin, reuse)
    assert len(nodes) > 2
    assert nodes["split_variable"].fillna("").tolist() == variables
    assert_close(nodes[["parent", "n", "prediction", "statistic"]], numbers, atol=1e-12)
