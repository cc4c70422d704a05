"""What one split decides for the cells that reach it."""

from dataclasses import dataclass

import numpy as np

from ..data.modality import in_slabs
from ..data.screened import Screened
from .features import FeatureReader
from .gating import SplitGates
from .gating.logic import Verdict
from .split_model import Learner

DOUBT, STRAY, UNMEASURED, UNTRAINED, DOUBLET, LOW_QUALITY = -1, -2, -3, -4, -5, -6
STATUSES = ("leaf", "doubt", "fits no subset", "unmeasured", "untrained split", "doublet", "low quality")
"""A status's position is minus its code."""


@dataclass
class Outcome:
    choice: np.ndarray
    """The position of each cell's subset, or the code of why it stays at the parent."""
    probabilities: np.ndarray
    """Cells by subsets, given the parent. NaN where the split could say nothing."""
    gated: np.ndarray
    """The position of the one gate that the cell passes, or -1."""
    roles: np.ndarray | None = None

    def of(self, cells: np.ndarray | slice) -> Outcome:
        return Outcome(self.choice[cells], self.probabilities[cells], self.gated[cells])


def set_aside(data: Screened, doublets: np.ndarray) -> np.ndarray:
    """For each droplet, the code of why it enters no split, or 0."""
    return np.select([data.low_quality, data.empty, doublets], [LOW_QUALITY, UNMEASURED, DOUBLET], 0).astype(
        np.int8
    )


def sole_gate(verdicts: np.ndarray) -> np.ndarray:
    passed = verdicts == 1
    return np.where(passed.sum(axis=1) == 1, passed.argmax(axis=1), -1).astype(np.int16)


def judged(gates: SplitGates | None, rows: np.ndarray) -> tuple[Verdict, np.ndarray, np.ndarray]:
    """The gates' verdicts, each cell's sole gate, and whether it has their markers."""
    if gates is None:
        nothing = Verdict(*np.empty((2, len(rows), 0)))
        return nothing, np.full(len(rows), -1), np.ones(len(rows), dtype=bool)
    verdicts = gates.verdicts(rows)
    return verdicts, sole_gate(verdicts.value), verdicts.measured.any(axis=1)


def untrained(gated: np.ndarray, subsets: int, measured: np.ndarray) -> Outcome:
    return Outcome(np.where(measured, UNTRAINED, UNMEASURED), np.full((len(gated), subsets), np.nan), gated)


def by_gates(verdicts: Verdict) -> Outcome:
    """A cell in a gap or an overlap shares half its probability among the gates that it doesn't fail."""
    gated, possible = sole_gate(verdicts.value), verdicts.value > 0
    measured = verdicts.measured.any(axis=1)
    cases = [~measured, gated >= 0, ~verdicts.measured.all(axis=1), possible.any(axis=1)]
    choice = np.select(cases, [UNMEASURED, gated, UNMEASURED, DOUBT], STRAY)
    shared = 0.5 * possible / np.maximum(possible.sum(axis=1, keepdims=True), 1)
    probabilities = np.where(gated[:, None] >= 0, verdicts.value == 1, shared)
    probabilities[choice == UNMEASURED] = np.nan
    return Outcome(choice, probabilities, gated)


def by_forest(
    learner: Learner,
    reader: FeatureReader,
    rows: np.ndarray,
    votes: tuple[np.ndarray, np.ndarray],
    gated: np.ndarray,
    subsets: int,
    min_probability: float,
) -> Outcome:
    """`votes` is what `learner.votes` gave for the rows."""
    gates = reader.gates
    measured = (
        np.ones((len(rows), subsets), bool) if gates is None else gates.measurable(rows, reader.gate_channels)
    )
    measured = measured & votes[1][:, None]

    def decide(slab: slice) -> tuple[np.ndarray, np.ndarray]:
        probabilities = np.zeros((len(rows[slab]), subsets + 1))
        probabilities[:, learner.classes] = learner.calibration(votes[0][slab])
        if gates is not None:
            heirs = np.where(np.isin(gated[slab], learner.classes), gated[slab], -1)
            _overrule(probabilities, gates, rows[slab], reader, heirs)
        best = probabilities.argmax(axis=1)
        choice = np.select(
            [best == subsets, probabilities.max(axis=1) < min_probability], [STRAY, DOUBT], best
        )
        # A cell that no measured subset takes may belong to one that is unmeasured.
        usable = measured[slab]
        unmeasured = np.where(choice < 0, ~usable.all(axis=1), ~usable[np.arange(len(best)), choice.clip(0)])
        choice[unmeasured], probabilities[unmeasured] = UNMEASURED, np.nan
        return choice.astype(np.int16), probabilities[:, :-1].astype(np.float32)

    choice, probabilities = in_slabs(decide, len(rows))
    return Outcome(choice, probabilities, gated)


def _overrule(
    probabilities: np.ndarray, gates: SplitGates, rows: np.ndarray, reader: FeatureReader, heirs: np.ndarray
) -> None:
    """A forest sees no metadata, and knows only the strays that it trained on. The gates know the rest."""
    # Siblings that differ only in metadata look alike, so one's loss goes to the gate that the cell passed.
    for used, heir in (((), heirs), (reader.gate_channels, np.full(len(rows), -1))):
        lost = probabilities[:, :-1] * gates.ruled_out(rows, used) * (1 - 1e-6)
        probabilities[:, :-1] -= lost
        probabilities[np.arange(len(rows)), heir] += lost.sum(axis=1)
