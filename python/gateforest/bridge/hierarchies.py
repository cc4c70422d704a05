"""Hierarchies for R, which holds one as its text."""

from collections.abc import Mapping
from typing import Any

from ..hierarchy import Hierarchy


def pack_hierarchy(hierarchy: Hierarchy) -> dict[str, Any]:
    return {"text": hierarchy.to_text(), "preset": hierarchy.preset}


def unpack_hierarchy(hierarchy: Any) -> Hierarchy:
    """A hierarchy that is ready to use, from its packed form, its path or a preset's name."""
    return Hierarchy.load(_unfinished(hierarchy))


def read(hierarchy: Any) -> dict[str, Any]:
    return pack_hierarchy(_unfinished(hierarchy))


def build(contents: Mapping[str, Any]) -> dict[str, Any]:
    return pack_hierarchy(Hierarchy.from_dict(contents) if contents else Hierarchy.empty())


def write(hierarchy: Any, file: str) -> None:
    _unfinished(hierarchy).save(file)


def tree(hierarchy: Any) -> str:
    return str(_unfinished(hierarchy))


def edit(hierarchy: Any, method: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    return pack_hierarchy(getattr(_unfinished(hierarchy), method)(**arguments))


def graft(hierarchy: Any, other: Any, under: str, replace: bool) -> dict[str, Any]:
    return pack_hierarchy(_unfinished(hierarchy).graft(unpack_hierarchy(other), under=under, replace=replace))


def _unfinished(hierarchy: Any) -> Hierarchy:
    """One that is still being built may have no subsets."""
    if isinstance(hierarchy, Mapping):
        return Hierarchy.from_text(hierarchy["text"], preset=hierarchy.get("preset"))
    return Hierarchy.load(hierarchy)
