"""Look for what the hierarchy lacks."""

from math import inf
from numbers import Real
from typing import Any

from ..analysis.audit.findings import MOST_CELLS, RESOLUTION, Audit, audit
from ..diagnostics import Inspection
from ..errors import GateforestError
from .arguments import checked_threads, whole_number


def run_audit(
    view: Inspection,
    resolution: Any = RESOLUTION,
    max_cells: Any = MOST_CELLS,
    seed: Any = 0,
    threads: Any = None,
    *,
    cells_argument: str = "max_cells",
) -> Audit:
    if not isinstance(resolution, Real) or not 0 < float(resolution) < inf:
        raise GateforestError(f"`resolution` must be a number above 0, not {resolution!r}.")
    return audit(
        view,
        resolution=float(resolution),
        max_cells=whole_number(max_cells, cells_argument, 500),
        seed=whole_number(seed, "seed", 0),
        threads=checked_threads(threads),
    )
