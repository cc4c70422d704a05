import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

CORE = Path(__file__).parents[1] / "python" / "gateforest"
FLOORS = [
    "version",
    "errors",
    "tables",
    "progress",
    "language",
    "threads",
    "compiled",
    "atomic",
    "saved",
    "names",
    "hierarchy",
    "data",
    "neighbours",
    "classify",
    "reference",
    "diagnostics",
    "analysis",
    "workflows",
    "io",
    "report",
    "datasets",
    "app",
    "bridge",
    "_data",
    "get",
    "tl",
    "pp",
    "pl",
    "_files",
    "_app",
    "cli",
    "__main__",
]
FILES = {
    file.relative_to(CORE).with_suffix("").parts: ast.parse(file.read_text(encoding="utf-8"))
    for file in CORE.rglob("*.py")
}


def imported(place):
    """The files of the core that a file imports, each with the name that it takes."""
    for node in ast.walk(FILES[place]):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = (*place[: -node.level], *filter(None, (node.module or "").split(".")))
            for alias in node.names:
                ways = (
                    (*module, alias.name),
                    (*module, alias.name, "__init__"),
                    module,
                    (*module, "__init__"),
                )
                yield next(way for way in ways if way in FILES), alias.name


@pytest.mark.parametrize("floor", sorted({place[0] for place in FILES} - {"__init__"}))
def test_imports_point_down(floor):
    below = FLOORS[: FLOORS.index(floor) + 1]
    own = [place for place in FILES if place[0] == floor]
    assert [(place, other) for place in own for other, _ in imported(place) if other[0] not in below] == []


def test_no_folders_import_each_other():
    folders = {}
    for place in FILES:
        others = {other[:-1] for other, _ in imported(place)}
        nested = {o for o in others if o[: len(place) - 1] == place[:-1] or place[: len(o)] == o}
        folders.setdefault(place[:-1], set()).update(others - nested)
    assert len(list(TopologicalSorter(folders).static_order())) == len(folders)


def test_no_file_takes_anothers_private_name():
    taken = [(place, name) for place in FILES for _, name in imported(place)]
    assert [(place, name) for place, name in taken if name[0] == "_" and name != "__version__"] == []
