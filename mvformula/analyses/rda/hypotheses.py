"""What a redundancy analysis tests: the model, each term and each axis, as directions among the predictors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvformula.analyses.rda.solution import RDASolution
from mvformula.arrays import Floats, Ints
from mvformula.formula.terms import Formula, Term
from mvformula.inference.tests import TEST_COLUMNS
from mvformula.numerics.qr import orthogonalise

_COLUMNS = [*TEST_COLUMNS, "variance"]


@dataclass(frozen=True)
class Question:
    """Whether some directions explain anything, after others.

    Attributes
    ----------
    turn : ndarray
        Rotates the solution's basis, so that the `given` directions come first and the `tested` ones next.
    is_axis : bool
        Whether only the best of the tested directions counts.
    """

    turn: Floats
    given: int
    tested: int
    is_axis: bool = False

    @property
    def own(self) -> slice:
        """The places of the tested directions."""
        return slice(self.given, self.given + self.tested)

    def explained(self, effects: Floats) -> Floats:
        """Return the sum of squares that is tested, of each matrix of effects along the tested directions."""
        if not self.is_axis or self.tested == 1:
            return np.asarray(np.einsum("...ij,...ij->...", effects, effects))
        narrow = effects if self.tested <= effects.shape[-1] else effects.swapaxes(-1, -2)
        return np.linalg.eigvalsh(narrow @ narrow.swapaxes(-1, -2))[..., -1]


def of_model(fit: RDASolution) -> dict[str, Question]:
    """Ask about all the predictors."""
    return {"model": Question(np.eye(len(fit.factor.kept)), len(fit.covariates), len(fit.predictors))}


def _places(fit: RDASolution, formula: Formula) -> dict[Term, Ints]:
    """Return the columns of each term, in the order of the formula but for interactions, which come last."""
    own = fit.columns.x.terms
    return {term: own[term] + len(fit.columns.covariates) for term in sorted(formula.right, key=len) if term in own}


def term_inflation(fit: RDASolution, formula: Formula) -> pd.Series:
    """Return each term's generalised VIF per degree of freedom, from the terms that it is tested after.

    Unlike a column's VIF, it owes nothing to a rare reference level, or to the origin of a variable in an interaction.
    """
    places = {term: np.intersect1d(own, fit.predictors) for term, own in _places(fit, formula).items()}

    def log_variance(own: Ints, *given: Ints) -> float:
        root = fit.moments.root[:, np.concatenate([*given, own])]
        return float(2 * np.log(np.abs(np.diag(np.linalg.qr(root, mode="r"))[-len(own) :])).mean())

    found = {}
    for term, own in places.items():
        if len(own):
            margins = [places[other] for other in places if set(other) < set(term)]
            others = [places[other] for other in places if not set(term) <= set(other)]
            found[formula.label(term)] = np.exp(
                log_variance(own, *margins) - log_variance(own, fit.covariates, *others)
            )
    return pd.Series(found)


def of_terms(fit: RDASolution, formula: Formula, typ: int) -> dict[str, Question]:
    """Ask about each term: after those before it, or with type 2 after all that do not contain it."""
    places, found = _places(fit, formula), {}
    for position, term in enumerate(places):
        others = list(places)[:position] if typ == 1 else [other for other in places if not set(term) <= set(other)]
        kept = orthogonalise(fit.moments, fit.covariates, *map(places.__getitem__, others), places[term]).kept
        found[formula.label(term)] = after(
            fit.basis.T @ fit.moments.root[:, kept], int(np.isin(kept, places[term]).sum())
        )
    return found


def after(directions: Floats, count: int) -> Question:
    """Ask about the last so many of some independent directions, after the others."""
    return Question(np.linalg.qr(directions, mode="complete")[0], directions.shape[1] - count, count)


def of_axes(fit: RDASolution) -> dict[str, Question]:
    """Ask about each axis, with the earlier ones among the covariates (Legendre, Oksanen and ter Braak, 2011)."""
    size, start = len(fit.factor.kept), len(fit.covariates)
    turn = np.linalg.qr(np.hstack([np.eye(size, start), fit.combinations]), mode="complete")[0]
    return {name: Question(turn, given, size - given, True) for given, name in enumerate(fit.dimensions, start)}


def pseudo_f(
    fit: RDASolution, questions: dict[str, Question], pvalues: Floats, names: list[str] = _COLUMNS
) -> pd.DataFrame:
    """Make the test table, by default with each `variance`. The error is that of the whole model."""
    variance = np.array([each.explained(each.turn[:, each.own].T @ fit.effects) for each in questions.values()])
    df, total = np.array([1 if each.is_axis else each.tested for each in questions.values()]), fit.partition.sum()
    variance *= variance > 1e-20 * total
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = variance / df / fit.partition[2] * fit.df_resid
    statistic[(df == 0) | (fit.df_resid == 0)] = np.nan
    columns = (
        variance / total,
        statistic,
        df,
        np.full(len(df), fit.df_resid),
        np.where(np.isnan(statistic), np.nan, pvalues),
    )
    return pd.DataFrame(np.column_stack([*columns, variance])[:, : len(names)], list(questions), names)
