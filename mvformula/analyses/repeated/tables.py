"""The tables of repeated measures, each with the reasons for its gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvformula.analyses.canonical.printout import multivariate_table
from mvformula.analyses.manova.follow_ups import adjusted, squares_kind, type_note
from mvformula.analyses.repeated.effects import TRENDS, Correction, Effects
from mvformula.analyses.repeated.means import CellMeans
from mvformula.arrays import Floats
from mvformula.formula.terms import Term, keys_of
from mvformula.framework.printout import with_headings
from mvformula.inference.multiplicity import Adjust
from mvformula.inference.multiplicity_tables import means_table, pairs_table
from mvformula.locale import Message, Wording, first_few, named, say
from mvformula.output.table import Table, table_of_tests

_HEADINGS = {
    "term": say("symbols.term"),
    "trend": say("repeated.trend"),
    "ss": say("repeated.ss"),
    "error_ss": say("repeated.error_ss"),
    "generalized_eta_sq": say("repeated.generalized"),
    "gg": say("repeated.epsilon_gg"),
    "hf": say("repeated.epsilon_hf"),
}
_SHOWN = ["ss", "error_ss", "df_num", "df_denom", "statistic", "pvalue", "value"]


class Declared(NamedTuple):
    """A table, and those of its notes that explain gaps."""

    table: Table
    obstacles: Sequence[Message] = ()


@dataclass(frozen=True)
class Tabulation:
    """Declares the tables, for the summary and for the methods that return one."""

    effects: Effects

    def _of_f(self, title: Wording, tests: pd.DataFrame, notes: Sequence[Wording]) -> Declared:
        terms, columns = tests.index.get_level_values(0).to_numpy(), tests.columns.tolist()
        values = dict(zip(columns, tests.to_numpy().T, strict=True))
        is_lost, is_even = values["df_num"] == 0, values["error_ss"] == 0
        lost, even = ([*map(named, dict.fromkeys(terms[own]))] for own in (is_lost, ~is_lost & is_even))
        obstacles = [say("manova.untested_redundant", terms=lost)] * bool(lost)
        obstacles += [say("repeated.no_error", terms=even)] * bool(even)
        shown = tests.take([columns.index(name) for name in _SHOWN + columns[len(_SHOWN) :]], axis=1)
        titles = {name: say(f"repeated.trend_{name}") for name in TRENDS} if tests.index.nlevels > 1 else {}
        table = table_of_tests(title, shown, say("symbols.partial_eta"), [*notes, *obstacles], titles, [0])
        squares = squares_kind(values["error_ss"] / np.maximum(values["df_denom"], 1))
        table = table.with_kinds(ss=squares, error_ss=squares, generalized_eta_sq="bounded")
        return Declared(with_headings(replace(table, bare=tests), _HEADINGS), obstacles)

    def anova(self, correction: Correction = "gg", observed: Term = ()) -> Declared:
        """Declare the F tests."""
        notes = [
            type_note(self.effects.hypotheses),
            *[say(f"repeated.corrected_{correction or 'none'}")] * bool(self.effects.spherical),
        ]
        if observed:
            notes.append(
                say("repeated.observed", names=[self.effects.design.formula.label((key,)) for key in observed])
            )
        return self._of_f(say("manova.univariate", count=1), self.effects.anova_table(correction, observed), notes)

    def trends(self, key: str, scores: Floats) -> Declared:
        """Declare the tests of polynomials."""
        is_even = np.allclose(steps := np.diff(scores), steps[0], atol=0)
        spacing = (
            say("repeated.even", levels=list(self.effects.design.levels(key)))
            if is_even
            else say("repeated.spacing", points=[f"{x:g}" for x in scores])
        )
        title = say("repeated.trends", term=self.effects.design.formula.label((key,)))
        return self._of_f(title, self.effects.trends(key, scores), [type_note(self.effects.hypotheses), spacing])

    def _singular(self) -> list[Message]:
        terms = [named(label) for label, stratum in self.effects.spherical.items() if stratum.is_singular]
        return [say("repeated.singular", terms=terms)] * bool(terms)

    def sphericity(self) -> Declared:
        """Declare Mauchly's tests."""
        tests, obstacles = self.effects.sphericity, self._singular()
        notes = [say("repeated.epsilons" if len(tests) else "repeated.two_levels"), *obstacles]
        table = table_of_tests(say("repeated.mauchly"), tests, say("repeated.w"), notes, variables=[0])
        return Declared(with_headings(table.with_kinds(gg="bounded", hf="bounded"), _HEADINGS), obstacles)

    def multivariate(self) -> Declared:
        """Declare the multivariate tests. Those of one contrast repeat the F test, and are not printed."""
        effects, tests, obstacles = self.effects, self.effects.multivariate, self._singular()
        labels = [label for label, (_, within) in effects.terms.items() if effects.strata[within].size > 1]
        shown = tests.loc[labels or list(effects.terms)]
        rank = max(1 if own is None else own.shape[1] for own in effects.between.values())
        table = multivariate_table(shown, rank if labels else 1, [say("repeated.no_sphericity_needed"), *obstacles])
        return Declared(replace(table, whole=tests.copy, on_request=not labels), obstacles)

    def _averaged(self, keys: Term, by: Term) -> list[Message]:
        """Name the factors that the differences may depend on, but are averaged over."""
        effects = self.effects
        factors = {*effects.within.sizes, *effects.fit.between.layout.sizes} - {*keys, *by}
        terms = [term for parts in effects.terms.values() if set(keys) & set(term := sum(parts, ()))]
        names = [effects.design.formula.label((key,)) for key in keys_of(terms) if key in factors]
        return [say("manova.averaged", names=first_few(names))] * bool(names)

    def means(self, keys: Term, level: float = 0.95) -> Declared:
        """Declare the marginal means."""
        means, obstacles = CellMeans.of(self.effects, keys).means(level)
        title = say("manova.means", term=self.effects.design.formula.label(keys))
        return Declared(means_table(title, means, level, [*adjusted(self.effects.hypotheses), *obstacles]), obstacles)

    def pairwise(self, keys: Term, by: Term = (), adjust: Adjust = "holm", level: float = 0.95) -> Declared:
        """Declare the differences of marginal means."""
        label = self.effects.design.formula.label
        pairs, obstacles = CellMeans.of(self.effects, by + keys).pairwise([label((key,)) for key in by], adjust, level)
        notes = [say("repeated.own_errors"), *adjusted(self.effects.hypotheses), *self._averaged(keys, by), *obstacles]
        return Declared(pairs_table(say("manova.pairwise", term=label(keys)), pairs, adjust, level, notes), obstacles)
