"""Droplets that hold cells of two top-level subsets. Sums of the data's own cells show what those look like."""

from itertools import combinations

import numpy as np

from ..forest import Calibration
from ..forest.calibration import GRID
from ..forest.trees import grow
from ..hierarchy import SplitOptions
from .features import FeatureReader
from .learning import projected
from .roles import capped
from .run import Run
from .selection import select_features
from .split_model import Learner

DROPLETS, SUMS, FEWEST_CELLS = 8000, 4000, 20
GENES, TREES, LEAF_CELLS = 100, 30, 5
SUSPECT = 0.5
"""With more of the votes, a droplet is no example of a single cell. With fewer, it is never a doublet."""
TOP, STRAY_SAY, WORTH, PAIRS, RARE, ROUNDS = 0.5, 0.3, 2, 0.0, 0.75, 2
HELD_OUT = 5
"""Every fifth sum is held out, to show how the forest votes on doublets that it has not seen."""


def learn_doublets(
    run: Run, rows: np.ndarray, memberships: np.ndarray, options: SplitOptions, seed: int
) -> Learner | None:
    """`memberships` are the rows' in the top split's classes. None unless a batch has two of its subsets."""
    random, doublet = np.random.default_rng(seed), memberships.shape[1]
    rows, memberships = rows[memberships.any(axis=1)], memberships[memberships.any(axis=1)]
    labels, batches = memberships.argmax(axis=1), run.data.batch[rows]
    sure = (memberships.max(axis=1, initial=0) > 0.9) & (labels < doublet - 1)
    if not len(pairs := _pairs(rows[sure], labels[sure], batches[sure], random)):
        return None
    kept = capped(labels, batches, random.random(len(rows)), DROPLETS)
    # Rare subsets get more than their share of the say. Strays don't, since the real doublets are among them.
    sizes = np.bincount(labels, minlength=doublet)
    say = np.r_[sizes[:-1] ** RARE / (sizes[:-1] ** RARE).sum(), STRAY_SAY * sizes[-1] / len(labels)]
    weights = np.r_[say[labels[kept]] / np.bincount(labels[kept])[labels[kept]], np.full(len(pairs), 1 / len(pairs))]
    classes, labels = np.unique(np.r_[labels[kept], np.full(len(pairs), doublet)], return_inverse=True)
    options = options.updated({"genes": min(options.genes, GENES), "trees": TREES, "max_features": "sqrt"})
    if not (features := select_features(run, None, options, rows[kept], labels[: len(kept)])):
        return None
    reader, is_sum = FeatureReader(run, None, features), labels == len(classes) - 1
    values = np.vstack([reader.read(rows[kept]), reader.job(*pairs.T).result()])
    projections, design = projected(values, labels, features)
    # The real doublets are among the examples at first, outnumbered by the sums. The second forest is rid of them.
    held = is_sum & (np.arange(len(labels)) % HELD_OUT == 0)
    examples = np.flatnonzero(~held)
    for last in [False] * (ROUNDS - 1) + [True]:
        forest, importances = grow(
            design, labels, weights, [examples], options, seed=seed, threads=run.threads, leaf_cells=LEAF_CELLS
        )
        if not last:
            examples = np.flatnonzero(~held & (is_sum | (forest.predict(design, run.threads)[:, -1] < SUSPECT)))
    below = _share_below(forest.predict(design[held])[:, -1])
    curves = Calibration(np.tile(below, (len(classes), 1)).astype(np.float32))
    reliance = (importances[: len(features)] / (importances[: len(features)].sum() or 1)).astype(np.float32)
    return Learner(features, classes, projections, forest, curves, reliance)


def find_doublets(run: Run, learner: Learner | None) -> np.ndarray:
    """A mask of all droplets."""
    found, rows = np.zeros(len(run.data.cells), dtype=bool), np.flatnonzero(~run.data.empty)
    if learner is not None:
        votes, enough = learner.votes(FeatureReader(run, None, learner.features), rows)
        for batch in np.unique(run.data.batch[rows[enough]]):
            own = enough & (run.data.batch[rows] == batch)
            found[rows[own]] = votes[own, -1] >= _threshold(votes[own, -1], 1 - learner.calibration.curves[-1])
    return found


def _threshold(votes: np.ndarray, of_sums: np.ndarray) -> float:
    """The vote that makes the fewest mistakes in one batch. `of_sums` is the sums' share from each of `GRID` on.

    The highest votes are those of doublets alone, so they tell how many the batch holds. One without any loses
    no cells to the mere look of a doublet.
    """
    observed, top = 1 - _share_below(votes), np.flatnonzero(of_sums >= TOP).max()
    gain = np.where(GRID >= SUSPECT, WORTH * observed[top] / of_sums[top] * of_sums - observed, 0)
    return float(GRID[gain.argmax()]) if gain.max() > 0 else np.inf


def _share_below(votes: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(votes), GRID) / len(votes)


def _pairs(rows: np.ndarray, labels: np.ndarray, batches: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Cells of one batch and two subsets. Common pairs get more sums, but short of their real share."""
    kinds = []
    for batch in np.unique(batches):
        subsets = (rows[(batches == batch) & (labels == label)] for label in np.unique(labels))
        kinds += combinations([cells for cells in subsets if len(cells) >= FEWEST_CELLS], 2)
    weights = np.array([(len(one) * len(other)) ** PAIRS for one, other in kinds])
    sizes = np.ceil(min(SUMS, 2 * len(rows)) * weights / (weights.sum() or 1)).astype(int)
    pairs = [np.column_stack([random.choice(cells, n) for cells in kind]) for kind, n in zip(kinds, sizes, strict=True)]
    return np.vstack([np.empty((0, 2), dtype=np.intp), *pairs])
