"""What deserves a look, in words."""

from collections.abc import Iterator

import pandas as pd

from ..classify.trust import findings, worst
from ..classify.trust.findings import NOTE, WARNING
from ..errors import listing
from ..tables import Row, table
from .view import View

ERROR = "error"


def attention(view: View) -> pd.DataFrame:
    """Worst first, one row for each cause. An error stops `classify`, and a warning may mean wrong labels."""
    columns = "severity topic node message"
    if (key := ("attention", "")) not in view.rows_of:
        found = findings(view.judged, view.hierarchy)[columns.split()].to_numpy().tolist()
        errors = ((ERROR, "Hierarchy", "", error) for error in view.errors())
        view.rows_of[key] = [*errors, *_failed_stains(view), *found, *_registration(view)]
    return table(columns, view.rows_of[key])


def opening(found: pd.DataFrame) -> pd.Series:
    """Which rows of `attention` to show before all else."""
    return worst(found) | (found["severity"] == ERROR)


def _where(view: View, batches: pd.Series) -> str:
    return f" in {listing(batches, 3)}" if len(view.cells.batches) > 1 else ""


def _failed_stains(view: View) -> Iterator[Row]:
    names = view.cells.batches.names
    failed = table("marker batch", sorted((str(c.marker), names[b]) for c, b in view.run.markers.estimated))
    for marker, own in failed.groupby("marker"):
        what = "There, gates and their plots use an estimate from the other antibodies."
        yield WARNING, "Failed stain", "", f"{marker} failed to stain{_where(view, own['batch'])}. {what}"


def _registration(view: View) -> Iterator[Row]:
    if (registration := view.run.markers.registration) is None:
        return
    review = registration.review
    for (feature, problem), own in review[review["in_gate"]].groupby(["feature", "problem"], sort=False):
        yield NOTE, "Doubtful registration", "", f"{feature}{_where(view, own['batch'])}: {problem}."
