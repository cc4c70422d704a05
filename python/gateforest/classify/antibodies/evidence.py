"""What each antibody shows in one batch. Distances are along its `Axis`, where 1 is a factor of e."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...data import PROTEIN
from ...names.antibodies import is_isotype
from ..registration import Registration
from ..registration.axis import PEAK_WIDTH, Axis
from .sample import SHARE_OF_NEGATIVES, STANDARD_ERRORS, Sample, best_groups, mean_of

MIN_DEPTH, MIN_PEAK_DISTANCE = 0.5, 1.5
"""Two peaks speak for themselves if their valley is this deep and they lie this far apart."""
WIDEST_PEAK = 2.0
MIN_CONTRAST, CONTROL_MARGIN = 0.35, 1.5
"""Positives must stand out by the first, and by the second times as much as any cells do for a control."""
EVERYWHERE, BINDING_SPREAD = np.log(3.5), 0.25
"""An antibody is on all cells if they lie this far above the panel's background and vary this much, or else
twice as far. Unbound antibody can be plentiful, but varies less."""
MIN_DETECTION, GENE_RATIO = 0.03, 3
"""A gene marks some cells if they have it this much more often than others, and this many times as often."""
MIN_EXPECTED_CELLS, MIN_EXPECTED_SHARE = 15, 0.01
EXCLUSIVE = 0.05
"""An antibody that predicts another with a weight this far below zero marks other cells."""
NEARLY_AS_HIGH = 0.85
"""Cells count as positive from this share of the way to the typical positive ones."""


class Expected(NamedTuple):
    """By antibody, of the cells that something else shows to be positive. Without any, both are NaN."""

    rise: np.ndarray
    """Above the antibody's negative cells."""
    error: np.ndarray


