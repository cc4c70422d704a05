"""Look for what the hierarchy lacks, and for edits that would mend it."""

from math import inf
from numbers import Real
from typing import Any

from ..analysis.audit.findings import MOST_CELLS, RESOLUTION, Audit, audit
from ..analysis.edits.search import Suggestions, suggest
from ..diagnostics import Inspection
from ..errors import GateforestError
from ..progress import Progress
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


def run_suggest(view: Inspection, threads: Any, progress: Progress) -> Suggestions:
    return suggest(view, checked_threads(threads), progress)
