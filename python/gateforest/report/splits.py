"""One section for each split."""

from collections.abc import Iterator

from .. import diagnostics
from ..classify.trust.findings import NOTE
from ..diagnostics import Inspection
from ..diagnostics.densities import has_densities
from ..diagnostics.points import has_points
from ..diagnostics.summary import gate_summary
from ..diagnostics.view import title_of
from ..hierarchy import Subset
from ..workflows import plots
from .opening import anchor, attention_list
from .page import Part, Picture, Section, folded, table, tag

TOP_MARKERS, MOST_PAIRS = 5, 4
_MARKER_COLUMNS = {
    "subset": "subset",
    "feature": "feature",
    "modality": "modality",
    "importance": "importance",
    "log2_fold_change": "log₂ fold change",
    "detection_change": "change in detection",
    "p_adjusted": "adjusted p",
}


def each_split(view: Inspection) -> Iterator[Section]:
    found = diagnostics.attention(view)
    for split in view.splits():
        parts: list[Part] = [tag("p", _summary(view, split))]
        if len(own := found[(found["node"] == split.name) & (found["severity"] != NOTE)]):
            parts.append(attention_list(view, own))
        parts.append(tag("span", id=anchor(view, split.name)))
        if len(view.members(split)):
            parts += [*_gates(view, split), *_forest(view, split)]
        yield Section(f"Split: {title_of(view.hierarchy, split.name)}", parts)


def each_state(view: Inspection) -> Iterator[Section]:
    shares = diagnostics.state_shares(view)
    parts: list[Part] = (
        [Picture("The share of each label's cells in each state.", plots.states(view))] if len(shares) else []
    )
    for state in view.hierarchy.states:
        passed, where = view.result.columns[f"_is_{state.name}"], " and ".join(state.within) or "all subsets"
        counted = f"{passed.sum():,.0f} of the {passed.count():,} measured cells of {where} pass "
        parts += [tag("h3", state.name), tag("p", counted, tag("code", state.gate), ".")]
        parts += _gates(view, state.split) if passed.count() else []
    if parts:
        yield Section("States", parts)


def _summary(view: Inspection, split: Subset) -> str:
    chosen, trained = view.chosen(split), view.model.split_models[split.name]
    if not len(chosen):
        return "No cell reaches this split."
    how = "its gates alone" if trained.options.method == "gate" else "its forest"
    if trained.options.method != "gate" and trained.learner is None:
        return f"{len(chosen):,} cells reach this split. It is untrained, so they all stay."
    placed = (chosen >= 0).mean()
    return f"{len(chosen):,} cells reach this split, and {how} put {placed:.1%} of them in a subset."


def _gates(view: Inspection, split: Subset) -> Iterator[Part]:
    if view.gated(split) is None:
        return
    name = split.name
    yield table(gate_summary(view, split))
    if has_densities(view, split):
        yield Picture(
            "Each marker among the cells of this split, cut at its thresholds.", plots.thresholds(view, name)
        )
    if has_points(view, split):
        caption = "Cells by the gate that they pass, with the share in each quadrant."
        several = " Lines are the median of the batches' thresholds." * (len(view.cells.batches) > 1)
        yield Picture(caption + several, plots.gates(view, name, most=max(MOST_PAIRS, len(split.children))))
    for title, compute in (
        ("Gate counts by batch", diagnostics.gate_counts),
        ("Cells lost to each term", diagnostics.term_losses),
        ("Thresholds", diagnostics.thresholds),
        ("Separation of each marker", diagnostics.separation),
    ):
        if len(found := compute(view, name)):
            yield folded(
                title, table(found.drop(columns="node").rename(columns=lambda c: c.replace("_", " ")))
            )


def _forest(view: Inspection, split: Subset) -> Iterator[Part]:
    if view.model.split_models[name := split.name].learner is None:
        return
    yield tag("h3", "The forest")
    yield Picture("The most important features.", plots.importances(view, name))
    if len(best := diagnostics.best_markers(diagnostics.rank_markers(view, name), TOP_MARKERS)):
        found = table(best[list(_MARKER_COLUMNS)].rename(columns=_MARKER_COLUMNS))
        yield folded("Important features that are higher in each subset than in its siblings", found)
