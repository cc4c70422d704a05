"""Taking cells down the hierarchy, one split after another, and the result."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.normalised import Normalised
from ..hierarchy import UNASSIGNED, Hierarchy, Subset
from ..progress import Progress
from . import notices
from .examples import Role
from .memory import MOST_CELLS
from .outcome import STATUSES, Outcome


@dataclass(frozen=True)
class Result:
    """Tables with one row for each cell, in the data's order."""

    columns: pd.DataFrame
    """Named by what follows the key: "", "_prob", "_status", "_best", "_l1", "_l2", ..., "_gated", and
    "_is_<state>"."""
    probabilities: pd.DataFrame
    """One float32 column for each subset, in the hierarchy's order, multiplied down the path."""
    roles: pd.DataFrame
    """One categorical column for each split, named as in `Model.splits`: what the cell was used for there."""

    @property
    def has_training_cells(self) -> bool:
        return bool(self.roles.isin(["trained", "evaluation"]).to_numpy().any())

    def members(self, subset: Subset) -> np.ndarray:
        """The ascending positions of the subset's cells, those of the subsets below it included."""
        if subset.name == self.roles.columns[0]:
            return np.flatnonzero(self.roles[subset.name].notna())
        return np.flatnonzero(self.columns[""].isin([below.name for below in subset.walk()]))


Task = tuple[Subset, np.ndarray, np.ndarray]
"""A split, the cells to decide for, and a mask of those among them that are labelled as its parent."""

Decide = Callable[[list[Task]], Iterable[Outcome]]
"""Decides for all splits of one depth, none of which bears on another."""


WORTH_FOLLOWING = 0.01
"""Below this probability of a subset, the split under it is not run for a cell, and is taken as even."""


def in_pairs[T](
    data: Normalised, hierarchy: Hierarchy, tasks: list[Task], work: Callable[[Task], T], progress: Progress
) -> Iterator[tuple[Subset, T]]:
    """Two splits at a time keep the cores busy while one is in a step that takes a single thread."""
    for group in [tasks] if len(data.cells) <= MOST_CELLS else ([task] for task in tasks):
        for split, _, members in group:
            notices.about_split(split, hierarchy, members.sum(), progress)
        yield from zip((task[0] for task in group), data.side_by_side(work, group, 2), strict=True)


def walk(hierarchy: Hierarchy, set_aside: np.ndarray, decide: Decide) -> Result:
    """`set_aside` is 0 for the cells to label, and else the code of the reason."""
    status, empty = -set_aside, set_aside < 0
    nodes = [hierarchy.root, *hierarchy.subsets]
    place = {node.name: i for i, node in enumerate(nodes)}
    label, gated, likeliest = np.zeros((3, len(empty)), dtype=np.int16)
    probabilities = np.full((len(empty), len(nodes)), np.nan, dtype=np.float32, order="F")
    probabilities[:, 0] = 1
    roles = dict.fromkeys(split.name for split in hierarchy.splits)

    def reaching(split: Subset) -> Task:
        at = place[split.name]
        reached = (label == at) | (gated == at) | (likeliest == at) | (probabilities[:, at] > WORTH_FOLLOWING)
        return split, (rows := np.flatnonzero(reached & ~empty)), label[rows] == at

    def by_depth() -> Iterable[tuple[Task, Outcome]]:
        splits = [hierarchy.root]
        while tasks := list(map(reaching, splits)):
            yield from zip(tasks, decide(tasks), strict=True)
            splits = [child for split in splits for child in split.children if child.children]

    for (split, rows, members), outcome in by_depth():
        at, children = place[split.name], np.array([place[child.name] for child in split.children])
        probabilities[:, children] = np.where(empty, np.nan, probabilities[:, at] / len(children))[:, None]
        probabilities[np.ix_(rows, children)] = probabilities[rows, at, None] * outcome.probabilities
        favourite = np.nan_to_num(outcome.probabilities).argmax(axis=1)
        for track, choice in ((label, outcome.choice), (gated, outcome.gated), (likeliest, favourite)):
            moves = (track[rows] == at) & (choice >= 0)
            track[rows[moves]] = children[choice[moves]]
        status[rows[members]] = np.maximum(-outcome.choice[members], 0)
        codes = np.full(len(empty), -1, dtype=np.int8)
        codes[rows[members]] = Role.UNUSED if outcome.roles is None else outcome.roles[members]
        roles[split.name] = pd.Categorical.from_codes(codes, [role.name.lower() for role in Role])
    return Result(
        _columns(hierarchy, label, status, gated, probabilities),
        pd.DataFrame(probabilities[:, 1:], columns=[node.name for node in nodes[1:]], copy=False),
        pd.DataFrame(roles),
    )


def _columns(
    hierarchy: Hierarchy, label: np.ndarray, status: np.ndarray, gated: np.ndarray, probabilities: np.ndarray
) -> pd.DataFrame:
    names = [UNASSIGNED, *(subset.name for subset in hierarchy.subsets)]

    def named(codes: np.ndarray) -> pd.Categorical:
        sizes = np.bincount(codes, minlength=1)
        used = [*(code for code in np.flatnonzero(sizes).tolist() if code), 0]
        return pd.Categorical.from_codes(codes, names).set_categories([names[c] for c in used if sizes[c]])

    columns = {
        "": named(label),
        "_prob": np.where(label > 0, probabilities[np.arange(len(label)), label].astype(float), np.nan),
        "_status": pd.Categorical.from_codes(status, STATUSES),
        "_best": named(_best(hierarchy, probabilities)),
    }
    paths = [[0], *([names.index(s.name) for s in hierarchy.path(name)] for name in names[1:])]
    for depth in range(1, max(map(len, paths)) + 1):
        columns[f"_l{depth}"] = named(np.array([path[:depth][-1] for path in paths])[label])
    return pd.DataFrame(columns | {"_gated": named(gated)})


def _best(hierarchy: Hierarchy, probabilities: np.ndarray) -> np.ndarray:
    """The likeliest leaf. A parent stands in for its leaves where its split could say nothing."""
    best, highest = np.zeros(len(probabilities), dtype=np.int32), np.full(len(probabilities), -1.0)
    for at, node in enumerate([hierarchy.root, *hierarchy.subsets]):
        ends_here = np.isnan(probabilities[:, at + 1]) if node.children else True
        better = ends_here & (probabilities[:, at] > highest)
        best[better], highest[better] = at, probabilities[better, at]
    return best
