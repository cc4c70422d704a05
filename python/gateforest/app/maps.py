"""Cells on a UMAP, and what they can be coloured by, as plain values for JSON."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import diagnostics
from ..analysis.panels.candidates import compared_values
from ..data import PROTEIN, RNA, Cells
from ..data.cells import sampled
from ..data.channels import META, Channels
from ..data.normalised import Normalised, evenly
from ..diagnostics import Inspection
from ..errors import GateforestError
from ..hierarchy import Hierarchy, Marker, parse_marker
from ..neighbours import nearest
from ..progress import Progress, Step
from ..reference import Mapped, Reference, graph
from ..reference.graph.layout import lay_out

MOST_CELLS, NEIGHBOURS = 12_000, 15
Part = dict[str, Any]


class Layout(NamedTuple):
    rows: np.ndarray
    points: np.ndarray


def layout_of(view: Inspection, progress: Progress) -> Layout:
    """Of evenly spaced cells, by every modality that has an embedding, with the batches integrated."""
    rows = evenly(view.members(view.hierarchy.root), MOST_CELLS)
    embeddings: dict[str, np.ndarray] = {}
    cells = sampled(view.cells, rows)
    with graph.repeatable(None) as threads:
        for name, modality in cells.modalities.items():
            progress(Step("Laying out the UMAP", 0.4 * len(embeddings) / len(cells.modalities)))
            with suppress(GateforestError):  # as with one antibody
                embeddings |= graph.embed(
                    Normalised(replace(cells, modalities={name: modality})), threads=threads
                )
        if not embeddings:
            return Layout(rows[:0], np.empty((0, 2)))
        progress(Step("Laying out the UMAP", 0.5))
        points = graph.side_by_side(embeddings).astype(np.float32)
        indices, distances = nearest(points, NEIGHBOURS + 1, threads=threads)
        return Layout(rows, lay_out(graph.fuzzy_graph(indices[:, 1:], distances[:, 1:]), points, 0))


def feature_names(cells: Cells) -> list[str]:
    """As a gate has them, antibodies first."""
    names = sorted(cells.modalities, key=lambda name: name != PROTEIN)
    return [
        str(Marker(f, None if name == PROTEIN else name))
        for name in names
        for f in cells.modalities[name].features
    ]


def labelled_points(view: Inspection, layout: Layout, colour: str, marker: str) -> Part:
    rows, columns = layout.rows, view.result.columns
    if colour == "batch":
        shown = {"codes": view.cells.batches.codes[rows].tolist(), "names": list(view.cells.batches.names)}
    elif colour == "probability":
        shown = _numbers(columns["_prob"].to_numpy()[rows], "Probability of the label", (0, 1))
    elif colour == "marker":
        shown = _marker(view, rows, parse_marker(marker))
    else:
        shown = _subsets(columns[""].iloc[rows], view.hierarchy)
    return {"points": _plain(layout.points), "of": len(view.cells), **shown}


def mapped_points(reference: Reference, mapped: Mapped, colour: str, antibody: str) -> Part:
    rows = evenly(np.flatnonzero(~np.isnan(mapped.score)), MOST_CELLS)
    if colour == "score":
        shown = _numbers(mapped.score[rows], "Mapping score", (0, 1))
    elif colour == "marker":
        if antibody not in reference.antibodies:
            raise GateforestError(f"The reference has no antibody '{antibody}'. Pick one from the list.")
        shown = _numbers(mapped.protein[rows, reference.antibodies.index(antibody)], f"{antibody}, imputed")
    else:
        shown = _subsets(mapped.columns[""].iloc[rows], reference.hierarchy)
    under = _plain(evenly(reference.umap, MOST_CELLS))
    return {"points": _plain(mapped.umap[rows]), "under": under, "of": len(mapped.score), **shown}


def _marker(view: Inspection, rows: np.ndarray, marker: Marker) -> Part:
    run, hierarchy = view.run, view.hierarchy
    channels = Channels(
        Normalised(sampled(view.cells, rows)),
        hierarchy.markers,
        run.channels.setting_names,
        run.channels.bare,
    )
    if not channels[marker].found or channels[marker].modality == META:
        raise GateforestError(channels.missing(marker))
    values = compared_values(
        channels, replace(hierarchy, scale="registered"), run.markers.registration, [marker]
    )
    scale = {PROTEIN: "registered", RNA: "log-normalised"}.get(channels[marker].modality, "as given")
    return _numbers(values[:, 0], f"{marker}, {scale}")


def _subsets(labels: pd.Series, hierarchy: Hierarchy) -> Part:
    labels, colours = labels.cat.remove_unused_categories(), dict(diagnostics.colours(hierarchy).to_numpy())
    names = list(labels.cat.categories)
    return {"codes": labels.cat.codes.tolist(), "names": names, "colours": [colours[name] for name in names]}


def _numbers(values: np.ndarray, title: str, limits: tuple[float, float] | None = None) -> Part:
    known = values[np.isfinite(values)]
    if limits is None:
        low, high = np.quantile(known, [0.01, 0.995]) if len(known) else (0, 1)
        limits = float(low), float(high if high > low else known.max(initial=low + 1))
    return {"values": [v if v == v else None for v in _plain(values)], "limits": limits, "title": title}


def _plain(values: np.ndarray) -> Any:
    return values.astype(float).round(3).tolist()
