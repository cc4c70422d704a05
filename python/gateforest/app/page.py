"""What the editor's page shows, as plain values for JSON."""

from typing import Any

import numpy as np
import pandas as pd

from .. import diagnostics
from ..data import PROTEIN
from ..data.channels import Channel
from ..diagnostics.plotted import titles
from ..diagnostics.values import LOG_COUNTS, curve, grid_for
from .editor import LANDMARKS, THRESHOLDS, Editor

Part = dict[str, Any]


def page(editor: Editor, split: str | None, marker: str | None) -> Part:
    """A `marker` that the split lacks gives way to its first one."""
    hierarchy = editor.check.hierarchy
    split = editor.check.splits(split)[0].name
    editor.show(split)
    channels = editor.channels(split)
    marker = marker if marker in channels else next(iter(channels), None)
    splits = [(name, title, len(hierarchy.split_path(name))) for name, title in titles(hierarchy).items()]
    return {
        "splits": splits,
        "split": split,
        "markers": list(channels),
        "marker": marker,
        "batches": list(editor.check.cells.batches.names),
        "thresholds": marker and _thresholds(editor, split, marker),
        "landmarks": marker and _landmarks(editor, channels[marker]),
        "undo": bool(editor.history),
        **_counts(editor, split),
    }


def _counts(editor: Editor, split: str) -> Part:
    now, start = (diagnostics.gate_counts(check, split) for check in (editor.check, editor.start))
    node, colours = editor.check.splits(split)[0], diagnostics.colours(editor.check.hierarchy)
    gated, colour = editor.check.gated(node), dict(colours.to_numpy())
    assert gated is not None
    passed = (gated.verdicts.value == 1).sum(axis=1)
    gates = [
        {
            "name": child.name,
            "gate": str(child.gate),
            "colour": colour[child.name],
            "cells": now.loc[now["subset"] == child.name, "gated"].tolist(),
            "start": int(start.loc[start["subset"] == child.name, "gated"].sum()),
        }
        for child in node.children
    ]
    outside = {"ungated": int((passed == 0).sum()), "overlap": int((passed > 1).sum())}
    return {"gates": gates, "parent": len(passed), **outside}


def _thresholds(editor: Editor, split: str, marker: str) -> Part:
    curves, cuts = (
        diagnostics.densities(editor.check, split, marker),
        diagnostics.thresholds(editor.check, split),
    )
    cuts, movable = cuts[cuts["marker"] == marker].set_index("batch"), editor.numbers(split, marker)
    rows = []
    for batch in editor.check.cells.batches.names:
        own, cut = curves[curves["batch"] == batch], cuts.loc[batch] if batch in cuts.index else None
        note = "unmeasured" if cut is None else cut["source"] + ("" if len(own) else ", no cells")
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
        if column >= 0 and len(sample := editor.unregistered(batch, column))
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
        rows.append(_row(*curve(samples[batch], edges), marks, note, movable=True))
    return {"scale": LOG_COUNTS if registration.counts else "as given", "rows": rows}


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
