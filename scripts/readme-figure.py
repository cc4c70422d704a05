"""Draws docs/figures/pbmc.png. Call it as ./run python scripts/readme-figure.py [CELL_RANGER_FOLDER]."""

import os
import sys
from pathlib import Path

import gateforest as gf
from gateforest.diagnostics import plotted
from gateforest.diagnostics.points import NO_GATE
from gateforest.report.drawing import flow, plots
from gateforest.report.drawing.style import styled
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

TARGET = Path(__file__).resolve().parents[1] / "docs" / "figures" / "pbmc.png"
PANELS = (
    ("root", "CD14", "CD3", "gated", "Gates on all cells"),
    ("CD4 T", "CD25", "CD127", "gated", "Gates on CD4 T cells"),
    ("CD4 T", "CD25", "CD127", "label", "Labels of the same cells"),
)

data = gf.read(sys.argv[1] if len(sys.argv) > 1 else Path(os.environ["GATEFOREST_DATA"], "pbmc10k"))
gf.tl.classify(data, gf.datasets.hierarchy(), batch=False)
run = gf.tl.inspect(data)
colours = plots.palette(run.hierarchy)

with styled():
    figure = Figure(figsize=(8.4, 3), layout="constrained")
    for axes, (split, x, y, column, title) in zip(figure.subplots(1, 3), PANELS, strict=True):
        panel = plotted.panel(run, split, x, y)
        flow.draw_panel(axes, panel._replace(quadrants=panel.quadrants[:0]), column, colours)
        names = [child.name for child in run.splits(split)[0].children]
        placed = panel.points[column].isin(names).mean()
        axes.set_title(title)
        axes.text(1, 1, f"{placed:.1%} placed", transform=axes.transAxes, ha="right", va="top")
    key = {s.name: colours[s.name] for split in ("root", "CD4 T") for s in run.splits(split)[0].children}
    key["in none"] = colours[NO_GATE]
    dots = [Line2D([], [], marker="o", ms=5, ls="", color=colour) for colour in key.values()]
    figure.legend(dots, key, loc="outside lower center", ncols=len(key), handletextpad=0, columnspacing=1)
    figure.savefig(TARGET, dpi=150)
Image.open(TARGET).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(TARGET, optimize=True)
