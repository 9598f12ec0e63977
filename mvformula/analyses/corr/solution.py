"""What `corr` finds."""

from functools import cached_property

import numpy as np

from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.correlations import Correlations
from mvformula.design.ordinal import Latent
from mvformula.inference.capabilities import Quantity
from mvformula.locale import say
from mvformula.records import record

Pairs = tuple[Ints, Ints]
"""The positions of each pair's first and second variable."""
KINDS = ("pearson", "polyserial", "polychoric")


@record
class CorrSolution:
    """The correlations of some columns, of their ranks, or of the `latent` variables behind those that are items."""

    coding: Coding
    found: Correlations
    is_ranked: bool

    @property
    def latent(self) -> Latent | None:
        """What lies behind polychoric correlations."""
        return self.found.latent

    @property
    def method(self) -> str:
        """The method that was asked for, unless it found no item to work on."""
        return (
            "polychoric" if self.latent and self.latent.ordinal.any() else "spearman" if self.is_ranked else "pearson"
        )

    @property
    def keys(self) -> list[str]:
        """The variables that new rows must have."""
        return self.coding.keys

    @property
    def pairs(self) -> Pairs:
        """All the pairs, in the order of SciPy's `pdist`."""
        first, second = np.triu_indices(len(self.coding), 1)
        return first, second

    def items_in(self, pairs: Pairs) -> Ints:
        """Count each pair's ordinal items, which is its place in `KINDS`."""
        return self.latent.ordinal[np.array(pairs)].sum(axis=0) if self.latent else np.zeros(len(pairs[0]), int)

    def strongest(self, count: int) -> Pairs:
        """Return the pairs with the largest correlations in size, the largest first."""
        sizes = np.abs(self.found.matrix)
        np.fill_diagonal(sizes, np.nan)
        # So many pairs lie among twice as many rows, those with the largest maxima.
        rows = np.sort(np.argsort(-np.fmax.reduce(sizes, axis=1), kind="stable")[: 2 * count])
        first, second = (rows[each] for each in np.triu_indices(len(rows), 1))
        order = np.argsort(-sizes[first, second].round(12), kind="stable")[:count]
        return first[order], second[order]

    @cached_property
    def _quantity(self) -> Quantity:
        names = self.coding.names
        labels = tuple(f"{names[a]}:{names[b]}" for a, b in zip(*self.pairs, strict=True))
        return Quantity("pairs", say("corr.correlations"), "bounded", labels=labels)

    def estimates(self, found: Correlations | None = None) -> dict[Quantity, Floats]:
        """Return each pair's correlation: its own, or that which was `found` in a resample."""
        return {self._quantity: (found or self.found).matrix[self.pairs]}
