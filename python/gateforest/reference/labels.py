"""From the reference cells' votes to one path of the hierarchy."""

import numpy as np
import pandas as pd

from ..classify.outcome import DOUBT, STRAY, UNMEASURED, UNTRAINED, Outcome
from ..classify.walk import walk
from ..hierarchy import Hierarchy, SplitOptions, Subset

LEAST_SCORE = 0.5
LEAST_LABELLED = 0.1
"""Where labelled cells have less of the weight than this, the reference has no opinion."""


def transfer_labels(hierarchy: Hierarchy, votes: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    """`votes` is cells by the root and the subsets. A reference cell left at a parent votes to stop there."""
    place = {node.name: i for i, node in enumerate(hierarchy.root.walk())}

    def decide(split: Subset, rows: np.ndarray, members: np.ndarray) -> Outcome:
        own = votes[rows]
        below = [own[:, [place[node.name] for node in child.walk()]].sum(axis=1) for child in split.children]
        shares = np.column_stack([*below, own[:, place[split.name]]])
        totals = shares.sum(axis=1)
        shares /= np.where(totals > 0, totals, 1)[:, None]
        at_top, best = split is hierarchy.root, shares[:, :-1].argmax(axis=1)
        choice = np.select(
            [
                at_top & (score[rows] < LEAST_SCORE),
                at_top & (totals < LEAST_LABELLED),
                shares[:, :-1].max(axis=1) <= SplitOptions().min_probability,
            ],
            [STRAY, UNTRAINED, DOUBT],
            best,
        )
        # The votes hold only if the cell is of a type that the reference has.
        known = score[rows, None] if at_top else 1
        return Outcome(choice, shares[:, :-1] * known, np.full(len(rows), -1))

    return walk(hierarchy, UNMEASURED * np.isnan(score), decide).columns.drop(columns="_gated")
