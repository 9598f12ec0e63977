"""The comparisons that the report of one response adds to its significant terms."""

from collections.abc import Collection, Iterator

from mvformula.analyses.manova.means import MarginalMeans
from mvformula.analyses.manova.results import MANOVAResults
from mvformula.formula.terms import Term
from mvformula.inference.multiplicity_tables import pair_sentences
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


def worth_following(significant: list[Term], factors: Collection[str]) -> list[Term]:
    """Return the significant terms of factors that no other contains, if they are few."""
    highest = [term for term in significant if not any(set(term) < set(other) for other in significant)]
    highest = [term for term in highest if set(term) <= set(factors)]
    return highest if len(highest) <= _MOST_TERMS else []


def comparisons(results: MANOVAResults, significant: list[Term]) -> Iterator[Message]:
    """Follow up significant terms by pairs, or by simple effects."""
    sizes = results.solution.layout.sizes
    for term in worth_following(significant, sizes):
        if len(term) == 1 and 2 < sizes[term[0]] <= _MOST_LEVELS:
            cells = results.cells_of(results.design.formula.label(term))
            yield from pair_sentences(cells.pairwise(0)[0], cells.label)
        elif is_crossing(results, term) and max(sizes[key] for key in term) <= _MOST_LEVELS:
            yield from _simple_effects(first_within_second(results, term))


def _simple_effects(cells: MarginalMeans) -> Iterator[Message]:
    tests, by = cells.simple_effects(0)[0].dropna(subset="pvalue"), cells.by[0]
    if len(tests):
        yield say("manova.simple_reported", term=cells.label, by=by)
    for level, test in tests.iterrows():
        found = "found" if test["pvalue"] < 0.05 else "absent"
        yield say(f"manova.at_level_{found}", by=by, level=level, test=test, effect=test["value"])
