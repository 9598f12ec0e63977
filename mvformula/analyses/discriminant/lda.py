"""The Results of linear discriminant analysis."""

from functools import cached_property
from typing import ClassVar, cast

import numpy as np
import pandas as pd

from mvformula.analyses.canonical.results import CanonicalResults
from mvformula.analyses.discriminant.linear import LDASolution
from mvformula.analyses.discriminant.options import ClassifierOptions, LDAOptions
from mvformula.analyses.discriminant.permutation import shuffle_selection
from mvformula.analyses.discriminant.results import MOST_REFITS, ClassifierResults
from mvformula.analyses.discriminant.stepwise import ENTERED, StepwiseSelection, StepwiseSelector
from mvformula.arrays import Label
from mvformula.errors import NotApplicableError, OptionError
from mvformula.framework.abilities import Transforming
from mvformula.inference.resampling.permutation import permutation_tests
from mvformula.inference.tests import ratio_tests, wilks_tests
from mvformula.inference.validation.folds import Folds
from mvformula.numerics.canonical import correlations, without_dust
from mvformula.numerics.degrees import Degrees
from mvformula.numerics.effects import term_effects
from mvformula.numerics.ridge import shrunk_whitening

_UNTESTED = Degrees(1, 1, np.nan)


class LDAResults(
    ClassifierResults[LDASolution],
    Transforming[ClassifierOptions, LDASolution],
    CanonicalResults[ClassifierOptions, LDASolution],
):
    """A fitted linear discriminant analysis.

    Each canonical function is signed so that its largest structure coefficient is positive.

    Plots: `"space"` (`dims=(1, 2)`, `level=0.95` for the ellipses), `"histogram"` (`dim=1`, `bins=`), which is the
    default where there is one function, `"territories"` (`dims=`), `"structure"` (`dims=`) and `"roc"`
    (`positive=`, `label=`).
    """

    main_estimates: ClassVar[tuple[str, ...]] = ("coef", "std_coef", "structure", "total_structure")

    @property
    def coef(self) -> pd.DataFrame:
        """The raw canonical functions; each has pooled within-group variance 1."""
        return self._by_dimension(self.solution.coef, self.solution.variables)

    @property
    def intercept(self) -> pd.Series:
        """The constants that give each function a grand mean of 0."""
        return self._per_dimension(-self.solution.mean @ self.solution.coef, "Intercept")

    @property
    def std_coef(self) -> pd.DataFrame:
        """The raw coefficients times the pooled within-group SD."""
        return self._by_dimension(self.solution.std_coef, self.solution.variables)

    @property
    def structure(self) -> pd.DataFrame:
        """Pooled within-group correlations of the variables with the functions, as in SPSS."""
        return self._by_dimension(self.solution.structure, self.solution.variables)

    @property
    def total_structure(self) -> pd.DataFrame:
        """Total-sample correlations of the variables with the functions."""
        root = self.solution.moments.root[:, self.solution.columns]
        return self._by_dimension(correlations(root, root @ self.solution.coef), self.solution.variables)

    @property
    def means(self) -> pd.DataFrame:
        """Each group's means."""
        rule = self.solution
        means = without_dust(rule.mean + rule.offsets, rule.within_sd + np.abs(rule.mean))
        return pd.DataFrame(means, rule.outcome.names, rule.variables)

    @property
    def centroids(self) -> pd.DataFrame:
        """Each group's mean scores."""
        return self._by_dimension(self.solution.centroids, self.solution.outcome.names)

    @property
    def classification_functions(self) -> pd.DataFrame:
        """Fisher's functions, a column per group; the last row, `Intercept`, includes the log prior."""
        rule = self.solution
        whitened = self.means.to_numpy() @ rule.whitening
        constants = np.log(rule.outcome.priors) - (whitened**2).sum(axis=1) / 2
        slopes = without_dust(rule.whitening @ whitened.T, 1 / rule.within_sd[:, None])
        return pd.DataFrame(np.vstack([slopes, constants]), [*rule.variables, "Intercept"], rule.outcome.names)

    def pairwise_function(self, a: Label = None, b: Label = None) -> pd.DataFrame:
        """Return the linear function between two groups: positive toward `a`, and zero at the midpoint.

        Parameters
        ----------
        a, b : group labels
            Optional where there are only two.

        Returns
        -------
        DataFrame
            `coef`; `std_coef`, which is `coef` times the total SD with divisor n; and each coefficient's partial F
            as `statistic` and `pvalue`. The last row is `Intercept`.
        """
        rule, groups = self.solution, self.solution.outcome
        if a is None and b is None and len(groups.levels) == 2:
            a, b = groups.levels
        first, second = groups.position(a), groups.position(b)
        if first == second:
            raise OptionError(f"Name two different groups; got {a!r} twice.")
        coef, constant = rule.pairwise(first, second)
        size = 1 / (1 / groups.weights[first] + 1 / groups.weights[second])
        gain = coef**2 / (rule.whitening**2).sum(axis=1)
        rest = np.maximum(coef @ (rule.offsets[first] - rule.offsets[second]) - gain, 0)
        degrees = _UNTESTED if rule.shrinkage else rule.coefficient_degrees(first, second)
        tests = ratio_tests(rule.variables, np.nan, size * gain / (groups.divisor + size * rest), degrees)
        function = tests[["statistic", "pvalue"]].copy()
        function.insert(0, "coef", coef)
        function.insert(1, "std_coef", coef * rule.moments.sd(ddof=0)[rule.columns])
        return pd.concat([function, pd.DataFrame({"coef": constant - coef @ rule.mean}, ["Intercept"])])

    def pairwise_distances(self) -> pd.DataFrame:
        """Test each pair of groups for equal means.

        Returns
        -------
        DataFrame
            A test table by pair; `value` is the squared Mahalanobis distance. Under shrinkage, it has no F.
        """
        rule, groups, p = self.solution, self.solution.outcome, len(self.solution.kept)
        a, b = np.triu_indices(len(groups.levels), 1)
        ratios = rule.between[a, b] / (1 / groups.weights[a] + 1 / groups.weights[b]) / groups.divisor
        tested = rule.hypothesis(rule.contrasts(a, b).T[:, :, None])
        index = pd.MultiIndex.from_arrays([groups.levels[a], groups.levels[b]], names=["a", "b"])
        return ratio_tests(
            index, rule.between[a, b], ratios, _UNTESTED._replace(p=p) if rule.shrinkage else tested.degrees()
        )

    @property
    def shrinkage(self) -> float:
        """How far the pooled correlations were shrunk, from 0 to 1."""
        return self.solution.shrinkage

    def _stepwise(self) -> StepwiseSelection:
        if self.solution.selection is None:
            raise NotApplicableError("No terms were selected in this fit. Pass stepwise=True.")
        return self.solution.selection

    @cached_property
    def selector(self) -> StepwiseSelector:
        """The candidates and the thresholds of stepwise selection."""
        forced, terms = self._stepwise().forced, self.design.formula.right
        return StepwiseSelector.of(self.design.code(terms), terms, forced, cast(LDAOptions, self.options))

    @property
    def _candidates(self) -> list[str]:
        return list(map(self.design.formula.label, self.design.formula.right))

    def _estimate(self, name: str) -> pd.DataFrame | pd.Series:
        if name == ENTERED.name:
            return pd.Series(self._stepwise().estimates()[ENTERED], self._candidates, name=name)
        return super()._estimate(name)

    @property
    def selected(self) -> list[str]:
        """The terms that stepwise selection kept, in order of entry."""
        return [self.design.formula.label(self.design.formula.right[place]) for place in self._stepwise().chosen]

    @property
    def steps(self) -> pd.DataFrame:
        """A row per step: the `action`, the `term`, the overall `wilks` after it, and the term's partial F test."""
        return self._stepwise().steps(self._candidates)

    @property
    def step_details(self) -> pd.DataFrame:
        """Each term after each step, from 0: whether it is `in_model`, its `tolerance`, and its partial F."""
        return self._stepwise().details(self._candidates)

    def _shuffle(self, n: int, seed: int | None) -> pd.DataFrame:
        rule, sample = self.solution, self.rows.sample
        if rule.selection:
            x, codes = sample.matrix(self.selector.coding), rule.outcome.observed(sample)
            return shuffle_selection(self.selector, x, codes, sample.weighting, n, seed)
        # Whitening by the cases' total scatter depends on no order of the rows, so it can stay fixed in the shuffles.
        total, counts = self.rows.counted.moments(rule.coding).root[:, rule.kept], sample.weighting.counts
        x = rule.project(sample, shrunk_whitening(total, self.shrinkage))
        dummies = sample.matrix(rule.outcome.dummies)
        dummies = dummies - np.average(dummies, axis=0, weights=counts)
        y = dummies @ np.linalg.inv(np.linalg.qr(dummies * np.sqrt(counts)[:, None], mode="r"))
        return permutation_tests(y, x, x[:, :0], n, seed, sample.weighting, bool(self.shrinkage))

    def univariate_tests(self) -> pd.DataFrame:
        """Test each design column alone for equal group means.

        Returns
        -------
        DataFrame
            A test table; `value` is Wilks' lambda.
        """
        rule = self.solution
        ratio = rule.outcome.weights @ rule.offsets**2 / (rule.within**2).sum(axis=0)
        return wilks_tests(rule.variables, -np.log1p(ratio), rule.hypothesis().by_response())

    def term_tests(self) -> pd.DataFrame:
        """Test what each term adds to the others (F to remove); a factor's dummies go together.

        A main effect is tested without the interactions that contain it, so that the reference level does not
        matter. A term that was wholly set aside has no test.

        Returns
        -------
        DataFrame
            A test table; `value` is the partial Wilks' lambda.
        """
        rule, terms, q = self.solution, self.solution.coding.terms, len(self.solution.outcome.dummies)
        rule.roots.require_tests()
        active = {term: columns + q for term, columns in terms.items() if np.isin(columns, rule.kept).any()}
        found = dict(zip(active, term_effects(rule.moments, active, np.arange(q)), strict=True))
        rows = [
            (effect.log_wilks, effect.yardstick.degrees(effect.directions, rule.moments.root[:, :q]))
            if (effect := found.get(term)) and len(effect.hypothesis)
            else (np.nan, Degrees(q, 0, np.nan))
            for term in terms
        ]
        log_wilks, degrees = zip(*rows, strict=True)
        return wilks_tests(list(map(self.design.formula.label, terms)), np.array(log_wilks), Degrees.stack(degrees))

    def _summary_folds(self) -> Folds:
        """Leave one out, unless that means many slow refits."""
        rule, rows = self.solution, len(self.rows.sample)
        if self.validator.shortcut and not rule.selection:
            return "loo"
        columns = len(self.selector.coding if rule.selection else rule.coding)
        return "loo" if rows <= MOST_REFITS and rows * columns <= 40 * MOST_REFITS else min(rows, 10)
