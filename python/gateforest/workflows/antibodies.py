"""Which antibodies work, as a table and as a plot."""

from math import ceil

import numpy as np
import pandas as pd

from ..classify.antibodies import VERDICTS, check_antibodies
from ..data import PROTEIN, Cells
from ..data.screened import Screened
from ..diagnostics import View
from ..diagnostics.plotted import Plot, require
from ..diagnostics.values import in_natural_order
from ..errors import GateforestError, listing
from ..progress import Progress
from ..threads import repeatable
from .container import Container, Selection

COLOURS = dict(zip(VERDICTS, ("#8fb8de", "#f0c65a", "#c23b33", "#dcdcdc", "#8a56b0"), strict=True))
ROWS_A_PANEL = 40


def check(data: Container, selection: Selection, progress: Progress) -> pd.DataFrame:
    cells = data.read(data.in_batches_of(data.usual_run, selection), (), progress)
    _require_antibodies(cells)
    with repeatable(None) as threads:
        return check_antibodies(Screened(cells, threads=threads)).table()


def of_view(view: View) -> pd.DataFrame:
    _require_antibodies(view.cells)
    return check_antibodies(view.run.data).table()


def plot(verdicts: pd.DataFrame) -> Plot:
    """A tile for each antibody and batch. Many antibodies run down several panels."""
    if lacking := [name for name in ("antibody", "batch", "verdict") if name not in verdicts]:
        raise GateforestError(f"The table lacks {listing(lacking)}. Give the result of the antibody check.")
    tiles = require(verdicts, "the table has no antibodies").astype({"antibody": str, "batch": str})
    names = in_natural_order(list(tiles["antibody"].unique()))
    rows = ceil(len(names) / ceil(len(names) / ROWS_A_PANEL))
    panel, row = np.divmod(pd.Index(names).get_indexer(tiles["antibody"]), rows)
    tiles = tiles.assign(panel=panel, row=row).sort_values(["panel", "row"], kind="stable")
    batches = pd.DataFrame({"batch": verdicts["batch"].astype(str).unique()})
    return Plot(kind="antibodies", table=tiles, batches=batches, rows=rows, palette=COLOURS)


def _require_antibodies(cells: Cells) -> None:
    if PROTEIN not in cells.modalities:
        raise GateforestError("The data has no antibodies to check. If it does, name their assay in `adt`.")
