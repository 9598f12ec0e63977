"""A fitted PERMANOVA, as plain data."""

from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Bools, Floats
from mvformula.inference.resampling.shuffles import ShuffleTally
from mvformula.records import record


@record
class PERMANOVASolution:
    """The partition of the squared distances.

    Attributes
    ----------
    right : MANOVASolution
        The right side, as a linear model with no response.
    tests : ndarray
        For each term in R's order: R², F, its two df, p and the sum of squares.
    residual, total : float
        Sums of squares.
    is_stuck : ndarray
        Whether each term is constant within the strata.
    """

    right: MANOVASolution
    tests: Floats
    residual: float
    total: float
    is_stuck: Bools
    tally: ShuffleTally
