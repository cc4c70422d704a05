"""Nearest neighbours, for the gate reader, WNN and reference mapping."""

from .search import (
    SEARCHED,
    closest_centres,
    cluster_centres,
    membership,
    nearest,
    nearly_nearest,
    padded,
    unit_rows,
)
