"""The R functions that read a whole Seurat object."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..classify import Model
from ..data import PROTEIN
from ..io.seurat.container import SeuratData
from ..io.seurat.tables import pack_table
from ..progress import Progress
from ..workflows import check, classify, conditions, panels, predict, register
from ..workflows.container import Selection
from .hierarchies import pack_hierarchy, unpack_hierarchy

Packed = Mapping[str, Any]


def classify_cells(
    seurat: Packed, hierarchy: Any, inputs: Packed, settings: Packed, progress: Progress, **named: Any
) -> Packed:
    gates, data = unpack_hierarchy(hierarchy), SeuratData(seurat)
    classify.classify(data, gates, Selection(**dict(inputs)), progress, **named, **dict(settings))
    return data.changes


def predict_cells(seurat: Packed, model: Packed, inputs: Packed, progress: Progress, **named: Any) -> Packed:
    trained, data = Model.from_form(model), SeuratData(seurat)
    predict.predict(data, trained, Selection(**dict(inputs)), progress, **named)
    return data.changes


def adapt_hierarchy(seurat: Packed, hierarchy: Any, inputs: Packed, progress: Progress) -> Packed:
    gates = unpack_hierarchy(hierarchy)
    return pack_hierarchy(check.adapt(SeuratData(seurat), gates, Selection(**dict(inputs)), progress))


def register_adt(
    seurat: Packed, inputs: Packed, settings: Packed, progress: Progress, hierarchy: Any = None
) -> Packed:
    gates, data = None if hierarchy is None else unpack_hierarchy(hierarchy), SeuratData(seurat)
    registration = register.register(data, Selection(**dict(inputs)), progress, gates, **dict(settings))
    return {
        "assay": data.chosen[PROTEIN],
        "features": registration.features,
        "values": registration.dense(np.arange(len(data.names))).T.astype(float),
        "tables": {
            "landmarks": pack_table(registration.landmarks),
            "review": pack_table(registration.review),
        },
    }


def find_panels(seurat: Packed, inputs: Packed, settings: Packed, progress: Progress, **named: Any) -> Packed:
    data, changed = SeuratData(seurat), Selection(**dict(inputs))
    return pack_table(panels.find_panels(data, changed, progress, **named, **dict(settings)))


def compare_conditions(
    seurat: Packed, inputs: Packed, settings: Packed, progress: Progress, **named: Any
) -> Packed:
    data, changed = SeuratData(seurat), Selection(**dict(inputs))
    found = conditions.compare_conditions(data, changed, progress, **named, **dict(settings))
    subsets = found.subsets.astype({"differential": float})
    tables = {"subsets": subsets, "features": found.features, "abundance": found.abundance}
    return {
        "tables": {name: pack_table(table) for name, table in tables.items()},
        "conditions": list(found.conditions),
        "paired": found.paired,
        "text": str(found),
    }
