"""Test each term of a MANOVA by shuffling the cases, after the rest of the model has been rotated out."""

import numpy as np
import pandas as pd

from mvformula.analyses.manova.hypotheses import Hypotheses
from mvformula.design.rows import Rows
from mvformula.formula.terms import Term
from mvformula.inference.resampling.permutation import permutation_tests
from mvformula.memory import check_fits


def shuffle_terms(hypotheses: Hypotheses, rows: Rows, n: int, seed: int | None) -> pd.DataFrame:
    """Make `n` shuffles for each term."""
    fit, sample = hypotheses.fit, rows.sample
    check_fits(6 * len(sample) * len(fit.coding), f"A permutation test of {len(sample):,} rows", "Use mv_test().")
    centred, weights = sample.matrix(fit.coding) - fit.moments.mean, sample.weights
    whitening, roots = fit.qr.inverse[: len(fit.x), : len(fit.x)], np.sqrt(weights)[:, None]
    # The rotation follows the basis that it is given, so that is made of noise, which owes nothing to the coding.
    # As steps of a function of the cases so far, a row's noise is the sum of what its repeats would get.
    rates = np.random.default_rng(0).normal(size=len(fit.x))
    noise = np.diff(np.sin(np.outer(weights.cumsum() ** 2, rates)), axis=0, prepend=0)

    def test(term: Term) -> pd.DataFrame:
        directions = hypotheses.directions(term)
        turn = np.linalg.qr((fit.moments.root[:, fit.x] @ whitening).T @ directions, mode="complete")[0]
        own, others = np.hsplit(centred[:, fit.x] @ (whitening @ turn), [directions.shape[1]])
        y = centred[:, fit.y] - others @ ((others.T * weights) @ centred[:, fit.y])
        neutral = others @ (others.T @ noise[:, : others.shape[1]])
        return permutation_tests(np.linalg.qr(y * roots)[0] / roots, own, neutral, n, seed, sample.weighting)

    return hypotheses.by_term(test)
