"""A hierarchy tried on a sample of the cells, and how well features outside a gate agree with its labels."""

import warnings
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np

from ...classify import fit
from ...data import PROTEIN, RNA
from ...data.cells import sampled
from ...data.normalised import Normalised
from ...diagnostics.view import Inspection
from ...errors import GateforestWarning
from ...hierarchy import UNASSIGNED, Hierarchy, Marker
from ...names.matching import unwanted
from ...neighbours import nearest
from ...reference.graph.embedding import principal_components

MOST_CELLS, TREES = 8000, 30
NEIGHBOURS, SMOOTHING = 15, 0.05
MIN_GENES = 50


class Trials:
    """All trials use the same cells, so that a split which an edit leaves alone is not trained again."""

    def __init__(self, view: Inspection, threads: int) -> None:
        data, self.threads, self.model = view.run.data, threads, view.model
        rows = np.flatnonzero(~data.empty)
        chosen = np.sort(rows[np.argsort(data.scattered(rows, ()))[:MOST_CELLS]])
        self.cells, self.scale = sampled(view.cells, chosen), len(rows) / len(chosen)
        self.data = Normalised(self.cells, threads)

    def run(self, hierarchy: Hierarchy) -> Inspection:
        options = asdict(self.model.split_models[self.model.hierarchy.root.name].options)
        options |= {"method": "forest", "trees": TREES, "tune": False}
        settings = {name: self.model.settings[name] for name in ("seed", "registration")}
        hierarchy = replace(hierarchy, skips_absent_batches=True)  # batches may have been removed since
        with warnings.catch_warnings(action="ignore", category=GateforestWarning):
            trained = fit(
                self.cells, hierarchy, options=options, threads=self.threads, rerun=True, **settings
            )
        return Inspection(self.cells, *trained)

    def gain(self, before: Inspection, after: Inspection, ignored: list[Marker]) -> float:
        """In the cells' summed `_agreement` with their neighbours by all features but the `ignored`."""
        total, channels = 0.0, [after.run.channels[marker] for marker in ignored]
        for batch in np.unique(self.data.batch).tolist():
            rows, parts = np.flatnonzero(self.data.batch == batch), []
            if PROTEIN in self.cells.modalities:
                is_usable = self.data.measured(PROTEIN)[batch] & ~unwanted(
                    PROTEIN, tuple(after.run.channels.features(PROTEIN))
                )
                is_usable[
                    [c.columns[batch] for c in channels if c.modality == PROTEIN and c.columns[batch] >= 0]
                ] = False
                parts.append(self.data.read(PROTEIN, rows, np.flatnonzero(is_usable)))
            parts += [components[rows] for components in self._genes]
            parts = [
                np.nan_to_num(part - np.nanmean(part, axis=0)) for part in parts if np.isfinite(part).any()
            ]
            if parts and len(rows) > NEIGHBOURS:
                points = np.hstack([part / np.sqrt(part.var(axis=0).sum() + 1e-9) for part in parts])
                neighbours = nearest(points, NEIGHBOURS + 1, threads=self.threads).indices[:, 1:]
                total += _agreement(after, rows, neighbours) - _agreement(before, rows, neighbours)
        return total

    @cached_property
    def _genes(self) -> list[np.ndarray]:
        """Their principal components, in which any one gene has little say. Empty without enough genes."""
        if RNA not in self.cells.modalities or len(self.cells.modalities[RNA].features) < MIN_GENES:
            return []
        rows = np.flatnonzero(self.data.present(RNA))
        found = principal_components(self.data, RNA, rows, self.threads)
        components = np.full((len(self.cells), found.shape[1]), np.nan, np.float32)
        components[rows] = found
        return [components]


def best_agreement(share: float) -> float:
    """Of a cell whose neighbours all have its label, which this share of the cells has."""
    return np.log((1 + SMOOTHING) / (share + SMOOTHING))


def _agreement(view: Inspection, rows: np.ndarray, neighbours: np.ndarray) -> float:
    """For each labelled cell, the logarithm of how much commoner its label is among its neighbours than
    in its batch. A label that the features know nothing of adds 0, as does a cell without one."""
    labels, total = view.labels.to_numpy(dtype=object)[rows], 0.0
    for name in set(labels) - {UNASSIGNED}:
        is_member = np.isin(rows, view.members(view.hierarchy.path(name)[-1]))
        nearby = is_member[neighbours[labels == name]].mean(axis=1)
        total += np.log((nearby + SMOOTHING) / (is_member.mean() + SMOOTHING)).sum()
    return total
