"""Each plot as the tables that matplotlib and ggplot2 draw, so that both show the same."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd

from .. import diagnostics
from ..analysis.panels import panel_steps
from ..classify import Model
from ..classify.registration import register
from ..data import PROTEIN, RNA
from ..diagnostics import Inspection, View
from ..diagnostics.lineage import GREY
from ..diagnostics.plotted import Plot, require, shortened
from ..diagnostics.points import NO_GATE, OVERLAP, STAYS, flow_plot
from ..diagnostics.ridges import registration_ridges, threshold_ridges
from ..diagnostics.view import title_of
from ..errors import GateforestError, listing
from ..hierarchy import Hierarchy
from ..progress import Progress
from .arguments import label_column
from .container import Container, Selection
from .inspect import composition_by, labelled, states_by

COLOURINGS = {"gate": "gated", "label": "label", "density": "density"}
MODALITIES = {"antibody": "#c8763a", "gene": "#3f7f93", "other": "#8a8a8a"}
STATE_COLOURS = "#d1493f", "#3b78b5"
MOST_CLASSES, ROWS_A_PANEL = 150, 70
NO_HELD_OUT = "no trained split has held-out gated cells. Name a column to compare with"
Features = str | Sequence[str] | None


def gate_counts(view: View, split: str | None = None) -> Plot:
    counts = require(diagnostics.gate_counts(view, split), "no split has usable gates")
    text = counts["gated"].map("{:,}".format).where(counts["share"].notna(), "")
    cells = counts.assign(row=counts["batch"], column=counts["subset"], text=text)
    return Plot(kind="heatmap", table=cells, legend="Share of the parent's cells in the gate", x="", y="")


def registration(view: View, features: Features = None) -> Plot:
    return registration_ridges(view.run.markers.registration, features)


def registration_alone(
    data: Container, selection: Selection, progress: Progress, features: Features = None
) -> Plot:
    """Of data that has no run."""
    cells = data.read(selection, (), progress)
    return registration_ridges(register(cells) if PROTEIN in cells.modalities else None, features)


def thresholds(view: View, split: str | None = None, marker: str | None = None) -> Plot:
    return threshold_ridges(view, split, marker)


def gates(
    view: View,
    split: str | None = None,
    x: str | None = None,
    y: str | None = None,
    batch: str | None = None,
    color: str = "gate",
    most: int | None = None,
) -> Plot:
    if (x is None) != (y is None):
        raise GateforestError("Give both `x` and `y`, or neither.")
    if color not in COLOURINGS:
        raise GateforestError(f"`color` must be one of {listing(COLOURINGS)}, not {color!r}.")
    node = view.splits_and_states(split)[0].name
    if not (pairs := [(x, y)] if x and y else diagnostics.marker_pairs(view, node)[:most]):
        raise GateforestError("The gates of this split name fewer than two markers. Give `x` and `y`.")
    plot = flow_plot(view, node, pairs, batch, COLOURINGS[color])
    plot.palette = _palette(view.hierarchy, plot.points["colour"])
    return plot


def expression(view: View, features: Features = None, split: str | None = None) -> Plot:
    """Features run down the page, in several panels if they are many."""
    levels = require(diagnostics.expression(view, features, split), "no cell is in these subsets")
    row, names = pd.factorize(levels["feature"])
    rows = ceil(len(names) / ceil(len(names) / ROWS_A_PANEL))
    palette = _palette(view.hierarchy, levels["subset"])
    return Plot(kind="expression", table=levels.assign(panel=row // rows), rows=rows, palette=palette)


def confusion(view: View, reference: str | None = None, split: str | None = None) -> Plot:
    view, given = _against(view, reference)
    counts = require(diagnostics.confusion(view, given, split), NO_HELD_OUT)
    truth = reference or ("Held-out gate" if view.trained_here else "Gate")
    if (classes := counts["truth"].nunique()) > MOST_CLASSES:
        raise GateforestError(
            f"'{truth}' has {classes:,} different values, and a plot has room for {MOST_CLASSES}. "
            "Name a column of labels or clusters."
        )
    text = counts["cells"].map("{:,}".format).where(counts["cells"] > 0, "")
    counts = counts.assign(row=counts["truth"], column=counts["label"], text=text)
    shared = counts.groupby("label")["node"].transform("nunique") > 1  # the label that all splits have
    counts = pd.concat([counts[~shared], counts[shared]])
    return Plot(
        kind="heatmap", table=counts, legend="Share of the row's cells", x="gateforest label", y=truth
    )


def calibration(view: View, reference: str | None = None, split: str | None = None) -> Plot:
    bins = require(diagnostics.calibration(*_against(view, reference), split), NO_HELD_OUT)
    bins = _by_split(bins, view.hierarchy)
    return Plot(kind="calibration", table=bins.assign(title=f"Against {reference}") if reference else bins)


def importances(source: View | Model, split: str | None = None, top: int = 15) -> Plot:
    model = source if isinstance(source, Model) else labelled(source).model
    found = require(diagnostics.importances(model, split, top), "no such split has a forest")
    found["kind"] = [{PROTEIN: "antibody", RNA: "gene"}.get(name, "other") for name in found["modality"]]
    palette = {kind: MODALITIES[kind] for kind in found["kind"]}
    return Plot(kind="importances", table=_by_split(found, model.hierarchy), palette=palette)


def markers(view: View, split: str | None = None, top: int = 8) -> Plot:
    """`best` has a `row` for each feature, under the subset that it marks. `levels` has every subset."""
    ranked = diagnostics.rank_markers(labelled(view), node := view.splits(split)[0].name)
    best = diagnostics.best_markers(ranked, top).drop_duplicates(["modality", "feature"])
    require(best, "no important feature is significantly higher in a subset of this split")
    logged = best["log2_fold_change"].notna().all()
    best = best.assign(row=np.arange(len(best)), change=best["log2_fold_change" if logged else "auroc"])
    levels = ranked.merge(best[["modality", "feature", "row"]])
    levels["relative"] = levels["mean"].clip(lower=0) / levels.groupby("row")["mean"].transform("max")
    return Plot(
        kind="markers",
        title="Markers within " + ("all cells" if node == view.hierarchy.root.name else node),
        best=best,
        levels=levels,
        change="log2 fold change" if logged else "AUROC",
        palette=_palette(view.hierarchy, levels["subset"]),
    )


def composition(
    view: View, sample: str | None = None, level: int | None = None, condition: str | None = None
) -> Plot:
    """A bar for each sample at its `y`, which runs down. Each condition's bars stand under its heading."""
    counts = composition_by(view, sample, level, condition)
    groups = counts.get("condition", pd.Series("", counts.index))
    bar = counts.groupby([groups, "sample"], sort=False).ngroup()
    bars = counts.assign(y=bar + 1.2 * pd.factorize(groups)[0], right=counts.groupby(bar)["share"].cumsum())
    bars["left"] = bars["right"] - bars["share"]
    totals = bars.groupby("y", as_index=False).agg(sample=("sample", "first"), cells=("cells", "sum"))
    tops = bars["y"][groups != ""].groupby(groups, sort=False).min()
    return Plot(
        kind="composition",
        table=bars,
        totals=totals.assign(text=totals["cells"].map("{:,} cells".format)),
        headings=pd.DataFrame({"text": [shortened(name) for name in tops.index], "y": tops.to_numpy() - 0.9}),
        palette=dict(zip(counts["subset"], counts["colour"], strict=True)),
    )


