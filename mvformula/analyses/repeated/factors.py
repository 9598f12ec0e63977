"""The within factors, and the contrasts among the occasions that their terms test.

The factors are the `covariates` of the design's formula, so that they are labelled and saved as any variable is.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from mvformula.arrays import Floats
from mvformula.data.columns import ColumnType
from mvformula.design.design import Design
from mvformula.errors import DataError, OptionError, listed
from mvformula.formula.terms import Term, keys_of
from mvformula.formula.variables import Variable
from mvformula.memory import check_fits


def with_factors(design: Design, levels: Mapping[str, pd.Index], width: int) -> Design:
    """Add the within factors to a design that has so many occasions."""
    if (cells := math.prod(map(len, levels.values()))) != width:
        sizes = " x ".join(str(len(each)) for each in levels.values())
        raise OptionError(f"within has {sizes} levels, so the left side needs {cells} columns; it has {width}.")
    for name, own in levels.items():
        if len(own) < 2:
            raise DataError(
                f"The within factor '{name}' has only {listed(own)}, and needs two levels. Wide data has a column for "
                "each occasion, as in 'pre + post ~ group'; long data needs subject=."
            )
    check_fits(8 * width**2, f"An analysis of {width:,} occasions", "Average them over longer periods.")
    added = {variable.key: variable for variable in map(Variable.of_column, levels)}
    formula = replace(design.formula, covariates=[(key,) for key in added], variables=design.formula.variables | added)
    return design.with_formula(formula, dict(zip(added, map(ColumnType, levels.values()), strict=True)))


@dataclass(frozen=True)
class Within:
    """Each within factor's number of levels. The last varies fastest along the occasions."""

    sizes: dict[str, int]

    @classmethod
    def of(cls, design: Design) -> "Within":
        """Read them off a design."""
        return cls({key: len(design.levels(key)) for key in keys_of(design.formula.covariates)})

    @cached_property
    def terms(self) -> list[Term]:
        """Every set of factors, by degree. The empty one stands for the subjects' means."""
        return [term for degree in range(len(self.sizes) + 1) for term in combinations(self.sizes, degree)]

    def combine(self, parts: Mapping[str, Floats]) -> Floats:
        """Cross some factors' columns of weights on their levels, averaging over the other factors."""
        own = [parts.get(key, np.full((size, 1), 1 / size)) for key, size in self.sizes.items()]
        return np.asarray(reduce(np.kron, own))

    def contrasts(self, term: Term) -> Floats:
        """Return orthonormal contrasts of the occasions that span a term."""
        found = self.combine({key: helmert(self.sizes[key]).T for key in term})
        return np.asarray(found / np.linalg.norm(found, axis=0))


def polynomials(scores: Floats, degree: int) -> Floats:
    """Return orthonormal polynomials of some points, from the linear one; each ends by rising."""
    centred = (scores - scores.mean()) / np.ptp(scores)
    basis, factor = np.linalg.qr(np.vander(centred, degree + 1, increasing=True))
    return np.asarray(basis * np.sign(factor.diagonal()))[:, 1:]
