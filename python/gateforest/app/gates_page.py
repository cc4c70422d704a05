"""What the gates page shows, as plain values for JSON."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import diagnostics
from ..classify.antibodies import VERDICTS, WORKS
from ..classify.gating.reduction import Reducer
from ..classify.registration import Registration
from ..data import PROTEIN
from ..data.channels import Channel
from ..data.normalised import evenly
from ..diagnostics.registered import before_registration
from ..diagnostics.values import LOG_COUNTS, MOST_CELLS, curve, grid_for
from ..diagnostics.view import Gated, title_of
from ..errors import listing
from ..hierarchy import Marker, Subset, marker_terms
from .editor import LANDMARKS, THRESHOLDS, Editor

Part = dict[str, Any]
WORTH_A_NOTE = ("weak", "unmeasured", *(verdict for verdict in VERDICTS if verdict != WORKS))


def gates_page(editor: Editor) -> Part:
    editor.show(editor.split, editor.marker)
    check, split, marker = editor.check, str(editor.split), editor.marker
    hierarchy, channels = check.hierarchy, editor.channels(split)
    gated = check.gated(check.splits(split)[0])
    return {
        "splits": [
            (s.name, title_of(hierarchy, s.name), len(hierarchy.path(s.name))) for s in hierarchy.splits
        ],
        "split": split,
        "markers": _markers(editor, gated, channels) if gated else [],
        "marker": marker,
        "batches": list(check.cells.batches.names),
        "thresholds": marker and _thresholds(editor, split, marker),
        "landmarks": marker and _landmarks(editor, channels[marker]),
        "undo": bool(editor.past),
        "redo": bool(editor.future),
        "text": hierarchy.to_text(),
        **_counts(editor, check.splits(split)[0], gated),
    }


def _markers(editor: Editor, gated: Gated, channels: dict[str, Channel]) -> list[Part]:
    """With a note on those that no gate falls back on here, and on those that look wrong."""
    gates, values = gated.gates, gated.gates.markers
    sample = evenly(np.flatnonzero(values.fitted), MOST_CELLS)

    def measured(marker: Marker) -> float:
        own = values.values.get(values.channels[marker])
        return 1.0 if own is None else float(np.mean(~np.isnan(own[sample])))

    reduce = Reducer(lambda m: measured(m) > 0, everywhere=lambda m: measured(m) == 1)
    used = {gates.channel(term) for gate in gates.gates for term in marker_terms(reduce(gate) or gate)}
    quality = diagnostics.separation(editor.check, gates.split.name)
    found = []
    for name, channel in channels.items():
        own = quality[(quality["marker"] == name) & quality["quality"].isin(WORTH_A_NOTE)]
        notes = [f"{kind} in {listing(part['batch'], 3)}" for kind, part in own.groupby("quality")]
        notes += ["failed to stain, and is estimated"] * any(key[0] == channel for key in values.estimated)
        kind = "unused" if channel not in used else "suspect" if notes else ""
        note = "a fall-back that no cell here needs" if kind == "unused" else "; ".join(notes)
        found.append({"name": name, "kind": kind, "note": note})
    return found


def _counts(editor: Editor, split: Subset, gated: Gated | None) -> Part:
    now = diagnostics.gate_counts(editor.check, split.name)
    start = diagnostics.gate_counts(editor.start, split.name)
    colour = dict(diagnostics.colours(editor.check.hierarchy).to_numpy())
    passed = (gated.verdicts.value == 1).sum(axis=1) if gated else np.empty(0)
    gates = [
        {
            "name": child.name,
            "gate": str(child.gate or ""),
            "problem": editor.check.problem_of(child),
            "colour": colour[child.name],
            "cells": now.loc[now["subset"] == child.name, "gated"].tolist(),
            "start": int(start.loc[start["subset"] == child.name, "gated"].sum()),
        }
        for child in split.children
    ]
    outside = {"ungated": int((passed == 0).sum()), "overlap": int((passed > 1).sum())}
    return {"gates": gates, "parent": len(passed), **outside}


def _thresholds(editor: Editor, split: str, marker: str) -> Part:
    curves = diagnostics.densities(editor.check, split, marker)
    cuts = diagnostics.thresholds(editor.check, split)
    cuts, movable = cuts[cuts["marker"] == marker].set_index("batch"), editor.numbers(split, marker)
    rows = []
    for batch in editor.check.cells.batches.names:
        own, cut = curves[curves["batch"] == batch], cuts.loc[batch] if batch in cuts.index else None
        note = "unmeasured" if cut is None else cut["source"] + ("" if len(own) else ", no cells")
        if len(own) and (undetected := own["undetected"].iloc[0]) > 0:
            note += f", undetected in {undetected:.0%}"
        marks = {} if cut is None else {name: cut[name] for name in THRESHOLDS if np.isfinite(cut[name])}
        rows.append(_row(own["x"], own["density"], marks, note, movable=batch in movable))
    return {"scale": cuts["scale"].iloc[0] if len(cuts) else "", "rows": rows}


def _landmarks(editor: Editor, channel: Channel) -> Part | None:
    registration = editor.check.run.markers.registration
    if registration is None or channel.modality != PROTEIN:
        return None
    samples = {
        batch: sample
        for batch, column in enumerate(channel.columns)
        if column >= 0 and len(sample := _unregistered(registration, batch, column))
    }
    edges, rows = grid_for(list(samples.values()), np.empty(0)), []
    for batch, column in enumerate(channel.columns):
        if batch not in samples:
            rows.append(_row(np.empty(0), np.empty(0), {}, "unmeasured", movable=False))
            continue
        marks = {name: getattr(registration, name)[batch, column] for name in LANDMARKS}
        unseen = [name for name in LANDMARKS if np.isnan(getattr(registration.peaks, name)[batch, column])]
        notes = ["hand-set" if registration.by_hand[batch, column] else "automatic"]
        note = ", ".join([*notes, *(f"{name} inferred" for name in unseen)])
        rows.append(_row(*curve(samples[batch], edges), marks, note, movable=not editor.per_cell))
    return {"scale": LOG_COUNTS if registration.counts else "as given", "rows": rows}


def _unregistered(registration: Registration, batch: int, column: int) -> np.ndarray:
    read = partial(before_registration, registration, batch, np.array([column]))
    return registration.data.recalled(read, "unregistered", batch, column)[0]


def _row(
    x: np.ndarray | pd.Series, density: np.ndarray | pd.Series, marks: Part, note: str, *, movable: bool
) -> Part:
    points = np.column_stack([x, density]).round(4).tolist()
    return {
        "points": points,
        "marks": {k: float(v) for k, v in marks.items()},
        "note": note,
        "movable": movable,
    }
