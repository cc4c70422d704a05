"""Applying a trained model to cells."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..data import PROTEIN, Cells
from ..data.channels import Channel, Channels
from ..data.normalised import Normalised
from ..data.screened import Screened
from ..errors import GateforestError, listing, warn
from ..hierarchy import ByBatch, Marker, Subset, parse_marker
from ..progress import DONE, Progress, silent
from ..tables import Row, table
from ..threads import repeatable, usable_cores
from . import notices, outcome
from .doublets import find_doublets
from .features import FeatureReader
from .gating import Cut, MarkerValues, SplitGates
from .gating.reading import Reading, read_split
from .gating.sharing import with_those_of
from .gating.thresholds import HAND_SET, Cuts
from .model import COLUMNS, Model
from .outcome import Outcome
from .registration.landmarks import MIN_CELLS
from .run import Run
from .split_model import SplitModel
from .states import state_gates, with_states
from .trust import JudgedSplit, announce, judge_set_aside
from .walk import Result, Task, in_pairs, walk


def apply(cells: Cells, model: Model, *, threads: int | None = None, progress: Progress = silent) -> Result:
    """New batches get landmarks and thresholds of their own. A training batch gets those it had."""
    with repeatable(threads):
        notices.about_start(cells, progress)
        run = restart(cells, model, threads)
        notices.about_input(run, progress, uses_gates=True)
        root, top = model.hierarchy.root, None
        if model.doublets is not None:
            top = _gates(run, model, model.doublets, root, np.flatnonzero(~run.data.empty))
        doublets = find_doublets(run, top, model.doublets.learner if model.doublets else None)
        run.markers.fitted &= ~doublets
        own_gates: dict[str, SplitGates | None] = {}
        shared: Cuts = {}
        missing: dict[str, None] = {}
        codes = outcome.set_aside(run.data, doublets)
        judged = list(judge_set_aside(run.data, model.hierarchy.root, codes))

        def decide(task: Task) -> tuple[Outcome, list[Row], list[str]]:
            split, rows, members = task
            own, absent = own_gates.pop(split.name), list[str]()
            gates = own.with_thresholds(shared) if own else None
            decided = _decide(run, model.split_models[split.name], split, gates, rows, absent)
            return (
                decided,
                list(JudgedSplit(run.markers, split, gates, rows[members], decided.of(members)).verdicts()),
                absent,
            )

        def gates_of(task: Task) -> SplitGates | None:
            split, rows, members = task
            return split_gates(run, model, split, rows[members], top if split is root else None)

        def decide_all(tasks: list[Task]) -> Iterator[Outcome]:
            found = run.data.side_by_side(gates_of, tasks, 2)
            own_gates.update(zip((task[0].name for task in tasks), found, strict=True))
            shared.update(with_those_of(shared, filter(None, found)))
            for _, (decided, verdicts, absent) in in_pairs(
                run.data, model.hierarchy, tasks, decide, progress
            ):
                judged.extend(verdicts)
                missing.update(dict.fromkeys(absent))
                yield decided

        result = walk(model.hierarchy, codes, decide_all)
        result = with_states(model.hierarchy, result, partial(trained_state_gates, run, model, shared))
    progress(DONE)
    announce(table(COLUMNS["trust"], judged), model.hierarchy, progress)
    if missing:
        warn(f"The data lacks {len(missing):,} of the model's features: {listing(missing)}.")
    return result


def restart(cells: Cells, model: Model, threads: int | None = None) -> Run:
    """A run on these cells, with the model's settings for the batches that it was trained on."""
    data = Screened(cells, threads=threads or usable_cores())
    trained_as = {fingerprint: name for name, fingerprint in model.settings["batches"].items()}
    names = [trained_as.get(fingerprint) for fingerprint in data.fingerprints()]
    if (model.importances["modality"] == PROTEIN).any() and PROTEIN in cells.modalities:
        _check_protein(data, model, names)
    chosen = {
        marker: _if_present(choice, data, marker, model) for marker, choice in model.hierarchy.markers.items()
    }
    channels = Channels(data, chosen, names, model.settings["bare_modality"])
    method, protein = model.settings["registration"], cells.modalities.get(PROTEIN)
    same_scale = protein is not None and protein.values == model.settings["values"].get(PROTEIN)
    return Run.start(
        channels,
        model.hierarchy,
        data.usable,
        registration=method,
        threads=threads,
        landmarks=model.landmarks if same_scale else None,
    )


