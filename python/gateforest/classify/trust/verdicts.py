"""A verdict on each subset in each batch, with its reason and the next step.

Rows are those of the model's stored table. One without a subset is about cells that were left at the parent.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...data import PROTEIN
from ...data.normalised import evenly
from ...data.screened import Screened
from ...errors import listing
from ...hierarchy import And, Gate, Marker, Sign, SplitOptions, Subset, marker_terms
from ...tables import Row
from ..cross_check import CHECK_PASSES
from ..gating import SplitGates
from ..outcome import DOUBLET, DOUBT, LOW_QUALITY, STRAY, UNMEASURED, UNTRAINED, Outcome
from .evidence import Evidence, f1, look_alikes, weigh

SOUND, DOUBTFUL, ABSENT = "sound", "doubtful", "absent"
FEW_CELLS, CELLS_TO_RULE_OUT, MOST_CELLS = 20, 100, 3000
CONTRAST, EXPECTED = 0.85, 0.93
"""The least F1: from the markers alone, and by the probabilities."""
FAINT = 0.6
"""Positives less far above the negatives are not even twice as bright."""
LOST, FAILING = 0.15, 0.5
"""For each labelled cell: how many gated ones may end elsewhere, and how many labelled ones fail the gate."""
LARGE_SHARE, SLIGHT_SHARE, BY_CHANCE = 0.1, 0.01, 0.0005


class Fault(NamedTuple):
    topic: str = ""
    marker: str = ""
    reason: str = ""
    advice: str = ""


class Trained(NamedTuple):
    """What only the training of a split knows."""

    untrained: str = "the model has no forest for it"
    """Why it is untrained, if it is."""
    min_cells: int = SplitOptions().min_cells
    unsupported: tuple[Marker, ...] = ()
    """The markers that failed the cross-check."""


def judge_split(
    data: Screened,
    split: Subset,
    gates: SplitGates | None,
    rows: np.ndarray,
    decided: Outcome,
    trained: Trained | None = None,
) -> Iterator[Row]:
    """`decided` is for the parent's cells, which are `rows`."""
    judged = _Split(data, split, gates, rows, decided, trained or Trained())
    for number, name in enumerate(data.cells.batches.names):
        batch = _Batch(judged, number, np.flatnonzero(data.batch[rows] == number))
        for stake, fault in batch.left_over():
            yield split.name, "", name, 0, DOUBTFUL, stake, *fault
        faults = [batch.fault(k) for k in range(len(split.children))]
        all_placed = not any(
            f.topic for f, size in zip(faults, batch.sizes, strict=True) if size >= FEW_CELLS
        )
        for k, (child, fault) in enumerate(zip(split.children, faults, strict=True)):
            verdict = DOUBTFUL if fault.topic else SOUND
            if all_placed and batch.rules_out(k):
                reason = f"it is absent, as the other subsets account for the cells: {fault.reason}"
                verdict, fault = ABSENT, fault._replace(reason=reason, advice="Check that you expect none.")
            stake = max(batch.sizes[k], batch.expected(k) * (fault.topic == "Vanished subset"))
            yield split.name, child.name, name, batch.sizes[k], verdict, stake, *fault


def judge_set_aside(data: Screened, root: Subset, codes: np.ndarray) -> Iterator[Row]:
    """`codes` say why each droplet entered no split."""
    kinds = {
        DOUBLET: ("look like two cells", "If they are one type with two subsets' markers, give it a gate."),
        LOW_QUALITY: ("are empty or nearly so", "If the matrix was filtered, look at their counts."),
        UNMEASURED: ("have no counts, so every marker is unmeasured", "Look at how the assays were joined."),
    }
    for number, name in enumerate(data.cells.batches.names):
        for code, (what, advice) in kinds.items():
            if (own := codes[data.batch == number] == code).mean() >= LARGE_SHARE:
                fault = Fault("Unassigned droplets", "", f"{own.mean():.0%} of the droplets {what}", advice)
                yield root.name, "", name, 0, DOUBTFUL, own.sum(), *fault


@dataclass
class _Split:
    data: Screened
    split: Subset
    gates: SplitGates | None
    rows: np.ndarray
    decided: Outcome
    trained: Trained

    def __post_init__(self) -> None:
        gates, choice = self.gates, self.decided.choice
        self.names = [f"'{child.name}'" for child in self.split.children] + ["the cells that fit no subset"]
        self.evidence = weigh(gates, self.rows, choice) if gates and (choice >= 0).any() else {}
        self.look_alikes = look_alikes(gates, self.rows, choice) if gates else {}
        self.sizes = np.bincount(choice[choice >= 0], minlength=len(self.split.children))
        self.passes = gates.verdicts(self.rows).value == 1 if gates else None
        self.fails = gates.fails(self.rows) if gates else None


