"""Weight, means and centred cross-products.

Cross-products square the condition number, so solvers are handed a *root*: any matrix whose own
cross-products are those of the centred data. It comes from the fast cross-products when the columns are well
conditioned, and otherwise from QR factors of the rows. With more columns than rows, it is the rows, rotated.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from mvformula.arrays import Bools, Floats, Ints
from mvformula.numerics import roundoff
from mvformula.records import record

_EIGENVALUE_NOISE = 1e-12
# A column that was read from a file may have been rounded there; one that we computed was not.
_READ_TOLERANCE, _COMPUTED_TOLERANCE = 1e-7, 1e-13


def unbiased_divisor(weight: Floats | float, squared: Floats | float, ddof: float = 1) -> Floats:
    """Return what turns a sum of squares into a variance: n − `ddof`, and in general that of R's `cov.wt`.

    It takes the sum of the cases' weights and the sum of their squares. Of no cases, it is 0.
    """
    return np.asarray(weight - ddof * (squared / np.where(weight > 0, weight, np.inf)))


@record
class Estimation:
    """How moments were had that are not the products of complete rows.

    Attributes
    ----------
    missing : {"pairwise", "em"} or None
        What was done about gaps, if there were any.
    share : float
        The share of the values that are missing, in the cases that are used.
    fewest : float
        The least number of cases that any two columns have in common.
    repair : float
        The largest change to a correlation, where the matrix was indefinite.
    steps : int
        The iterations of EM.
    ordinal : ndarray or None
        Under polychoric correlations, which columns are items.
    filled : ndarray or None
        Which pairs of those had an empty cell in a 2 x 2 table, if any did.
    """

    cor: str
    missing: str | None
    share: float
    fewest: float
    repair: float
    steps: int
    converged: bool
    ordinal: Bools | None = None
    filled: Bools | None = None


@record
class Moments:
    """What a linear method needs of the data.

    Attributes
    ----------
    root : ndarray
        `root.T @ root` is the matrix of centred sums of squares and products.
    noise : ndarray or None
        For each column, the length of residual that rounding alone could leave.
    powers : ndarray or None
        With unequal sampling weights, the sums of their 0th to 4th powers.
    squared : Moments or None
        The same under the squares of those weights, if they were gathered for tests.
    estimation : Estimation or None
        None for the products of complete rows, which are all that normal theory covers.
    """

    weight: float
    mean: Floats
    root: Floats
    noise: Floats | None = None
    powers: Floats | None = None
    squared: "Moments | None" = None
    estimation: Estimation | None = None

    @classmethod
    def from_products(cls, weight: float, mean: Floats, products: Floats) -> "Moments":
        """Factor a positive semi-definite matrix of sums of squares and products."""
        return cls(weight, mean, root_of(products)[0])

    @cached_property
    def norms(self) -> Floats:
        """The root of each column's centred sum of squares."""
        squares: Floats = np.einsum("ij,ij->j", self.root, self.root)
        return np.sqrt(squares)

    @cached_property
    def is_constant(self) -> Bools:
        """Which columns vary by no more than rounding."""
        return self.norms <= (0 if self.noise is None else self.noise)

    @property
    def cases(self) -> float:
        """The number of cases."""
        return self.weight if self.powers is None else float(self.powers[0])

    @property
    def effective(self) -> float:
        """Kish's effective number of cases."""
        return self.weight if self.powers is None else float(self.weight**2 / self.powers[2])

    def divisor(self, ddof: float = 1) -> float:
        """Return what turns the cross-products into covariances."""
        return self.weight - ddof if self.powers is None else float(unbiased_divisor(self.weight, self.powers[2], ddof))

    def sd(self, ddof: float = 1) -> Floats:
        """Return the standard deviations."""
        divisor: float = np.sqrt(self.divisor(ddof))
        return self.norms / divisor

    @cached_property
    def lift(self) -> Floats:
        """Takes a combination of the root's columns to its root under the squared weights, about the same mean.

        The weights are scaled so that a design effect of 1 leaves its length as it is.
        """
        assert self.squared
        varies, unit = ~self.is_constant, self.squared.weight / self.weight
        both = np.vstack([self.squared.root, np.sqrt(self.squared.weight) * (self.squared.mean - self.mean)])
        inverse = np.linalg.pinv(self.root[:, varies] / self.norms[varies], 1e-13)
        return np.asarray(both[:, varies] / self.norms[varies] @ inverse / np.sqrt(unit))

    def discreet(self) -> "Moments":
        """Drop `squared` where the columns tell all rows apart, since the two sets would then give each row back."""
        if not self.squared or len(self.mean) < self.cases - 1:
            return self
        varies = ~self.is_constant
        rank = np.linalg.matrix_rank(self.root[:, varies] / self.norms[varies], 1e-9) if varies.any() else 0
        return self if rank < self.cases - 1 else replace(self, squared=None)

    def select(self, columns: Ints) -> "Moments":
        """Narrow to some columns."""
        noise, squared = None if self.noise is None else self.noise[columns], self.squared
        return Moments(
            self.weight,
            self.mean[columns],
            self.root[:, columns],
            noise,
            self.powers,
            squared and squared.select(columns),
        )

    def rescaled(self, values: float, counts: float) -> "Moments":
        """Multiply every value by one number, and the cases by another."""
        spread = values * np.sqrt(counts)
        noise = None if self.noise is None else self.noise * spread
        powers = None if self.powers is None else self.powers * counts
        return Moments(self.weight * counts, self.mean * values, self.root * spread, noise, powers)

    def without(self, row: Floats, weight: float) -> "Moments":
        """Take out one case of a row, which has this weight."""
        offset, rest = row - self.mean, self.weight - weight
        products = self.root.T @ self.root - np.outer(offset, offset) * (weight * self.weight / rest)
        varies = np.diag(products) > 1e-10 * self.norms**2
        return Moments(
            rest,
            self.mean - offset * (weight / rest),
            root_of(products * np.outer(varies, varies))[0],
            self.noise,
            None if self.powers is None else self.powers - weight ** np.arange(len(self.powers)),
            self.squared and self.squared.without(row, weight**2),
        )

    def with_noise(self, is_single: Bools, was_read: Bools) -> "Moments":
        """Set the rounding level of each column, from its size and from how it was stored."""
        rounding = np.where(is_single, 2.0**-23, 2.0**-51)
        size = np.fmax(np.abs(self.mean), 0) * np.sqrt(self.weight) + self.norms
        tolerance = np.where(was_read, _READ_TOLERANCE, _COMPUTED_TOLERANCE)
        is_even = self.norms <= roundoff.tolerance(self.mean) * np.sqrt(self.weight)
        noise = np.maximum(rounding * size, np.where(is_even, 1, tolerance) * self.norms)
        marked = Moments(self.weight, self.mean, self.root, noise, self.powers, self.squared)
        vars(marked)["norms"] = self.norms
        return marked


