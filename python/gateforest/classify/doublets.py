"""Droplets that hold cells of two top-level subsets. Sums of the data's cells show their look."""

from itertools import combinations

import numpy as np

from ..data import PROTEIN, RNA
from ..data.channels import META
from ..hierarchy import Compare, Gate, Sign, SplitOptions
from .examples import capped, cell_draws, class_order
from .features import FeatureReader
from .forest import Calibration, Forest
from .forest.calibration import GRID
from .forest.trees import grow
from .gating import SplitGates
from .gating.logic import evaluate
from .gating.reduction import wanted_positive
from .learning import projected
from .outcome import sole_gate
from .run import Run
from .selection import select_features
from .split_model import Learner

SEED = 0
"""Not the run's seed: the droplets that are set aside bear on every threshold, and those must not vary."""
DROPLETS, SUMS, FEWEST_CELLS = 8000, 6000, 50
SURE = 0.9
"""The probability that a cell needs to be a part of a sum."""
HELD_OUT = 0.2
"""The share of cells whose sums train no tree, and so show the votes that a real doublet gets."""
GENES, FIRST_TREES, TREES = 100, 30, 100
COARSE, FINE = 12, 4
"""The fewest cells in a leaf: too many to learn real doublets by heart, and few enough for rare pairs."""
SUSPECT, STRICTEST = 0.5, 0.95
"""The range of a threshold on the votes. Above it, they differ by a tree or two, which is chance."""
MOST_LOST = 2 / 3
"""A subset with a larger share of suspects can't be told from its own sums, and is not searched."""
STRAY_SAY = 0.6
"""Strays count for less than their number, since the real doublets are among them."""
CERTAIN = 0.86
"""Only doublets get this many votes."""
MISSED_DOUBLET_COST = 1.0  # relative to discarding a single cell
NEARLY_BEST = 0.8
CONTRADICTED = 0.7
"""The votes that are enough for a droplet that fails every gate."""
BREAK_GATES = 2 / 3
"""The share of doublets that fail every gate or pass two, since they carry two subsets' markers."""
ORDINARY = 0.05
"""So many doublets are believed in any batch, and need no such sign."""


def learn_doublets(
    run: Run,
    gates: SplitGates | None,
    rows: np.ndarray,
    memberships: np.ndarray,
    options: SplitOptions,
) -> Learner | None:
    """`memberships` are the rows' in the top split's classes. None unless a batch has two of its subsets.

    The forest's last class is the doublets. In place of a calibration, it keeps the share of unseen sums that
    got less than each vote.
    """
    if not run.data.are_droplets:
        return None  # intensities don't add up, and in tissue, cells that touch would pass for doublets
    if gates is not None and not any(gates.channel(term).modality in (RNA, PROTEIN) for term in gates.terms):
        return None  # a sum says nothing of size or shape
    stray = memberships.shape[1] - 1
    order = np.r_[class_order(run.markers.hierarchy.root), stray + 1]
    rows, memberships = rows[memberships.any(axis=1)], memberships[memberships.any(axis=1)][:, order[:-1]]
    named, batches, draws = (
        memberships.argmax(axis=1),
        run.data.batch[rows],
        cell_draws(run, gates, rows, SEED),
    )
    sure = np.flatnonzero((memberships.max(axis=1, initial=0) >= SURE) & (named < stray))
    gates_in_order = [gates.gates[k] for k in order[:stray]] if gates else []
    pairs = sure[_pairs(named[sure], batches[sure], gates_in_order, draws[sure])]
    if not len(pairs):
        return None
    real = capped(named, batches, draws, DROPLETS)
    classes, labels = np.unique(np.r_[named[real], np.full(len(pairs), stray + 1)], return_inverse=True)
    options = options.updated({"genes": min(options.genes, GENES), "max_features": "sqrt"})
    if not (features := select_features(run, gates, options, rows[real], labels[: len(real)], draws[real])):
        return None
    reader = FeatureReader(run, gates, features)
    values = np.vstack([reader.read(rows[real]), reader.job(*rows[pairs].T).result()])
    projections, design = projected(values, labels, features, run.threads)
    weights = np.r_[_weights(named, real, stray), np.full(len(pairs), 1 / len(pairs))]
    unseen = np.r_[np.zeros(len(real), dtype=bool), draws[pairs[:, 0]] < HELD_OUT]
    draws = np.r_[draws[real], np.modf(draws[pairs] @ [1e3, 1e4])[0]]

    def forest_on(examples: np.ndarray, trees: int, leaf_cells: int) -> tuple[Forest, np.ndarray]:
        groups = [np.flatnonzero(examples & ~unseen)]
        return grow(
            design,
            labels,
            weights,
            groups,
            options.updated({"trees": trees}),
            seed=SEED,
            threads=run.threads,
            leaf_cells=leaf_cells,
            draws=draws,
        )

    # The real doublets are examples of single cells at first, but outnumbered. Then they are left out.
    first = forest_on(np.ones(len(labels), dtype=bool), FIRST_TREES, COARSE)[0]
    suspect = first.predict(design[: len(real)], run.threads)[:, -1] >= SUSPECT
    lost = np.flatnonzero((np.bincount(named[real], suspect) > MOST_LOST * np.bincount(named[real]))[:stray])
    usable = np.r_[~suspect | np.isin(named[real], lost), ~np.isin(named[pairs], lost).any(axis=1)]
    if not (usable & unseen).any():
        return None
    forest, importances = forest_on(usable, TREES, FINE)
    below = _share_below(forest.predict(design[usable & unseen])[:, -1])
    reliance = importances[: len(features)] / (importances[: len(features)].sum() or 1)
    curves = Calibration(np.tile(below, (len(classes), 1)).astype(np.float32))
    return Learner(features, order[classes], projections, forest, curves, reliance.astype(np.float32))


