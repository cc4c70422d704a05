"""Try a hierarchy on the data before training: what its gates catch, and which of them can work."""

from ..classify.gating import adaptation
from ..data.screened import Screened
from ..diagnostics import Check
from ..hierarchy import Hierarchy
from ..progress import Progress
from .arguments import checked_registration, named_modalities
from .container import Container, Selection


def check(
    data: Container,
    hierarchy: Hierarchy,
    selection: Selection,
    progress: Progress,
    registration: str = "landmark",
) -> Check:
    checked_registration(registration)
    cells = data.read(selection, named_modalities(hierarchy), progress)
    return Check.start(cells, hierarchy, registration=registration, progress=progress)


def adapt(data: Container, hierarchy: Hierarchy, selection: Selection, progress: Progress) -> Hierarchy:
    cells = data.read(selection, named_modalities(hierarchy), progress)
    return adaptation.adapt(Screened(cells), hierarchy, progress)
