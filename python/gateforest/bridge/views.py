"""Checks and inspections for R. They stay here, and R holds their names."""

import secrets
from collections.abc import Iterable, Mapping
from typing import Any

from .. import diagnostics
from ..classify import Model
from ..diagnostics import View
from ..io.seurat.container import SeuratData
from ..io.seurat.tables import pack_table, unpack_table
from ..progress import Progress, silent
from ..workflows.audit import run_audit
from ..workflows.check import check as check_gates
from ..workflows.container import Selection
from ..workflows.inspect import composition_by, labelled
from ..workflows.inspect import inspect as inspect_run
from .hierarchies import unpack_hierarchy

Packed = Mapping[str, Any]
CHECK_TABLES = ("matches", "separation", "thresholds", "gate_counts", "term_losses", "overlaps", "attention")
OPEN: dict[str, View] = {}


def check(seurat: Packed, hierarchy: Any, inputs: Packed, progress: Progress = silent, **named: Any) -> str:
    gates = unpack_hierarchy(hierarchy)
    return _keep(check_gates(SeuratData(seurat), gates, Selection(**dict(inputs)), progress, **named))


def inspect(seurat: Packed, inputs: Packed, key: str | None = None, model: Packed | None = None) -> str:
    trained = None if model is None else Model.from_form(model)
    return _keep(inspect_run(SeuratData(seurat), Selection(**dict(inputs)), key, trained))


def close(views: Iterable[str]) -> list[str]:
    """Returns the names of those still open."""
    for name in views:
        OPEN.pop(name, None)
    return list(OPEN)


def findings(view: str) -> dict[str, Any]:
    found = OPEN[view]
    tables = {name: pack_table(getattr(found, name)) for name in CHECK_TABLES}
    return {"tables": tables, "ok": not found.errors(), "summary": str(found)}


def summary(view: str) -> str:
    return str(OPEN[view])


def rank_markers(view: str, split: str | None = None, top: int | None = None) -> dict[str, Any]:
    return pack_table(diagnostics.rank_markers(labelled(OPEN[view]), split, top))


def best_markers(ranked: Packed, top: int) -> dict[str, Any]:
    """The positions of the rows, from 1."""
    table = unpack_table(ranked).astype(dict.fromkeys(("node", "subset", "modality", "feature"), str))
    return pack_table(diagnostics.best_markers(table.assign(position=table.index + 1), top)[["position"]])


def composition(view: str, sample: str | None = None, level: int | None = None) -> dict[str, Any]:
    return pack_table(composition_by(labelled(OPEN[view]), sample, level))


def audit(view: str, settings: Packed) -> dict[str, Any]:
    found = run_audit(labelled(OPEN[view]), **dict(settings), cells_argument="max.cells")
    tables = {"findings": pack_table(found.findings), "markers": pack_table(found.markers)}
    return {"tables": tables, "clusters": found.clusters, "text": str(found)}


def write_report(view: str, file: str) -> None:
    from .. import report

    report.write(labelled(OPEN[view]), file)


def _keep(view: View) -> str:
    OPEN[name := secrets.token_hex()] = view
    return name
