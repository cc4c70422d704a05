"""Each marker's negative and positive level in each batch, and which populations lie at which.

The two levels get a posterior on a grid. It weighs the populations' means, what the gates expect of each
population given its other markers, the antibody's background, and the same marker in the other batches.
Distances are natural logarithms of a fold change, counted from the batch's usual background.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit, softmax

from ..protein.landmarks import USUAL_REACH
from .terms import Terms

STEP = 0.125
NEGATIVES = np.arange(-3, 5 + STEP, STEP)
CONTRASTS = np.geomspace(0.06, 1.6, 16)
"""From the negative level to the positive, as a share of the batch's reach."""
GENE_REACH = 6.0

CONTRAST = (0.45, 0.5)
"""The usual contrast, and the standard deviation of its logarithm."""
SCATTER = ((0.2, 0.1), (0.25, 0.22))
"""How far negative and positive populations lie from their level: in any case, and for each unit of contrast."""
ALL_POSITIVE = 0.2
"""The chance that a batch has no cell that is negative for an antibody."""
SHARED = 0.9
"""The chance that a marker's levels are like those in another batch."""
EVIDENCE = 2.0
"""A thousand alike cells count as this many observations, since they share whatever misleads one of them."""
ALIKE, ROUNDS = 0.15, 8


class Stain(NamedTuple):
    """What is known of one marker in one batch before the split's cells are seen."""

    origin: float
    reach: float
    """How far the batch's brightest antibodies rise."""
    negative: np.ndarray
    """The logarithm of the prior on `NEGATIVES`."""

    @classmethod
    def of_antibody(cls, origin: float, reach: float, lowest: float) -> "Stain":
        """The negatives lie at the batch's `lowest` peak or a little above, unless that peak is positive."""
        above, rise = NEGATIVES - (lowest - origin), 0.15 * reach
        near = np.exp(np.where(above < 0, -0.5 * (above / 0.3) ** 2, -above / rise)) / (0.38 + rise)
        at_peak, below = _t(lowest - origin, 1.0) * near, _t(NEGATIVES, 1.0) * expit(-above / 0.2)
        return cls(origin, reach, np.log((1 - ALL_POSITIVE) * at_peak + ALL_POSITIVE * below + 1e-12))

    @classmethod
    def of_gene(cls, origin: float) -> "Stain":
        """The negatives lie at zero, or above it by ambient RNA."""
        return cls(origin, GENE_REACH, np.where(NEGATIVES < 0, -0.5 * (NEGATIVES / 0.2) ** 2, -NEGATIVES))

    def brighter(self, lowest: float) -> "Stain":
        """For `++`, whose negatives are the dim cells, at any level that is above the background."""
        return Stain(self.origin, self.reach, -np.logaddexp(0, (lowest - self.origin + 1 - NEGATIVES) / 0.3))


