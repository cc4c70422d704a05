"""One self-contained HTML file about a run. It starts from an `Inspection`, so it knows no container."""

import os
from contextlib import closing as closed
from pathlib import Path

from ..atomic import atomic_path
from ..diagnostics import Inspection
from ..errors import GateforestError
from ..progress import DONE, Progress, Step, silent
from ..threads import repeatable
from . import audit, closing, opening, splits, verdicts
from .page import Picture, page
from .pictures import Studio

STAGES = (
    (
        Step("Report: the overview", 0),
        (verdicts.needs_attention, opening.overview, verdicts.antibody_check, opening.registration),
    ),
    (Step("Report: each split", 0.15), (splits.each_split, splits.each_state)),
    (Step("Report: the audit", 0.6), (audit.findings, closing.settings, closing.methods)),
)
"""In the order of the page. Each function takes the inspection and yields `Section`s, or none."""


def write(
    view: Inspection, path: str | os.PathLike[str], progress: Progress = silent, threads: int | None = None
) -> None:
    require_html(path)
    sections = []
    with atomic_path(path) as temporary, repeatable(threads) as cores, closed(Studio(cores)) as studio:
        for step, writers in STAGES:
            progress(step)
            for section in (section for sections_of in writers for section in sections_of(view)):
                sections.append(section)
                for part in section.parts:
                    if isinstance(part, Picture):
                        studio.order(part.plot)
        temporary.write_text(page(*opening.heading(view), sections, iter(studio.images())), encoding="utf-8")
    progress(DONE)


def require_html(path: str | os.PathLike[str]) -> None:
    """A slip in the arguments must not replace the data or the model with a report."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.casefold() not in (".html", ".htm"):
        raise GateforestError(f"The report's file name must end in .html, and {str(path)!r} doesn't.")
