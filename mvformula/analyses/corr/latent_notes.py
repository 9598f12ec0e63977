"""What `corr` says of polychoric and polyserial pairs."""

from collections.abc import Iterator

import numpy as np

from mvformula.analyses.corr.solution import CorrSolution
from mvformula.arrays import Bools
from mvformula.design.ordinal import MOST_ITEM_VALUES
from mvformula.inference.checks import Check
from mvformula.locale import Wording, first_few, say
from mvformula.output.summary import Fact

_MOST_NAMED = 12


def _names(fit: CorrSolution, which: Bools) -> list[Wording]:
    return first_few(list(fit.coding.labels(np.flatnonzero(which))), _MOST_NAMED)


def facts(fit: CorrSolution) -> Iterator[Fact]:
    """State which variables were taken as ordinal."""
    if fit.latent and (ordinal := fit.latent.ordinal).any():
        yield say("corr.items"), say("corr.listed", names=_names(fit, ordinal))
        if not ordinal.all():
            yield say("corr.numbers"), say("corr.listed", names=_names(fit, ~ordinal))
    elif fit.latent:
        yield say("corr.items"), say("corr.no_items", most=MOST_ITEM_VALUES)


def mixture(fit: CorrSolution) -> list[Wording]:
    """Say which pairs are not polychoric, where there are both items and numbers."""
    if not fit.latent or (numbers := ~fit.latent.ordinal).all() or not numbers.any():
        return []
    return [say("corr.mixture", count=int(numbers.sum()), names=_names(fit, numbers))]


def checks(fit: CorrSolution) -> Iterator[Check]:
    """Count the pairs whose table was filled, and those whose estimate is at its bound."""
    if not fit.latent:
        return
    pairs, names = fit.pairs, fit.coding.names
    is_perfect = (np.abs(fit.found.matrix[pairs]) == 1) & (fit.items_in(pairs) > 0)
    for name, marks in {"filled": fit.latent.filled[pairs] != 0, "perfect": is_perfect}.items():
        count, (first, second) = int(marks.sum()), (names[each[marks.argmax()]] for each in pairs)
        note = say(f"corr.pairs_{name}", count=count, first=first, second=second) if count else ""
        yield Check(f"{name}_pairs", count, flagged=bool(count), note=note)
