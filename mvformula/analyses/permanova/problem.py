"""A model's terms, joined to its sites: each term's test, and what follows them up. It is never saved."""

from itertools import combinations

import numpy as np
import pandas as pd

from mvformula.analyses.manova.hypotheses import Hypotheses
from mvformula.analyses.permanova.effects import COLUMNS, Partition
from mvformula.analyses.permanova.inputs import SiteRows
from mvformula.analyses.permanova.options import PERMANOVAOptions
from mvformula.analyses.permanova.sites import NEGLIGIBLE, Sites
from mvformula.analyses.permanova.solution import PERMANOVASolution
from mvformula.arrays import Floats, Ints
from mvformula.errors import NotApplicableError
from mvformula.formula.terms import Term
from mvformula.inference.tests import holm
from mvformula.memory import check_fits
from mvformula.plotting.interaction import cell_labels
from mvformula.progress import progress

_MOST_GROUPS_PAIRED = 100


def _cells(columns: Floats) -> Ints:
    return np.unique(columns, axis=0, return_inverse=True)[1].ravel()


class Problem:
    """The `sites` in their own order, with the model's centred `columns` at length 1 and an orthonormal `basis`."""

    def __init__(self, options: PERMANOVAOptions, rows: SiteRows, hypotheses: Hypotheses) -> None:
        self.options, self.rows, self.hypotheses = options, rows, hypotheses
        fit = hypotheses.fit
        check_fits(
            rows.nobs * (6 * len(fit.predictors) + 8),
            f"Shuffling {rows.nobs:,.0f} cases",
            "Use fewer levels or a sample of the rows. Weights count cases, and each is shuffled.",
        )
        centred = rows.sample.matrix(fit.predictors) - fit.moments.mean
        centred -= np.average(centred, axis=0, weights=rows.sample.weights)
        sites, basis = rows.sites(), centred[:, fit.x] @ fit.qr.inverse
        order = sites.in_own_order(basis, rows.order)
        self.sites, self.basis = sites.take(order), basis[order]
        self.columns = centred[order] / np.where(fit.moments.is_constant, np.inf, fit.moments.norms)

    def _columns_of(self, terms: list[Term]) -> Floats:
        places = self.hypotheses.fit.predictors.terms
        return np.asarray(self.columns[:, [column for term in terms for column in places[term]]])

    def _partition(self, sites: Sites, basis: Floats, columns: Floats) -> Partition:
        cells = _cells(columns)
        return Partition(sites, basis, cells, sites.shuffles(cells, self.options.n, self.options.seed))

    def solve(self) -> PERMANOVASolution:
        """Test each term."""
        sites, fit, terms = self.sites, self.hypotheses.fit, self.hypotheses.terms
        whole = self._partition(sites, sites.span(self.basis), self.columns)
        moves = [sites.can_move(self._columns_of([term])) for term in terms]
        over_root, tests = fit.moments.root[:, fit.x] @ fit.qr.inverse, []
        for term, can_move in zip(terms, moves, strict=True):
            own = sites.span(self.basis @ (over_root.T @ self.hypotheses.directions(term)))
            overlaps = (np.abs((own.T * sites.counts) @ self._columns_of([each])).sum() for each in terms)
            adjusted_for = [each for each, overlap in zip(terms, overlaps, strict=True) if overlap < 100 * NEGLIGIBLE]
            tests.append(whole.test(own, self._columns_of(adjusted_for), can_move))
        return PERMANOVASolution(
            fit, np.array(tests), whole.residual, sites.total, np.logical_not(moves), whole.shuffles.tally
        )

    def groups(self, factors: Term) -> tuple[Ints, pd.Index]:
        """Return each site's cell of some factors, and the labels of the cells that have any."""
        codes = np.column_stack([self.rows.sample.values(key)[self.sites.rows] for key in factors])
        filled, groups = np.unique(codes, axis=0, return_inverse=True)
        levels = [self.rows.design.levels(key)[own] for key, own in zip(factors, filled.T, strict=True)]
        return groups.ravel(), levels[0] if len(factors) == 1 else pd.Index(
            cell_labels(pd.MultiIndex.from_arrays(levels))
        )

    def pairwise(self, factors: Term) -> pd.DataFrame:
        """Test each two groups on their own sites, after the terms that have none of their factors."""
        (groups, labels), terms = self.groups(factors), self.hypotheses.terms
        if len(labels) > _MOST_GROUPS_PAIRED:
            raise NotApplicableError(
                f"{len(labels):,} groups are too many to compare in pairs; the limit is {_MOST_GROUPS_PAIRED}."
            )
        if self.options.typ == 1:
            terms = terms[: next(place for place, term in enumerate([*terms, factors]) if set(factors) <= set(term))]
        base = self._columns_of([term for term in terms if set(term).isdisjoint(factors)])
        first, second = np.triu_indices(len(labels), 1)
        tests = [
            self._compare(groups, pair, base) for pair in progress(list(combinations(range(len(labels)), 2)), "Pairs")
        ]
        index = pd.MultiIndex.from_arrays([labels[first], labels[second]], names=["a", "b"])
        table = pd.DataFrame(tests, index, [*COLUMNS, "smallest_pvalue"], float)
        table.insert(5, "adjusted_pvalue", holm(table["pvalue"].to_numpy()))
        return table

    def _compare(self, groups: Ints, pair: tuple[int, int], base: Floats) -> list[float]:
        chosen = np.flatnonzero(np.isin(groups, pair))
        sites = self.sites.take(chosen).centred()
        side = (groups[chosen, None] == pair[0]) / np.sqrt(sites.nobs)
        columns = np.hstack([side, self.columns[chosen]])
        centred, base = (each - sites.counts @ each / sites.nobs for each in (columns, base[chosen]))
        own = sites.span(sites.beyond(centred[:, :1], sites.span(base)))
        partition = self._partition(sites, sites.span(centred), columns)
        # Where the two groups can trade places, that ties with the observed order.
        is_even = not np.bincount(sites.strata, np.where(side[:, 0], sites.counts, -sites.counts)).any()
        tally = partition.shuffles.tally
        smallest = tally.smallest_pvalue * (1 + (tally.is_exact and is_even and partition.basis.shape[1] == 1))
        return [*partition.test(own, base, sites.can_move(side)), smallest]
