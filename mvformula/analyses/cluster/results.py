"""The Results of cluster analysis."""

from collections.abc import Sequence
from functools import cached_property
from typing import NoReturn, Self, cast

import numpy as np
import pandas as pd

from mvformula.analyses.cluster.centres import standard_centres
from mvformula.analyses.cluster.options import ClusterOptions
from mvformula.analyses.cluster.problem import Problem
from mvformula.analyses.cluster.profile import profile
from mvformula.analyses.cluster.quality import Assessment
from mvformula.analyses.cluster.solution import ClusterCentres, ClusterQuality, ClusterSolution
from mvformula.analyses.describe.results import DescribeResults
from mvformula.analyses.distance.given import PointRows, ResultsOnDistances
from mvformula.arrays import Array, Floats, Foreign, Ints
from mvformula.caller import uses_caller
from mvformula.design.sample import Sample
from mvformula.errors import DataError, NotApplicableError, TooLargeError, listed
from mvformula.framework.findings import finding
from mvformula.framework.frames import as_counts
from mvformula.memory import check_fits


class ClusterResults(ResultsOnDistances[ClusterOptions, ClusterSolution]):
    """Clusters, numbered from 1 by falling size; a tie goes to the cluster with the earliest row.

    `augment` adds each row's `cluster` and its `center_distance`.

    Plots: `"dendrogram"` of a hierarchical method, `"centers"`, `"silhouette"`, and `"choices"` for choosing k.
    """

    @property
    def main_estimates(self) -> tuple[str, ...]:  # type: ignore[override]
        """The centres, where there are variables, and the sizes."""
        return ("centers", "sizes") if self.solution.centres else ("sizes",)

    @cached_property
    def problem(self) -> Problem:
        """The points and their tree. Whatever needs them is refused here once the data is gone."""
        return Problem(self.options, self.rows)

    @cached_property
    def codes(self) -> Ints:
        """The cluster of each distinct row, from 0."""
        if self.problem.is_kmeans:
            return self._centres.nearest(self.problem.points.coordinates)[:, 0].astype(np.intp) - 1
        return self.problem.numbered(self.k)[0]

    @property
    def _row_codes(self) -> Ints:
        return self.codes[self.problem.points.places]

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.solution.sizes)

    @property
    def clusters(self) -> pd.Index:
        """Their numbers."""
        return pd.RangeIndex(1, self.k + 1, name="cluster")

    @property
    def labels(self) -> pd.Series:
        """The cluster of each row that was used, under its `id` or else its index."""
        return pd.Series(self._row_codes + 1, self.problem.rows.given.roster.labels.copy(), name="cluster")

    @property
    def sizes(self) -> pd.Series:
        """The size of each cluster; weighted, and summing to `nobs`."""
        return pd.Series(as_counts(self.solution.sizes), self.clusters, name="size")

    @property
    def counts(self) -> pd.Series:
        """`sizes` without sampling weights: the respondents in each cluster."""
        return pd.Series(as_counts(self.solution.counts), self.clusters, name="n")

    @property
    def _centres(self) -> ClusterCentres:
        if self.solution.centres is None:
            raise NotApplicableError(
                "These clusters came from distances alone, so they have no centres. For the means of some variables, "
                "use profile(formula, data); to assign new rows, cluster a formula."
            )
        return self.solution.centres

    @property
    def centers(self) -> pd.DataFrame:
        """The means, as clusters by variables, in the original units. A category has the share of each level."""
        return pd.DataFrame(self._centres.values, self.clusters, self._centres.names, copy=True)

    @finding
    def standard_centers(self) -> pd.DataFrame:
        """`centers` as z-scores."""
        names, measure = self._centres.names, self.problem.rows.measure
        assert measure
        return pd.DataFrame(standard_centres(measure, self._row_codes, self.rows.sample.weights), self.clusters, names)

    @property
    def heights(self) -> pd.Series:
        """The heights of the n − 1 merges, ascending. Copies of a row merge at 0."""
        if self.solution.heights is None:
            raise NotApplicableError("k-means makes no merges. For a tree, use method='ward'.")
        count = max(self.nobs if isinstance(self.nobs, int) else 0, self.design.counts.used) - 1
        check_fits(count, f"The heights of {count:,} merges", "The last ones are in choices.")
        heights = np.append(np.zeros(count - len(self.solution.heights)), self.solution.heights)
        return pd.Series(heights, pd.RangeIndex(1, count + 1, name="merge"), name="height")

    @finding
    def cophenetic(self) -> float:
        """The correlation of the distances with the heights at which the tree joins the pairs; NaN for k-means."""
        return self.problem.cophenetic

    @cached_property
    def assessment(self) -> Assessment:
        """The silhouette of each row, or of a sample."""
        return self.problem.assessed(self.codes)

    @finding
    def quality(self) -> ClusterQuality:
        """How well the clusters fit."""
        return self.problem.quality(self.assessment)

    @property
    def silhouette(self) -> float:
        """The mean silhouette width; of a sample, where k-means has over 5,000 distinct rows."""
        return self.quality.silhouette

    def silhouette_widths(self) -> pd.Series:
        """Return each row's silhouette width, from −1 to 1. A case that is alone in its cluster has 0."""
        if self.quality.n_sampled:
            raise TooLargeError("The silhouette of this fit is of a sample. For every row, see augment()'s distances.")
        return pd.Series(self.assessment.widths, self.labels.index, name="silhouette", copy=True)

    @property
    def within_ss(self) -> float:
        """The sum of squares within the clusters, in the units analysed."""
        return float(self.quality.within.sum())

    @property
    def explained(self) -> float:
        """The share of the total sum of squares that lies between the clusters."""
        return 1 - self.within_ss / self.quality.total

    @finding
    def choices(self) -> pd.DataFrame:
        """For each k from 2 to `max_k`: `silhouette`, `within_ss`, `explained`, `calinski_harabasz` and more."""
        return self.problem.choices

    @finding
    def nearest_share(self) -> float:
        """The share of the fitted cases that `predict` puts in their own cluster."""
        points = self.problem.points
        return float(
            np.average(self._centres.nearest(points.coordinates)[:, 0] == self.codes + 1, weights=points.weights)
        )

    @uses_caller
    def cut(self, k: int) -> Self:
        """Return the fit with another number of clusters. It shares the tree, so nothing is measured or merged again.

        Parameters
        ----------
        k : int

        Returns
        -------
        ClusterResults

        Examples
        --------
        >>> import mvformula as mv
        >>> mv.cluster("~ .", mv.datasets.load("usarrests")).cut(4).sizes.tolist()
        [19, 12, 12, 7]
        """
        self.rows.check_unchanged()
        model = self.model.with_options(k=k)
        other = cast(Self, model.present(self.problem.solve(k)))
        other.problem = self.problem
        return other

    @uses_caller
    def profile(
        self, formula: str | None = None, data: Foreign = None, *, median: bool | str | Sequence[str] = False
    ) -> DescribeResults:
        """Describe variables by cluster, under the fit's weights.

        The clusters were made to differ in their own variables, so those get no p-value.

        Parameters
        ----------
        formula : str, optional
            As for `describe`; by default the fit's own variables, or all of `data`.
        data : DataFrame, optional
            A row for each clustered row, matched by the `id` column, else by the index; the fitted table by default.
        median : bool, str or list of str
            As for `describe`.

        Returns
        -------
        DescribeResults

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.cluster("~ petal_length + petal_width", mv.datasets.load("iris"), k=3)
        >>> res.profile("~ petal_width + sepal_width").tests["pvalue"].isna().tolist()
        [True, False]
        """
        return profile(PointRows.of(self.rows), self._row_codes + 1, formula, data, median)

    def predict(self, new: Foreign = None) -> pd.Series:
        """Assign rows to the nearest centre. After a hierarchical method, that is not every fitted row's own cluster.

        Parameters
        ----------
        new : DataFrame, optional
            The fitted rows by default. An incomplete new row gives NaN.

        Returns
        -------
        Series
        """
        centres, measure = self._centres, PointRows.of(self.rows).measure if new is None else None
        sample = measure.rows.sample if measure else self._read(new)
        return sample.series_of(lambda rows: _numbers(centres.assign(rows)[:, 0]), "cluster")

    def _read(self, new: Foreign) -> Sample:
        if new is None:
            return self.rows.sample
        keys = self._centres.ruler.coding.keys
        # Distances that were given other weights keep their variables apart from the fit's rows.
        design = None if self.design.formula.right else self.origin.design
        return design.replay(new, keys) if design else self.rows.replay(new, keys)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        if sample.padded:
            numbers, distances = self._centres.assign(sample).T
            columns = {"cluster": _numbers(numbers), "center_distance": distances}
        else:
            columns, points = {"cluster": self._row_codes + 1}, self.problem.points
            if centres := self.solution.centres:
                columns["center_distance"] = centres.to_own(points.coordinates, self.codes)[points.places]
        return [sample.labelled(pd.DataFrame(columns))]

    def bootstrap(self, n: int = 999, level: float = 0.95, seed: int | None = 0) -> NoReturn:
        """Refuse, since the clusters of a resample are other clusters."""
        raise NotApplicableError(
            "cluster has no estimates to bootstrap, since each resample would have clusters of its own. See silhouette "
            "and choices, or compare the labels of two methods."
        )

    def _findings(self) -> dict[str, object]:
        """Gather what a fit without rows keeps, unless a centre among it is a row."""
        if (
            self.solution.centres
            and self.rows.are_present
            and len(alone := self.clusters[np.bincount(self.codes) == 1])
        ):
            raise DataError(
                f"The centre of a cluster of one case, or of copies of one, is that row, and a saved fit holds no row; "
                f"see cluster {listed(alone)}. Lower k or leave those rows out; or, to keep the rows too, pickle it."
            )
        return super()._findings()


def _numbers(values: Floats) -> Array:
    """Make integers of the clusters' numbers, unless a row has none."""
    return values if np.isnan(values).any() else values.astype(np.int64)
