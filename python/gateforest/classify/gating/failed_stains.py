"""A gate's antibody that failed in one batch, as CD3 does on cells stimulated through it.

Where the antibody check calls it dead, the rest of the panel may stand in for it. It must pick out the
positive cells almost without fail in the batches where the antibody works.
"""

import numpy as np

from ...data import PROTEIN
from ...data.channels import Channel
from ...data.modality import row_blocks
from ...data.normalised import evenly
from ..antibodies import DEAD, WORKS
from ..forest import Projection
from ..registration import Registration
from .markers import MarkerValues

MIN_PANEL, SAMPLE_CELLS = 20, 6000
MIN_PRECISION, MIN_RECALL, MIN_CELLS = 0.95, 0.8, 30


def estimate_failed_stains(markers: MarkerValues) -> None:
    if (
        (registration := markers.registration) is None
        or not markers.antibodies
        or len(registration.features) < MIN_PANEL
    ):
        return
    for channel in markers.values:
        if channel.modality == PROTEIN and channel.found:
            _estimate(markers, registration, channel)


def _estimate(markers: MarkerValues, registration: Registration, channel: Channel) -> None:
    assert markers.antibodies is not None
    measured, verdicts = registration.data.measured(PROTEIN), markers.antibodies.verdicts
    at = np.arange(len(channel.columns)), np.array(channel.columns)
    has_values = measured[at] & (at[1] >= 0)
    works = np.flatnonzero(has_values & (verdicts[at] == WORKS) & ~np.isnan(registration.peaks.depth[at]))
    for batch in np.flatnonzero(has_values & (verdicts[at] == DEAD)).tolist() if len(works) else ():
        columns = np.flatnonzero(measured[[batch, *works]].all(axis=0) & (verdicts[batch] != DEAD))
        is_automatic = markers.channels.setting(markers.hierarchy.by_hand, channel, batch) is None
        if (
            len(columns) >= MIN_PANEL
            and is_automatic
            and (learnt := _learn(markers, registration, channel, works, columns))
        ):
            _replace(markers, registration, channel, batch, columns, learnt)


def _excess(registration: Registration, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    data = registration.data
    return data.read(PROTEIN, rows, columns) - registration.negative[:, columns][data.batch[rows]]


def _learn(
    markers: MarkerValues,
    registration: Registration,
    channel: Channel,
    batches: np.ndarray,
    columns: np.ndarray,
) -> tuple[Projection, float, float] | None:
    """A score for being positive, and its mean on negative and positive cells, if it is good enough."""
    rows = np.flatnonzero(
        markers.fitted & np.isin(markers.data.batch, batches) & ~np.isnan(markers.values[channel])
    )
    rows = evenly(rows, SAMPLE_CELLS)
    at = (markers.data.batch[rows], np.array(channel.columns)[markers.data.batch[rows]])
    positive = markers.values[channel][rows] > (registration.negative[at] + registration.positive[at]) / 2
    if min(positive.sum(), (~positive).sum()) < MIN_CELLS:
        return None
    projection, scores = Projection.fit_and_score(_excess(registration, rows, columns), positive.astype(int))
    low, high = scores[~positive, 1].mean(), scores[positive, 1].mean()
    called = scores[:, 1] > (low + high) / 2
    found = (called & positive).sum()
    good = found >= MIN_PRECISION * called.sum() and found >= MIN_RECALL * positive.sum()
    return (projection, low, high) if good else None


def _replace(
    markers: MarkerValues,
    registration: Registration,
    channel: Channel,
    batch: int,
    columns: np.ndarray,
    learnt: tuple[Projection, float, float],
) -> None:
    (projection, low, high), values = learnt, markers.values[channel]
    rows = np.flatnonzero((markers.data.batch == batch) & ~np.isnan(values))
    scores = np.concatenate(
        [projection(_excess(registration, rows[part], columns))[:, 1] for part in row_blocks(len(rows))]
    )
    negative, positive = (
        side[batch, channel.columns[batch]] for side in (registration.negative, registration.positive)
    )
    markers.values[channel] = values = values.copy()
    values[rows] = negative + (scores - low) / (high - low) * (positive - negative)
    markers.estimated.add((channel, int(batch)))
