"""Gates, and the model that finds their thresholds and their subsets' cells."""

from .cuts import Cut
from .markers import MarkerValues
from .split import SplitGates

__all__ = ["Cut", "MarkerValues", "SplitGates"]
