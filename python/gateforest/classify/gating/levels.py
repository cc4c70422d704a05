"""Each marker's negative and positive level in each batch, and which populations lie at which.

The two levels get a posterior on a grid. It weighs the populations' means, what the gates expect of each
population given its other markers, the antibody's background, and the same marker in the other batches.
"""

from collections.abc import Sequence
from copy import copy

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit, logsumexp, softmax

from ...data import RNA
from ..registration.density import GRID, Density
from ..registration.landmarks import USUAL_REACH
from .populations import Populations, group_means
from .sample import Signed
from .stains import NEGATIVES, STEP

CONTRASTS = np.geomspace(0.06, 1.6, 16)
"""From the negative level to the positive, as a share of the batch's reach."""
CONTRAST = (0.45, 0.5)
"""The usual contrast, and the standard deviation of its logarithm."""
SCATTER = (0.22, 0.25)
"""How far negative and positive populations lie from their level at the least."""
LEAK_COST = 10.0
"""The log odds against genes that leak between cells, as they do where cells are outlined in tissue."""
EVIDENCE, ALIKE = 3.0, 0.15
"""A thousand cells within this share of the reach count as few observations, since they err together."""
VALLEYS = 12.0
"""The log odds in favour of levels that have a deep valley midway between them."""
SHARED = 0.7
"""The chance that a marker's levels are like those in another batch."""
SHOWN, SHOWN_CELLS = 0.3, 5
"""Groups of this many cells show both levels of a marker only if they differ by this much."""
SLIGHT = 0.35
"""Under this share of the reach, a marker may be no more than a lineage's own background."""
ROUNDS = 8


