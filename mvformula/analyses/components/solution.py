"""Fitted components and factors, as plain data."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from mvformula.analyses.components.retention import Retention
from mvformula.analyses.components.rotation import Method, Rotation, optimum, rotate
from mvformula.arrays import Floats
from mvformula.design.coding import Coding
from mvformula.design.estimators import map_filled
from mvformula.design.refusals import check_square
from mvformula.design.sample import Sample
from mvformula.inference.capabilities import Quantity, numbered
from mvformula.locale import say
from mvformula.numerics.degrees import Yardstick
from mvformula.numerics.extraction import Extraction
from mvformula.numerics.moments import Moments
from mvformula.numerics.principal import PrincipalAxes
from mvformula.records import record

_LOADINGS = Quantity("loadings", say("components.loadings"), is_directed=True)
_COMMUNALITY = Quantity("communality", say("components.column_communality"), "size")
_EIGENVALUES = Quantity("eigenvalues", say("components.eigenvalues"), "size", rows="dimension")


@dataclass(frozen=True)
class LoadingsSolution:
    """Some dimensions of the columns of a `coding`."""

    coding: Coding
    axes: PrincipalAxes
    retention: Retention
    rotation: Rotation

    prefixes: ClassVar[tuple[str, str]]
    """For dimensions before and after rotation."""

    @property
    @abstractmethod
    def unrotated(self) -> Floats:
        """The loadings before any rotation."""

    @property
    @abstractmethod
    def basis(self) -> Floats:
        """Score weights that no rotation changes."""

    @property
    @abstractmethod
    def mixing(self) -> Floats:
        """The square matrix that takes `basis` to `weights`."""

    @property
    def keys(self) -> list[str]:
        """The variables that scores need."""
        return self.coding.keys

    @property
    def dimensions(self) -> pd.Index:
        """The names of the scores."""
        return numbered(self.prefixes[self.rotation.method is not None], self.retention.count)

    @property
    def pattern(self) -> Floats:
        """The rotated loadings."""
        return self.unrotated @ self.rotation.matrix

    @property
    def communality(self) -> Floats:
        """The share of each column's variance that the dimensions explain."""
        return np.asarray((self.unrotated**2).sum(axis=1))

    @property
    def weights(self) -> Floats:
        """What the centred and scaled columns are multiplied by to give scores."""
        return self.basis @ self.mixing

    def correlations(self) -> Floats:
        """Return the correlations of the columns."""
        check_square(self.coding)
        loadings = self.axes.loadings(len(self.axes.eigenvalues))
        loadings[self.axes.sd == 0] = np.nan
        return loadings @ loadings.T

    def test_sizes(self, moments: Moments) -> dict[str, tuple[float, float]]:
        """Return the df and the epsilon of each test, from moments that have what tests need."""
        return {"sphericity": Yardstick.of_means(moments).among(moments.root[:, ~moments.is_constant])}

    def combine(self, sample: Sample, weights: Floats) -> Floats:
        """Weight the centred and scaled columns."""
        mean, scaled = self.axes.moments.mean, weights / self.axes.scale[:, None]
        return self.map(sample, lambda block: np.subtract(block, mean, out=block) @ scaled)

    def map(self, sample: Sample, function: Callable[[Floats], Floats]) -> Floats:
        """Apply a function to blocks of the rows, with any gaps at their conditional means."""
        return map_filled(sample, self.coding, self.axes.moments, function)

    def scores(self, sample: Sample) -> Floats:
        """Place each row."""
        return self.combine(sample, self.weights)

    @cached_property
    def warm_start(self) -> tuple[Floats, Floats]:
        """What the rotation of a resample starts from."""
        return self.unrotated, optimum(self.unrotated, self.rotation)

    def rotated(self, method: Method | None, near: Self | None = None) -> Self:
        """Return the solution under another rotation: the best one, or the one next to that of `near`."""
        start = None if near is None else near.warm_start
        return replace(self, rotation=rotate(self.unrotated, method, self.axes.sd, start))

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows."""
        eigenvalues = self.axes.eigenvalues[: self.retention.count]
        return {_LOADINGS: self.pattern, _COMMUNALITY: self.communality, _EIGENVALUES: eigenvalues}


@record
class PCASolution(LoadingsSolution):
    """The first principal components."""

    prefixes = ("PC", "RC")

    @classmethod
    def of(cls, coding: Coding, axes: PrincipalAxes, retention: Retention) -> Self:
        """Keep some axes as they are, since they have their order and signs already."""
        return cls(coding, axes, retention, Rotation(None, np.eye(retention.count)))

    @cached_property
    def unrotated(self) -> Floats:
        """The correlations of the columns with the components."""
        return self.axes.loadings(self.retention.count)

    @cached_property
    def basis(self) -> Floats:
        """The eigenvectors."""
        return self.axes.vectors[:, : self.retention.count]

    @cached_property
    def mixing(self) -> Floats:
        """Rotated scores get variance 1; the others keep their own."""
        if self.rotation.method is None:
            return np.eye(self.retention.count)
        return np.linalg.inv(self.rotation.matrix * np.sqrt(self.axes.eigenvalues[: self.retention.count, None])).T

    @property
    def weights(self) -> Floats:
        """The eigenvectors themselves, unless they are rotated."""
        return super().weights if self.rotation.method else self.basis


@record
class FactorSolution(LoadingsSolution):
    """Common factors.

    Attributes
    ----------
    score_weights : ndarray
        Give the scores of the unrotated factors.
    is_whitened : bool
        Whether the scores are then made uncorrelated, after any rotation.
    """

    extraction: Extraction
    score_weights: Floats
    is_whitened: bool

    prefixes = ("F", "F")

    @cached_property
    def unrotated(self) -> Floats:
        """The loadings as they were extracted."""
        return self.extraction.loadings

    @property
    def basis(self) -> Floats:
        """The weights of the unrotated scores."""
        return self.score_weights

    def test_sizes(self, moments: Moments) -> dict[str, tuple[float, float]]:
        """The test of fit is about what the factors leave: the last axes, in units of the unique SDs."""
        scaled = moments.root / moments.norms / np.sqrt(self.extraction.uniqueness)
        rest = scaled @ np.linalg.eigh(scaled.T @ scaled)[1][:, : -self.retention.count]
        return super().test_sizes(moments) | {"fit": (Yardstick.of_means(moments).scatter_df(rest), 1.0)}

    @cached_property
    def mixing(self) -> Floats:
        """Scores turn as their factors do, or else are whitened as Anderson and Rubin's."""
        turn = self.rotation.matrix
        if not self.is_whitened:
            return turn @ self.rotation.correlations
        weighted = self.basis @ turn
        variances, vectors = np.linalg.eigh(weighted.T @ self.correlations() @ weighted)
        return np.asarray(turn @ (vectors / np.sqrt(np.where(variances > 1e-12, variances, np.inf))) @ vectors.T)
