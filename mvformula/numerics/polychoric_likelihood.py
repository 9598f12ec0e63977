"""The likelihood of a latent correlation, for many pairs at once, and its maximum."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from mvformula.arrays import Floats, Ints

_FAR, _TINY, _MODERATE = 40.0, 1e-280, 0.7
_LARGEST_Z, _MOST_STEPS, _LAST_STEP = 8.0, 60, 1e-6
_FEW_NODES, _MANY_NODES = special.roots_sh_legendre(10), special.roots_sh_legendre(48)


class Likelihood(ABC):
    """The mean log-likelihood of each of some pairs, as a function of its correlation alone."""

    @abstractmethod
    def height(self, rho: Floats) -> Floats:
        """Return it for every pair."""

    @abstractmethod
    def slopes(self, rho: Floats, which: Ints) -> tuple[Floats, Floats]:
        """Return its first two derivatives for some pairs."""

    def climb(self, start: Floats) -> Floats:
        """Find each maximum, by Newton's steps in Fisher's z. One that leaves its bracket is replaced by halving."""
        z, which = np.arctanh(np.clip(start, -0.95, 0.95)), np.arange(len(start))
        low, high = np.full((2, len(z)), [[-_LARGEST_Z], [_LARGEST_Z]])
        for _ in range(_MOST_STEPS):
            here, rho = z[which], np.tanh(z[which])
            slope, bend = self.slopes(rho, which)
            bend = bend * (1 - rho * rho) - 2 * rho * slope
            # Only towards a perfect correlation is the likelihood flat.
            rises = np.where((slope == 0) & (bend == 0), rho > 0, slope > 0)
            below, above = np.where(rises, here, low[which]), np.where(rises, high[which], here)
            ahead = here + np.where(bend < 0, np.clip(-slope / bend, -1, 1), np.where(rises, 0.5, -0.5))
            ahead = np.where((below <= ahead) & (ahead <= above), ahead, (below + above) / 2)
            z[which], low[which], high[which] = ahead, below, above
            if not (which := which[np.abs(ahead - here) > _LAST_STEP]).size:
                break
        rho = np.tanh(z)
        if (np.abs(rho) > _MODERATE).any():
            end = np.where(rho > 0, 1.0, -1.0)
            is_perfect = (np.abs(z) > _LARGEST_Z - 1e-3) | (self.height(end) >= self.height(rho) - 1e-13)
            rho = np.where(is_perfect, end, rho)
        return rho


@dataclass(frozen=True)
class Tables(Likelihood):
    """Cross tables of one shape, as shares, with the thresholds of their rows and columns. Pairs are the last axis."""

    shares: Floats
    row_cuts: Floats
    column_cuts: Floats

    def height(self, rho: Floats) -> Floats:
        """Return the mean log-likelihood."""
        chances = _chances(self.row_cuts, self.column_cuts, rho)
        logs = np.log(np.maximum(chances, _TINY))
        if (is_lost := (chances < _TINY) & (self.shares > 0)).any():
            far = -(_apart(self.row_cuts, self.column_cuts, rho) ** 2) / (2 * (1 - rho * rho))
            logs = np.where(is_lost, np.fmin(logs, far), logs)
        return np.asarray((self.shares * logs).sum(axis=(0, 1)))

    def slopes(self, rho: Floats, which: Ints) -> tuple[Floats, Floats]:
        """Return its first two derivatives."""
        shares, h, k = (each.take(which, axis=-1) for each in (self.shares, self.row_cuts, self.column_cuts))
        chances, spare = _chances(h, k, rho), 1 - rho * rho
        density, growth = _density(h[:, None], k, rho)
        inverse = np.where(chances < _TINY, 0, 1 / chances)
        scores = _by_cell(density) * inverse
        bends = _by_cell(density * growth) * inverse - scores * scores
        if (is_lost := (chances < _TINY) & (shares > 0)).any():
            # A stray answer among nearly identical items has a chance too small for a float, but a known slope.
            far = (_apart(h, k, rho) / spare) ** 2 * is_lost
            scores, bends = scores - rho * far, bends - (1 + 3 * rho * rho) / spare * far
        return (shares * scores).sum(axis=(0, 1)), (shares * bends).sum(axis=(0, 1))


@dataclass(frozen=True)
class Series(Likelihood):
    """Standard scores, and for each pair, a row of the thresholds around each case's answer and of its weight."""

    scores: Floats
    below: Floats
    above: Floats
    shares: Floats

    def height(self, rho: Floats) -> Floats:
        """Return the mean log-likelihood of the answers, given the scores."""
        return np.asarray((self.shares * _log_between(*self._ends(rho, np.arange(len(rho))))).sum(axis=1))

    def slopes(self, rho: Floats, which: Ints) -> tuple[Floats, Floats]:
        """Return its first two derivatives."""
        ends, r = self._ends(rho, which), rho[:, None]
        logs, spare = _log_between(*ends), 1 - r * r
        first = second = np.zeros(())
        for sign, end in zip((-1, 1), ends, strict=True):
            ratio = np.exp(-end * end / 2 - logs) * (sign / np.sqrt(2 * np.pi))
            speed = r / spare * end - self.scores / np.sqrt(spare)
            first = first + ratio * speed
            second = second + ratio * ((end + 3 * r * speed) / spare - end * speed * speed)
        shares = self.shares[which]
        return (shares * first).sum(axis=1), (shares * (second - first * first)).sum(axis=1)

    def _ends(self, rho: Floats, which: Ints) -> tuple[Floats, Floats]:
        expected, spread = rho[:, None] * self.scores, np.sqrt(np.maximum(1 - rho * rho, 1e-30))[:, None]
        return (self.below[which] - expected) / spread, (self.above[which] - expected) / spread


