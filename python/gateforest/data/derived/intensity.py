"""The mean of an image within outlines, one tile at a time."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely

from .outlines import Outlines


@dataclass(frozen=True)
class TiledImage:
    """Shapes are rows by columns. The top left corner of the first pixel lies at x = y = 0."""

    shape: tuple[int, int]
    tile_shape: tuple[int, int]
    pixel_size: float
    tile: Callable[[int, int], np.ndarray]
    """Reads the tile at a row and a column of tiles."""

    def coverage(self, outlines: Outlines) -> float:
        """The share of the polygons that reach into the image."""
        frame = shapely.box(0, 0, self.shape[1] * self.pixel_size, self.shape[0] * self.pixel_size)
        return float(shapely.intersects(outlines.polygons, frame).mean()) if len(outlines.polygons) else 1.0


def mean_intensity(outlines: Outlines, image: TiledImage) -> np.ndarray:
    """For each cell, over the pixels whose centres its outlines hold. NaN if there is no such pixel."""
    # The first and last pixel centre within each polygon's bounds, as (row, column).
    bounds = shapely.bounds(outlines.polygons) / image.pixel_size - 0.5
    first = np.maximum(np.ceil(bounds[:, [1, 0]]), 0).astype(int)
    last = np.minimum(np.floor(bounds[:, [3, 2]]), np.subtract(image.shape, 1)).astype(int)
    sums, pixels = np.zeros((2, len(bounds)))
    for place, members in _by_tile(first, last, image.tile_shape).items():
        tile, corner = image.tile(*place), np.multiply(place, image.tile_shape)
        starts = np.maximum(first[members] - corner, 0).tolist()
        stops = np.minimum(last[members] - corner + 1, image.tile_shape).tolist()
        y, x = ((corner[k] + np.arange(image.tile_shape[k]) + 0.5) * image.pixel_size for k in (0, 1))
        for i, (top, left), (bottom, right) in zip(members, starts, stops, strict=True):
            shapely.prepare(polygon := outlines.polygons[i])
            inside = shapely.contains_xy(polygon, x[left:right], y[top:bottom, None])
            shapely.destroy_prepared(polygon)
            sums[i] += tile[top:bottom, left:right][inside].sum(dtype=float)
            pixels[i] += np.count_nonzero(inside)
    counted = outlines.per_cell(pixels)
    return outlines.per_cell(sums) / np.where(counted > 0, counted, np.nan)


def _by_tile(first: np.ndarray, last: np.ndarray, tile: tuple[int, int]) -> dict[tuple[int, int], list[int]]:
    """The polygons that reach into each tile, so that no tile is read twice, or without need."""
    members = defaultdict(list)
    for i in np.flatnonzero((first <= last).all(axis=1)).tolist():
        rows, columns = (range(first[i, k] // tile[k], last[i, k] // tile[k] + 1) for k in (0, 1))
        for place in product(rows, columns):
            members[place].append(i)
    return dict(sorted(members.items()))
