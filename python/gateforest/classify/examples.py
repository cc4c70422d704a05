"""The cells of one split as training examples: what is known of them, and what each is used for."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..hierarchy import SplitOptions, Subset
from .gating import MarkerValues, SplitGates
from .gating.logic import Verdict
from .outcome import sole_gate
from .run import Run

BORROW_BELOW = 100
SLIGHT_DOUBT = 0.05
"""Batches whose cells lack less than this much probability count about equally."""
CONFIDENT = 0.55
"""Only cells with this probability count towards the fewest that a subset needs."""


class Role(IntEnum):
    UNUSED = 0
    TRAINED = 1
    CALIBRATION = 2
    EVALUATION = 3
    EXTERNAL = 4
    OVERLAP = 5
    NOISE = 6


def cell_draws(run: Run, gates: SplitGates | None, rows: np.ndarray, seed: int) -> np.ndarray:
    """A random number for each cell, which it keeps whatever its place and whoever else is there."""
    channels = sorted(gates.channels, key=lambda channel: str(channel.marker)) if gates else []
    return run.data.scattered(rows, (run.markers.values[channel][rows] for channel in channels), seed)


def hold_out(gated: np.ndarray, draws: np.ndarray, share: float) -> np.ndarray:
    """Sets aside `share` of each gate's cells and of the ungated: half to calibrate, half to evaluate."""
    size = np.bincount(gated + 1)[gated + 1]
    rank, half = ranks(gated, draws), np.floor(size * share / 2)
    return np.select([rank < half, rank < 2 * half], [Role.EVALUATION, Role.CALIBRATION], Role.UNUSED).astype(
        np.int8
    )


