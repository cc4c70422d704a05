"""Tools that label cells and judge labels."""

from ._analysis import audit, compare_conditions, composition, find_panels, rank_markers, score
from ._classify import adapt, check, classify, inspect, predict
from ._reference import build_reference, map_query, wnn
from ._trust import check_antibodies, suggest

__all__ = [
    "adapt",
    "audit",
    "build_reference",
    "check",
    "check_antibodies",
    "classify",
    "compare_conditions",
    "composition",
    "find_panels",
    "inspect",
    "map_query",
    "predict",
    "rank_markers",
    "score",
    "suggest",
    "wnn",
]
