"""AnnData and MuData."""

from .container import ScverseData
from .layout import Data
from .reading import to_cells

__all__ = ["Data", "ScverseData", "to_cells"]
