"""The results that R takes in another shape than Python does."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from .. import diagnostics
from ..classify import Model
from ..data import PROTEIN
from ..diagnostics import Check, View
from ..diagnostics.outline import outline
from ..diagnostics.plotted import Plot
from ..errors import GateforestError, listing, suggestion
from ..hierarchy import Hierarchy
from ..io.seurat.container import SeuratData
from ..io.seurat.tables import unpack_table
from ..progress import Progress
from ..workflows import condition_plots, conditions, plots, register
from ..workflows.audit import run_audit, run_suggest
from ..workflows.inspect import labelled
from .values import OPEN, Packed, for_r

CHECK_TABLES = (
    "matches",
    "separation",
    "thresholds",
    "gate_counts",
    "term_losses",
    "overlaps",
    "attention",
    "trust",
)
COMPARISON_TABLES = ("features", "abundance", "pseudobulk", "pseudobulk_samples")
PLOTS: dict[str, Callable[..., Plot]] = {
    "hierarchy": outline,
    "gate_counts": plots.gate_counts,
    "registration": plots.registration,
    "thresholds": plots.thresholds,
    "gates": plots.gates,
    "expression": plots.expression,
    "confusion": plots.confusion,
    "calibration": plots.calibration,
    "importances": plots.importances,
    "markers": plots.markers,
    "composition": plots.composition,
    "states": plots.states,
}


def changes_of(workflow: Callable[..., Any]) -> Callable[..., Packed]:
    """A run goes back as the changes for write_run()."""

    def run(data: SeuratData, **arguments: Any) -> Packed:
        workflow(data, **arguments)
        return data.changes

    return run


def model_table(model: Model, table: str) -> pd.DataFrame:
    if table not in Model.TABLES:
        raise GateforestError(
            f"A model has no table '{table}'.{suggestion(table, Model.TABLES)} "
            f"It has {listing(Model.TABLES, 30)}."
        )
    return getattr(model, table)


def register_adt(data: SeuratData, hierarchy: Hierarchy | None = None, **arguments: Any) -> Packed:
    registration = register.register(data, hierarchy=hierarchy, **arguments)
    return {
        "assay": data.chosen[PROTEIN],
        "features": registration.features,
        "values": registration.dense(np.arange(len(data.names))).T.astype(float),
        "tables": {"landmarks": registration.landmarks, "review": registration.review},
    }


def compare_conditions(**arguments: Any) -> Packed:
    found = conditions.compare_conditions(**arguments)
    subsets = found.subsets.astype({"differential": float})
    tables = {"subsets": subsets} | {name: getattr(found, name) for name in COMPARISON_TABLES}
    return {
        "tables": tables,
        "conditions": list(found.conditions),
        "paired": found.paired,
        "adjusted_for": list(found.adjusted_for),
        "text": str(found),
    }


def close_views(views: Iterable[str]) -> list[str]:
    """Returns the names of those still open."""
    for name in views:
        OPEN.pop(name, None)
    return list(OPEN)


def findings(view: Check) -> Packed:
    return {
        "tables": {name: getattr(view, name) for name in CHECK_TABLES},
        "ok": view.ok,
        "summary": str(view),
    }


def best_markers(ranked: Packed, top: int) -> pd.DataFrame:
    """The positions of the rows, from 1."""
    table = unpack_table(ranked).astype(dict.fromkeys(("node", "subset", "modality", "feature"), str))
    return diagnostics.best_markers(table.assign(position=table.index + 1), top)[["position"]]


def audit(view: View, **settings: Any) -> Packed:
    found = run_audit(labelled(view), **settings, cells_argument="max.cells")
    tables = {"findings": found.findings, "markers": found.markers}
    return {"tables": tables, "clusters": found.clusters, "text": str(found)}


def suggest(view: View, progress: Progress, threads: Any = None) -> Packed:
    found = run_suggest(labelled(view), threads, progress)
    return {"edits": found.edits, "hierarchies": list(map(for_r, found.hierarchies)), "text": str(found)}


def plot(name: str, view: Any = None, model: Any = None, hierarchy: Any = None, **arguments: Any) -> Plot:
    return PLOTS[name](view or model or hierarchy, **arguments)


def comparison_plot(name: str, table: Packed, summary: Packed, conditions: list[str], **given: Any) -> Plot:
    draw: Any = condition_plots.volcano if name == "volcano" else condition_plots.abundance
    return draw(unpack_table(table), unpack_table(summary), conditions, **given)


def panel_steps(table: Packed) -> Plot:
    found = unpack_table(table)
    return plots.panels(found.astype({"size": int}) if "size" in found else found)


def write_report(view: View, file: str, progress: Progress) -> None:
    from .. import report

    report.write(labelled(view), file, progress)