@dataclass
class Evidence:
    """Arrays by antibody."""

    sample: Sample
    supported: np.ndarray
    """The rise from the cells that all other features predict to be negative to those predicted positive."""
    unaided: np.ndarray
    """What its own histogram shows: the distance of two clear peaks, or a range beyond that of one."""
    negative: np.ndarray
    is_everywhere: np.ndarray
    least_contrast: float
    by_gene: Expected
    explained: np.ndarray
    """The share of its variance that the other features explain."""

    @classmethod
    def of(cls, sample: Sample, stains: Registration, batch: int) -> Evidence:
        values, (predicted, predicted_genes) = sample.values, sample.predicted
        # Cells that are merely stickier than the others, or less so, don't count as positive.
        trials = [
            best_groups(predicted - share * sample.stickiness, values, values + sample.stickiness)
            for share in (0, 1)
        ]
        is_first = trials[0][2] >= trials[1][2]
        _, low, supported = (np.where(is_first, one, other) for one, other in zip(*trials, strict=True))
        low |= supported < MIN_CONTRAST / 2
        negative = mean_of(values, low)

        peaks, position = stains.peaks, Axis().position if stains.counts else lambda x: x / stains.units
        distance = position(peaks.positive[batch]) - position(peaks.negative[batch])
        is_clear = (peaks.depth[batch] >= MIN_DEPTH) & (distance >= MIN_PEAK_DISTANCE)
        excess = np.ptp(np.quantile(values, [0.1, 0.98], axis=0), axis=0) - WIDEST_PEAK
        height = (peaks.negative[batch] - stains.background[batch]) / stains.units
        is_like_positives_elsewhere = np.isnan(peaks.negative[batch]) & ~np.isnan(peaks.positive[batch])
        is_high = height >= EVERYWHERE * (2 - (values.std(axis=0) >= BINDING_SPREAD))
        is_everywhere = is_like_positives_elsewhere | (is_high & ~(peaks.depth >= MIN_DEPTH).any(axis=0))
        is_everywhere &= supported < MIN_PEAK_DISTANCE

        is_control = np.array(list(map(is_isotype, stains.features))) & stains.data.measured(PROTEIN)[batch]
        of_controls = np.median(supported[is_control]) if is_control.any() else 0

        with_gene, without_gene, detection = best_groups(predicted_genes, sample.detected)
        is_marking = detection >= np.maximum(
            MIN_DETECTION, GENE_RATIO * mean_of(sample.detected, without_gene)
        )
        # Ambient RNA and doublets put the gene into other cells too, but those don't look like its own.
        midpoint = (mean_of(predicted_genes, with_gene) + mean_of(predicted_genes, without_gene)) / 2
        transcribing = (sample.detected > 0) & (predicted_genes > midpoint) & is_marking

        explained = 1 - (values + sample.stickiness - predicted).var(axis=0) / (values.var(axis=0) + 1e-6)
        least = max(MIN_CONTRAST, min(CONTROL_MARGIN * of_controls, 2 * MIN_CONTRAST))
        measures = (
            supported,
            np.maximum(np.where(is_clear, distance, 0), excess),
            negative,
            is_everywhere,
            least,
        )
        return cls(sample, *measures, _expected(values, transcribing, negative), explained)

    @cached_property
    def contrast(self) -> np.ndarray:
        by_gene = np.nan_to_num(self.by_gene.rise - self.by_gene.error)
        return np.max([self.supported, self.unaided, by_gene], axis=0)

    @cached_property
    def is_common(self) -> np.ndarray:
        """Whether enough cells are positive for the other features to learn what they are."""
        positives = (self.sample.values > self.negative + self.contrast / 2).sum(axis=0)
        return positives >= 2 * max(MIN_EXPECTED_CELLS, MIN_EXPECTED_SHARE * len(self.sample.values))

    @cached_property
    def follows_its_gene(self) -> np.ndarray:
        """Whether the cells that are high for it have the gene more often than the others."""
        is_high, detected = self.sample.values > self.negative + self.contrast / 2, self.sample.detected
        return mean_of(detected, is_high) > 1.25 * mean_of(detected, ~is_high)

    @property
    def panel_size(self) -> int:
        return int(self.sample.features[:, : len(self.negative)].any(axis=0).sum())

    @property
    def brightness(self) -> float:
        """The contrast of the batch's brightest antibodies."""
        return float(np.sort(self.contrast)[-max(3, len(self.contrast) // 10) :].mean())

    def by_stand_in(self, stand_in: np.ndarray) -> Expected:
        """`stand_in` is another antibody's position for each, or -1."""
        is_high = self.sample.values > self.negative + self.contrast / 2
        return _expected(self.sample.values, is_high[:, stand_in] & (stand_in >= 0), self.negative)

    def lesson(self) -> tuple[np.ndarray, np.ndarray]:
        """For other batches: the prediction from which cells look positive, and how far those cells rise."""
        values, predicted = (
            self.sample.values,
            _above_floor(self.sample.predicted[0] - self.sample.stickiness),
        )
        threshold = NEARLY_AS_HIGH * mean_of(predicted, values > self.negative + self.contrast / 2)
        return threshold, np.nan_to_num(_expected(values, predicted > threshold, self.negative).rise)

    def by_other_batches(self, weights: np.ndarray, usual: np.ndarray) -> Expected:
        """`weights` predict each antibody where it works. From `usual` on, a prediction is positive."""
        is_high = (_above_floor(self.sample.features @ weights - self.sample.stickiness) > usual) & (
            usual >= MIN_CONTRAST
        )
        # Cells that merely lack all other markers may be of any type.
        is_high &= _above_floor(self.sample.features @ weights.clip(0)) > usual / 2
        is_high &= (is_high.mean(axis=0) >= MIN_EXPECTED_SHARE) & ~self.is_everywhere
        # A batch that was sorted for one antibody has none of the cells that lack it.
        is_high &= ~(weights[np.flatnonzero(self.is_everywhere & (usual > 0))] < -EXCLUSIVE).any(axis=0)
        return _expected(self.sample.values, is_high, self.negative)


def _above_floor(values: np.ndarray) -> np.ndarray:
    return values - np.quantile(values, SHARE_OF_NEGATIVES / 2, axis=0)


def _expected(values: np.ndarray, cells: np.ndarray, negative: np.ndarray) -> Expected:
    sizes = np.where(cells.sum(axis=0) >= MIN_EXPECTED_CELLS, cells.sum(axis=0), np.nan)
    mean = mean_of(values, cells)
    spread = np.maximum(np.sqrt(mean_of((values - mean) ** 2, cells)), PEAK_WIDTH)
    return Expected(
        np.where(np.isnan(sizes), np.nan, mean - negative), STANDARD_ERRORS * spread / np.sqrt(sizes)
    )
