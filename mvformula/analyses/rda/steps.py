"""Test what each of some nested redundancy analyses adds to the one before it."""

from collections.abc import Mapping, Sequence

import numpy as np

from mvformula.analyses.rda.hypotheses import Question, after, pseudo_f
from mvformula.analyses.rda.results import RDAResults
from mvformula.analyses.rda.tables import tests_table
from mvformula.arrays import Floats
from mvformula.errors import DataError
from mvformula.output.table import Table


def check_same_responses(fits: Mapping[str, object]) -> None:
    """Refuse fits that treat their responses differently. Other analyses take them as they are."""
    if not any(isinstance(fit, RDAResults) for fit in fits.values()):
        return
    ways = {name: fit.options.transform if isinstance(fit, RDAResults) else None for name, fit in fits.items()}
    if len(set(ways.values())) > 1:
        given = ", ".join(f"{way} in '{name}'" for name, way in ways.items())
        raise DataError(f"The fits have different responses, since their transforms differ: {given}.")


def step_tests(fits: Sequence[RDAResults], names: Sequence[str]) -> Table:
    """Test each step against the residuals of the last fit, with that fit's shuffles."""
    if len({fit.options.scale for fit in fits}) > 1:
        raise DataError("The fits have different responses: scaled in one, and not in another.")
    last, sample = fits[-1], fits[-1].rows.sample

    def basis(fit: RDAResults) -> Floats:
        return fit.solution.along_basis(fit.rows.sample, np.eye(len(fit.solution.factor.kept)))

    whole = basis(last).T * sample.weights
    spans = [whole @ basis(fit) for fit in fits]
    questions: dict[str, Question] = {}
    for name, small, big in zip(names, spans, spans[1:], strict=False):
        added = np.linalg.svd(big - small @ (small.T @ big))[0][:, : big.shape[1] - small.shape[1]]
        questions[name] = after(np.hstack([small, added]), added.shape[1])
    found = last.shuffle(questions, last.options.n, last.options.seed)
    return tests_table("steps", pseudo_f(last.solution, questions, found.pvalues), found)
