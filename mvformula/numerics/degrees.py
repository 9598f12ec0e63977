"""The degrees of freedom of a linear hypothesis, and what unequal sampling weights make of them.

Weights change how much a cross-product varies from sample to sample. Let A hold some columns' cross-products under the
weights w, and B those under w². The eigenvalues of A⁻¹B are their generalised design effects (Rao and Scott, 1984).
Under the null hypothesis, those of the products of tested columns and responses are the products of each side's own,
whichever side the weights follow. Their mean sets the error df, at which the classical statistic has the right size.
Their spread sets Satterthwaite's epsilon, by which both df shrink. docs/weights.md has the formulas.

Columns are given over the rows of the moments' root, and may be stacked along leading axes.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from mvformula.arrays import Bools, Floats, Ints
from mvformula.numerics.moments import Moments
from mvformula.numerics.qr import QRFactor, factorise

Amount: TypeAlias = float | Floats
"""One number, or one for each test."""

_BATCH_CELLS = 2_000_000


class Degrees(NamedTuple):
    """A test of `p` responses on `q` columns, with `df` for error; its F has `epsilon` times the classical df.

    Where the weights favour a hypothesis, `df` exceeds the error's own, which is `reach` times as large.
    """

    p: Amount
    q: Amount
    df: Amount
    epsilon: Amount = 1.0
    reach: Amount = 1.0

    @classmethod
    def stack(cls, parts: Sequence["Degrees"]) -> "Degrees":
        """Join the degrees of several tests."""
        return cls(*np.hstack([np.reshape(np.broadcast_arrays(*part), (len(part), -1)) for part in parts]))

    def referred(self, df_num: Amount, df_denom: Amount) -> tuple[Amount, Amount]:
        """Turn the classical df of an F into those that it is referred to. Less than 1 for error is no test."""
        shrink = np.multiply(self.epsilon, self.reach)
        return df_num * self.epsilon, np.where((shrink < 1 - 1e-6) & (df_denom * shrink < 1), 0, df_denom * shrink)


class Unevenness(NamedTuple):
    """Weights, scaled so that both they and their squares sum to `n`; with the sums of two higher powers, over n."""

    n: Amount
    third: Amount
    fourth: Amount

    @classmethod
    def of(cls, powers: Sequence[Amount] | Floats) -> "Unevenness":
        """Scale the sums of the 0th to 4th powers."""
        _, first, second, third, fourth = powers
        unit = second / first
        return cls(first / unit, third / second / unit, fourth / second / unit**2)

    @property
    def chance(self) -> Amount:
        """Half the variance of the design effect of a normal column that the weights do not follow."""
        return (self.fourth - 2 * self.third + 1) / self.n

    def spare(self, squares: Amount = 0, shift: Amount = 0) -> Floats:
        """Return the expected Σw²e² of residuals of variance 1, after a regression.

        `squares` sums its squared design effects, and `shift` is how much of the weights it explains. The exact value
        needs moments under w³, which follow from the part of the weights that it leaves.
        """
        used = 1 + 2 * shift + squares
        room, left = np.maximum(self.n - used, 1e-9 * self.n), np.maximum(self.third / (1 + shift) - 1, 0)
        return np.asarray(room * np.exp(-np.minimum(2 * left * used / room, 50)))

    def epsilon(self, spread: Amount, size: Amount) -> Floats:
        """Return Satterthwaite's factor for design effects of this mean square over squared mean, less chance."""
        return np.asarray(1 / np.maximum(spread - (size + 1 - 2 / size) * self.chance, 1))


