"""What a run tells the user beside its result."""

import numpy as np

from ..data import PROTEIN, Cells
from ..errors import listing, warn
from ..hierarchy import Hierarchy, Subset
from ..progress import Progress
from .cross_check import CHECK_PASSES
from .gating.reduction import Reducer
from .model import Model
from .outcome import DOUBLET, LOW_QUALITY
from .registration.landmarks import MIN_CELLS
from .run import Run

NOTABLE_OVERLAP = 0.01


def parent(split: Subset, hierarchy: Hierarchy) -> str:
    return "all cells" if split.name == hierarchy.root.name else f"'{split.name}'"


def about_start(cells: Cells, progress: Progress) -> None:
    work = "Normalising and registering" if PROTEIN in cells.modalities else "Normalising"
    progress(f"{work} {len(cells):,} cells")


def about_input(run: Run, progress: Progress, *, uses_gates: bool) -> None:
    matches = run.channels.matches(run.markers.markers if uses_gates else [])
    inexact = matches[~matches["exact"].astype(bool) & (matches["feature"] != "")].drop_duplicates(
        ["marker", "feature"]
    )
    if len(inexact):
        progress("Matched " + ", ".join(f"{row.marker} to {row.feature}" for row in inexact.itertuples()))
    if failed := [run.batch_names[batch] for batch in run.data.failed]:
        warn(
            f"The staining failed in {listing(failed)}: every droplet holds the same mix of antibody. "
            "Gates that need an antibody label no cell there. Gate on genes, or leave the batch out."
        )
    elif uses_gates and (dead := _needed_and_dead(run)):
        warn(
            f"All zero or constant: {listing(dead)}. A subset that needs it positive gets no "
            "cells, and the other gates go on without it. Gate on another marker, or on its gene."
        )
    if registration := run.markers.registration:
        sizes = np.bincount(run.data.batch[run.markers.fitted], minlength=len(run.batch_names))
        if (sizes >= MIN_CELLS).any() and (
            small := [n for n, s in zip(run.batch_names, sizes, strict=True) if s < MIN_CELLS]
        ):
            warn(
                f"Batches with under {MIN_CELLS} cells borrow landmarks and thresholds from the others: "
                f"{listing(small)}."
            )
        constant = run.data.in_panel(PROTEIN) & ~run.data.measured(PROTEIN) & (sizes >= MIN_CELLS)[:, None]
        if names := [registration.features[i] for i in np.flatnonzero(constant.any(axis=0))]:
            progress(f"All zero or constant in a batch, and so taken as unmeasured there: {listing(names)}")
    for channel in dict.fromkeys(channel for channel, _ in sorted(run.markers.estimated, key=str)):
        batches = [
            name for batch, name in enumerate(run.batch_names) if (channel, batch) in run.markers.estimated
        ]
        warn(
            f"{channel.marker} failed to stain in {listing(batches)}: cells that the rest of the panel "
            "shows to be positive are not. There it is estimated from the other antibodies, unless you "
            "set its thresholds."
        )


def about_droplets(codes: np.ndarray, progress: Progress) -> None:
    kinds = {
        "doublets": (codes == DOUBLET).sum(),
        "empty or nearly empty droplets": (codes == LOW_QUALITY).sum(),
    }
    if found := [f"{number:,} {kind}" for kind, number in kinds.items() if number]:
        progress(f"Set aside {' and '.join(found)}")


def about_training(model: Model) -> None:
    metrics = model.metrics[model.metrics["held_out"] == "evaluation"]
    for split, row in zip(model.hierarchy.splits, _split_rows(model), strict=True):
        if row is None or not row.cells:
            continue
        where, own = f"the split of {parent(split, model.hierarchy)}", metrics[metrics["node"] == split.name]
        if not row.trained:
            warn(
                f"{row.cells:,} cells stay at the parent, because {where} could not be trained: {row.reason}."
            )
            continue
        if row.unmeasured:
            warn(unmeasured(row.unmeasured, where))
        least = model.split_models[split.name].options.min_cells
        if row.method == "forest" and len(thin := own[own["gated"] < least]):
            sizes = ", ".join(f"'{subset.subset}' has {subset.gated}" for subset in thin.itertuples())
            warn(f"A subset needs {least} gated cells to be learnt, and gets no cells otherwise: {sizes}.")
        if row.method == "forest" and len(absent := own[(own["gated"] >= least) & (own["trained"] == 0)]):
            warn(
                f"No population fits the gate of {listing(absent['subset'])}, so no cell gets that label. "
                "If the cells are there, look at the gate's markers and set their thresholds."
            )
        if row.overlap > NOTABLE_OVERLAP * row.cells:
            counts = model.gate_counts.query("overlap > 0")
            names = counts["subset"][counts["node"] == split.name].unique()
            warn(f"The gates of {listing(names)} overlap on {row.overlap:,} cells, which train none of them.")
        if row.verdict == "failed" and row.check < CHECK_PASSES and not (own["gated"] < least).any():
            warn(
                f"The check of {where} failed: nothing else in the data tells which cells are positive for "
                f"{row.weakest_marker} (AUROC {row.check:.2f}). It may be dead or mislabelled; "
                "look at its density."
            )


def unmeasured(cells: int, where: str) -> str:
    return f"{cells:,} cells stay at the parent, because {where} needs a feature that is unmeasured or blank."


def _needed_and_dead(run: Run) -> list[str]:
    """Those that no stand-in covers."""
    reduce = Reducer(lambda m: run.channels[m].found and run.channels[m] not in run.markers.dead)
    lacking = [
        m for subset in run.markers.hierarchy.subsets if subset.gate for m in reduce.lacking(subset.gate)
    ]
    return [str(marker) for marker in dict.fromkeys(lacking) if run.channels[marker] in run.markers.dead]


def _split_rows(model: Model) -> list:
    rows = {row.node: row for row in model.splits.itertuples()}
    return [rows.get(split.name) for split in model.hierarchy.splits]
