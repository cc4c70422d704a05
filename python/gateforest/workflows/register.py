"""Put the antibodies on one scale across batches."""

from ..classify import registration
from ..classify.registration import Registration
from ..data import PROTEIN
from ..errors import GateforestError
from ..hierarchy import Hierarchy
from ..progress import Progress
from .container import Container, Selection

NO_ANTIBODIES = "The data has no antibodies to register. If it has, say where with `adt`."


def register(
    data: Container,
    selection: Selection,
    progress: Progress,
    hierarchy: Hierarchy | None,
    method: str = "landmark",
) -> Registration:
    cells = data.read(selection, (), progress)
    if PROTEIN not in cells.modalities:
        raise GateforestError(NO_ANTIBODIES)
    return registration.register(cells, hierarchy, method=method, progress=progress)
