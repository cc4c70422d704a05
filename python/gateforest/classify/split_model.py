"""One trained split, as plain data, and what it says of cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data.jobs import Job, results
from ..data.modality import row_blocks
from ..hierarchy import SplitOptions
from .features import Feature, FeatureReader
from .forest import Calibration, Forest, Projection
from .gating import Cut

MOST_MISSING = 0.5
"""A cell stays at the parent if it lacks features that hold more than this share of the importance."""


@dataclass(frozen=True)
class Learner:
    """A forest on the features and on one projection for each modality."""

    features: list[Feature]
    classes: np.ndarray
    """For each class of the forest, its position among the subsets. One past the last stands for strays."""
    projections: dict[str, Projection]
    forest: Forest
    calibration: Calibration
    reliance: np.ndarray
    """Each feature's importance, or 0 if some training cells did without it."""

    def votes(self, reader: FeatureReader, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The forest's votes, and whether each cell has enough of the features."""
        votes, enough = np.empty((len(rows), len(self.classes)), np.float32), np.empty(len(rows), dtype=bool)
        parts, learner = list(row_blocks(len(rows))), Job.of(self)

        jobs = (Job(Learner._vote, learner, reader.job(rows[part])) for part in parts)
        for part, voted in zip(parts, results(jobs, reader.run.threads), strict=True):
            votes[part], enough[part] = voted
        return votes, enough

    def _vote(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        votes = self.forest.predict(with_projections(values, self.features, self.projections))
        gappy = np.isnan(values.sum(axis=0))
        return votes, np.isnan(values[:, gappy]) @ self.reliance[gappy] <= MOST_MISSING


@dataclass(frozen=True)
class SplitModel:
    """`learner` is None for a split by gates alone, and for one that could not be trained."""

    options: SplitOptions
    learner: Learner | None = None
    uses_gates: bool = True
    cuts: dict[tuple[str, str], Cut] = field(default_factory=dict)
    """By marker and training batch. They are used again only on the very same batch."""


def columns_of(features: Sequence[Feature], modality: str) -> list[int]:
    return [i for i, feature in enumerate(features) if feature.modality == modality]


def with_projections(
    values: np.ndarray, features: list[Feature], projections: dict[str, Projection]
) -> np.ndarray:
    scores = [projection(values, columns_of(features, name)) for name, projection in projections.items()]
    return np.hstack([values, *scores])
