"""The tables that say how a model was trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..data import PROTEIN
from ..hierarchy import SplitOptions, Subset
from ..tables import Row, table
from .examples import Examples, Role
from .forest.tuning import balanced_accuracy
from .gating import SplitGates
from .gating.logic import Verdict
from .gating.thresholds import HAND_SET, hand_set
from .learning import Learnt
from .model import COLUMNS
from .outcome import DOUBT, STRAY, UNMEASURED, Outcome
from .run import Run
from .scoring import agreement
from .split_model import SplitModel
from .trust import JudgedSplit, Trained


@dataclass
class SplitRecord:
    """What training one split found. `close` turns it into rows, and lets go of what is per cell."""

    split: Subset
    options: SplitOptions
    examples: Examples = field(init=False)
    gates: SplitGates | None = None
    verdicts: Verdict | None = None
    learnt: Learnt | None = None
    rows: dict[str, list[Row]] = field(default_factory=dict)

    def close(self, run: Run, decided: Outcome) -> SplitModel:
        """`decided` is the split's decision for each of the examples."""
        choice, rows = decided.choice, self.examples.rows
        if self.learnt is not None:
            self.options = self.learnt.options
        trained = Trained(self._reason(), self.options.min_cells)
        judged = JudgedSplit(run.markers, self.split, self.gates, rows, decided, trained)
        self.rows = {
            "splits": [self._summary(choice, judged.check())],
            "trust": list(judged.verdicts()),
            "metrics": list(self._metrics(choice, judged)),
            "gate_counts": list(self._gate_counts(run)),
            "thresholds": list(threshold_rows(self.gates)) if self.gates else [],
            "importances": sorted(self._importances(), key=lambda row: -row[-1]),
        }
        named = self.gates.named_cuts() if self.gates else {}
        model = SplitModel(
            self.options, self.learnt.learner if self.learnt else None, self.gates is not None, named
        )
        self.gates = self.verdicts = self.learnt = None
        del self.examples
        return model

    @property
    def _overlap(self) -> np.ndarray:
        """A mask of the examples that pass several gates."""
        passed = 0 if self.verdicts is None else (self.verdicts.value == 1).sum(axis=1)
        return (passed > 1) & (self.examples.roles != Role.EXTERNAL)

    def _summary(self, choice: np.ndarray, check: Row) -> Row:
        examples, options = self.examples, self.options
        judged = (examples.roles == Role.EVALUATION) & (examples.gated >= 0)
        accuracy = balanced_accuracy(examples.gated[judged], choice[judged]) if self.learnt else np.nan
        trained = self.learnt is not None or options.method == "gate"
        return (
            *(self.split.name, options.method, trained, self._reason()),
            *(len(choice), (examples.gated >= 0).sum(), self._overlap.sum()),
            *((choice == code).sum() for code in (STRAY, DOUBT, UNMEASURED)),
            *(accuracy, *check),
            *(options.trees, str(options.max_depth), str(options.max_features)),
        )

    def _reason(self) -> str:
        examples = self.examples
        if self.learnt is not None or self.options.method == "gate":
            return ""
        if not len(examples.rows):
            return "no cell reached it"
        if self.verdicts is not None and not self.verdicts.measured.any(axis=1).any():
            return "a marker that it needs is unmeasured, or positive on no cell"
        if (np.bincount(examples.gated + 1)[1:] >= self.options.min_cells).any() and self.gates is not None:
            least = self.options.min_cells
            return f"a subset needs {least} cells to train on, and no population clearly fits a gate"
        if examples.thin.any():
            sizes = ", ".join(
                f"{c.name} {(examples.gated == k).sum()}" for k, c in enumerate(self.split.children)
            )
            return f"a subset needs {self.options.min_cells} cells to train on, and they have: {sizes}"
        return "it has no feature or no clear cell to learn from"

    def _metrics(self, choice: np.ndarray, split: JudgedSplit) -> Iterator[Row]:
        examples = self.examples
        for role in (Role.EVALUATION, Role.EXTERNAL)[: 1 + (examples.roles == Role.EXTERNAL).any()]:
            judged = (examples.roles == role) & (examples.gated >= 0) & (self.learnt is not None)
            for k, child in enumerate(self.split.children):
                trained = ((examples.roles == Role.TRAINED) & (examples.labels == k)).sum()
                gated = ((examples.gated == k) & (examples.roles != Role.EXTERNAL)).sum()
                scores = agreement(examples.gated[judged] == k, choice[judged] == k)
                check = split.support(k)[0]
                yield self.split.name, child.name, role.name.lower(), gated, trained, *scores, check

    def _gate_counts(self, run: Run) -> Iterator[Row]:
        batches, names = self.examples.batches, run.batch_names
        for k, child in enumerate(self.split.children):
            gated = self.examples.gated == k
            passed = gated if self.verdicts is None else self.verdicts.value[:, k] == 1
            masks = (np.ones_like(gated), gated, passed & self._overlap)
            counts = [np.bincount(batches[mask], minlength=len(names)) for mask in masks]
            yield from ((self.split.name, child.name, *row) for row in zip(names, *counts, strict=True))

    def _importances(self) -> Iterator[Row]:
        if self.learnt is not None:
            for feature, importance in zip(
                self.learnt.learner.features, self.learnt.importances, strict=True
            ):
                yield self.split.name, feature.modality, feature.name, importance


def threshold_rows(gates: SplitGates) -> Iterator[Row]:
    """Antibody thresholds are given on the hierarchy's scale, so that they can be pasted into it."""
    markers = gates.markers
    for channel in gates.channels:
        for batch, name in enumerate(markers.data.cells.batches.names):
            if (cut := gates.cuts.get((channel, batch))) is None:
                continue
            numbers, scale = np.array([cut.negative, cut.positive, cut.bright]), markers.scale(channel)
            if channel.modality == PROTEIN:
                if scale == "cp1k" and cut.source != HAND_SET:  # it depends on each cell's total
                    scale = "registered"
                if scale == "registered" and markers.registration:
                    numbers = markers.registration.warp(batch, channel.columns[batch])(numbers)
                elif scale == "asis" and markers.data.is_counts(PROTEIN):
                    numbers = np.expm1(numbers)
            given = hand_set(markers, gates.split, channel, batch) or ()
            numbers[: len(given)] = given
            named = str(channel.marker), channel.modality, markers.channels.feature(channel, batch), name
            yield gates.split.name, *named, *numbers, scale, cut.source, cut.shape


def run_tables(run: Run, records: Sequence[SplitRecord]) -> dict[str, pd.DataFrame]:
    whole = {"matches": run.channels.matches(run.markers.markers)}
    if registration := run.markers.registration:
        whole |= {"landmarks": registration.landmarks, "review": registration.review}
    rows = {name: [row for record in records for row in record.rows.get(name, ())] for name in COLUMNS}
    rows |= {name: own.to_numpy(dtype=object).tolist() for name, own in whole.items()}
    return {name: table(COLUMNS[name], own) for name, own in rows.items()}
