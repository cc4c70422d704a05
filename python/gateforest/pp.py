"""Preprocessing: antibodies on one scale, and further modalities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ._data import container
from .data import PROTEIN
from .errors import GateforestError
from .hierarchy import Hierarchy, HierarchyLike
from .io.derived import aligned_table, checked_name, gene_positions
from .progress import reporter
from .workflows import register as workflow
from .workflows.aneuploidy import measure_aneuploidy
from .workflows.container import Choice, Selection, Setting

if TYPE_CHECKING:
    import pandas as pd

    from .io.derived import Positions
    from .io.scverse import Data

__all__ = ["add_modality", "aneuploidy", "register"]


def register(
    data: Data,
    *,
    batch: str | bool | None = None,
    hierarchy: HierarchyLike | None = None,
    method: str = "landmark",
    key_added: str = "registered",
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> pd.DataFrame:
    """Warp each antibody in each batch so that its background lies at 1 and its positives at 3.

    This is for plots and for choosing thresholds. `gateforest.tl.classify` registers by itself, and
    does not read what this writes.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    hierarchy
        A hierarchy whose `landmarks:` set peaks by hand.
    method
        "landmark", or "elastic" for markers without clear peaks.
    key_added
        The name of the layer.
    batch, rna, adt, layer, input, overwrite, verbose
        As in `gateforest.tl.classify`.

    Returns
    -------
    The antibody and batch pairs that deserve a look, worst first. These are written to `data`:

    `layers["registered"]`
        In the antibodies' AnnData, with NaN where unmeasured. For protein in `obsm`, `obsm["registered"]`.
    `uns["gateforest_registration"]["registered"]`
        The tables `landmarks` and `review`.
    """
    from .io.scverse import registered
    from .io.scverse.layout import find_assays

    gates = None if hierarchy is None else Hierarchy.load(hierarchy)
    selection = Selection(batch, rna, adt, layer, input)
    if (assay := find_assays(data, selection).get(PROTEIN)) is None:
        raise GateforestError(workflow.NO_ANTIBODIES)
    registered.require_free_layer(data, assay, key_added, overwrite)
    registration = workflow.register(container(data), selection, reporter(verbose), gates, method)
    registered.write_registered(data, assay, registration.features, registration, key_added)
    return registration.review


def add_modality(data: Data, table: pd.DataFrame, name: str, *, overwrite: bool = False) -> None:
    """Add a table of numbers as a modality, which gates read as `name:column`. Its values are used as given.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    table
        Indexed by cell name, in any order. A missing row or value is unmeasured, not zero.
    name
        The modality's name.
    overwrite
        Whether to replace something of that name that this function did not write.

    Returns
    -------
    Nothing. A MuData gains `mod[name]`, and an AnnData `obsm[name]`.
    """
    from .io.scverse.derived import require_free_modality, write_modality

    require_free_modality(data, checked_name(name, "name"), "add_modality", overwrite, "name")
    write_modality(data, name, aligned_table(table, list(data.obs_names)), "add_modality")


def aneuploidy(
    data: Data,
    positions: Positions,
    *,
    regions: Mapping[str, str] | None = None,
    ratios: Sequence[str] = (),
    normal: str | None = None,
    key_added: str = "aneuploidy",
    rna: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> None:
    """Add each cell's mean expression by chromosome and region, and ratios of those means, as a modality.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    positions
        A table or its path, with the columns `gene` (or genes as its index), `chromosome` and `start`.
    regions
        Arms or other stretches, such as `{"1p": "chr1:0-123400000", "19q": "chr19:26200000-"}`, in the
        genome build of `positions`.
    ratios
        Pairs of chromosomes or regions, such as `["chr7/chr10"]`.
    normal
        A column that is true for cells known to be normal. Each ratio is divided by their median, so that
        a fixed threshold such as `< 0.75` has a meaning.
    key_added
        The modality's name.
    rna, layer, input, overwrite, verbose
        As in `gateforest.tl.classify`.

    Returns
    -------
    Nothing. A MuData gains `mod["aneuploidy"]`, and an AnnData `obsm["aneuploidy"]`, with these features:

    `chr1_mean`, `1p_mean`, ...
        The mean of the region's genes, in log(1 + counts per 10,000). It rises with sequencing depth.
    `chr1/rest`, `1p/rest`, ...
        That mean over the mean of the other autosomal genes. These are the ones to gate on.
    `chr7/chr10`, ...
        The `ratios`.
    """
    from .io.scverse.derived import require_free_modality, write_modality

    require_free_modality(data, checked_name(key_added, "key_added"), "aneuploidy", overwrite, "key_added")
    selection, table = Selection(False, rna, False, layer, input), gene_positions(positions)
    measured = measure_aneuploidy(
        container(data), selection, reporter(verbose), table, regions, ratios, normal
    )
    write_modality(data, key_added, measured, "aneuploidy")
