"""A verdict on each subset in each batch, with its reason and the next step.

Rows are those of the model's stored table. One without a subset is about cells that were left at the parent.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

import numpy as np

from ...data import PROTEIN
from ...data.channels import absent_markers
from ...data.normalised import evenly
from ...data.screened import Screened
from ...hierarchy import Gate, Marker, Subset, marker_terms
from ...tables import Row
from ..antibodies import DEAD, SUSPECT, WORKS
from ..contradictions import contradictions
from ..gating import MarkerValues, SplitGates
from ..gating.reduction import plain, wanted_positive, without
from ..outcome import DOUBLET, LOW_QUALITY, UNMEASURED, UNTRAINED, Outcome
from .evidence import MIN_OTHERS, Evidence, f1, weigh
from .faults import (
    CONTRADICTED,
    FAILED_ANTIBODY,
    FAINT_BATCH,
    LOST_SUBSET,
    Fault,
    Trained,
    antibody_fault,
    failed_markers,
    in_faint_batch,
    with_stand_in,
)
from .left_over import FEW_CELLS, LARGE_SHARE, left_over, stuck_fault
from .likeness import likeness

SOUND, DOUBTFUL, ABSENT = "sound", "doubtful", "absent"
UNTESTED = "Untested"
CELLS_TO_RULE_OUT, MOST_CELLS, BY_CHANCE = 100, 3000, 0.0005
MIN_MARKERS_F1, MIN_EXPECTED = 0.8, 0.93
"""The least F1: from the markers alone, and by the probabilities."""
MIN_LIKENESS = 0.15
MAX_LOST, MAX_FAILING = 0.15, 0.5
"""For each labelled cell: how many gated ones may end elsewhere, and how many labelled ones fail the gate."""
LOST_FOR_EACH_AT_BORDER = 5
MAX_TAKEN_IN, MAX_TAKEN_IN_UNSEEN, CLEAR_OTHERS = 0.15, 0.03, 0.9
"""The share of a subset that the markers may give to a doubtful sibling. Where other features don't confirm
the subset with this AUROC, more of the sibling's cells may have lost their markers, and it is the second."""


def _about_parent(parent: Subset, batch: str, at_stake: int, fault: Fault) -> Row:
    """The row for cells that were left at the parent. It names no subset, and so counts no cells."""
    return parent.name, "", batch, 0, DOUBTFUL, at_stake, *fault


def judge_set_aside(data: Screened, root: Subset, codes: np.ndarray) -> Iterator[Row]:
    """`codes` say why each droplet entered no split."""
    kinds = {
        DOUBLET: ("look like two cells", "If they are one type with two subsets' markers, give it a gate."),
        LOW_QUALITY: ("are empty or nearly so", "If the matrix was filtered, look at their counts."),
        UNMEASURED: ("have no counts, so every marker is unmeasured", "Look at how the assays were joined."),
    }
    for number, name in enumerate(data.cells.batches.names):
        for code, (what, advice) in kinds.items():
            if (has_code := codes[data.batch == number] == code).mean() >= LARGE_SHARE:
                reason = f"{has_code.mean():.0%} of the droplets {what}"
                fault = Fault("Unassigned droplets", "", reason, advice)
                yield _about_parent(root, name, has_code.sum(), fault)


