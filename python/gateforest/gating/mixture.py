"""From named populations to single cells: a mixture of t distributions on the markers.

It has a component for each subset that a population was named as, and for each kind of stray.
"""

import numpy as np
from scipy.special import expit, softmax

from ..protein.axis import PEAK_WIDTH
from ..protein.density import Density
from .populations import group_means
from .space import Space
from .terms import Terms

DEGREES, ROUNDS, PRIOR_CELLS, FEWEST_CELLS = 12, 12, 50, 3
POPULATION_SAY, GATE_SAY, OTHERS_SAY = 0.3, 1.0, 1.0
"""The powers of a cell's population's name, of its own soft gate and of its other features."""
FLOOR, PLAINLY = 0.02, 0.8
DIP = 0.2
DEBUG = 0
OUTLIERS, TIE, PW, LRS = -2.5, 20, 1, 1


class Mixture:
    """`groups` is each cell's population, `states` is populations by terms, and `given` is cells by terms.

    `columns` holds the marker of each term that has a sign.
    """

    def __init__(
        self,
        space: Space,
        terms: Terms,
        columns: np.ndarray,
        groups: np.ndarray,
        states: np.ndarray,
        given: np.ndarray,
    ) -> None:
        self._values, self._terms, self._columns, self._given = space.denoised, terms, columns, given
        self._states, chances, stray = states[groups], terms.subsets(states), len(terms.gates)
        named = np.where(np.bincount(groups) >= FEWEST_CELLS, chances.argmax(axis=1), -1)
        present = np.unique(named[(named >= 0) & (named < stray)])
        kinds = np.unique(states[named == stray] > 0.5, axis=0)
        self.classes = np.r_[present, np.full(max(len(kinds), not len(present)), stray)]
        """Each component's subset. One past the last stands for strays."""
        own = np.ones((len(states), len(self.classes)))
        for k, kind in enumerate(kinds, len(present)):
            own[:, k] = (named == stray) & ((states > 0.5) == kind).all(axis=1)
        start = (own * chances[:, self.classes] ** 2)[groups]
        self.shares = start / (start.sum(axis=1, keepdims=True) + 1e-3)
        """Cells by components."""
        self._wanted = np.vstack([terms.wanted, np.full(terms.count, np.nan)])[self.classes]
        self._fit(space, POPULATION_SAY * np.log(chances[:, self.classes] + 1e-3)[groups] + self._forbidden())
        self._narrow = self._pooled(self._values - group_means(self._values, groups)[groups])

    def positive(self) -> np.ndarray:
        """Cells by terms: the chance of being in a component for which the term is true."""
        shown = self.shares.T @ self._states / (self.shares.sum(axis=0)[:, None] + 1e-9) > PLAINLY
        return self.shares @ np.where(np.isnan(self._wanted), shown, self._wanted)

    def joined(self, candidates: np.ndarray, hosts: np.ndarray, far: float, most: float) -> np.ndarray:
        """For each component, the one that it is an edge of, or itself.

        One of the `candidates` is an edge of its nearest host if it has at most `most` times the host's cells,
        and neither a dip nor `far` standard deviations lie between them.
        """
        sizes, host = self.shares.sum(axis=0), np.arange(len(self.classes))
        for k in np.argsort(sizes, kind="stable"):
            own = self.shares @ (host == k)
            open_ = (host != k) & hosts[host] & (most * np.bincount(host, sizes)[host] > own.sum())
            if candidates[k] and open_.any() and own.sum() > 0:
                nearness = own @ softmax(np.where(open_, self._likelihood, -1e9), axis=1)
                nearest = int(np.bincount(host, nearness).argmax())
                by_hand = self.classes[k] < len(self._terms.gates) and self._differ_by_hand(k, nearest)
                if not by_hand and not self._stand_apart(own, self.shares @ (host == nearest), far):
                    host[host == k] = nearest
        return host

    def _fit(self, space: Space, prior: np.ndarray) -> None:
        others = np.hstack([np.empty((len(self._values), 0)), *space.others])
        others, pull, extra = others / others.std(axis=0), np.ones_like(self.shares), 0.0
        self._likelihood = np.empty_like(self.shares)
        everyone = np.ones(len(self._values))
        broad = _component(self._values, everyone, everyone, self._pooled(self._values * 0))[0]
        self.outliers = 0.01 * everyone
        for step in range(ROUNDS):
            means = self.shares.T @ self._values / (self.shares.sum(axis=0)[:, None] + 1e-9)
            pooled = self._pooled(self._values - means[self.shares.argmax(axis=1)])
            for k, share in enumerate(self.shares.T):
                self._likelihood[:, k], pull[:, k] = _component(self._values, share, pull[:, k], pooled)
            if step % 3 == 1 and others.shape[1]:
                # The noisier the markers, the more the other features have to add.
                extra = OTHERS_SAY * space.shrinkage.mean() ** LRS * _discriminant(others, self.shares)
            gates = GATE_SAY * self._soft_gates()
            outlying = broad + np.log(self.outliers.mean() + 1 / len(broad)) + gates[:, -1] + OUTLIERS
            context = prior + extra
            context = context - context.max(axis=1, keepdims=True)
            shares = softmax(np.c_[self._likelihood + context + gates[:, self.classes], outlying], axis=1)
            self.shares, self.outliers = shares[:, :-1], shares[:, -1]

    def _soft_gates(self) -> np.ndarray:
        """Keeps a component from drifting into cells that fail its gate, marker by marker."""
        values, positive = self._values[:, self._columns], self.positive()[:, : len(self._columns)]
        placed = self.shares.sum(axis=1)
        above = positive.sum(axis=0) + 1e-6
        below = np.maximum(placed.sum() - above, 1e-6)
        high = (positive * values).sum(axis=0) / above
        low = (placed @ values - high * above) / below
        squares = (positive * values**2).sum(axis=0)
        upper, lower = squares - above * high**2, placed @ values**2 - squares - below * low**2
        pooled = np.maximum(upper + lower, 0) / len(values) + 1e-3
        upper, lower = (np.maximum(x + TIE * pooled, 1e-3) / (n + TIE) for x, n in ((upper, above), (lower, below)))
        # Straight on beyond the two levels, so that the wider side can't win far out on the other.
        inside = np.clip(values, np.minimum(low, high), np.maximum(low, high))
        odds = ((inside - low) ** 2 / lower - (inside - high) ** 2 / upper + np.log(lower / upper)) / 2
        odds += (values - inside) * (high - low) / pooled + PW * np.log(above / below)
        states = np.nan_to_num(self._given)
        states[:, : len(self._columns)] = expit(
            np.where(np.minimum(above, below) >= FEWEST_CELLS, odds, 5 * np.sign(above - below))
        )
        passing = self._terms.passing(np.where(np.isnan(self._given), states, self._given))
        return np.log(np.c_[passing, np.maximum(1 - passing.sum(axis=1), 0)] + FLOOR)

    def _forbidden(self) -> np.ndarray:
        """A hand-set threshold or a comparison that fails a gate is not up for discussion."""
        if np.isnan(self._given).all():
            return np.zeros(1)
        failed = self._terms.passing(np.nan_to_num(self._given, nan=0.5)) == 0
        return -1e3 * np.c_[failed, np.zeros(len(failed))][:, self.classes]

    def _differ_by_hand(self, one: int, other: int) -> bool:
        shares = self.shares[:, [one, other]]
        means = shares.T @ np.nan_to_num(self._given) / (shares.sum(axis=0)[:, None] + 1e-9)
        return bool((np.abs(means[0] - means[1]) > 0.5).any())

    def _pooled(self, residuals: np.ndarray) -> np.ndarray:
        return residuals.T @ residuals / len(residuals) + np.diag(1e-3 + 0.01 * self._values.var(axis=0))

    def _stand_apart(self, one: np.ndarray, other: np.ndarray, far: float) -> bool:
        means = [share @ self._values / (share.sum() + 1e-9) for share in (one, other)]
        covariance = sum(
            _covariance(self._values - mean, share, share.sum(), self._narrow, 10) / 2
            for mean, share in zip(means, (one, other), strict=True)
        )
        direction = np.linalg.solve(covariance, means[1] - means[0])
        distance, origin = np.sqrt((means[1] - means[0]) @ direction) + 1e-9, 3.0
        along = origin + (self._values - means[0]) @ direction / distance * PEAK_WIDTH
        valley = Density(along, one + other, counts=False).best_valley(origin, origin + distance * PEAK_WIDTH)
        if DEBUG:
            print("   test", one.sum().round(), other.sum().round(), distance.round(1), valley)
        return bool(distance > far) or (valley is not None and valley.depth > DIP)


