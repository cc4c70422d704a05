"""The start of the report: which labels to distrust, why, and what to do."""

from collections.abc import Iterator

import pandas as pd

from .. import diagnostics
from ..classify.trust.faults import LOST_SUBSET
from ..classify.trust.findings import CAUSES, NOTE
from ..classify.trust.left_over import FEW_CELLS
from ..classify.trust.verdicts import DOUBTFUL, SOUND
from ..diagnostics import Inspection
from ..diagnostics.view import count
from ..language import edit_line
from ..workflows import antibodies
from .opening import anchor, attention_list
from .page import Html, Part, Picture, Section, folded, table, tag

MOST_BATCHES = 4


def needs_attention(view: Inspection) -> Iterator[Section]:
    found, trust = diagnostics.attention(view), view.trust
    is_cause = found["topic"].isin([LOST_SUBSET, *CAUSES]) & (found["severity"] != NOTE)
    judged = view.judged[(view.judged["subset"] != "") & (view.judged["verdict"] == DOUBTFUL)]
    # A subset with next to no cells, or below a doubtful parent, would only lengthen the table.
    doubtful = set(zip(judged["subset"], judged["batch"], strict=True))
    is_inherited = [
        any((above.name, batch) in doubtful for above in view.hierarchy.path(node))
        for node, batch in zip(judged["node"], judged["batch"], strict=True)
    ]
    leading = judged[~pd.Series(is_inherited, judged.index, bool) & (judged["topic"] != "No parent")]
    is_large = leading.groupby("subset")["stake"].transform("sum") >= FEW_CELLS
    parts: list[Part] = [tag("p", _headline(view, trust))]
    parts += [attention_list(view, found[is_cause])] * bool(is_cause.any())
    if is_large.any():
        at_stake = (
            "Cells at stake are the subset's own, or those it should have if it seems to have lost most."
        )
        parts += [_doubtful_table(view, leading[is_large]), tag("p", at_stake, class_="muted")]
    if len(small := leading["subset"][~is_large].unique()):
        parts.append(tag("p", tag("b", "Too few cells to judge, or none: "), ", ".join(small), "."))
    with_cells = trust[(trust["cells"] > 0) & ~trust["subset"].isin(leading["subset"][is_large])]
    is_sound = (with_cells["verdict"] == SOUND).groupby(with_cells["subset"], sort=False).all()
    if is_sound.any():
        parts.append(
            tag("p", tag("b", "Sound wherever they occur: "), ", ".join(is_sound.index[is_sound]), ".")
        )
    if len(rest := found[~is_cause]):
        parts.append(
            folded(count(len(rest), "further finding", "further findings"), attention_list(view, rest))
        )
    tally = ", ".join(f"{n} {verdict}" for verdict, n in trust["verdict"].value_counts().items())
    parts.append(folded(f"The verdict on each subset in each batch: {tally}", table(trust)))
    yield Section("Needs attention", parts)


def antibody_check(view: Inspection) -> Iterator[Section]:
    if view.run.markers.antibodies is None:
        return
    verdicts = antibodies.of_view(view)
    failing = verdicts[verdicts["verdict"].isin(["dead", "suspect", "faint"])].sort_values(
        "verdict", kind="stable"
    )
    parts: list[Part] = [Picture("Whether each antibody works in each batch.", antibodies.plot(verdicts))]
    parts += [folded("Those that are dead, faint or suspect, and their stand-ins", table(failing))] * bool(
        len(failing)
    )
    yield Section("Antibodies", [tag("span", id="antibodies"), *parts])


def _headline(view: Inspection, trust: pd.DataFrame) -> str:
    doubtful = trust[trust["verdict"] == DOUBTFUL]
    labelled = pd.MultiIndex.from_arrays(
        [view.labels.astype(object), pd.Index(view.cells.batches.names)[view.cells.batches.codes]]
    )
    if not (cells := labelled.isin(list(zip(doubtful["subset"], doubtful["batch"], strict=True))).sum()):
        return "No cell has a doubtful label."
    return (
        f"{cells:,} cells ({cells / len(view.cells):.0%}) have a doubtful label. "
        "Don't publish such a subset's numbers before you have mended it or looked at its plots."
    )


def _doubtful_table(view: Inspection, judged: pd.DataFrame) -> Html:
    """One row for each subset, with the reason from its largest doubtful batch."""
    rows, several = [], len(view.cells.batches) > 1
    for name in judged.groupby("subset")["stake"].sum().sort_values(ascending=False, kind="stable").index:
        batches = judged[judged["subset"] == name].sort_values("stake", ascending=False, kind="stable")
        lead, below = next(batches.itertuples()), len(list(view.hierarchy.path(name)[-1].walk())) - 1
        where = ", ".join(batches["batch"]) if len(batches) <= MOST_BATCHES else f"{len(batches)} batches"
        subset = [tag("a", tag("b", name), href=f"#{anchor(view, lead.node)}")]
        subset += [
            tag("div", f"and the {count(below, 'subset', 'subsets')} below it", class_="muted")
        ] * bool(below)
        line = [tag("pre", edit_line(name, lead.edit))] if lead.edit else []
        cells = [tag("td", *subset), tag("td", f"{batches['stake'].sum():,}", class_="number")]
        cells += [tag("td", where)] * several
        cells += [
            tag("td", f"In {lead.batch}, " * (batches["reason"].nunique() > 1) + lead.reason),
            tag("td", lead.advice, *line),
        ]
        rows.append(tag("tr", *cells))
    titles = ["Doubtful subset", "Cells at stake", *["In"] * several, "Why", "What to do"]
    head = tag(
        "tr", *(tag("th", title, **({"class_": "number"} if title == titles[1] else {})) for title in titles)
    )
    return tag("table", tag("thead", head), tag("tbody", *rows), class_="doubtful")