@dataclass
class JudgedSplit:
    """`decided` is for the parent's cells, which are `rows`. `gates` is None where labels were given."""

    markers: MarkerValues
    split: Subset
    gates: SplitGates | None
    rows: np.ndarray
    decided: Outcome
    trained: Trained = field(default_factory=Trained)

    def __post_init__(self) -> None:
        assert isinstance(self.markers.data, Screened)
        self.data, channels = self.markers.data, self.markers.channels
        self.has_given_labels = self.gates is None
        if self.has_given_labels and all(
            s.gate and not absent_markers(s.gate, channels) for s in self.split.children
        ):
            self.gates = SplitGates(
                self.markers, self.split, self.rows
            )  # given labels are tested by these too
        gates, choice = self.gates, self.decided.choice
        self.names = [f"'{child.name}'" for child in self.split.children] + ["the cells that fit no subset"]
        self.evidence = weigh(gates, self.rows, choice) if gates and (choice >= 0).any() else {}
        self.likeness = likeness(self.data, gates, self.rows, choice)
        self.sizes = np.bincount(choice[choice >= 0], minlength=len(self.split.children))
        self.passes = (
            gates.verdicts(self.rows).value == 1 if gates else np.zeros((len(choice), len(self.sizes)), bool)
        )
        self.fails = gates.fails(self.rows) if gates else None

    def verdicts(self) -> Iterator[Row]:
        split = self.split
        for number, name in enumerate(self.data.cells.batches.names):
            batch = _Batch(self, number, np.flatnonzero(self.data.batch[self.rows] == number))
            for stake, fault in left_over(
                self.data, self.gates, number, batch.rows, batch.choice, self.passes[batch.at], self.trained
            ):
                yield _about_parent(split, name, stake, fault)
            faults = batch.faults()
            all_placed = not any(
                f.topic for f, size in zip(faults, batch.sizes, strict=True) if size >= FEW_CELLS
            )
            for k, (child, fault) in enumerate(zip(split.children, faults, strict=True)):
                verdict = DOUBTFUL if fault.topic else SOUND
                if all_placed and batch.rules_out(k):
                    reason = f"it is absent, as the other subsets account for the cells: {fault.reason}"
                    verdict, fault = (
                        ABSENT,
                        fault._replace(reason=reason, advice="Check that you expect none.", edit=""),
                    )
                yield split.name, child.name, name, batch.sizes[k], verdict, batch.at_stake(k, fault), *fault

    def check(self) -> tuple[float, str, str]:
        """The lowest `support` of any subset, the weakest marker, and whether the split passes."""
        subsets, batches = range(len(self.sizes)), np.unique(self.data.batch[self.rows]).tolist()
        auroc, marker = min(
            (s for k in subsets if not np.isnan((s := self.support(k))[0])),
            key=itemgetter(0),
            default=(np.nan, None),
        )
        failed = [
            m
            for k in subsets
            for b in batches
            if self.gates
            for m in failed_markers(self.gates, k, b, DEAD, SUSPECT)
        ]
        verdict = "failed" if failed or auroc < MIN_OTHERS else "none" if np.isnan(auroc) else "passed"
        return auroc, str(next(iter(failed), marker or "")), verdict

    def support(self, subset: int) -> tuple[float, Marker | None]:
        """The lowest AUROC in any batch with which all other features give the subset, and its marker."""
        tested = [e for (_, k), e in self.evidence.items() if k == subset and not np.isnan(e.others)]
        weakest = min(tested, key=lambda evidence: evidence.others, default=Evidence())
        return weakest.others, weakest.marker


