"""The terms of a design with repeated measures, and the tables of their tests."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from mvformula.analyses.manova.hypotheses import Hypotheses
from mvformula.analyses.repeated.factors import Within, polynomials
from mvformula.analyses.repeated.solution import RepeatedSolution
from mvformula.analyses.repeated.strata import Stratum
from mvformula.arrays import Floats
from mvformula.design.design import Design
from mvformula.errors import OptionError, listed
from mvformula.formula.terms import Term, keys_of
from mvformula.inference.tests import TEST_COLUMNS, make_tests

Correction: TypeAlias = Literal["gg", "hf"] | None

TRENDS = ("linear", "quadratic", "cubic")


@dataclass(frozen=True)
class Effects:
    """Each term between subjects, crossed with each term within them."""

    design: Design
    fit: RepeatedSolution
    typ: int

    @cached_property
    def within(self) -> Within:
        """The within factors."""
        return Within.of(self.design)

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """The terms between subjects."""
        return Hypotheses(self.design, self.fit.between, self.typ)

    @cached_property
    def between(self) -> dict[Term, Floats | None]:
        """What each term between subjects tests. The empty one is the mean."""
        return {(): None, **{term: self.hypotheses.directions(term) for term in self.hypotheses.terms}}

    @cached_property
    def strata(self) -> dict[Term, Stratum]:
        """The error stratum of each within term."""
        return {term: Stratum(self.fit, self.within.contrasts(term)) for term in self.within.terms}

    @cached_property
    def terms(self) -> dict[str, tuple[Term, Term]]:
        """The between and the within part of each term, by its label."""
        pairs = [(between, within) for within in self.strata for between in self.between][1:]
        return {self.design.formula.label(between + within): (between, within) for between, within in pairs}

    @property
    def profile(self) -> Term:
        """The within factors, then those of the largest term of factors between subjects."""
        factors = set(self.fit.between.layout.sizes)
        return (*self.within.sizes, *max((term for term in self.between if set(term) <= factors), key=len))

    def find(self, names: str | Collection[str]) -> Term:
        """Find variables by their names, with or without `C()`, in a list or joined by colons."""
        formula = self.design.formula
        variables = [formula.variables[key] for key in keys_of(formula.right + formula.covariates)]
        keys = {each.inputs[0]: each.key for each in variables if not each.expression}
        keys |= {each.label: each.key for each in variables}
        if isinstance(names, str) and names in self.terms:
            return sum(self.terms[names], ())
        parts = list(names) if isinstance(names, list | tuple) else str(names).split(":")
        parts = [part if part in keys else str(part).strip(" `") for part in parts]
        if unknown := [part for part in parts or [""] if part not in keys]:
            raise OptionError(f"There is no variable {listed(unknown)}. The terms are {listed(self.terms, 15)}.")
        return tuple(dict.fromkeys(keys[part] for part in parts))

    @cached_property
    def _uncorrected(self) -> Floats:
        return np.array([_row(self.strata[within], self.between[between]) for between, within in self.terms.values()])

    def anova_table(self, correction: Correction, observed: Term = ()) -> pd.DataFrame:
        """Test each term by F. Terms with an `observed` variable join the generalised eta squared's denominator."""
        strata, ss = [self.strata[within] for _, within in self.terms.values()], self._uncorrected[:, -2]
        place = {"gg": 0, "hf": 1, None: None}[correction]
        epsilon = np.nan_to_num([1 if place is None else each.epsilons[place] for each in strata], nan=1)
        is_observed = np.array([not set(observed).isdisjoint(sum(parts, ())) for parts in self.terms.values()])
        total = sum(each.error_ss for each in self.strata.values()) + np.nansum(ss[is_observed]) + ss * ~is_observed
        return _tests(
            pd.Index(list(self.terms), name="term"), self._uncorrected, epsilon, generalized_eta_sq=_share(ss, total)
        )

    @cached_property
    def spherical(self) -> dict[str, Stratum]:
        """The strata whose F tests assume sphericity, by the label of their within term."""
        return {self.design.formula.label(term): each for term, each in self.strata.items() if each.size > 1}

    @cached_property
    def sphericity(self) -> pd.DataFrame:
        """Mauchly's test and the epsilons of each within term of several df."""
        rows = [np.r_[np.insert(each.mauchly(), 3, np.nan), each.epsilons] for each in self.spherical.values()]
        index = pd.Index(list(self.spherical), name="term", dtype=object)
        return pd.DataFrame(np.reshape(rows, (-1, 7)), index, [*TEST_COLUMNS, "gg", "hf"])

    @cached_property
    def multivariate(self) -> pd.DataFrame:
        """The four multivariate tests of each term."""
        tests = {name: self.strata[own].multivariate(self.between[other]) for name, (other, own) in self.terms.items()}
        return pd.concat(tests, names=["term", "test"])

    def trends(self, key: str, scores: Floats) -> pd.DataFrame:
        """Test the first polynomials of a within factor, and their interactions with the terms between subjects."""
        columns = self.within.combine({key: polynomials(scores, min(len(TRENDS), len(scores) - 1))})
        strata = [Stratum(self.fit, column[:, None] / np.linalg.norm(column)) for column in columns.T]
        labels = [self.design.formula.label((*term, key)) for term in self.between]
        index = pd.MultiIndex.from_product([labels, TRENDS[: len(strata)]], names=["term", "trend"])
        rows = np.array([_row(each, directions) for directions in self.between.values() for each in strata])
        return _tests(index, rows, 1.0)


def _row(stratum: Stratum, directions: Floats | None) -> list[float]:
    ss, *test = stratum.univariate(directions)
    return [*test, ss, stratum.error_ss]


def _tests(index: pd.Index, rows: Floats, epsilon: Floats | float, **more: Floats) -> pd.DataFrame:
    statistic, df_num, df_denom, ss, error_ss = rows.T
    tests = make_tests(index, _share(ss, ss + error_ss), statistic, df_num * epsilon, df_denom * epsilon)
    # Adding columns one by one would take longer than the tests do.
    values = np.column_stack([tests.to_numpy(), ss, error_ss, *more.values()])
    return pd.DataFrame(values, index, [*TEST_COLUMNS, "ss", "error_ss", *more])


def _share(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
