"""Measure copy number from the genes, as a modality to gate on."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ..data.derived import aneuploidy
from ..progress import Progress
from .arguments import flag_column
from .container import Container, Selection


def measure_aneuploidy(
    data: Container,
    selection: Selection,
    progress: Progress,
    positions: pd.DataFrame,
    regions: Mapping[str, str] | None = None,
    ratios: Sequence[str] = (),
    normal: str | None = None,
) -> pd.DataFrame:
    cells = data.read(selection, (), progress)
    known = None if normal is None else flag_column(cells.metadata, normal, "normal")
    ratios = [ratios] if isinstance(ratios, str) else ratios
    return aneuploidy.aneuploidy(cells, positions, regions, ratios, known, progress)
