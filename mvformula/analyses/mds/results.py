"""The Results of multidimensional scaling."""

from dataclasses import replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd

from mvformula.analyses.mds.arrows import arrows_table
from mvformula.analyses.mds.interpreting import Interpreting
from mvformula.analyses.mds.new_points import Placer
from mvformula.analyses.mds.permutation import permutation_test
from mvformula.analyses.mds.problem import MOST_POINTS_PAIRED
from mvformula.analyses.mds.procrustes import Procrustes, procrustes
from mvformula.analyses.mds.quality import Transformation, assess
from mvformula.analyses.mds.regions import MapBootstrap
from mvformula.analyses.mds.resampling import Remapper
from mvformula.analyses.mds.solution import MapQuality
from mvformula.analyses.mds.spectrum import Decomposed
from mvformula.arrays import Foreign
from mvformula.caller import uses_caller
from mvformula.data.frames import is_dask
from mvformula.data.labels import PointLabels
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError, TooLargeError, check_number, check_seed
from mvformula.framework.findings import finding
from mvformula.locale import say
from mvformula.output.printed import PrintedFrame
from mvformula.output.summary import Summary, SummaryOptions
from mvformula.progress import progress


class MDSResults(Decomposed, Interpreting):
    """A fitted map. Each axis is signed so that its farthest point is positive.

    Plots: `"map"` (`dims=` up to three, `color=` or `groups=` with `outline=` and `level=`, `labels=`, `arrows=` with
    `max_pvalue=`, `species=`, `data=`), `"shepard"` and `"stress"` (`max_ndim=`).
    """

    main_estimates = ("points",)

    @uses_caller
    def summary(self, *, arrows: Foreign = None, **options: Unpack[SummaryOptions]) -> Summary:
        """Summarise the map.

        Parameters
        ----------
        arrows : True, str or DataFrame, optional
            Add the table `"arrows"`: of the map's own variables, of a formula, or one from `fit_variables`.
        **options
            As for `Results.summary`.

        Returns
        -------
        Summary
        """
        tables = self.printout.tables()
        if arrows is not None and arrows is not False:
            is_fitted = isinstance(arrows, pd.DataFrame)
            fitted = arrows if is_fitted else self.fit_variables(None if arrows is True else arrows)
            declared = fitted.declared if isinstance(fitted, PrintedFrame) else None
            tables["arrows"] = lambda: declared or arrows_table(fitted)
        return self._summary_of(tables, options)

    @cached_property
    def _assessed(self) -> tuple[MapQuality, Transformation]:
        problem, weights = self.problem, self.problem.weights[self.problem.judged]
        # A map neglects a light point, so dividing by a sampling weight under the mean would flag it for that alone.
        allowances = weights if problem.weighting.sampling is None else np.maximum(weights, 1)
        return assess(problem.loss, self.solution.points[problem.judged], allowances)

    @finding
    def quality(self) -> MapQuality:
        """How well the map fits its pairs."""
        quality = self._assessed[0]
        return replace(quality, shares=None, worst_point=None, worst_share=None) if self.problem.is_sampled else quality

    @property
    def stress(self) -> float:
        """Kruskal's stress-1, from 0 to 1. A classical fit reports the ratio form."""
        return self.quality.stress

    @property
    def rsquared(self) -> float:
        """The squared correlation of the map's distances with the transformed input."""
        return self.quality.rsquared

    @property
    def converged(self) -> bool:
        """Whether the best start converged."""
        return self.solution.converged

    @property
    def history(self) -> pd.Series:
        """The best start's stress after each step."""
        return pd.Series(list(self.solution.history) or [self.stress], name="stress").rename_axis("step")

    @property
    def starts(self) -> pd.Series:
        """The stress that each start reached."""
        finals = list(self.solution.starts) or [self.stress]
        return pd.Series(finals, pd.RangeIndex(1, len(finals) + 1, name="start"), name="stress")

    @property
    def n_best(self) -> int:
        """How many starts came within 0.01% of the best stress."""
        return int((self.starts <= self.starts.min() * 1.0001 + 1e-7).sum())

    @property
    def point_stress(self) -> pd.Series:
        """Each point's share of the squared error; NaN if the map is exact."""
        if self.quality.n_points < len(self.solution.points):
            raise TooLargeError(
                f"point_stress needs every pair; the limit for this fit is {MOST_POINTS_PAIRED:,} points."
            )
        shares = np.full(self.quality.n_points, np.nan) if self.quality.shares is None else self.quality.shares
        return pd.Series(shares, self.roster.labels.copy(), name="point_stress", copy=True)

    def shepard(self) -> pd.DataFrame:
        """List the known pairs: the input `dissimilarity`, the map's `distance`, and the input as `fitted` to it."""
        return self.problem.shepard(self.solution.points)

    def stress_by_dimension(self, max_ndim: int = 5) -> pd.Series:
        """Refit in one to `max_ndim` dimensions, and return the stress of each."""
        check_number("max_ndim", max_ndim, 1, whole=True)
        counts = pd.RangeIndex(1, min(max_ndim, len(self.problem.weights) - 1) + 1, name="ndim")
        fits = (
            self if k == self.options.ndim else self.update(ndim=k, init=None) for k in progress(counts, "Dimensions")
        )
        return pd.Series([fit.stress for fit in fits], counts, name="stress")

    def procrustes(self, target: Foreign) -> Procrustes:
        """Lay the map over a target.

        Parameters
        ----------
        target : DataFrame, array or MDSResults
            Matched by label: the `id` column, else the index. It may lack some points, which the summary names.

        Returns
        -------
        Procrustes
            With `points` in the target's units, `disparity` and `plot()`.
        """
        laid = procrustes(self.points, coordinates_of(target, self.roster, "the target"), self.roster)
        return replace(laid, _glossary=self.design.glossary)

    def transform(self, new: Foreign = None) -> pd.DataFrame:
        """Place new points, leaving the map as it is.

        Parameters
        ----------
        new : DataFrame or array, optional
            Rows with the formula's variables; or distances, with a column for each point of the map.

        Returns
        -------
        DataFrame
        """
        return self.points if new is None else self._placer.transform(new, self._dimensions)

    @cached_property
    def _placer(self) -> Placer:
        return Placer(self.problem, self.solution, None if self.options.method == "classical" else self._assessed[1])

    def augment(self, new: Foreign = None) -> pd.DataFrame:
        """Return the table, or `new` rows in memory, with their places in the map."""
        if is_dask(new):
            raise NotApplicableError(
                "A map places new rows by its fitted ones, which are never sent to Dask's workers unasked. Pass rows "
                "in memory, or use new.map_partitions(res.augment)."
            )
        return super().augment(new)

    def _read(self, new: Foreign) -> Sample:
        return self.rows.sample if new is None else self._placer.read(new)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        points = self._placer.by_variables(sample) if sample.padded else self.solution.points.copy()
        return [sample.frame(points, self._dimensions)]

    def bootstrap(self, n: int = 999, level: float = 0.95, seed: int | None = 0) -> MapBootstrap:
        """Map resampled rows, for intervals of the points and of the stress. A map of given distances has none.

        Each resample is fitted from this map, takes in the rows that it lacks, and is laid over this map by Procrustes.
        So an interval says where a row with these values would lie if the map came from the whole population.
        The points get none unless the map's last dimension is clearly larger than the next would be.

        Parameters
        ----------
        n : int
            The number of resamples.
        level : float
            The coverage of the intervals and regions.
        seed : int or None

        Returns
        -------
        MapBootstrap
            With `table`, `summary()`, `report()`, and the points' ellipses in `regions()` and `plot()`.

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.mds("~ .", mv.datasets.load("usarrests"), standardize=True)
        >>> res.bootstrap(99).regions().shape
        (50, 5)
        """
        maps = Remapper.of(self.problem, self.solution.points)
        resampler = self._resampler(maps.estimates(maps.points, self.stress), maps.refit, None)
        unsettled = say("mds.resampled_unsettled", last=self.options.ndim, next=self.options.ndim + 1)
        facts = [] if maps.is_settled else [(say("mds.resampled_points"), unsettled)]
        found = resampler.run(n, level, seed, [*self._data_facts(), *facts])
        return MapBootstrap(**vars(found), _points=self.points, _quantile=resampler.share_within(level))

    def permutation_test(self, n: int = 999, seed: int | None = 0) -> pd.DataFrame:
        """Test that the stress is lower than chance: shuffle each variable, or else the distances, and refit.

        Under sampling weights, a variable's values move among rows whose weights are within about a factor of 2.
        Mahalanobis distances are refused, since they remove the correlations that shuffling would destroy.

        Parameters
        ----------
        n : int
            The number of shuffles.
        seed : int or None

        Returns
        -------
        DataFrame
            A one-row test table; `value` is the stress of one quick start, as each shuffle gets.
        """
        check_number("n", n, 1, whole=True)
        check_seed(seed)
        return permutation_test(self.problem, n, seed)


def coordinates_of(given: Foreign, roster: PointLabels, what: str) -> Foreign:
    """Return another map's points, to be matched to a roster: an array if they have no labels. Anything else stays."""
    if isinstance(given, MDSResults):
        roster.check_against(given.roster, what)
        if given.roster.length == len(given.roster.labels):
            return given.points.to_numpy()
    return given.points if isinstance(given, MDSResults | Procrustes) else given
