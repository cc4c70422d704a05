"""What is known of a marker in a batch before a split's cells are seen.

Levels are natural logarithms of a fold change, counted from the batch's usual background.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

STEP = 0.125
NEGATIVES = np.arange(-3, 5 + STEP, STEP)
"""The negative levels that are considered."""
GENE_REACH = 5.0
AMBIENT = 2.0
"""Ambient RNA seldom lifts a gene further. A leak from neighbouring cells lifts it twice as far."""
USUAL_SCATTER, LEAKY_SCATTER = (0.05, 0.22), (0.3, 0.08)
"""What each unit of contrast adds to the scatter of negative and of positive populations."""
RISE = 0.15
"""How far, as a share of the reach, a parent's negatives usually lie above the batch's lowest peak."""
BELOW = 0.2
"""The odds that they lie below a lone peak, as they do where a faint stain merges them with the positives."""
STICKY = 0.02
"""The odds of an antibody whose background lies far above the rest of its panel's."""
SORTED_ON = 0.1
"""The odds that several kinds of cell are all positive, as in a sample that was sorted on the marker."""


class Stain(NamedTuple):
    origin: float
    reach: float
    """How far the batch's brightest antibodies rise."""
    negative: np.ndarray
    """The logarithm of the prior on `NEGATIVES`."""
    scatter: tuple[float, float] = USUAL_SCATTER

    @classmethod
    def of_antibody(cls, origin: float, reach: float, lowest: float, *, lone: bool, mixed: bool) -> "Stain":
        """A `lone` peak may be positive: the higher it lies, the likelier, but less so in a `mixed` batch."""
        above, rise = NEGATIVES - (lowest - origin), RISE * reach
        near = np.exp(np.where(above < 0, -0.5 * (above / (0.3 if lone else 0.12)) ** 2, -above / rise)) / (
            0.38 + rise
        )
        prior, usual = near, _background(lowest - origin)
        all_positive = _background(NEGATIVES) * expit(-above / 0.2)
        if lone and mixed:
            merged = BELOW * np.exp(-np.abs(above) / rise) / rise * (above < 0)
            prior = (usual + STICKY) * (near + merged) + SORTED_ON * all_positive
        elif lone:
            prior = usual * near + all_positive
        return cls(origin, reach, np.log(prior + 1e-30))

    @classmethod
    def of_gene(cls, origin: float, *, leaky: bool) -> "Stain":
        """The negatives lie at zero, or above it by ambient RNA."""
        ambient = -NEGATIVES - np.maximum(NEGATIVES - AMBIENT * (1 + leaky), 0) ** 2
        return cls(
            origin,
            GENE_REACH,
            np.where(NEGATIVES < 0, -0.5 * (NEGATIVES / 0.2) ** 2, ambient),
            LEAKY_SCATTER if leaky else USUAL_SCATTER,
        )

    def brighter(self, lowest: float) -> "Stain":
        """For `++`, whose negatives are the dim cells, at any level that is above the background."""
        return self._replace(negative=-np.logaddexp(0, (lowest - self.origin + 1 - NEGATIVES) / 0.3))


def _background(level: np.ndarray | float) -> np.ndarray:
    """The backgrounds of a panel's antibodies differ by about a factor of e."""
    return np.exp(-0.5 * np.square(level))
