"""A fitted principal component regression, as plain data."""

from functools import cached_property

import numpy as np

from mvformula.analyses.components.solution import PCASolution
from mvformula.arrays import Floats
from mvformula.design.sample import Sample
from mvformula.inference.capabilities import Numbers, Quantity
from mvformula.locale import say
from mvformula.numerics.degrees import Yardstick
from mvformula.numerics.moments import Moments
from mvformula.records import record

_PARAMS = Quantity("params", say("components.table_params"), columns="response")
_STD_PARAMS = Quantity("std_params", say("components.table_std_params"), "number", columns="response")


@record
class PCRSolution:
    """The components of the predictors and of the responses. Their roots share a basis, and stand in for the rows.

    `squared` is that of the moments of both sides together.
    """

    x: PCASolution
    y: PCASolution
    squared: Moments | None

    def yardstick(self, count: int) -> Yardstick:
        """Return the one for a regression on so many components; its basis is those."""
        x, y = self.x.axes.moments, self.y.axes.moments
        noise = np.concatenate([np.asarray(x.noise), np.asarray(y.noise)])
        both = Moments(x.weight, np.append(x.mean, y.mean), np.hstack([x.root, y.root]), noise, x.powers, self.squared)
        components = self.x.axes.standardised() @ self.x.axes.vectors[:, :count]
        return Yardstick.of(both, components / np.linalg.norm(components, axis=0))

    @property
    def keys(self) -> list[str]:
        """The variables that a prediction needs."""
        return self.x.keys

    @property
    def outcome(self) -> Numbers:
        """The responses."""
        return Numbers(self.y.coding, np.arange(len(self.y.coding)))

    @cached_property
    def components(self) -> Floats:
        """The root of the predictors' scores."""
        return self.x.axes.standardised() @ self.x.basis

    @cached_property
    def responses(self) -> Floats:
        """The root of the scaled responses."""
        return self.y.axes.standardised()

    def regress(self, targets: Floats) -> Floats:
        """Return the slopes of some columns on the components, which are uncorrelated."""
        return np.asarray(self.components.T @ targets / np.sum(self.components**2, axis=0)[:, None])

    @cached_property
    def slopes(self) -> Floats:
        """The slopes of the scaled responses on the components, by way of the responses' own components."""
        return self.regress(self.responses @ self.y.basis) @ self.y.basis.T

    @property
    def _scaled_params(self) -> Floats:
        return self.x.basis @ self.slopes

    @property
    def std_params(self) -> Floats:
        """The slopes between standardised variables."""
        return self._scaled_params * self.x.axes.sd[:, None] / self.y.axes.sd

    @property
    def params(self) -> Floats:
        """The intercepts and slopes in the original units."""
        x, y = self.x.axes, self.y.axes
        slopes = self._scaled_params * y.scale / x.scale[:, None]
        return np.vstack([y.moments.mean - x.moments.mean @ slopes, slopes])

    def predict(self, sample: Sample) -> Floats:
        """Return each row's responses."""
        y = self.y.axes
        return np.asarray(self.x.combine(sample, self._scaled_params * y.scale) + y.moments.mean)

    def estimates(self) -> dict[Quantity, Floats]:
        """Return what the bootstrap follows."""
        return {_PARAMS: self.params, _STD_PARAMS: self.std_params}
