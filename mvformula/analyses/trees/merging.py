"""Merge a predictor's categories, the most alike first, as CHAID does."""

import numpy as np

from mvformula.analyses.trees.nodes import NodeOutcome
from mvformula.analyses.trees.tallies import cases_of, contrast
from mvformula.arrays import Floats, Ints
from mvformula.inference.tests import log_pvalue


class Merger:
    """The groups that the rows of a tally have formed so far. A group goes by its first row.

    Only neighbours merge if the rows are `ordered`, but a last row that is `floating` may join any group.
    """

    def __init__(self, table: Floats, ordered: bool, floating: bool, outcome: NodeOutcome) -> None:
        self._table, self._ordered, self._floating, self._outcome = table.copy(), ordered, floating, outcome
        count = len(table)
        self._groups, self._alive = np.arange(count), list(range(count))
        # The log p-value of each pair that may merge, else -inf. The last two have no choice, and need none.
        self._likeness = np.full((count, count), -np.inf)
        if count > 2:
            self._compare([(one, other) for one in self._alive for other in self._partners(one) if other > one])

    def __len__(self) -> int:
        return len(self._alive)

    @property
    def branches(self) -> Ints:
        """The group of each row, numbered from 0."""
        return np.searchsorted(self._alive, self._groups)

    @property
    def tally(self) -> Floats:
        """The tally of the groups."""
        return self._table[self._alive]

    def join_alike(self, log_alpha: float = -np.inf) -> bool:
        """Merge the most alike pair, unless it differs or is the last. Return whether it merged."""
        first, second = divmod(int(self._likeness.argmax()), len(self._groups))
        if len(self) <= 2 or self._likeness[first, second] <= log_alpha:
            return False
        self._join(first, second)
        return True

    def join_small(self, least: float) -> bool:
        """Merge the smallest group with the one most like it, if it has too few cases. Return whether it merged."""
        cases = np.where(self._groups == np.arange(len(self._groups)), cases_of(self._table, self._outcome), np.inf)
        if len(self) < 2 or cases.min() >= least:
            return False
        if len(self) == 2:
            self._join(*self._alive)
            return True
        # Bins are often of one size, and taking the first would favour one end of the scale.
        smallest = np.where(cases <= cases.min() * (1 + 1e-10), self._likeness.max(axis=1), -np.inf).argmax()
        self._join(*sorted((int(smallest), int(self._likeness[smallest].argmax()))))
        return True

    def _join(self, first: int, second: int) -> None:
        self._groups[self._groups == second] = first
        self._table[first] += self._table[second]
        self._likeness[second] = self._likeness[:, second] = -np.inf
        self._alive.remove(second)
        if len(self) > 2:
            self._compare([(first, other) for other in self._partners(first)])

    def _partners(self, group: int) -> list[int]:
        alive, last = self._alive, len(self._groups) - 1
        if not self._ordered or (self._floating and group == last):
            return [other for other in alive if other != group]
        place = alive.index(group)
        return list({*alive[max(place - 1, 0) : place + 2], *[last] * (self._floating and alive[-1] == last)} - {group})

    def _compare(self, pairs: list[tuple[int, int]]) -> None:
        places = np.array(pairs, dtype=int).reshape(-1, 2)
        statistic, df_num, df_denom, between = contrast(self._table[places], self._outcome)
        found = np.maximum(log_pvalue(statistic, df_num, df_denom), -1e200).round(10)
        # Two single rows have no test. The nearest go first, since taking the first would favour one end.
        found -= (df_denom <= 0) * 1e-11 * between / self._outcome.risk
        self._likeness[places[:, 0], places[:, 1]] = self._likeness[places[:, 1], places[:, 0]] = found
