"""The results of `mantel`."""

from itertools import combinations

import numpy as np
import pandas as pd

from mvformula.analyses.mantel.correlation import on_shared_pairs
from mvformula.analyses.mantel.inputs import NAMES, MantelRows, point_sums
from mvformula.analyses.mantel.options import MantelOptions
from mvformula.analyses.mantel.solution import MantelSolution, compared
from mvformula.arrays import Floats, Foreign
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError
from mvformula.framework.results import Results
from mvformula.inference.tests import make_tests


class MantelResults(Results[MantelOptions, MantelSolution]):
    """The results of `mantel`.

    Its plots are `"distances"`, one set against the other, and `"null"`, the correlations of the shuffles.
    """

    main_estimates = ("correlations",)

    @property
    def r(self) -> float:
        """The correlation of the distances, given any control; NaN if either set is constant or the control's copy."""
        return self.solution.r

    @property
    def pvalue(self) -> float:
        """The share of orders whose correlation is at least `r`, the observed one included."""
        return self.solution.pvalue

    @property
    def is_partial(self) -> bool:
        """Whether there is a control."""
        return len(self.solution.origins) > 2

    @property
    def correlations(self) -> pd.Series:
        """The plain correlation of each two sets of distances, and last any partial one."""
        names = [" ~ ".join(two) for two in combinations(NAMES[: len(self.solution.origins)], 2)]
        found = dict(zip(names, self.solution.simple, strict=True))
        return pd.Series(found | ({"d1 ~ d2 | control": self.r} if self.is_partial else {}), name="r")

    @property
    def null(self) -> pd.Series:
        """The correlation in each shuffle, ascending."""
        return pd.Series(self.solution.null, name="r", copy=True)

    @property
    def tests(self) -> pd.DataFrame:
        """One row, with `r` as its `value`, and the one-sided p-value."""
        name = "partial_mantel" if self.is_partial else "mantel"
        return make_tests([name], self.r, np.nan, np.nan).assign(pvalue=self.pvalue)

    def correlated(self) -> tuple[Floats, Floats]:
        """Return, for each pair of cases, the two scores whose products add up to `r`."""
        return compared(on_shared_pairs(MantelRows.of(self.rows).among_cases(), self.options.method == "spearman"))

    def predict(self, new: Foreign = None) -> pd.Series:
        """Refuse: a test has no response to predict."""
        raise NotApplicableError("mantel predicts nothing. For each point's part in r, use augment().")

    def _read(self, new: Foreign) -> Sample:
        if new is not None:
            raise NotApplicableError("New rows have no part in the correlation. Use augment() for the tested points.")
        return self.rows.sample

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        first, second = self.correlated()
        parts = np.bincount(MantelRows.of(self.rows).cases, point_sums(np.nan_to_num(first * second)) / 2)
        return [sample.frame(np.where(np.isnan(self.r), np.nan, parts)[:, None], ["contribution"])]
