"""Each plot from a view: which tables it needs, and the drawing that they go to."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ... import diagnostics
from ...classify.registration import Registration
from ...diagnostics import Inspection, View
from ...diagnostics.plotted import gate_panels, palette, titles
from ...diagnostics.ridges import registration_ridges, threshold_ridges
from ...hierarchy import Hierarchy
from . import agreement, counts, features, flow, ridges

Names = str | Sequence[str] | None


def hierarchy(figure: Figure, source: View | Hierarchy) -> None:
    counts.tree(figure, diagnostics.tree(source), labelled=isinstance(source, Inspection))


def gate_counts(figure: Figure, view: View, split: str | None = None) -> None:
    counts.gate_counts(figure, diagnostics.gate_counts(view, split))


def registration(figure: Figure, registered: Registration | None, names: Names = None) -> None:
    ridges.registration(figure, registration_ridges(registered, names))


def thresholds(figure: Figure, view: View, split: str | None = None, marker: str | None = None) -> None:
    ridges.thresholds(figure, threshold_ridges(view, split, marker))


def gates(
    figure: Figure,
    view: View,
    split: str | None = None,
    pair: tuple[str, str] | None = None,
    batch: str | None = None,
    color: str = "gate",
) -> None:
    flow.gates(figure, *gate_panels(view, split, pair, batch, color), palette(view.hierarchy))


def confusion(
    figure: Figure,
    view: Inspection,
    reference: np.ndarray | None = None,
    name: str = "",
    split: str | None = None,
) -> None:
    truth = name or ("Held-out gate" if view.trained_here else "Gate")
    agreement.confusion(figure, diagnostics.confusion(view, reference, split), truth)


def calibration(
    figure: Figure,
    view: Inspection,
    reference: np.ndarray | None = None,
    name: str = "",
    split: str | None = None,
) -> None:
    named = titles(view.hierarchy) | {"": f"Against {name}"}
    agreement.calibration(figure, diagnostics.calibration(view, reference, split), named)


def expression(figure: Figure, view: View, names: Names = None, split: str | None = None) -> None:
    features.expression(figure, diagnostics.expression(view, names, split), palette(view.hierarchy))


def markers(figure: Figure, view: Inspection, split: str | None = None, top: int = 8) -> None:
    ranked = diagnostics.rank_markers(view, view.splits(split)[0].name)
    ranked["node"] = ranked["node"].map(titles(view.hierarchy))
    features.markers(figure, diagnostics.best_markers(ranked, top), ranked, palette(view.hierarchy))
