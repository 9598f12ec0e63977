"""The discriminant functions of one term of a MANOVA."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mvformula.base.results import numbered
from mvformula.design.design import Design
from mvformula.design.sample import Sample
from mvformula.numerics.canonical import axes_of, correlations, signs
from mvformula.numerics.inference import dimension_tests
from mvformula.output.summary import Printable, Summary
from mvformula.output.table import Table, table_of_tests
from mvformula.regression.fit import LinearFit


@dataclass(frozen=True, repr=False, eq=False)
class TermCanonical(Printable):
    """The combinations of the responses that a term affects most. Each has error variance 1.

    Attributes
    ----------
    term : str
    """

    term: str
    _design: Design
    _fit: LinearFit
    _hypothesis: np.ndarray

    @property
    def _axes(self) -> tuple[np.ndarray, np.ndarray]:
        axes, error = axes_of(self._hypothesis, self._fit.whitening), self._fit.error
        coef = axes.response_weights * np.sqrt(self._fit.df)
        return axes.eigenvalues, coef * signs(correlations(error, error @ coef))

    @property
    def eigenvalues(self) -> pd.Series:
        """The eigenvalues of E⁻¹H."""
        return pd.Series(self._axes[0], numbered("Can", len(self._axes[0])), name="eigenvalue")

    @property
    def cancorr(self) -> pd.Series:
        """The partial canonical correlations."""
        return np.sqrt(self.eigenvalues / (1 + self.eigenvalues)).rename("cancorr")

    def _by_response(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self._fit.coding.labels(self._fit.y), self.eigenvalues.index)

    @property
    def coef(self) -> pd.DataFrame:
        """The raw weights of the responses."""
        return self._by_response(self._axes[1])

    @property
    def std_coef(self) -> pd.DataFrame:
        """The raw weights times the error SD."""
        return self.coef.mul(np.linalg.norm(self._fit.error, axis=0) / np.sqrt(self._fit.df), axis=0)

    @property
    def structure(self) -> pd.DataFrame:
        """The error correlations of the responses with the functions; the largest of each is positive."""
        return self._by_response(correlations(self._fit.error, self._fit.error @ self._axes[1]))

    def _scores(self, sample: Sample) -> np.ndarray:
        fit, start = self._fit, len(self._fit.predictors)
        weights = np.zeros((len(fit.responses), len(self._axes[0])))
        weights[fit.y - start] = self._axes[1]
        return sample.project(fit.responses, fit.moments.mean[start:], weights)

    def transform(self, new: Any = None) -> pd.DataFrame:
        """Return the centred scores of new rows, or of the fitted ones."""
        return self._design.replay(new, self._fit.responses.keys).frame_of(self._scores, self.eigenvalues.index)

    @property
    def scores(self) -> pd.DataFrame:
        """The centred scores of the fitted rows."""
        return self.transform()

    def dimension_test(self, method: str = "bartlett") -> pd.DataFrame:
        """Test that each dimension and all later ones are null, by `"bartlett"`'s chi-square or `"rao"`'s F."""
        degrees = len(self._fit.y), len(self._hypothesis), self._fit.df
        return dimension_tests(self.eigenvalues.index, self._axes[0], *degrees, method)

    def summary(self, **options: Any) -> Summary:
        """Return the eigenvalues, their tests and the coefficients."""
        headings = {"eigenvalue": "Eigenvalue", "cancorr": "Canonical r"}
        tables = {
            "eigenvalues": Table("Eigenvalues", pd.concat([self.eigenvalues, self.cancorr], axis=1), headings=headings),
            "dimension_test": table_of_tests("Tests of dimensions (Bartlett)", self.dimension_test(), "Wilks' lambda"),
            "coef": Table("Raw coefficients", self.coef, "estimate"),
            "std_coef": Table("Standardised coefficients", self.std_coef),
            "structure": Table("Structure matrix (error correlations)", self.structure),
        }
        return Summary("Discriminant functions of a term", [("Term", self.term)], tables, **options)