class Levels:
    """One batch. The grid is terms with a sign, by negative levels, by contrasts."""

    def __init__(self, populations: Populations, *, leaky: bool = False) -> None:
        from .levels_kernel import densities

        self.populations, self._sample = populations, populations.sample
        stains = self._sample.stains(leaky=leaky)
        self._origin, self._reach = np.array([s.origin for s in stains]), np.array([s.reach for s in stains])
        self._grid = self._grids(np.reshape([s.scatter for s in stains], (-1, 2)))
        self._prior = np.reshape([s.negative for s in stains], (-1, len(NEGATIVES), 1)) + np.log(_CONTRAST)
        self._prior += VALLEYS * self._valleys()
        self._densities = densities(
            self._grid, *self._by_term(populations.levels - self._origin, populations.errors)
        )
        apart = (populations.levels[:, None] - populations.levels) / (ALIKE * self._reach)
        alike = np.exp(-0.5 * (apart**2).sum(axis=2)) @ populations.sizes
        weights = EVIDENCE * populations.sizes / alike * np.log1p(alike / 20) / np.log1p(1000 / 20)
        self._weights = np.tile(weights, (len(stains), 1))
        if not self._sample.mixed:
            # Slices of one population would each vouch for the narrower, negative state.
            repeats = np.einsum("pqt,q->tp", np.exp(-0.5 * apart**2), weights)
            self._weights *= np.minimum(1, EVIDENCE / repeats)
        self.states = np.nan_to_num(populations.given, nan=0.5)
        """Populations by terms: the chance of being true, from the levels alone."""
        self._expected = np.full(self.states.shape, 0.5)
        self.alone = self._posterior = self._fit = self._prior
        """The posterior without the other batches."""

    @classmethod
    def likeliest(cls, populations: Populations) -> "Levels":
        """With genes that leak between cells or that don't, whichever explains the populations better."""
        tight = cls(populations)
        if all(channel.modality != RNA for channel, _ in populations.sample.signed):
            return tight
        leaky = cls(populations, leaky=True)
        return leaky if leaky._evidence() - tight._evidence() > LEAK_COST else tight

    def update(self, shared: np.ndarray | float) -> None:
        """`shared` is the logarithm of what the other batches add to the prior."""
        from .levels_kernel import in_either_state

        if len(dim := self._sample.dim):
            own, either = self.populations, in_either_state(self._densities, *self._by_term(self._expected))
            weights = self._weights * np.where(dim[:, None] < 0, 1, self.states.T[dim])
            fit = weights.astype(np.float32)[:, None] @ np.log(either, out=either)
            fit = self._fit = fit.reshape(self._prior.shape) + self._prior
            self.alone, self._posterior = softmax(fit, axis=(1, 2)), softmax(fit + shared, axis=(1, 2))
            self.states = self._states(self._posterior, own.levels, own.errors, self._expected, own.given)
        self._expected = (self._expected + self._sample.terms.expected(self.states)) / 2

    def judge(self, shares: np.ndarray, *, shown: np.ndarray | bool | None = None) -> np.ndarray:
        """The states of other groups of cells. `shares` is cells by groups.

        A stain may be faint only if both of its levels are `shown`: by default, by these groups.
        """
        populations, weights = self.populations, shares / (shares.sum(axis=0) + 1e-9)
        made_of = (group_means(weights, populations.groups) * populations.sizes[:, None]).T
        levels, errors = self._levels_of(shares)
        unshown = ~np.broadcast_to(self.shown(shares) if shown is None else shown, len(self._reach))
        faint = CONTRASTS + np.minimum(NEGATIVES[:, None], 0) / self._reach[:, None, None] < CONTRAST[0]
        posterior = self._posterior * np.where(unshown[:, None, None] & faint, 1e-12, 1)
        posterior /= posterior.sum(axis=(1, 2), keepdims=True)
        return self._states(posterior, levels, errors, made_of @ self._expected, made_of @ populations.given)

    def shown(self, shares: np.ndarray) -> np.ndarray:
        """For each term with a sign, whether these groups differ in it, or from the rest of the batch."""
        large = np.vstack(
            [self._levels_of(shares)[0][shares.sum(axis=0) >= SHOWN_CELLS], self._sample.outside]
        )
        return np.fmax.reduce(large) - np.fmin.reduce(large) >= SHOWN

    def is_slight(self, shares: np.ndarray) -> np.ndarray:
        """Groups by terms: whether a group lies well short of the usual contrast above the negative level."""
        levels = self._levels_of(shares)[0]
        slight = np.zeros((len(levels), self.states.shape[1]), dtype=bool)
        slight[:, : levels.shape[1]] = levels - self.estimates()[0] < SLIGHT * self._reach
        return slight & np.isnan(self.populations.given[0])

    def estimates(self) -> np.ndarray:
        """The negative and the positive level, by terms with a sign."""
        negative = self._origin + self._posterior.sum(axis=2) @ NEGATIVES
        return np.array([negative, negative + self._reach * (self._posterior.sum(axis=1) @ CONTRASTS)])

    def _evidence(self) -> float:
        """The log-likelihood of the populations, over all levels and without the other batches."""
        trial = copy(self)
        for _ in range(ROUNDS // 2):
            trial.update(0.0)
        return float(np.sum(logsumexp(trial._fit, axis=(1, 2)) - logsumexp(self._prior, axis=(1, 2))))

    def _levels_of(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._sample.levels((shares / (shares.sum(axis=0) + 1e-9)).T @ self._sample.space.values)

    def _valleys(self) -> np.ndarray:
        """From 0 to 1: how far the density midway between the levels falls below that on both sides."""
        depths, room = np.zeros(self._prior.shape), 1 - NEGATIVES[0]
        for i, levels in enumerate(self._sample.levels(self._sample.space.denoised)[0].T):
            curve = Density(levels - self._origin[i] + room, counts=False).curve
            rim = np.minimum(np.maximum.accumulate(curve), np.maximum.accumulate(curve[::-1])[::-1])
            midway = NEGATIVES[:, None] + self._reach[i] * CONTRASTS / 2
            # One cell raises the curve by about 0.1, and a few far out must not make a valley.
            depth = np.log((rim + 0.15) / (curve + 0.25)).clip(0, 1) * np.clip(2 * rim - 0.8, 0, 1)
            depths[i] = np.interp(midway + room, GRID, depth)
        return depths

    def _grids(self, scatter: np.ndarray) -> np.ndarray:
        """As `levels_kernel` takes them. `scatter` is each term's, as a `Stain` has it."""
        reach = self._reach[:, None]
        contrast = reach * np.tile(CONTRASTS, len(NEGATIVES))
        negative = np.broadcast_to(NEGATIVES.repeat(len(CONTRASTS)), contrast.shape)
        variances = (
            least**2 * reach / USUAL_REACH + (share[:, None] * contrast) ** 2
            for least, share in zip(SCATTER, scatter.T, strict=True)
        )
        return np.stack([negative, contrast, *variances], axis=1, dtype=np.float32)

    def _by_term(self, *tables: np.ndarray) -> list[np.ndarray]:
        return [np.array(own.T[: len(self._reach)], dtype=np.float32, order="C") for own in tables]

    def _states(
        self,
        posterior: np.ndarray,
        levels: np.ndarray,
        errors: np.ndarray,
        expected: np.ndarray,
        given: np.ndarray,
    ) -> np.ndarray:
        """What the gates expected is taken out again, so that they don't hear their own word back."""
        from .levels_kernel import positive_chances

        groups = self._by_term(levels - self._origin, errors, expected)
        chances = positive_chances(self._grid, *groups, posterior.reshape(-1, _USUAL.size))
        states, signed = expected.copy(), slice(len(posterior))
        states[:, signed] = expit(
            logit(chances.clip(1e-6, 1 - 1e-6)) - logit(expected[:, signed].clip(1e-6, 1 - 1e-6))
        )
        return np.where(np.isnan(given), states, given)


def settle(batches: Sequence[Levels], automatic: Sequence[Levels]) -> None:
    """Passes evidence between markers and batches.

    The others hear from a batch's `automatic` twin, so what is set by hand there moves nothing elsewhere.
    """
    shared: list[np.ndarray | float] = [0.0] * len(batches)
    for _ in range(ROUNDS):
        for batch, twin, others in zip(batches, automatic, shared, strict=True):
            for own in dict.fromkeys([batch, twin]):
                own.update(others)
        if len(batches) > 1:
            shared = list(_from_the_others(automatic))


def _from_the_others(batches: Sequence[Levels]) -> list[np.ndarray]:
    """Their blurred posteriors, each weighted by how sharp it is, in place of the usual prior."""
    blurred = [gaussian_filter(batch.alone, (0, 0.3 / STEP, 1.2), mode="nearest") for batch in batches]
    weighted = [own * (own**2).sum(axis=(1, 2), keepdims=True) for own in blurred]
    names = [batch.populations.sample.signed for batch in batches]
    total: dict[Signed, np.ndarray] = {}
    for own, terms in zip(weighted, names, strict=True):
        for term, part in zip(terms, own, strict=True):
            total[term] = total.get(term, 0) + part
    shared = []
    for own, terms in zip(weighted, names, strict=True):
        others = np.maximum(np.reshape([total[term] for term in terms], own.shape) - own, 0) + 1e-9 * _USUAL
        shared.append(np.log(1 - SHARED + SHARED * others / others.sum(axis=(1, 2), keepdims=True) / _USUAL))
    return shared


def _heavy_tailed(offset: np.ndarray, scale: float) -> np.ndarray:
    """The shape of the priors. They are made on import, when the compiled densities are not loaded yet."""
    return (1 + (offset / scale) ** 2 / 7) ** -4


_CONTRAST = _heavy_tailed(np.log(CONTRASTS / CONTRAST[0]), CONTRAST[1])
_USUAL = _heavy_tailed(NEGATIVES, 1.5)[:, None] * _CONTRAST
_USUAL /= _USUAL.sum()
