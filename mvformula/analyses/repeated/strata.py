"""The tests within one error stratum: a MANOVA of some orthonormal contrasts among the occasions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from mvformula.analyses.repeated.solution import RepeatedSolution
from mvformula.arrays import Floats
from mvformula.inference.tests import MULTIVARIATE_TESTS, make_tests, multivariate_tests
from mvformula.numerics.degrees import Degrees, Unevenness


@dataclass(frozen=True)
class Stratum:
    """Some `contrasts` of a fit. A test is of some `directions` among the predictors, or with None of the mean."""

    fit: RepeatedSolution
    contrasts: Floats

    @property
    def size(self) -> int:
        """The number of contrasts."""
        return len(self.contrasts.T)

    @cached_property
    def _noise(self) -> float:
        return float(np.linalg.norm(self.fit.noise(self.contrasts)))

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        """The principal axes of the error, which owe nothing to the order of the occasions, and their lengths."""
        _, lengths, axes = np.linalg.svd(self.fit.residuals @ self.contrasts, full_matrices=False)
        is_real = lengths > self._noise
        return self.contrasts @ axes[is_real].T, lengths[is_real]

    @property
    def is_singular(self) -> bool:
        """Whether some contrast has no error, as with fewer subjects than occasions."""
        return len(self._axes[1]) < self.size

    @cached_property
    def error_ss(self) -> float:
        """The error sum of squares."""
        return float((self._axes[1] ** 2).sum())

    @cached_property
    def _lifted(self) -> Floats:
        """A root of the error as it bears on the estimates, which under sampling weights is by their squares."""
        moments, residuals = self.fit.between.moments, self.fit.residuals @ self._axes[0]
        return moments.lift @ residuals if moments.squared else residuals

    @cached_property
    def epsilons(self) -> tuple[float, float]:
        """Greenhouse and Geisser's, and Huynh and Feldt's with Lecoutre's correction."""
        if not self.error_ss:
            return np.nan, np.nan
        df, products = self.fit.between.yardstick.df, (scaled := self._lifted / self._axes[1][0]).T @ scaled
        spanned = float(np.trace(products) ** 2 / (products**2).sum())
        unbiased = ((df + 1) * spanned - 2) / (df - spanned) if df - spanned > 1e-9 else np.inf if df > 1 else spanned
        return spanned / self.size, float(np.clip(unbiased, spanned, self.size)) / self.size

    def mauchly(self) -> tuple[float, float, float, float]:
        """Return W, its chi-square, the df and the p-value."""
        between, p, (axes, lengths) = self.fit.between, self.size, self._axes
        df = p * (p + 1) / 2 - 1
        if self.is_singular:
            return np.nan, np.nan, df, np.nan
        log_w = min(float(np.log(p * lengths**2 / self.error_ss).sum()), 0)
        n = min(between.yardstick.scatter_df(self.fit.residuals @ axes), between.yardstick.df)
        if n < p:
            return np.exp(log_w), np.nan, df, np.nan
        n -= (2 * p * p + p + 2) / (6 * p)
        # Box's second-order term, as R has it: with the number of occasions in place of one p.
        second = (p + 2) * (p - 1) * (p - 2) * (2 * p**3 + 6 * p * p + 3 * len(axes) + 2) / (288 * (n * p) ** 2)
        near, far = special.chdtrc([df, df + 4], -n * log_w)
        return np.exp(log_w), abs(n * log_w), df, min(near + second * (far - near), 1)

    @cached_property
    def _centre(self) -> tuple[Floats, float]:
        """The direction of the tested mean, and its variance for an error of 1."""
        direction = self.fit.between.directions(self.fit.centre[None])
        return direction, float((direction**2).sum() + 1 / self.fit.between.moments.weight)

    def _root(self, directions: Floats | None, contrasts: Floats) -> Floats:
        """Return a root of a hypothesis's sums of squares and products."""
        if directions is not None:
            return directions.T @ self.fit.root @ contrasts
        direction, variance = self._centre
        return np.asarray((self.fit.mean + direction.T @ self.fit.root) @ contrasts / variance**0.5)

    def _degrees(self, directions: Floats | None, responses: Floats) -> Degrees:
        """Size the test of some responses, or of each of a stack of them."""
        between, p = self.fit.between, responses.shape[-1]
        yardstick, moments = between.yardstick, between.moments
        if directions is not None:
            return yardstick.degrees(directions, responses)
        if moments.powers is None or not moments.squared:
            return Degrees(p, 1, yardstick.df)
        # The mean is no direction of the centred moments, so its df are those that give its standard errors.
        direction, variance = self._centre
        units = np.linalg.qr(responses - yardstick.basis @ (yardstick.basis.T @ responses))[0]
        errors = yardstick.errors(direction, np.hstack(list(units)) if units.ndim > 2 else units, 1)
        df = variance / (errors.reshape(*units.shape[:-2], p) ** 2).mean(axis=-1)
        effects = np.linalg.svd(moments.lift @ units, compute_uv=False) ** 2
        spread = (effects**2).mean(axis=-1) / effects.mean(axis=-1) ** 2
        epsilon = Unevenness.of(moments.powers).epsilon(spread, p)
        return Degrees(p, 1, df, epsilon, np.minimum(yardstick.df_of_errors(direction, 1)[0] / df, 1))

    def univariate(self, directions: Floats | None) -> tuple[float, float, float, float]:
        """Return the sum of squares, F and its df under sphericity."""
        (axes, lengths), q = self._axes, 1 if directions is None else directions.shape[1]
        ss = float((self._root(directions, self.contrasts) ** 2).sum()) if q else np.nan
        ss = 0.0 if ss <= self._noise**2 else ss
        if not q or not self.error_ss:
            return ss, np.nan, q * self.size, self.fit.between.yardstick.df * self.size
        # Under sampling weights each axis has its own df, and the F pools their mean squares.
        each = self._degrees(directions, (self.fit.root @ axes).T[:, :, None])
        if np.min(each.df) <= 0:
            return ss, np.nan, q * self.size, 0.0
        squares = lengths**2 / each.df
        df_num, df_denom = (self.size * (df * squares).sum() / squares.sum() for df in each.referred(q, each.df))
        return ss, ss / q / squares.sum(), df_num, df_denom

    def multivariate(self, directions: Floats | None) -> pd.DataFrame:
        """Return the four tests, which need no sphericity."""
        (axes, lengths), q = self._axes, 1 if directions is None else directions.shape[1]
        if self.is_singular or not q:
            return make_tests(MULTIVARIATE_TESTS, np.nan, np.nan, q * self.size)
        eigenvalues = np.linalg.svd(self._root(directions, axes) / lengths, compute_uv=False) ** 2
        return multivariate_tests(eigenvalues, self._degrees(directions, self.fit.root @ axes))
