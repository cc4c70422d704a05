"""Training a whole hierarchy."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..data import Cells
from ..data.channels import Channels, bare_modality, check_gates, check_settings
from ..data.screened import Screened
from ..errors import GateforestError, listing, suggestion, warn
from ..hierarchy import UNASSIGNED, Hierarchy, SplitOptions, Subset
from ..progress import DONE, Progress, Step, silent
from ..threads import repeatable, usable_cores
from . import memory, notices, outcome
from .doublets import find_doublets, learn_doublets
from .examples import Examples, Role
from .gating import SplitGates
from .gating.adaptation import fitted_to
from .gating.logic import Verdict
from .learning import calibrated, learn
from .model import Model, current_versions
from .outcome import Outcome
from .run import Run
from .selection import allowed_features
from .split_model import SplitModel
from .states import state_gates, with_states
from .tables import SplitRecord, run_tables, threshold_rows
from .trust import announce, judge_set_aside
from .walk import Result, Task, in_pairs, walk

MIN_CELLS = 50
T = TypeVar("T")


def fit(cells: Cells, hierarchy: Hierarchy, **settings: Any) -> tuple[Model, Result]:
    """Train a model and label the cells, with the settings of a `Trainer`."""
    with repeatable(None), closing(Trainer(cells, hierarchy, **settings)) as trainer:
        result = trainer.with_states(walk(trainer.hierarchy, trainer.screen(), trainer.decide))
        return trainer.model(), result


class Trainer:
    """Checks the input, then trains each split that `decide` is called for.

    `labels` holds a subset's name or None for each cell, and takes the place of the gates. `external` marks
    cells that are labelled but shape nothing. `options` are the defaults of every split. A `rerun` takes over
    what still holds of the last run in this process.
    """

    def __init__(
        self,
        cells: Cells,
        hierarchy: Hierarchy,
        *,
        seed: int = 0,
        labels: np.ndarray | None = None,
        external: np.ndarray | None = None,
        registration: str = "landmark",
        options: Mapping[str, Any] | None = None,
        threads: int | None = None,
        progress: Progress = silent,
        rerun: bool = False,
    ) -> None:
        data = Screened(cells, external, threads or usable_cores())
        if rerun:
            memory.recall(data)
        if labels is None:
            hierarchy = fitted_to(data, hierarchy, progress)
        self.hierarchy, self.seed, self.progress = hierarchy, seed, progress
        self.defaults = SplitOptions().updated(options or {})
        channels = Channels(
            data, hierarchy.markers, cells.batches.names, bare_modality(list(cells.modalities))
        )
        self.labels = None if labels is None else _checked_labels(labels, hierarchy)
        _check_size(data)
        if labels is None:
            check_gates(channels, hierarchy)
            if skipped := check_settings(channels, hierarchy):
                warn(
                    f"The data has no batch {listing(skipped)}, so its settings in the hierarchy are skipped."
                )
        notices.about_start(cells, progress)
        self.run = Run.start(channels, hierarchy, data.usable, registration=registration, threads=threads)
        for split in hierarchy.splits:
            allowed_features(self.run, self.defaults.updated(split.options))
        notices.about_input(self.run, progress, uses_gates=labels is None)
        self._splits: dict[str, Future[SplitModel]] = {}
        self._closer = ThreadPoolExecutor(1)
        self.states: dict[str, SplitModel] = {}
        self.records: list[SplitRecord] = []
        self.doublets: SplitModel | None = None
        self._top: SplitGates | None = None

    def close(self) -> None:
        self._closer.shutdown(cancel_futures=True)

    def screen(self) -> np.ndarray:
        """Learns the doublets from a first look at the top split. Gives what `set_aside` gives."""
        root = self.hierarchy.root
        if (options := self._options_of(root)).method == "gate":
            return self.set_aside(np.zeros(len(self.run.data.cells), dtype=bool))
        self.progress(Step("Looking for doublets", 0.1))
        self.doublets, found = self._recalled(partial(self._find_doublets, options), root, options)
        return self.set_aside(found)

    def _options_of(self, split: Subset) -> SplitOptions:
        """Gates on metadata alone leave nothing for a forest to learn, or to fill in."""
        given = self.labels is None and self.run.channels.is_metadata_alone(split)
        return self.defaults.updated(split.options | {"method": "gate"} if given else split.options)

    def _find_doublets(self, options: SplitOptions) -> tuple[SplitModel | None, np.ndarray]:
        root, rows = self.hierarchy.root, np.flatnonzero(self.run.markers.fitted)
        if self.labels is None:
            gates = self._top = SplitGates(self.run.markers, root, rows)
            memberships = gates.memberships(rows)
        else:
            given = _given_subset(self.labels[rows], root)
            gates, memberships = None, given[:, None] == np.arange(len(root.children) + 1)
        learner = learn_doublets(self.run, gates, rows, memberships, options)
        cuts = gates.named_cuts() if gates else {}
        model = SplitModel(options, learner, gates is not None, cuts) if learner else None
        return model, find_doublets(self.run, gates, learner)

    def _recalled(self, work: Callable[[], T], split: Subset, *key: Any) -> T:
        if len(self.run.data.cells) > memory.MOST_CELLS:
            return work()
        given = None if self.labels is None else _given_subset(self.labels, split)
        return self.run.data.recalled(work, *memory.split_key(self.run, split), given, *key)

    def set_aside(self, doublets: np.ndarray) -> np.ndarray:
        """From here on, the doublets shape nothing. For each droplet, why it enters no split, or 0."""
        if (self.run.markers.fitted & doublets).any():
            self.run.markers.fitted, self._top = self.run.markers.fitted & ~doublets, None
        codes = outcome.set_aside(self.run.data, doublets)
        notices.about_droplets(codes, self.progress)
        root = self.hierarchy.root
        self.records.append(
            SplitRecord(
                root, self.defaults, rows={"trust": list(judge_set_aside(self.run.data, root, codes))}
            )
        )
        return codes

    def decide(self, tasks: list[Task]) -> Iterator[Outcome]:
        def trained(task: Task) -> tuple[Outcome, SplitRecord, Future[SplitModel]]:
            split, options = task[0], self._options_of(task[0])
            return self._recalled(
                partial(self._train, split, options, *task[1:]), split, options, self.seed, *task[1:]
            )

        for split, (decided, record, model) in in_pairs(
            self.run.data, self.hierarchy, tasks, trained, self.progress
        ):
            self._splits[split.name], self._top = model, None
            self.records.append(record)
            yield decided

    def _train(
        self, split: Subset, options: SplitOptions, rows: np.ndarray, are_members: np.ndarray
    ) -> tuple[Outcome, SplitRecord, Future[SplitModel]]:
        subsets = len(split.children)
        members: np.ndarray | slice = slice(None) if are_members.all() else are_members  # to copy nothing
        # Every split starts a stream of its own, and each cell keeps its draw whoever else is in the parent.
        draws = np.random.default_rng(self.seed).random(len(self.run.data.cells))[rows[members]]
        record = SplitRecord(split, options)
        if self.labels is None:
            record.gates = self._top or SplitGates(self.run.markers, split, rows[members])
        verdicts, gated, measured = outcome.judged(record.gates, rows)
        if record.gates is not None:
            record.verdicts = Verdict(verdicts.value[members], verdicts.measured[members])
            grown = options.updated({"grow": options.grow and options.method == "forest"})
            record.examples = Examples.from_gates(record.gates, rows[members], record.verdicts, draws, grown)
        elif self.labels is None or options.method == "gate":
            raise GateforestError(
                "A split with `method: gate` can't train from `labels`. It needs its gates."
            )
        else:
            given = _given_subset(self.labels[rows[members]], split)
            record.examples = Examples.from_labels(self.run, rows[members], given, draws, subsets, options)
        if options.method == "gate":
            decided = outcome.by_gates(verdicts)
            record.examples.roles[np.isin(record.examples.roles, [Role.CALIBRATION, Role.EVALUATION])] = (
                Role.UNUSED
            )
        else:
            decided = self._by_forest(record, rows, members, gated) or outcome.untrained(
                gated, subsets, measured
            )
        decided.roles = np.zeros(len(rows), dtype=np.int8)
        decided.roles[members] = record.examples.roles
        close, closed = partial(record.close, self.run, decided.of(members)), Future[SplitModel]()
        # Judging a split bears on no label, so the next one need not wait for it.
        if self.run.threads > 1 and self.run.data.cells.in_memory and len(rows) <= memory.MOST_CELLS:
            return decided, record, self._closer.submit(close)
        closed.set_result(close())
        return decided, record, closed

    def with_states(self, result: Result) -> Result:
        def gates_of(split: Subset, rows: np.ndarray) -> SplitGates:
            gates, options = state_gates(self.run.markers, split, rows), SplitOptions(method="gate")
            self.states[split.name] = SplitModel(options, cuts=gates.named_cuts())
            self.records.append(SplitRecord(split, options, rows={"thresholds": list(threshold_rows(gates))}))
            return gates

        return with_states(self.hierarchy, result, gates_of)

    def model(self) -> Model:
        data, order = self.run.data, [split.name for split in self.hierarchy.splits]
        records = sorted(self.records, key=lambda own: [*order, own.split.name].index(own.split.name))
        model = Model(
            hierarchy=self.hierarchy,
            split_models={name: self._splits[name].result() for name in order if name in self._splits},
            settings={
                "seed": self.seed,
                "registration": getattr(self.run.markers.registration, "method", "none"),
                "bare_modality": self.run.channels.bare,
                "values": {name: modality.values for name, modality in data.cells.modalities.items()},
                "batches": dict(zip(self.run.batch_names, data.fingerprints(), strict=True)),
            },
            versions=current_versions(),
            tables=run_tables(self.run, records),
            states=self.states,
            doublets=self.doublets,
        )
        memory.remember(data)
        self.progress(DONE)
        announce(model.tables["trust"], self.hierarchy, self.progress)
        return model

    def _by_forest(
        self, record: SplitRecord, rows: np.ndarray, members: np.ndarray | slice, gated: np.ndarray
    ) -> Outcome | None:
        examples, options = record.examples, record.options
        # Gates can vouch for a lone subset. Given labels can't say what it is not.
        if (~examples.thin).sum() < (1 if record.gates else min(2, len(examples.thin))):
            return None
        record.learnt = learn(self.run, record.gates, examples, options, self.seed)
        if record.learnt is None:
            return None
        learner, reader = record.learnt.learner, record.learnt.reader
        votes = learner.votes(reader, rows)
        record.learner = calibrated(learner, examples, votes[0][members], options.hold_out)
        return outcome.by_forest(
            record.learner, reader, rows, votes, gated, len(examples.thin), options.min_probability
        )


def _check_size(data: Screened) -> None:
    usable = int(data.usable.sum())
    if usable < MIN_CELLS:
        raise GateforestError(
            f"Training needs at least {MIN_CELLS} cells with counts, and {usable:,} of the "
            f"{len(data.cells):,} cells can be used. Classify them together with another sample."
        )


def _checked_labels(labels: np.ndarray, hierarchy: Hierarchy) -> np.ndarray:
    names = [subset.name for subset in hierarchy.subsets]
    if unknown := [name for name in pd.Series(labels).dropna().unique() if name not in (*names, UNASSIGNED)]:
        raise GateforestError(
            f"The labels {listing(unknown)} are not subsets of the hierarchy."
            f"{suggestion(str(unknown[0]), names)} Add them to it, or leave those cells without a label."
        )
    return np.asarray(labels, dtype=object)


def _given_subset(labels: np.ndarray, split: Subset) -> np.ndarray:
    """For each label, the position of the split's subset that holds it, or -1."""
    holder = {subset.name: k for k, child in enumerate(split.children) for subset in child.walk()}
    return np.array([holder.get(label, -1) for label in labels], dtype=np.intp)