def find_doublets(run: Run, gates: SplitGates | None, learner: Learner | None) -> np.ndarray:
    """A mask of all droplets."""
    found, rows = np.zeros(len(run.data.cells), dtype=bool), np.flatnonzero(~run.data.empty)
    if learner is None:
        return found
    votes, enough = learner.votes(FeatureReader(run, gates, learner.features), rows)
    rows, votes = rows[enough], votes[enough, -1]
    plain, of_sums = votes >= CERTAIN, 1 - learner.calibration.curves[-1]
    if gates is not None:
        suspects = np.flatnonzero(votes >= CONTRADICTED)
        verdicts = gates.verdicts(rows[suspects]).value
        found[rows[suspects]] = (verdicts == 0).all(axis=1)
        plain[suspects] &= sole_gate(verdicts) < 0
    for batch in np.unique(run.data.batch[rows]):
        own = run.data.batch[rows] == batch
        found[rows[own]] |= votes[own] >= threshold(votes[own], plain[own].mean(), of_sums)
    return found


def threshold(votes: np.ndarray, plain: float, of_sums: np.ndarray) -> float:
    """The vote that costs least in one batch. `of_sums` is the sums' share from each of `GRID` on.

    The highest votes tell how many doublets the batch holds, as far as the `plain` share of droplets, which
    also break the gates, bears them out. So a large population isn't lost to the mere look of a doublet,
    such as T cells with CD56 have.
    """
    observed, top = 1 - _share_below(votes), int(np.searchsorted(GRID, CERTAIN))
    right = min(observed[top], ORDINARY + plain / BREAK_GATES) / max(of_sums[top], 0.25) * of_sums
    gain = np.where((GRID >= SUSPECT) & (GRID <= STRICTEST), (1 + MISSED_DOUBLET_COST) * right - observed, 0)
    # The gain is nearly flat at its top, so the votes that gain about as much are averaged.
    nearly_best = np.maximum(gain - NEARLY_BEST * gain.max(), 0)
    return float(nearly_best @ GRID / nearly_best.sum()) if gain.max() > 0 else np.inf


def _share_below(votes: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(votes), GRID) / len(votes)


def _weights(named: np.ndarray, real: np.ndarray, stray: int) -> np.ndarray:
    """Together about as much as the sums, with rare subsets given a little more than their share."""
    sizes = np.bincount(named, minlength=stray + 1)
    say = np.r_[sizes[:-1] ** 0.75 / (sizes[:-1] ** 0.75).sum(), STRAY_SAY * sizes[-1] / len(named)]
    return say[named[real]] / np.bincount(named[real])[named[real]]


def _looks_like_one_cell(one: int, other: int, gates: list[Gate]) -> bool:
    """Whether two subsets have the same positive markers, or together those of a third, as NK T cells do."""
    if not gates:
        return False
    first, second = ({m for m in wanted_positive(gates[k]) if m.modality != META} for k in (one, other))
    if first == second:
        return True
    positive = first | second

    def truth(term: Sign | Compare) -> np.ndarray:
        return np.array([float((term.marker in positive) != (isinstance(term, Sign) and term.sign == "-"))])

    return any(evaluate(gate, truth).value[0] == 1 for k, gate in enumerate(gates) if k not in (one, other))


def _pairs(named: np.ndarray, batches: np.ndarray, gates: list[Gate], draws: np.ndarray) -> np.ndarray:
    """The positions of two cells of one batch and different subsets, as many for each kind of pair."""
    wanted = [pair for pair in combinations(np.unique(named), 2) if not _looks_like_one_cell(*pair, gates)]
    kinds = [
        cells
        for batch in np.unique(batches)
        for pair in wanted
        if min(map(len, cells := [np.flatnonzero((batches == batch) & (named == k)) for k in pair]))
        >= FEWEST_CELLS
    ]
    each = min(SUMS, 2 * len(named)) // max(len(kinds), 1) + 1
    places = np.random.default_rng(SEED).random((2, each))
    is_held_out = np.arange(each) < HELD_OUT * each

    def at(cells: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The cells whose draws come next, so that most pairs stay the same if a few cells are removed."""
        cells = cells[np.argsort(draws[cells])]
        wanted = np.where(is_held_out, places * HELD_OUT, 1 - places * (1 - HELD_OUT))
        return cells[np.searchsorted(draws[cells], wanted) % len(cells)]

    drawn = [list(map(at, kind, (places + k / len(kinds)) % 1, strict=True)) for k, kind in enumerate(kinds)]
    return np.hstack([np.empty((2, 0), dtype=np.intp), *drawn]).T
