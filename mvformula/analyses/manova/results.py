"""The options and the Results of MANOVA."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from mvformula.analyses.canonical.results import Permuting
from mvformula.analyses.manova import follow_ups
from mvformula.analyses.manova.canonical import TermCanonical
from mvformula.analyses.manova.cells import CodedSlope, coded_slopes
from mvformula.analyses.manova.hypotheses import Hypotheses
from mvformula.analyses.manova.levene import Center, Spreads, compare_spreads
from mvformula.analyses.manova.means import MarginalMeans
from mvformula.analyses.manova.permutation import shuffle_terms
from mvformula.analyses.manova.regression import RegressionResults
from mvformula.analyses.manova.slopes import EqualSlopes, compare_slopes
from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.caller import uses_caller
from mvformula.errors import NotApplicableError, OptionError, check_choice, check_level, listed
from mvformula.framework.findings import finding
from mvformula.framework.options import Options
from mvformula.framework.weighted import weight_notes
from mvformula.inference.checks import announce
from mvformula.inference.homogeneity import Homogeneity, homogeneity
from mvformula.inference.multiplicity import Adjust
from mvformula.inference.tests import MULTIVARIATE_TESTS
from mvformula.locale import Wording, say
from mvformula.numerics.moments import Moments
from mvformula.output.printed import PrintedFrame
from mvformula.output.table import Table


def _noted(frame: pd.DataFrame, notes: Sequence[Wording]) -> pd.DataFrame:
    return announce(frame, say("manova.notes", notes=notes) if notes else "")


class MANOVAOptions(Options):
    """See `MANOVA`."""

    typ: Literal[1, 2, 3] = 2


class MANOVAResults(Permuting, RegressionResults[MANOVAOptions, MANOVASolution]):
    """A fitted multivariate analysis of variance or covariance.

    Plots: `"canonical"` (`term=`, the first by default), and `"means"` and `"interaction"` (`term=`, `response=`,
    `level=`). The default is the means of a factor, with up to six responses.
    """

    main_estimates = ("params",)

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """What each term tests."""
        return Hypotheses(self.design, self.solution, self.options.typ)

    @finding
    def homogeneity(self) -> Homogeneity:
        """Box's M, or the reason why it does not apply."""
        fit = self.solution
        return homogeneity(self.rows, fit.responses, fit.outcome.kept, [k for k in fit.keys if k in fit.layout.sizes])

    @finding
    def median_spreads(self) -> Spreads:
        """Levene's tests, from the cells' medians."""
        return compare_spreads(self.rows, self.solution, "median")

    @finding
    def mean_spreads(self) -> Spreads:
        """The same, from their means."""
        return compare_spreads(self.rows, self.solution, "mean")

    @finding
    def equal_slopes(self) -> EqualSlopes:
        """The test of equal slopes, unless it would keep a report waiting."""
        return compare_slopes(self.rows, self.solution, quickly=True)

    @finding
    def inner_covariates(self) -> dict[str, Moments]:
        """The moments of each numeric predictor that is no term of its own, and so is not among the fit's."""
        fit = self.solution
        inner = [key for key in fit.keys if key not in fit.layout.sizes and (key,) not in fit.predictors.terms]
        return {key: self.rows.moments(self.design.code([(key,)])) for key in inner}

    @cached_property
    def covariate_moments(self) -> dict[str, Moments]:
        """The moments of each numeric predictor."""
        fit, terms = self.solution, self.solution.predictors.terms
        return {
            key: fit.moments.select(terms[key,]) if (key,) in terms else self.inner_covariates[key]
            for key in fit.keys
            if key not in fit.layout.sizes
        }

    @finding
    def coded_slopes(self) -> dict[str, CodedSlope]:
        """Each numeric predictor that could be codes of groups."""
        return coded_slopes(self.rows)

    def _announced(self, tests: pd.DataFrame) -> pd.DataFrame:
        return _noted(tests, [each.reason(self.design.formula) for each in self.solution.layout.subjects])

    def mv_test(self) -> pd.DataFrame:
        """Test each term on all responses together, in a test table by term and `wilks`, `pillai`, `hotelling`, `roy`.

        A term that varies only between subjects has NaN, with a warning.
        """
        return self._announced(self.hypotheses.multivariate_tests)

    def univariate_tests(self) -> pd.DataFrame:
        """Test each term on each response alone, in a test table whose `value` is the partial eta squared."""
        return self._announced(self.hypotheses.univariate_tests())

    @property
    def tests(self) -> pd.DataFrame:
        """The four multivariate tests of each term."""
        return self.mv_test()

    @property
    def eta_squared(self) -> pd.DataFrame:
        """Each term's partial eta squared under each criterion, as SPSS."""
        tests, roots = self.hypotheses.multivariate_tests, self.hypotheses.roots
        wilks, pillai, hotelling, roy = tests["value"].to_numpy().reshape(-1, 4).T
        s = np.clip([len(root) for root in roots.values()], 1, len(self.solution.y))
        sizes = [1 - wilks ** (1 / s), pillai / s, hotelling / (s + hotelling), roy / (1 + roy)]
        return pd.DataFrame(np.transpose(sizes), tests.index.unique("term"), MULTIVARIATE_TESTS)

    @property
    def resid(self) -> pd.DataFrame:
        """The responses less their predictions, in the fitted rows."""
        return self._residuals()

    def canonical(self, term: str | None = None) -> TermCanonical:
        """Find the discriminant functions of a term, by default the first.

        They have `eigenvalues`, `coef`, `std_coef`, `structure`, `scores` and `dimension_test()`.
        """
        found, formula = self.hypotheses.find(term), self.design.formula
        if subjects := self.solution.layout.between.get(found):
            raise NotApplicableError(subjects.reason(formula))
        if not len(self.hypotheses.roots[found]):
            raise NotApplicableError(
                f"'{formula.label(found)}' has no degrees of freedom of its own: the other terms determine it."
            )
        return TermCanonical(formula.label(found), self.rows, self.solution, self.hypotheses.tested[found])

    def cells_of(self, term: str | Sequence[str] | None, by: str | Sequence[str] | None = None) -> MarginalMeans:
        """Lay out the cells of a term, or of the first factor, within those of any factors in `by`."""
        tested, outer = self.hypotheses, () if by is None else self.hypotheses.factors("by", by)
        if term is None:
            others = [each for each in tested.factor_terms if not set(each) <= set(outer)]
            found = others[0] if others else outer or tested.find(None)
        else:
            found = tested.factors("term", term) if outer or not isinstance(term, str) else tested.find(term)
        if not (inner := tuple(key for key in found if key not in outer)):
            raise OptionError(
                f"by must name another factor than the one compared, '{self.design.formula.label(found)}'."
            )
        return MarginalMeans.of(self.solution, self.design, self.covariate_moments, inner, outer)

    def _place_of(self, response: str | None) -> int | None:
        """Find a response among those kept; the only one need not be named."""
        names = list(self.solution.outcome.names)
        check_choice("response", response, (None, *names))
        return names.index(response) if response is not None else 0 if len(names) == 1 else None

    def _printed(self, table: Table, obstacles: Sequence[Wording]) -> PrintedFrame:
        return PrintedFrame.of(table.noted(*weight_notes(self.design, table.numbers)), self.design.glossary, obstacles)

    @uses_caller
    def anova_table(self, response: str | None = None) -> PrintedFrame:
        """Lay out the analysis of variance of one response.

        Parameters
        ----------
        response : str, optional
            It may be left out where the fit has only one.

        Returns
        -------
        DataFrame
            A row for each term, then `Residual`: `ss`, `df`, `ms`, `statistic`, `pvalue` and `partial_eta_sq`. Under
            sampling weights, `df_num` and `df_denom` follow: those of the corrected F. Like the frames of the methods
            below, it has a `summary()` that prints it for a paper.

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.manova("pH ~ Contour * Depth", mv.datasets.load("soils"))
        >>> res.anova_table()["df"].tolist()
        [2.0, 3.0, 6.0, 36.0]
        """
        if (place := self._place_of(response)) is None:
            raise OptionError(f"anova_table needs a response: one of {listed(self.solution.outcome.names)}.")
        reasons = [each.reason(self.design.formula) for each in self.solution.layout.subjects]
        return self._printed(follow_ups.anova(self.hypotheses, place), reasons)

    @uses_caller
    def marginal_means(self, term: str | Sequence[str] | None = None, *, level: float = 0.95) -> PrintedFrame:
        """Estimate a factor's or an interaction's means, with other factors balanced and covariates at their means.

        The `term` is by default the first factor. Each response has a `mean`, a `std_err`, and the limits `lower` and
        `upper` at the `level`; NaN, with a warning, where an empty cell would be needed. A nested factor is averaged
        over its own levels within each outer level.
        """
        return self._printed(*follow_ups.means(self.hypotheses, self.cells_of(term), level))

    @uses_caller
    def pairwise(
        self,
        term: str | Sequence[str] | None = None,
        response: str | None = None,
        by: str | Sequence[str] | None = None,
        adjust: Adjust = "holm",
        *,
        level: float = 0.95,
    ) -> PrintedFrame:
        """Compare each pair of marginal means.

        Parameters
        ----------
        term : str or list of str, optional
            The first factor by default.
        response : str, optional
            One response; by default all together.
        by : str or list of str, optional
            Other factors. The pairs are compared within each of their levels, and each level is a family.
        adjust : {"holm", "tukey", "bonferroni", "none"}
            For `adjusted_pvalue` and the limits. Tukey's method needs one response. Holm's limits are Bonferroni's.
        level : float
            The chance that all the intervals of a family cover; under `"none"`, that each does.

        Returns
        -------
        DataFrame
            A test table with `adjusted_pvalue`. `value` is the squared Mahalanobis distance, or for a named response
            the difference a − b. One response adds `estimate` (a − b), `se`, `lower`, `upper` and `cohen_d`, the
            difference over the residual SD. A pair that cannot be estimated is NaN, and no member of its family.

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.manova(". ~ species", mv.datasets.load("iris"))
        >>> res.pairwise("species", "sepal_width", adjust="tukey")["lower"].round(3).tolist()
        [0.497, 0.293, -0.365]
        """
        check_choice("adjust", adjust, get_args(Adjust))
        check_level(level)
        if (place := self._place_of(response)) is None and adjust == "tukey":
            raise OptionError(
                f"Tukey's method compares one response. Name one of {listed(self.solution.outcome.names)} as "
                "response=, or use adjust='holm'."
            )
        cells = self.cells_of(term, by)
        return self._printed(*follow_ups.pairwise(self.hypotheses, cells, place, adjust, level, response is not None))

    @uses_caller
    def simple_effects(
        self, term: str | Sequence[str] | None = None, response: str | None = None, *, by: str | Sequence[str]
    ) -> PrintedFrame:
        """Test a factor within each level of others, against the error of the whole model.

        Parameters
        ----------
        term : str or list of str, optional
            By default the first factor that is not in `by`. Several factors are tested for equal means in all their
            cells.
        response : str, optional
            One response; by default all together.
        by : str or list of str

        Returns
        -------
        DataFrame
            A test table by level, with unadjusted p-values. `value` is the partial eta squared, or for several
            responses Wilks' lambda. With empty cells, it tests the differences that can be estimated.

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.manova("pH ~ Contour * Depth", mv.datasets.load("soils"))
        >>> res.simple_effects("Depth", by="Contour")["df_num"].tolist()
        [3.0, 3.0, 3.0]
        """
        self.hypotheses.factors("by", by)
        cells = self.cells_of(term, by)
        return self._printed(*follow_ups.simple_effects(self.hypotheses, cells, self._place_of(response)))

    @uses_caller
    def levene(self, center: Center = "median") -> PrintedFrame:
        """Test that the cells of the factors share each response's error variance.

        Parameters
        ----------
        center : {"median", "mean"}
            What distances are taken from, in each cell: Brown and Forsythe's test, or Levene's own. The covariates'
            part of each response is taken out first.

        Returns
        -------
        DataFrame
            A test table by response, whose `value` is the η² of the distances; NaN, with a warning, where it does
            not apply.
        """
        check_choice("center", center, get_args(Center))
        found = self.median_spreads if center == "median" else self.mean_spreads
        return self._printed(found.table(self.solution, center), found.obstacles(self.solution))

    @uses_caller
    def slopes_test(self) -> PrintedFrame:
        """Test that the covariates have the same slopes in all groups, as an analysis of covariance assumes.

        The one row is Wilks' test of adding every product of a factor term with a covariate; NaN, with a warning,
        where there is none to add.
        """
        found = self.equal_slopes
        if found.obstacle == "costly":
            found = compare_slopes(self.rows, self.solution)
        return self._printed(found.table(), [found.note] * bool(found.obstacle))

    def box_m(self) -> pd.DataFrame:
        """Test that the cells of the factors share one covariance matrix.

        The test table has rows `chi2` and `F`; NaN, with a warning, where it does not apply.
        """
        return announce(self.homogeneity.test, self.homogeneity.note)

    def _shuffle(self, n: int, seed: int | None) -> pd.DataFrame:
        return self._announced(shuffle_terms(self.hypotheses, self.rows, n, seed))
