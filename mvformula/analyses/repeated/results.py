"""The Results of repeated measures."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.manova.cells import CodedSlope, coded_slopes
from mvformula.analyses.repeated.effects import Correction, Effects
from mvformula.analyses.repeated.long import LongRows
from mvformula.analyses.repeated.options import RepeatedOptions
from mvformula.analyses.repeated.solution import RepeatedSolution
from mvformula.analyses.repeated.tables import Declared, Tabulation
from mvformula.arrays import Foreign
from mvformula.caller import uses_caller
from mvformula.design.reading import Request
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import OptionError, check_choice, listed, quote
from mvformula.formula.terms import Formula, Term
from mvformula.formula.variables import Variable
from mvformula.framework.abilities import Predicting
from mvformula.framework.findings import finding
from mvformula.framework.weighted import weighted_table
from mvformula.inference.homogeneity import Homogeneity, homogeneity
from mvformula.inference.multiplicity import Adjust
from mvformula.inference.tests import TEST_COLUMNS
from mvformula.output.printed import PrintedFrame


class RepeatedResults(Predicting[RepeatedOptions, RepeatedSolution]):
    """A fitted analysis of repeated measures. Its rows are subjects, and `predict` has a column for each occasion.

    Terms are named with their between factors first, as in `"group:time"`. Each table has a `summary()`.

    Plots: `"profile"` (`term=`, whose first within factor runs across, and `level=`).
    """

    main_estimates = ("params",)

    @cached_property
    def effects(self) -> Effects:
        """What each term tests."""
        return Effects(self.design, self.solution, self.options.typ)

    @property
    def tabulation(self) -> Tabulation:
        """What declares the tables."""
        return Tabulation(self.effects)

    @finding
    def homogeneity(self) -> Homogeneity:
        """Box's M of the occasions, or the reason why it does not apply."""
        fit = self.solution
        return homogeneity(self.rows, fit.between.responses, fit.outcome.kept, list(fit.between.layout.sizes))

    @finding
    def coded_slopes(self) -> dict[str, CodedSlope]:
        """Each numeric predictor that could be codes of groups."""
        found, variables = coded_slopes(self.rows), self.design.formula.variables.values()
        # A column that was centred for a product no longer shows its codes, so it is read afresh.
        centred = [each for each in variables if each.expression and each.inputs and each.key == quote(each.inputs[0])]
        if plain := {each.key: Variable.of_column(each.inputs[0]) for each in centred}:
            found |= coded_slopes(
                Rows.read(Request(Formula([], [(key,) for key in plain], [], plain)), self.rows.source)
            )
        return found

    def _printed(self, declared: Declared) -> PrintedFrame:
        table = weighted_table(self.design, lambda: declared.table)
        return PrintedFrame.of(table, self.design.glossary, declared.obstacles)

    def _find(self, term: str | Sequence[str] | None, default: Term = ()) -> Term:
        return default if term is None else self.effects.find(term)

    @property
    def params(self) -> pd.DataFrame:
        """The coefficients of the terms between subjects, `Intercept` first, with a column for each occasion."""
        fit = self.solution
        return pd.DataFrame(fit.params, fit.between.param_names, fit.outcome.names)

    @property
    def resid(self) -> pd.DataFrame:
        """Each subject's values less their predictions."""
        return self._residuals()

    @property
    def tests(self) -> pd.DataFrame:
        """The F test of each term, with Greenhouse and Geisser's correction."""
        return self.effects.anova_table("gg")[TEST_COLUMNS]

    @uses_caller
    def anova_table(self, correction: Correction = "gg", observed: str | Sequence[str] | None = None) -> PrintedFrame:
        """Test each term by F.

        Parameters
        ----------
        correction : {"gg", "hf", None}
            Greenhouse and Geisser's or Huynh and Feldt's, for the degrees of freedom; None assumes sphericity.
        observed : str or list, optional
            The variables that were measured and not assigned, such as sex or age. Their terms then count toward the
            denominator of the generalised eta squared.

        Returns
        -------
        DataFrame
            A test table whose `value` is the partial eta squared, with `ss`, `error_ss` and `generalized_eta_sq`.
        """
        check_choice("correction", correction, ("gg", "hf", None))
        return self._printed(self.tabulation.anova(correction, self._find(observed)))

    @uses_caller
    def sphericity_test(self) -> PrintedFrame:
        """Test each within term of several df, in a test table of Mauchly's W with the epsilons `gg` and `hf`."""
        return self._printed(self.tabulation.sphericity())

    @uses_caller
    def mv_test(self) -> PrintedFrame:
        """Test each term without assuming sphericity, by term and `wilks`, `pillai`, `hotelling` or `roy`."""
        return self._printed(self.tabulation.multivariate())

    @uses_caller
    def marginal_means(self, term: str | Sequence[str] | None = None, *, level: float = 0.95) -> PrintedFrame:
        """Estimate the means of some factors, with the others balanced and the covariates at their means.

        Parameters
        ----------
        term : str or list, optional
            Any factors, as in `"group:time"`; the first within factor by default.
        level : float

        Returns
        -------
        DataFrame
            `mean`, `std_err`, `lower` and `upper`; NaN, with a warning, where an empty cell would be needed.
        """
        return self._printed(self.tabulation.means(self._find(term, self.effects.within.terms[1]), level))

    @uses_caller
    def pairwise(
        self,
        term: str | Sequence[str] | None = None,
        by: str | Sequence[str] | None = None,
        adjust: Adjust = "holm",
        *,
        level: float = 0.95,
    ) -> PrintedFrame:
        """Compare each pair of marginal means, by the error of that contrast alone.

        Parameters
        ----------
        term : str or list, optional
            The first within factor by default.
        by : str or list, optional
            Factors within each of whose levels to compare. Each level is a family.
        adjust : {"holm", "tukey", "bonferroni", "none"}
            Holm's intervals are Bonferroni's.
        level : float

        Returns
        -------
        DataFrame
            A test table with `adjusted_pvalue`, `estimate` (first less second), `se`, `lower`, `upper` and `cohen_d`,
            which is over the root of the two cells' mean residual variance.
        """
        outer = self._find(by)
        keys = tuple(key for key in self._find(term, self.effects.within.terms[1]) if key not in outer)
        if not keys:
            raise OptionError("by= leaves no factor to compare. Name another factor as the term.")
        return self._printed(self.tabulation.pairwise(keys, outer, adjust, level))

    @uses_caller
    def trend_tests(self, factor: str | None = None, scores: Sequence[float] | None = None) -> PrintedFrame:
        """Test the linear, quadratic and cubic trend of a within factor, and whether the groups differ in each.

        Parameters
        ----------
        factor : str, optional
            The first within factor by default.
        scores : list of float, optional
            Where its levels lie. By default numbers, dates and durations lie at their values, and others evenly.

        Returns
        -------
        DataFrame
            A test table by term and trend, whose `value` is the partial eta squared, with `ss` and `error_ss`.
        """
        sizes = self.effects.within.sizes
        key, *others = self._find(factor, self.effects.within.terms[1])
        if others or key not in sizes:
            raise OptionError(f"Trends belong to one within factor: {listed(self.options.factors)}.")
        levels = self.design.levels(key)
        if scores is not None:
            points = pd.to_numeric(np.ravel(scores), errors="coerce").astype(float)
        elif levels.dtype.kind in "mM":
            points = np.asarray((levels - levels[0]) / pd.Timedelta(days=1), float)
        else:
            points = np.asarray(levels if levels.dtype.kind in "iuf" else range(len(levels)), float)
        if not len(levels) == len(points) == len(set(points[np.isfinite(points)])):
            raise OptionError(f"scores must be a different number for each of {listed(levels)}.")
        return self._printed(self.tabulation.trends(key, points))

    @uses_caller
    def augment(self, new: Foreign = None) -> pd.DataFrame:
        """Return the table, or `new` rows, with the prediction of each occasion; in long data, of the row's own."""
        if new is None and isinstance(self.rows, LongRows):
            return self._augmented(*self.rows.lengthened(self.solution.keys))
        return super().augment(new)

    def _read_whole(self, new: Foreign) -> Sample:
        within = self.effects.within.sizes if self.options.subject_columns else ()
        return self.rows.replay(new, [*self.solution.keys, *within])

    def _per_row(self, sample: Sample) -> list[pd.DataFrame]:
        if not self.options.subject_columns:
            return super()._per_row(sample)
        sizes, formula = self.effects.within.sizes, self.design.formula
        occasions = np.ravel_multi_index([sample.values(key) for key in sizes], list(sizes.values()))
        predicted = self.solution.predict(sample)[np.arange(len(sample)), occasions]
        return [sample.frame(predicted[:, None], [f"predicted_{formula.label(formula.left[0])}"])]
