"""The features that each split's forest relies on, and how they differ between its subsets."""

from collections.abc import Iterator
from math import isnan

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..classify import Model
from ..classify.features import FeatureReader
from ..data import PROTEIN, RNA
from ..data.channels import Channel
from ..data.normalised import evenly
from ..hierarchy import Subset
from ..tables import Row, table
from .expression import MOST_CELLS, comparable, detected
from .values import read
from .view import Inspection, splits_of

_COLUMNS = (
    "node subset rank:i modality feature importance:f in_gate:b direction auroc:f log2_fold_change:f mean:f "
    "mean_rest:f detected:f detected_rest:f detection_change:f p_value:f"
)


def importances(model: Model, split: str | None = None, top: int | None = None) -> pd.DataFrame:
    """The `top` features of each split. `in_gate` marks those that its gates name."""
    found = model.importances
    found = found[found["node"].isin([node.name for node in splits_of(model.hierarchy, split)])]
    named = {
        (node, feature.modality, feature.name)
        for node, trained in model.split_models.items()
        for feature in (trained.learner.features if trained.learner else ())
        if feature.marker is not None
    }
    found = found.assign(
        in_gate=[tuple(row) in named for row in found[["node", "modality", "feature"]].values]
    )
    found.insert(1, "rank", found.groupby("node").cumcount() + 1)
    return found[found["rank"] <= (np.inf if top is None else top)].reset_index(drop=True)


def rank_markers(view: Inspection, split: str | None = None, top: int | None = None) -> pd.DataFrame:
    """Each subset against its siblings, for the features of their split in order of importance.

    The forest picked these features from all the data has, so `p_adjusted` is corrected for that many.
    """
    parts = [table(f"{_COLUMNS} p_adjusted:f", [])]
    for node in view.splits(split):
        ranked = importances(view.model, node.name)
        known = view.cells.modalities
        candidates = sum(len(known[name].features) for name in set(ranked["modality"]) if name in known)
        for _, own in table(_COLUMNS, _compare(view, node, ranked)).groupby("subset", sort=False):
            own = own.assign(p_adjusted=adjusted(own["p_value"].to_numpy(), candidates))
            parts.append(own[own["rank"] <= (np.inf if top is None else top)])
    return pd.concat(parts, ignore_index=True)


def best_markers(ranked: pd.DataFrame, top: int) -> pd.DataFrame:
    """From `rank_markers`: each subset's most important features among those that mark it.

    A feature marks the subset in which its mean is highest, if it is significantly up there, and twice as
    high or detected in 10% more of the cells.
    """
    highest = ranked["mean"] == ranked.groupby(["node", "modality", "feature"])["mean"].transform("max")
    large = (ranked["log2_fold_change"] >= 1) | (ranked["detection_change"] >= 0.1)
    large |= ranked["log2_fold_change"].isna() & (ranked["auroc"] >= 0.7)
    marking = ranked[highest & large & (ranked["auroc"] > 0.5) & (ranked["p_adjusted"] < 0.05)]
    return marking.groupby(["node", "subset"], sort=False).head(top).reset_index(drop=True)


def rank_sum(own: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, without its NaNs: the AUROC, and Wilcoxon's two-sided p-value.

    The p-value is by the normal approximation, corrected for ties and continuity.
    """
    from .ranking_kernel import wins_and_ties

    wins, ties, m, n = wins_and_ties(*(np.sort(np.require(side.T, np.float32, "C")) for side in (own, rest)))
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(m * n / 12 * (m + n + 1 - ties / ((m + n) * (m + n - 1))))
        p_values = 2 * ndtr((0.5 - np.abs(wins - m * n / 2)) / spread)
        return wins / (m * n), np.fmin(p_values, 1)


def column_means(values: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Over the rows of each mask, without the NaNs. NaN where a column has nothing else."""
    weights = np.vstack(list(masks)).astype(float)
    with np.errstate(invalid="ignore"):
        sums, sizes = weights @ values, weights.sum(axis=1, keepdims=True).repeat(values.shape[1], axis=1)
    known = np.isfinite(values[:, gappy := ~np.isfinite(sums).all(axis=0)])
    sums[:, gappy], sizes[:, gappy] = weights @ np.where(known, values[:, gappy], 0), weights @ known
    return (sums / np.where(sizes > 0, sizes, np.nan)).reshape(*masks.shape[:-1], values.shape[1])


def adjusted(p_values: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's adjustment, as if the rest of the `tests` had given 1."""
    from scipy.stats import false_discovery_control

    return np.minimum(false_discovery_control(p_values) * max(tests / max(len(p_values), 1), 1), 1)


def _compare(view: Inspection, split: Subset, ranked: pd.DataFrame) -> Iterator[Row]:
    if (learner := view.model.split_models[split.name].learner) is None:
        return
    reader, markers = FeatureReader(view.run, None, learner.features), view.run.markers
    by_name: dict[tuple[str, str], list[Channel]] = {}
    for feature, channel in zip(learner.features, reader.channels, strict=True):
        by_name.setdefault((feature.modality, feature.name), []).append(channel)
    # Which of two features of one name an importance belongs to is not recorded, so neither is tested.
    features = [row for row in ranked.itertuples() if len(by_name[row.modality, row.feature]) == 1]
    channels = [by_name[row.modality, row.feature][0] for row in features]
    is_antibody = np.array([channel.modality == PROTEIN for channel in channels], dtype=bool)
    is_logged = [
        c.modality == RNA or (c.modality == PROTEIN and markers.data.is_counts(PROTEIN)) for c in channels
    ]
    members, chosen = view.members(split), view.chosen(split)
    groups = [
        [evenly(members[side], MOST_CELLS) for side in (chosen == k, (chosen >= 0) & (chosen != k))]
        for k in range(len(split.children))
    ]
    rows = np.unique(np.concatenate([side for sides in groups for side in sides]))
    raw = read(markers, channels, rows)
    values = comparable(markers, channels, rows, raw)
    with np.errstate(over="ignore"):
        linear = np.maximum(np.expm1(raw), 0)
    positive = np.where(is_antibody, detected(PROTEIN, values), detected(RNA, values)) + 0 * values
    masks = np.array([[np.isin(rows, side) for side in sides] for sides in groups])
    averages = (column_means(own, masks) for own in (values, linear, positive))
    for child, (own, rest), means, levels, shares in zip(split.children, masks, *averages, strict=True):
        auroc, p_value = rank_sum(*(values.T.compress(side, axis=1).T for side in (own, rest)))
        # A pseudocount that doesn't depend on the group's size, so that a silent gene has no fold change.
        with np.errstate(invalid="ignore"):
            fold = np.where(is_logged, np.subtract(*np.log2(levels + 0.01)), np.nan)
        direction = np.select([means[0] > means[1], means[0] < means[1]], ["up", "down"], "same")
        numbers = np.vstack([auroc, fold, means, shares, shares[0] - shares[1], p_value]).T
        for row, way, found in zip(features, direction.tolist(), numbers.tolist(), strict=True):
            named = split.name, child.name, row.rank, row.modality, row.feature, row.importance, row.in_gate
            if not isnan(found[0]):
                yield *named, way, *found
