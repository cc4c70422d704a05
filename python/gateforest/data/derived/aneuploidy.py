"""Mean expression by chromosome and region, and its ratios, which follow copy number."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...errors import GateforestError, listing, suggestion
from ...progress import Progress, silent
from .. import RNA, Cells
from ..modality import row_blocks
from ..normalised import Normalised
from .genome import chromosomes, is_autosomal, locate, parse_regions

MIN_GENES = 10
"""The mean of fewer genes says more about those genes than about copy number."""
MIN_NORMAL = 10


def aneuploidy(
    cells: Cells,
    positions: pd.DataFrame,
    regions: Mapping[str, str] | None = None,
    ratios: Sequence[str] = (),
    normal: np.ndarray | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """For each cell, `<region>_mean`, `<region>/rest` and the `ratios`, with NaN where there is no value.

    `normal` marks cells without aneuploidy, whose median then is 1 for every ratio.
    """
    if RNA not in cells.modalities:
        raise GateforestError("Aneuploidy is read from genes, and the data has none. Say where with `rna`.")
    data, genes = Normalised(cells), cells.modalities[RNA]
    located = locate(genes.features, positions)
    # Otherwise a ratio would differ between batches because their genes do.
    in_use = genes.panels[np.unique(genes.panel[data.present(RNA)])]
    usable = located["chromosome"].notna().to_numpy() & in_use.all(axis=0)
    members = _members(located, usable, regions or {})
    pairs = {"/".join(pair): pair for pair in (_pair(ratio, members) for ratio in ratios)}
    progress(f"Averaging {usable.sum():,} of {len(usable):,} genes over {len(members)} regions.")
    autosomal = usable & is_autosomal(located)
    masks = [*members.values(), *(autosomal & ~mask for mask in members.values())]
    means = _means(data, np.column_stack(masks))
    own = dict(zip(members, means.T, strict=False))
    rest = dict(zip(members, means.T[len(members) :], strict=True))
    relative = pd.DataFrame(
        {f"{name}/rest": _ratio(own[name], rest[name]) for name in members}
        | {name: _ratio(own[above], own[below]) for name, (above, below) in pairs.items()}
    )
    if normal is not None:
        relative /= _baseline(relative[normal & data.present(RNA)])
    return pd.DataFrame(own).add_suffix("_mean").join(relative).astype(np.float32)


def _baseline(normal: pd.DataFrame) -> pd.Series:
    if len(normal) < MIN_NORMAL:
        raise GateforestError(f"`normal` marks {len(normal)} cells with genes, and must mark {MIN_NORMAL}.")
    medians = normal.median()
    return medians.where(medians > 0)


def _members(located: pd.DataFrame, usable: np.ndarray, regions: Mapping[str, str]) -> dict[str, np.ndarray]:
    """A mask of the genes in each chromosome that has enough of them, and in each of the user's regions."""
    members = {name: usable & region.holds(located) for name, region in chromosomes(located).items()}
    members = {name: mask for name, mask in members.items() if mask.sum() >= MIN_GENES}
    if len(members) < 2:
        raise GateforestError(
            f"Only {usable.sum():,} genes have a position and were measured in every batch. Aneuploidy needs "
            f"at least two chromosomes with {MIN_GENES} of them, and is meant for whole transcriptomes."
        )
    for name, region in parse_regions(regions).items():
        members[name] = usable & region.holds(located)
        if members[name].sum() < MIN_GENES:
            raise GateforestError(
                f"The region '{name}' holds {members[name].sum()} of the genes, and needs {MIN_GENES}. "
                f"Check its chromosome, and that '{regions[name]}' is in base pairs."
            )
    return members


def _pair(ratio: str, members: Mapping[str, np.ndarray]) -> tuple[str, str]:
    above, slash, below = (part.strip() for part in str(ratio).partition("/"))
    if not slash:
        raise GateforestError(f"A ratio is two regions or chromosomes, as in 'chr7/chr10', not {ratio!r}.")
    for name in (above, below):
        if name not in members:
            raise GateforestError(
                f"The ratio '{ratio}' names '{name}'.{suggestion(name, members)} "
                f"The regions are {listing(members, 60)}."
            )
    return above, below


def _means(data: Normalised, masks: np.ndarray) -> np.ndarray:
    weights = masks / np.maximum(masks.sum(axis=0), 1)
    everyone = np.arange(len(data.cells))
    means = np.empty((len(everyone), masks.shape[1]))
    for part in row_blocks(len(everyone)):
        block = data.read_sparse(RNA, everyone[part])
        if block.data.min(initial=0) < 0:
            raise GateforestError(
                "Ratios need counts or log-normalised genes, and these have negative values."
            )
        means[part] = block @ weights
    means[~data.present(RNA)] = np.nan
    return means


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
