"""Densities stacked by batch, with thresholds or landmarks on them."""

from collections.abc import Mapping, Sequence
from math import ceil

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .style import BRIGHT, FAINT, INK, MUTED, NEGATIVE, POSITIVE, panels, plain, require, width_of, wrapped

MOST_AS_RIDGES = 12
_FILLS = {"negative": "#a9c6e3", "gap": "#e2e2e2", "positive": "#eeaaa3", "bright": "#c590bb"}
Curves = dict[str, np.ndarray]
"""For each batch, points by (x, density)."""


def thresholds(
    figure: Figure,
    densities: pd.DataFrame,
    cuts: pd.DataFrame,
    batches: Sequence[str],
    titles: Mapping[str, str],
) -> None:
    require(densities, "no marker has both thresholds and cells here")
    groups = densities.groupby(["node", "marker"], sort=False)
    for axes, ((node, marker), own) in zip(
        _ridge_panels(figure, len(groups), batches, 5), groups, strict=True
    ):
        curves, rise = _curves(own), _rise(batches)
        numbers = cuts[(cuts["node"] == node) & (cuts["marker"] == marker)].set_index("batch")
        numbers = numbers.reindex(batches)[["negative", "positive", "bright"]].to_numpy()
        ends = np.nan_to_num(np.pad(numbers, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf)), nan=np.inf)
        ends[np.isnan(numbers[:, 0]), 1] = -np.inf
        for i, fill in enumerate(_FILLS.values()):
            _fill(axes, curves, batches, ends[:, i : i + 2], fill)
        _outline(axes, curves, batches)
        for column, colour in zip(numbers.T, (NEGATIVE, POSITIVE, BRIGHT), strict=True):
            rows = np.arange(len(batches))
            axes.vlines(column, rows, rows - 0.8 * rise, color=colour, lw=1, zorder=4)
        axes.set_title(wrapped(f"{marker} in {titles[node]}", 24))
        axes.set_xlabel(own["scale"].iloc[0])
    used = list(_FILLS)[: 4 if cuts["bright"].notna().any() else 3]
    _key(figure, {name: Patch(color=_FILLS[name]) for name in used})


