"""What can be wrong with a subset in a batch, and the faults that lie with its antibodies."""

from typing import NamedTuple

from ...hierarchy import And, Gate, Marker, Sign, SplitOptions, marker_terms, parse_marker
from ..antibodies import DEAD, FAINT, NO_POSITIVES, SUSPECT, WORKS
from ..gating import SplitGates
from ..gating.reduction import Reducer, any_measured, plain, wanted_positive, with_markers

FAILED_ANTIBODY, FAINT_BATCH, LOST_SUBSET = "Failed antibody", "Faint batch", "Lost subset"
CONTRADICTED = "Contradicted term"
ASK_FOR_EDITS = "Ask for suggested edits"
"""In stored advice. It is shown as the call in the user's language."""


class Fault(NamedTuple):
    topic: str = ""
    marker: str = ""
    reason: str = ""
    advice: str = ""
    edit: str = ""
    """A gate for the subset that may mend it."""


class Trained(NamedTuple):
    """What only the training of a split knows."""

    untrained: str = "the model has no forest for it"
    """Why it is untrained, if it is."""
    min_cells: int = SplitOptions().min_cells


def failed_markers(gates: SplitGates, subset: int, batch: int, *verdicts: str) -> list[Marker]:
    """The gate's antibodies that have one of the verdicts, if the gate can't do its work without them.

    That is so if it needs one positive, or if nothing else in it keeps out a sibling that is.
    """
    markers, gate = gates.markers, gates.gates[subset]

    def has_failed(marker: Marker) -> bool:
        channel = markers.channels[marker]
        return markers.verdict(channel, batch) in verdicts and (channel, batch) not in markers.estimated

    def is_measured(marker: Marker) -> bool:
        return markers.channels[marker].columns[batch] >= 0

    def channels(found: list[Marker]) -> set:
        return {markers.channels[marker] for marker in found}

    gate = Reducer(is_measured)(gate) or gate
    terms = gate.terms if isinstance(gate, And) else (gate,)
    rest = [Reducer(lambda marker: not has_failed(marker))(any_measured(term)) for term in terms]
    lost = And(tuple(term for term, left in zip(terms, rest, strict=True) if left is None))
    if needed := list(filter(has_failed, wanted_positive(lost))):
        return needed
    working = And(tuple(filter(None, rest)))
    for sibling in gates.gates[:subset] + gates.gates[subset + 1 :]:
        has = channels(wanted_positive(sibling))
        is_kept_out = (
            channels(wanted_positive(working)) - has or channels(wanted_positive(working, True)) & has
        )
        if not is_kept_out and (
            deciding := [m for m in wanted_positive(lost, True) if markers.channels[m] in has]
        ):
            return deciding
    return []


def antibody_fault(gates: SplitGates, subset: int, batch: int, has_cells: bool) -> Fault | None:
    """A subset without cells may well lack positives for its marker. One with cells can't."""
    if not (failed := failed_markers(gates, subset, batch, DEAD, SUSPECT, *[NO_POSITIVES] * has_cells)):
        return None
    markers, marker = gates.markers, failed[0]
    assert markers.antibodies is not None
    at = batch, markers.channels[marker].columns[batch]
    verdict, why = markers.antibodies.verdicts[at], markers.antibodies.reasons[at]
    reason = (
        f"{marker} shows no positive cells" if verdict == NO_POSITIVES else f"{marker} is {verdict}: {why}"
    )
    advice = "Check the names of the antibodies." if verdict == SUSPECT else "Gate on another marker."
    fault = Fault(FAILED_ANTIBODY, str(marker), reason, advice)
    return with_stand_in(fault, gates, subset, batch, marker) if verdict == DEAD else fault


def with_stand_in(fault: Fault, gates: SplitGates, subset: int, batch: int, marker: Marker) -> Fault:
    """With the advice to gate on a better marker, if this one is faint or dead and there is one."""
    markers, channel = gates.markers, gates.markers.channels[marker]
    others = markers.stand_ins(channel, range(len(channel.columns)))
    if markers.verdict(channel, batch) not in (FAINT, DEAD) or not others:
        return fault
    gate = gates.gates[subset]
    named = {markers.channels[term.marker] for term in marker_terms(gate)}
    if not (others := [other for other in others if markers.channels[other] not in named]):
        return fault
    advice = f"Gate on {' or '.join(map(str, others[:1] + others[1:][-1:]))} instead."
    edit = replaced(gates, gate, marker, others[0])
    return fault._replace(advice=advice, edit=str(edit) if edit != gate and plain(edit) == edit else "")


def replaced(gates: SplitGates, gate: Gate, old: Marker, new: Marker) -> Gate:
    """However the gate spells the old marker."""
    channels = gates.markers.channels
    same = (
        t.marker for t in marker_terms(gate) if isinstance(t, Sign) and channels[t.marker] == channels[old]
    )
    return with_markers(gate, dict.fromkeys(same, new))


def in_faint_batch(fault: Fault, gates: SplitGates, batch: int) -> Fault:
    """With the batch's staining as the cause, if that is faint and a marker of the split does not work."""
    antibodies = gates.markers.antibodies
    is_affected = any(gates.markers.verdict(channel, batch) != WORKS for channel in gates.channels)
    if antibodies is None or batch not in antibodies.faint_batches or not is_affected:
        return fault
    if fault.topic == FAILED_ANTIBODY:  # one that fails in every batch is a fault of its own
        channel = gates.markers.channels[parse_marker(fault.marker)]
        if all(
            gates.markers.verdict(channel, other) not in (WORKS, FAINT)
            for other, at in enumerate(channel.columns)
            if at >= 0
        ):
            return fault
    elif fault.topic not in ("Weak marker", "Batch difference", "Doubtful sibling"):
        return fault
    return fault._replace(topic=FAINT_BATCH, reason=f"the batch is faintly stained, and {fault.reason}")
