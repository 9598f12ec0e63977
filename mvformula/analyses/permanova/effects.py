"""The pseudo-F test of some directions in a model, by Freedman and Lane's shuffling of residuals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvformula.analyses.permanova.sites import NEGLIGIBLE, Sites
from mvformula.arrays import Floats, Ints
from mvformula.inference.resampling.shuffles import Shuffles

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
        return self.sites.nobs - 1 - self.basis.shape[1]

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
        pvalue = np.nan if np.isnan(f) else self._pvalue(own, ss, adjusted_for) if can_move else 1.0
        return [share, f, df, self.df, pvalue, ss]

    def _pvalue(self, own: Floats, ss: float, adjusted_for: Floats) -> float:
        # The angle rises with F, but is bounded, and goes on rising where the residual passes 0.
        observed, sites = np.arctan2(ss, self.residual), self.sites
        if own.shape[1] == self.basis.shape[1] == self.cells.max() and sites.favours_look_up(self.cells):
            return float(self.shuffles.pvalues(observed, self._of_cells, batch_size(sites, sites.width(self.cells))))
        others = sites.span(sites.beyond(self.basis, own))
        moving, still = self._split(others)
        # Stratum effects that the model lacks would bias the slopes, so those are taken within the strata.
        nuisance = self._split(sites.span(adjusted_for))[0] if sites.strata.any() else others
        space = sites.space
        if nuisance.size:
            inside = sites.within(nuisance, sites.strata)
            space = space.less(nuisance, np.linalg.solve((weighed := inside.T * sites.counts) @ inside, weighed))
        left = sites.counts @ space.diagonal - (space.squares(still.T * sites.counts).sum() if still.size else 0)
        columns = np.ascontiguousarray(np.hstack([own, moving])[sites.cases].T)

        def angles(orders: Ints) -> Floats:
            squares = space.squares(sites.by_point(columns.take(orders, axis=1))).reshape(len(columns), -1)
            return np.arctan2(squares[: own.shape[1]].sum(axis=0), left - squares.sum(axis=0))

        return float(self.shuffles.pvalues(observed, angles, batch_size(sites, len(columns))))

    def _of_cells(self, orders: Ints) -> Floats:
        """Return the angles of a term that is the whole model, and is nothing but its cells."""
        sites = self.sites
        sizes, dealt = np.bincount(self.cells, sites.counts), self.cells[sites.cases][orders]
        sums = 2 * sites.looked_up(sizes, dealt, earlier_only=True) + sites.space.diagonal[sites.cases]
        between = np.einsum("ij,ij->i", sums, (1 / sizes)[dealt])
        return np.asarray(np.arctan2(between, sites.total - between))

    def _split(self, basis: Floats) -> tuple[Floats, Floats]:
        """Part a basis into the directions that vary within the strata, and those that no shuffle moves."""
        sites = self.sites
        inside = sites.within(basis, sites.strata) * np.sqrt(sites.counts)[:, None]
        _, lengths, turn = np.linalg.svd(inside, full_matrices=False)
        moves = lengths > 1000 * NEGLIGIBLE
        return basis @ turn[moves].T, basis @ turn[~moves].T
