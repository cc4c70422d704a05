"""What ambient RNA alone would do to a subset's genes.

A sample's ambient RNA comes from its own cells, so their summed counts stand for its profile. A subset's
share of it shows in the genes that are plentiful in the sample and that the subset does not transcribe.
"""

import numpy as np

from .design import Design

FOREIGN, MIN_GENES, MOST_GENES = 0.25, 3, 50
"""A gene is foreign to a subset that has under this share of the sample's level."""
NEARLY_AS_LOW = 3
"""And under this many times the share of the most foreign genes."""


def ambient_change(counts: np.ndarray, soup: np.ndarray, design: Design) -> np.ndarray:
    """For each gene, in log2. `counts` are the subset's and `soup` all cells', both as units by genes."""
    rates, soup = (table / np.maximum(table.sum(axis=1, keepdims=True), 1e-9) for table in (counts, soup))
    level = soup.mean(axis=0)
    # One count is added, so that a rare gene doesn't look foreign by chance.
    ratio = (counts.sum(axis=0) + 1) / (counts.sum(axis=1) @ soup + 1)
    foreign = np.flatnonzero(ratio < FOREIGN)
    if len(foreign) < MIN_GENES:
        return np.zeros(len(level))
    foreign = foreign[np.argsort(-level[foreign], kind="stable")[:MOST_GENES]]
    foreign = foreign[ratio[foreign] <= NEARLY_AS_LOW * np.quantile(ratio[foreign], 0.25)]
    # No gene has more say than the typical one of these, since any one may truly be induced in the subset.
    weights = np.minimum(np.median(level[foreign]) / level[foreign], 1)
    share = np.minimum(rates[:, foreign] @ weights / (soup[:, foreign] @ weights + 1e-12), 1)[:, None]
    # Only differences in the share count, since genes that the subset transcribes a little raise it in all.
    added = share * soup - (share * soup).mean(axis=0) - (share - share.mean()) * rates.mean(axis=0)
    expected = np.maximum(rates.mean(axis=0) + added, 0) + 0.5 / counts.sum(axis=1).mean()
    change = np.linalg.pinv(design.matrix)[-1] @ np.log2(expected)
    return change - np.median(change[np.argsort(-rates.mean(axis=0))[: len(change) // 10 + 1]])
