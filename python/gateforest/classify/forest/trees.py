"""A random forest as plain arrays."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ...data.modality import BLOCK_ROWS
from ...data.normalised import evenly
from ...hierarchy import SplitOptions
from ...threads import in_blocks
from .projection import by_feature

CELLS_A_TREE, WORK_A_TREE = 5000, 35_000
"""A tree draws fewer cells the more features it has to try, which keeps its time bounded."""
FEATURES_A_TASK, CELLS_FOR_EDGES = 64, 1000


@dataclass(frozen=True)
class Forest:
    """Nodes of all trees in one list, each child after its parent."""

    roots: np.ndarray
    feature: np.ndarray
    """-1 at a leaf."""
    threshold: np.ndarray
    children: np.ndarray
    """Left and right. At a leaf, the first is its row of `leaves`."""
    left_share: np.ndarray
    """How much of a cell goes left when the feature is unmeasured."""
    leaves: np.ndarray

    @classmethod
    def from_trees(cls, trees: Sequence[Sequence[np.ndarray]]) -> Forest:
        """Each tree has the first four arrays for its own nodes, and then the classes' weight at each.

        Where a feature had gaps in training, the tree has learnt which way they go. For any other, a cell
        goes both ways, in the proportion that the training cells did.
        """
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        feature, threshold, children, share, weights = (
            np.concatenate([t[i] for t in trees]) for i in range(5)
        )
        leaf, children = feature < 0, children + np.repeat(roots, sizes)[:, None]
        children[leaf] = np.arange(leaf.sum())[:, None]
        votes = weights[leaf] / weights[leaf].sum(axis=1, keepdims=True)
        return cls(roots, feature, threshold, children, share, votes.astype(np.float32))

    def predict(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Cells by classes: the mean vote of the trees."""
        from .kernel import vote

        arrays = (self.roots, self.feature, self.threshold, self.children, self.left_share, self.leaves)
        depth = self._depth()

        def votes(part: slice) -> np.ndarray:
            return vote(by_feature(values[part]), *arrays, depth)

        parts = in_blocks(votes, len(values), threads, BLOCK_ROWS)
        return np.hstack([np.empty((self.leaves.shape[1], 0)), *parts]).T / len(self.roots)

    def _depth(self) -> int:
        nodes, depth = self.roots, 0
        while len(nodes := self.children[nodes[self.feature[nodes] >= 0]].ravel()):
            depth += 1
        return depth

    def is_sound(self, features: int) -> bool:
        """Whether walking it stays within its arrays and ends. The compiled walk checks nothing."""
        count, inner = len(self.feature), self.feature >= 0
        if not (
            len(self.roots) and len(self.threshold) == len(self.children) == len(self.left_share) == count
        ):
            return False
        leaf_rows = self.children[~inner, 0]
        return bool(
            np.array_equal(np.sort(np.r_[self.roots, self.children[inner].ravel()]), np.arange(count))
            and (self.children[inner] > np.flatnonzero(inner)[:, None]).all()
            and (self.feature < features).all()
            and ((leaf_rows >= 0) & (leaf_rows < len(self.leaves))).all()
            and all(((a >= 0) & (a <= 1)).all() for a in (self.left_share, self.leaves))
        )


def grow(
    values: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    groups: Sequence[np.ndarray],
    options: SplitOptions,
    *,
    seed: int,
    threads: int,
    leaf_cells: int = 1,
    targets: np.ndarray | None = None,
    draws: np.ndarray | None = None,
) -> tuple[Forest, np.ndarray]:
    """A forest and its features' importances. Each group of rows grows an equal share of the trees.

    `targets` are cells by classes, and by default say the same as the `labels`. Each tree draws a class for
    every cell from them, and its leaves hold their mean.
    `draws` are the cells' random numbers, which decide the trees that each is in.
    """
    from .growing import grow_tree

    (bins, edges), width = _in_bins(values, threads), values.shape[1]
    has_gaps = np.isnan(values).any(axis=0)
    targets = np.array(
        np.eye(labels.max() + 1)[labels] if targets is None else targets, np.float32, order="C"
    )
    # With one fixed class, the trees would learn a doubtful cell by heart, and vote surely for it.
    cumulative = np.cumsum(targets.T**2, axis=0)
    borders = cumulative[:-1] / cumulative[-1]
    draws = np.random.default_rng(seed).random(len(values)) if draws is None else draws
    most = min(CELLS_A_TREE, int(WORK_A_TREE / np.sqrt(width)))
    expected = [weights[rows] / weights[rows].sum() * min(len(rows), most) for rows in groups]
    tries = {"sqrt": np.sqrt(width), "log2": np.log2(width)}.get(str(options.max_features))
    tries = max(int(float(options.max_features) * width if tries is None else tries), 1)
    limits = targets.shape[1], tries, options.max_depth or len(values), leaf_cells

    def one_tree(number: int) -> tuple[np.ndarray, ...]:
        random, group = np.random.default_rng([seed, number]), number % len(groups)
        # A Bayesian bootstrap, rounded at random. A cell's weight doesn't depend on which others are there.
        one, other = np.modf(draws[groups[group]] * random.uniform(1e6, 2e6, (2, 1)))[0]
        classes = (np.modf(draws * random.uniform(1e6, 2e6))[0] > borders).sum(axis=0, dtype=np.uint32)
        times = np.zeros(len(values), np.intp)
        times[groups[group]] = other - expected[group] * np.log1p(-one)
        times[groups[group][0]] += not times.any()
        cells = np.flatnonzero(times).astype(np.uint32)
        return grow_tree(
            bins, edges, has_gaps, classes, targets, cells, times, limits, int(random.integers(2**31))
        )

    with ThreadPoolExecutor(threads) as pool:
        trees = list(pool.map(one_tree, range(options.trees)))
    return Forest.from_trees(trees), np.mean([tree[-1] / (tree[-1].sum() or 1) for tree in trees], axis=0)


def _in_bins(values: np.ndarray, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """Half of the edges are evenly spaced, for the gaps between subsets, and half follow the cells."""
    from .growing import EDGES, put_in_bins

    values = by_feature(values)
    low, high = (np.nan_to_num(side.reduce(values, axis=1)) for side in (np.fmin, np.fmax))
    ranked = np.sort(values.take(evenly(np.arange(values.shape[1]), CELLS_FOR_EDGES), axis=1))
    by_cells = ranked[:, np.linspace(0, ranked.shape[1] - 1, EDGES // 2).astype(int)]
    even = np.linspace(low, high, EDGES // 2, endpoint=False, axis=1, dtype=np.float32)
    edges = np.sort(np.hstack([even, np.fmin(by_cells, high[:, None])]))
    bins = np.empty(values.shape, dtype=np.uint8)

    def fill(part: slice) -> None:
        put_in_bins(values[part], edges[part], bins[part])

    in_blocks(fill, len(bins), threads, FEATURES_A_TASK)
    return bins, np.ascontiguousarray(edges)
