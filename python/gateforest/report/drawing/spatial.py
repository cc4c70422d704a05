"""Labels at their places in the tissue."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .style import LINE, panels, plain, require, swatch_width, swatches

BACKDROP = "#e8e8e8"
ACROSS = 3
FILLED = 0.6
"""The share of a panel that the dots would cover if they were spread evenly."""


def labels(figure: Figure, places: pd.DataFrame) -> None:
    require(places, "no cell has a place")
    colours = dict(
        places.dropna().drop_duplicates("subset").sort_values("subset")[["subset", "colour"]].to_numpy()
    )
    sections = list(places.groupby("section", sort=False))
    width = 7 if len(sections) == 1 else 4
    spans = np.array([np.ptp(cells[["x", "y"]].to_numpy(), axis=0) for _, cells in sections]).max(axis=0)
    height = width * float(np.clip(spans[1] / (spans[0] or 1), 0.4, 1.3))
    rows = int(ceil(len(sections) / ACROSS) * height / LINE) - 1
    grid = panels(figure, len(sections), (width, height), ACROSS, (swatch_width(colours, rows), 0.2))
    for axes, (name, cells) in zip(grid, sections, strict=True):
        cells = cells.iloc[np.argsort(cells["subset"].notna().to_numpy(), kind="stable")]
        size = min(FILLED * width * height * 72**2 / len(cells), 30)
        shades = cells["colour"].astype(object).fillna(BACKDROP).tolist()
        axes.scatter(cells["x"], cells["y"], s=size, c=shades, linewidths=0, rasterized=True)
        axes.set(aspect="equal", adjustable="datalim", title=plain(name) if len(sections) > 1 else "")
        axes.invert_yaxis()  # as in the image
    if colours:
        swatches(figure, colours, rows)
