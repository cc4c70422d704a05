"""What keeps a batch's cells at the parent."""

from collections.abc import Iterator

import numpy as np

from ...data.screened import Screened
from ...errors import listing
from ...hierarchy import marker_terms
from ..gating import SplitGates
from ..outcome import DOUBT, STRAY, UNMEASURED, UNTRAINED
from .faults import ASK_FOR_EDITS, Fault, Trained

FEW_CELLS, LARGE_SHARE, SLIGHT_SHARE = 20, 0.1, 0.01


def left_over(
    data: Screened,
    gates: SplitGates | None,
    batch: int,
    rows: np.ndarray,
    choice: np.ndarray,
    passes: np.ndarray,
    trained: Trained,
) -> Iterator[tuple[int, Fault]]:
    """Each fault with its number of cells. `choice` and `passes` are for the batch's `rows`."""
    if stuck := int(np.isin(choice, [UNMEASURED, UNTRAINED]).sum()):
        yield stuck, stuck_fault(data, gates, batch, rows, choice, trained)
    if (unplaced := np.isin(choice, [STRAY, DOUBT])).sum() >= max(LARGE_SHARE * len(rows), FEW_CELLS):
        yield int(unplaced.sum()), _unplaced(gates, rows, unplaced)
    if gates and len(shared := passes[passes.sum(axis=1) > 1]) >= max(SLIGHT_SHARE * len(rows), 1):
        both = shared.T.astype(int) @ shared
        pair = [gates.split.children[k].name for k in np.unravel_index(np.triu(both, 1).argmax(), both.shape)]
        reason = f"some pass the gates of both '{pair[0]}' and '{pair[1]}'"
        advice = "Such cells train neither, so add a marker that parts the two."
        yield len(shared), Fault("Overlapping gates", "", reason, advice)


def stuck_fault(
    data: Screened,
    gates: SplitGates | None,
    batch: int,
    rows: np.ndarray,
    choice: np.ndarray,
    trained: Trained,
) -> Fault:
    """Why the split could say nothing of some cells."""
    rows = rows[choice == UNMEASURED]
    if 2 * len(rows) < np.isin(choice, [UNMEASURED, UNTRAINED]).sum():
        reason = f"the split could not be trained: {trained.untrained}"
        return Fault("Untrained split", "", reason, "Look at its gates, or remove its subsets.")
    if batch in data.failed:
        reason = "the staining failed, so the antibodies are unmeasured"
        return Fault("Failed stain", "", reason, "Gate on genes, or leave the batch out.")
    terms = gates.terms if gates else []
    gaps = {str(t.marker): np.isnan(gates.truth(t, rows)).mean() for t in terms if gates}
    if lacking := [marker for marker, share in gaps.items() if share >= max(gaps.values()) > 0]:
        reason = f"{listing(lacking, 4)} {'are' if lacking[1:] else 'is'} unmeasured"
        return Fault(
            "Unmeasured", lacking[0], reason, "Put it in optional(), or give it a stand-in with first()."
        )
    if silent := [str(t.marker) for t in terms if gates and gates.channel(t) in gates.silent]:
        reason = f"{silent[0]} is positive on no cell, and so is taken as unmeasured"
        return Fault("Unmeasured", silent[0], reason, "Gate on another marker, or set its thresholds.")
    reason = "most of the features that the forest relies on are unmeasured"
    return Fault("Unmeasured", "", reason, "Train on the features that all cells have.")


def _unplaced(gates: SplitGates | None, rows: np.ndarray, unplaced: np.ndarray) -> Fault:
    reason, marker = f"{unplaced.mean():.0%} of the cells fit no subset clearly", ""
    if gates is not None:
        losses = list(gates.losses(rows[unplaced]))
        k, term, _, lost, _ = max(losses, key=lambda loss: loss[3])
        # A cell that lacks every marker is one term short of many gates, and that blames none.
        elsewhere = max((loss[3] for loss in losses if loss[0] != k), default=0)
        if lost - elsewhere >= unplaced.sum() / 4:
            marker = str(next(marker_terms(term)).marker)
            reason += f", and {term} alone keeps {lost / unplaced.sum():.0%} of those out of "
            reason += f"'{gates.split.children[k].name}'"
    advice = f"{ASK_FOR_EDITS} to see whether a subset is missing"
    return Fault(
        "Unassigned cells",
        marker,
        reason,
        advice + (f", or look at the thresholds of {marker}." if marker else "."),
    )
