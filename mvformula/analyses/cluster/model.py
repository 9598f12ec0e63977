"""The model of cluster analysis."""

from mvformula.analyses.cluster.options import ClusterOptions
from mvformula.analyses.cluster.printout import ClusterPrintout
from mvformula.analyses.cluster.problem import Problem
from mvformula.analyses.cluster.results import ClusterResults
from mvformula.analyses.cluster.solution import ClusterSolution
from mvformula.analyses.distance.given import OnDistances, PointRows
from mvformula.caller import uses_caller
from mvformula.design.rows import Rows
from mvformula.errors import OptionError
from mvformula.framework.model import Trait, short_form


class Cluster(ClusterOptions, OnDistances[ClusterSolution, ClusterResults]):
    """Cluster analysis: groups of rows that are alike, by a hierarchical method or by k-means.

    Parameters
    ----------
    formula : str, Distance or matrix
        A formula for `distance`, or distances in any form that `as_distance` reads.
    {common}
    k : int, optional
        The number of clusters. By default, that from 2 to `max_k` with the best mean silhouette.
    method : {"ward", "average", "complete", "single", "kmeans"}
        `"ward"` is R's `ward.D2`. Only `"kmeans"` needs no matrix of pairs, and so suits large tables.
    metric, id, p, transform : optional
        As for `distance`, with a formula.
    standardize : bool, optional
        Use z-scores. By default yes, unless there is a `transform` or the metric needs raw values.
    max_k : int
        The last row of the table for choosing k.
    n_starts : int
        For k-means: how many k-means++ starts. Past 2,000 distinct rows, they run on a sample.
    seed : int or None
        For the starts and the samples of k-means.

    Returns
    -------
    ClusterResults
        From `cluster(...)` or `Cluster(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.cluster("~ .", mv.datasets.load("usarrests"), k=4)
    >>> res.sizes.tolist(), round(res.silhouette, 3)
    ([19, 12, 12, 7], 0.337)
    """

    name = "cluster"
    results = ClusterResults
    printout = ClusterPrintout

    @property
    def traits(self) -> tuple[Trait, ...]:
        """An estimator of it is a clusterer."""
        return ("clusters",)

    def check_data(self, rows: Rows) -> None:
        """Refuse k-means where there are no coordinates whose means it could take."""
        measure = PointRows.of(rows).measure
        if self.method == "kmeans" and not (measure and measure.ruler.is_euclidean):
            fault = f"metric='{measure.metric}' is not that" if measure else "these distances have no variables"
            raise OptionError(
                f"k-means minimises squared Euclidean distances to the means of variables, and {fault}. Use "
                "method='average' or 'ward'; or for a table of counts, a formula with transform='hellinger'."
            )

    def solve(self, rows: Rows) -> ClusterSolution:
        """Find the clusters."""
        return Problem(self, rows).solve(self.k)

    @uses_caller
    def fit(self) -> ClusterResults:
        """Fit the model and return its Results, which take over the tree that the fit has grown."""
        results = self.present((problem := Problem(self, self.rows)).solve(self.k))
        results.problem = problem
        return results


cluster = short_form(Cluster)
