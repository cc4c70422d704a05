"""Training a whole hierarchy."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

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
from .adaptation import Adapted, fitted_to
from .doublets import find_doublets, learn_doublets
from .examples import Examples, Role, cell_draws
from .features import FeatureReader
from .gating import MarkerValues, SplitGates
from .gating.logic import Verdict
from .gating.reading import Reading
from .gating.sharing import with_those_of
from .gating.thresholds import Cuts
from .learning import Learnt, calibrated, learn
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


class Trained(NamedTuple):
    examples: Examples
    learnt: Learnt | None = None
    votes: tuple[np.ndarray, np.ndarray] | None = None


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
        hierarchy, self.adapted = (
            fitted_to(data, hierarchy, progress) if labels is None else Adapted(hierarchy)
        )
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
        self._top: Reading | None = None
        self.shared: Cuts = {}
        """The thresholds of the markers that the splits so far have named."""

    def close(self) -> None:
        self._closer.shutdown(cancel_futures=True)

    def screen(self) -> np.ndarray:
        """Learns the doublets from the top split. Gives what `set_aside` gives."""
        root = self.hierarchy.root
        if (options := self._options_of(root)).method == "gate":
            return self.set_aside(np.zeros(len(self.run.data.cells), dtype=bool))
        self.progress(Step("Looking for doublets", 0.1))
        rows = np.flatnonzero(self.run.markers.fitted)
        gates = self._gates(root, rows)
        # The reader leaves doublets among the strays, so the top split need not be read again without them.
        self._top = gates.reading() if gates else None
        self.doublets, found = self._recalled(
            partial(self._find_doublets, gates, rows, options), root, options
        )
        return self.set_aside(found)

    def _options_of(self, split: Subset) -> SplitOptions:
        """Gates on metadata alone leave nothing for a forest to learn, or to fill in."""
        given = self.labels is None and self.run.channels.is_metadata_alone(split)
        return self.defaults.updated(split.options | {"method": "gate"} if given else split.options)

    def _gates(self, split: Subset, members: np.ndarray) -> SplitGates | None:
        """With the thresholds that the split finds on its own. None if labels take the place of gates."""

        def read(markers: MarkerValues, split: Subset, rows: np.ndarray) -> Reading:
            return top or memory.reading(markers, split, rows)

        top = self._top if split is self.hierarchy.root else None
        return SplitGates(self.run.markers, split, members, read=read) if self.labels is None else None

    def _find_doublets(
        self, gates: SplitGates | None, rows: np.ndarray, options: SplitOptions
    ) -> tuple[SplitModel | None, np.ndarray]:
        if gates is not None:
            memberships = gates.memberships(rows)
        else:
            assert self.labels is not None
            root = self.hierarchy.root
            memberships = _given_subset(self.labels[rows], root)[:, None] == np.arange(len(root.children) + 1)
        learner = learn_doublets(self.run, gates, rows, memberships, options)
        cuts = gates.named_cuts() if gates else {}
        model = SplitModel(options, learner, gates is not None, cuts) if learner else None
        return model, find_doublets(self.run, gates, learner)

    def _recalled[T](self, work: Callable[[], T], split: Subset, *key: Any) -> T:
        given = None if self.labels is None else _given_subset(self.labels, split)
        return memory.recalled(self.run.markers, split, work, given, *key)

    def set_aside(self, doublets: np.ndarray) -> np.ndarray:
        """From here on, the doublets shape nothing. For each droplet, why it enters no split, or 0."""
        self.run.markers.fitted = self.run.markers.fitted & ~doublets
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
        found = self.run.data.side_by_side(lambda task: self._gates(task[0], task[1][task[2]]), tasks, 2)
        gates_of = {task[0].name: gates for task, gates in zip(tasks, found, strict=True)}
        self.shared = with_those_of(self.shared, filter(None, found))

        def decided(task: Task) -> tuple[Outcome, SplitRecord, Future[SplitModel]]:
            split, options, own = task[0], self._options_of(task[0]), gates_of.pop(task[0].name)
            gates = own.with_thresholds(self.shared) if own else None
            # What the reader says of a split rests on no other split, so neither does its forest.
            source = own if options.grow and options.method == "forest" else gates
            key = split, options, self.seed, *task[1:]
            trained = self._recalled(
                partial(self._train, split, options, source, *task[1:]), *key, _cuts(source)
            )
            return self._recalled(
                partial(self._record, options, gates, trained, task), *key, _cuts(gates), "record"
            )

        for split, (outcome_, record, model) in in_pairs(
            self.run.data, self.hierarchy, tasks, decided, self.progress
        ):
            self._splits[split.name] = model
            self.records.append(record)
            yield outcome_

    def _train(
        self,
        split: Subset,
        options: SplitOptions,
        gates: SplitGates | None,
        rows: np.ndarray,
        are_members: np.ndarray,
    ) -> Trained:
        subsets, members = len(split.children), _as_index(are_members)
        draws = cell_draws(self.run, gates, rows[members], self.seed)
        if gates is not None:
            verdicts_of_members = Verdict(*(own[members] for own in gates.verdicts(rows)))
            grown = options.updated({"grow": options.grow and options.method == "forest"})
            examples = Examples.from_gates(gates, rows[members], verdicts_of_members, draws, grown)
        elif self.labels is None or options.method == "gate":
            raise GateforestError(
                "A split with `method: gate` can't train from `labels`. It needs its gates."
            )
        else:
            given = _given_subset(self.labels[rows[members]], split)
            examples = Examples.from_labels(self.run, rows[members], given, draws, subsets, options)
        if options.method == "gate":
            examples.roles[np.isin(examples.roles, [Role.CALIBRATION, Role.EVALUATION])] = Role.UNUSED
            return Trained(examples)
        # Gates can vouch for a lone subset. Given labels can't say what it is not.
        enough = (~examples.thin).sum() >= (1 if gates else min(2, subsets))
        if not (learnt := learn(self.run, split, gates, examples, options, self.seed) if enough else None):
            return Trained(examples)
        votes = learnt.learner.votes(FeatureReader(self.run, gates, learnt.learner.features), rows)
        return Trained(examples, calibrated(learnt, examples, votes[0][members]), votes)

    def _record(
        self, options: SplitOptions, gates: SplitGates | None, trained: Trained, task: Task
    ) -> tuple[Outcome, SplitRecord, Future[SplitModel]]:
        """Decides for the cells, and judges the split, with the thresholds that the user sees."""
        (split, rows, _), members = task, _as_index(task[2])
        verdicts, gated, measured = outcome.judged(gates, rows)
        record = SplitRecord(split, options, gates=gates, learnt=trained.learnt)
        record.examples = trained.examples
        if gates is not None:
            record.verdicts = Verdict(verdicts.value[members], verdicts.measured[members])
            record.examples = replace(trained.examples, gated=np.where(measured, gated, -1)[members])
        if options.method == "gate":
            decided = outcome.by_gates(verdicts)
        elif trained.learnt is None or trained.votes is None:
            decided = outcome.untrained(gated, len(split.children), measured)
        else:
            reader = FeatureReader(self.run, gates, (learner := trained.learnt.learner).features)
            decided = outcome.by_forest(
                learner, reader, rows, trained.votes, gated, len(split.children), options.min_probability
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
            gates, options = (
                state_gates(self.run.markers, split, rows, self.shared),
                SplitOptions(method="gate"),
            )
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
                "gate_reader": True,
                "from_labels": self.labels is not None,
                "adapted": self.adapted,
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


def _as_index(mask: np.ndarray) -> np.ndarray | slice:
    """A slice where that will do, since it copies nothing."""
    return slice(None) if mask.all() else mask


def _cuts(gates: SplitGates | None) -> list:
    return sorted(map(repr, gates.cuts.items())) if gates else []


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
