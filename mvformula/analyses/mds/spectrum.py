"""The eigenvalues of a classical map."""

from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.mds.mapped import Mapped
from mvformula.arrays import Floats
from mvformula.errors import NotApplicableError
from mvformula.framework.findings import finding
from mvformula.inference.capabilities import numbered

_MOST_POINTS_DECOMPOSED = 1_500


class Decomposed(Mapped):
    """A map that has eigenvalues, if it is classical."""

    @property
    def _known_eigenvalues(self) -> Floats:
        if self.solution.eigenvalues is None:
            raise NotApplicableError("Eigenvalues belong to method='classical'. For this fit, see stress and rsquared.")
        return self.solution.eigenvalues

    @cached_property
    def _decomposed(self) -> Floats:
        known = self._known_eigenvalues
        return known if self.problem.space else self.problem.gram(self.solution.constant).spectrum()

    @finding
    def spectrum(self) -> Floats | None:
        """Every eigenvalue of a classical fit, unless they are too many to find for a summary."""
        is_cheap = self.problem.space or len(self.solution.points) <= _MOST_POINTS_DECOMPOSED
        return self._decomposed if is_cheap and self.options.method == "classical" else None

    @property
    def _all_eigenvalues(self) -> Floats:
        return self._decomposed if self.spectrum is None else self.spectrum

    @finding
    def lowest_eigenvalue(self) -> float:
        """The most negative eigenvalue of a classical fit, or 0."""
        if self.spectrum is None and self.options.method == "classical":
            return float(min(self.problem.gram(self.solution.constant).extreme(1, -1, 1e-6)[0][0], 0))
        return float(min(self._all_eigenvalues[-1], 0))

    @property
    def eigenvalues(self) -> pd.Series:
        """The first `ndim` eigenvalues of a classical fit."""
        return pd.Series(self._known_eigenvalues[: self.options.ndim], self._dimensions, name="eigenvalue", copy=True)

    @property
    def all_eigenvalues(self) -> pd.Series:
        """Every eigenvalue of a classical fit, negative ones too. It takes a full decomposition."""
        values = self._all_eigenvalues
        return pd.Series(values, numbered("Dim", len(values)), name="eigenvalue", copy=True)

    @property
    def gof(self) -> pd.Series:
        """The map's share of the absolute, and of the positive, eigenvalues, as R's `cmdscale`."""
        values = self._all_eigenvalues
        totals = np.array([np.abs(values).sum(), np.maximum(values, 0).sum()])
        return pd.Series(
            self._known_eigenvalues[: self.options.ndim].sum() / totals, ["absolute", "positive"], name="gof"
        )
