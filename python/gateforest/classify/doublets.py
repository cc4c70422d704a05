"""Droplets that hold cells of two top-level subsets. Sums of the data's cells show their look."""

from itertools import combinations

import numpy as np

from ..data import PROTEIN, RNA
from ..hierarchy import SplitOptions
from .examples import capped
from .features import FeatureReader
from .forest import Calibration, Forest
from .forest.calibration import GRID
from .forest.trees import grow
from .gating import SplitGates
from .gating.naming import SURE
from .learning import projected
from .outcome import sole_gate
from .run import Run
from .selection import select_features
from .split_model import Learner

SEED = 0
"""Not the run's seed: the droplets that are set aside bear on every threshold, and those must not vary."""
DROPLETS, SUMS, FEWEST_CELLS = 8000, 6000, 50
GENES, TREES = 100, 30
COARSE, FINE = 12, 4
"""The fewest cells in a leaf: too many to learn real doublets by heart, and few enough for rare pairs."""
SUSPECT, STRICTEST = 0.5, 0.95
"""The range of a threshold on the votes. Above it, they differ by a tree or two, which is chance."""
MOST_LOST = 2 / 3
"""A subset with a larger share of suspects can't be told from its own sums, and is not searched."""
STRAY_SAY = 0.6
"""Strays count for less than their number, since the real doublets are among them."""
CERTAIN, WORTH = 0.86, 1.6
"""Only doublets get this many votes. One that is missed costs as much as `WORTH` less one lost cells."""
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
    if gates is not None and not any(gates.channel(term).modality in (RNA, PROTEIN) for term in gates.terms):
        return None  # a sum says nothing of size or shape
    random, stray = np.random.default_rng(SEED), memberships.shape[1] - 1
    rows, memberships = rows[memberships.any(axis=1)], memberships[memberships.any(axis=1)]
    named, batches = memberships.argmax(axis=1), run.data.batch[rows]
    sure = np.flatnonzero((memberships.max(axis=1, initial=0) >= SURE) & (named < stray))
    pairs = sure[_pairs(named[sure], batches[sure], random)]
    if not len(pairs):
        return None
    real = capped(named, batches, random.random(len(rows)), DROPLETS)
    classes, labels = np.unique(np.r_[named[real], np.full(len(pairs), stray + 1)], return_inverse=True)
    options = options.updated({"genes": min(options.genes, GENES), "trees": TREES, "max_features": "sqrt"})
    if not (features := select_features(run, gates, options, rows[real], labels[: len(real)])):
        return None
    reader, is_sum = FeatureReader(run, gates, features), np.arange(len(labels)) >= len(real)
    values = np.vstack([reader.read(rows[real]), reader.job(*rows[pairs].T).result()])
    projections, design = projected(values, labels, features, run.threads)
    weights = np.r_[_weights(named, real, stray), np.full(len(pairs), 1 / len(pairs))]
    unseen = is_sum & (np.arange(len(labels)) % 5 == 0)

    def forest_on(examples: np.ndarray, leaf_cells: int) -> tuple[Forest, np.ndarray]:
        groups = [np.flatnonzero(examples & ~unseen)]
        return grow(
            design, labels, weights, groups, options, seed=SEED, threads=run.threads, leaf_cells=leaf_cells
        )

    # The real doublets are examples of single cells at first, but outnumbered. Then they are left out.
    first = forest_on(np.ones(len(labels), dtype=bool), COARSE)[0]
    suspect = first.predict(design[: len(real)], run.threads)[:, -1] >= SUSPECT
    lost = np.flatnonzero((np.bincount(named[real], suspect) > MOST_LOST * np.bincount(named[real]))[:stray])
    usable = np.r_[~suspect | np.isin(named[real], lost), ~np.isin(named[pairs], lost).any(axis=1)]
    if not (usable & unseen).any():
        return None
    forest, importances = forest_on(usable, FINE)
    below = _share_below(forest.predict(design[usable & unseen])[:, -1])
    reliance = importances[: len(features)] / (importances[: len(features)].sum() or 1)
    curves = Calibration(np.tile(below, (len(classes), 1)).astype(np.float32))
    return Learner(features, classes, projections, forest, curves, reliance.astype(np.float32))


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
    right = min(observed[top], max(plain / BREAK_GATES, ORDINARY)) / max(of_sums[top], 0.25) * of_sums
    gain = np.where((GRID >= SUSPECT) & (GRID <= STRICTEST), WORTH * right - observed, 0)
    return float(GRID[gain.argmax()]) if gain.max() > 0 else np.inf


def _share_below(votes: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(votes), GRID) / len(votes)


def _weights(named: np.ndarray, real: np.ndarray, stray: int) -> np.ndarray:
    """Together about as much as the sums, with rare subsets given a little more than their share."""
    sizes = np.bincount(named, minlength=stray + 1)
    say = np.r_[sizes[:-1] ** 0.75 / (sizes[:-1] ** 0.75).sum(), STRAY_SAY * sizes[-1] / len(named)]
    return say[named[real]] / np.bincount(named[real])[named[real]]


def _pairs(named: np.ndarray, batches: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The positions of two cells of one batch and different subsets, as many for each kind of pair."""
    kinds: list[tuple[np.ndarray, np.ndarray]] = []
    for batch in np.unique(batches):
        subsets = (np.flatnonzero((batches == batch) & (named == subset)) for subset in np.unique(named))
        kinds += combinations([cells for cells in subsets if len(cells) >= FEWEST_CELLS], 2)
    each = min(SUMS, 2 * len(named)) // max(len(kinds), 1) + 1
    drawn = [np.column_stack([random.choice(cells, each) for cells in kind]) for kind in kinds]
    return np.vstack([np.empty((0, 2), dtype=np.intp), *drawn])
