"""The test and the interval of each pair, by the kind of its correlation."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from mvformula.analyses.corr.solution import CorrSolution, Pairs
from mvformula.arrays import Floats
from mvformula.design.sample import Sample
from mvformula.numerics.degrees import Degrees
from mvformula.numerics.design_effects import pearson_size
from mvformula.numerics.information import curvature_sums, equivalent_cases

MOST_EM_VARIABLES, _MOST_EM_PRODUCTS, _SINGULAR = 100, 5e11, 1e-7


@dataclass(frozen=True)
class PairInference:
    """Tests the pairs of a fit. Under EM, a pair is `worth` some number of complete cases."""

    fit: CorrSolution
    worth: Floats | None = None

    def _degrees(self, pairs: Pairs) -> Degrees:
        degrees = self.fit.found.degrees(*pairs)
        if self.worth is None:
            return degrees
        return degrees._replace(df=(degrees.df + 2) * self.worth[pairs] / self.fit.found.counts[pairs] - 2)

    @np.errstate(all="ignore")
    def tests(self, pairs: Pairs) -> tuple[Floats, Floats, float, Floats]:
        """Return each pair's r, with F, which is t², and its two df; or for latent pairs, the likelihood ratio.

        Under sampling weights that is divided by its design effect, and referred to F (Rao and Scott).
        """
        found, latent, degrees = self.fit.found, self.fit.latent, self._degrees(pairs)
        r = found.matrix[pairs]
        statistic, df = r * r / (1 - r * r) * degrees.df, np.nan_to_num(degrees.df * degrees.reach)
        if latent and latent.deviance is not None:
            is_latent = self.fit.items_in(pairs) > 0
            ratio = latent.deviance[pairs] * pearson_size(degrees, found.counts[pairs])
            statistic = np.where(is_latent, ratio, statistic)
            df = np.where(is_latent & (df > 0) & (found.effects is None), np.nan, df)
        return r, statistic, 1.0, df

    @np.errstate(all="ignore")
    def limits(self, pairs: Pairs, level: float) -> Floats:
        """Return the lower and the upper limits by Fisher's z; for ranks, with Bonett and Wright's variance."""
        fit, df = self.fit, self._degrees(pairs).df
        r = fit.found.matrix[pairs]
        variance = fit.latent.variances(*pairs, r) if fit.latent else 1 + fit.is_ranked * r * r / 2
        error = np.sqrt(variance / np.where(np.greater(df, 1), df - 1, np.nan))
        limits = np.tanh(np.arctanh(r) + special.ndtri([[(1 - level) / 2], [(1 + level) / 2]]) * error)
        # An empty cell cannot rule out the perfect correlation that would empty it.
        ends = np.array([[-1], [1]])
        return np.where((fit.latent.filled[pairs] == ends) & (error > 0), ends, limits) if fit.latent else limits


@np.errstate(all="ignore")
def worth_of(sample: Sample, fit: CorrSolution) -> Floats:
    """Find how many complete cases each correlation from EM is worth: NaN if it has no proper maximum or is too big."""
    found, p = fit.found, len(fit.coding)
    unknown = np.full((p, p), np.nan)
    rows = sample.total(1, len)
    if not found.converged or p > MOST_EM_VARIABLES or min(rows, 2**p) * p**4 / 4 > _MOST_EM_PRODUCTS:
        return unknown
    varies, weight = found.sd > 0, sample.total_weight
    if not np.isnan(matrix := found.matrix[np.ix_(varies, varies)]).any() and np.linalg.eigvalsh(matrix)[0] < _SINGULAR:
        return unknown
    # The likelihood peaks where variances are divided by n.
    sd = np.where(varies, found.sd, np.nan) * np.sqrt(1 - sample.to_power(2).total_weight / weight**2)

    def sum_up(run: Sample) -> Floats:
        blocks = (((part.matrix(fit.coding) - found.mean) / sd, part.weights) for part in run.parts(p, fewest=200_000))
        return np.asarray(sum(curvature_sums(*block, found.matrix) for block in blocks))

    try:
        return equivalent_cases(np.sum(sample.each(sum_up, p), axis=0) * sample.nobs / weight, found.matrix)
    except np.linalg.LinAlgError:
        return unknown
