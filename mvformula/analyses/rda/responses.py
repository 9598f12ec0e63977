"""The responses of a redundancy analysis, under their transform."""

from dataclasses import dataclass, replace

import numpy as np

from mvformula.analyses.cancorr.solution import Sides
from mvformula.analyses.distance.amounts import TableTransform, TransformName
from mvformula.arrays import Floats
from mvformula.design.coding import Coding
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.inference.capabilities import Numbers
from mvformula.numerics.gathering import Block
from mvformula.numerics.moments import Moments


@dataclass(frozen=True)
class Responses(Numbers):
    """All the responses, transformed. Their held-out R² is that of their total variance, as the fit's is."""

    transform: TableTransform | None
    are_scaled: bool

    def observed(self, sample: Sample) -> Floats:
        """Return the transformed responses."""
        values = sample.matrix(self.coding)
        if not self.transform:
            return values
        self.transform.check(values, sample.index, self.coding.names)
        return self.transform(values)

    def baselines(self, variances: Floats) -> Floats:
        """Pool the variances, or under scaling leave out the responses that have none."""
        if not self.are_scaled:
            return np.full_like(variances, variances.mean())
        varies = variances > 1e-26 * variances.max()
        return np.where(varies, variances * varies.mean(), np.inf)


def learn_transform(name: TransformName, sample: Sample, coding: Coding) -> TableTransform:
    """Check the table, and learn from the maxima and totals of its runs of rows, which is all that a transform uses."""

    def sum_up(run: Sample) -> Floats:
        found = np.zeros((2, len(coding)))
        for part in run.parts(len(coding)):
            TableTransform(name).check(values := part.matrix(coding), part.index, coding.names)
            found = np.array([np.maximum(found[0], values.max(axis=0, initial=0)), found[1] + part.weights @ values])
        return found

    sizes = np.array(sample.each(sum_up, len(coding)))[:, int(name == "chi")]
    return TableTransform.learn(name, sizes, np.ones(len(sizes)))


def transformed_moments(rows: Rows, columns: Sides, transform: TableTransform | None) -> Moments:
    """Gather the moments of all the columns."""
    if not transform:
        return rows.moments(columns.coding)
    start, sample = len(columns.needed_for("x")), rows.sample

    def prepare(block: Floats, weights: Floats | None) -> Block:
        block[:, start:] = transform(block[:, start:])
        return block, weights

    moments = rows.moments_by(columns.coding, (), prepare)[()]
    if sample.cases_weigh_alike:
        return moments
    return replace(moments, powers=sample.total(1, lambda part: np.asarray(part.weighting.power_sums)))