class Yardstick:
    """Sizes the tests and standard errors of a regression on an orthonormal `basis`, where each case weighs 1."""

    def __init__(self, moments: Moments, basis: Floats) -> None:
        self.moments, self.basis = moments, basis

    @staticmethod
    def of(moments: Moments, basis: Floats) -> "Yardstick":
        """Return the one that suits the weights."""
        kind = Yardstick if moments.powers is None else _Weighted if moments.squared else _Untested
        return kind(moments, basis)

    @staticmethod
    def of_factor(moments: Moments, factor: QRFactor, leading: int | None = None) -> "Yardstick":
        """Return the one for a regression on a factor's `leading` columns."""
        own = slice(leading)
        return Yardstick.of(moments, moments.root[:, factor.kept[own]] @ factor.inverse[own, own])

    @staticmethod
    def of_means(moments: Moments) -> "Yardstick":
        """Return the one for no predictors."""
        return Yardstick.of(moments, moments.root[:, :0])

    @property
    def divisor(self) -> float:
        """What a residual sum of squares is divided by, to estimate a variance."""
        return self.df

    @property
    def df(self) -> float:
        """The degrees of freedom of that variance."""
        return self.moments.cases - 1 - len(self.basis.T)

    def df_of_errors(self, directions: Floats, means: float = 0) -> Floats:
        """Return the degrees of freedom of each direction's standard errors; see `errors`."""
        return np.full(directions.shape[1], self.df)

    def degrees(self, tested: Floats, responses: Floats, is_added: bool = False) -> Degrees:
        """Size the test of some directions within the basis; or, if they are `is_added`, of columns beyond it."""
        return Degrees(responses.shape[-1], tested.shape[-1], self.df - is_added * tested.shape[-1])

    def errors(self, directions: Floats, responses: Floats, means: float = 0) -> Floats:
        """Return the standard error of each direction's product with each response, plus `means` times its mean."""
        roots = self.error_roots(directions, responses, means)
        return np.asarray(np.outer(*(np.linalg.norm(root, axis=0) for root in roots)))

    def error_roots(self, directions: Floats, responses: Floats, means: float = 0) -> tuple[Floats, Floats]:
        """Return a root for each side of those estimates. Their covariances are products of the two sides' own."""
        intercept = np.full((1, directions.shape[1]), means / np.sqrt(self.moments.weight))
        return np.vstack([directions, intercept]), self._residuals(responses) / np.sqrt(self.divisor)

    def among(self, columns: Floats) -> tuple[float, float]:
        """Return the df and the epsilon of a likelihood ratio test that some columns are uncorrelated."""
        return self.df, 1.0

    def scatter_df(self, columns: Floats) -> float:
        """Return the df of a Wishart matrix whose log determinant behaves as that of some columns' scatter does."""
        return self.df

    def _residuals(self, columns: Floats) -> Floats:
        return columns - self.basis @ (self.basis.T @ columns)


class _Untested(Yardstick):
    """Gives no test: see `Moments.discreet`."""

    @property
    def divisor(self) -> float:
        return self.moments.divisor() * super().df / (self.moments.cases - 1)

    @property
    def df(self) -> float:
        return 0.0

    def error_roots(self, directions: Floats, responses: Floats, means: float = 0) -> tuple[Floats, Floats]:
        return directions, responses * np.nan


