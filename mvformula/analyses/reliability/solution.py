"""The moments of a scale's items, and the coefficients that follow from them."""

from functools import cache, cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.reliability.keying import Keying
from mvformula.arrays import Bools, Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.estimators import map_filled
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError
from mvformula.inference.capabilities import Quantity
from mvformula.locale import Wording, say
from mvformula.numerics.extraction import Extraction, extract
from mvformula.numerics.moments import Moments
from mvformula.numerics.qr import explaining, orthogonalise
from mvformula.records import record

_MOST_OMEGA_ITEMS = 500
# A sum whose length is this share of its parts' is round-off; a root from cross-products has half the digits.
_CANCELLED = 1e-6

_TITLES = {
    "alpha": say("reliability.alpha"),
    "alpha_std": say("reliability.alpha_std"),
    "omega": say("reliability.omega"),
}
_ITEM_REST = Quantity("item_rest", say("reliability.item_rests"), "bounded")


@record
class ReliabilitySolution:
    """A scale.

    Attributes
    ----------
    moments : Moments
        Those of the items as they were answered, before any is reversed.
    is_repaired : bool
        Whether their correlations were made positive semi-definite, and so singular through no fault of an item.
    """

    coding: Coding
    moments: Moments
    keying: Keying
    is_repaired: bool

    @property
    def cor(self) -> str:
        """The kind of correlation. Polychoric ones with no ordinal item are Pearson's."""
        how = self.moments.estimation
        return how.cor if how and (how.ordinal is None or how.ordinal.any()) else "pearson"

    @property
    def is_unitless(self) -> bool:
        """Whether the correlations are of latent responses or of ranks, which do not have the items' SDs."""
        return self.cor != "pearson"

    @property
    def keys(self) -> list[str]:
        """The variables that scores need."""
        return self.coding.keys

    @property
    def dimensions(self) -> pd.Index:
        """The name of the score."""
        return pd.Index(["score"])

    @property
    def means(self) -> Floats:
        """The items' means, as they are scored."""
        return self.keying.offsets + self.keying.signs * self.moments.mean

    @cached_property
    def standardised(self) -> Floats:
        """A root of the correlations of the items, as they are scored."""
        return self.moments.root * (self.keying.signs / self.moments.norms)

    @cached_property
    def units(self) -> Floats:
        """The items' SDs, relative to the largest."""
        return np.ones(len(self.coding)) if self.is_unitless else self.moments.norms / self.moments.norms.max()

    @cached_property
    def root(self) -> Floats:
        """A root of their covariances, in those units."""
        return self.standardised * self.units

    @cached_property
    def alpha(self) -> float:
        """Cronbach's alpha."""
        return _alpha(self.root)

    @cached_property
    def alpha_std(self) -> float:
        """The same, of the standardised items."""
        return _alpha(self.standardised)

    @property
    def mean_correlation(self) -> float:
        """The mean correlation of two items."""
        k = len(self.coding)
        return float(((self.standardised.sum(axis=1) ** 2).sum() - k) / (k * (k - 1)))

    @cached_property
    def _rests(self) -> tuple[Floats, Floats, Floats]:
        """For each item: the sum of the others, its variance, and the sum of their variances."""
        rests, own = _sums_of_others(self.root), _sums_of_others(self.units**2)
        variances = (rests**2).sum(axis=0)
        return rests, np.where(variances > _CANCELLED**2 * own, variances, np.nan), own

    @property
    def item_rest(self) -> Floats:
        """Each item's correlation with the sum of the others."""
        rests, variances, _ = self._rests
        return np.asarray(np.clip((rests * self.standardised).sum(axis=0) / np.sqrt(variances), -1, 1))

    @property
    def alpha_if_dropped(self) -> Floats:
        """The alpha of the other items; one alone has none."""
        (_, variances, own), k = self._rests, len(self.coding) - 1
        return (1 - own / variances) * (k / (k - 1) if k > 1 else np.nan)

    @cached_property
    def is_against(self) -> Bools:
        """Mark the items on the smaller side of the first principal component; in a tie, not the first item's side.

        The signs of `item_rest` would not do: where half of the items need reversing, all may be negative.
        """
        root = self.standardised
        loadings = np.linalg.eigh(root @ root.T)[1][:, -1] @ root
        sides = np.sign(loadings.round(9))
        return np.asarray(sides * (np.sign(sides.sum()) or sides[np.flatnonzero(sides)[0]]) < 0)

    @cached_property
    def redundant(self) -> Ints:
        """Some items of which each follows from the others, where there are rows enough to tell."""
        columns = np.arange(len(self.coding))
        if self.moments.cases > len(columns) and not self.is_repaired:
            kept = orthogonalise(self.moments, columns).kept
            for column in np.setdiff1d(columns, kept):
                return np.append(explaining(self.moments, kept[kept < column], column), column)
        return columns[:0]

    @cached_property
    def omega_obstacle(self) -> Wording:
        """Why one factor cannot be fitted, if it cannot."""
        if len(self.coding) < 3:
            return say("reliability.omega_two_items")
        if len(self.coding) > _MOST_OMEGA_ITEMS:
            return say("reliability.omega_many_items", most=_MOST_OMEGA_ITEMS)
        if self.moments.cases <= len(self.coding):
            return say("reliability.omega_few_rows")
        if len(self.redundant):
            return say("reliability.omega_singular")
        return ""

    @cached_property
    def factor(self) -> Extraction | None:
        """One factor of the correlations, by maximum likelihood."""
        return None if self.omega_obstacle else self.factor_near()

    def factor_near(self, near: Extraction | None = None) -> Extraction:
        """Fit one factor: the best, or the one next to a fit of much the same correlations."""
        return extract(self.standardised.T @ self.standardised, 1, "ml", near)

    def omega(self, factor: Extraction | None) -> float:
        """Return the share of the sum's variance that a factor explains. Items of opposite signs cancel."""
        if factor is None:
            return np.nan
        common = (self.units @ factor.loadings[:, 0]) ** 2
        return float(common / (common + self.units**2 @ factor.uniqueness))

    def scores(self, sample: Sample) -> Floats:
        """Return each row's mean item."""
        keying, k = self.keying, len(self.coding)
        if np.isnan(offset := keying.offsets.sum()):
            raise NotApplicableError(
                "Reversing an item needs the ends of the scale, and there were no rows to take them from. Give them: "
                "limits=(lowest, highest)."
            )
        keying.check_new(sample, self.coding)
        return map_filled(sample, self.coding, self.moments, lambda block: (block @ keying.signs[:, None] + offset) / k)

    def estimates(self, resampled: "ReliabilitySolution | None" = None) -> dict[Quantity, Floats]:
        """Return those of its estimates that exist: its own, or those of a resample."""
        fit = resampled or self
        values = {"alpha": fit.alpha}
        if np.isfinite(self.alpha_std) and self.cor == "pearson":
            values["alpha_std"] = fit.alpha_std
        if self.factor is not None:
            values["omega"] = fit.omega(self.factor if fit is self else fit.factor_near(self.factor))
        found = {_coefficient(name, self.cor == "polychoric"): np.array([value]) for name, value in values.items()}
        return found | {_ITEM_REST: fit.item_rest} if np.isfinite(self.item_rest).all() else found


@cache
def _coefficient(name: str, is_ordinal: bool) -> Quantity:
    title = say(f"reliability.ordinal_{name}") if is_ordinal else _TITLES[name]
    symbol = "ω" if name == "omega" else "α"
    return Quantity(name, title, "bounded", labels=(symbol,), among=say("reliability.coefficients"))


def _alpha(root: Floats) -> float:
    """Return NaN where the items add up to a constant."""
    k, own, total = root.shape[1], (root**2).sum(), (root.sum(axis=1) ** 2).sum()
    return float(k / (k - 1) * (1 - own / total)) if total > _CANCELLED**2 * own else np.nan


def _sums_of_others(values: Floats) -> Floats:
    """Add those before and those after, since taking a huge item from the total would lose the small ones."""
    sums = np.zeros_like(values)
    sums[..., 1:] += values[..., :-1].cumsum(axis=-1)
    sums[..., :-1] += values[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return sums