class Levels:
    """One batch. `means` and their `errors`, which are variances, are populations by terms with a sign.

    `given` is populations by all terms: the truth of those that need no levels, and NaN for the rest. `dim`
    holds the position of the `+` term for each `++` term, and -1 for the others.
    """

    def __init__(
        self,
        terms: Terms,
        stains: Sequence[Stain],
        means: np.ndarray,
        errors: np.ndarray,
        sizes: np.ndarray,
        given: np.ndarray,
        dim: np.ndarray,
    ) -> None:
        self.terms, self.given, self._dim, self._signed = terms, given, dim, len(stains)
        self.origin, self.reach = (np.array([stain[i] for stain in stains]) for i in (0, 1))
        self._prior = np.reshape([s.negative for s in stains], (-1, len(NEGATIVES), 1)) + np.log(_CONTRAST)
        self._densities = self._density(means, errors)
        apart = (means[:, None] - means) / (ALIKE * self.reach)
        alike = np.exp(-0.5 * (apart**2).sum(axis=2)) @ sizes
        self._weights = EVIDENCE * sizes / alike * np.log1p(alike / 20) / np.log1p(1000 / 20)
        self.states = np.where(np.isnan(given), 0.5, given)
        """Populations by terms: the chance of being true, from the levels alone."""
        self.expected = np.full(given.shape, 0.5)
        self.alone = self.posterior = softmax(self._prior, axis=(1, 2)) if stains else self._prior

    def update(self, shared: np.ndarray | float) -> None:
        """`shared` is the logarithm of what the other batches add to the prior."""
        if self._signed:
            either, positive = self._mixed(self._densities, self.expected)
            weights = self._weights * np.where(self._dim[:, None] < 0, 1, self.states.T[self._dim])
            fit = np.einsum("tnkp,tp->tnk", np.log(either), weights.astype(np.float32)) + self._prior
            self.alone, self.posterior = softmax(fit, axis=(1, 2)), softmax(fit + shared, axis=(1, 2))
            self.states = self._states(positive, self.expected, self.given)
        self.expected = (self.expected + self.terms.expected(self.states)) / 2

    def judge(self, means: np.ndarray, errors: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The states of larger groups of cells. `shares` is groups by the populations they consist of."""
        expected, given = shares @ self.expected, shares @ self.given
        return self._states(self._mixed(self._density(means, errors), expected)[1], expected, given)

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """The negative and the positive level of each term with a sign."""
        negative = self.origin + self.posterior.sum(axis=2) @ NEGATIVES
        return negative, negative + self.reach * (self.posterior.sum(axis=1) @ CONTRASTS)

    def _density(self, means: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """If negative, and if positive: terms by negative levels by contrasts by populations."""
        reach = self.reach[:, None, None, None]
        contrast = (reach * CONTRASTS[:, None]).astype(np.float32)
        height = ((means - self.origin).T[:, None, None] - NEGATIVES[:, None, None]).astype(np.float32)
        low, high = (
            np.sqrt(errors.T[:, None, None] + least**2 * reach / USUAL_REACH + (share * contrast) ** 2)
            for least, share in SCATTER
        )
        negative, positive = _t(height, low.astype(np.float32)), _t(height - contrast, high.astype(np.float32))
        # The wider distribution must not win far out on the other's side.
        return (
            np.where(height > contrast, np.minimum(negative, positive / 1000), negative),
            np.where(height < 0, np.minimum(positive, negative / 1000), positive),
        )

    def _mixed(self, densities: tuple[np.ndarray, ...], expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The density in either state, and the positive state's share of it."""
        prior = expected.T[: self._signed, None, None].astype(np.float32)
        positive = prior * densities[1]
        either = positive + (1 - prior) * densities[0] + np.float32(1e-30)
        return either, positive / either

    def _states(self, positive: np.ndarray, expected: np.ndarray, given: np.ndarray) -> np.ndarray:
        """What the gates expected is taken out again, so that they don't hear their own word back."""
        chances = np.einsum("tnk,tnkp->pt", self.posterior.astype(np.float32), positive).astype(float)
        odds = logit(chances.clip(1e-6, 1 - 1e-6)) - logit(expected[:, : self._signed].clip(1e-6, 1 - 1e-6))
        states = given.copy()
        states[:, : self._signed] = np.where(np.isnan(given[:, : self._signed]), expit(odds), given[:, : self._signed])
        return states


def settle(batches: Sequence[Levels], names: Sequence[Sequence[object]]) -> None:
    """Passes evidence between markers and batches. `names` says which terms of the batches are the same."""
    shared: list[np.ndarray | float] = [0.0] * len(batches)
    for _ in range(ROUNDS):
        for batch, others in zip(batches, shared, strict=True):
            batch.update(others)
        if len(batches) > 1:
            shared = list(_from_the_others(batches, names))


def _from_the_others(batches: Sequence[Levels], names: Sequence[Sequence[object]]) -> list[np.ndarray]:
    """Their blurred posteriors, each weighted by how sharp it is, in place of the usual prior."""
    blurred = [gaussian_filter(batch.alone, (0, 0.3 / STEP, 1.2), mode="nearest") for batch in batches]
    weighted = [own * (own**2).sum(axis=(1, 2), keepdims=True) for own in blurred]
    total: dict[object, np.ndarray] = {}
    for own, terms in zip(weighted, names, strict=True):
        for term, part in zip(terms, own, strict=True):
            total[term] = total.get(term, 0) + part
    shared = []
    for own, terms in zip(weighted, names, strict=True):
        others = np.maximum(np.reshape([total[term] for term in terms], own.shape) - own, 0) + 1e-9 * _USUAL
        shared.append(np.log(1 - SHARED + SHARED * others / others.sum(axis=(1, 2), keepdims=True) / _USUAL))
    return shared


def _t(offset: np.ndarray | float, scale: np.ndarray | float) -> np.ndarray:
    """The density of a t distribution with 7 degrees of freedom, which needs no power function."""
    base = 1 + (offset / scale) ** 2 / 7
    return 0.385 / np.square(np.square(base)) / scale


_CONTRAST = _t(np.log(CONTRASTS / CONTRAST[0]), CONTRAST[1])
_USUAL = _t(NEGATIVES, 1.5)[:, None] * _CONTRAST
_USUAL /= _USUAL.sum()
