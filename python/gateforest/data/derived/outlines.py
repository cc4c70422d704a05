"""The size and shape of cells and nuclei, from their outlines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely


@dataclass(frozen=True)
class Outlines:
    """Polygons in micrometres. A cell may own none, or several: it can have two nuclei."""

    polygons: np.ndarray
    owners: np.ndarray
    """For each polygon, the position of its cell."""
    n_cells: int

    @classmethod
    def from_vertices(
        cls, points: np.ndarray, owners: np.ndarray, parts: np.ndarray, n_cells: int
    ) -> Outlines:
        """Each vertex has x and y, its cell's position or -1, and a number for that cell's polygon."""
        kept = (owners >= 0) & np.isfinite(points).all(axis=1)
        rings = pd.DataFrame({"owner": owners[kept], "part": parts[kept]}).groupby(
            ["owner", "part"], dropna=False
        )
        ring = rings.ngroup().to_numpy()
        order = np.argsort(ring, kind="stable")
        order = order[np.bincount(ring)[ring[order]] >= 3]
        _, first, numbers = np.unique(ring[order], return_index=True, return_inverse=True)
        polygons = shapely.polygons(shapely.linearrings(points[kept][order], indices=numbers))
        # Where an outline crosses itself, the areas of its loops would cancel.
        crossed = ~shapely.is_valid(polygons)
        polygons[crossed] = shapely.buffer(shapely.make_valid(polygons[crossed]), 0)
        real = shapely.area(polygons) > 0
        return cls(polygons[real], owners[kept][order][first][real], n_cells)

    def per_cell(self, values: np.ndarray) -> np.ndarray:
        """The sum over each cell's polygons, and NaN for a cell without one."""
        sums = np.bincount(self.owners, values, self.n_cells)
        return np.where(np.bincount(self.owners, minlength=self.n_cells) > 0, sums, np.nan)

    def area(self) -> np.ndarray:
        return self.per_cell(shapely.area(self.polygons))

    def circularity(self) -> np.ndarray:
        """4π times area over squared perimeter, which is 1 for a circle. Several polygons count by area."""
        area = shapely.area(self.polygons)
        return self.per_cell(area * 4 * np.pi * area / shapely.length(self.polygons) ** 2) / self.area()
