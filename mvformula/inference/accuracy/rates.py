"""Sensitivity, specificity and predictive values: shares of a confusion table, with Wilson's limits."""

import numpy as np
from scipy import special

from mvformula.arrays import Floats, Ints
from mvformula.inference.accuracy.confusion import Confusion, most_probable
from mvformula.inference.accuracy.ranking import Predictions

MEASURES = ("sensitivity", "specificity", "ppv", "npv")

# Of a class's true positives, false negatives, false positives and true negatives: each measure's hits and misses.
_HITS, _MISSES = [0, 3, 0, 3], [1, 2, 2, 1]


def _hits_and_misses(cells: Floats) -> tuple[Floats, Floats]:
    """Add up a confusion table by class and measure. Nothing is subtracted, so an empty cell stays exactly 0."""
    own = np.eye(len(cells))
    sides = [(own, own), (own, 1 - own), (1 - own, own), (1 - own, 1 - own)]
    outcomes = np.column_stack([(actual @ cells * predicted).sum(axis=1) for actual, predicted in sides])
    return outcomes[:, _HITS], outcomes[:, _MISSES]


def rates(confusion: Confusion, level: float, predictions: Predictions | None = None) -> Floats:
    """Return the estimate and its limits, by class and measure. The `predictions` tell of any groups of rows."""
    hits, misses = _hits_and_misses(confusion.weights)
    weights, cases = hits + misses, np.add(*_hits_and_misses(confusion.cases))
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = hits / weights
        if predictions is not None and predictions.groups is not None:
            sums = _by_group(predictions, predictions.groups, shares)
            sizes = _effective_sizes(shares, weights, cases, sums, weights / cases, level)
        elif confusion.squares is not None:
            right, wrong = _hits_and_misses(confusion.squares)
            scatter = (1 - shares) ** 2 * right + shares**2 * wrong
            sums = np.array([scatter, right + wrong])
            sizes = _effective_sizes(shares, weights, cases, sums, 2 * sums[1] / weights, level)
        else:
            # An early file does not have the squares of its sampling weights.
            sizes = cases * np.nan if confusion.is_weighted else cases
        return np.stack([shares, *_wilson(shares, sizes, level)], axis=-1)


def _wilson(shares: Floats, sizes: Floats, level: float) -> tuple[Floats, Floats]:
    pull = special.ndtri((1 + level) / 2) ** 2 / sizes
    reach = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4)
    lower, upper = ((shares + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return np.clip(lower, 0, shares), np.clip(upper, shares, 1)


def _effective_sizes(
    shares: Floats, weights: Floats, cases: Floats, sums: Floats, added: Floats, level: float
) -> Floats:
    """Find how many independent cases would give each share its linearised variance (Korn and Graubard, 1998).

    The `sums` are of the independent units' squared residuals and squared weights. A little variance is `added` at
    Kish's design effect, to steady a share near 0 or 1, whose own residuals say little.
    """
    scatter, squares = sums
    steering = weights**2 / squares
    sizes = weights * (shares * (1 - shares) * weights + added) / (scatter + added * squares / weights)
    many, few = (special.stdtrit(np.maximum(count, 2), (1 + level) / 2) for count in (cases, steering))
    return np.asarray(sizes * (many / few) ** 2)


def _by_group(predictions: Predictions, groups: Ints, shares: Floats) -> Floats:
    """Sum the squared residuals and the squared weights of whole groups of rows."""
    predicted, weights = most_probable(predictions.log_odds), predictions.weighting.values / predictions.repeats
    sums = np.empty((2, *shares.shape))
    for code, own in enumerate(shares):
        outcome = 2 * (predictions.actual != code) + (predicted != code)
        outcomes = np.bincount(4 * groups.astype(np.intp) + outcome, weights, 4 * (int(groups.max()) + 1)).reshape(
            -1, 4
        )
        hits, totals = outcomes[:, _HITS], outcomes[:, _HITS] + outcomes[:, _MISSES]
        sums[:, code] = ((hits - own * totals) ** 2).sum(axis=0), (totals**2).sum(axis=0)
    return sums