def split_gates(
    run: Run, model: Model, split: Subset, members: np.ndarray, same: SplitGates | None = None
) -> SplitGates | None:
    """The split's gates on this run's cells, or None if it was trained from given labels.

    `same` are its gates on these cells and the doublets, if they were read already.
    """
    return _gates(run, model, model.split_models[split.name], split, members, same)


def trained_state_gates(
    run: Run, model: Model, shared: Cuts, split: Subset, members: np.ndarray
) -> SplitGates:
    """A marker that is no antibody and that no split names keeps the model's threshold in every batch."""
    trained = model.states[split.name]
    stored = {
        (channel, batch): cut
        for channel, cut in _stored_cuts(run, model, trained)
        for batch in range(len(channel.columns))
        if channel.modality != PROTEIN and cut.source != HAND_SET
    }
    return state_gates(run.markers, split, members, stored | shared, known_cuts(run, trained))


def _gates(
    run: Run,
    model: Model,
    trained: SplitModel,
    split: Subset,
    members: np.ndarray,
    same: SplitGates | None = None,
) -> SplitGates | None:
    def read(markers: MarkerValues, split: Subset, rows: np.ndarray) -> Reading:
        return same.reading() if same else read_split(markers, split, rows, _stored_cuts(run, model, trained))

    return (
        SplitGates(run.markers, split, members, known_cuts(run, trained), read)
        if trained.uses_gates
        else None
    )


def _stored_cuts(run: Run, model: Model, trained: SplitModel) -> list[tuple[Channel, Cut]]:
    """Those of all training batches, for the modalities whose values are still of the same kind."""
    kinds = {(name, modality.values) for name, modality in run.data.cells.modalities.items()}
    cuts = ((run.channels[parse_marker(marker)], cut) for (marker, _), cut in trained.cuts.items())
    return [(c, cut) for c, cut in cuts if (c.modality, model.settings["values"].get(c.modality)) in kinds]


def _decide(
    run: Run,
    trained: SplitModel,
    split: Subset,
    gates: SplitGates | None,
    rows: np.ndarray,
    missing: list[str],
) -> Outcome:
    subsets = len(split.children)
    verdicts, gated, measured = outcome.judged(gates, rows)
    if gates is not None and trained.options.method == "gate":
        missing += [str(term.marker) for term in gates.terms if not gates.channel(term).found]
        return outcome.by_gates(verdicts)
    if (learner := trained.learner) is None:
        return outcome.untrained(gated, subsets, measured)
    reader = FeatureReader(run, gates, learner.features)
    missing += [
        f.name for f, channel in zip(learner.features, reader.channels, strict=True) if not channel.found
    ]
    votes = learner.votes(reader, rows)
    return outcome.by_forest(learner, reader, rows, votes, gated, subsets, trained.options.min_probability)


def known_cuts(run: Run, trained: SplitModel) -> Cuts:
    """Those of the run's batches that the split was trained on."""
    batch_of = {name: batch for batch, name in enumerate(run.channels.setting_names)}
    cuts = {
        (run.channels[parse_marker(m)], batch_of[name]): cut
        for (m, name), cut in trained.cuts.items()
        if name in batch_of
    }
    return {(channel, batch): cut for (channel, batch), cut in cuts.items() if channel.columns[batch] >= 0}


def _if_present(choice: ByBatch[str], data: Normalised, marker: Marker, model: Model) -> ByBatch[str]:
    """A feature picked among the training data's clones binds new data only if it has that feature too."""
    channels = Channels(data, {}, data.cells.batches.names, model.settings["bare_modality"])
    present = choice.default and channels.of_feature(channels.modality(marker), choice.default, 0).found
    return choice if present else ByBatch(None, choice.batches)


def _check_protein(data: Normalised, model: Model, names: list[str | None]) -> None:
    if None in names and (usable := int(data.present(PROTEIN).sum())) < MIN_CELLS:
        raise GateforestError(
            f"Registering new antibody counts needs at least {MIN_CELLS} cells, and there are {usable}. "
            "Predict them together with the rest of their sample."
        )
    before, now = model.settings["values"].get(PROTEIN), data.cells.modalities[PROTEIN].values
    if model.settings["registration"] == "none" and before != now:
        raise GateforestError(
            f"The model saw unregistered antibody values as {before}, and these are {now}. Give it {before}."
        )
