"""The comparisons that the report of one response adds to its significant terms."""

from collections.abc import Iterator

from mvformula.analyses.manova.means import MarginalMeans
from mvformula.analyses.manova.results import MANOVAResults
from mvformula.formula.terms import Term
from mvformula.locale import Message, say

_MOST_LEVELS, _MOST_TERMS = 4, 2


def is_crossing(results: MANOVAResults, term: Term) -> bool:
    """Tell an interaction of two factors that vary from a nest of them."""
    layout = results.solution.layout
    return len(term) == 2 and all(layout.sizes.get(key, 0) > 1 and key not in layout.outer for key in term)


def first_within_second(results: MANOVAResults, term: Term) -> MarginalMeans:
    """Lay out the cells of a crossing. A factor between subjects has no test, so it is the outer one."""
    first, second = sorted(term, key=lambda key: (key,) in results.solution.layout.between)
    return MarginalMeans.of(results.solution, results.design, results.covariate_moments, (first,), (second,))


def comparisons(results: MANOVAResults, significant: list[Term]) -> Iterator[Message]:
    """Follow up the significant terms that no other contains, if they are few: by pairs, or by simple effects."""
    sizes = results.solution.layout.sizes
    highest = [term for term in significant if not any(set(term) < set(other) for other in significant)]
    highest = [term for term in highest if set(term) <= set(sizes)]
    for term in highest if len(highest) <= _MOST_TERMS else ():
        if len(term) == 1 and 2 < sizes[term[0]] <= _MOST_LEVELS:
            yield from _pairs(results.cells_of(results.design.formula.label(term)))
        elif is_crossing(results, term) and max(sizes[key] for key in term) <= _MOST_LEVELS:
            yield from _simple_effects(first_within_second(results, term))


def _pairs(cells: MarginalMeans) -> Iterator[Message]:
    pairs = cells.pairwise(0)[0].dropna(subset="pvalue")
    if len(pairs):
        yield say("manova.pairs_reported", term=cells.label)
    for a, b, row in zip(*map(pairs.index.get_level_values, "ab"), pairs.to_dict("records"), strict=True):
        found = "found" if row["adjusted_pvalue"] < 0.05 else "absent"
        # Two digits of the standard error are enough, whatever the units.
        places = max(2, 1 - int(f"{row['se']:e}".partition("e")[2]))
        numbers = {name: _fixed(row[name], places) for name in ("estimate", "lower", "upper")}
        yield say(f"manova.pair_{found}", a=a, b=b, p=row["adjusted_pvalue"], d=row["cohen_d"], **numbers)


def _fixed(value: float, places: int) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def _simple_effects(cells: MarginalMeans) -> Iterator[Message]:
    tests, by = cells.simple_effects(0)[0].dropna(subset="pvalue"), cells.by[0]
    if len(tests):
        yield say("manova.simple_reported", term=cells.label, by=by)
    for level, test in tests.iterrows():
        found = "found" if test["pvalue"] < 0.05 else "absent"
        yield say(f"manova.at_level_{found}", by=by, level=level, test=test, effect=test["value"])
