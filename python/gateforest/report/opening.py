"""The report's heading, and the run as a whole."""

from collections.abc import Iterator

import pandas as pd

from .. import diagnostics
from ..classify.trust.findings import CAUSES
from ..data.channels import META
from ..diagnostics import Inspection
from ..diagnostics.outline import outline
from ..diagnostics.view import count
from ..workflows import plots
from .page import Html, Part, Picture, Section, folded, table, tag

ANTIBODIES_A_FIGURE, MOST_ANTIBODIES = 6, 24


def heading(view: Inspection) -> tuple[str, str]:
    cells, leaves = len(view.cells), (view.result.columns["_status"] == "leaf").mean()
    how = "trained on this data" if view.trained_here else "applied to this data"
    return (
        f"gateforest report: {view.hierarchy.name}" if view.hierarchy.name else "gateforest report",
        f"{cells:,} cells in {count(len(view.cells.batches), 'batch', 'batches')}, labelled by a model of "
        f"{count(len(view.hierarchy.subsets), 'subset', 'subsets')} {how}. "
        f"{leaves:.1%} of the cells reach a leaf.",
    )


def anchor(view: Inspection, node: str) -> str:
    """Of a split's plots, or of the registration's."""
    names = [split.name for split in view.splits_and_states()]
    return f"plots-{names.index(node)}" if node else "registration"


def attention_list(view: Inspection, found: pd.DataFrame) -> Html:
    items = []
    for row in found.itertuples():
        target = (
            "antibodies" if row.topic in CAUSES and view.run.markers.antibodies else anchor(view, row.node)
        )
        link = tag("a", "See the plots.", href=f"#{target}")
        items.append(tag("li", tag("b", f"{row.topic}. "), row.message, " ", link, class_=row.severity))
    return tag("ul", *items, class_="attention")


def overview(view: Inspection) -> Iterator[Section]:
    composition = diagnostics.composition(view.labels_at(None), view.cells.batches, view.hierarchy)
    wide = composition.pivot_table("cells", "subset", "sample", aggfunc="sum", sort=False)
    caption = "The hierarchy. “In gate” counts the parent's cells that pass this gate and no sibling's."
    parts: list[Part] = [
        Picture(caption, outline(view)),
        Picture("Labels by batch. A parent counts the cells that stayed at it.", plots.composition(view)),
        folded("Cells by batch", table(wide.reset_index(allow_duplicates=True))),
    ]
    channels = [view.run.channels[marker] for marker in view.run.markers.markers]
    if any(c.found and c.modality != META for c in channels) and any(
        view.result.columns["_status"] == "leaf"
    ):
        parts.append(
            Picture("The gates' markers in the labelled cells of each leaf.", plots.expression(view))
        )
    if channels:
        parts.append(folded("How the markers were matched", table(diagnostics.matches(view))))
    yield Section("Overview", parts)


def registration(view: Inspection) -> Iterator[Section]:
    if (registered := view.run.registration) is None:
        return
    names = list(diagnostics.registration_landmarks(registered)["feature"].unique())
    names = [name for name in names if name in registered.features]
    caption = "Antibodies in all cells of each batch. Registration takes the landmarks to 1 and 3."
    step = len(names) if len(names) > MOST_ANTIBODIES else ANTIBODIES_A_FIGURE
    parts: list[Part] = [
        Picture(caption, plots.registration(view, names[i : i + step])) for i in range(0, len(names), step)
    ]
    if len(review := registered.review):
        worst = table(review.head(200).rename(columns={"in_gate": "in a gate"}))
        parts.append(
            folded(f"Antibodies and batches that most deserve a look: {min(len(review), 200)}", worst)
        )
    yield Section("Registration", [tag("span", id=anchor(view, "")), *parts])