def cuts_of(margins: Floats) -> Floats:
    """Return the thresholds that cut a normal variable into these shares, along the first axis."""
    below, above = margins.cumsum(axis=0)[:-1], margins[::-1].cumsum(axis=0)[-2::-1]
    cuts = special.ndtri(np.minimum(below, above) / (below + above)) * np.where(below <= above, 1, -1)
    return np.asarray(np.clip(cuts, -_FAR, _FAR))


def closed(cuts: Floats, low: float = -1e4, high: float = 1e4) -> Floats:
    """Add the two ends, along the first axis. By default they stand for infinity."""
    ends = np.empty((len(cuts) + 2, *cuts.shape[1:]))
    ends[0], ends[1:-1], ends[-1] = low, cuts, high
    return ends


def normal_scores(cuts: Floats) -> Floats:
    """Return the mean of a standard normal variable between each two thresholds."""
    heights = closed(np.exp(-cuts * cuts / 2) / np.sqrt(2 * np.pi), 0, 0)
    return np.asarray(-np.diff(heights, axis=0) / np.maximum(_between(special.ndtr(cuts)), _TINY))


@np.errstate(all="ignore")
def variance(h: Floats, k: Floats, rho: Floats) -> Floats:
    """Return n times the large-sample variance of the two-step estimate, under the model.

    The score is uncorrelated with any function of one item. So the errors of the thresholds only add to its own.
    """
    chances = np.maximum(_chances(h, k, rho), 0)
    scores = np.where(chances > 1e-14, _by_cell(_density(h[:, None], k, rho)[0]) / chances, 0)
    information = (chances * scores * scores).sum(axis=(0, 1))
    pull = _pull(scores, h, k, rho)[:, None] + _pull(scores.swapaxes(0, 1), k, h, rho)
    pull -= (chances * pull).sum(axis=(0, 1))
    return np.asarray((information + (chances * pull * pull).sum(axis=(0, 1))) / information**2)


def _pull(scores: Floats, h: Floats, k: Floats, rho: Floats) -> Floats:
    """Return how a case in each row moves the expected score, through the rows' thresholds, up to a constant."""
    along = _between(special.ndtr((k[:, None] - rho * h) / np.sqrt(1 - rho * rho))).swapaxes(0, 1)
    return closed((np.diff(scores, axis=0) * along).sum(axis=1).cumsum(axis=0), 0, 0)[:-1]


def _between(cumulative: Floats) -> Floats:
    return np.asarray(np.diff(closed(cumulative, 0, 1), axis=0))