class _Weighted(Yardstick):
    """The same under unequal sampling weights, scaled here so that both they and their squares sum to `n`."""

    def __init__(self, moments: Moments, basis: Floats) -> None:
        super().__init__(moments, basis)
        assert moments.powers is not None
        self.weights, self.unit = Unevenness.of(moments.powers), moments.powers[2] / moments.powers[1]
        self.n, self.third, self.fourth = map(float, self.weights)
        # The last row of a lifted column is its product with the intercept.
        self.lifted = moments.lift @ basis
        self.effects = self.lifted.T @ self.lifted
        self.shift = float(self.lifted[-1] @ self.lifted[-1])
        self.squares = float((self.effects**2).sum())
        self.spare = float(self.weights.spare(self.squares, self.shift))

    @cached_property
    def divisor(self) -> float:
        return float((self.n - 1 - np.trace(self.effects)) * self.unit)

    @cached_property
    def df(self) -> float:
        # Satterthwaite's, for the residual sum of squares.
        found = (self.divisor / self.unit) ** 2 / self.spare
        return float(np.minimum(found, super().df))

    def df_of_errors(self, directions: Floats, means: float = 0) -> Floats:
        # A few heavy rows steer the residual variance. That costs df, unless their residuals steer the estimate alike,
        # as they largely do where the model cannot tell which rows the direction rests on.
        model, lifted = np.column_stack([self.lifted, np.eye(len(self.lifted))[-1]]), self._lifted(directions, means)
        fourth = self.fourth * self.n - (_gram(_gram(model)) ** 2).sum()
        fewest = np.clip(self.spare**2 / max(fourth, 1e-300), min(1, self.df), self.df)
        typical = ((model.T @ lifted) ** 2).sum(axis=0) / np.maximum((lifted**2).sum(axis=0), 1e-300)
        told = np.clip(np.abs(np.log(np.maximum(typical, 1e-300))) / max(np.log(self.third), 1e-12), 0.25, 1)
        return np.asarray(fewest**told * self.df ** (1 - told))

    def _lifted(self, directions: Floats, means: float) -> Floats:
        lifted = self.moments.lift @ directions
        lifted[-1] += means / np.sqrt(self.moments.weight)
        return lifted

    def _epsilon(self, effects: Floats) -> Floats:
        size = effects.shape[-1]
        return self.weights.epsilon(size * (effects**2).sum(axis=(-2, -1)) / _trace(effects) ** 2, size)

    def degrees(self, tested: Floats, responses: Floats, is_added: bool = False) -> Degrees:
        p, q, lift = responses.shape[-1], tested.shape[-1], self.moments.lift
        if not q:
            return Degrees(p, q, self.df)
        if tested.ndim > 2 and len(tested) > (most := max(_BATCH_CELLS // (len(lift) * (p + q)), 1)):
            parts = np.array_split(tested, -(-len(tested) // most))
            return Degrees.stack([self.degrees(part, responses, is_added) for part in parts])
        tested = np.linalg.qr(self._residuals(tested) if is_added else tested)[0]
        own, residuals = lift @ tested, self._residuals(responses)
        x, total, squares, shift = _gram(own), np.trace(self.effects), self.squares, self.shift
        if not is_added:
            # The null model is the basis less the tested directions.
            residuals = residuals + tested @ (tested.swapaxes(-1, -2) @ responses)
            squares = squares - 2 * ((self.lifted.T @ own) ** 2).sum(axis=(-2, -1)) + (x**2).sum(axis=(-2, -1))
            total, shift = total - _trace(x), np.maximum(shift - (own[..., -1, :] ** 2).sum(axis=-1), 0)
        y = _gram(lift @ np.linalg.qr(residuals)[0])
        spare = self.weights.spare(squares, shift)
        size = spare * p * q / (_trace(x) * _trace(y))
        most = np.minimum((self.n - 1 - total) ** 2 / spare, super().df + (not is_added) * q)
        return Degrees(p, q, size - q, self._epsilon(x) * self._epsilon(y), np.minimum(most / size, 1))

    def error_roots(self, directions: Floats, responses: Floats, means: float = 0) -> tuple[Floats, Floats]:
        return self._lifted(directions, means), self.moments.lift @ self._residuals(responses) / np.sqrt(self.spare)

    def among(self, columns: Floats) -> tuple[float, float]:
        own = ((self.moments.lift @ columns) ** 2).sum(axis=0) / (columns**2).sum(axis=0)
        pairs = len(own) * (len(own) - 1)
        if not pairs:
            return self.df, 1.0
        mean, square = (((own**power).sum() ** 2 - (own ** (2 * power)).sum()) / pairs for power in (1, 2))
        # Skewed weights raise the cubic term of the log determinant, which is part of Bartlett's correction.
        cubic = 2 / 3 * (self.third - 1) * len(own)
        df = self.spare / mean + cubic / (1 + cubic / self.n)
        return float(df), float(1 / np.maximum(square / mean**2 - 4 * self.weights.chance, 1))

    def scatter_df(self, columns: Floats) -> float:
        lifted = self.moments.lift @ np.linalg.qr(columns)[0]
        mean, shift = (lifted**2).sum() / columns.shape[1], (lifted[-1] ** 2).mean()
        # What chance gives the design effect counts once, and what the weights' following the columns gives it twice.
        return float((self.n - 1) / mean / np.maximum(1 + shift - self.weights.chance, 1))


class Hypothesis(NamedTuple):
    """That some `responses` have no part along some orthonormal `directions` within a regression."""

    yardstick: Yardstick
    directions: Floats
    responses: Floats

    def degrees(self) -> Degrees:
        """Size the test of all responses together."""
        return self.yardstick.degrees(self.directions, self.responses)

    def by_response(self) -> Degrees:
        """Size the test of each response alone."""
        each = self.yardstick.degrees(self.directions, self.responses.T[:, :, None])
        return each._replace(p=np.ones(self.responses.shape[1]))

    def by_dimension(self) -> Degrees:
        """Size the test of each canonical dimension and those after it."""
        basis, along = self.yardstick.basis, self.directions.T @ self.responses
        responses = np.linalg.qr(self.responses - basis @ (basis.T @ self.responses) + self.directions @ along)[0]
        left, values, right = np.linalg.svd(self.directions.T @ responses)
        x, y = self.directions @ left, responses @ right.T
        return Degrees.stack([self.yardstick.degrees(x[:, k:], y[:, k:]) for k in range(len(values))])


def step_degrees(moments: Moments, responses: Ints, current: Ints, terms: Sequence[Ints], inside: Bools) -> Degrees:
    """Size the test of each term's columns: to leave the `current` ones if it is `inside`, else to join them."""
    sizes = np.array([len(columns) for columns in terms])
    found = Degrees(len(responses), sizes.astype(float), moments.cases - 1 - len(current) - sizes * ~inside)
    if moments.powers is None:
        return found
    factor = factorise(moments, current)
    yardstick, table = Yardstick.of_factor(moments, factor), np.array(np.broadcast_arrays(*found))
    # Each current column's own direction: what the others leave of it.
    own = np.zeros_like(moments.root)
    own[:, current] = yardstick.basis @ factor.inverse.T
    for size, is_in in set(zip(sizes, inside, strict=True)):
        places = np.flatnonzero((sizes == size) & (inside == is_in)).tolist()
        tested = (own if is_in else moments.root)[:, np.array([terms[k] for k in places], int)].swapaxes(0, 1)
        table[:, places] = Degrees.stack([yardstick.degrees(tested, moments.root[:, responses], not is_in)])
    return Degrees(*table)


def _gram(columns: Floats) -> Floats:
    return columns.swapaxes(-1, -2) @ columns


def _trace(matrices: Floats) -> Floats:
    return np.asarray(np.trace(matrices, axis1=-2, axis2=-1))
