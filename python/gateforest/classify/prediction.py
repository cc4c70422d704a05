"""Applying a trained model to cells."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..data import PROTEIN, Cells
from ..data.channels import Channels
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
from .gating import SplitGates
from .gating.thresholds import HAND_SET, Cuts
from .model import COLUMNS, Model
from .outcome import Outcome
from .registration.landmarks import MIN_CELLS
from .run import Run
from .split_model import SplitModel
from .states import state_gates, with_states
from .trust import announce, judge_set_aside, judge_split
from .walk import Result, Task, in_pairs, walk


def apply(cells: Cells, model: Model, *, threads: int | None = None, progress: Progress = silent) -> Result:
    """New batches get landmarks and thresholds of their own. A training batch gets those it had."""
    with repeatable(threads):
        notices.about_start(cells, progress)
        run = restart(cells, model, threads)
        notices.about_input(run, progress, uses_gates=True)
        doublets = _doublets(run, model)
        run.markers.fitted &= ~doublets
        missing: dict[str, None] = {}
        codes = outcome.set_aside(run.data, doublets)
        judged = list(judge_set_aside(run.data, model.hierarchy.root, codes))

        def decide(task: Task) -> tuple[Outcome, list[Row], list[str]]:
            split, rows, members = task
            gates, absent = split_gates(run, model, split, rows[members]), list[str]()
            decided = _decide(run, model.split_models[split.name], split, gates, rows, absent)
            return (
                decided,
                list(judge_split(run.data, split, gates, rows[members], decided.of(members))),
                absent,
            )

        def decide_all(tasks: list[Task]) -> Iterator[Outcome]:
            for _, (decided, verdicts, absent) in in_pairs(
                run.data, model.hierarchy, tasks, decide, progress
            ):
                judged.extend(verdicts)
                missing.update(dict.fromkeys(absent))
                yield decided

        result = walk(model.hierarchy, codes, decide_all)
        result = with_states(model.hierarchy, result, partial(trained_state_gates, run, model))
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
    method = model.settings["registration"]
    return Run.start(
        channels,
        model.hierarchy,
        data.usable,
        registration=method,
        threads=threads,
        landmarks=model.landmarks,
    )


def split_gates(run: Run, model: Model, split: Subset, members: np.ndarray) -> SplitGates | None:
    """The split's gates on this run's cells, or None if it was trained from given labels."""
    return _gates(run, model.split_models[split.name], split, members)


def trained_state_gates(run: Run, model: Model, split: Subset, members: np.ndarray) -> SplitGates:
    trained = model.states[split.name]
    shared = {
        (run.channels[parse_marker(m)], 0): c for (m, _), c in trained.cuts.items() if c.source != HAND_SET
    }
    return state_gates(run.markers, split, members, _known_cuts(run, trained), shared)


def _doublets(run: Run, model: Model) -> np.ndarray:
    if (trained := model.doublets) is None:
        return find_doublets(run, None, None)
    gates = _gates(run, trained, model.hierarchy.root, np.flatnonzero(~run.data.empty))
    return find_doublets(run, gates, trained.learner)


def _gates(run: Run, trained: SplitModel, split: Subset, members: np.ndarray) -> SplitGates | None:
    return SplitGates(run.markers, split, members, _known_cuts(run, trained)) if trained.uses_gates else None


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


def _known_cuts(run: Run, trained: SplitModel) -> Cuts:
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