def _log_between(low: Floats, high: Floats) -> Floats:
    # The lower tail keeps its digits.
    low, high = np.minimum(low, -high), np.minimum(high, -low)
    chances = special.ndtr(high) - special.ndtr(low)
    logs = np.log(chances)
    if (is_lost := chances < _TINY).any():
        logs[is_lost] = special.log_ndtr(high[is_lost])
    return np.asarray(logs)


def _density(h: Floats, k: Floats, rho: Floats) -> tuple[Floats, Floats]:
    """Return the bivariate normal density, which is the distribution's derivative in rho, and that of its log."""
    spare = 1 - rho * rho
    form = (h - rho * k) ** 2 / spare + k * k
    return np.exp(-form / 2) / (2 * np.pi * np.sqrt(spare)), (rho + h * k - rho * form) / spare


def _by_cell(corners: Floats) -> Floats:
    """Difference something at the inner corners of a table, which is zero on its edges, into its cells."""
    cells = np.zeros((corners.shape[0] + 1, corners.shape[1] + 1, corners.shape[2]))
    cells[:-1, :-1] = corners
    cells[1:, :-1] -= corners
    cells[:, 1:] -= cells[:, :-1].copy()
    return cells


def _chances(h: Floats, k: Floats, rho: Floats) -> Floats:
    """Return the chance of each cell, by integrating the density over rho from 0 or from 1, whichever suits."""
    is_strong = np.abs(rho) > _MODERATE
    if not is_strong.any():
        return _from_zero(h, k, rho)
    chances = np.empty((len(h) + 1, len(k) + 1, len(rho)))
    if (mild := ~is_strong).any():
        chances[..., mild] = _from_zero(h[:, mild], k[:, mild], rho[mild])
    if (up := rho > _MODERATE).any():
        chances[..., up] = _from_one(h[:, up], k[:, up], rho[up])
    if (down := rho < -_MODERATE).any():
        chances[:, ::-1, down] = _from_one(h[:, down], -k[::-1, down], -rho[down])
    return chances


def _from_zero(h: Floats, k: Floats, rho: Floats) -> Floats:
    rows, columns = _between(special.ndtr(h)), _between(special.ndtr(k))
    products, squares, angle = h[:, None] * k, (h[:, None] ** 2 + k * k) / 2, np.arcsin(rho)
    total = np.zeros(products.shape)
    for node, weight in zip(*_FEW_NODES, strict=True):
        sine = np.sin(node * angle)
        total += weight * np.exp((sine * products - squares) / (1 - sine * sine))
    return np.asarray(rows[:, None] * columns + _by_cell(total * (angle / (2 * np.pi))))


def _from_one(h: Floats, k: Floats, rho: Floats) -> Floats:
    """Integrate over the log of the angle, as far as the density lasts, so that far cells keep their digits."""
    rows, columns = closed(special.ndtr(h), 0, 1)[:, None], closed(special.ndtr(k), 0, 1)
    overlap = np.maximum(np.minimum(rows[1:], columns[1:]) - np.maximum(rows[:-1], columns[:-1]), 0)
    if (rho == 1).all():
        return np.asarray(overlap)
    products, squares, angle = h[:, None] * k, (h[:, None] - k) ** 2 / 2, np.maximum(np.arccos(rho), 1e-100)
    last = np.arcsin(np.sqrt(squares / (squares / np.sin(angle) ** 2 + 36)))
    span = np.log(angle / np.maximum(last, 1e-13 * angle))
    nodes, weights = _MANY_NODES
    angles = angle * np.exp(-np.multiply.outer(nodes, span))
    values = angles * np.exp(-squares / np.sin(angles) ** 2 - products / (1 + np.cos(angles)))
    return np.asarray(overlap - _by_cell(np.tensordot(weights, values, 1) * span / (2 * np.pi)))


def _apart(h: Floats, k: Floats, rho: Floats) -> Floats:
    """Return how far each cell lies from the line that a perfect correlation would follow."""
    rows, ends = closed(h)[:, None], closed(k) * np.sign(rho)
    low, high = np.minimum(ends[:-1], ends[1:]), np.maximum(ends[:-1], ends[1:])
    return np.asarray(np.maximum(np.maximum(rows[:-1] - high, low - rows[1:]), 0))