@dataclass
class _Batch:
    """`at` are its positions among the split's rows."""

    of: JudgedSplit
    number: int
    at: np.ndarray

    def __post_init__(self) -> None:
        self.gates, self.rows, self.choice = (
            self.of.gates,
            self.of.rows[self.at],
            self.of.decided.choice[self.at],
        )
        self.sizes = np.bincount(self.choice[self.choice >= 0], minlength=len(self.of.sizes))

    @cached_property
    def caught(self) -> np.ndarray:
        """Cells by subsets: whether the cell passes this gate and no other."""
        passes = self.of.passes[self.at]
        return passes & (passes.sum(axis=1) == 1)[:, None]

    def expected(self, k: int) -> int:
        """The subset's cells, if it had the share that it has in the other batches."""
        return round(
            len(self.at) * (self.of.sizes[k] - self.sizes[k]) / max(len(self.of.rows) - len(self.at), 1)
        )

    def at_stake(self, k: int, fault: Fault) -> int:
        if fault.topic == LOST_SUBSET:
            return self.caught[:, k].sum()
        may_lack_cells = (
            fault.topic in ("Vanished subset", FAILED_ANTIBODY, FAINT_BATCH)
            and self.sizes[k] < self.expected(k) / 4
        )
        return self.expected(k) if may_lack_cells else self.sizes[k]

    def faults(self) -> list[Fault]:
        """Each subset's first fault. One without any may still share that of a sibling."""
        found = list(map(self._fault, range(len(self.sizes))))
        found = [fault if fault.topic else self._taken_in(k, found) for k, fault in enumerate(found)]
        if self.gates is None:
            return found
        return [in_faint_batch(fault, self.gates, self.number) for fault in found]

    def rules_out(self, k: int) -> bool:
        """Whether the gate would catch hardly a cell, even with every marker that may have failed."""
        if self.gates is None or self.sizes[k] or self.sizes.sum() < CELLS_TO_RULE_OUT:
            return False
        if any(
            self.gates.markers.verdict(channel, self.number) in (DEAD, SUSPECT)
            for channel in self.gates.channels
        ):
            return False
        possible = self.gates.passing_if_positive(self.rows, self.gates.unproven(self.number))[:, k]
        return bool(
            possible.sum() <= max(2, BY_CHANCE * len(possible)) and (self.choice < 0).mean() < LARGE_SHARE / 2
        )

    def _fault(self, k: int) -> Fault:
        """The first test that the subset fails, from the plainest to the subtlest."""
        size, caught = self.sizes[k], self.caught[:, k].sum()
        if not len(self.at):
            return Fault("No parent", "", "no cell reaches its split", "See its parent.")
        if np.isin(self.choice, [UNMEASURED, UNTRAINED]).mean() >= 2 * LARGE_SHARE:
            return stuck_fault(self.of.data, self.gates, self.number, self.rows, self.choice, self.of.trained)
        if self.gates and (fault := antibody_fault(self.gates, k, self.number, bool(size >= FEW_CELLS))):
            return fault
        if fault := self._contradicted.get(self.of.split.children[k].name):
            return fault
        if caught >= FEW_CELLS / 2 and size < caught / 4:
            return self._lost(k)
        least = self.expected(k) * (LARGE_SHARE if size >= FEW_CELLS else 1 / 4)
        if (vanished := size < least and self.expected(k) >= FEW_CELLS) or not size:
            return self._missing(k, vanished)
        if size < FEW_CELLS:
            return Fault(
                "Few cells", "", "it has too few cells to judge", "Draw no conclusion from it alone."
            )
        return self._weakness(k, self.of.evidence.get((self.number, k), Evidence()))

    @cached_property
    def _contradicted(self) -> dict[str, Fault]:
        found = {}
        for one in reversed(contradictions(self.gates, self.number) if self.gates else []):
            gate = one.subset.gate and without(one.subset.gate, one.term)
            edit = str(gate) if gate and plain(gate) == gate else ""
            found[one.subset.name] = Fault(
                CONTRADICTED, str(one.term.marker), one.reason, f"Drop {one.term}.", edit
            )
        return found

    def _lost(self, k: int) -> Fault:
        elsewhere = self.choice[self.caught[:, k] & (self.choice != k)]
        taker = np.bincount(np.where(elsewhere < 0, len(self.sizes), elsewhere)).argmax()
        reason = (
            f"its gate catches {self.caught[:, k].sum():,} cells, but {self.sizes[k] or 'none'} got the label"
        )
        reason += (
            f". Most went to {self.of.names[taker]}" if taker < len(self.sizes) else ". Most have no label"
        )
        advice = "They form no population of their own. If they should, set the gate's thresholds by hand."
        return Fault(LOST_SUBSET, "", reason, advice)

    def _missing(self, k: int, vanished: bool) -> Fault:
        topic = "Vanished subset" if vanished else "Missing subset"
        reason = f"it has {self.sizes[k]} of the {self.expected(k):,} cells that the other batches suggest"
        reason = reason if vanished else "no cell has this label"
        if self.gates is None:
            return Fault(topic, "", reason, "Give more of its cells a label to train from.")
        term = self._strictest(k, self.rows)
        first = next(marker_terms(term))
        if self.gates.channel(first) in self.gates.markers.dead:
            reason = f"{first.marker} is all zero or constant"
            return Fault("Failed stain", str(first.marker), reason, "Gate on another marker, or on its gene.")
        caught = self.of.passes[self.at, k].sum()
        reason += f"; its gate catches {caught:,} of {len(self.at):,}"
        if shared := caught - self.caught[:, k].sum():
            reason += f" ({shared:,} of them pass another gate too)"
        reason += f", and fewest pass {term}"
        if 0 < caught < (least := self.of.trained.min_cells):
            reason += f". A subset needs {least} gated cells"
        advice = f"If you expect the subset, look at the thresholds of {first.marker}."
        return with_stand_in(
            Fault(topic, str(first.marker), reason, advice), self.gates, k, self.number, first.marker
        )

    def _weakness(self, k: int, evidence: Evidence) -> Fault:
        is_labelled, names, marker = self.choice == k, self.of.names, evidence.marker
        agreement, sibling = self.of.likeness.get((self.number, k), (np.nan, -1))
        if agreement < MIN_LIKENESS:
            reason = f"outside the gates, it does not differ from {names[sibling]} as in other batches"
            return Fault(
                "Batch difference", "", reason, "Compare the batches in the antibody and threshold plots."
            )
        if evidence.markers_f1 < MIN_MARKERS_F1:
            return self._weak(
                k, marker, f"{marker or 'its gate'} parts it poorly from {names[evidence.rival]}"
            )
        if evidence.others < MIN_OTHERS:
            reason = f"no other feature follows {marker or 'its gate'} in parting it from the other cells"
            return self._weak(k, marker, reason)._replace(topic="Unsupported marker")
        if (
            self.of.fails is not None
            and (share := self.of.fails[self.at[is_labelled], k].mean()) > MAX_FAILING
        ):
            term = self._strictest(k, self.rows[is_labelled])
            reason = f"{share:.0%} of its cells fail its gate, most at {term}"
            if self.of.has_given_labels:
                return Fault("Labels against gates", "", reason, "Check the labels that it was trained from.")
            return self._weak(k, next(marker_terms(term)).marker, reason)
        if (lost := (self.caught[:, k] & ~is_labelled).sum()) > MAX_LOST * self.sizes[k]:
            return self._weak(
                k, marker, f"{lost / self.caught[:, k].sum():.0%} of its gate's cells did not get the label"
            )
        if f1(is_labelled, np.nan_to_num(self.of.decided.probabilities[self.at, k])) < MIN_EXPECTED:
            return self._weak(k, marker, "many of its cells have a low probability")
        if evidence.alone and not (self.sizes[k] == self.sizes.max() and self._has_bound_antibody(k)):
            reason = "the sample seems sorted, so nothing shows what negative cells look like"
            return Fault("Sorted sample", "", reason, "Classify it together with an unsorted sample.")
        if self.gates is None:
            reason = "it was learnt from given labels, and has no usable gate to test them by"
            return Fault(UNTESTED, "", reason, "Give every subset of this split a gate.")
        if np.isnan(evidence.markers_f1) and not self.gates.markers.channels.is_metadata_alone(self.of.split):
            reason = "its batch is too small, or lacks the markers, to be tested on its own"
            return Fault(UNTESTED, "", reason, "Look at its gate's plots.")
        return Fault()

    def _has_bound_antibody(self, k: int) -> bool:
        """Whether the panel's background shows a sorted subset to be positive, as no other cells can."""
        assert self.gates is not None
        markers = self.gates.markers
        channels = (markers.channels[marker] for marker in wanted_positive(self.gates.gates[k]))
        return any(c.modality == PROTEIN and markers.verdict(c, self.number) == WORKS for c in channels)

    def _weak(self, k: int, marker: Marker | None, reason: str) -> Fault:
        if self.gates is None or marker is None:
            return Fault("Weak marker", "", reason, "Look at its plots.")
        what = "thresholds" if self.gates.markers.channels[marker].modality == PROTEIN else "values"
        advice = f"Look at the {what} of {marker}, and set its thresholds by hand or add a clearer marker."
        return with_stand_in(
            Fault("Weak marker", str(marker), reason, advice), self.gates, k, self.number, marker
        )

    def _taken_in(self, k: int, faults: list[Fault]) -> Fault:
        """Cells that a doubtful sibling has lost go to the subset that is most like it."""
        is_unconfirmed = self.of.evidence.get((self.number, k), Evidence()).others < CLEAR_OTHERS
        allowed = MAX_TAKEN_IN_UNSEEN if is_unconfirmed else MAX_TAKEN_IN
        for sibling, fault in enumerate(faults):
            evidence = self.of.evidence.get((self.number, sibling), Evidence())
            if fault.topic in ("", "Few cells", UNTESTED, "Sorted sample") or evidence.rival != k:
                continue
            # Where other batches have more of the sibling, more may be lost than lie at the border.
            at_border, missing = (
                self.sizes[sibling] * evidence.overlap,
                self.expected(sibling) - self.sizes[sibling],
            )
            # If the markers part the two poorly, the border sets no limit to that.
            most = np.inf if evidence.markers_f1 < MIN_MARKERS_F1 else LOST_FOR_EACH_AT_BORDER * at_border
            if np.clip(missing, at_border, most) >= allowed * self.sizes[k]:
                reason = f"it may hold cells of {self.of.names[sibling]}, which is doubtful"
                return Fault(
                    "Doubtful sibling",
                    "",
                    reason,
                    f"Mend {self.of.names[sibling]}, or count the two together.",
                )
        return Fault()

    def _strictest(self, k: int, rows: np.ndarray) -> Gate:
        """The term of the gate that fewest of these cells pass."""
        assert self.gates is not None
        losses = (loss for loss in self.gates.losses(evenly(rows, MOST_CELLS)) if loss[0] == k)
        return min(losses, key=lambda loss: loss[2])[1]
