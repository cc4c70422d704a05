"""Drawings of a comparison of conditions."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from ...diagnostics.plotted import Plot
from .style import INK, MUTED, literal, panels, plain, swatch_width, swatches

SHAPES = "o^sDv<>P"


def abundance(figure: Figure, plot: Plot) -> None:
    groups, batches = plot.table.groupby("panel"), list(plot.batches["batch"])
    margin = 0.3 + (swatch_width(batches, len(batches)) if batches else 0), 0
    for axes, (panel, points) in zip(panels(figure, len(groups), (1.7, 2), 5, margin), groups, strict=True):
        means = plot.means[plot.means["panel"] == panel]
        for shape, part in points.groupby("shape"):
            axes.scatter(
                part["x"], part["share"], 16, part["colour"], marker=SHAPES[shape], lw=0, clip_on=False
            )
        axes.hlines(means["share"], means["side"] - 0.35, means["side"] + 0.35, color=INK, lw=1)
        axes.set_xticks([0, 1], [plain(plot.first, 14), plain(plot.second, 14)])
        axes.set(xlim=(-0.6, 1.6), ylim=(0, min(1.08 * points["share"].max(), 1) or None))
        axes.set_title(literal(points["title"].iloc[0]), size=8)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supylabel("Share of the cells")
    if batches:
        handles = [Line2D([], [], color=MUTED, marker=shape, ls="", ms=4) for shape in SHAPES[: len(batches)]]
        figure.legend(
            handles, [" " + plain(name) for name in batches], loc="outside right upper", title="Batch"
        )


def volcano(figure: Figure, plot: Plot) -> None:
    groups, margin = plot.table.groupby("panel"), (0.3 + swatch_width(plot.palette, 3), 0.3)
    for axes, (panel, own) in zip(panels(figure, len(groups), (2.5, 2.4), 4, margin), groups, strict=True):
        axes.axvline(0, color=MUTED, lw=0.4)
        axes.scatter(own["change"], own["height"], s=6, c=own["colour"], linewidths=0, rasterized=True)
        for row in plot.named[plot.named["panel"] == panel].itertuples():
            side = "right" if row.change > 0 else "left"
            axes.plot([row.change] * 2, [row.height, row.y], color=MUTED, lw=0.3)
            axes.text(row.change, row.y, f" {literal(row.text)} ", size=6.5, ha=side, va="center")
        axes.set_title(literal(own["title"].iloc[0]), size=8)
    figure.supxlabel("Change (log2 for counts)")
    figure.supylabel("-log10 p")
    swatches(figure, plot.palette, 3)