def _covariance(centred: np.ndarray, weights: np.ndarray, cells: float, usual: np.ndarray, prior: int) -> np.ndarray:
    return ((centred.T * weights) @ centred + prior * usual) / (cells + prior)


def _component(
    values: np.ndarray, share: np.ndarray, pull: np.ndarray, pooled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log-likelihoods, and the weights that keep outliers from pulling it in the next round."""
    weights, cells, degrees = share * pull + 1e-12, share.sum() + 1e-3, DEGREES + values.shape[1]
    centred = values - weights @ values / weights.sum()
    root = np.linalg.cholesky(_covariance(centred, weights, cells, pooled, PRIOR_CELLS))
    white = centred @ np.linalg.inv(root).T
    squared = np.einsum("ij,ij->i", white, white)
    likelihood = np.log(cells) - np.log(np.diag(root)).sum() - degrees / 2 * np.log1p(squared / DEGREES)
    return likelihood, degrees / (DEGREES + squared)


def _discriminant(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Log-likelihoods with one covariance for all components. `values` are centred and scaled."""
    (cells, width), sizes = values.shape, shares.sum(axis=0)
    means = shares.T @ values / (sizes[:, None] + 1)
    precision = np.linalg.inv((values.T @ values - (means.T * sizes) @ means) / cells + 0.05 * np.eye(width))
    turned = values @ precision
    squared = np.einsum("ij,ij->i", turned, values)[:, None] - 2 * turned @ means.T
    squared += np.einsum("ij,jk,ik->i", means, precision, means)
    return -(DEGREES + width) / 2 * np.log1p(np.maximum(squared, 0) / DEGREES)
