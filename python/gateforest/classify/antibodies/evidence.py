"""What is measured of each antibody in one batch. Distances are along its `Axis`, where 1 is a factor of e."""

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
MIN_CONTRAST, CONTROL_MARGIN = 0.35, 1.5
"""Positives must stand out by the first, and by the second times as much as any cells do for a control."""
EVERYWHERE, BINDING_SPREAD = np.log(3.5), 0.25
"""An antibody is on all cells if they lie this far above the background, and vary more than counting does."""
MIN_DETECTION, GENE_RATIO = 0.03, 3
"""A gene marks some cells if they have it this much more often than others, and this many times as often."""
MIN_EXPECTED_CELLS, MIN_EXPECTED_SHARE = 15, 0.01
NEARLY_AS_HIGH, WELL_PREDICTED = 0.6, 0.5
"""Other batches vouch for cells that are predicted this share of the way up, if the prediction explains this
share of the antibody's variance there."""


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
    peak_distance: np.ndarray
    """Between two clear peaks, or 0."""
    negative: np.ndarray
    is_everywhere: np.ndarray
    least_contrast: float
    by_gene: Expected
    explained: np.ndarray
    """The share of its variance that the other features explain."""

    @classmethod
    def of(cls, sample: Sample, stains: Registration, batch: int) -> Evidence:
        values, (predicted, predicted_genes) = sample.values, sample.predicted
        _, low, supported = best_groups(predicted, values)
        negative = mean_of(values, low)
        spread = np.sqrt(mean_of((values - negative) ** 2, low))

        peaks, position = stains.peaks, Axis().position if stains.counts else lambda x: x / stains.units
        distance = position(peaks.positive[batch]) - position(peaks.negative[batch])
        is_clear = (peaks.depth[batch] >= MIN_DEPTH) & (distance >= MIN_PEAK_DISTANCE)
        height = (peaks.negative[batch] - stains.background[batch]) / stains.units
        is_like_positives_elsewhere = np.isnan(peaks.negative[batch]) & ~np.isnan(peaks.positive[batch])
        is_everywhere = (is_like_positives_elsewhere | (height >= EVERYWHERE)) & (spread >= BINDING_SPREAD)

        is_control = np.array(list(map(is_isotype, stains.features))) & stains.data.measured(PROTEIN)[batch]
        of_controls = np.median(supported[is_control]) if is_control.any() else 0

        with_gene, without_gene, detection = best_groups(predicted_genes, sample.detected)
        is_marking = detection >= np.maximum(
            MIN_DETECTION, GENE_RATIO * mean_of(sample.detected, without_gene)
        )
        # Ambient RNA and doublets put the gene into other cells too, but those don't look like its own.
        midpoint = (mean_of(predicted_genes, with_gene) + mean_of(predicted_genes, without_gene)) / 2
        transcribing = (sample.detected > 0) & (predicted_genes > midpoint) & is_marking

        explained = 1 - (values - predicted).var(axis=0) / (values.var(axis=0) + 1e-6)
        least = max(MIN_CONTRAST, min(CONTROL_MARGIN * of_controls, 2 * MIN_CONTRAST))
        measures = supported, np.where(is_clear, distance, 0), negative, is_everywhere, least
        return cls(sample, *measures, _expected(values, transcribing, negative), explained)

    @cached_property
    def contrast(self) -> np.ndarray:
        by_gene = np.nan_to_num(self.by_gene.rise - self.by_gene.error)
        return np.max([self.supported, self.peak_distance, by_gene], axis=0)

    @cached_property
    def is_common(self) -> np.ndarray:
        """Whether enough cells are positive for the other features to learn what they are."""
        positives = (self.sample.values > self.negative + self.contrast / 2).sum(axis=0)
        return positives >= 2 * max(MIN_EXPECTED_CELLS, MIN_EXPECTED_SHARE * len(self.sample.values))

    @property
    def brightness(self) -> float:
        """The contrast of the batch's brightest antibodies."""
        return float(np.sort(self.contrast)[-max(3, len(self.contrast) // 10) :].mean())

    def by_stand_in(self, stand_in: np.ndarray) -> Expected:
        """`stand_in` is another antibody's position for each, or -1."""
        is_high = self.sample.values > self.negative + self.contrast * NEARLY_AS_HIGH
        return _expected(self.sample.values, is_high[:, stand_in] & (stand_in >= 0), self.negative)

    def by_other_batches(self, weights: np.ndarray, usual: np.ndarray) -> Expected:
        """`weights` predict each antibody where it works, and `usual` is the contrast to expect here."""
        predicted = self.sample.features @ weights
        floor = np.quantile(predicted, SHARE_OF_NEGATIVES / 2, axis=0)
        is_high = (predicted > floor + NEARLY_AS_HIGH * usual) & (usual > 0)
        is_high &= is_high.mean(axis=0) >= MIN_EXPECTED_SHARE
        return _expected(self.sample.values, is_high, self.negative)


def _expected(values: np.ndarray, cells: np.ndarray, negative: np.ndarray) -> Expected:
    sizes = np.where(cells.sum(axis=0) >= MIN_EXPECTED_CELLS, cells.sum(axis=0), np.nan)
    return Expected(
        mean_of(values, cells) - negative + 0 * sizes, STANDARD_ERRORS * PEAK_WIDTH / np.sqrt(sizes)
    )
