"""The cells of one split as training examples: what is known of them, and what each is used for."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..hierarchy import SplitOptions
from .gating import SplitGates
from .gating.logic import Verdict
from .outcome import sole_gate
from .run import Run

BORROW_BELOW = 100


class Role(IntEnum):
    UNUSED = 0
    TRAINED = 1
    CALIBRATION = 2
    EVALUATION = 3
    EXTERNAL = 4
    OVERLAP = 5
    NOISE = 6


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


CONFIDENT = 0.8
MIN_STRAYS = 3


@dataclass
class Examples:
    """Arrays with one row for each of `rows`. Class numbers are the subsets' positions, then strays."""

    rows: np.ndarray
    draws: np.ndarray
    gated: np.ndarray
    """The subset that the cell's gate or given label names, or -1."""
    targets: np.ndarray
    """Cells by classes."""
    roles: np.ndarray
    thin: np.ndarray
    """For each subset, whether it has too few cells to be learnt."""

    @classmethod
    def from_gates(
        cls, gates: SplitGates, rows: np.ndarray, verdicts: Verdict, draws: np.ndarray, options: SplitOptions
    ) -> "Examples":
        measured = verdicts.measured.all(axis=1)
        gated = np.where(measured, sole_gate(verdicts.value), -1)
        examples = cls._held_out(rows, draws, gated, gates.markers.fitted[rows], len(gates.gates), options)
        examples.roles[(examples.roles != Role.EXTERNAL) & ((verdicts.value == 1).sum(axis=1) > 1)] = (
            Role.OVERLAP
        )
        if options.grow and measured.any():
            examples.targets = gates.memberships(rows)
            examples.targets[~measured] = 0
            examples.thin |= (examples.targets[:, :-1] >= CONFIDENT).sum(axis=0) < min(
                options.min_cells, MIN_STRAYS
            )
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
    ) -> "Examples":
        examples = cls._held_out(rows, draws, given, run.markers.fitted[rows], subsets, options)
        examples.targets[:, np.flatnonzero(examples.thin)] = 0
        return examples

    @classmethod
    def _held_out(
        cls,
        rows: np.ndarray,
        draws: np.ndarray,
        gated: np.ndarray,
        fitted: np.ndarray,
        subsets: int,
        options: SplitOptions,
    ) -> "Examples":
        roles = np.full(len(rows), Role.EXTERNAL, dtype=np.int8)
        roles[fitted] = hold_out(gated[fitted], draws[fitted], options.hold_out)
        targets = (gated[:, None] == np.arange(subsets + 1)).astype(np.float32)
        return cls(rows, draws, gated, targets, roles, targets[fitted, :-1].sum(axis=0) < options.min_cells)

    @property
    def labels(self) -> np.ndarray:
        return self.targets.argmax(axis=1)

    @property
    def confident(self) -> np.ndarray:
        return self.targets.max(axis=1) >= CONFIDENT

    def choose_training(self, batches: np.ndarray, most: int) -> np.ndarray:
        """Marks the cells that train, and gives their positions."""
        labels, free = self.labels, self.confident & (self.roles == Role.UNUSED)
        strays = labels == len(self.thin)
        candidates = np.flatnonzero(free if (free & strays).sum() >= MIN_STRAYS else free & ~strays)
        chosen = candidates[capped(labels[candidates], batches[candidates], self.draws[candidates], most)]
        self.roles[chosen] = Role.TRAINED
        return chosen

    def calibration_weights(self, share: float) -> np.ndarray:
        """The held-out cells, and at their sampling rate all the doubtful ones, which never train."""
        doubtful = (
            ~self.confident
            & (self.targets.sum(axis=1) > 0)
            & np.isin(self.roles, [Role.UNUSED, Role.CALIBRATION])
        )
        if share:
            self.roles[doubtful] = Role.CALIBRATION
        return np.where(doubtful, share / 2, 1.0 * (self.confident & (self.roles == Role.CALIBRATION)))
