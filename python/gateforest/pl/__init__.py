"""Plots. Each returns a matplotlib figure, sized for what it shows.

A plot of one panel can be drawn into your own Axes, given as `ax`.

`data` is labelled data, what `tl.inspect` made of it, or for plots of gates the result of `tl.check`.
`split` names a split by its parent, or is "root" for the top one. `key` is the run's `key_added`.
"""

from ._gates import expression, gate_counts, gates, hierarchy, registration, thresholds
from ._labels import calibration, composition, confusion, importances, markers
from ._panels import panels
from ._spatial import spatial

__all__ = [
    "calibration",
    "composition",
    "confusion",
    "expression",
    "gate_counts",
    "gates",
    "hierarchy",
    "importances",
    "markers",
    "panels",
    "registration",
    "spatial",
    "thresholds",
]
