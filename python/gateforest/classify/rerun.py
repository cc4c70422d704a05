"""Training one branch again, with every label above and beside it left as it was."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data import Cells
from ..errors import GateforestError, listing
from ..hierarchy import Hierarchy, Subset
from ..threads import repeatable
from .examples import Role
from .gating.thresholds import HAND_SET
from .model import Model
from .outcome import DOUBLET, STATUSES, Outcome
from .prediction import known_cuts
from .split_model import SplitModel
from .training import Trainer
from .walk import Result, Task, walk


def refit(
    cells: Cells, model: Model, previous: Result, hierarchy: Hierarchy, branch: str, **settings: Any
) -> tuple[Model, Result]:
    """Like `fit`, for the splits from the subset `branch` down. `previous` is its earlier result."""
    with repeatable(None), closing(Trainer(cells, hierarchy, **settings)) as trainer:
        hierarchy = trainer.hierarchy
        again = {subset.name for subset in (hierarchy.root, *hierarchy.path(branch))[-1].walk()}
        kept = [split for split in hierarchy.splits if split.name not in again]
        _check_same_outside(model, hierarchy, kept, again)

        def decide(tasks: list[Task]) -> Iterator[Outcome]:
            anew = trainer.decide([task for task in tasks if task[0].name in again])
            for split, rows, _ in tasks:
                yield (
                    next(anew) if split.name in again else replay(previous, model.hierarchy, split.name, rows)
                )

        if kept:
            for split in kept:  # their thresholds stand, and the branch takes them over
                stored = known_cuts(trainer.run, model.split_models[split.name]).items()
                trainer.shared = {key: cut for key, cut in stored if cut.source != HAND_SET} | trainer.shared
            set_aside = trainer.set_aside((previous.columns["_status"] == STATUSES[-DOUBLET]).to_numpy())
        else:
            set_aside = trainer.screen()
        result = trainer.with_states(walk(hierarchy, set_aside, decide))
        return _merged(model, trainer.model(), [split.name for split in kept]), result


def _check_same_outside(model: Model, hierarchy: Hierarchy, kept: list[Subset], again: set[str]) -> None:
    def outline(split: Subset) -> Any:
        return split.options, split.thresholds, [(child.name, child.gate) for child in split.children]

    before = {split.name: outline(split) for split in model.hierarchy.splits}
    if changed := [split.name for split in kept if before.get(split.name) != outline(split)]:
        raise GateforestError(
            f"The hierarchy also differs from the earlier run's outside that branch, in the split of "
            f"{listing(changed)}. Rerun from there, or the whole hierarchy."
        )
    shared = ("scale", "markers", "thresholds", "landmarks")
    if kept and (
        changed := [name for name in shared if getattr(hierarchy, name) != getattr(model.hierarchy, name)]
    ):
        raise GateforestError(
            f"The hierarchy's {listing(changed)} changed, which bears on every split. Rerun the whole "
            "hierarchy, or put thresholds for this branch under its subset."
        )


def replay(previous: Result, hierarchy: Hierarchy, name: str, rows: np.ndarray) -> Outcome:
    """What the split `name` decided, read back from the result."""
    split, columns = (hierarchy.root, *hierarchy.path(name))[-1], previous.columns.iloc[rows]
    holder = {subset.name: k for k, child in enumerate(split.children) for subset in child.walk()}

    def below(column: str) -> np.ndarray:
        return np.array([holder.get(label, -1) for label in columns[column]], dtype=np.intp)

    stopped = -pd.Index(STATUSES).get_indexer(columns["_status"].astype(object))
    probabilities = previous.probabilities[[child.name for child in split.children]].to_numpy(dtype=float)[
        rows
    ]
    if split is not hierarchy.root:
        probabilities /= np.maximum(previous.probabilities[name].to_numpy(dtype=float)[rows, None], 1e-300)
    roles = pd.Index([role.name.lower() for role in Role]).get_indexer(previous.roles[name].astype(object))
    return Outcome(np.where(below("") >= 0, below(""), stopped), probabilities, below("_gated"), roles[rows])


def _merged(old: Model, new: Model, kept: list[str]) -> Model:
    if kept and old.settings["registration"] != new.settings["registration"]:
        raise GateforestError(
            f"The earlier run's registration was '{old.settings['registration']}'. Use the same."
        )
    order = {split.name: i for i, split in enumerate(new.hierarchy.splits)}
    tables = dict(new.tables)
    for name, table in old.tables.items():
        if "node" in table:
            anew = new.tables[name]
            both = pd.concat([table[table["node"].isin(kept)], anew[~anew["node"].isin(kept)]])
            tables[name] = both.sort_values(
                "node", key=lambda node: node.map(order), kind="stable", ignore_index=True
            )
    # The kept splits' cuts belong to batches that are no longer all the same.
    same = {
        name
        for name, digest in new.settings["batches"].items()
        if old.settings["batches"].get(name) == digest
    }

    def valid(split: SplitModel) -> SplitModel:
        return replace(split, cuts={key: cut for key, cut in split.cuts.items() if key[1] in same})

    splits = {name: valid(split) for name, split in old.split_models.items() if name in kept}
    doublets = old.doublets and valid(old.doublets) if kept else new.doublets
    return replace(new, split_models=splits | new.split_models, tables=tables, doublets=doublets)
