"""The pseudo-F test of some directions in a model, by Freedman and Lane's shuffling of residuals."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mvformula.analyses.permanova.sites import Sites
from mvformula.arrays import Floats, Ints
from mvformula.inference.resampling.shuffles import Shuffles
from mvformula.numerics.groups import within

COLUMNS = ["value", "statistic", "df_num", "df_denom", "pvalue", "ss"]
_ROUND_OFF = 1e-13
# A matrix product needs about this many vectors at once to run at full speed.
_VECTORS, _MOST_NUMBERS = 600, 2_000_000


def batch_size(sites: Sites, width: int) -> int:
    """Return how many shuffles to take at once, at so many numbers for each case."""
    return max(min(_VECTORS, _MOST_NUMBERS // sites.nobs) // width, 1)


@dataclass(frozen=True)
class Partition:
    """The sums of squares of some sites under a model.

    Attributes
    ----------
    basis : ndarray
        The model's centred columns, orthonormal over the cases.
    cells : ndarray
        Numbers the distinct rows of the model.
    """

    sites: Sites
    basis: Floats
    cells: Ints
    shuffles: Shuffles

    @property
    def df(self) -> int:
        """The residual degrees of freedom."""
        return self.sites.nobs - 1 - len(self.basis.T)

    @cached_property
    def residual(self) -> float:
        """The residual sum of squares."""
        return self._settled(self.sites.total - self._along(self.basis))

    def _along(self, directions: Floats) -> float:
        return float(self.sites.space.squares(directions.T * self.sites.counts).sum()) if directions.size else 0.0

    def _settled(self, ss: float) -> float:
        return ss if abs(ss) > _ROUND_OFF * self.sites.total else 0.0

    def test(self, own: Floats, adjusted_for: Floats, can_move: bool) -> list[float]:
        """Return the `COLUMNS` for orthonormal directions of the model, which were `adjusted_for` some columns."""
        if not (df := own.shape[1]):
            return [np.nan, np.nan, 0, self.df, np.nan, np.nan]
        ss = self._settled(self._along(own))
        with np.errstate(divide="ignore", invalid="ignore"):
            share, f = np.divide([ss, ss * (self.df or np.nan)], [self.sites.total, self.residual * df])
        pvalue = np.nan if np.isnan(f) else self._pvalue(own, adjusted_for) if can_move else 1.0
        return [share, f, df, self.df, pvalue, ss]

    def _pvalue(self, own: Floats, adjusted_for: Floats) -> float:
        sites = self.sites
        if not sites.strata.any() or own.shape == self.basis.shape:
            return self.shuffled(own)
        # Differences between strata would bias the other terms' slopes, so the whole test is made within them.
        own, base, basis = (within(each, sites.strata, sites.counts) for each in (own, adjusted_for, self.basis))
        own, inside = sites.span(sites.beyond(own, sites.span(base))), sites.about(sites.strata)
        if not own.size or not self._settled(inside.total):
            return 1.0
        return replace(self, sites=inside, basis=sites.span(basis)).shuffled(own)

    def shuffled(self, own: Floats) -> float:
        """Return the p-value of some directions, from shuffles of what the rest of the model leaves."""
        # The angle rises with F, but is bounded, and goes on rising where the residual passes 0.
        observed, sites = np.arctan2(self._settled(self._along(own)), self.residual), self.sites
        if own.shape[1] == self.basis.shape[1] == self.cells.max() and sites.favours_look_up(self.cells):
            return float(self.shuffles.pvalues(observed, self._of_cells, batch_size(sites, sites.width(self.cells))))
        others = sites.span(sites.beyond(self.basis, own))
        space = sites.space.less(others, others.T * sites.counts) if others.size else sites.space
        left, columns = sites.counts @ space.diagonal, np.ascontiguousarray(np.hstack([own, others])[sites.cases].T)

        def angles(orders: Ints) -> Floats:
            squares = space.squares(sites.by_point(columns.take(orders, axis=1))).reshape(len(columns), -1)
            return np.asarray(np.arctan2(squares[: own.shape[1]].sum(axis=0), left - squares.sum(axis=0)))

        return float(self.shuffles.pvalues(observed, angles, batch_size(sites, len(columns))))

    def _of_cells(self, orders: Ints) -> Floats:
        """Return the angles of a term that is the whole model, and is nothing but its cells."""
        sites = self.sites
        sizes, dealt = np.bincount(self.cells, sites.counts), self.cells[sites.cases][orders]
        sums = 2 * sites.looked_up(sizes, dealt, earlier_only=True) + sites.space.diagonal[sites.cases]
        between = np.einsum("ij,ij->i", sums, (1 / sizes)[dealt])
        return np.asarray(np.arctan2(between, sites.total - between))
