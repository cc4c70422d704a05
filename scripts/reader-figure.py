"""Draws docs/figures/reader.png. Call it as PYTHONPATH=. ./run python scripts/reader-figure.py."""

from itertools import count, pairwise
from pathlib import Path

import numpy as np
from gateforest.classify.gating.reader import network
from matplotlib.figure import Figure
from PIL import Image

from training.simulate import simulated_split

TARGET = Path(__file__).resolve().parents[1] / "docs" / "figures" / "reader.png"
STEPS = {
    "Once": (
        "The simulator invents\ngates and cells",
        "The network\nreads them",
        "Its errors correct\nthe weights",
    ),
    "Each run": (
        "Your gates\nand cells",
        "The network\nreads them",
        "Thresholds, and probabilities\nthat train the forest",
    ),
}
COLOURS = np.array(["#0072b2", "#e69f00", "#009e73", "#999999"])


def is_easy_to_show(split):
    """Three subsets and strays, on two antibodies."""
    sizes = np.bincount(split.subset, minlength=4)
    is_antibody_count = (split.cells.of_markers[11:13] == [[0], [1]]).all()
    return (
        split.gates.subset.shape[0] == 3
        and len(split.positive) == 2
        and sizes.min() > 80
        and is_antibody_count
    )


def draw_steps(axes):
    axes.set(xlim=(-0.75, 2.5), ylim=(1.5, -0.5))
    axes.axis("off")
    for row, (title, steps) in enumerate(STEPS.items()):
        axes.text(-0.72, row, title, weight="bold", va="center")
        box = {"boxstyle": "round,pad=0.5", "facecolor": "#eef3f8", "edgecolor": "#7a8ca0"}
        texts = [axes.text(x, row, step, ha="center", va="center", bbox=box) for x, step in enumerate(steps)]
        for one, other in pairwise(texts):
            arrow = {"arrowstyle": "->", "shrinkA": 9, "shrinkB": 9}
            axes.annotate("", (0, 0.5), (1, 0.5), xycoords=other, textcoords=one, arrowprops=arrow)
    axes.annotate("", (1, 0.66), (1, 0.34), arrowprops={"arrowstyle": "->"})
    axes.text(1.03, 0.5, "the same weights", va="center", size=9)


split = next(filter(is_easy_to_show, (simulated_split(np.random.default_rng([7, n])) for n in count())))
networks, cells = network.shipped_networks(), split.cells
beliefs, panels = network.Beliefs.none(3, 2, len(split.subset)), {"The true subsets": split.subset}
for number in range(1, network.ROUNDS + 1):
    encodings = network.encoded(np, networks, cells)
    beliefs = network.next_beliefs(np, networks, encodings, cells, split.gates, 0 * split.elsewhere, beliefs)
    if number in (1, network.ROUNDS):
        panels[f"After round {number}"] = beliefs.subsets.argmax(axis=0)
terms = np.array(
    [
        "AB"[marker] + "-+"[int(sign)]
        for marker, sign in zip(split.gates.marker.argmax(axis=1), split.gates.positive, strict=True)
    ]
)
names = [*(" ".join(terms[gate > 0]) for gate in split.gates.subset), "Strays"]

figure = Figure(figsize=(10, 5.2), layout="constrained")
above, below = figure.subfigures(2, height_ratios=[2, 3])
draw_steps(above.subplots())
for axes, (title, subsets) in zip(below.subplots(1, 3, sharey=True), panels.items(), strict=True):
    for k, name in enumerate(names):
        axes.scatter(*cells.values[:, subsets == k], s=5, linewidths=0, color=COLOURS[k], label=name)
    axes.set(xlabel="Antibody A, log counts", ylabel="Antibody B, log counts")
    axes.label_outer()
    axes.set_title(title, loc="left", size=10, weight="bold")
axes.legend(markerscale=3, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, title="Gate")
figure.savefig(TARGET, dpi=120)
Image.open(TARGET).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(TARGET, optimize=True)
