"""The tables behind each of the R package's plots. `view` is a name from views.py."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import diagnostics
from ..analysis import panels
from ..classify import Model
from ..classify.registration import Registration
from ..diagnostics import Inspection, plotted
from ..diagnostics.ridges import Overview, Ridges, registration_ridges, threshold_ridges
from ..hierarchy import Hierarchy
from ..io.seurat.container import SeuratData
from ..io.seurat.tables import pack_table, unpack_table
from ..progress import Progress
from ..workflows import inspect
from ..workflows.container import Selection
from ..workflows.inspect import labelled
from .hierarchies import pack_hierarchy, unpack_hierarchy
from .views import OPEN

Packed = Mapping[str, Any]
Features = str | Sequence[str] | None


def hierarchy_of(view: str) -> Packed:
    return pack_hierarchy(OPEN[view].hierarchy)


def colours(hierarchy: Any) -> Packed:
    return _packed(table=diagnostics.colours(unpack_hierarchy(hierarchy)))


def tree(view: str | None = None, hierarchy: Any = None) -> Packed:
    source = unpack_hierarchy(hierarchy) if view is None else OPEN[view]
    return _packed(table=diagnostics.tree(source), labelled=isinstance(source, Inspection))


def gate_counts(view: str, split: str | None = None) -> Packed:
    return _packed(table=diagnostics.gate_counts(OPEN[view], split))


def registration(view: str, features: Features = None) -> Packed:
    return _registered(OPEN[view].run.markers.registration, features)


def registration_alone(
    seurat: Packed, inputs: Packed, progress: Progress, features: Features = None
) -> Packed:
    return _registered(
        inspect.registration_alone(SeuratData(seurat), Selection(**dict(inputs)), progress), features
    )


def thresholds(view: str, split: str | None = None, marker: str | None = None) -> Packed:
    return _ridges(threshold_ridges(OPEN[view], split, marker))


def gates(
    view: str, color: str, split: str | None = None, pair: Any = None, batch: str | None = None
) -> Packed:
    title, drawn, column = plotted.gate_panels(OPEN[view], split, pair, batch, color)
    points, sides, quadrants = [], [], []
    for i, panel in enumerate(drawn, 1):
        own = panel.points.assign(panel=i, density=np.sqrt(plotted.crowding(panel.points)))
        # Shuffled, or the last batch would cover the others.
        own = own.assign(density=own["density"] / own["density"].max()).sample(frac=1, random_state=0)
        points.append(own.assign(colour=own[column]))
        quadrants.append(panel.quadrants.assign(panel=i))
        for axis, side in (("x", panel.x), ("y", panel.y)):
            marks = side.cuts[["negative", "positive", "bright"]].median()
            sides.append({"panel": i, "axis": axis, "marker": side.marker, "scale": side.scale, **marks})
    tables = {"points": pd.concat(points), "quadrants": pd.concat(quadrants), "sides": pd.DataFrame(sides)}
    return _packed(title=title, palette=_palette(OPEN[view].hierarchy), **tables)


def expression(view: str, features: Features = None, split: str | None = None) -> Packed:
    source = OPEN[view]
    return _packed(table=diagnostics.expression(source, features, split), palette=_palette(source.hierarchy))


def confusion(view: str, reference: str | None = None, split: str | None = None) -> Packed:
    source, given = inspect.against(OPEN[view], reference)
    truth = reference or ("Held-out gate" if source.trained_here else "Gate")
    table = plotted.in_drawing_order(diagnostics.confusion(source, given, split), truth)
    return _packed(table=table, truth=truth)


def calibration(view: str, reference: str | None = None, split: str | None = None) -> Packed:
    source, given = inspect.against(OPEN[view], reference)
    table = _titled(diagnostics.calibration(source, given, split), source.hierarchy)
    return _packed(table=table.fillna({"title": f"Against {reference}"}))


def importances(
    top: int, view: str | None = None, model: Packed | None = None, split: str | None = None
) -> Packed:
    trained = Model.from_form(model or {}) if view is None else labelled(OPEN[view]).model
    return _packed(table=_titled(diagnostics.importances(trained, split, top), trained.hierarchy))


def markers(view: str, top: int, split: str | None = None) -> Packed:
    source = labelled(OPEN[view])
    ranked = _titled(diagnostics.rank_markers(source, source.splits(split)[0].name), source.hierarchy)
    best = diagnostics.best_markers(ranked, top)
    return _packed(best=best, ranked=ranked, palette=_palette(source.hierarchy))


def panel_steps(table: Packed) -> Packed:
    found = unpack_table(table)
    return pack_table(panels.panel_steps(found.astype({"size": int}) if "size" in found else found))


def _registered(registered: Registration | None, features: Features) -> Packed:
    return _ridges(registration_ridges(registered, features))


def _ridges(ridges: Ridges | Overview) -> Packed:
    parts = ridges._asdict()
    if isinstance(ridges, Ridges):  # R counts from 1, and takes colours as a table
        parts |= {
            name: parts[name].eval("panel = panel + 1") for name in ("panels", "curves", "areas", "marks")
        }
        parts["fills"] = pd.DataFrame(ridges.fills.items(), columns=["subset", "colour"])
    return _packed(**parts)


def _titled(table: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
    return table.assign(title=table["node"].map(plotted.titles(hierarchy)).astype(object))


def _palette(hierarchy: Hierarchy) -> pd.DataFrame:
    return pd.DataFrame(plotted.palette(hierarchy).items(), columns=["subset", "colour"])


def _packed(**parts: Any) -> Packed:
    return {name: pack_table(p) if isinstance(p, pd.DataFrame) else p for name, p in parts.items()}
