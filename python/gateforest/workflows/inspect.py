"""Read labelled data once, for the tables, the plots and the report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.groups import Groups
from ..classify import Model, apply
from ..data import Batches, Cells
from ..diagnostics import Inspection, View, composition, state_shares
from ..diagnostics.lineage import GREY, colours
from ..diagnostics.shares import ALL, PARENT, Tally, counted, state_columns
from ..errors import GateforestError
from ..progress import Progress
from ..tables import table
from .arguments import label_column, levels, metadata_column, model_modalities
from .container import Container, Selection
from .records import find_record, stored_model


def inspect(
    data: Container, selection: Selection, key: str | None = None, model: Model | None = None
) -> Inspection:
    """The data is read as its run read it, but for what `selection` sets.

    A `model` that has no run in the data is applied to it, and the data stays as it is.
    """
    if model is not None:
        form = model.to_form()
        keys = [name for name, run in data.runs.items() if key in (None, name) and _same(run["model"], form)]
        if not keys:
            cells = data.read(selection, model_modalities(model))
            return Inspection(cells, model, apply(cells, model))
        key = keys[0]
    key, run = find_record(data.runs, key)
    model, result = data.run(key)
    cells = data.read_as(run, selection, model_modalities(model))
    if selection.batch is None and result.has_training_cells:
        cells = replace(cells, batches=_batches_named(cells, list(model.settings["batches"])))
    return Inspection(cells, model, result)


def _batches_named(cells: Cells, known: list[str]) -> Batches:
    """The run's own batches, also where another column has since become the default."""
    if set(cells.batches.names) <= set(known):
        return cells.batches
    if len(known) == 1:
        return Batches(np.zeros(len(cells), dtype=np.intp), tuple(known))
    columns = ((str(name), own) for name, own in cells.metadata.items() if own.notna().all())
    others = (Batches.from_values(own, name) for name, own in columns if own.nunique() <= len(known))
    return next((batches for batches in others if set(batches.names) <= set(known)), cells.batches)


def labelled(view: View) -> Inspection:
    if not isinstance(view, Inspection):
        raise GateforestError("This needs labels, and a check has none. Classify the data, and give that.")
    return view


def composition_by(
    view: View, sample: str | None = None, level: int | None = None, condition: str | None = None
) -> pd.DataFrame:
    """Each sample's labels, for bars that add up to all its cells. `sample` and `condition` name columns."""
    samples, conditions = _samples(view, sample, condition)
    return _with_conditions(composition(labelled(view).labels_at(level), samples, view.hierarchy), conditions)


def shares_by(
    view: View,
    sample: str | None = None,
    level: int | None = None,
    condition: str | None = None,
    of: str = PARENT,
) -> pd.DataFrame:
    """The numbers that a comparison of conditions tests. Arguments are as in `composition_by`."""
    run, samples, conditions = labelled(view), *_samples(view, sample, condition)
    results, colour = run.result.columns, dict(colours(view.hierarchy).to_numpy())
    tally = Tally(run.labels_at(level), counted(samples.codes, results), len(samples), view.hierarchy)
    shares = [share for share in tally.subsets(of) if share.cells.any() and share.total.any()]
    shares += [share for share in [tally.unassigned()] if share.cells.any() and of in (PARENT, ALL)]
    shares += tally.states(state_columns(results))
    values = [share.shares for share in shares]
    rows = (
        (
            name,
            share.subset,
            share.of,
            share.cells[i],
            share.total[i],
            by_sample[i],
            colour.get(share.subset, GREY),
        )
        for i, name in enumerate(samples.names)
        for share, by_sample in zip(shares, values, strict=True)
    )
    return _with_conditions(table("sample subset of cells:i total:i share:f colour", rows), conditions)


def _samples(view: View, sample: str | None, condition: str | None) -> tuple[Batches, np.ndarray | None]:
    """With each one's condition, if a column is named. A sample that has several is counted in each."""
    samples = view.cells.batches if sample is None else _grouping(view, sample, "sample")
    if condition is None:
        return samples, None
    conditions = _grouping(view, condition, "condition")
    pairs, codes = np.unique([conditions.codes, samples.codes], axis=1, return_inverse=True)
    return Batches(codes.ravel(), tuple(samples.names[i] for i in pairs[1])), np.array(conditions.names)[
        pairs[0]
    ]


def _with_conditions(found: pd.DataFrame, conditions: np.ndarray | None) -> pd.DataFrame:
    if conditions is not None:
        found.insert(0, "condition", np.repeat(conditions, len(found) // len(conditions)))
    return found


def states_by(view: View, sample: str | None = None) -> pd.DataFrame:
    return state_shares(labelled(view), None if sample is None else _grouping(view, sample, "sample"))


def _grouping(view: View, column: str, argument: str) -> Batches:
    return Batches.from_values(metadata_column(view.cells.metadata, column, argument), column)


def _same(stored: Mapping[str, Any], form: Mapping[str, Any]) -> bool:
    return set(stored) == set(form) and all(
        stored[name] == value
        if isinstance(value, str)
        else np.array_equal(np.atleast_1d(stored[name]), np.atleast_1d(value), equal_nan=True)
        for name, value in form.items()
    )


def read_labelled(
    data: Container, column: str, selection: Selection, progress: Progress
) -> tuple[Cells, Groups, Model | None]:
    """The cells with any column of labels. If a run wrote it, that run's hierarchy and inputs apply."""
    labels, run = label_column(data.metadata, column, data.labels_argument), data.run_behind(column)
    model = stored_model(run) if run else None
    groups = Groups.of(labels, levels(data.metadata[column], labels), model.hierarchy if model else None)
    if not groups.subsets:
        raise GateforestError(f"No cell has a subset in the column '{column}'.")
    return data.read_as(run, selection, (), progress), groups, model