def states(view: View, sample: str | None = None) -> Plot:
    shares = require(states_by(view, sample), "no cell has a state. Add `states:` to the hierarchy")
    column = shares["state"] if sample is None else shares["state"] + ": " + shares["sample"]
    cells = shares.assign(row=shares["subset"], column=column, text=shares["share"].map("{:.0%}".format))
    return Plot(kind="heatmap", table=cells, legend="Share of the cells in the state", x="", y="")


def panels(table: pd.DataFrame) -> Plot:
    steps = require(panel_steps(table), "the table has no panels")
    return Plot(kind="panels", table=steps.assign(panel=pd.factorize(steps["subset"])[0]))


def _against(view: View, reference: str | None) -> tuple[Inspection, np.ndarray | None]:
    given = None if reference is None else label_column(view.cells.metadata, reference, "reference")
    return labelled(view), given


def _by_split(found: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
    titles = [title_of(hierarchy, node) for node in found["node"]]
    return found.assign(panel=pd.factorize(found["node"])[0], title=titles)


def _palette(hierarchy: Hierarchy, shown: pd.Series) -> dict[str, str]:
    colours = dict(diagnostics.colours(hierarchy).to_numpy()) | {
        OVERLAP: "#111111",
        NO_GATE: GREY,
        STAYS: GREY,
    }
    for state in hierarchy.states:
        colours |= {half.name: own for half, own in zip(state.split.children, STATE_COLOURS, strict=True)}
    present = set(shown.unique())
    return {name: colour for name, colour in colours.items() if name in present}
