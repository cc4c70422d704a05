"""From named populations to single cells: a mixture of t distributions on the markers.

It has a component for each subset that a population was named as, and for each kind of stray.
"""

import numpy as np
from scipy.special import softmax

from ...data import PROTEIN
from ..registration.axis import PEAK_WIDTH
from ..registration.density import Density
from .populations import group_means
from .sample import Sample
from .space import OTHERS_SAY

DEGREES, ROUNDS, FEWEST_CELLS = 7, 12, 3
PRIOR_CELLS = 200
"""A component's covariance starts from this many cells of the pooled one, so a small one can't sprawl."""
POPULATION_SAY = 0.4
"""The power of a population's name in placing its cells."""
STRAY_COST, OUTLIER_COST = 1.5, 5.0
"""The log-likelihood that a cell must gain to leave the subsets: with other strays, or on its own."""
FLOOR = 0.002
"""What is left of a gate's chance for a cell that fails it."""
POOLED = 0.25
"""The share of a side's variance that is the two sides' common one, since a gate cuts a tail off either."""
RARE = 0.05
"""A component under this share of the cells is rare."""
PLAINLY = 0.8
DIP = 0.2
"""The least depth of a valley between two populations. Among all features, it is twice that."""


class Mixture:
    """`groups` is each cell's population, and `states` is populations by terms.

    `by_cell` is cells by subsets and strays: the chances of the populations around each cell.
    """

    def __init__(self, sample: Sample, groups: np.ndarray, states: np.ndarray, by_cell: np.ndarray) -> None:
        # By columns, since they are few and NumPy is slow along short rows.
        self._sample, self._values = sample, np.asfortranarray(sample.space.denoised)
        self._given = np.asfortranarray(sample.given)
        self.by_cell, terms = by_cell, sample.terms
        self._states, chances, stray = states[groups], terms.subsets(states), len(terms.gates)
        named = np.where(np.bincount(groups) >= FEWEST_CELLS, chances.argmax(axis=1), -1)
        present = np.unique(named[(named >= 0) & (named < stray)])
        kinds = np.unique(states[named == stray] > 0.5, axis=0)
        self.classes = np.r_[present, np.full(max(len(kinds), int(not len(present))), stray)]
        """Each component's subset. One past the last stands for strays."""
        own = np.ones((len(states), len(self.classes)))
        for k, kind in enumerate(kinds, len(present)):
            own[:, k] = (named == stray) & ((states > 0.5) == kind).all(axis=1)
        start = own[groups] * by_cell[:, self.classes] ** 2
        self.shares = np.asfortranarray(start) / (start.sum(axis=1, keepdims=True) + 1e-3)
        """Cells by components."""
        self._least = np.minimum(self.shares.sum(axis=0), RARE * len(groups))
        """A rare component keeps the weight of its populations, or it would shrink for being rare."""
        self.outliers = np.full(len(groups), 0.01)
        """Each cell's chance of being far from every component."""
        others = {name: scores / scores.std(axis=0) for name, scores in sample.space.others.items()}
        self._others = np.hstack([np.empty((len(groups), 0)), *others.values()])
        panel = others.get(PROTEIN, self._others[:, :0])
        self._features = [(np.ascontiguousarray(own.T), own.T @ own) for own in (self._others, panel)]
        self._floor = np.diag(1e-3 + 0.01 * self._values.var(axis=0))
        self._narrow = self._pooled(self._values - group_means(self._values, groups)[groups])
        self._fit(POPULATION_SAY * np.log(by_cell[:, self.classes] + 1e-3) + self._forbidden())

    def joined(self, candidates: np.ndarray, hosts: np.ndarray, far: float, most: float) -> np.ndarray:
        """For each component, the one that it is an edge of, or itself.

        One of the `candidates` is an edge of the nearest of the `hosts` if it has under `most` times its
        cells, and neither a dip nor `far` standard deviations lie between them.
        """
        sizes, host = self.shares.sum(axis=0), np.arange(len(self.classes))
        for k in np.argsort(sizes, kind="stable"):
            own, open_ = self.shares @ (host == k), (host != k) & hosts[host]
            if not (candidates[k] and open_.any() and own.sum() > 0):
                continue
            nearness = own @ softmax(np.where(open_, self._likelihood, -1e9), axis=1)
            nearest = int(np.bincount(host, nearness).argmax())
            other = self.shares @ (host == nearest)
            by_hand = self.classes[k] < len(self._sample.terms.gates) and self._differ_by_hand(k, nearest)
            # The larger of two is the other's edge only if they are much alike.
            limit = far if own.sum() < other.sum() else far / 2
            if own.sum() < most * other.sum() and not by_hand and not self._stand_apart(own, other, limit):
                host[host == k] = nearest
        return host

    def _fit(self, prior: np.ndarray) -> None:
        """Here the cells are on the last axis, and outliers follow the components."""
        from .mixture_kernel import fill_states, placed, residuals

        sample, (cells, width), stray = self._sample, self._values.shape, len(self._sample.terms.gates)
        centred = np.ascontiguousarray(np.c_[self._values - self._values.mean(axis=0), np.ones(cells)])
        signed, everyone = np.ascontiguousarray(centred.T[sample.columns]), np.ones((1, cells))
        summed = np.vstack([centred.T, signed, signed**2, self._states.T[: len(signed)]]).T
        shares, given = np.ascontiguousarray(self.shares.T), np.ascontiguousarray(sample.given.T)
        broad = _components(centred, everyone, everyone, self._floor)[0][0] + np.log(cells)
        likelihood, context = np.zeros((2, len(shares) + 1, cells))
        pull, states, others = np.ones_like(shares), np.nan_to_num(given, nan=0.5), np.zeros(1)
        for step in range(ROUNDS):
            sums = shares @ summed
            sizes, (totals, squares, shown) = sums[:, width], np.split(sums[:, width + 1 :], 3, axis=1)
            pooled = self._pooled(residuals(centred, shares, sums[:, :width] / (sizes[:, None] + 1e-9)))
            likelihood[:-1], pull = _components(centred, shares, pull, pooled)
            likelihood[:-1] += np.log(np.maximum(sizes, self._least) + 1e-3)[:, None]
            likelihood[-1] = broad + np.log(self.outliers.mean() + 1 / cells) - OUTLIER_COST
            if step % 3 == 1:
                others = self._by_other_features(shares)
            if step % 3 == 1 or not step:
                around = prior.T + others
                context[:-1] = around - around.max(axis=0) - STRAY_COST * (self.classes == stray)[:, None]
            # The chance of passing its gate holds a component to it.
            sides = self._sides(sizes[:, None] + 1e-9, totals, shown)
            fill_states(signed, _normals(sides, sizes, totals, squares, self._least, cells), given, states)
            passing = sample.terms.passing(states.T).T
            shares = placed(likelihood, context, passing, np.append(self.classes, stray), FLOOR)
            shares, self.outliers = shares[:-1], shares[-1]
        self.shares, self._likelihood = shares.T, likelihood[:-1].T

    def _by_other_features(self, shares: np.ndarray) -> np.ndarray:
        """The rest of the panel always has a say. All features count as far as the markers are noisy."""
        noisy = self._sample.space.shrinkage.mean()
        every, panel = (_discriminant(*own, shares) for own in self._features)
        return noisy * every + OTHERS_SAY * (1 - noisy) * panel

    def _sides(self, sizes: np.ndarray, sums: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Components by terms with a sign: whether it counts among the positives, from its cells' sums.

        Where its gate has no wish, it sides with the nearer of those that have one, if there are any.
        """
        wanted = self._sample.terms.wanted[self.classes, : sums.shape[1]]
        means, shown = sums / sizes, states / sizes > PLAINLY
        unwanted = (sizes * (wanted == 0)).sum(axis=0) < FEWEST_CELLS
        weights = sizes * np.array([(wanted == 0) | (unwanted & np.isnan(wanted) & ~shown), wanted == 1])
        midway = ((weights * means).sum(axis=1) / (weights.sum(axis=1) + 1e-9)).mean(axis=0)
        negatives, positives = weights.sum(axis=1)
        # Where the positives are the few, a large dim neighbour would drag their threshold down into itself.
        nearer = np.where(
            np.minimum(negatives, positives) >= FEWEST_CELLS,
            (means > midway) & np.where(unwanted, shown, positives > negatives),
            shown,
        )
        return np.where(np.isnan(wanted), nearer, wanted)

    def _forbidden(self) -> np.ndarray:
        """A hand-set threshold or a comparison that fails a gate is not up for discussion."""
        if np.isnan(self._given).all():
            return np.zeros(1)
        failed = self._sample.terms.passing(np.nan_to_num(self._given, nan=0.5)) == 0
        return -1e3 * np.c_[failed, np.zeros(len(failed))][:, self.classes]

    def _differ_by_hand(self, one: int, other: int) -> bool:
        shares = self.shares[:, [one, other]]
        means = shares.T @ np.nan_to_num(self._given) / (shares.sum(axis=0)[:, None] + 1e-9)
        return bool((np.abs(means[0] - means[1]) > 0.5).any())

    def _pooled(self, residuals: np.ndarray) -> np.ndarray:
        return residuals.T @ residuals / len(residuals) + self._floor

    def _stand_apart(self, one: np.ndarray, other: np.ndarray, far: float) -> bool:
        """By their markers, or else by a dip in all their features, as types do that share a faint stain."""
        distance, dip = _separation(self._values, one, other, self._narrow)
        if distance > far or dip > DIP:
            return True
        values = np.hstack([self._values, self._others])
        enough = min(one.sum(), other.sum()) > values.shape[1]
        return enough and _separation(values, one, other, np.diag(values.var(axis=0) + 1e-3))[1] > 2 * DIP


def _normals(
    positive: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    least: np.ndarray,
    cells: int,
) -> np.ndarray:
    """For each term, a normal distribution for its negatives and its positives, as `fill_states` takes them.

    The arguments are by component, and by term where they vary. A component weighs as `least` cells or more.
    """
    sides = np.array([1 - positive, positive])
    sizes = sizes @ sides + 1e-6
    means = (sides * sums).sum(axis=1) / sizes
    squares = np.maximum((sides * squares).sum(axis=1) - sizes * means**2, 0)
    pooled = squares.sum(axis=0) / cells + 1e-3
    lower, upper = (1 - POOLED) * (squares + 20 * pooled) / (sizes + 20) + POOLED * pooled
    negatives, positives = np.log(np.maximum(sizes, least @ sides))
    offsets = np.log(lower / upper) / 2 + positives - negatives
    normals = np.column_stack([*means, 0.5 / lower, 0.5 / upper, offsets, (means[1] - means[0]) / pooled])
    one_sided = sizes.min(axis=0) < FEWEST_CELLS
    normals[one_sided] = 0
    normals[one_sided, 4] = 5 * np.sign(sizes[1] - sizes[0])[one_sided]
    return normals


def _separation(
    values: np.ndarray, one: np.ndarray, other: np.ndarray, usual: np.ndarray
) -> tuple[float, float]:
    """Two groups' distance in standard deviations, and the depth of the dip on the line between them."""
    means = [share @ values / (share.sum() + 1e-9) for share in (one, other)]
    covariance = sum(
        _covariance(values - mean, share, share.sum(), usual, 10) / 2
        for mean, share in zip(means, (one, other), strict=True)
    )
    direction = np.linalg.solve(covariance, means[1] - means[0])
    distance, origin = np.sqrt((means[1] - means[0]) @ direction) + 1e-9, 3.0
    along = origin + (values - means[0]) @ direction / distance * PEAK_WIDTH
    valley = Density(along, one + other, counts=False).best_valley(origin, origin + distance * PEAK_WIDTH)
    return float(distance), 0.0 if valley is None else valley.depth


def _covariance(
    centred: np.ndarray, weights: np.ndarray, cells: float, usual: np.ndarray, prior: int
) -> np.ndarray:
    return ((centred.T * weights) @ centred + prior * usual) / (cells + prior)


def _components(
    centred: np.ndarray, shares: np.ndarray, pull: np.ndarray, pooled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log-likelihoods, and the weights that keep outliers from pulling a component in the next round.

    `centred` is cells by markers, with a last column of ones. The rest is components by cells.
    """
    from .mixture_kernel import squared_distances, weighted_moments

    width, cells = len(pooled), shares.sum(axis=1)[:, None, None] + 1e-3
    moments = weighted_moments(centred, shares * pull)
    means = moments[:, :-1, -1:] / (moments[:, -1:, -1:] + 1e-9)
    scatter = moments[:, :-1, :-1] - means * moments[:, -1:, :-1]
    roots = np.linalg.cholesky((scatter + PRIOR_CELLS * pooled) / (cells + PRIOR_CELLS))
    inverses = np.linalg.inv(roots)
    spread = squared_distances(centred, np.concatenate([inverses, -inverses @ means], axis=2)) / DEGREES + 1
    volumes, degrees = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1), DEGREES + width
    return -volumes[:, None] - degrees / 2 * np.log(spread), degrees / DEGREES / spread


def _discriminant(values: np.ndarray, products: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Log-likelihoods by components and cells, with one covariance for all.

    `values` is features by cells, centred and scaled, and `products` those of its rows.
    """
    (width, cells), sizes = values.shape, shares.sum(axis=1)
    means = shares @ values.T / (sizes[:, None] + 1)
    precision = np.linalg.inv((products - (means.T * sizes) @ means) / cells + 0.05 * np.eye(width))
    turned = precision @ values
    squared = np.einsum("ij,ij->j", turned, values) - 2 * means @ turned
    squared += (means @ precision * means).sum(axis=1, keepdims=True)
    return -(DEGREES + width) / 2 * np.log1p(np.maximum(squared, 0) / DEGREES)