def upper_factor(root: Floats) -> Floats:
    """Return the triangular matrix that has the same cross-products."""
    # NumPy's wrapper takes longer than a small factorisation does.
    size = min(root.shape)
    reflected = lapack.dgeqrf(root, lwork=max(64 * root.shape[1], 1))[0][:size] if size else root[:0]
    factor: Floats = reflected * (np.arange(size)[:, None] <= np.arange(root.shape[1]))
    return factor


def shortened(root: Floats) -> Floats:
    """Return a root with no more rows than columns."""
    return upper_factor(root) if len(root) > root.shape[1] else root


def anonymous(root: Floats) -> Floats:
    """Return a root that the cross-products alone determine, so that a saved fit gives no row away.

    A triangular one of full rank is such a root already. Any other is turned to its principal axes.
    """
    diagonal = np.abs(root.diagonal())
    if (
        0 < len(root) == root.shape[1]
        and not root[-1, :-1].any()
        and np.all(diagonal > 1e-9 * np.abs(root).max(axis=0))
    ):
        return root
    if not root.size or not np.isfinite(root).all():
        return root
    scaled = root / np.maximum(np.abs(root).max(axis=0), 1e-300)
    # A column's largest cell depends on the rows, and could be read back from the result. Its length does not.
    scaled /= np.maximum(np.sqrt(np.einsum("ij,ij->j", scaled, scaled)), 1)
    axes: Floats = np.linalg.eigh(scaled @ scaled.T)[1]
    return axes.T @ root


def merge(parts: Sequence[Moments]) -> Moments:
    """Return the moments of all the parts' rows together."""
    if len(parts) == 1:
        return parts[0]
    weights = np.array([part.weight for part in parts])
    offsets = np.array([part.mean - parts[0].mean for part in parts])
    centre = weights @ offsets / weights.sum()
    root = np.vstack([*(part.root for part in parts), np.sqrt(weights)[:, None] * (offsets - centre)])
    powers = None if parts[0].powers is None else np.sum([np.asarray(part.powers) for part in parts], axis=0)
    return Moments(weights.sum(), parts[0].mean + centre, shortened(root), None, powers)


def root_of(products: Floats) -> tuple[Floats, float]:
    """Return a root, and the ratio of the extreme eigenvalues of the varying columns' correlations."""
    norms = np.sqrt(np.maximum(np.diag(products), 0))
    varying = np.flatnonzero(norms > 0)
    root = np.zeros((max(len(varying), 1), len(products)))
    if not len(varying):
        return root, 1.0
    scales = norms[varying]
    eigenvalues, vectors = np.linalg.eigh(products[np.ix_(varying, varying)] / scales / scales[:, None])
    eigenvalues[eigenvalues < eigenvalues[-1] * _EIGENVALUE_NOISE] = 0
    root[:, varying] = np.sqrt(eigenvalues)[:, None] * vectors.T * scales
    return root, eigenvalues[0] / eigenvalues[-1]
