"""Whether a subset is the same kind of cell in every batch, by the features outside the gates."""

from itertools import permutations

import numpy as np

from ...data import PROTEIN, RNA
from ...data.normalised import Normalised, evenly
from ...names.matching import unwanted
from ..antibodies import DEAD, SUSPECT
from ..gating import SplitGates

MIN_CELLS, PROFILE_CELLS = 20, 100
TELLING_FEATURES, MIN_DIFFERENCE = 20, 0.7
"""Two subsets are compared on the features that part them best, if those differ this much in all, in logs."""


def likeness(
    data: Normalised, gates: SplitGates | None, rows: np.ndarray, choice: np.ndarray
) -> dict[tuple[int, int], tuple[float, int]]:
    """By batch and subset: how far it differs from a sibling as in other batches, and that sibling.

    1 is just as there, 0 not at all, and -1 the other way round, as when the two have each other's names. The
    sibling is the one for which this is lowest. What shifts a whole batch cancels out.
    """
    batches = data.batch[rows]
    if len(np.unique(batches)) < 2 or (gates and gates.markers.channels.is_metadata_alone(gates.split)):
        return {}
    width = choice.max() + 1
    sizes = np.bincount((batches.astype(np.intp) * width + choice)[choice >= 0])
    keys = np.column_stack(np.divmod(np.flatnonzero(sizes >= MIN_CELLS), max(width, 1))).tolist()
    if len(keys) < 4:
        return {}
    groups = [evenly(rows[(batches == batch) & (choice == subset)], PROFILE_CELLS) for batch, subset in keys]
    means = _means(data, gates, groups)
    profiles = np.full((len(data.cells.batches), width, means.shape[1]), np.nan, np.float32)
    profiles[*np.transpose(keys)] = means
    can_vouch = np.array([_has_sound_markers(gates, batch) for batch in range(len(profiles))])
    if can_vouch[np.unique(batches)].sum() == 0:
        can_vouch[:] = True
    found: dict[tuple[int, int], tuple[float, int]] = {}
    for batch in np.unique(batches).tolist():
        here, others = (
            profiles[batch],
            np.ma.masked_invalid(profiles[can_vouch & (np.arange(len(profiles)) != batch)]),
        )
        if not len(others) or not means.shape[1]:
            continue
        usual = others.mean(axis=0).filled(np.nan)
        is_here, is_usual = (~np.isnan(table[:, 0]) for table in (here, usual))
        for subset, sibling in permutations(np.flatnonzero(is_usual).tolist(), 2):
            # The batch's own shift shows in the sibling, or else in the other subsets that all batches have.
            anchors = (
                [sibling] if is_here[sibling] else np.setdiff1d(np.flatnonzero(is_here & is_usual), subset)
            )
            difference = (others[:, subset] - others[:, sibling]).mean(axis=0).filled(0)
            telling = np.argsort(-np.abs(difference))[:TELLING_FEATURES]
            if (
                is_here[subset]
                and len(anchors)
                and (size := difference[telling] @ difference[telling]) >= MIN_DIFFERENCE**2
            ):
                offset = here[subset] - np.median((here - usual)[anchors], axis=0) - usual[sibling]
                agreement = float(offset[telling] @ difference[telling] / size), sibling
                found[batch, subset] = min(agreement, found.get((batch, subset), agreement))
    return found


def _has_sound_markers(gates: SplitGates | None, batch: int) -> bool:
    return not gates or all(gates.markers.verdict(c, batch) not in (DEAD, SUSPECT) for c in gates.channels)


def _means(data: Normalised, gates: SplitGates | None, groups: list[np.ndarray]) -> np.ndarray:
    """Groups by the antibodies and genes that all have and that no gate names."""
    rows, sizes = np.concatenate(groups), np.array(list(map(len, groups)))
    order, parts = np.argsort(rows), [np.empty((len(groups), 0))]
    rows, group = rows[order], np.repeat(np.arange(len(groups)), sizes)[order]
    for name in sorted({PROTEIN, RNA} & data.cells.modalities.keys()):
        is_usable = data.measured(name)[np.unique(data.batch[rows])].all(axis=0)
        is_usable &= ~unwanted(name, tuple(data.cells.modalities[name].features))
        named = [channel for channel in (gates.channels if gates else ()) if channel.modality == name]
        is_usable[[column for channel in named for column in channel.columns if column >= 0]] = False
        parts.append(data.moments(name, rows, group)[:, is_usable, 0] / sizes[:, None])
    return np.hstack(parts)
