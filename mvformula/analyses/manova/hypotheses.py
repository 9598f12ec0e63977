"""What each term of a MANOVA tests: some directions among the predictors, and the responses' parts along them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mvformula.analyses.manova.least_squares import Tested
from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Piece
from mvformula.design.design import Design
from mvformula.errors import OptionError, listed
from mvformula.formula.terms import Term
from mvformula.inference.tests import MULTIVARIATE_TESTS, make_tests, multivariate_tests
from mvformula.numerics.canonical import axes_of
from mvformula.numerics.effects import tested_directions
from mvformula.numerics.moments import Moments


@dataclass(frozen=True)
class Hypotheses:
    """The hypotheses of one type. For type 3, the fit must have sum-to-zero contrasts."""

    design: Design
    fit: MANOVASolution
    typ: int

    @cached_property
    def terms(self) -> list[Term]:
        """The terms in R's order: by degree, then as written."""
        return sorted(self.design.formula.right, key=len)

    @property
    def factor_terms(self) -> list[Term]:
        """Those that are made of factors alone."""
        return [term for term in self.terms if set(term) <= set(self.fit.layout.sizes)]

    def find(self, name: str | None) -> Term:
        """Find a term by its label, whatever its `C()`, spaces and order; by default the first that has a test."""
        if name is None:
            return max(self.terms, key=lambda term: bool(len(self.roots[term])))
        formula, parts = self.design.formula, sorted(part.strip(" `") for part in str(name).split(":"))
        for term in self.terms:
            inputs = sorted(column for key in term for column in formula.variables[key].inputs)
            if name == formula.label(term) or parts == sorted(formula.variables[key].label for key in term):
                return term
            if parts == inputs and not any(formula.variables[key].expression for key in term):
                return term
        raise OptionError(f"There is no term '{name}'. The terms are {listed(map(formula.label, self.terms))}.")

    def factors(self, option: str, names: str | Sequence[str]) -> Term:
        """Find factors by their names, given in a list or as `a:b`. They need not make up a term."""
        variables = self.design.formula.variables
        known: dict[str, str] = {}
        for key in self.fit.layout.sizes:
            known |= dict.fromkeys([] if variables[key].expression else variables[key].inputs, key)
        known |= {variables[key].label: key for key in self.fit.layout.sizes}
        asked = list(map(str, names if isinstance(names, list | tuple) else [names]))
        parts = [part for name in asked for part in ([name] if name in known else name.split(":"))]
        found = [known.get(part) or known.get(part.strip(" `")) for part in parts]
        if None in found or not found:
            factors = listed(variables[key].label for key in self.fit.layout.sizes) or "none"
            raise OptionError(f"{option} must name factors of the model, which has {factors}; got {names!r}.")
        return tuple(dict.fromkeys(filter(None, found)))

    def by_term(self, test: Callable[[Term], pd.DataFrame]) -> pd.DataFrame:
        """Stack the four tests of each term; one with no degrees of freedom of its own has none."""
        empty, label = make_tests(MULTIVARIATE_TESTS, np.nan, np.nan, 0), self.design.formula.label
        tests = {label(term): test(term) if len(root) else empty for term, root in self.roots.items()}
        return pd.concat(tests, names=["term", "test"])

    @cached_property
    def multivariate_tests(self) -> pd.DataFrame:
        """The classical tests of each term."""

        def test(term: Term) -> pd.DataFrame:
            root, directions = self.tested[term]
            eigenvalues = axes_of(root, self.fit.whitening).eigenvalues
            return multivariate_tests(eigenvalues, self.fit.hypothesis(directions).degrees())

        return self.by_term(test)

    def univariate_tests(self) -> pd.DataFrame:
        """Test each term on each response alone."""
        return self.fit.univariate_tests({self.design.formula.label(term): own for term, own in self.tested.items()})

    @property
    def _needs_indicators(self) -> bool:
        # In a regular layout, dropping a term's sum-to-zero columns tests the same hypothesis.
        return self.typ == 3 and not self.fit.layout.is_regular

    @cached_property
    def tested(self) -> dict[Term, Tested]:
        """What each term tests; one that has no test gets no directions."""
        if not self._needs_indicators and not self.fit.layout.subjects:
            return self.fit.tested(self.terms, self.typ)
        responses, found = self.fit.moments.root[:, self.fit.y], map(self.directions, self.terms)
        return {term: Tested(own.T @ responses, own) for term, own in zip(self.terms, found, strict=True)}

    @cached_property
    def roots(self) -> dict[Term, Floats]:
        """A root of each term's sums of squares and products."""
        return {term: each.root for term, each in self.tested.items()}

    def directions(self, term: Term) -> Floats:
        """Return an orthonormal basis of what a term tests, over the rows of the moments' root."""
        subjects, factors = self.fit.layout.subjects, set(self.fit.layout.sizes)
        if term in self.fit.layout.between:
            return self.fit.moments.root[:, :0]
        moments, columns = self.fit.moments, self.fit.predictors.terms
        above = [other for other in self.terms if set(term) < set(other)]
        if self._needs_indicators:
            moments, columns = self._indicators
            above = [other for other in above if set(other) - set(term) <= factors]
        elif self.typ == 3:
            above = []
        before = [other for other in self.terms if other != term and other not in above]
        if self.typ == 1:
            # Without the subjects, missed occasions would let their differences into a term within them.
            units = [each.term for each in subjects if each.term != term]
            first = [other for other in before if any(set(other) <= set(unit) for unit in units)]
            before = list(dict.fromkeys(self.terms[: self.terms.index(term)] + first))
        base, containing = (
            np.concatenate([columns[term][:0], *(columns[other] for other in others)])
            for others in (before, above if self.typ == 3 else [])
        )
        return tested_directions(moments, base, columns[term], containing)

    @cached_property
    def _indicators(self) -> tuple[Moments, dict[Term, Ints]]:
        """The moments of a column for every cell of every term, and each term's positions among them."""
        moments, pieces = self.fit.moments.select(np.arange(len(self.fit.predictors))), self.fit.predictors.pieces
        maps = [np.vstack([self._cells_along(piece, term) for piece in pieces]) for term in self.terms]
        whole, ends = np.hstack(maps), np.cumsum([each.shape[1] for each in maps])
        positions = dict(zip(self.terms, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        assert moments.noise is not None
        root, noise = moments.root @ whole, moments.noise @ np.abs(whole)
        return replace(moments, mean=np.zeros(ends[-1]), root=root, noise=noise, squared=None), positions

    def _cells_along(self, piece: Piece, term: Term) -> Floats:
        """Regress the indicators of a term's cells on a piece's columns, over a complete and balanced design.

        Sum-to-zero pieces are orthogonal there, and together they make up each indicator exactly.
        """
        sizes = self.fit.layout.sizes
        widths = {key: sizes.get(key) or len(self.design.columns[key].parts) for key in (*term, *piece.keys)}
        slopes = np.ones((len(piece.names), math.prod(widths[key] for key in term)))
        if not slopes.size or set(term) - set(sizes) != set(piece.keys) - set(sizes):
            return 0 * slopes
        inverses = [
            np.eye(widths[key]) if contrast is None else np.linalg.solve(contrast @ contrast.T, contrast)
            for key, contrast in zip(piece.keys, piece.contrasts, strict=True)
        ]
        rows = np.unravel_index(np.arange(len(slopes)), [len(inverse) for inverse in inverses], order="F")
        cells = dict(zip(term, np.indices([widths[key] for key in term]).reshape(len(term), -1), strict=True))
        for key, inverse, row in zip(piece.keys, inverses, rows, strict=True):
            slopes *= inverse[np.ix_(row, cells[key])] if key in term else inverse.sum(axis=1).round()[row, None]
        return slopes / math.prod(widths[key] for key in term if key not in piece.keys)
