"""References for R, which holds one as its form."""

from collections.abc import Mapping
from typing import Any

from ..data import RNA
from ..io.seurat.container import SeuratData
from ..io.seurat.tables import pack_table
from ..progress import Progress
from ..reference import Reference
from ..workflows.arguments import checked_embedding
from ..workflows.container import Selection
from ..workflows.records import DEFAULT_KEY, recorded
from ..workflows.reference import Names, build_reference, map_query
from ..workflows.writer import owned_columns, require_free
from .hierarchies import unpack_hierarchy

Packed = Mapping[str, Any]


def build(
    seurat: Packed,
    inputs: Packed,
    settings: Packed,
    progress: Progress,
    labels: str = DEFAULT_KEY,
    hierarchy: Any = None,
    umap: Any = None,
) -> dict[str, Any]:
    data = SeuratData(seurat)
    tree = None if hierarchy is None else unpack_hierarchy(hierarchy)
    umap = None if umap is None else checked_embedding("umap", umap, len(data.names))
    return build_reference(
        data, Selection(**dict(inputs)), progress, labels, tree, umap, **dict(settings)
    ).to_form()


def run(
    seurat: Packed,
    reference: Packed,
    inputs: Packed,
    existing: list[str],
    earlier: Packed,
    progress: Progress,
    overwrite: bool,
    key: str | None = None,
    threads: int | None = None,
) -> dict[str, Any]:
    """`existing` names the object's assays and reductions. `earlier` lists what each key wrote before."""
    data, known, earlier = SeuratData(seurat), Reference.from_form(reference), earlier or {}
    names = Names(known, key, "key")
    reductions = [f"{names.stem}.{kind}".replace(" ", ".").replace("-", ".") for kind in ("spca", "umap")]
    assay = f"predicted_ADT{names.protein_suffix}".replace(" ", ".").replace("-", ".")
    columns = {other: owned_columns(data.metadata, other, recorded(earlier, other)) for other in earlier}
    owned = [
        name
        for other in earlier
        for name in recorded(earlier, other)
        if name in existing or name in columns[other]
    ]
    wanted = [*names.columns, *reductions, *[assay] * bool(known.antibodies)]
    require_free(wanted, [*data.metadata.columns, *existing], owned, overwrite=overwrite, argument="key")
    mapped = map_query(data, known, Selection(**dict(inputs)), progress, threads)
    return {
        "key": names.key,
        "written": wanted,
        "stale": [name for name in recorded(earlier, names.key) if name in owned],
        "columns": pack_table(names.table(mapped)),
        "reductions": dict(
            zip(reductions, (mapped.embedding.astype(float), mapped.umap.astype(float)), strict=True)
        ),
        "protein": {
            "name": assay,
            "assay": data.chosen[RNA],
            "features": known.antibodies,
            "values": mapped.protein.T.astype(float),
        },
    }


def cells(reference: Packed) -> dict[str, Any]:
    return pack_table(Reference.from_form(reference).cells)


def summary(reference: Packed) -> str:
    return str(Reference.from_form(reference))


def save(reference: Packed, file: str) -> None:
    Reference.from_form(reference).save(file)


def load(file: str) -> dict[str, Any]:
    return Reference.load(file).to_form()
