"""The compiled growing of one tree, by Gini impurity, on values that were put in bins once for all trees."""

import numpy as np

from ...compiled import compiled

EDGES, MISSING = 254, 255


@compiled
def put_in_bins(values: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    """Both are features by cells. A bin is how many of the feature's `edges` lie below the value."""
    cells, below = np.empty(values.shape[1], dtype=np.uint32), np.empty(values.shape[1], dtype=np.uint32)
    for feature, own in enumerate(values):
        # Most genes are at their lowest in most cells. The other cells are searched side by side.
        count = np.uint64(0)
        for cell, value in enumerate(own):
            bins[feature, cell], cells[count], below[count] = 0 if value == value else MISSING, cell, 0
            count += np.uint64(value > edges[feature, 0])
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            for i in range(count):
                below[i] += step * (
                    edges[feature, np.uint32(min(below[i] + step, EDGES) - 1)] < own[cells[i]]
                )
        for i in range(count):
            bins[feature, cells[i]] = min(below[i], EDGES)


@compiled
def grow_tree(
    bins: np.ndarray,
    edges: np.ndarray,
    had_gaps: np.ndarray,
    labels: np.ndarray,
    targets: np.ndarray,
    cells: np.ndarray,
    times: np.ndarray,
    limits: tuple[int, int, int, int],
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The nodes' arrays as a `Forest` has them, with each leaf's sum of `targets`, and the features' gains.

    `cells` were drawn, each as often as `times` says for all cells.
    The `limits` are the number of classes, the features to try
    at a node, the depth, and the fewest cells in a leaf.
    """
    classes, tries, depth_limit, leaf_cells = limits
    np.random.seed(seed)  # noqa: NPY002 (numba's own stream for this thread, not NumPy's)
    most = 2 * len(cells)
    feature, threshold = np.full(most, -1, np.int32), np.zeros(most, np.float32)
    children, left_share = np.zeros((most, 2), np.int32), np.zeros(most, np.float32)
    weights, spans = np.zeros((most, classes), np.int32), np.zeros((most, 3), np.int64)
    gains, order = np.zeros(len(bins)), np.arange(len(bins))
    histogram, sizes = np.zeros((MISSING + 1, classes), np.int32), np.zeros(MISSING + 1, np.int32)
    used, left = np.empty(MISSING + 2, np.uint8), np.empty(classes, np.int32)
    own_labels, own_times = np.empty(len(cells), np.uint32), np.empty(len(cells), np.int32)
    spans[0, 1], count = len(cells), 1
    for node in range(most):
        if node == count:
            break
        start, end, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        own, total = cells[start:end], weights[node]
        for i in range(len(own)):
            own_labels[i], own_times[i] = labels[own[i]], times[own[i]]
            total[own_labels[i]] += own_times[i]
        weight = squares = 0
        for k in range(classes):
            weight, squares = weight + total[k], squares + np.int64(total[k]) * total[k]
        if depth >= depth_limit or len(own) < 2 * leaf_cells or squares == weight * weight:
            continue
        best, chosen, tried = (-1.0, 0, 0, False, 0), -1, 0
        for i in range(len(order)):
            j = np.random.randint(i, len(order))  # noqa: NPY002
            order[i], order[j] = order[j], order[i]
            filled = _count(bins[order[i]], own, own_labels, own_times, histogram, sizes, used)
            if filled > 1:
                tried += 1
                found = _best_cut(histogram, sizes, used[:filled], total, len(own), leaf_cells, left)
                if found[0] > best[0]:
                    best, chosen = found, order[i]
            for k in range(filled):
                histogram[used[k]], sizes[used[k]] = 0, 0
            if tried == tries:
                break
        if chosen < 0:
            continue
        feature[node] = chosen
        score, low, high, missing_left, left_weight = best
        middle = start + _partition(own, bins[chosen], low, missing_left)
        cut = np.inf if high == MISSING else edges[chosen, low] / 2 + edges[chosen, high - 1] / 2
        threshold[node] = cut
        left_share[node] = missing_left if had_gaps[chosen] else left_weight / weight
        gains[chosen] += score - squares / weight
        children[node, 0], spans[count, 0], spans[count, 1] = count, start, middle
        children[node, 1], spans[count + 1, 0], spans[count + 1, 1] = count + 1, middle, end
        spans[count, 2] = spans[count + 1, 2] = depth + 1
        count += 2
    sums = np.zeros((count, classes), np.float32)
    for node in range(count):
        for cell in cells[spans[node, 0] : spans[node, 1] if feature[node] < 0 else 0]:
            for k in range(classes):
                sums[node, k] += times[cell] * targets[cell, k]
    return feature[:count], threshold[:count], children[:count], left_share[:count], sums, gains


@compiled
def _count(
    bins: np.ndarray,
    cells: np.ndarray,
    labels: np.ndarray,
    times: np.ndarray,
    histogram: np.ndarray,
    sizes: np.ndarray,
    used: np.ndarray,
) -> int:
    """Fills the histogram, and lists its bins that have cells in `used`, in rising order."""
    filled = 0
    for i in range(len(cells)):
        own = bins[cells[i]]
        used[filled] = own
        filled += sizes[own] == 0
        sizes[own] += 1
        histogram[own, labels[i]] += times[i]
    if filled > 16:
        filled = 0
        for own in range(MISSING + 1):
            used[filled] = own
            filled += sizes[own] > 0
    else:
        for i in range(1, filled):
            while i and used[i - 1] > used[i]:
                used[i - 1], used[i], i = used[i], used[i - 1], i - 1
    return filled


@compiled
def _best_cut(
    histogram: np.ndarray,
    sizes: np.ndarray,
    used: np.ndarray,
    total: np.ndarray,
    cells: int,
    leaf_cells: int,
    left: np.ndarray,
) -> tuple[float, int, int, bool, int]:
    """Its score, the bins on both sides, whether unmeasured cells go left, and the weight that does."""
    best, weight, has_gaps = (-1.0, 0, 0, False, 0), total.sum(), sizes[MISSING] > 0
    for gaps_left in range(1 + has_gaps):
        for k in range(len(total)):
            left[k] = histogram[MISSING, k] * gaps_left
        left_cells = sizes[MISSING] * gaps_left
        for i in range(len(used) - 1 - gaps_left):
            left_cells += sizes[used[i]]
            left_weight, left_squares, right_squares = 0, 0, 0
            for k in range(len(total)):
                left[k] += histogram[used[i], k]
                left_weight += left[k]
                left_squares += np.int64(left[k]) * left[k]
                right_squares += np.int64(total[k] - left[k]) * (total[k] - left[k])
            if min(left_cells, cells - left_cells) >= leaf_cells:
                score = left_squares / left_weight + right_squares / (weight - left_weight)
                if score > best[0]:
                    goes_left = gaps_left == 1 if has_gaps else 2 * left_weight > weight
                    best = score, np.int64(used[i]), np.int64(used[i + 1]), goes_left, left_weight  # type: ignore[assignment]
    return best


@compiled
def _partition(cells: np.ndarray, bins: np.ndarray, low: int, missing_left: bool) -> int:
    """Moves the cells that go left to the front, and gives their number."""
    front = 0
    for i in range(len(cells)):
        own = bins[cells[i]]
        cells[front], cells[i] = cells[i], cells[front]
        front += own <= low or (own == MISSING and missing_left)
    return front