@dataclass
class _Batch:
    """`at` are its positions among the split's rows."""

    of: _Split
    number: int
    at: np.ndarray

    def __post_init__(self) -> None:
        self.gates, self.rows, self.choice = (
            self.of.gates,
            self.of.rows[self.at],
            self.of.decided.choice[self.at],
        )
        self.sizes = np.bincount(self.choice[self.choice >= 0], minlength=len(self.of.sizes))
        self.unplaced = np.isin(self.choice, [STRAY, DOUBT])

    def expected(self, k: int) -> int:
        """The subset's cells, if it had the share that it has in the other batches."""
        return round(
            len(self.at) * (self.of.sizes[k] - self.sizes[k]) / max(len(self.of.rows) - len(self.at), 1)
        )

    def left_over(self) -> Iterator[tuple[int, Fault]]:
        """What keeps cells at the parent, with their number."""
        if stuck := int(np.isin(self.choice, [UNMEASURED, UNTRAINED]).sum()):
            yield stuck, self._stuck
        if self.unplaced.sum() >= max(LARGE_SHARE * len(self.at), FEW_CELLS):
            what, marker = f"{self.unplaced.mean():.0%} of the cells fit no subset clearly", ""
            if self.gates is not None:
                losses = list(self.gates.losses(self.rows[self.unplaced]))
                k, term, _, lost, _ = max(losses, key=lambda loss: loss[3])
                # A cell that lacks every marker is one term short of many gates, and that blames none.
                elsewhere = max((loss[3] for loss in losses if loss[0] != k), default=0)
                if lost - elsewhere >= self.unplaced.sum() / 4:
                    marker = str(next(marker_terms(term)).marker)
                    what += f", and {term} alone keeps {lost / self.unplaced.sum():.0%} of those out of "
                    what += self.of.names[k]
            advice = "Run the audit to see whether a subset is missing"
            advice += f", or look at the thresholds of {marker}." if marker else "."
            yield int(self.unplaced.sum()), Fault("Unassigned cells", marker, what, advice)
        if self.of.passes is not None:
            shared = self.of.passes[self.at][self.of.passes[self.at].sum(axis=1) > 1]
            if len(shared) >= max(SLIGHT_SHARE * len(self.at), 1):
                both = shared.T.astype(int) @ shared
                pair = np.unravel_index(np.triu(both, 1).argmax(), both.shape)
                what = f"some pass the gates of both {' and '.join(self.of.names[k] for k in pair)}"
                advice = "Such cells train neither, so add a marker that parts the two."
                yield len(shared), Fault("Overlapping gates", "", what, advice)

    def fault(self, k: int) -> Fault:
        """The first test that the subset fails, from the plainest to the subtlest."""
        if not len(self.at):
            return Fault("No parent", "", "no cell reaches its split", "See its parent.")
        if np.isin(self.choice, [UNMEASURED, UNTRAINED]).mean() >= 2 * LARGE_SHARE:
            return self._stuck
        least = self.expected(k) * (LARGE_SHARE if self.sizes[k] >= FEW_CELLS else 1 / 4)
        vanished = self.sizes[k] < least and self.expected(k) >= FEW_CELLS
        if vanished or not self.sizes[k]:
            return self._missing(k, vanished)
        if self.sizes[k] < FEW_CELLS:
            return Fault(
                "Few cells", "", "it has too few cells to judge", "Draw no conclusion from it alone."
            )
        return self._weakness(k, self.of.evidence.get((self.number, k), Evidence()))

    def rules_out(self, k: int) -> bool:
        """Whether the gate would catch hardly a cell, even with every marker that may have failed."""
        if self.gates is None or self.sizes[k] or self.sizes.sum() < CELLS_TO_RULE_OUT:
            return False
        possible = self.gates.passing_if_positive(self.rows, self.gates.unproven(self.number))[:, k]
        return bool(
            possible.sum() <= max(2, BY_CHANCE * len(possible)) and (self.choice < 0).mean() < LARGE_SHARE / 2
        )

    @cached_property
    def _stuck(self) -> Fault:
        rows, gates = self.rows[self.choice == UNMEASURED], self.gates
        if 2 * len(rows) < np.isin(self.choice, [UNMEASURED, UNTRAINED]).sum():
            reason = f"the split could not be trained: {self.of.trained.untrained}"
            return Fault("Untrained split", "", reason, "Look at its gates, or remove its subsets.")
        if self.number in self.of.data.failed:
            reason = "the staining failed, so the antibodies are unmeasured"
            return Fault("Failed stain", "", reason, "Gate on genes, or leave the batch out.")
        terms = gates.terms if gates else []
        gaps = {str(t.marker): np.isnan(gates.truth(t, rows)).mean() for t in terms if gates}
        if lacking := [marker for marker, share in gaps.items() if share >= max(gaps.values()) > 0]:
            advice = "Put it in optional(), or give it a stand-in with first()."
            return Fault(
                "Unmeasured",
                lacking[0],
                f"{listing(lacking, 4)} {'are' if lacking[1:] else 'is'} unmeasured",
                advice,
            )
        if silent := [str(t.marker) for t in terms if gates and gates.channel(t) in gates.silent]:
            reason = f"{silent[0]} is positive on no cell, and so is taken as unmeasured"
            return Fault("Unmeasured", silent[0], reason, "Gate on another marker, or set its thresholds.")
        reason = "most of the features that the forest relies on are unmeasured"
        return Fault("Unmeasured", "", reason, "Train on the features that all cells have.")

    def _missing(self, k: int, vanished: bool) -> Fault:
        topic, marker = "Vanished subset" if vanished else "Missing subset", ""
        reason = f"it has {self.sizes[k]} of the {self.expected(k):,} cells that the other batches suggest"
        reason = reason if vanished else "no cell has this label"
        if self.gates is None or self.of.passes is None:
            return Fault(topic, marker, reason, "Give more of its cells a label to train from.")
        term = self._strictest(k, self.rows)
        first = next(marker_terms(term))
        if self.gates.channel(first) in self.gates.markers.dead:
            reason = f"{first.marker} is all zero or constant"
            return Fault("Failed stain", str(first.marker), reason, "Gate on another marker, or on its gene.")
        caught = self.of.passes[self.at, k].sum()
        reason += f"; its gate catches {caught:,} of {len(self.at):,}, and fewest pass {term}"
        if 0 < caught < (least := self.of.trained.min_cells):
            reason += f". A subset needs {least} gated cells"
        advice = f"If you expect the subset, look at the thresholds of {first.marker}."
        return Fault(topic, str(first.marker), reason, advice)

    def _weakness(self, k: int, evidence: Evidence) -> Fault:
        own, names, marker = self.choice == k, self.of.names, evidence.marker
        advice = f"Look at the thresholds of {marker}, and set them by hand or add a clearer marker."
        weak = partial(Fault, "Weak marker", marker, advice=advice if marker else "Look at its gate's plots.")
        if faint := self._faint(k):
            advice = "Gate on a brighter marker, or on its gene."
            return Fault(
                "Weak marker", faint, f"its cells are hardly brighter for {faint} than the rest", advice
            )
        if evidence.contrast < CONTRAST:
            return weak(f"{marker} parts it poorly from {names[evidence.rival]}")
        if (twin := self.of.look_alikes.get((self.number, k))) is not None:
            advice = "Compare the batches in the registration and threshold plots."
            return Fault(
                "Batch difference", marker, f"it looks like {names[twin]} of the other batches", advice
            )
        unsupported = [str(t.marker) for t in self._needed(k) if t.marker in self.of.trained.unsupported]
        if unsupported or evidence.others < CHECK_PASSES:
            marker = next(iter(unsupported), marker)
            advice = f"{marker} may be dead or mislabelled: look at its density."
            return Fault(
                "Unsupported marker",
                marker,
                f"no other feature marks the cells that are positive for {marker}",
                advice,
            )
        if self.of.passes is not None and self.of.fails is not None:
            if (share := self.of.fails[self.at[own], k].mean()) > FAILING:
                term = self._strictest(k, self.rows[own])
                reason, failed = (
                    f"{share:.0%} of its cells fail its gate, most at {term}",
                    next(marker_terms(term)),
                )
                return Fault(
                    "Weak marker", str(failed.marker), reason, f"Look at the thresholds of {failed.marker}."
                )
            caught = self.of.passes[self.at, k] & (self.of.passes[self.at].sum(axis=1) == 1)
            if (caught & ~own).sum() > LOST * own.sum():
                return weak(
                    f"{(caught & ~own).sum() / caught.sum():.0%} of its gate's cells did not get the label"
                )
        if f1(own, np.nan_to_num(self.of.decided.probabilities[self.at, k])) < EXPECTED:
            return weak("many of its cells have a low probability")
        if evidence.alone:
            reason = "the sample seems sorted, so nothing shows what negative cells look like"
            return Fault("Sorted sample", "", reason, "Classify it together with an unsorted sample.")
        return Fault()

    def _strictest(self, k: int, rows: np.ndarray) -> Gate:
        """The term of the gate that fewest of these cells pass."""
        assert self.gates is not None
        return min(
            (loss for loss in self.gates.losses(evenly(rows, MOST_CELLS)) if loss[0] == k),
            key=lambda loss: loss[2],
        )[1]

    def _needed(self, k: int) -> list[Sign]:
        """The positive terms that the gate can't do without."""
        gate = self.gates.gates[k] if self.gates else None
        terms = gate.terms if isinstance(gate, And) else (gate,)
        return [term for term in terms if isinstance(term, Sign) and term.sign != "-"]

    def _faint(self, k: int) -> str:
        """The gate's faintest antibody, if it can't do without one that is faint."""
        if (gates := self.gates) is None:
            return ""
        rises = {}
        for term in self._needed(k):
            channel = gates.channel(term)
            if channel.modality == PROTEIN and (cut := gates.cuts.get((channel, self.number))):
                rises[str(term.marker)] = (cut.high - cut.low) / gates.markers.unit(channel, self.number)
        return min(rises, key=rises.__getitem__) if min(rises.values(), default=FAINT) < FAINT else ""
