"""The multidimensional scaling model."""

import copy
from typing import Self

from mvformula.analyses.distance.given import OnDistances
from mvformula.analyses.mds.inputs import MapRows, among, read_pair_weights, read_start
from mvformula.analyses.mds.options import NOT_FOR, MDSOptions
from mvformula.analyses.mds.printout import MDSPrintout
from mvformula.analyses.mds.problem import Problem
from mvformula.analyses.mds.results import MDSResults, coordinates_of
from mvformula.analyses.mds.solution import MapSolution
from mvformula.analyses.mds.solver import solve
from mvformula.arrays import Foreign
from mvformula.caller import uses_caller
from mvformula.design.rows import Rows
from mvformula.errors import DataError, NotApplicableError
from mvformula.framework.model import short_form

_DATA_OPTIONS = ("init", "pair_weights")


class MDS(MDSOptions, OnDistances[MapSolution, MDSResults]):
    """Multidimensional scaling: a map whose distances reproduce the given ones.

    Parameters
    ----------
    formula : str, Distance or matrix
        A formula for `distance`, or distances in any form that `as_distance` reads.
    {common}
    method : {"metric", "nonmetric", "classical"}
    ndim : int
        The number of dimensions.
    level : {"ratio", "interval", "absolute"}, optional
        For a metric fit: the input is fitted up to a factor (the default), up to a line, or as it is.
    ties : {"primary", "secondary"}, optional
        For a non-metric fit: whether equal inputs may differ in the map (the default), or should stay equal.
    add : {"cailliez", "lingoes"}, optional
        For a classical fit: a constant that makes the distances Euclidean.
    n_starts : int, optional
        The first start is classical, or `init`. By default 20 up to 100 points, falling to 1 past 316 points.
        Each later start also buys tries at moving a few points of the best map.
    init : DataFrame, array or MDSResults, optional
        The first start, matched by label.
    pair_weights : matrix, long table or condensed vector, optional
        A weight for each pair, matched by label; 0 leaves it out.
    tol, max_iter : optional
        A start ends when three steps lower the stress by less than `tol` of itself (1e-5, but 0 up to 250
        points), or after `max_iter` steps (2,000).
    metric, standardize, id, p, transform : optional
        As for `distance`, with a formula.
    seed : int or None
        For the later starts.

    Returns
    -------
    MDSResults
        From `mds(...)` or `MDS(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> round(mv.mds(mv.datasets.load("eurodist")).stress, 3)
    0.072
    """

    name = "mds"
    results = MDSResults
    printout = MDSPrintout

    def read(self, data: Foreign) -> MapRows:
        """Read the rows or the distances, and move the options that are data in with them."""
        rows = super().read(data)
        roster, n = rows.given.roster, len(rows.given.roster.labels)
        if self.ndim >= n:
            raise DataError(f"Too few points: {n} span at most {n - 1} dimensions. Lower ndim.")
        pair_weights = None if self.pair_weights is None else read_pair_weights(self.pair_weights)
        init = copy.deepcopy(coordinates_of(self.init, roster, "init"))
        return MapRows(
            **vars(rows),
            init=init,
            pair_weights=pair_weights,
            start=None if init is None else read_start(init, roster, self.ndim),
            condensed_weights=None if pair_weights is None else among(pair_weights, roster),
        )

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Leave True in place of a start or of pair weights."""
        given = {name: True for name in _DATA_OPTIONS if getattr(self, name) is not None}
        return super().stand_ins(rows) | given

    def changed(self, formula: str | None = None, **options: Foreign) -> Self:
        """Return a model with another formula or other options; see `Model.changed`."""
        self.check_names(options)
        if options.get("method", self.method) != self.method:
            options = dict.fromkeys(NOT_FOR.get(options["method"], ())) | options
        for name in _DATA_OPTIONS:
            if name not in options and getattr(self, name) is not None:
                if "data" in options and self.formula and not self.rows.are_present:
                    raise NotApplicableError(
                        f"{name} is data, and went with the fitted rows. Pass it again, or {name}=None."
                    )
                options[name] = getattr(MapRows.of(self.rows), name)
        return super().changed(formula, **options)

    def solve(self, rows: Rows) -> MapSolution:
        """Find the map."""
        return solve(Problem(self, rows))

    @uses_caller
    def fit(self) -> MDSResults:
        """Fit the model and return its Results, which take over the pairs that the fit has computed."""
        results = self.present(solve(problem := Problem(self, self.rows)))
        results.problem, problem.rows = problem, MapRows.of(self.rows)
        return results


mds = short_form(MDS)
