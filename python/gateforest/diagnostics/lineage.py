"""The hierarchy as a drawing: a colour and a place for each subset."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..hierarchy import UNASSIGNED, Hierarchy, Subset
from ..tables import table

GREY = "#b4b4b4"
FIRST_HUE, APART, SIBLINGS_APART = 5.0, 0.1, 0.15
"""Distances in Oklab, beyond which two colours need not be pushed."""
LIGHTNESS = (0.63, 0.79, 0.5)
"""Subsets take these in turn, so that neighbours differ for colour-blind readers too."""
# Björn Ottosson's matrices from Oklab to linear sRGB.
_TO_CONES = np.array([[1, 0.3963378, 0.2158038], [1, -0.1055613, -0.0638542], [1, -0.0894842, -1.2914855]])
_TO_RGB = np.array(
    [
        [4.0767417, -3.3077116, 0.2309699],
        [-1.268438, 2.6097574, -0.3413194],
        [-0.0041961, -0.7034186, 1.7076147],
    ]
)


def colours(hierarchy: Hierarchy) -> pd.DataFrame:
    """Each lineage has an arc of the hue circle, and shares it out among its subsets."""
    return table("subset colour", [*_chosen(_outline(hierarchy.root)), (UNASSIGNED, GREY)])


class _Node(NamedTuple):
    """All of a subset that its colour depends on."""

    name: str
    children: tuple[_Node, ...]
    leaves: int


def _outline(subset: Subset) -> _Node:
    children = tuple(map(_outline, subset.children))
    return _Node(subset.name, children, sum(child.leaves for child in children) or 1)


@lru_cache(maxsize=8)
def _chosen(root: _Node) -> list[tuple[str, str]]:
    lab, codes = _candidates()
    nearest = np.full(len(lab), np.inf)
    chosen: dict[str, int] = {}
    top, *arcs = _arcs(root, FIRST_HUE, FIRST_HUE + 360)
    siblings = {child.name: node.children for node, *_ in (top, *arcs) for child in node.children}
    for i, (subset, start, end) in enumerate(sorted(arcs, key=lambda arc: _turn(arc[0], root))):
        hue, muted = np.radians((start + end) / 2), subset.children and subset not in root.children
        lightness, chroma = (0.6, 0.06) if muted else (LIGHTNESS[i % len(LIGHTNESS)], 0.15)
        beside = [chosen[own.name] for own in siblings[subset.name] if own.name in chosen]
        nearest_sibling = np.linalg.norm(lab[:, None] - lab[beside], axis=2).min(axis=1, initial=np.inf)
        # Lightness gives way before hue does, and both before two colours come too close.
        offset = (lab - [lightness, chroma * np.cos(hue), chroma * np.sin(hue)]) * [0.4, 1, 1]
        crowding = 2 * np.maximum(APART - nearest, 0) + 6 * np.maximum(SIBLINGS_APART - nearest_sibling, 0)
        chosen[subset.name] = int((np.linalg.norm(offset, axis=1) + crowding).argmin())
        nearest = np.minimum(nearest, np.linalg.norm(lab - lab[chosen[subset.name]], axis=1))
    return [(subset.name, codes[chosen[subset.name]]) for subset, *_ in arcs]


def _turn(subset: _Node, root: _Node) -> int:
    """Lineages choose their colours first and leaves next, because most cells are drawn in those."""
    return 0 if subset in root.children else 2 if subset.children else 1


def _arcs(node: _Node, start: float, end: float) -> Iterator[tuple[_Node, float, float]]:
    yield node, start, end
    sizes = np.array([child.leaves**0.75 for child in node.children])
    for child, size in zip(node.children, sizes / (sizes.sum() or 1) * (end - start), strict=True):
        yield from _arcs(child, start + 0.06 * size, start + 0.94 * size)
        start += size


@cache
def _candidates() -> tuple[np.ndarray, list[str]]:
    """Colours that a screen can show and that stand out on white: in Oklab, and as codes."""
    axes = np.arange(0.38, 0.86, 0.03), np.arange(0.06, 0.2, 0.025), np.arange(0.0, 360, 4)
    lightness, chroma, hue = (axis.ravel() for axis in np.meshgrid(*axes))
    lab = np.column_stack([lightness, chroma * np.cos(np.radians(hue)), chroma * np.sin(np.radians(hue))])
    linear = (lab @ _TO_CONES.T) ** 3 @ _TO_RGB.T
    possible = ((linear >= 0) & (linear <= 1)).all(axis=1)
    linear = linear[possible]
    rgb = np.round(255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055))
    return lab[possible], ["#" + bytes(row).hex() for row in rgb.astype(np.uint8)]
