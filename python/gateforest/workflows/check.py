"""Try a hierarchy on the data before training: what its gates catch, and which of them can work."""

from ..classify import adaptation
from ..data.screened import Screened
from ..diagnostics import Check
from ..hierarchy import Hierarchy, HierarchyLike
from ..progress import Progress, silent
from .arguments import checked_registration, named_modalities
from .container import Container, Selection
from .staining import read_for_gates


def check(
    data: Container,
    hierarchy: HierarchyLike,
    selection: Selection,
    progress: Progress = silent,
    registration: str = "landmark",
) -> Check:
    hierarchy, registration = Hierarchy.load(hierarchy), checked_registration(registration)
    cells = read_for_gates(data, selection, named_modalities(hierarchy), progress)
    return Check.start(cells, hierarchy, registration=registration, progress=progress)


def adapt(data: Container, hierarchy: HierarchyLike, selection: Selection, progress: Progress) -> Hierarchy:
    hierarchy = Hierarchy.load(hierarchy)
    cells = data.read(selection, named_modalities(hierarchy), progress)
    return adaptation.adapt(Screened(cells), hierarchy, progress).hierarchy