def registration(figure: Figure, densities: pd.DataFrame, landmarks: pd.DataFrame, scale: str) -> None:
    require(densities, "none of these antibodies was measured")
    batches, groups = list(densities["batch"].unique()), densities.groupby(["feature", "stage"], sort=False)
    if len(groups) > 2 * MOST_AS_RIDGES:
        _overview(figure, densities, landmarks, batches)
        return
    grid = _ridge_panels(figure, len(groups) // 2, batches, 3, pairs=True)
    for axes, ((feature, stage), own) in zip(grid, groups, strict=True):
        curves, ends = _curves(own), np.tile([-np.inf, np.inf], (len(batches), 1))
        _fill(axes, curves, batches, ends, "#dedede" if stage == "before" else "#b9d8cf")
        _outline(axes, curves, batches)
        marks = landmarks[(landmarks["feature"] == feature) & (landmarks["stage"] == stage)]
        marks = marks[marks["batch"].isin(list(curves))]
        colours = np.where(marks["landmark"] == "negative", NEGATIVE, POSITIVE)
        y, faces = marks["batch"].map(batches.index), np.where(marks["seen"], colours, "white")
        axes.scatter(marks["x"], y, s=13, c=faces, edgecolors=list(colours), linewidths=0.7, zorder=5)
        axes.set(**{"title": wrapped(feature, 22)} if stage == "before" else {"xticks": [1, 3]})
        axes.set_xlabel(f"before: {scale}" if stage == "before" else "after: registered")
    dots = {"negative landmark": (NEGATIVE,) * 2, "positive landmark": (POSITIVE,) * 2}
    dots["inferred, with no peak of its own"] = ("white", MUTED)
    _key(figure, {k: Line2D([], [], marker="o", ms=4, ls="", mfc=f, mec=e) for k, (f, e) in dots.items()})


def _overview(figure: Figure, densities: pd.DataFrame, landmarks: pd.DataFrame, batches: list[str]) -> None:
    """A whole panel at a glance: batches overlaid, before above after. Hundreds of Axes would be slow."""
    features = {name: i for i, name in enumerate(densities["feature"].unique())}
    across = min(10, ceil((1.5 * len(features)) ** 0.5))
    keys = ["feature", "stage"]
    low, high = (densities.groupby(keys)["x"].agg(end) for end in ("min", "max"))
    colours = mpl.colormaps["turbo"](np.linspace(0.08, 0.92, len(batches)))

    def placed(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        at, own = table["feature"].map(features).to_numpy(int), pd.MultiIndex.from_frame(table[keys])
        x = (table["x"].to_numpy() - low.reindex(own).to_numpy()) / (high - low).reindex(own).to_numpy()
        return at % across + 0.05 + 0.9 * x.clip(0, 1), at // across + np.where(
            table["stage"] == "before", 0.55, 0.93
        )

    x, base = placed(densities)
    starts = np.flatnonzero(~densities.duplicated([*keys, "batch"]))
    lines = np.split(np.column_stack([x, base - 0.32 * densities["density"]]), starts[1:])
    own = colours[densities["batch"].iloc[starts].map(batches.index).to_numpy(int)]
    rows = ceil(len(features) / across)
    key_columns = max(1, min(len(batches), int(1.25 * across / (width_of(batches) + 0.7))))
    (axes,) = panels(
        figure, 1, (1.25 * across, 0.95 * rows), 1, (0, 0.4 + 0.18 * ceil(len(batches) / key_columns))
    )
    axes.add_collection(LineCollection(lines, colors=own, linewidths=0.6, alpha=0.8))
    marks = landmarks[landmarks["seen"] & landmarks["feature"].isin(list(features))]
    sides = np.where(marks["landmark"] == "negative", NEGATIVE, POSITIVE)
    axes.scatter(*placed(marks), s=12, marker="|", c=sides, linewidths=0.7, zorder=3)
    for name, at in features.items():
        axes.text(
            at % across + 0.05, at // across + 0.17, plain(name, 17), size=7, weight="bold", in_layout=False
        )
    axes.set(xlim=(0, across), ylim=(rows, 0))
    axes.set_title("Each antibody before (above) and after (below) registration; ticks are its peaks")
    axes.set_axis_off()
    handles = {name: Line2D([], [], color=colour) for name, colour in zip(batches, colours, strict=True)}
    _key(figure, handles, key_columns)


def _rise(batches: Sequence[str]) -> float:
    return 0.9 if len(batches) <= 8 else 1.1


def _ridge_panels(
    figure: Figure, count: int, batches: Sequence[str], across: int, *, pairs: bool = False
) -> list[Axes]:
    height = 0.65 + len(batches) * float(np.clip(1.3 / len(batches), 0.15, 0.9))
    each, rows = 2 if pairs else 1, ceil(count / across)
    columns, margin = ceil(count / rows), width_of(batches) + 0.2
    figure.set_size_inches(max(columns * each * (1.6 if pairs else 1.9) + margin, 4), rows * height + 0.3)
    figure.set_layout_engine("constrained")
    grid, found = figure.add_gridspec(rows, columns * each), []
    for i in range(count * each):
        axes, first = figure.add_subplot(grid[i]), i % (columns * each) == 0
        named = batches if first and len(batches) > 1 else []
        axes.set_yticks(np.arange(len(named)) - 0.3, [plain(name) for name in named], size=7)
        axes.set_ylim(len(batches) - 0.85, -_rise(batches) - 0.05)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        found.append(axes)
    return found


def _curves(table: pd.DataFrame) -> Curves:
    return {batch: own[["x", "density"]].to_numpy() for batch, own in table.groupby("batch", sort=False)}


def _fill(axes: Axes, curves: Curves, batches: Sequence[str], ends: np.ndarray, colour: str) -> None:
    shapes = []
    for row, batch in enumerate(batches):
        if batch in curves:
            x, density = curves[batch].T
            low, high = ends[row].clip(x[0], x[-1])
            inside = np.r_[low, x[(x > low) & (x < high)], high]
            top = row - _rise(batches) * np.interp(inside, x, density)
            shapes += [np.column_stack([np.r_[low, inside, high], np.r_[row, top, row]])] * int(low < high)
    axes.add_collection(PolyCollection(shapes, facecolors=colour, linewidths=0))


def _outline(axes: Axes, curves: Curves, batches: Sequence[str]) -> None:
    lines = [curves[b] * [1, -_rise(batches)] + [0, row] for row, b in enumerate(batches) if b in curves]
    ends = lines[0][0, 0], lines[0][-1, 0]
    axes.hlines(range(len(batches)), *ends, color=FAINT, lw=0.4, zorder=0)
    axes.add_collection(LineCollection(lines, colors=INK, linewidths=0.5, zorder=3))
    axes.set_xlim(ends)


def _key(figure: Figure, handles: Mapping[str, Patch | Line2D], columns: int = 4) -> None:
    labels = [" " + plain(name) for name in handles]
    figure.legend(
        handles.values(), labels, loc="outside lower center", ncols=columns, handlelength=1, handletextpad=0.2
    )
