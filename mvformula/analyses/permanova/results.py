"""The results of a PERMANOVA."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.distance.distances import Distance
from mvformula.analyses.distance.origin import DistanceOrigin
from mvformula.analyses.manova.cells import CodedSlope, coded_slopes
from mvformula.analyses.manova.hypotheses import Hypotheses
from mvformula.analyses.permanova.dispersion import centroid_distances, dispersion_test
from mvformula.analyses.permanova.effects import COLUMNS
from mvformula.analyses.permanova.inputs import SiteRows, left_name
from mvformula.analyses.permanova.options import PERMANOVAOptions
from mvformula.analyses.permanova.problem import Problem
from mvformula.analyses.permanova.solution import PERMANOVASolution
from mvformula.arrays import Floats, Foreign
from mvformula.design.sample import Sample
from mvformula.errors import NotApplicableError
from mvformula.formula.terms import Term
from mvformula.framework.findings import finding
from mvformula.framework.results import Results
from mvformula.inference.resampling.strata import STRATA
from mvformula.inference.tests import TEST_COLUMNS
from mvformula.numerics.canonical import signs

_MOST_GROUPS_PRINTED, _MOST_GROUPS_PRINTED_IN_PAIRS = 12, 8


class PERMANOVAResults(Results[PERMANOVAOptions, PERMANOVASolution]):
    """A PERMANOVA.

    `plot` draws `"map"` (`term`, `outline`, `level`, `labels`), the sites on their principal coordinates;
    `"dispersion"` (`term`), their distances to the group centroids; and `"explained"`, each term's R².
    """

    main_estimates = ("rsquared",)

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """The terms."""
        return Hypotheses(self.design, self.solution.right, self.options.typ)

    @cached_property
    def problem(self) -> Problem:
        """The sites, for what follows the fit up."""
        return Problem(self.options, SiteRows.of(self.rows), self.hypotheses)

    @property
    def tests(self) -> pd.DataFrame:
        """A test table with a row per term: R² as `value`, the pseudo-F, its permutation p, and `ss`."""
        terms = pd.Index(map(self.design.formula.label, self.hypotheses.terms), name="term")
        return pd.DataFrame(self.solution.tests, terms, COLUMNS, copy=True)

    @property
    def rsquared(self) -> pd.Series:
        """Each term's share of the total sum of squares."""
        return self.tests["value"].rename("rsquared")

    def anova_table(self) -> pd.DataFrame:
        """Return the table of a paper: `df`, `ss`, `rsquared`, `statistic` and `pvalue`, with Residual and Total."""
        fit, tests = self.solution, self.tests
        table = tests[["df_num", "ss", "value", "statistic", "pvalue"]].to_numpy()
        last = [(tests["df_denom"].iloc[0], fit.residual), (self.nobs - 1, fit.total)]
        table = np.vstack([table, *([df, ss, ss / fit.total, np.nan, np.nan] for df, ss in last)])
        names = list(tests.index)
        for name in ("Residual", "Total"):
            names.append(f"({name})" if name in names else name)
        return pd.DataFrame(table, pd.Index(names, name="term"), ["df", "ss", "rsquared", "statistic", "pvalue"])

    def factors(self, term: str | None) -> Term:
        """Find factors by name; by default the first term that is made of them."""
        if term is not None:
            return self.hypotheses.factors("term", term)
        if not self.hypotheses.factor_terms:
            raise NotApplicableError("This needs groups, and no term is a factor. For codes of groups, write C(x).")
        return self.hypotheses.factor_terms[0]

    def pairwise(self, term: str | None = None) -> pd.DataFrame:
        """Test each two groups on their own sites alone, after the terms that have none of their factors.

        Parameters
        ----------
        term : str, optional
            A factor, or cells as in `"a:b"`; the first factor by default.

        Returns
        -------
        DataFrame
            A test table with Holm's `adjusted_pvalue`, `ss`, and the `smallest_pvalue` that the pair's permutations
            allow. With `typ=1`, only earlier terms are adjusted for.

        Examples
        --------
        >>> import mvformula as mv
        >>> mv.permanova(". ~ species", mv.datasets.load("iris")).pairwise()["adjusted_pvalue"].tolist()
        [0.003, 0.003, 0.003]
        """
        label = self.design.formula.label(factors := self.factors(term))
        if factors in self.paired_terms:
            return self.comparisons[label].copy()
        return self.problem.pairwise(factors)

    def dispersion_test(self, term: str | None = None) -> pd.DataFrame:
        """Test whether groups differ in spread, which the pseudo-F cannot tell from a difference in location.

        Parameters
        ----------
        term : str, optional
            A factor, or cells as in `"a:b"`; the first factor by default. The other terms are ignored.

        Returns
        -------
        DataFrame
            One row of a test table: the F of the bias-adjusted distances to the group centroids, with η² as `value`.
            For its p, the centred rows are shuffled, within any strata, and the centroids are found afresh.

        Examples
        --------
        >>> import mvformula as mv
        >>> mv.permanova(". ~ species", mv.datasets.load("iris")).dispersion_test()["statistic"].round(2).item()
        11.35
        """
        factors = self.factors(term)
        if factors in self.tested_factors:
            return self.dispersions.loc[[self.design.formula.label(factors)]]
        return self._dispersion_tests([factors])

    def _dispersion_tests(self, terms: list[Term]) -> pd.DataFrame:
        n, seed = self.options.n, self.options.seed
        tests = [dispersion_test(self.problem.sites, self.problem.groups(term)[0], n, seed) for term in terms]
        return pd.DataFrame(tests, pd.Index(map(self.design.formula.label, terms), name="term"), TEST_COLUMNS, float)

    @property
    def tested_factors(self) -> list[Term]:
        """The terms of factors alone that have a test."""
        is_tested = (self.tests["df_num"] > 0) & ~self.solution.is_stuck
        terms = zip(self.hypotheses.terms, is_tested, strict=True)
        return [term for term, tested in terms if tested and term in self.hypotheses.factor_terms]

    @property
    def listed_terms(self) -> list[Term]:
        """Those of them with few enough groups to print each."""
        sizes = self.solution.right.layout.sizes
        return [term for term in self.tested_factors if math.prod(map(sizes.__getitem__, term)) <= _MOST_GROUPS_PRINTED]

    @property
    def paired_terms(self) -> list[Term]:
        """The single factors among them with few enough levels to print each pair."""
        sizes = self.solution.right.layout.sizes
        return [
            term for term in self.tested_factors if len(term) == 1 and sizes[term[0]] <= _MOST_GROUPS_PRINTED_IN_PAIRS
        ]

    @finding
    def comparisons(self) -> dict[str, pd.DataFrame]:
        """The pairwise tests of each factor that has few levels."""
        return {self.design.formula.label(term): self.problem.pairwise(term) for term in self.paired_terms}

    @finding
    def dispersions(self) -> pd.DataFrame:
        """The dispersion test of each tested term of factors."""
        return self._dispersion_tests(self.tested_factors)

    @finding
    def spreads(self) -> dict[str, pd.DataFrame]:
        """Each group's size and mean distance to its centroid."""
        found = {}
        for term in self.listed_terms:
            sites, (groups, labels) = self.problem.sites, self.problem.groups(term)
            sizes = np.bincount(groups, sites.counts)
            means = np.bincount(groups, sites.counts * centroid_distances(sites, groups)) / sizes
            found[self.design.formula.label(term)] = pd.DataFrame(
                {"n": sizes, "distance": means}, labels.rename("group")
            )
        return found

    @finding
    def origin(self) -> DistanceOrigin:
        """How the distances came about."""
        return replace(SiteRows.of(self.rows).given.origin, n_missing=None)

    @finding
    def slopes_of_codes(self) -> dict[str, CodedSlope]:
        """The numeric predictors that could be codes of groups."""
        return coded_slopes(self.rows)

    @property
    def site_labels(self) -> pd.Index:
        """The name of each row in use."""
        rows = SiteRows.of(self.rows)
        return rows.given.roster.labels[rows.points].to_flat_index()

    def by_row(self, values: Foreign) -> Foreign:
        """Put values of the `problem`'s sites in the order of the rows."""
        return values[np.argsort(self.problem.sites.rows)]

    @cached_property
    def principal(self) -> Floats:
        """The first two principal coordinates of the rows in use; 0 where there is no second."""
        sites = self.problem.sites
        points = sites.space.principal(sites.counts)
        points = np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
        return np.asarray(self.by_row(points * signs(points)))

    def _read(self, new: Foreign) -> Sample:
        if new is not None:
            raise NotApplicableError("permanova tests the fitted sites and places no new ones. For that, see mds().")
        return self.rows.sample

    def _augmented(self, table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
        is_given = isinstance(SiteRows.of(self.rows).given, Distance)
        own = [STRATA, *[left_name(self.formula)] * is_given]
        return super()._augmented(table.drop(columns=own, errors="ignore"), sample)

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        problem, label = self.problem, self.design.formula.label
        distances = {
            f"distance_{label(term)}": self.by_row(centroid_distances(problem.sites, problem.groups(term)[0]))
            for term in self.hypotheses.factor_terms
        }
        return [sample.frame(np.column_stack([self.principal, *distances.values()]), ["Dim1", "Dim2", *distances])]