def ranks(groups: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Each cell's place within its group, in the order of the draws."""
    order = np.lexsort((draws, groups))
    rank = np.empty(len(order), dtype=np.intp)
    rank[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return rank


def capped(labels: np.ndarray, batches: np.ndarray, draws: np.ndarray, most: int) -> np.ndarray:
    """The positions of at most `most` cells, taken in turns from each class and, within it, batch."""
    in_batch = ranks(labels * (batches.max(initial=0) + 1) + batches, draws)
    return np.sort(np.argsort(ranks(labels, in_batch + draws) + draws, kind="stable")[:most])


def balancing_weights(labels: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Weights that bring classes, and batches within a class, towards equal say.

    They stop short of equal, at the square root, so that a handful of cells can't speak for a whole class.
    """
    group = labels * (batches.max(initial=0) + 1) + batches
    weights = np.bincount(group)[group] ** -0.5
    return weights / np.bincount(labels, weights)[labels] * np.bincount(labels)[labels] ** 0.5


def batch_groups(labels: np.ndarray, batches: np.ndarray, draws: np.ndarray) -> list[np.ndarray]:
    """Each batch's training cells, with cells of other batches where it has too few of a class."""
    groups = []
    for batch in np.unique(batches):
        own = batches == batch
        groups.append(np.flatnonzero(own | (ranks(labels, draws + ~own) < BORROW_BELOW)))
    return groups


@dataclass
class Examples:
    """Arrays with one row for each of `rows`. Class numbers are the subsets' positions, then strays."""

    rows: np.ndarray
    batches: np.ndarray
    draws: np.ndarray
    gated: np.ndarray
    """The subset that the cell's gate or given label names, or -1."""
    targets: np.ndarray
    """Cells by classes: the probabilities that the forest is to learn. Zeros are a cell without any."""
    roles: np.ndarray
    thin: np.ndarray
    """For each subset, whether it has too few cells to be learnt."""

    @classmethod
    def from_gates(
        cls, gates: SplitGates, rows: np.ndarray, verdicts: Verdict, draws: np.ndarray, options: SplitOptions
    ) -> Examples:
        measured = verdicts.measured.any(axis=1)
        gated = np.where(measured, sole_gate(verdicts.value), -1)
        targets = _one_hot(gated, len(gates.gates))
        if options.grow and measured.any():
            targets = gates.memberships(rows) * measured[:, None]
            # The reader sees a sample of a large parent, and so only that share of a subset.
            share_read = targets.any(axis=1).sum() / measured.sum()
            fewest = max(options.min_cells * share_read, min(options.min_cells, SplitOptions.min_cells))
            options = replace(options, min_cells=round(fewest))
        examples = cls._held_out(rows, draws, gated, targets, gates.markers, options)
        overlap = (verdicts.value == 1).sum(axis=1) > 1
        examples.roles[(examples.roles != Role.EXTERNAL) & overlap] = Role.OVERLAP
        # Cells of a subset that can't be learnt must not pass for a sibling's.
        thin = np.flatnonzero(examples.thin)
        examples.targets[:, -1] += examples.targets[:, thin].sum(axis=1)
        examples.targets[:, thin] = 0
        return examples

    @classmethod
    def from_labels(
        cls,
        run: Run,
        rows: np.ndarray,
        given: np.ndarray,
        draws: np.ndarray,
        subsets: int,
        options: SplitOptions,
    ) -> Examples:
        examples = cls._held_out(rows, draws, given, _one_hot(given, subsets), run.markers, options)
        examples.targets[:, np.flatnonzero(examples.thin)] = 0
        return examples

    @classmethod
    def _held_out(
        cls,
        rows: np.ndarray,
        draws: np.ndarray,
        gated: np.ndarray,
        targets: np.ndarray,
        markers: MarkerValues,
        options: SplitOptions,
    ) -> Examples:
        fitted = markers.fitted[rows]
        likeliest = np.where(targets.any(axis=1), targets.argmax(axis=1), gated)[fitted]
        roles = np.full(len(rows), Role.EXTERNAL, dtype=np.int8)
        roles[fitted] = hold_out(likeliest, draws[fitted], options.hold_out)
        sizes = (targets[fitted] >= CONFIDENT).sum(axis=0)
        return cls(
            rows, markers.data.batch[rows], draws, gated, targets, roles, sizes[:-1] < options.min_cells
        )

    @property
    def labels(self) -> np.ndarray:
        return self.targets.argmax(axis=1)

    @cached_property
    def clarity(self) -> np.ndarray:
        """Each cell's weight within its class, which is higher the surer the reader is of its batch.

        Otherwise one faint batch would make the forest doubt the same kinds of cell in all other batches.
        """
        is_read, batches = self.targets.any(axis=1), self.batches
        doubt, cells = (np.bincount(batches, is_read * x) for x in (1 - self.targets.max(axis=1), 1))
        doubt = doubt / np.maximum(cells, 1) + SLIGHT_DOUBT
        weights, labels = doubt[batches] ** -2, self.labels
        return (
            weights
            * (np.bincount(labels, is_read)[labels] + 1e-9)
            / (np.bincount(labels, weights * is_read)[labels] + 1e-9)
        )

    def with_role(self, role: Role) -> np.ndarray:
        """A mask of the cells that have this role and a target."""
        return (self.roles == role) & self.targets.any(axis=1)

    def choose_training(self, most: int) -> np.ndarray:
        """Marks the cells that train, and gives their positions."""
        candidates = np.flatnonzero(self.with_role(Role.UNUSED))
        chosen = candidates[
            capped(self.labels[candidates], self.batches[candidates], self.draws[candidates], most)
        ]
        self.roles[chosen] = Role.TRAINED
        return chosen


def _one_hot(subset: np.ndarray, subsets: int) -> np.ndarray:
    return (subset[:, None] == np.arange(subsets + 1)).astype(np.float32)


def class_order(split: Subset) -> np.ndarray:
    """The positions of the subsets and then the strays, in an order that doesn't depend on the file's."""
    children = split.children
    return np.r_[
        sorted(range(len(children)), key=lambda k: (str(children[k].gate), children[k].name)), len(children)
    ]
