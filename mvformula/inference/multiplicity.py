"""Pairs of means in families, and p-values and intervals that hold their level over each family.

A difference that is NaN is no member of its family.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from mvformula.arrays import Bools, Floats, Ints
from mvformula.errors import TooLargeError, check_choice, check_level
from mvformula.inference.tests import holm, make_tests
from mvformula.numerics.degrees import Amount
from mvformula.numerics.studentized import range_quantile, range_tail

Adjust = Literal["holm", "tukey", "bonferroni", "none"]

_MOST_COMPARED = 300
_MOST_PAIRS = _MOST_COMPARED**2


def cell_names(cells: pd.Index) -> pd.Index:
    """Give each cell one name, as `low:a`; the levels of one factor stay as they are."""
    return pd.Index([":".join(map(str, cell)) for cell in cells]) if cells.nlevels > 1 else cells.get_level_values(0)


@dataclass(frozen=True)
class Pairs:
    """The positions `a` and `b` of the cells in each pair, its `family`, and the labels of the pairs."""

    a: Ints
    b: Ints
    family: Ints
    index: pd.MultiIndex

    @classmethod
    def of(cls, cells: pd.Index, by: Sequence[str] = ()) -> "Pairs":
        """Pair the cells that share their labels in the index levels named `by`. Families follow their first cells."""
        places, family = [list(cells.names).index(name) for name in by], families(cells, by)
        outer = [cells.get_level_values(place) for place in places]
        sizes = np.bincount(family)
        if sizes.max() > _MOST_COMPARED or sizes @ (sizes - 1) / 2 > _MOST_PAIRS:
            raise TooLargeError(
                f"Comparing {len(cells):,} cells is past the limit of {_MOST_COMPARED} in a family, or of "
                f"{_MOST_PAIRS:,} pairs in all. Merge levels."
            )
        a, b = np.hstack([own[np.array(np.triu_indices(len(own), 1))] for own in members(family)])
        names = cell_names(cells.droplevel(places))  # type: ignore[arg-type]
        # A factor may itself be called a or b, and pandas cannot tell two levels of one name apart.
        titles = [f"by {name}" if name in ("a", "b") else name for name in by]
        index = pd.MultiIndex.from_arrays([*(own[a] for own in outer), names[a], names[b]], names=[*titles, "a", "b"])
        return cls(a, b, family[a], index)

    def adjusted(self, pvalues: Floats, adjust: Adjust) -> Floats:
        """Adjust the p-values of any tests of the pairs. Tukey's method needs `differences`."""
        check_choice("adjust", adjust, ("holm", "bonferroni", "none"))
        found = np.array(pvalues)
        for own in members(self.family) if adjust != "none" else ():
            size = np.isfinite(found[own]).sum()
            found[own] = holm(found[own]) if adjust == "holm" else np.minimum(found[own] * size, 1)
        return found

    def differences(self, estimate: Floats, se: Floats, df: Amount, adjust: Adjust, level: float) -> pd.DataFrame:
        """Test each difference by F, the square of t, and give its interval; Holm's intervals are Bonferroni's.

        The test table goes on with `adjusted_pvalue`, `estimate`, `se`, `lower` and `upper`.
        """
        check_choice("adjust", adjust, get_args(Adjust))
        check_level(level)
        with np.errstate(divide="ignore", invalid="ignore"):
            size, df = np.abs(estimate / se), np.broadcast_to(df, len(se)).astype(float)
        tests = make_tests(self.index, estimate, size**2, 1, df)
        pvalues = tests["pvalue"].to_numpy()
        adjusted, reach = self.adjusted(pvalues, "none" if adjust == "tukey" else adjust), np.full(len(se), np.nan)
        is_tested = np.isfinite(pvalues)
        sizes = (self._means_in(is_tested) if adjust == "tukey" else np.bincount(self.family, is_tested))[self.family]
        for count in np.unique(sizes[is_tested]):
            own = is_tested & (sizes == count)
            if adjust == "tukey":
                adjusted[own] = range_tail(np.sqrt(2) * size[own], count, df[own])
                reach[own] = range_quantile(1 - level, count, df[own]) / np.sqrt(2)
            else:
                reach[own] = _reach(df[own], (1 - level) / (1 if adjust == "none" else count))
        limits = {"lower": estimate - reach * se, "upper": estimate + reach * se}
        added = {"adjusted_pvalue": adjusted, "estimate": estimate, "se": se, **limits}
        return pd.DataFrame(np.column_stack([tests, *added.values()]), self.index, [*tests.columns, *added])

    def _means_in(self, is_tested: Bools) -> Ints:
        """Count the cells of each family that are in any of the tested pairs."""
        first = np.unique(np.r_[self.a[is_tested], self.b[is_tested]], return_index=True)[1]
        return np.bincount(np.tile(self.family[is_tested], 2)[first], minlength=self.family.max(initial=0) + 1)


def families(cells: pd.Index, by: Sequence[str]) -> Ints:
    """Number the cells by their labels in the index levels named `by`, in the order in which those first appear."""
    outer = [cells.get_level_values(name) for name in by]
    return pd.MultiIndex.from_arrays(outer).factorize()[0] if by else np.zeros(len(cells), int)


def members(family: Ints) -> Iterator[Ints]:
    """List the positions in each family."""
    # Small integers get NumPy's radix sort.
    order = np.argsort(family.astype(np.min_scalar_type(family.max(initial=0))), kind="stable")
    yield from np.split(order, np.cumsum(np.bincount(family))[:-1])


def means_with_limits(cells: pd.Index, mean: Floats, se: Floats, df: Amount, level: float) -> pd.DataFrame:
    """Lay out each cell's `mean`, `std_err`, `lower` and `upper`. Each interval holds its level alone."""
    check_level(level)
    reach = _reach(df, 1 - level) * se
    return pd.DataFrame({"mean": mean, "std_err": se, "lower": mean - reach, "upper": mean + reach}, cells)


def _reach(df: Amount, alpha: float) -> Floats:
    distinct, places = np.unique(df, return_inverse=True)
    return np.asarray(-special.stdtrit(distinct, alpha / 2)[places])
